import pandas as pd
from playwright.sync_api import expect


def test_download_everything_is_plain_to_see_and_holds_for_one_data_set(visit, town_file, tmp_path):
    page, badge = visit.page, visit.bar.get_by_text("Downloading everything")

    def has_alpha():
        visit.open("Desirability")
        return "alpha" in pd.read_csv(visit.download("Download the table", tmp_path))

    assert not has_alpha()
    expect(badge).to_have_count(0)
    visit.bar.get_by_test_id("stPopoverButton").click()
    page.get_by_text("Download everything", exact=True).click()
    page.keyboard.press("Escape")
    for title in ("Export", "Data"):
        visit.open(title)
        expect(badge).to_be_in_viewport()
    assert has_alpha()

    visit.upload(town_file)
    expect(badge).to_have_count(0)
    assert not has_alpha()
