from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mobility_core as mc
from mobility_core import Queries, Sequences
from mobility_core.analysis.sets import likely_sets
from mobility_core.errors import InputError
from mobility_core.evaluation import evaluate, held_out_queries
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.crowd import USAGE, Crowd
from mobility_core.models.fusion.fusion import Fusion
from mobility_core.models.fusion.history import History, Window
from mobility_core.models.fusion.kernels import DistanceKernels
from mobility_core.models.fusion.training import STARTING_WEIGHTS
from tests.making import START, checkins, hourly, quick_fit


@pytest.fixture(scope="module")
def model(town):
    return Fusion(max_steps=40).fit(town)


def nll(model, data):
    return -evaluate(model, data)["log_probability"].mean()


def test_the_terms_add_up_to_the_log_probabilities(model, town):
    queries = held_out_queries(town)
    terms = model.terms(queries)
    assert list(terms) == [
        *("distance", "desirability", "affinity", "kind of place", "similar people"),
        *("habits", "context", "exploration"),
    ]
    assert_allclose(sum(terms.values()), model.log_probabilities(queries), atol=1e-5)
    assert_allclose(terms["desirability"].mean(axis=1), 0, atol=1e-5)


def test_context_speaks_of_cells_in_the_history_and_exploration_of_the_others(model, town):
    history = Sequences.of_one([3, 5, 3, 8], town.domain.end_s + 3600 * np.arange(4))
    terms = model.terms(Queries.after(history, 2))
    assert_array_equal(np.flatnonzero(terms["context"]), [3, 5])
    assert_array_equal(np.flatnonzero(terms["exploration"] == 0), [3, 5])


def test_it_beats_the_models_that_ignore_the_person(model, town):
    assert nll(model, town) < min(nll(quick_fit(name, town), town) for name in ("markov", "latent"))


def test_a_strangers_new_check_ins_count_without_a_refit(model, town):
    history = Sequences.of_one([3, 20] * 5, town.domain.end_s + 12 * 3600 * np.arange(10))
    first, later = model.log_probabilities(Queries.after(history, [0, 8]))[:, 20]
    assert later > first + np.log(5)


def test_it_learns_a_round_that_takes_two_steps_of_memory():
    # Each person goes hub, a, hub, b with places of their own, so only context can tell a from b.
    people = {f"p{n}": hourly(*[0, 1 + n, 0, 21 + n] * 10) for n in range(20)}
    data = mc.Dataset(checkins(**people), cell_km=1, protocol="people")
    results = evaluate(Fusion(max_steps=40).fit(data), data)
    assert (results["rank"][results["history"] > 8] == 1).all()


def test_a_saved_model_holds_no_ids(model, town):
    learned = [value for value in model.learned().values() if isinstance(value, dict)]
    [texts] = [each for named in learned for each in named.values() if each.dtype.kind not in "fi"]
    assert set(texts) <= set(town.categories)


def test_the_crowd_leaves_out_whoever_asks():
    data = mc.Dataset(checkins(a=hourly(0, 1, 0, 1), b=hourly(0, 2)), cell_km=1)
    returns = np.array([0, 0, 1, 1, 0, 0], bool)
    crowd = Crowd.count(data.sequences, DistanceKernels(data.cells).neighbours, returns)
    users, due_s = np.array(["a", "b", "new"]), np.full(3, data.sequences.local_s[3])
    maps = crowd.maps(users, np.zeros(3, int), np.zeros(3), due_s, Candidates.every(3, 3))
    visitors, onward = np.expm1(maps[:, 0]) / 2, np.expm1(maps[:, 2]) / 2
    assert_allclose(visitors, [[1, 0, 1], [1, 1, 0], [2, 1, 1]], atol=1e-6)
    assert_allclose(onward, np.log1p([[0, 0, 1], [0, 2, 0], [0, 2, 1]]), atol=1e-6)
    for there_when_due_or_returning in np.expm1(maps[:, USAGE]).swapaxes(0, 1) / 2:
        assert_allclose(there_when_due_or_returning, np.log1p([[0, 0, 0], *2 * [[1, 1, 0]]]), 1e-6)


