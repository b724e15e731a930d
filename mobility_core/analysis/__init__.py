"""Answers from fitted models, as DataFrames.

Give a place by its name or id, as text, and a time between check-ins as a duration such as "2h".
Tables of cells are indexed by cell number, and a whole number is taken for one of those.
"""

from mobility_core.analysis.affinity import affinity_pairs, extremes, tie_guesses, ties
from mobility_core.analysis.effects import attribute_effects
from mobility_core.analysis.explanation import Additive, arrivals_at, departures_from, explain
from mobility_core.analysis.factors import affinities, desirability, distance_cost
from mobility_core.analysis.observed import (
    observed_from,
    observed_moves,
    observed_to,
    popularity,
    top_flows,
    typical_intervals,
)
from mobility_core.analysis.prediction import (
    if_moving,
    likely_cells,
    new_places,
    predict,
    where_next,
)
from mobility_core.analysis.regionalisation.regions import Regions, regions
from mobility_core.analysis.residents import time_shares
from mobility_core.analysis.scenarios.backtest import new_zone_scores
from mobility_core.analysis.scenarios.baseline import Baseline
from mobility_core.analysis.scenarios.forecast import Forecast, compare_forecasts
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.analysis.scenarios.what_if import what_if, what_if_people
from mobility_core.analysis.search import find_cell
from mobility_core.analysis.simulation import Simulation, simulate
from mobility_core.analysis.slices import changed_areas, contrast, travel_summary
from mobility_core.analysis.types import memberships, traveller_types
from mobility_core.analysis.uncertainty import LEVEL, RESAMPLES, consensus, margins
from mobility_core.dataset.measures import agreement
from mobility_core.flows.trimming import MIN_PEOPLE

__all__ = [
    "LEVEL",
    "MIN_PEOPLE",
    "RESAMPLES",
    "Additive",
    "Baseline",
    "Forecast",
    "Regions",
    "Scenario",
    "Simulation",
    "affinities",
    "affinity_pairs",
    "agreement",
    "arrivals_at",
    "attribute_effects",
    "changed_areas",
    "compare_forecasts",
    "consensus",
    "contrast",
    "departures_from",
    "desirability",
    "distance_cost",
    "explain",
    "extremes",
    "find_cell",
    "if_moving",
    "likely_cells",
    "margins",
    "memberships",
    "new_places",
    "new_zone_scores",
    "observed_from",
    "observed_moves",
    "observed_to",
    "popularity",
    "predict",
    "regions",
    "simulate",
    "tie_guesses",
    "ties",
    "time_shares",
    "top_flows",
    "travel_summary",
    "traveller_types",
    "typical_intervals",
    "what_if",
    "what_if_people",
    "where_next",
]
