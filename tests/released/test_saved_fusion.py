"""A fusion model with categories that commit 75cc95a saved predicts as it did then."""

import json
from pathlib import Path

import mobility_core as mc
from tests.released import answers
from tests.released.test_format_1 import STORED, assert_same, pytestmark  # noqa: F401

SAVED = Path(__file__).with_name("fusion_75cc95a")


def test_it_gives_the_same_answers_and_again_once_saved_anew(tmp_path):
    checkins, model = mc.CheckIns.load(STORED / "checkins.parquet"), SAVED / "fusion.npz"
    mc.save_model(loaded := mc.load_model(model), tmp_path / "fusion.npz")
    assert loaded.categories_["names"].tolist() == ["bar", "cafe", "gym"]
    for each in (loaded, mc.load_model(tmp_path / "fusion.npz")):
        now = answers.of_model(each, checkins)
        assert_same(now, json.loads((SAVED / "answers.json").read_text()))
