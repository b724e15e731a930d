"""The options with which a user overrides how a file is recognised."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from mobility_core.checkins.schema import ColumnChoices
from mobility_core.errors import InputError

Legs = Literal["passenger", "empty", "both"]


@dataclass(frozen=True)
class ReadOptions(ColumnChoices):
    """How to read a file. An option that is None is worked out from the file.

    Each role takes a column's name; without a header, "column 1", "column 2" and so on.
    "a + b" joins two columns into one. An empty name says that there is no such column.

    Attributes:
        count: The number of trips that a row stands for, which may be by different people.
        weight: A survey's expansion factor. The row still counts as one person for privacy.
        split: Marks rows as train, val or test (or 1). It is ignored if there is no such column.
        table: The one sheet, or file in an archive or folder, to read. By default all are.
        day_first: Whether 03/04/2012 is in April (True) or in March (False).
        year_first: Whether 12/04/03 is in 2012.
        newest_first: Whether rows that share a date or a rounded time run from newest to oldest.
        timezone: The time zone to assume if times have none: "local", "UTC" or an IANA name.
        legs: Which legs between taxi pick-ups and drop-offs count as transitions.
        stops: Whether to reduce the fixes to stops. By default, a dense GPS trace is.
        stop_metres, stop_minutes: A stop is a stay within that distance, for at least that long.
        keep_far: True extends the bounds to the few points that lie far from a file's main city.
            Those points stay in the table either way.
        clean: False keeps duplicates, (0, 0) and impossible jumps.
        zones: The path of a file of areas or points, in which the rows' ids are looked up.
        zone_id, zone_name: The columns of the zones that hold their ids and names.
        by_place: True accepts a column of place ids even if the rows of one id are far apart.
        crs: The projection of coordinates that are not degrees, such as "EPSG:2263".
        encoding: The encoding of text files, such as "cp1252".
        decimal: The decimal mark, "." or ",", for ambiguous numbers such as 1.234.
        origins: Whether a matrix has its origins in the "rows" or in the "columns".
        lookup: The lookup of an OMX file that holds the zones' ids, or "a + b" for its two axes.
    """

    table: str | None = None
    day_first: bool | None = None
    year_first: bool = False
    timezone: str | None = None
    legs: Legs = "passenger"
    stops: bool | None = None
    stop_metres: float = 200.0
    stop_minutes: float = 5.0
    keep_far: bool = False
    clean: bool = True
    zones: str | None = None
    zone_id: str | None = None
    zone_name: str | None = None
    by_place: bool | None = None
    crs: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    origins: str | None = None
    lookup: str | None = None
    newest_first: bool | None = None

    def __post_init__(self) -> None:
        if self.zones is not None:  # Text, so that the options can be stored as JSON.
            object.__setattr__(self, "zones", os.fspath(self.zones))
        if self.legs not in get_args(Legs):
            raise InputError(f"Legs must be passenger, empty or both, not '{self.legs}'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be a point or a comma, not '{self.decimal}'.")
        if self.origins not in (None, "rows", "columns"):
            raise InputError(f"Origins must be in the rows or the columns, not '{self.origins}'.")
        if self.year_first and self.day_first is not None:
            raise InputError("Choose only one of day-first, month-first and year-first.")
        if not (self.stop_metres > 0 and self.stop_minutes > 0):
            raise InputError("A stop's radius in metres and its length in minutes must be above 0.")


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """The command-line arguments that set these options. Those that are None are left out."""
    words = []
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}".replace("no-day", "month"))
        elif value is not None:
            words += [f"--{flag}", str(value)]
    return words
