"""The columns of a file, as they are handed out to roles."""

from copy import copy
from typing import NoReturn

from mobility_core.checkins import names
from mobility_core.checkins.errors import ColumnError
from mobility_core.checkins.options import ROLES, ReadOptions
from mobility_core.checkins.sample import Column


class Pool:
    """The columns that have no role yet, and those that the options name."""

    def __init__(self, columns: list[Column], options: ReadOptions) -> None:
        self.all = columns
        self.has_header = any(column.named for column in columns)
        self.free = [column for column in columns if column.values or column.named]
        self.declined = {role for role in ROLES if getattr(options, role) == ""}
        self.chosen: dict[str, Column] = {}
        for role in ROLES:
            if name := getattr(options, role):
                self.chosen[role] = self.take(self._find(name))

    def set_aside_ends(self) -> "Pool | None":
        """If rows are trips, move the columns about their far ends to a pool of their own."""
        latitudes = [c for c in self.free if names.rank("lat", c.name) is not None]
        far = [c for c in latitudes if names.is_trip_end(c.name)]
        has_start = "lat" in self.chosen or len(far) < len(latitudes)
        insisted = self.chosen.keys() & {"end_lat", "end_lon"}
        if not (insisted or (far and has_start)):
            return None
        ends = copy(self)
        ends.free = [self.take(c) for c in list(self.free) if names.is_trip_end(c.name)]
        if not insisted and self.declined & {"end_lat", "end_lon"}:
            return None
        ends.chosen = {r[4:]: c for r, c in self.chosen.items() if r.startswith("end_")}
        ends.declined = {role[4:] for role in self.declined if role.startswith("end_")}
        return ends

    def _find(self, name: str) -> Column:
        matches = [c for c in self.all if c.name == name]
        matches += [c for c in self.all if c.name.casefold() == name.strip().casefold()]
        if not matches:
            self.refuse(f"There is no column called '{name}'. Choose another.")
        if matches[0] not in self.free:
            self.refuse(f"The column '{name}' is empty or was chosen twice. Choose another.")
        return matches[0]

    def refuse(self, message: str) -> NoReturn:
        raise ColumnError(message, [column.name for column in self.all])

    def take(self, column: Column) -> Column:
        self.free.remove(column)
        return column

    def matching(self, pattern: str) -> list[Column]:
        return [column for column in self.free if column.looks_like(pattern)]

    def best_named(self, role: str, among: list[Column] | None = None) -> list[Column]:
        """The columns that tie for the name that fits a role best."""
        ranks = {c: names.rank(role, c.name) for c in (self.free if among is None else among)}
        best = min((rank for rank in ranks.values() if rank is not None), default=-1)
        return [column for column, rank in ranks.items() if rank == best]

    def take_named(self, role: str, among: list[Column] | None = None) -> Column | None:
        return self.take_first(role, self.best_named(role, among))

    def take_first(self, role: str, candidates: list[Column]) -> Column | None:
        """What the options say of a role or, if nothing, the first candidate that is free."""
        if role in self.chosen or role in self.declined:
            return self.chosen.get(role)
        return next((self.take(column) for column in candidates if column in self.free), None)

    def take_only(self, what: str, candidates: list[Column], hint: str = "") -> Column:
        if len(candidates) > 1:
            self.refuse(
                f"The {what} could be in {either(candidates)}. Choose the {what} column{hint}."
            )
        return self.take(candidates[0])


def either(columns: list[Column]) -> str:
    return " or ".join(f"'{column.name}'" for column in columns)
