"""The examples on which one row does worst against another, from the answers that runs kept."""

import base64
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.answers import Answers
from ..contract.figures import mosaic, png
from ..results.answers import are_kept, read_answers
from ..results.boards import Row

MOST_ROWS = 8
EXAMPLES = 10
DRAWS = 2


def contrasts(rows: list[Row], metric: str, folders: Sequence[Path]) -> dict[str, Any] | None:
    """Collect each pair of rows' worst cases, with their scores and pictures, for the HTML page."""
    readers = {row.name: read for row in rows if (read := _reader(row, folders))}
    every = {name: read().scores.get(metric) for name, read in list(readers.items())[:MOST_ROWS]}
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
        found["answers"].append(
            {
                case: [f"{values[case].round(12):z.4g}", _completions(answers, case)]
                for case in sorted(needed)
            }
        )
        found["cases"] |= {c: _case(answers, c) for c in sorted(needed - found["cases"].keys())}
    return found | {"worst": {f"{one},{other}": cases for (one, other), cases in worst.items()}}


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _reader(row: Row, folders: Sequence[Path]) -> Callable[[], Answers] | None:
    """Return a function that reads a row's kept answers, or None if no folder has them."""
    for record, folder in itertools.product(row.records, folders):
        if are_kept(record, folder):
            return lambda: read_answers(record, folder)
    return None


def _largest(gaps: NDArray[Any]) -> list[int]:
    """Return the positions of the largest gaps, largest first."""
    order = np.argsort(-gaps, kind="stable")[:EXAMPLES]
    return [int(case) for case in order if not np.isnan(gaps[case])]


def _case(answers: Answers, case: int) -> list[Any]:
    """Return an example's number and its truth, as a picture or as the text of its hidden cells."""
    if answers.columns:
        return [int(answers.examples[case]), _cells(answers, case, answers.truth[None, case])]
    truth, shown = answers.truth[case] / (answers.levels - 1), answers.observed[case]
    masks = np.stack([shown | answers.hidden[case], shown])
    return [int(answers.examples[case]), _picture(np.stack([truth, truth]), masks[None])]


def _completions(answers: Answers, case: int) -> dict[str, str]:
    """Return a row's first draws for one case, or its prediction if it made no draws."""
    if answers.draws is None:
        assert answers.prediction is not None
        completions = answers.prediction[None, case]
    else:
        completions = answers.draws[:DRAWS, case] / max(answers.levels - 1, 1)
    return _cells(answers, case, completions) if answers.columns else _picture(completions)


def _picture(images: NDArray[Any], observed: NDArray[Any] | None = None) -> dict[str, str]:
    return {"picture": data_url(png(mosaic(images[None], observed)))}


def _cells(answers: Answers, case: int, rows: NDArray[Any]) -> dict[str, str]:
    lines = []
    for at in np.flatnonzero(answers.hidden[case]):
        column = answers.columns[at]
        names = column.categories
        texts = (names[int(value)] if names else f"{value:.6g}" for value in rows[:, at])
        lines.append(f"{column.name}: {', '.join(texts)}")
    return {"text": "\n".join(lines)}
