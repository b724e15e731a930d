"""The roles of a table's columns, and the pool of columns that have no role yet."""

from copy import copy
from types import SimpleNamespace
from typing import NoReturn

from mobility_core.checkins import names
from mobility_core.checkins.errors import Answer
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sample import Column, Table
from mobility_core.checkins.schema import ROLES, SCHEMA

MOST_ANSWERS = 8


class Roles(SimpleNamespace):
    """The `Column` of each of `ROLES`, or None.

    `date` is set when `time` holds only the time of day, and `end_lat` when rows are trips.
    """

    def names(self) -> dict[str, str]:
        return {role: column.name for role in ROLES if (column := getattr(self, role))}

    def saved(self) -> list[str]:
        """The optional columns of the saved table that these roles fill."""
        saved = [name for role in self.names() if (name := SCHEMA[role]["saved_as"])]
        return [*saved, "validation"] if self.split else saved


class Pool:
    """The columns with no role yet (`free`), and those that the options name (`chosen`).

    `declined` holds the roles for which the options say that there is no column.
    """

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options, self.refuse = table, options, table.refuse
        self.prefix = ""  # "end_" in the pool for the destination of a trip
        given = {role: getattr(options, role) for role in ROLES}
        if not table.get(given["split"] or ""):  # It may be a date, or a column of the zones.
            del given["split"]
        self.declined = {role for role, name in given.items() if name == ""}
        self.chosen = {role: table.find(name) for role, name in given.items() if name}
        self.free = [column for column in table.columns if column.values or column.named]
        for column in self.chosen.values():
            if column not in self.free:
                self.refuse(
                    f"The column '{column.name}' is empty or was chosen twice. Choose another."
                )
            self.take(column)

    def set_aside_ends(self) -> "Pool | None":
        """If rows are trips, move the columns about their destinations to a new pool."""
        latitudes = [c for c in self.free if names.fits("lat", c.name)]
        far = [c for c in latitudes if names.is_trip_end(c.name)]
        has_start = "lat" in self.chosen or len(far) < len(latitudes)
        is_chosen = self.chosen.keys() & {"end_lat", "end_lon"}
        if not (is_chosen or (far and has_start)):
            return None
        ends = copy(self)
        ends.free = [self.take(c) for c in list(self.free) if names.is_trip_end(c.name)]
        if not is_chosen and self.declined & {"end_lat", "end_lon"}:
            return None
        ends.prefix = "end_"
        ends.chosen = {r[4:]: c for r, c in self.chosen.items() if r.startswith("end_")}
        ends.declined = {role[4:] for role in self.declined if role.startswith("end_")}
        return ends

    def ask(self, role: str, among: list[Column], none: str = "", question: str = "") -> NoReturn:
        """Ask which column has a role. `none` labels the answer that no column has it."""
        option = self.prefix + role
        what = "user" if role == "user" else ROLES[option].lower()
        answers = [Answer(f"'{c.name}'", {option: c.name}) for c in among[:MOST_ANSWERS]]
        if none:
            answers.append(Answer(none, {option: ""}))
        self.table.ask(question or f"The {what} could be in {either(among)}.", answers)

    def is_settled(self, role: str) -> bool:
        return role in self.chosen or role in self.declined

    def take(self, column: Column) -> Column:
        self.free.remove(column)
        return column

    def matching(self, pattern: str) -> list[Column]:
        return [column for column in self.free if column.looks_like(pattern)]

    def best_named(self, role: str, among: list[Column] | None = None) -> list[Column]:
        """The columns whose names fit a role best. There are several if they tie."""
        ranks = {c: names.rank(role, c.name) for c in (self.free if among is None else among)}
        best = min((rank for rank in ranks.values() if rank is not None), default=-1)
        return [column for column, rank in ranks.items() if rank == best]

    def take_named(self, role: str, among: list[Column] | None = None) -> Column | None:
        return self.take_first(role, self.best_named(role, among))

    def take_first(self, role: str, candidates: list[Column]) -> Column | None:
        """Take the first free candidate for a role, unless the options settle that role."""
        if self.is_settled(role):
            return self.chosen.get(role)
        return next((self.take(column) for column in candidates if column in self.free), None)

    def take_only(self, role: str, candidates: list[Column]) -> Column:
        """Take the only candidate for a role, or ask if there are several."""
        if len(candidates) > 1:
            self.ask(role, candidates)
        return self.take(candidates[0])


def either(columns: list[Column]) -> str:
    return " or ".join(f"'{column.name}'" for column in columns)
