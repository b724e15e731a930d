"""Choosing a data set: by upload, by path, by download, or from the earlier ones."""

from pathlib import Path

import streamlit as st

from dashboard.state import session
from dashboard.state.files import available
from dashboard.widgets import binding
from dashboard.widgets.errors import show_input_errors
from mobility_core.workspace import Upload
from mobility_core.workspace.downloads import PUBLIC_DATA, download


def uploader() -> None:
    sent = st.file_uploader(
        "Upload CSV, Parquet, Excel, OMX, GPX or zip",
        accept_multiple_files=True,
        key=binding.uploader_key("upload"),
        help="Files dropped together make one data set. One may hold the zones or stations. "
        "Travel times come afterwards, under Costs.",
    )
    if sent:
        stored = Upload.store_together(session.home(), [(f.name, f.getvalue()) for f in sent])
        binding.clear_uploaders()  # so that the next file replaces these instead of joining them
        _open(stored)


def file_picker() -> Upload:
    files, current = available(session.home()), session.current_file()
    names = [file.name for file in files.values()]

    def label(id: str) -> str:
        name = files[id].name
        return f"{name} ({id[:4]})" if names.count(name) > 1 else name

    # The key is the same for every file, or a choice made while the last one opened would be lost.
    bound = binding.showing_if_different("pick", current.id, session.choose_file)
    st.selectbox("Or pick a sample or an earlier file", list(files), format_func=label, **bound)
    return current


def other_sources() -> None:
    """For the owner only: a visitor must not open this computer's files or download onto it."""
    with st.container(horizontal=True):
        with st.popover("Public data", icon=":material/download:"):
            _public_data()
        with st.popover("Open by path", icon=":material/folder_open:"):
            _local_file()


def _public_data() -> None:
    for name, data in PUBLIC_DATA.items():
        clicked = st.button(f"{data.title} ({data.megabytes} MB)", key=f"download-{name}")
        st.caption(f"Fetched from its publishers, who ask you to cite {data.citation}.")
        if clicked:
            with show_input_errors(), session.progress_bar() as progress:
                _open(Upload.link(session.home(), download(name, progress), data.title))


def _local_file() -> None:
    with st.form("by-path", border=False):
        typed = st.text_input("A file or a folder on this computer", key="path")
        # File managers put quotation marks around a copied path.
        if st.form_submit_button("Open") and (path := typed.strip().strip("\"'")):
            with show_input_errors():
                _open(Upload.link(session.home(), Path(path)))


def _open(file: Upload) -> None:
    session.choose_file(file.id)
    st.rerun()
