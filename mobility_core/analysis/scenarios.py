"""What if places closed or changed, or distance cost more."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mobility_core.analysis.factors import latent
from mobility_core.arrays import Floats
from mobility_core.errors import InputError
from mobility_core.models import Model
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.normaliser import Normaliser

CLOSED = -1e4  # a log-desirability whose exponential is zero
DISTANCE_COSTS = (0.25, 4.0)


def what_if(
    model: Model,
    desirability: Mapping[int, float] | None = None,
    distance_cost: float = 1.0,
    interval: int | None = None,
) -> pd.DataFrame:
    """The cells, with their expected arrivals `before` and `after`, the `change` and the `ratio`.

    `desirability` multiplies that of some cells, by number; 0 closes a cell. `distance_cost`
    multiplies rho. As many transitions start in each cell as did in the data, closed cells
    included, so arrivals are moved and never lost. A stay is an arrival.
    """
    fitted, domain = latent(model), model.domain
    scale = np.ones(len(domain.cells))
    scale[list(desirability or {})] = list((desirability or {}).values())
    if not (np.isfinite(scale) & (scale >= 0)).all() or not scale.any():
        raise InputError("Desirability is scaled by 0 or more, and some cell must stay open.")
    if not DISTANCE_COSTS[0] <= distance_cost <= DISTANCE_COSTS[1]:
        raise InputError("The cost of distance can be scaled by {} to {}.".format(*DISTANCE_COSTS))

    rho, alpha, *_ = usual = fitted.factors
    changed = usual._replace(
        rho=rho * distance_cost,
        alpha=alpha + np.log(scale, out=np.full(len(scale), CLOSED), where=scale > 0),
    )
    before = _arrivals(model, usual, interval)
    unchanged = distance_cost == 1 and (scale == 1).all()
    after = before if unchanged else _arrivals(model, changed, interval)
    ratio = np.divide(after, before, out=np.ones_like(after), where=before > 0)
    return domain.cells.to_frame().assign(
        before=before, after=after, change=after - before, ratio=ratio
    )


def _arrivals(model: Model, factors: Factors, interval: int | None) -> Floats:
    departures = model.domain.census.departures[:, :-1]
    if interval is not None:
        departures = departures * (np.arange(departures.shape[1]) == interval)
    by_type = departures[:, None] * latent(model).type_shares[:, None]
    # The gradient of sum(departures * log Z) in alpha is the expected number of arrivals.
    normaliser = Normaliser(model.domain.rings, np.arange(len(departures)))
    return normaliser.total(factors, by_type)[1].alpha
