"""Rebuild the offline basemap from a folder that holds Natural Earth's shapefiles.

pip install pyshp shapely
python -m tools.build_basemap FOLDER
"""

import itertools
import json
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import shapefile  # type: ignore[import-not-found]
import shapely  # type: ignore[import-untyped]

from mobility_core.figures.camera import MERCATOR_LIMIT
from mobility_core.figures.land import FOLDER, TILE_DEGREES, WORLD_FILE, tile_file

Geometry = Any
POLAR_FROM_LAT = 60


class Map(NamedTuple):
    land: Geometry
    lakes: Geometry
    borders: Geometry

    @classmethod
    def read(cls, folder: Path, scale: str) -> "Map":
        def theme(name: str) -> Geometry:
            shapes = shapefile.Reader(next(folder.rglob(f"ne_{scale}_{name}.shp"))).shapes()
            parts = [shapely.geometry.shape(shape) for shape in shapes if shape.points]
            return shapely.union_all(shapely.make_valid(parts))

        return cls(theme("land"), theme("lakes"), theme("admin_0_boundary_lines_land"))

    def write(self, path: Path, box: Geometry, tolerance_degrees: float, decimals: int) -> None:
        """Save the part inside the box as GeoJSON, unless it is all sea."""
        land, lakes, borders = (theme & box for theme in self)
        if land.is_empty:
            return
        # Ponds and wiggles in borders cost many points and help nobody to find their way.
        big_lakes = [p for p in _parts(lakes, "Polygon") if p.area > (10 * tolerance_degrees) ** 2]
        land = (land - shapely.MultiPolygon(big_lakes)).simplify(tolerance_degrees)
        borders = shapely.line_merge(borders).simplify(2 * tolerance_degrees)
        land, borders = shapely.set_precision([shapely.make_valid(land), borders], 10**-decimals)
        shapes = [
            shapely.MultiPolygon(_parts(land, "Polygon")),
            shapely.MultiLineString(_parts(borders, "LineString")),
        ]
        features = [
            {"type": "Feature", "geometry": shapely.geometry.mapping(shape)}
            for shape in shapely.transform(shapes, lambda xy: xy.round(decimals))
            if not shape.is_empty
        ]
        collection = {"type": "FeatureCollection", "features": features}
        path.write_text(json.dumps(collection, separators=(",", ":")), "utf-8")


def _parts(geometry: Geometry, kind: str) -> list[Geometry]:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return [part for part in parts if part.geom_type == kind and not part.is_empty]


def main(source: Path) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    everything = shapely.box(-180, -MERCATOR_LIMIT, 180, MERCATOR_LIMIT)
    Map.read(source, "50m").write(FOLDER / WORLD_FILE, everything, 0.08, decimals=2)
    detail = Map.read(source, "10m")
    souths, wests = range(-POLAR_FROM_LAT, 75, TILE_DEGREES), range(-180, 180, TILE_DEGREES)
    for south, west in itertools.product(souths, wests):
        box = shapely.box(west, south, west + TILE_DEGREES, south + TILE_DEGREES)
        # Arctic fjords would otherwise take a third of the space.
        tolerance_degrees = 0.015 if south >= POLAR_FROM_LAT else 0.002
        detail.write(FOLDER / tile_file(south, west), box, tolerance_degrees, decimals=3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
