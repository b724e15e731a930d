"""The Data page's ways to a file: upload it, name it, download it, or pick an earlier one."""

from pathlib import Path

import streamlit as st

from dashboard import fitting, session
from mobility_core import InputError
from mobility_core.workspace import Upload
from mobility_core.workspace.downloads import PUBLIC_DATA, download


def uploader() -> None:
    # A new key empties the box, so that the next file replaces these instead of joining them.
    turn = st.session_state.setdefault("uploads", 0)
    key = f"upload-{turn}"

    def store() -> None:
        if sent := st.session_state[key]:
            contents = [(each.name, each.getvalue()) for each in sent]
            stored = Upload.store_together(session.home(), contents)
            st.session_state.update(file=stored.id, uploads=turn + 1)

    st.file_uploader(
        "Upload CSV, Parquet, Excel, GPX, zip or gzip",
        accept_multiple_files=True,
        key=key,
        on_change=store,
        help="Files dropped together make one data set. One of them may list the zones.",
    )


def file_picker() -> Upload:
    files, current = session.files(), session.current_file()
    names = [file.name for file in files.values()]
    key = f"pick-{current.id}"
    st.session_state[key] = current.id
    st.selectbox(
        "Or pick a sample or an earlier file",
        list(files),
        format_func=lambda each: (
            files[each].name + (f" ({each[:4]})" if names.count(files[each].name) > 1 else "")
        ),
        key=key,
        on_change=lambda: st.session_state.update(file=st.session_state[key]),
    )
    return current


def other_sources(file: Upload) -> None:
    """Visitors from elsewhere must not be able to name this computer's files."""
    with st.container(horizontal=True):
        with st.popover("Public data", icon=":material/download:"):
            _public_data()
        if session.is_private():
            with st.popover("Open by path", icon=":material/folder_open:"):
                _local_file()
        if not session.is_simulated(file):
            with st.popover("Delete", icon=":material/delete:"):
                megabytes = file.size_bytes / 1e6
                st.markdown(
                    f"The workspace holds {megabytes:,.1f} MB for this data set: its copy and the "
                    "models fitted on it. Your own file is not touched."
                )
                st.button("Delete the copy and its models", on_click=_delete, args=[file])


def _delete(file: Upload) -> None:
    fitting.cancel_all()
    file.delete()
    st.cache_resource.clear()


def _public_data() -> None:
    for name, data in PUBLIC_DATA.items():
        clicked = st.button(f"{data.title} ({data.megabytes} MB)", key=f"download-{name}")
        st.caption(f"Fetched from its publishers, who ask you to cite {data.citation}.")
        if clicked:
            try:
                with session.progress_bar() as progress:
                    _open(download(name, progress), data.title)
            except InputError as error:
                session.show_error(error)


def _local_file() -> None:
    with st.form("by-path", border=False):
        typed = st.text_input("A file or a folder on this computer", key="path")
        # File managers put quotation marks around a copied path.
        if st.form_submit_button("Open") and (path := typed.strip().strip("\"'")):
            try:
                _open(Path(path))
            except InputError as error:
                session.show_error(error)


def _open(path: Path, name: str | None = None) -> None:
    st.session_state["file"] = Upload.link(session.home(), path, name).id
    st.rerun()
