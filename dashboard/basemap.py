"""A map that needs no network: sea, land, borders and place labels as deck.gl layers.

Geometry is fetched from Streamlit's static folder, so a rerun sends only its address. Colours are
given through `_sub_layer_props`, because Streamlit fades the ordinary ones on a selection.
"""

import json
import math
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pydeck as pdk
import shapely
from numpy.typing import ArrayLike

from mobility_core.arrays import Floats
from mobility_core.space.cells import Cells
from mobility_core.space.naming import OVERCOUNTED
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds

CREDIT = "Map: Natural Earth. Place names: GeoNames (CC BY 4.0)."

FOLDER = Path(__file__).parent / "static" / "basemap"
URL = "app/static/basemap"
WORLD_FILE = "world.json"
WORLD = Bounds(-42, -170, 64, 180)
TILE_DEGREES = 15
DETAIL_BELOW_KM = 1500
MERCATOR_LIMIT = 85

LABEL_PX = 12
# Labels stay apart until the map shrinks to this share of its size; from there they shrink too.
LABEL_SLACK = 0.65


class Palette(NamedTuple):
    sea: list[int]
    land: list[int]
    border: list[int]
    text: list[int]


LIGHT = Palette([218, 226, 232], [247, 246, 243], [196, 196, 198], [58, 63, 72])
DARK = Palette([17, 22, 30], [41, 45, 53], [82, 87, 97], [214, 218, 225])


class Label(NamedTuple):
    name: str
    lat: float
    lon: float


def base_layers(bounds: Bounds, dark: bool) -> list[pdk.Layer]:
    """Layers to draw under the data: the whole world, with finer tiles around a region or city."""
    palette = DARK if dark else LIGHT
    world = Bounds(-MERCATOR_LIMIT, -180, MERCATOR_LIMIT, 180)
    layers = [_sea("sea", [world], palette), _land(WORLD_FILE, palette)]
    if tiles := _tiles_around(bounds):
        # Fresh sea hides the coarse coast under the fine one.
        layers.append(_sea("sea-detail", list(tiles.values()), palette))
        layers += [_land(file, palette) for file in tiles]
    return layers


def label_layer(
    labels: Iterable[Label], bounds: Bounds, size_px: tuple[int, int], dark: bool
) -> pdk.Layer:
    """Names to draw over the data, each just above its place so that the place stays in sight."""
    palette = DARK if dark else LIGHT
    scale = pixels_per_degree(bounds, size_px)
    return pdk.Layer(
        "TextLayer",
        data_url(json.dumps([{"t": name, "p": [lon, lat]} for name, lat, lon in labels])),
        id="basemap-labels",
        pickable=False,
        get_text="t",
        get_position="p",
        get_pixel_offset=[0, -LABEL_PX],
        get_size=LABEL_PX / (LABEL_SLACK * scale) * 512 / 360,  # the world is 512 common units wide
        size_units="'common'",
        size_max_pixels=LABEL_PX,
        character_set="'auto'",
        font_family="'system-ui, sans-serif'",
        font_weight=500,
        font_settings={"sdf": True, "fontSize": 40, "buffer": 8, "radius": 12, "smoothing": 0.2},
        outline_width=7,
        outline_color=[*palette.land, 230],
        _sub_layer_props={"characters": {"getColor": palette.text}},
    )


def data_url(rows_json: str) -> str:
    """Streamlit would compile any inline text that starts with @@, but not text behind a URL."""
    return "data:application/json;base64," + b64encode(rows_json.encode()).decode()


def land(bounds: Bounds) -> list[shapely.Geometry]:
    """The land that `base_layers` draws, as shapes."""
    files = _tiles_around(bounds) or [WORLD_FILE]
    parts = shapely.get_parts([shapely.from_geojson((FOLDER / file).read_text()) for file in files])
    return [shapely.make_valid(part) for part in parts if part.area]


def view_of(cells: Cells, weights: pd.Series, share: float = 0.85) -> Bounds:
    """Around the heaviest cells, by number, that hold a share of the weight; or the whole world."""
    ranked = weights.sort_values(ascending=False)
    bulk = ranked.index[ranked.cumsum() - ranked <= share * ranked.sum()]
    # A few cells alone would show nothing of where they are.
    margin = cells.size_km / KM_PER_DEGREE * (3 if len(bulk) < 12 else 0)
    boxes = shapely.bounds(cells.shapes[bulk]) + margin * np.array([-1, -1, 1, 1])
    lon, lat = boxes.reshape(-1, 2).T
    around = Bounds.around(lat.clip(-90, 90), (lon + 180) % 360 - 180)
    return WORLD if around.lon_span > 180 else around


