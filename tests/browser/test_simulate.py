"""From an upload to a file of simulated people."""

import pandas as pd
from playwright.sync_api import expect


def test_upload_compare_and_download(visit, town_file, tmp_path):
    visit.upload(town_file)
    visit.open("Simulate")
    # An early model answers first, unless the page misses it. Its people cannot be downloaded.
    download = visit.page.get_by_role("button", name="Download the simulated people")
    finished = visit.page.get_by_role("button", name="Show the finished simulator")
    expect(finished.or_(download.and_(visit.page.locator(":enabled")))).to_be_visible()
    if finished.is_visible():
        expect(download).to_be_disabled()
        finished.click()
    visit.choose("People", "100 people")
    expect(visit.finding).to_contain_text("100 simulated people")
    expect(visit.page.locator(".card.title")).to_contain_text(["Real people", "Simulated people"])
    rows = pd.read_csv(visit.download("Download the simulated people", tmp_path))
    assert rows["user"].nunique() == 100
    expect(visit.finding).to_contain_text(f"{len(rows):,} check-ins")

    visit.page.get_by_text("Distributions", exact=True).click()
    expect(visit.page.locator(".js-plotly-plot .barlayer .trace")).to_have_count(14)
    visit.page.get_by_text("Residents", exact=True).click()
    shares = pd.read_csv(visit.download("simulated-time-shares.csv", tmp_path))
    residents = shares.groupby("home")["residents"].first()
    assert residents.equals(rows.groupby("home")["user"].nunique())
