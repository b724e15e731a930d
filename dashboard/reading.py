"""The Data page's controls: which file, how to read it, and how large its cells are."""

from dataclasses import replace
from typing import Any, get_args

import streamlit as st

from dashboard import session
from dashboard.session import Study
from mobility_core import InputError
from mobility_core.checkins import ColumnError
from mobility_core.checkins.options import Legs
from mobility_core.dataset.sizing import CELL_SIZES_KM
from mobility_core.workspace import Upload

ROLES = {"user": "Person", "time": "Time", "lat": "Latitude", "lon": "Longitude"}
DATE_ORDERS = {None: "Recognise", True: "Day first (31/12)", False: "Month first (12/31)"}


def uploader() -> None:
    def store() -> None:
        if sent := st.session_state["upload"]:
            st.session_state["file"] = Upload.store(session.home(), sent.name, sent.getvalue()).id

    st.file_uploader("Upload a CSV file, plain or gzipped", key="upload", on_change=store)


def file_picker() -> Upload:
    files, current = session.files(), session.current_file()
    names = [file.name for file in files.values()]
    key = f"pick-{current.id}"
    st.session_state[key] = current.id
    st.selectbox(
        "Or pick a sample or an earlier upload",
        list(files),
        format_func=lambda each: (
            files[each].name + (f" ({each[:4]})" if names.count(files[each].name) > 1 else "")
        ),
        key=key,
        on_change=lambda: st.session_state.update(file=st.session_state[key]),
    )
    return current


def cell_size(file: Upload, study: Study | None) -> None:
    if study is None and file.cell_km is None:
        return
    automatic = (
        f" ({float(f'{study.data.cells.size_km:.2g}'):g} km)" if study and not file.cell_km else ""
    )
    sizes = [0.0, *CELL_SIZES_KM]
    key = f"cell-km-{file.id}"
    st.selectbox(
        "Cell size",
        sizes,
        sizes.index(file.cell_km or 0.0),
        format_func=lambda km: f"{km:g} km" if km else f"Chosen from the data{automatic}",
        key=key,
        on_change=lambda: file.remember(file.options, st.session_state[key] or None),
        help="Places are squares of this side. Smaller ones need more data and take longer.",
    )


def options_form(file: Upload, error: InputError | None) -> None:
    """Open when the file could not be read, since these choices are the usual remedy."""
    options = file.options
    found = error.found if isinstance(error, ColumnError) else []
    with (
        st.expander("Read it differently", expanded=error is not None),
        st.form(f"options-{file.id}", border=False),
    ):
        columns: dict[str, Any] = {}
        for role, label in ROLES.items():
            chosen = getattr(options, role)
            columns[role] = st.selectbox(
                f"{label} column",
                list(dict.fromkeys(([chosen] if chosen else []) + found)),
                index=0 if chosen else None,
                placeholder="Recognise",
                accept_new_options=True,
            )
        orders, legs = list(DATE_ORDERS), get_args(Legs)
        changed = replace(
            options,
            day_first=st.radio("Dates", orders, orders.index(options.day_first), DATE_ORDERS.get),
            timezone=st.text_input(
                "Zone of times that state none",
                options.timezone or "",
                placeholder="local, UTC, or a name such as Europe/Paris",
            ).strip()
            or None,
            legs=st.radio("Taxi legs", legs, legs.index(options.legs), horizontal=True),
            **columns,
        )
        if st.form_submit_button("Read again"):
            file.remember(changed, file.cell_km)
            st.rerun()
