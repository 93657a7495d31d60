"""A table's column as models see it."""

from dataclasses import dataclass
from typing import Literal

from ...errors import UsageError

KINDS = ("number", "integer", "category")


@dataclass(frozen=True)
class Column:
    """One column of a table.

    Attributes:
        name: Its heading.
        kind: "number", "integer" or "category".
        categories: Their names, in the order of their indices. Empty for the other kinds.
        ordered: True if the categories are levels, from the lowest to the highest.
    """

    name: str
    kind: Literal["number", "integer", "category"] = "number"
    categories: tuple[str, ...] = ()
    ordered: bool = False

    def __post_init__(self) -> None:
        vars(self)["categories"] = tuple(self.categories)
        if self.kind not in KINDS or (self.kind == "category") != bool(self.categories):
            raise UsageError(
                f"The column {self.name} must be a number, an integer, or a category with its "
                "categories."
            )
        if self.ordered and not self.categories:
            raise UsageError(f"The column {self.name} is ordered, so it needs categories.")
