"""A person's next place, predicted step by step."""

import numpy as np
import streamlit as st

from dashboard import charts, controls, histories, layers, session, variants
from dashboard import fitting2 as fitting
from dashboard.colours import ACCENT, PINK, SLATE, Scale, percent
from dashboard.journey import Journey
from dashboard.maps import map_and_panel, show_map
from dashboard.tables import show_table
from mobility_core import MODELS, Queries, analysis

TRAIL = 6  # check-ins drawn behind the current one

controls.heading(
    "Live prediction",
    "Follow somebody through check-ins that the model never saw, or click out a journey of your "
    "own. The likeliest next places update at every step.",
)
study = session.study()
data, cells = variants.usable(study, protocol="future"), study.data.cells

first, second, third = st.columns(3)
mode = first.segmented_control(
    "History", ["Follow a person", "Draw a journey"], default="Follow a person", required=True
)
top_k = second.slider("Places to rank", 1, 15, 5)
with third:
    names = [name for name, entry in MODELS.items() if entry.uses_history]
    name = controls.model("Model", names, "mssrm", key="live-model")
[model] = fitting.fitted(data, name)

journey, truth = None, None
if mode == "Follow a person":
    query, truth = histories.held_out_step(study, data)
else:
    journey = Journey(study)
    query = Queries.after(journey.history, len(journey.history) - 1)
history = query.sequences
steps = histories.describe(study, history)
table = analysis.where_next(model, query).rename(columns={"probability": "predicted"})
top = table.nlargest(top_k, "predicted")

trail = history.cell[-TRAIL - 1 :]
marks = [
    layers.arc_layer(
        "trail", cells, trail[:-1], trail[1:], np.linspace(1, 3, len(trail) - 1), ACCENT
    ),
    layers.outline_layer("current", cells, trail[-1]),
    *([] if truth is None else [layers.outline_layer("truth", cells, truth, PINK)]),
    layers.badge_layer("ranks", cells, top.index.to_numpy(), range(1, len(top) + 1), SLATE),
]

left, right = map_and_panel(study)
with left:
    show_map(
        study,
        "live",
        table["predicted"],
        Scale.spanning("Chance of being the next check-in", table["predicted"], percent),
        over=marks,
        on_click=journey.add if journey else None,
    )
    st.caption(
        "Orange: the current cell and the way there. Numbers: the model's ranking. "
        + ("Click a cell to go there." if journey else "Pink: where the person really went.")
    )
with right:
    st.subheader(f"At {controls.plain(steps['place'].iloc[-1])}", anchor=False)
    st.caption(f"{steps['time'].iloc[-1]:%A %d %B %Y, %H:%M} local time")
    show_table(top, ["place", "predicted", "distance_km"], ranked=True)
    if truth is not None:
        chance = table["predicted"][truth]
        rank = 1 + (table["predicted"] > chance).sum()
        (st.success if rank <= top_k else st.info)(
            f"Really went to **{controls.plain(table['place'][truth])}**, which the model "
            f"ranked {rank:,} of {len(table):,}, at {percent(chance)}."
        )
    if journey:
        journey.show_editor()

if hasattr(model, "attention"):
    weights = model.attention(history, len(history) - 1)
    st.subheader("What the model looked at", anchor=False)
    st.plotly_chart(charts.attention_bars(steps.tail(len(weights)), weights))
    st.caption("The attention given to each earlier check-in, averaged over the heads.")
st.caption("This model was fitted without the last 20% of each person's check-ins.")
