"""How each place is drawn: as an area, or as a point of a visible size."""

import numpy as np
import shapely

from mobility_core.arrays import Floats, Shapes
from mobility_core.figures import land
from mobility_core.figures.maps import MapSpec
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import KM_PER_DEGREE
from mobility_core.space.zones import Zones

FEW_POINTS = 2000  # Below this, points are drawn larger and with outlines.
RANKED_RADIUS_PX = 13  # A smaller point would be hidden by its numbered badge.
FEW_CORNERS = 12_000  # Without a graphics card, outlining more corners slows every repaint.
CLIP_TO_LAND_KM = 90  # Grid cells this wide would hide the coasts.
LEAST_LAND = 0.03  # If less of a cell is land, it is drawn as a dot that can be seen and clicked.


def drawn_shapes(cells: Cells) -> Shapes:
    """The cells' shapes, simplified for drawing. Large grid cells are clipped to the land."""
    return memoized(_drawn_shapes, cells)


def has_edges(cells: Cells) -> bool:
    """Whether to outline each place. Zones and points are outlined, unless there are very many."""
    if not cells.has_areas:
        return len(cells) < FEW_POINTS
    corners = shapely.get_num_coordinates(drawn_shapes(cells)).sum()
    return isinstance(cells.tiling, Zones) and corners < FEW_CORNERS


def point_radii_px(drawn: MapSpec) -> Floats:
    """Each point's radius, which grows with its value. On a crowded map, all are smaller."""
    has_value = ~np.isnan(drawn.numbers)
    least, most = (5, 16) if has_value.sum() < FEW_POINTS else (2, 14)
    radii_px = least + (most - least) * drawn.scale.emphasis(drawn.numbers) ** 2
    if has_value.mean() < 0.5:  # Then the points with no value are only a background.
        radii_px[~has_value] = 3 if len(drawn.cells) < FEW_POINTS else 2
    ranked = list(drawn.ranked)
    radii_px[ranked] = radii_px[ranked].clip(min=RANKED_RADIUS_PX)
    return radii_px


def _drawn_shapes(cells: Cells) -> Shapes:
    degrees = cells.size_km / KM_PER_DEGREE
    if isinstance(cells.tiling, Zones):
        return shapely.simplify(cells.shapes, degrees / 100)
    if cells.size_km < CLIP_TO_LAND_KM:
        return cells.shapes
    shapes = shapely.buffer(land.ashore(cells.shapes), 0)  # A buffer of 0 drops stray lines.
    small = shapely.area(shapes) < LEAST_LAND * shapely.area(cells.shapes)
    centres = shapely.points(cells.lon, cells.lat)
    # A port's badge may stand just off the drawn shore, and a click on it must find the place.
    ports = shapely.buffer(centres, degrees / 12, quad_segs=1) & shapely.make_valid(cells.shapes)
    shapes = shapely.buffer(shapes | ports, 0)
    shapes[small] = shapely.buffer(centres[small], degrees / 6, quad_segs=4)
    return shapely.simplify(shapes, np.minimum(degrees / 100, 0.03))
