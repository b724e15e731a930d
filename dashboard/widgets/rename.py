"""Giving the chosen place a name of the user's own."""

import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import binding
from mobility_core import InputError


def offer(opened: OpenedDataset) -> None:
    """A box to rename the marked or chosen place, and a button that restores its name."""
    marked = session.marked_cell(opened)
    cell = session.chosen_cell(opened) if marked is None else marked
    file, name = session.current_file(), opened.cells["place"][cell]

    def keep(text: str | None) -> None:
        data = opened.data.variant(names=file.settings["names"])  # another tab may have added some
        try:
            file.remember_names(data.renamed(opened.id_of(cell), text).names)
        except InputError as error:
            st.session_state["rename-error"] = str(error)

    # A new key for each place, or text that was half typed for one would be given to the next.
    key = f"rename-{opened.key}-{cell}"
    with st.container():
        st.text_input(
            "Rename this place",
            help="Click the map or search to choose another. The name is kept with the data set.",
            **binding.showing(key, name, keep),
        )
        if error := st.session_state.pop("rename-error", None):
            st.text(error)
        if cell in opened.data.cells.given_names:
            st.button("Undo the renaming", on_click=keep, args=[None], icon=":material/undo:")
