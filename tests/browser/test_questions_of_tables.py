"""What a table of trips or costs leaves open is asked on the Data page."""

from playwright.sync_api import expect

from tests.flows.matrices import CASES, MINUTES


def test_a_sheet_is_chosen_and_then_the_direction_of_the_costs(visit, tmp_path):
    page = visit.page
    visit.open("Data")
    page.locator("input[type=file]").first.set_input_files(
        [CASES / "sheets.xlsx", CASES / "zones.csv"]
    )
    expect(page.get_by_text("sheets.xlsx holds several tables")).to_be_visible()
    expect(page.get_by_text("25,414 trips").first).to_be_visible()
    page.get_by_role("button", name="Read it so").first.click()

    page.get_by_text("Costs: distance").click()
    visit.settle()
    MINUTES.T.to_csv(costs := tmp_path / "costs.csv")
    page.locator("input[type=file]").last.set_input_files(costs)
    expect(page.get_by_text("Where do trips start?")).to_be_visible()
    expect(page.get_by_role("button", name="Use these")).to_be_disabled()
    visit.settle()
    visit.choose("Your answer", "in the columns")
    visit.type("Its unit", "minutes")
    page.get_by_role("button", name="Use these").click()
    expect(page.get_by_text("Costs: minutes")).to_be_visible()
