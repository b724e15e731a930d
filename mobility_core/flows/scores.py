"""Scores as planners give them: how alike two tables of flows are."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.flows.flows import Flows

N_LENGTHS = 20
VOLUMES = (5, 10, 25, 50, 100, 250, 1000)


def common_part(observed: Floats, modelled: Floats) -> float:
    """The common part of commuters (CPC): 2 sum(min) / (sum + sum). NaN if both are empty."""
    total = observed.sum() + modelled.sum()
    return float(2 * np.minimum(observed, modelled).sum() / total) if total > 0 else np.nan


def side_by_side(
    observed: Flows, modelled: Flows, cost: Callable[[Ints, Ints], Floats]
) -> pd.DataFrame:
    """A row per pair that either has: `origin`, `destination`, `cost`, `observed`, `modelled`."""
    pairs = (observed.trips + 1j * modelled.trips).tocoo()
    origin, destination = (observed.places.index.to_numpy()[end] for end in pairs.coords)
    ends = {"origin": origin, "destination": destination, "cost": cost(origin, destination)}
    return pd.DataFrame(ends | {"observed": pairs.data.real, "modelled": pairs.data.imag})


def flow_scores(pairs: pd.DataFrame) -> dict[str, float]:
    """From `side_by_side`. Lengths are of trips that leave their zone, in the unit of `cost`.

    cpc, cpc_without_stays    the common part of commuters: 2 sum(min) / (sum + sum)
    length_overlap            the common part of the two distributions of `trip_lengths`
    mean_length               as modelled, beside `observed_mean_length`
    """
    moves, lengths = _moves(pairs), trip_lengths(pairs)
    means = moves["cost"] @ moves[["modelled", "observed"]] / moves[["modelled", "observed"]].sum()
    return {
        "cpc": _common_part(pairs),
        "cpc_without_stays": _common_part(moves),
        "length_overlap": _common_part(lengths),
        "mean_length": means["modelled"],
        "observed_mean_length": means["observed"],
    }


def errors_by_volume(pairs: pd.DataFrame) -> pd.DataFrame:
    """For each band of observed trips and for all: the `pairs`, their totals and their `rmse`.

    That is the root mean square error as a share of the mean observed flow (%RMSE). Pairs with
    fewer trips than the first band are left out.
    """
    pairs = pairs[pairs["observed"] >= VOLUMES[0]]
    labels = [
        *(f"{low:,} to under {high:,}" for low, high in pairwise(VOLUMES)),
        f"{VOLUMES[-1]:,} or more",
    ]
    band = pd.cut(pairs["observed"], [*VOLUMES, np.inf], right=False, labels=labels)
    terms = pairs[["observed", "modelled"]].assign(
        pairs=1, squares=(pairs["modelled"] - pairs["observed"]) ** 2
    )
    sums = terms.groupby(band).sum().rename(index=str)
    sums.loc[f"All with {VOLUMES[0]} or more"] = terms.sum()
    return sums.assign(rmse=np.sqrt(sums.pop("squares") * sums["pairs"]) / sums["observed"])


def trip_lengths(pairs: pd.DataFrame) -> pd.DataFrame:
    """The `observed` and `modelled` shares of the moves, in bands of cost from `low` to `high`.

    The bands are of equal width up to the length that 99% of observed moves are within. The last
    also takes all longer ones.
    """
    moves = _moves(pairs)
    cost, longest = moves["cost"].to_numpy(), 0.0
    if moves["observed"].any():
        longest = np.quantile(cost, 0.99, weights=moves["observed"], method="inverted_cdf")
    edges = np.linspace(0, longest, N_LENGTHS + 1)
    band = np.searchsorted(edges[1:-1], cost)
    trips = pd.DataFrame(
        {name: np.bincount(band, moves[name], N_LENGTHS) for name in ("observed", "modelled")}
    )
    return (trips / trips.sum()).assign(low=edges[:-1], high=edges[1:])


def _moves(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs[pairs["origin"] != pairs["destination"]]


def _common_part(table: pd.DataFrame) -> float:
    return common_part(table["observed"].to_numpy(), table["modelled"].to_numpy())
