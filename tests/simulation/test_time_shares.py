"""Time shares, counted from the real people."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.cli import main
from mobility_core.exports import shareable
from tests.making import checkins, quick_fit
from tests.simulation.conftest import HIDEOUT, HOMES, WORK


def by_place(table, data):
    """Shares by the rank of each end from west to east, where `other` is -1."""
    rank = dict(zip(data.cells.ids, data.cells.lon.argsort().argsort(), strict=True))
    ends = (table[end].map(rank).fillna(-1) for end in ("home", "destination"))
    return dict(zip(zip(*ends, strict=True), table["share"], strict=True))


def test_shares_worked_out_by_hand():
    # The second spends longer at place 3, but the nights at place 0. The third has no time.
    people = {
        "a": [(0, 0), (9, 3), (15, 0), (48, 6)],
        "b": [(0, 0), (6, 3), (24, 0), (30, 3), (48, 3)],
        "c": [(5, 6)],
    }
    data = mc.Dataset(checkins(**people), cell_km=1)
    table = analysis.time_shares(data)
    assert set(table["residents"]) == {2}
    assert by_place(table, data) == pytest.approx({(0, 0): 54 / 96, (0, 1): 42 / 96})

    everyone_home = np.full(len(data.sequences), data.cells.lon.argmax())
    assert by_place(analysis.time_shares(data, moved_to=everyone_home), data) == {(0, 2): 1}


def test_a_diary_of_one_day_has_its_night_at_home():
    data = mc.Dataset(checkins(a=[(8, 0), (9, 3), (18, 0)]), cell_km=1)
    assert by_place(analysis.time_shares(data), data) == {(0, 0): 15 / 24, (0, 1): 9 / 24}


def test_the_range_holds_the_true_share_nine_times_in_ten():
    leaves = np.random.default_rng(0).uniform(6, 24, (100, 30))
    people = {
        f"p{home}-{n}": [(0, 2 * home), (hour, 300), (24, 300)]
        for (home, n), hour in np.ndenumerate(leaves)
    }
    table = analysis.time_shares(mc.Dataset(checkins(**people), cell_km=1))
    at_home = table[table["home"] == table["destination"]]
    assert 0.8 < np.mean((at_home["low"] < 15 / 24) & (at_home["high"] > 15 / 24)) < 0.97


def test_time_that_would_single_someone_out_is_pooled():
    people = {f"p{n}": [(0, 0), (12, 3), (13, 0), (24, 0)] for n in range(8)}
    people["heavy"] = [(0, 0), (12, 3), (24, 0)]
    people["secretive"] = [(0, 0), (12, 6), (24, 0)]
    people["hermit"] = [(0, 9), (12, 3), (24, 9)]
    data = mc.Dataset(checkins(**people), cell_km=1)
    table = shareable(analysis.time_shares(data), data)
    hours = {(0, 0): 8 * 23 + 24, (0, 1): 9, (0, -1): 11 + 12}
    assert by_place(table, data) == pytest.approx({key: n / 240 for key, n in hours.items()})


def test_a_surveys_weights_count_and_one_huge_weight_is_cut_down():
    rows = [
        (f"p{n}", pd.Timestamp("2024-03-04") + pd.Timedelta(hours=hour), 0.5, lon, 1 + 14 * (n < 1))
        for n in range(6)
        for hour, lon in ((0, 10), (6 if n < 1 else 18, 10.05))
    ]
    table = pd.DataFrame(rows, columns=["user", "time", "lat", "lon", "w"])
    data = mc.Dataset(mc.read_checkins(table, mc.ReadOptions(weight="w")), cell_km=1)
    whole = analysis.time_shares(data)
    assert by_place(whole, data)[0, 0] == pytest.approx((15 * 6 + 5 * 18) / 20 / 24)
    assert by_place(shareable(whole, data), data)[0, 0] == pytest.approx((6 + 5 * 18) / 6 / 24)


@pytest.mark.parametrize("everything", [False, True])
def test_the_export_has_the_planted_time_at_work(commuters, place, tmp_path, everything):
    path, ids = tmp_path / "shares.csv", commuters.cells.ids
    mc.export(commuters, path, format="time-shares", everything=everything, draws=3)
    table = pd.read_csv(path)
    assert table.groupby("home")[["share", "draw_3"]].sum().to_numpy() == pytest.approx(1)
    assert (ids[place[HIDEOUT]] in path.read_text("utf-8")) == everything
    share = table.set_index(["home", "destination"])["share"]
    at_work = share[ids[place[HOMES[3]]], ids[place[WORK]]]
    assert at_work == pytest.approx(13 / 24 * 5 / 7, abs=0.01)


def test_the_command_writes_pythons_table(town_file, tmp_path):
    words = [town_file, "--cell-km", 4, "--format", "time-shares", "--out", tmp_path / "a.csv"]
    assert main(["export", *map(str, words), "--draws=2"]) == 0
    data = mc.Dataset(mc.read_checkins(town_file), cell_km=4)
    mc.export(data, tmp_path / "b.csv", format="time-shares", draws=2)
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_what_cannot_be_counted_is_named(commuters, tmp_path):
    few = mc.Dataset(checkins(a=[(0, 0), (9, 3)]), cell_km=1)
    for source, options, cause in (
        (few, {}, "larger cells"),
        (quick_fit("gravity", commuters), {}, "Export the data"),
        (commuters.variant(horizon="1d"), {}, "whole histories"),
        (commuters, {"after": "2h"}, "whole histories"),
        (commuters, {"draws": -1}, "draws"),
    ):
        with pytest.raises(mc.InputError, match=cause):
            mc.export(source, tmp_path / "shares.csv", format="time-shares", **options)
    assert not list(tmp_path.iterdir())
