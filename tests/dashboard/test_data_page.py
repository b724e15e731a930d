from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import dashboard
from dashboard.state import files, links, session, visitors
from dashboard.widgets import file_picker
from mobility_core import Dataset, InputError
from tests.dashboard.driving import labelled
from tests.layouts import LAYOUTS, ZONE_IDS, content_of
from tests.making import lisbon_zones

NAMES = ["=1+1", "@@=1+1", "<b>x</b>", "![](http://127.0.0.1:9/x)"]


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(visitors, "is_owner", lambda: True)
    monkeypatch.setattr(files, "samples", lambda home: [])
    st.cache_resource.clear()
    session.Upload.store(session.home(), "first.csv", content_of("kaggle"))
    path = Path(dashboard.__file__).with_name("views") / "data.py"
    monkeypatch.setattr(st, "page_link", lambda *_, **__: None)  # there is no other page here
    monkeypatch.setattr(links, "keep", lambda *_: None)
    return AppTest.from_file(path, default_timeout=60).run()


def upload(page, *contents):
    files = [(f"{n}.csv", content, "text/csv") for n, content in enumerate(contents)]
    assert not page.file_uploader[0].set_value(files).run().exception


def test_each_upload_replaces_the_last_and_is_drawn(page):
    for layout in LAYOUTS:
        upload(page, content_of(layout))
        assert page.get("deck_gl_json_chart"), layout


def test_models_that_counts_cannot_support_are_shown_as_unavailable(page):
    upload(page, content_of("warehouse"))
    assert (page.metric[0].value, page.metric[1].value) == ("1,650", "no ids")
    assert any(") is unavailable. " in caption.value for caption in page.caption)


def test_files_dropped_together_are_one_data_set(page):
    upload(page, ZONE_IDS.encode())
    assert "zones file" in page.text[0].value
    upload(page, ZONE_IDS.encode(), b"id,lat,lon\n10,40.74,-73.99\n20,40.77,-73.96\n")
    assert (page.metric[0].label, page.metric[0].value) == ("Trips", "1")


def test_the_lists_show_what_was_taken_and_can_change_it(page):
    upload(page, content_of("citi bike"))
    box = labelled(page.selectbox, "Person or vehicle")
    assert box.options[box.value] == "bikeid"
    box.set_value(box.options.index("(none)"))
    labelled(page.button, "Read again").click().run()
    assert page.metric[1].value == "no ids"
    labelled(page.button, "Recognise everything").click().run()
    assert page.metric[1].value == "2"


def test_odd_names_are_shown_as_typed_and_reach_no_markdown(page):
    rows = [f"{name},2024-01-01 10:00,48.85,-2.35,{name}" for name in NAMES]
    upload(page, "\n".join([f"{NAMES[0]},time,lat,lon,{NAMES[3]}", *rows, *rows]).encode())
    shown = page.dataframe[0].value
    texts = [*shown.columns, *shown.to_numpy().ravel()]
    assert set(NAMES) <= set(texts)
    assert not any(name in each.value for name in NAMES for each in [*page.markdown, *page.caption])


def test_only_this_computers_user_can_name_a_path(page, tmp_path, monkeypatch):
    (tmp_path / "big.txt").write_bytes(content_of("foursquare"))
    page.text_input(key="path").set_value(f'"{tmp_path / "big.txt"}"')
    labelled(page.button, "Open").click().run()
    assert page.metric[0].value == "3"
    monkeypatch.setattr(session, "home", session.default_home)
    monkeypatch.setattr(visitors, "is_owner", lambda: False)
    assert "path" not in [box.key for box in page.run().text_input]


def test_one_click_opens_public_data_or_says_why_not(page, tmp_path, monkeypatch):
    def fail(name, progress):
        raise InputError("Fetch it by hand.")

    monkeypatch.setattr(file_picker, "download", fail)
    assert page.button(key="download-gowalla").click().run().text[0].value == "Fetch it by hand."
    (tmp_path / "gowalla.txt").write_bytes(content_of("snap"))
    monkeypatch.setattr(file_picker, "download", lambda name, progress: tmp_path / "gowalla.txt")
    assert page.button(key="download-gowalla").click().run().metric[0].value == "2"


def test_a_question_previews_each_reading_and_keeps_the_answer(page):
    upload(page, b"user,time,lat,lon\na,03/04/2012 10:00,48.85,2.35\na,03/04/2012 12:00,48.9,2.4\n")
    previews = [table.value["Local time"][0] for table in page.dataframe[:2]]
    assert sorted(previews) == ["03 Apr 2012 10:00", "04 Mar 2012 10:00"]
    page.button(key=f"answer-{previews.index('04 Mar 2012 10:00')}").click().run()
    assert read(page).checkins.start.month == 3


def read(page):
    file = files.available(session.home())[page.session_state["file"]]
    return Dataset(file.read(file.options), **file.cells)


def test_flows_between_ids_take_their_zones_afterwards_and_keep_them_under_squares(page, tmp_path):
    upload(page, b"origin,destination,trips\n001,002,30\n002,003,20\n003,001,10\n")
    zones = lisbon_zones(tmp_path / "zones.geojson").read_bytes()
    page.file_uploader[-1].set_value(("zones.geojson", zones, "application/json")).run()
    assert read(page).cells.to_frame()["place"].tolist() == ["Zone z001", "Zone z002", "Zone z003"]
    labelled(page.selectbox, "The column of each zone's name").set_value("(recognise)").run()
    labelled(page.segmented_control, "Places").set_value("Squares").run()
    assert read(page).cells.ids.str.fullmatch(r"r\d+c\d+").all()
    labelled(page.segmented_control, "Places").set_value("From the file").run()
    assert read(page).cells.ids.tolist() == ["001", "002", "003"]
    assert not page.exception
