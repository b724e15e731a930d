"""Small check-in tables and quick models for tests."""

import json

import pandas as pd
import shapely

import mobility_core as mc

START = pd.Timestamp("2024-03-04", tz="UTC")
SMALL_NETWORK = {"cell_size": 16, "hidden_size": 16, "window": 8, "max_steps": 20}
QUICK = {"network": SMALL_NETWORK, "simulator": {"max_steps": 8}}


def checkins(**people):
    """Each person is a list of (hour, place). Place n lies n km east of place 0."""
    rows = [
        (user, START + pd.Timedelta(hours=hour), 0.503, 10.0045 + place * 360 / 40030)
        for user, stops in people.items()
        for hour, place in stops
    ]
    return mc.read_checkins(pd.DataFrame(rows, columns=["user", "time", "lat", "lon"]))


def hourly(*places):
    return list(enumerate(places))


def quick_fit(name, data):
    entry = mc.MODELS[name]
    return entry.create(**QUICK.get(entry.family, {})).fit(data)


def zones_file(path, **boxes):
    """Each zone is (west, south, east, north). Its name doubles as its id, after a "z"."""
    features = [
        {
            "type": "Feature",
            "properties": {"code": name.removeprefix("z"), "name": f"Zone {name}"},
            "geometry": shapely.box(*box).__geo_interface__,
        }
        for name, box in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def lisbon_zones(path):
    """Thirty districts over the simulated city, with ids 001 to 030."""
    corners = [(-9.3 + 0.05 * x, 38.6 + 0.05 * y) for x in range(6) for y in range(5)]
    boxes = {f"z{n + 1:03}": (x, y, x + 0.05, y + 0.05) for n, (x, y) in enumerate(corners)}
    return zones_file(path, **boxes)
