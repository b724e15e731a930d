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
from mobility_core.analysis.stand_ins import StandIns
from mobility_core.cli import main
from mobility_core.models.simulator.memory import Memory
from mobility_core.models.simulator.traits import N_TRAITS
from tests.making import checkins, hourly, quick_fit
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
    memory = Memory(
        model.crowd, town.sequences, rows, 0 * rows, start_s, home=town.sequences.cell[-1]
    )
    with torch.no_grad():
        state, _ = model.network(memory, np.zeros(n))
        mixture = model.network.mixture(memory, state, np.full(n, 3600.0), np.zeros((n, N_TRAITS)))
        chances = mixture.chances()[0].astype(float)
        cells = np.arange(n) % len(chances)
        assert mixture.chance_of(cells).numpy() == pytest.approx(chances[cells], abs=1e-6)
    drawn = np.bincount(mixture.draw(np.random.default_rng(0)), minlength=len(chances))
    assert chisquare(drawn, n * chances / chances.sum()).pvalue > 0.001


def test_a_place_that_one_person_visits_is_shared_only_on_request(simulator, place):
    shown = [analysis.simulate(simulator, 600, 2, **asked) for asked in ({}, {"everything": True})]
    assert [place[HIDEOUT] in each.people.cell for each in shown] == [False, True]
    assert shown[0].to_frame()["user"].nunique() == 600


def test_a_rare_place_moves_next_door_and_a_remote_one_is_left_out():
    crowd = {f"p{n}": hourly(0, 2) for n in range(6)}
    domain = mc.Dataset(checkins(**crowd, odd=[(0, 1), (9, 50)]), cell_km=1).domain
    first, rare, second, remote = domain.cells.lon.argsort()
    visits, person = np.tile([first, rare, remote, rare], 100), np.arange(100).repeat(4)
    people = mc.Sequences(
        np.arange(100).astype(str), person, visits, 1.0 * person, 0 * person, person >= 0
    )
    stand_ins = StandIns(domain, domain.cell_counts.visitors)
    moved, homes = stand_ins.moved(people, np.full(100, rare), 0)
    _, once, again = moved.cell.reshape(100, 3).T
    assert (once == again).all()
    assert (once == homes).all()
    assert set(once) == {first, second}
    assert stand_ins.notes(people)[0].startswith("300 of 400 check-ins")


def like_the_town(town_file, change, **options):
    rows = change(pd.read_csv(town_file, parse_dates=["time"]))
    data = mc.Dataset(mc.read_checkins(rows, mc.ReadOptions(**options)), cell_km=2)
    return data, analysis.simulate(quick_fit("simulator", data), 100)


def test_one_stray_date_changes_neither_the_calendar_nor_the_pace(town_file):
    def strayed(rows):
        return rows.assign(
            time=rows["time"].mask(rows.index == 0, rows["time"] - pd.Timedelta(days=9000))
        )

    usual, stray = (like_the_town(town_file, each)[1] for each in (pd.DataFrame.copy, strayed))
    assert (stray.start_s, stray.real_days) == (usual.start_s, usual.real_days)
    assert len(stray.people) == pytest.approx(len(usual.people), rel=0.2)


def test_dates_give_dates(town_file):
    data, made = like_the_town(
        town_file, lambda rows: rows.assign(time=rows["time"].dt.date.astype(str))
    )
    assert set(made.people.local_s % 86400) == set(data.sequences.local_s % 86400)


def test_a_surveys_weights_are_not_silently_ignored(town_file):
    data, _ = like_the_town(town_file, lambda rows: rows.assign(w=2.5), weight="w")
    with pytest.raises(mc.InputError, match="survey's weights"):
        mc.simulate(data)


def test_more_days_than_the_data_has_are_compared_in_equal_spans_and_called_a_guess(
    simulator, commuters
):
    longer = analysis.simulate(simulator, 30, 58)
    assert "a guess" in longer.notes[-1]
    assert analysis.agreement(longer.compare(commuters))["overlap"]["top_share"] > 0.4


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
    by_home = pd.read_csv(shares).groupby("home")
    assert by_home["draw_2"].sum().to_numpy() == pytest.approx(1)
    assert by_home["residents"].first().equals(written.groupby("home")["user"].nunique())


def test_a_trip_that_starts_also_ends():
    random = np.random.default_rng(0)
    start = pd.Timestamp("2024-03-04") + pd.to_timedelta(random.uniform(0, 5, 900), "D")
    ends = {
        f"{end}_{axis}": middle + random.integers(4, size=900) / 50
        for end in ("start", "end")
        for axis, middle in (("lat", 48), ("lon", 2))
    }
    trips = pd.DataFrame(
        {
            "user": np.arange(900) % 150,
            "start_time": start,
            "end_time": start + pd.Timedelta(minutes=10),
            **ends,
        }
    )
    data = mc.Dataset(mc.read_checkins(trips), cell_km=1)
    people = analysis.simulate(
        mc.MODELS["simulator"].create(max_steps=100).fit(data), 300, 2
    ).people
    assert np.mean(np.bincount(people.person) % 2 == 0) > 0.9
    assert np.median(people.gap_s[people.linked]) == pytest.approx(600, rel=0.3)


def test_one_strict_day_gives_one_commute_and_no_more():
    late = np.random.default_rng(0).uniform(0, 0.5, 200)
    people = {
        f"p{n}": [(8 + h, n % 2), (9 + h, 5), (17 + h, 5), (18 + h, n % 2)]
        for n, h in enumerate(late)
    }
    data = mc.Dataset(checkins(**people), cell_km=1)
    made = analysis.simulate(mc.MODELS["simulator"].create().fit(data), 200)
    assert made.days == 1
    assert np.mean(np.bincount(made.people.person) == 4) > 0.9
    assert analysis.agreement(made.compare(data))["overlap"]["jump_km"] > 0.85
