import re

from playwright.sync_api import expect


def test_a_link_restores_the_view(visit):
    page = visit.page
    visit.open("Data")
    visit.choose("pick a sample", "Daily life in Lisbon (simulated)")
    visit.open("Where next")
    visit.type("Find a place", "Amadora")
    visit.choose("When", "A day later")
    with visit.settings():
        visit.choose("Model", "histogram: raw counts")
    expect(visit.map_title).to_contain_text(", a day later")
    expect(page).to_have_url(re.compile("model=histogram&interval=1d"))
    link, finding = page.url, visit.finding.inner_text()

    visit.type("Find a place", "Baixa")  # or the workspace alone could restore it
    page.goto(link)
    expect(visit.finding).to_have_text(finding)
    expect(visit.bar).to_contain_text("Lisbon")


def test_back_undoes_a_search_or_a_click_and_then_goes_to_the_page_before(visit):
    page = visit.page

    def go(step, title):
        step()
        expect(visit.map_title).to_have_text(title)
        visit.settle()

    go(lambda: visit.type("Find a place", "London"), "Where next from London")
    go(lambda: visit.type("Find a place", "Rome"), "Where next from Rome")
    go(page.go_back, "Where next from London")
    go(page.go_forward, "Where next from Rome")
    visit.rows.nth(1).click()
    expect(visit.rows.nth(1)).to_have_attribute("aria-pressed", "true")
    visit.settle()
    page.go_back()
    expect(visit.rows.nth(1)).to_have_attribute("aria-pressed", "false")
    visit.settle()

    visit.open("Desirability")
    go(page.go_back, "Where next from Rome")
    go(page.go_back, "Where next from London")
    go(page.go_back, "Where next from Paris")
