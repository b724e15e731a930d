"""The place names on a map, and the zoom at which each has room to appear."""

import re

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.figures.camera import Camera
from mobility_core.figures.marks import DESCRIBED
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.localities import OVERCOUNTED
from mobility_core.space.places import gazetteer
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds, distance_km

LABEL_PX = 13
WHOLE_CITIES_KM = 20  # Larger cells hold whole cities, so only large or visited towns are named.
PATCH_PX = 110  # At each zoom, one name is considered in each square of this size.
ZOOMS = (0.25, 0.5, 1, 2, 4, 8)  # as multiples of the initial scale
MOST_LABELS = 320  # Without a graphics card, every letter slows every repaint.
REGION_KM = 400
COLUMNS = ["name", "lat", "lon"]


def labels(
    cells: Cells, camera: Camera, first: pd.DataFrame, name_places: bool = True
) -> pd.DataFrame:
    """The names to draw: those in `first`, from `marks.names`, and then others near the view.

    The column `from_zoom` is the multiple of the camera's scale at which a name stops overlapping
    the earlier ones. Without `name_places`, the other names are only towns, so they reveal nothing
    about the data.
    """
    known = memoized(_known_names, cells, name_places)
    xy = camera.pixels(known["lat"], known["lon"])
    reach = np.abs(xy / camera.size_px).max(axis=1)
    rows: list[int] = []
    for zoom in sorted(ZOOMS, key=lambda each: abs(np.log(each))):
        near = np.flatnonzero(reach < max(0.6 / zoom, 0.4 if zoom < 4 else 0.2))
        patches = (xy[near] * zoom // PATCH_PX) @ [1, 1e6]
        fresh = np.setdiff1d(near[np.unique(patches, return_index=True)[1]], rows)
        rows += fresh[: (MOST_LABELS - len(rows)) // 2].tolist()
    others = known.iloc[sorted(rows)].assign(dy=0 if cells.has_areas else -13)
    said = first["name"].str.removeprefix("near ")
    table = pd.concat([first[[*COLUMNS, "dy"]], others[~others["name"].isin(said)]])
    table = table.assign(is_first=np.arange(len(table)) < len(first))
    table["from_zoom"] = _zoom_without_overlap(table, camera)
    return table.query("from_zoom < 200 and name != ''")


def region(bounds: Bounds) -> str:
    """A caption with the biggest town, such as "Around Tokyo, Japan". A wide view has none."""
    if bounds.extent_km > REGION_KM:
        return ""
    towns, (lat, lon) = gazetteer(), bounds.centre
    reach = max(bounds.extent_km / 2, 12) / KM_PER_DEGREE
    north, east = abs(towns["lat"].to_numpy() - lat), abs(towns["lon"].to_numpy() - lon)
    towns = towns.iloc[np.flatnonzero((north < reach) & (east < 1.3 * reach))[:5]]
    towns = towns[~towns["name"].isin(OVERCOUNTED)]
    return "Around {name}, {country}".format(**towns.iloc[0]) if len(towns) else ""


def nearest_town(cells: Cells, cell: int) -> str:
    """The name of the town nearest to the cell, or "" if there is none nearby."""
    towns = memoized(_towns_around, cells)
    km = distance_km(cells.lat[cell], cells.lon[cell], towns["lat"], towns["lon"])
    return towns["name"].iloc[km.argmin()] if len(towns) else ""


def recognisable(cells: Cells, cell: int) -> str:
    """The cell's name. If that is only a number, as a census tract's is, a town is added."""
    name = memoized(Cells.to_frame, cells)["place"][cell]
    town = nearest_town(cells, cell) if re.fullmatch(r"[\d. -]+", name) else ""
    return f"{name} (near {town})" if town else name


def _zoom_without_overlap(table: pd.DataFrame, camera: Camera) -> Floats:
    """Each name's `from_zoom`. The answer's own names need less space around them than others."""
    xy, is_first = camera.pixels(table["lat"], table["lon"]), table["is_first"].to_numpy(bool)
    half_px = table["name"].str.len().to_numpy(float) * 0.26 * LABEL_PX
    dy = table["dy"].to_numpy(float)
    across, down = (np.subtract.outer(axis, axis) for axis in xy.T)
    beside_px = np.add.outer(half_px, half_px) + np.where(is_first, 4, 32)[:, None]
    # An offset in pixels does not grow with the zoom. One that points away from a label adds room.
    offset_px = np.sign(down) * np.subtract.outer(dy, dy)
    above_px = np.where(is_first, 1.2, 3.4)[:, None] * LABEL_PX - offset_px
    clear = np.minimum(beside_px / (abs(across) + 1e-6), above_px / (abs(down) + 1e-6))
    clear[np.ix_(is_first, half_px == 0)] = 0  # The answer's names ignore unnamed badges.
    from_zoom = np.zeros(len(xy))
    for row in np.flatnonzero(half_px):
        earlier = clear[row, :row]
        from_zoom[row] = earlier[earlier > from_zoom[:row]].max(initial=0)
    return from_zoom


def _known_names(cells: Cells, name_places: bool) -> pd.DataFrame:
    """The towns and the data's own named places, with the most important first."""
    towns, own = memoized(_towns_around, cells), cells.to_frame().rename(columns={"place": "name"})
    if not name_places:
        return towns
    if cells.size_km > WHOLE_CITIES_KM:
        busiest = own.iloc[cells.spots["cell"].unique()] if len(cells.spots) else own
        named = busiest[~busiest["name"].str.contains(DESCRIBED)]
        return pd.concat([named[COLUMNS], towns]).drop_duplicates("name")
    return towns if cells.has_areas else pd.concat([towns, own[COLUMNS]])


def _towns_around(cells: Cells) -> pd.DataFrame:
    towns = gazetteer()
    if cells.size_km > WHOLE_CITIES_KM:
        towns = towns[towns["population"] > 100_000]
    else:  # Keep the towns in or next to a square degree that contains a place.
        steps = np.add.outer([-360, 0, 360], [-1, 0, 1]).ravel()
        near = np.add.outer(np.unique(_square_degree(cells.lat, cells.lon)), steps)
        towns = towns[np.isin(_square_degree(towns["lat"], towns["lon"]), near)]
    return towns.loc[~towns["name"].isin(OVERCOUNTED), COLUMNS]


def _square_degree(lat: Floats, lon: Floats) -> Ints:
    return (360 * np.floor(lat) + np.floor(lon)).astype(int)
