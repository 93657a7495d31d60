"""A schema says what a table's lines and columns are. None stands for what it leaves unsaid."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import msgspec
import tomlkit
from msgspec.structs import asdict, replace

Kind = Literal["number", "integer", "category", "ordered", "carried"]
Mark = float | str  # what a cell holds in place of a value
Letter = Annotated[str, msgspec.Meta(max_length=1)]
Heading = tuple[str, ...]  # of a section of the TOML, such as ("columns", "age")

NUMERIC, CATEGORICAL = ("number", "integer"), ("category", "ordered")


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def said(self) -> dict[str, Any]:
        """Return the keys that have a value."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    def but(self, **changes: Any) -> Self:
        """Return a copy with other values for some keys."""
        return replace(self, **changes)


class Field(Section, frozen=True, kw_only=True):
    """What one column is.

    Attributes:
        kind: A "carried" column is copied, and never modelled.
        reason: Why it is carried.
        categories: Their names, from the lowest to the highest if they are ordered.
        gaps: The marks of a gap, besides an empty cell.
        bounds: The least and the greatest value of a filling.
        formula: Computes the gaps from other columns.
        only_if: The condition under which a cell applies.
    """

    kind: Kind | None = None
    reason: str | None = None
    categories: tuple[str, ...] | None = None
    gaps: tuple[Mark, ...] | None = None
    bounds: tuple[float, float] | None = None
    formula: str | None = None
    only_if: str | None = None

    def over(self, declared: Self) -> Self:
        """Return what this says, and for the rest what a file declares."""
        kept = declared.but(categories=None) if self.kind not in (None, *CATEGORICAL) else declared
        merged = kept.but(**self.said())
        if merged.categories and merged.kind not in (*CATEGORICAL, self.kind or "category"):
            merged = merged.but(kind="category")
        return merged if merged.kind == "carried" else merged.but(reason=None)


class Layout(Section, frozen=True, kw_only=True):
    """Where one file has its cells. Lines are counted from 1.

    Attributes:
        encoding: Of a text file, as Python names it.
        separator: What stands between its cells.
        quote: What encloses a cell. Empty if nothing does.
        header: The line with the names, or 0 for none. Lines above it are titles.
        skip: The lines that are no data.
    """

    encoding: str | None = None
    separator: Annotated[Letter, msgspec.Meta(min_length=1)] | None = None
    quote: Letter | None = None
    header: Annotated[int, msgspec.Meta(ge=0)] | None = None
    skip: tuple[int, ...] | None = None


class Schema(Layout, frozen=True, kw_only=True):
    """A table's layout and its columns.

    Attributes:
        decimal: The decimal mark of numbers that are stored as text.
        time: For a series: the columns that order the rows.
        by: For a series: the columns whose values tell its runs apart.
        time_format: How times that are stored as text are spelled, as `strptime` takes it.
        time_zone: The zone of times that name none, such as "Europe/Berlin".
        test: The layout of the test part, if that is another file or sheet.
        train: The layout of the table that `fill` is given to learn from.
        columns: A field for each, by its name.
    """

    decimal: Literal[".", ","] | None = None
    time: tuple[str, ...] | None = None
    by: tuple[str, ...] | None = None
    time_format: str | None = None
    time_zone: str | None = None
    test: Layout | None = None
    train: Layout | None = None
    columns: dict[str, Field] = msgspec.field(default_factory=dict)

    def layout(self, part: str | None) -> Layout:
        """Return the layout of "test" or "train", or with None that of the table itself."""
        own = Layout(**{key: getattr(self, key) for key in Layout.__struct_fields__})
        return own if part is None else getattr(self, part) or own.but(skip=None)

    def amended(self, heading: Heading, changes: Mapping[str, Any]) -> Self:
        """Return a copy with other values in one section."""
        match heading:
            case ("columns", name):
                field = self.columns.get(name, Field()).but(**changes)
                return self.but(columns=self.columns | {name: field})
            case (part,):
                return self.but(**{part: self.layout(part).but(**changes)})
        return self.but(**changes)

    def toml(self, comments: Mapping[Heading, Sequence[str]] | None = None) -> str:
        """Return the text of a schema file, with any comments at the top of their sections."""
        blocks = []
        for heading, keys in self._sections():
            title = ".".join(tomlkit.key(name).as_string() for name in heading)
            lines = [f"[{title}]"] if heading else []
            lines += [f"# {comment}" for comment in (comments or {}).get(heading, ())]
            lines += [f"{key} = {spelled(value)}" for key, value in keys.items()]
            blocks.append("".join(f"{line}\n" for line in lines))
        return "\n".join(filter(None, blocks))

    def _sections(self) -> Iterator[tuple[Heading, dict[str, Any]]]:
        said = self.said()
        parts = {part: said.pop(part) for part in ("test", "train") if part in said}
        columns = said.pop("columns")
        yield (), said
        yield from (((part,), layout.said()) for part, layout in parts.items())
        yield from ((("columns", name), field.said()) for name, field in columns.items())


def spelled(value: Any) -> str:
    """Return a value as TOML writes it, with no decimals on a whole number."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return tomlkit.item(value).as_string()
