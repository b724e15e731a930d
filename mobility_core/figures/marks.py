"""Places the numbered badges and the names of a map's answer, so that they do not overlap."""

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.figures.camera import Camera
from mobility_core.figures.maps import MapSpec

BADGE_PX = 21
DESCRIBED = r"^[\d.,]+ km \w+ of "  # An unnamed place is described, as in "3 km north of Lyon".
LONGEST_NAME = 40
SOURCE, PIN = "•", "+"


def badges(drawn: MapSpec, camera: Camera) -> pd.DataFrame:
    """A row for each pin, the source and each rank. `dx` and `dy` are its offset in pixels."""
    cells = drawn.cells
    at = [(cells.lat[c], cells.lon[c], c in drawn.picked) for c in drawn.ranked]
    if drawn.arcs and drawn.arcs.numbered:
        middles = drawn.curves[0][: drawn.arcs.numbered, 9]
        at = [(lat, lon, False) for lon, lat in middles]
    rows = [(str(rank), *each) for rank, each in enumerate(at, 1)]
    if drawn.source is not None and drawn.source not in drawn.ranked:
        rows.insert(0, (SOURCE, cells.lat[drawn.source], cells.lon[drawn.source], True))
    rows[:0] = [(PIN, pin.lat, pin.lon, True) for pin in drawn.pins]
    table = pd.DataFrame(rows, columns=["text", "lat", "lon", "is_picked"])
    xy = camera.pixels(table["lat"], table["lon"])
    table[["dx", "dy"]] = (_without_overlaps(xy) - xy).round(1)
    return table


def names(drawn: MapSpec, camera: Camera, badges: pd.DataFrame) -> pd.DataFrame:
    """The marked places' `name`, `lat`, `lon` and pixel offset `dy`, most important first."""
    ends = [cell for pair in drawn.numbered_pairs for cell in pair]
    table = drawn.cells.to_frame().iloc[list(dict.fromkeys([*drawn.picked, *drawn.ranked, *ends]))]
    own = pd.Series(dict(zip(drawn.ranked, drawn.rank_names, strict=False)), dtype="str")
    table["place"] = own.reindex(table.index).fillna(table["place"])
    # Shorten "3 km north of Lyon" to "near Lyon", and mention each town only once.
    name = table["place"].str.replace(DESCRIBED, "near ", regex=True)
    town = name.str.removeprefix("near ")
    name = name.mask((name != town) & (town.duplicated() | town.isin(name)), "")
    name = name.mask(name.str.fullmatch(r"[\d\W]+"), "")  # A number would look like a rank.
    name = name.mask(table.index.isin(drawn.picked), table["place"])
    if drawn.pins:  # Pins are not cells, so their rows get negative numbers.
        pins = pd.DataFrame(drawn.pins, -1 - np.arange(len(drawn.pins)))
        table, name = pd.concat([pins, table]), pd.concat([pins["name"], name])
    name = name.where(name.str.len() <= LONGEST_NAME, name.str[: LONGEST_NAME - 1] + "…")

    # A name takes the first offset that clears every badge. If none does, it is left out, unless
    # it belongs to a pin or a highlighted place.
    taken = camera.pixels(badges["lat"], badges["lon"]) + badges[["dx", "dy"]].to_numpy(float)
    away = camera.pixels(table["lat"], table["lon"])[:, None] - taken
    beside = abs(away[..., 0]) > 3.6 * name.str.len().to_numpy(float)[:, None] + BADGE_PX / 2
    shifts = np.array([-20, 20, -40, 40])
    clear = [(beside | (abs(away[..., 1] + dy) > 16)).all(axis=1) for dy in shifts]
    is_shown = np.any(clear, axis=0) | table.index.isin(drawn.picked) | (table.index < 0)
    return table.assign(name=name.where(is_shown, ""), dy=shifts[np.argmax(clear, axis=0)])


def _without_overlaps(xy: Floats) -> Floats:
    """Move each badge, in order, by the smallest step that clears the earlier ones."""
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    steps = np.r_[0, np.outer(np.arange(4, 3 * BADGE_PX, 4), turns).ravel()]
    placed = xy @ np.array([1, 1j])
    for n in range(1, len(placed)):
        tries = placed[n] + steps
        placed[n] = tries[(abs(tries[:, None] - placed[:n]).min(axis=1) >= BADGE_PX - 1).argmax()]
    return np.c_[placed.real, placed.imag]
