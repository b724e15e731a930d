"""How sure a figure is, from a model's refits on resampled people."""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobility_core.analysis.factors import latent
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare, shareable
from mobility_core.errors import InputError
from mobility_core.models import Model

LEVEL = 0.9  # of a range
RESAMPLES = 20  # enough for that level
STEADY = 0.9  # the share of refits that must agree on a sign
MOSTLY_KEPT = 0.8  # of the trips behind a range that is shared; below it, the heaviest set its ends
ANY_MEASURE = "A measure can be any function of a model, so nothing says who is behind this table."

Measure = Callable[[Model], ArrayLike]


def margins(model: Model, measure: Measure, level: float = LEVEL) -> pd.DataFrame:
    """Bootstrap ranges: a row of `low` and `high` for each value of `measure(model)`.

    `level` is the chance that a range holds the truth. `measure` is any function of a model, and
    `model` is a latent model that was fitted with `resamples`, such as `resamples=20`. The ends are
    quantiles of the measure over the refits, so they are values that it can take: a chance stays
    within 0 and 1, and a flow above 0. n refits reach a level of (n - 1) / (n + 1) at most, so 90%
    takes 19 and 95% takes 39. With fewer, a warning gives the level that the ranges have.
    """
    if not 0 < level < 1:
        raise InputError(f"The level of a range lies between 0 and 1, such as 0.9, not {level}.")
    own, draws = np.asarray(measure(model), float), _draws(model, measure)
    if (highest := (len(draws) - 1) / (len(draws) + 1)) < level:
        warnings.warn(
            f"{len(draws)} resamples give {highest:.0%} ranges, not {level:.0%}. Fit with more.",
            stacklevel=2,
        )
    return declare(quantile_range(own, draws, level), ANY_MEASURE)


def with_ranges(table: pd.DataFrame, ranges: pd.DataFrame, trips: str) -> pd.DataFrame:
    """An answer joined with its `margins`. Its column `trips` counts what each row rests on."""

    def shared(data: Dataset) -> pd.DataFrame:
        cut = shareable(table, data)
        kept = cut[trips].astype(float).reindex(table.index) / table[trips]
        return cut.join(ranges[kept >= MOSTLY_KEPT])

    return declare(table.join(ranges), shared)


def quantile_range(own: Floats, draws: Floats, level: float) -> pd.DataFrame:
    """`low` and `high` for each of the values `own`, from a row of `draws` for each resample."""
    # Weibull's positions allow for how few the refits are.
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    return pd.DataFrame({"low": np.minimum(low, own), "high": np.maximum(high, own)})


def consensus(model: Model, measure: Measure) -> pd.DataFrame:
    """A row per value of `measure(model)`: its `mean` over refits, and whether it is `steady`.

    It is steady if 90% of the refits agree on its sign. `model` is a latent model that was fitted
    with `resamples`, such as `resamples=20`.
    """
    draws = _draws(model, measure)
    mean = draws.mean(axis=0)
    steady = (draws * mean > 0).mean(axis=0) >= STEADY
    return declare(pd.DataFrame({"mean": mean, "steady": steady}), ANY_MEASURE)


def _draws(model: Model, measure: Measure) -> Floats:
    if len(refits := latent(model).refits) < 2:
        raise InputError(f"Fit the model with resamples={RESAMPLES} to learn how sure it is.")
    return np.array([measure(each) for each in refits], float)
