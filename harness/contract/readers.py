"""How a kind of data is read from a user's files, and written back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from ..errors import UsageError
from ..support.files.members import locate
from ..support.files.places import Place
from ..support.progress import Progress
from .fillable import Fillable
from .flags import converted
from .splits import Split


@dataclass(frozen=True, eq=False)
class Input:
    """The data that a user gave: a path, or a DataFrame.

    Attributes:
        text: The path as it was typed, or the name that stands for the DataFrame.
        frame: The DataFrame, or None.
    """

    text: str
    frame: Any = None

    @property
    def path(self) -> Path:
        return Path(self.text).expanduser()

    @property
    def name(self) -> str:
        """The path without the folders that lead to it, for messages and records."""
        path, part = locate(self.text) or (Path(self.text), None)
        last = path.resolve().name if path.name in ("", "..") else path.name
        return f"{last}:{part}" if part else last

    @cached_property
    def place(self) -> Place:
        """The files and arrays at the path, which the built-in readers list only once."""
        return Place.of(self.text, "The path")


@dataclass(frozen=True)
class Found:
    """What a reader made of its input.

    Attributes:
        splits: The training and the test part, or one `Split` if the input names no test part.
        notes: Sentences for the line that says what was read.
        listing: For `harness describe`: what each part of the input was taken for, as the rows
            of a table, with its headings first.
    """

    splits: Sequence[Split]
    notes: Sequence[str] = ()
    listing: Sequence[Sequence[str]] = ()


class Reader(msgspec.Struct, frozen=True, kw_only=True):
    """Reads one kind of data from a user's files. `harness_kinds` registers it with its kind.

    Each field that has a default and a description, as `Annotated[int, msgspec.Meta(description=
    "...")] = 1` has, is an option for reading: a flag of the commands and a keyword in Python.

    Attributes:
        precedence: Of several readers that claim an input, the one with the highest reads it.
            The built-in ones are below 0.
        paths: The options that name further files.
        quotes: The options whose values quote the data, and so are kept out of published pages.
    """

    precedence: ClassVar[int] = 0
    paths: ClassVar[tuple[str, ...]] = ()
    quotes: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Check the options as the user gave them, and return a reader that has them."""
        return converted(cls, options)

    @classmethod
    def claims(cls, given: Input, options: Mapping[str, Any]) -> bool:
        """Whether this input is of the reader's kind. `options` are all that the user gave."""
        return False

    def read(self, given: Input, progress: Progress) -> Found:
        """Read a dataset, or raise `UsageError`."""
        raise UsageError(f"{type(self).__name__} does not define read().")

    def adjusted(self, splits: Sequence[Split]) -> Sequence[Split]:
        """Apply the options to a dataset that a plugin has made, or raise `UsageError`."""
        self.refuse(self.__struct_fields__, "your own files only")
        return splits

    def schema_of(self, given: Input) -> str:
        """Return how the input is understood, in the form that `--schema` takes back."""
        raise UsageError("This kind of data has no schema.")

    def fillable(self, given: Input, others: Input | None) -> Fillable:
        """Read an input to fill and write back. `others` is more data, only to learn from."""
        raise UsageError("This kind of data cannot be written back.")

    def refuse(self, names: Sequence[str], purpose: str) -> None:
        """Raise `UsageError` if any of these options was given, since it is for another purpose."""
        usual = type(self)()
        for name in names:
            if getattr(self, name) != getattr(usual, name):
                raise UsageError(f"--{name.replace('_', '-')} is for {purpose}.")
