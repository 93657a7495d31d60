"""Measures the figures of docs/series.md. Times are CPU seconds, so set OMP_NUM_THREADS=1.

python benchmarks/series.py published | training
python benchmarks/series.py boards pbcseq.csv   # R: write.csv(survival::pbcseq, row.names=FALSE)
python benchmarks/series.py aqi TRUTH.csv GAPS.csv
python benchmarks/series.py million [MODEL]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry
from harness_plugins.diffusion.series import SeriesDiffusion
from harness_plugins.diffusion.tables import TableDiffusion
from harness_plugins.gaussian.series import SeriesGaussian
from harness_plugins.interpolate.series import SeriesInterpolator
from harness_tasks.series.scoring import score

MODELS = "interpolate", "gaussian", "masked-diffusion"
MASKS, DRAWS = 20, 8
TEST_MONTHS = 3, 6, 9, 12  # of AQI-36


def measure(dataset, task, models=MODELS, **reading):
    for model in models:
        start = time.process_time()
        (record,) = harness.run(model, task, dataset=dataset, jobs=0, force=True, **reading)
        scores = (
            f"{name} {one.value:.4f} ± {one.margin:.4f}"
            for name, one in record.metrics.items()
            if name in ("path", "mae", "spread")
        )
        seconds = f"{time.process_time() - start:.0f} s"
        print(dataset, task, record.model, *scores, seconds, sep=" | ", flush=True)


def under_other_masks(dataset, task, **reading):
    """Print how `spread` varies with the mask, and how it would if the model were exactly right.

    For the second, a further draw of the model stands in for the truth.
    """
    model = harness.fit("masked-diffusion", task, dataset=dataset, jobs=0, **reading)
    registry, ctx = Registry(), harness.Context(np.random.default_rng(0))
    data = Source(dataset, "test", reading).load(registry)
    corrupt, test = registry.find("task", task).create().corrupt, data.test.examples

    def spread(truth, shown, draws):
        answers, parts = [harness.Completions(draws, draws[0])], (data.train.examples, test)
        return score(truth, parts, shown, answers, lambda _: None).metrics["spread"].value

    found = []
    for _ in range(MASKS):
        shown = test.keep(corrupt(test, ctx.rng))
        draws = model.sample(shown, DRAWS + 1, ctx)
        truths = test, test.holding(draws[-1], test.observed)
        found.append([spread(truth, shown, draws[:-1]) for truth in truths])
    for name, own in zip(("real", "exact"), np.transpose(found), strict=True):
        low, median, high = np.quantile(own, [0.1, 0.5, 0.9])
        inside = (abs(own - 1) <= 0.1).sum()
        print(
            f"  {name}: {median:.2f}, {low:.2f} to {high:.2f}; {inside} in 0.9 to 1.1", flush=True
        )


def published():
    for rate in 10, 50, 90:
        measure("etth1", f"dropout-{rate}", window=48)
    measure("beijing-air", "dropout-10", window=24)


def training():
    """Time one fit to the months that SAITS learns from, in a process that has made no other."""
    ctx = harness.Context(np.random.default_rng(0), corruption=_tenth_dropped)
    train = Source("etth1", "test", {"window": 48}).load(Registry()).train.examples
    train, start = train.keep(_tenth_dropped(train, ctx.rng)), time.process_time()
    SeriesDiffusion().fit(train, ctx)
    print(f"{time.process_time() - start:.1f} s")


def _tenth_dropped(series, rng):
    return rng.random(series.values.shape) >= 0.1


def boards(visits):
    readings = {"chicago": {}, "texas-housing": {}, "storms": {}, "etth1": {"window": 48}}
    readings[visits] = {"time": ("day",), "by": ("id",)}
    for dataset, reading in readings.items():
        for task in "dropout-20", "outage-20":
            measure(dataset, task, **reading)
            under_other_masks(dataset, task, **reading)
    measure(visits, "dropout-20", [TableDiffusion], **readings[visits])


def aqi(truth_path, gaps_path):
    """Learn from the other months, and fill each test month on its own."""
    truth, gaps = (
        pd.read_csv(one, index_col=0, parse_dates=True) for one in (truth_path, gaps_path)
    )
    is_test = truth.index.month.isin(TEST_MONTHS)

    def runs(rows):
        breaks = np.flatnonzero(np.diff(rows.index) > pd.Timedelta(days=1)) + 1
        starts = [0, *breaks, len(rows)]
        return harness.Series(rows.to_numpy(), starts=starts, times=rows.index.to_numpy())

    train, shown, known = runs(truth[~is_test]), runs(gaps[is_test]), runs(truth[is_test])
    for cls in SeriesInterpolator, SeriesGaussian, SeriesDiffusion:
        start, ctx = time.process_time(), harness.Context(np.random.default_rng(0))
        (model := cls()).fit(train, ctx)
        guesses, scored = [model.predict(shown, ctx)], known.observed & ~shown.observed
        seconds = f"{time.process_time() - start:.0f} s"
        if cls is not SeriesInterpolator:
            guesses.append(np.median(model.sample(shown, 100, ctx), 0))
        errors = (f"{abs(one - known.values)[scored].mean():.2f}" for one in guesses)
        print(cls.__name__, seconds, "mae of the mean, and of the median:", *errors, flush=True)


def million(model=None):
    """Fill a Parquet file of a million minutes in ten columns, a tenth of whose cells are gaps."""
    rng, minutes = np.random.default_rng(0), pd.date_range("2020", periods=10**6, freq="min")
    values = lfilter([1], [1, -0.99], rng.normal(size=(10**6, 10)) @ rng.normal(size=(10, 10)), 0)
    rows = pd.DataFrame(values.round(2)).add_prefix("x").mask(rng.random(values.shape) < 0.1)
    with tempfile.TemporaryDirectory() as folder:
        rows.assign(time=minutes).to_parquet(path := Path(folder, "long.parquet"))
        del values, rows
        start = time.process_time()
        harness.fill(path, model, Path(folder, "out"), time="time", jobs=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{time.process_time() - start:.0f} s, {peak:.1f} GiB")


if __name__ == "__main__":
    parts = {one.__name__: one for one in (published, training, boards, aqi, million)}
    parts[sys.argv[1]](*sys.argv[2:])
