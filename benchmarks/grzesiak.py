"""Our models of tables beside the 62 to 66 methods that Grzesiak, Muller, Josse and Näf compare.

    python benchmarks/grzesiak.py [--model NAME]... FOLDER

FOLDER holds five tables of theirs as CSV files: airfoil_self_noise, concrete, enb, windspeed and
yeast. A fifth of the cells is hidden at random, and the model learns from the rest and completes
the table. The score is the energy distance from the true table, so lower is better.

Our figures are means over the masks, with a 95% interval. Theirs are means of two other masks,
computed from their published results, so the best of them is partly luck.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from tabulate import tabulate

import harness
from harness.running.registry import Registry

HIDDEN_SHARE = 0.2
DRAWS = 3  # for each mask. Each is scored alone, as the one completion of their protocol is.
TABLES = "airfoil_self_noise", "concrete", "enb", "windspeed", "yeast"
PUBLISHED = {
    "the best of theirs": (0.62, 0.75, 0.47, 0.53, 1.15),
    "their mice with CART": (0.62, 1.04, 0.47, 0.53, 1.33),
}


def energy_distance(truth, completed):
    """Return Székely and Rizzo's statistic for two tables, both standardised by the true one."""
    true, filled = ((one - truth.mean(0)) / truth.std(0, ddof=1) for one in (truth, completed))
    within = cdist(true, true).mean() + cdist(filled, filled).mean()
    return len(truth) / 2 * (2 * cdist(true, filled).mean() - within)


def score(cls, table, mask):
    """Return a model's mean score under one mask, which is the same for every model."""
    turns = np.random.default_rng([mask, 0]).permutation(table.values.size)
    shown = table.keep(turns.reshape(table.values.shape) >= HIDDEN_SHARE * turns.size)
    model = harness.Examinee(cls(), seed=mask).refit(shown)
    answers = model.complete(shown, DRAWS)
    drawn = [answers.prediction] if answers.draws is None else answers.draws
    completed = np.where(shown.observed, table.values, drawn)
    return np.mean([energy_distance(table.values, one) for one in completed])


def with_interval(scores):
    margin = stats.t.ppf(0.975, len(scores) - 1) * stats.sem(scores)
    return f"{np.mean(scores):.2f} ± {margin:.2f}"


def class_for_tables(name):
    try:
        classes = Registry().find("model", name).load_all()
    except harness.UsageError as error:
        raise click.UsageError(str(error)) from error
    if found := [cls for cls in classes if harness.Table in cls.handles]:
        return found[0]
    raise click.UsageError(f"{name} is no model of tables.")


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "names", multiple=True, default=["masked-diffusion", "mice"])
@click.option("--masks", type=click.IntRange(2), default=10, show_default=True)
def main(folder, names, masks):
    paths = [folder / f"{name}.csv" for name in TABLES]
    if lacking := [path.name for path in paths if not path.is_file()]:
        raise click.UsageError(f"{folder} lacks {', '.join(lacking)}.")
    tables = [harness.read_table(pd.read_csv(path)) for path in paths]
    rows = [[name, *(f"{one:.2f}" for one in scores)] for name, scores in PUBLISHED.items()]
    for name, cls in [(name, class_for_tables(name)) for name in names]:
        scores = ([score(cls, table, mask) for mask in range(masks)] for table in tables)
        rows.append([name, *map(with_interval, scores)])
    print(tabulate(rows, ["", *TABLES], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
