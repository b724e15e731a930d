"""What a user can say about a file, where recognition is not enough."""

from dataclasses import dataclass
from typing import Literal, get_args

from mobility_core.errors import InputError

Legs = Literal["passenger", "empty", "both"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves a choice to recognition.

    Attributes:
        user, time, lat, lon: Column names; without a header, "column 1", "column 2" and so on.
            An empty `user` says that all rows belong to one traveller.
        day_first: Whether 03/04/2012 is in April (True) or in March (False).
        timezone: The zone of times that state none: "local", "UTC" or an IANA name.
        legs: Which legs between taxi pick-ups and drop-offs count as transitions.
        clean: False keeps duplicates, (0, 0), strays and impossible jumps.
    """

    user: str | None = None
    time: str | None = None
    lat: str | None = None
    lon: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    legs: Legs = "passenger"
    clean: bool = True

    def __post_init__(self) -> None:
        if self.legs not in get_args(Legs):
            raise InputError(f"Legs must be passenger, empty or both, not '{self.legs}'.")
