"""Masked diffusion that learns from incomplete data: hide more, and restore what was known."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from numpy.typing import NDArray

import harness

from ..shared.neural.training import Epochs
from .images import ImageDiffusion
from .tables import FILE, TableDiffusion

Positive = Annotated[int, Meta(ge=1)]
Data = harness.Images | harness.Table


class MaskedDiffusion(harness.Model):
    """A network that hides more of what is observed, restores it, and draws by unmasking."""

    width: Annotated[
        Annotated[int, Meta(ge=2, multiple_of=2)] | None,
        Meta(description="Features: 24 at an image's finest grid, and 64 to 160 for a table."),
    ] = None
    epochs: Epochs = None
    batch_size: Annotated[
        Positive | None,
        Meta(description="Examples in a step: up to 64 images, or up to 512 rows."),
    ] = None
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Meta(description="Muon's peak rate: 0.015, or 0.035 for a table. Adam has a quarter."),
    ] = None
    steps: Annotated[
        Positive | None,
        Meta(description="Passes of the network for each draw: 4, or up to 24 for a table."),
    ] = None

    handles = (harness.Images, harness.Table)
    query_options = ("steps",)
    form: Any  # what it is for its kind of data

    def accept(self, train: Data) -> None:
        _form_for(train).accept(train)

    def fit(self, train: Data, ctx: harness.Context) -> None:
        self.form = _form_for(train).fitted(train, self, ctx)

    def predict(self, data: Data, ctx: harness.Context) -> NDArray[Any]:
        return self.form.predict(data, ctx)

    def sample(self, data: Data, draws: int, ctx: harness.Context) -> NDArray[Any]:
        return self.form.sample(data, draws, self.steps, ctx)

    def save(self, folder: Path) -> None:
        self.form.save(folder)

    def load(self, folder: Path) -> None:
        of_table = Path(folder, FILE).exists()
        self.form = (TableDiffusion if of_table else ImageDiffusion).loaded(folder)


def _form_for(data: Data) -> Any:
    return TableDiffusion if isinstance(data, harness.Table) else ImageDiffusion
