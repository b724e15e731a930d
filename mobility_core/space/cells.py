"""The candidate places: the tiles of a grid in which somebody checked in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.space import sphere
from mobility_core.space.grids import OUTSIDE, Tiling
from mobility_core.space.naming import name_cells


@dataclass(frozen=True, eq=False)
class Cells:
    """Everywhere else in the engine, a cell is a position in `keys`, which are sorted."""

    tiling: Tiling
    keys: Ints

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def outlines(self) -> Floats:
        """Corners as (lat, lon), shaped (cells, corners, 2)."""
        return self.tiling.outlines(self.keys)

    @cached_property
    def lat(self) -> Floats:
        return self.outlines[..., 0].mean(axis=1)

    @cached_property
    def lon(self) -> Floats:
        return (self.outlines[..., 1].mean(axis=1) + 180) % 360 - 180

    @cached_property
    def vectors(self) -> Floats:
        """Centres on the unit sphere, (cells, 3)."""
        return sphere.unit_vectors(self.lat, self.lon)

    @cached_property
    def size_km(self) -> float:
        """The side of a square as wide across as the typical cell."""
        corner = self.outlines[:, 0]
        return float(np.median(sphere.distance_km(self.lat, self.lon, *corner.T)) * np.sqrt(2))

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.tiling.ids(self.keys))

    @cached_property
    def _table(self) -> pd.DataFrame:
        named = name_cells(self.tiling, self.keys, self.lat, self.lon)
        columns = {"cell": self.ids, "place": named["name"], "country": named["country"]}
        return pd.DataFrame({**columns, "lat": self.lat, "lon": self.lon})

    def to_frame(self) -> pd.DataFrame:
        """A row per cell: `cell` (its id), `place`, `country`, `lat` and `lon`."""
        return self._table.copy()

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The cell under each point, or OUTSIDE."""
        keys = self.tiling.locate(lat, lon)
        index = np.minimum(np.searchsorted(self.keys, keys), len(self) - 1)
        return np.where(self.keys[index] == keys, index, OUTSIDE)

    def snap(self, lat: Floats, lon: Floats) -> Ints:
        """The cell under each point or, where there is none, the nearest."""
        from scipy.spatial import KDTree

        index = self.locate(lat, lon)
        if (outside := index == OUTSIDE).any():
            points = sphere.unit_vectors(lat[outside], lon[outside])
            index[outside] = KDTree(self.vectors).query(points)[1]
        return index

    def distance_km(self, origins: Ints | int, destinations: Ints | slice = slice(None)) -> Floats:
        """Between centres, pair by pair; by default, from one origin to every cell."""
        chords = np.linalg.norm(self.vectors[origins] - self.vectors[destinations], axis=-1)
        return sphere.chord_to_km(chords)
