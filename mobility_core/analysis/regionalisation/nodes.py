"""The places that regions are built from, and the shapes of the regions."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from mobility_core.analysis.areas import adjacency
from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.dataset import Domain, Transitions
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds
from mobility_core.space.zones import Zones

MOST_NODES = 1000
PRECISION = 1e-7  # of a shape's corners, in degrees


class Plane(NamedTuple):
    """An equirectangular map around some positions, which the antimeridian does not cut."""

    lon: float
    stretch: float

    @classmethod
    def around(cls, lat: Floats, lon: Floats) -> Self:
        return cls(Bounds.around(lat, lon).centre[1], float(np.cos(np.radians(np.median(lat)))))

    def project(self, lon_lat: Floats) -> Floats:
        return np.c_[((lon_lat[:, 0] - self.lon + 180) % 360 - 180) * self.stretch, lon_lat[:, 1]]

    def unproject(self, xy: Floats) -> Floats:
        """Longitudes may run past 180 degrees."""
        return np.c_[xy[:, 0] / self.stretch + self.lon, xy[:, 1]]


class Nodes:
    """The busiest cells. Any other position goes with the nearest of them.

    So a region's shape does not show which of the quiet cells anybody visited.
    """

    def __init__(self, domain: Domain) -> None:
        self.domain, visitors = domain, domain.cell_counts.visitors
        busiest = np.argsort(-visitors, kind="stable")[:MOST_NODES]
        busiest = busiest[visitors[busiest] >= MIN_PEOPLE]
        if not len(busiest):
            raise InputError(
                f"Regions need places that {MIN_PEOPLE} people visited, and this data has none."
            )
        middles = _middles(domain.cells.shapes)
        self._plane = Plane.around(middles[:, 1], middles[:, 0])
        self._xy, first = np.unique(
            self._plane.project(middles[busiest]), return_index=True, axis=0
        )
        # Four points of a grid lie on one circle, where GEOS draws a Voronoi diagram unreliably.
        self._xy += np.random.default_rng(0).normal(0, 3 * PRECISION, self._xy.shape)
        self.cells: Ints = busiest[first]
        self.of_cell = self._nearest(domain.cells.shapes)

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rings(self) -> Ints:
        """(nodes, nodes)."""
        return self.domain.rings.around(self.cells)[:, self.cells].astype(np.intp)

    @cached_property
    def adjacent(self) -> csr_array:
        return adjacency(self.domain.cells.vectors[self.cells])

    def matrix(self, moves: Transitions) -> Floats:
        """(nodes, nodes), for moves whose ends are nodes."""
        pair = moves.origin * len(self) + moves.destination
        counts = np.bincount(pair, moves.count, len(self) ** 2)
        return counts.reshape(len(self), -1).astype(np.float32)

    def shapes(self, labels: Ints) -> Shapes:
        """A shape for each label of the nodes. It holds all of that region's cells, whole."""
        tiling, regions = self.domain.cells.tiling, range(labels.max() + 1)
        if isinstance(tiling, Zones) and tiling.has_areas:
            rest, tiles = None, tiling.shapes(np.arange(len(tiling.zone_ids)))
        else:
            rest = self._voronoi(labels)
            if isinstance(tiling, Zones):
                return rest
            tiles = self._tiles_along(shapely.boundary(rest))
            rest = shapely.difference(rest, _union(tiles), grid_size=PRECISION)
        label = labels[self._nearest(tiles)]
        parts = [[*tiles[label == n], None if rest is None else rest[n]] for n in regions]
        return shapely.simplify([_union(each) for each in parts], 0)

    def _voronoi(self, labels: Ints) -> Shapes:
        """Clipped to a box with rounded coordinates, which hides where the outermost cells are."""
        corners = shapely.get_coordinates(self.domain.cells.shapes)
        xy = self._plane.project(corners)
        step = 2 ** np.ceil(np.log2(max(np.ptp(xy, axis=0).max() / 32, 0.01)))
        box = shapely.box(*(xy.min(axis=0) // step) * step, *(xy.max(axis=0) // step + 1) * step)
        points = shapely.multipoints(self._xy)
        diagram = shapely.voronoi_polygons(points, extend_to=box, ordered=True)
        around = shapely.get_parts(diagram) if len(self) > 1 else np.array([box])
        half = 180 * self._plane.stretch
        box = shapely.clip_by_rect(box, -half, -90, half, 90)
        around = shapely.intersection(shapely.make_valid(around), box, grid_size=PRECISION)
        flat = [_union(around[labels == n]) for n in range(labels.max() + 1)]
        turns = [
            shapely.transform(flat, lambda xy, t=turn: self._plane.unproject(xy) + np.array([t, 0]))
            for turn in (-360, 0, 360)
        ]
        pieces = shapely.intersection(turns, shapely.box(-180, -90, 180, 90), grid_size=PRECISION)
        return np.array([_union(each) for each in pieces.T])

    def _tiles_along(self, lines: Shapes) -> Shapes:
        cells = self.domain.cells
        spacing = cells.size_km / KM_PER_DEGREE / 16
        lon, lat = shapely.get_coordinates(shapely.segmentize(lines, spacing)).T
        keys = np.unique(cells.tiling.locate(lat, lon))
        return cells.tiling.shapes(keys[keys != OUTSIDE])

    def _nearest(self, shapes: Shapes) -> Ints:
        return KDTree(self._xy).query(self._plane.project(_middles(shapes)))[1]


def _union(shapes: Iterable[shapely.Geometry | None]) -> shapely.Geometry:
    """Of their areas alone: rounding can leave a sliver as a line."""
    areas = shapely.make_valid([*shapes], method="structure", keep_collapsed=False)
    return shapely.union_all(areas, grid_size=PRECISION)


def _middles(shapes: Shapes) -> Floats:
    return shapely.get_coordinates(shapely.point_on_surface(shapes)).round(9)
