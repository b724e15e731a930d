import pandas as pd
import pytest

from mobility_core import InputError
from mobility_core.durations import seconds_until

NOW = pd.Timestamp("2024-04-10 18:20")  # a Wednesday


@pytest.mark.parametrize(
    ("text", "then"),
    [
        ("in an hour", "04-10 19:20"),
        ("In half an hour", "04-10 18:50"),
        ("2h", "04-10 20:20"),
        ("in a week", "04-17 18:20"),
        (" Tomorrow  at 9 ", "04-11 09:00"),
        ("tomorrow", "04-11 18:20"),
        ("today at 9pm", "04-10 21:00"),
        ("at 18:30", "04-10 18:30"),
        ("9", "04-11 09:00"),
        ("12 am", "04-11 00:00"),
        ("at noon", "04-11 12:00"),
        ("Saturday at 10.15pm", "04-13 22:15"),
        ("on wednesday at 8", "04-17 08:00"),
        ("Monday", "04-15 18:20"),
    ],
)
def test_a_time_to_come_is_read_as_people_say_it(text, then):
    seconds = seconds_until(text, NOW.timestamp())
    assert f"{NOW + pd.Timedelta(seconds=seconds):%m-%d %H:%M}" == then


@pytest.mark.parametrize(
    "text", ["", "at", "soon", "at 25", "9:75", "today at 9", "in 0 min", "in 9999999999 weeks"]
)
def test_what_is_no_time_to_come_is_refused(text):
    with pytest.raises(InputError, match=f"'{text}' is not"):
        seconds_until(text, NOW.timestamp())


def test_tonight_is_after_noon():
    assert seconds_until("tonight at 8", now_s=12 * 3600) == 8 * 3600
