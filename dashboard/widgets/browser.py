"""What only the browser knows: its theme, its window's size, and which row was clicked."""

from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from dashboard.state import remembered, session
from mobility_core.figures import basemap

SCRIPT = "\n".join(
    Path(__file__).with_name(name).read_text("utf-8")
    for name in ("browser.js", "maps.js", "picture.js")
)
USUAL_WINDOW_PX = (1400, 850)


def listen(page: str) -> None:
    """Call this once on every page. The script runs again when the `page` changes."""
    style = basemap.palette(is_dark()).streets_url if wants_streets() else None
    st.components.v2.component("browser", js=SCRIPT)(
        key="browser",
        data={"page": page, "window": window_px(), "style": style, "reached": reaches_streets()},
        width="content",
        on_choose_change=_choose,
        on_window_change=lambda: _keep("window"),
        on_dark_change=lambda: _keep("dark"),
        on_reached_change=lambda: _keep("reached"),
        on_streets_change=lambda: keep_streets(_reported("streets")),
    )


def window_px() -> tuple[int, int]:
    width, height = st.session_state.get("browser-window", USUAL_WINDOW_PX)
    return max(int(width), 200), max(int(height), 200)


def is_dark() -> bool:
    return st.session_state.get("browser-dark", st.context.theme.type == "dark")


def wants_streets() -> bool | None:
    """None until the user has said."""
    return remembered.preference(session.home(), "streets")


def keep_streets(wanted: bool) -> None:
    remembered.keep_preference(session.home(), "streets", wanted)


def reaches_streets() -> bool | None:
    """Whether the street map's server has sent a tile. None until the browser has tried."""
    return st.session_state.get("browser-reached")


def shows_streets() -> bool:
    return bool(wants_streets() and reaches_streets())


def _reported(name: str) -> Any:
    return st.session_state["browser"][name]


def _keep(name: str) -> None:
    st.session_state[f"browser-{name}"] = _reported(name)


def _choose() -> None:
    query = dict(parse_qsl(_reported("choose"), keep_blank_values=True))
    st.session_state["choices"] = session.choices().with_query(query)
