"""Pools the analyses of several imputations of a table into one result."""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...contract.metrics import ALPHA
from ...errors import UsageError, blamed_on
from .scales import Floats

LEAST_SHARE = 1e-4  # of the variance that is due to the gaps, as in R's mice: it keeps df finite


def pool_estimates(
    estimates: ArrayLike, variances: ArrayLike, df: ArrayLike = np.inf
) -> dict[str, Floats]:
    """Apply Rubin's rules to arrays, and return the columns of `pool` as arrays by their names.

    The degrees of freedom are those of Barnard and Rubin.

    Args:
        estimates: (imputation, ...), with two imputations or more.
        variances: Of the same shape: the square of each estimate's standard error.
        df: The degrees of freedom that the analysis has on a complete table.
    """
    from scipy.special import stdtr, stdtrit

    estimates, variances, df = (np.asarray(one, float) for one in (estimates, variances, df))
    if estimates.shape != variances.shape or estimates.ndim == 0 or len(estimates) < 2:
        raise UsageError(
            "Pooling needs estimates and variances of one shape, from two imputations or more. "
            f"These have the shapes {estimates.shape} and {variances.shape}."
        )
    if (variances < 0).any() or not (df > 0).all():
        raise UsageError("No variance may be negative, and degrees of freedom must be above 0.")
    count, estimate = len(estimates), estimates.mean(0)
    between = (1 + 1 / count) * estimates.var(0, ddof=1)
    total = variances.mean(0) + between
    error, share = np.sqrt(total), between / np.where(total > 0, total, 1)
    bounded = share.clip(LEAST_SHARE, 1 - LEAST_SHARE)
    of_known_cells = (1 - 2 / (df + 3)) * df * (1 - bounded)
    freedom = 1 / (bounded**2 / (count - 1) + 1 / of_known_cells)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * error
    with np.errstate(divide="ignore", invalid="ignore"):  # a constant has no error
        p = 2 * stdtr(freedom, -abs(estimate) / error)
    return {
        "estimate": estimate,
        "error": error,
        "low": estimate - margin,
        "high": estimate + margin,
        "df": freedom,
        "p": p,
        "missing_information": share + (1 - share) * 2 / (freedom + 3),
    }


def pool_frames(frames: list[Any], analysis: Callable[[Any], Any]) -> Any:
    """Analyse a copy of each DataFrame, and return a DataFrame with a line for each term."""
    import pandas as pd

    if len(frames) < 2:
        raise UsageError(
            f"Pooling needs two imputations or more, and this filling has {len(frames)}. Fill "
            "with a model that makes draws, and with `draws` of 2 or more."
        )
    found = [_terms(analysis(frame.copy()), number) for number, frame in enumerate(frames, 1)]
    names = found[0].index
    for number, terms in enumerate(found, 1):
        if len(unshared := names.symmetric_difference(terms.index)):
            raise UsageError(
                f"The analyses of imputations 1 and {number} differ in their terms: only one has "
                f"{unshared[0]}. A rare category can cause that. Merge it with another."
            )
    estimates, variances, df = np.stack([terms.loc[names] for terms in found]).transpose(2, 0, 1)
    return pd.DataFrame(pool_estimates(estimates, variances, df.min(0)), names)


def imputations_of(filling: Any) -> list[Any]:
    """Return the DataFrames in what `fill` returned, in its folder, or in a list of them."""
    import pandas as pd

    if isinstance(filling, Mapping):
        return [frame for name, frame in filling.items() if str(name).startswith("draw-")]
    if isinstance(filling, str | PathLike):
        return _read(Path(filling))
    if isinstance(filling, list | tuple):
        if all(isinstance(one, pd.DataFrame) for one in filling):
            return list(filling)
        if all(isinstance(one, PathLike) for one in filling):
            return _read(Path(filling[0]).parent)
    raise UsageError(
        "Give what harness.fill returned, its folder, or a list with a DataFrame for each "
        f"imputation, not a {type(filling).__name__}."
    )


def _read(place: Path) -> list[Any]:
    from pyarrow import compute, csv

    path = place if place.is_file() else place / "draws.csv"
    if not path.is_file():
        raise UsageError(f"There is no {path}, which `harness fill` writes with a table's draws.")
    gaps = csv.ConvertOptions(strings_can_be_null=True, quoted_strings_can_be_null=False)
    with blamed_on(str(path)):
        rows = csv.read_csv(path, None, csv.ParseOptions(newlines_in_values=True), gaps)
        numbers = sorted(set(rows[".imp"].to_pylist()) - {0})
        draws = (rows.filter(compute.equal(rows[".imp"], number)) for number in numbers)
        return [draw.drop_columns([".imp", ".id"]).to_pandas() for draw in draws]


def _terms(result: Any, number: int) -> Any:
    """Return a DataFrame with each term's estimate, variance and degrees of freedom."""
    import pandas as pd

    if hasattr(result, "params") and hasattr(result, "bse"):
        result = result.params, result.bse**2, getattr(result, "df_resid", np.inf)
    if not (isinstance(result, tuple) and len(result) in (2, 3)):
        raise UsageError(
            "The analysis must return a fitted statsmodels model, (estimates, variances) or "
            f"(estimates, variances, degrees of freedom), not a {type(result).__name__}. "
            "Is .fit() missing?"
        )
    (estimates, variances), df = result[:2], result[2] if len(result) == 3 else np.inf
    if np.ndim(variances) > np.ndim(estimates):
        raise UsageError("Give a variance for each estimate: the covariance matrix's diagonal.")
    if isinstance(estimates, pd.DataFrame):  # a multinomial model has a column for each outcome
        estimates, variances = estimates.unstack(), variances.unstack()
    terms = (
        pd.Series(estimates).to_frame("estimate").assign(variance=variances, df=df).astype(float)
    )
    for name in terms.index[~np.isfinite(terms[["estimate", "variance"]]).all(axis=1)]:
        raise UsageError(f"In imputation {number}, {name} has no finite estimate and variance.")
    return terms
