"""Rebuild the packaged tables from the R packages that publish them: python scripts/pack_tables.py

On Debian: apt-get install r-cran-ggplot2 r-cran-modeldata r-cran-palmerpenguins
"""

import io
import subprocess

import pandas as pd

from harness_plugins.tables import FOLDER

SOURCES = {
    "concrete": "modeldata::concrete",
    "credit": "modeldata::credit_data",
    "diamonds": "ggplot2::diamonds",
    "penguins": "palmerpenguins::penguins",
}

if __name__ == "__main__":
    for name, source in SOURCES.items():
        text = subprocess.check_output(["Rscript", "-e", f"write.csv({source}, row.names=FALSE)"])
        pd.read_csv(io.BytesIO(text)).to_parquet(FOLDER / f"{name}.parquet", compression="brotli")
