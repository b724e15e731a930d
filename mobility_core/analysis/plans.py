"""A planner's scenario: what is built, closed or made quicker. It names zones by their ids."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from mobility_core.errors import InputError
from mobility_core.overwriting import protect
from mobility_core.storage import atomic_write

FORMAT_VERSION = 1
MOST_ADDED = 10**15


@dataclass(frozen=True)
class Addition:
    zone: str
    homes: float
    jobs: float

    def __post_init__(self) -> None:
        if not (abs(self.homes) <= MOST_ADDED and abs(self.jobs) <= MOST_ADDED):
            raise InputError(
                f"The homes and jobs of {self.zone} must be numbers, up to {MOST_ADDED:,}."
            )

    def __str__(self) -> str:
        amounts = {"homes": self.homes, "jobs": self.jobs}
        listed = ", ".join(f"{n:+,.0f} {name}" for name, n in amounts.items() if n)
        return f"{self.zone}: {listed or 'nothing added'}"


@dataclass(frozen=True)
class NewZone(Addition):
    lat: float
    lon: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (abs(self.lat) <= 90 and abs(self.lon) <= 180 and self.zone):
            raise InputError("A new zone needs a name, and a latitude and longitude in degrees.")

    def __str__(self) -> str:
        return f"New zone {super().__str__()}"


@dataclass(frozen=True)
class CostChange:
    first: Sequence[str]
    second: Sequence[str]
    factor: float

    def __post_init__(self) -> None:
        if not 0.01 <= self.factor <= 100:
            raise InputError(f"Costs can be multiplied by 0.01 to 100, not {self.factor}.")
        for end in ("first", "second"):
            area = getattr(self, end)
            if not len(zones := [area] if isinstance(area, str) else area):
                raise InputError("A change of costs needs a zone or more at each end.")
            object.__setattr__(self, end, tuple(map(str, zones)))

    def __str__(self) -> str:
        ends = " and ".join(", ".join(area) for area in (self.first, self.second))
        return f"Costs × {self.factor:g} between {ends}"


@dataclass(frozen=True)
class Closure:
    zone: str

    def __str__(self) -> str:
        return f"{self.zone}: closed"


Change = Addition | CostChange | Closure
KINDS: dict[str, Any] = {
    "add": Addition,
    "new zone": NewZone,
    "costs": CostChange,
    "close": Closure,
}


@dataclass(frozen=True)
class Scenario:
    """Changes to try with `forecast`. Each method returns a new scenario with one change more.

    A home sends one trip and a job draws one, as in a table of commuters. For other trips, give
    the numbers of trips that start and end there. A zone is given by its id, as text.
    """

    name: str = "Scenario"
    changes: tuple[Change, ...] = ()

    def add(self, zone: str, homes: float = 0, jobs: float = 0) -> Self:
        """Add homes or jobs to a zone. Negative numbers take them away."""
        return self._with(Addition(_zone_id(zone), _number(homes), _number(jobs)))

    def new_zone(
        self, name: str, lat: float, lon: float, homes: float = 0, jobs: float = 0
    ) -> Self:
        """Add a zone. It takes its region, and any costs but distance, from the nearest zone."""
        return self._with(NewZone(str(name), *map(_number, (homes, jobs, lat, lon))))

    def scale_costs(self, first: Sequence[str], second: Sequence[str], factor: float) -> Self:
        """Multiply the costs between two areas, both ways: 0.7 is 30% quicker.

        An area is a list of zones' ids, in which "column=value" stands for all such zones.
        """
        return self._with(CostChange(_area(first), _area(second), _number(factor)))

    def close(self, zone: str) -> Self:
        """Nobody goes to the zone, and it sends no trips."""
        return self._with(Closure(_zone_id(zone)))

    def _with(self, change: Change) -> Self:
        return replace(self, changes=(*self.changes, change))

    def to_json(self) -> str:
        kinds = {kind: name for name, kind in KINDS.items()}
        changes = [{"kind": kinds[type(each)], **asdict(each)} for each in self.changes]
        document = {"format": FORMAT_VERSION, "name": self.name, "changes": changes}
        return json.dumps(document, indent=2, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            document = json.loads(text)
            if document["format"] != FORMAT_VERSION:
                raise InputError("This scenario was saved by a newer release. Upgrade to open it.")
            changes = [
                KINDS[each.pop("kind")](
                    **each | ({"zone": str(each["zone"])} if "zone" in each else {})
                )
                for each in document["changes"]
            ]
            return cls(str(document["name"]), tuple(changes))
        except InputError:
            raise
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"This is not a saved scenario, or is damaged: {error}.") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a small JSON file, which holds nothing of the data but zones' ids."""
        with atomic_write(Path(path), "scenario") as partial:
            partial.write_text(self.to_json(), "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file that `save` wrote."""
        try:
            scenario = cls.from_json(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot open the scenario {path}: {error.strerror}.") from error
        protect(Path(path), "scenario")
        return scenario


def _zone_id(zone: object) -> str:
    """A number could be an id or a row of a table, and a wrong guess would change another zone."""
    if not isinstance(zone, str):
        raise InputError(
            f"Give a zone's id as text, not as {zone}. If that is the id, write '{zone}'. If it is "
            f"a cell's number, as from find_cell, write model.domain.cells.ids[{zone}]."
        )
    return str(zone)


def _area(zones: Iterable[str]) -> list[str]:
    is_one = isinstance(zones, str) or not isinstance(zones, Iterable)
    return [_zone_id(zones)] if is_one else [_zone_id(zone) for zone in zones]


def _number(value: float) -> float:
    try:
        return float(value)
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"'{value}' is not a usable number, such as 5000 or 0.7.") from None
