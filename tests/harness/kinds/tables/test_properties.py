"""On random tables in every format, a printed schema changes nothing, nor does `fill` a cell."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import harness
from harness.kinds.tables.loading import load
from harness.kinds.tables.reading import Reading
from harness.support.files.places import Place

ROWS = 40
WORDS = ["a b", "x,y", "x;y", 'say "hi"', "it's", "é", "=1+1", "50%", "#5", "back\\slash", "None"]


def random_frame(rng):
    makers = [
        lambda: rng.normal(size=ROWS) * 10.0 ** rng.integers(-3, 9),
        lambda: rng.lognormal(size=ROWS).round(rng.integers(1, 3)),
        lambda: rng.integers(-50, 50, ROWS),
        lambda: rng.choice([1, 2, 9], ROWS),
        lambda: rng.choice(rng.choice(WORDS, 3, replace=False), ROWS),
        lambda: rng.choice(["01730", "02134", "94110"], ROWS),
        lambda: [f"name {number}" for number in rng.permutation(ROWS)],
    ]
    chosen = rng.permutation([0, 1, *rng.integers(len(makers), size=4)])
    frame = pd.DataFrame({f"v{at}": makers[one]() for at, one in enumerate(chosen)})
    return frame.mask(rng.random(frame.shape) < 0.1)


def write_arff(frame, path):
    def quoted(cell):
        return "'" + cell.replace("\\", "\\\\").replace("'", "\\'") + "'"

    texts = frame.map(lambda cell: quoted(cell) if isinstance(cell, str) else repr(cell))
    kinds = {
        name: "real"
        if column.dtype.kind in "if"
        else f"{{{','.join(sorted({*texts[name]} - {'nan'}))}}}"
        for name, column in frame.items()
    }
    lines = [f"@attribute {name} {kind}" for name, kind in kinds.items()]
    lines += ["@data", *texts.replace("nan", "?").agg(",".join, axis=1)]
    Path(path).write_text("\n".join(lines), "utf-8")


def read_arff(path):
    rows = Path(path).read_text("utf-8").split("@data\n")[1]
    return read_text(io.StringIO(rows), quotechar="'", escapechar="\\", header=None).replace(
        "?", ""
    )


def read_text(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


GERMAN = {"sep": ";", "encoding": "cp1252"}
UNICODE = {"sep": "\t", "encoding": "utf-16"}
FORMATS = {  # a writer and a reader that are not ours
    "t.csv": (lambda f, p: f.to_csv(p, index=False), read_text),
    "t.csv.gz": (lambda f, p: f.to_csv(p), read_text),
    "de.csv": (lambda f, p: f.to_csv(p, decimal=",", **GERMAN), lambda p: read_text(p, **GERMAN)),
    "t.txt": (lambda f, p: f.to_csv(p, **UNICODE), lambda p: read_text(p, **UNICODE)),
    "t.arff": (write_arff, read_arff),
    "t.parquet": (lambda f, p: f.to_parquet(p), pd.read_parquet),
    "t.xlsx": (
        lambda f, p: f.replace("=1+1", "+1").to_excel(p, index=False),
        lambda p: pd.read_excel(p, dtype=object, keep_default_na=False),
    ),
    "t.sav": (pyreadstat.write_sav, lambda p: pyreadstat.read_sav(p)[0]),
    "t.dta": (pyreadstat.write_dta, pd.read_stata),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FORMATS)
def test_a_printed_schema_changes_nothing_and_fill_no_known_cell(name, seed):
    write, read = FORMATS[name]
    write(random_frame(np.random.default_rng([seed, list(FORMATS).index(name)])), name)
    first = load(Place.of(name, "PATH"), Reading())
    Path("schema.toml").write_text(first.schema.toml(), "utf-8")
    again = load(Place.of(name, "PATH"), Reading(schema="schema.toml"))
    assert again.schema.toml() == first.schema.toml()
    assert again.table.columns == first.table.columns
    assert np.array_equal(again.table.identities(), first.table.identities())

    harness.fill(name, "mean", "out", schema="schema.toml", draws=2, jobs=0)
    before, after = read(name), read(f"out/draw-1/{name}")
    known = (before.notna() & before.ne("")).to_numpy()
    assert after.to_numpy(object)[known].tolist() == before.to_numpy(object)[known].tolist()
    assert harness.read_table(f"out/draw-1/{name}", schema="schema.toml").observed.all()


def test_the_short_forms_are_in_the_printed_schema(frame):
    frame = frame.fillna({"length": -1})
    first = load(frame, Reading(missing_value=(-1.0,), ignore=("noise",), category=("count",)))
    Path("schema.toml").write_text(first.schema.toml())
    table = harness.read_table(frame, schema="schema.toml")
    assert table.columns == first.table.columns
    assert np.array_equal(table.identities(), first.table.identities())
