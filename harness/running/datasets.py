"""The data of a run: a plugin's dataset by its name, or a user's files by their path."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..contract.context import Context
from ..contract.splits import Split
from ..errors import UsageError, summarise
from ..kinds.reading import PATHS, Reading
from ..support import seeding
from ..support.files.members import locate
from ..support.folders import check_apart
from ..support.progress import reporter
from .registry import Registry


@dataclass(frozen=True)
class Data:
    """A dataset, read."""

    train: Split
    test: Split  # the split that is scored
    summary: str = ""  # what was read, in a line
    public: bool = False  # whether a record may hold its examples
    repeated: Any = None  # for each test example, the first training example that equals it
    listing: Sequence[Sequence[str]] = ()  # what each file or column was taken for, under headings

    def repeats(self, limit: int | None, train_limit: int | None) -> int:
        """How many of the examples that are scored are among those that are trained on."""
        twins = np.array([]) if self.repeated is None else self.repeated[:limit]
        return int((twins < min(train_limit or np.inf, len(self.train))).sum())


@dataclass(frozen=True)
class Source:
    dataset: str
    split: Literal["test", "validation"] = "test"
    reading: Reading = Reading()  # noqa: RUF009
    frame: Any = field(default=None, compare=False)  # the DataFrame that `dataset` stands for

    def files(self, registry: Registry) -> Path | None:
        """The user's path, or None for a registered name. A folder called mnist is ./mnist."""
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
        """What records call it. They get published, so a path loses all but its last part."""
        return self.dataset if registry.claims("dataset", self.dataset) else last_part(self.dataset)

    def check_apart(self, out: Path) -> None:
        """Refuse to write where the pictures written would be read as data."""
        texts = self.dataset, *(getattr(self.reading, name) for name in PATHS)
        for root, _ in filter(None, map(locate, filter(None, texts))):
            check_apart(root, out)

    def load(self, registry: Registry) -> Data:
        from ..kinds import datasets  # they load Pillow
        from ..kinds.images import summary  # they load Pillow

        name, public = self.name(registry), False
        try:
            if self.frame is not None or self.files(registry):
                source = self.dataset if self.frame is None else self.frame
                found = datasets.read(source, self.reading, reporter(name))
            else:
                train, test, public = self._ask(registry)
                found = datasets.adjusted(train, test, self.reading)
            validating = self.split == "validation"
            train, test = found.train.hold_out() if validating else (found.train, found.test)
        except Exception as error:
            raise UsageError(f"Cannot load {self.dataset}: {summarise(error)}") from error
        if not (len(train) and len(test)):
            raise UsageError(
                f"{self.dataset} has too few different examples for a training and a "
                f"{self.split} split."
            )
        repeated = _first_equal(test, train) if found.given and not validating else None
        data, notes = Data(train, test, "", public, repeated, found.listing), list(found.notes)
        if repeats := data.repeats(None, None):
            noun = test.examples.noun
            notes.insert(0, f"{repeats:,} of the test {noun} are among the training {noun} too.")
        parts = {"training": train.examples, self.split: test.examples}
        return replace(data, summary=summary.line(name, parts, *notes))

    def _ask(self, registry: Registry) -> tuple[Split, Split, bool]:
        self.reading.refuse((*PATHS, "missing_value"), "your own files only")
        plugin = registry.find("dataset", self.dataset).create()
        seeding.seed_globals("dataset")
        train, test = plugin.load(
            Context(seeding.generator("dataset"), progress=reporter(self.dataset))
        )
        if train.examples.form != test.examples.form:
            forms = f"{train.examples.form} and {test.examples.form}"
            raise UsageError(f"Its splits differ in shape, levels or columns: {forms}.")
        return train, test, plugin.public


def last_part(text: str) -> str:
    """PATH or PATH:NAME without the folders that lead to it."""
    path, name = locate(text) or (Path(text), None)
    return ":".join(
        filter(None, [path.resolve().name if path.name in ("", "..") else path.name, name])
    )


def _first_equal(test: Split, train: Split) -> Any:
    first = {one: place for place, one in reversed(list(enumerate(train.examples.identities())))}
    return np.array([first.get(one, len(train)) for one in test.examples.identities()])
