"""Reading a skim: a file with a cost, such as minutes, for each pair of a data set's zones."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.checkins import AmbiguousError, Answer, ReadOptions, names
from mobility_core.checkins.joining import look_up
from mobility_core.checkins.ledger import LINES_PER_FILE
from mobility_core.checkins.lookups import axis_ids
from mobility_core.checkins.names import ORIGIN, UNSTATED
from mobility_core.checkins.quantities import CLOCK, clock_seconds, is_quantity, quantity
from mobility_core.checkins.sample import MISSING_NUMBER, Column, Table
from mobility_core.checkins.sources import matrix, omx
from mobility_core.checkins.sources.files import File
from mobility_core.checkins.sources.union import open_table
from mobility_core.dataset.views import Transitions
from mobility_core.durations import DAY, HOUR, MINUTE
from mobility_core.errors import InputError
from mobility_core.overwriting import protect
from mobility_core.space.cells import Cells
from mobility_core.space.costs import CostRings

# The fields of `ReadOptions` that apply to costs, and the settings of a data set that give them.
SETTINGS = {"count": "cost"} | {n: f"cost_{n}" for n in ("table", "decimal", "origins", "lookup")}
NO_PATH_CODES = (999, 9_999, 32_767, 65_535, 99_999, 999_999, 9_999_999, 99_999_999)
ENOUGH_PAIRS = 100_000  # for a median
NEIGHBOURING = 2  # times the way to the nearest zone


def cost_rings(path: Path, cells: Cells, trips: Transitions, settings: dict[str, Any]) -> CostRings:
    """The costs of a file, which must give a path for each of the `trips`."""
    stated, unit = read_costs(path, cells.ids, settings)
    travelled = np.zeros(stated.shape, bool)
    travelled[trips.origin, trips.destination] = True
    return CostRings.of(cells, _completed(stated, travelled, cells, path.name), unit)


def future_costs(path: Path, zones: pd.Index, today: Floats, settings: dict[str, Any]) -> Floats:
    """`today`'s costs, (zones, zones), with those that a file states in their place.

    A pair that it leaves out follows the way back if the two cost the same today.
    """
    stated = read_costs(path, zones, settings)[0]
    costs = np.where(_means_no_path(stated), np.inf, stated)
    np.fill_diagonal(costs, 0)
    if (costs < 0).any():
        raise InputError(f"{path.name} has a negative cost, {np.nanmin(costs):g}.")
    i, j = np.nonzero(~(costs > 0))
    costs[i, j] = np.where(today[i, j] == today[j, i], costs[j, i], costs[i, j])
    both = (costs > 0) & np.isfinite(costs) & np.isfinite(today)
    ratios = (costs[both] / today[both])[:: both.sum() // ENOUGH_PAIRS + 1]
    if both.sum() > len(zones) and not 0.3 < (ratio := np.median(ratios)) < 3:
        raise InputError(
            f"The costs in {path.name} are typically {ratio:.3g} times today's. Give them in "
            "today's unit."
        )
    return np.where(costs > 0, costs, today)


def read_costs(path: Path, zones: pd.Index, settings: dict[str, Any]) -> tuple[Floats, str]:
    """(zones, zones) as the file has them, with NaN where it has none, and the costs' name.

    Raises:
        AmbiguousError: Each of its answers has more `settings`, which are those of `Dataset`.
    """
    given: dict[str, Any] = {option: settings.get(setting) for option, setting in SETTINGS.items()}
    options = ReadOptions(encoding=settings.get("encoding"), **given)
    try:
        if path.is_file() and File(path.name, path).opening().startswith(omx.MAGIC):
            origins, destinations, values, unit = _from_omx(path, zones, options)
        else:
            with open_table(path, options, of_costs=True) as table:
                origins, destinations, values, unit = _from_table(table, zones, options)
    except AmbiguousError as error:
        answers = [
            Answer(label, {SETTINGS[option]: value for option, value in chosen.items()})
            for label, chosen in error.answers
        ]
        raise AmbiguousError(error.question, answers) from None

    values = values.clip(-1e30, 1e30).astype(np.float32)  # Some codes exceed single precision.
    costs = np.full((len(zones) + 1,) * 2, np.nan, np.float32)  # the last is for other zones
    costs[origins, destinations] = values
    is_listed = (origins >= 0) & (destinations >= 0) & ~np.isnan(values)
    if (is_listed & (costs[origins, destinations] != values)).any():
        raise InputError(f"{path.name} gives a pair two costs. Keep one mode or period.")
    if not (is_listed & (values > 0)).any():
        if (values < 0).any():
            raise InputError(f"{path.name} has a negative cost, {np.nanmin(values):g}.")
        raise InputError(
            f"{path.name} has no cost for these zones. It must use their ids, such as "
            f"{zones[0]}; an OMX file needs a lookup of them."
        )
    return costs[:-1, :-1], unit


def _completed(stated: Floats, travelled: Bools, cells: Cells, name: str) -> Floats:
    """Costs that are 0 on the diagonal, infinite where there is no path, and otherwise positive.

    A pair whose cost is absent or 0 takes the cost of the way back. Programs write 0 both for a
    very short trip and for no path. So if it is 0 both ways, neighbouring zones get the smallest
    cost in the file, and other pairs have no path.
    """
    costs = np.where(_means_no_path(stated), np.inf, stated)
    np.fill_diagonal(costs, np.nan)
    if (costs < 0).any():
        raise InputError(f"{name} has a negative cost, {np.nanmin(costs):g}.")
    if _is_asymmetric(costs):
        _check_ways_back(costs, travelled, cells, name)
    is_zero = (costs == 0) | (costs.T == 0)
    costs = np.where(costs > 0, costs, costs.T)
    origins, destinations = np.nonzero(is_zero & ~(costs > 0))
    costs[~(costs > 0)] = np.inf
    reach_km = NEIGHBOURING * np.maximum(cells.gaps_km[origins], cells.gaps_km[destinations])
    is_free = cells.distance_km(origins, destinations) <= reach_km
    if len(origins) <= len(cells):  # So few zeros are not a code for no path.
        is_free |= (travelled | travelled.T)[origins, destinations]
    costs[origins[is_free], destinations[is_free]] = costs.min()
    np.fill_diagonal(costs, 0)
    if len(stranded := np.argwhere(travelled & np.isinf(costs))):
        first, second = cells.ids[stranded[0]]
        raise InputError(
            f"{name} has no cost, or no path, for {len(stranded):,} pairs of zones where trips "
            f"were counted, such as {first} to {second}. Give each of them a cost above 0."
        )
    return costs


def _check_ways_back(costs: Floats, travelled: Bools, cells: Cells, name: str) -> None:
    """With asymmetric costs, warn of pairs that take the way back, and refuse a whole zone."""
    is_absent = np.isnan(costs)
    is_guessed = is_absent & travelled & (costs.T > 0)
    for axis, way in ((1, "from"), (0, "to")):
        if len(lacking := cells.ids[is_absent.all(axis) & is_guessed.any(axis)]):
            raise InputError(
                f"{name} has no costs {way} the zone {lacking[0]}, where trips were counted. Its "
                "other costs differ by direction, so the way back cannot stand in. Add them."
            )
    if count := is_guessed.sum():
        text = (
            f"Pairs with trips that {name} lacks, which take the cost of the way back: {count:,}."
        )
        warnings.warn(text, stacklevel=2)


def _means_no_path(costs: Floats) -> Bools:
    """-1, a huge number, or a code such as 99999 that stands apart from the real costs."""
    no_path = (costs == -1) | (costs >= 1e9)
    for code in NO_PATH_CODES:
        high = costs[(costs > code / 2) & ~no_path]
        is_code = (high >= code) & (high <= code + 1)
        if not is_code.any():
            continue
        if high.min() >= code:  # Skims that were added up may exceed their code.
            return no_path | (costs >= code)
        if code > 10_000 and 2 * is_code.sum() > np.sum(np.abs(high - code) < code / 100) + 1:
            no_path |= costs == code
    return no_path


def _from_omx(path: Path, zones: pd.Index, options: ReadOptions) -> tuple[Ints, Ints, Floats, str]:
    protect(path)
    name = _chosen(omx.matrix_names(path), options.count, path.name)
    values = omx.read_matrix(path, name)
    ids = axis_ids(path, values.shape, zones.to_frame(False, "id"), options.lookup)
    rows, columns = (look_up(zones.to_series(), each) for each in ids)
    if options.origins == "columns":
        return columns, rows[:, None], values, name
    return rows[:, None], columns, values, name


def _from_table(
    table: Table, zones: pd.Index, options: ReadOptions
) -> tuple[Ints, Ints, Floats, str]:
    name = options.count
    matrix.check_labelled(table)
    if len(table.columns) < 3:
        raise InputError(
            f"{table.name} needs an origin, a destination and a cost, or to be square."
        )
    if [column.name for column in table.columns] == matrix.HEADER:
        origin, destination, cost = table.columns
        unit = name or "cost"
    else:
        origin, destination = _ends(table, zones)
        others = [c for c in table.columns if c not in (origin, destination)]
        numbers = [c for c in others if is_quantity(c) or c.looks_like(CLOCK) or c.name == name]
        numbers = [c for c in numbers if not c.is_index] or others
        cost = table.find(_chosen([column.name for column in numbers], name, table.name))
        unit = cost.name
    if cost.looks_like(CLOCK):
        value, unit = _clock_minutes(cost, unit), "minutes"
    else:
        value = quantity(cost)
    rows = table.fetch(origin=origin.sql, destination=destination.sql, cost=value)
    origins, destinations = (_cells_of(rows[end], zones) for end in ("origin", "destination"))
    _check_ids(table.name, zones, rows["origin"], origins, rows["destination"], destinations)
    _check_ids(table.name, zones, rows["destination"], destinations, rows["origin"], origins)
    known, values = (origins >= 0) & (destinations >= 0), rows["cost"].to_numpy(float)
    if np.isnan(values[known]).any():
        _check_blanks(cost, rows[known & np.isnan(values)])
    known &= ~np.isnan(values)
    origins, destinations, values = origins[known], destinations[known], values[known]
    if _are_days(values):
        values, unit = values * DAY / MINUTE, "minutes"
    if not _is_direction_plain(origin, destination):
        square = np.zeros((len(zones),) * 2)
        square[origins, destinations] = values
        if options.origins == "columns":
            origins, destinations = destinations, origins
        elif not options.origins and _is_asymmetric(square):
            raise AmbiguousError(
                f"The costs in {table.name} differ by direction. Which way do its rows run?",
                [
                    Answer(f"from '{origin.name}' to '{destination.name}'", {"origins": "rows"}),
                    Answer(f"from '{destination.name}' to '{origin.name}'", {"origins": "columns"}),
                ],
            )
    return origins, destinations, values, unit


def _clock_minutes(cost: Column, unit: str) -> str:
    """SQL for a column of clocks, where 27:06 has hours unless the `unit` says mm:ss."""
    minutes = f"{clock_seconds(cost)} / 60"
    if re.search(r"(?<![a-z:])(m+|mins?):s", unit, re.IGNORECASE):
        return f"{minutes} / if({cost.sql} LIKE '%:%:%', 1, 60)"
    if cost.looks_like(r"(0?[5-9]|[1-9]\d+):\d\d") and not re.search(r"(?i)h:m", unit):
        raise InputError(
            f"Costs such as {max(cost.values)} in {cost.table.name} could be hours or minutes. "
            "Put hh:mm or mm:ss in their name, or write them like 0:27:06."
        )
    return minutes


def _are_days(values: Floats) -> bool:
    """Whether these are a spreadsheet's durations, which it stores as fractions of a day."""
    if not 0 < values.max(initial=0) < 2:
        return False
    as_days, as_hours = (np.allclose(s, s.round(), 0, 1e-4) for s in (values * DAY, values * HOUR))
    return as_days and not as_hours


