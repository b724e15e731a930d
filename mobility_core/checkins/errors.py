"""Input errors that the user can resolve by answering a question or choosing a column."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from mobility_core.checkins.options import as_flags
from mobility_core.errors import InputError


class Answer(NamedTuple):
    """One way to read a file, and the fields of `ReadOptions` that choose it."""

    label: str
    options: dict[str, Any]


class AmbiguousError(InputError):
    """The file can be read in several ways. Read it again with the options of one of `answers`."""

    def __init__(self, question: str, answers: Sequence[Answer] = ()) -> None:
        self.question, self.answers = question, list(answers)
        ways = (f"{each.label} ({shlex.join(as_flags(each.options))})" for each in answers)
        InputError.__init__(self, f"{question} Choose {' or '.join(ways)}.")


class ColumnError(InputError):
    """The columns could not be recognised or do not fit. `found` lists the file's columns."""

    def __init__(self, message: str, found: Sequence[str] = ()) -> None:
        self.found = list(found)
        super().__init__(f"{message} Columns found: {', '.join(found)}." if found else message)


class NoPositionError(ColumnError):
    """No columns hold coordinates. The rows may name places that a zones file lists."""


class UnmatchedIdsError(ColumnError):
    """No column holds the ids of the zones that were given."""


class AmbiguousColumnError(AmbiguousError, ColumnError):
    """Several columns could have one role."""

    def __init__(self, question: str, answers: Sequence[Answer], found: Sequence[str]) -> None:
        self.found = list(found)
        super().__init__(question, answers)


class DateOrderError(AmbiguousError):
    """The dates do not settle whether the day, the month or the year comes first."""
