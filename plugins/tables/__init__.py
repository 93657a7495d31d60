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


class Ames(Packaged):
    """989 houses sold in Ames, Iowa: 32 numbers and 39 categories, 13 of them ordered."""


class Attrition(Packaged):
    """1,470 fictional employees: 14 numbers and 17 categories, 9 of them ordered."""


class Biomass(Packaged):
    """The elements in 536 fuels and the heat that they give: 6 numbers, nearly linear."""


class BreastCancer(Packaged):
    """Cell nuclei of 569 tumours: 30 numbers that depend closely on each other."""

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import load_breast_cancer

        return load_breast_cancer(as_frame=True).data


class Cells(Packaged):
    """1,009 cells under a microscope: 56 numbers, many of them skewed, and a category."""


class Concrete(Packaged):
    """1,030 mixtures of concrete and their strength: 9 numbers."""


class Credit(Packaged):
    """4,454 applications for credit: 9 numbers and 5 categories, with natural gaps."""


class Diabetes(Packaged):
    """442 patients with diabetes: 10 numbers, nearly linear, and a category."""

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import load_diabetes

        rows = load_diabetes(as_frame=True, scaled=False).frame
        return rows.astype({"sex": int}).astype({"sex": "category"})


class Diamonds(Packaged):
    """53,940 diamonds and their prices: 7 numbers and 3 categories."""


class Gss(Packaged):
    """2,538 people in the General Social Survey: 2 numbers and 6 categories, with natural gaps."""


class Hpc(Packaged):
    """4,331 jobs on a computer cluster: 5 numbers, four of them skewed, and 3 categories."""


class Meats(Packaged):
    """Infrared spectra of 193 samples of meat, and what they hold: 103 numbers, nearly linear."""


class Midwest(Packaged):
    """The census of 437 counties: 23 numbers, most of them skewed, and 2 categories."""


class Mpg(Packaged):
    """234 cars and their use of fuel: 3 numbers and 8 categories."""


class Penguins(Packaged):
    """344 penguins: 5 numbers and 3 categories, with natural gaps."""


class Sacramento(Packaged):
    """932 houses sold around Sacramento: 6 numbers and 3 categories, one with 68 levels."""


class Wine(Packaged):
    """The chemistry of 178 wines: 13 numbers and the cultivar."""

    def load(self, ctx: harness.Context) -> Any:
        from sklearn.datasets import load_wine

        return load_wine(as_frame=True).frame.astype({"target": "category"})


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
        "ames": Ames,
        "attrition": Attrition,
        "biomass": Biomass,
        "breast-cancer": BreastCancer,
        "cells": Cells,
        "concrete": Concrete,
        "credit": Credit,
        "diabetes": Diabetes,
        "diamonds": Diamonds,
        "gss": Gss,
        "hpc": Hpc,
        "meats": Meats,
        "midwest": Midwest,
        "mpg": Mpg,
        "penguins": Penguins,
        "sacramento": Sacramento,
        "wine": Wine,
        "openml:{id}": OpenMl,
    }
