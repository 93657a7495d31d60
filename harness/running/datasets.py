"""The data of a run: a plugin's dataset by its name, or a user's files by their path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..contract.context import Context
from ..data.images import Split
from ..errors import UsageError, summarise
from ..files.reading import Reading
from ..support import seeding
from ..support.progress import reporter
from .registry import Registry


@dataclass(frozen=True)
class Source:
    dataset: str
    split: Literal["test", "validation"] = "test"
    reading: Reading = Reading()  # noqa: RUF009

    def files(self, registry: Registry) -> Path | None:
        """The user's path, or None for a registered name. A folder called mnist is ./mnist."""
        if registry.claims("dataset", self.dataset):
            registry.find("dataset", self.dataset)
            return None
        if self.dataset and (path := Path(self.dataset).expanduser()).exists():
            return path
        names = registry.entries["dataset"]
        raise registry.not_found("dataset, file or folder", self.dataset, names)

    def name(self, registry: Registry) -> str:
        """What records call it. They get published, so a path loses all but its last part."""
        if registry.claims("dataset", self.dataset):
            return self.dataset
        path = Path(self.dataset)
        return path.resolve().name if path.name in ("", "..") else path.name

    def load(self, registry: Registry) -> tuple[Split, Split]:
        """The training split, and the one that is scored."""
        path = self.files(registry)
        try:
            train, test = self._read(path) if path else self._ask(registry)
            if self.split == "validation":
                train, test = train.hold_out()
            kinds = [part.images.form for part in (train, test)]
        except Exception as error:
            raise UsageError(f"Cannot load {self.dataset}: {summarise(error)}") from error
        if kinds[0] != kinds[1]:
            raise UsageError(f"The splits of {self.dataset} differ in shape or levels: {kinds}.")
        if not (len(train) and len(test)):
            raise UsageError(
                f"{self.dataset} has too few examples for a training and a {self.split} split."
            )
        return train, test

    def _read(self, path: Path) -> tuple[Split, Split]:
        from ..files.loading import load_splits

        return load_splits(path, self.reading, reporter(self.dataset))

    def _ask(self, registry: Registry) -> tuple[Split, Split]:
        plugin = registry.find("dataset", self.dataset).create()
        seeding.seed_globals("dataset")
        ctx = Context(seeding.generator("dataset"), progress=reporter(self.dataset))
        train, test = plugin.load(ctx)
        if self.reading.levels or self.reading.resize:
            from ..files.loading import adjusted

            train, test = adjusted(train, self.reading), adjusted(test, self.reading)
        return train, test
