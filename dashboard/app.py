"""The dashboard's entry point."""

import streamlit as st

from dashboard import sidebar

# An emoji, because a Material icon in the browser's tab would be fetched from Google.
st.set_page_config("Mobility Explorer", "🧭", layout="wide", initial_sidebar_state=230)
st.html(
    """<style>
    .stMainBlockContainer { padding: 2.5rem 2.5rem 2rem }
    .stMainBlockContainer h1 { font-size: 1.9rem; padding-bottom: 0 }
    .stMainBlockContainer h3 { font-size: 1.2rem; padding: 0.25rem 0 0.5rem }
    </style>"""
)

page = st.navigation(
    {
        "": [st.Page("views/data.py", title="Data", icon=":material/upload_file:")],
        "Predict": [
            st.Page(
                "views/where_next.py", title="Where next", icon=":material/near_me:", default=True
            ),
            st.Page("views/live.py", title="Live prediction", icon=":material/directions_walk:"),
            st.Page("views/compare.py", title="Compare models", icon=":material/compare:"),
        ],
        "Explain": [
            st.Page("views/desirability.py", title="Desirability", icon=":material/star:"),
            st.Page("views/distance.py", title="Distance cost", icon=":material/straighten:"),
            st.Page("views/travellers.py", title="Traveller types", icon=":material/groups:"),
            st.Page("views/affinity.py", title="Affinity", icon=":material/link:"),
        ],
    }
)
sidebar.show()
page.run()
