import json

import pandas as pd
import pytest

from dashboard.state import files, session
from sample_data import COMMUTES
from tests.dashboard.driving import findings, html_of, labelled, listed, new_tab, upload

TOTAL = pd.read_csv(COMMUTES)["commuters"].sum()


@pytest.fixture
def page(app):
    return new_tab(data=files.samples(session.home())[-1].id).switch_page("views/what_if.py").run()


def press(page, label):
    next(each for each in page.button if each.label.startswith(label)).click().run()
    assert not page.exception


def choose(page, kind):
    page.segmented_control(key="kind").set_value(kind).run()


def said(page):
    return " ".join(each.value for each in page.text)


def test_a_change_that_cannot_be_made_is_not_kept_and_any_other_can_be_undone(page):
    assert findings(page) == [f"Today there are {TOTAL:,} trips."]
    labelled(page.number_input, "Jobs").set_value(10_000_000)
    press(page, "Add to")
    assert "cannot draw" in said(page)
    assert page.selectbox(key="scenario").options == ["A new scenario"]
    arrivals = int(listed(page)[1][1].replace(",", ""))
    choose(page, "Close")
    page.text_input(key="search").set_value(listed(page)[1][0]).run()
    press(page, "Close")
    assert findings(page) == [f"At least {arrivals:,} trips change destination."]
    press(page, "Undo")
    assert findings(page)[0].startswith("Today")
    departures = labelled(page.selectbox, "The trips that start there")
    departures.set_value("Start nearby, as from a station")
    press(page, "Close")
    assert "start nearby" in said(page)
    press(page, "Undo")
    assert findings(page)[0].startswith("Today")


def test_scenarios_are_named_compared_and_deleted_and_survive_a_restart(page):
    choose(page, "New zone")
    labelled(page.number_input, "Homes").set_value(2000)
    press(page, "Add the zone")
    labelled(page.text_input, "Name").set_value("*Docks*").run()
    page.selectbox(key="scenario").set_value("new").run()
    choose(page, "Costs")
    page.multiselect[0].set_value(["side=west"])
    page.multiselect[1].set_value(["side=east"])
    press(page, "Change the costs")

    again = new_tab().switch_page("views/what_if.py")
    again.session_state["Compare scenarios"] = True
    assert findings(again.run()) == findings(page)
    table = pd.DataFrame(again.dataframe[0].value).T
    expected = {"Today": TOTAL, "*Docks*": TOTAL + 2000, "Scenario 1": TOTAL}
    assert table["Trips"].to_dict() == expected
    assert table["Mean km"]["Scenario 1"] > table["Mean km"]["Today"]
    press(again, "Delete")
    assert again.selectbox(key="scenario").options == ["*Docks*", "A new scenario"]
    assert labelled(again.button, "Delete this scenario").disabled


def test_an_uploaded_scenario_cannot_name_a_file_of_this_computer(page):
    change = {"kind": "cost matrix", "path": str(COMMUTES), "settings": {}}
    text = json.dumps({"format": 2, "name": "Mine", "changes": [change]})
    page.file_uploader[0].set_value(("mine.json", text.encode(), "application/json")).run()
    assert "Upload it under Costs first" in said(page)


def test_a_kind_of_place_closes_for_people_with_habits(app, town_file):
    page = upload(app, town_file.read_bytes()).switch_page("views/what_if.py").run()
    labelled(page.toggle, "Follow people, with habits").set_value(True).run()
    labelled(page.selectbox, "What closes").set_value("Bar")
    press(page, "Close")
    assert "Every Bar: closed" in said(page)
    assert findings(page)[0].endswith("trips change destination.")
    assert "as today" in html_of(page, "aside")[0]
    assert "Simulated people decide" in " ".join(each.value for each in page.caption)


def test_the_forecasts_of_new_zones_are_scored_on_request(page):
    page.session_state["How well are new zones forecast?"] = True
    scores = page.run().dataframe[-1].value
    assert scores.columns.tolist() == ["Zone", "Forecast", "Copy"]
    assert f"Each of <strong>{len(scores)}</strong> zones" in html_of(page, "aside")[-1]
