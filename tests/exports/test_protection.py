"""A simulated town, with and without one more person who travels far more than the others."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mobility_core as mc
from mobility_core import analysis
from mobility_core.exports import FORMATS, shareable
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.scores import common_part
from tests.exports.reading import figures
from tests.making import checkins, quick_fit

MODELS = [name for name, entry in mc.MODELS.items() if entry.answers_for_places]
MODELS.remove("attributes")
TYPICAL = 14  # trips by each of the town's people
QUIET = 14  # places 0 to 11 are busy, and only the planted person ever comes here
ROUTES = {  # the places of a round, which is made again and again
    "a common pair": (5, 6),
    "a rare pair": (0, 11),
    "a quiet place": (0, QUIET),
    "one place": (4,),
    "from one to many": (3, 0, 3, 1, 3, 2, 3, 4, 3, 5, 3, 6, 3, 8, 3, 10),
}


def residents(seed=0, n=60):
    random, people = np.random.default_rng(seed), {}
    for person in range(n):
        steps = random.choice([-3, -2, -1, 3, 2, 1, 0], 15, p=[0.02, 0.04, 0.24] * 2 + [0.4])
        places = np.abs((person + steps.cumsum() + 11) % 22 - 11)
        hours = random.choice([1, 8, 30], 15, p=[0.6, 0.36, 0.04]).cumsum()
        people[f"p{person}"] = list(zip(hours.tolist(), places.tolist(), strict=True))
    return people


def on_grid(people):
    return mc.Dataset(checkins(**people), grid=(1, 15), bounds=(0.5, 10, 0.509, 10.135))


@cache
def town(route=None):
    planted = (
        {"x": [(8 * n, ROUTES[route][n % len(ROUTES[route])]) for n in range(300)]} if route else {}
    )
    return on_grid(residents() | planted)


@cache
def source(name, route=None):
    return town(route) if name == "counted" else quick_fit(name, town(route))


def added(before, after):
    return after.sub(before, fill_value=0).abs().max()


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["counted", "affinity"])
def test_300_trips_add_less_than_a_typical_persons_to_any_figure(name, format, route, tmp_path):
    before, after = (figures(source(name, each), format, tmp_path) for each in (None, route))
    assert added(before, after) < TYPICAL
    assert after.sum() < 1.03 * before.sum()


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", MODELS)
def test_nor_do_they_through_any_model_interval_or_forecast(name, route, tmp_path):
    models, most = (source(name), source(name, route)), 1.1 * TYPICAL
    for after in [None, "8h"] if mc.MODELS[name].uses_elapsed else [None]:
        assert added(*(figures(each, "flows", tmp_path, after=after) for each in models)) < most
    plan = mc.Scenario().add(town().cells.ids[2], jobs=20)
    assert added(*(mc.forecast(each, plan).matrix.stack() for each in models)) < most


def test_draws_hide_them_too(tmp_path):
    mc.export(town("a common pair"), tmp_path / "t.csv", format="trips", draws=5)
    drawn = [pd.read_csv(each, index_col=0).iloc[5, 6] for each in tmp_path.glob("t.draw-*.csv")]
    assert len(drawn) == 5
    assert len(set(drawn)) > 1
    assert max(drawn) < 2 * mc.flows_of(town()).trips[5, 6]


@settings(deadline=None, max_examples=60, derandomize=True)
@given(
    st.lists(st.tuples(*[st.integers(0, 11)] * 2, st.integers(1, 10_000)), min_size=1, max_size=3)
)
def test_whatever_pairs_a_person_travels_however_often(planted):
    data = town()
    rows = data.transitions(0, 1, by_person=True)
    others = np.c_[rows.origin, rows.destination, rows.count, rows.person].astype(int)

    def table(rows):
        origin, destination, trips, person = rows.T
        pairs, table = Pairs.of(origin, destination, trips, person, data.cells), np.zeros((12, 12))
        table[pairs.origin, pairs.destination] = pairs.robust
        return np.r_[table.ravel(), table.sum(axis=0), table.sum(axis=1)]

    everyone = np.r_[others, [(*each, 60) for each in planted]]
    assert np.abs(table(everyone) - table(others)).max() < TYPICAL


@pytest.mark.parametrize("name", ["counted", "affinity", "markov", "gravity"])
def test_a_commuter_whose_pair_five_others_share_is_one_trip_more(name, tmp_path):
    data = mc.Dataset(mc.read_checkins(Path(__file__).with_name("cases") / "heavy_commuter.csv"))
    model = data if name == "counted" else quick_fit(name, data)
    assert figures(model, "flows", tmp_path).max() == pytest.approx(6, abs=0.1)
    assert figures(model, "flows", tmp_path, everything=True).max() > 100


def unequal_people(seed, n):
    """As real people do, they return to a few haunts, and some make far more trips than others."""
    random, people = np.random.default_rng(seed), {}
    for person in range(n):
        haunts = (random.integers(25) + random.geometric(0.3, 4)) % 30
        visits = random.choice(haunts, 3 + int(random.exponential(20)), p=[0.6, 0.2, 0.1, 0.1])
        people[f"p{person}"] = list(enumerate(visits.tolist()))
    return mc.Dataset(checkins(**people), grid=(1, 30), bounds=(0.5, 10, 0.509, 10.27))


@pytest.mark.parametrize("name", ["counted", "affinity", "markov"])
def test_protection_keeps_the_total_the_stays_and_the_mean_length(name):
    data = unequal_people(1, 200)
    model = data if name == "counted" else quick_fit(name, data)

    def measures(flows):
        trips, lon = flows.trips.toarray(), flows.places["lon"].to_numpy()
        length = (trips * np.abs(lon - lon[:, None])).sum() / (trips.sum() - trips.trace())
        return trips.sum(), trips.trace() / trips.sum(), length

    safe, raw = measures(mc.flows_of(model)), measures(mc.flows_of(data, everything=True))
    assert safe[0] == pytest.approx(raw[0])
    assert safe[1] == pytest.approx(raw[1], abs=0.01)
    assert safe[2] == pytest.approx(raw[2], rel=0.05)


def test_protected_counts_are_as_close_to_other_people_as_the_raw_ones():
    def table(data, everything):
        flows, trips = mc.flows_of(data, everything=everything), np.zeros((30, 30))
        trips[np.ix_(*[data.cells.keys[flows.places.index]] * 2)] = flows.trips.toarray()
        return trips / trips.sum()

    others = table(unequal_people(0, 2000), everything=True)
    for seed in range(1, 4):
        safe, raw = (table(unequal_people(seed, 200), each) for each in (False, True))
        assert common_part(others, safe) > common_part(others, raw)


def test_common_pairs_stay_close_to_the_models_own_flows():
    safe, own = (mc.flows_of(source("affinity"), everything=each) for each in (False, True))
    common = safe.people.toarray() > 0
    assert np.median(np.abs(safe.trips.toarray() / own.trips.toarray() - 1)[common]) < 0.1


@pytest.mark.parametrize("name", ["affinity", "markov", "gravity"])
@pytest.mark.parametrize("route", [None, "one place", "a common pair"])
def test_a_page_and_its_download_agree_on_the_chance_of_staying(name, route):
    model, data = source(name, route), town(route)
    flows = mc.flows_of(model)
    shown = [analysis.departures_from(model, data, n)["probability"][n] for n in flows.places.index]
    assert shown == pytest.approx(flows.staying, abs=0.1)


def test_a_place_that_takes_in_another_says_so():
    names = mc.flows_of(town("a quiet place")).places["place"]
    assert names.str.endswith(" and surroundings").tolist() == [False] * 11 + [True]


def test_a_surveys_weight_does_not_pass_for_people():
    rows = pd.DataFrame({"start_lon": [2.3] * 6 + [2.5], "end_lon": [2.4] * 6 + [2.6]})
    rows = rows.assign(start_lat=48.85, end_lat=48.85, factor=300.0)
    data = mc.Dataset(mc.read_checkins(rows, mc.ReadOptions(weight="factor")), cell_km=1)
    flows = mc.flows_of(quick_fit("markov", data))
    assert flows.trips.shape == (2, 2)
    assert flows.trips.sum() == pytest.approx(2100)
    assert flows.people.max() == 6


def test_a_forecasts_tables_are_shareable_only_if_its_flows_were_protected():
    safe, whole = (
        mc.forecast(source("gravity"), mc.Scenario(), None, each) for each in (False, True)
    )
    assert shareable(safe.zones, town()).equals(safe.zones)
    assert len(shareable(analysis.compare_forecasts([safe]), town())) == 2
    with pytest.raises(mc.InputError, match="not protected"):
        shareable(whole.zones, town())


@pytest.mark.parametrize("answer", [analysis.departures_from, analysis.arrivals_at])
def test_a_model_of_other_cells_is_refused(answer):
    with pytest.raises(mc.InputError, match="fitted on other places"):
        answer(source("gravity"), town("a quiet place"), 0)
