"""Tables of SPSS, Stata and SAS, whose codes have labels, and some of which stand for gaps."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from ....errors import UsageError
from ....support.files.members import Member
from ..cells import name_of
from ..limits import check_bytes, check_size
from ..schema import Field, Mark
from .frames import Frame, changed
from .sheets import Changes

READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}


@dataclass(eq=False, kw_only=True)
class Labelled(Frame):
    member: Member

    def write(self, changes: Changes, path: Path) -> None:
        suffix = self.member.suffix
        if suffix in (".sas7bdat", ".xpt"):
            raise UsageError(
                f"{self.name} is in a format of SAS, which is read but not written. Export it as "
                ".sav, .dta or CSV."
            )
        frame, about = _read(self.member, disable_datetime_conversion=True)
        for at, change in changes.items():
            frame.isetitem(at, changed(frame.iloc[:, at], change).array)
        replaced = {frame.columns[at] for at, change in changes.items() if change.replaces}

        def kept(by_name: dict[str, Any]) -> dict[str, Any]:
            return {name: one for name, one in by_name.items() if one and name not in replaced}

        shared = {
            "file_label": about.file_label or "",
            "column_labels": about.column_labels,
            "variable_value_labels": kept(about.variable_value_labels),
            "variable_format": kept(about.original_variable_types),
        }
        if suffix == ".dta":
            for name, stored in kept(about.readstat_variable_types).items():
                if stored.startswith("int"):
                    frame[name] = _as_integers(frame[name])
            missing = kept(about.missing_user_values)
            pyreadstat.write_dta(frame, path, missing_user_values=missing, **shared)
        else:
            pyreadstat.write_sav(
                frame,
                path,
                compress=suffix == ".zsav",
                note=about.notes or None,
                missing_ranges=kept({n: _ranges(r) for n, r in about.missing_ranges.items()}),
                variable_display_width=about.variable_display_width,
                variable_measure=kept(about.variable_measure),
                **shared,
            )


def read(member: Member) -> Labelled:
    _, about = _read(member, metadataonly=True)
    rows = about.number_rows or 0
    check_size(rows, about.number_columns)
    check_bytes(rows * sum(about.variable_storage_width.values()), member.size)
    frame, about = _read(member)
    sheet = Labelled.of(str(member), frame, member=member, where=member.where)
    for at, name in enumerate(frame):
        if sheet.declared[at].kind is None:
            sheet.declared[at], sheet.labels[at] = _declared(name, frame[name], about)
    return sheet


def _read(member: Member, **options: bool) -> tuple[pd.DataFrame, Any]:
    own_gaps = {} if member.suffix == ".xpt" else {"user_missing": True}
    with member.open() as stream:
        return READERS[member.suffix](stream, **own_gaps, **options)


def _declared(name: str, column: pd.Series, about: Any) -> tuple[Field, dict[Any, str]]:
    """Return a column's field and labels. It has categories if every known code has a label."""
    codes = column.dropna().unique().tolist()
    labels, spans = about.variable_value_labels.get(name, {}), about.missing_ranges.get(name, ())

    def is_gap(code: Mark) -> bool:
        is_letter = code in about.missing_user_values.get(name, ())
        return is_letter or any(span["lo"] <= code <= span["hi"] for span in spans)

    gaps = tuple(filter(is_gap, codes))
    if not labels.keys() >= set(codes) - {"", *gaps} or not labels:
        return Field(gaps=gaps), {}
    is_numeric = about.readstat_variable_types[name] != "string"
    levels = sorted(c for c in labels if not (is_numeric and isinstance(c, str)) and not is_gap(c))
    counts = Counter(name_of(labels[code]) for code in levels)
    names = {
        code: label
        if (label := name_of(labels[code])) and counts[label] == 1
        else f"{label} ({name_of(code)})".strip()
        for code in levels
    }
    kind: Any = "ordered" if about.variable_measure.get(name) == "ordinal" else "category"
    return Field(kind=kind, categories=tuple(names.values()) or None, gaps=gaps), names


def _ranges(spans: list[dict[str, Any]]) -> list[Any]:
    return [span["lo"] if span["lo"] == span["hi"] else span for span in spans]


def _as_integers(column: pd.Series) -> pd.Series:
    """Return a column that Stata stored as integers as such, unless it now needs decimals."""
    cells = [int(c) if isinstance(c, float) and c.is_integer() else c for c in column.tolist()]
    fits = not any(isinstance(cell, float) and pd.notna(cell) for cell in cells)
    return pd.Series(cells, dtype=object) if fits else column
