"""Load GPX from watches, phones and loggers. Its points are numbered from 1."""

import re
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

import pandas as pd

from mobility_core.errors import InputError

ROOT = re.compile(rb"(\xef\xbb\xbf)?\s*(?><[?!].*?>\s*)*<(\w+:)?gpx\b", re.DOTALL)


def read_gpx(path: Path, name: str, notes: list[str]) -> pd.DataFrame:
    points: dict[str, list[tuple[str | None, ...]]] = {"trkpt": [], "wpt": [], "rtept": []}
    try:
        for _, node in iterparse(path):
            if (kind := node.tag.rpartition("}")[2]) in points:
                points[kind].append((node.findtext("{*}time"), node.get("lat"), node.get("lon")))
                node.clear()
    except (ParseError, ValueError, LookupError) as error:  # the last two mean a bad encoding
        raise InputError(f"{name} is damaged GPX ({error}). Export it again.") from error
    # Prefer track points, since waypoints and routes are mostly plans, not recordings.
    rows = next((each for each in points.values() if any(time for time, *_ in each)), None)
    if rows is None:
        raise InputError(f"{name} has no points with a time. Export a recorded track, not a route.")
    if len(rows) < sum(map(len, points.values())):
        notes.append("The waypoints or routes beside the recorded points were not read.")
    return pd.DataFrame(rows, columns=["time (UTC)", "lat", "lon"])
