"""The planner's report and map."""

import re

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.figures import Map, Scale, planning_report
from mobility_core.figures.maps import Pin
from sample_data import COMMUTES
from tests.making import quick_fit


def test_the_reports_figures_are_those_of_a_plain_count(timed, rows, zones):
    model, plan = quick_fit("affinity", timed), mc.Scenario("<Park>").add("Z050", homes=700)
    page = "".join(planning_report.sections(timed, {"affinity": model}, [plan], False))
    assert "Scenario: &lt;Park&gt;" in page
    errors, by_side, *_, after = (
        pd.DataFrame(
            [re.findall("<t[hd]>(.*?)</t", row) for row in table.split("<tr")[1:]]
        ).set_index(0)
        for table in re.findall("<table.*?</table>", page, re.S)
    )

    flows = mc.flows_of(model, everything=True)
    ids = pd.Index(flows.places["cell"])
    common = rows[rows["commuters"] >= 5]
    modelled = flows.trips[
        ids.get_indexer(common["origin"]), ids.get_indexer(common["destination"])
    ]
    rmse = np.sqrt(np.mean((modelled - common["commuters"]) ** 2)) / common["commuters"].mean()
    expected = [
        f"{len(common):,}",
        f"{common['commuters'].sum():,}",
        f"{modelled.sum():,.0f}",
        f"{rmse:.0%}",
    ]
    assert errors.loc["All with 5 or more"].tolist() == expected

    side = zones.set_index("zone")["side"]
    sent = rows.groupby(rows["origin"].map(side))["commuters"].sum()
    assert int(by_side[1]["west"].replace(",", "")) == pytest.approx(sent["west"], abs=1)
    assert int(after[2][side["Z050"]].replace(",", "")) == pytest.approx(
        sent[side["Z050"]] + 700, abs=1
    )


def test_a_shapes_area_of_water_is_never_given_as_a_reason(zones, tmp_path):
    zones.assign(AWATER=zones["jobs"] * 7 + zones.index).to_csv(
        path := tmp_path / "z.csv", index=False
    )
    data = mc.Dataset(mc.read_checkins(COMMUTES, mc.ReadOptions(zones=path)))
    listed = set(mc.analysis.attribute_effects(quick_fit("attributes", data))["attribute"])
    assert "residents" in listed
    assert "AWATER" not in listed


def test_a_new_zone_is_named_and_in_view(commutes):
    values = commutes.attributes["jobs"]
    scale, pin = Scale.spanning("Jobs", values, str), Pin("<Docks>", 38.5, -9.0)
    drawn = Map(commutes.cells, values, scale, ranked=[0], pins=[pin])
    assert drawn.framed.south == 38.5
    assert "&lt;Docks&gt;" in drawn.to_svg()
