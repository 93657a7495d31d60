"""Tables as people save them give the clean file's table, or a message that says why not."""

import gzip
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry


def read(text, name="t.csv", **keywords):
    Path(name).write_bytes(text.encode())
    return harness.read_table(name, **keywords)


def rows(*cells, header="a,b"):
    return "\n".join([header, *(f"{cell},{number % 7}.5" for number, cell in enumerate(cells))])


def arff(frame):
    kinds = {"kind": "{small, 'middle, or so', tall, unused}"}
    head = "".join(f"@ATTRIBUTE '{name}' {kinds.get(name, 'real')}\n" for name in frame)
    body = frame.to_csv(index=False, header=False, na_rep="?", quotechar="'")
    return f"% It's a comment\n@relation t\n{head}\n@data\n% Another's, here\n{body}"


TEXTS = {
    "semicolons and decimal commas": lambda f: f.to_csv(index=False, sep=";", decimal=","),
    "the same, no header": lambda f: f.to_csv(index=False, sep=";", decimal=",", header=False),
    "quoted decimal commas": lambda f: f.to_csv(index=False, decimal=","),
    "tabs": lambda f: f.to_csv(index=False, sep="\t"),
    "a byte-order mark and CRLF": lambda f: "\ufeff" + f.to_csv(index=False, lineterminator="\r\n"),
    "a title": lambda f: "Survey, 2020\n\n" + f.to_csv(index=False),
    "a padded title": lambda f: "Survey,,,\n,,,\n" + f.to_csv(index=False) + ",,,\n,,,\n",
    "no header": lambda f: f.to_csv(index=False, header=False),
    "numbered headings": lambda f: f.to_csv(index=False, header=list("0123")),
    "empty rows": lambda f: f.to_csv(index=False, lineterminator="\n\n"),
    "spaces": lambda f: f.to_csv(index=False).replace(",", ", ").replace(",  or", ", or"),
    "question marks": lambda f: f.to_csv(index=False, na_rep="?"),
    "NA": lambda f: f.to_csv(index=False, na_rep="NA"),
    "all quoted": lambda f: f.to_csv(index=False, quoting=1),
    "an index": lambda f: f.to_csv(),
}
FILES = {
    "t.parquet": lambda f, path: f.to_parquet(path),
    "t.xlsx": lambda f, path: f.to_excel(path, index=False, startrow=2, startcol=1),
    "t.arff": lambda f, path: Path(path).write_text(arff(f)),
    "t.csv.gz": lambda f, path: Path(path).write_bytes(gzip.compress(f.to_csv().encode())),
}


def essence(table):
    some = table[table.observed.any(1)]
    return some.identities().tolist(), [(one.kind, one.categories) for one in table.columns]


def test_the_clean_table(frame):
    table = read(frame.to_csv(index=False))
    assert [one.kind for one in table.columns] == ["number", "integer", "category", "number"]
    pd.testing.assert_frame_equal(table.to_pandas().astype(frame.dtypes), frame)
    assert essence(harness.read_table(frame)) == essence(table)


@pytest.mark.parametrize("way", TEXTS)
def test_any_way_to_write_the_text(frame, way):
    assert essence(read(TEXTS[way](frame))) == essence(harness.read_table(frame))


@pytest.mark.parametrize("name", FILES)
def test_any_format(frame, name):
    FILES[name](frame, name)
    assert essence(harness.read_table(name)) == essence(harness.read_table(frame))


@pytest.mark.parametrize("name", [*TEXTS, *FILES])
def test_fill_keeps_the_format_and_every_known_cell(frame, name):
    if name in FILES:
        FILES[name](frame, path := name)
    else:
        Path(path := "t.csv").write_bytes(TEXTS[name](frame).encode())
    harness.fill(path, "gaussian", "out", draws=2, jobs=0)
    before = harness.read_table(path)
    for folder in "completed", "draw-2":
        after = harness.read_table(f"out/{folder}/{path}")
        assert after.columns == before.columns
        assert after.observed[before.observed.any(1)].all()
        assert (after.values == before.values)[before.observed].all()
    doubt = harness.read_table(f"out/uncertainty/{path}").values
    assert doubt[before.observed].max() == 0 < doubt[~before.observed].mean()


