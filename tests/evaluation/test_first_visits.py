"""The chance that the next place is new, and the ranking among new places."""

import json

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis, evaluation
from mobility_core.cli import main
from mobility_core.dataset import Part
from mobility_core.evaluation import first_visits
from tests.making import checkins, hourly, quick_fit

N_PLACES = 60


def exploring(n_visited):
    """The planted chance of a new place falls as people know more (Song and others, 2010)."""
    return 0.9 * n_visited**-0.4


@pytest.fixture(scope="module")
def explorers():
    random, people = np.random.default_rng(0), {}
    for person in range(300):
        places = [random.integers(N_PLACES)]
        for _ in range(random.integers(3, 40)):
            is_new = random.random() < exploring(len(set(places)))
            places.append(
                random.choice(np.setdiff1d(range(N_PLACES), places) if is_new else places)
            )
        people[f"p{person}"] = hourly(*places)
    return mc.Dataset(checkins(**people), cell_km=1, protocol="people")


class Planted(mc.Model):
    def _fit(self, data, progress):
        pass

    def _scorer(self, queries):
        def chances(row):
            history = queries.sequences.cell[queries.sequences.first[row] : row + 1]
            visits = np.bincount(history, minlength=N_PLACES)
            n = np.count_nonzero(visits)
            returns = (1 - exploring(n)) * visits / len(history)
            return np.where(visits, returns, exploring(n) / (N_PLACES - n))

        return lambda run: np.log([chances(row) for row in queries.rows[run]])


def test_the_planted_chance_is_recovered_and_found_calibrated(explorers):
    results = mc.evaluate(Planted().fit(explorers), explorers)
    n_visited = explorers.sequences.n_visited(results["row"].to_numpy() - 1)
    assert results["chance_of_new"].to_numpy() == pytest.approx(exploring(n_visited))
    scores = evaluation.first_visit_scores(results)
    assert scores["new_place_calibration_error"] < 0.04
    # The new places all tie, so the ranking among them is no better than chance.
    chance = 10 / (N_PLACES - n_visited[results["kind"] == "new place"])
    assert scores["new_place_recall@10"] == pytest.approx(chance.mean())


def test_a_fitted_model_is_calibrated_only_if_it_reads_the_history(explorers):
    models = mc.MODELS["fusion"].create(max_steps=60), mc.MODELS["markov"].create()
    reading, ignoring = (
        evaluation.first_visit_scores(mc.evaluate(model.fit(explorers), explorers))
        for model in models
    )
    assert reading["new_place_calibration_error"] < 0.06
    assert ignoring["new_place_calibration_error"] > 0.2


@pytest.mark.parametrize("name", ["stay", "gravity", "personal-mix"])
def test_the_scores_match_a_plain_count(town, name, monkeypatch):
    monkeypatch.setattr(first_visits, "BLOCK_ENTRIES", 100)
    model, sequences = quick_fit(name, town), town.sequences
    chances = np.exp(model.log_probabilities(evaluation.held_out_queries(town)), dtype=float)
    totals, ranks = [], []
    for row, own in zip(town.targets(Part.TEST), chances, strict=True):
        unvisited = pd.Series(own).drop(sequences.cell[sequences.first[row] : row])
        totals.append(unvisited.sum())
        if sequences.cell[row] in unvisited:
            ranks.append(unvisited.rank(ascending=False)[sequences.cell[row]])
    results = mc.evaluate(model, town)
    assert results["chance_of_new"].tolist() == pytest.approx(totals, abs=1e-5)
    assert evaluation.among_new_places(results)["rank"].tolist() == ranks != []


def test_new_places_leave_out_those_of_the_history(town):
    model = quick_fit("gravity", town)
    query = mc.Queries.after(mc.Sequences.of_one([3, 8, 5, 9], [0, 60, 120, 180]), 2)
    table, every = analysis.new_places(model, query), analysis.where_next(model, query)
    assert set(every.index) - set(table.index) == {3, 8, 5}
    assert table["probability"].sum() == pytest.approx(1 - every["probability"][[3, 8, 5]].sum())
    assert table["if_new"].sum() == pytest.approx(1)
    assert table["if_new"].is_monotonic_decreasing


def test_compare_gives_the_score_with_its_interval(town_file, capsys):
    assert main(["compare", str(town_file), "--by-place", "--models", "gravity", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["models"]["gravity"]
    recall = scores["among_new_places"]["recall@10"]
    assert recall["value"] == pytest.approx(scores["new_place_recall@10"])
    assert recall["low"] < recall["value"] < recall["high"]
    assert recall["value"] >= scores["first_visit_recall@10"]
