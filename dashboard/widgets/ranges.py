"""Asking how sure a figure is. The refits run in the background while the page goes on."""

from collections.abc import Callable

import pandas as pd

from dashboard.state import session
from dashboard.widgets import controls, fitting
from mobility_core import Dataset, Model
from mobility_core.analysis import LEVEL, RESAMPLES


def offer(method: str = f"by refitting on {RESAMPLES} resamples of the people") -> None:
    controls.toggle("Show how sure", "sure", f"Gives {LEVEL:.0%} ranges, {method}.")


def if_wanted(data: Dataset, name: str) -> Model | None:
    """If the switch is on: the model with its refits, once they are done."""
    return fitting.final(data, name, resamples=RESAMPLES) if session.choices().sure else None


def column(table: pd.DataFrame, spell: Callable[[float], str]) -> dict[str, list[str]]:
    """For a ranked list: `low` to `high`, if the table has them."""
    if "low" not in table:
        return {}
    ends = zip(table["low"], table["high"], strict=True)
    return {f"{LEVEL:.0%} range": [f"{spell(low)}–{spell(high)}" for low, high in ends]}