def test_fill_changes_no_byte_but_the_gaps():
    lines = [
        f'{n:03d};"{n % 9},50" ; x{int(n % 4 > 0)};"a ""note""\r\nof {n} is here too";7\r\n'
        for n in range(60)
    ]
    lines[5], lines[9] = lines[5].replace(";7", ";"), lines[9].replace(" x1", " ?")
    lines[20] = lines[20].replace('"2,50" ', "NA")
    whole = "\ufeffTitle\r\nid;a;b;note;c\r\n{}\r\n;;;;\r\n"
    Path("t.csv").write_bytes(whole.format("".join(lines)).encode())
    harness.fill("t.csv", "knn", "out", options={"neighbours": 100}, jobs=0)
    lines[5], lines[9] = lines[5].replace(";\r", ";7\r"), lines[9].replace("?", "x1")
    filled = Path("out/completed/t.csv").read_bytes()
    lines[20] = lines[20].replace("NA", re.search(r"020;(4,\d);", filled.decode())[1])
    assert filled == whole.format("".join(lines)).encode()


def test_a_dataframe_comes_back_with_its_index_and_types(frame):
    frame = frame.astype({"count": "Int64", "kind": "category"}).set_axis([7] * 120)
    frame["when"] = pd.date_range("2020-01-01", periods=120)
    made = harness.fill(frame, "gaussian", jobs=0)
    assert made["completed"].notna().all(axis=None)
    pd.testing.assert_frame_equal(made["draw-8"].mask(frame.isna()), frame)
    assert not list(Path().glob("[!.]*"))


@pytest.mark.parametrize(
    ("cells", "keywords", "categories"),
    [
        (["NA", "EU", ""], {}, ("EU", "NA")),
        (["NA", "male", "female"], {}, ("female", "male")),
        (["NA", "EU", "AS"], {"category": "a"}, ("AS", "EU", "NA")),
        (["NA", "EU", "AS"], {"missing_value": "NA"}, ("AS", "EU")),
        (["None", "Some"], {}, ("None", "Some")),
        (["1", "1.0", "02", "-9"], {"category": 1, "missing_value": -9}, ("1", "2")),
    ],
)
def test_what_is_a_category(cells, keywords, categories):
    assert read(rows(*cells * 4), **keywords).columns[0].categories == categories


def test_some_columns_are_carried_along_and_named(frame):
    frame = frame.assign(
        patient_id=np.arange(120) % 50,
        serial=np.random.default_rng(0).permutation(120) * 7 + 530_000,
        name=[f"N{n}" for n in range(120)],
        day=[f"{n % 28 + 1}/3/2020" for n in range(120)],
        note=[f"It was seen on {n % 5} days" for n in range(120)],
        empty=np.nan,
        price=[f"${n / 4}" for n in range(120)],
        share=[f"{n / 4} %" for n in range(120)],
        constant=1.5,
    )
    frame.to_csv("t.csv", index=False)
    data = Source("t.csv").load(Registry())
    assert [one.name for one in data.train.examples.columns] == [*frame.columns[:4], "constant"]
    assert (
        "patient_id (identifier), serial (identifier), name (identifier or text), day (dates), "
        "note (free text), empty (no value), price (numbers with a unit), "
        "share (numbers with a unit)."
    ) in data.summary


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (rows(*["NA", "EU"] * 5), {}, "NA may be a gap or a category"),
        (rows(*range(20), "<5"), {}, "has numbers, and also '<5'"),
        (rows(*np.arange(20) / 4, "inf"), {}, "and also 'inf'"),
        ("a;b\n" + "1,234;5\n2,100;6\n" * 5, {}, "1,234 may have decimals or thousands"),
        (rows(*range(9)) + "\nSource: us", {}, "Line 11 of t.csv has 1 cells"),
        (rows(*[f"k{n % 300}" for n in range(900)]), {}, "300 categories, and the limit is 256"),
        (rows(1, 2), {"ignore": "c"}, "Unknown column 'c'"),
        (rows(*["male", "female"] * 5, "Male"), {}, "has both 'male' and 'Male'"),
        (rows(*["high", "low"] * 5, "low."), {}, "has both 'low' and 'low.'"),
        ("a b\n1 2\n3 4\n", {}, "It needs two columns"),
        ("a,b\n", {}, "has no rows"),
        ("", {}, "has no rows"),
    ],
    ids=range(12),
)
def test_what_is_unclear_is_refused_with_the_cause(text, keywords, cause):
    with pytest.raises(harness.UsageError, match=cause):
        read(text, **keywords)


