from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.evaluation import PROBABILITY_FLOOR, breakdown, summarise
from mobility_core.evaluation.metrics import outcomes, overall_scores, target_scores
from mobility_core.space.cells import Cells
from mobility_core.space.grids import BoxGrid
from mobility_core.space.sphere import KM_PER_DEGREE
from tests.making import checkins, hourly


def score(chances, truth):
    """Cells lie a degree apart along the equator."""
    cells = Cells(BoxGrid(1, 20, -1, 0, 1, 20), np.arange(len(chances)))
    with np.errstate(divide="ignore"):
        results = pd.DataFrame(outcomes(np.log([chances]), np.array([0]), np.array([truth]), cells))
    return target_scores(results).iloc[0]


def test_third_place_by_hand():
    scores = score([0.5, 0.2, 0.3], truth=1)
    assert scores[["nll", "recall@1", "recall@5", "ndcg@5", "mrr"]].tolist() == pytest.approx(
        [np.log(5), 0, 1, 1 / 2, 1 / 3]
    )
    assert scores["error_km"] == pytest.approx(KM_PER_DEGREE)


def test_a_tie_across_the_cutoff_gets_its_expected_score():
    scores = score([0.3, 0.2, 0.1] + [0.05] * 8, truth=6)  # ranks 4 to 11
    assert scores.filter(like="recall").tolist() == [0, 2 / 8, 7 / 8, 1, 1]
    assert scores["ndcg@5"] == pytest.approx((1 / np.log2(5) + 1 / np.log2(6)) / 8)
    assert scores["mrr"] == pytest.approx(np.mean(1 / np.arange(4, 12)))


def test_a_tie_for_first_shares_the_hit_and_averages_the_error():
    scores = score([0.4, 0.1, 0.1, 0.4], truth=0)
    assert scores["recall@1"] == 0.5
    assert scores["error_km"] == pytest.approx(1.5 * KM_PER_DEGREE)


def test_an_impossible_outcome_costs_the_floor():
    assert score([1.0, 0.0], truth=1)["nll"] == pytest.approx(-np.log(PROBABILITY_FLOOR))


def test_calibration_error_by_hand():
    rows = {"confidence": [0.95, 0.95, 0.25, 0.25], "ahead": [0, 0, 0, 1], "tied": 1}
    results = pd.DataFrame(rows).assign(log_probability=0, error_km=0, flow_overlap=0)
    assert overall_scores(results)["calibration_error"] == pytest.approx((0.05 + 0.25) / 2)


def test_a_whole_evaluation_by_hand():
    """Training alternates between 0 and 1. The test goes 1 > 0 > 1 > 1 > 2."""
    data = mc.Dataset(checkins(a=hourly(*[0, 1] * 9, 1, 2)), 1, protocol="future")
    model = mc.fit("histogram", data)
    results = mc.evaluate(model, data)
    assert results["rank"].tolist() == [1, 1, 2.5, 2.5]
    assert results["kind"].tolist() == ["return", "return", "stay", "new place"]
    assert results["cell"].tolist() == data.cells.ids[[0, 1, 1, 2]].tolist()
    assert results["time"].dt.hour.tolist() == results["history"].tolist() == [16, 17, 18, 19]
    # Predicted: three from 1 to 0, and one from 0 to 1. One of each really happened.
    assert summarise(model, results)["cpc"] == pytest.approx(2 * 2 / (4 + 4))
    by_kind = breakdown({"histogram": results}, "kind").set_index("group")
    assert by_kind["recall@1"].to_dict() == {"stay": 0, "return": 1, "new place": 0}


@pytest.mark.parametrize("known", [False, True])
def test_asking_each_question_once_changes_no_outcome(town, known, monkeypatch):
    model = mc.MODELS["regularized-histogram"].create().fit(town)
    shared = mc.evaluate(model, town, elapsed_known=known)
    name = "regularized-histogram"
    monkeypatch.setitem(mc.MODELS, name, replace(mc.MODELS[name], uses_history=True))
    pd.testing.assert_frame_equal(mc.evaluate(model, town, elapsed_known=known), shared)
