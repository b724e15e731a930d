"""Join the rows to a table of zones. The key columns are recognised by their values."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd
import shapely

from mobility_core.arrays import Ints
from mobility_core.checkins import names, position, times
from mobility_core.checkins.errors import AmbiguousError, Answer, UnmatchedIdsError
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.pool import MOST_ANSWERS, either
from mobility_core.checkins.sample import Column, Table
from mobility_core.checkins.schema import ROLES
from mobility_core.checkins.zones import zones_of
from mobility_core.errors import InputError
from mobility_core.space.zones import Zones

SAME_SPOT_DEGREES = 0.002
CLEAR_LEAD = 0.02  # how much larger a share of rows a key must match to beat another


@dataclass
class Match:
    """Columns whose values occur in the zones' column `key`, and the share of rows that match."""

    key: str
    columns: list[Column]
    found: Ints  # (columns, sampled rows): the zone's row, or -1
    share: float

    def agrees_with(self, other: "Match") -> bool:
        both = (self.found[0] >= 0) & (other.found[0] >= 0)
        return bool(both.any() and np.mean(self.found[0][both] == other.found[0][both]) > 0.9)


def join(
    rows: Table, frame: pd.DataFrame, name: str, options: ReadOptions
) -> tuple[Zones | None, ReadOptions]:
    """Add the zones' ids, names and centres to `rows`, if the rows have ids that match.

    `frame` is what `read_shapes` gave for the file `name`. Returns the zones, or None if the rows
    must be placed by position, and options that select the added columns.
    """
    frame = _with_joint_key(rows, frame, options)
    keys = [key for key in frame if key != "geometry"]
    if options.zone_id and options.zone_id not in keys:
        raise InputError(
            f"The zones have no column '{options.zone_id}'. Choose one of: {', '.join(keys)}."
        )
    own = _own_position(rows, options)
    keys = [options.zone_id] if options.zone_id else [k for k in keys if _could_be_key(frame[k])]
    matches = [match for key in keys if (match := _match(rows, frame[key], options))]
    if own and not options.place:
        matches = [match for match in matches if _is_near_its_zones(match, frame, *own)]
    if not matches:
        if own or sum(column.looks_like(position.PRECISE) for column in rows.columns) >= 2:
            return None, options
        raise UnmatchedIdsError(
            f"{name} was taken as a zones file, but no column of the other table holds its ids. "
            "Choose the column of places (--place), and the zones' own (--zone-id).",
            [column.name for column in rows.columns],
        )
    match = _best_match(matches, name)
    ends = _place_columns(rows, match.columns, options)
    zones, spellings = _zones_and_lookup(rows, ends, frame, match.key, options)
    rows.db.from_df(spellings.astype("str")).create("spellings")
    chosen = {}
    for prefix, column in zip(("", "end_"), ends, strict=False):
        zone = f"{prefix}zone"
        rows.joins[prefix] = f"LEFT JOIN spellings {zone} ON {zone}.spelled = {column.sql}"
        added = {} if own else {"lat": "latitude", "lon": "longitude"}
        if zones.names != zones.zone_ids and getattr(options, f"{prefix}place_name") != "":
            added["place_name"] = "zone name"
        titles = [each.name for each in rows.columns]
        has_category = options.category == "" or names.fitting("category", titles)
        if "category" in zones.attributes and len(ends) == 1 and not has_category:
            added["category"] = "category"
        for role, title in added.items():
            chosen[prefix + role] = rows.add(f"{column.name} {title}", f"{zone}.z_{role}").name
        chosen[f"{prefix}place"] = column.name
        column.redefine(f"{zone}.z_id")
    return zones, replace(options, **chosen)  # type: ignore[arg-type]


def look_up(ids: pd.Series, values: list[str]) -> Ints:
    """The position of each value in `ids`, or -1. Both 9003 and 9003.0 find 09003."""

    def normalised(texts: pd.Series) -> pd.Series:
        return texts.str.strip().str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True).str.lower()

    exact = ids.reset_index(drop=True).dropna().drop_duplicates()
    wanted, found = pd.Series(values, dtype="str"), np.full(len(values), -1)
    for known, asked in (
        (normalised(exact).drop_duplicates(keep=False), normalised(wanted)),
        (exact, wanted),
    ):
        at = pd.Index(known).get_indexer(pd.Index(asked))
        found[at >= 0] = known.index[at[at >= 0]]
    return found


