"""Holding out what the user names: the rows from a date on, or those that a column marks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns
from mobility_core.checkins.schema import TEST_MARKS, VALIDATION_MARKS
from mobility_core.dataset.protocols import FEWEST_REGIONS, LOCAL_TIME_S, Protocol
from mobility_core.errors import InputError
from mobility_core.space.grids import Tiling
from mobility_core.space.zones import Zones


class _Split(NamedTuple):
    what: str  # is held out for testing
    test: str  # SQL, as in `Protocol`
    validation: str
    marks_validation: bool = False  # whether the user chose the validation rows too


def custom_split(
    protocol: Protocol, text: str, checkins: CheckIns, tiling: Tiling, regions: Ints | None
) -> Protocol:
    """`protocol`, but holding out what `text` names.

    Validation rows that the user marked are never learned from. If there are none, they come out
    of the training rows.
    """
    if checkins.columns.get("split", "").casefold() == text.casefold():
        split = _rows(text, checkins)
    elif isinstance(tiling, Zones) and text in tiling.attributes:
        split = _zones(text, tiling, regions)
    else:
        split = _from_date(text, checkins)
    summary = f"{split.what} are held out."
    if split.marks_validation:
        summary += " Those marked for validation are used only to choose the models' settings."
    return replace(
        protocol,
        summary=summary,
        test=split.test,
        validation=split.validation,
        collective_validation=None,
        learns_validation=protocol.learns_validation and not split.marks_validation,
    )


def _rows(column: str, checkins: CheckIns) -> _Split:
    what = f"The rows that '{column}' marks for testing"
    if checkins.marks_validation:
        return _Split(what, "held_out", "validation", marks_validation=True)
    # Nothing says how the user drew the test rows, so validation takes every tenth of the rest.
    return _Split(what, "held_out", "position % 10 = 9" if checkins.has_people else "draw >= 0.8")


def _zones(column: str, zones: Zones, regions: Ints | None) -> _Split:
    marks = [str(each).strip().casefold() for each in zones.attributes[column]]
    tested, validating = np.isin(marks, TEST_MARKS), np.isin(marks, VALIDATION_MARKS)
    rest = np.flatnonzero(~tested & ~validating)
    if not (tested.any() and len(rest)):
        raise InputError(
            f"'{column}' must be 1, true or test for some of the zones, and leave some to train on."
        )
    units = rest if regions is None or len(set(regions[rest])) < FEWEST_REGIONS else regions[rest]
    every_fifth = rest[np.isin(units, np.unique(units)[4::5])]
    return _Split(
        f"Trips from the {tested.sum():,} zones that '{column}' marks for testing",
        _leaving(np.flatnonzero(tested)),
        _leaving(np.flatnonzero(validating) if validating.any() else every_fifth),
        marks_validation=bool(validating.any()),
    )


def _leaving(keys: Ints) -> str:
    return f"coalesce(key_before, key) IN (SELECT unnest({keys.tolist()}::BIGINT[]))"


def _from_date(text: str, checkins: CheckIns) -> _Split:
    start = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if pd.isna(start):
        raise InputError(
            f"'{text}' is not a date such as 2012-10-01, nor a column of the rows or the zones. "
            "In Python, a column of the rows is also named when reading, in ReadOptions(split=...)."
        )
    if not checkins.start or not checkins.end:
        raise InputError("This file has no times, so it cannot be split at a date.")
    first_s, cut_s = checkins.start.timestamp(), start.timestamp()
    if not first_s < cut_s <= checkins.end.timestamp():
        raise InputError(
            f"The data runs from {checkins.start:%Y-%m-%d} to {checkins.end:%Y-%m-%d}. Split it "
            "at a date between."
        )
    time_s = "time_s" if start.tzinfo else LOCAL_TIME_S
    last_tenth_s = cut_s - (cut_s - first_s) / 10
    return _Split(f"The rows from {text} on", f"{time_s} >= {cut_s}", f"{time_s} >= {last_tenth_s}")
