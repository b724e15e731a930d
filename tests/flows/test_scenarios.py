import json
import re
import shutil
from pathlib import Path

import numpy as np
import openmatrix
import pandas as pd
import pytest

import mobility_core as mc
import sample_data
from mobility_core import Scenario, analysis
from mobility_core.cli import main
from tests.making import quick_fit

EVERYTHING = (
    Scenario("All at once")
    .add("Z050", homes=100, jobs=5000)
    .new_zone("=Docks", 38.75, -9.25, homes=2000, jobs=1000)
    .scale_costs(["side=west"], ["Z008", "=Docks"], 0.7)
    .close("Z001")
)


@pytest.fixture(scope="module")
def today(gravity):
    return mc.baseline(gravity, everything=True)


def test_no_change_gives_today_back(today, rows):
    same = today.forecast(Scenario())
    assert same.after == pytest.approx(same.before)
    sent = rows.groupby("origin")["commuters"].sum()
    assert same.matrix.sum(axis=1).to_dict() == pytest.approx(sent.to_dict())


def test_new_jobs_are_filled_from_the_other_zones_and_most_from_near_ones(today):
    found = today.forecast(Scenario().add("Z050", jobs=5000))
    zones = found.zones.set_index("cell")
    assert zones["change"]["Z050"] == pytest.approx(5000)
    assert (zones["change"].drop("Z050") < 0).all()
    assert found.after.sum(axis=1) == pytest.approx(found.before.sum(axis=1))
    kept = zones["after"] / zones["before"]
    assert kept["Z051"] < kept["Z120"]


def test_every_kind_of_change_keeps_its_totals(today):
    found = today.forecast(EVERYTHING)
    sent, drawn = found.matrix.sum(axis=1), found.matrix.sum()
    assert sent["Z001"] == drawn["Z001"] == 0
    assert (sent["=Docks"], drawn["=Docks"]) == pytest.approx((2000, 1000))
    assert drawn["Z050"] == pytest.approx(found.before[:, 49].sum() + 5000)
    assert found.summary["change"]["trips"] == pytest.approx(2100 - found.before[0].sum())
    assert found.matrix.loc["Z017", "=Docks"] > 5 * found.matrix.loc["Z120", "=Docks"]


def test_a_change_of_cost_acts_as_the_models_own_law_says(today, gravity):
    found = today.forecast(Scenario().scale_costs(["Z001"], ["Z002"], 0.5))
    ratio = found.matrix / found.before
    assert ratio.loc["Z001", "Z002"] / ratio.loc["Z001", "Z003"] == pytest.approx(
        0.5 ** gravity.weights_[0], 0.01
    )
    crossing = today.forecast(Scenario().scale_costs(["side=west"], ["side=east"], 0.6))
    assert crossing.summary["change"]["mean_km"] > 0
    table = analysis.compare_forecasts([found, crossing])
    assert list(table) == ["trips", "share_staying", "mean_km", "mean_minutes"]
    assert table["trips"].to_numpy() == pytest.approx([found.before.sum()] * 3)


def test_today_can_be_balanced_to_the_zones_own_totals(gravity, zones):
    trips = mc.baseline(gravity, ("residents", "jobs")).trips
    assert trips.sum(axis=1) == pytest.approx(zones["residents"])
    assert trips.sum(axis=0) / trips.sum() == pytest.approx(
        zones["jobs"] / zones["jobs"].sum(), 1e-5
    )


def test_trips_stay_within_regions_in_what_is_shared(commutes, zones):
    model = quick_fit("gravity", mc.Dataset(commutes.checkins, within="district"))
    found = mc.forecast(model, Scenario().add("Z050", jobs=300))
    assert not found.after[zones[["district"]].to_numpy() != zones["district"].to_numpy()].any()


def test_a_forecast_starts_from_the_flows_that_may_be_shared(commutes, tmp_path):
    model = quick_fit("markov", commutes)  # which knows each lone commuter's pair
    mc.export(model, tmp_path / "today.omx")
    with openmatrix.open_file(tmp_path / "today.omx") as file:
        shared = np.array(file["trips"])
    assert mc.forecast(model, Scenario()).after == pytest.approx(shared)
    assert np.abs(mc.baseline(model, everything=True).trips - shared).max() > 1


def counted(rows, zones, folder, **settings):
    rows.to_csv(folder / "rows.csv", index=False)
    zones.to_csv(folder / "zones.csv", index=False)
    checkins = mc.read_checkins(folder / "rows.csv", mc.ReadOptions(zones=folder / "zones.csv"))
    return quick_fit("gravity", mc.Dataset(checkins, **settings))


