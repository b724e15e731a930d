"""Places and regions as GeoJSON."""

import json
from typing import Any

import pandas as pd
import shapely

from mobility_core.analysis import Regions
from mobility_core.arrays import Shapes
from mobility_core.space.antimeridian import cut_at_antimeridian


def feature_collection(properties: pd.DataFrame, shapes: Shapes) -> dict[str, Any]:
    rows = properties.astype(object).where(properties.notna(), None).to_dict("records")
    shapes = shapely.orient_polygons(cut_at_antimeridian(shapes))
    features = [
        {"type": "Feature", "properties": row, "geometry": shape and shape.__geo_interface__}
        for row, shape in zip(rows, shapes, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def to_geojson(regions: Regions) -> bytes:
    """The regions' ids, names and shapes. Any numbers would be read back as zone attributes."""
    zones = regions.to_zones()
    collection = feature_collection(zones[["id", "name"]], zones["geometry"].to_numpy())
    return json.dumps(collection, ensure_ascii=False).encode()
