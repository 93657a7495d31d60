"""The reader of images. It imports what it needs only when it reads, since that loads Pillow."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...contract.fillable import Fillable
from ...contract.readers import Found, Input
from ...contract.splits import Split
from ...support.progress import Progress
from .reading import PATHS, Reading


class ImageReader(Reading, frozen=True, kw_only=True):
    """Reads pictures and arrays of images, for a run or for `fill`."""

    precedence = -2

    @classmethod
    def claims(cls, given: Input, options: Mapping[str, Any]) -> bool:
        return given.frame is None  # whatever no other reader wants, so as to say what is wrong

    def read(self, given: Input, progress: Progress) -> Found:
        from . import finding, loading, summary

        contents = finding.find(given.place, self)
        splits = loading.load_splits(contents, self, progress)
        listing = [["taken for", "count", "names", "stored as"], *summary.rows(contents)]
        return Found(splits, summary.notes(contents), listing)

    def adjusted(self, splits: Sequence[Split]) -> Sequence[Split]:
        from . import loading

        self.refuse([*PATHS, "missing_value"], "your own files only")
        return loading.adjusted(splits, self)

    def fillable(self, given: Input, others: Input | None) -> Fillable:
        from .filling.images import FillableImages

        return FillableImages(given.name, given.place, others.place if others else None, self)
