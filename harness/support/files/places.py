"""What a user's path or option names: all that is at PATH, or the part of it in PATH:NAME."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from ...errors import UsageError
from .members import Member, locate, members
from .names import some


@dataclass(frozen=True)
class Place:
    """The members at a user's path, and those of them that the user chose."""

    root: Path
    every: list[Member]
    chosen: list[Member]
    by_name: bool  # whether the user picked these among the others
    sheet: str | None = None  # the one that was picked in a workbook

    @classmethod
    def of(cls, text: str, option: str, home: Self | None = None) -> Self:
        """Find the place that a text names. A NAME alone will do for what is in `home`."""
        pattern: str | None = text
        if home and not Path(text).exists() and any(one.matches(text) for one in home.every):
            root, every = home.root, home.every
        elif found := locate(text):
            root, pattern = found
            every = home.every if home and root == home.root else members(root)
        else:
            raise UsageError(f"{option} {text} is no file or folder, nor anything in the dataset.")
        if root.is_file() and root.suffix.lower() in (".xlsx", ".xlsm"):
            return cls(root, every, every, pattern is not None, sheet=pattern)
        chosen = [member for member in every if pattern is None or member.matches(pattern)]
        if not chosen:
            listing = f" It has {some(list(map(str, every)), 6)}." if every else ""
            raise UsageError(f"{root.name} holds no {pattern or 'files'}.{listing}")
        return cls(root, every, chosen, pattern is not None)

    @property
    def holds_tables(self) -> bool:
        """Whether it has a table and no images. Beside images, a table is only a note."""
        images = any(member.header or member.is_picture for member in self.chosen)
        return not images and any(member.is_table for member in self.chosen)

    def advice(self, images: Sequence[Member]) -> str:
        """Say how to read only the first of these images and those like it."""
        if not images:
            return ""
        first = images[0]
        name = first.name if first.header else f"*{PurePosixPath(first.file).suffix}"
        return f"To read only what you name, give a dataset such as '{self.root.name}:{name}'."
