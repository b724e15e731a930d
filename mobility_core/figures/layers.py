"""Draws a map as deck.gl layers. Coordinates change from (lat, lon) to (lon, lat) here.

Two habits of Streamlit shape this module:

- It fades ordinary colours when something is selected, so colours are set in `_sub_layer_props`.
- It compiles inline text that starts with @@ as code, and users' place names could start that way.
  So the places are loaded from a URL. Labels must be inline to appear in the same frame as a camera
  move, so each starts with a space.

To keep the JSON small, its keys are single letters: t is text, c colour, p position, g geometry,
r radius, w width, d and y offsets, h height, and f says whether a name is part of the answer.
"""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from mimetypes import guess_type
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pydeck as pdk
import shapely
from pydeck.bindings.json_tools import serialize

from mobility_core.arrays import Floats, Ints
from mobility_core.figures import basemap, land, marks
from mobility_core.figures.basemap import Colour, Palette
from mobility_core.figures.camera import Camera
from mobility_core.figures.ground import Ground, of_places
from mobility_core.figures.labels import LABEL_PX, labels
from mobility_core.figures.maps import MapSpec
from mobility_core.figures.shapes import drawn_shapes, has_edges, point_radii_px
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import KM_PER_DEGREE

CELLS_ID = "cells"
FONT = "'Source Sans, system-ui, sans-serif'"
CUTOFF_PX = 100

Serve = Callable[[bytes, str], str]  # Takes a file's content and name, and returns a URL for it.


class Deck(pdk.Deck):  # type: ignore[misc]
    def to_json(self) -> str:
        return serialize(self, compact=True)


def inline(content: bytes, name: str) -> str:
    return f"data:{guess_type(name)[0]};base64,{b64encode(content).decode()}"


def deck(
    drawn: MapSpec,
    size_px: tuple[int, int],
    dark: bool,
    streets: bool = False,
    serve: Serve = inline,
    ground: Ground | None = None,
) -> Deck:
    """The map over the bundled land or, with `streets`, over a street map from the web."""
    look, camera = basemap.palette(dark), Camera.on(drawn.framed, size_px)
    url = serve(_places_json(drawn, dark), "places.json")
    places = _places(drawn.cells, url, look, opacity=0.55 if streets else 1)
    badges = marks.badges(drawn, camera)
    names = labels(drawn.cells, camera, marks.names(drawn, camera, badges))
    above = [_lines(drawn, look), _labels(names, camera, look), _badges(badges, look)]
    layers, style = [places, *above], {"map_style": look.streets_url}
    if not streets:
        ground = ground or of_places(drawn.cells, drawn.framed)
        layers = [*_basemap(drawn, places, ground, look, serve), *above]
        style = {}  # Passing any `map_style`, even None, makes the browser fetch one.
    # Repeating the world is slow, so it is done only for a region that crosses the antimeridian.
    straddles = abs(camera.lon) + size_px[0] / camera.px_per_degree / 2 > 180
    repeat = straddles and drawn.framed.lon_span <= 180
    return Deck(
        layers,
        [pdk.View("MapView", controller={"dragRotate": False}, repeat=repeat)],
        initial_view_state=pdk.ViewState(camera.lon, camera.lat, camera.zoom),
        tooltip={"text": "{t}"},
        map_provider=None,
        **style,
    )


def _places_json(drawn: MapSpec, dark: bool) -> bytes:
    """The data of the places layer. Each row of `rows_of` is completed with its value and style."""
    colours = drawn.scale.colours(drawn.numbers, dark, drawn.faded)
    radii_px = np.zeros(len(colours)) if drawn.cells.has_areas else point_radii_px(drawn).round()

    @cache  # Most places share their value and colour with others.
    def end(note: str, radius_px: float, *colour: int) -> str:
        size = f',"r":{radius_px:g}' if radius_px else ""
        return '\\n{}{},"c":[{},{},{},{}]}}'.format(json.dumps(note)[1:], size, *colour)

    ends = list(map(end, drawn.scale.notes(drawn.numbers), radii_px.tolist(), *colours.T.tolist()))
    rows = ",".join([start + ends[cell] for cell, start in zip(*rows_of(drawn.cells), strict=True)])
    return f"[{rows}]".encode()


class Rows(NamedTuple):
    """The rows of the places layer: one for each point, or for each part of each area."""

    cell: list[int]
    json_start: list[str]  # The shape and name, which no click changes. It ends inside a string.


