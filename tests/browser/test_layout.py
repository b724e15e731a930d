"""The map comes first, at any size and in either theme, and nothing covers its answer."""

from playwright.sync_api import expect

from mobility_core.figures.basemap import DARK
from tests.browser.pixels import share_of, wait_until


def test_maps_take_most_of_the_window_and_show_every_ranked_place(visit):
    page = visit.page

    def shows(n_ranks):
        return all(each[f"{n + 1}"]["seen"] for each in visit.badges() for n in range(n_ranks))

    def check(width, height, least, n_maps=1, n_ranks=10):
        page.set_viewport_size({"width": width, "height": height})
        visit.settle()
        wait_until(visit, lambda: shows(n_ranks))
        boxes = [each.bounding_box() for each in page.get_by_test_id("stDeckGlJsonChart").all()]
        assert len(boxes) == n_maps
        assert all(box["y"] + box["height"] <= height + 1 for box in boxes)
        assert sum(box["width"] * box["height"] for box in boxes) > least * width * height
        assert page.evaluate("document.documentElement.scrollWidth") == width

    expect(visit.map_title).to_contain_text("Where next from")
    for width, height, least in (390, 844, 0.4), (1024, 768, 0.5), (1440, 900, 0.58):
        check(width, height, least)
        expect(visit.finding).to_be_in_viewport()
    for title in ("Desirability", "Data"):
        visit.open(title)
        check(1440, 900, 0.53)
    visit.open("Models")  # whose last ranks are too far off to be framed
    check(1440, 900, 0.58, n_maps=2, n_ranks=5)
    visit.open("Times")
    check(1440, 900, 0.53, n_maps=2, n_ranks=visit.rows.count())


def test_an_open_page_follows_the_system_into_the_dark(visit):
    visit.settle()
    visit.page.emulate_media(color_scheme="dark")
    expect(visit.bar).to_have_css("background-color", f"rgb{DARK.paper}")
    expect(visit.map_title).to_have_css("color", f"rgb{DARK.ink}")
    wait_until(visit, lambda: share_of(visit.picture(), DARK.sea) > 0.05)
