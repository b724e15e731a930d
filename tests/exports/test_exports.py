import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.exports import shareable, to_csv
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


def test_thin_cells_are_pooled_and_trips_and_chances_conserved(model, tmp_path):
    notes = mc.export(model, tmp_path / "flows.csv", after="1h")
    assert "2 of 4 cells, with 56.7% of the trips" in notes[1]
    flows = pd.read_csv(tmp_path / "flows.csv", dtype=IDS)
    assert list(flows)[:4] == ["origin", "destination", "flow", "probability"]
    totals = flows.groupby("origin")[["flow", "probability"]].sum()
    assert totals["flow"].to_dict() == pytest.approx({"007": 7, "7": 6, "other": 17})
    assert totals["probability"].to_numpy() == pytest.approx(1)
    assert flows.query("origin == 'other'")["origin_lat"].isna().all()

    mc.export(model, tmp_path / "all.csv", after="1h", everything=True)
    whole = pd.read_csv(tmp_path / "all.csv", dtype=IDS).replace({"03": "other", "04": "other"})
    pooled_by_hand = whole.groupby(list(IDS))["flow"].sum()
    assert flows.set_index(list(IDS))["flow"].to_dict() == pytest.approx(pooled_by_hand.to_dict())


def test_a_model_of_raw_counts_does_not_give_away_one_persons_pair(data, tmp_path):
    mc.export(quick_fit("histogram", data), tmp_path / "m.csv", "1h", "matrix")
    matrix = pd.read_csv(tmp_path / "m.csv", dtype=IDS, index_col="origin")
    assert matrix.loc["007"].to_dict() == pytest.approx({"007": 0, "7": 6 / 7, "other": 1 / 7})


def test_the_matrix_is_square_and_row_stochastic(model, tmp_path):
    mc.export(model, tmp_path / "m.csv", format="matrix", everything=True)
    matrix = pd.read_csv(tmp_path / "m.csv", dtype=IDS, index_col="origin")
    assert list(matrix.index) == list(matrix.columns) == ["007", "7", "03", "04"]
    assert matrix.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("everything", [False, True])
def test_flowmap_tables_refer_to_each_other_and_keep_every_trip(model, tmp_path, everything):
    mc.export(model, tmp_path / "map.zip", everything=everything)
    with zipfile.ZipFile(tmp_path / "map.zip") as archive:
        places, flows = (pd.read_csv(archive.open(n), dtype=str) for n in archive.namelist())
    assert (list(places), list(flows)) == (
        ["id", "name", "lat", "lon"],
        ["origin", "dest", "count"],
    )
    assert places.notna().all(axis=None)
    assert {*flows["origin"], *flows["dest"]} <= {*places["id"]}
    assert flows["count"].astype(float).sum() == pytest.approx(30)


def test_geojson_has_the_factors_of_well_observed_cells_only(model, tmp_path):
    mc.export(model, tmp_path / "cells.geojson")
    first, _, other = json.loads((tmp_path / "cells.geojson").read_text())["features"]
    assert first["properties"]["cell"] == "007"
    assert first["properties"]["alpha"] == model.factors.alpha[0]
    assert (other["properties"]["cell"], other["geometry"]) == ("other", None)


def test_a_file_ending_that_fits_no_format_is_refused(model, tmp_path):
    with pytest.raises(mc.InputError, match="The formats are"):
        mc.export(model, tmp_path / "flows.xlsx")


def test_a_shared_table_blanks_thin_counts_and_pools_thin_cells(model, data):
    table = shareable(analysis.departures_from(model, data, 0), data)
    assert table["cell"].tolist() == ["007", "7", "other"]
    assert table["transitions"].isna().tolist() == [True, False, True]
    assert table["probability"].sum() == pytest.approx(1)
    assert np.isnan(table["lat"].iloc[-1])


def test_text_cannot_become_a_formula_in_a_spreadsheet():
    names = ["=1+1", "@@=1+1", "+cmd", " -2+3", "-12", "<b>x</b>", None]
    saved = pd.read_csv(io.BytesIO(to_csv(pd.DataFrame({"name": names, "n": -1}))), dtype=str)
    assert saved["name"][:6].tolist() == ["'=1+1", "'@@=1+1", "'+cmd", "' -2+3", "-12", "<b>x</b>"]
    assert saved["name"].isna().sum() == 1
    assert set(saved["n"]) == {"-1"}
