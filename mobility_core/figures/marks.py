"""The numbers and names that point out a map's answer, kept from hiding each other."""

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.figures.camera import Camera
from mobility_core.figures.maps import Map

BADGE_PX = 21
DESCRIBED = r"^[\d.,]+ km \w+ of "  # starts the name of a place that has none of its own
LONGEST_NAME = 40
SOURCE, PIN = "•", "+"


def badges(drawn: Map, camera: Camera) -> pd.DataFrame:
    """Of pins, the source and ranks: `text`, `lat`, `lon`, `is_picked`, and a shift `dx`, `dy`."""
    cells = drawn.cells
    at = [(cells.lat[c], cells.lon[c], c in drawn.picked) for c in drawn.ranked]
    if drawn.arcs and drawn.arcs.numbered:
        at = [(lat, lon, False) for lon, lat in drawn.curves[0][: drawn.arcs.numbered, 9]]
    rows = [(str(rank), *each) for rank, each in enumerate(at, 1)]
    if drawn.source is not None and drawn.source not in drawn.ranked:
        rows.insert(0, (SOURCE, cells.lat[drawn.source], cells.lon[drawn.source], True))
    rows[:0] = [(PIN, pin.lat, pin.lon, True) for pin in drawn.pins]
    table = pd.DataFrame(rows, columns=["text", "lat", "lon", "is_picked"])
    xy = camera.pixels(table["lat"], table["lon"])
    table[["dx", "dy"]] = (_apart(xy) - xy).round(1)
    return table


def names(drawn: Map, camera: Camera, badges: pd.DataFrame) -> pd.DataFrame:
    """The marked places, the most important first: each `name`, `lat`, `lon`, and a shift `dy`."""
    ends = [] if not drawn.arcs else np.c_[drawn.arcs[:2]][: drawn.arcs.numbered].ravel().tolist()
    table = drawn.cells.to_frame().iloc[list(dict.fromkeys([*drawn.picked, *drawn.ranked, *ends]))]
    own = pd.Series(dict(zip(drawn.ranked, drawn.rank_names, strict=False)), dtype="str")
    table["place"] = own.reindex(table.index).fillna(table["place"])
    # Where each is only described from a town, the town's name is enough, and once is enough.
    name = table["place"].str.replace(DESCRIBED, "near ", regex=True)
    town = name.str.removeprefix("near ")
    name = name.mask((name != town) & (town.duplicated() | town.isin(name)), "")
    name = name.mask(name.str.fullmatch(r"[\d\W]+"), "")  # a number would be taken for a rank
    name = name.mask(table.index.isin(drawn.picked), table["place"])
    if drawn.pins:  # which have no cell, and so negative numbers
        pins = pd.DataFrame(drawn.pins, -1 - np.arange(len(drawn.pins)))
        table, name = pd.concat([pins, table]), pd.concat([pins["name"], name])
    name = name.where(name.str.len() <= LONGEST_NAME, name.str[: LONGEST_NAME - 1] + "…")

    # Each goes above its place, or wherever it is first clear of every badge, or else is left out.
    taken = camera.pixels(badges["lat"], badges["lon"]) + badges[["dx", "dy"]].to_numpy(float)
    away = camera.pixels(table["lat"], table["lon"])[:, None] - taken
    beside = abs(away[..., 0]) > 3.6 * name.str.len().to_numpy(float)[:, None] + BADGE_PX / 2
    shifts = np.array([-20, 20, -40, 40])
    clear = [(beside | (abs(away[..., 1] + dy) > 16)).all(axis=1) for dy in shifts]
    name = name.where(
        np.any(clear, axis=0) | table.index.isin(drawn.picked) | (table.index < 0), ""
    )
    return table.assign(name=name, dy=shifts[np.argmax(clear, axis=0)])


def _apart(xy: Floats) -> Floats:
    """Each badge in turn moves the least that frees it from those before it."""
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    steps = np.r_[0, np.outer(np.arange(4, 3 * BADGE_PX, 4), turns).ravel()]
    placed = xy @ np.array([1, 1j])
    for n in range(1, len(placed)):
        tries = placed[n] + steps
        placed[n] = tries[(abs(tries[:, None] - placed[:n]).min(axis=1) >= BADGE_PX - 1).argmax()]
    return np.c_[placed.real, placed.imag]
