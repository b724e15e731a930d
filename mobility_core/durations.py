"""Durations, and times to come, as people write and read them."""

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
# From the first day of 1970.
_WEEKDAYS = ("thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday")
_IN_FIGURES = {"half an hour": "30 min", "an?": "1", "noon": "12:00", "midnight": "0:00"}
_MOMENT = re.compile(
    rf"(?:on )?(?P<day>today|tomorrow|{'|'.join(_WEEKDAYS)})? ?(?:at )?"
    r"(?:(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>am|pm)?)?"
)


def parse_duration(text: str) -> float:
    """Seconds in "90min", "2 hours" or "1h30m". A bare number is refused: it has no unit."""
    typed = text.strip().lower()
    parts = re.findall(_PART, typed) if re.fullmatch(f"(?:{_PART})+", typed) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise InputError(f"'{text}' is not a duration. Write one like 30min, 2h or 7d.")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if seconds > 366_000 * DAY:
        raise InputError(f"'{text}' is over a thousand years. Write a duration like 2h or 7d.")
    return seconds


def seconds_until(text: str, now_s: float) -> float:
    """Until "in an hour", "at 18:30" or "tomorrow at 9", from a local time in seconds since 1970.

    A time of day, or a day of the week, is the next such one. Hours run to 23 without am or pm.
    """
    typed = " ".join(text.lower().split())
    typed = re.sub(r"^tonight(.*?)(?: ?pm)?$", r"today\1 pm", typed)
    for words, figures in _IN_FIGURES.items():
        typed = re.sub(rf"\b{words}\b", figures, typed)
    if (moment := _MOMENT.fullmatch(typed)) and (moment["day"] or moment["hour"]):
        seconds = _seconds_until_moment(moment, now_s)
    else:
        try:
            seconds = parse_duration(typed.removeprefix("in "))
        except InputError:
            raise InputError(
                f"'{text}' is not a time. Write one like 'in 2 hours' or 'tomorrow at 9'."
            ) from None
    if not 0 < seconds <= 366 * DAY:
        raise InputError(f"'{text}' is not in the year to come. Choose another time.")
    return seconds


def _seconds_until_moment(moment: re.Match[str], now_s: float) -> float:
    day, seconds = moment["day"], 0.0
    if moment["hour"]:
        hour = int(moment["hour"])
        if moment["half"]:
            hour = hour % 12 + (12 if moment["half"] == "pm" else 0)
        seconds = hour * HOUR + int(moment["minute"] or 0) * MINUTE - now_s % DAY
    if day in ("today", "tomorrow"):
        return seconds + (DAY if day == "tomorrow" else 0)
    if day is None:
        return seconds % DAY or DAY
    return (seconds + (_WEEKDAYS.index(day) - now_s // DAY) * DAY) % (7 * DAY) or 7 * DAY


def natural_unit(seconds: float) -> tuple[int, str]:
    """The largest unit that `seconds` fills: its size in seconds, and its symbol."""
    units = [(DAY, "d"), (HOUR, "h"), (MINUTE, "min")]
    return next((unit for unit in units if seconds >= unit[0]), (1, "s"))


def format_duration(seconds: float) -> str:
    size, symbol = natural_unit(seconds)
    return f"{round(seconds / size, 1):g} {symbol}"
