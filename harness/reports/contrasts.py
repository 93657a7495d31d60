"""The examples on which one row does worst against another, from the answers that runs kept."""

import base64
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.answers import Answers
from ..contract.examples import Examples
from ..contract.figures import png
from ..results.answers import are_kept, read
from ..results.boards import Row

MOST_ROWS = 8
EXAMPLES = 10
DRAWS = 2


@dataclass(frozen=True)
class Sources:
    """What a page draws on besides its records.

    Attributes:
        folders: Those that hold the kept answers and the private pictures.
        kinds: Returns the kinds of data by name. It is called only if there are answers to show.
    """

    folders: Sequence[Path]
    kinds: Callable[[], Mapping[str, type[Examples]]]


def contrasts(rows: list[Row], metric: str, sources: Sources) -> dict[str, Any] | None:
    """Collect each pair of rows' worst cases, with their scores and pictures, for the HTML page."""
    readers = {row.name: one for row in rows if (one := _reader(row, sources.folders))}
    every = {name: one().scores.get(metric) for name, one in list(readers.items())[:MOST_ROWS]}
    scores = {name: values for name, values in every.items() if values is not None}
    if not scores:
        return None
    loss = next(row for row in rows if row.name in scores).scores(metric)[0].loss
    losses = [np.vectorize(loss)(values) for values in scores.values()]
    worst = {
        (one, other): _largest(losses[one] - losses[other] * (one != other))
        for one, other in itertools.product(range(len(scores)), repeat=2)
    }
    found: dict[str, Any] = {"metric": metric, "names": list(scores), "cases": {}, "answers": []}
    for number, (name, values) in enumerate(scores.items()):
        answers = readers[name]()  # one at a time, since each may be large
        needed = {case for pair, cases in worst.items() if number in pair for case in cases}
        picture = partial(sources.kinds().get(answers.kind, Examples).picture, answers)
        found["answers"].append({})
        for case in sorted(needed):
            completions = _shown(picture(case, _first_completions(answers, case)))
            found["answers"][-1][case] = [f"{values[case].round(12):z.4g}", completions]
            if case not in found["cases"]:
                found["cases"][case] = [int(answers.examples[case]), _shown(picture(case, None))]
    return found | {"worst": {f"{one},{other}": cases for (one, other), cases in worst.items()}}


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _reader(row: Row, folders: Sequence[Path]) -> Callable[[], Answers] | None:
    """Return a function that reads a row's kept answers, or None if no folder has them."""
    for record, folder in itertools.product(row.records, folders):
        if are_kept(record, folder):
            return lambda: read(record, folder)
    return None


def _largest(gaps: NDArray[Any]) -> list[int]:
    """Return the positions of the largest gaps, largest first."""
    order = np.argsort(-gaps, kind="stable")[:EXAMPLES]
    return [int(case) for case in order if not np.isnan(gaps[case])]


def _first_completions(answers: Answers, case: int) -> NDArray[Any]:
    """Return a row's first draws for one case, or its prediction if it made no draws."""
    if answers.draws is not None:
        return answers.draws[:DRAWS, case]
    assert answers.prediction is not None
    return answers.prediction[None, case]


def _shown(picture: Any) -> dict[str, str]:
    return {"text": picture} if isinstance(picture, str) else {"picture": data_url(png(picture))}