def test_categories_that_differ_only_in_case_stay_apart_when_told_to():
    table = read(rows(*["AA", "Aa", "aa"] * 4), category="a")
    assert table.columns[0].categories == ("AA", "Aa", "aa")


def test_an_accent_is_the_same_however_it_is_encoded():
    table = read(rows(*["caf\u00e9", "cafe\u0301", "tea"] * 4))
    assert table.columns[0].categories == ("caf\u00e9", "tea")


SALES = [f"{'ab'[n % 2]},{n * 7 % 13},{n % 5}.5" for n in range(20)]  # which add up to 108 and 50


@pytest.mark.parametrize(
    ("lines", "row"),
    [
        ([*SALES, "Total,108,50"], 21),
        ([*SALES, ",,", "Summe,,50.01", ",,"], 22),
        ([*SALES, "Sum,108,50", "Mean,5.4,2.5"], 21),
        (["All,108,50", *SALES], 1),
    ],
)
def test_a_row_of_totals_is_refused(lines, row):
    with pytest.raises(harness.UsageError, match=f"Row {row} of the data in t.csv holds the total"):
        read("\n".join(["shop,count,price", *lines]))


def test_records_are_not_taken_for_totals():
    rng = np.random.default_rng(0)
    kinds = rng.standard_cauchy, lambda size: rng.poisson(0.2, size), lambda s: rng.zipf(2, s) - 2
    for kind in kinds:
        for _ in range(20):
            assert len(harness.read_table(pd.DataFrame(kind((30, 2)), columns=["a", "b"]))) == 30
    assert len(read("\n".join(["shop,count,price", *SALES, "a,900,700"]))) == 21


def test_thousands_are_read_where_the_file_shows_its_decimal_mark():
    assert read("a;b\n1.234;0,5\n12;1.000,25\n").values.tolist() == [[1234, 0.5], [12, 1000.25]]


def test_text_in_another_encoding_is_named():
    Path("t.csv").write_bytes(rows("é", "a").encode("cp1252"))
    with pytest.raises(harness.UsageError, match="not UTF-8 at line 2"):
        harness.read_table("t.csv")


@pytest.mark.parametrize(
    ("count", "width", "cause"), [(2_000_001, 2, "rows"), (3, 1001, "columns")]
)
def test_a_table_past_a_limit_is_refused_before_it_is_parsed(count, width, cause, monkeypatch):
    monkeypatch.setattr(pd, "DataFrame", time.sleep)
    with pytest.raises(harness.UsageError, match=f"{cause}, and the limit"):
        read((",".join(["7"] * width) + "\n") * count)


def test_a_workbook_with_two_sheets_needs_a_name(frame):
    with pd.ExcelWriter("t.xlsx") as book:
        frame.to_excel(book, sheet_name="old")
        frame[:50].to_excel(book, sheet_name="new")
    with pytest.raises(harness.UsageError, match=r"'t\.xlsx:old' or 't\.xlsx:new'"):
        harness.read_table("t.xlsx")
    assert len(harness.read_table("t.xlsx:new")) == 50


def test_named_parts_are_kept_whatever_the_order_of_their_columns(frame):
    Path("data").mkdir()
    frame[:100].to_csv("data/train.csv", index=False)
    frame[95:].replace("tall", "new")[frame.columns[::-1]].to_csv("data/test.csv", index=False)
    data = Source("data").load(Registry())
    assert (len(data.train), len(data.test)) == (100, 25)
    assert "new" in data.train.examples.columns[2].categories
    assert data.repeats(None, None) == (frame["kind"][95:100] != "tall").sum()
