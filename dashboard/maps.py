"""Putting a coloured, clickable map on a page."""

from collections.abc import Callable, Sequence

import numpy as np
import pydeck as pdk
import streamlit as st
from numpy.typing import ArrayLike

from dashboard import layers
from dashboard.colours import Scale
from dashboard.session import Study
from mobility_core.space.sphere import Bounds

# Streamlit does not tell how wide a map will be, so the camera assumes a laptop's screen.
WIDE_PX = (660, 500)
HALF_PX = (490, 420)


def show_map(
    study: Study,
    name: str,
    values: ArrayLike,
    scale: Scale,
    *,
    faded: ArrayLike = False,
    over: Sequence[pdk.Layer] = (),
    on_click: Callable[[int], None] | None = None,
    size_px: tuple[int, int] = WIDE_PX,
    bounds: Bounds | None = None,
) -> None:
    """Colour each cell by its value. The camera stays put for as long as `bounds` does."""
    dark, values = is_dark(), np.asarray(values, float)
    notes = ["" if np.isnan(value) else scale.spell(value) for value in values.tolist()]
    cells = layers.cell_layer(study.data.cells, scale.colours(values, dark, faded), notes)
    streets = st.session_state.get("streets", False)
    deck = layers.deck([cells, *over], bounds or study.bounds, size_px, dark, streets)

    key = f"map-{name}-{study.key}"

    def selected() -> set[int]:
        return set(st.session_state[key].selection.indices.get(layers.CELLS_ID, []))

    # Streamlit reports selections, not clicks. With several allowed, each click toggles one cell,
    # so even a second click on the same cell can be told.
    def clicked() -> None:
        if on_click and len(toggled := selected() ^ st.session_state[f"{key}-before"]) == 1:
            on_click(toggled.pop())

    st.pydeck_chart(
        deck,
        key=key,
        height=size_px[1],
        selection_mode="multi-object",
        on_select=clicked,
        alt=f"Map: {scale.title}",
    )
    st.session_state[f"{key}-before"] = selected()
    st.html(scale.legend(dark))


def is_dark() -> bool:
    return st.context.theme.type == "dark"
