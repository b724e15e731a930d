"""A number or date that cannot be meant is refused with its cause."""

import json
import re

import numpy as np
import pytest

import mobility_core as mc
from mobility_core.cli import main

HUGE = 10**400


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit --out m --model cluster --types 1000000", "traveller types must be .* 1 to 100,"),
        ("fit --out m --model cluster --types 0", "traveller types must be"),
        ("fit --out m --horizon {huge}h", "over a thousand years"),
        ("fit --out m --cell-km nan", "cannot be nan km"),
        ("compare --split NaT", "'NaT' is not a date"),
        ("compare --split nan", "'nan' is not a date"),
        ("compare --split 9999-12-31", "Split it at a date between"),
        ("compare --seeds {huge}", "number of seeds must be"),
        ("fit --out m --seed {huge}", "The seed must be"),
        ("simulate --out s.csv --people {huge}", "number of people must be"),
        ("app --port 99999", "The port must be"),
    ],
)
def test_a_command_refuses_it(command, message, town_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*command.format(huge=HUGE).split(), str(town_file)]) == 2
    assert re.search(message, capsys.readouterr().err)


@pytest.mark.parametrize("setting", ["n_types", "rank", "resamples"])
@pytest.mark.parametrize("value", [-1, 1.5, 10**6])
def test_a_models_setting_is_checked_before_any_fit(setting, value, town):
    with pytest.raises(mc.InputError, match="must be a whole number from"):
        mc.fit("cluster", town, lambda *_: pytest.fail("a fit began"), **{setting: value})


@pytest.mark.parametrize("value", [HUGE, float("inf"), float("nan"), "many"], ids=type)
def test_a_scenario_refuses_it_whether_typed_or_saved(value):
    plan = mc.Scenario().add("a", 1, 1).new_zone("b", 1, 1, 1, 1).scale_costs("a", "b", 1)
    for index, change in enumerate(json.loads(plan.to_json())["changes"]):
        for name in change.keys() - {"kind", "zone", "first", "second"}:
            document = json.loads(plan.to_json())
            document["changes"][index][name] = value
            with pytest.raises(mc.InputError):
                mc.Scenario.from_json(json.dumps(document))
    for change in (
        lambda: plan.add("a", jobs=value),
        lambda: plan.new_zone("c", value, 0),
        lambda: plan.scale_costs("a", "b", value),
    ):
        with pytest.raises(mc.InputError):
            change()


@pytest.mark.parametrize("number", [3, np.int64(3)], ids=type)
def test_a_cells_number_is_never_taken_for_a_zones_id(number):
    plan = mc.Scenario()
    for change in (
        lambda: plan.add(number, jobs=100),
        lambda: plan.close(number),
        lambda: plan.scale_costs(["1"], [number], 0.5),
        lambda: plan.scale_costs(number, ["1"], 0.5),
    ):
        with pytest.raises(mc.InputError, match=r"write '3'.*that row's `cell` or `place`"):
            change()


def test_a_saved_scenario_may_give_an_id_as_a_number():
    saved = {"format": 2, "name": "Scenario", "changes": [{"kind": "close", "zone": 3}]}
    assert mc.Scenario.from_json(json.dumps(saved)) == mc.Scenario().close("3")
