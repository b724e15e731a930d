"""A user's own name for a place."""

import html
import re
import shlex

import pytest

import mobility_core as mc
from mobility_core.analysis.search import search
from mobility_core.cli import main
from mobility_core.figures import report
from mobility_core.workspace import Fit, Upload

ODD = "=<b>Ada's</b> ![x](y) & $Co"


@pytest.fixture(scope="module")
def data(town_file):
    return mc.Dataset(mc.read_checkins(town_file), cell_km=2.0)


@pytest.fixture(scope="module")
def places(data):
    """The most visited first."""
    return mc.analysis.popularity(data).sort_values("people", ascending=False)


def names(cells):
    return cells.to_frame()["place"].tolist()


def test_a_new_name_changes_one_place_and_can_be_undone(data, places):
    cell, old = places.index[0], places["place"].iloc[0]
    renamed = data.renamed(old, "  The  Hub ")
    expected = ["The Hub" if name == old else name for name in names(data.cells)]
    assert names(renamed.cells) == names(mc.Dataset(data.checkins, **renamed.settings).cells)
    assert names(renamed.variant(protocol="future").cells) == expected
    assert (
        search(renamed.cells, "the hub") == search(renamed.cells, "hub") == (cell, "Found The Hub.")
    )
    undone = renamed.renamed("The Hub", None)
    assert (names(undone.cells), undone.settings) == (names(data.cells), data.settings)


def test_a_name_never_moves_to_another_place_with_the_same_id(data):
    coarse = mc.Dataset(data.checkins, grid=(2, 2)).renamed("r1c1", "The Hub")
    fine = mc.Dataset(data.checkins, grid=(3, 3), names=coarse.names)
    assert "r1c1" in fine.cells.ids
    assert "The Hub" not in names(fine.cells)
    both = fine.renamed("r1c1", "The Middle").names
    assert "The Hub" in names(mc.Dataset(data.checkins, grid=(2, 2), names=both).cells)


def test_a_renaming_that_cannot_work_says_why(data, places):
    first, second = places["place"][:2]
    for place, name, message in [
        ("Narnia", "Hub", "No place has the name"),
        (first, second, "already called"),
        (first, places["cell"].iloc[1], "already called"),
        (first, "x" * 101, "100 characters"),
    ]:
        with pytest.raises(mc.InputError, match=message):
            data.renamed(place, name)
    with pytest.raises(mc.InputError, match="renamed"):
        mc.Dataset(data.checkins, names={first: "Hub"})


def test_a_cached_fit_is_kept_and_exports_the_names_of_the_moment(data, places, tmp_path):
    renamed = data.renamed(places["cell"].iloc[0], "The Hub")
    for first, then in [(data, renamed), (renamed, data)]:
        home = tmp_path / str(len(first.names))
        Fit("markov", first, home=home).model()
        mc.save_model(Fit("markov", then, home=home).load(), tmp_path / "model.npz")
        mc.export(mc.load_model(tmp_path / "model.npz"), out := tmp_path / "cells.geojson")
        assert ("The Hub" in out.read_text()) == (then is renamed)


def test_an_upload_keeps_its_names_when_other_choices_change(data, places, town_file, home):
    upload = Upload.link(home, town_file)
    upload.remember_names(data.renamed(places["cell"].iloc[0], "The Hub").names)
    upload.remember(upload.options, {"cell_km": 2})
    assert "The Hub" in names(mc.Dataset(upload.read(upload.options), **upload.settings).cells)


def test_the_reports_command_repeats_its_names_and_keeps_back_those_of_quiet_places(
    data, places, town_file, tmp_path, monkeypatch
):
    assert places["people"].iloc[-1] < 5
    data = data.renamed(places["cell"].iloc[0], ODD).renamed(places["cell"].iloc[-1], "Mum's")
    plan = report.Plan(data, town_file.name, [town_file.name], mc.ReadOptions())
    page = report.render(plan, mc.fit).decode()
    assert html.escape(ODD) in page.partition("To repeat this run")[0]
    assert "<b>Ada" not in page
    assert "Mum" not in page.partition("<h1>")[2]

    monkeypatch.chdir(tmp_path)
    (tmp_path / town_file.name).write_bytes(town_file.read_bytes())
    main(shlex.split(plan.command)[1:])
    again = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall("<(?:td|pre).*", again) == re.findall("<(?:td|pre).*", page)
