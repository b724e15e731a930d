"""The Streamlit dashboard: a thin caller of `mobility_core`."""
