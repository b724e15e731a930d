import json
from base64 import b64decode
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

import mobility_core as mc
from mobility_core import figures
from mobility_core.figures import Map, Scale, camera, layers
from mobility_core.figures.camera import Camera
from mobility_core.figures.colours import NO_VALUE, count, multiple, percent, times
from mobility_core.figures.labels import LABEL_PX, labels, region
from mobility_core.figures.maps import Arcs
from mobility_core.figures.shapes import drawn_shapes
from mobility_core.space.cells import Cells
from mobility_core.space.grids import BoxGrid
from mobility_core.space.zones import Zones

SHARES = Scale("", 0.01, 1, percent)
SIZE_PX = (900, 600)


def zones(*shapes):
    names = [f'"{n}" <b>' for n in range(len(shapes))]
    return Cells(Zones(names, names, [each.wkb_hex for each in shapes]), np.arange(len(shapes)))


def rows_of(drawn, layer):
    specs = json.loads(drawn.deck().to_json())["layers"]
    [rows] = [each["data"] for each in specs if each["id"] == layer]
    return json.loads(b64decode(rows.partition(",")[2])) if isinstance(rows, str) else rows


def test_an_arc_over_the_date_line_is_short_and_shows_on_both_sides():
    cells = Cells(BoxGrid(1, 2, -18, 178, -16, -178), np.arange(2))
    arcs = rows_of(Map(cells, [1, 1], SHARES, arcs=Arcs([0], [1], [1])), "lines")
    ends = [np.array(arc["geometry"]["coordinates"])[[0, -1], 0].tolist() for arc in arcs]
    assert sorted(ends) == [[-181, -179], [179, 181]]


def test_each_part_of_a_zone_is_drawn_and_a_missing_value_is_grey():
    cells = zones(shapely.box(0, 0, 1, 1) | shapely.box(2, 0, 3, 1), shapely.box(4, 0, 5, 1))
    rows = rows_of(Map(cells, [0.5, np.nan], SHARES), layers.CELLS_ID)
    assert [row["t"] for row in rows] == ['"0" <b>\n50%', '"0" <b>\n50%', '"1" <b>\n']
    assert layers.rows_of(cells).cell == [0, 0, 1]
    assert tuple(rows[2]["c"]) == NO_VALUE


def test_places_with_no_shape_are_points_of_a_visible_size():
    cells = zones(*shapely.points([[2.30, 48.85], [2.31, 48.86], [2.35, 48.84]]))
    drawn = Map(cells, [1, 0.001, np.nan], SHARES, source=0)
    large, small, empty = (row["r"] for row in rows_of(drawn, layers.CELLS_ID))
    assert large > small == empty >= 3
    titles = ElementTree.fromstring(drawn.to_svg()).findall(".//{*}g[{*}circle]/{*}title")
    assert [each.text for each in titles] == ['"0" <b>: 100%', '"1" <b>: 0.1%']


def test_no_name_is_taken_for_code():
    cells = Cells(Zones(["a"], ["@@=Joe's (bar"], [shapely.Point(2, 48).wkb_hex]), np.arange(1))
    spec = Map(cells, [1], SHARES, source=0).deck().to_json()
    assert "Joe's" in spec
    assert '"@@=Joe' not in spec


def test_tooltips_spell_each_value_as_the_scale_does():
    values = np.r_[0, 0.999, 1, 10 ** np.random.default_rng(0).uniform(-8, 4, 2000)]
    for spell in (percent, times, count):
        assert Scale("", 0.01, 1, spell).notes(values) == list(map(spell, values))


