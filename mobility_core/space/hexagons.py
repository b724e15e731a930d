"""Uber's H3 hexagons as cells."""

from dataclasses import dataclass

import numpy as np
from h3.api import basic_int as h3

from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.errors import InputError
from mobility_core.space.antimeridian import polygon

RESOLUTIONS = range(16)


@dataclass(frozen=True)
class Hexagons:
    resolution: int

    def __post_init__(self) -> None:
        if self.resolution not in RESOLUTIONS:
            raise InputError(f"Choose an H3 resolution from 0 to 15, not {self.resolution}.")

    @classmethod
    def of_about(cls, cell_km: float) -> "Hexagons":
        """The resolution whose hexagons are nearest in area to a square of that side."""
        return min(map(cls, RESOLUTIONS), key=lambda each: abs(np.log(each.side_km / cell_km)))

    @property
    def side_km(self) -> float:
        """The side of a square with the average area of these hexagons."""
        return h3.average_hexagon_area(self.resolution) ** 0.5

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        points = zip(lat.tolist(), lon.tolist(), strict=True)
        keys = (h3.latlng_to_cell(*point, self.resolution) for point in points)
        return np.fromiter(keys, np.int64, len(lat))

    def ids(self, keys: Ints) -> list[str]:
        return [h3.int_to_str(key) for key in keys.tolist()]

    def shapes(self, keys: Ints) -> Shapes:
        corners = map(h3.cell_to_boundary, keys.tolist())
        rings = (np.transpose([*each, each[0]]) for each in corners)
        return np.array([polygon(lon, lat) for lat, lon in rings])
