"""Recognise what a column holds from its name."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

from mobility_core.checkins.schema import DILUTION, SCHEMA

# Added when several files are read as one.
PATH_COLUMNS = FOLDER_COLUMN, FILE_COLUMN = "folder name", "file name"
WORDS = r"(?![0-9a-f-]{12,}$)[^\W\d].*"  # A value that is not a number or a hexadecimal id.

_END = (
    "end|ended|to|d|do|dest|destination|destino|target|drop_?off|stop|stopped|finish|finished|"
    "arrival|arrive|arr|return|exit|alight|alighting|arribo|llegada|dst|nach|ziel"
)
_START = (
    "start|started|from|o|pu|ori|orig|origin|origen|source|pick_?up|departure|depart|dep|entry|board|"
    "boarding|checkout|retiro|salida|src|von|origine"
)
# Words that name an end only in a table that is known to pair zones.
_PRODUCES = "home|residence|residencia|domicile|wohnort|quelle|productions?|i"
_ATTRACTS = "work|workplace|travail|trabajo|lavoro|arbeitsort|senke|attractions?|near|j|w"
ORIGIN, UNSTATED, DESTINATION = -1, 0, 1
_LOAD = "kg|lbs?|tons?|tonnes|amount|cargo|load"
_JOINED = re.compile(rf"(?<![^_])({_START}|{_END})(?=lat|lon|lng|time|date|location|zone|station)")
_TIME_UNITS = {"s|secs?|seconds": 1, "mins?|minutes": 60, "h|hrs?|hours": 3600}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name in snake case: `stopTime`, `STOPTIME` and ` stop-time` all become `stop_time`."""
    name = unicodedata.normalize("NFKC", name)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", "_", name)
    return _JOINED.sub(r"\1_", "_".join(re.findall(r"[^\W_]+", name.lower())))


def rank(role: str, name: str) -> int | None:
    """How well a name fits a role: 0 is best, and None is not at all."""
    name = plain(name)
    return next((i for i, p in enumerate(SCHEMA[role]["names"]) if re.fullmatch(p, name)), None)


def fits(role: str, name: str) -> bool:
    return rank(role, name) is not None


def fitting(role: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if fits(role, name)]


def count_roles(names: Iterable[str]) -> int:
    """How many of the main roles a row of names suggests. Header rows score highest."""
    words = [name for name in names if len(name) < 40 and name[:1].isalpha()]
    found = sum(bool(fitting(role, words)) for role in ("user", "time", "lat", "lon"))
    has_two_places = sum(map(is_place, words)) >= 2 and any(map(is_trip_end, words))
    return found + 2 if has_two_places else found


def _whole(pattern: str) -> Callable[[str], bool]:
    """A test of whether a whole name matches a pattern."""
    return lambda name: bool(re.fullmatch(pattern, plain(name)))


def _word(words: str) -> Callable[[str], bool]:
    """A test of whether any word of a name is one of `words`."""
    return _whole(f"(.*_)?({words})(_.*)?")


# Each of these tests a column's name.
is_trip_start = _word(_START)
is_trip_end = _whole(f"(?!(.*_)?({_START})(_|$))(.*_)?({_END}|2)(_.*)?")
is_dilution = _whole(DILUTION)
is_origin = _word(f"{_START}|home|residence")
is_hour = _whole("hour|hour_of_day|hr|hora|periodo")
is_household = _whole(
    "(household|house|hh|hhld|samp|haushalt|hogar|menage|domicilio)_?(id|n|no|nr|num|number)?|h_?id"
)
is_measure = _word(
    "dist|distance|length|km|miles|duration|seconds|minutes|speed|age|year|month|day|.*date|"
    "odometer|steps|fare|price|gross|" + _LOAD
)
is_load = _word(_LOAD)
is_key = _word("id|code|key|uuid|hash")
is_description = _word(
    "modes?|transport|purpose|activity|type|kind|class|label|tags?|status|state|event|action|source|"
    "provider|app|network|quality|fix|weather|mood|notes?|comments?|text|message|description|title|"
    "address|street|neighbou?rhood|borough|city|town|country|time_?zone|tz|weekday|season|period|"
    "direction|heading|units?|split"
)
is_part_of_track = _word("segment|seg|session|trip|leg|route|lap|stay")
is_row_number = _whole(
    "(ogc_)?fid|object_?id(_1)?|oid|gid|cartodb_id|index|row(_.+)?|unnamed_0|column_1"
)
may_be_weight = _word(r"weight|wgt|wght|wt\w*|gew|gewicht|poids|pond\w*|peso|fe|fex\w*|expf\w*")
says_utc = _whole(".*(utc|gmt).*")


def end_of(name: str) -> int:
    """Whether a heading such as `From \\ To` names the ORIGIN or the DESTINATION first."""
    for word in plain(name).split("_"):
        for end, words in ((ORIGIN, f"{_START}|{_PRODUCES}"), (DESTINATION, f"{_END}|{_ATTRACTS}")):
            if re.fullmatch(f"({words})(f?id|taz|zone|code)?", word):
                return end
    return UNSTATED


def is_place(name: str) -> bool:
    return fits("place", name) or rank("place_name", name) == 0


def is_id(name: str) -> bool:
    return is_key(name) or is_place(name)


def is_count(name: str) -> bool:
    """Whether a name leaves no doubt that its column counts trips."""
    return rank("count", name) in (0, 1)


def is_total(name: str) -> bool:
    return fits("count", name) or _word("counts?|visits|visitors|entries")(name)


def has_role(name: str) -> bool:
    """Whether a name says that its column is about something other than a place."""
    roles = ("user", "time", "lat", "lon", "count", "weight", "duration", "utc_offset")
    return any(fits(role, name) for role in roles)


def seconds_per_unit(name: str) -> int | None:
    """The seconds in the unit that a duration's name states: 60 for `duration_min`."""
    return next((size for unit, size in _TIME_UNITS.items() if _word(unit)(name)), None)
