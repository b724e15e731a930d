"""The Live page."""

from html import escape

import numpy as np
import pytest

from dashboard.state import files, session
from dashboard.widgets import histories, stage
from mobility_core import Dataset, Queries, analysis
from mobility_core.figures.colours import percent
from mobility_core.figures.shapes import point_radii_px
from mobility_core.workspace import Fit
from tests.dashboard.driving import drawn, findings, html_of, listed, new_tab, upload


@pytest.fixture
def live(app, town_file):
    """Opens the page at an address."""
    upload(app, town_file.read_bytes())

    def opened(**address):
        tab = new_tab(**{"live-b": "personal-mix"} | address)
        return tab.switch_page("views/live.py").run()

    return opened


@pytest.fixture
def maps(monkeypatch):
    """Every map that has been shown."""
    shown, show = [], stage.show_maps

    def record(slot, opened, drawn, **options):
        shown.append(drawn)
        show(slot, opened, drawn, **options)

    monkeypatch.setattr(stage, "show_maps", record)
    return shown


def asides(tab):
    return " ".join(html_of(tab, "aside"))


def test_venues_are_offered_for_the_same_day_and_other_pages_keep_their_places(live, maps):
    tab = live()
    following = tab.selectbox(key="person").value, tab.selectbox(key="day").value
    assert maps[-1].cells.has_areas
    tab.toggle(key="venues").set_value(True).run()
    assert (tab.selectbox(key="person").value, tab.selectbox(key="day").value) == following

    venues = maps[-1]
    assert not venues.cells.has_areas
    radii_px, is_candidate = point_radii_px(venues), ~np.isnan(venues.numbers)
    assert 5 <= is_candidate.sum() <= 40
    assert radii_px[is_candidate].min() >= 5 > radii_px[~is_candidate].max()
    assert files.available(session.home())[tab.session_state["file"]].cells == {}


def test_a_file_without_venues_offers_none(app):
    app.query_params["live-a"] = app.query_params["live-b"] = "personal-mix"
    assert drawn(app.switch_page("views/live.py").run())
    assert "venues" not in [each.key for each in app.toggle]
    assert app.selectbox(key="when").disabled


def test_a_person_beyond_the_list_can_be_chosen(live, monkeypatch):
    everyone = live().selectbox(key="person").options
    monkeypatch.setattr(histories, "MOST_LISTED", 3)
    last = everyone[-1].removeprefix("Person ")
    box = live(person=last).selectbox(key="person")
    assert (box.value, box.options) == (last, [*everyone[:3], everyone[-1]])
    assert box.proto.accept_new_options
    assert "Nobody with the id <strong>&lt;b&gt;" in asides(live(person="<b>"))


def test_a_journeys_stops_are_added_by_name(live, maps):
    tab = live(history="own", venues="yes")
    names = maps[-1].cells.to_frame()["place"]
    for name in names[:2]:
        tab.text_input(key="stop").set_value(name).run()
    assert tab.dataframe[0].value["Stop"].tolist()[1:] == names[:2].tolist()
    assert findings(tab)[0].startswith(f"At {names[1]}")


def test_the_legend_says_what_is_blue_after_a_row_is_clicked(live, maps):
    assert "really went" in html_of(live(), "card legend")[0]
    other = next(cell for cell in maps[-1].ranked if cell not in maps[-1].picked)
    tab = live()
    tab.session_state["choices"] = tab.session_state["choices"].with_query(
        {"marked": maps[-1].cells.ids[other]}
    )
    [legend] = html_of(tab.run(), "card legend")
    assert maps[-1].marked == other
    assert ("really went" in legend, "you asked about" in legend) == (False, True)


def test_the_answer_is_the_models_own_for_the_time_that_was_asked(live, maps):
    tab = live(history="own")
    untimed = maps[-1].numbers
    tab.selectbox(key="when").set_value("Tomorrow at 9").run()

    file = files.available(session.home())[tab.session_state["file"]]
    data = Dataset(file.read(file.options), protocol="future")
    morning_s = data.variant(protocol="all").domain.end_s // 86_400 * 86_400 + 9 * 3600
    query = Queries.from_cells(maps[-1].source, morning_s, elapsed_s=86_400)
    timed = analysis.where_next(Fit("fusion", data, scored=False).model(), query)["probability"]
    assert maps[-1].numbers == pytest.approx(timed, rel=1e-4)
    assert not np.allclose(untimed, timed, rtol=0.05)
    first = timed.idxmax()
    assert listed(tab)[1][1:3] == [percent(timed[first]), percent(untimed[first])]
    assert " 09:00 (" in findings(tab)[0]


def test_a_time_that_cannot_be_read_is_said_so_and_left_out(live):
    tab = live(when="whenever")
    assert any("is not a time" in each.value for each in tab.caption)
    assert findings(tab) == findings(live(when=""))


def test_new_places_get_their_own_chance_and_ranking(live, maps):
    tab = live(**{"live-a": "personal-mix", "step": "2"})
    every = maps[-1].numbers
    tab.toggle(key="new_places").set_value(True).run()
    is_new = ~np.isnan(maps[-1].numbers)
    assert not is_new[maps[-1].source]
    assert f"new to them is <strong>{escape(percent(every[is_new].sum()))}<" in asides(tab)
    assert maps[-1].numbers[is_new] == pytest.approx(every[is_new] / every[is_new].sum())
    assert is_new[maps[-1].ranked].all()
    assert listed(tab)[1][1] == percent(np.nanmax(maps[-1].numbers))
