"""Holding out what the user names: the rows from a date on, or those that a column marks."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset.protocols import FEWEST_REGIONS, LOCAL_TIME_S, Protocol
from mobility_core.errors import InputError
from mobility_core.space.grids import Tiling
from mobility_core.space.zones import Zones

MARKS = {"1", "1.0", "true", "test"}


def custom_split(
    protocol: Protocol, text: str, checkins: CheckIns, tiling: Tiling, regions: Ints | None
) -> Protocol:
    """`protocol`, but holding out what `text` names. Validation rows come out of the rest."""
    if checkins.columns.get("split", "").casefold() == text.casefold():
        # Nothing says how the user drew the test rows, so validation takes every tenth of the rest.
        validation = "position % 10 = 9" if checkins.has_people else "draw >= 0.8"
        held = f"The rows that '{text}' marks", "held_out", validation
    elif isinstance(tiling, Zones) and text in tiling.attributes:
        held = _zones(text, tiling, regions)
    else:
        held = _from_date(text, checkins)
    what, test, validation = held
    summary = f"{what} are held out."
    return replace(
        protocol, summary=summary, test=test, validation=validation, collective_validation=None
    )


def _zones(column: str, zones: Zones, regions: Ints | None) -> tuple[str, str, str]:
    marked = np.array([str(each).casefold() in MARKS for each in zones.attributes[column]])
    if marked.all() or not marked.any():
        raise InputError(f"'{column}' must be 1, true or test for some of the zones, and not all.")
    rest = np.flatnonzero(~marked)
    units = rest if regions is None or len(set(regions[rest])) < FEWEST_REGIONS else regions[rest]
    test, validation = (
        f"coalesce(key_before, key) IN (SELECT unnest({keys.tolist()}::BIGINT[]))"
        for keys in (np.flatnonzero(marked), rest[np.isin(units, np.unique(units)[4::5])])
    )
    return f"Trips from the {marked.sum():,} zones that '{column}' marks", test, validation


def _from_date(text: str, checkins: CheckIns) -> tuple[str, str, str]:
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
    return f"The rows from {text} on", f"{time_s} >= {cut_s}", f"{time_s} >= {last_tenth_s}"
