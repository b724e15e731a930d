"""The large part of the window, which holds a page's maps or charts. The rest is its panel."""

import html
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from mimetypes import guess_type
from typing import NoReturn

import streamlit as st
from streamlit import runtime
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import browser
from mobility_core.figures import Map, answers, basemap, ground, labels, layers
from mobility_core.figures.camera import Camera
from mobility_core.figures.words import kilometres
from mobility_core.space.zones import Zones

BUTTONS = """<div class="map-buttons">
<button data-zoom="1" aria-label="Zoom in">+</button>
<button data-zoom="-1" aria-label="Zoom out">−</button>
<button data-save="map.png"
title="Every place on the map, however few people are behind it, but no dots of positions"
>Save picture</button></div>"""
OFFER = """<div class="offer"><span><strong>Would you like streets under this map?</strong>
They come from OpenFreeMap, which then sees the area that you look at.</span>
<button data-streets="yes">Show streets</button>
<button data-streets="no">No thanks</button></div>"""
OFFER_PX, TITLE_PX, FOOTER_PX = 42, 36, 80  # about as high as style.css makes them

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
    """One map, or two together. `note` goes beside the legend, to say what the marks mean.

    A saved picture leaves out any sentence of the note that speaks of clicking.
    `on_click` is one handler for every map, or one for each: `on_click=[choose_a, choose_b]`.
    """
    handlers = on_click if isinstance(on_click, Sequence) else [on_click] * len(maps)
    offers_streets = browser.wants_streets() is None and ground.is_city(maps[0].framed)
    size_px, abreast = _layout(maps, FOOTER_PX + OFFER_PX if offers_streets else FOOTER_PX)
    with stage, st.container(key="board", gap=None):
        with st.container(key="maps", horizontal=abreast, wrap=not abreast):
            for number, (each, handler) in enumerate(zip(maps, handlers, strict=True)):
                with st.container(key=f"pane-{number}", gap=None):
                    st.html(_title(opened, each))
                    _show_map(opened, each, f"map-{number}-{opened.key}", size_px, handler)
        with st.container(key="footer", horizontal=True, vertical_alignment="center"):
            st.html(_legends(maps, note))
            st.session_state["streets"] = bool(browser.wants_streets())
            st.toggle(
                "Street map",
                key="streets",
                help="Fetches tiles from OpenFreeMap, which then sees the area that you look at.",
                on_change=lambda: browser.keep_streets(st.session_state["streets"]),
            )
            st.html(BUTTONS, width="content")
        st.html(f'<div class="card credit">{_credit()}</div>')
        if offers_streets:
            st.html(OFFER)


def wait(stage: DeltaGenerator, opened: OpenedDataset, obstacle: str = "") -> NoReturn:
    """End a page that has no answer, or none yet, with a map of what was observed."""
    if obstacle:
        st.info(obstacle, icon=":material/block:")
    busiest = answers.ranking_map(opened.data, opened.cells, "checkins")
    show_maps(stage, opened, replace(busiest, ranked=(), bounds=opened.bounds))
    st.stop()


def _layout(maps: Sequence[Map], bars_px: int) -> tuple[tuple[int, int], bool]:
    """Each map's size on style.css's stage, and whether they fit better abreast than stacked."""
    width, height = browser.window_px()
    if width < 760:
        height = round(0.58 * height)
    else:
        width, height = width - (350 if width < 1200 else 400), height - 48

    def scale(size_px: tuple[int, int]) -> float:
        return math.prod(Camera.on(each.framed, size_px).px_per_degree for each in maps)

    height = max(height - bars_px, 200)
    abreast = width // len(maps), height - TITLE_PX
    stacked = width, height // len(maps) - TITLE_PX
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
    # so even a second click on the same place can be told. maps.js drops clicks on no place.
    def clicked() -> None:
        if on_click and len(toggled := selected() ^ st.session_state[f"{key}-before"]) == 1:
            on_click(layers.rows_of(drawn.cells).cell[toggled.pop()])

    streets, serve = browser.shows_streets(), partial(_serve, key)
    under = None if streets else ground.of_data(opened.data, drawn.framed)
    deck = layers.deck(drawn, size_px, browser.is_dark(), streets, serve, under)
    st.pydeck_chart(
        deck, key=key, selection_mode="multi-object", on_select=clicked, alt=f"Map: {drawn.title}"
    )
    st.session_state[f"{key}-before"] = selected()


def _title(opened: OpenedDataset, drawn: Map) -> str:
    """With the names of the ranked places, which only a saved picture shows."""
    cells, file = opened.data.cells, session.current_file()
    size = "" if isinstance(cells.tiling, Zones) else f"places {kilometres(cells.size_km)} across"
    about = " · ".join(filter(None, [labels.region(drawn.framed), file.name, size]))
    key = "".join(f"<li>{html.escape(name)}</li>" for name in drawn.rank_key)
    return (
        f'<div class="card title"><div>{html.escape(drawn.title)}</div>'
        f"<div>{html.escape(about)}</div></div><ol hidden>{key}</ol>"
    )


def _legends(maps: Sequence[Map], note: str) -> str:
    legends = dict.fromkeys(each.scale.legend(browser.is_dark()) for each in maps)
    cards = "".join(f'<div class="card legend">{each}</div>' for each in legends)
    said = re.sub(r"[^.]*\b[Cc]lick[^.]*\.?", r'<span class="hint">\g<0></span>', html.escape(note))
    return f'<div class="legends">{cards}<div class="card note">{said}</div></div>'


def _credit() -> str:
    if browser.shows_streets():
        return ", ".join(
            f'<a href="{url}" target="_blank">{name}</a>'
            for name, url in basemap.STREETS_CREDITS.items()
        )
    if not browser.wants_streets():
        return basemap.CREDIT
    state = "is loading" if browser.reaches_streets() is None else "cannot be reached"
    return f'<span class="hint">The street map {state}.</span> {basemap.CREDIT}'


def _serve(key: str, content: bytes, name: str) -> str:
    """An address for a file while the map is shown, as Streamlit gives one to a download.

    A browser reads it from there several times faster than from within the page's own message.
    """
    files = runtime.get_instance().media_file_mgr
    return files.add(content, str(guess_type(name)[0]), f"{key}-{name}").removeprefix("/")
