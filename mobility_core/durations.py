"""Durations as people write and read them."""

import re

from mobility_core.errors import InputError

MINUTE, HOUR, DAY = 60, 3600, 86400

_SPELLINGS = {
    1: "s sec secs second seconds",
    MINUTE: "m min mins minute minutes",
    HOUR: "h hr hrs hour hours",
    DAY: "d day days",
    7 * DAY: "w week weeks",
}
_SECONDS = {word: size for size, words in _SPELLINGS.items() for word in words.split()}
_PART = r"(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*"


def parse_duration(text: str) -> float:
    """Seconds in "90min", "2 hours" or "1h30m". A bare number is refused: it has no unit."""
    typed = text.strip().lower()
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART})+", typed) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise InputError(f"'{text}' is not a duration. Write one like 30min, 2h or 7d.")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def natural_unit(seconds: float) -> tuple[int, str]:
    """The largest unit that `seconds` fills: its size in seconds, and its symbol."""
    units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")]
    return next((unit for unit in units if seconds >= unit[0]), (1, "s"))


def format_duration(seconds: float) -> str:
    size, symbol = natural_unit(seconds)
    return f"{round(seconds / size, 1):g} {symbol}"
