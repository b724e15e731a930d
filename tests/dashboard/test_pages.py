"""Every page, run without a browser."""

import math
import re

import pytest

from mobility_core import DEFAULT_MODEL, MODELS
from tests.dashboard.driving import APP, drawn, findings, html_of, listed, new_tab, upload
from tests.layouts import content_of
from tests.odd import HEADER, ODD_FILES

PAGES = sorted(f"views/{path.name}" for path in APP.with_name("views").glob("*.py"))
PAGES.remove("views/workspace.py")  # it shows no results


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def home(shared_home, monkeypatch):
    """These tests share files that were read and models that were fitted, but no choices."""
    for pattern in ("dashboard.json", "uploads/*/view.json", "uploads/*/choices.json"):
        for remembered in shared_home.glob(pattern):
            remembered.unlink()
    monkeypatch.setenv("MOBILITY_HOME", str(shared_home))
    return shared_home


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


def test_a_model_that_ignores_the_elapsed_time_is_not_asked_for_one(app):
    for name in ("markov", "histogram"):
        app.selectbox(key="model").set_value(name).run()
        gaps = [each for each in app.selectbox(key="interval").options if ": " in each]
        assert bool(gaps) == MODELS[name].uses_elapsed


def test_an_ambiguous_date_is_asked_about_and_the_answer_used(app):
    upload(app, f"{HEADER}a,03/04/2012 10:00,48.85,2.35\na,03/04/2012 12:00,48.9,2.4\n".encode())
    assert not drawn(app)
    app.radio[0].set_value("Month first (12/31/24)")
    next(button for button in app.button if button.label == "Read again").click().run()
    assert app.metric[2].value == "04 Mar 2012"


def test_the_cell_size_can_be_changed(app):
    app.switch_page("views/data.py").run()
    before = int(app.metric[4].value)
    next(box for box in app.selectbox if box.label == "Size of a square").set_value(100.0).run()
    assert int(app.metric[4].value) > before


def test_two_models_are_compared_on_a_persons_history(app, town_file):
    upload(app, town_file.read_bytes()).switch_page("views/compare.py").run()
    app.selectbox(key="model_b").set_value("mssrm")
    app.selectbox(key="start").set_value("person").run()
    assert len(app.get("deck_gl_json_chart")) == 2
    assert "by mssrm" in findings(app)[0]
    app.segmented_control(key="compare").set_value("scores").run()
    assert {DEFAULT_MODEL, "mssrm"} <= set(app.dataframe[-1].value["model"])


@pytest.mark.parametrize("view", ["observed", "residual", "arrivals"])
def test_each_view_of_a_place_draws_with_its_ranges(app, town_file, view):
    upload(app, town_file.read_bytes()).switch_page("views/where_next.py").run()
    app.toggle(key="sure").set_value(True)
    app.selectbox(key="view").set_value(view).run()
    assert drawn(app)
    assert ("90% range" in listed(app)[0]) == (view == "arrivals")


def test_every_page_draws_hexagons_with_ranges(app, town_file):
    upload(app, town_file.read_bytes()).segmented_control[0].set_value("Hexagons").run()
    assert "H3 resolution" in [box.label for box in app.selectbox]
    app.switch_page("views/where_next.py").run().toggle(key="sure").set_value(True).run()
    for page in PAGES:
        assert drawn(app.switch_page(page).run()), page


def test_a_link_to_what_is_not_there_opens_the_usual_view(fits_at_once):
    tab = new_tab(data="gone", cell="r0c0", interval="never", model="magic")
    assert drawn(tab)
    assert "leave Paris" in findings(tab)[0]


@pytest.mark.parametrize("when", ["any", "1d"])
def test_why_there_multiplies_out_to_the_figure_in_the_list(app, town_file, when):
    upload(app, town_file.read_bytes()).switch_page("views/where_next.py").run()
    app.selectbox(key="interval").set_value(when).run()
    [why] = html_of(app, "why")
    *factors, chance = map(float, re.findall(r">×?([\d.]+)%?</strong>", why))
    assert chance == pytest.approx(
        float(listed(app)[1][1].rstrip("%")), abs=0.51 if chance >= 10 else 0.051
    )
    assert math.prod(factors) == pytest.approx(chance, rel=0.02)


@pytest.mark.parametrize(
    ("page", "address"),
    [
        ("desirability", {"measure": "both"}),
        ("distance", {"by": "type", "types": "2"}),
        ("slices", {"times": "both", "share": "from"}),
        ("compare", {"compare": "difference"}),
        ("live", {"history": "own", "likely": "80"}),
    ],
)
def test_each_other_view_states_a_finding(app, town_file, page, address):
    upload(app, town_file.read_bytes()).query_params.update(address)
    assert drawn(app.switch_page(f"views/{page}.py").run())
    assert findings(app)
    assert address.items() <= app.session_state["choices"].query.items()


def test_a_restart_opens_the_last_data_set_as_it_was_left(app, town_file):
    upload(app, town_file.read_bytes()).switch_page("views/where_next.py").run()
    app.selectbox(key="view").set_value("arrivals").run()
    assert findings(new_tab()) == findings(app)


def test_the_running_score_counts_the_steps_so_far(app, town_file):
    upload(app, town_file.read_bytes()).switch_page("views/live.py").run()
    hits = 0
    for step in (1, 2, 3):
        [said] = [each for each in html_of(app, "aside") if "really went" in each]
        hits += int(re.search(r"ranked <strong>(\d+)", said)[1]) <= 5
        assert re.search(r"(\d+) of (\d+)", html_of(app, "score")[0]).groups() == (
            f"{hits}",
            f"{step}",
        )
        app.button(key="step-on").click().run()


def test_trips_are_never_called_check_ins(app):
    upload(app, content_of("warehouse"))
    for page in ("where_next", "desirability", "distance", "what_if", "affinity", "compare"):
        app.switch_page(f"views/{page}.py").run()
        shown = [each.proto.body for each in app.get("html")[1:]] + [
            box.label for box in app.selectbox
        ]
        assert not re.search(r"check-in|\bcells?\b(?!=)", " ".join(shown), re.I), page
