"""The Data page's ways to a file: upload it, name it, download it, or pick an earlier one."""

from pathlib import Path

import streamlit as st

from dashboard.state import session
from dashboard.state.files import available
from dashboard.widgets.errors import show_error
from mobility_core import InputError
from mobility_core.workspace import Upload
from mobility_core.workspace.downloads import PUBLIC_DATA, download


def uploader() -> None:
    # A new key empties the box, so that the next file replaces these instead of joining them.
    turn = st.session_state.setdefault("uploads", 0)

    sent = st.file_uploader(
        "Upload CSV, Parquet, Excel, OMX, GPX or zip",
        accept_multiple_files=True,
        key=f"upload-{turn}",
        help="Files dropped together make one data set. One may hold the zones or stations. "
        "Travel times come afterwards, under Costs.",
    )
    if sent:
        stored = Upload.store_together(session.home(), [(f.name, f.getvalue()) for f in sent])
        st.session_state.update(file=stored.id, uploads=turn + 1)
        st.rerun()


def file_picker() -> Upload:
    files, current = available(session.home()), session.current_file()
    names = [file.name for file in files.values()]
    # One key for all files: a new list would lose a choice made while the last one was opening.
    if st.session_state.get("pick") != current.id:  # or it would undo a choice made meanwhile
        st.session_state["pick"] = current.id
    st.selectbox(
        "Or pick a sample or an earlier file",
        list(files),
        format_func=lambda each: (
            files[each].name + (f" ({each[:4]})" if names.count(files[each].name) > 1 else "")
        ),
        key="pick",
        on_change=lambda: st.session_state.update(file=st.session_state["pick"]),
    )
    return current


def other_sources() -> None:
    """Not for visitors from elsewhere, who must not name this computer's files or add to them."""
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
            try:
                with session.progress_bar() as progress:
                    _open(download(name, progress), data.title)
            except InputError as error:
                show_error(error)


def _local_file() -> None:
    with st.form("by-path", border=False):
        typed = st.text_input("A file or a folder on this computer", key="path")
        # File managers put quotation marks around a copied path.
        if st.form_submit_button("Open") and (path := typed.strip().strip("\"'")):
            try:
                _open(Path(path))
            except InputError as error:
                show_error(error)


def _open(path: Path, name: str | None = None) -> None:
    st.session_state["file"] = Upload.link(session.home(), path, name).id
    st.rerun()
