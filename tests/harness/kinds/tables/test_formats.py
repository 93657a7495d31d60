"""Each format is read as its own program reads it, and comes back with only its gaps changed."""

import gzip
import re
import tracemalloc
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import harness


def filled(name, **keywords):
    harness.fill(name, "gaussian", "out", draws=2, jobs=0, **keywords)
    return f"out/draw-1/{name}"


def rezipped(path, edit, **added):
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/worksheets/sheet1.xml"] = edit(parts["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w") as book:
        for name, content in (parts | added).items():
            book.writestr(name, content)


@pytest.mark.parametrize(("encoding", "separator"), [("cp1252", ";"), ("utf-16", "\t")])
def test_excels_encodings_come_back_alike(frame, encoding, separator):
    frame = frame.replace({"tall": "Köln", "small": "5 € net"})
    frame.to_csv("t.txt", index=False, encoding=encoding, sep=separator)
    assert "Köln" in harness.read_table("t.txt").columns[2].categories
    after = pd.read_csv(filled("t.txt"), encoding=encoding, sep=separator)
    assert set(after["kind"]) == {"Köln", "5 € net", "middle, or so"}


@pytest.mark.parametrize("word", ["\u200bµg", "█▓", "§¶½", "高"])
def test_odd_text_in_utf_8_stays_utf_8(word):
    Path("t.csv").write_text(f"a;b\n1.5;x\n2.5;{word}\n0.5;x\n", "utf-8")
    assert harness.read_table("t.csv").columns[1].categories == ("x", word)


def test_a_stated_encoding_is_obeyed(frame):
    frame.replace("tall", "Łódź").to_csv("t.csv", index=False, encoding="cp1250")
    table = harness.read_table("t.csv", schema={"encoding": "cp1250"})
    assert "Łódź" in table.columns[2].categories


def test_padded_labels_are_filled_as_they_are(frame):
    frame["kind"] = (" " + frame["kind"]).astype("category")
    after = harness.fill(frame, "mean", jobs=0)["completed"]["kind"]
    assert after.dtype == frame["kind"].dtype
    assert after.notna().all()


def test_parquet_keeps_its_schema_and_metadata(frame):
    prices = [None if n % 7 == 0 else Decimal(n * 37 % 101) / 4 for n in range(120)]
    added = {
        "price": pa.array(prices, pa.decimal128(10, 2)),
        "small": pa.array(frame["noise"], pa.float32()),
        "flag": pa.array([None if n % 9 == 0 else n % 2 == 0 for n in range(120)]),
        "level": pa.array(frame["kind"].tolist(), from_pandas=True).dictionary_encode(),
        "tags": pa.array([["a", "b"][: n % 3] for n in range(120)]),
        "map": pa.array([[("k", n)] for n in range(120)], pa.map_(pa.string(), pa.int32())),
        "long": pa.array([None if n == 5 else 2**60 + n for n in range(120)]),
    }
    pq.write_table(pa.table(dict(frame) | added, metadata={"geo": "{}"}), "t.parquet")
    before, after = pq.read_table("t.parquet"), pq.read_table(filled("t.parquet"))
    assert after.schema.equals(before.schema, check_metadata=True)
    for name in before.column_names:
        pairs = zip(before[name].to_pylist(), after[name].to_pylist(), strict=True)
        assert all(old in (None, new) for old, new in pairs)
        assert after[name].null_count == (name == "long")


def test_the_uncertainty_of_nullable_integers_opens_in_pandas(frame):
    frame.astype({"count": "Int64", "kind": "category"}).to_parquet("t.parquet")
    filled("t.parquet")
    assert set(pd.read_parquet("out/uncertainty/t.parquet").dtypes) == {np.dtype(float)}


