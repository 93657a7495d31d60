from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry

REGISTRY = Registry()
HOURS = pd.date_range("2021-10-30 20:00", periods=12, freq="h", tz="Europe/Berlin")
VALUES = np.arange(12) + 0.5


def read(data, **options):
    if isinstance(data, pd.DataFrame):
        source = Source("frame", reading=options, frame=data)
    else:
        source = Source(data, reading=options)
    return source.read(REGISTRY)[0].splits[0].images


def saved(**columns):
    pd.DataFrame({"x": VALUES[: len(next(iter(columns.values())))]} | columns).to_csv(
        "own.csv", index=False
    )
    return "own.csv"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "dta"])
def test_rows_in_any_order_and_format_give_one_series_in_which_skipped_steps_are_gaps(suffix):
    days = pd.Timestamp("2020-02-27") + pd.to_timedelta([0, 1, 2, 4, 1, 2], "D")
    rows = pd.DataFrame({"site": list("aaaabb"), "day": days, "x": VALUES[:6]})[::-1]
    match suffix:
        case "dta":
            rows.to_stata("own.dta", write_index=False)
        case _:
            getattr(rows, f"to_{suffix.replace('xlsx', 'excel')}")(f"own.{suffix}", index=False)
    series = read(f"own.{suffix}", time="day", by="site")
    assert series.starts.tolist() == [0, 5, 7]
    assert series.values.ravel().tolist() == [0.5, 1.5, 2.5, 0, 3.5, 4.5, 5.5]
    assert series.observed.ravel().tolist() == [True] * 3 + [False] + [True] * 3
    assert (series.times - days[0].timestamp()).tolist() == [
        86400 * n for n in (0, 1, 2, 3, 4, 1, 2)
    ]
    assert harness.digest(read(rows.set_index(["site", "day"]))) == harness.digest(series)
    assert harness.digest(read(rows, schema={"time": "day", "by": "site"})) == harness.digest(
        series
    )


@pytest.mark.parametrize(
    ("columns", "schema"),
    [
        ({"t": HOURS}, {}),
        ({"t": HOURS.tz_convert("UTC").strftime("%Y-%m-%dT%H:%MZ")}, {}),
        ({"t": HOURS.strftime("%d.%m.%Y %H:%M %z")}, {}),
        ({"t": HOURS.strftime("%m/%d/%Y %I:%M %p")}, {"time_zone": "Europe/Berlin"}),
        ({"t": HOURS.strftime("%d/%m/%y %H:%M")}, {"time_zone": "Europe/Berlin"}),
        ({"d": HOURS.date, "t": HOURS.time}, {"time_zone": "Europe/Berlin"}),
        ({"d": HOURS.date, "h": HOURS.hour}, {"time_zone": "Europe/Berlin"}),
        (
            {"y": HOURS.year, "m": HOURS.month, "d": HOURS.day, "h": HOURS.hour},
            {"time_zone": "Europe/Berlin"},
        ),
    ],
)
def test_the_hours_stay_even_when_the_clocks_go_back(columns, schema):
    series = read(saved(**columns), time=list(columns), schema=schema)
    assert series.times.tolist() == [hour.timestamp() for hour in HOURS]
    assert series.values.ravel().tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2021-10-28", periods=13, tz="Europe/Berlin"),
        pd.date_range("2020-01-31", periods=13, freq="ME"),
        pd.date_range("2020-01-01", periods=13, freq="QS").strftime("%Y-%m"),
        pd.date_range("2020-12-25", periods=13).strftime("%Y%m%d"),
        pd.date_range("2020-01-01", periods=13, freq="10min").strftime("%H:%M"),
        np.arange(13) * 60 + np.tile([0, 2, -1, 1], 4)[:13],
        np.arange(13) / 10,
    ],
)
def test_a_regular_series_gets_the_step_that_it_skips(times):
    series = read(saved(t=np.delete(np.array(times, object), 4)), time="t")
    assert np.flatnonzero(~series.observed).tolist() == [4]


def test_irregular_visits_get_no_further_steps_and_runs_need_no_times():
    path = saved(day=[0, 192, 0, 182, 365, 768], patient=[7, 7, 9, 9, 9, 9])
    assert read(path, time="day", by="patient").times.tolist() == [0, 192, 0, 182, 365, 768]
    assert read(path, by="patient").times.tolist() == [0, 1, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (HOURS.tz_localize(None), "Line 9 repeats the time of line 8.*--by.*time_zone"),
        (["01/01/2020", "01/02/2020"], "'01/02/2020' in line 3.*%d/%m/%Y.*%m/%d/%Y"),
        (["2020-01-01", "2020-01-02", "soon"], "Line 4 has 'soon'"),
        (["2020-01-01", None, "2020-01-03"], "Line 3 has no t"),
        (["2020-01-01 00:00Z", "2020-01-01 01:00"], "Only some of its times name a zone"),
    ],
)
def test_unclear_times_are_refused_with_their_line(times, message):
    with pytest.raises(harness.UsageError, match=message):
        read(saved(t=times), time="t")


def test_a_schema_settles_the_format_and_comes_back_whole(cli):
    path = saved(t=["01/01/2020", "01/02/2020", "01/03/2020"])
    Path("schema.toml").write_text('time = "t"\ntime_format = "%m/%d/%Y"')
    series = read(path, schema="schema.toml")
    assert np.diff(series.times).tolist() == [86400] * 2
    whole = cli("describe", path, "--schema", "--time", "t", "--ignore", "x")
    assert "has no column" in whole.stderr
    path = saved(t=["13/01/2020", "14/01/2020", "15/01/2020"])
    Path("schema.toml").write_text(cli("describe", path, "--schema", "--time", "t").stdout)
    assert harness.digest(read(path, schema="schema.toml")) == harness.digest(read(path, time="t"))


def test_options_apply_to_a_named_series():
    storms = read("storms", ignore="status", window=8)
    assert (len(storms.columns), storms.window) == (6, 8)
    with pytest.raises(harness.UsageError, match="Give --time"):
        read("penguins", window=8)
