"""The dashboard's entry point."""

from contextlib import suppress

import streamlit as st

from dashboard.state import session
from dashboard.widgets import fitting, top_bar
from dashboard.widgets.errors import explained
from mobility_core import InputError

# An emoji, because a Material icon in the browser's tab would be fetched from Google.
st.set_page_config("Mobility Explorer", "🧭", layout="wide")
if st.get_option("browser.gatherUsageStats"):
    # Streamlit has not found our settings, so it may be listening to the whole network too.
    st.error("Start the dashboard with `mobility app`, or from the top folder of its clone.")
    st.stop()
# Hide tracebacks, since a visitor may come through a proxy. `explained` shows them to the owner.
st.set_option("client.showErrorDetails", "none")


def page(file: str, title: str) -> st.Page:
    return st.Page(f"views/{file}.py", title=title, default=file == "where_next")


groups = {
    "Predict": [
        page("where_next", "Where next"),
        page("live", "Live"),
        page("what_if", "What if"),
        page("simulate", "Simulate"),
    ],
    "Explain": [
        page("desirability", "Desirability"),
        page("distance", "Distance"),
        page("affinity", "Affinity"),
    ],
    "Compare": [page("slices", "Times"), page("compare", "Models")],
    "": [page("data", "Data"), page("export", "Export")],
}
workspace = page("workspace", "Workspace")
chosen = st.navigation(groups | {"Workspace": [workspace]}, position="hidden")
with explained():
    top_bar.style()
    session.restore(chosen.title)
    top_bar.show(groups, chosen)
    chosen.run()
    if chosen != workspace:  # prefetching there would refit the models just deleted
        with suppress(InputError):  # the page has already shown the error
            fitting.prefetch(session.open_dataset(session.current_file()))
