"""Regions as a file of zones. Their shapes and names rest on well-visited places alone."""

import json

import shapely

from mobility_core.analysis import Regions


def to_geojson(regions: Regions) -> bytes:
    """It holds no figures, which a model of these zones would take for their attributes."""
    features = [
        {
            "type": "Feature",
            "properties": {"id": zone.id, "name": zone.name},
            "geometry": shapely.orient_polygons(zone.geometry).__geo_interface__,
        }
        for zone in regions.to_zones().itertuples()
    ]
    collection = {"type": "FeatureCollection", "features": features}
    return json.dumps(collection, ensure_ascii=False).encode()
