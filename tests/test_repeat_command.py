"""The command that a report prints makes the same report again."""

import html
import re
import shlex
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.cli import main, parse
from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES
from tests.making import zones_file


@pytest.fixture(autouse=True)
def files(town_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    town = pd.read_csv(town_file)
    town.to_csv("my town.csv", index=False)
    town.rename(columns={"user": "l'été"}).to_csv("old.csv", index=False, encoding="cp1252")
    zones_file(tmp_path / "z.json", **{"<b>x</b>": (-10, 38, -9.15, 39), "b": (-9.15, 38, -9, 39)})
    zones = pd.read_csv(COMMUTE_ZONES).head(24)
    zones.to_csv("zones.csv", index=False)
    for name, source in (("trips.csv", COMMUTES), ("costs.csv", COMMUTE_COSTS)):
        pairs = pd.read_csv(source)
        pairs[pairs.iloc[:, :2].isin(list(zones.iloc[:, 0])).all(axis=1)].to_csv(name, index=False)


def without_charts(name):
    page = Path(name).read_text("utf-8")
    return re.sub(r"<script.*?</script>|<div id=.*?>", "", page, flags=re.S)


def parsed(words):
    return vars(parse(words)) | {"out": None}


@pytest.mark.parametrize(
    "typed",
    [
        "'my town.csv' --zones z.json --no-clean --month-first --compare 6-10h 17-21h",
        "'my town.csv' --grid 3x3 --bounds=-1,-10,39,-9 --time-bins 2 --seed 3 --keep-far",
        "'my town.csv' --h3 5 --horizon 1d --slice 'weekdays 6-22h' --timezone UTC --everything",
        "old.csv --encoding cp1252 --user \"l'été\" --category '' --cell-km 8.5 --no-stops",
        "trips.csv --zones zones.csv --costs costs.csv --cost minutes --within side",
        "trips.csv --zones zones.csv --by-place --rename 'Z001=-Old = town'",
    ],
)
def test_a_reports_own_command_repeats_it(typed):
    words = ["report", *shlex.split(typed), "--out", "first.html"]
    assert main(words) == 0
    first = without_charts("first.html")
    printed = shlex.split(html.unescape(re.search("<pre>mobility (.*)</pre>", first)[1]))
    assert parsed(printed) == parsed(words)
    assert main(printed) == 0
    assert without_charts("report.html") == first


def test_a_zones_name_stays_text_in_the_report():
    assert main(["report", "my town.csv", "--zones", "z.json", "--out", "report.html"]) == 0
    assert "Zone &lt;b&gt;x&lt;/b&gt;" in without_charts("report.html")
    assert "<b>x" not in without_charts("report.html")


def test_the_report_has_an_option_for_every_setting_that_its_command_can_print():
    settings = {each.name for each in (*fields(mc.ReadOptions), *fields(mc.Dataset))}
    options = parsed(["report", "file", "--out", "out"])
    # A report holds nothing out, and gives names with --rename.
    assert settings - options.keys() == {"checkins", "protocol", "split", "names"}