def arrivals(model, everything=False):
    today = mc.forecast(model, Scenario(), everything=everything)
    return today.zones.set_index("cell")["before"].sort_index()


@pytest.mark.parametrize("within", [None, "district"])
def test_todays_arrivals_are_those_of_a_plain_count(rows, zones, tmp_path, within):
    model = counted(rows, zones, tmp_path, within=within)
    if within:
        district = zones.set_index("zone")[within]
        rows = rows[rows["origin"].map(district) == rows["destination"].map(district)]
    count = rows.groupby("destination")["commuters"].sum()
    for everything in (False, True):
        expected = pytest.approx(count.to_dict(), 1e-3 if everything else 0.02)
        assert arrivals(model, everything).to_dict() == expected


def test_the_arrivals_of_a_few_people_cannot_be_read_off_or_subtracted(rows, zones, tmp_path):
    others = rows[rows["destination"] != "Z120"]
    busiest = others.groupby("destination")["commuters"].sum().idxmax()

    def fitted(n):
        """Of three more commuters, so many go to a zone that nobody else does."""
        more = pd.DataFrame([["Z119", "Z120", n], ["Z119", busiest, 3 - n]], columns=rows.columns)
        return counted(pd.concat([others, more.query("commuters > 0")]), zones, tmp_path)

    one, three = fitted(1), fitted(3)
    assert [arrivals(each)["Z120"] for each in (one, three)] == pytest.approx([4, 4], abs=0.05)
    assert arrivals(one).sum() == pytest.approx(arrivals(three).sum())
    assert arrivals(one, everything=True)["Z120"] == pytest.approx(1, abs=0.05)


def test_costs_called_km_are_still_the_users_own(commutes, tmp_path):
    minutes = pd.read_csv(sample_data.COMMUTE_COSTS)
    minutes.rename(columns={"minutes": "km"}).to_csv(tmp_path / "road.csv", index=False)
    model = quick_fit("gravity", mc.Dataset(commutes.checkins, costs=tmp_path / "road.csv"))
    assert mc.forecast(model, Scenario()).summary["before"]["mean_km"] > 15


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (Scenario().add("Z999", jobs=1), "No zone has the id 'Z999'"),
        (Scenario().add("Z001", jobs=1e7), "Z001 cannot draw"),
        (Scenario().add("Z001", homes=-1e6), "fewer homes or jobs"),
        (Scenario().new_zone("Z001", 38.75, -9.25), "already a zone"),
        (Scenario().new_zone("Far", -9.25, 38.75), "latitude first"),
        (Scenario().scale_costs("side=north", "Z001", 2), "No zone is 'side=north'"),
    ],
)
def test_an_impossible_scenario_is_refused_with_the_cause(today, scenario, message):
    with pytest.raises(mc.InputError, match=message):
        today.forecast(scenario)


def test_a_scenario_is_saved_whole_and_a_damaged_one_refused():
    assert Scenario.from_json(EVERYTHING.to_json()) == EVERYTHING
    for text in ("[]", "{", EVERYTHING.to_json().replace("5000.0", '"many"')):
        with pytest.raises(mc.InputError, match="not a saved scenario"):
            Scenario.from_json(text)


def test_the_command_saves_compares_and_exports(gravity, rows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mc.save_model(gravity, "model")
    command = "scenario model --new-zone =Docks 38.75 -9.25 2000 0 --save docks.json --out m.csv"
    assert main(command.split()) == 0
    matrix = pd.read_csv("m.csv", index_col="origin")
    assert matrix.index[-1] == matrix.columns[-1] == "'=Docks"
    assert matrix.to_numpy().sum() == pytest.approx(rows["commuters"].sum() + 2000)
    assert main(["scenario", "model", "docks.json", "--out", "m.omx"]) == 0
    with openmatrix.open_file("m.omx") as file:
        assert np.array(file["after"]) == pytest.approx(matrix.to_numpy())
        assert file.map_entries("zone_id")[0] == b"Z001"
    capsys.readouterr()
    assert main(["scenario", "model", "docks.json", "--close", "Z001", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["scenarios"]
    assert [each["name"] for each in found] == ["docks", "Scenario"]


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    folder = Path(sample_data.__file__).parent
    shutil.copytree(folder, tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs/flows.md").read_text("utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], {})
    commands = re.findall(r"^mobility (scenario .*)", page, re.M)
    assert [main(each.split()) for each in commands] == [0, 0]
    assert "draws" in capsys.readouterr().out
