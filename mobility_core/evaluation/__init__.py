"""Scores of how well a model predicts held-out rows."""

from mobility_core.evaluation.first_visits import (
    among_new_places,
    first_visit_scores,
    new_place_reliability,
)
from mobility_core.evaluation.flows import held_out_flows
from mobility_core.evaluation.metrics import PROBABILITY_FLOOR, mean_nll, reliability
from mobility_core.evaluation.ranking import breakdown, leaderboard, paired_difference
from mobility_core.evaluation.scoring import evaluate, held_out_queries, summarise
from mobility_core.flows.scores import flow_scores, trip_lengths

__all__ = [
    "PROBABILITY_FLOOR",
    "among_new_places",
    "breakdown",
    "evaluate",
    "first_visit_scores",
    "flow_scores",
    "held_out_flows",
    "held_out_queries",
    "leaderboard",
    "mean_nll",
    "new_place_reliability",
    "paired_difference",
    "reliability",
    "summarise",
    "trip_lengths",
]
