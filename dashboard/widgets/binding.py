"""Connecting a Streamlit widget to a value that is stored somewhere else.

The functions that return a dict give the widget's `key` and `on_change` arguments.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.widgets.errors import explained

Handler = Callable[[Any], object]  # is given the widget's new value


def on_change(key: str, handle: Handler) -> dict[str, Any]:
    def changed() -> None:
        with explained():  # callbacks run before the page, and so outside its error handling
            handle(st.session_state[key])

    return {"key": key, "on_change": changed}


def showing(key: str, value: object, handle: Handler) -> dict[str, Any]:
    """Like `on_change`, and the widget is set to `value` on every run."""
    st.session_state[key] = value
    return on_change(key, handle)


def showing_if_different(key: str, value: object, handle: Handler) -> dict[str, Any]:
    """For slow pages, where setting the value again would undo a click made during the run."""
    if st.session_state.get(key) != value:
        st.session_state[key] = value
    return on_change(key, handle)


def uploader_key(name: str) -> str:
    return f"{name}-{st.session_state.get('uploads', 0)}"


def clear_uploaders() -> None:
    """Change every `uploader_key`, since Streamlit has no other way to empty a file uploader."""
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
