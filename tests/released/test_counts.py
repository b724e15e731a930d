"""Counts that the second release stored as pairs of check-ins open whole, with their models."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import mobility_core as mc
from mobility_core.dataset import Part
from mobility_core.evaluation import evaluate, summarise
from mobility_core.workspace import Upload, stored_items

STORED = Path(__file__).with_name("counts_75cc95a")
THEN = json.loads((STORED / "answers.json").read_text())


def from_source(path):
    zones = None if path.stem == "survey" else STORED / "zones.csv"
    return mc.read_checkins(path.with_suffix(".csv"), mc.ReadOptions(zones=zones))


@pytest.mark.parametrize("name", THEN)
@pytest.mark.parametrize("read", [mc.CheckIns.load, mc.read_checkins, from_source])
def test_a_table_has_the_same_points_and_its_model_the_same_scores(name, read):
    then, table = THEN[name], read(STORED / f"{name}.parquet")
    assert (table.shape, table.fingerprint) == (then["shape"], then["fingerprint"])
    assert table.n_checkins == len(table.to_frame())
    stored, points = pq.read_table(STORED / f"{name}.parquet").to_pandas(), next(table.batches())
    columns = [each for each in stored if each != "user" or table.has_people]
    pd.testing.assert_frame_equal(points.to_pandas()[columns], stored[columns], check_dtype=False)

    data, model = mc.Dataset(table, protocol="future"), mc.load_model(STORED / f"{name}.npz")
    assert data.transitions(Part.TEST).count.tolist() == then["tested"]
    assert data.intervals.labels == then["intervals"]
    scores = summarise(model, evaluate(model, data))
    # Fractions of trips were rounded to whole targets.
    rel = 0.02 if name == "durations" else 1e-6
    assert {key: scores[key] for key in then["scores"]} == pytest.approx(then["scores"], rel)


@pytest.mark.parametrize("name", ["zoned", "hourly", "personal", "durations"])
def test_saved_again_a_table_is_as_if_read_from_its_source(name, tmp_path):
    mc.read_checkins(STORED / f"{name}.parquet").save(tmp_path / "again.parquet")
    fresh = from_source(STORED / f"{name}.csv").to_frame()
    pd.testing.assert_frame_equal(pq.read_table(tmp_path / "again.parquet").to_pandas(), fresh)
    pd.testing.assert_frame_equal(mc.CheckIns.load(STORED / f"{name}.parquet").to_frame(), fresh)


def test_a_workspace_keeps_its_counts_and_their_model(home):
    shutil.copytree(STORED / "workspace", home)
    [upload], [item] = Upload.all_in(home), stored_items(home)
    assert (upload.name, item.n_models) == ("od.csv", 1)
    data = mc.Dataset(upload.read(upload.options))
    [cached] = home.glob(f"fits/{data.checkins.fingerprint[:20]}/*/model.npz")
    model = mc.load_model(cached)
    model.domain.check_places(data.cells)
    assert model.domain.learned_like(data.domain)
