"""Answers a table's cases with HyperImpute, in an environment of its own:

    pip install hyperimpute 'pandas<3' 'lightgbm<4.6' 'scikit-learn<1.7'

    harness cases --task dropout-25 --dataset credit --out cases
    python hyper.py cases answers
    harness score cases answers --name hyperimpute

With pandas 3 it silently gives each column's mean. It fits and completes in one call, so it also
learns from the known cells of the test rows, which a plugin does not.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from hyperimpute.plugins.imputers import Imputers


def main(cases, answers):
    columns = json.loads(Path(cases, "cases.json").read_text("utf-8"))["columns"]
    types = {c["name"]: pd.CategoricalDtype(c["categories"]) for c in columns if c["categories"]}
    train, test = (
        pd.read_csv(Path(cases, name), dtype=types, keep_default_na=False, na_values=[""])
        for name in ("train.csv", "test.csv")
    )
    rows = pd.concat([train, test], ignore_index=True)
    for name in types:
        rows[name] = rows[name].cat.codes.where(rows[name].notna())
    filled = Imputers().get("hyperimpute").fit_transform(rows.astype(float))[len(train) :]
    filled.columns = rows.columns
    for name, kind in types.items():
        codes = filled[name].round().clip(0, len(kind.categories) - 1).astype(int)
        filled[name] = kind.categories[codes]
    Path(answers).mkdir(exist_ok=True)
    filled.to_csv(Path(answers, "prediction.csv"), index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