def tile_file(south: int, west: int) -> str:
    return f"{abs(south):02}{'NS'[south < 0]}{abs(west):03}{'EW'[west < 0]}.json"


def pixels_per_degree(bounds: Bounds, size_px: tuple[int, int]) -> float:
    """The scale, along a parallel, at which the bounds just fit. A point gets a few kilometres."""
    height = float(mercator(bounds.north) - mercator(bounds.south))
    return min(size_px[0] / max(bounds.lon_span, 0.02), size_px[1] / max(height, 0.02))


def choose_labels(places: pd.DataFrame, bounds: Bounds, size_px: tuple[int, int]) -> list[Label]:
    """The biggest of `places`, in the view and a little around it, whose names do not collide.

    `places` has a `name`, `lat`, `lon` and `population`, biggest first.
    """
    scale = pixels_per_degree(bounds, size_px)
    x = ((places["lon"].to_numpy() - bounds.centre[1] + 180) % 360 - 180) * scale
    y = (mercator(places["lat"]) - mercator([bounds.south, bounds.north]).mean()) * scale
    population = places["population"].to_numpy()
    in_view = (abs(x) < 0.75 * size_px[0]) & (abs(y) < 0.75 * size_px[1])
    rows = np.flatnonzero(in_view & ~places["name"].isin(OVERCOUNTED))
    em_px = LABEL_PX / LABEL_SLACK
    # One candidate per patch, or a suburb with a short name stands in for a city that did not fit.
    patches = pd.DataFrame({"x": x[rows], "y": y[rows]}) // (2 * em_px)
    rows = rows[~patches.duplicated()]
    half_width_px = (places["name"].str.len().to_numpy() * 0.3 + 0.4) * em_px
    chosen = []
    while len(rows):
        biggest = rows[0]
        chosen.append(biggest)
        # Peers may stand close, as London does to Istanbul; lesser places keep further off.
        gap_px = np.where(population[rows] > population[biggest] / 4, 1.4, 2.8) * em_px
        beside = abs(x[rows] - x[biggest]) > half_width_px[rows] + half_width_px[biggest]
        rows = rows[beside | (abs(y[rows] - y[biggest]) > gap_px)]
    return list(map(Label._make, places.iloc[chosen][["name", "lat", "lon"]].to_numpy().tolist()))


def _tiles_around(bounds: Bounds) -> dict[str, Bounds]:
    """The files of the detailed tiles near the bounds. Open sea and the poles have none."""
    if bounds.extent_km > DETAIL_BELOW_KM:
        return {}
    margin = 0.5 + bounds.extent_km / KM_PER_DEGREE / 2

    def edges(start: float, span: float) -> range:
        first = math.floor((start - margin) / TILE_DEGREES) * TILE_DEGREES
        return range(first, math.ceil(start + span + margin), TILE_DEGREES)

    tiles = {
        tile_file(south, west): Bounds(south, west, south + TILE_DEGREES, west + TILE_DEGREES)
        for south in edges(bounds.south, bounds.north - bounds.south)
        for west in ((lon + 180) % 360 - 180 for lon in edges(bounds.west, bounds.lon_span))
    }
    return {file: box for file, box in tiles.items() if (FOLDER / file).exists()}


def _sea(name: str, boxes: list[Bounds], palette: Palette) -> pdk.Layer:
    return pdk.Layer(
        "PolygonLayer",
        [{"g": [[w, s], [e, s], [e, n], [w, n]]} for s, w, n, e in boxes],
        id=f"basemap-{name}",
        pickable=False,
        get_polygon="g",
        stroked=False,
        _sub_layer_props={"fill": {"getFillColor": palette.sea}},
    )


def _land(file: str, palette: Palette) -> pdk.Layer:
    """Land as polygons and borders as lines, both from one file."""
    return pdk.Layer(
        "GeoJsonLayer",
        f"{URL}/{file}",
        id=f"basemap-{Path(file).stem}",
        pickable=False,
        stroked=False,
        line_width_units="'pixels'",
        get_line_width=0.8,
        _sub_layer_props={
            "polygons-fill": {"getFillColor": palette.land},
            "linestrings": {"getColor": palette.border},
        },
    )


def mercator(lat: ArrayLike) -> Floats:
    """Height on the map, in degrees of longitude."""
    phi = np.radians(np.clip(np.asarray(lat), -MERCATOR_LIMIT, MERCATOR_LIMIT))
    return np.degrees(np.arcsinh(np.tan(phi)))
