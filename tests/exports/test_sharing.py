"""A simulated town, with and without one more person who goes back and forth."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.exports import shareable
from tests.making import checkins, hourly, quick_fit, zones_file

QUIET = 14  # places 0 to 11 are busy, and only the commuter ever comes here
COMMUTES = {  # its two ends, and the hours between them
    "between busy places": (0, 11, 8),
    "to a quiet place": (0, QUIET, 8),
    "in one interval": (3, 4, 30),  # others travel this pair, but never so slowly
}


@cache
def town(commute=None):
    random, people = np.random.default_rng(0), {}
    for person in range(60):
        steps = random.choice([-3, -2, -1, 3, 2, 1, 0], 15, p=[0.02, 0.04, 0.24] * 2 + [0.4])
        places = np.abs((person + steps.cumsum() + 11) % 22 - 11)
        hours = random.choice([1, 8, 30], 15, p=[0.6, 0.36, 0.04]).cumsum()
        people[f"p{person}"] = list(zip(hours.tolist(), places.tolist(), strict=True))
    if commute:
        *ends, hours = COMMUTES[commute]
        people["commuter"] = [(n * hours, ends[n % 2]) for n in range(100)]
    return mc.Dataset(checkins(**people), grid=(1, 15), bounds=(0.5, 10, 0.509, 10.135))


@cache
def fitted(name, commute=None):
    return quick_fit(name, town(commute))


@pytest.mark.parametrize("name", ["affinity", "markov"])
def test_tables_of_a_place_pool_the_commute(name):
    data, model = town("between busy places"), fitted(name, "between busy places")
    for table in (
        analysis.where_next(model, model.domain.ask(0)),
        analysis.departures_from(model, data, 0),
        analysis.arrivals_at(model, data, 0),
    ):
        shared = shareable(table, data)
        assert 1 in shared.index
        assert 11 not in shared.index
        assert shared["probability"].sum() == pytest.approx(1, abs=1e-5)


def test_ties_and_distances_leave_out_the_commute():
    data, model = town("between busy places"), fitted("affinity", "between busy places")
    ties = analysis.affinities(model, 0)
    ties.attrs["source"] = 0
    assert shareable(ties, data).loc[[1, 11], ["to", "from"]].isna().sum(axis=1).tolist() == [0, 2]
    moves = shareable(analysis.observed_moves(data), data)
    assert (moves["origin"] - moves["destination"]).abs().max() <= 3
    costs = shareable(analysis.distance_cost(model, data), data)
    assert costs.query("distance_km > 5")[["rho", "implied", "observed"]].isna().all(axis=None)


def test_a_tie_that_few_travel_is_shared_only_if_it_is_weak():
    ties = pd.DataFrame({"origin": [0, 1], "affinity": [2, -2], "expected": 9.0, "people": 1})
    shared = shareable(ties, town())
    assert shared["origin"].tolist() == [1]
    assert shared["people"].isna().all()


def test_python_refuses_what_cannot_be_made_safe():
    data, model = town("to a quiet place"), fitted("cluster", "to a quiet place")
    why = analysis.explain(model, model.domain.ask(0), 12)
    history = mc.Queries.after(data.sequences, data.sequences.latest[:1])
    for table in (
        mc.predict(model, data.checkins),
        analysis.memberships(model, data),
        analysis.memberships(model, data).reset_index(),
        analysis.where_next(model, history),
        analysis.departures_from(model, data, 12),
        why,
    ):
        with pytest.raises(mc.InputError, match="cannot be made safe"):
            shareable(table, data)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Six people shuttle between zones 007 and 7. One of them also visits 03 and 04 often."""
    people = {f"p{n}": hourly(0, 1, 0) for n in range(5)} | {"rare": hourly(0, 0, 1, *[2, 3] * 9)}
    step = 360 / 40030
    names = ["z007", "z7", "z03", "z04"]
    boxes = {name: (10 + n * step, 0, 10 + (n + 1) * step, 1) for n, name in enumerate(names)}
    return mc.Dataset(
        checkins(**people), zones=zones_file(tmp_path_factory.mktemp("z") / "z", **boxes)
    )


@pytest.fixture(scope="module")
def model(data):
    return quick_fit("affinity", data)


def test_a_shared_table_pools_thin_cells_and_rare_pairs(model, data):
    table = shareable(analysis.departures_from(model, data, 0), data)
    assert table["cell"].tolist() == ["7", "other"]
    assert table["transitions"].isna().tolist() == [False, True]
    assert table["probability"].sum() == pytest.approx(1)
    assert np.isnan(table["lat"].iloc[-1])


def test_a_type_of_one_person_is_not_shared(data):
    types = analysis.traveller_types(mc.MODELS["cluster"].create(n_types=2).fit(data), data)
    assert len(shareable(types, data)) == (types["share"] * 6 > 4.5).sum() < len(types)
