import hashlib
import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry
from harness_plugins.published import series as published


@pytest.mark.parametrize(
    ("name", "runs", "columns", "has_gaps"),
    [("chicago", 1, 8, False), ("texas-housing", 46, 5, True), ("storms", 512, 7, True)],
)
def test_a_packaged_series_loads(name, runs, columns, has_gaps):
    found, public = Source(name).read(Registry())
    series = found.splits[0].images
    assert (len(series), len(series.columns), series.dated, public) == (runs, columns, True, True)
    assert series.observed.all() != has_gaps


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_beijings_sites_are_checked_inside_any_zip_and_set_side_by_side(ctx, monkeypatch):
    days = pd.date_range("2013-03-01", "2017-02-28")
    rows = pd.DataFrame({"year": days.year, "month": days.month, "day": days.day, "hour": 0})
    sites = {
        f"PRSA_Data_{site}.csv": rows.assign(**dict.fromkeys(published.MEASURED, at), station=site)
        .to_csv(index=False, lineterminator="\r\n")
        .encode()
        for at, site in enumerate("AB")
    }
    checksums = {published.BEIJING_FILE: hashlib.sha256(b"".join(sites.values())).hexdigest()}
    monkeypatch.setattr(published, "BEIJING", replace(published.BEIJING, checksums=checksums))
    (path := published.BEIJING.folder / published.BEIJING_FILE).parent.mkdir(parents=True)
    inner = zipped({f"folder/{name}": sites[name] for name in reversed(sites)})
    path.write_bytes(zipped({"PRSA2017_Data.zip": inner, "data.csv": b"other"}))
    train, test = (split.images for split in published.BeijingAir().load(ctx))
    assert train.values[0].tolist() == [0] * 11 + [1] * 11
    ends = np.array([train.times[-1], test.times[0]]).astype("datetime64[s]")
    assert ends.astype("datetime64[D]").astype(str).tolist() == ["2015-06-30", "2016-05-01"]
    for content, cause in (inner[:999], "damaged"), (zipped({}), "SHA-256"):
        path.write_bytes(content)
        with pytest.raises(harness.UsageError, match=cause):
            published.BeijingAir().load(ctx)
    path.unlink()
    for unpacked in {"PRSA2017_Data.zip": inner}, sites:  # once, and twice
        for name, content in unpacked.items():
            path.with_name(name).write_bytes(content)
        assert np.array_equal(published.BeijingAir().load(ctx)[0].images.values, train.values)
        path.with_name("PRSA2017_Data.zip").unlink(missing_ok=True)


def test_interpolation_follows_the_times_and_stays_within_a_run(ctx):
    nan, columns = np.nan, [harness.Column("x"), harness.Column("c", "category", tuple("abc"))]
    values = [[nan, 0], [1, nan], [nan, nan], [5, 2], [nan, 2], [nan, nan]]
    series = harness.Series(values, None, columns, [0, 5, 6], [0, 1, 4, 5, 9, 0])
    model = Registry().find("model", "interpolate").load_all()[-1]()
    model.fit(series, ctx)
    assert model.predict(series, ctx).T.tolist() == [[1, 1, 4, 5, 5, 3], [0, 0, 2, 2, 2, 2]]
