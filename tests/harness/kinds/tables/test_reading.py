"""Tables as people save them give the clean file's table, or a message that says why not."""

import gzip
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.kinds.tables.cells import Cells
from harness.kinds.tables.loading import load
from harness.kinds.tables.reading import Reading
from harness.support.files.places import Place


def read(text, name="t.csv", **keywords):
    Path(name).write_bytes(text.encode())
    return harness.read_table(name, **keywords)


def loaded(path):
    return load(Place.of(path, "PATH"), Reading())


def rows(*cells, header="a,b"):
    return "\n".join([header, *(f"{cell},{number % 7}.5" for number, cell in enumerate(cells))])


def arff(frame):
    kinds = {"kind": "{'middle, or so', small, tall}"}
    head = "".join(f"@ATTRIBUTE '{name}' {kinds.get(name, 'real')}\n" for name in frame)
    body = frame.to_csv(index=False, header=False, na_rep="?", quotechar="'")
    return f"% It's a comment\n@relation t\n{head}\n@data\n% Another's, here\n{body}"


def as_r_writes(frame, separator, index_label):
    named = frame.set_axis(frame.index.astype(str))
    text = named.to_csv(sep=separator, index_label=index_label, na_rep="NA", quoting=2)
    return text.replace('"NA"', "NA")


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
    "single quotes": lambda f: f.to_csv(index=False, quotechar="'"),
    "a separator after each row": lambda f: (
        f.assign(_="").to_csv(index=False).replace(",_\n", "\n")
    ),
    "a line of groups above the header": lambda f: "Sizes,,Others,\n" + f.to_csv(index=False),
    "row names without a heading": lambda f: f.to_csv(sep="\t", index_label=False),
    "R's write.csv": lambda f: as_r_writes(f, ",", ""),
    "R's write.table": lambda f: as_r_writes(f, " ", False),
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
    zeros_are_true = {"columns": {column.name: {"gaps": []} for column in before.columns}}
    doubt = harness.read_table(f"out/uncertainty/{path}", schema=zeros_are_true).values
    assert doubt[before.observed].max() == 0 < doubt[~before.observed].mean()


def test_fill_changes_no_byte_but_the_gaps():
    lines = [
        f'{n:03d};"{n % 9},50" ; x{int(n % 4 > 0)};"a ""note""\r\nof {n} is here";{7 + (n < 1)}\r\n'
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
        (["NA", *["male", "female"] * 5], {}, ("female", "male")),
        (["NA", "EU", "AS"], {"category": "a"}, ("AS", "EU", "NA")),
        (["NA", "Good", "Fair"], {"category": "a"}, ("Fair", "Good", "NA")),
        (["NA", "EU", "AS"], {"missing_value": "NA"}, ("AS", "EU")),
        (["None", "Some"], {}, ("None", "Some")),
        (["None", "1", "2", "3"], {}, ("1", "2", "3", "None")),
        (["02134", "94110", "NA"], {}, ("02134", "94110")),
        (['"1,2"', '"1,3"', "2"], {}, ("1,2", "1,3", "2")),
        (["1", "1.0", "2", "-9", "NA"], {"category": 1, "missing_value": -9}, ("1", "2")),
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
        visit_date=np.arange(120) % 30 + 43_831,
        constant=1.5,
    )
    frame.to_csv("t.csv", index=False)
    data = loaded("t.csv")
    assert [one.name for one in data.table.columns] == [*frame.columns[:4], "constant"]
    assert (
        "patient_id (identifier), serial (identifier), name (identifier or text), day (dates), "
        "note (free text), empty (no value), visit_date (dates)."
    ) in " ".join(data.notes())


def test_categories_that_differ_only_in_case_stay_apart_when_told_to():
    table = read(rows(*["AA", "Aa", "aa"] * 4), category="a")
    assert table.columns[0].categories == ("AA", "Aa", "aa")


def test_an_accent_is_the_same_however_it_is_encoded():
    table = read(rows(*["caf\u00e9", "cafe\u0301", "tea"] * 4))
    assert table.columns[0].categories == ("caf\u00e9", "tea")


def test_thousands_are_read_where_the_file_shows_its_decimal_mark():
    assert read("a;b\n1.234;0,5\n12;1.000,25\n").values.tolist() == [[1234, 0.5], [12, 1000.25]]


def test_a_workbook_with_two_sheets_needs_a_name(frame):
    with pd.ExcelWriter("t.xlsx") as book:
        frame.to_excel(book, sheet_name="old")
        frame[:50].to_excel(book, sheet_name="new")
    with pytest.raises(harness.UsageError, match=r"'t\.xlsx:old' or 't\.xlsx:new'"):
        harness.read_table("t.xlsx")
    assert len(harness.read_table("t.xlsx:new")) == 50


