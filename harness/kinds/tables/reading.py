"""The options that say how to read a table."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from ...contract.flags import about
from ...contract.options import listed
from ..reading import FileReader


class Reading(FileReader, frozen=True, kw_only=True):
    """How to read a table. What is not given is inferred from its cells."""

    paths = ("test", "schema")
    quotes: ClassVar[tuple[str, ...]] = ("schema", "ignore", "category", "missing_value")

    schema: Annotated[
        str | dict[str, Any] | None,
        about("What a table's lines and columns are. From Python, a dict too.", "FILE.toml"),
    ] = None
    ignore: Annotated[
        tuple[str, ...], about("A column of a table that is never modelled.", "COLUMN")
    ] = ()
    category: Annotated[
        tuple[str, ...], about("A column of a table whose values are categories.", "COLUMN")
    ] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        columns = {n: tuple(map(str, listed(options.get(n, ())))) for n in ("ignore", "category")}
        return super().of({**options, **columns})
