"""Answers a table's cases with HyperImpute, in an environment of its own:

    pip install hyperimpute 'pandas<3' 'lightgbm<4.6' 'scikit-learn<1.7'

    harness cases --task dropout-25 --dataset credit --out cases
    python hyper.py cases answers
    harness score cases answers --name hyperimpute

With pandas 3 it silently gives each column's mean. It fits and completes in one call, so where the
test rows are held out it also learns from their known cells, which a plugin does not.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from hyperimpute.plugins.imputers import Imputers


def impute(rows, seed):
    """Return the rows with a best guess in each gap."""
    categories, numbers = rows.select_dtypes("category"), rows.select_dtypes("number")
    codes = categories.apply(lambda cells: cells.cat.codes).where(categories.notna())
    centres, units = numbers.mean(), numbers.std().replace(0, 1)  # its linear models need them
    scaled = (numbers - centres) / units

    # It classifies a column that has fewer than `class_threshold` values, of which a gap is one,
    # and regresses on any other. A trace of noise keeps a number with few values a number.
    threshold = max(categories.nunique(), default=0) + 2
    few = scaled.columns[scaled.nunique() < threshold]
    scaled[few] += np.random.default_rng(seed).normal(0, 1e-9, scaled[few].shape)

    given = codes.join(scaled).astype(float)
    imputer = Imputers().get(
        "hyperimpute",
        class_threshold=threshold,
        # It lends one column's fitted model to the next, and XGBoost's classifier then crashes on
        # another number of classes. CatBoost is the booster for categories.
        classifier_seed=["random_forest", "logistic_regression", "catboost"],
        random_state=seed,
    )
    filled = imputer.fit_transform(given).set_axis(given.columns, axis=1)
    guesses = filled[numbers.columns] * units + centres
    for name, cells in categories.items():
        guesses[name] = pd.Categorical.from_codes(filled[name].astype(int), dtype=cells.dtype)
    return rows.fillna(guesses)


def answer_round(folder, out, columns, seed):
    types = {
        column["name"]: pd.CategoricalDtype(column["categories"]) if column["categories"] else float
        for column in columns
    }
    train, test = (
        pd.read_csv(folder / name, dtype=types, keep_default_na=False, na_values=[""])
        for name in ("train.csv", "test.csv")
    )
    # In sample, both files start with the same rows, which enter once.
    if train[: len(test)].equals(test[: len(train)]):
        rows = max(train, test, key=len)
    else:
        rows = pd.concat([test, train], ignore_index=True)
    out.mkdir(parents=True, exist_ok=True)
    impute(rows, seed)[: len(test)].to_csv(out / "prediction.csv", index=False)


def main(cases, answers):
    manifest = json.loads(Path(cases, "cases.json").read_text("utf-8"))
    count, seed = manifest.get("rounds", 1), int(manifest["request"].get("seed", [0])[0])
    for name in [f"round-{number + 1}" for number in range(count)] if count > 1 else ["."]:
        answer_round(Path(cases, name), Path(answers, name), manifest["columns"], seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
