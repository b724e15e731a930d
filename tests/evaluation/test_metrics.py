import numpy as np
import pytest

import mobility_core as mc
from mobility_core.evaluation import PROBABILITY_FLOOR
from mobility_core.evaluation.metrics import outcomes, target_scores
from tests.making import checkins, hourly


def score(chances, truth):
    with np.errstate(divide="ignore"):
        return target_scores(outcomes(np.log([chances]), np.array([truth]))).iloc[0]


def test_third_place_by_hand():
    scores = score([0.5, 0.2, 0.3], truth=1)
    assert scores[["nll", "recall@1", "recall@5", "ndcg@5"]].tolist() == pytest.approx(
        [np.log(5), 0, 1, 0.5]
    )


def test_a_tie_across_the_cutoff_gets_its_expected_score():
    scores = score([0.3, 0.2, 0.1] + [0.05] * 8, truth=6)  # ranks 4 to 11
    assert scores[["recall@1", "recall@5", "recall@10", "recall@15"]].tolist() == [
        0,
        2 / 8,
        7 / 8,
        1,
    ]
    assert scores["ndcg@5"] == pytest.approx((1 / np.log2(5) + 1 / np.log2(6)) / 8)


def test_an_impossible_outcome_costs_the_floor():
    assert score([1.0, 0.0], truth=1)["nll"] == pytest.approx(-np.log(PROBABILITY_FLOOR))


def test_evaluation_lists_each_target_with_its_rank():
    data = mc.Dataset(checkins(a=hourly(0, 1, 0, 1, 0, 1, 0, 1, 0, 2)), 1, protocol="future")
    results = mc.evaluate(mc.fit("histogram", data), data)
    assert results["rank"].tolist() == [1, 2.5]
    assert results["cell"].tolist() == data.cells.ids[[0, 2]].tolist()
    assert results["time"].dt.hour.tolist() == [8, 9]


def test_the_papers_ordering_holds_on_the_world_sample(world):
    names = ["cluster", "affinity", "latent", "regularized-histogram", "histogram"]
    scores = mc.compare(names, mc.Dataset(world.checkins, protocol="people"))
    assert scores["nll"].is_monotonic_increasing
