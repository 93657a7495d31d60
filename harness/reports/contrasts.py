"""The examples on which one row does worst against another, from the answers that runs kept."""

import base64
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.answers import Answers
from ..contract.examples import Examples
from ..contract.figures import png
from ..results.answers import are_kept, read
from ..results.boards import Row
from .verdicts import listing

MOST_ROWS = 12  # each is set against every other, so the page grows with the square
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


def contrasts(rows: list[Row], metrics: list[str], sources: Sources) -> dict[str, Any] | None:
    """Collect each pair of rows' worst cases, with their scores and pictures, for the HTML page.

    The cases are ordered by the first of these metrics that has a value for each.
    """
    readers = {row.name: one for row in rows if (one := _reader(row, sources.folders))}
    every = {name: one().scores for name, one in list(readers.items())[:MOST_ROWS]}
    metric = next((m for m in metrics if any(m in own for own in every.values())), "")
    scores = {name: own[metric] for name, own in every.items() if metric in own}
    if not scores:
        return None
    loss = next(row for row in rows if row.name in scores).scores(metric)[0].loss
    losses = [np.vectorize(loss)(values) for values in scores.values()]
    pairs = {
        (one, other): _worst(losses[one], None if one == other else losses[other])
        for one, other in itertools.product(range(len(scores)), repeat=2)
    }
    found: dict[str, Any] = {"metric": metric, "names": list(scores), "cases": {}, "answers": []}
    for number, (name, values) in enumerate(scores.items()):
        answers = readers[name]()  # one at a time, since each may be large
        needed = {case for pair, own in pairs.items() if number in pair for case in own["cases"]}
        kind = sources.kinds().get(answers.kind, Examples)
        found["answers"].append({})
        for case in sorted(needed):
            completions = _shown(kind.picture(answers, case, _first_completions(answers, case)))
            found["answers"][-1][case] = [float(f"{values[case].round(12):z.10g}"), completions]
            if case not in found["cases"]:
                found["cases"][case] = [int(answers.examples[case]), _truth(kind, answers, case)]
    found["absent"] = _absent([row.name for row in rows if row.name not in scores], readers)
    return found | {"pairs": {f"{one},{other}": own for (one, other), own in pairs.items()}}


def data_url(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _reader(row: Row, folders: Sequence[Path]) -> Callable[[], Answers] | None:
    """Return a function that reads a row's kept answers, or None if no folder has them."""
    for record, folder in itertools.product(row.records, folders):
        if are_kept(record, folder):
            return lambda: read(record, folder)
    return None


def _worst(losses: NDArray[Any], others: NDArray[Any] | None) -> dict[str, Any]:
    """Return the cases on which a row is furthest behind another, or else has its largest losses.

    With them come the number of cases that are scored, and of those on which it is behind.
    """
    gaps = losses if others is None else (losses - others).round(12)
    candidates = ~np.isnan(gaps) if others is None else gaps > 0
    order = np.argsort(-gaps, kind="stable")
    cases = order[candidates[order]][:EXAMPLES].tolist()
    return {"cases": cases, "behind": int(candidates.sum()), "scored": int((~np.isnan(gaps)).sum())}


def _truth(kind: type[Examples], answers: Answers, case: int) -> dict[str, str]:
    """Show a case's truth. A text lists only what is hidden, so what was known gets a second."""
    shown = _shown(kind.picture(answers, case, None))
    if "text" in shown:
        shown["known"] = kind.picture(replace(answers, hidden=answers.observed), case, None)
    return shown


def _absent(names: list[str], readers: Mapping[str, object]) -> str:
    """Say which rows are not in the menus, and why."""
    words = []
    if beyond := [name for name in names if name in readers]:
        words.append(f"The menus have room for {MOST_ROWS} rows, and leave out {listing(beyond)}.")
    if unkept := [name for name in names if name not in readers]:
        words.append(f"No answers were kept of {listing(unkept)}.")
    return " ".join(words)


def _first_completions(answers: Answers, case: int) -> NDArray[Any]:
    """Return a row's first draws for one case, or its prediction if it made no draws."""
    if answers.draws is not None:
        return answers.draws[:DRAWS, case]
    assert answers.prediction is not None
    return answers.prediction[None, case]


def _shown(picture: Any) -> dict[str, str]:
    return {"text": picture} if isinstance(picture, str) else {"picture": data_url(png(picture))}