def joint_key(frame: pd.DataFrame, parts: list[str]) -> pd.Series:
    """A composite key: the columns `parts` joined with hyphens, under the name "a + b"."""
    return frame[parts[0]].str.cat(frame[parts[1:]], sep="-").rename(" + ".join(parts))


def zones_for(ids: pd.Series, frame: pd.DataFrame, key: str, zone_name: str | None) -> Zones:
    """All the zones, or only those that have these `ids` if they are fewer than half."""
    is_used = frame[key].isin(ids)
    points = frame[(shapely.area(frame["geometry"].to_numpy()) == 0) & is_used]
    corners = pd.DataFrame(shapely.bounds(points["geometry"].to_numpy()), points[key])
    spread = (corners.groupby(key).max() - corners.groupby(key).min()).max(axis=1)
    if len(apart := spread[spread > SAME_SPOT_DEGREES]):
        raise InputError(
            f"The zones give the {key} '{apart.index[0]}' to several places. Keep one row for "
            "each, or name the columns that tell them apart: --place 'a + b' --zone-id 'c + d'."
        )
    kept = is_used if 2 * ids.nunique() < frame[key].nunique() else frame[key].notna()
    return zones_of(frame[kept], key, zone_name)


def _with_joint_key(rows: Table, frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Add a composite key if one is needed, as for cell towers numbered within areas."""
    usable = [c for c in rows.columns if c.named and c.values and not times.holds_times(c)]
    shared = [key for key in frame if rows.get(key) in usable]
    parts = options.zone_id.split(" + ") if options.zone_id else shared
    if len(parts) < 2 or not set(parts) <= set(frame) - {"geometry"}:
        return frame
    joint = joint_key(frame, parts)
    if not options.zone_id and (
        any(frame[key].is_unique for key in parts) or 2 * joint.nunique() < len(joint)
    ):
        return frame
    if set(parts) <= set(shared):
        rows.find(str(joint.name))
    return frame.join(joint)


def _could_be_key(ids: pd.Series) -> bool:
    return ids.nunique() > 0.9 * len(ids) or names.is_id(str(ids.name))


def _own_position(rows: Table, options: ReadOptions) -> list[Column]:
    """The rows' own latitude and longitude, if they have both."""
    starts = sorted((column.name for column in rows.columns), key=names.is_trip_end)
    titles = ([getattr(options, r) or "", *names.fitting(r, starts)] for r in ("lat", "lon"))
    own = [next(filter(None, map(rows.get, each)), None) for each in titles]
    return [column for column in own if column] if all(own) else []


def _match(rows: Table, ids: pd.Series, options: ReadOptions) -> Match | None:
    """Find the columns that hold the zones' `ids`.

    Columns named as places are tried first, because small counts match small ids by chance.
    """
    key = str(ids.name)
    if options.place is not None:
        tiers = [[rows.find(name) for name in (options.place, options.end_place) if name]]
    else:
        given = {getattr(options, role) for role in ROLES if role != "end_place"}
        free = [c for c in rows.columns if c.values and c.name not in given]
        named = [c for c in free if names.is_place(c.name) or (c.named and c.name == key != "id")]
        others = [c for c in free if c not in named and not names.has_role(c.name)]
        # If only one end of a trip is named as a place, the other may be in any column.
        ends = [c for c in named if names.is_trip_start(c.name) or names.is_trip_end(c.name)]
        lacks_end = len(ends) == len(named) == 1 and not any(map(times.holds_times, rows.columns))
        tiers = [[], named + others] if lacks_end else [named, others]
    for tier, least in zip(tiers, (0, 0.5), strict=False):
        cells = [cell for column in tier for cell in column.cells]
        found = look_up(ids, cells).reshape(-1, len(rows.columns[0].cells))
        shares = (found >= 0).sum(axis=1) / [max(len(column.values), 1) for column in tier]
        kept = np.flatnonzero(shares > max(least, shares.max(initial=0) / 4))
        # Long ids do not match by chance, so a small share of matches is enough.
        is_sure = options.place or options.zone_id or ids.str.len().median() >= 5
        if len(kept) and (is_sure or shares[kept].mean() >= 0.5):
            kept = np.array(sorted(kept, key=lambda i: names.is_trip_end(tier[i].name)))
            return Match(key, [tier[i] for i in kept], found[kept], shares[kept].mean())
    return None


def _is_near_its_zones(match: Match, frame: pd.DataFrame, lat: Column, lon: Column) -> bool:
    """Whether rows lie much nearer to the zones that they name than to zones in general."""
    known = (match.found[0] >= 0) & ~np.isnan(lat.numbers + lon.numbers)
    points, shapes = shapely.points(lon.numbers, lat.numbers)[known], frame["geometry"].to_numpy()
    anywhere = np.random.default_rng(0).choice(shapes, len(points))
    named, chance = (shapely.distance(points, s) for s in (shapes[match.found[0][known]], anywhere))
    return bool(known.any() and np.median(named) <= chance.mean() / 3)


def _best_match(matches: list[Match], name: str) -> Match:
    """Choose among the possible keys, or ask. One that a second column confirms always wins."""

    def merit(match: Match) -> tuple[bool, ...]:
        column, key = match.columns[0].name, names.plain(match.key)
        return (
            any(m.columns[0].name != column and m.agrees_with(match) for m in matches),
            " + " in match.key,
            not names.is_row_number(match.key),
            names.is_place(column),
            names.rank("place_name", column) is None,
            key in names.plain(column) and key != "id",
            names.is_id(key),
        )

    best = max(matches, key=lambda match: (merit(match), match.share))
    is_confirmed = merit(best)[0]
    if is_confirmed:
        return best
    rivals = [
        match
        for match in matches
        if match.columns[0] is best.columns[0] and not match.agrees_with(best)
        if match.share > best.share + (-CLEAR_LEAD if merit(match) == merit(best) else CLEAR_LEAD)
    ]
    if rivals:
        answers = [Answer(f"'{m.key}'", {"zone_id": m.key}) for m in (best, *rivals)]
        raise AmbiguousError(f"The rows' ids fit several columns of {name}.", answers)
    return best


def _place_columns(rows: Table, columns: list[Column], options: ReadOptions) -> list[Column]:
    """The place column of a visit, or the origin and destination columns of a trip."""
    if options.place:
        return [rows.find(name) for name in (options.place, options.end_place) if name]
    # A name that repeats an id, as in our own exports, is not another place.
    ids = [c for c in columns if names.rank("place_name", c.name) is None]
    columns = [c for c in columns if c in ids or all(c.cells != other.cells for other in ids)]
    if len(columns) == 1:
        return columns
    starts = [c for c in columns if names.is_origin(c.name)]
    ends = [c for c in columns if names.is_trip_end(c.name) or c.name == options.end_place]
    starts = starts or [c for c in columns if c not in ends]
    ends = ends or [c for c in columns if c not in starts]
    if not (len(starts) == len(ends) == 1 and starts != ends):
        answers = [
            Answer(f"from '{a.name}' to '{b.name}'", {"place": a.name, "end_place": b.name})
            for a, b in permutations(columns, 2)
        ][:MOST_ANSWERS]
        if any(map(times.holds_times, rows.columns)):
            answers += [Answer(f"visits to '{c.name}'", {"place": c.name}) for c in columns]
        rows.ask(f"The origin of each trip could be in {either(columns)}.", answers)
    return starts if "" in (options.end_place, options.end_lat) else starts + ends


def _zones_and_lookup(
    rows: Table, ends: list[Column], frame: pd.DataFrame, key: str, options: ReadOptions
) -> tuple[Zones, pd.DataFrame]:
    """The zones to keep, and a lookup table from each id as the rows spell it to its zone."""
    query = " UNION ".join(
        f"SELECT {c.sql} AS spelled, {c.label} AS z_id FROM {rows.sql} GROUP BY {c.sql}"
        for c in ends
    )
    spellings = rows.db.sql(query).df().dropna().astype("str")
    at = look_up(frame[key], spellings["z_id"].tolist())
    ids = frame[key].iloc[at[at >= 0]]
    zones = zones_for(ids, frame, key, options.zone_name)
    shapes = zones.shapes(np.arange(len(zones.zone_ids)))
    centres = shapely.centroid(shapes)
    centres = np.where(
        shapely.intersects(shapes, centres), centres, shapely.point_on_surface(shapes)
    )
    facts = pd.DataFrame(shapely.get_coordinates(centres), zones.zone_ids, ["z_lon", "z_lat"])
    facts = facts.assign(z_place_name=zones.names, z_category=zones.attributes.get("category"))
    spellings.loc[at >= 0, "z_id"] = ids.to_numpy()
    return zones, spellings.join(facts, on="z_id")
