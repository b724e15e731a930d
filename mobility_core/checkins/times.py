"""Parse times in many formats into a wall-clock time and the UTC offset that they state."""

import re

import numpy as np

from mobility_core.checkins import names
from mobility_core.checkins.errors import Answer, DateOrderError
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sample import Column

# These patterns are read both by Python and by DuckDB.
_CLOCK = (
    r"(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?)?)?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?\b)?"
)
_CLOCK_PARTS = ["before", "h", "m", "s", "half", "utc", "sign", "zone_h", "zone_m", "after"]
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    rf"(\d{{1,4}}[-/.年]\d\d?[-/.月]\d{{1,4}}日?|\d\w*[ -]{_MONTH}[ ,-]+\d+|{_MONTH}\.? +\d[\w, ]*)"
)
_COMPACT = (
    r"((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)[t ]?"
    r"([0-2]\d)([0-5]\d)((?:[0-5]\d(?:\.\d+)?)?)(z|[+-]\d+)?"
)
# 2012041318 is an hour in 2012, not Unix time
_NOT_AN_EPOCH = rf"{_COMPACT}|20[0-2]\d[01]\d[0-3]\d[0-2]\d"
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00(:00)?)?"
_MIDNIGHT = r"[ T]00:00:00$"

ODD_SPACES = "\u00a0\u2009\u202f"

CLOCK_ONLY = _CLOCK
DATE_ONLY = rf"([a-z]+,? )?{_DATE}({_MIDNIGHT})?|(19|20)\d\d[01]\d[0-3]\d"
DATE_AND_CLOCK = rf".*{_DATE}.*\d:\d\d.*|{_COMPACT}"

# The units of Unix time, and how many of each make a second.
EPOCH_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
COMMON_UNITS = ("seconds", "milliseconds")
SPREADSHEET_DAYS = "spreadsheet days"

ORDERS = {
    "day_first": Answer("day-first", {"day_first": True}),
    "month_first": Answer("month-first", {"day_first": False}),
    "year_first": Answer("year-first", {"year_first": True}),
}

# These are tried once separators have become spaces. `%y` goes before `%Y`, which would read 12 as
# the year 12.
_PLAIN_DATES = ["%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %b %d"]


def numeric_unit(column: Column) -> str | None:
    """The unit in which most of a column's numbers are plausible times, if there is one."""
    numbers = column.numbers[column.numbers > 0]
    if 2 * len(numbers) < max(len(column.values), 1) or column.looks_like(_NOT_AN_EPOCH):
        return None
    ranges = {
        unit: (1e8 * per_second, 4e9 * per_second) for unit, per_second in EPOCH_UNITS.items()
    }
    for unit, (low, high) in (ranges | {SPREADSHEET_DAYS: (30_000, 60_000)}).items():
        if np.mean((low < numbers) & (numbers < high)) >= 0.75:
            return unit
    return None


def holds_times(column: Column) -> bool:
    return column.looks_like(DATE_AND_CLOCK) or names.fits("time", column.name)


def text_of(date: Column | None, time: Column | None) -> str:
    """SQL for a whole time, from one column or two."""
    if date and time:
        return f"regexp_replace(trim({date.sql}), '{_MIDNIGHT}', '') || ' ' || trim({time.sql})"
    return time.sql if time else "NULL"


def parse_times(ledger: Ledger, time: Column | None) -> None:
    """Define `timed`: the view `ends` with `clock`, and `stated_offset` in minutes or NULL."""
    if time is None:
        seconds, offset = "0", "0"
    elif (unit := numeric_unit(time)) is None:
        _parse_text(ledger, time)
        return
    elif unit == SPREADSHEET_DAYS:
        # Day 25,569 is 1 January 1970. A fraction of a day seldom lands exactly on its second.
        seconds, offset = "round((number(time_text) - 25569) * 86400)", "NULL"
        ledger.notes.append("Times were read as a spreadsheet's day numbers.")
    else:
        seconds, offset = f"nullif(number(time_text), 0) / {EPOCH_UNITS[unit]}", "0"
        ledger.notes.append(f"Times were read as {unit} since 1970, in UTC.")
    ledger.db.execute(f"""
        CREATE VIEW timed AS
        SELECT *, try(make_timestamp(({seconds} * 1e6)::BIGINT)) AS clock,
               {offset}::INTEGER AS stated_offset
        FROM ends
    """)


