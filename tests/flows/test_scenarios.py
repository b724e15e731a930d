import json
import re
import shutil
from dataclasses import replace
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
    .remove_homes("Z002")
)


@pytest.fixture(scope="module")
def today(timed):
    return mc.baseline(timed, everything=True)


@pytest.fixture(scope="module")
def counts(rows):
    table = rows.pivot_table("commuters", "origin", "destination", "sum")
    return table.fillna(0).rename_axis(columns=None)


def test_no_change_gives_the_counts_back(today, counts):
    assert today.forecast(Scenario()).matrix.to_numpy() == pytest.approx(counts.to_numpy())


def test_new_jobs_are_filled_from_all_zones_in_proportion_and_by_people_nearby(today, counts):
    found = today.forecast(Scenario().add("Z050", jobs=5000))
    drawn, matrix = counts.sum(), found.matrix
    others = drawn.drop("Z050") * (1 - 5000 / drawn.drop("Z050").sum())
    assert matrix.sum().to_dict() == pytest.approx({**others, "Z050": drawn["Z050"] + 5000}, 1e-5)
    assert matrix.sum(axis=1).to_numpy() == pytest.approx(counts.sum(axis=1))
    share = (matrix["Z050"] - counts["Z050"]) / counts.sum(axis=1)
    assert share["Z051"] > 3 * share["Z120"]


def test_with_free_arrivals_the_nearest_rivals_lose_most(today):
    zones = today.forecast(Scenario(free_arrivals=True).add("Z050", jobs=5000)).zones
    kept = (zones["after"] / zones["before"]).set_axis(zones["cell"])
    assert kept["Z051"] < kept["Z120"] < 1


def test_every_kind_of_change_keeps_its_totals(today, counts):
    found = today.forecast(EVERYTHING)
    sent, drawn = found.matrix.sum(axis=1), found.matrix.sum()
    assert (sent["Z001"], drawn["Z001"]) == (pytest.approx(counts.loc["Z001"].sum()), 0)
    assert sent["Z002"] == 0
    assert (sent["=Docks"], drawn["=Docks"]) == pytest.approx((2000, 1000))
    assert drawn["Z050"] == pytest.approx(counts["Z050"].sum() + 5000, abs=1)
    assert found.summary["change"]["trips"] == pytest.approx(2100 - counts.loc["Z002"].sum())
    assert found.matrix.loc["Z017", "=Docks"] > 5 * found.matrix.loc["Z120", "=Docks"]


def test_a_quicker_road_changes_who_works_where_but_not_the_jobs(today, counts, zones):
    plan = Scenario().scale_costs(["side=west"], ["side=east"], 0.6)
    found, free = today.forecast(plan), today.forecast(replace(plan, free_arrivals=True))
    assert found.matrix.sum().to_numpy() == pytest.approx(counts.sum(), 1e-5)
    assert (free.matrix.sum() - counts.sum()).abs().max() > 50

    crosses = zones[["side"]].to_numpy() != zones["side"].to_numpy()
    before, after, _, low, high = found.summary.loc["trips_where_cheaper"]
    assert (before, after) == pytest.approx(
        [t.to_numpy()[crosses].sum() for t in (counts, found.matrix)]
    )
    assert before < low <= after <= high
    assert found.moved == pytest.approx((found.matrix - counts).abs().sum().sum() / 2)
    table = analysis.compare_forecasts([found, free])
    assert list(table) == ["trips", "share_staying", "mean_km", "mean_minutes"]


def test_a_change_of_cost_acts_as_the_curve_says(today, counts):
    found = today.forecast(Scenario(free_arrivals=True).scale_costs(["Z001"], ["Z002"], 0.5))
    ratio, curve = found.matrix / counts, found.curves[0]
    minutes = pd.read_csv(sample_data.COMMUTE_COSTS, index_col=[0, 1])["minutes"]["Z001", "Z002"]
    by_hand = 2**curve.gamma * np.exp(curve.beta * minutes / 2)
    assert ratio.loc["Z001", "Z002"] / ratio.loc["Z001", "Z001"] == pytest.approx(by_hand)


