"""Rebuild the packaged tables from the R packages that publish them: python scripts/pack_tables.py

On Debian: apt-get install r-cran-forcats r-cran-ggplot2 r-cran-modeldata r-cran-palmerpenguins
"""

import io
import subprocess

import pandas as pd

from harness_plugins.tables import FOLDER

QUALITY = ["Poor", "Fair", "Typical", "Good", "Excellent"]
FINISH = ["No_Basement", "Unf", "LwQ", "Rec", "BLQ", "ALQ", "GLQ"]
LEVEL = ["Low", "Medium", "High", "Very_High"]


def from_r(source):
    text = subprocess.check_output(["Rscript", "-e", f"write.csv({source}, row.names=FALSE)"])
    return pd.read_csv(io.BytesIO(text), keep_default_na=False, na_values="NA")


def levels_in_r(source):
    return from_r(f"data.frame(level=levels({source}))")["level"].tolist()


def typed(rows, categories=(), **orders):
    """Make categories of the texts and of these columns. An order goes from lowest to highest."""
    rows = rows.astype(dict.fromkeys(categories, str))  # Parquet keeps only categories of texts
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    for name, levels in orders.items():
        used = [level for level in map(str, levels) if level in rows[name].cat.categories]
        rows[name] = rows[name].cat.reorder_categories(used, ordered=True)
    return rows


def ames():
    """The last two of its five years. A frontage of 0 is unknown, and BsmtFin_SF_1 is no area."""
    rows = from_r("modeldata::ames").query("Year_Sold >= 2009").drop(columns="BsmtFin_SF_1")
    rows["Lot_Frontage"] = rows["Lot_Frontage"].astype("Int64").replace(0, pd.NA)
    rows = typed(
        rows,
        Lot_Shape=["Regular", "Slightly_Irregular", "Moderately_Irregular", "Irregular"],
        Land_Slope=["Gtl", "Mod", "Sev"],
        Overall_Cond=levels_in_r("modeldata::ames$Overall_Cond"),
        Exter_Cond=QUALITY,
        Bsmt_Cond=["No_Basement", *QUALITY],
        Bsmt_Exposure=["No_Basement", "No", "Mn", "Av", "Gd"],
        BsmtFin_Type_1=FINISH,
        BsmtFin_Type_2=FINISH,
        Heating_QC=QUALITY,
        Functional=["Sal", "Sev", "Maj2", "Maj1", "Mod", "Min2", "Min1", "Typ"],
        Garage_Finish=["No_Garage", "Unf", "RFn", "Fin"],
        Garage_Cond=["No_Garage", *QUALITY],
        Paved_Drive=["Dirt_Gravel", "Partial_Pavement", "Paved"],
        Pool_QC=["No_Pool", *QUALITY],
    )
    return rows.loc[:, rows.nunique() > 1]


def attrition():
    return typed(
        from_r("modeldata::attrition"),
        ["JobLevel", "StockOptionLevel"],
        BusinessTravel=["Non-Travel", "Travel_Rarely", "Travel_Frequently"],
        Education=["Below_College", "College", "Bachelor", "Master", "Doctor"],
        EnvironmentSatisfaction=LEVEL,
        JobInvolvement=LEVEL,
        JobLevel=range(1, 6),
        JobSatisfaction=LEVEL,
        RelationshipSatisfaction=LEVEL,
        StockOptionLevel=range(4),
        WorkLifeBalance=["Bad", "Good", "Better", "Best"],
    )


def biomass():
    return from_r("modeldata::biomass").drop(columns=["sample", "dataset"])


def cells():
    """The half that its authors trained on."""
    return typed(from_r("modeldata::cells").query("case == 'Train'").drop(columns="case"))


def concrete():
    return from_r("modeldata::concrete")


def credit():
    return from_r("modeldata::credit_data")


def diamonds():
    return from_r("ggplot2::diamonds")


def gss():
    """The last of its years. What is no answer, or has no place in a column's order, is a gap."""
    rows = from_r("forcats::gss_cat").query("year == 2014").drop(columns="year")
    rows = rows.mask(rows.isin(["No answer", "Don't know", "Refused", "Other party"]))
    rows["rincome"] = rows["rincome"].mask(rows["rincome"] == "Not applicable")
    return typed(
        rows.astype({"age": "Int64", "tvhours": "Int64"}),
        rincome=levels_in_r("forcats::gss_cat$rincome")[::-1],
        partyid=levels_in_r("forcats::gss_cat$partyid"),
    )


def hpc():
    return typed(from_r("modeldata::hpc_data"), **{"class": ["VF", "F", "M", "L"]})


def meats():
    """A row that is listed twice would give away its own hidden cells."""
    return from_r("modeldata::meats").drop_duplicates()


def midwest():
    """Without the counties' names, and `category`, which only abbreviates other columns."""
    rows = from_r("ggplot2::midwest").drop(columns=["PID", "county", "category"])
    return typed(rows, ["inmetro"])


def mpg():
    return typed(from_r("ggplot2::mpg"), ["year", "cyl"], cyl=[4, 5, 6, 8])


def penguins():
    return from_r("palmerpenguins::penguins")


def sacramento():
    return typed(from_r("modeldata::Sacramento"))


TABLES = [ames, attrition, biomass, cells, concrete, credit, diamonds, gss, hpc, meats]
TABLES += [midwest, mpg, penguins, sacramento]

if __name__ == "__main__":
    for make in TABLES:
        make().to_parquet(FOLDER / f"{make.__name__}.parquet", compression="brotli", index=False)
