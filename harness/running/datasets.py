"""The data of a run: a plugin's dataset by its name, or a user's files by their path."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.cases import SplitName
from ..contract.context import Context
from ..contract.readers import Found, Input
from ..contract.splits import Split, task_order
from ..contract.summary import summary_of
from ..errors import UsageError, summarise
from ..support import seeding
from ..support.files.members import locate
from ..support.folders import check_apart
from ..support.progress import reporter
from .readers import Readers
from .registry import Registry


@dataclass(frozen=True)
class Data:
    """A dataset as tasks get it.

    Attributes:
        test: The split that is scored.
        whole: All the examples, if they are to be scored in sample.
        summary: What was read, in a line.
        public: Whether a record may hold pictures of the examples.
        repeated: For each test example, the first training example that equals it.
        listing: What each file or column was taken for, under headings.
    """

    train: Split
    test: Split
    whole: Split | None = None
    summary: str = ""
    public: bool = False
    repeated: Any = None
    listing: Sequence[Sequence[str]] = ()

    def repeats(self, limit: int | None, train_limit: int | None) -> int:
        """Count the examples that are scored and are trained on too."""
        twins = np.array([]) if self.repeated is None else self.repeated[:limit]
        return int((twins < min(train_limit or np.inf, len(self.train))).sum())


@dataclass(frozen=True)
class Source:
    """What to read: a dataset's name or path, the split to score, and the options for reading."""

    dataset: str
    split: SplitName = "test"
    reading: Mapping[str, Any] = field(default_factory=dict, hash=False)
    frame: Any = field(default=None, compare=False)  # the DataFrame that `dataset` stands for

    def files(self, registry: Registry) -> Path | None:
        """Return the user's path, or None for a registered name. A folder mnist is ./mnist."""
        if self.frame is not None:
            return None
        if registry.claims("dataset", self.dataset):
            registry.find("dataset", self.dataset)
            return None
        if found := locate(self.dataset):
            return found[0]
        names = registry.entries["dataset"]
        raise registry.not_found("dataset, file or folder", self.dataset, names)

    def name(self, registry: Registry) -> str:
        """Return what records call it. They get published, so a path keeps only its last part."""
        return (
            self.dataset if registry.claims("dataset", self.dataset) else Input(self.dataset).name
        )

    def check_apart(self, registry: Registry, out: Path) -> None:
        """Refuse to write where the files written would be read as data."""
        texts = self.dataset, *Readers(registry, self.reading).paths().values()
        for root, _ in filter(None, map(locate, texts)):
            check_apart(root, out)

    def load(self, registry: Registry) -> Data:
        """Read the dataset, and split it."""
        try:
            found, public = self.read(registry)
            data = _split(found.splits, self.split)
        except Exception as error:
            raise UsageError(f"Cannot load {self.dataset}: {summarise(error)}") from error
        if not (len(data.train) and len(data.test)):
            raise UsageError(
                f"{self.dataset} has too few different examples for a training and a "
                f"{self.split} split."
            )
        if len(found.splits) > 1 and self.split == "test" and self.files(registry):
            data = replace(data, repeated=_first_equal(data.test, data.train))
        summary = self._summary(self.name(registry), data, found)
        return replace(data, summary=summary, public=public, listing=found.listing)

    def read(self, registry: Registry) -> tuple[Found, bool]:
        """Return the dataset as it is stored, and whether it is public."""
        readers, progress = Readers(registry, self.reading), reporter(self.name(registry))
        given, public = Input(self.dataset, self.frame), False
        if self.frame is None and not self.files(registry):
            plugin = registry.find("dataset", self.dataset).create()
            seeding.seed_globals("dataset")
            made = plugin.load(Context(seeding.generator("dataset"), progress=progress))
            if isinstance(made, Split | tuple | list):
                splits = _checked([made] if isinstance(made, Split) else made)
                return Found(
                    readers.of_examples(splits[0].examples).adjusted(splits)
                ), plugin.public
            is_path, public = isinstance(made, str | os.PathLike), plugin.public
            given = Input(os.fspath(made)) if is_path else Input(self.dataset, made)
        return readers.of_input(given).read(given, progress), public

    def _summary(self, name: str, data: Data, found: Found) -> str:
        parts, notes = {"training": data.train.examples, self.split: data.test.examples}, []
        if data.whole is not None:
            parts, notes = {"": data.whole.examples}, ["It names no test part."]
        elif len(found.splits) == 1 and self.split != "holdout":
            notes = ["It names no parts, so a fixed sixth is the test part."]
        elif repeats := data.repeats(None, None):
            noun = data.test.examples.noun
            notes = [f"{repeats:,} of the test {noun} are among the training {noun} too."]
        return summary_of(name, parts, *notes, *found.notes)


def _checked(splits: Sequence[Split]) -> Sequence[Split]:
    if len(splits) not in (1, 2) or not all(isinstance(split, Split) for split in splits):
        raise UsageError("load() must return one Split or two, a path or a DataFrame.")
    first, last = splits[0].examples.form, splits[-1].examples.form
    if first != last:
        raise UsageError(f"Its splits differ in shape, levels or columns: {first} and {last}.")
    return splits


def _split(splits: Sequence[Split], wanted: SplitName) -> Data:
    kind = type(splits[0].examples)
    in_sample = len(splits) == 1 and kind.in_sample
    if wanted == "holdout" and not in_sample:
        raise UsageError(
            "Its test part is held out already. --split holdout is for a table that names none."
        )
    train, test = splits if len(splits) > 1 else splits[0].hold_out()
    if wanted == "validation":
        train, test = train.hold_out()
    parts = [train, test, splits[0]] if in_sample and wanted != "holdout" else [train, test]
    ordered: list[Any] = [part[task_order(part)] for part in parts] if kind.shuffled else parts
    return Data(*ordered)


def _first_equal(test: Split, train: Split) -> Any:
    first = {one: place for place, one in reversed(list(enumerate(train.examples.identities())))}
    return np.array([first.get(one, len(train)) for one in test.examples.identities()])
