"""Nothing that is said of a table of counts has a made-up date or user, or counts a trip twice."""

import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

import mobility_core as mc
from mobility_core.analysis.profile import profile
from mobility_core.cli import main
from mobility_core.evaluation import evaluate, leaderboard
from mobility_core.evaluation.predictions import rows_table
from sample_data import COMMUTE_ZONES, COMMUTES

SOURCE = pd.read_csv(COMMUTES)
TRIPS = SOURCE["commuters"].sum()
COMMAND = [str(COMMUTES), "--zones", str(COMMUTE_ZONES)]
ENDS = ["origin_lat", "destination_lat", "origin_lon", "destination_lon"]


@pytest.fixture(scope="module")
def counts():
    return mc.read_checkins(COMMUTES, mc.ReadOptions(zones=COMMUTE_ZONES))


def test_the_table_has_the_rows_of_the_file(counts):
    frame = counts.to_frame()
    assert counts.n_checkins == len(SOURCE)
    assert list(frame) == ["origin", "destination", *ENDS, "trips"]
    assert frame.drop(columns=ENDS).to_numpy().tolist() == SOURCE.to_numpy().tolist()


def test_summaries_count_each_trip_once(counts):
    summary, of_data = counts.summary(), mc.Dataset(counts).summary()
    assert (summary["pairs"], summary["trips"], of_data["transitions"]) == (
        len(SOURCE),
        TRIPS,
        TRIPS,
    )
    assert "checkins" not in summary | of_data
    assert counts.overview == f"{TRIPS:,} trips"


def test_inspect_speaks_of_trips_and_saves_the_pairs(counts, capsys, tmp_path):
    out = tmp_path / "out.parquet"
    assert main(["inspect", *COMMAND, "--out", str(out)]) == 0
    said = capsys.readouterr().out
    assert f"Trips      {TRIPS:,}, from {len(SOURCE):,} of" in said
    assert "check-in" not in said.lower()
    pd.testing.assert_frame_equal(pd.read_parquet(out), counts.to_frame())
    assert mc.read_checkins(out).zones == counts.zones


def test_saved_pairs_that_another_program_edited_are_read_afresh(counts, tmp_path):
    pq.write_table(pq.read_table(counts.path)[:500], tmp_path / "some.parquet")
    again = mc.read_checkins(tmp_path / "some.parquet")
    pd.testing.assert_frame_equal(again.to_frame(), counts.to_frame()[:500])


def test_what_is_left_out_is_counted_in_pairs(capsys):
    side = pd.read_csv(COMMUTE_ZONES).set_index("zone")["side"]
    across = (SOURCE["origin"].map(side) != SOURCE["destination"].map(side)).sum()
    assert main(["compare", *COMMAND, "--within", "side", "--models", "levy", "--json"]) == 0
    out, err = capsys.readouterr()
    assert f"Left out {across:,} of {len(SOURCE):,} pairs" in err
    found = json.loads(out)
    assert list(found["filtered"].values()) == [across]
    assert list(found["models"]["levy"]["by_kind"]) == ["stay", "move"]
    assert "by_history" not in found["models"]["levy"]


def test_a_pair_scores_as_its_trips_would_one_by_one(counts):
    data = mc.Dataset(counts, protocol="future")
    pairs = evaluate(mc.MODELS["levy"].create().fit(data), data)
    assert list(pairs)[:4] == ["origin", "cell", "trips", "kind"]
    trips = pairs.loc[pairs.index.repeat(pairs["trips"].astype(int))].drop(columns="trips")
    pd.testing.assert_frame_equal(leaderboard({"a": pairs}), leaderboard({"a": trips}))


def test_another_program_is_given_the_pairs_and_their_trips(counts):
    rows = rows_table(mc.Dataset(counts, protocol="future"))
    assert rows[["origin", "cell", "trips"]].to_numpy().tolist() == SOURCE.to_numpy().tolist()
    assert {"user", "time", "linked"}.isdisjoint(rows)


def test_hourly_counts_keep_their_times_and_slices():
    hours = ["2024-03-04 08:00", "2024-03-04 17:00", "2024-03-05 08:00"]
    ends = {"o_lat": 48.8, "o_lon": 2.3, "d_lat": 48.9, "d_lon": 2.3}
    hourly = mc.read_checkins(pd.DataFrame({"time": hours, **ends, "trips": [30, 500, 7]}))
    assert hourly.to_frame()["time"].dt.hour.tolist() == [7, 16, 7]  # in UTC
    assert mc.Dataset(hourly, cell_km=1, slice="6-12h").transitions().count.tolist() == [37]
    assert profile(hourly).hour_of_week[[8, 17, 32]].tolist() == [30, 500, 7]
