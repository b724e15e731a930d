"""The places that a file names by id, as cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE, EqualAreaGrid, Tiling
from mobility_core.space.hexagons import Hexagons
from mobility_core.space.sphere import Bounds
from mobility_core.space.zones import Zones
from mobility_core.storage import Scratch, connect


def own_places(checkins: CheckIns) -> Zones:
    """The zones that the rows were joined to, or else a point for each id, where its rows are."""
    if checkins.zones is not None:
        return checkins.zones
    if not checkins.n_places:
        raise InputError("This file has no column of places' ids. Name one with --place.")
    scratch = Scratch()
    with connect(scratch) as database:
        saved = checkins.points(database)
        saved.create_view("saved")
        name = "place_name" if "place_name" in saved.columns else "NULL"
        # A station that was moved or renamed is known by what most of its rows say.
        places = database.execute(
            f"""SELECT place, lat, lon, {name}::TEXT AS name, category FROM saved
                WHERE place IS NOT NULL GROUP BY place, lat, lon, name, category
                QUALIFY row_number() OVER (
                    PARTITION BY place ORDER BY count(*) DESC, name, category, lat, lon) = 1
                ORDER BY place""",
        ).df()
    places["geometry"] = shapely.points(places[["lon", "lat"]].to_numpy())
    if places["category"].isna().all():
        del places["category"]
    return Zones.from_frame(places.drop(columns=["lat", "lon"]), "place", "name")


def locate_rows(
    tiling: Tiling, rows: pa.RecordBatch | pa.Table, by_id: bool, bounds: Bounds | None = None
) -> Ints:
    """Each row's key: by its `place` if `by_id` and the zones list it, and else by its position.

    Squares and hexagons cover the globe, so they are limited to the `bounds`.
    """
    lat, lon = rows["lat"].to_numpy(), rows["lon"].to_numpy()
    if bounds and isinstance(tiling, EqualAreaGrid | Hexagons):
        return np.where(bounds.holds(lat, lon), tiling.locate(lat, lon), OUTSIDE)
    if not (by_id and isinstance(tiling, Zones)):
        return tiling.locate(lat, lon)
    found = pc.index_in(rows["place"].cast("string"), pa.array(tiling.zone_ids, "string"))
    keys = found.fill_null(OUTSIDE).to_numpy().astype(int)
    if (unlisted := keys == OUTSIDE).any():
        keys[unlisted] = tiling.locate(lat[unlisted], lon[unlisted])
    return keys
