"""`harness.Imputer` beside scikit-learn's imputers, on three numeric named tables, on one thread.

    python benchmarks/imputer.py [--model NAME]... [--trees N] [--splits N]

Each split hides a quarter of all cells at random, fits to 70% of the rows and fills the others.
The error is the root mean square over their hidden cells, in standard deviations of each column.
scikit-learn's imputers get standardised columns, without which they do worse.
"""

import time
import warnings

import click
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import harness
from harness.running.registry import Registry

TABLES = "wine", "concrete", "breast-cancer"
HIDDEN, TRAINING = 0.25, 0.7
SINGLE_ROWS = 5  # of each split, which are also filled one at a time


def numbers_of(name):
    source = Registry().find("dataset", name).create().load(harness.Context())
    return harness.read_table(source).to_pandas().select_dtypes("number")


def ours(model):
    return lambda train, seed: harness.Imputer(model, random_state=seed).fit(train).transform


def theirs(build):
    def fitted(train, seed):
        steps = make_pipeline(StandardScaler(), build(seed)).fit(train)
        return lambda rows: steps[0].inverse_transform(steps.transform(rows))

    return fitted


def measured(fitted, table, seed):
    """Return the error, the CPU seconds to fit and fill, and the CPU milliseconds for one row."""
    rng = np.random.default_rng(seed)
    table, boundary = table.iloc[rng.permutation(len(table))], int(TRAINING * len(table))
    holed = table.mask(rng.random(table.shape) < HIDDEN)
    train, test, start = holed[:boundary], holed[boundary:], time.process_time()
    fill = fitted(train, seed)
    filled, seconds = np.asarray(fill(test)), time.process_time() - start
    errors = ((filled - table[boundary:]) / table.std()).to_numpy()[test.isna()]
    singles, start = test[test.isna().any(axis=1)], time.process_time()
    for at in range(SINGLE_ROWS):
        fill(singles[at : at + 1])
    return np.sqrt(np.mean(errors**2)), seconds, (time.process_time() - start) / SINGLE_ROWS * 1e3


@click.command(help=__doc__)
@click.option("--model", "models", multiple=True, help="By default, the Imputer's own.")
@click.option(
    "--trees", default=10, show_default=True, help="In each of IterativeImputer's forests."
)
@click.option("--splits", default=5, show_default=True)
def main(models, trees, splits):
    warnings.simplefilter("ignore", ConvergenceWarning)
    imputers = {f"Imputer({model or ''})": ours(model) for model in models or [None]}
    for fitted in imputers.values():  # so that no import is timed
        fitted(numbers_of(TABLES[0]), 0)
    imputers["IterativeImputer"] = theirs(
        lambda seed: IterativeImputer(ExtraTreesRegressor(trees, random_state=seed))
    )
    imputers["KNNImputer"] = theirs(lambda seed: KNNImputer())
    rows = []
    for name in TABLES:
        table = numbers_of(name)
        for imputer, fitted in imputers.items():
            with threadpool_limits(1):
                found = pd.DataFrame([measured(fitted, table, seed) for seed in range(splits)])
            error, seconds, single = found.mean()
            rows.append([name, imputer, error, found[0].sem(), seconds, single])
    headers = ["table", "imputer", "error", "±", "CPU s", "one row, ms"]
    print(tabulate(rows, headers, "github", floatfmt=("", "", ".3f", ".3f", ".2f", ".0f")))


if __name__ == "__main__":
    main()
