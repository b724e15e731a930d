"""Every score, from the log-probabilities that a model gave."""

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints

# A model that rules out what then happens would score an infinite loss.
PROBABILITY_FLOOR = 1e-9
CUTOFFS = (1, 5, 10, 15)


def outcomes(log_probabilities: Floats, truth: Ints) -> pd.DataFrame:
    """How each true cell fared in its row of (targets, cells).

    `ahead` counts the cells ranked above it, and `tied` those level with it, itself included.
    """
    given = log_probabilities[np.arange(len(truth)), truth]
    return pd.DataFrame(
        {
            "log_probability": np.maximum(given, np.log(PROBABILITY_FLOOR), dtype=float),
            "ahead": np.count_nonzero(log_probabilities > given[:, None], axis=1),
            "tied": np.count_nonzero(log_probabilities == given[:, None], axis=1),
        }
    )


def target_scores(outcomes: pd.DataFrame) -> pd.DataFrame:
    """A column per metric and a row per target. A tie gets its mean over the ranks it spans."""
    ahead, tied = outcomes["ahead"].to_numpy(), outcomes["tied"].to_numpy()

    def expected(gain_by_rank: Floats) -> Floats:
        total = np.r_[0, np.cumsum(gain_by_rank)]
        return (total.take(ahead + tied, mode="clip") - total.take(ahead, mode="clip")) / tied

    scores = {"nll": -outcomes["log_probability"].to_numpy()}
    scores |= {f"recall@{k}": expected(np.ones(k)) for k in CUTOFFS}
    scores |= {f"ndcg@{k}": expected(1 / np.log2(np.arange(k) + 2)) for k in CUTOFFS[1:]}
    return pd.DataFrame(scores, index=outcomes.index)
