"""The kinds of traveller that the cluster model finds."""

import streamlit as st

from dashboard import charts, controls, fitting, session
from dashboard.colours import percent
from dashboard.tables import show_table
from mobility_core import analysis

controls.heading(
    "Traveller types",
    "People differ in how much distance puts them off. The model sorts them into types, each "
    "with its own cost of distance, numbered from the least far-ranging to the most.",
)
study = session.study()
with st.columns(3)[0]:
    interval = controls.interval(study, optional=False)
[model] = fitting.fitted(study.data, "cluster")

types = analysis.traveller_types(model, study.data)
costs = analysis.distance_cost(model, study.data)
costs = costs[costs["interval"] == interval]
curves = {
    f"Type {kind} ({percent(share)} of people)": costs[costs["type"] == kind]
    for kind, share in zip(types["type"], types["share"], strict=True)
}

left, right = st.columns(2)
with left:
    st.subheader("The cost of distance", anchor=False)
    st.plotly_chart(charts.cost_curves(curves))
    st.caption("A higher curve is a type that is readier to go that far rather than stay put.")
with right:
    st.subheader("The trip lengths that follow", anchor=False)
    st.plotly_chart(charts.length_curves(curves, observed=False))
    st.caption("Where each type would go from the same starting places.")

st.subheader("Over all gaps between check-ins", anchor=False)
show_table(types, ["type", "share", "staying", "median_move_km"])
