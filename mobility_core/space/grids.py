"""Ways to divide the map into cells."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import shapely

from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.errors import InputError
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds

OUTSIDE = -1
CELL_KM_RANGE = (0.01, 5000.0)


class Tiling(Protocol):
    """The interface of grids and zones. Each tile has a non-negative integer key."""

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The key of the tile under each point, or OUTSIDE."""

    def ids(self, keys: Ints) -> list[str]:
        """The text by which files and exports refer to each tile."""

    def shapes(self, keys: Ints) -> Shapes:
        """Each tile's polygon, or polygons."""


@dataclass(frozen=True)
class EqualAreaGrid:
    """Squares of about `cell_km` a side, in bands of latitude that each go round the globe.

    Bands nearer the poles hold fewer cells. With `reference_lat`, every band holds as many as the
    band at that latitude, so that a city's cells line up in columns.
    """

    cell_km: float
    reference_lat: float | None = None

    def __post_init__(self) -> None:
        smallest, largest = CELL_KM_RANGE
        if not smallest <= self.cell_km <= largest:
            raise InputError(
                f"Cells cannot be {self.cell_km:g} km wide. "
                f"Choose a size from {smallest:g} to {largest:g} km."
            )

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        row = np.minimum(((lat + 90) / 180 * self._rows).astype(np.int64), self._rows - 1)
        columns = self._columns(row)
        return row * self._stride + ((lon + 180) / 360 * columns).astype(np.int64) % columns

    def ids(self, keys: Ints) -> list[str]:
        return _row_column_ids(keys, self._stride)

    def shapes(self, keys: Ints) -> Shapes:
        row, column = np.divmod(keys, self._stride)
        height, width = 180 / self._rows, 360 / self._columns(row)
        south, west = row * height - 90, column * width - 180
        return shapely.box(west, south, west + width, south + height)

    @property
    def _rows(self) -> int:
        return round(180 * KM_PER_DEGREE / self.cell_km)

    @property
    def _stride(self) -> int:
        return math.ceil(360 * KM_PER_DEGREE / self.cell_km)

    def _columns(self, row: Ints) -> Ints:
        middle = (row + 0.5) * 180 / self._rows - 90
        lat = middle if self.reference_lat is None else np.full(len(row), self.reference_lat)
        around_km = 360 * KM_PER_DEGREE * np.cos(np.radians(lat))
        return np.maximum(np.rint(around_km / self.cell_km), 1).astype(np.int64)


@dataclass(frozen=True)
class BoxGrid:
    """A box cut into equal steps of latitude and longitude. Its edges count as inside."""

    rows: int
    columns: int
    south: float
    west: float
    north: float
    east: float

    def __post_init__(self) -> None:
        if not (1 <= self.rows <= 1_000_000 and 1 <= self.columns <= 1_000_000):
            raise InputError("A grid needs from 1 to 1,000,000 rows and columns, as in 100x100.")
        if not (-90 <= self.south < self.north <= 90 and 0 < self._lon_span <= 360):
            raise InputError(
                f"The bounds {self.south:g},{self.west:g},{self.north:g},{self.east:g} enclose no "
                "area. Give them in degrees as south,west,north,east, or set a cell size instead."
            )

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        up = (lat - self.south) / (self.north - self.south)
        across = (lon - self.west) % 360 / self._lon_span
        row = np.minimum((up * self.rows).astype(np.int64), self.rows - 1)
        column = np.minimum((across * self.columns).astype(np.int64), self.columns - 1)
        return np.where((up >= 0) & (up <= 1) & (across <= 1), row * self.columns + column, OUTSIDE)

    def ids(self, keys: Ints) -> list[str]:
        return _row_column_ids(keys, self.columns)

    def shapes(self, keys: Ints) -> Shapes:
        row, column = np.divmod(keys, self.columns)
        height, width = (self.north - self.south) / self.rows, self._lon_span / self.columns
        south, west = self.south + row * height, (self.west + column * width + 180) % 360 - 180
        return shapely.box(west, south, west + width, south + height)

    @property
    def _lon_span(self) -> float:
        return Bounds(self.south, self.west, self.north, self.east).lon_span


def _row_column_ids(keys: Ints, stride: int) -> list[str]:
    # The letters stop spreadsheets and CSV readers from taking an id for a number or a date.
    return [f"r{key // stride}c{key % stride}" for key in keys.tolist()]
