"""How sure a figure is, from a model's refits on resampled people."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobility_core.analysis.factors import latent
from mobility_core.arrays import Floats
from mobility_core.errors import InputError
from mobility_core.models import Model

RESAMPLES = 20  # enough for a standard deviation, though not for tail quantiles
STEADY = 0.9  # the share of refits that must agree on a sign

Measure = Callable[[Model], ArrayLike]


def margins(model: Model, measure: Measure, positive: bool = True) -> pd.DataFrame:
    """`low` and `high`: 95% intervals, two standard deviations either side of the model's own.

    They are formed on the log scale for a `positive` measure, such as a chance or a flow.
    """
    own, draws = np.asarray(measure(model), float), _draws(model, measure)
    if positive:
        spread = np.exp(2 * np.log(np.maximum(draws, 1e-30)).std(axis=0, ddof=1))
        return pd.DataFrame({"low": own / spread, "high": own * spread})
    spread = 2 * draws.std(axis=0, ddof=1)
    return pd.DataFrame({"low": own - spread, "high": own + spread})


def consensus(model: Model, measure: Measure) -> pd.DataFrame:
    """The `mean` over refits, and whether its sign is `steady` among them."""
    draws = _draws(model, measure)
    mean = draws.mean(axis=0)
    return pd.DataFrame({"mean": mean, "steady": (draws * mean > 0).mean(axis=0) >= STEADY})


def _draws(model: Model, measure: Measure) -> Floats:
    if len(refits := latent(model).refits) < 2:
        raise InputError(f"Fit the model with resamples={RESAMPLES} to learn how sure it is.")
    return np.array([measure(each) for each in refits], float)
