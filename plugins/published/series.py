"""Two published series, in the parts that TSI-Bench gives them (Du et al.)."""

from io import BytesIO

import pandas as pd

import harness

from .datasets import Splits
from .source import Source

BEIJING_FILE = "beijing+multi+site+air+quality+data.zip"
MEASURED = ["PM2.5", "PM10", "SO2", "NO2", "CO", "O3", "TEMP", "PRES", "DEWP", "RAIN", "WSPM"]

ETT = Source(
    name="etth1",
    url="https://raw.githubusercontent.com/zhouhaoyi/ETDataset/main/ETT-small",
    checksums={"ETTh1.csv": "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066"},
    suffix="",
)
BEIJING = Source(
    name="beijing-air",
    url="https://archive.ics.uci.edu/static/public/501",
    checksums={BEIJING_FILE: "935d688a240891c801f2c733fbab9be2835c175c6190907f3e6ab5cda9e03592"},
    suffix="",
    members="PRSA_Data_*.csv",
)


class Etth1(harness.Dataset):
    """Loads and oil temperature of a power transformer: 7 numbers, hourly for two years."""

    def load(self, ctx: harness.Context) -> Splits:
        content = BytesIO(ETT.read("ETTh1.csv", ctx))
        return _by_months(pd.read_csv(content, index_col="date", parse_dates=True), 14, 5)


class BeijingAir(harness.Dataset):
    """Air and weather at 12 sites in Beijing: 132 numbers, hourly for four years, with gaps."""

    public = True

    def load(self, ctx: harness.Context) -> Splits:
        header, _, rest = BEIJING.read(BEIJING_FILE, ctx).partition(b"\n")
        rows = pd.read_csv(BytesIO(header + b"\n" + rest.replace(header + b"\n", b"")))
        rows.index = pd.to_datetime(rows[["year", "month", "day", "hour"]])
        sites = [one[MEASURED].add_prefix(f"{name} ") for name, one in rows.groupby("station")]
        return _by_months(pd.concat(sites, axis=1), 28, 10)


def _by_months(rows: pd.DataFrame, training: int, between: int) -> Splits:
    """Return the first calendar months, and those that follow after some more.

    The months between are TSI-Bench's validation part, which none of its models learns from.
    """
    months = pd.factorize(rows.index.to_period("M"))[0]
    columns = [harness.Column(name) for name in rows.columns]
    train, test = (
        harness.Series(part.to_numpy(float), columns=columns, times=part.index.to_numpy())
        for part in (rows[months < training], rows[months >= training + between])
    )
    return harness.Split(train), harness.Split(test)
