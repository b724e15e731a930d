"""The user's own places as cells: districts, counties, stations or venues."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.errors import InputError
from mobility_core.space import sphere
from mobility_core.space.grids import OUTSIDE

ID_LIKE = re.compile(r"id$|^id|code|fips|zip", re.IGNORECASE)
ZONE_LIKE = re.compile(r"zone|taz|tract", re.IGNORECASE)
NAME_LIKE = re.compile(r"name|nom|^zone$|label|title", re.IGNORECASE)
SLIVER = 0.001  # Overlaps below this share of the smaller area are ignored as drawing errors.
NEAR_KM = 2.0  # A position this near to a point zone is never outside the zones.


@dataclass(frozen=True)
class Zones:
    """A table of places, each an area or a point. A zone's key is its position in these lists.

    Two tables are equal if their ids and shapes are, even if their names differ.
    """

    zone_ids: list[str]
    names: list[str] = field(compare=False)
    wkb: list[str]  # each zone's shape, in hexadecimal
    attributes: dict[str, list[Any]] = field(default_factory=dict, compare=False)  # None if unknown

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, id_column: str | None = None, name_column: str | None = None
    ) -> Self:
        """Make zones from columns of text and a `geometry` of Shapely shapes in degrees.

        Rows that share an id become one zone, and ids stay exactly as spelled. A zone with no name
        is called by its id. The other columns become attributes, which are numeric if all their
        values are.
        """
        columns = frame.drop(columns="geometry").astype("str").replace("", None)
        complete = columns.columns[columns.notna().all()].tolist()
        for column, known in ((id_column, complete), (name_column, columns.columns.tolist())):
            if column is not None and column not in known:
                raise InputError(
                    f"Not every zone has the property '{column}'. "
                    f"Choose another. They all have: {', '.join(complete) or 'none'}."
                )
        id_column = id_column or _id_column(columns)
        row_numbers = pd.Series(range(1, len(frame) + 1), frame.index).astype("str")
        ids = columns[id_column] if id_column else row_numbers

        shapes = frame["geometry"].set_axis(ids)
        parts = shapes[ids.duplicated(keep=False).to_numpy()].groupby(level=0)
        shapes = shapes[~shapes.index.duplicated()].copy()
        for zone, each in parts:
            shapes[zone] = shapely.union_all(each.to_numpy())
        columns, ids = columns[~ids.duplicated()], ids.drop_duplicates()
        name_column = name_column or _name_column(columns)
        names = columns[name_column].fillna(ids) if name_column else ids
        others = columns.drop(columns=[id_column, name_column], errors="ignore")
        return cls(
            ids.tolist(),
            names.tolist(),
            shapely.to_wkb(shapes.to_numpy(), hex=True).tolist(),
            {name: _values(column) for name, column in others.items()},
        )

    def without_overlaps(self) -> tuple[Self, list[str]]:
        """Give each overlap to the smaller zone. Also returns the ids of the zones that were cut.

        If two zones have equal areas, the first keeps the overlap. A zone that would have nothing
        left keeps its shape but is moved to the end, so `locate` never returns it.
        """
        shapes, areas = self._shapes.copy(), shapely.area(self._shapes)
        rank = np.argsort(np.argsort(areas.astype(np.float32), kind="stable"))
        # Slightly shrunk neighbours no longer touch, which avoids most of the intersections.
        cores = shapely.buffer(shapes, -SLIVER / 10 * np.sqrt(areas), quad_segs=1)
        small, large = shapely.STRtree(shapes).query(cores, "intersects")
        pairs = rank[small] < rank[large]
        shared = shapely.area(shapes[small[pairs]] & shapes[large[pairs]])
        pairs[pairs] = shared > SLIVER * areas[small[pairs]]
        for winner, loser in zip(small[pairs], large[pairs], strict=True):
            shapes[loser] -= self._shapes[winner]
        is_covered = shapely.is_empty(shapes)
        order = np.argsort(is_covered, kind="stable")
        zones = type(self)(
            self.ids(order),
            [self.names[key] for key in order],
            shapely.to_wkb(np.where(is_covered, self._shapes, shapes)[order], hex=True).tolist(),
            {name: [values[key] for key in order] for name, values in self.attributes.items()},
        )
        return zones, self.ids(np.unique(large[pairs]))

    @cached_property
    def has_areas(self) -> bool:
        return bool(shapely.area(self._shapes).any())

    def locate(self, lat: Floats, lon: Floats) -> Ints:
        """The first area that holds each position or, where zones are points, the nearest."""
        if not self.has_areas:
            return self._nearest(lat, lon)
        # Filtering by bounding box is several times as fast as an STRtree of the positions.
        keys = np.full(len(lat), OUTSIDE)
        by_lon = np.argsort(lon)
        sorted_lon = lon[by_lon]
        for key, shape in reversed(list(enumerate(self._shapes))):
            west, south, east, north = shape.bounds
            near = by_lon[sorted_lon.searchsorted(west) : sorted_lon.searchsorted(east, "right")]
            near = near[(lat[near] >= south) & (lat[near] <= north)]
            keys[near[shapely.intersects_xy(shape, lon[near], lat[near])]] = key
        return keys

    def ids(self, keys: Ints) -> list[str]:
        return [self.zone_ids[key] for key in keys]

    def shapes(self, keys: Ints) -> Shapes:
        return self._shapes[keys]

    def _nearest(self, lat: Floats, lon: Floats) -> Ints:
        """The nearest point zone to each position, or OUTSIDE if that is too far.

        The limit is twice the distance from the zone to its fourth neighbour, so it is larger where
        zones are sparse.
        """
        zone_lon, zone_lat = shapely.get_coordinates(shapely.centroid(self._shapes)).T
        points = sphere.unit_vectors(zone_lat, zone_lon)
        tree = KDTree(points)
        reach = 2 * tree.query(points, [min(5, len(points))])[0][:, 0]
        away, keys = tree.query(sphere.unit_vectors(lat, lon))
        return np.where(away <= reach.clip(sphere.km_to_chord(NEAR_KM))[keys], keys, OUTSIDE)

    @cached_property
    def _shapes(self) -> Shapes:
        return shapely.from_wkb(self.wkb)


def _id_column(columns: pd.DataFrame) -> str | None:
    """A column with a different value for each zone, preferably one that is named like an id.

    A column with a few blanks is still chosen, and then refused, so that another is not used
    silently in its place.
    """
    blanks = columns.isna().sum()
    filled = columns.columns[(blanks <= max(len(columns) / 10, 1)) & (blanks < len(columns))]
    unique = [name for name in filled if columns[name].dropna().is_unique]
    named = [*filter(ID_LIKE.search, unique), *filter(ZONE_LIKE.fullmatch, unique)]
    if not named and blanks[unique].all():
        return None
    if blanks[best := (named or unique)[0]]:
        raise InputError(
            f"Zone number {columns[best].isna().argmax() + 1} in the file has no '{best}', which "
            "seems to be the zones' id. Fill it in, or choose another column (--zone-id)."
        )
    return best


def _name_column(columns: pd.DataFrame) -> str | None:
    """A column of mostly distinct values, preferring words and then a heading such as `name`."""

    def merit(name: str) -> tuple[bool, bool, int]:
        values = columns[name].dropna()
        in_words = 2 * values.str.count(r"\d").sum() < values.str.len().sum()
        return in_words, bool(NAME_LIKE.search(name)), values.nunique()

    telling = [name for name in columns if 2 * columns[name].nunique() >= len(columns)]
    best = max((name for name in telling if name != "category"), key=merit, default=None)
    return best if best and any(merit(best)[:2]) else None


def _values(column: pd.Series) -> list[Any]:
    """A column as numbers if all its values are numeric. Codes such as 007 stay text."""
    numbers = pd.to_numeric(column, errors="coerce")
    if np.isfinite(numbers).sum() == column.count() and not column.str.match(r"0\d").any():
        column = numbers.astype(float)
    return column.astype(object).where(column.notna(), None).tolist()
