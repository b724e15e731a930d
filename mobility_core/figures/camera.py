"""Chooses a map's view. It fits the answer, and ignores a few distant outliers."""

from typing import NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mobility_core.arrays import Floats, Ints
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds

WORLD = Bounds(-42, -170, 64, 180)
MERCATOR_LIMIT = 85
OUTLIER_FACTOR = 4  # An outlier is this many times as far away as the 75th percentile.
LEAST_CELLS_ACROSS = 12  # A narrower view would not show where the cells are.
LEAST_KM_ACROSS = (1.5, 2500)  # The width of those cells is clipped to this range.
FILLED = 0.8  # the share of a map's width or height that its subject takes


class Camera(NamedTuple):
    """A Mercator view, `size_px` wide and high."""

    lat: float
    lon: float
    px_per_degree: float  # along a parallel
    size_px: tuple[int, int]

    @classmethod
    def on(cls, bounds: Bounds, size_px: tuple[int, int]) -> Self:
        south, north = mercator([bounds.south, bounds.north])
        scale = min(size_px[0] / max(bounds.lon_span, 1e-3), size_px[1] / max(north - south, 1e-3))
        lat = latitude((south + north) / 2)
        filled = 1 if bounds.lon_span > 180 else FILLED
        return cls(float(lat), bounds.centre[1], float(filled * scale), size_px)

    @property
    def zoom(self) -> float:
        """The deck.gl zoom level. At 0, the world is 512 pixels wide."""
        return float(np.log2(self.px_per_degree * 360 / 512))

    def pixels(self, lat: ArrayLike, lon: ArrayLike) -> Floats:
        """Pixels right and down from the map's centre, going the short way round, (points, 2)."""
        east = (np.asarray(lon, float) - self.lon + 180) % 360 - 180
        return np.c_[east, mercator(self.lat) - mercator(lat)] * self.px_per_degree


def around(
    cells: Cells, which: ArrayLike, weights: ArrayLike = 1, always: ArrayLike = ()
) -> Bounds:
    """The bounds of the cells `which`, without outliers, and of all the cells in `always`."""
    which, always = np.asarray(which, int), np.asarray(always, int)
    if len(which):
        weights = np.broadcast_to(np.asarray(weights, float), which.shape) + 1e-12
        hub = always[0] if len(always) else middle(cells, which, weights)
        km = cells.distance_km(hub, which)
        usual_km = np.quantile(km, 0.75, weights=weights, method="inverted_cdf")
        which = which[km <= OUTLIER_FACTOR * max(float(usual_km), 2 * cells.size_km)]
    shown = np.r_[which, always]
    lon, lat = shapely.bounds(cells.shapes[shown]).reshape(-1, 2).T
    box = Bounds.around(lat.clip(-90, 90), (lon + 180) % 360 - 180)
    if box.lon_span > 180:
        return WORLD
    across = min(LEAST_CELLS_ACROSS, len(cells) ** 0.5)  # A few large zones may fill the map.
    least_km = np.clip(across * cells.size_km * cells.has_areas, *LEAST_KM_ACROSS)
    least = least_km / KM_PER_DEGREE
    margin = max(least - box.extent_km / KM_PER_DEGREE, 0) / 2
    return box._replace(south=max(box.south - margin, -90), north=min(box.north + margin, 90))


def middle(cells: Cells, which: Ints, weights: Floats) -> int:
    """The one of these cells that is nearest to their weighted centre."""
    return int(which[(cells.vectors[which] @ (weights @ cells.vectors[which])).argmax()])


def around_most(cells: Cells, weights: ArrayLike, share: float = 0.85) -> Bounds:
    """The bounds of the heaviest cells, which together hold `share` of all the cells' weights."""
    weights = np.nan_to_num(np.asarray(weights, float))
    order = np.argsort(-weights, kind="stable")
    bulk = order[weights[order].cumsum() - weights[order] <= share * weights.sum()]
    return around(cells, bulk, weights[bulk])


def mercator(lat: ArrayLike) -> Floats:
    """The Mercator y coordinate, scaled to match degrees of longitude."""
    phi = np.radians(np.clip(np.asarray(lat, float), -MERCATOR_LIMIT, MERCATOR_LIMIT))
    return np.degrees(np.arcsinh(np.tan(phi)))


def latitude(height: ArrayLike) -> Floats:
    """The inverse of `mercator`."""
    return np.degrees(np.arctan(np.sinh(np.radians(height))))