@pytest.mark.parametrize("layout", ["whole", "changed pairs", "one way", "square"])
def test_a_file_of_future_costs_is_the_same_as_their_factor(today, zones, tmp_path, layout):
    costs, side = pd.read_csv(sample_data.COMMUTE_COSTS), zones.set_index("zone")["side"]
    crosses = costs["origin"].map(side) != costs["destination"].map(side)
    costs["minutes"] *= np.where(crosses, 0.6, 1)
    kept = {"changed pairs": crosses, "one way": costs["origin"] < costs["destination"]}
    costs = costs[kept[layout]] if layout in kept else costs
    if layout == "square":
        costs = costs.pivot(index="origin", columns="destination", values="minutes").reset_index()
    costs.to_csv(tmp_path / "road.csv", index=False)
    found = today.forecast(Scenario().with_costs(tmp_path / "road.csv"))
    scaled = today.forecast(Scenario().scale_costs(["side=west"], ["side=east"], 0.6))
    assert found.matrix.to_numpy() == pytest.approx(scaled.matrix.to_numpy(), rel=1e-4)


def test_future_costs_in_another_unit_or_against_distances_are_refused(today, commutes, tmp_path):
    costs = pd.read_csv(sample_data.COMMUTE_COSTS)
    costs.assign(minutes=costs["minutes"] * 60).to_csv(tmp_path / "seconds.csv", index=False)
    with pytest.raises(mc.InputError, match="typically 60 times today's"):
        today.forecast(Scenario().with_costs(tmp_path / "seconds.csv"))
    with pytest.raises(mc.InputError, match="today's are only distances"):
        mc.forecast(commutes, Scenario().with_costs(sample_data.COMMUTE_COSTS))


def test_a_bridge_can_be_built_or_cut(rows, zones, tmp_path):
    costs, side = pd.read_csv(sample_data.COMMUTE_COSTS), zones.set_index("zone")["side"]
    apart = [each["origin"].map(side) != each["destination"].map(side) for each in (rows, costs)]
    costs.assign(minutes=costs["minutes"].mask(apart[1], 99999)).to_csv(
        cut := tmp_path / "cut.csv", index=False
    )
    crosses = zones[["side"]].to_numpy() != zones["side"].to_numpy()

    divided = counted(rows[~apart[0]], zones, tmp_path, costs=cut)
    built = mc.forecast(divided, Scenario().with_costs(sample_data.COMMUTE_COSTS))
    assert built.after.arrivals == pytest.approx(built.before.arrivals, 1e-5)
    assert built.matrix.to_numpy()[crosses].sum() == pytest.approx(
        rows["commuters"][apart[0]].sum(), 0.5
    )

    joined = counted(rows, zones, tmp_path, costs=sample_data.COMMUTE_COSTS)
    assert not mc.forecast(joined, Scenario().with_costs(cut)).matrix.to_numpy()[crosses].any()


def test_a_closed_points_visitors_go_nearby_or_stay_home(today, counts):
    found = today.forecast(Scenario().close("Z050", stay_home=0.25))
    change, visitors = found.matrix - counts, counts["Z050"].drop("Z050")
    assert change.sum(axis=1).to_numpy() == pytest.approx(0, abs=1e-6)
    assert found.matrix["Z050"].sum() == 0
    assert found.moved == pytest.approx(counts["Z050"].sum())
    near = ["Z038", "Z049", "Z051", "Z062", "Z037", "Z039", "Z061", "Z063"]
    far = visitors.index.difference(near)
    assert np.diag(change.loc[far, far]) == pytest.approx(visitors[far] / 4)
    assert change.sum()[near].sum() >= 0.75 * counts["Z050"].sum()
    table = found.zones.set_index("cell")
    assert table["unmade"].sum() == pytest.approx(visitors.sum() / 4)
    assert table["change"][far].to_numpy() == pytest.approx(0, abs=1e-6)
    assert f"{counts.loc['Z050'].sum():,.0f} trips still start at" in " ".join(found.notes)


