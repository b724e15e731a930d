"""Corrects the basemap of a city, using the data's own positions.

The bundled coastline can be a kilometre off, which puts half of Manhattan under water. So wherever
people have been is drawn as land. Their positions are also drawn as faint dots, which trace the
streets.
"""

import io
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import shapely
from PIL import Image

from mobility_core.arrays import Shapes
from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset
from mobility_core.figures import land
from mobility_core.figures.camera import Camera, latitude, mercator
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds

CITY_KM = 80  # In a wider view, the bundled coastline is good enough.
STEP_DEGREES = 0.4  # A view's centre is rounded to this, so that nearby views share their ground.
REACH_DEGREES = 0.8  # how far the ground extends from that centre
PICTURE_PX, PIXEL_KM = 3072, 0.022
SQUARE_DEGREES = 0.0007  # Positions are grouped in squares of about 70 m.
GAP_DEGREES = 0.0012  # Water between visited places becomes land if it is under twice this wide.
MOST_ROWS = 1_000_000  # A larger file is sampled down to about this many rows.


class Ground(NamedTuple):
    """Land and water as GeoJSON. The private parts could reveal a person, so are never shared."""

    land: bytes
    private_land: bytes = b""
    private_water: bytes = b""  # drawn over the places, so that the shore stays visible
    private_dots: bytes = b""  # a PNG of white dots
    corners: tuple[float, ...] = ()  # the picture's west, south, east and north


def is_city(bounds: Bounds) -> bool:
    return bounds.extent_km < CITY_KM


def of_data(data: Dataset, bounds: Bounds) -> Ground | None:
    """The ground from the file's positions, if it has any. None if the view is not of a city."""
    if not is_city(bounds):
        return None
    if data.checkins.is_counts or (data.is_by_place and data.cells.has_areas):
        return of_places(data.cells, bounds)
    return memoized(_of_positions, data, *_rounded_centre(data.cells, bounds))


def of_places(cells: Cells, bounds: Bounds) -> Ground | None:
    """The ground from the places' shapes, which reveals nothing more than the map itself does."""
    return memoized(_of_places, cells, *_rounded_centre(cells, bounds)) if is_city(bounds) else None


def reclaimed(visited: Shapes, lat: float, lon: float) -> Shapes:
    """Extra land under the `visited` shapes near (lat, lon) that would otherwise lie in water."""
    water = _water(lat, lon)
    shores = water.buffer(GAP_DEGREES, quad_segs=2)
    shapely.prepare(shores)
    wet = visited[shapely.intersects(shores, visited)]
    grown = shapely.union_all(shapely.buffer(wet, GAP_DEGREES, quad_segs=2))
    return _polygons(grown - (water - grown).buffer(0.7 * GAP_DEGREES, quad_segs=2))


def _water(lat: float, lon: float) -> shapely.Geometry:
    masses = land.shapes(Bounds(lat, lon, lat, lon))
    near = shapely.Point(lon, lat).buffer(REACH_DEGREES, cap_style="square")
    return near - shapely.union_all(masses[shapely.area(masses) > 0] & near)


def _polygons(shape: shapely.Geometry) -> Shapes:
    parts = shapely.get_parts(shapely.set_precision(shape.simplify(GAP_DEGREES / 4), 1e-5))
    return parts[shapely.area(parts) > 0]


def _rounded_centre(cells: Cells, bounds: Bounds) -> list[float]:
    """The view's centre, rounded to a whole number of steps from the centre of the places."""
    usual = np.median([cells.lat, cells.lon], axis=1)
    return (usual + STEP_DEGREES * np.round((bounds.centre - usual) / STEP_DEGREES)).tolist()


def _of_places(cells: Cells, lat: float, lon: float) -> Ground:
    return Ground(land.features(reclaimed(cells.shapes, lat, lon)))


def _of_positions(data: Dataset, lat: float, lon: float) -> Ground:
    rows = _positions(data.checkins)
    rows = rows[(abs(rows[["lat", "lon"]] - [lat, lon]) < REACH_DEGREES).all(axis=1)]
    square = rows[["lon", "lat"]].floordiv(SQUARE_DEGREES)
    people = rows["user"].groupby([square["lon"], square["lat"]]).nunique()
    corners = people.index.to_frame().to_numpy(float).T * SQUARE_DEGREES
    squares = shapely.box(*corners, *(corners + SQUARE_DEGREES))
    shared = reclaimed(squares[people >= MIN_PEOPLE], lat, lon)
    private = reclaimed(squares, lat, lon)
    water = _polygons(_water(lat, lon) - shapely.multipolygons(private))

    px_per_degree = KM_PER_DEGREE * np.cos(np.radians(lat)) / PIXEL_KM
    half = PICTURE_PX / 2 / px_per_degree
    south, north = latitude(mercator(lat) + np.array([-half, half])).tolist()
    dots = _dots(rows, Camera(lat, lon, px_per_degree, (PICTURE_PX, PICTURE_PX)))
    return Ground(
        land.features(shared),
        land.features(private),
        land.features(water),
        dots,
        (lon - half, south, lon + half, north),
    )


def _positions(checkins: CheckIns) -> pd.DataFrame:
    """The people's positions. To stay fast, a large file gives only evenly spaced row groups."""
    with checkins.path.open("rb") as file:
        table = pq.ParquetFile(file, read_dictionary=["user"])
        groups = range(0, table.num_row_groups, checkins.n_checkins // MOST_ROWS + 1)
        return table.read_row_groups(groups, ["user", "lat", "lon"]).to_pandas()


def _dots(rows: pd.DataFrame, camera: Camera) -> bytes:
    """A PNG of the positions. Opacity follows a pixel's rank by visits, to keep the detail."""
    xy = np.floor(camera.pixels(rows["lat"], rows["lon"]) + PICTURE_PX / 2).astype(int)
    xy = xy[((xy >= 0) & (xy < PICTURE_PX)).all(axis=1)]
    visits = pd.Series(xy @ [1, PICTURE_PX]).value_counts()
    opacity = np.zeros(PICTURE_PX**2, np.uint8)
    opacity[visits.index] = 255 * visits.rank(method="max", pct=True).to_numpy() ** 0.5
    picture = Image.frombytes("P", camera.size_px, opacity.tobytes())
    picture.putpalette([255] * 3 * 256)
    picture.save(file := io.BytesIO(), "PNG", transparency=bytes(range(256)), compress_level=3)
    return file.getvalue()