def test_a_sheet_of_notes_is_passed_over(frame):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"Read me": ["Measured in 2020"]}).to_excel(book, index=False)
        frame.to_excel(book, sheet_name="data")
    assert len(harness.read_table("t.xlsx")) == 120


def test_named_parts_are_kept_whatever_the_order_of_their_columns(frame):
    Path("data").mkdir()
    frame[:100].to_csv("data/train.csv", index=False)
    frame[95:].replace("tall", "new")[frame.columns[::-1]].to_csv("data/test.csv", index=False)
    train, test = loaded("data").splits()
    assert (len(train), len(test)) == (100, 25)
    assert "new" in train.examples.columns[2].categories
    assert np.array_equal(train.examples.values[95:, 0], test.examples.values[:5, 0])


def test_amounts_are_not_taken_for_identifiers(frame):
    rng = np.random.default_rng(0)
    salary = pd.Series(rng.permutation(120) * 71 + 130_000).mask(frame["noise"].isna())
    frame = frame.assign(
        price_index=rng.permutation(120) + 400, salary=salary, mass=1e24 * frame["length"]
    )
    assert len(harness.read_table(frame).columns) == 7


def test_a_tick_box_is_left_alone_and_named(frame, capsys):
    frame["seen"] = np.where(np.arange(120) % 3, "Film", None)
    filled = harness.fill(frame, "mean", jobs=0)["completed"]
    assert filled["seen"].equals(frame["seen"])
    assert "Gaps stay in seen." in capsys.readouterr().err


@pytest.mark.parametrize("mark", [".a", "-", "#REF!", "null"])
def test_marks_among_a_few_numbers_are_gaps(mark):
    table = read(rows(*[1, 2, 3, 1, mark, 2, 3] * 3))
    assert table.columns[0].kind == "integer"
    assert (~table.observed).sum() == 3


def test_infinity_can_be_named_as_a_gap():
    table = read(rows(*np.arange(20) / 4, "Inf"), missing_value="inf")
    assert table.observed[:, 0].tolist() == [True] * 20 + [False]


def test_an_empty_row_changes_no_column():
    text = rows("NA", *["male", "female"] * 9)
    assert read(text + "\n,\n").columns == read(text).columns


def test_stored_numbers_do_not_depend_on_the_text_beside_them():
    frame = pd.DataFrame({"a": [1.234, 2.345, 3.456] * 4, "b": ["1,2", "1,3", "2"] * 4})
    frame.to_parquet("t.parquet")
    for table in map(harness.read_table, [frame, "t.parquet"]):
        assert table.values[:, 0].tolist() == frame["a"].tolist()
        assert table.columns[1].categories == ("1,2", "1,3", "2")


def test_quotes_among_tabs_may_be_inches():
    notes = ["ok", '"as before', "ok", "ok", 'disk 5"', *["ok"] * 15]
    table = read("a\tnote\n" + "".join(f"{n % 7}\t{note}\n" for n, note in enumerate(notes)))
    assert len(table) == 20


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (rows(1, 2), {"ignore": "c"}, "Unknown column 'c'"),
        ("a\n1\n3\n", {}, "It needs two columns"),
        ("a,b\n", {}, "has no rows"),
        ("", {}, "has no rows"),
        (rows(1, "\0", 2), {}, "Line 3 of t.csv has a NUL byte"),
        (rows('"x, y"', '"open', *['"x, z"'] * 9), {}, "Line 3 of t.csv opens a quote"),
    ],
    ids=range(6),
)
def test_what_no_schema_mends_is_refused_with_the_cause(text, keywords, cause):
    with pytest.raises(harness.UsageError, match=cause):
        read(text, **keywords)


@pytest.mark.parametrize(
    ("step", "dtype"),
    [
        ("D", "datetime64[ns]"),
        ("7s", "timestamp[us][pyarrow]"),
        ("500ms", "datetime64[ms]"),
        ("h", "timestamp[s, tz=Europe/Berlin][pyarrow]"),
        ("D", "date32[pyarrow]"),
    ],
)
def test_stored_times_have_the_text_that_python_gives_them(step, dtype):
    times = pd.Series([*pd.date_range("1969-12-31", periods=3, freq=step), None]).astype(dtype)
    cells = Cells(times)
    assert cells.texts.tolist() == [*map(str, times[:3]), ""]
    assert cells.empty.tolist() == [False, False, False, True]
    assert np.isnan(cells.numbers(".")).all()
