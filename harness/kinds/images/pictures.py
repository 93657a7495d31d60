"""Picture files as stacks of one image."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from ...errors import UsageError, blamed_on
from ...support.files.members import PICTURES
from .reading import MOST_PICTURE_PIXELS
from .shades import is_usual
from .stacks import Pixels, Span, Stack

GREY_MODES = ("1", "L", "LA")
DEEP_MODES = ("I", "F")  # with I;16 and its kin. Pillow clips these when it converts them.
HALF_OPAQUE = 128
TEXT_TAGS = {  # of TIFF and EXIF, with the keywords that PNG has for them
    ExifTags.Base.ImageDescription: "Description",
    ExifTags.Base.Artist: "Author",
    ExifTags.Base.Copyright: "Copyright",
}


@dataclass(eq=False)
class Picture(Stack):
    """The one image in a picture file. Its `label` is the folder of its class."""

    label: str | None = None

    def __len__(self) -> int:
        return 1

    def shape(self) -> tuple[int, ...]:
        with self._opened() as image:
            grey = image.mode in GREY_MODES or image.mode.startswith(DEEP_MODES)
            return 1 if grey else 3, image.height, image.width

    def stored(self) -> Pixels:
        """Return the picture as a viewer shows it. A pixel less than half opaque is a hole."""
        with self._opened() as image:
            packing, key = _packing(image), image.info.get("transparency")
            if image.mode.startswith(DEEP_MODES):
                values = _deep(image)
                return Pixels(
                    values, ~((values == (np.nan if key is None else key)) | np.isnan(values))
                )
            bands = _upright(image, "LA" if image.mode in GREY_MODES else "RGBA")
        if key is not None and packing == "RGB;16B":
            exact = bands[:, :3].astype(np.uint16) << 8 | self._low_bytes()
            return Pixels(bands[:, :3], (exact != np.reshape(key, (3, 1, 1))).any(1, keepdims=True))
        return Pixels(bands[:, :-1], bands[:, -1:] >= HALF_OPAQUE)

    def labels(self) -> NDArray[Any] | None:
        return np.array([self.label]) if self.label else None

    def check_lossless(self) -> None:
        with self._opened() as image:
            deep = ";16" in _packing(image)
            if image.format == "PPM" and isinstance(arguments := image.tile[0][3], tuple):
                deep |= arguments[-1] > 255
            if deep and not image.mode.startswith(DEEP_MODES):
                raise UsageError(
                    f"{self} has several channels of 16 bits, of which only 8 can be read, so "
                    "its known pixels would change. Save the images as an .npy array."
                )

    def write(self, values: NDArray[Any], place: Callable[[list[str]], Path], like: bool) -> None:
        kind = "PNG" if values.dtype.kind == "u" else "TIFF"
        settings, texts = self._metadata if like else ({}, {})
        if kind == "PNG":
            settings = settings | {"pnginfo": (chunks := PngImagePlugin.PngInfo())}
            for keyword, text in texts.items():
                chunks.add_text(keyword, text)
        else:
            tags = {tag: texts[keyword] for tag, keyword in TEXT_TAGS.items() if keyword in texts}
            settings = {k: value for k, value in settings.items() if k != "exif"} | {
                "tiffinfo": tags
            }
        bands = np.moveaxis(values[0], 0, -1)
        picture = Image.fromarray(bands[..., 0] if bands.shape[-1] == 1 else bands)
        picture.save(place(PICTURES[kind]), kind, **settings)

    def deviations(self, shades: NDArray[Any], span: Span) -> NDArray[Any]:
        """Return one grey map in which white is half the span, or floats if that is unusual."""
        if not is_usual(span):
            return shades.mean(1, keepdims=True) * np.float32(span[1] - span[0])
        grey = 510 * shades.mean(1, keepdims=True)
        return np.rint(grey).clip(grey > 0, 255).astype(np.uint8)  # 0 is for what is known

    @cached_property
    def _metadata(self) -> tuple[dict[str, Any], dict[str, str]]:
        """The colour profile, resolution and EXIF as Pillow's `save` takes them, and the text."""
        with self._opened() as image:
            ImageOps.exif_transpose(image, in_place=True)  # which also drops the orientation
            # A profile describes the stored channels, and those of CMYK have been converted.
            converted = image.mode in ("CMYK", "LAB")
            kept = ["dpi", "exif"] if converted else ["dpi", "exif", "icc_profile"]
            tags, comment = image.getexif(), image.info.get("comment")
            texts = {keyword: str(tags[tag]) for tag, keyword in TEXT_TAGS.items() if tag in tags}
            if isinstance(comment, bytes):
                texts["Comment"] = comment.decode(errors="replace")
            settings = {name: image.info[name] for name in kept if image.info.get(name)}
            return settings, texts | getattr(image, "text", {})

    def _low_bytes(self) -> NDArray[np.uint8]:
        """Return the low bytes of a 16-bit colour PNG.

        Pillow keeps only the high bytes, so it is told the opposite byte order.
        """
        with self._opened() as image:
            image.tile = [tile._replace(args="RGB;16L") for tile in image.tile]
            return _upright(image, "RGB")

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        too_large = f"{self} has over {MOST_PICTURE_PIXELS:,} pixels, which is the limit."
        # From a stream: given a path, Pillow maps a turned TIFF into memory with its sides swapped.
        with blamed_on(str(self)), self.member.open() as stream:
            try:
                with warnings.catch_warnings(action="ignore"):  # Pillow's, about a large size
                    image = Image.open(stream, formats=list(PICTURES))
            except Image.DecompressionBombError:
                raise UsageError(too_large) from None
            if image.width * image.height > MOST_PICTURE_PIXELS:
                raise UsageError(too_large)
            # A camera's JPEG can hold a preview as its second frame.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise UsageError(f"{self} has several frames. Save one in each file.")
            yield image


def _packing(image: Any) -> str:
    """Return Pillow's name for how the file lays out a pixel. Loading the picture erases it."""
    arguments = image.tile[0][3] if image.tile else None
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _upright(image: Any, mode: str | None = None) -> NDArray[Any]:
    """Return the values as (1, channel, row, column), turned as the EXIF says."""
    ImageOps.exif_transpose(image, in_place=True)
    return np.moveaxis(np.atleast_3d(image.convert(mode) if mode else image), -1, 0)[None]


def _deep(image: Any) -> NDArray[Any]:
    """Return the values of a grey picture of over 8 bits, with black as the least."""
    inverted = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    values = _upright(image)
    values = values.astype(
        np.uint16 if image.format == "PPM" and image.mode == "I" else values.dtype.newbyteorder("=")
    )
    if inverted and values.dtype.kind != "u":
        raise ValueError("it has white as 0, and no value for black")
    return ~values if inverted else values
