"""What Desirability, Affinity and Times say, against plain counts of a planted world."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from tests.dashboard.driving import drawn, findings, html_of, listed, upload
from tests.planted import gravity

ROW, COLUMN = np.indices((8, 8)).reshape(2, -1)


@pytest.fixture(scope="module")
def rows():
    """Stations with a border down the middle, a tie, and a corner that closes on 19 March."""
    random = np.random.default_rng(0)
    log_odds = gravity(8, random) - 1.5 * (COLUMN[:, None] // 4 != COLUMN // 4)
    log_odds[9, 49] += 4
    closed = log_odds - 50 * ((ROW < 3) & (COLUMN > 4))
    path = [random.integers(64, size=600)]
    for day in range(1, 20):
        cumulative = softmax(closed if day >= 18 else log_odds, axis=1).cumsum(axis=1)
        path.append((cumulative[path[-1]] < random.random((600, 1))).sum(axis=1))
    cell, days = np.ravel(path), pd.date_range("2024-03-01 12:00", periods=20)
    table = {
        "user": np.tile([f"p{person}" for person in range(600)], 20),
        "time": days.repeat(600),
        "lat": 1 + ROW[cell] / 100,
        "lon": 10 + COLUMN[cell] / 100,
        "venue_id": cell,
        "venue_name": [f"Station {each}" for each in cell],
    }
    return pd.DataFrame(table)


@pytest.fixture
def opened(app, rows):
    upload(app, rows.to_csv(index=False).encode())
    return app.segmented_control[0].set_value("From the file").run()


def asides(app):
    return re.sub("<.*?>", "", " ".join(html_of(app, "aside")))


def test_a_ties_factor_is_its_count_over_what_was_expected(opened, rows):
    app = opened.switch_page("views/affinity.py").run()
    app.text_input(key="search").set_value("Station 9").run()
    before = rows.groupby("user")["venue_id"].shift()
    travellers = rows["user"][(before == 9) & (rows["venue_id"] == 49)]
    assert findings(app)[0].startswith("From Station 9 to Station 49")
    assert f"{len(travellers)} moves by {travellers.nunique()} people" in asides(app)
    _, factor, seen, expected = listed(app)[1]
    assert float(factor[1:]) == pytest.approx(int(seen) / float(expected), rel=0.06)
    assert "90% range" in listed(app.toggle(key="sure").set_value(True).run())[0]
    for view in ("to", "all"):
        assert drawn(app.segmented_control(key="ties").set_value(view).run())


def test_the_regions_state_their_border_and_become_the_places(opened):
    app = opened.switch_page("views/affinity.py").run()
    app.toggle(key="sure").set_value(True)
    app.segmented_control(key="ties").set_value("regions").run()
    rarer = int(re.search(r"(\d+)% rarer, as if it were", findings(app)[0])[1])
    assert rarer == pytest.approx(100 * (1 - np.exp(-1.5)), abs=4)
    assert len(listed(app)) == 1 + 2
    next(each for each in app.button if "as the places" in each.label).click().run()
    assert drawn(app)
    assert app.switch_page("views/data.py").run().metric[4].value == "2"


def test_a_closed_district_leads_on_times_and_any_place_has_figures(opened, rows):
    app = opened.switch_page("views/slices.py").run()
    app.text_input(key="slice_a").set_value("2024-03-01 to 2024-03-18")
    app.text_input(key="slice_b").set_value("2024-03-19").run()
    day, cell = rows["time"].dt.day, rows["venue_id"].to_numpy()
    in_district = (ROW[cell] < 3) & (COLUMN[cell] > 4)
    assert " fell from " in findings(app)[0]
    assert f"{(in_district & (day <= 18)).sum():,} against 0, over 9 places" in asides(app)
    app.text_input(key="search").set_value(findings(app)[0].partition(" fell")[0]).run()
    assert "It lies in that area" in asides(app)
    app.text_input(key="search").set_value("Station 56").run()
    a, b = (((cell == 56) & days).sum() for days in (day <= 18, day == 19))
    assert re.search(rf"Station 56 had {a} \(.*\) in A and {b} \(", asides(app))


def test_side_by_side_each_map_has_its_own_ranks(opened):
    def badges(app):
        decks = [json.loads(each.proto.json) for each in app.get("deck_gl_json_chart")]
        layers = [layer for deck in decks for layer in deck["layers"] if layer["id"] == "badges"]
        return [[row["p"] for row in layer["data"]] for layer in layers]

    app = opened.switch_page("views/desirability.py").run()
    alone = [
        badges(app.segmented_control(key="measure").set_value(measure).run())[0]
        for measure in ("desirability", "checkins")
    ]
    assert alone[0] != alone[1]
    assert badges(app.segmented_control(key="measure").set_value("both").run()) == alone
