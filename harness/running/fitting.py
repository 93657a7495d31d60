"""A fitted model for its own sake: to look inside, to store or to query from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..contract.interfaces import Model
from .jobs import Kit
from .planning import listed, make_grid, plan
from .runner import Runner


def fit(
    model: str,
    task: str,
    *,
    dataset: Path | str | None = None,
    train_on: str | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    train_limit: int | None = None,
    split: str | None = None,
    levels: int | None = None,
    resize: int | str | tuple[int, int] | None = None,
    layout: str | None = None,
    value_range: str | tuple[float, float] | None = None,
    device: str | None = None,
    plugins: Path | str | Sequence[Path | str] = (),
) -> Model:
    """The model as `harness.run` would fit it. A fit that a run has stored is reused."""
    bench = Kit(tuple(map(Path, listed(plugins)))).workbench()
    grid = make_grid(
        model=model,
        task=task,
        dataset=dataset,
        train_on=train_on,
        seed=seed,
        options=options,
        train_limit=train_limit,
        split=split,
        levels=levels,
        resize=resize,
        layout=layout,
        value_range=value_range,
        device=device,
    )
    (job,) = plan(grid, bench)
    return bench.call(lambda bench: Runner(bench).fit(job)).model
