"""Scores as planners give them: from whole tables of observed and expected flows."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from mobility_core.dataset import Dataset, Domain, Part
from mobility_core.evaluation.scoring import held_out_queries, refuse_leaks
from mobility_core.flows.balancing import balancing_factors
from mobility_core.models import Model
from mobility_core.models.counts.tables import flow_table

N_LENGTHS = 20


def held_out_flows(model: Model, data: Dataset, balanced: bool = False) -> pd.DataFrame:
    """A row per pair that starts in a held-out zone, for a model that was fitted on `data`.

    The columns are `origin` and `destination` (cell numbers), the `cost` or distance, and the
    `observed` and `modelled` trips. The model shares out each origin's observed total. If
    `balanced`, it is then scaled to each destination's observed total too.
    """
    held_out_queries(data)  # refuses if nothing is held out
    refuse_leaks(model, data, Part.TEST)
    observed = flow_table(data.transitions(Part.TEST), len(data.cells))
    origins = np.flatnonzero(observed.sum(axis=1))
    blocks = model.blocks(model.domain.ask(origins))
    chances = vstack([csr_array(np.exp(block)) for _, block in blocks], "csr", float)
    return flow_pairs(data.domain, origins, observed[origins], chances, balanced)


def flow_pairs(
    domain: Domain, origins: np.ndarray, observed: csr_array, chances: csr_array, balanced: bool
) -> pd.DataFrame:
    """The table of `held_out_flows`, from two tables of (origins, cells)."""
    arrivals = observed.sum(axis=0) if balanced else np.full(observed.shape[1], np.nan)
    a, b = balancing_factors(chances, observed.sum(axis=1), arrivals, 1e-5)
    pairs = (observed + 1j * chances).tocoo()  # one entry for each pair that either table has
    origin, destination = origins[pairs.row], pairs.col
    table = {
        "origin": origin,
        "destination": destination,
        "cost": domain.cost(origin, destination),
        "observed": pairs.data.real,
        "modelled": a[pairs.row] * pairs.data.imag * b[destination],
    }
    return pd.DataFrame(table)


def flow_scores(pairs: pd.DataFrame) -> dict[str, float]:
    """From `held_out_flows`. Lengths are of trips that leave their zone, in the unit of `cost`.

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
    both = table[["observed", "modelled"]].to_numpy()
    return float(2 * both.min(axis=1).sum() / both.sum()) if both.sum() > 0 else np.nan
