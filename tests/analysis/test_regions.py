"""Regions: none among people's own habits, and a file of them that serves as zones."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis.area_names import enclosing, name_areas
from mobility_core.cli import main
from mobility_core.space.cells import Cells
from mobility_core.space.grids import EqualAreaGrid
from sample_data import COMMUTE_ZONES, COMMUTES
from tests.conftest import CITY_FILE
from tests.making import checkins, hourly
from tests.planted import distances, gravity, walk

ROW, COLUMN = np.indices((10, 10)).reshape(2, -1)
QUARTER = 2 * (ROW // 5) + COLUMN // 5


def quartered(random, border=0.3):
    return gravity(10, random) + np.log(border) * (QUARTER[:, None] != QUARTER)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("habit", ["tastes", "homes"])
def test_peoples_own_habits_make_no_regions(habit, seed):
    random = np.random.default_rng(seed)
    own = random.normal(0, 2, (150, 100, 100))
    if habit == "homes":
        own = -2 * np.log1p(distances(10))[random.integers(100, size=150), None]
    assert len(mc.regions(walk(gravity(10, random) + own, 150, 100, random))) == 1


def test_four_planted_regions_are_found_and_their_ranges_hold_the_truth():
    covered = []
    for random in map(np.random.default_rng, range(5)):
        regions = mc.regions(walk(quartered(random), 400, 30, random))
        assert len(regions) == 4
        assert pd.crosstab(regions.of_cell, QUARTER).max().sum() >= 98
        covered += regions.margins.eval("low < 0.3 < high").tolist()
    assert np.mean(covered) >= 0.7


def test_the_table_is_a_plain_count():
    random = np.random.default_rng(0)
    regions = mc.regions(data := walk(quartered(random), 100, 30, random), count=3)
    rows = data.sequences
    moves = pd.DataFrame({"who": rows.person, "from": np.roll(rows.cell, 1), "to": rows.cell})
    moves = moves[rows.linked].query("`from` != to")
    start, end = regions.of_cell[moves["from"]], regions.of_cell[moves["to"]]
    counted = moves.assign(inside=start == end).groupby(start)
    assert regions.table["moves"].tolist() == counted.size().tolist()
    assert regions.table["people"].tolist() == counted["who"].nunique().tolist()
    assert regions.table["inside"].tolist() == pytest.approx(counted["inside"].mean().tolist())


@pytest.mark.parametrize("cells", [{}, {"h3": 8}, {"grid": (30, 30)}, {"by_place": True}], ids=str)
def test_as_zones_the_regions_hold_the_same_checkins(cells, tmp_path):
    data = mc.Dataset(mc.read_checkins(CITY_FILE), **cells)
    regions = mc.regions(data, count=4)
    mc.export_regions(regions, tmp_path / "regions.geojson")
    zoned = analysis.popularity(mc.Dataset(data.checkins, zones=tmp_path / "regions.geojson"))
    assert zoned["place"].tolist() == regions.names
    counted = np.bincount(regions.of_cell, analysis.popularity(data)["checkins"])
    assert zoned["checkins"].tolist() == pytest.approx(counted, rel=0.005)


def test_the_worlds_regions_are_valid_shapes_that_lose_no_checkin(world):
    zones = mc.regions(world, count=6).to_zones()
    assert shapely.is_valid(zones["geometry"]).all()
    assert np.abs(shapely.total_bounds(zones["geometry"])).max() <= 180
    assert mc.Dataset(world.checkins, zones=zones).removed() == {}


def test_a_shape_does_not_show_where_one_person_went():
    crowd = {f"p{n}": hourly(0, 1, 2, 10, 11, 12, 0) for n in range(6)}
    shapes = [
        mc.regions(mc.Dataset(checkins(**crowd, loner=hourly(0, home)), cell_km=1), 2).to_zones()
        for home in (4, 8)
    ]
    assert shapely.equals(shapes[0]["geometry"], shapes[1]["geometry"]).all()


def test_the_command_takes_a_number_of_regions_and_a_column_of_counts(tmp_path, capsys):
    out, column = tmp_path / "regions.geojson", pd.read_csv(COMMUTES, nrows=1).columns[-1]
    words = ["regions", COMMUTES, COMMUTE_ZONES, "--count", 3, "--count", column, "--out", out]
    assert main([*map(str, words), "--json"]) == 0
    names = [each["place"] for each in json.loads(capsys.readouterr().out)["regions"]]
    features = json.loads(out.read_text("utf-8"))["features"]
    assert [each["properties"]["name"] for each in features] == names
    assert len(set(names)) == 3
    assert main([*map(str, words), "--count", "0"]) == 2
    assert "from 1 to" in capsys.readouterr().err


def test_too_few_people_are_refused():
    with pytest.raises(mc.InputError, match="5 people"):
        mc.regions(mc.Dataset(checkins(a=hourly(0, 1, 2)), cell_km=1))


def test_areas_take_the_names_of_what_they_cover():
    grid = EqualAreaGrid(0.5, 40.7)
    lat, lon = (each.ravel() for each in np.mgrid[40.57:40.9:0.003, -74.25:-73.75:0.003])
    cells = Cells(grid, np.unique(grid.locate(lat, lon)))
    boxes = {
        "Lower Manhattan": (40.705, -74.015, 40.745, -73.98),
        "Brooklyn": (40.57, -74.04, 40.7, -73.87),
        "Staten Island": (40.57, -74.2, 40.645, -74.05),
        "New Jersey": (40.67, -74.25, 40.9, -74.03),
    }
    areas = [
        np.flatnonzero(shapely.contains_xy(shapely.box(*box), cells.lat, cells.lon))
        for box in boxes.values()
    ]
    assert name_areas(cells, areas, np.full(len(cells), 5)) == list(boxes)

    around = enclosing(cells, cells.locate(np.array([40.7465]), np.array([-74.0014]))[0])
    assert list(around) == ["Chelsea", "Manhattan"]
    assert cells.lat[around["Chelsea"]].min() > 40.7  # Staten Island has a Chelsea too


def test_an_area_is_not_named_after_the_other_side_of_a_river():
    """Jersey City's waterfront is nearer to the centres of Manhattan's districts than its own."""
    grid = EqualAreaGrid(0.25, 40.7)
    lat, lon = (each.ravel() for each in np.mgrid[40.71:40.735:0.002, -74.08:-74.034:0.002])
    cells = Cells(grid, np.unique(grid.locate(lat, lon)))
    [name] = name_areas(cells, [np.flatnonzero(cells.lon > -74.045)], np.full(len(cells), 5))
    assert "Hudson County" in name or "Jersey City" in name
