"""Infers a table's decimal mark from the columns that hold numbers as text."""

from collections.abc import Mapping

import numpy as np

from .cells import Cells, has_fractions
from .doubts import Doubt, listed
from .notation import USUAL

FEW = 10  # distinct values. So few, like "1,2" and "1,3", may be answers and no numbers.


def infer_decimal(columns: Mapping[str, Cells]) -> tuple[str, list[Doubt]]:
    """Return the mark that the columns show, with a doubt if it is unclear and matters."""
    if not any(cells.has_commas for cells in columns.values()):
        return ".", []
    shown = {".": 0, ",": 0}  # the most values of one column that are numbers by this mark alone
    two_ways: dict[str, str] = {}  # a value of each column that is another number by either mark
    for name, cells in columns.items():
        point, comma = cells.numbers("."), cells.numbers(",")
        neither = np.isnan(point) & np.isnan(comma) & ~(cells.empty | cells.among(USUAL))
        if cells.counts[neither].sum() > cells.counts.sum() / 2:
            continue
        both_marks = cells.matching(r".*(\d\.\d{3},|\d,\d{3}\.).*")
        alone = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
        for mark, values in alone.items():
            shown[mark] = max(shown[mark], int(values.sum() + FEW * (values & both_marks).any()))
        if not any(map(np.any, alone.values())) and (differ := abs(point - comma) > 0).any():
            two_ways[name] = cells.texts[differ].iloc[0]
    likelier = max(shown, key=shown.__getitem__)
    at_stake = [name for name, text in two_ways.items() if "," in text or shown[","]]
    if at_stake and not shown["."] > shown[","] and not shown[","] > FEW:
        text = two_ways[at_stake[0]]
        question = (
            f"In the column {at_stake[0]}, {listed([text])} may have decimals or thousands. "
            'The decimal mark is "." or ",".'
        )
        advised = "," if "," in text else "."
        return advised, [Doubt(question, {"decimal": advised})]
    has_points = shown["."] or any(has_fractions(cells.typed) for cells in columns.values())
    return "." if has_points and shown[","] <= FEW else likelier, []
