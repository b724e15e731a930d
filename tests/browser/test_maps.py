"""Clicking, moving and saving maps, and the street map."""

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from mobility_core.figures.basemap import LIGHT
from tests.browser.pixels import share_of, wait_until

GREEN = (0, 255, 0)

# Notes the text that goes into a saved picture, whether drawn directly or as an image of a card.
NOTE_THE_TEXT = """() => {
    window.drawnText = [];
    for (const name of ["fillText", "drawImage"]) {
        const draw = CanvasRenderingContext2D.prototype[name];
        CanvasRenderingContext2D.prototype[name] = function (what, ...where) {
            drawnText.push(what.src ? decodeURIComponent(what.src) : `${what}`);
            return draw.call(this, what, ...where);
        };
    }
}"""


def click(visit, x, y):
    box = visit.map.bounding_box()
    visit.click_map(x - box["x"] - box["width"] / 2, y - box["y"] - box["height"] / 2)


def positions(visit):
    """Of two badges, (maps, 2, 2)."""
    return np.array([[[each[n]["x"], each[n]["y"]] for n in ("1", "•")] for each in visit.badges()])


def test_a_click_selects_a_place_and_one_on_empty_ground_does_nothing(visit):
    visit.open("What if")
    second, name = visit.badges()[0]["2"], visit.rows.nth(1).locator(".name").inner_text()
    closing = visit.page.get_by_role("button", name=f"Close {name}")
    click(visit, second["x"], second["y"])
    expect(closing).to_be_visible()

    def open_sea():
        picture = np.asarray(visit.picture())
        is_sea = (picture == LIGHT.sea).all(axis=-1)
        patches = np.lib.stride_tricks.sliding_window_view(is_sea, (20, 20))[::20, ::20]
        return 20 * np.argwhere(patches.all(axis=(2, 3)))[:, ::-1] + 10

    wait_until(visit, lambda: len(open_sea()))
    box, (x, y) = visit.map.bounding_box(), open_sea()[0]
    click(visit, box["x"] + x, box["y"] + y)
    expect(closing).to_be_visible()

    # Had that click been taken for one on the place, this one would not choose it again.
    visit.rows.first.click()
    expect(closing).to_have_count(0)
    visit.settle()
    click(visit, second["x"], second["y"])
    expect(closing).to_be_visible()


def test_paired_maps_move_together_and_a_click_changes_only_its_own(visit):
    visit.open("Affinity")
    visit.type("Compare with another place", "Kansas City")
    titles = visit.page.locator(".card.title > :first-child")
    expect(titles).to_contain_text(["Paris", "Kansas City"])
    visit.settle()
    before, mouse = positions(visit), visit.page.mouse

    def have_moved_alike():
        shifts = positions(visit) - before
        return abs(shifts).max() > 20 and np.allclose(shifts[0], shifts[1], atol=1)

    mouse.move(*before[1, 0])
    mouse.down()
    mouse.move(*(before[1, 0] + 40), steps=3)
    mouse.up()
    wait_until(visit, have_moved_alike)

    def length():
        return np.linalg.norm(np.diff(positions(visit), axis=1), axis=-1).ravel()

    shorter = length()
    mouse.wheel(0, -400)
    wait_until(visit, lambda: (length() > 1.3 * shorter).all())

    tie = visit.badges()[1]["1"]
    click(visit, tie["x"], tie["y"])
    expect(titles.last).not_to_contain_text("Kansas City")
    expect(titles.first).to_contain_text("Paris")


def test_a_saved_picture_names_the_ranked_places_and_asks_for_no_click(visit, tmp_path):
    expect(visit.map_title).to_contain_text("Where next from")
    visit.settle()
    visit.badges()
    visit.page.evaluate(NOTE_THE_TEXT)
    picture = Image.open(visit.download("Save picture", tmp_path))
    assert picture.width == 2 * visit.map.bounding_box()["width"]
    text = visit.page.evaluate("drawnText.join()")
    assert f"(10) {visit.rows.nth(9).locator('.name').inner_text().split()[0]}" in text
    assert "Where next from" in text
    assert "Click" not in text


def test_one_persons_position_shows_on_the_screen_and_not_in_a_saved_picture(visit, tmp_path):
    rows = [(user, 38.602, -9.602 + 0.01 * n) for user in range(6) for n in [*range(4)] * 5]
    table = pd.DataFrame(rows, columns=["user", "lat", "lon"])  # at sea
    table["time"] = pd.date_range("2024", periods=len(table), freq="h")

    def screen_and_picture(name):
        table.to_csv(tmp_path / name, index=False)
        visit.upload(tmp_path / name)
        visit.badges()
        saved = Image.open(visit.download("Save picture", tmp_path))
        return visit.picture(), saved.crop((0, 100, saved.width, saved.height))  # no file's name

    screen, picture = screen_and_picture("before.csv")
    table.loc[1, "lat"] -= 0.0003  # within the same place
    other_screen, other_picture = screen_and_picture("after.csv")
    assert other_screen != screen
    assert other_picture == picture


def test_the_street_map_is_offered_once_and_replaces_the_land_only_with_tiles(
    visit, town_file, streets, tmp_path
):
    page, offer = visit.page, visit.page.get_by_role("button", name="Show streets")
    visit.upload(town_file)
    assert streets.asked == []
    offer.click()
    expect(page.get_by_text("The street map cannot be reached")).to_be_visible()
    wait_until(visit, lambda: share_of(visit.picture(), LIGHT.land) > 0.05)

    streets.sends_tiles.set()
    page.reload()
    link = page.get_by_role("link", name="OpenMapTiles")
    expect(link).to_have_attribute("href", "https://www.openmaptiles.org/")
    wait_until(visit, lambda: share_of(visit.picture(), GREEN) > 0.2)
    assert {*streets.asked} == {"/positron", "/planet", "/0/0/0.pbf"}
    assert share_of(Image.open(visit.download("Save picture", tmp_path)), GREEN) > 0.1

    page.get_by_text("Street map", exact=True).click()
    wait_until(visit, lambda: share_of(visit.picture(), LIGHT.land) > 0.05)
    expect(offer).to_have_count(0)
