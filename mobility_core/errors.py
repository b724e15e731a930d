"""The errors that are the user's to fix, as opposed to bugs."""

from numbers import Integral


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and the remedy.

    Messages may quote the user's own text, so show them as plain text, never as markup.
    """


class UndefinedClassError(InputError):
    """The file is of a user's own model, whose class this process has not defined."""


def check_whole_number(what: str, value: object, lowest: int, highest: int) -> None:
    """Raise InputError unless `value` is in that range. `what` starts the message."""
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise InputError(
            f"{what} must be a whole number from {lowest:,} to {highest:,}, not {value}."
        )
