"""The kinds of change that a scenario can hold. Each checks its own numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from mobility_core.errors import InputError

MOST_ADDED = 10**15


def _check(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {value}.")


@dataclass(frozen=True)
class ZoneChange:
    zone: str


@dataclass(frozen=True)
class Addition(ZoneChange):
    homes: float
    jobs: float

    def __post_init__(self) -> None:
        for amount in (self.homes, self.jobs):
            _check(f"The homes and jobs of {self.zone}", amount, -MOST_ADDED, MOST_ADDED)

    def __str__(self) -> str:
        amounts = {"homes": self.homes, "jobs": self.jobs}
        listed = ", ".join(f"{n:+,.0f} {name}" for name, n in amounts.items() if n)
        return f"{self.zone}: {listed or 'nothing added'}"


@dataclass(frozen=True)
class NewZone(Addition):
    lat: float
    lon: float
    from_neighbours: float = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("The share that is taken from neighbours", self.from_neighbours, 0, 1)
        if not (abs(self.lat) <= 90 and abs(self.lon) <= 180 and self.zone):
            raise InputError("A new zone needs a name, and a latitude and longitude in degrees.")

    def __str__(self) -> str:
        taken = f", {self.from_neighbours:.0%} from its neighbours" if self.from_neighbours else ""
        return f"New zone {super().__str__()}{taken}"


class HomesRemoval(ZoneChange):
    def __str__(self) -> str:
        return f"{self.zone}: no homes"


class DeparturesMove(ZoneChange):
    def __str__(self) -> str:
        return f"{self.zone}: its trips start nearby"


@dataclass(frozen=True)
class PullChange(ZoneChange):
    factor: float

    def __post_init__(self) -> None:
        _check("The factor on a place's pull", self.factor, 0.001, 1000)

    def __str__(self) -> str:
        return f"{self.zone}: pull × {self.factor:g}"


@dataclass(frozen=True)
class Closure(ZoneChange):
    stay_home: float = 0

    def __post_init__(self) -> None:
        _check("The share that stays home", self.stay_home, 0, 1)

    def __str__(self) -> str:
        staying = f", and {self.stay_home:.0%} stay home" if self.stay_home else ""
        return f"{self.zone}: closed{staying}"


class CategoryClosure(Closure):
    """Its `zone` is the name of a category."""

    def __str__(self) -> str:
        return f"Every {super().__str__()}"


@dataclass(frozen=True)
class CostChange:
    first: Sequence[str]  # an area with no zones is everywhere
    second: Sequence[str]
    factor: float

    def __post_init__(self) -> None:
        _check("The factor on costs", self.factor, 0.01, 100)
        for end in ("first", "second"):
            area = getattr(self, end)
            object.__setattr__(self, end, tuple(map(str, [area] if type(area) is str else area)))

    def __str__(self) -> str:
        ends = " and ".join(", ".join(area) or "anywhere" for area in (self.first, self.second))
        where = f"between {ends}" if self.first or self.second else "everywhere"
        return f"Costs × {self.factor:g} {where}"


@dataclass(frozen=True)
class CostMatrix:
    path: str
    settings: Mapping[str, str] = field(hash=False)

    def __str__(self) -> str:
        return f"Costs from {PurePath(self.path).name}"


Change = ZoneChange | CostChange | CostMatrix
KINDS: dict[str, type[Change]] = {  # as saved scenarios call them
    "add": Addition,
    "new zone": NewZone,
    "remove homes": HomesRemoval,
    "move departures": DeparturesMove,
    "pull": PullChange,
    "close": Closure,
    "close category": CategoryClosure,
    "costs": CostChange,
    "cost matrix": CostMatrix,
}