def test_a_workbook_keeps_all_but_its_gaps(frame):
    book = openpyxl.Workbook()
    sheet, cells = book.active, frame.astype(object).where(frame.notna(), None)
    sheet.append([*frame, "site", "double", "card"])
    for line, row in enumerate(cells.itertuples(index=False), 2):
        sheet.append([*row, {2: "north", 62: "south"}.get(line), f"=2*A{line}", 777])
    sheet["B3"], sheet["D4"] = "#REF!", "=1/0"
    sheet.merge_cells("E2:E61")
    sheet.merge_cells("E62:E121")
    book.create_sheet("other")["A1"] = "=Sheet!A2"
    book.save("t.xlsm")
    card = b"<v>1234567890123456789</v>"
    rezipped("t.xlsm", lambda xml: xml.replace(b"<v>777</v>", card), **{"xl/vbaProject.bin": b"m"})
    table = harness.read_table("t.xlsm:Sheet")
    assert table.values[:, 4].tolist() == [0] * 60 + [1] * 60
    filled("t.xlsm:Sheet")
    after = openpyxl.load_workbook("out/draw-1/t.xlsm")["Sheet"]
    assert (after["F5"].value, after["D4"].value, after["B3"].data_type) == ("=2*A5", "=1/0", "n")
    assert after.merged_cells.ranges == sheet.merged_cells.ranges
    assert all(None not in row[:4] for row in after.values)
    with zipfile.ZipFile("t.xlsm") as old, zipfile.ZipFile("out/draw-1/t.xlsm") as new:
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
        assert changed <= {"xl/workbook.xml", "xl/worksheets/sheet1.xml"}
        assert new.read("xl/worksheets/sheet1.xml").count(card) == 120
        assert b'fullCalcOnLoad="1"' in new.read("xl/workbook.xml")


@pytest.mark.parametrize("dimension", [b"A1", b"A1:B26", b"A1:XFD1048576"])
def test_a_stale_dimension_drops_nothing(frame, dimension):
    frame.to_excel("t.xlsx", index=False)
    rezipped("t.xlsx", lambda xml: xml.replace(b"A1:D121", dimension))
    assert np.array_equal(harness.read_table("t.xlsx").values, harness.read_table(frame).values)


def test_a_far_cell_with_only_a_style_is_nothing(frame):
    with pd.ExcelWriter("t.xlsx") as book:
        frame.to_excel(book, index=False)
        book.sheets["Sheet1"]["XFD20000"].font = openpyxl.styles.Font(bold=True)
    assert harness.read_table(filled("t.xlsx")).values.shape == (120, 4)


def test_arff_follows_wekas_rules():
    head = [
        "@relation t",
        "@attribute 'the size' numeric % in cm",
        "@attribute kids {none, 1, 'two\\'s', \"?\"}",
        '@attribute day date "yyyyMMdd"',
        "@attribute zip string",
        "@data",
    ]
    lines = [f"{n % 11}.5,{n % 2 or 'none'},2020010{n % 9 + 1},0213{n % 2}" for n in range(40)]
    lines[:4] = [
        "?, 'two\\'s', ?, 02139 % it's checked",
        "1.5\t'?'\t20200101\t'a b', {2}",
        "{1 ?, 2 20200101, 3 x}",
        "2.5,?,20200101,x",
    ]
    Path("t.arff").write_text("\n".join(head + lines))
    table = harness.read_table("t.arff")
    assert [column.name for column in table.columns] == ["the size", "kids"]
    assert table.columns[1].categories == ("none", "1", "two's", "?")
    assert np.where(table.observed, table.values, -1)[:3].tolist() == [[-1, 2], [1.5, 3], [0, -1]]
    path = filled("t.arff")
    assert harness.read_table(path).observed.all()
    after = Path(path).read_text().splitlines()
    assert re.fullmatch(r"[\d.]+" + re.escape(lines[0][1:]), after[6])
    assert after[:6] + after[7:8] + after[10:] == head + lines[1:2] + lines[4:]


ANSWERS = {1: "never", 2: "sometimes", 3: "always"}


