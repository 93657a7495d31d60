"""Arrays as stacks, and which of their axes is which."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import without_role
from ...support.folders import slug
from .reading import Reading
from .stacks import Pixels, Span, Stack

MOST_CHANNELS = 4  # that are taken for channels without --layout
MOST_ELONGATION = 2  # of an image that needs no second look


@dataclass(eq=False, kw_only=True)
class ArrayStack(Stack):
    """The images in one array, whose axes `layout` names."""

    axes: tuple[int, ...]  # the array's shape, once any flat rows are unfolded
    layout: str
    classes: Member | None = None

    @classmethod
    def of(cls, member: Member, reading: Reading, counted: bool) -> Self:
        """Return the stack of an array, or refuse one whose axes are unclear.

        `counted` says that the first axis counts the images, as the other parts show.
        """
        header, name = member.header, member.name
        assert header
        header.check(str(member))
        if header.dtype.kind not in "biuf":
            raise UsageError(f"{member} holds {header.dtype}, not real numbers.")
        subject = f"{member} has the shape {header.shape}"
        axes, layout = _unfolded(header.shape, reading, subject)
        # A key of an archive can hold any text.
        parts = (p if p.replace("-", "_").isidentifier() else slug(p) for p in name.split("/"))
        name = "/".join(filter(None, parts)) or "images"
        return cls(
            member, name, member.part, axes=axes, layout=_layout(axes, layout, subject, counted)
        )

    def __len__(self) -> int:
        return self._length("N")

    def shape(self) -> tuple[int, ...]:
        channels = self._length("A") - 1 if "A" in self.layout else self._length("C")
        return channels, self._length("H"), self._length("W")

    def stored(self) -> Pixels:
        values = _standard(load(self.member).reshape(self.axes), self.layout)
        known: Any = ~np.isnan(values) if values.dtype.kind == "f" else np.True_
        if "A" in self.layout:
            values, alpha = values[:, :-1], values[:, -1:]
            known = (alpha >= np.nanmax(alpha) / 2) & (alpha > 0) & ~np.isnan(values)
        return Pixels(values, known)

    def labels(self) -> NDArray[Any] | None:
        return load(self.classes).squeeze() if self.classes else None

    def write(self, values: NDArray[Any], place: Callable[[list[str]], Path], like: bool) -> None:
        stored = values.transpose(["NCHW".index(axis) for axis in _in_full(self.layout)])
        sides = stored.shape[: len(self.layout)]
        if self.member.shape != self.axes:  # flat rows
            sides = (len(self), -1) if self.layout[0] == "N" else (-1, len(self))
        np.save(place([".npy"]), stored.reshape(sides))

    def deviations(self, shades: NDArray[Any], span: Span) -> NDArray[Any]:
        return np.multiply(shades, span[1] - span[0], dtype=np.float32)

    def arranged(self, mask: NDArray[Any]) -> Mask | None:
        """Return a mask by (image, channel, row, column), or None if it is stored otherwise."""
        plain = self.layout.replace("C", "").replace("A", "")
        one_channel = tuple(self._length(axis) if axis in plain else 1 for axis in self.layout)
        if mask.shape in (self.member.shape, self.axes):
            return _standard(mask.reshape(self.axes), self.layout)[:, : self.shape()[0]]
        if mask.shape in (one_channel, tuple(map(self._length, plain))):
            return _standard(mask.reshape(one_channel), self.layout)
        return None

    def _length(self, axis: str) -> int:
        return dict(zip(self.layout, self.axes, strict=True)).get(axis, 1)


def owner_of(member: Member, stacks: Sequence[Stack]) -> ArrayStack | None:
    """Return the stack that an array belongs to: by its part, by its name, or as the only one."""
    arrays = [stack for stack in stacks if isinstance(stack, ArrayStack)]
    if member.part:
        return next((stack for stack in arrays if stack.member.part == member.part), None)
    words = without_role(member.name)
    alike = (stack for stack in arrays if without_role(stack.member.name) == words)
    return next(alike, arrays[0] if len(arrays) == 1 else None)


def load(member: Member) -> NDArray[Any]:
    """Load the array of a member."""
    assert member.header
    return member.header.load(str(member))


def _unfolded(
    shape: tuple[int, ...], reading: Reading, subject: str
) -> tuple[tuple[int, ...], str | None]:
    """Return the shape with any flat rows made images, and the layout as far as it is known."""
    layout, image = reading.layout, reading.shape
    if len(shape) != 2 or not image:
        return shape, layout
    if (size := math.prod(image)) not in shape:
        raise UsageError(f"{subject}, and --shape needs an axis of {size:,} values.")
    if shape[0] == shape[1] and not layout:
        raise UsageError(
            f"{subject}, so its images could be rows or columns. "
            "Give --layout NHW or --layout HWN, with any C where --shape has it."
        )
    in_rows = shape[1] == size and (shape[0] != size or str(layout).startswith("N"))
    axes = (shape[0], *image) if in_rows else (*image, shape[1])
    own = (layout or _layout((2**30, *image), None, subject, counted=True)).replace("N", "")
    return axes, f"N{own}" if in_rows else f"{own}N"


def _layout(shape: tuple[int, ...], given: str | None, subject: str, counted: bool) -> str:
    """Return the axes, if they can be read one way only. With `counted`, N is the first."""
    if given:
        if len(given) != len(shape) or ("A" in given and shape[given.index("A")] < 2):
            raise UsageError(f"{subject}, which does not fit --layout {given}.")
        return given
    if len(shape) == 2 and 0 not in shape:
        square = [side for side in map(math.isqrt, shape[::-1]) if side**2 in shape]
        example = f"--shape {square[0]}x{square[0]}" if square else "--shape ROWSxCOLUMNS"
        raise UsageError(f"{subject}. For flat images give {example}, and for one, --layout HW.")
    if len(shape) not in (3, 4) or 0 in shape:
        raise UsageError(f"{subject}. Images need the axes (N, H, W), with or without channels.")
    layout = "NHW" if len(shape) == 3 else _with_channels(shape, subject)
    count, rows, columns = (shape[layout.index(axis)] for axis in "NHW")
    if counted:
        return layout
    if layout == "NHW" and columns in (3, 4) and rows > 2 * MOST_CHANNELS:
        raise UsageError(
            f"{subject}, which looks like one colour image. If it is, give --layout HWC, "
            "and if it is many narrow ones, --layout NHW."
        )
    as_read, examples_last = _elongation(rows, columns), _elongation(count, rows)
    if layout != "NCHW" and (count == rows or as_read > max(examples_last, MOST_ELONGATION)):
        raise UsageError(
            f"{subject}, so it could hold {count:,} images of {rows}x{columns} or {columns:,} of "
            f"{count}x{rows}. Give --layout {layout} or --layout HWN{layout[3:]}."
        )
    return layout


def _with_channels(shape: tuple[int, ...], subject: str) -> str:
    """Return the layout of four axes, or refuse them if the channels are unclear."""
    first, last = (shape[axis] <= MOST_CHANNELS for axis in (1, 3))
    if first == last:
        raise UsageError(
            f"{subject}, so it is unclear which axis has the channels. "
            "Give --layout NCHW, --layout NHWC, or the axes in any other order, such as HWCN."
        )
    layout = "NCHW" if first else "NHWC"
    if shape[layout.index("C")] == 4:
        raise UsageError(
            f"{subject}, and its fourth channel could be transparency. If it is, give "
            f"--layout {layout.replace('C', 'A')}, and if not, --layout {layout}."
        )
    return layout


def _elongation(first: int, second: int) -> float:
    return max(first, second) / min(first, second)


def _in_full(layout: str) -> str:
    """Return the layout, followed by the axes that it lacks."""
    own = layout.replace("A", "C")
    return own + "".join(axis for axis in "NC" if axis not in own)


def _standard(array: NDArray[Any], layout: str) -> NDArray[Any]:
    """Return a view of an array by (image, channel, row, column)."""
    array = array.reshape(*array.shape, *[1] * (4 - array.ndim))
    return array.transpose([_in_full(layout).index(axis) for axis in "NCHW"])