def test_a_legend_has_round_figures_that_can_be_said():
    def said(scale):
        return [scale.spell(tick) for tick in scale.ticks]

    assert said(Scale("", 0.0007, 0.14, percent)) == ["0.1%", "0.3%", "1%", "3%", "10%"]
    assert said(Scale.around_one("", [1.9, 1.9])) == ["half", "the same", "2 times"]
    assert said(Scale.around_one("", [1.2, 1.2])) == ["20% less", "the same", "25% more"]
    assert said(Scale("", 0.2, 12, multiple)) == ["1/3", "the same", "3 times", "10 times"]
    assert said(Scale("", 0.8, 260, multiple)) == ["the same", "10 times", "100 times"]
    assert [multiple(each) for each in (0.05, 1234)] == ["1/20", "1,200 times"]


def test_a_few_places_on_another_continent_do_not_stretch_the_camera():
    city = [[2.3 + 0.01 * n, 48.85 + 0.005 * n] for n in range(9)]
    cells = zones(*shapely.points([*city, [-74, 40.7]]))
    for drawn in (
        Map(cells, np.ones(10), SHARES),
        Map(cells, np.ones(10), SHARES, source=0, ranked=range(1, 10)),
    ):
        assert 5 < drawn.framed.extent_km < 20
        assert region(drawn.framed) == "Around Paris, France"
    assert Map(cells, np.ones(10), SHARES, source=0, marked=9).framed.extent_km > 4000


def test_the_ranks_of_places_at_one_address_can_all_be_read():
    cells = zones(*shapely.points([[2.3 + 1e-6 * n, 48.85] for n in range(11)]))
    shifts = [
        row["d"]
        for row in rows_of(Map(cells, np.ones(11), SHARES, source=0, ranked=range(1, 11)), "badges")
    ]
    assert min(np.hypot(*np.subtract(a, b)) for a, b in combinations(shifts, 2)) > 19


def test_names_never_overlap_and_more_come_with_zoom(town):
    view = Camera.on(camera.around_most(town.cells, np.ones(len(town.cells))), SIZE_PX)
    table = labels(town.cells, view, town.cells.to_frame()[:0].assign(name="", dy=0))
    shown = [table[table["from_zoom"] <= zoom] for zoom in (0.25, 1, 4)]
    assert len(shown[0]) < len(shown[1]) < len(shown[2])
    assert "Lisbon" in {*shown[0]["name"]}
    for zoom, rows in zip((0.25, 1, 4), shown, strict=True):
        xy, letters = (
            zoom * view.pixels(rows["lat"], rows["lon"]),
            rows["name"].str.len().to_numpy(),
        )
        for a, b in combinations(range(len(rows)), 2):
            across, down = abs(xy[a] - xy[b])
            assert down > LABEL_PX or across > (letters[a] + letters[b]) * LABEL_PX / 4


@pytest.mark.parametrize("dark", [False, True])
def test_a_notebooks_map_numbers_the_likeliest_places_and_names_no_server(town, dark):
    model = mc.MODELS["gravity"].create().fit(town)
    drawn = figures.where_next_map(model, town, "Lisbon")
    top = mc.analysis.where_next(model, town.domain.ask(drawn.source)).nlargest(10, "if_moving")
    badges = {row["t"]: row["p"] for row in rows_of(drawn, "badges")}
    assert [badges[f"{n}"] for n in range(1, 11)] == top[["lon", "lat"]].to_numpy().tolist()
    assert json.loads(drawn.deck(dark).to_json())["mapStyle"] == "__MAP_STYLE__"
    assert f">{top['place'].iloc[0]}: " in drawn._repr_html_()


def test_a_map_takes_a_places_id_and_refuses_a_model_of_other_places(town):
    model = mc.MODELS["gravity"].create().fit(town)
    assert figures.where_next_map(model, town, town.cells.ids[3]).source == 3
    coarser = town.variant(cell_km=8)
    with pytest.raises(mc.InputError, match="fitted on other places"):
        figures.where_next_map(model, coarser, coarser.cells.ids[0])


def test_a_coastal_places_badge_stands_on_its_drawn_shape(world):
    cells = world.cells
    assert shapely.intersects_xy(drawn_shapes(cells), cells.lon, cells.lat).all()
