"""The metrics, computed from the log-probabilities that a model gave."""

import math

import numpy as np
import pandas as pd

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.flows.scores import common_part
from mobility_core.models.base import BLOCK_ENTRIES
from mobility_core.space.cells import Cells

# Without a floor, one target that the model thought impossible would make its loss infinite.
PROBABILITY_FLOOR = 1e-9
CUTOFFS = (1, 5, 10, 15, 20)
CONFIDENCE_BINS = 10
LOWER_IS_BETTER = frozenset({"nll", "error_km", "calibration_error"})

# What tables call each score.
FLOW_LABELS = {
    "cpc": "CPC",
    "cpc_without_stays": "CPC without stays",
    "length_overlap": "Overlap of trip lengths",
    "mean_length": "Mean length",
    "observed_mean_length": "Observed",
}
LABELS = {
    "nll": "NLL",
    **{f"recall@{k}": f"Recall@{k}" for k in CUTOFFS},
    **{f"ndcg@{k}": f"NDCG@{k}" for k in CUTOFFS},
    "mrr": "MRR",
    "new_place_recall@10": "Recall@10 among new places",
    **FLOW_LABELS,
}


def outcomes(
    log_probabilities: Floats, row: Ints, truth: Ints, cells: Cells
) -> dict[str, Floats | Ints]:
    """How the model rated each target's true cell.

    `log_probabilities` is (queries, cells), and `row` gives each target's row in it. Targets may
    share a row. Besides the true cell's `log_probability`, the result has:

    ahead, tied  how many cells rank above the true cell, and tie with it (itself included)
    confidence   the probability of the model's first choice
    error_km     the distance from the first choice to the true cell, averaged over tied choices
    """
    given, best = log_probabilities[row, truth], log_probabilities.max(axis=1)
    pairs, pair = np.unique(row * len(cells) + truth, return_inverse=True)
    found = []
    for batch in np.array_split(pairs, math.ceil(len(pairs) * len(cells) / BLOCK_ENTRIES)):
        own_row, cell = np.divmod(batch, len(cells))
        rivals, own = log_probabilities[own_row], log_probabilities[own_row, cell, None]
        target, first = np.divmod(np.flatnonzero(rivals == best[own_row, None]), len(cells))
        missed_km = np.bincount(target, cells.distance_km(first, cell[target]))
        found.append((_count(rivals > own), _count(rivals == own), missed_km / np.bincount(target)))
    ahead, tied, error_km = (np.concatenate(each)[pair] for each in zip(*found, strict=True))
    return {
        "log_probability": np.maximum(given, np.log(PROBABILITY_FLOOR), dtype=float),
        "ahead": ahead,
        "tied": tied,
        "confidence": np.exp(best[row], dtype=float),
        "error_km": error_km,
    }


def _count(flags: Bools) -> Ints:
    """Count the true values in each row. This is several times as fast as `count_nonzero`."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=np.int64)


def target_scores(results: pd.DataFrame) -> pd.DataFrame:
    """A column per metric and a row per target. A tie scores the mean over the tied ranks."""
    ahead, tied = results["ahead"].to_numpy(), results["tied"].to_numpy()

    def expected(gain_by_rank: Floats) -> Floats:
        total = np.r_[0, np.cumsum(gain_by_rank)]
        return (total.take(ahead + tied, mode="clip") - total.take(ahead, mode="clip")) / tied

    scores = {"nll": -results["log_probability"].to_numpy()}
    scores |= {f"recall@{k}": expected(np.ones(k)) for k in CUTOFFS}
    scores |= {f"ndcg@{k}": expected(1 / np.log2(np.arange(k) + 2)) for k in CUTOFFS}
    scores["mrr"] = expected(1 / (np.arange((ahead + tied).max(initial=0)) + 1))
    scores["error_km"] = results["error_km"].to_numpy()
    return pd.DataFrame(scores, index=results.index)


def trips_of(results: pd.DataFrame) -> pd.Series:
    """Each target's weight in a mean: its number of trips in a table of counts, or else 1."""
    return pd.Series(results.get("trips", 1), results.index)


def mean_scores(results: pd.DataFrame) -> pd.Series:
    """Each of `target_scores`, pooled over the targets."""
    return trips_of(results) @ target_scores(results) / trips_of(results).sum()


def group_means(values: pd.DataFrame, trips: pd.Series, group: pd.Series) -> pd.DataFrame:
    """A row per group of targets: the mean of their `values`, and the number of `targets`."""
    totals = trips.groupby(group).sum()
    means = values.mul(trips, axis=0).groupby(group).sum().div(totals, axis=0)
    return means.assign(targets=totals)


def mean_nll(results: pd.DataFrame) -> float:
    """The mean negative log-likelihood of the table from `evaluate`, in nats. Lower is better."""
    return float(mean_scores(results)["nll"])


def reliability(results: pd.DataFrame) -> pd.DataFrame:
    """A calibration table, from that of `evaluate`: is the first choice right as often as claimed?

    A row per tenth of probability, with the mean `confidence` (the probability given to the first
    choice), the `accuracy` (how often it was right) and the number of `targets`.
    """
    return calibration(results, results["confidence"], target_scores(results)["recall@1"])


def calibration(results: pd.DataFrame, chance: pd.Series, happened: pd.Series) -> pd.DataFrame:
    """The table of `reliability`, for any event with a stated `chance` at each target."""
    tenth = np.minimum(chance * CONFIDENCE_BINS // 1, CONFIDENCE_BINS - 1)
    values = pd.DataFrame({"confidence": chance, "accuracy": happened})
    return group_means(values, trips_of(results), tenth.rename(None))


def calibration_error(bins: pd.DataFrame) -> float:
    """The expected calibration error, of a table from `calibration`."""
    return float(np.average((bins["confidence"] - bins["accuracy"]).abs(), weights=bins["targets"]))


def overall_scores(results: pd.DataFrame) -> dict[str, float]:
    """The metrics that are defined only for the whole set of targets, and not per person."""
    observed = trips_of(results)
    matched = observed * results["flow_overlap"]
    # The model sends as many trips as were observed. Those that match none get one extra entry.
    modelled = np.r_[matched, observed.sum() - matched.sum()]
    return {
        "cpc": common_part(np.r_[observed, 0], modelled),
        "calibration_error": calibration_error(reliability(results)),
    }
