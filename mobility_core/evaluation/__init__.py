"""The only place where a metric is computed."""

from mobility_core.evaluation.flows import held_out_flows
from mobility_core.evaluation.metrics import PROBABILITY_FLOOR, mean_nll, reliability
from mobility_core.evaluation.ranking import breakdown, leaderboard, paired_difference
from mobility_core.evaluation.scoring import evaluate, held_out_queries, summarise
from mobility_core.flows.scores import flow_scores, trip_lengths

__all__ = [
    "PROBABILITY_FLOOR",
    "breakdown",
    "evaluate",
    "flow_scores",
    "held_out_flows",
    "held_out_queries",
    "leaderboard",
    "mean_nll",
    "paired_difference",
    "reliability",
    "summarise",
    "trip_lengths",
]
