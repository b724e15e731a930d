from playwright.sync_api import expect

NAME = "<b>Ada's</b> ![x](http://127.0.0.1/x) @@=(hub"


def test_a_place_is_renamed_on_every_page_and_then_restored(visit):
    page = visit.page
    visit.type("Find a place", "London")
    with visit.settings():
        expect(page.get_by_role("textbox", name="Rename this place")).to_have_value("London")
        visit.type("Rename this place", NAME)
    try:
        expect(visit.map_title).to_have_text(f"Where next from {NAME}")
        page.reload()
        visit.type("Find a place", "Rome")
        visit.open("Desirability")
        visit.type("Find a place", "hub")
        expect(
            page.get_by_text(f"{NAME} has a pull").or_(visit.finding.filter(has_text=NAME))
        ).to_be_visible()
    finally:  # the other tests share this workspace
        with visit.settings():
            page.get_by_role("button", name="Undo the renaming").click()
            visit.settle()
    visit.open("Where next")
    expect(visit.map_title).to_have_text("Where next from London")
