"""The places that a model chooses among: the tiles or zones in which somebody checked in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.errors import InputError
from mobility_core.space import sphere
from mobility_core.space.grids import OUTSIDE, Tiling
from mobility_core.space.localities import SMALL_KM
from mobility_core.space.naming import CROWD_COLUMNS, name_squares, name_zones, number_repeats
from mobility_core.space.venues import VENUE_COLUMNS
from mobility_core.space.zones import Zones

LEAST_GAP_KM = 0.08


@dataclass(frozen=True, eq=False)
class Cells:
    """The places of a data set. Elsewhere in the engine, a cell is an index into sorted `keys`.

    Markers are drawn at a cell's centre, and distances are measured from it. Without `centres`, the
    centre is a point in the middle of its shape.
    """

    tiling: Tiling
    keys: Ints
    centres: Floats | None = None  # latitude and longitude, (cells, 2)
    crowds: Floats | None = None  # the busiest spots, busiest first: `CROWD_COLUMNS`
    venues: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=VENUE_COLUMNS))
    names: Mapping[str, str] = field(default_factory=dict)  # the user's names, by `address`

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def shapes(self) -> Shapes:
        return self.tiling.shapes(self.keys)

    @cached_property
    def _interior_points(self) -> Floats:
        """A point within each cell's largest part: its centroid, unless that lies outside."""
        parts, cell = shapely.get_parts(self.shapes, return_index=True)
        order = np.lexsort((-shapely.area(parts), cell))
        main = parts[order[np.unique(cell[order], return_index=True)[1]]]
        centres = shapely.centroid(main)
        outside = ~shapely.contains(main, centres)
        centres[outside] = shapely.point_on_surface(main[outside])
        return shapely.get_coordinates(centres).round(10)[:, ::-1]

    @cached_property
    def lat(self) -> Floats:
        return (self._interior_points if self.centres is None else self.centres)[:, 0]

    @cached_property
    def lon(self) -> Floats:
        lon = (self._interior_points if self.centres is None else self.centres)[:, 1]
        return (lon + 180) % 360 - 180

    @cached_property
    def vectors(self) -> Floats:
        """Centres on the unit sphere, (cells, 3)."""
        return sphere.unit_vectors(self.lat, self.lon)

    @property
    def has_areas(self) -> bool:
        """False if the places are points, such as stations or venues."""
        return not isinstance(self.tiling, Zones) or self.tiling.has_areas

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """A row per cell, with the other columns of the user's zones, such as `category`."""
        columns = self.tiling.attributes if isinstance(self.tiling, Zones) else {}
        table = pd.DataFrame(columns).iloc[self.keys] if columns else pd.DataFrame(index=self.keys)
        return table.reset_index(drop=True)

    def regions(self, column: str | None) -> Ints:
        """Each cell's region number, from the attribute `column`. None gives one region."""
        if column is None:
            return np.zeros(len(self), int)
        return regions_of(self.tiling, column)[self.keys]

    @cached_property
    def gaps_km(self) -> Floats:
        """The distance from each centre to its nearest neighbour, but at least `LEAST_GAP_KM`."""
        chords = KDTree(self.vectors).query(self.vectors, [min(2, len(self))])[0][:, 0]
        return sphere.chord_to_km(chords).clip(min=LEAST_GAP_KM)

    @cached_property
    def sides_km(self) -> Floats:
        """The side of a square with each cell's area. For points, `gaps_km` is used instead."""
        if not self.has_areas:
            return self.gaps_km
        area = shapely.area(self.shapes) * np.cos(np.radians(self._interior_points[:, 0]))
        return np.sqrt(area) * sphere.KM_PER_DEGREE

    @cached_property
    def size_km(self) -> float:
        return float(np.median(self.sides_km))

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.tiling.ids(self.keys))

    @cached_property
    def spots(self) -> pd.DataFrame:
        """`crowds` as a table: the `cell`, `lat`, `lon` and `people` of each."""
        return pd.DataFrame(self.crowds, columns=CROWD_COLUMNS, dtype=float).astype({"cell": int})

    def address(self, cell: int) -> str:
        """A cell's id and position, which identify it even among the cells of another grid."""
        lat, lon = self._interior_points[cell]
        return f"{self.ids[cell]}@{lat:.5f},{lon:.5f}"

    @cached_property
    def given_names(self) -> dict[int, str]:
        """The user's `names` for these cells, by number. Those for other cells are left out."""
        numbers = self.ids.get_indexer([address.rpartition("@")[0] for address in self.names])
        return {
            cell: name
            for cell, (address, name) in zip(numbers.tolist(), self.names.items(), strict=True)
            if cell >= 0 and self.address(cell) == address
        }

    @property
    def towns(self) -> pd.Series:
        """The town or district that each cell stands for, if any, even if it has another name."""
        return self._default_names["town"].astype("str")

    @cached_property
    def _default_names(self) -> pd.DataFrame:
        centres = pd.DataFrame({"lat": self.lat, "lon": self.lon})
        if isinstance(self.tiling, Zones):
            return name_zones(self.tiling, self.keys, centres, self.spots)
        named = name_squares(self.tiling, self.keys, centres, self.spots, self.venues, self.size_km)
        if self.crowds is not None and self.size_km > SMALL_KM:
            # Few people came, perhaps far from the town, so the name must not suggest an exact
            # place.
            has_few_visitors = named["town"].notna() & ~named.index.isin(self.spots["cell"])
            named.loc[has_few_visitors, "name"] += " region"
        return named

    @cached_property
    def _table(self) -> pd.DataFrame:
        names = number_repeats(self._default_names["name"].copy())
        names.update(pd.Series(self.given_names, dtype="str"))
        columns = {"cell": self.ids, "place": number_repeats(names)}
        columns["country"] = self._default_names["country"]
        table = pd.DataFrame({**columns, "lat": self.lat, "lon": self.lon})
        return table.join(self.attributes.filter(["category"]))

    def to_frame(self) -> pd.DataFrame:
        """A row per cell: `cell` (its id), `place`, `country`, `lat`, `lon` and any `category`."""
        return self._table.copy()

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The cell under each point, or OUTSIDE."""
        return self.with_keys(self.tiling.locate(lat, lon))

    def with_keys(self, keys: Ints) -> Ints:
        """The cell that has each of the tiling's keys, or OUTSIDE."""
        index = np.minimum(np.searchsorted(self.keys, keys), len(self) - 1)
        return np.where(self.keys[index] == keys, index, OUTSIDE)

    def snap(self, lat: Floats, lon: Floats) -> Ints:
        """The cell under each point or, where there is none, the nearest."""
        index = self.locate(lat, lon)
        if (outside := index == OUTSIDE).any():
            points = sphere.unit_vectors(lat[outside], lon[outside])
            index[outside] = KDTree(self.vectors).query(points)[1]
        return index

    def distance_km(self, origins: Ints | int, destinations: Ints | slice = slice(None)) -> Floats:
        """Distances between centres, pair by pair, or by default from one origin to all cells."""
        squares = [(axis[origins] - axis[destinations]) ** 2 for axis in self.vectors.T]
        return sphere.chord_to_km(np.sqrt(sum(squares)))


def regions_of(tiling: Tiling, column: str) -> Ints:
    """Each zone's region number, from the attribute `column`, which every zone must have."""
    attributes = tiling.attributes if isinstance(tiling, Zones) else {}
    if column not in attributes:
        known = f"They have: {', '.join(attributes)}." if attributes else "Give them with --zones."
        raise InputError(f"The zones have no column '{column}' to keep trips within. {known}")
    regions = pd.factorize(pd.Series(attributes[column]))[0]
    if (regions < 0).any():
        [first] = tiling.ids(np.flatnonzero(regions < 0)[:1])
        raise InputError(f"Every zone needs a '{column}', and {first} has none. Fill it in.")
    return regions
