"""Find the columns that hold the ids of people and of places."""

import re

import pandas as pd

from mobility_core.checkins import names, times
from mobility_core.checkins.errors import Answer
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.pool import MOST_ANSWERS, Pool, Roles, either
from mobility_core.checkins.sample import Column

PLACE_DEGREES = 0.003  # How far the rows of one station or venue may scatter.
APART_KM = 0.5  # Two rows of one time that are further apart cannot be one person.
TOTALS = (
    "totals per place, which do not say who went where. Give a row per visit, per trip or per "
    "pair of places."
)
ROUNDED_ID = r"\d[.,]\d+[eE]\+\d\d"
CODE = r"\d{5,}|(?=.*\d)(?=.*[a-z])[\w-]+"  # such as 30017, p4 or a hash
PERIOD = (
    r"\d\d?|(19|20)\d\d\D?.*|(part|batch|chunk|day|week|month|year)[\W_]?\d+|"
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*"
)
DATED_FILE = r"(.*/)?(19|20)\d\d[-_]?[01]\d[-_]?[0-3]\d[^/]*"


def named_user(pool: Pool, notes: list[str]) -> Column | None:
    """The user column that the options choose, or that the header names."""
    # A bare `id` that never repeats numbers the rows, not the people.
    ids = [c for c in pool.free if names.fits("user", c.name)]
    ids = [c for c in ids if c.repeats or len(c.cells) == 1 or names.plain(c.name) != "id"]
    if (user := pool.take_named("user", ids)) is None:
        return None
    home = next((c for c in pool.free if names.is_household(c.name)), None)
    if home and "user" not in pool.chosen:
        pairs = set(zip(user.cells, home.cells, strict=True))
        if len(pairs) > len(set(user.cells)):  # People are numbered within households.
            user = pool.table.find(f"{pool.take(home).name} + {user.name}")
    if others := [c for c in ids if c in pool.free]:
        notes.append(f"People are told apart by '{user.name}', not by {either(others)}.")
    if any(re.fullmatch(ROUNDED_ID, value) for value in user.values):
        notes.append(
            "Some ids were rounded by a spreadsheet, like 1.23E+17, so different people may share "
            "one. Export the ids as text."
        )
    return user


def first_column_user(pool: Pool) -> Column | None:
    """The first column, if the file has no header and that column could be the user."""
    first = pool.table.columns[0]
    is_plausible = first.repeats or len(first.cells) < 50 or len(pool.free) == 1
    return pool.take_first("user", [first] if is_plausible and not pool.table.has_header else [])


def unnamed_user(pool: Pool, roles: Roles, notes: list[str]) -> Column | None:
    """With no column named as the user, ask about the candidates or take a folder per person."""
    first = pool.table.columns[0]
    paths = [c for c in pool.free if c.name in names.PATH_COLUMNS]
    unsure = [
        c
        for c in pool.free
        if c.repeats and c not in paths and not names.is_place(c.name)
        if not names.is_part_of_track(c.name)
        if c is first or not c.named or names.is_id(c.name) or _is_like_user(c, roles)
    ]
    if len(paths) == 1 and paths[0].looks_like(DATED_FILE):
        paths = []
    if "user" not in pool.declined:
        if len(paths) > 1 and not unsure and not paths[0].looks_like(PERIOD):
            notes.append("Each folder was taken as one person.")
            return pool.take(paths[0])
        if unsure := unsure + paths:
            pool.ask("user", unsure, "one traveller")
    notes.append("There is no user column, so all rows are taken as one traveller.")
    return None


def _is_like_user(column: Column, roles: Roles) -> bool:
    """Whether the values of a column behave like the ids of people.

    Codes do if there are many, or if they alternate in time. Repeated words do, as they could be
    names, unless the heading is one such as `mode`. Other values must alternate in time, and each
    must keep to its own area or its own block of the file.
    """
    day = roles.date or roles.time
    rows = pd.DataFrame({"id": column.cells, "day": day.cells, "time": roles.time.cells})
    rows = rows.assign(north=roles.lat.numbers, east=roles.lon.numbers)
    timed = rows.sort_values(["day", "time"])
    changes_in_time = (timed.id != timed.id.shift())[1:].mean()
    changes_in_file = (rows.id != rows.id.shift())[1:].mean()
    own_step, any_step = (
        each[["north", "east"]].diff().abs().mean().sum() for each in (timed.groupby("id"), timed)
    )
    is_label = 2 * rows.id.nunique() <= len(rows) and not column.looks_like(r"-?\d+[.,]\d*[1-9]")
    is_quantity = names.is_measure(column.name) or times.numeric_unit(column) in times.EPOCH_UNITS
    is_code = column.looks_like(CODE) and not (is_quantity or times.holds_times(column))
    # A code or name that never moves belongs to a place.
    is_code = own_step > 0 and (is_code or names.plain(column.name).endswith("name"))
    alternates = is_label and changes_in_time > 1 / 3
    if is_code:
        return alternates or rows.id.nunique() >= 20
    is_word = column.looks_like(r"(?!(true|false|yes|no)$)[^\W\d]\D*")
    is_word = is_word and not (is_quantity or names.is_description(column.name))
    if is_word and is_label and own_step > 0 and len(set(column.values)) > 1:
        return True
    return alternates and (0 < own_step < any_step / 3 or changes_in_file < changes_in_time / 3)


