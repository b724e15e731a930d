"""What if places closed or changed, or distance cost more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility_core.analysis.behind import check_fitted_on, pooled
from mobility_core.analysis.deterrence import WELL_TRAVELLED, read_off
from mobility_core.analysis.factors import latent
from mobility_core.arrays import Floats, sum_by
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare
from mobility_core.errors import InputError
from mobility_core.flows.trimming import first_of, numbered, robust_trips
from mobility_core.models import Model
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.latent import Latent
from mobility_core.models.latent.normaliser import Normaliser

CLOSED = -1e4  # a log-desirability whose exponential is zero
DISTANCE_COSTS = (0.25, 4.0)
SUMMED = ["before", "after", "change"]  # for the cells that are pooled


class Trips(NamedTuple):
    """Where a model expects the transitions to end. Each takes a pass over all pairs of cells."""

    interval: int | None
    arrivals: Floats  # (cells,)
    by_ring: Floats  # stays first, (rings,)
    changes: tuple[Mapping[int, float] | None, float] = (None, 1)  # those of its `scenario`


def what_if(
    model: Model,
    desirability: Mapping[int, float] | None = None,
    distance_cost: float = 1.0,
    interval: int | None = None,
) -> pd.DataFrame:
    """The cells, with their expected arrivals `before` and `after`, the `change` and the `ratio`.

    `desirability` multiplies that of some cells, by number; 0 closes a cell. With a `distance_cost`
    of 2, every move costs what one twice as long does today, and staying costs the same. As many
    transitions start in each cell as did in the data, closed cells included, so arrivals are moved
    and never lost. A stay is an arrival.
    """
    before = baseline(model, interval)
    return arrival_changes(model, before, scenario(model, before, desirability, distance_cost))


def baseline(model: Model, interval: int | None = None) -> Trips:
    """The trips as they are. Keep them to try several scenarios."""
    return _trips(model, latent(model).factors, interval)


def scenario(
    model: Model,
    before: Trips,
    desirability: Mapping[int, float] | None = None,
    distance_cost: float = 1.0,
) -> Trips:
    """The trips of the `baseline`, after the changes that `what_if` describes."""
    scale = np.ones(len(model.domain.cells))
    scale[list(desirability or {})] = list((desirability or {}).values())
    if not (np.isfinite(scale) & (scale >= 0)).all() or not scale.any():
        raise InputError("Desirability is scaled by 0 or more, and some cell must stay open.")
    if not DISTANCE_COSTS[0] <= distance_cost <= DISTANCE_COSTS[1]:
        raise InputError("The cost of distance can be scaled by {} to {}.".format(*DISTANCE_COSTS))
    if distance_cost == 1 and (scale == 1).all():
        return before

    usual, cost = latent(model).factors, latent(model).baseline.factors.rho
    new_cost = stretched(cost, model.domain.rings.middles_km, before.by_ring, distance_cost)
    changed = usual._replace(
        rho=usual.rho + (new_cost - cost),
        alpha=usual.alpha + np.log(scale, out=np.full(len(scale), CLOSED), where=scale > 0),
    )
    return _trips(model, changed, before.interval)._replace(changes=(desirability, distance_cost))


def arrival_changes(model: Model, before: Trips, after: Trips) -> pd.DataFrame:
    """The table of `what_if`, from a `baseline` and a `scenario`."""
    table = with_changes(
        model.domain.cells.to_frame(), before.arrivals, after.arrivals - before.arrivals
    )

    def shared(data: Dataset) -> pd.DataFrame:
        check_fitted_on(model.domain, data)
        robust = table
        if data.checkins.has_people:
            robust = what_if(_without_heaviest(latent(model), data), *after.changes, after.interval)
        return pooled(robust, data.visitors, SUMMED)

    return declare(table, shared)


def with_changes(cells: pd.DataFrame, before: Floats, change: Floats) -> pd.DataFrame:
    ratio = 1 + np.divide(change, before, out=np.zeros_like(before), where=before > 0)
    return cells.assign(before=before, after=before + change, change=change, ratio=ratio)


def _without_heaviest(model: Latent, data: Dataset) -> Latent:
    """Refitted on the trips as the protected flows count them.

    No correction of the results would do: a heavy traveller also shapes where others are sent.
    """
    moves = data.transitions(by_person=True)
    own = numbered(numbered(moves.origin, moves.destination), moves.person)
    person, *ends = (first_of(own, ids) for ids in (moves.person, moves.origin, moves.destination))
    trips = sum_by(own, moves.count)
    robust = robust_trips(trips, person, ends[0], ends[1], data.cells.distance_km(*ends))
    moves = replace(moves, count=moves.count * (robust / trips)[own])

    refit, counts = model.refitted(moves), model.domain.cell_counts
    departures = np.zeros_like(counts.departures)
    np.add.at(departures, (moves.origin, moves.interval), moves.count)
    departures[:, -1] = departures.sum(axis=1)
    refit.domain = replace(model.domain, cell_counts=replace(counts, departures=departures))
    return refit


def stretched(rho: Floats, distance_km: Floats, moves: Floats, factor: float) -> Floats:
    """`rho` (..., rings), read off at `factor` times each ring's distance. Ring 0 is staying.

    Only the rings with enough `moves` are read. Where the curve happens to rise, farther is still
    never cheaper.
    """
    if factor == 1:
        return rho
    rings = np.arange(1, len(distance_km))
    known = rings[moves[1:] >= WELL_TRAVELLED]
    if len(known := known if len(known) > 1 else rings) < 2:
        raise InputError("These cells are all about equally far apart, so distance has no cost.")
    then, now = (
        np.apply_along_axis(read_off, -1, rho[..., known], distance_km[known], at_km)
        for at_km in (factor * distance_km[1:], distance_km[1:])
    )
    step = np.minimum(then - now, 0) if factor > 1 else np.maximum(then - now, 0)
    return np.concatenate([rho[..., :1], rho[..., 1:] + step], axis=-1)


def _trips(model: Model, factors: Factors, interval: int | None) -> Trips:
    departures = model.domain.cell_counts.departures[:, :-1]
    if interval is not None:
        departures = departures * (np.arange(departures.shape[1]) == interval)
    by_type = departures[:, None] * latent(model).type_shares[:, None]
    # The gradient of sum(departures * log Z) in a factor is the number of trips expected to use it.
    normaliser = Normaliser(model.domain, np.arange(len(departures)))
    _, expected = normaliser.total(factors, by_type)
    return Trips(interval, expected.alpha, expected.rho.sum(axis=(0, 1)))
