"""The only place where a metric is computed."""

from mobility_core.evaluation.metrics import PROBABILITY_FLOOR
from mobility_core.evaluation.scoring import evaluate, held_out_queries, summarise

__all__ = ["PROBABILITY_FLOOR", "evaluate", "held_out_queries", "summarise"]
