"""What `fill` writes for a table is possible, whatever the model answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness


class Wild(harness.Model):
    """Answers far beyond the data, and predicts what it never draws."""

    handles = (harness.Table,)

    def sample(self, table, draws, ctx):
        means, deviations = self.moments
        noise = ctx.rng.normal(size=(draws, *table.values.shape))
        answers = means + 3 * deviations * noise
        return np.where(table.categorical, 0, np.where(table.whole, answers.round(), answers))

    def fit(self, train, ctx):
        self.moments = train.moments()

    def predict(self, table, ctx):
        return np.where(table.categorical, 1, np.full(table.values.shape, -1e12))


@pytest.fixture
def skewed(monkeypatch):
    """A table whose filling has no floor, which would stop a wild model before it writes."""
    monkeypatch.setattr("harness.kinds.tables.filling.FillableTable.floor", None)
    rng = np.random.default_rng(0)
    columns = {
        "income": rng.lognormal(8, 1.5, 80).round(2),
        "code": rng.choice([1, 2, 9], 80),
        "team": rng.choice(["blue", "red"], 80),
        "instant": 1.7e9 + rng.random(80),
    }
    return pd.DataFrame(columns).mask(rng.random((80, 4)) < 0.15)


@pytest.mark.parametrize("model", [Wild, "gaussian"])
def test_fillings_stay_within_the_known_values_and_agree(skewed, model):
    made = harness.fill(skewed, model, jobs=0)
    draws = [made[f"draw-{number}"] for number in range(1, 9)]
    for filled in made["completed"], *draws:
        assert filled["income"].between(skewed["income"].min(), skewed["income"].max()).all()
        assert set(filled["code"]) == {1, 2, 9}
    incomes = np.array([draw["income"] for draw in draws])
    assert made["completed"]["income"].between(incomes.min(0), incomes.max(0)).all()
    for name in "code", "team":
        assert np.any([draw[name] == made["completed"][name] for draw in draws], 0).all()


def test_a_column_of_bytes_gets_bytes(skewed):
    counts = np.where(np.arange(80) % 9, np.arange(80) ** 2 // 30, 255).astype("uint8")
    skewed.assign(count=counts).to_parquet("t.parquet")
    harness.fill("t.parquet", Wild, "out", missing_value=255, jobs=0)
    filled = pd.read_parquet("out/draw-1/t.parquet")["count"]
    assert filled.dtype == "uint8"
    assert filled.max() == counts[counts < 255].max()


def test_numbers_keep_all_their_digits(skewed):
    skewed.to_csv("t.csv", index=False)
    harness.fill("t.csv", "gaussian", "out", jobs=0)
    filled = pd.read_csv("out/draw-1/t.csv")["instant"][skewed["instant"].isna()]
    assert filled.between(1.7e9, 1.7e9 + 1).all()
    assert filled.nunique() > len(filled) / 2


@pytest.mark.parametrize("source", [["data"], ["data/train/data.csv", "data/test/data.csv"]])
def test_parts_with_one_name_are_both_written(skewed, source):
    for part, rows in ("train", skewed[:50]), ("test", skewed[50:]):
        Path("data", part).mkdir(parents=True)
        rows.to_csv(f"data/{part}/data.csv", index=False)
    harness.fill(source[0], "mean", "out", test=[*source, None][1], jobs=0)
    for part, count in ("train", 50), ("test", 30):
        assert len(pd.read_csv(f"out/completed/{part}/data.csv").dropna()) == count


def test_two_sheets_of_one_workbook_are_both_filled(skewed):
    with pd.ExcelWriter("t.xlsx") as book:
        skewed[:50].to_excel(book, sheet_name="old", index=False)
        skewed[50:].to_excel(book, sheet_name="new", index=False)
    harness.fill("t.xlsx:old", "mean", "out", test="t.xlsx:new", draws=2, jobs=0)
    sheets = pd.read_excel("out/completed/t.xlsx", sheet_name=None)
    assert {name: len(rows.dropna()) for name, rows in sheets.items()} == {"old": 50, "new": 30}
