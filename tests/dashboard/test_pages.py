"""Every page, run without a browser. Fits are quick ones, made in this process."""

from pathlib import Path

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import dashboard
from mobility_core import MODELS
from mobility_core.models import Entry
from mobility_core.workspace import Job
from tests.making import SMALL_NETWORK

APP = Path(dashboard.__file__).with_name("app.py")
PAGES = sorted(f"views/{path.name}" for path in APP.with_name("views").glob("*.py"))
HEADER = "user,time,lat,lon\n"
ODD_FILES = {
    "two rows": HEADER + "a,2024-01-01T10:00Z,48.85,2.35\na,2024-01-01T12:00Z,48.86,2.37\n",
    "one row": HEADER + "a,2024-01-01T10:00Z,48.85,2.35\n",
    "one cell": HEADER
    + "".join(f"p{n % 6},2024-01-{n // 6 + 1:02}T10:00Z,48.85,2.35\n" for n in range(60)),
    "counts": "origin_lat,origin_lon,dest_lat,dest_lon,count\n"
    "48.85,2.35,48.9,2.4,70\n48.9,2.4,48.85,2.35,9\n48.9,2.4,48.8,2.3,30\n",
    "junk": "\x00\x01",
}


@pytest.fixture
def app(monkeypatch):
    create, status = Entry.create, Job.status

    def small(entry, **settings):
        return create(entry, **(SMALL_NETWORK if entry.family == "network" else {}) | settings)

    monkeypatch.setattr(Entry, "create", small)
    monkeypatch.setattr(Job, "status", lambda job: job.fit.complete() or status(job))
    st.cache_resource.clear()
    return AppTest.from_file(APP, default_timeout=120).run()


def upload(app, content):
    app.switch_page("views/data.py").run()
    return app.file_uploader[0].set_value([("mine.csv", content, "text/csv")]).run()


def drawn(app):
    assert not app.exception
    return sum(
        len(app.get(kind)) for kind in ("deck_gl_json_chart", "plotly_chart", "download_button")
    )


def test_every_page_draws_an_upload(app, town_file):
    upload(app, town_file.read_bytes())
    for page in PAGES:
        assert drawn(app.switch_page(page).run()), page


@pytest.mark.parametrize("content", ODD_FILES.values(), ids=ODD_FILES)
def test_every_page_draws_odd_data_or_says_what_is_missing(app, content):
    upload(app, content.encode())
    for page in PAGES:
        app.switch_page(page).run()
        assert drawn(app) or app.info or "cannot be used" in app.main.markdown[-1].value, page


def test_a_model_that_ignores_the_elapsed_time_disables_it(app):
    for name in ("markov", "histogram"):
        app.selectbox(key="where-next-model-affinity").set_value(name).run()
        assert app.selectbox[0].disabled != MODELS[name].uses_elapsed


def test_an_ambiguous_date_is_asked_about_and_the_answer_used(app):
    upload(app, f"{HEADER}a,03/04/2012 10:00,48.85,2.35\na,03/04/2012 12:00,48.9,2.4\n".encode())
    assert not drawn(app)
    app.radio[0].set_value("Month first (12/31/24)")
    next(button for button in app.button if button.label == "Read again").click().run()
    assert app.metric[2].value == "04 Mar 2012"


def test_the_cell_size_can_be_changed(app):
    app.switch_page("views/data.py").run()
    before = int(app.metric[4].value)
    next(box for box in app.selectbox if box.label == "Cell size").set_value(100.0).run()
    assert int(app.metric[4].value) > before


def test_two_models_are_compared_on_a_persons_history(app, town_file):
    upload(app, town_file.read_bytes()).switch_page("views/compare.py").run()
    app.selectbox(key="model-b").set_value("mssrm")
    app.segmented_control[0].set_value("A person").run()
    assert drawn(app) >= 3
    assert {"latent", "mssrm"} <= set(app.dataframe[-1].value["model"])


@pytest.mark.parametrize("view", ["observed", "residual", "arrivals"])
def test_each_view_of_a_place_draws_with_its_ranges(app, town_file, view):
    upload(app, town_file.read_bytes()).switch_page("views/where_next.py").run()
    app.toggle(key="how-sure").set_value(True)
    app.segmented_control[0].set_value(view).run()
    assert drawn(app)
    assert ("range" in app.dataframe[0].value) == (view == "arrivals")


def test_every_page_draws_hexagons_with_ranges(app, town_file):
    upload(app, town_file.read_bytes()).segmented_control[0].set_value("Hexagons").run()
    assert "H3 resolution" in [box.label for box in app.selectbox]
    app.session_state["how-sure"] = True
    for page in PAGES:
        assert drawn(app.switch_page(page).run()), page
