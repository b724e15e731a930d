"""Asking when a person's next check-in is, which some models can use."""

import math

from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.widgets import binding, controls
from dashboard.widgets.histories import Day
from mobility_core import MODELS, InputError
from mobility_core.durations import seconds_until

REAL = "When they really went"
EXAMPLES = ("In 15 minutes", "In an hour", "In 4 hours", "Tomorrow at 9")


def ask(slot: DeltaGenerator, name: str, now_s: float, day: Day | None) -> float:
    """Returns the seconds from the local time `now_s` to the next check-in, or NaN if unknown."""
    offered = [REAL, *EXAMPLES] if day else [*EXAMPLES]
    text, usable = session.choices().when, MODELS[name].uses_elapsed
    if not usable or (text == REAL and not day):
        text = ""
    slot.selectbox(
        "When",
        [*offered, text] if text and text not in offered else offered,
        index=None,
        placeholder="When? Type “tomorrow at 9”…" if usable else f"{name} ignores the time",
        accept_new_options=True,
        disabled=not usable,
        label_visibility="collapsed",
        **binding.showing("when", text or None, lambda new: session.choose(when=new or "")),
    )
    if day and text == REAL:
        return day.gap_s
    try:
        return seconds_until(text, now_s) if text else math.nan
    except InputError as error:
        controls.caption(str(error))
        return math.nan
