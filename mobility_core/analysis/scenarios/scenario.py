"""A scenario: what is built, closed or made quicker."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from mobility_core.analysis.scenarios import changes as kinds
from mobility_core.errors import InputError
from mobility_core.overwriting import protect
from mobility_core.storage import atomic_write

FORMAT_VERSION = 2

T = TypeVar("T")


@dataclass(frozen=True)
class Scenario:
    """Changes to try with `forecast`. Each method returns a new scenario with one change more.

    A home sends one trip and a job draws one, as in a table of commuters. For other trips, give
    the numbers of trips that start and end there. A zone is given by its id or name, as text.

    Attributes:
        free_arrivals: Whether costs may change how many trips a zone draws. For trips with no ids
            of people, such as commutes, they otherwise change only who goes where.
        habits: Whether simulated people decide where a closed place's visitors go.
    """

    name: str = "Scenario"
    changes: tuple[kinds.Change, ...] = ()
    free_arrivals: bool = False
    habits: bool = False

    def add(self, zone: str, homes: float = 0, jobs: float = 0) -> Self:
        """Add homes or jobs to a zone. Negative numbers take them away."""
        return self._with(kinds.Addition(_zone_id(zone), _number(homes), _number(jobs)))

    def new_zone(
        self,
        name: str,
        lat: float,
        lon: float,
        homes: float = 0,
        jobs: float = 0,
        from_neighbours: float = 0,
    ) -> Self:
        """Add a zone. The share `from_neighbours` of its trips are not new, but taken from them."""
        numbers = map(_number, (homes, jobs, lat, lon, from_neighbours))
        return self._with(kinds.NewZone(str(name), *numbers))

    def remove_homes(self, zone: str) -> Self:
        """The zone sends no trips."""
        return self._with(kinds.HomesRemoval(_zone_id(zone)))

    def move_departures(self, zone: str) -> Self:
        """The zone's trips start from the nearest open ones instead, as when a station closes."""
        return self._with(kinds.DeparturesMove(_zone_id(zone)))

    def scale_pull(self, zone: str, factor: float) -> Self:
        """At 2, the zone is twice as likely a destination against any other."""
        return self._with(kinds.PullChange(_zone_id(zone), _number(factor)))

    def close(self, zone: str, stay_home: float = 0) -> Self:
        """The zone's visitors go elsewhere, except for the share that would rather `stay_home`."""
        return self._with(kinds.Closure(_zone_id(zone), _number(stay_home)))

    def close_category(self, name: str, stay_home: float = 0) -> Self:
        """Like `close`, for each zone's visits to one category of place, such as "Bar"."""
        return self._with(kinds.CategoryClosure(str(name), _number(stay_home)))

    def scale_costs(self, first: Iterable[str], second: Iterable[str], factor: float) -> Self:
        """Multiply the costs between two areas, both ways: 0.7 is 30% quicker.

        An area is a list of zones, in which "column=value" stands for all such zones. An
        empty list is everywhere.
        """
        return self._with(kinds.CostChange(_area(first), _area(second), _number(factor)))

    def with_costs(self, path: str | os.PathLike[str], **settings: str) -> Self:
        """Take the future costs from a file, read with `settings` such as `cost="minutes"`.

        A pair that it leaves out keeps its cost, unless the file gives the way back and the two
        cost the same today.
        """
        return self._with(kinds.CostMatrix(str(Path(path).absolute()), settings))

    def _with(self, change: kinds.Change) -> Self:
        return replace(self, changes=(*self.changes, change))

    def of_kind(self, kind: type[T]) -> list[T]:
        return [each for each in self.changes if isinstance(each, kind)]

    def to_json(self, spell: Callable[[str], str] = os.path.basename) -> str:
        """A file of costs is given by its name, or as `spell` writes its path."""
        names = {kind: name for name, kind in kinds.KINDS.items()}
        changes = [{"kind": names[type(each)], **asdict(each)} for each in self.changes]
        changes = [
            each | {"path": spell(each["path"])} if "path" in each else each for each in changes
        ]
        document = {"format": FORMAT_VERSION, **vars(self), "changes": changes}
        return json.dumps(document, indent=2, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes, find: Callable[[str], Path] = Path) -> Self:
        """`find` gives the path of a file of costs that the text names."""
        try:
            document = json.loads(text)
            if (version := document.pop("format")) not in (1, FORMAT_VERSION):
                raise InputError("This scenario was saved by a newer release. Upgrade to open it.")
            changes = tuple(_changes(document["changes"], version, find))
            switches = (document.get(each) is True for each in ("free_arrivals", "habits"))
            return cls(str(document["name"]), changes, *switches)
        except InputError:
            raise
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise InputError(f"This is not a saved scenario, or is damaged: {error}.") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a small JSON file. It holds zones' ids, and the relative path of any costs."""
        folder = Path(path).absolute().parent
        text = self.to_json(lambda costs: Path(os.path.relpath(costs, folder)).as_posix())
        with atomic_write(Path(path), "scenario") as partial:
            partial.write_text(text, "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file that `save` wrote."""
        try:
            scenario = cls.from_json(Path(path).read_bytes(), Path(path).parent.joinpath)
        except OSError as error:
            raise InputError(f"Cannot open the scenario {path}: {error.strerror}.") from error
        protect(Path(path), "scenario")
        return scenario


def _changes(
    saved: list[dict[str, Any]], version: int, find: Callable[[str], Path]
) -> Iterator[kinds.Change]:
    for each in saved:
        kind = kinds.KINDS[each.pop("kind")]
        if "zone" in each:
            each["zone"] = str(each["zone"])
        if "path" in each:
            each.update(path=os.path.abspath(find(each["path"])), settings=dict(each["settings"]))  # noqa: PTH100
        yield kind(**each)
        if version == 1 and kind is kinds.Closure:  # There, a closed zone sent no trips either.
            yield kinds.HomesRemoval(each["zone"])


def _zone_id(zone: object) -> str:
    """A number could be an id or a row of a table, and a wrong guess would change another zone."""
    if not isinstance(zone, str):
        raise InputError(
            f"Give a zone's id as text, not as {zone}. If that is the id, write '{zone}'. If it is "
            "the number of a row, give that row's `cell` or `place`."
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
