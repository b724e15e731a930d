"""What release 0.1.0 stored opens whole, and gives the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.workspace import Upload, stored_items
from tests.released import answers

STORED = Path(__file__).with_name("format_1")
THEN = json.loads((STORED / "answers.json").read_text())

pytestmark = pytest.mark.filterwarnings("ignore:.*(does not use the time|outside the model's)")


def assert_same(now, then):
    for question, answer in then.items():
        expected = pytest.approx(answer, rel=1e-4) if question.startswith("chances") else answer
        assert now[question] == expected, question


@pytest.fixture(scope="module")
def checkins():
    return mc.CheckIns.load(STORED / "checkins.parquet")


@pytest.mark.parametrize("read", [mc.CheckIns.load, mc.read_checkins])
def test_a_table_has_the_same_rows_and_ledger(read):
    assert_same(answers.of_table(read(STORED / "checkins.parquet")), THEN["checkins"])


@pytest.mark.parametrize("read", [mc.CheckIns.load, mc.read_checkins])
def test_counts_have_the_same_ledger_and_a_row_per_pair(read):
    counts, ends = read(STORED / "counts.parquet"), pd.read_parquet(STORED / "counts.parquet")
    then = {key: each for key, each in THEN["counts"].items() if key not in ("checkins", "rows")}
    assert_same(answers.of_table(counts), then)
    pairs = counts.to_frame()
    assert pairs["origin_lat"].tolist() == ends["lat"][::2].tolist()
    assert pairs["destination_lon"].tolist() == ends["lon"][1::2].tolist()
    assert pairs["trips"].tolist() == ends["weight"][1::2].tolist()


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.npz")))
def test_a_model_gives_the_same_answers(name, checkins):
    assert_same(answers.of_model(mc.load_model(STORED / f"{name}.npz"), checkins), THEN[name])


def test_a_workspace_opens_whole_wherever_it_is_moved(home):
    shutil.copytree(STORED / "workspace", home)
    [upload], [item] = Upload.all_in(home), stored_items(home)
    assert (upload.name, item.n_models) == ("town.csv", 1)
    assert upload.options == mc.ReadOptions(timezone="UTC", category="")
    data = mc.Dataset(upload.read(upload.options), **upload.cells)
    assert data.checkins.fingerprint == THEN["checkins"]["fingerprint"]
    assert data.cells.ids.tolist() == THEN["cached"]["ids"]
    [cached] = home.glob("fits/*/*/model.npz")
    assert_same(answers.of_model(mc.load_model(cached), data.checkins), THEN["cached"])
