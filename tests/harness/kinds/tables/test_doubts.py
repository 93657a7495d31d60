"""One refusal lists every doubt, and its lines, saved as a schema, end it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness

SALES = [f"{'ab'[n % 2]},{n * 7 % 13},{n % 5}.5" for n in range(20)]  # which add up to 108 and 50
HEADER = "shop,count,price"


def advised(source, **keywords):
    """Return the refusal, and the table that its advice gives."""
    with pytest.raises(harness.UsageError, match="--schema") as refusal:
        harness.read_table(source, **keywords)
    Path("schema.toml").write_text(str(refusal.value).split("\n\n", 1)[1], "utf-8")
    return str(refusal.value), harness.read_table(source, **keywords | {"schema": "schema.toml"})


def saved(lines, name="t.csv"):
    Path(name).write_text("\n".join(lines), "utf-8")
    return name


def beside_sales(cells):
    return saved([f"{HEADER},x", *(f"{SALES[n % 20]},{cell}" for n, cell in enumerate(cells))])


AMOUNTS = [n * 37 % 41 + 150.5 for n in range(40)]


@pytest.mark.parametrize(
    ("cells", "question", "gaps", "categories"),
    [
        ([-99, -99, *AMOUNTS], "-99 stands far apart", 2, ()),
        ([*AMOUNTS, 9999, 9999, -9, -8, -8], "-9, -8, 9999 stands", 5, ()),
        ([-200, *range(2, 1500, 40), -200], "-200 stands", 2, ()),
        ([*AMOUNTS, 0, 0], "0 stands", 2, ()),
        ([*AMOUNTS, "<5", -99, -99, "NA"], 'and also "<5"', 4, ()),
        ([*AMOUNTS, "inf"], 'and also "inf"', 1, ()),
        (["NA", *["EU", "AS"] * 9], "are codes like it", 0, ("AS", "EU", "NA")),
        (["NA", "NA", "Good", "Fair"] * 5, "is so common", 0, ("Fair", "Good", "NA")),
        (["yes", "", "N/A", *["yes", "no"] * 9], "cells are empty", 1, ("N/A", "no", "yes")),
        (["male", "female", "Male"] * 5, 'both "Male" and "male"', 0, ("Male", "female", "male")),
        (["high", "low", "low."] * 5, 'both "low" and "low."', 0, ("high", "low", "low.")),
    ],
)
def test_advice_about_a_column_settles_it_and_touches_no_other(cells, question, gaps, categories):
    refusal, table = advised(beside_sales(cells))
    assert question in refusal
    assert table.columns[3].categories == categories
    assert (~table.observed).sum(0).tolist() == [0, 0, 0, gaps]


@pytest.mark.parametrize(
    ("cells", "question"),
    [
        ([f"PC {n}" if n % 6 == 1 else 3000 + 37 * n for n in range(40)], 'also "PC 1", "PC 7"'),
        ([f"${n / 4}" for n in range(40)], "Its numbers have a unit"),
        ([f"{n / 4} %" for n in range(40)], "Its numbers have a unit"),
        ([f"k{n % 300}" for n in range(900)], "300 categories, and the limit is 256"),
    ],
)
def test_advice_carries_what_cannot_be_modelled(cells, question):
    refusal, table = advised(beside_sales(cells))
    assert question in refusal
    assert len(table.columns) == 3


@pytest.mark.parametrize(
    ("lines", "question"),
    [
        ([*SALES, "Total,108,50"], "Line 22 of t.csv holds the totals"),
        ([*SALES, ",,", "Summe,,50.01", ",,"], "Line 23 of t.csv holds the totals"),
        ([*SALES, "Sum,108,50", "Mean,5.4,2.5"], "skip = [22, 23]"),
        (["All,108,50", *SALES], "Line 2 of t.csv holds the totals"),
        ([",pieces,EUR", *SALES], "Line 2 of t.csv looks like a further header"),
        ([",-,-", *SALES], "Line 2 of t.csv looks like a further header"),
        (["Which?,How many?,How much?", "{Q1},{Q2},{Q3}", *SALES], "skip = [2, 3]"),
        ([*SALES[:9], HEADER, *SALES[9:]], "Line 11 of t.csv repeats the header"),
        ([*SALES, "Source: us"], "Line 22 of t.csv has 1 cells"),
        ([*SALES, "Source: us,,"], "Line 22 of t.csv looks like a note"),
        ([",pieces,EUR", *SALES, "Total,108,50", "Source: us"], "skip = [2, 23, 24]"),
    ],
)
def test_advice_about_lines_gives_the_clean_table(lines, question):
    refusal, table = advised(saved([HEADER, *lines]))
    clean = harness.read_table(saved([HEADER, *SALES]))
    assert question in refusal
    assert table.columns == clean.columns
    assert np.array_equal(table.values[table.observed.any(1)], clean.values)


def test_an_open_quote_drops_no_row():
    refusal, table = advised(beside_sales([*["ok"] * 9, '"late', *["redo"] * 10]))
    assert "Line 11 of t.csv opens a quote" in refusal
    assert len(table) == 20


@pytest.mark.parametrize(
    "lines", [["a;b", *["1,234;5", "2,100;6"] * 5], ["a;b", *["1.234;1,2", "2.100;1,3"] * 5]]
)
def test_three_decimals_are_never_taken_for_thousands_unasked(lines):
    refusal, table = advised(saved(lines))
    assert "may have decimals or thousands" in refusal
    assert table.values[:2, 0].tolist() == [1.234, 2.1]


def test_the_advice_keeps_what_was_stated_and_has_every_doubt():
    frame = pd.DataFrame({"a b": [-99, -99, *AMOUNTS], "size": ["low", "top", "mid"] * 14})
    frame["n"] = [0.5, *range(41)]
    columns = {"size": {"kind": "ordered", "categories": ["low", "mid"]}, "n": {"kind": "integer"}}
    _, table = advised(frame, schema={"columns": columns})
    assert table.columns[1] == harness.Column("size", "category", ("low", "mid", "top"), True)
    assert (table.columns[2].kind, (~table.observed).sum()) == ("number", 2)


def test_lines_that_are_skipped_in_one_part_stay_in_the_other():
    Path("data").mkdir()
    saved([HEADER, *SALES, *SALES], "data/train.csv")
    saved([HEADER, *SALES, "Total,108,50"], "data/test.csv")
    refusal, table = advised("data")
    assert "[test]" in refusal
    assert len(table) == 60


def test_what_is_stated_is_not_asked():
    path = saved([HEADER, *SALES, "a,108,50"])
    assert len(harness.read_table(path, schema={"skip": []})) == 21
    path = beside_sales([-99, -99, *AMOUNTS])
    for said in {"gaps": []}, {"bounds": [-100, 200]}:
        assert harness.read_table(path, schema={"columns": {"x": said}}).observed.all()


def test_ordinary_numbers_raise_no_doubt():
    rng = np.random.default_rng(0)
    kinds = [
        rng.standard_cauchy,
        lambda size: rng.poisson(0.2, size),
        lambda size: rng.zipf(2, size) - 2,
        lambda size: rng.choice([1, 2, 9], size),
        lambda size: rng.lognormal(3, 1.5, size).round() * (rng.random(size) < 0.5),
    ]
    for kind in kinds:
        for _ in range(10):
            assert len(harness.read_table(pd.DataFrame(kind((30, 2)), columns=["a", "b"]))) == 30
    assert len(harness.read_table(saved([HEADER, *SALES, "a,900,700"]))) == 21
