import json

import pytest

from mobility_core.cli import build_parser, main
from mobility_core.commands.options import read_options
from tests.layouts import LAYOUTS, ZONE_IDS, content_of


@pytest.fixture
def inspect(capsys):
    def inspect(*arguments):
        assert main(["inspect", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return inspect


@pytest.mark.parametrize("layout", LAYOUTS)
def test_well_known_layouts_need_no_options(inspect, write, layout):
    summary = inspect(write(content_of(layout)))
    found = summary | summary["columns"]
    found |= {key: summary[key] and summary[key][:16] for key in ("start", "end")}
    assert {key: found[key] for key in LAYOUTS[layout][1]} == LAYOUTS[layout][1]
    assert summary["rows_read"] == summary["rows_kept"] + sum(summary["dropped"].values())


def test_zone_ids_are_refused_until_a_zones_file_comes_with_them(inspect, write, capsys):
    trips = write(ZONE_IDS)
    assert main(["inspect", str(trips)]) == 2
    assert "zones file" in capsys.readouterr().err
    zones = write("LocationID,zone,lat,lon\n10,A,40.74,-73.99\n20,B,40.77,-73.96\n", "zones.csv")
    assert inspect(trips, zones)["bounds"] == [40.74, -73.99, 40.77, -73.96]


def test_choices_can_be_changed(inspect, write):
    cab = write(content_of("cabspotting"))
    assert inspect(cab, "--occupied", "")["shape"] == "trace"
    assert inspect(cab, "--occupied", "", "--no-stops")["checkins"] == 40


def test_what_the_bounds_remove_is_counted(inspect, write):
    summary = inspect(write(content_of("snap")), "--grid", "2x2", "--bounds", "48.86,2,49,3")
    assert summary["filtered"] == {"outside the bounds": 1}


def test_plain_output_says_which_models_are_unavailable(write, capsys):
    assert main(["inspect", str(write(content_of("warehouse")))]) == 0
    assert "mssrm" in capsys.readouterr().out.partition("Unavailable:")[2]


@pytest.mark.parametrize(("command", "kept"), [("predict model x", True), ("inspect x", False)])
def test_far_points_are_dropped_only_where_a_grid_is_laid(command, kept):
    assert read_options(build_parser().parse_args(command.split())).keep_far is kept
