import io
import json
import zipfile

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.exports import to_csv
from tests.making import checkins, hourly, quick_fit, zones_file

IDS = {"origin": str, "destination": str}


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


def test_thin_cells_join_the_nearest_place_and_chances_are_conserved(model, tmp_path):
    notes = mc.export(model, tmp_path / "flows.csv")
    flows = pd.read_csv(tmp_path / "flows.csv", dtype=IDS)
    assert "2 of 4 places" in " ".join(notes)
    assert list(flows)[:4] == ["origin", "destination", "flow", "probability"]
    assert {*flows["origin_name"]} == {"Zone z007", "Zone z7 and surroundings"}
    assert 11 < flows["flow"].sum() < 16  # the others' 10, and a typical person's few of the 20
    assert flows.groupby("origin")["probability"].sum().to_numpy() == pytest.approx(1)


def test_a_grids_matrix_is_labelled_with_names_and_ids(town, tmp_path):
    mc.export(quick_fit("gravity", town), tmp_path / "m.csv", format="matrix")
    matrix = pd.read_csv(
        tmp_path / "m.csv", dtype={"origin": str}, index_col="origin", keep_default_na=False
    )
    cells = town.cells.to_frame()[town.domain.cell_counts.visitors >= 5]
    labels = [f"{row.place} ({row.cell})" for row in cells.itertuples()]
    assert list(matrix.index) == list(matrix.columns)
    assert matrix.index.str.replace(" and surroundings", "").tolist() == labels
    assert matrix.sum(axis=1).to_numpy() == pytest.approx(1)


def test_csv_files_tell_excel_their_encoding(model, tmp_path):
    mc.export(model, tmp_path / "flows.csv")
    table = to_csv(pd.DataFrame({"place": ["Belém", "新宿"]}))
    assert table[:3] == (tmp_path / "flows.csv").read_bytes()[:3] == b"\xef\xbb\xbf"
    assert pd.read_csv(io.BytesIO(table))["place"].tolist() == ["Belém", "新宿"]


def test_the_matrix_is_square_and_row_stochastic(model, tmp_path):
    mc.export(model, tmp_path / "m.csv", format="matrix", everything=True)
    matrix = pd.read_csv(tmp_path / "m.csv", dtype=IDS, index_col="origin")
    assert list(matrix.index) == list(matrix.columns) == ["007", "7", "03", "04"]
    assert matrix.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("everything", [False, True])
def test_flowmap_tables_refer_to_each_other_and_keep_every_trip(model, tmp_path, everything):
    mc.export(model, tmp_path / "map.zip", everything=everything)
    with zipfile.ZipFile(tmp_path / "map.zip") as archive:
        places, flows, _ = (pd.read_csv(archive.open(n), dtype=str) for n in archive.namelist())
    assert (list(places), list(flows)) == (
        ["id", "name", "lat", "lon"],
        ["origin", "dest", "count"],
    )
    assert places.notna().all(axis=None)
    assert places["id"].tolist() == ["007", "7", "03", "04"][: 4 if everything else 2]
    assert {*flows["origin"], *flows["dest"]} <= {*places["id"]}
    assert flows["count"].astype(float).sum() == pytest.approx(
        mc.flows_of(model, everything=everything).trips.sum()
    )


def test_geojson_has_factors_only_if_everything_is_asked_for(model, tmp_path):
    def properties(everything):
        mc.export(model, tmp_path / "cells.geojson", everything=everything)
        features = json.loads((tmp_path / "cells.geojson").read_text())["features"]
        return pd.DataFrame(each["properties"] for each in features)

    guarded, whole = properties(False), properties(True)
    assert set(whole) - set(guarded) >= {"alpha", "u1", "v1"}
    assert whole[["departures", "arrivals"]].sum().tolist() == pytest.approx([30, 30])
    assert whole["alpha"].tolist() == model.factors.alpha.tolist()
    assert whole["v1"].tolist() == model.factors.v[:, 0].tolist()


def test_a_file_ending_that_fits_no_format_is_refused(model, tmp_path):
    with pytest.raises(mc.InputError, match="The formats are"):
        mc.export(model, tmp_path / "flows.xlsx")


def test_text_cannot_become_a_formula_in_a_spreadsheet():
    names = ["=1+1", "@@=1+1", "+cmd", " -2+3", "-12", "<b>x</b>", None]
    saved = pd.read_csv(io.BytesIO(to_csv(pd.DataFrame({"name": names, "n": -1}))), dtype=str)
    assert saved["name"][:6].tolist() == ["'=1+1", "'@@=1+1", "'+cmd", "' -2+3", "-12", "<b>x</b>"]
    assert saved["name"].isna().sum() == 1
    assert set(saved["n"]) == {"-1"}


def exported(rows, tmp_path, name="markov"):
    table = pd.DataFrame(rows).assign(start_lat=48.85, end_lat=48.85)
    data = mc.Dataset(mc.read_checkins(table), cell_km=1)
    mc.export(quick_fit(name, data), tmp_path / "flows.csv")
    return pd.read_csv(tmp_path / "flows.csv").query("flow > 0.01"), data


def test_a_busy_destination_that_nobody_leaves_is_kept(tmp_path):
    rows = {"start_lon": [2.3, 2.32], "end_lon": [2.4, 2.42], "count": 500}
    flows, _ = exported(rows, tmp_path, "latent")
    assert "other" not in {*flows["origin"], *flows["destination"]}


def test_no_listed_pair_has_zero_trips(tmp_path):
    zones = tmp_path / "zones.csv"
    zones.write_text("id,lat,lon\nA,48.85,2.35\nB,48.87,2.3\nC,48.83,2.4\nD,48.9,2.38", "utf-8")
    counts = {"origin": [*"AABCD"], "destination": [*"BCCDA"], "trips": [40, 4, 20, 20, 20]}
    data = mc.Dataset(mc.read_checkins(pd.DataFrame(counts), mc.ReadOptions(zones=zones)))
    mc.export(data, tmp_path / "flows.csv")
    flows = pd.read_csv(tmp_path / "flows.csv")["flow"]
    assert flows.min() > 0
    assert flows.sum() == pytest.approx(104)


def test_one_persons_trips_are_pooled_even_without_times(tmp_path):
    flows, data = exported({"user_id": ["alice"] * 9, "start_lon": 2.3, "end_lon": 2.4}, tmp_path)
    assert flows[["origin", "destination", "flow"]].to_numpy().tolist() == [["other", "other", 9]]
    assert not data.has("sequences")


def test_a_trip_within_a_cell_is_one_visitor(tmp_path):
    _, data = exported({"start_lon": [2.3] * 3, "end_lon": 2.3001}, tmp_path)
    assert (
        data.domain.cell_counts.visitors.tolist()
        == analysis.popularity(data)["people"].tolist()
        == [3]
    )


def test_a_model_that_needs_a_person_has_no_flows(data, tmp_path):
    with pytest.raises(mc.InputError, match="has no flows"):
        mc.export(quick_fit("markov-paper", data), tmp_path / "flows.csv")
