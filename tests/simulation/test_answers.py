"""What is built on simulated people: residents' time, and closures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import Sequences, analysis
from mobility_core.exports import shareable
from tests.simulation.conftest import BAR, CAFE, HOMES, WORK


def living(simulation, cells, hours, n_real=10):
    """One day of people who live in cell 0, and check in at some cells, at some hours."""
    person = np.arange(len(cells)).repeat(len(cells[0]))
    time_s = 3600 * np.ravel(hours).astype(float)
    users = np.arange(len(cells)).astype(str)
    people = Sequences(users, person, np.ravel(cells), time_s, 0 * person, person >= 0)
    return replace(
        simulation, people=people, homes=np.zeros(len(users), int), start_s=0, days=1, n_real=n_real
    )


def test_time_shares_worked_out_by_hand(simulation):
    # The second starts the day where they end it, and spends least time at home.
    two = living(simulation, [[0, 1, 0], [0, 1, 2]], [[0, 9, 15], [2, 6, 18]])
    table, ids = analysis.time_shares(two), simulation.domain.cells.ids
    assert set(table["source"]) == {"simulated people"}
    assert table[["home", "residents"]].drop_duplicates().to_numpy().tolist() == [[ids[0], 2]]
    assert dict(zip(table["destination"], table["share"], strict=True)) == pytest.approx(
        {ids[0]: (18 + 4) / 48, ids[1]: (6 + 12) / 48, ids[2]: 8 / 48}
    )


def test_the_range_holds_nine_in_ten_samples_of_the_real_size(simulation):
    random = np.random.default_rng(0)
    leaves = random.uniform(6, 24, 2000)
    many = living(simulation, [[0, 1]] * 2000, np.c_[0 * leaves, leaves], n_real=50)
    at_home = analysis.time_shares(many).iloc[0]
    samples = random.uniform(6, 24, (2000, 50)).mean(axis=1) / 24
    assert 0.8 < np.mean((at_home["low"] < samples) & (samples < at_home["high"])) < 0.97


def test_residents_spend_the_planted_time_at_work(simulation, place):
    ids = simulation.domain.cells.ids
    shares = analysis.time_shares(simulation).set_index(["home", "destination"])["share"]
    assert shares[ids[place[HOMES[3]]], ids[place[WORK]]] == pytest.approx(
        13 / 24 * 5 / 7, abs=0.08
    )


def test_a_closed_bar_sends_its_people_to_their_other_haunt(simulator, commuters, place):
    table = analysis.what_if_people(simulator, commuters, [place[BAR]])
    assert table["after"][place[BAR]] == 0
    assert table["change"].sum() == pytest.approx(0, abs=1e-6)
    assert table["ratio"].idxmax() == place[CAFE]


def test_those_who_stay_home_add_their_time_to_their_homes(simulator, commuters, place):
    bar, usual = commuters.cells.ids[place[BAR]], analysis.time_shares(commuters)

    def time_at(shares, where):
        return (shares["share"] * shares["residents"])[shares["destination"] == where].sum()

    today = mc.baseline(commuters)
    going, staying = (today.forecast(mc.Scenario().close(bar, each), simulator) for each in (0, 1))
    assert staying.after.trips.sum() == pytest.approx(staying.before.trips.sum())
    assert staying.zones["change"][place[CAFE]] < 0.1 * going.zones["change"][place[CAFE]]
    after = staying.time_shares()
    assert time_at(after, bar) == 0 < time_at(usual, bar)
    assert time_at(after, after["home"]) == pytest.approx(
        time_at(usual, usual["home"]) + time_at(usual, bar)
    )
    assert time_at(going.time_shares(), commuters.cells.ids[place[CAFE]]) > time_at(
        after, commuters.cells.ids[place[CAFE]]
    )


def test_closing_nothing_changes_nothing_and_closing_everything_is_refused(simulator, commuters):
    assert not analysis.what_if_people(simulator, commuters)["change"].any()
    with pytest.raises(mc.InputError, match="stay open"):
        analysis.what_if_people(simulator, commuters, range(len(commuters.cells)))


def test_a_category_closes_its_own_share_of_each_cell(town_file):
    data, rows = mc.Dataset(mc.read_checkins(town_file), cell_km=1), pd.read_csv(town_file)
    model, kind = mc.MODELS["simulator"].create(max_steps=5).fit(data), rows["category"].mode()[0]
    table = analysis.what_if_people(model, data, categories=[kind])
    cell = data.cells.locate(rows["lat"].to_numpy(), rows["lon"].to_numpy())
    share = (rows["category"] == kind).groupby(cell).mean()
    assert (table["after"][share == 1] == 0).all()
    assert (table["change"][share == 0] >= 0).all()
    assert (table["after"] >= table["before"] * (1 - share) - 1e-9).all()
    assert table["change"].abs().sum() > 10
    people = rows["user"].groupby(cell).nunique()
    assert set(shareable(table, data).index) == {*people.index[people >= 5]}
    with pytest.raises(mc.InputError, match=f"No category is called 'Moon'.*{kind}"):
        analysis.what_if_people(model, data, categories=["Moon"])