def _check_ids(
    name: str, zones: pd.Index, ids: pd.Series, found: Ints, other_ids: pd.Series, other_found: Ints
) -> None:
    """Refuse an id that is misspelt at one end, or its zone would take the reverse costs."""
    strays = set(ids[found < 0].dropna().unique()) - set(other_ids.unique())
    lacking = np.setdiff1d(pd.unique(other_found), [-1, *pd.unique(found)])
    if strays and len(lacking) and (found >= 0).any():
        raise InputError(
            f"{name} has the unknown {ids.name} '{min(strays)}', and lacks the {ids.name} "
            f"{zones[lacking[0]]}. Correct its ids."
        )


def _check_blanks(cost: Column, unread: pd.DataFrame) -> None:
    """Refuse any of these rows whose cost is neither a number nor plainly missing."""
    texts = cost.table.fetch(text=f"trim({cost.sql})")["text"][unread.index].dropna()
    texts = texts[~texts.str.upper().isin(["", *map(str.upper, MISSING_NUMBER)])]
    if len(texts):
        origin, destination, _ = unread.loc[line := texts.index[0]]
        where = "" if cost.name == "count" else f" on line {line % LINES_PER_FILE}"
        raise InputError(
            f"{cost.table.name} has '{texts[line]}'{where}, from {origin} to {destination}, which "
            "is not a number like its other costs. Correct it, or leave it blank."
        )


