"""Rebuild the packaged series from the R packages that publish them: python scripts/pack_series.py

On Debian: apt-get install r-cran-dplyr r-cran-ggplot2 r-cran-modeldata
"""

import io
import subprocess

import pandas as pd

from harness_plugins.series import FOLDER

STATIONS = ["Austin", "Belmont", "Clark_Lake", "Clinton", "Kedzie", "Addison", "Polk", "Monroe"]


def from_r(source):
    text = subprocess.check_output(["Rscript", "-e", f"write.csv({source}, row.names=FALSE)"])
    return pd.read_csv(io.BytesIO(text))


def chicago():
    """The source has each station's riders of 14 days before its date."""
    rows = from_r("modeldata::Chicago")
    return rows[STATIONS].assign(date=pd.to_datetime(rows["date"]) - pd.Timedelta(days=14))


def texas_housing():
    rows = from_r("ggplot2::txhousing")
    dates = pd.to_datetime(rows[["year", "month"]].assign(day=1))
    return rows.drop(columns=["year", "month"]).assign(date=dates)


def storms():
    """Names return in later years. Only the reports at the four main hours of a day are kept."""
    rows = from_r("dplyr::storms")
    rows["date"] = pd.to_datetime(rows[["year", "month", "day", "hour"]])
    rows["storm"] = rows["name"] + " " + rows["year"].astype(str)
    rows = rows[rows["hour"] % 6 == 0].drop_duplicates(["storm", "date"])
    return rows.drop(columns=["name", "year", "month", "day", "hour", "category"])


if __name__ == "__main__":
    for make in chicago, texas_housing, storms:
        make().to_parquet(FOLDER / f"{make.__name__}.parquet", compression="brotli", index=False)
