"""What leaves of a table of counts, against a plain count of the same rows."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openmatrix
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.cli import main
from mobility_core.exports import FORMATS, formats
from tests.exports.reading import figures, read_omx
from tests.making import quick_fit

CASES = Path(__file__).with_name("cases")
ENDS = ["origin", "destination"]


def simulated(folder, seed=0, n=40, scale=4.0, ids=None):
    """Zones of very different sizes, so that many pairs, and some totals, have under five trips."""
    random = np.random.default_rng(seed)
    lat, lon = random.random((2, n)) * 0.3
    ids = ids or [str(10 * each) for each in random.permutation(n) + 1]
    friction = 0.1 / (np.hypot(lat - lat[:, None], lon - lon[:, None]) + 0.02)
    trips = random.poisson(
        scale * friction * np.outer(*random.lognormal(-0.5, [[0.7], [1.8]], (2, n)))
    )
    rows = pd.DataFrame(trips, ids, ids).stack().rename_axis(ENDS).rename("trips")
    rows[rows > 0].to_csv(folder / "rows.csv")
    zones = pd.DataFrame({"zone": ids, "lat": lat + 40, "lon": lon})
    zones.to_csv(folder / "zones.csv", index=False)
    return rows, mc.Dataset(mc.read_checkins([folder / "rows.csv", folder / "zones.csv"]))


def assert_totals_kept(written, rows):
    for end in ENDS:
        counted = rows.groupby(end).sum().loc[lambda total: total >= 5]
        assert written.groupby(end).sum()[counted.index].to_numpy() == pytest.approx(counted, 0.02)
    assert written.sum() == pytest.approx(rows.sum(), 1e-3)


@pytest.mark.parametrize("format", ["flows", "matrix", "trips", "omx", "flowmap"])
@pytest.mark.parametrize(
    ("seed", "n", "scale"), [(0, 40, 4), (1, 40, 0.3), (2, 8, 30), (3, 15, 300)]
)
def test_whatever_rests_on_five_trips_leaves_as_it_is(tmp_path, format, seed, n, scale):
    rows, data = simulated(tmp_path, seed, n, scale)
    written = figures(data, format, tmp_path).reindex(rows.index, fill_value=0)
    assert written[rows >= 5].to_numpy() == pytest.approx(rows[rows >= 5], abs=1e-6)
    assert_totals_kept(written, rows)
    rare = rows.between(1, 4)
    assert np.isclose(written[rare], rows[rare]).mean() < 0.1  # a few agree by chance


@pytest.mark.parametrize("name", ["affinity", "gravity", "markov"])
@pytest.mark.parametrize("everything", [False, True])
def test_a_models_flows_are_balanced_to_the_counted_totals(tmp_path, name, everything):
    rows, data = simulated(tmp_path)
    assert_totals_kept(
        figures(quick_fit(name, data), "flows", tmp_path, everything=everything), rows
    )


def test_an_expanded_survey_leaves_whole(tmp_path, capsys):
    files = [str(CASES / "sparse.csv"), "--zones", str(CASES / "sparse_zones.csv")]
    out = tmp_path / "flows.csv"
    assert main(["export", *files, "--out", str(out)]) == 0
    written, rows = (pd.read_csv(each, index_col=ENDS).sort_index() for each in (out, files[0]))
    assert written["flow"].to_dict() == rows["trips"].to_dict()
    assert "Protection changed nothing" in capsys.readouterr().out

    model = quick_fit("affinity", mc.Dataset(mc.read_checkins(files[::2])))
    assert mc.flows_of(model).trips.trace() == pytest.approx(9360, 0.05)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("source", ["counted", "gravity model"])
def test_every_file_says_which_flows_it_holds(tmp_path, format, source):
    _, data = simulated(tmp_path)
    path = tmp_path / FORMATS[format].file_name
    mc.export(data if source == "counted" else quick_fit("gravity", data), path, format=format)
    if format == "omx":
        with openmatrix.open_file(path) as file:
            said = [file["trips"].attrs["source"]]
    elif format == "cells":
        said = [each["properties"]["source"] for each in json.loads(path.read_text())["features"]]
    elif format == "flowmap":
        with zipfile.ZipFile(path) as archive:
            said = pd.read_csv(archive.open("places.csv"))["source"]
    else:
        said = pd.read_csv(path.with_suffix(".places.csv") if FORMATS[format].is_square else path)
        said = said["source"]
    assert set(said) == {source}


def test_each_row_gives_its_people_and_the_share_that_was_smoothed(tmp_path):
    rows, data = simulated(tmp_path)
    mc.export(data, tmp_path / "flows.csv")
    written = pd.read_csv(tmp_path / "flows.csv", dtype=dict.fromkeys(ENDS, str), index_col=ENDS)
    assert written["people"].dropna().to_dict() == rows[rows >= 5].to_dict()
    sent, rare = rows.groupby("origin").sum(), rows.mask(rows >= 5, 0).groupby("origin").sum()
    origins = written.groupby("origin").first()
    assert origins["origin_people"].to_dict() == sent.to_dict()
    assert origins["origin_smoothed"].to_numpy() == pytest.approx(rare / sent, abs=0.011)


def test_a_long_list_leaves_out_negligible_pairs_and_keeps_the_totals(tmp_path, monkeypatch):
    rows, data = simulated(tmp_path, n=150, scale=0.15)
    whole = figures(data, "flows", tmp_path)
    monkeypatch.setattr(formats, "MOST_BYTES", 1.2e6)
    written = figures(data, "flows", tmp_path)
    assert (tmp_path / "flows.csv").stat().st_size < 1.2e6
    assert len(written) < len(whole) / 2
    assert written.groupby("origin").sum().to_numpy() == pytest.approx(
        whole.groupby("origin").sum()
    )
    assert written[rows[rows >= 5].index].tolist() == rows[rows >= 5].tolist()
    assert_totals_kept(written, rows)


@pytest.mark.parametrize(
    ("ids", "ascending", "numbers"),
    [
        (["10", "2", "007", "31"], ["2", "007", "10", "31"], [2, 7, 10, 31, 32]),
        (["Z10", "Z2", "Évora", "Z1"], ["Z1", "Z2", "Z10", "Évora"], [1, 2, 3, 4, 5]),
    ],
)
def test_omx_has_every_zone_in_ascending_order_with_integer_ids(tmp_path, ids, ascending, numbers):
    zones = pd.DataFrame({"zone": ids, "lat": 40.0, "lon": [0, 0.1, 0.2, 0.3]})
    zones.to_csv(tmp_path / "zones.csv", index=False)
    trips = [(ids[0], ids[1])] * 30 + [(ids[1], ids[3])] * 20 + [(ids[3], ids[0])] * 10
    pd.DataFrame(trips, columns=ENDS).to_csv(tmp_path / "trips.csv", index=False)
    data = mc.Dataset(mc.read_checkins([tmp_path / "trips.csv", tmp_path / "zones.csv"]))
    mc.export(data, tmp_path / "counted.omx")
    counted = read_omx(tmp_path / "counted.omx")
    assert counted.index.tolist() == ascending
    assert counted.loc[ids[0], ids[1]] == 30

    plan = mc.Scenario().new_zone("Airport", 40.01, 0.05, homes=5, jobs=5)
    mc.export_forecast(mc.forecast(quick_fit("gravity", data), plan), tmp_path / "after.omx")
    assert read_omx(tmp_path / "after.omx", "after").sum(axis=1).to_dict() == pytest.approx(
        {ids[0]: 30, ids[1]: 20, ids[2]: 0, ids[3]: 10, "Airport": 5}, abs=1e-6
    )
    with openmatrix.open_file(tmp_path / "after.omx") as file:
        assert list(file.lookup["zone"]) == numbers
        assert file.lookup["zone_id"][-1] == b"Airport"


def test_draws_scatter_about_the_count_as_a_sample_of_that_size_does(tmp_path):
    rows, data = simulated(tmp_path, n=8, scale=300)
    mc.export(data, tmp_path / "t.omx", draws=100)
    drawn = [read_omx(tmp_path / "t.omx", f"draw_{n + 1}").stack() for n in range(100)]
    busy = rows[rows.between(50, rows.sum() / 20)]
    errors = pd.concat(drawn, axis=1).loc[busy.index].sub(busy, axis=0).div(np.sqrt(busy), axis=0)
    assert errors.to_numpy().mean() == pytest.approx(0, abs=0.1)
    assert errors.to_numpy().std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--draws", "3"], "no people to draw"), (["--horizon", "7d"], "is for data")],
)
def test_a_model_refuses_the_options_that_need_data(tmp_path, capsys, words, cause):
    mc.save_model(quick_fit("gravity", simulated(tmp_path)[1]), model := tmp_path / "model")
    assert main(["export", str(model), "--out", str(tmp_path / "f.csv"), *words]) == 2
    assert cause in capsys.readouterr().err


def test_no_smoothed_pair_has_far_more_trips_than_a_rare_one_can(tmp_path):
    rows, data = simulated(tmp_path, n=60, scale=8)
    assert figures(data, "flows", tmp_path).reindex(rows[rows < 5].index).max() < 6


def test_a_seldom_used_station_adds_nothing_to_its_neighbour():
    trips = [("a", "b")] * 9 + [("b", "a")] * 300 + [("a", "d")] * 40 + [("a", "c")] * 3
    rows, lon = (
        pd.DataFrame(trips, columns=["start_id", "end_id"]),
        {"a": 2.3, "b": 2.4, "c": 2.401, "d": 2.2},
    )
    for end in ("start", "end"):
        rows[f"{end}_lat"], rows[f"{end}_lon"] = 48.85, rows[f"{end}_id"].map(lon)
    arrivals = mc.flows_of(mc.read_checkins(rows)).arrivals
    assert arrivals[[0, 1, 3]] == pytest.approx([300, 9, 40], 0.02)


@pytest.mark.parametrize("seed", range(30))
def test_totals_hold_in_small_tables_with_few_rare_pairs(tmp_path, seed):
    rows, data = simulated(tmp_path, seed, n=3 + seed % 6, scale=30)
    flows = mc.flows_of(data)
    for end, totals in zip(ENDS, (flows.departures, flows.arrivals), strict=True):
        counted = rows.groupby(end).sum()[flows.places["cell"]].to_numpy()
        assert totals[counted >= 5] == pytest.approx(counted[counted >= 5], 0.02)
