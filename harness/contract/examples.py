"""The base of every kind of data: all that the core needs of one."""

import copy
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..support.hashing import digest
from .checks import checked_array
from .completions import Completions

if TYPE_CHECKING:
    from .answers import Answers
    from .splits import Split

Mask = NDArray[np.bool_]

Corruption = Callable[[Any, np.random.Generator], Mask]
"""Chooses which values stay observed. The mask may be any shape that broadcasts to the examples."""

MOST_PER_CHUNK = 500  # examples in a call, so that memory does not grow with the test set
VALUES_PER_CHUNK = 2**21


class Examples(ABC):
    """A batch of examples of one kind, such as images or the rows of a table.

    A kind is a frozen data class that derives from this, and its fields make its digest. It needs
    a length and slicing. If it is to be a dataset, it also has the fields `values` and `observed`,
    and the other methods then work as they are. Override those that do not suit the kind.

    Attributes:
        values: The examples end to end along the first axis, with 0 where a value is hidden.
        observed: Of the same shape. True where a value is known.
        noun: What messages and boards call the examples.
        by_default: Whether a model or a task that names no kind in `handles` takes this one.
        in_sample: Whether a dataset that names no test part is scored in sample: values are
            hidden in all its examples, and the model completes those that it learned from.
        shuffled: Whether a task gets the examples in a fixed random order. Then a limit takes a
            random part of sorted data, and an example's place says nothing of its values.
    """

    values: NDArray[Any]
    observed: Mask

    noun: ClassVar[str] = "examples"
    by_default: ClassVar[bool] = False
    in_sample: ClassVar[bool] = False
    shuffled: ClassVar[bool] = False

    # Size, slicing and description

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: Any) -> Self: ...

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the batch with arrays that are read-only again, without checking it again."""
        other = object.__new__(type(self))
        vars(other).update(copy.deepcopy(vars(self), memo))
        for field in vars(other).values():
            for part in field if isinstance(field, tuple) else [field]:
                if isinstance(part, np.ndarray):
                    part.flags.writeable = False
        return other

    @property
    def form(self) -> Any:
        """What the training and the test part of a dataset must share."""
        return self.values.shape[1:]

    @property
    def choices(self) -> int | None:
        """How many whole values from 0 up each entry can take. Without that, no `log_prob`."""
        return None

    def describe(self) -> str:
        """Say what one example is made of, to follow such words as "100 images of"."""
        return f"{'x'.join(map(str, self.values.shape[1:]))} values"

    def taken_as(self, kinds: tuple[type, ...]) -> Any:
        """Return what a model gets whose `handles` are these kinds.

        A kind that derives from another returns its plain form to a model that names only that
        other. The values must keep their shape and order.
        """
        return self

    def stretches(self) -> NDArray[np.intp]:
        """Return where each independent part of the values starts, along their first axis."""
        return np.arange(len(self.values))

    # Hiding

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Self:
        """Return examples like these with other values, which are all known by default."""
        known = np.ones(values.shape, bool) if observed is None else observed
        fields: Any = {"values": np.where(known, values, 0), "observed": known}
        return dataclasses.replace(self, **fields)  # type: ignore[type-var]

    def keep(self, observed: Mask) -> Self:
        """Return these examples with every value outside `observed` hidden as well."""
        return self.holding(self.values, self.observed & observed)

    def assorted_holes(self, rng: np.random.Generator) -> Mask:
        """Return a mask with holes of many sizes, to train on where the data has none."""
        count, *others = self.observed.shape
        return rng.random((count, *others)) < rng.random((count, *[1] * len(others)))

    # Splitting

    def identities(self) -> NDArray[Any]:
        """Return a key for each example, which equal examples share."""
        return np.array([digest(self[at : at + 1]) for at in range(len(self))])

    def originals(self) -> NDArray[Any]:
        """Return a key for each example, shared by copies that a split must keep together."""
        return self.identities()

    def cut(self) -> tuple[Self, Self] | None:
        """Return a training and a test part, if they are made by cutting through the examples.

        By default there is no such cut, and a sixth of the whole examples is held out.
        """
        return None

    # Answers

    def scaled(self) -> NDArray[Any]:
        """Return the values in the units of a prediction."""
        return self.values

    def checked_draws(self, answer: Any, draws: int) -> NDArray[Any]:
        """Return a copy of what `sample` gave, or raise `AnswerError`."""
        return checked_array(answer, (draws, *self.values.shape))

    def checked_prediction(self, answer: Any) -> NDArray[np.float64]:
        """Return a copy of what `predict` gave, or raise `AnswerError`."""
        return checked_array(answer, self.values.shape)

    def distances(self, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        """Return how far apart two completions are, value by value. The arrays may broadcast."""
        return abs(np.subtract(some, others, dtype=float))

    # Models that are no plugins

    def write_cases(self, folder: Path, name: str) -> Path:
        """Write these examples for another program to read, and return the file."""
        from .exchange import write_arrays

        return write_arrays(self, folder / f"{name}.npz")

    def legend(self) -> dict[str, Any]:
        """Return what another program must know about these examples, for `cases.json`."""
        return {}

    def read_answers(self, path: Path, draws: int, scratch: Path) -> Completions:
        """Read and check another program's answers. They may be kept in the folder `scratch`."""
        from .exchange import read_arrays

        return read_arrays(self, path, draws, scratch)

    # Checks and reports

    @classmethod
    def made_up(cls, count: int, rng: np.random.Generator) -> list[list["Split"]]:
        """Return data for `harness check`, in groups. Of each, it takes the first that suits."""
        return []

    def in_other_units(self) -> tuple[Self, Callable[[NDArray[Any]], NDArray[Any]]] | None:
        """Return the examples with other offsets and units, and what converts an answer back.

        `harness check` requires that this changes no answer. None for data that has no units.
        """
        return None

    @classmethod
    def picture(cls, answers: "Answers", case: int, completions: NDArray[Any] | None) -> Any:
        """Show some completions of one case, or else its truth, as text or as a Pillow image."""
        shown = answers.truth[None, case] if completions is None else completions
        return "\n".join(" ".join(f"{v:.6g}" for v in one[answers.hidden[case]]) for one in shown)


def as_given_to(model: Any, given: Any) -> Any:
    """Return an input in the form that a model or a task takes. Only examples can change."""
    return given.taken_as(getattr(model, "handles", ())) if isinstance(given, Examples) else given


def chunk_size(images: Examples) -> int:
    """How many examples to ask about in one call: 500, or fewer where draws would fill the memory.

    Args:
        images: A batch of the right shape, of any kind.
    """
    return int(np.clip(VALUES_PER_CHUNK // (images.values.size // len(images)), 1, MOST_PER_CHUNK))


def chunks_of(examples: Examples) -> list[tuple[slice, slice]]:
    """Return each chunk's examples, and the part of an answer's first axis that they take up."""
    size, start, found = chunk_size(examples), 0, []
    for first in range(0, len(examples), size):
        length = len(examples[first : first + size].values)
        found.append((slice(first, first + size), slice(start, start + length)))
        start += length
    return found
