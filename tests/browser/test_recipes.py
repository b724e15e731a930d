"""Three common jobs in the dashboard, on the samples."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.making import lisbon_zones

CITY = "Daily life in Lisbon (simulated)"


def close_an_area(visit, place, folder):
    visit.open("What if")
    visit.choose("Scenario", "A new scenario")
    visit.type("Find a place", place)
    visit.page.get_by_role("button", name="Close").first.click()
    expect(visit.finding).to_contain_text("trips change destination")
    visit.settle()
    table = pd.read_csv(visit.download("Places", folder))
    assert ((table["after"] == 0) & (table["before"] > 0)).sum() == 1
    assert table["change"].sum() == pytest.approx(0, abs=0.1)
    gainers = table.nlargest(10, "change")
    assert gainers["place"].iloc[0] in visit.rows.first.inner_text()
    return gainers


def weekly_matrix(visit, place, folder):
    visit.type("Find a place", place)
    visit.choose("When", "A week later")
    expect(visit.map_title).to_have_text(f"From {place}, a week later")
    expect(visit.page.locator(".why")).to_contain_text(
        visit.rows.locator(".name").first.inner_text()
    )
    path = visit.download("matrix.csv", folder)
    matrix = pd.read_csv(path, dtype={"origin": str}, index_col="origin", keep_default_na=False)
    assert list(matrix.index) == list(matrix.columns)
    assert matrix.sum(axis=1).to_numpy() == pytest.approx(1)
    return matrix


def report_on_zones(visit, zones, folder):
    visit.use_zones(zones)
    visit.open("Distance")
    visit.page.get_by_text("By traveller type").click()
    expect(visit.rows.first).to_contain_text("% of people")
    visit.open("Times")
    expect(visit.page.get_by_text("B: 17-21h").last).to_be_visible()
    visit.open("Export")
    path = visit.download("report.html", folder)

    report = visit.page.context.new_page()
    requests = []
    report.on("request", lambda request: requests.append(request.url))
    report.set_content(path.read_text("utf-8"))
    expect(report.locator(".js-plotly-plot .scatterlayer .trace").first).to_be_attached()
    expect(report.get_by_role("heading", name="A: 6-10h against B: 17-21h")).to_be_visible()
    expect(report.locator("pre")).to_contain_text(f"--zones={zones.name}")
    assert requests == []
    return report


def test_close_an_area_and_see_who_gains(visit, tmp_path):
    visit.open("Data")
    visit.choose("pick a sample", CITY)
    assert (close_an_area(visit, "Baixa", tmp_path)["change"] > 0).all()


def test_make_a_weekly_matrix(visit, tmp_path):
    assert len(weekly_matrix(visit, "Kansas City", tmp_path)) > 20


def test_report_on_your_own_zones(visit, tmp_path):
    visit.open("Data")
    visit.choose("pick a sample", CITY)
    report = report_on_zones(visit, lisbon_zones(tmp_path / "zones.geojson"), tmp_path)
    expect(report.get_by_text("This data is simulated")).to_be_visible()
    expect(report.locator("table").first).to_contain_text("Zone z0")