def test_spss_comes_back_with_its_labels_and_missing_values(frame):
    frame = frame.assign(often=np.resize([1, 2, 3, 9, 2], 120), day=pd.Timestamp("2020-02-03"))
    frame.loc[:2, "count"] = -1
    pyreadstat.write_sav(
        frame,
        "t.sav",
        column_labels={"often": "How often?"},
        variable_value_labels={"often": ANSWERS | {9: "refused"}, "count": {-1: "unknown"}},
        missing_ranges={"often": [9], "count": [{"lo": -5, "hi": -1}]},
        variable_measure={"often": "ordinal"},
    )
    table = harness.read_table("t.sav")
    assert table.columns[4] == harness.Column("often", "category", tuple(ANSWERS.values()), True)
    assert table.observed[:5, 4].tolist() == [True, True, True, False, True]
    (before, old), (after, new) = map(pyreadstat.read_sav, ["t.sav", filled("t.sav")])
    assert after.notna().all(axis=None)
    assert set(after["often"]) == {1, 2, 3}
    known = before.notna() & before.ne("")
    pd.testing.assert_frame_equal(after[known], before[known])
    old, new = (pyreadstat.read_sav(p, user_missing=True)[1] for p in ("t.sav", "out/draw-1/t.sav"))
    for name in ["variable_value_labels", "missing_ranges", "column_labels", "variable_measure"]:
        assert getattr(new, name) == getattr(old, name)


def test_stata_comes_back_with_its_labels(frame):
    frame["often"] = pd.Series([1, 2, 3, "a", 2] * 24, dtype=object)
    labels = {"often": ANSWERS | {"a": "refused"}}
    pyreadstat.write_dta(
        frame, "t.dta", variable_value_labels=labels, missing_user_values={"often": ["a"]}
    )
    assert harness.read_table("t.dta").columns[4].categories == tuple(ANSWERS.values())
    after = pd.read_stata(filled("t.dta"))
    assert set(after["often"]) == set(ANSWERS.values())
    assert after.notna().all(axis=None)


class Untrainable(harness.Model):
    """Fails the test if it is ever fitted."""

    handles = (harness.Table,)

    def fit(self, train, ctx):
        raise AssertionError

    def predict(self, table, ctx):
        return table.values


def test_sas_is_read_and_its_filling_is_refused_before_training(frame):
    pyreadstat.write_xport(frame, "t.xpt")
    assert np.allclose(harness.read_table("t.xpt").values, harness.read_table(frame).values)
    with pytest.raises(harness.UsageError, match="read but not written"):
        harness.fill("t.xpt", Untrainable, "out", jobs=0)


def test_what_a_format_cannot_hold_is_refused_before_training(frame):
    frame.replace("tall", "é").to_csv("t.csv", index=False, encoding="cp1252")
    frame.replace("tall", "高").to_csv("other.csv", index=False)
    with pytest.raises(harness.UsageError, match="cannot be written"):
        harness.fill("t.csv", Untrainable, "out", train="other.csv", jobs=0)
    frame.assign(count=frame["length"]).to_csv("other.csv", index=False)
    with pytest.raises(harness.UsageError, match="cannot be written"):
        harness.fill(frame.astype({"count": "Int64"}), Untrainable, train="other.csv", jobs=0)


@pytest.mark.parametrize(
    ("line", "count", "cause"),
    [("7,7\n", 2_000_100, "rows"), ("7," * 1000 + "7\n", 3, "columns")],
    ids=["rows", "columns"],
)
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(line, count, cause, monkeypatch):
    monkeypatch.setattr(pd, "DataFrame", None)
    Path("t.csv").write_text(line * count)
    with pytest.raises(harness.UsageError, match=f"{cause}, and the limit"):
        harness.read_table("t.csv")


@pytest.mark.parametrize("name", ["short.csv.gz", "long.csv.gz", "t.parquet"])
def test_a_small_file_that_unpacks_to_much_is_refused_in_little_memory(name):
    for path, line in ("short.csv.gz", b"1,2\n"), ("long.csv.gz", b"1," + b"x" * 1021 + b"\n"):
        Path(path).write_bytes(gzip.compress(line * (2**20 // len(line))) * 300)
    texts = pa.DictionaryArray.from_arrays(np.zeros(20_000, "int32"), ["x" * 100_000])
    pq.write_table(pa.table({"text": texts}), "t.parquet", store_schema=False)
    tracemalloc.start()
    try:
        with pytest.raises(harness.UsageError, match="limit"):
            harness.read_table(name)
        assert tracemalloc.get_traced_memory()[1] < 2**28
    finally:
        tracemalloc.stop()