def test_a_window_holds_the_persons_latest_check_ins_only():
    data = mc.Dataset(checkins(a=hourly(0, 1, 2, 1, 3), b=hourly(3, 0)), cell_km=1)
    history = History(data.sequences, data.domain.rings, np.zeros(7, int))
    window = Window(history, np.array([3, 5]), np.full(2, np.nan), window=3)
    assert_array_equal(window.past, [3, 2, 1, 5])
    assert_array_equal(window.place_cell, [1, 2, 3])
    assert_array_equal(window.visits, [2, 1, 1])


def test_extreme_waits_and_times_still_give_a_distribution(model, town):
    history = Sequences.of_one([3, 3, 5], [-1e9, -1e9, 4e9])
    for elapsed_s in (0, 1e12):
        rows = np.exp(model.log_probabilities(Queries.after(history, [0, 1, 2], elapsed_s)))
        assert_allclose(rows.sum(axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize("setting", [{"window": 0}, {"max_steps": -1}])
def test_a_setting_that_is_too_low_is_refused(model, setting):
    with pytest.raises(InputError, match="at least"):
        replace(model, **setting)


def test_with_no_steps_the_starting_weights_beat_the_count_models(town):
    model = Fusion(max_steps=0).fit(town)
    with np.load(STARTING_WEIGHTS) as start:
        assert {name for name in model.weights_ if not name.startswith("traits.")} == set(start)
        for name, weights in start.items():
            assert_array_equal(model.weights_[name], weights)
    assert nll(model, town) < nll(quick_fit("personal-mix", town), town)


def test_a_fit_learns_traits_of_the_categories(model):
    assert np.abs(model.weights_["traits.table"]).max() > 0.01


def test_a_weighted_sample_of_cells_sums_to_the_whole_on_average():
    random = np.random.default_rng(0)
    values, appeal = random.random(2000), random.lognormal(size=(2, 2000)).astype(np.float32)
    needed, sums = (np.array([0, 0, 1]), np.array([5, 1999, 7])), []
    for _ in range(300):
        sample = Candidates.sample(appeal, needed, random)
        column = sample.column[needed]
        assert_array_equal(sample.cell[needed[0], column], needed[1])
        assert_array_equal(sample.log_weight[needed[0], column], 0)
        sums.append((values[sample.cell] * np.exp(sample.log_weight)).sum(axis=1))
    assert len(sample) < 300
    assert_allclose(np.mean(sums, axis=0), values.sum(), rtol=0.025)


def at_venues(visits, category, **settings):
    """Each person's list of venues, visited three hours apart. All share one address."""
    rows = [
        (
            f"p{person}",
            START + pd.Timedelta(hours=3 * step),
            1.0,
            2.0,
            f"v{venue:03}",
            category(venue),
        )
        for person, venues in enumerate(visits)
        for step, venue in enumerate(venues)
    ]
    table = pd.DataFrame(rows, columns=["user", "time", "lat", "lon", "venue_id", "category"])
    return mc.Dataset(mc.read_checkins(table), by_place=True, **settings)


@pytest.mark.parametrize("planted", [True, False])
def test_kind_of_place_tells_which_category_follows_only_if_one_does(planted):
    random = np.random.default_rng(0)
    kinds = np.arange(24) % 3 if planted else random.integers(3, size=(40, 24))
    visits = 3 * random.integers(60, size=(40, 24)) + kinds
    data = at_venues(visits, lambda venue: ("gym", "cafe", "bar")[venue % 3], protocol="future")
    queries = held_out_queries(data)
    term = Fusion(max_steps=25).fit(data).terms(queries)["kind of place"]
    kind = np.array([int(name[1:]) % 3 for name in data.cells.ids])
    follows = kind == (kind[queries.sources, None] + 1) % 3
    lead = term[follows].mean() - term[~follows].mean()
    assert lead > 1 if planted else abs(lead) < 0.2


def test_similar_people_point_to_a_place_never_visited():
    # Two circles of equal size, each with ten venues of its own.
    random = np.random.default_rng(0)
    data = at_venues([10 * (n % 2) + random.permutation(10)[:6] for n in range(40)], lambda _: None)
    history = Sequences.of_one([0, 1, 2], data.domain.end_s + 3600 * np.arange(3))
    terms = Fusion(max_steps=0).fit(data).terms(Queries.after(history, 2))
    assert "kind of place" not in terms
    assert terms["similar people"][0, 3:10].min() > terms["similar people"][0, 10:].max()


@pytest.fixture(scope="module")
def with_a_new_venue():
    """A model of ten venues, the same with an eleventh in their midst, and their new numbers."""
    visits = np.random.default_rng(0).choice([0, 1, 2, 3, 4, 6, 7, 8, 9, 10], (30, 12))
    before, after = (
        at_venues(each, lambda venue: ("gym", "cafe")[venue % 2]) for each in (visits, [range(11)])
    )
    model, position = Fusion(max_steps=0).fit(before), after.cells.ids.get_indexer(before.cells.ids)
    return model, model.with_places(after.domain, position), position


def test_a_venue_that_is_new_since_the_fit_is_predicted_once_it_is_a_habit(
    with_a_new_venue, tmp_path
):
    _, extended, _ = with_a_new_venue
    hours = 24 * np.arange(21)[:, None] + [8, 18]
    query = Queries.after(Sequences.of_one([0, 5] * 21, 3600 * hours.ravel()), 40)
    assert np.exp(extended.log_probabilities(query)[0, 5]) > 0.7
    mc.save_model(extended, tmp_path / "model.npz")
    loaded = mc.load_model(tmp_path / "model.npz")
    assert_array_equal(loaded.log_probabilities(query), extended.log_probabilities(query))


def test_the_crowd_is_unchanged_by_a_new_venue(with_a_new_venue):
    model, extended, position = with_a_new_venue
    cells, times_s = np.array([1, 8, 6]), model.domain.end_s + 3600 * np.arange(3)
    before, after = (
        each._reader(Sequences.of_one(numbers, times_s, "p3")).ask(np.array([2]), np.ones(1))
        for each, numbers in ((model, cells), (extended, position[cells]))
    )
    for name in ("crowd", "peers"):
        assert_allclose(getattr(after, name)[..., position], getattr(before, name), atol=1e-6)
        assert not getattr(after, name)[..., 5].any()
    assert_array_equal(after.held[:, position], before.held)


def test_a_history_names_its_categories_in_any_order_or_not_at_all(model, town):
    own, rows = town.sequences, held_out_queries(town).rows
    names = np.r_[["A kind never seen"], own.categories]
    renumbered = replace(own, category=own.category + 1, categories=names)
    same, renumbered, unknown, unnamed = (
        model.log_probabilities(Queries.after(each, rows))
        for each in (
            own,
            renumbered,
            replace(renumbered, category=0 * own.category),
            replace(own, category=None),
        )
    )
    assert_array_equal(renumbered, same)
    assert_array_equal(unknown, unnamed)
    assert not np.allclose(unnamed, same)


@pytest.mark.parametrize(
    ("level", "cells"), [(0.1, [1]), (0.6, [1]), (0.7, [1, 2]), (0.85, [1, 2]), (0.95, [0, 1, 2])]
)
def test_a_set_comes_closest_to_its_level_and_is_never_empty(level, cells):
    [chosen] = likely_sets(np.log([[0.15, 0.5, 0.3, 0.05]]), level)
    assert_array_equal(np.flatnonzero(chosen), cells)


def test_sets_hold_their_level_on_average():
    chances = np.random.default_rng(0).dirichlet(np.full(30, 0.3), 2000)
    held = (chances * likely_sets(np.log(chances), 0.8)).sum(axis=1)
    assert held.mean() == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize("level", [0, 1, 80, np.nan])
def test_a_level_must_be_a_probability(level):
    with pytest.raises(InputError, match="between 0 and 1"):
        likely_sets(np.zeros((1, 1)), level)
