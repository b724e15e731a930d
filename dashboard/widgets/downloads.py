"""Download buttons for a model's flows."""

import io
from collections.abc import Iterable
from functools import partial

import streamlit as st

from mobility_core import Model
from mobility_core.exports import FORMATS, Flows
from mobility_core.memo import memoized
from mobility_core.progress import silent

MOST_PAIRS = 10_000_000  # a download is held whole in memory


def offer(flows: Flows, formats: Iterable[str]) -> None:
    """Files are only made when their button is pressed."""
    too_big = len(flows.places) ** 2 > MOST_PAIRS
    for name in formats:
        _, file_name, summary = FORMATS[name]
        st.download_button(
            f"**{file_name}**: {summary}",
            partial(_content, flows, name),
            file_name,
            on_click="ignore",
            icon=":material/download:",
            disabled=too_big and name in ("flows", "matrix"),
        )
    if too_big:
        st.info("So many pairs are too big for a browser. `mobility export` writes them to disk.")
    st.caption(memoized(_description, flows.model, flows.interval, flows.everything))


def _description(model: Model, interval: int | None, everything: bool) -> str:
    flows = Flows(model, interval, everything)
    return f"{len(flows.places):,} places. " + " ".join(flows.notes)


def _content(flows: Flows, name: str) -> io.BytesIO:
    file = io.BytesIO()
    FORMATS[name].write(flows, file, silent)
    return file
