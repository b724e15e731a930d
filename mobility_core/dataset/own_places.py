"""The places that a file names by id, as cells."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns, ReadOptions
from mobility_core.checkins.joining import joint_key, look_up, zones_for
from mobility_core.checkins.names import is_row_number
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE, EqualAreaGrid, Tiling
from mobility_core.space.hexagons import Hexagons
from mobility_core.space.sphere import Bounds
from mobility_core.space.zones import Zones
from mobility_core.storage import Scratch, connect


def own_places(checkins: CheckIns) -> Zones:
    """The zones that the rows were joined to, or else a point for each id, where its rows are."""
    if checkins.joined_zones is not None:
        return checkins.joined_zones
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


def named_by_rows(checkins: CheckIns, frame: pd.DataFrame, options: ReadOptions) -> Zones | None:
    """The zones of a frame from `read_shapes`, if they are the file's own places, perhaps edited.

    That takes a column with nearly all the places' ids. Another zoning of the same land may use the
    same numbers, so most places must also be nearest to the zone that has their id.
    """
    if not 0 < checkins.n_places <= 2 * len(frame) and checkins.joined_zones is None:
        return None
    places, shapes = own_places(checkins), frame["geometry"].to_numpy()
    points = shapely.point_on_surface(places.shapes(np.arange(len(places.zone_ids))))
    _, nearest = shapely.STRtree(shapes).query_nearest(
        points, return_distance=True, all_matches=False
    )
    parts = (options.zone_id or checkins.columns["place"]).split(" + ")
    if len(parts) > 1 and set(parts) <= set(frame):
        frame = frame.join(joint_key(frame, parts))
    keys = [key for key in frame if key != "geometry" and options.zone_id in (None, key)]
    found = {key: look_up(frame[key], places.zone_ids) for key in keys}
    agreement = {
        key: np.mean(shapely.distance(points, shapes[at]) <= nearest + 1e-9)
        for key, at in found.items()
        if np.mean(at >= 0) >= 0.9
    }
    if max(agreement.values(), default=0) <= 0.5:
        return None
    key = max(agreement, key=lambda key: (agreement[key], not is_row_number(key)))
    ids = frame[key].iloc[found[key][found[key] >= 0]]
    return zones_for(ids, frame, key, options.zone_name)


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
