"""Areas that cross the 180th meridian, or enclose a pole."""

import numpy as np
import shapely
from shapely.affinity import translate

from mobility_core.arrays import Floats, Shapes

LONGEST_EDGE_DEGREES = 270  # An edge that spans more longitude than this is meant to cross 180.


def polygon(lon: Floats, lat: Floats, longest_edge: float = 180) -> shapely.Polygon:
    """The polygon inside a closed ring. It stays in one piece, so its longitudes may pass 180."""
    lon = np.unwrap(lon, longest_edge, period=360)
    if abs(lon[-1] - lon[0]) > 180:  # The ring goes round a pole.
        lon, lat = np.r_[lon, lon[-1], lon[0]], np.r_[lat, [np.copysign(90, lat.mean())] * 2]
    return shapely.Polygon(np.c_[lon, lat])


def cut_at_antimeridian(shapes: Shapes) -> Shapes:
    """The same areas with longitudes from -180 to 180, as GeoJSON requires (RFC 7946, 3.1.9).

    An area may cross by running on past 180, or by an edge that jumps from 179 to -179.
    """
    west, _, east, _ = shapely.bounds(shapes).T
    may_cross = (west < -180) | (east > 180) | (east - west > LONGEST_EDGE_DEGREES)
    shapes = shapes.copy()
    for at in np.flatnonzero(may_cross & (shapely.get_dimensions(shapes) == 2)):
        parts = [[*map(_cut, shapely.get_rings(part))] for part in shapely.get_parts(shapes[at])]
        areas = [rings[0] - shapely.union_all(rings[1:]) for rings in parts if rings]
        shapes[at] = shapely.union_all(areas)
    return shapes


def _cut(ring: shapely.LinearRing) -> shapely.Geometry:
    """The area inside a ring, split at the antimeridian."""
    lon, lat = shapely.get_coordinates(ring).T
    edges = np.abs(np.diff(lon))
    # An edge from -180 to 180 is the border of the map, as in Antarctica's outline.
    jumps = ((edges > LONGEST_EDGE_DEGREES) & ~np.isclose(edges, 360)).any()
    area = polygon(lon, lat, LONGEST_EDGE_DEGREES) if jumps else shapely.Polygon(ring)
    area = shapely.make_valid(area, method="structure", keep_collapsed=False)
    world = shapely.box(-180, -90, 180, 90)
    pieces = shapely.get_parts([translate(area, turn) & world for turn in (-360, 0, 360)])
    return shapely.union_all(pieces[shapely.area(pieces) > 0])
