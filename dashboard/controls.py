"""Headings and controls that several pages share."""

import re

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


def place(study: Study, label: str) -> int:
    """A search box for the chosen cell, which clicks on maps also set."""

    def search() -> None:
        if text := st.session_state["search"].strip():
            try:
                session.choose_cell(study, analysis.find_cell(study.data.cells, text))
            except InputError as error:
                st.session_state["not-found"] = str(error)

    cell = session.chosen_cell(study)
    st.text_input(
        label,
        key="search",
        placeholder="Search, or click the map",
        icon=":material/search:",
        on_change=search,
    )
    if problem := st.session_state.pop("not-found", None):
        st.text(problem)
    return cell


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
