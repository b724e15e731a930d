"""Whether a row of two ends is one trip, a count of trips, or a survey's weighted trip."""

import re

from mobility_core.checkins import names
from mobility_core.checkins.pool import Pool, Roles, either
from mobility_core.checkins.quantities import is_quantity
from mobility_core.checkins.sample import Column

GROUPED = r"\d{1,3}([.,]\d{3})*"  # 1,200 may be whole
MINUTES = re.compile(r":(?!00)\d\d")


def is_tabulated(roles: Roles, times: list[Column]) -> bool:
    """Whether places recur but no pair of them does, in one period, as in a table of counts."""
    start, end = [roles.lat, roles.lon], [roles.end_lat, roles.end_lon]
    pairs = list(zip(*(column.cells for column in [*start, *end, *times]), strict=True))
    is_distinct = len(set(pairs)) == len(pairs) and not any(map(_has_minutes, times))
    places = min(len(set(zip(*(c.cells for c in side), strict=True))) for side in (start, end))
    return is_distinct and 2 * places <= len(pairs)


def tallies(pool: Pool, times: list[Column], tabulated: bool) -> list[Column]:
    """Numbers under a bare name such as `bike` or `taxi`, which count trips and name no one."""
    if times and not tabulated:
        return []
    bare = [c for c in pool.free if names.rank("user", c.name) and "_" not in names.plain(c.name)]
    return [c for c in bare if is_quantity(c) and not re.search("id$|name$", c.name.lower())]


def count_or_weight(
    pool: Pool, user: Column | None, times: list[Column], tabulated: bool
) -> tuple[Column | None, Column | None]:
    """The count, which stands for that many people, or the weight, which stands for one."""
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
        is_plain = len(unsure) == 1 and (names.is_count(unsure[0].name) or not times)
        if not unsure and is_periodic:  # Such pairs are nearly always counted, under some name.
            unsure = [c for c in numbers if _may_be_count(c, tabulated)]
        if unsure and not is_plain and not pool.is_settled("count"):
            pool.ask("count", unsure, "one trip a row")
        count = pool.take_named("count", numbers)
        return (None, count) if count and may_weigh and _is_weight(count, user) else (count, None)
    unsure = [c for c in numbers if names.may_be_weight(c.name) and not names.is_measure(c.name)]
    if may_weigh and unsure:
        question = f"{either(unsure)} could be a survey's weight, or that of a load."
        pool.ask("weight", unsure, "one trip a row", question)
    return None, None


def _may_be_count(column: Column, tabulated: bool) -> bool:
    """In a table of pairs, anything but an id may be. Rows of single trips have measures too."""
    name = column.name
    if names.is_key(name) or column.is_index:
        return False
    return tabulated or names.is_load(name) or not (names.is_place(name) or names.is_measure(name))


def _is_weight(column: Column, user: Column | None) -> bool:
    """Whether what was taken for a count is plainly not one. Networks call a count `weight` too."""
    is_fractional = bool((column.numbers % 1 > 0).any()) and not column.looks_like(GROUPED)
    signs = [names.plain(column.name) == "weight", is_fractional, user is not None]
    return names.fits("weight", column.name) or sum(signs) >= 2


def _has_minutes(time: Column) -> bool:
    epochs = time.numbers[time.numbers > 1e8]
    return any(map(MINUTES.search, time.values)) or bool((epochs % 1800).any())
