"""Decide whether an origin-destination row is one trip, a count, or a survey's weighted trip."""

import re

from mobility_core.checkins import names
from mobility_core.checkins.pool import Pool, Roles, either
from mobility_core.checkins.quantities import is_quantity
from mobility_core.checkins.sample import Column

GROUPED = re.compile(r"\d{1,3}([.,]\d{3})*")  # a whole number with separators, such as 1,200
MINUTES = re.compile(r":(?!00)\d\d")


def is_tabulated(roles: Roles, times: list[Column]) -> bool:
    """Whether places repeat but each pair occurs once per period, as in a table of counts."""
    start, end = [roles.lat, roles.lon], [roles.end_lat, roles.end_lon]
    pairs = list(zip(*(column.cells for column in [*start, *end, *times]), strict=True))
    is_distinct = len(set(pairs)) == len(pairs) and not any(map(_has_minutes, times))
    places = min(len(set(zip(*(c.cells for c in side), strict=True))) for side in (start, end))
    return is_distinct and 2 * places <= len(pairs)


def counts_by_mode(pool: Pool, times: list[Column], tabulated: bool) -> list[Column]:
    """Numeric columns with names such as `bike` or `taxi`, which are counts and not user ids."""
    if times and not tabulated:
        return []
    users = [c for c in pool.free if names.rank("user", c.name)]
    one_word = [c for c in users if "_" not in names.plain(c.name)]
    return [c for c in one_word if is_quantity(c) and not re.search("id$|name$", c.name.lower())]


def count_or_weight(
    pool: Pool, user: Column | None, times: list[Column], tabulated: bool
) -> tuple[Column | None, Column | None]:
    """Find the count column and the survey weight column. At most one of them is returned.

    A count of 30 stands for 30 people, whereas a weight of 30 scales the trip of one person.
    """
    if {"count", "weight"} <= pool.chosen.keys():
        pool.refuse("Choose a number of trips or a survey weight, but not both.")
    numbers = [c for c in pool.free if is_quantity(c) or names.is_count(c.name)]
    has_count = any(names.is_count(c.name) for c in numbers)
    is_periodic = not any(map(_has_minutes, times))
    # A person's row at a precise time is one trip, whatever its other columns are called.
    may_count = "count" in pool.chosen or not (user and times) or (has_count and is_periodic)
    is_counted = "count" in pool.chosen or (
        may_count and has_count and "count" not in pool.declined
    )
    if weight := pool.take_named("weight", [] if is_counted else numbers):
        return None, weight
    may_weigh = "weight" not in pool.declined
    if may_count:
        unsure = pool.best_named("count", numbers)
        # In a table of timed trips, a total is as likely to be the fare.
        is_clear = len(unsure) == 1 and (names.is_count(unsure[0].name) or not times)
        # Rows without precise times nearly always have a count, whatever it is called.
        if not unsure and is_periodic:
            unsure = [c for c in numbers if _may_be_count(c, tabulated)]
        if unsure and not is_clear and not pool.is_settled("count"):
            pool.ask("count", unsure, "one trip a row")
        count = pool.take_named("count", numbers)
        return (None, count) if count and may_weigh and _is_weight(count, user) else (count, None)
    unsure = [c for c in numbers if names.may_be_weight(c.name) and not names.is_measure(c.name)]
    if may_weigh and unsure:
        question = f"{either(unsure)} could be a survey's weight, or the weight of a cargo."
        pool.ask("weight", unsure, "one trip a row", question)
    return None, None


def _may_be_count(column: Column, tabulated: bool) -> bool:
    """Whether a column could be the count. Ids cannot, nor can the measures of single trips."""
    name = column.name
    if names.is_key(name) or column.is_index:
        return False
    return tabulated or names.is_load(name) or not (names.is_place(name) or names.is_measure(name))


def _is_weight(column: Column, user: Column | None) -> bool:
    """Whether a supposed count is really a survey weight.

    The name `weight` is not enough by itself, because edge lists use it for counts.
    """
    marked = [value for value in column.values if "." in value or "," in value]
    is_fractional = bool((column.numbers % 1 > 0).any()) and not all(map(GROUPED.fullmatch, marked))
    signs = [names.plain(column.name) == "weight", is_fractional, user is not None]
    return names.fits("weight", column.name) or sum(signs) >= 2


def _has_minutes(time: Column) -> bool:
    """Whether the times are more precise than the hour, so that rows are not periodic totals."""
    epochs = time.numbers[time.numbers > 1e8]
    return any(map(MINUTES.search, time.values)) or bool((epochs % 1800).any())
