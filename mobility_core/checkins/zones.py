"""Read zones from a GIS file, a table of centres, or one of two tables given together."""

import numpy as np
import pandas as pd
import shapely

from mobility_core.checkins import names, position, times
from mobility_core.checkins.errors import ColumnError
from mobility_core.checkins.ledger import LINES_PER_FILE, some
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.pool import Pool
from mobility_core.checkins.quantities import is_quantity, quantity
from mobility_core.checkins.sample import MISSING_NUMBER, Column, Table
from mobility_core.checkins.sources.gis import read_features
from mobility_core.checkins.sources.union import column_mismatch_error, open_table
from mobility_core.errors import InputError
from mobility_core.space.zone_files import ZoneSource, in_degrees
from mobility_core.space.zones import ID_LIKE, Zones

AREA = r"(MULTI)?POLYGON ?Z? ?\(.*"
# Notes that start with these words are printed by every command.
WARNINGS = OVERLAP, UNPLACED = "Zones overlap.", "Zones with no readable position were left out"


def read_zones(
    source: ZoneSource,
    zone_id: str | None = None,
    zone_name: str | None = None,
    crs: str | None = None,
    encoding: str | None = None,
) -> Zones:
    """The areas or points of a GIS file, a GeoDataFrame, or a table with a position per row.

    The arguments are as in `ReadOptions`. Where areas overlap, the smaller keeps the overlap.
    """
    options = ReadOptions(zone_id=zone_id, zone_name=zone_name, crs=crs, encoding=encoding)
    return by_position(read_shapes(source, options, notes=[]), options, notes=[])


def by_position(frame: pd.DataFrame, options: ReadOptions, notes: list[str]) -> Zones:
    """Make zones from the result of `read_shapes`, with their overlaps removed."""
    zones, cut = zones_of(frame, options.zone_id, options.zone_name).without_overlaps()
    if cut:
        notes.append(f"{OVERLAP} These give the shared ground to a smaller one: {some(cut)}.")
    return zones


def zones_of(frame: pd.DataFrame, zone_id: str | None, zone_name: str | None) -> Zones:
    """Make zones from a frame, leaving out a saved row index unless it is the id or the name."""
    for name in {"fid", "Unnamed: 0", "column 1"}.intersection(frame) - {zone_id, zone_name}:
        numbers = pd.to_numeric(frame[name], errors="coerce")
        if numbers.is_monotonic_increasing and numbers.min() <= 1 and "column 2" not in frame:
            frame = frame.drop(columns=name)
    return Zones.from_frame(frame, zone_id, zone_name)


def read_shapes(source: ZoneSource, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    """A row per zone: its columns as text, and its Shapely `geometry` in degrees."""
    if (frame := read_features(source, options)) is not None:
        return _with_category(frame.dropna(subset="geometry", ignore_index=True))
    # Options that name a column or a table apply to the rows, not to the zones.
    own = ReadOptions(crs=options.crs, encoding=options.encoding, decimal=options.decimal)
    with open_table(source, own) as table:
        position.add_geometry_columns(table)
        return shapes_of(table, options.crs, notes)


def rows_and_zones(first: Table, second: Table) -> tuple[Table, Table]:
    """Of two tables with different columns, the rows and then the zones."""
    rows, zones = sorted((first, second), key=_signs_of_zones)
    if not any((signs := _signs_of_zones(zones))[:3]) or signs == _signs_of_zones(rows):
        raise column_mismatch_error(first, second)
    return rows, zones


def _signs_of_zones(table: Table) -> tuple[bool, ...]:
    """Evidence that a table lists zones, strongest first.

    It has polygons; its names suggest one position; its values suggest one; it has no times.
    """
    latitudes = names.fitting("lat", (column.name for column in table.columns))
    return (
        any(column.looks_like(AREA) for column in table.columns),
        len({names.is_trip_end(name) for name in latitudes}) == 1,
        sum(column.looks_like(position.PRECISE) for column in table.columns) >= 2 > len(latitudes),
        not any(map(times.holds_times, table.columns)),
    )


def shapes_of(table: Table, crs: str | None, notes: list[str]) -> pd.DataFrame:
    """As `read_shapes`, from a table of text. Rows with no readable position are left out."""
    pool = Pool(table, ReadOptions(crs=crs))
    if areas := pool.matching(AREA):
        texts = table.fetch(wkt=areas[0].sql)["wkt"].to_numpy(object, na_value=None)
        shapes = in_degrees(shapely.from_wkt(texts, on_invalid="ignore"), crs)
    else:
        try:
            lat, lon = position.find_position(pool)
        except ColumnError as error:  # Its remedy would name options that apply to the rows.
            raise InputError(
                f"The zones in {table.name} need areas, or one latitude and one longitude each, "
                f"in degrees or with --crs. Columns found: {', '.join(error.found)}."
            ) from error
        points = table.fetch(x=f"number({lon.sql})", y=f"number({lat.sql})")
        shapes = shapely.points(points.to_numpy(float, na_value=np.nan))
    if not table.has_header and (words := pool.matching(names.WORDS)):
        words[0].name = "category" if words[0].repeats else words[0].name
    kept = [c for c in pool.free if c not in areas and not c.looks_like(position.POINT)]
    ids = [c for c in kept if ID_LIKE.search(c.name) or (c is kept[0] and names.is_id(c.name))]
    texts = (c.label if c in ids or not is_quantity(c) else _plain_amount(c) for c in kept)
    frame = table.fetch(**{f"field{at}": sql for at, sql in enumerate(texts)})
    frame.columns = pd.Index(column.name for column in kept)
    bounds = shapely.bounds(shapes)
    placed = (np.abs(bounds) <= [180.001, 90, 180.001, 90]).all(axis=1) & bounds.any(axis=1)
    if not placed.any():
        raise InputError(
            f"The zones in {table.name} are not in degrees. Give their projection with --crs."
        )
    if lines := (frame.index[~placed] % LINES_PER_FILE).tolist():
        notes.append(f"{UNPLACED}: {len(lines):,} of {table.name}, such as line {lines[0]}.")
    frame = frame.astype("str").assign(geometry=shapes)[placed]
    return _with_category(frame.reset_index(drop=True))


def _plain_amount(column: Column) -> str:
    """SQL for numbers as text: 2,042.5 becomes 2042.5, but 101.10 stays as it is spelled."""
    amount, text = quantity(column), column.label
    return f"""CASE WHEN {text} IN {MISSING_NUMBER} THEN NULL
                    WHEN {amount} IS NULL OR {amount} = try_cast({text} AS DOUBLE) THEN {text}
                    ELSE {amount}::TEXT END"""


def _with_category(frame: pd.DataFrame) -> pd.DataFrame:
    """Rename a column such as `venue_type` to `category`, unless there is one already."""
    found = [] if "category" in frame else names.fitting("category", frame.columns)
    return frame.rename(columns=dict.fromkeys(found[:1], "category"))
