"""First visits as a question of their own, answered from any model's ordinary probabilities.

People mostly return, so a new place is seldom among a model's first choices. Two things can still
be asked: how likely the next place is to be new, and which of the unvisited places it would be.
"""

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.dataset import Sequences
from mobility_core.evaluation.metrics import calibration, calibration_error, mean_scores
from mobility_core.models.base import BLOCK_ENTRIES

NEW_PLACE = "new place"


def new_place_outcomes(
    log_probabilities: Floats, row: Ints, sequences: Sequences, targets: Ints
) -> dict[str, Floats | Ints]:
    """What each target's `row` of (questions, cells) gives to the cells of its history.

    chance_of_new                 the probability that is left for all other cells
    visited_ahead, visited_tied   how many of them are ranked above the target, and level with it
    """
    found = []
    n_batches = sequences.n_visited(targets - 1).sum() // BLOCK_ENTRIES + 1
    for some in np.array_split(np.arange(len(targets)), n_batches):
        target, cell = sequences.visited(targets[some] - 1)
        visited = log_probabilities[row[some][target], cell]
        own = log_probabilities[row[some], sequences.cell[targets[some]]][target]
        terms = np.exp(visited, dtype=float), visited > own, visited == own
        found.append([sum_by(target, each, len(some)) for each in terms])
    returning, ahead, tied = np.concatenate(found, axis=1)
    return {
        "chance_of_new": (1 - returning).clip(0),
        "visited_ahead": ahead.astype(int),
        "visited_tied": tied.astype(int),
    }


def among_new_places(results: pd.DataFrame) -> pd.DataFrame:
    """The first visits of `evaluate`'s table, ranked among the places new to the person.

    Only `rank`, `ahead` and `tied` change. `leaderboard` and `paired_difference` take the result.
    """
    new = results[results["kind"] == NEW_PLACE]
    ahead, tied = new["ahead"] - new["visited_ahead"], new["tied"] - new["visited_tied"]
    return new.assign(ahead=ahead, tied=tied, rank=ahead + (tied + 1) / 2)


def new_place_reliability(results: pd.DataFrame) -> pd.DataFrame:
    """As `reliability`, for the chance that the next place is new, and how often it was."""
    return calibration(results, results["chance_of_new"], results["kind"] == NEW_PLACE)


def first_visit_scores(results: pd.DataFrame) -> dict[str, float]:
    """Recall@10 on first visits, among all places and among new ones, and the chance's error."""
    return {
        "first_visit_recall@10": mean_scores(results[results["kind"] == NEW_PLACE])["recall@10"],
        "new_place_recall@10": mean_scores(among_new_places(results))["recall@10"],
        "new_place_calibration_error": calibration_error(new_place_reliability(results)),
    }
