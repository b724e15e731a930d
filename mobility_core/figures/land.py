"""Land and borders from the bundled Natural Earth data: a coarse world map, and finer tiles."""

import math
from functools import lru_cache
from pathlib import Path

import shapely

from mobility_core.arrays import Shapes
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds

FOLDER = Path(__file__).parent / "natural_earth"
WORLD_FILE = "world.json"
TILE_DEGREES = 15
DETAIL_BELOW_KM = 1500
FAR_DEGREES = 0.3  # On a map of a region, the rest of the world is simplified by this much.

Tiles = tuple[tuple[str, shapely.Polygon], ...]  # each file, with the part of it to use


def shapes(bounds: Bounds) -> Shapes:
    """Polygons and lines for a map of the bounds: the whole world, finer around a region or city.

    Without a graphics card, every point slows every repaint, even if it is off screen. So a map of
    a region has detail and borders only near that region.
    """
    return _shapes(_tiles_around(bounds))


def geojson(bounds: Bounds) -> tuple[bytes, bytes]:
    """The land, which lies under the data, and the borders, which lie over it."""
    return _geojson(_tiles_around(bounds))


def ashore(areas: Shapes) -> Shapes:
    """The part of each large area that is land, which may be empty."""
    masses = shapely.get_parts(_read(WORLD_FILE)[0])
    tree = shapely.STRtree(masses)
    near = [shapely.multipolygons(masses[tree.query(area)]) for area in areas]
    boxed = [
        shapely.clip_by_rect(mass, *area.bounds) for mass, area in zip(near, areas, strict=True)
    ]
    return shapely.intersection(shapely.make_valid(boxed), areas)


def _shapes(tiles: Tiles) -> Shapes:
    if not tiles:
        return _read(WORLD_FILE)
    masses = shapely.get_parts(_read(WORLD_FILE)[0])
    far = shapely.multipolygons(masses[shapely.area(masses) > FAR_DEGREES]).simplify(FAR_DEGREES)
    coarse = far.difference(shapely.union_all([window for _, window in tiles]))
    fine = [shape & window for file, window in tiles for shape in _read(file)]
    return shapely.get_parts([coarse, *fine])


@lru_cache(maxsize=8)
def _geojson(tiles: Tiles) -> tuple[bytes, bytes]:
    drawn = _shapes(tiles)
    drawn = drawn[shapely.length(drawn) > 0]
    return features(drawn[shapely.area(drawn) > 0]), features(drawn[shapely.area(drawn) == 0])


def features(drawn: Shapes) -> bytes:
    """The shapes as a JSON list of GeoJSON features."""
    rows = [f'{{"type":"Feature","geometry":{each}}}' for each in shapely.to_geojson(drawn)]
    return f"[{','.join(rows)}]".encode()


def tile_file(south: int, west: int) -> str:
    return f"{abs(south):02}{'NS'[south < 0]}{abs(west):03}{'EW'[west < 0]}.json"


@lru_cache(maxsize=16)
def _read(file: str) -> Shapes:
    """The land and then, if there are any, the borders."""
    return shapely.make_valid(shapely.get_parts(shapely.from_geojson((FOLDER / file).read_bytes())))


def _tiles_around(bounds: Bounds) -> Tiles:
    """The tiles near the bounds. There are none for a wide view, the open sea or the poles."""
    if bounds.extent_km > DETAIL_BELOW_KM:
        return ()
    margin = 1 + bounds.extent_km / KM_PER_DEGREE
    # Whole degrees, so that views of one city share their land.
    south, west = math.floor(bounds.south - margin), math.floor(bounds.west - margin)
    north = math.ceil(bounds.north + margin)
    east = math.ceil(bounds.west + bounds.lon_span + margin)
    tiles = {}
    for lat in range(south - south % TILE_DEGREES, north, TILE_DEGREES):
        for lon in range(west - west % TILE_DEGREES, east, TILE_DEGREES):
            turn = (lon + 180) % 360 - 180 - lon
            if (FOLDER / (file := tile_file(lat, lon + turn))).exists():
                tile = shapely.box(lon + turn, lat, lon + turn + TILE_DEGREES, lat + TILE_DEGREES)
                tiles[file] = tile & shapely.box(west + turn, south, east + turn, north)
    return tuple(tiles.items())
