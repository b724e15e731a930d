"""Keeping the view in the page's address, so that a link or a reload restores it."""

from collections.abc import Sequence

import streamlit as st


def position(name: str, choices: Sequence[str], default: int) -> int:
    """Of the choice that the address names, if it names one of these."""
    wanted = st.query_params.get(name)
    return choices.index(wanted) if wanted in choices else default


def keep(name: str, choice: str) -> None:
    if st.query_params.get(name) != choice:  # each change is a step in the browser's history
        st.query_params[name] = choice
