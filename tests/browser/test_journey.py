"""The main job, in a real browser."""

import re

import numpy as np
from playwright.sync_api import expect

from mobility_core.figures.colours import OPACITY, WARM


def cell_pixels(picture):
    """Where the map shows one of the scale's own colours, as offsets from its middle."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in WARM[1:]])
    over_land = (stops * OPACITY + 245 * (255 - OPACITY)) / 255
    pixels = np.asarray(picture)[::4, ::4, None]
    y, x = np.nonzero(np.abs(pixels - over_land).max(axis=-1).min(axis=-1) < 12)
    return np.c_[4 * x - picture.width / 2, 4 * y - picture.height / 2]


def painted(visit):
    """The map, once it shows cells and has stopped changing."""
    picture = None
    for _ in range(30):
        before, picture = picture, visit.picture()
        if picture == before and len(cell_pixels(picture)):
            return picture
    raise AssertionError("The map was never drawn.")


def click_a_cell(visit, avoiding):
    """Click a cell that is not called `avoiding`, and return the name in its tooltip."""
    offsets = cell_pixels(painted(visit))
    for x, y in np.random.default_rng(0).permutation(offsets)[:20]:
        visit.point_at(x, y)
        tooltip = visit.map.locator(".deck-tooltip")
        if tooltip.is_visible() and (name := tooltip.inner_text().splitlines()[0]) != avoiding:
            visit.click_map(x, y)
            return name
    raise AssertionError("The map shows no cell.")


def test_the_first_screen_is_a_fitted_map_of_simulated_data(visit):
    expect(visit.page.get_by_text("Simulated data")).to_be_visible()
    expect(visit.map_title).to_have_text("Where next from Paris")
    visit.type("Find a place", "kansas city")
    expect(visit.map_title).to_have_text("Where next from Kansas City")
    expect(visit.page.get_by_text("Found Kansas City")).to_be_visible()


def test_from_upload_to_a_live_prediction(visit, town_file):
    page = visit.page
    visit.upload(town_file)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("1,200")
    expect(page.get_by_text("Simulated data")).to_have_count(0)

    visit.open("Where next")
    before, listed = painted(visit), visit.rows.all_inner_texts()
    clicked = click_a_cell(visit, visit.map_title.inner_text().removeprefix("Where next from "))
    expect(visit.map_title).to_have_text(f"Where next from {clicked}")
    assert visit.rows.all_inner_texts() != listed
    after = painted(visit)
    assert np.any(np.asarray(before) != np.asarray(after), axis=-1).mean() > 0.05
    assert len(cell_pixels(after)) > len(cell_pixels(before)) / 8  # a selection dims nothing

    visit.rows.nth(2).click()
    expect(visit.rows.nth(2)).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".why")).to_contain_text(visit.rows.nth(2).locator(".name").inner_text())

    visit.open("Live")
    expect(page.get_by_text("What mssrm looked at")).to_be_visible()
    expect(page.locator(".why")).to_contain_text("by the model “fusion”")
    expect(page.get_by_text("They really went to")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".score")).to_contain_text(re.compile("of [2-9] in its top 5"))

    page.get_by_text("Draw a journey").click()
    expect(visit.map_title).to_contain_text(f"at {clicked}")
    visit.settle()
    onward = click_a_cell(visit, avoiding=clicked)
    expect(visit.map_title).to_contain_text(f"at {onward}")

    page.reload()
    expect(visit.bar).to_contain_text(town_file.name)
    expect(visit.map_title).to_contain_text(f"at {onward}")


def test_an_unusable_file_gets_its_cause_as_plain_text(visit, tmp_path):
    markup = "![](http://127.0.0.1:9/x)"
    (tmp_path / "bad.csv").write_text(f"{markup},time,zone\n" + "a,2024-01-01 10:00,3\n" * 5)
    visit.upload(tmp_path / "bad.csv")
    expect(visit.page.get_by_test_id("stText").filter(has_text=markup)).to_contain_text("latitude")
    expect(visit.page.get_by_test_id("stMain").locator("img")).to_have_count(0)
