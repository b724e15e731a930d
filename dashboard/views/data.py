"""Choose a file, see how it was read, and set the size of the cells."""

import streamlit as st

from dashboard import choosing, controls, geography, portrait, reading, session
from dashboard.colours import Scale, count
from dashboard.maps import map_and_panel, show_map
from dashboard.memo import once
from dashboard.troubles import show_error
from mobility_core import Dataset, InputError

controls.heading(
    "Data",
    "Check-ins, trips, GPS or taxi traces, or counts of trips between places. "
    + ("It stays on this computer." if session.is_private() else "Only this tab can see it."),
)
left, right = st.columns(2)
with left:
    choosing.uploader()
with right:
    file = choosing.file_picker()
    if session.is_private():
        choosing.other_sources()

try:
    study = session.open_study(file)
except InputError as error:
    show_error(error)
    portrait.first_rows(file.preview, {})
    reading.options_form(file, None)
    geography.choose_cells(file, None)
    st.stop()

checkins = study.data.checkins
with st.container(horizontal=True):
    if checkins.shape in ("trips", "counts"):
        st.metric("Trips", f"{once(Dataset.summary, study.data)['transitions']:,}")
    else:
        st.metric("Stops" if checkins.shape == "trace" else "Check-ins", f"{checkins.n_checkins:,}")
    st.metric("People", f"{checkins.n_users:,}" if checkins.has_people else "no ids")
    st.metric("From (UTC)", f"{checkins.start:%d %b %Y}" if checkins.start else "no times")
    st.metric("To (UTC)", f"{checkins.end:%d %b %Y}" if checkins.end else "no times")
    st.metric("Occupied cells", f"{len(study.cells):,}")

left, right = map_and_panel(study)
with left:
    visits = study.cells["checkins"]
    show_map(study, "data", visits, Scale.spanning("Check-ins per cell", visits, count))
with right:
    geography.choose_cells(file, study)
    st.page_link("views/where_next.py", label="See where people go next", icon=":material/east:")
    portrait.how_it_was_read(study.data)
    reading.unavailable_models(study)

portrait.first_rows(file.preview, checkins.columns)
reading.options_form(file, checkins)
portrait.show_profile(checkins)
