"""The user's own districts or counties as cells, from GeoJSON."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

from mobility_core.arrays import Floats, Ints, Shapes
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE

ID_LIKE = re.compile(r"id$|^id|code|fips|zip", re.IGNORECASE)
NAME_LIKE = re.compile(r"name|nom|^zone$|label|title", re.IGNORECASE)


@dataclass(frozen=True)
class Zones:
    """A zone's key is its position in these lists. Where zones overlap, the first one counts."""

    zone_ids: list[str]
    names: list[str]
    wkb: list[str]  # each zone's shape, in hexadecimal

    @classmethod
    def read(cls, path: Path, id_property: str | None = None) -> Self:
        """Features that share an id become one zone. Ids stay exactly as the file spells them."""
        features, shapes = _polygons(path)
        columns = _properties(features)
        if id_property is not None and id_property not in columns:
            raise InputError(
                f"Not every zone has the property '{id_property}'. "
                f"They all have: {', '.join(columns) or 'none'}."
            )
        unique = [name for name, values in columns.items() if len(set(values)) == len(values)]
        id_property = id_property or next(iter([*filter(ID_LIKE.search, unique), *unique]), None)
        ids = columns[id_property] if id_property else [str(n + 1) for n in range(len(features))]
        name_like = sorted(filter(NAME_LIKE.search, columns), key=lambda n: -len(set(columns[n])))
        names = columns[name_like[0]] if name_like else ids

        members: dict[str, list[int]] = {}
        for index, zone in enumerate(ids):
            members.setdefault(zone, []).append(index)
        merged = [shapely.union_all(shapes[each]).wkb_hex for each in members.values()]
        return cls(list(members), [names[each[0]] for each in members.values()], merged)

    def locate(self, lat: Floats, lon: Floats) -> Ints:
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

    @cached_property
    def _shapes(self) -> Shapes:
        return shapely.from_wkb(self.wkb)


def _polygons(path: Path) -> tuple[list[dict[str, Any]], Shapes]:
    """The features that have an area, with their numbers left as text, and their shapes."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        typed = json.loads(text, parse_int=str, parse_float=str)["features"]
        geometries = [each["geometry"] for each in json.loads(text)["features"]]
        shapes = shapely.from_geojson([each and json.dumps(each) for each in geometries])
    except OSError as error:
        raise InputError(f"Cannot open the zones {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, shapely.errors.GEOSException) as error:
        raise InputError(
            "The zones file is not a GeoJSON FeatureCollection. Export it as GeoJSON, in UTF-8."
        ) from error
    shapes = shapely.make_valid(shapely.force_2d(shapes), method="structure", keep_collapsed=False)
    has_area = shapely.area(shapes) > 0
    if not has_area.any():
        raise InputError("The zones file holds no polygons. Zones must be areas, not points.")
    if (np.abs(shapely.total_bounds(shapes)) > [180.001, 90, 180.001, 90]).any():
        raise InputError(
            "The zones are not in degrees of longitude and latitude, in that order. "
            "Export them again in WGS 84 (EPSG:4326)."
        )
    return [typed[index] for index in np.flatnonzero(has_area)], shapes[has_area]


def _properties(features: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The values of each property that every feature has, its own `id` last."""
    rows = [dict(each.get("properties") or {}) for each in features]
    for row, feature in zip(rows, features, strict=True):
        row.setdefault("id", feature.get("id"))
    return {
        name: [row[name] for row in rows]
        for name in rows[0]
        if all(isinstance(row.get(name), str) and row[name] for row in rows)
    }
