"""What the cells leave unclear, and the one refusal that lists it all."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import UsageError
from ...support.files.names import some
from .schema import Heading, Schema, spelled


@dataclass(frozen=True)
class Doubt:
    """Something that only a table's owner can settle.

    Attributes:
        question: What is unclear, and what to write if the advice is wrong.
        advice: The keys of a schema that settle it in the likeliest or least harmful way.
        heading: The section in which they belong.
    """

    question: str
    advice: Mapping[str, Any]
    heading: Heading = ()


def refuse(doubts: Sequence[Doubt], stated: Schema) -> None:
    """If there are doubts, raise an error that ends in a whole schema which settles them."""
    if not doubts:
        return
    comments = defaultdict(list)
    for doubt in doubts:
        stated = stated.amended(doubt.heading, doubt.advice)
        comments[doubt.heading].append(" ".join(doubt.question.split()))
    raise UsageError(
        "Its cells leave something unclear. Check these lines, save them as schema.toml, and give "
        f'--schema schema.toml, or in Python schema="schema.toml".\n\n{stated.toml(comments)}'
    )


def listed(values: Sequence[Any]) -> str:
    """Return the first few values for a question, as a schema spells them."""
    return some([spelled(value) for value in values])