def _ends(table: Table, zones: pd.Index) -> tuple[Column, Column]:
    """The origin and the destination: by their names, else the first columns with zones' ids."""

    def merit(column: Column) -> tuple[bool, bool, float]:
        share = np.mean(look_up(zones.to_series(), column.cells or [""]) >= 0)
        is_place = _end_of(column) != UNSTATED or names.is_place(column.name)
        return bool(is_place and share), not column.is_index, round(float(share), 1)

    first, *others = sorted(table.columns, key=merit, reverse=True)
    # A second column about the same end, such as its district, is not the other end.
    second = next((c for c in others if _end_of(c) != (_end_of(first) or ORIGIN)), others[0])
    origin, destination = sorted((c for c in table.columns if c in (first, second)), key=_end_of)
    return origin, destination


def _end_of(column: Column) -> int:
    """A word for the origin counts wherever it stands, as in `stop_from`."""
    return ORIGIN if names.is_origin(column.name) else names.end_of(column.name)


def _is_direction_plain(first: Column, second: Column) -> bool:
    """Whether the names say which is the origin, or give an order as `zone_a`, `zone_b` do."""
    one, other = first.name.lower(), second.name.lower()
    is_counted = other.startswith(one) or (one[:-1] == other[:-1] and one < other)
    return is_counted or _end_of(first) != _end_of(second)


def _is_asymmetric(costs: Floats) -> bool:
    """Whether some pair has a cost each way, and they differ."""
    return bool(((costs > costs.T) & (costs.T > 0)).any())


def _cells_of(ids: pd.Series, zones: pd.Index) -> Ints:
    codes, distinct = pd.factorize(ids.fillna(""))
    return look_up(zones.to_series(), distinct.str.strip().str.normalize("NFC").tolist())[codes]


def _chosen(offered: list[str], name: str | None, file: str) -> str:
    if name in offered or (name is None and len(offered) == 1):
        return name or offered[0]
    answers = [Answer(f"'{each}'", {"count": each}) for each in offered]
    lack = f"{file} has no cost called '{name}'. " if name else ""
    raise AmbiguousError(f"{lack}Which cost in {file} is to be used?", answers)
