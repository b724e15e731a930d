"""Names on a map, each with the zoom from which it has room."""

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
WHOLE_CITIES_KM = 20  # cells this large are named for the towns that matter in the data
PATCH_PX = 110  # one candidate for each patch of this size, at each zoom
ZOOMS = (0.25, 0.5, 1, 2, 4, 8)  # as multiples of the camera's own
MOST_LABELS = 320  # without a graphics card, every repaint pays for every letter
REGION_KM = 400
COLUMNS = ["name", "lat", "lon"]


def labels(
    cells: Cells, camera: Camera, first: pd.DataFrame, name_places: bool = True
) -> pd.DataFrame:
    """The rows of `first`, then names from around the camera, with `from_zoom` and `is_first`.

    A label's `from_zoom` is the multiple of the camera's scale from which it is clear of all the
    earlier ones that show. `first` is from `marks.names`. Without `name_places`, the
    others are towns alone, which give away nothing of the data.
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
    return table.assign(from_zoom=_first_clear(table, camera)).query(
        "from_zoom < 200 and name != ''"
    )


def region(bounds: Bounds) -> str:
    """Such as "Around Tokyo, Japan", after the biggest town there; nothing for a wide view."""
    if bounds.extent_km > REGION_KM:
        return ""
    towns, (lat, lon) = gazetteer(), bounds.centre
    reach = max(bounds.extent_km / 2, 12) / KM_PER_DEGREE
    near = (abs(towns["lat"].to_numpy() - lat) < reach) & (
        abs(towns["lon"].to_numpy() - lon) < 1.3 * reach
    )
    towns = towns.iloc[np.flatnonzero(near)[:5]]
    towns = towns[~towns["name"].isin(OVERCOUNTED)]
    return "Around {name}, {country}".format(**towns.iloc[0]) if len(towns) else ""


def nearest_town(cells: Cells, cell: int) -> str:
    """To tell where a place is whose name, such as a tract's number, does not. May be empty."""
    towns = memoized(_towns_around, cells)
    km = distance_km(cells.lat[cell], cells.lon[cell], towns["lat"], towns["lon"])
    return towns["name"].iloc[km.argmin()] if len(towns) else ""


def recognisable(cells: Cells, cell: int) -> str:
    """Its name or, if that is only a number, the number with the nearest town."""
    name = memoized(Cells.to_frame, cells)["place"][cell]
    town = nearest_town(cells, cell) if re.fullmatch(r"[\d. -]+", name) else ""
    return f"{name} (near {town})" if town else name


def _first_clear(table: pd.DataFrame, camera: Camera) -> Floats:
    """The answer's own names may stand close together. The others keep well apart."""
    xy, is_first = camera.pixels(table["lat"], table["lon"]), table["is_first"].to_numpy(bool)
    half_px = table["name"].str.len().to_numpy(float) * 0.26 * LABEL_PX
    dy = table["dy"].to_numpy(float)
    across, down = (np.subtract.outer(axis, axis) for axis in xy.T)
    beside_px = np.add.outer(half_px, half_px) + np.where(is_first, 4, 32)[:, None]
    # A shift is the same at every zoom. It helps if it is away from the other label.
    above_px = np.where(is_first, 1.2, 3.4)[:, None] * LABEL_PX - np.sign(down) * np.subtract.outer(
        dy, dy
    )
    clear = np.minimum(beside_px / (abs(across) + 1e-6), above_px / (abs(down) + 1e-6))
    clear[np.ix_(is_first, half_px == 0)] = 0  # a bare badge keeps only other names away
    from_zoom = np.zeros(len(xy))
    for row in np.flatnonzero(half_px):
        earlier = clear[row, :row]
        from_zoom[row] = earlier[earlier > from_zoom[:row]].max(initial=0)
    return from_zoom


def _known_names(cells: Cells, name_places: bool) -> pd.DataFrame:
    """Most important first: towns by size, and the data's own places where they have a name."""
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
    else:  # in or beside any square degree that has a place
        steps = np.add.outer([-360, 0, 360], [-1, 0, 1]).ravel()
        near = np.add.outer(np.unique(_square(cells.lat, cells.lon)), steps)
        towns = towns[np.isin(_square(towns["lat"], towns["lon"]), near)]
    return towns.loc[~towns["name"].isin(OVERCOUNTED), COLUMNS]


def _square(lat: Floats, lon: Floats) -> Ints:
    return (360 * np.floor(lat) + np.floor(lon)).astype(int)
