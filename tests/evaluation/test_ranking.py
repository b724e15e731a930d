import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.evaluation import leaderboard, paired_difference, summarise
from tests.making import checkins, quick_fit


def results(users, losses):
    rows = {"user": users, "log_probability": -np.asarray(losses, float)}
    return pd.DataFrame(rows).assign(ahead=0, tied=1, error_km=0)


def nll_rows(board):
    return board[board["metric"] == "nll"].set_index("model")


def test_pairing_detects_a_small_steady_gap_but_not_noise():
    random = np.random.default_rng(0)
    users, losses = np.arange(200), random.uniform(1, 9, 200)
    noise = np.tile([1.0, -1.0], 100) + 0.02
    models = {"steady": losses + 0.01, "base": losses, "noisy": losses + noise}
    board = nll_rows(leaderboard({name: results(users, each) for name, each in models.items()}))
    assert board["verdict"].to_dict() == {
        "base": "best",
        "steady": "worse",
        "noisy": "no detectable difference",
    }
    width = board["high"]["base"] - board["low"]["base"]
    assert width == pytest.approx(2 * 1.96 * losses.std() / np.sqrt(200), rel=0.1)


def test_one_persons_many_targets_are_not_taken_as_independent():
    users = np.r_[np.zeros(1000), 1:10]
    difference = paired_difference(results(users, users == 0), results(users, 0.1 * (users > 0)))
    assert difference.low < 0 < difference.value


def test_pooled_and_per_person_means_by_hand():
    one = {"model": results(list("aaab"), [1, 1, 1, 5])}
    assert nll_rows(leaderboard(one))["value"].item() == 2
    assert nll_rows(leaderboard(one, "per-person"))["value"].item() == 3
    assert nll_rows(leaderboard(one))["low"].isna().all()


@pytest.fixture(scope="module")
def noise():
    random = np.random.default_rng(0)
    people = {f"p{n}": list(enumerate(random.integers(20, size=100))) for n in range(60)}
    return mc.Dataset(checkins(**people), cell_km=1, protocol="future")


@pytest.mark.parametrize("name", list(mc.MODELS))
def test_no_model_beats_chance_on_random_checkins(noise, name):
    model = quick_fit(name, noise)
    scores = summarise(model, mc.evaluate(model, noise, elapsed_known=True))
    assert scores["nll"] > np.log(20) - 0.005
    assert scores["recall@5"] < 0.25 + 3 * np.sqrt(0.25 * 0.75 / 1200)


def test_the_papers_ordering_holds_on_the_world_sample(world):
    names = ["cluster", "affinity", "latent", "regularized-histogram", "histogram"]
    scores = mc.compare(names, mc.Dataset(world.checkins, protocol="people"))
    assert scores["nll"].is_monotonic_increasing
