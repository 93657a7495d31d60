"""The formats of tables. Each reads a file's cells as a `Sheet`, which can write a changed copy."""

from importlib import import_module

from ....errors import blamed_on
from ....support.files.members import Member
from ..schema import Layout
from .sheets import Sheet

MODULES = {  # by suffix. Each is imported only when needed, since it loads a library of its own.
    ".arff": "arff",
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"], "labelled"),
}
WORKBOOKS = (".xlsx", ".xlsm")


def read_sheet(member: Member, title: str | None, stated: Layout) -> Sheet:
    """Return the table in a file, or in the sheet of a workbook that has this title."""
    suffix = "." + member.file.lower().removesuffix(".gz").rpartition(".")[2]
    with blamed_on(str(member)):
        if suffix in WORKBOOKS:
            from . import workbooks

            return workbooks.read(member, title, stated)
        if suffix in MODULES:
            return import_module(f".{MODULES[suffix]}", __name__).read(member)
        from . import text

        return text.read(member, stated)
