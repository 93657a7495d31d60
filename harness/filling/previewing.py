"""Lays out the pictures of a filling's preview."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..contract.figures import Gallery, png
from ..reports.drawing import MARGIN, PAPER, draw, enlarged

if TYPE_CHECKING:
    from PIL.Image import Image

FLAT = 2.5  # a width over a height, from which pictures are stacked
LABEL_HEIGHT = 30


def preview(pictures: Mapping[str, "Image"]) -> bytes:
    """Return a PNG of equally large pictures with their names, stacked or else side by side."""
    width, height = next(iter(pictures.values())).size
    if width < FLAT * height:
        return _side_by_side(pictures, width)
    strips = {name: Gallery(caption="", shared={}, own=png(one)) for name, one in pictures.items()}
    return draw(strips, {}, ["png"])[0]


def _side_by_side(pictures: Mapping[str, "Image"], width: int) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    font, scaled = (
        ImageFont.load_default(16),
        [enlarged(one, 4 * width) for one in pictures.values()],
    )
    step = max(scaled[0].width, *(round(font.getlength(name)) for name in pictures)) + MARGIN
    size = len(scaled) * step + MARGIN, LABEL_HEIGHT + scaled[0].height + MARGIN
    page = Image.new("RGB", size, PAPER)
    for at, (name, picture) in enumerate(zip(pictures, scaled, strict=True)):
        left = MARGIN + at * step
        page.paste(picture, (left, LABEL_HEIGHT))
        ImageDraw.Draw(page).text((left, LABEL_HEIGHT / 2), name, "black", font, anchor="lm")
    return png(page)
