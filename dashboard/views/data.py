"""Choose a file, see how it was read, and set the size of the cells."""

import pandas as pd
import streamlit as st

from dashboard import controls, reading, session
from dashboard.colours import Scale, count
from dashboard.maps import map_and_panel, show_map
from mobility_core import InputError

controls.heading(
    "Data",
    "A table of check-ins: who, when, latitude and longitude. It stays on this computer."
    if session.is_private()
    else "A table of check-ins: who, when, latitude and longitude. Only this tab can see it.",
)
left, right = st.columns(2)
with left:
    reading.uploader()
with right:
    file = reading.file_picker()

try:
    study = session.open_study(file)
except InputError as error:
    session.show_error(error)
    reading.options_form(file, error)
    reading.cell_size(file, None)
    st.stop()

checkins = study.data.checkins
with st.container(horizontal=True):
    st.metric("Check-ins", f"{checkins.n_checkins:,}")
    st.metric("People", f"{checkins.n_users:,}")
    st.metric("From (UTC)", f"{checkins.start:%d %b %Y}")
    st.metric("To (UTC)", f"{checkins.end:%d %b %Y}")
    st.metric("Occupied cells", f"{len(study.cells):,}")

left, right = map_and_panel(study)
with left:
    visits = study.cells["checkins"]
    show_map(study, "data", visits, Scale.spanning("Check-ins per cell", visits, count))
with right:
    reading.cell_size(file, study)
    st.page_link("views/where_next.py", label="See where people go next", icon=":material/east:")
    st.subheader("How it was read", anchor=False)
    st.text(", ".join(f"{role}: {name}" for role, name in checkins.columns.items()))
    for note in checkins.notes:
        st.text(note)
    ledger = [("Kept", checkins.n_checkins, "")] + [
        (f"Dropped: {each.reason}", each.rows, ", ".join(map(str, each.lines)))
        for each in checkins.dropped
    ]
    st.dataframe(
        pd.DataFrame(ledger, columns=["Outcome", "Rows", "Such as lines"]), hide_index=True
    )
    reading.options_form(file, None)
