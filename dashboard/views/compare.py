"""Two models, asked the same question and scored on the same held-out check-ins."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.widgets import controls, fitting, histories, panel, tables
from dashboard.widgets.flow_scores import show_flow_scores
from dashboard.widgets.leaderboard import show_leaderboard
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import DEFAULT_MODEL, MODELS, analysis
from mobility_core.dataset.declarations import derived
from mobility_core.evaluation import PROBABILITY_FLOOR
from mobility_core.figures import Map, Scale, camera
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import percent

VIEWS = {"both": "Side by side", "difference": "Difference", "scores": "Scores"}
HOLDOUTS = {"future": "Everyone's latest rows", "people": "Some of the people"}


def side_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    return a[["cell", "place", "lat", "lon"]].assign(a=a["if_moving"], b=b["if_moving"])


stage = open_page(
    "Models", "Two models answer the same question, and are scored on rows that neither has seen."
)
opened = session.current_dataset()
settings = controls.search_and_settings(opened)
usual_a, usual_b = DEFAULT_MODEL, "regularized-histogram"
if is_counts := opened.data.checkins.is_counts:
    usual_a = "attributes" if opened.data.has("attributes") else DEFAULT_MODEL
    usual_b = "gravity"
with controls.row():
    name_a = controls.model(opened, "Model A", "model_a", list(MODELS), usual_a)
    name_b = controls.model(opened, "Model B", "model_b", list(MODELS), usual_b)
with settings:
    # A table of counts has no times or people, so zones or regions are held out instead.
    holdouts = {"future": "Some of the zones"} if is_counts else HOLDOUTS
    if column := opened.data.checkins.columns.get("split"):
        holdouts = {"marked": "The rows that the file marks"} | holdouts
    marking = "For your own split, choose its column under Read it differently on the Data page."
    holdout = controls.select("Hold out", "holdout", holdouts, help=marking)
    starts = {"place": "A place"}
    if opened.data.has("sequences"):
        starts["person"] = "A person"
    start = controls.select("Start from", "start", starts)
    timed = MODELS[name_a].uses_elapsed or MODELS[name_b].uses_elapsed
    interval = controls.interval(opened, disabled=not timed or start == "person")
view = controls.switch("Show", "compare", VIEWS, "scores" if is_counts else None)
if holdout == "marked":
    data = datasets.variant(opened, protocol="future", split=column)
else:
    data = datasets.variant(opened, protocol=holdout)
if view == "scores":
    (show_flow_scores if is_counts else show_leaderboard)(stage, data, always=[name_a, name_b])
    st.stop()

day = histories.choose_day(data) if start == "person" else None
models = {name: fitting.early(data, name) for name in dict.fromkeys([name_a, name_b])}
if not (model_a := models[name_a]) or not (model_b := models[name_b]):
    wait(stage, opened)
query = day.query if day else data.domain.ask(session.chosen_cell(opened), interval)
source = int(query.sources[0])
first, second = (analysis.where_next(model, query) for model in (model_a, model_b))
table = derived(side_by_side, first, second)
gap = (table["a"] - table["b"]).abs()
top = table.loc[gap[gap > 1e-6].nlargest(TOP).index]

marked = session.marked_cell(opened)
scale = Scale.spanning(f"Share of {opened.words.movers}", table[["a", "b"]], percent)
drawn = Map(
    data.cells,
    table["a"],
    scale,
    f"A: {name_a}, from {opened.name(source)}",
    source=source,
    ranked=top.index.tolist(),
)
drawn = replace(drawn, marked=day.truth if day and marked is None else marked)
drawn = replace(drawn, bounds=camera.around(data.cells, top.index, gap[top.index], drawn.picked))
if view == "both":
    title = f"B: {name_b}, from {opened.name(source)}"
    maps = [drawn, replace(drawn, values=table["b"], title=title)]
    note = "Numbers mark where they disagree most."
else:
    ratio = table["a"].clip(lower=PROBABILITY_FLOOR) / table["b"].clip(lower=PROBABILITY_FLOOR)
    unlikely = np.maximum(table["a"], table["b"]) < 3 * scale.low
    scale = Scale.around_one(f"The chance by {name_a}, against that by {name_b}", ratio[~unlikely])
    title = f"Where the models differ, from {opened.name(source)}"
    maps = [replace(drawn, values=ratio, scale=scale, title=title, faded=unlikely)]
    note = "Both models find the faint places unlikely."
show_maps(
    stage, opened, *maps, on_click=None if day else partial(session.choose_cell, opened), note=note
)

if top.empty:
    panel.finding("From {}, the two models agree.", opened.name(source))
else:
    row = top.iloc[0]
    figures = opened.name(source), opened.name(row.name), percent(row["a"]), percent(row["b"])
    panel.finding(
        f"From {{}}, they differ most on {{}}: {{}} by {name_a}, {{}} by {name_b}.", *figures
    )
stays = (percent(each["probability"][source]) for each in (first, second))
panel.aside("The chance of staying is {} by A, and {} by B.", *stays)
if day:
    chances = (percent(each["probability"][day.truth]) for each in (first, second))
    panel.aside("They really went to {}: {} by A, and {} by B.", opened.name(day.truth), *chances)
panel.places(
    opened, maps[0], {"A": top["a"].map(percent), "B": top["b"].map(percent)}, gap[top.index]
)
tables.download(table, "comparison", data)
