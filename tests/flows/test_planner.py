import pandas as pd
from streamlit.testing.v1 import AppTest

import mobility_core as mc
from mobility_core.figures import Map, Scale
from mobility_core.figures.maps import Pin
from sample_data import COMMUTES
from tests.dashboard.driving import findings


def page(data):
    from dashboard.state.session import OpenedDataset
    from dashboard.widgets import planner
    from dashboard.widgets.stage import open_page

    planner.plan(open_page("What if", ""), OpenedDataset(data))


def test_changes_are_tried_refused_undone_and_compared(zones, rows, tmp_path):
    zones[["zone", "lat", "lon", "side"]].to_csv(tmp_path / "zones.csv", index=False)
    data = mc.Dataset(mc.read_checkins(COMMUTES, mc.ReadOptions(zones=tmp_path / "zones.csv")))
    mc.fit("gravity", data)
    app, total = (
        AppTest.from_function(page, args=[data], default_timeout=60).run(),
        rows["commuters"].sum(),
    )

    def press(label):
        next(each for each in app.button if each.label.startswith(label)).click().run()
        assert not app.exception

    def choose(kind):
        app.segmented_control[0].set_value(kind).run()

    assert findings(app) == [f"Today there are {total:,} trips."]
    app.number_input[0].set_value(10_000_000)
    press("Add to")
    assert "cannot draw" in app.text[0].value
    choose("Close")
    press("Close")
    press("Undo")
    assert findings(app)[0].startswith("Today")

    choose("New zone")
    app.number_input[1].set_value(2000)
    press("Add the zone")
    press("Keep this one")
    choose("Costs")
    app.multiselect[0].set_value(["side=west"])
    app.multiselect[1].set_value(["side=east"])
    press("Change the costs")
    table = pd.DataFrame(app.dataframe[0].value)
    assert table["Trips"].to_dict() == {
        "Today": total,
        "Scenario 1": total + 2000,
        "Scenario 2": total,
    }
    assert table["Mean km"]["Scenario 2"] > table["Mean km"]["Today"]


def test_a_new_zone_is_named_and_in_view(commutes):
    values = commutes.attributes["jobs"]
    scale, pin = Scale.spanning("Jobs", values, str), Pin("<Docks>", 38.5, -9.0)
    drawn = Map(commutes.cells, values, scale, ranked=[0], pins=[pin])
    assert drawn.framed.south == 38.5
    assert "&lt;Docks&gt;" in drawn.to_svg()
