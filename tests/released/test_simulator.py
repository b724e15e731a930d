"""A simulator that commit 75cc95a saved predicts as it did then, and still draws people."""

import json
from pathlib import Path

import mobility_core as mc
from tests.released import answers
from tests.released.test_format_1 import STORED, assert_same, pytestmark  # noqa: F401

SAVED = Path(__file__).with_name("simulator_75cc95a")


def test_it_gives_the_same_answers_and_again_once_saved_anew(tmp_path):
    checkins = mc.CheckIns.load(STORED / "checkins.parquet")
    mc.save_model(mc.load_model(SAVED / "simulator.npz"), tmp_path / "simulator.npz")
    for folder in (SAVED, tmp_path):
        now = answers.of_model(mc.load_model(folder / "simulator.npz"), checkins)
        assert_same(now, json.loads((SAVED / "answers.json").read_text()))


def test_it_draws_people_with_homes():
    people = mc.analysis.simulate(mc.load_model(SAVED / "simulator.npz"), 50)
    assert mc.analysis.time_shares(people).groupby("home")["residents"].first().sum() == 50
