"""The Show how sure switch: bootstrap confidence intervals, from refits in the background."""

from collections.abc import Callable

import pandas as pd

from dashboard.state import session
from dashboard.widgets import controls, fitting
from mobility_core import Dataset, Model
from mobility_core.analysis import LEVEL, RESAMPLES


def offer(method: str = f"by refitting on {RESAMPLES} resamples of the people") -> None:
    controls.toggle("Show how sure", "sure", f"Gives {LEVEL:.0%} ranges, {method}.")


def if_wanted(data: Dataset, name: str) -> Model | None:
    """The model with its bootstrap refits, if the switch is on and they are done."""
    return fitting.final(data, name, resamples=RESAMPLES) if session.choices().sure else None


def column(table: pd.DataFrame, spell: Callable[[float], str]) -> dict[str, list[str]]:
    """A column of `low` to `high` for a ranked list, or no column if the table lacks them."""
    if "low" not in table:
        return {}
    ends = zip(table["low"], table["high"], strict=True)
    return {f"{LEVEL:.0%} range": [f"{spell(low)}–{spell(high)}" for low, high in ends]}
