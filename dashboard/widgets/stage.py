"""The large part of the window, which holds a page's maps or charts. The rest is its panel."""

import html
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

import streamlit as st
from streamlit import runtime
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import remembered, session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import browser
from mobility_core.figures import Map, answers, basemap, labels, layers
from mobility_core.figures.camera import Camera
from mobility_core.figures.words import kilometres
from mobility_core.space.zones import Zones

BUTTONS = """<div class="map-buttons">
<button data-zoom="1" aria-label="Zoom in">+</button>
<button data-zoom="-1" aria-label="Zoom out">−</button>
<button data-save="map.png" title="All that the map shows, however few people are behind it"
>Save picture</button></div>"""

OnClick = Callable[[int], None]  # is given the number of a place among its map's `cells`


def open_page(title: str, explanation: str) -> DeltaGenerator:
    """Start a page. Returns its stage; whatever else it draws goes into the panel."""
    stage = st.container(key="stage")
    st.title(title, anchor=False, help=explanation)
    return stage


def show_maps(
    stage: DeltaGenerator,
    opened: OpenedDataset,
    *maps: Map,
    on_click: OnClick | Sequence[OnClick | None] | None = None,
    note: str = "",
) -> None:
    """One map, or two together. `note` goes under the legend, to say what the marks mean.

    `on_click` is one handler for every map, or one for each: `on_click=[choose_a, choose_b]`.
    """
    handlers = on_click if isinstance(on_click, Sequence) else [on_click] * len(maps)
    size_px, abreast = _layout(maps)
    with stage:
        with st.container(key="maps", horizontal=abreast, wrap=not abreast):
            for number, (each, handler) in enumerate(zip(maps, handlers, strict=True)):
                with st.container(key=f"pane-{number}"):
                    _show_map(opened, each, f"map-{number}-{opened.key}", size_px, handler)
                    repeated = number > 0 and each.scale == maps[0].scale
                    st.html(_title(opened, each) + ("" if repeated else _legend(each, note)))
        st.html(_credit())
        with st.container(key="tools"):
            st.session_state["streets"] = browser.wants_streets()
            st.toggle(
                "Street map",
                key="streets",
                help="Fetches tiles from OpenFreeMap, which then sees the area that you look at.",
                on_change=_keep_streets,
            )
            st.html(BUTTONS, width="content")


def wait(stage: DeltaGenerator, opened: OpenedDataset) -> NoReturn:
    """End a page that has no answer yet, with a map of what was observed."""
    busiest = answers.ranking_map(opened.data, opened.cells, "checkins")
    show_maps(stage, opened, replace(busiest, ranked=(), bounds=opened.bounds))
    st.stop()


def _layout(maps: Sequence[Map]) -> tuple[tuple[int, int], bool]:
    """Each map's size on style.css's stage, and whether they fit better abreast than stacked."""
    width, height = browser.window_px()
    if width < 760:
        height //= 2
    else:
        width, height = width - (350 if width < 1200 else 400), height - 48

    def scale(size_px: tuple[int, int]) -> float:
        return math.prod(Camera.on(each.framed, size_px).px_per_degree for each in maps)

    abreast, stacked = (width // len(maps), height), (width, height // len(maps))
    return (
        (abreast, True) if 1.25 ** len(maps) * scale(abreast) > scale(stacked) else (stacked, False)
    )


def _show_map(
    opened: OpenedDataset,
    drawn: Map,
    key: str,
    size_px: tuple[int, int],
    on_click: OnClick | None,
) -> None:
    def selected() -> set[int]:
        return set(st.session_state[key].selection.indices.get(layers.CELLS_ID, []))

    # Streamlit reports selections, not clicks. With several allowed, each click toggles one place,
    # so even a second click on the same place can be told.
    def clicked() -> None:
        if on_click and len(toggled := selected() ^ st.session_state[f"{key}-before"]) == 1:
            on_click(layers.rows_of(drawn.cells).cell[toggled.pop()])

    deck = layers.deck(drawn, size_px, browser.is_dark(), _streets(), partial(_serve, key))
    st.pydeck_chart(
        deck, key=key, selection_mode="multi-object", on_select=clicked, alt=f"Map: {drawn.title}"
    )
    st.session_state[f"{key}-before"] = selected()


def _title(opened: OpenedDataset, drawn: Map) -> str:
    """Styles within a card are inline, so that a saved picture has them too."""
    cells, file = opened.data.cells, session.current_file()
    size = "" if isinstance(cells.tiling, Zones) else f"places {kilometres(cells.size_km)} across"
    about = " · ".join(filter(None, [labels.region(drawn.framed), file.name, size]))
    return (
        '<div class="card title">'
        f'<div style="font-size: 18px; font-weight: 700">{html.escape(drawn.title)}</div>'
        f'<div style="opacity: 0.75">{html.escape(about)}</div></div>'
    )


def _legend(drawn: Map, note: str) -> str:
    return (
        f'<div class="card legend">{drawn.scale.legend(browser.is_dark())}'
        f'<div class="note" style="font-size: 12px; opacity: 0.75">{html.escape(note)}</div></div>'
    )


def _credit() -> str:
    credit = basemap.STREETS_CREDIT if _streets() else basemap.CREDIT
    if browser.wants_streets() and not _streets():
        credit = f"The street map cannot be reached. {credit}"
    return f'<div class="card credit">{credit}</div>'


def _streets() -> bool:
    return browser.wants_streets() and not browser.is_offline()


def _keep_streets() -> None:
    remembered.keep_preference(session.home(), "streets", st.session_state["streets"])


def _serve(key: str, content: bytes, name: str) -> str:
    """An address for some JSON while the map is shown, as Streamlit gives one to a download.

    A browser reads it from there several times faster than from within the page's own message.
    """
    files = runtime.get_instance().media_file_mgr
    return files.add(content, "application/json", coordinates=f"{key}-{name}").removeprefix("/")
