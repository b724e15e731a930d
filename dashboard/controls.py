"""Headings and controls that several pages share."""

import re
from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import session
from dashboard.session import Study
from mobility_core import MODELS, InputError, analysis


def heading(title: str, explanation: str) -> None:
    st.title(title, anchor=False)
    st.markdown(explanation)


def plain(text: str) -> str:
    """Text that Markdown will show as it is."""
    # Addresses and :icons: are found after escapes are read, so an invisible joiner splits them.
    text = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def search_box(
    study: Study,
    label: str,
    key: str,
    on_found: Callable[[int], None],
    placeholder: str | None = None,
) -> None:
    """Find a cell by name. The box empties once it has, and otherwise says why not."""

    def search() -> None:
        if text := st.session_state[key].strip():
            try:
                on_found(analysis.find_cell(study.data.cells, text))
                st.session_state[key] = ""
            except InputError as error:
                st.session_state[f"{key}-problem"] = str(error)

    st.text_input(
        label, key=key, placeholder=placeholder, icon=":material/search:", on_change=search
    )
    if problem := st.session_state.pop(f"{key}-problem", None):
        st.text(problem)


def place(study: Study, label: str) -> int:
    """A search box for the chosen cell, which clicks on maps also set."""
    choose = partial(session.choose_cell, study)
    search_box(study, label, "search", choose, "Search, or click the map")
    return session.chosen_cell(study)


def interval(study: Study, *, disabled: bool = False, optional: bool = True) -> int | None:
    """The time until the next check-in, as one of the data's intervals; None for any."""
    intervals = study.data.domain.intervals
    options = [-1] * optional + list(range(len(intervals)))
    chosen = st.selectbox(
        "Time until the next check-in",
        options,
        index=0 if optional else analysis.typical_intervals(study.data, [0.5])[0],
        format_func=lambda index: "any" if index < 0 else intervals.labels[index],
        key=f"interval-{optional}-{disabled}-{study.key}",
        persist_state="session",
        disabled=disabled,
        help="This model does not use it." if disabled else "The gap between two check-ins.",
    )
    return None if chosen < 0 else chosen


def model(label: str, names: list[str], default: str, key: str) -> str:
    """Models that the data cannot support stay listed, and give their reason when chosen."""
    data = session.study().data
    usable = [name for name in names if not data.lacks(MODELS[name].needs)]
    return st.selectbox(
        label,
        names,
        names.index(default if default in usable or not usable else usable[0]),
        format_func=lambda name: (
            f"{name}: {MODELS[name].summary if name in usable else 'unavailable without people'}"
        ),
        key=key,
        persist_state="session",
    )
