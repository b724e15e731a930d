"""Why, what if, and how sure."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.exports import shareable
from tests.making import checkins, hourly, quick_fit


@pytest.fixture(scope="module")
def data(town):
    return replace(town, protocol="all")


@pytest.fixture(scope="module", params=["latent", "cluster"])
def model(request, data):
    return quick_fit(request.param, data)


@pytest.mark.parametrize("interval", [None, 2])
def test_an_explanation_multiplies_out_to_the_chance(model, data, interval):
    query = model.domain.ask(5, interval)
    table = analysis.where_next(model, query)
    for cell, moving, given in product((5, 6, 40), (False, True), (None, data)):
        if moving and cell == 5:
            with pytest.raises(mc.InputError, match="where the move starts"):
                analysis.explain(model, query, cell, given, moving)
            continue
        steps = analysis.explain(model, query, cell, given, moving)
        chance = table["if_moving" if moving else "probability"][cell]
        assert steps["factor"].prod() == pytest.approx(chance, rel=1e-4)
        assert steps["probability"].iloc[-1] == pytest.approx(chance, rel=1e-4)


def test_paris_to_london_has_the_factors_of_the_other_pages(world):
    model = quick_fit(mc.DEFAULT_MODEL, world)
    paris, london = (analysis.find_cell(world.cells, name) for name in ("Paris", "London"))
    steps = analysis.explain(model, model.domain.ask(paris), london, world, moving=True)
    factors = steps.set_index("term")["factor"]
    expected = [
        analysis.departures_from(model, world, paris)["if_moving"][london],
        analysis.desirability(model, world)["desirability"][london],
        np.exp(analysis.affinities(model, paris)["from"][london]),
    ]
    found = [factors.prod(), factors["desirability"], factors["affinity"]]
    assert found == pytest.approx(expected, rel=1e-4)


def test_what_one_regular_adds_is_a_factor_of_its_own():
    people = {f"p{n}": hourly(0, 1, 2, 0) for n in range(5)} | {"regular": hourly(*[0, 2] * 25)}
    data = mc.Dataset(checkins(**people), cell_km=1)
    model = quick_fit("latent", data)
    regulars = [
        analysis.explain(model, model.domain.ask(0), cell, data).set_index("term")["factor"]
        for cell in (1, 2)
    ]
    assert [each["regulars"] for each in regulars] == pytest.approx([1, 30 / 6])


def test_fusion_explains_a_persons_chance(town):
    model = mc.MODELS["fusion"].create(max_steps=2).fit(town)
    query = mc.Queries.after(town.sequences, 20)
    steps = analysis.explain(model, query, 7, town)
    assert {"habits", "context"} < set(steps["term"])
    chance = analysis.where_next(model, query)["probability"][7]
    assert steps["factor"].prod() == pytest.approx(chance, rel=1e-4)


def test_an_answer_may_be_shared_only_if_enough_people_lie_behind_it():
    people = {f"p{n}": hourly(2, 0, 1) for n in range(5)} | {"alone": hourly(0, 2)}
    data = mc.Dataset(checkins(**people), cell_km=1)
    model, ask = quick_fit("latent", data), data.domain.ask(0)
    assert shareable(analysis.where_next(model, ask), data)["probability"][1] > 0.7
    assert len(shareable(analysis.explain(model, ask, 1), data)) > 1
    somebody = mc.Queries.after(data.sequences[:1], 0)
    for table in (analysis.explain(model, ask, 2), analysis.where_next(model, somebody)):
        with pytest.raises(mc.InputError, match="cannot be made safe"):
            shareable(table, data)


def test_departures_and_arrivals_describe_the_same_flow(model, data):
    busiest = analysis.observed_moves(data).nlargest(1, "transitions").iloc[0]
    origin, destination = busiest["origin"], busiest["destination"]
    leaving = analysis.departures_from(model, data, origin)
    arriving = analysis.arrivals_at(model, data, destination)
    columns = ["expected", "transitions", "people", "residual"]
    assert arriving.loc[origin, columns].tolist() == pytest.approx(
        leaving.loc[destination, columns].tolist(), rel=1e-4
    )
    assert leaving["expected"].sum() == pytest.approx(leaving["transitions"].sum(), rel=1e-4)


def test_an_empty_scenario_changes_nothing(model):
    assert (analysis.what_if(model)["change"] == 0).all()


@pytest.mark.parametrize(("pull", "cost"), [({3: 0, 9: 0}, 1), ({3: 5}, 1), ({}, 2), ({4: 0}, 4)])
def test_scenarios_conserve_trips(model, data, pull, cost):
    table = analysis.what_if(model, pull, cost)
    assert table["change"].abs().sum() > 1
    total = data.summary()["transitions"]
    assert table[["before", "after"]].sum().tolist() == pytest.approx([total, total], rel=1e-5)
    for cell, factor in pull.items():
        assert table["after"][cell] > table["before"][cell] if factor else table["after"][cell] == 0


def test_closing_a_cell_shares_its_trips_in_proportion(data):
    model = quick_fit("latent", data)
    chances = np.exp(model.log_probabilities(model.domain.ask(np.arange(len(data.cells)), 3)))
    chances[:, 7] = 0
    by_hand = data.domain.cell_counts.departures[:, 3] @ (
        chances / chances.sum(axis=1, keepdims=True)
    )
    table = analysis.what_if(model, {7: 0}, interval=3)
    assert table["after"].to_numpy() == pytest.approx(by_hand, rel=1e-3)


def test_a_doubled_pull_doubles_the_odds_from_each_origin(data):
    plan = mc.Scenario().scale_pull(data.cells.ids[7], 2)
    found = mc.forecast(data, plan, everything=True)
    before, after = (each.trips.toarray() for each in (found.before, found.after))
    doubled = before * np.where(np.arange(len(before)) == 7, 2, 1)
    assert after * doubled.sum(axis=1)[:, None] == pytest.approx(
        doubled * before.sum(axis=1)[:, None]
    )


def test_more_people_stay_as_distance_costs_more(data):
    today = mc.baseline(data)
    plans = (mc.Scenario().scale_costs([], [], factor) for factor in (0.5, 1, 1.1, 2))
    assert (np.diff([today.forecast(each).after.trips.trace() for each in plans]) > 0).all()


def test_closing_everything_is_refused(model, data):
    with pytest.raises(mc.InputError, match="must stay open"):
        analysis.what_if(model, dict.fromkeys(range(len(data.cells)), 0))


def test_intervals_are_wider_where_fewer_people_went(world):
    mc.fit("latent", world, resamples=8)
    model = mc.fit("latent", world, resamples=8)  # from the cache, so its refits were saved
    table = analysis.desirability(model, world)
    ends = analysis.margins(model, lambda each: analysis.desirability(each, world)["desirability"])
    assert table["desirability"].between(ends["low"], ends["high"]).all()
    width = np.log(ends["high"] / ends["low"])
    assert width[table["people"] > 80].mean() < 0.7 * width[table["people"] < 20].mean()


def test_affinities_are_steadier_for_well_observed_places(world):
    model = mc.MODELS["affinity"].create(resamples=analysis.RESAMPLES).fit(world)
    people = analysis.popularity(world)["people"]

    def steady(cell):
        agreed = analysis.consensus(model, lambda each: analysis.affinities(each, cell)["from"])
        return agreed["steady"].mean()

    # One place's share also depends on how strong its ties are, so twenty are averaged.
    busy, quiet = (each.index.map(steady) for each in (people.nlargest(20), people.nsmallest(20)))
    assert np.mean(busy) > 1.5 * np.mean(quiet)


def test_types_are_counted_described_and_assigned(world):
    from sample_data.world import PEOPLE

    model = quick_fit("cluster", world)
    types = analysis.traveller_types(model, world)
    assert 3 <= len(types) <= 7
    assert types["description"][0].endswith(f"{types['share'][0]:.0%} of people")
    assigned = analysis.memberships(model, world).idxmax(axis=1)
    planted = assigned.index.map(lambda user: PEOPLE[int(user)].name)
    purity = assigned.groupby(assigned).apply(
        lambda g: planted[assigned == g.name].value_counts().max()
    )
    assert purity.sum() > 1.3 * planted.value_counts().max()
