"""Tables that work offline, and any from OpenML. NOTICE has the credits and licences."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

import harness

FOLDER = Path(__file__).parent


class Whole(harness.Dataset):
    """One table, of which a fixed sixth is the test part."""

    public = True

    def source(self) -> Any:
        return FOLDER / f"{type(self).__name__.lower()}.parquet"

    def load(self, ctx: harness.Context) -> tuple[harness.Split, harness.Split]:
        return harness.Split(harness.read_table(self.source())).hold_out()


class BreastCancer(Whole):
    """Cell nuclei of 569 tumours: 30 numbers that depend closely on each other."""

    def source(self) -> Any:
        from sklearn.datasets import load_breast_cancer

        return load_breast_cancer(as_frame=True).data


class Wine(Whole):
    """The chemistry of 178 wines: 13 numbers and the cultivar."""

    def source(self) -> Any:
        from sklearn.datasets import load_wine

        return load_wine(as_frame=True).frame.astype({"target": "category"})


class Penguins(Whole):
    """344 penguins: 5 numbers and 3 categories, with natural gaps."""


class Concrete(Whole):
    """1,030 mixtures of concrete and their strength: 9 numbers."""


class Credit(Whole):
    """4,454 applications for credit: 9 numbers and 5 categories, with natural gaps."""


class Diamonds(Whole):
    """53,940 diamonds and their prices: 7 numbers and 3 categories."""


class OpenMl(Whole):
    """A table from OpenML by its number, which scikit-learn downloads and keeps."""

    public = False  # each has a licence of its own
    id: Annotated[int, Meta(ge=1, description="The dataset's number at openml.org.")] = 61

    def source(self) -> Any:
        from sklearn.datasets import fetch_openml

        return fetch_openml(data_id=self.id, data_home=harness.data_dir(), as_frame=True).frame


@harness.hookimpl
def harness_datasets() -> dict[str, type]:
    return {
        "breast-cancer": BreastCancer,
        "concrete": Concrete,
        "credit": Credit,
        "diamonds": Diamonds,
        "penguins": Penguins,
        "wine": Wine,
        "openml:{id}": OpenMl,
    }
