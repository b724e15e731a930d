"""The Data page's controls for how to read the file."""

from dataclasses import replace
from typing import Any, get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state.session import OpenedDataset
from dashboard.widgets import data_profile, question
from dashboard.widgets.errors import show_error
from mobility_core import MODELS, CheckIns, InputError, ReadOptions
from mobility_core.checkins import AmbiguousError
from mobility_core.checkins.options import Legs
from mobility_core.checkins.schema import ROLES
from mobility_core.workspace import Upload

DATE_ORDERS: dict[str, dict[str, Any]] = {
    "Recognise": {"day_first": None, "year_first": False},
    "Day first (31/12/24)": {"day_first": True, "year_first": False},
    "Month first (12/31/24)": {"day_first": False, "year_first": False},
    "Year first (24/12/31)": {"day_first": None, "year_first": True},
}
STOPS = {None: "If they are a dense trace", True: "Always", False: "Never"}
ROW_ORDERS = {None: "Recognise", False: "Oldest first", True: "Newest first"}
ORIGINS = {None: "Recognise", "rows": "In the rows", "columns": "In the columns"}
BOXES_PER_ROW = 5


def unavailable_models(opened: OpenedDataset) -> None:
    if reason := opened.data.why_unavailable("sequences"):
        names = [name for name, entry in MODELS.items() if entry.needs == "sequences"]
        st.caption(f"Prediction for one person ({', '.join(names)}) is unavailable. {reason}")


def show_unreadable(file: Upload, error: InputError) -> None:
    """Show why the file cannot be used, its first rows, and the options that may fix it."""
    if isinstance(error, AmbiguousError):
        question.ask(file, error)
    else:
        show_error(error)
    data_profile.first_rows(file.preview, {})
    options_form(file, None, expanded=not isinstance(error, AmbiguousError))


def options_form(file: Upload, checkins: CheckIns | None, expanded: bool = False) -> None:
    """The form with all reading options, except those for zones, which are in `cell_picker`."""
    options = file.options
    with (
        st.expander("Read it differently", expanded=expanded),
        st.form(f"options-{file.table_path(options).stem}", border=False),
    ):
        choices = _columns(file, checkins) | _settings(options)
        with st.container(horizontal=True):
            again = st.form_submit_button("Read again", type="primary")
            reset = st.form_submit_button("Recognise everything")
    if again or reset:
        if choices["table"] != options.table:  # The chosen columns belong to the previous table.
            choices |= dict.fromkeys(ROLES)
        wanted = ReadOptions(zones=options.zones) if reset else replace(options, **choices)
        file.remember(wanted, file.cells)
        st.rerun()


def _columns(file: Upload, checkins: CheckIns | None) -> dict[str, Any]:
    """Choose the column for each role. Each box starts at the column that the reader used."""
    options, preview = file.options, file.preview
    taken = checkins.columns if checkins else {}
    choices: dict[str, Any] = {"table": None}
    roles = list(ROLES)
    for start in range(0, len(roles), BOXES_PER_ROW):
        for role, slot in zip(roles[start:], st.columns(BOXES_PER_ROW), strict=False):
            current = taken.get(role, getattr(options, role))
            labels = {None: "(not found)" if checkins else "(recognise)", "": "(none)"}
            choices[role] = _choose(slot, ROLES[role], labels, list(preview.columns), current)
    if len(preview.tables) > 1:
        labels = {None: "(all)"}
        choices["table"] = _choose(
            st.columns(BOXES_PER_ROW)[0], "Table", labels, preview.tables, options.table
        )
    return choices


def _choose(
    slot: DeltaGenerator, label: str, fixed: dict[Any, str], names: list[str], current: str | None
) -> str | None:
    """Options are indexes, since a selectbox reads None as no choice. "a + b" can be typed."""
    values = list(dict.fromkeys([*fixed, *names, current]))
    texts = {at: str(fixed.get(value, value)) for at, value in enumerate(values)}
    chosen: int | str = slot.selectbox(
        label, texts, values.index(current), lambda at: texts.get(at, at), accept_new_options=True
    )
    return chosen if isinstance(chosen, str) else values[chosen]


def _settings(options: ReadOptions) -> dict[str, Any]:
    dates, taxis, traces, cleaning = st.columns(4)
    order = {"day_first": options.day_first, "year_first": options.year_first}
    chosen = dates.radio("Dates", list(DATE_ORDERS), list(DATE_ORDERS.values()).index(order))
    legs = {each: each.capitalize() for each in get_args(Legs)}
    return DATE_ORDERS[chosen] | {
        "legs": _radio(taxis, "Taxi legs", legs, options.legs),
        "timezone": _text(
            taxis,
            "Time zone, if the times have none",
            options.timezone,
            "local, UTC or Europe/Paris",
        ),
        "encoding": _text(dates, "Text encoding", options.encoding, "UTF-8, cp1252…"),
        "origins": _radio(dates, "Origins of a matrix", ORIGINS, options.origins),
        "crs": _text(taxis, "Projection, if not degrees", options.crs, "EPSG:2263"),
        "stops": _radio(traces, "Reduce fixes to stops", STOPS, options.stops),
        "newest_first": _radio(cleaning, "Rows of one day", ROW_ORDERS, options.newest_first),
        "stop_minutes": traces.number_input(
            "A stop lasts, in minutes", 0.1, value=options.stop_minutes, step=1.0, format="%g"
        ),
        "clean": cleaning.checkbox(
            "Drop what cannot be true", options.clean, help="Duplicates, (0, 0), impossible jumps"
        ),
        "keep_far": cleaning.checkbox("Stretch the map to far points", options.keep_far),
        "stop_metres": cleaning.number_input(
            "A stop stays within, in metres", 1.0, value=options.stop_metres, step=50.0, format="%g"
        ),
    }


def _radio(slot: DeltaGenerator, label: str, labels: dict[Any, str], current: object) -> Any:
    return slot.radio(label, list(labels), list(labels).index(current), labels.get)


def _text(slot: DeltaGenerator, label: str, current: str | None, example: str) -> str | None:
    return slot.text_input(label, current or "", placeholder=example).strip() or None
