"""The words for a file's rows, places and distances, so that trips are never called check-ins."""

from typing import NamedTuple

from mobility_core.dataset import Dataset
from mobility_core.space.hexagons import Hexagons
from mobility_core.space.zones import Zones


class Words(NamedTuple):
    visit: str  # a row at one place
    move: str  # from one place to the next
    movers: str  # who makes the moves
    gap: str  # the time that a move takes

    @property
    def visits(self) -> str:
        return f"{self.visit}s"

    @property
    def moves(self) -> str:
        return f"{self.move}s"


CHECKINS = Words("check-in", "move", "those who move", "Time until the next check-in")
STOPS = Words("stop", "move", "those who move", "Time until the next stop")
TRIPS = Words("trip end", "trip", "the trips that leave", "Length of the trip")


def words_for(data: Dataset) -> Words:
    return {"trips": TRIPS, "counts": TRIPS, "trace": STOPS}.get(data.checkins.shape, CHECKINS)


def places_of(data: Dataset) -> str:
    """What the cells are, such as "5,069 venues" or "310 squares about 500 m wide"."""
    cells, tiling = data.cells, data.cells.tiling
    if not isinstance(tiling, Zones):
        shape = "hexagon" if isinstance(tiling, Hexagons) else "square"
        return f"{counted(len(cells), shape)} about {kilometres(cells.size_km)} wide"
    if cells.has_areas or data.checkins.is_counts:
        return counted(len(cells), "zone")
    are_venues = data.is_by_place and not data.checkins.is_trips
    return counted(len(cells), "venue" if are_venues else "point")


def counted(number: float, noun: str) -> str:
    """Such as "1 trip", "1,200 trips" or "3 people"."""
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{number:,.0f} {noun if round(number) == 1 else plural}"


def kilometres(km: float) -> str:
    """A distance to two significant digits. Below one kilometre, it is given in metres."""
    rough = float(f"{km:.2g}")
    return f"{rough * 1000:g}\u00a0m" if rough < 1 else f"{rough:,g}\u00a0km"


def length(value: float, unit: str) -> str:
    """A distance, or a cost in the user's own `Domain.unit`, to two significant digits."""
    return kilometres(value) if unit == "km" else f"{float(f'{value:.2g}'):,g}\u00a0{unit}"


def rarer(border: float) -> str | None:
    """How much rarer trips across a region's border are, as in "40% rarer". None if under 10%."""
    return f"{min(1 - border, 0.99 if border else 1):.0%} rarer" if border < 0.9 else None
