"""How often `harness compare`, at its defaults, raises a false alarm and catches a worse model.

    python benchmarks/gate.py --model dlt --train-limit 10000 --limit 2000
    python benchmarks/gate.py --model mice --table wine --table penguins

In the first table every score comes from a real run. The worse models replace part of each draw
with noise: scattered pixels, or whole images, which a paired test finds harder. The second table
scales those runs' scores, to give the seeds a chosen spread. With --table, it compares three real
seeds of `dropout-25` with three others in every way. Exits with 1 if a target is missed.
"""

import itertools
import sys
import tempfile
from collections.abc import Callable
from statistics import fmean, stdev
from typing import Any, ClassVar

import click
import numpy as np
from msgspec.structs import replace
from scipy.optimize import brentq
from tabulate import tabulate

import harness
from harness.results.gate import TOLERANCE, exit_code, judge
from harness.running.registry import Registry

WORSE = 1.10
MOST_FALSE_ALARMS, MOST_UNDECIDED = 0.05, 0.1
COMPARISONS = 400
MUCH_WORSE = 1.15
SIMULATIONS = 1000
# Seeds in BASE and NEW, and the largest spread between seeds that the target covers.
SPREADS = {(1, 1): 0.007, (2, 1): 0.02, (1, 2): 0.02, (2, 2): 0.02, (3, 1): 0.02, (3, 3): 0.02}


class Damaged(harness.Model):
    """A model of which a share of the draws is noise. Each seed is fitted once."""

    inner: ClassVar[Callable[[], Any]]
    share: ClassVar[float]
    unit: ClassVar[str]
    fits: ClassVar[dict[str, Any]] = {}

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        seed = str(ctx.rng.bit_generator.state)
        if seed not in self.fits:
            self.fits[seed] = type(self).inner()
            self.fits[seed].fit(train, ctx)
        self.model = self.fits[seed]

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> Any:
        drawn = np.asarray(self.model.sample(images, draws, ctx))
        shape = drawn.shape if self.unit == "pixels" else (len(images), 1, 1, 1)
        # Both calls lose the same images, as a model would that fails on some kinds of image.
        chance = ctx.rng if self.unit == "pixels" else np.random.default_rng(images.values.sum())
        noise = ctx.rng.integers(images.levels, size=drawn.shape)
        return np.where(chance.random(shape) < self.share, noise, drawn)


def score(record: harness.Record) -> float:
    return record.metrics[record.rank_by].value


def alarm_rate(
    base: list[harness.Record], new: list[harness.Record], seeds: tuple[int, int], rows: int
) -> float:
    """The first row comes from `new`; any others are unchanged. The two sides share no seed."""
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(COMPARISONS):
        before, after = [], []
        for row in range(rows):
            left, right = np.split(rng.choice(len(base), sum(seeds), replace=False), seeds[:1])
            before += [replace(base[seed], model=str(row)) for seed in left]
            after += [replace((base if row else new)[seed], model=str(row)) for seed in right]
        findings = judge(before, after)
        counted = findings if new is base else [one for one in findings if one.row == "0"]
        alarms += any(finding.verdict.regressed for finding in counted)
    return alarms / COMPARISONS


def scaled(record: harness.Record, row: int, seed: int, factors: np.ndarray) -> harness.Record:
    """The two scores that the gate judges, each times a factor of its own."""
    metrics = {}
    for name, factor in zip((record.rank_by, "mse_mean"), factors, strict=True):
        one = record.metrics[name]
        blocks = (factor * np.array(one.blocks)).tolist()
        metrics[name] = replace(one, value=factor * one.value, blocks=blocks)
    return replace(record, model=str(row), seed=seed, metrics=metrics)


def simulated(
    runs: list[harness.Record], seeds: tuple[int, int], rows: int, spread: float
) -> list[float]:
    """The shares of false regressions and of no verdict, and of exit 0 with a worse first row."""
    rng, outcomes = np.random.default_rng(0), []

    def verdict(sides: list[np.ndarray]) -> int:
        """Each side has the factors by (row, seed, metric)."""
        base, new = (
            [
                scaled(runs[first + seed], row, seed, side[row, seed])
                for row, seed in np.ndindex(side.shape[:2])
            ]
            for side, first in zip(sides, (0, seeds[0]), strict=True)
        )
        return exit_code(judge(base, new))

    for _ in range(SIMULATIONS):
        before, after = (rng.normal(1, spread, (rows, count, 2)) for count in seeds)
        all_seeds, one_seed = after.copy(), after.copy()
        all_seeds[0, :, 0] *= MUCH_WORSE * before[0, :, 0].mean() / after[0, :, 0].mean()
        one_seed[0, 0, 0] = MUCH_WORSE * before[0, :, 0].mean()
        same, *worse = (verdict([before, new]) for new in (after, all_seeds, one_seed))
        outcomes.append([same == 1, same == 2, *(code == 0 for code in worse)])
    return np.mean(outcomes, axis=0).tolist()


