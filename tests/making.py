"""Small check-in tables and quick models for tests."""

import pandas as pd

import mobility_core as mc

START = pd.Timestamp("2024-03-04", tz="UTC")
SMALL_NETWORK = {"cell_size": 16, "hidden_size": 16, "window": 8, "max_steps": 20}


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
    return entry.create(**(SMALL_NETWORK if entry.family == "network" else {})).fit(data)
