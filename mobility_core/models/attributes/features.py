"""The features of zones and pairs for the model `attributes`. Trips enter only as zones' masses."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import logsumexp

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Domain
from mobility_core.dataset.attributes import positive
from mobility_core.models.counts.spatial import (
    BLOCK_ENTRIES,
    NEAREST_KM,
    Gravity,
    can_move,
    has_choice,
)
from mobility_core.space.sphere import chord_to_km

N_PAIR_FEATURES = 9
N_NEIGHBOURS = 64


class Choices(NamedTuple):
    """Each origin's destinations, or a weighted sample of them: (origins, destinations)."""

    origin: Ints  # (origins,)
    stays: Floats  # (origins,)
    to: Ints
    moves: Floats
    log_pull: Floats  # the gravity model's, plus the log of the sampling weight; -inf for padding
    features: Floats  # (origins, destinations, pair features)


def spacing(domain: Domain) -> Floats:
    """Each zone's size in the unit of cost: the mean cost to its three nearest neighbours."""
    everywhere = np.arange(len(domain.cells))
    found = np.empty(len(everywhere))
    for rows, to in domain.choices(everywhere, BLOCK_ENTRIES):
        nearest = np.sort(domain.costs_from(rows, to), axis=1)[:, 1:4]
        found[rows] = np.ma.masked_invalid(nearest).mean(axis=1).filled(np.nan)
    return np.nan_to_num(found, nan=domain.rings.edges_km[-1]).clip(NEAREST_KM)


def pair_features(
    cost: Floats, from_size: Floats, to_size: Floats, mass: Floats, typical: float
) -> Floats:
    """Several measures of each pair's separation, scaled to about 1: (sources, to, features).

    `cost` is (sources, to), the sizes are from `spacing`, and `typical` is a move's usual cost.
    """
    order = np.argsort(cost, axis=1, kind="stable")
    rank, nearer = np.empty((2, *cost.shape), np.float32)
    np.put_along_axis(rank, order, np.arange(cost.shape[1]), axis=1)
    np.put_along_axis(nearer, order, np.cumsum(mass[order], axis=1) - mass[order], axis=1)
    cost = cost.clip(NEAREST_KM).astype(np.float32)
    log_cost = np.log(cost / typical).clip(-4, 4)
    in_sizes = cost / (from_size[:, None] + to_size).astype(np.float32)
    features = [
        log_cost,
        np.tanh(log_cost + 1),
        np.tanh(log_cost - 1),
        np.log(in_sizes).clip(-3, 3),
        2 * np.exp(-((1.5 * in_sizes) ** 2)),  # whether they adjoin
        np.log1p(rank).clip(max=6) / 1.5 - 2,
        3 / (1 + rank),
        np.log1p(nearer).clip(max=6) / 1.5 - 2,  # the intervening opportunities
        np.log(cost / to_size).clip(-3, 3) - 1,
    ]
    return np.stack(features, axis=2, dtype=np.float32)


def zone_features(gravity: Gravity, attributes: pd.DataFrame, size: Floats, seen: Bools) -> Floats:
    """Each zone's attributes and accessibility: (cells, features).

    They are standardised over the zones that were `seen` in training, and clipped to their range,
    so that the network never has to extrapolate.
    """
    domain, everywhere = gravity.domain, np.arange(len(size))
    own = [np.log(size)]
    for _, column in attributes.items():
        values = column.to_numpy()
        own.append(values if values.min() < 0 else np.log(positive(values, 0.05)))
        if not values.all():  # Having none may differ in kind from having a little.
            own.append(values == 0)
    described = _standardised(np.column_stack(own), seen)

    reached, reach = described.copy(), np.zeros((len(size), 3))
    movers = everywhere[has_choice(domain)]
    for block, to in domain.choices(movers, BLOCK_ENTRIES):
        rows = movers[block]
        is_open = can_move(domain, rows, to)
        pull = np.where(is_open, gravity.log_pull(rows, to), -np.inf)
        log_z = logsumexp(pull, axis=1)
        reached[rows] = np.exp(pull - log_z[:, None]) @ described[to]
        mass = is_open @ gravity.mass_[to] + gravity.mass_[rows]
        reach[rows] = np.c_[log_z, np.log(is_open.sum(axis=1) + 1), np.log(mass)]
    features = [described, reach, _surroundings(gravity)]
    # These identify a neighbourhood, so they would not generalise to a region that was never seen.
    if not domain.within:
        features += [reached, domain.cells.vectors]
    return _standardised(np.column_stack(features), seen)


def _surroundings(gravity: Gravity) -> Floats:
    """The pull of each zone's neighbours, and how much of it lies in the zone's own region.

    The data leaves out trips between regions, so a zone at a border seems to have more stays.
    """
    vectors, regions = gravity.domain.cells.vectors, gravity.domain.regions
    chords, near = KDTree(vectors).query(vectors, min(N_NEIGHBOURS + 1, len(vectors)))
    km, near = chord_to_km(chords[:, 1:]).clip(NEAREST_KM), near[:, 1:]
    pull = km ** gravity.weights_[0] * gravity.mass_[near] ** gravity.weights_[1]
    inside = regions[near] == regions[:, None]
    shares = [np.average(inside, axis=1, weights=each) for each in (pull, pull / km)]
    return np.log(np.c_[pull.sum(axis=1), np.transpose(shares) + 0.02])


def _standardised(features: Floats, seen: Bools) -> Floats:
    known = features[seen]
    clipped = features.clip(*np.quantile(known, [0.001, 0.999], axis=0))
    spread = known.std(axis=0)
    return ((clipped - known.mean(axis=0)) / np.where(spread > 1e-9, spread, 1)).clip(-4, 4)
