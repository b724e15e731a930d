"""The input errors that an interface can answer with a question."""

from collections.abc import Sequence

from mobility_core.errors import InputError


class ColumnError(InputError):
    """Choosing other columns may help. `found` lists the ones that the file has."""

    def __init__(self, message: str, found: Sequence[str] = ()) -> None:
        self.found = list(found)
        super().__init__(f"{message} Columns found: {', '.join(found)}." if found else message)


class DateOrderError(InputError):
    """The dates do not settle whether the day, the month or the year comes first."""
