"""Any choice on the Data page can be left, undone or bookmarked."""

import pytest

from dashboard.state import files, session
from mobility_core import Dataset, ReadOptions
from mobility_core.figures.command_line import flags_for
from tests.dashboard.driving import drawn, labelled, new_tab, upload
from tests.making import lisbon_zones


@pytest.fixture
def page(app, town_file):
    return upload(app, town_file.read_bytes())


@pytest.fixture
def file(page):
    return files.available(session.home())[page.session_state["file"]]


@pytest.fixture
def zones(tmp_path):
    return lisbon_zones(tmp_path / "zones.geojson").read_bytes()


def choose(page, kind):
    return labelled(page.segmented_control, "Places").set_value(kind).run()


def send_zones(page, content):
    sent = ("zones.geojson", content, "application/json")
    return choose(page, "My zones").file_uploader[-1].set_value(sent).run()


def shown(page):
    """The kind of places, and their number."""
    return labelled(page.segmented_control, "Places").value, labelled(page.metric, "Places").value


def command(file):
    return flags_for(file.options, Dataset(file.read(file.options), **file.settings))


def test_each_choice_is_undone_in_turn_even_after_a_restart(page, zones):
    def read_without_categories():
        box = labelled(page.selectbox, "Category")
        box.set_value(box.options.index("(none)"))
        labelled(page.button, "Read again").click().run()

    def state(page):
        return shown(page), page.session_state["choices"].setup

    states = []
    for change in (
        lambda: labelled(page.selectbox, "Size of a square").set_value(5.0).run(),
        lambda: send_zones(page, zones),
        read_without_categories,
        lambda: choose(page, "Hexagons"),
    ):
        states.append(state(page))
        change()
    assert len({*states, state(page)}) == 5
    page = new_tab().switch_page("views/data.py").run()
    for earlier in reversed(states):
        assert state(page.button(key="undo-setup").click().run()) == earlier
    assert page.button(key="undo-setup").disabled


@pytest.mark.parametrize("way_out", ["Undo", "Squares", "Hexagons"])
def test_an_unreadable_zones_file_can_be_left(page, way_out):
    assert not drawn(send_zones(page, b"{not zones"))
    if way_out == "Undo":
        page.button(key="undo-setup").click().run()
    else:
        choose(page, way_out)
    assert drawn(page)


@pytest.mark.parametrize("cells", [{}, {"by_place": False}, {"h3": 7}])
def test_a_workspace_that_such_a_file_locked_opens_again(file, cells):
    file.remember(ReadOptions(zones=file.keep_beside("zones.geojson", b"{not zones")), cells)
    (file.folder / "setups.json").unlink()  # which earlier releases did not write
    assert drawn(new_tab())


def test_zones_that_were_left_leave_the_command_and_come_back_on_request(page, file, zones):
    send_zones(page, zones)
    in_zones = shown(page), command(file)
    assert in_zones[1] == ["--zones=zones.geojson"]
    choose(page, "Hexagons")
    assert [flag.partition("=")[0] for flag in command(file)] == ["--h3"]
    assert (shown(choose(page, "My zones")), command(file)) == in_zones


def test_zones_that_another_page_chose_are_shown_and_can_be_undone(page, file, zones):
    before = shown(page)
    file.remember(file.options, {"zones": str(file.keep_beside("regions.geojson", zones))})
    assert shown(page.run())[0] == "My zones"
    assert "From regions.geojson" in [each.value for each in page.text]
    assert shown(page.button(key="undo-setup").click().run()) == before


def test_a_bookmark_restores_the_places_but_no_address_can_name_a_file(page, file, zones, tmp_path):
    in_zones, bookmark = shown(send_zones(page, zones)), page.session_state["choices"].query
    in_hexagons, path = shown(choose(page, "Hexagons")), str(tmp_path / "zones.geojson")
    forged = new_tab(data=file.id, setup=path, zones=path)
    assert shown(forged.switch_page("views/data.py").run()) == in_hexagons
    assert shown(new_tab(**bookmark).switch_page("views/data.py").run()) == in_zones


def test_a_link_to_a_deleted_data_set_says_so_until_the_next_choice(page, file):
    bookmark = page.session_state["choices"].query
    page.switch_page("views/workspace.py").run().button(key=f"delete-{file.id}").click().run()
    tab = new_tab(**bookmark).run()
    assert "has been deleted" in tab.warning[0].value
    assert not tab.selectbox(key="view").set_value("observed").run().warning
