"""Simulated people keep planted routines, and give nobody away."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import chisquare

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis.simulation import is_simulated
from mobility_core.cli import main
from mobility_core.exports import disclosure
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.traits import N_TRAITS
from tests.making import checkins, hourly
from tests.simulation.conftest import HIDEOUT, HOMES, WORK


def test_everyone_appears_within_the_days_and_in_order(simulation):
    rows = simulation.to_frame()
    assert rows["user"].nunique() == 400
    assert rows["user"].str.startswith("simulated-").all()
    assert rows["time"].max() - rows["time"].min() < pd.Timedelta(days=14)
    assert (rows.groupby("user")["time"].diff().dropna() > pd.Timedelta(0)).all()


def test_a_seed_gives_the_same_people_and_another_gives_others(simulator):
    first, again, other = (analysis.simulate(simulator, 20, 3, n).to_frame() for n in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_people_keep_to_one_home_and_work_on_weekday_mornings(simulation, place):
    rows = simulation.to_frame().assign(number=simulation.people.cell)
    at_home = rows[rows["number"].isin([place[each] for each in HOMES])]
    assert (
        at_home.groupby("user")["number"].value_counts(normalize=True).groupby("user").max().mean()
        > 0.8
    )
    at_work = rows.loc[rows["number"] == place[WORK], "time"]
    assert (at_work.dt.hour == 9).mean() > 0.7
    assert (at_work.dt.day_of_week < 5).mean() > 0.9


def test_the_comparison_tells_the_simulated_people_from_shuffled_ones(simulation, commuters):
    cell = np.random.default_rng(0).permutation(simulation.people.cell)
    shuffled = replace(simulation, people=replace(simulation.people, cell=cell))
    ours, theirs = (analysis.agreement(each.compare(commuters)) for each in (simulation, shuffled))
    assert (ours["overlap"][["jump_km", "gap_hours", "hour"]] > 0.8).all()
    assert theirs["divergence"]["places"] > ours["divergence"]["places"] + 0.1


def test_draws_follow_the_chances_that_the_model_states(town):
    model, n = mc.MODELS["simulator"].create(max_steps=5).fit(town), 20_000
    rows, start_s = np.full(n, 12), np.full(n, town.domain.start_s)
    memory = Memory(model.crowd, town.sequences, rows, 0 * rows, start_s)
    with torch.no_grad():
        state, _ = model._network(memory, np.zeros(n))
        ways = model._network.ways(memory, state, np.full(n, 3600.0), np.zeros((n, N_TRAITS)))
        chances = ways.chances()[0].astype(float)
        cells = np.arange(n) % len(chances)
        assert ways.chance_of(cells).numpy() == pytest.approx(chances[cells], abs=1e-6)
    drawn = np.bincount(ways.draw(np.random.default_rng(0)), minlength=len(chances))
    assert chisquare(drawn, n * chances / chances.sum()).pvalue > 0.001


def test_a_place_that_one_person_visits_is_shared_only_on_request(simulation, place):
    shown = [disclosure.simulated(simulation, each).people.cell for each in (False, True)]
    assert [place[HIDEOUT] in cells for cells in shown] == [False, True]


def test_a_file_of_too_few_people_is_refused():
    data = mc.Dataset(checkins(a=hourly(0, 3, 0), b=hourly(3, 0)), cell_km=1)
    with pytest.raises(mc.InputError, match="fewer than 5 people"):
        mc.simulate(data, 10, 1)
    assert mc.simulate(data, 10, 1, everything=True).to_frame()["user"].nunique() == 10


@pytest.mark.parametrize(
    ("people", "days", "cause"),
    [(0, 7, "whole number"), (2.5, 7, "whole number"), (5, np.nan, "days"), (10**7, 365, "limit")],
)
def test_an_impossible_size_is_named(simulator, people, days, cause):
    with pytest.raises(mc.InputError, match=cause):
        analysis.simulate(simulator, people, days)


def test_the_command_writes_pythons_people_and_they_read_back(town_file, tmp_path, capsys):
    out, shares = tmp_path / "people.csv", tmp_path / "shares.csv"
    words = [town_file, "--cell-km", 2, "--people", 50, "--days", 5, "--seed", 3, "--out", out]
    assert (
        main(["simulate", *map(str, words), f"--time-shares={shares}", "--draws=2", "--json"]) == 0
    )
    said, back = json.loads(capsys.readouterr().out), mc.read_checkins(out)
    assert (back.n_users, back.rows_read) == (50, said["checkins"])
    assert is_simulated(back)
    assert not is_simulated(mc.read_checkins(town_file))
    assert back.n_checkins > 0.98 * back.rows_read

    data = mc.Dataset(mc.read_checkins(town_file), cell_km=2, seed=3)
    rows, written = mc.simulate(data, 50, 5).to_frame(), pd.read_csv(out, parse_dates=["time"])
    pd.testing.assert_frame_equal(written, rows.astype(written.dtypes))
    assert (
        data.cells.ids[data.cells.locate(rows["lat"].to_numpy(), rows["lon"].to_numpy())]
        == rows["cell"].astype(str)
    ).all()
    assert pd.read_csv(shares).groupby("home")["draw_2"].sum().to_numpy() == pytest.approx(1)
