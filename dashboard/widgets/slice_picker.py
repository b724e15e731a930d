"""Choosing two slices of time."""

from datetime import date, timedelta

import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import binding, controls
from mobility_core import Dataset, InputError
from mobility_core.dataset.slices import Slice

OWN = "Two slices of your own"


def offer_presets(opened: OpenedDataset) -> None:
    """Choose among common pairs of slices, such as weekdays and weekends."""
    presets, texts = _presets(opened), chosen(opened)
    session.choose(slice_a=texts[0], slice_b=texts[1])  # for the report

    def take_preset(name: str) -> None:
        a, b = presets.get(name, texts)
        session.choose(slice_a=a, slice_b=b, marked="")

    name = next((name for name, pair in presets.items() if pair == texts), OWN)
    options = list(dict.fromkeys([*presets, name]))
    bound = binding.showing("preset", name, take_preset)
    st.selectbox("Compare", options, label_visibility="collapsed", **bound)


def enter_two(opened: OpenedDataset) -> list[str]:
    """A box for each slice. Raises InputError if either cannot be read."""
    first, last = _span(opened)
    help = (
        f"Any of: a date ({first:%d %B %Y}), two dates ({first} to {last}), weekdays or "
        "weekends, and hours (6-10h). Empty means all times."
    )
    with controls.row():
        for side, text in zip("ab", texts := chosen(opened), strict=True):
            keeping = controls.bound(f"slice_{side}", text, marked="")
            st.text_input(f"{side.upper()}: dates, days or hours", help=help, **keeping)
    return [str(Slice.parse(text)) for text in texts]


def chosen(opened: OpenedDataset) -> list[str]:
    """The two slices as the user typed them. The default is morning and evening."""
    texts = [session.choices().slice_a, session.choices().slice_b]
    return texts if any(texts) else next(iter(_presets(opened).values()))


def compared(opened: OpenedDataset) -> list[Dataset]:
    """The two slices last shown on Times, if any were."""
    if not (session.choices().slice_a or session.choices().slice_b):
        return []
    try:
        return [datasets.variant(opened, slice=str(Slice.parse(text))) for text in chosen(opened)]
    except InputError:  # the Times page has shown the error
        return []


def _presets(opened: OpenedDataset) -> dict[str, list[str]]:
    first, last = _span(opened)
    middle = first + (last - first) / 2
    return {
        "Morning and evening": ["6-10h", "17-21h"],
        "Weekdays and weekends": ["weekdays", "weekends"],
        "Before and after": [
            f"{first}..{middle}",
            f"{middle + timedelta(1)}..{last + timedelta(1)}",
        ],
    }


def _span(opened: OpenedDataset) -> list[date]:
    domain = opened.data.domain
    return [pd.Timestamp(each, unit="s").date() for each in (domain.start_s, domain.end_s)]
