"""How much distance deters: for short and long gaps, and for each kind of traveller."""

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.widgets import controls, fitting, panel, ranges, tables, travellers
from dashboard.widgets.stage import open_page, wait
from mobility_core import DEFAULT_MODEL, analysis
from mobility_core.analysis import deterrence
from mobility_core.analysis.uncertainty import with_ranges
from mobility_core.figures import charts
from mobility_core.figures.colours import percent, significant
from mobility_core.figures.words import length
from mobility_core.memo import memoized

CURVES = {"time": "By time", "type": "By traveller type"}


def odds(ratio: float) -> str:
    """A probability ratio in words, such as "20 times less likely" for 0.05."""
    factor = float(significant(max(ratio, 1 / ratio), 2))
    if factor == 1:
        return "as likely"
    return f"{factor:,g} times {'less' if ratio < 1 else 'more'} likely"


stage = open_page(
    "Distance",
    "How much distance puts people off, among places that are equally desirable. People differ in "
    "this, so the model can also sort them into types, from the least far-ranging to the most.",
)
opened = session.current_dataset()
labels, unit, words = opened.data.domain.intervals.labels, opened.data.domain.unit, opened.words
[typical] = memoized(analysis.typical_intervals, opened.data, (0.5,))
with controls.row():
    by_type = controls.switch("Curves", "by", CURVES) == "type"
    with controls.settings():
        if by_type:
            interval = labels.index(controls.select(words.gap, "gap", labels, labels[typical]))
            n_types = travellers.number_of_types()
        else:
            usual = [labels[each] for each in memoized(analysis.typical_intervals, opened.data)]
            picked = [each for each in labels if each in session.choices().intervals] or usual
            st.multiselect(words.gap, labels, **controls.bound("intervals", picked))
            ranges.offer()
distances = st.container(horizontal=True, wrap=False)

if by_type and n_types:
    model = fitting.final(opened.data, "cluster", n_types=n_types) or st.stop()
else:
    name = "cluster" if by_type else DEFAULT_MODEL
    model = fitting.early(opened.data, name) or wait(stage, opened)
costs = memoized(analysis.distance_cost, model, opened.data)
marks = {f"{km:g}": length(km, unit) for km in deterrence.round_distances_km(costs)}
if len(marks) < 2:
    st.info("These places are all about equally far apart, so distance has no cost to measure.")
    st.stop()
usual_near, usual_far = (f"{km:g}" for km in deterrence.usual_distances_km(costs))
with distances:
    near_km = float(controls.select("Near", "near", dict(list(marks.items())[:-1]), usual_near))
    farther = {km: label for km, label in marks.items() if float(km) > near_km}
    far_km = float(controls.select("Far", "far", farther, usual_far))

if by_type:
    types = memoized(analysis.traveller_types, model, opened.data)
    curves = charts.by_type(costs[costs["interval"] == interval], types)
    details = [f"\n{each}" for each in travellers.in_words(types, unit)]
else:
    if sure := ranges.if_wanted(opened.data, DEFAULT_MODEL):
        margins = analysis.margins(sure, lambda refit: deterrence.against(refit, costs, near_km))
        costs = with_ranges(costs, margins, "support")
    curves = charts.by_interval(costs, [labels.index(each) for each in picked])
    if len(labels) == 1:
        curves = {f"All {words.moves}": rows for rows in curves.values()}
    details = [
        f"\n{percent(rows['implied'].iloc[0])} stay where they are" for rows in curves.values()
    ]
ratios = pd.Series({name: deterrence.ratio(rows, near_km, far_km) for name, rows in curves.items()})

near, far, known = length(near_km, unit), length(far_km, unit), ratios.dropna()
if known.empty:
    panel.finding(f"Too few {words.moves} of these lengths were seen to say.")
elif by_type and len(known) > 1:
    sentence = "A place {} away is {} than one at {} for {}, and {} for {}."
    most, least = (name.partition(" (")[0].lower() for name in (known.idxmin(), known.idxmax()))
    panel.finding(sentence, far, odds(known.min()), near, most, odds(known.max()), least)
else:
    lead = labels[typical] if labels[typical] in known else known.index[0]
    panel.finding(
        "A place {} away is {} than an equally desirable one at {}.", far, odds(known[lead]), near
    )
    if half_km := deterrence.half_as_likely_km(curves[lead], near_km):
        half = length(half_km, unit)
        if len(labels) > 1 and not by_type:
            panel.aside(f"{words.gap}: {{}}. The chance has halved by {{}}.", lead, half)
        else:
            panel.aside("The chance has halved by {}.", half)
rows = [
    panel.Row(name, detail, colour=charts.colour(n))
    for n, (name, detail) in enumerate(zip(curves, details, strict=True))
]
in_words = [odds(each).removesuffix(" likely") if each > 0 else "not seen" for each in ratios]
heading = words.gap if len(labels) > 1 else ""
columns = {f"Likely at {far}": in_words}
panel.ranking("Type" if by_type else heading, rows, columns, np.log(ratios).fillna(0))
if by_type:
    travellers.show_types(opened, model, types, chosen=bool(n_types))
tables.download(
    costs, "type-curves" if by_type else "distance-cost", opened.data, "Download the curves"
)

with stage:
    st.subheader(f"How likely a place is, against one at {near}", anchor=False)
    st.plotly_chart(charts.cost_curves(curves, near_km, far_km, unit), config=charts.CONFIG)
    bands = f" Bands are {analysis.LEVEL:.0%} ranges." if "low" in costs else ""
    st.caption(
        f"Both places are equally desirable. Dots mark distances that were travelled.{bands}"
    )
    st.subheader(f"The resulting lengths of {words.moves}", anchor=False)
    st.plotly_chart(charts.length_curves(curves, not by_type, unit), config=charts.CONFIG)
    st.caption(
        "How far each type would go if all started from the same places."
        if by_type
        else "Lines are the model and dots are the data. Long distances can be common even though "
        "distance deters, because there are more places far away than near."
    )
