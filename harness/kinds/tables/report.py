"""The page that goes beside a table's filling: its gaps, what went into them, and the check."""

from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
import numpy as np

from ...contract.examples import Mask
from ...contract.fillable import Finding
from .column import Column
from .scales import Floats
from .table import Table

MOST_PATTERNS = 16
BINS = 20
MOST_BARS = 12


def page(
    name: str,
    summary: str,
    verdict: str,
    findings: Sequence[Finding],
    table: Table,
    holes: Mask,
    filled: Sequence[Floats],
    schema: str,
) -> str:
    """Return the HTML. `filled` has, for each column, all the values that went into its gaps."""
    source = resources.files(__package__).joinpath("report.html.template").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["percent"] = _percent
    holed = np.flatnonzero(holes.any(0)).tolist()
    charts = [
        _chart(table.columns[at], table.values[table.observed[:, at], at], filled[at])
        | {"gaps": holes[:, at].sum()}
        for at in holed
    ]
    return environment.from_string(source).render(
        name=name,
        summary=summary,
        verdict=verdict,
        findings=findings,
        patterns=_patterns([table.columns[at].name for at in holed], holes[:, holed]),
        charts=charts,
        schema=schema,
    )


def _percent(share: float, decimals: int = 0) -> str:
    """Spell a share, so that only none at all reads as 0."""
    least = 10.0 ** -(decimals + 2)
    return f"<{least:.{decimals}%}" if 0 < share < least / 2 else f"{share:.{decimals}%}"


def _patterns(names: list[str], holes: Mask) -> dict[str, Any]:
    """Return the commonest sets of columns that a row lacks, with a line for each column."""
    packed, counts = np.unique(np.packbits(holes, 1), axis=0, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:MOST_PATTERNS]
    marks = np.unpackbits(packed[order], 1, len(names)).T
    return {
        "lines": list(zip(names, holes.mean(0), marks.tolist(), strict=True)),
        "counts": counts[order].tolist(),
        "others": int(len(holes) - counts[order].sum()),
    }


def _chart(column: Column, known: Floats, filled: Floats) -> dict[str, Any]:
    """Return the shares of the known and of the filled values in each bin, or of each value."""
    chart: dict[str, Any] = {"name": column.name, "known": len(known)}
    distinct = np.unique(np.concatenate([known, filled]))
    if column.categories or len(distinct) <= MOST_BARS:
        known_shares, filled_shares = (
            _shares(distinct.searchsorted(one), len(distinct)) for one in (known, filled)
        )
        labels = [column.categories[int(v)] if column.categories else f"{v:g}" for v in distinct]
        shown = np.sort(np.argsort(-known_shares - filled_shares, kind="stable")[:MOST_BARS])
        chart["bars"] = [(labels[at], known_shares[at], filled_shares[at]) for at in shown]
        chart["others"] = len(distinct) - len(shown)
    else:
        edges, chart["logarithmic"] = _edges(column, known if len(known) else filled, filled)
        places = (edges[1:-1].searchsorted(one) for one in (known, filled))
        known_shares, filled_shares = (_shares(one, len(edges) - 1) for one in places)
        chart["bins"] = list(zip(known_shares, filled_shares, strict=True))
        ends = [np.ceil(edges[0]), np.floor(edges[-1])] if column.kind == "integer" else edges
        digits = 4 + max(int(np.log10(abs(edges).max() / np.ptp(edges))), 0)  # years, instants
        chart["ends"] = [f"{float(f'{end:.{digits}g}'):,.15g}" for end in (ends[0], ends[-1])]
    return chart | {"tallest": max(known_shares.max(), filled_shares.max())}


def _edges(column: Column, known: Floats, filled: Floats) -> tuple[Floats, bool]:
    """Return bins over all but the furthest values, and whether they are logarithmic.

    They are even, each with as many whole numbers, unless the first would hold most of the values.
    """
    ends = np.array([np.quantile(one, [0.01, 0.99], method="nearest") for one in (known, filled)])
    low, high = ends.min(), ends.max()
    if low == high:  # nearly all values are one
        low, high = (end(np.concatenate([known, filled])) for end in (np.min, np.max))
    if 0 < low < np.median(known) < low + (high - low) / BINS:
        return np.geomspace(low, high, BINS + 1), True
    if column.kind == "integer":
        step = np.ceil((high - low + 1) / BINS)
        return np.arange(low - 0.5, high + step, step), False
    return np.linspace(low, high, BINS + 1), False


def _shares(places: Any, count: int) -> Floats:
    return np.bincount(places, minlength=count) / max(len(places), 1)
