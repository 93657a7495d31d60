"""Arrays as stacks: which of them hold images, masks and labels, and which axis is which."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from ..support.folders import slug
from .headers import Header
from .stacks import Part, Pixels, part_of, words

MOST_CHANNELS = 4  # that are taken for channels without --layout
ROLES = {  # a name has the first role that one of its words gives it
    "observed": {"observed"},
    "mask": {"mask", "masks", "missing"},
    "labels": {"y", "label", "labels", "target", "targets"},
    "images": {"x", "image", "images", "img", "imgs", "data"},
}


@dataclass(frozen=True)
class ArrayStack:
    name: str
    part: Part | None
    images: Header
    layout: str
    observed: Header | None = None
    classes: Header | None = None

    def __len__(self) -> int:
        return self._length("N")

    def shape(self) -> tuple[int, ...]:
        channels = self._length("A") - 1 if "A" in self.layout else self._length("C")
        return channels, self._length("H"), self._length("W")

    def read(self) -> Pixels:
        values = _standard(self.images.load(), self.layout)
        known: Any = ~np.isnan(values) if values.dtype.kind == "f" else np.True_
        if "A" in self.layout:
            values, alpha = values[:, :-1], values[:, -1:]
            known = (alpha == np.nanmax(alpha)) & (alpha > 0) & ~np.isnan(values)
        if self.observed:
            known = known & self._mask(self.observed)
        return Pixels(values, known)

    def labels(self) -> NDArray[Any] | None:
        """Only tasks that judge by class use them, so labels that do not fit are left out."""
        if not self.classes or self.classes.dtype.hasobject:
            return None
        labels = self.classes.load().squeeze()
        return labels if labels.shape[:1] == (len(self),) else None

    def check_lossless(self) -> None:
        pass

    def write(self, values: NDArray[Any], folder: Path) -> None:
        stored = values.transpose(["NCHW".index(axis) for axis in _with_channels(self.layout)])
        folder.mkdir(exist_ok=True)
        np.save(folder / f"{self.name}.npy", stored[..., 0] if len(self.layout) == 3 else stored)

    def deviations(self, shades: NDArray[Any], span: float) -> NDArray[Any]:
        return np.multiply(shades, span, dtype=np.float32)

    def _length(self, axis: str) -> int:
        return dict(zip(self.layout, self.images.shape, strict=True)).get(axis, 1)

    def _mask(self, header: Header) -> NDArray[np.bool_]:
        flat = self.layout.replace("C", "").replace("A", "")
        if header.shape == tuple(map(self._length, flat)):
            layout = flat
        elif header.shape in (
            self.images.shape,
            tuple(self._length(axis) if axis in flat else 1 for axis in self.layout),
        ):
            layout = self.layout
        else:
            raise UsageError(
                f"{header} has the shape {header.shape}, and its images {self.images.shape}. "
                "Give it their shape, with or without the channels."
            )
        mask = _standard(header.load(), layout)[:, : self.shape()[0]]
        if mask.dtype != bool and not ((mask == 0) | (mask == mask.max())).all():
            raise UsageError(f"{header} must be True or 1 where a pixel is known, and 0 elsewhere.")
        return mask > 0


def holds_images(name: str, header: Header) -> bool:
    return len(header.shape) >= 3 and _role(name) in ("images", None)


def array_stacks(named: dict[str, Header], layout: str | None) -> list[ArrayStack]:
    """A stack for each part that the names speak of. A lone array holds images, by any name."""
    if len(named) == 1:
        ((name, header),) = named.items()
        return [ArrayStack(_file_name(name), None, header, _layout(header, layout))]
    found: dict[Part | None, dict[str | None, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, header in named.items():
        if _role(name) == "mask":
            raise UsageError(
                f"{header} could mark the known pixels or the missing ones. Name it observed, "
                "with True for known pixels, or remove it."
            )
        if _role(name) or holds_images(name, header):
            found[part_of(name)][_role(name)].append(name)
    stacks = []
    for part, by_role in found.items():
        images, observed = by_role["images"] or by_role[None], by_role["observed"]
        if len(images) > 1 or len(observed) > len(images):
            raise _unclear([*images, *observed])
        if images:
            header = named[images[0]]
            mask, labels = (named[n[0]] if n else None for n in (observed, by_role["labels"]))
            name = _file_name(images[0])
            stacks.append(ArrayStack(name, part, header, _layout(header, layout), mask, labels))
    if not stacks:
        for header in named.values():
            header.check()
        raise _unclear(list(named))
    return stacks


def _role(name: str) -> str | None:
    return next((role for role, names in ROLES.items() if names.intersection(words(name))), None)


def _unclear(names: list[str]) -> UsageError:
    return UsageError(
        f"It is unclear which of {', '.join(names)} are the images. Name them images, or x_train "
        "and x_test, and any masks observed, or observed_train and observed_test."
    )


def _file_name(name: str) -> str:
    """A key of an archive can hold any text."""
    return name if name.replace("-", "_").isidentifier() else slug(name) or "images"


def _layout(header: Header, given: str | None) -> str:
    header.check()
    shape, subject = header.shape, f"{header} has the shape {header.shape}"
    if header.dtype.kind not in "biuf":
        raise UsageError(f"{header} holds {header.dtype}, not real numbers.")
    if len(shape) not in (3, 4) or 0 in shape:
        raise UsageError(f"{subject}. Images need the axes (N, H, W), with or without channels.")
    if given:
        if len(given) != len(shape) or ("A" in given and shape[given.index("A")] < 2):
            raise UsageError(f"{subject}, which does not fit --layout {given}.")
        return given
    if len(shape) == 3:
        if shape[2] in (3, 4) and shape[1] > 2 * MOST_CHANNELS:
            raise UsageError(
                f"{subject}, which looks like one colour image. If it is many narrow ones, "
                "give --layout NHW."
            )
        return "NHW"
    first, last = (shape[axis] <= MOST_CHANNELS for axis in (1, 3))
    if first == last:
        raise UsageError(
            f"{subject}, so its channels could be first or last. "
            "Give --layout NCHW, --layout NHWC, or the axes in any other order."
        )
    layout = "NCHW" if first else "NHWC"
    if shape[layout.index("C")] == 4:
        raise UsageError(
            f"{subject}, and its fourth channel could be transparency. If it is, give "
            f"--layout {layout.replace('C', 'A')}, and if not, --layout {layout}."
        )
    return layout


def _with_channels(layout: str) -> str:
    return layout.replace("A", "C").ljust(4, "C")


def _standard(array: NDArray[Any], layout: str) -> NDArray[Any]:
    """A view by (image, channel, row, column)."""
    array = array[..., None] if len(layout) == 3 else array
    return array.transpose([_with_channels(layout).index(axis) for axis in "NCHW"])
