"""Download buttons for a model's flows."""

import io
from collections.abc import Iterable
from functools import lru_cache, partial

import streamlit as st

from mobility_core.exports import FORMATS, Flows
from mobility_core.progress import silent


def offer(flows: Flows, formats: Iterable[str]) -> None:
    """Files are only made when their button is pressed."""
    for name in formats:
        _, file_name, summary = FORMATS[name]
        st.download_button(
            f"**{file_name}**: {summary}",
            partial(_content, flows, name),
            file_name,
            on_click="ignore",
            icon=":material/download:",
        )
    st.caption(_description(flows))


@lru_cache(maxsize=8)  # it takes a pass over all the flows
def _description(flows: Flows) -> str:
    return f"{len(flows.places):,} places. " + " ".join(flows.notes)


def _content(flows: Flows, name: str) -> io.BytesIO:
    file = io.BytesIO()
    FORMATS[name].write(flows, file, silent)
    return file
