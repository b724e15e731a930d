"""Answers from fitted models, as DataFrames. Tables of cells are indexed by cell number."""

from mobility_core.analysis.factors import (
    affinities,
    affinity_pairs,
    desirability,
    distance_cost,
    traveller_types,
)
from mobility_core.analysis.observed import (
    WELL_OBSERVED,
    observed_from,
    observed_moves,
    popularity,
    travellers,
)
from mobility_core.analysis.prediction import if_moving, predict, where_next
from mobility_core.analysis.search import find_cell

__all__ = [
    "WELL_OBSERVED",
    "affinities",
    "affinity_pairs",
    "desirability",
    "distance_cost",
    "find_cell",
    "if_moving",
    "observed_from",
    "observed_moves",
    "popularity",
    "predict",
    "traveller_types",
    "travellers",
    "where_next",
]