def check_someone_moves(ledger: Ledger, pool: Pool, user: Column) -> None:
    """Ask for confirmation if no id ever moves, because the ids may be counters or sensors."""
    n_ids = len(set(user.values))
    if not 1 < n_ids <= len(user.values) / 10 or not pool.matching(r"\d+"):
        return
    if not ledger.has("FROM steps(fixes) WHERE lat != lat0 OR lon != lon0"):
        pool.table.ask(
            f"No '{user.name}' ever moves, so the rows look like {TOTALS}",
            [Answer("to read them as people all the same", {"user": user.name})],
        )


def check_one_place_at_a_time(ledger: Ledger, pool: Pool, user: Column | None, trips: bool) -> None:
    """Ask for the user column if a supposed person is often in several places at once."""
    unsure = [column for column in pool.free if column.repeats and len(set(column.values)) > 1]
    if user and not unsure:
        return
    query = f"""SELECT impossible OR hours = 0 AND beyond({APART_KM}, lat0, lon0, lat, lon) AS clash
                FROM steps(fixes) WHERE (lat != 0 OR lon != 0) AND (lat0 != 0 OR lon0 != 0)"""
    if trips:
        query = """SELECT since < lag(until) OVER (PARTITION BY user ORDER BY since, until) AS clash
                   FROM (SELECT DISTINCT user, min(time) AS since, max(time) AS until
                         FROM fixes GROUP BY user, line)"""
    clashes, steps = ledger.one(f"SELECT count(*) FILTER (clash), count(clash) FROM ({query})")
    if clashes <= max(steps / 3, 1):
        return
    if user:
        choices = [f"{column.name} + {user.name}" for column in unsure[:MOST_ANSWERS]]
        pool.table.ask(
            f"Each '{user.name}' is in several places at once, so it may be several people.",
            [Answer(f"'{name}'", {"user": name}) for name in [*choices, user.name]],
        )
    fault = "Taken as one traveller, the rows are in several places at once."
    if totals := [c for c in pool.free if names.is_total(c.name)]:
        pool.refuse(f"{fault} With {either(totals)}, they look like {TOTALS}")
    question = f"{fault} Unless they are totals per place, which column tells people apart?"
    pool.ask("user", unsure, "one traveller", question)


def find_place(pool: Pool, lat: Column, lon: Column) -> tuple[Column | None, Column | None]:
    """Find the columns of the place's id and name, in which each value has one position."""
    points = pd.DataFrame({"lat": lat.numbers, "lon": lon.numbers})

    def stays_put(column: Column, share: float) -> bool:
        known = points.set_axis(column.cells).dropna().drop("", errors="ignore")
        away = (known - known.groupby(level=0).transform("first")).abs().max(axis=1)
        again = away[away.index.duplicated()]
        is_filled = 2 * len(column.values) >= len(column.cells)
        return is_filled and (again < PLACE_DEGREES).sum() >= share * len(again)

    named = [c for c in pool.free if names.is_place(c.name)]
    named = [c for c in named if pool.options.by_place or stays_put(c, 0.5)]
    # If its column is not named as a place, an id must also be the only one at its position.
    least = max(0.9 * len(points.drop_duplicates()), 1)
    others = [c for c in pool.free if not c.named or names.is_id(c.name)]
    others = [c for c in others if c.repeats and c.name not in names.PATH_COLUMNS]
    others = [c for c in others if len(set(c.values)) > least and stays_put(c, 0.95)]
    ids = sorted(pool.best_named("place", named), key=lambda c: -len(set(c.values)))
    titles = pool.best_named("place_name", named)
    place = pool.take_first("place", ids or [c for c in others if c not in titles] or titles)
    if place and all(re.fullmatch(r"\d+\.0", value) for value in place.values):
        # pandas writes 7 as 7.0 if an id is missing.
        place.redefine(f"replace({place.sql}, '.0', '')")
    if place is None or (place in titles and "place_name" not in pool.chosen):
        return place, None
    titles = [c for c in pool.best_named("place_name") if c in named or stays_put(c, 0.5)]
    return place, pool.take_first("place_name", titles)
