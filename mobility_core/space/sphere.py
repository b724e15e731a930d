"""Distances, directions and extents on the globe. These functions work across the antimeridian."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.arrays import Bools, Floats

EARTH_RADIUS_KM = 6371.0088
KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


class Bounds(NamedTuple):
    """A box in degrees. `west` exceeds `east` when the box crosses the 180th meridian."""

    south: float
    west: float
    north: float
    east: float

    @classmethod
    def around(cls, lat: Floats, lon: Floats) -> "Bounds":
        """The smallest box that holds the points: it leaves out the widest gap in longitude."""
        meridians = np.unique(lon)
        after_gap = int(np.diff(meridians, prepend=meridians[-1] - 360).argmax())
        west, east = meridians[after_gap], meridians[after_gap - 1]
        return cls(float(lat.min()), float(west), float(lat.max()), float(east))

    def holds(self, lat: Floats, lon: Floats) -> Bools:
        is_between = (lon - self.west + 1e-9) % 360 <= self.lon_span + 2e-9  # allows for rounding
        return (lat >= self.south) & (lat <= self.north) & is_between

    @property
    def lon_span(self) -> float:
        return self.east - self.west + (360 if self.west > self.east else 0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.south + self.north) / 2, (self.west + self.lon_span / 2 + 180) % 360 - 180

    @property
    def extent_km(self) -> float:
        """The length of the longer side."""
        width = self.lon_span * np.cos(np.radians(self.centre[0]))
        return float(max(self.north - self.south, width) * KM_PER_DEGREE)


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Points on the unit sphere, (..., 3). Their chords sort as great-circle distances do."""
    phi, lam = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def chord_to_km(chord: ArrayLike) -> Floats:
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(np.asarray(chord) / 2, 1))


def km_to_chord(distance_km: ArrayLike) -> Floats:
    return 2 * np.sin(np.minimum(np.asarray(distance_km) / EARTH_RADIUS_KM, np.pi) / 2)


def distance_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance, broadcast over the arguments."""
    return chord_to_km(np.linalg.norm(unit_vectors(lat1, lon1) - unit_vectors(lat2, lon2), axis=-1))


def bearing_degrees(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """The initial bearing from the first point to the second, clockwise from north."""
    phi1, phi2, turn = np.radians(lat1), np.radians(lat2), np.radians(np.subtract(lon2, lon1))
    east = np.sin(turn) * np.cos(phi2)
    north = np.cos(phi1) * np.sin(phi2) - np.sin(phi1) * np.cos(phi2) * np.cos(turn)
    return np.degrees(np.arctan2(east, north)) % 360
