"""Whether the error that `harness fill` claims for a table is the one that it makes.

\b
    python benchmarks/fill_check.py [TABLE...]

Cells are hidden in samples of complete rows, in one of five ways, and `fill` gets the rest. The
tables are paths, and six named ones. A claim is the root mean square of a column's uncertainty.
Exits with 1 if a target is missed.
"""

import contextlib
import io
import itertools
import re
import sys

import click
import numpy as np
from scipy.special import expit
from tabulate import tabulate

import harness
from harness.filling.findings import ROUGHLY, TOO_LITTLE
from harness.running.datasets import Source
from harness.running.registry import Registry

NAMED = "wine", "penguins", "breast-cancer", "concrete", "credit", "diamonds"
SIZES = 300, 1000, 3000
FACTOR, LEAST_WITHIN, COVERAGE = 1.5, 0.9, (0.9, 0.98)
FEWEST_GAPS = 20  # of a column. With fewer, its true error is mostly luck.


def ranks(frame, name):
    return frame[name].rank(pct=True).to_numpy() - 0.5


def scattered(frame, numbers, rng):
    return rng.random(frame.shape) < 0.15


def mostly_missing(frame, numbers, rng):
    return (frame.columns == numbers[0]) & (rng.random(frame.shape) < 0.9)


def at_random(frame, numbers, rng):
    """The most skewed column is missing where its best predictor is high."""
    skewed = frame[numbers].skew().abs().idxmax()
    links = frame[numbers].corr("spearman")[skewed].drop(skewed)
    driver = np.sign(links[best := links.abs().idxmax()]) * ranks(frame, best)
    return (frame.columns == skewed) & (rng.random(len(frame)) < expit(6 * driver - 0.7))[:, None]


def blocks(frame, numbers, rng):
    """Half of the columns are missing together, as after a drop-out."""
    lost = rng.random(len(frame)) < expit(3 * ranks(frame, numbers[0]) - 1)
    later = frame.columns.isin(frame.columns.drop(numbers[0])[frame.shape[1] // 2 :])
    return lost[:, None] & later


def new_rows(frame, numbers, rng):
    """The first third has gaps, and the rest is given as --train."""
    return (np.arange(len(frame)) < len(frame) // 3)[:, None] & (rng.random(frame.shape) < 0.3)


WAYS = scattered, mostly_missing, at_random, blocks, new_rows


def tried(table, way, size, model, rng):
    """Fill one case, and return what came of it.

    That is the chosen model, each column's claimed error over its true one, whether `fill` made
    that claim without reserve, and which numbers are covered.
    """
    truth = table.iloc[rng.permutation(len(table))[:size]].reset_index(drop=True)
    numbers = [name for name in truth.select_dtypes("number") if truth[name].nunique() > 10]
    holed = truth.mask(way(truth, list(rng.permutation(numbers)), rng))
    train = None
    if way is new_rows:
        truth, holed, train = (
            truth[: len(truth) // 3],
            holed[: len(truth) // 3],
            truth[len(truth) // 3 :],
        )
    columns = {name: {"kind": "number", "gaps": []} for name in truth.select_dtypes("number")}
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        made = harness.fill(holed, model, train=train, schema={"columns": columns}, jobs=0)
    printed, ratios, covered = printed.getvalue(), {}, []
    for name in truth.columns[holed.isna().sum() >= FEWEST_GAPS]:
        gaps = holed[name].isna()
        filled, doubt = made["completed"][name][gaps], made["uncertainty"][name][gaps]
        if name in columns:
            errors = abs(filled - truth[name][gaps])
            ratios[name] = np.sqrt(np.mean(doubt**2) / np.mean(errors**2))
            covered += list(errors <= 2 * doubt)
        elif (wrong := filled.astype(str) != truth[name][gaps].astype(str)).sum() >= 5:
            ratios[name] = doubt.mean() / wrong.mean()
    reserved = re.findall(rf"(?m)^(.+?) +[\d,]+ +[\d,]+ +(?:{ROUGHLY}|{TOO_LITTLE})", printed)
    firm = [name not in reserved for name in ratios]
    chosen = re.search(r"Filling with ([\w-]+)", printed)[1]
    return chosen, list(ratios.values()), firm, np.array(covered)


@click.command(help=__doc__)
@click.argument("paths", nargs=-1)
@click.option("--model", multiple=True, help="By default, those that fill chooses from.")
@click.option("--seed", default=0, show_default=True)
def main(paths, model, seed):
    rng, rows, every, firm = np.random.default_rng(seed), [], [], []
    sizes = itertools.cycle(SIZES)
    for name, way in itertools.product([*NAMED, *paths], WAYS):
        table = Source(name).load(Registry()).whole.examples.to_pandas().dropna()
        size = min(next(sizes), len(table))
        chosen, ratios, unreserved, covered = tried(table, way, size, list(model) or None, rng)
        if ratios:
            every, firm = every + ratios, firm + unreserved
            middle, ends = np.exp(np.log(ratios).mean()), f"{min(ratios):.2f} to {max(ratios):.2f}"
            case = [name.split("/")[-1], way.__name__, size]
            rows.append([*case, middle, ends, covered.mean(), unreserved.count(False), chosen])
            print(tabulate(rows[-1:], tablefmt="plain", floatfmt=".2f"), file=sys.stderr)
    headers = ["table", "gaps", "rows", "claim / truth", "by column", "covered", "rough", "chosen"]
    print(tabulate(rows, headers, "github", ".2f"))
    cases, columns = (
        abs(np.log(one)) <= np.log(FACTOR) for one in ([row[3] for row in rows], every)
    )
    coverages = np.array([row[5] for row in rows])
    inside = (COVERAGE[0] <= coverages) & (coverages <= COVERAGE[1])
    print(
        f"\nWithin a factor of {FACTOR}: {cases.sum()} of {len(cases)} cases, and {columns.sum()} "
        f"of {len(columns)} columns.\nOf the {sum(firm)} columns that were not called rough or "
        f"unchecked: {columns[firm].sum()}.\nTwo uncertainties cover {coverages.mean():.1%} on "
        f"average, and {COVERAGE[0]:.0%} to {COVERAGE[1]:.0%} in {inside.sum()} cases."
    )
    met = (
        min(cases.mean(), columns.mean()) >= LEAST_WITHIN
        and COVERAGE[0] <= coverages.mean() <= COVERAGE[1]
    )
    sys.exit(int(not met))


if __name__ == "__main__":
    main()
