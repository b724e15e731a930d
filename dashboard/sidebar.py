"""What stays in view on every page: the data in use, the map switch and running fits."""

import streamlit as st

from dashboard import basemap, fitting, session
from dashboard.troubles import explained


def show() -> None:
    file = session.current_file()
    with st.sidebar:
        st.text(file.name)
        if session.is_simulated(file):
            st.badge("Simulated data", icon=":material/science:", color="orange")
        st.toggle(
            "Street map",
            key="streets",
            help="Fetches map tiles from CARTO, which then sees the area that you look at.",
        )
        st.toggle(
            "Download everything",
            key="everything",
            help="Otherwise, downloads leave out what rests on fewer than 5 people.",
        )
        if any(job.status().is_live for job in fitting.started_jobs().values()):
            _running_fits()
        st.caption(basemap.CREDIT)


@st.fragment(run_every=2)
def _running_fits() -> None:
    with explained():
        for job in fitting.started_jobs().values():
            fitting.show_progress(job, "sidebar")
