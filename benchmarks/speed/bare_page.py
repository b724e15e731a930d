"""A Streamlit page that only recolours some cells when one is clicked.

Its arguments are a JSON file of the cells' corners, and "stock" or "lean". The lean form is the
quickest that Streamlit's public interface allows: compact JSON, behind a data URL.
"""

import json
import sys
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pydeck as pdk
import streamlit as st


@st.cache_resource
def corners() -> list[Any]:
    return json.loads(Path(sys.argv[1]).read_text())


clicked = (
    st.session_state["map"].selection.indices.get("cells", [0])
    if "map" in st.session_state
    else [0]
)
colours = np.random.default_rng(clicked).integers(256, size=(len(corners()), 3)).tolist()
rows: Any = [{"g": shape, "c": colour} for shape, colour in zip(corners(), colours, strict=True)]
if sys.argv[2] == "lean":
    text = json.dumps(rows, separators=(",", ":"))
    rows = "data:application/json;base64," + b64encode(text.encode()).decode()
cells = pdk.Layer(
    "PolygonLayer",
    rows,
    id="cells",
    get_polygon="g",
    get_fill_color="c",
    stroked=False,
    pickable=True,
)
(west, south), (east, north) = np.quantile(
    [shape[0] for shape in corners()[::10]], [0.05, 0.95], axis=0
)
camera = pdk.ViewState((west + east) / 2, (south + north) / 2, np.log2(360 / (east - west)))
deck = pdk.Deck([cells], initial_view_state=camera, map_provider=None)
st.pydeck_chart(deck, key="map", on_select="rerun", width=525, height=520)
