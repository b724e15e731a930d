"""Calls take a place's name or id, and a duration as text."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from tests.making import quick_fit

CALLS = {
    "where_next": lambda model, data, at: analysis.where_next(model, at),
    "explain": lambda model, data, at: analysis.explain(model, "London", at),
    "departures_from": analysis.departures_from,
    "arrivals_at": analysis.arrivals_at,
    "affinities": lambda model, data, at: analysis.affinities(model, at),
    "ties": analysis.ties,
    "tie_guesses": analysis.tie_guesses,
    "observed_from": lambda model, data, at: analysis.observed_from(data, at),
    "observed_to": lambda model, data, at: analysis.observed_to(data, at),
    "contrast": lambda model, data, at: analysis.contrast(data, data, at),
    "what_if": lambda model, data, at: analysis.what_if(model, {at: 0}),
}


@pytest.fixture(scope="module")
def model(world):
    return quick_fit("affinity", world)


@pytest.fixture(scope="module")
def paris(world):
    return world.cells.to_frame()["place"].tolist().index("Paris")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", CALLS)
def test_a_name_an_id_and_a_number_give_one_answer(name, model, world, paris):
    by_number = CALLS[name](model, world, paris)
    for text in ("Paris", "paris", world.cells.ids[paris]):
        pd.testing.assert_frame_equal(CALLS[name](model, world, text), by_number)


def test_a_duration_picks_the_interval_that_holds_it(model, world, paris):
    interval = world.intervals.labels.index("2 h to 4 h")
    expected = analysis.departures_from(model, world, paris, interval)
    assert analysis.departures_from(model, world, "Paris", "3h").equals(expected)
    later = analysis.where_next(model, "Paris", after="3h")["probability"]
    assert later.equals(
        analysis.where_next(model, world.domain.ask(paris, interval))["probability"]
    )
    assert not later.equals(analysis.where_next(model, "Paris")["probability"])


def test_an_inexact_name_says_where_it_led(model, paris):
    with pytest.warns(UserWarning, match="No place has the name or id 'Versailles'.*Paris"):
        assert analysis.where_next(model, "Versailles")["distance_km"][paris] == 0


@pytest.mark.parametrize(("place", "why"), [("r3", "Ids look like"), (10**6, "name or an id")])
def test_a_mistyped_id_is_refused(model, place, why):
    with pytest.raises(mc.InputError, match=why):
        analysis.where_next(model, place)


def test_a_scenario_takes_exact_names_only(world, paris):
    def after(paris, london):
        plan = mc.Scenario().close(paris).scale_costs([london], [], 0.5)
        return mc.forecast(world, plan).matrix

    london = world.cells.ids[analysis.find_cell(world.cells, "London")]
    assert after("Paris", "London").equals(after(world.cells.ids[paris], london))
    with pytest.raises(mc.InputError, match="No zone has the id or name 'Versailles'"):
        after("Versailles", "London")


def test_one_persons_history_is_a_query(town, town_file):
    model, rows = quick_fit("personal-mix", town), pd.read_csv(town_file)
    history = rows[rows["user"] == rows["user"][0]]
    best = analysis.where_next(model, history).nlargest(3, "probability")
    assert np.allclose(best["probability"], mc.predict(model, history, top=3)["probability"])
    with pytest.raises(mc.InputError, match="Keep one person's rows"):
        analysis.where_next(model, rows)
