"""A part of the calendar or of the day."""

import re
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, Self

from mobility_core.errors import InputError

_HOURS = r"(\d{1,2})(?::00)?h?-(\d{1,2})(?::00)?h?"
_DATE = r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
_BETWEEN = rf"(?<=\d)\s*(?:\.\.+|to|[-–])\s*(?={_DATE})"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*"
# Such as "29 October 2012", "22-26 Oct 2012" or "30 October to 2 November 2012".
_IN_WORDS = re.compile(rf"\b(?:(\d\d?)(?: {_MONTH})? ?(?:to|[-–]) ?)?(\d\d?) {_MONTH},? (\d{{4}})")


@dataclass(frozen=True)
class Slice:
    """Written as any of: "2012-04-01..2012-06-30 weekdays 6-10h". All times are local.

    A date may stand alone. Of two, both count. The hours run from the first up to the second, over
    midnight if need be.
    """

    dates: tuple[date, date] | None = None
    days: Literal["weekdays", "weekends"] | None = None
    hours: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        parsed = cls()
        text = _IN_WORDS.sub(_in_figures, text.lower())
        for word in re.sub(_BETWEEN, "..", text).replace(",", " ").split():
            try:
                parsed = parsed._with(word)
            except ValueError:
                raise InputError(
                    f"'{word}' does not fit in a slice, which takes one each of: a date or two in "
                    "order (2012-04-01..2012-06-30), weekdays or weekends, and hours (6-10h)."
                ) from None
        return parsed

    def _with(self, word: str) -> Self:
        if word in ("weekdays", "weekends") and not self.days:
            return replace(self, days="weekdays" if word == "weekdays" else "weekends")
        if (match := re.fullmatch(_HOURS, word)) and not self.hours:
            start, end = int(match[1]), int(match[2])
            if start != end and start < 24 and end <= 24:
                return replace(self, hours=(start, end))
        if re.fullmatch(rf"{_DATE}(\.\.{_DATE})?", word) and not self.dates:
            days = [date(*map(int, each)) for each in re.findall(_DATE, word)]
            if days[0] <= days[-1]:
                return replace(self, dates=(days[0], days[-1]))
        raise ValueError(word)

    def __str__(self) -> str:
        dates = self.dates and "..".join(map(str, dict.fromkeys(self.dates)))
        return " ".join(
            filter(None, [dates, self.days, self.hours and "{}-{}h".format(*self.hours)])
        )

    def condition(self, local_time: str) -> str:
        """SQL that is true if the timestamp `local_time` lies in the slice."""
        tests = ["true"]
        if self.dates:
            tests.append("{}::DATE BETWEEN '{}' AND '{}'".format(local_time, *self.dates))
        if self.days:
            tests.append(f"isodow({local_time}) {'<=' if self.days == 'weekdays' else '>'} 5")
        if self.hours:
            start, end = self.hours
            tests.append(f"(hour({local_time}) + 24 - {start}) % 24 < {(end - start) % 24 or 24}")
        return " AND ".join(tests)


def _in_figures(dates: re.Match[str]) -> str:
    first_day, first_month, day, month, year = dates.groups()
    ends = [(first_month or month, first_day), (month, day)] if first_day else [(month, day)]
    return "..".join(f"{year}-{_MONTHS.index(month) + 1}-{day}" for month, day in ends)
