"""Scores for visits to places that are new to a person, from any model's ordinary probabilities.

People mostly return to places, so a new one is seldom among a model's first choices. These scores
ask two separate questions: how likely is the next place to be new, and if it is, which will it be?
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
    """How the model rated the cells that each target's person had already visited.

    `log_probabilities` is (queries, cells), and `row` gives each target's row in it. Returns:

    chance_of_new                 the total probability of all the cells not yet visited
    visited_ahead, visited_tied   how many visited cells rank above the target, and tie with it
    """
    found = []
    n_batches = sequences.n_visited(targets - 1).sum() // BLOCK_ENTRIES + 1
    for batch in np.array_split(np.arange(len(targets)), n_batches):
        target, cell = sequences.visited(targets[batch] - 1)
        visited = log_probabilities[row[batch][target], cell]
        own = log_probabilities[row[batch], sequences.cell[targets[batch]]][target]
        terms = np.exp(visited, dtype=float), visited > own, visited == own
        found.append([sum_by(target, each, len(batch)) for each in terms])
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
    """A calibration table like `reliability`, for the probability that the next place is new."""
    return calibration(results, results["chance_of_new"], results["kind"] == NEW_PLACE)


def first_visit_scores(results: pd.DataFrame) -> dict[str, float]:
    """Recall@10 on first visits, among all and among new places, and the calibration error."""
    return {
        "first_visit_recall@10": mean_scores(results[results["kind"] == NEW_PLACE])["recall@10"],
        "new_place_recall@10": mean_scores(among_new_places(results))["recall@10"],
        "new_place_calibration_error": calibration_error(new_place_reliability(results)),
    }
