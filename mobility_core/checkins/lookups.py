"""Find the zone of each row and column of an OMX matrix, from the lookups in its file."""

import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from mobility_core.arrays import Ints
from mobility_core.checkins import names
from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.joining import look_up
from mobility_core.checkins.ledger import some
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sample import Table
from mobility_core.checkins.sources.omx import read_lookups
from mobility_core.errors import InputError

# Values of a lookup's `dim` attribute, or else of its name, that assign it to one axis.
AXES = {
    names.ORIGIN: r"0|(.*_)?(rows?|origins)(_.*)?",
    names.DESTINATION: r"1|(.*_)?(col(umn)?s?|destinations)(_.*)?",
}


def name_zones(
    pairs: Table, path: Path, shape: tuple[int, ...], zones: pd.DataFrame, options: ReadOptions
) -> None:
    """Replace the numbers of a matrix's rows and columns with the ids of their zones."""
    ends = pairs.columns[1::-1] if options.origins == "columns" else pairs.columns[:2]
    for end, ids in zip(ends, axis_ids(path, shape, zones, options.lookup), strict=True):
        pairs.db.execute(f"SET VARIABLE ids_{end.sql} = ?", [ids])
        end.redefine(f"getvariable('ids_{end.sql}')[{end.sql}::INT]")


def axis_ids(
    path: Path, shape: tuple[int, ...], zones: pd.DataFrame, chosen: str | None
) -> list[list[str]]:
    """The zone ids of the rows and of the columns. Any column of `zones` may hold the ids.

    `chosen` is the name of a lookup, or "a + b" to use a for the rows and b for the columns.
    """
    lookups, wanted = read_lookups(path), chosen.split(" + ") if chosen else []
    listed = some(list(lookups)) or "none"
    if unknown := set(wanted) - set(lookups):
        raise InputError(f"The OMX file has no lookup '{unknown.pop()}'. It has: {listed}.")
    axes = []
    axis_of = _axis_of_each_lookup({name: dim or name for name, (_, dim) in lookups.items()})
    for size, axis, named in zip(shape, AXES, [wanted[:1], wanted[-1:]], strict=True):
        # A lookup with many repeats is not of ids. It groups the zones, for example by district.
        usable = {n: ids for n, (ids, _) in lookups.items() if len(ids) == size < 2 * len(set(ids))}
        own = [name for name in usable if axis_of[name] in (axis, names.UNSTATED)]
        requested = [n for n in own if n in named] or [n for n in own if n in wanted]
        own = requested or own or list(usable)
        if own:
            axes.append(_best_ids({name: usable[name] for name in own}, zones, wanted))
        else:
            numbered = ([str(n + first) for n in range(size)] for first in (1, 0))
            axes.append(max(numbered, key=lambda ids: np.sum(_rows_of(ids, zones) >= 0)))
        if (_rows_of(axes[-1], zones) < 0).all():
            raise InputError(
                f"No lookup of the OMX file holds the zones' ids. It has: {listed}. Add one, or "
                "number the zones in the order of the matrix."
            )
    return axes


def _axis_of_each_lookup(labels: dict[str, str]) -> dict[str, int]:
    """The axis that each lookup belongs to, judged by its label.

    Names such as `zone_o` and `zone_d` count only if both occur, since `stop_id` alone does not
    mean the destination.
    """
    ends = {name: names.end_of(label) for name, label in labels.items()}
    axis_of = ends if set(AXES) <= set(ends.values()) else dict.fromkeys(labels, names.UNSTATED)
    for axis, words in AXES.items():
        for name, label in labels.items():
            if re.fullmatch(words, names.plain(label)):
                axis_of[name] = axis
    return axis_of


def _best_ids(lookups: dict[str, list[str]], zones: pd.DataFrame, wanted: list[str]) -> list[str]:
    """The ids of the lookup that finds most zones. One named like `index` loses a tie."""
    found = {name: _rows_of(ids, zones) for name, ids in lookups.items()}
    most = max(np.sum(rows >= 0) for rows in found.values())
    best = [name for name, rows in found.items() if np.sum(rows >= 0) == most]
    best = [name for name in best if not names.is_row_number(name)] or best
    if best == ["zone", "zone_id"]:  # Our own exports number the zones whose ids are text.
        best = ["zone_id"]
    if any((found[name] != found[best[0]]).any() for name in best):
        ways = {f"'{name}'": [*wanted, name] for name in best}
        if not wanted:
            ways |= {
                f"'{a}' for rows and '{b}' for columns": [a, b]
                for a, b in permutations(best[:3], 2)
            }
        raise AmbiguousError(
            "Several lookups of the OMX file match the zones. Which holds their ids?",
            [Answer(label, {"lookup": " + ".join(each)}) for label, each in ways.items()],
        )
    name = max(best, key=lambda name: lookups[name][0].isdecimal())  # ids rather than names
    if len(repeated := (ids := pd.Index(lookups[name]))[ids.duplicated()]):
        raise InputError(
            f"The OMX lookup '{name}' gives the id {repeated[0]} to several zones. Give each zone "
            "its own id, or choose another lookup."
        )
    return lookups[name]


def _rows_of(ids: list[str], zones: pd.DataFrame) -> Ints:
    """Each id's row in `zones`, or -1, by the column that holds the most of them."""
    keys = sorted(set(zones) - {"geometry"}, key=lambda key: (not names.is_id(str(key)), key))
    keys = [key for key in keys if not names.is_row_number(str(key))] or keys
    found = [look_up(zones[key].astype("str"), ids) for key in keys]
    return max(found, key=lambda rows: np.sum(rows >= 0), default=np.full(len(ids), -1))