def on_a_table(model: str, table: str) -> list[float]:
    """The seeds' spread, and the shares of false regressions, no verdict and a worse one passed."""
    with tempfile.TemporaryDirectory() as out:
        runs = harness.run(model, "dropout-25", dataset=table, seed=list(range(6)), out=out)
    scores, outcomes = list(map(score, runs)), []
    for chosen in itertools.combinations(runs, 3):
        others = [run for run in runs if run not in chosen]
        factor = MUCH_WORSE * fmean(map(score, chosen)) / fmean(map(score, others))
        base, same, worse = (
            [scaled(run, 0, run.seed, np.array([times, 1])) for run in side]
            for side, times in [(chosen, 1), (others, 1), (others, factor)]
        )
        code = exit_code(judge(base, same))
        outcomes.append([code == 1, code == 2, exit_code(judge(base, worse)) == 0])
    return [stdev(scores) / fmean(scores), *np.mean(outcomes, axis=0)]


def on_tables(model: str, tables: tuple[str, ...]) -> bool:
    """Print a line for each table, and return whether a target is missed."""
    rows = [[table, *on_a_table(model, table)] for table in tables]
    headers = [model, "spread", "false regressions", "no verdict", "exit 0 when worse"]
    print(tabulate(rows, headers, "github", ".1%"))
    return any(row[2] > MOST_FALSE_ALARMS or row[3] > MOST_UNDECIDED or row[4] for row in rows)


@click.command(help=__doc__)
@click.option("--table", "tables", multiple=True, help="A named table or a path. Repeats.")
@click.option("--model", default="mean", show_default=True)
@click.option("--task", default="inpaint-12x12", show_default=True)
@click.option("--seeds", default=10, show_default=True, type=click.IntRange(6))
@click.option("--train-limit", default=10_000, show_default=True)
@click.option("--limit", default=2000, show_default=True)
def main(model: str, task: str, seeds: int, tables: tuple[str, ...], **limits: Any) -> None:
    if tables:
        sys.exit(int(on_tables(model, tables)))
    Damaged.inner = Registry().find("model", model).create

    def run(seed: int, unit: str = "pixels", share: float = 0.0) -> harness.Record:
        Damaged.unit, Damaged.share = unit, share
        with tempfile.TemporaryDirectory() as out:
            (record,) = harness.run(Damaged, task, seed=seed, out=out, **limits)
        if record.error:
            raise click.ClickException(record.error)
        return record

    def damaged(unit: str) -> list[harness.Record]:
        target = WORSE * score(base[0])
        share = brentq(lambda share: score(run(0, unit, share)) - target, 0, 1, rtol=0.005)
        return [run(seed, unit, share) for seed in range(seeds)]

    base = [run(seed) for seed in range(seeds)]
    worse = {unit: damaged(unit) for unit in ("pixels", "images")}
    scores = list(map(score, base))
    mean = fmean(scores)
    print(
        f"{model}, {seeds} seeds: {base[0].rank_by} {mean:.4f}, standard deviation "
        f"{stdev(scores) / mean:.2%}, widest gap {max(scores) / min(scores) - 1:.2%}; "
        f"tolerance {TOLERANCE:.0%}\n"
    )
    table = [
        [count, rows, *(alarm_rate(base, new, count, rows) for new in [base, *worse.values()])]
        for count, rows in itertools.product([(1, 1), (2, 2), (3, 3), (3, 1)], [1, 10])
    ]
    caught = [
        f"caught: {unit}, {fmean(map(score, records)) / mean - 1:.1%} worse"
        for unit, records in worse.items()
    ]
    print(tabulate(table, ["seeds: base, new", "rows", "false alarms", *caught], "github", ".1%"))
    missed = any(row[2] > MOST_FALSE_ALARMS or min(row[3:]) < 1 for row in table)

    table = [
        [count, rows, spread, *simulated(base, count, rows, spread)]
        for count, most in SPREADS.items()
        for spread in (most / 2, most)
        for rows in (1, 10)
    ]
    headers = ["seeds: base, new", "rows", "spread", "false regressions", "no verdict"]
    headers += [f"exit 0: {what} {MUCH_WORSE - 1:.0%} worse" for what in ("mean", "one seed")]
    print("", tabulate(table, headers, "github", ".1%"), sep="\n")
    sys.exit(int(missed or any(row[3] > MOST_FALSE_ALARMS or any(row[5:]) for row in table)))


if __name__ == "__main__":
    main()