def rows_of(cells: Cells) -> Rows:
    return memoized(_rows, cells)


def _rows(cells: Cells) -> Rows:
    table = cells.to_frame()
    texts = table["place"]
    if "category" in table:
        texts = texts + ("\n" + table["category"].astype("str")).fillna("")
    if cells.has_areas:
        cell, nested = _polygons(cells)
        shapes: list[dict[str, Any]] = [{"g": each} for each in nested]
    else:
        cell, points = np.arange(len(cells)), np.c_[cells.lon, cells.lat].round(5).tolist()
        shapes = [{"geometry": {"type": "Point", "coordinates": each}} for each in points]
    starts = [
        json.dumps(shape | {"t": text}, separators=(",", ":"))[:-2]
        for shape, text in zip(shapes, texts.iloc[cell].tolist(), strict=True)
    ]
    return Rows(cell.tolist(), starts)


def _polygons(cells: Cells) -> tuple[Ints, list[list[object]]]:
    parts, cell = shapely.get_parts(drawn_shapes(cells), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    points = shapely.get_coordinates(rings).clip([-540, -85], [540, 85]).round(5).tolist()
    ends = np.cumsum(shapely.get_num_coordinates(rings)).tolist()
    nested: list[list[object]] = [[] for _ in parts]
    for owner, start, end in zip(part.tolist(), [0, *ends], ends, strict=False):
        nested[owner].append(points[start : end - 1])
    return cell, nested


def _places(cells: Cells, url: str, look: Palette, opacity: float) -> pdk.Layer:
    shared = {
        "id": CELLS_ID,
        "pickable": True,
        "opacity": opacity,
        "stroked": bool(has_edges(cells)),
        "get_line_width": 0.8,
        "line_width_units": "'pixels'",
    }
    if cells.has_areas:
        colours = {"fill": {"getFillColor": "@@=c"}, "stroke": {"getColor": (*look.land, 170)}}
        return pdk.Layer("PolygonLayer", url, get_polygon="g", _sub_layer_props=colours, **shared)
    return pdk.Layer(
        "GeoJsonLayer",
        url,
        get_point_radius="r",
        point_radius_units="'pixels'",
        _sub_layer_props={"points-circle": {"getFillColor": "@@=c", "getLineColor": look.border}},
        **shared,
    )


def _basemap(
    drawn: MapSpec, places: pdk.Layer, ground: Ground | None, look: Palette, serve: Serve
) -> list[pdk.Layer]:
    """The land, places and borders, bottom first. Saved pictures omit the "private-" layers."""

    def fill(name: str, geojson: bytes, colour: Colour = look.land) -> pdk.Layer:
        return pdk.Layer(
            "GeoJsonLayer",
            serve(geojson, f"{name}.json"),
            id=name,
            pickable=False,
            stroked=False,
            line_width_units="'pixels'",
            get_line_width=0.8,
            _sub_layer_props={
                "polygons-fill": {"getFillColor": colour},
                "linestrings": {"getColor": look.border},
            },
        )

    masses, borders = land.geojson(drawn.framed)
    under, over = [fill("land", masses)], [fill("borders", borders)]
    if ground:
        under.append(fill("shore", ground.land))
    if ground and ground.private_dots:
        under.append(fill("private-shore", ground.private_land))
        dots = pdk.Layer(
            "BitmapLayer",
            id="private-dots",
            image=f"'{serve(ground.private_dots, 'dots.png')}'",
            bounds=ground.corners,
            tint_color=look.ink,
            opacity=0.12,
            pickable=False,
        )
        if drawn.cells.has_areas:  # Areas would hide the water and dots, so those go on top.
            over += [fill("private-water", ground.private_water, (*look.sea, 200)), dots]
        else:
            under.append(dots)
    return [*under, places, *over]


def _lines(drawn: MapSpec, look: Palette) -> pdk.Layer:
    """Arcs, and a line around each outlined area or point."""
    features = [*_arcs(drawn, look), *_outlines(drawn.cells, drawn.outlined, look.ink, 2)]
    features += _outlines(drawn.cells, drawn.picked, look.accent, 3)
    return pdk.Layer(
        "GeoJsonLayer",
        features,
        id="lines",
        pickable=False,
        filled=False,
        get_line_width="w",
        line_width_units="'pixels'",
        line_joint_rounded=True,
        get_point_radius=17,
        point_radius_units="'pixels'",
        _sub_layer_props={
            "linestrings": {"getColor": "@@=__source.object.c"},  # a line's own feature
            "points-circle": {"getLineColor": "@@=c"},
        },
    )


def _arcs(drawn: MapSpec, look: Palette) -> Iterator[dict[str, Any]]:
    """The widest arcs are the darkest, and are drawn last."""
    for path, widths_px, pair in list(zip(*drawn.curves, drawn.pairs, strict=True))[::-1]:
        is_marked = {*pair} == {drawn.source, drawn.marked}
        colour = look.accent if is_marked else (*look.ink, min(round(50 + 45 * widths_px[-1]), 215))
        # An arc that crosses the antimeridian is drawn on both sides of the world.
        for turn in {0, 360 * round(path[-1, 0] / 360)}:
            yield _feature("LineString", path - [turn, 0], widths_px.round(1).tolist(), colour)


def _outlines(
    cells: Cells, which: Iterable[int], colour: Colour, width_px: float
) -> list[dict[str, Any]]:
    shapes = drawn_shapes(cells)[np.array(list(which), int)]
    if not cells.has_areas:
        return [_feature("Point", xy, width_px, colour) for xy in shapely.get_coordinates(shapes)]
    rings = shapely.get_rings(shapely.get_parts(shapely.union_all(shapes, grid_size=1e-6)))
    return [_feature("LineString", shapely.get_coordinates(r), width_px, colour) for r in rings]


def _feature(kind: str, lon_lat: Floats, width_px: object, colour: Colour) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": lon_lat.round(5).tolist()}
    return {"type": "Feature", "geometry": geometry, "w": width_px, "c": colour}


def _labels(names: pd.DataFrame, camera: Camera, look: Palette) -> pdk.Layer:
    """Place names, which appear as the user zooms in, without a request to the server.

    deck.gl hides a text while its content box, in metres, is smaller on screen than a cutoff. So
    each name gets a box that reaches the cutoff at the name's `from_zoom`.
    """
    metres_per_px = 1000 * KM_PER_DEGREE * np.cos(np.radians(camera.lat)) / camera.px_per_degree
    boxes = CUTOFF_PX * metres_per_px / names["from_zoom"].clip(lower=0.01)
    rows = [
        {
            "t": f" {row.name} ",
            "p": [row.lon, row.lat],
            "y": row.dy,
            "h": round(box, 1),
            "f": row.is_first,
        }
        for row, box in zip(names.round(5).itertuples(), boxes, strict=True)
    ]
    return _text(
        "labels",
        rows,
        get_size=f"f ? {LABEL_PX + 1} : {LABEL_PX - 1}",
        get_pixel_offset="[0, y]",
        get_content_box="[0, -h / 2, -1, h]",
        content_cutoff_pixels=[0, CUTOFF_PX],
        character_set="'auto'",
        font_settings={"sdf": True, "fontSize": 44, "buffer": 8, "radius": 12, "smoothing": 0.18},
        outline_width=7,
        outline_color=[*look.land, 235],
        _sub_layer_props={"characters": {"getColor": f"@@=f ? {[*look.ink]} : {[*look.text]}"}},
    )


def _badges(badges: pd.DataFrame, look: Palette) -> pdk.Layer:
    colours = {True: look.accent, False: look.ink}
    rows = [
        {"t": row.text, "p": [row.lon, row.lat], "d": [row.dx, row.dy], "c": colours[row.is_picked]}
        for row in badges[::-1].itertuples()
    ]
    return _text(
        "badges",
        rows,
        get_size=13,
        get_pixel_offset="d",
        character_set="'auto'",
        font_settings={"fontSize": 26},
        background=True,
        background_padding=[6.5, 3],
        background_border_radius=10,
        get_border_width=1.2,
        _sub_layer_props={
            "characters": {"getColor": look.paper},
            "background": {"getFillColor": "@@=c", "getLineColor": look.paper},
        },
    )


def _text(name: str, rows: list[dict[str, Any]], **options: Any) -> pdk.Layer:
    return pdk.Layer(
        "TextLayer",
        rows,
        id=name,
        pickable=False,
        get_text="t",
        get_position="p",
        font_family=FONT,
        font_weight=600,
        **options,
    )
