"""Tables that work offline, and any from OpenML. NOTICE has the credits and licences."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

import harness

FOLDER = Path(__file__).parent


class Packaged(harness.Dataset):
    """A table that works offline. It names no test part, so it is scored in sample."""

    public = True

    def load(self, ctx: harness.Context) -> Any:
        return FOLDER / f"{type(self).__name__.lower()}.parquet"


class BreastCancer(Packaged):
    """Cell nuclei of 569 tumours: 30 numbers that depend closely on each other."""

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import load_breast_cancer

        return load_breast_cancer(as_frame=True).data


class Wine(Packaged):
    """The chemistry of 178 wines: 13 numbers and the cultivar."""

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import load_wine

        return load_wine(as_frame=True).frame.astype({"target": "category"})


class Penguins(Packaged):
    """344 penguins: 5 numbers and 3 categories, with natural gaps."""


class Concrete(Packaged):
    """1,030 mixtures of concrete and their strength: 9 numbers."""


class Credit(Packaged):
    """4,454 applications for credit: 9 numbers and 5 categories, with natural gaps."""


class Diamonds(Packaged):
    """53,940 diamonds and their prices: 7 numbers and 3 categories."""


class OpenMl(harness.Dataset):
    """A table from OpenML by its number, which scikit-learn downloads and keeps."""

    id: Annotated[int, Meta(ge=1, description="The dataset's number at openml.org.")] = 61

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import fetch_openml

        # pandas' parser fails on categories that are digits, and a target may have no gaps.
        settings = {"parser": "liac-arff", "target_column": None, "as_frame": True}
        return fetch_openml(data_id=self.id, data_home=harness.data_dir(), **settings).frame


@harness.hookimpl
def harness_datasets() -> dict[str, type]:
    return {
        "breast-cancer": BreastCancer,
        "concrete": Concrete,
        "credit": Credit,
        "diamonds": Diamonds,
        "penguins": Penguins,
        "wine": Wine,
        "openml:{id}": OpenMl,
    }
