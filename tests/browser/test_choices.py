"""A choice on the Data page holds, even one made before the page has answered the last."""

import re

from playwright.sync_api import expect

from tests.making import lisbon_zones


def test_choices_made_in_haste_hold(visit, town_file, tmp_path):
    page, own = visit.page, tmp_path / "hasty.csv"
    own.write_bytes(b"".join(town_file.read_bytes().splitlines(True)[:600]))
    visit.upload(own)

    def click(*kinds):
        for kind in kinds:
            page.get_by_role("radio", name=kind).dispatch_event("click")
            page.wait_for_timeout(150)
        visit.settle()
        expect(page.get_by_role("radio", name=kinds[-1])).to_be_checked()

    click("Hexagons", "My zones")
    visit.use_zones(lisbon_zones(tmp_path / "zones.geojson"))
    in_zones = page.get_by_test_id("stMetricValue").last.inner_text()
    page.reload()
    expect(page.get_by_role("radio", name="My zones")).to_be_checked()
    expect(page.get_by_test_id("stMetricValue").nth(4)).to_have_text(in_zones)
    click("Hexagons", "Squares", "Hexagons")
    expect(page.get_by_role("combobox", name="H3 resolution")).to_have_value(re.compile("^[6-9]:"))
    address = page.url

    picker = page.get_by_role("combobox", name="pick a sample")
    picker.click()
    page.get_by_role("option", name="Daily life in Lisbon").click()
    picker.click()
    expect(page).not_to_have_url(address)  # the list stays open while the page changes
    page.get_by_role("option", name="hasty.csv").click()
    expect(page).to_have_url(address)
    expect(page.get_by_role("radio", name="Hexagons")).to_be_checked()


def test_a_request_through_a_proxy_is_a_visitors(visit, town_file, tmp_path):
    page, own = visit.page, tmp_path / "owners.csv"
    own.write_bytes(b"".join(town_file.read_bytes().splitlines(True)[:300]))
    visit.upload(own)
    expect(page.get_by_text("Open by path")).to_be_visible()

    page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
    page.reload()
    expect(page.get_by_text("Only this tab can see it")).to_be_visible()
    expect(page.get_by_text(re.compile(r"Open by path|owners\.csv"))).to_have_count(0)
