"""The planner's path of docs/flows.md: from counts and zones to a matrix after a development."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES


def test_from_an_upload_to_a_matrix_after_a_development(visit, tmp_path):
    zones, rows = pd.read_csv(COMMUTE_ZONES)[:18], pd.read_csv(COMMUTES)  # few, for a quick fit
    rows = rows[rows["origin"].isin(zones["zone"]) & rows["destination"].isin(zones["zone"])]
    rows.to_csv(counts := tmp_path / "counts.csv", index=False)
    zones.to_csv(centres := tmp_path / "centres.csv", index=False)

    page = visit.page
    visit.open("Data")
    page.locator("input[type=file]").first.set_input_files([counts, centres])
    page.get_by_text("Costs: distance").click()
    visit.settle()
    page.locator("input[type=file]").last.set_input_files(COMMUTE_COSTS)
    expect(page.get_by_text("The costs are “minutes”")).to_be_visible()
    page.get_by_role("button", name="Use these").click()
    expect(page.get_by_text("Costs: minutes")).to_be_visible()

    visit.open("What if")
    page.get_by_role("radio", name="Costs").click()
    future = pd.read_csv(COMMUTE_COSTS).query("origin == 'Z001'").eval("minutes = minutes / 2")
    future.to_csv(road := tmp_path / "road.csv", index=False)
    expect(page.get_by_text("A file of future costs")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(road)
    expect(page.get_by_text("Costs from road.csv")).to_be_visible()
    visit.settle()
    page.get_by_role("radio", name="New zone").click()
    expect(page.get_by_role("spinbutton", name="Latitude")).to_be_visible()
    visit.settle()
    for amount in ("Homes", "Jobs"):
        page.get_by_role("spinbutton", name=amount).fill("2000")
    page.get_by_role("button", name="Add the zone").click()
    expect(page.get_by_text("Development then draws 2,000 trips")).to_be_visible()

    page.reload()
    expect(page.get_by_text("Development then draws 2,000 trips")).to_be_visible()
    visit.settle()
    sent, drawn = (rows.groupby(end)["commuters"].sum() for end in ("origin", "destination"))
    matrix = pd.read_csv(visit.download("Matrix (CSV)", tmp_path), index_col="origin")
    assert matrix.sum(axis=1).to_dict() == pytest.approx({**sent, "Development": 2000})
    assert matrix.sum().to_dict() == pytest.approx({**drawn, "Development": 2000}, abs=0.05)
