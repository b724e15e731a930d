"""How each place is drawn: as an area, or as a point of a visible size."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from mobility_core.arrays import Floats, Shapes
from mobility_core.figures import land
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import KM_PER_DEGREE
from mobility_core.space.zones import Zones

if TYPE_CHECKING:
    from mobility_core.figures.maps import Map

FEW_POINTS = 2000
AROUND_A_BADGE_PX = 13  # the least radius at which a ranked point shows its colour
FEW_CORNERS = 12_000  # without a graphics card, more edges would slow every repaint
HIDES_COASTS_KM = 90
LEAST_LAND = 0.03  # of a cell, below which its land is too small to see or to click


def drawn_shapes(cells: Cells) -> Shapes:
    """Simplified. A grid's large cells are cut to the land, or they would hide every coast."""
    return memoized(_drawn_shapes, cells)


def has_edges(cells: Cells) -> bool:
    """Whether to draw a line around each place: around a user's own, unless they are very many."""
    if not cells.has_areas:
        return len(cells) < FEW_POINTS
    corners = shapely.get_num_coordinates(drawn_shapes(cells)).sum()
    return isinstance(cells.tiling, Zones) and corners < FEW_CORNERS


def point_radii_px(drawn: "Map") -> Floats:
    """Larger for a value that stands out, and smaller the more points have a value."""
    has_value = ~np.isnan(drawn.numbers)
    least, most = (5, 16) if has_value.sum() < FEW_POINTS else (2, 14)
    radii_px = least + (most - least) * drawn.scale.emphasis(drawn.numbers) ** 2
    if has_value.mean() < 0.5:  # the others are then only a background
        radii_px[~has_value] = 3 if len(drawn.cells) < FEW_POINTS else 2
    ranked = list(drawn.ranked)
    radii_px[ranked] = radii_px[ranked].clip(min=AROUND_A_BADGE_PX)
    return radii_px


def _drawn_shapes(cells: Cells) -> Shapes:
    degrees = cells.size_km / KM_PER_DEGREE
    if isinstance(cells.tiling, Zones):
        return shapely.simplify(cells.shapes, degrees / 100)
    if cells.size_km < HIDES_COASTS_KM:
        return cells.shapes
    shapes = shapely.buffer(land.ashore(cells.shapes), 0)  # which drops stray lines
    small = shapely.area(shapes) < LEAST_LAND * shapely.area(cells.shapes)
    centres = shapely.points(cells.lon, cells.lat)
    # A port's badge may stand just off the drawn shore, and a click on it must find the place.
    ports = shapely.buffer(centres, degrees / 12, quad_segs=1) & shapely.make_valid(cells.shapes)
    shapes = shapely.buffer(shapes | ports, 0)
    shapes[small] = shapely.buffer(centres[small], degrees / 6, quad_segs=4)
    return shapely.simplify(shapes, np.minimum(degrees / 100, 0.03))