def _parse_text(ledger: Ledger, time: Column) -> None:
    """Parse times written as text. The time of day is cut off, so each date is parsed once.

    Only the commonest ISO forms go to DuckDB's cast, which would ignore a "PM" or an offset.
    """
    # Most times have the format of the first, and LIKE is three times as fast as the regex.
    first = next(filter(re.compile(_ISO, re.ASCII).fullmatch, time.values), "")
    usual = f"time_text LIKE '{re.sub('[0-9]', '_', first[:19])}{first[19:]}'"
    is_not_iso = f"if({usual}, false, NOT regexp_full_match(time_text, '{_ISO}'))"
    plain_dates = ["%y %b %d", *_PLAIN_DATES] if ledger.options.year_first else _PLAIN_DATES
    ledger.db.execute(rf"""
        CREATE TABLE non_iso AS
        WITH texts AS (
            SELECT line, arrival, regexp_replace(
                       lower(trim(translate(time_text, '{ODD_SPACES}', '   '))),
                       '^{_COMPACT}$', '\1-\2-\3 \4:\5:\6\7') AS text
            FROM ends WHERE {is_not_iso}
        ), parts AS (
            SELECT line, arrival, text,
                   unnest(regexp_extract(text, '^(.*?)t?{_CLOCK}(.*)$', {_CLOCK_PARTS}))
            FROM texts
        )
        SELECT line, arrival,
               -- JavaScript follows an offset with the name of its zone, in brackets.
               if(sign = '', after, regexp_replace(after, '\(.*\)$', '')) AS rest,
               if(h = '', text, before || ' ' || rest) AS date_text,
               if(h = '', TIME '00:00', try(make_time(
                   if(half = '', h::INT, h::INT % 12 + if(half = 'p', 12, 0)),
                   m::INT, coalesce(number(s), 0)
               ))) AS time_of_day,
               CASE WHEN sign != '' THEN
                        (sign || '1')::INT * (zone_h::INT * 60 + ('0' || zone_m)::INT)
                    WHEN utc != '' THEN 0 END AS stated_offset
        FROM parts;

        CREATE TABLE dates AS
        WITH tidy AS (
            SELECT date_text, trim(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
                       date_text, '\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b', '', 'g'),
                       '{_MONTH}', '\1'), '(\d)(st|nd|rd|th)\b', '\1'), '[-/.,\s年月日]+', ' ', 'g')
                   ) AS text
            FROM (SELECT DISTINCT date_text FROM non_iso)
        )
        SELECT date_text,
               CASE WHEN regexp_full_match(text, '\d{{8}}') THEN try_strptime(text, '%Y%m%d')
                    WHEN regexp_full_match(text, '\d{{4}} [\d ]+')
                        THEN try_strptime(text, '%Y %m %d')
                    ELSE try_strptime(text, {plain_dates}) END::DATE AS certain,
               try_strptime(text, ['%d %m %y', '%d %m %Y'])::DATE AS day_first,
               try_strptime(text, ['%m %d %y', '%m %d %Y'])::DATE AS month_first,
               if(regexp_full_match(text, '\d\d \d\d? \d\d?'),
                  try_strptime(text, '%y %m %d'), NULL)::DATE AS year_first
        FROM tidy
    """)
    clock = "try_cast(time_text AS TIMESTAMP)"
    offset = "if(suffix(time_text, 'Z') OR '+' IN time_text, 0, NULL)"
    source = "ends"
    if ledger.has("FROM non_iso"):
        date = f"coalesce(certain, {_date_order(ledger)})"
        clock = f"if(non_iso.line IS NULL, {clock}, {date} + time_of_day)"
        offset = f"if(non_iso.line IS NULL, {offset}, stated_offset)"
        source += " LEFT JOIN (non_iso JOIN dates USING (date_text)) USING (line, arrival)"
    fields = f"ends.*, {clock} AS clock, {offset} AS stated_offset"
    ledger.db.execute(f"CREATE VIEW timed AS SELECT {fields} FROM {source}")


def _date_order(ledger: Ledger) -> str:
    """The key of `ORDERS` that the user chose, or the only one that fits the dates."""
    query = f"SELECT trim(date_text) AS text, {', '.join(ORDERS)} FROM dates ORDER BY text"
    dates = ledger.db.sql(query).df().set_index("text").dropna(how="all")
    if dates.empty:
        return "day_first"
    # A day above 12 proves its order.
    pair = dates[["day_first", "month_first"]].notna()
    proofs = pair[pair.sum(axis=1) == 1]
    orders = [order for order in pair if proofs[order].any() or proofs.empty]
    if ledger.options.year_first:
        orders = ["year_first"]
    elif ledger.options.day_first is not None:
        chosen = "day_first" if ledger.options.day_first else "month_first"
        if chosen not in orders:
            fault = f"The date {proofs.index[0]} cannot be {ORDERS[chosen].label}."
            raise DateOrderError(fault, [ORDERS[order] for order in orders])
        orders = [chosen]
    elif dates["year_first"].notna().mean() >= 0.9:
        # If days are mistaken for years, the dates of a few weeks spread over decades.
        years = {o: n for o in [*orders, "year_first"] if (n := dates[o].dt.year.nunique())}
        orders = [order for order, n in years.items() if n < 12 or min(years.values()) > 3]
    order, *others = orders
    unsure = dates.index[dates[others].ne(dates[order], axis=0).any(axis=1)]
    if len(unsure):
        doubt = "have the day or the month first, and no day above 12 settles it."
        if "year_first" in orders:
            doubt = "start or end with the year."
        elif len(proofs):
            doubt = "be day-first or month-first: both occur. Those that do not fit are dropped."
        question = f"Dates such as {unsure[0]} could {doubt}"
        raise DateOrderError(question, [ORDERS[each] for each in orders])
    is_short = order != "year_first" and not dates.index.str.contains(r"\d{4}").all()
    year = ", with the year last" if is_short else ""
    ledger.notes.append(f"Dates were read {ORDERS[order].label}{year}.")
    return order