def test_a_station_closes_at_both_ends_and_keeps_its_riders(today, counts):
    found = today.forecast(Scenario().close("Z050").move_departures("Z050"))
    assert found.matrix["Z050"].sum() == found.matrix.loc["Z050"].sum() == 0
    sent = (found.matrix - counts).sum(axis=1).drop("Z050")
    assert sent.sum() == pytest.approx(counts.loc["Z050"].sum())
    assert {"Z038", "Z049", "Z051", "Z062"} < set(sent.index[sent > 1e-6])
    assert (sent.abs() > 1e-6).sum() == 5
    assert Scenario.from_json(found.scenario.to_json()) == found.scenario


def test_a_new_zone_takes_its_share_from_its_neighbours(today, zones):
    lat, lon = zones.set_index("zone").loc["Z050", ["lat", "lon"]]
    found = today.forecast(Scenario().new_zone("Halt", lat + 0.002, lon, 400, 200, 0.5))
    table = found.zones.set_index("cell")
    assert table["departures_change"].drop("Halt").sum() == pytest.approx(-200)
    assert table["departures_change"].idxmin() == "Z050"
    assert table.loc["Halt", ["departures_change", "after"]].tolist() == pytest.approx([400, 200])


def test_a_zone_that_is_listed_but_has_no_trips_yet_can_open(rows, zones, tmp_path):
    model = counted(rows[(rows[["origin", "destination"]] != "Z050").all(axis=1)], zones, tmp_path)
    matrix = mc.forecast(
        model, Scenario().new_zone("Z050", *zones.loc[49, ["lat", "lon"]], 900, 700)
    ).matrix
    assert (len(matrix), matrix.loc["Z050"].sum(), matrix["Z050"].sum()) == pytest.approx(
        (120, 900, 700)
    )


def test_today_can_be_balanced_to_the_zones_own_totals(gravity, zones):
    flows = mc.baseline(gravity, ("residents", "jobs")).flows
    assert flows.departures == pytest.approx(zones["residents"])
    assert flows.arrivals / flows.trips.sum() == pytest.approx(
        zones["jobs"] / zones["jobs"].sum(), 1e-5
    )


def test_trips_stay_within_regions_in_what_is_shared(commutes, zones):
    model = quick_fit("gravity", mc.Dataset(commutes.checkins, within="district"))
    found = mc.forecast(model, Scenario().add("Z050", jobs=300))
    assert not found.matrix.to_numpy()[
        zones[["district"]].to_numpy() != zones["district"].to_numpy()
    ].any()


def test_a_forecast_starts_from_the_flows_that_may_be_shared(commutes, tmp_path):
    model = quick_fit("markov", commutes)  # which knows each lone commuter's pair
    mc.export(commutes, tmp_path / "today.omx")
    with openmatrix.open_file(tmp_path / "today.omx") as file:
        shared = np.array(file["trips"])
    for source in (model, commutes):
        assert mc.forecast(source, Scenario()).matrix.to_numpy() == pytest.approx(shared)
    assert np.abs(mc.baseline(commutes, everything=True).flows.trips - shared).max() > 1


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
        (Scenario().add("Z999", jobs=1), "No zone has the id or name 'Z999'"),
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


def test_a_closure_saved_in_format_1_still_removes_the_zones_homes():
    saved = '{"format": 1, "name": "Old", "changes": [{"kind": "close", "zone": "Z001"}]}'
    assert Scenario.from_json(saved) == Scenario("Old").close("Z001").remove_homes("Z001")


def test_a_saved_scenario_finds_its_costs_after_their_folder_moves(tmp_path):
    (tmp_path / "old/plans").mkdir(parents=True)
    plan = Scenario(free_arrivals=True).with_costs(tmp_path / "old/road.csv", cost="car")
    plan.save(tmp_path / "old/plans/road.json")
    (tmp_path / "old").rename(tmp_path / "new")
    moved = Scenario(free_arrivals=True).with_costs(tmp_path / "new/road.csv", cost="car")
    assert Scenario.load(tmp_path / "new/plans/road.json") == moved
    assert str(tmp_path) not in plan.to_json()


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
    commands = re.findall(r"^mobility ((?:scenario|report) .*)", page, re.M)
    assert {main(each.split()) for each in commands} == {0}
    assert "draws" in capsys.readouterr().out
