"""Close places, change their pull or the cost of distance, and see where the trips go."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.state import session
from dashboard.state.choices import Choices
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, fitting, panel, planner, tables
from dashboard.widgets.errors import message_of
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import DEFAULT_MODEL, InputError, analysis
from mobility_core.analysis.scenarios import arrival_changes, baseline, scenario
from mobility_core.analysis.simulation import SIMULATOR
from mobility_core.dataset.declarations import derived
from mobility_core.figures import Map, Scale, camera
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import count, percent, significant
from mobility_core.figures.words import counted
from mobility_core.memo import memoized
from mobility_core.space.sphere import Bounds

PULLS = {"0": "closed"} | {each: f"×{each}" for each in "0.1 0.25 0.5 0.75 1 1.5 2 4 10".split()}  # noqa: SIM905
COSTS = {each: f"×{each}" for each in "0.5 0.75 0.9 1 1.1 1.25 1.5 2".split()}  # noqa: SIM905
FEW_VISITS = 200  # with fewer, one simulated regular can double a place's
FOLLOWED = {"trips": "Single trips", "people": "People, with habits"}


def select(opened: OpenedDataset, cell: int, toggle: bool) -> None:
    id, ids = opened.id_of(cell), session.choices().selected
    others = tuple(each for each in ids if each != id)
    session.choose(selected=others if toggle and id in ids else (*others, id), marked="")


def neighbourhood(opened: OpenedDataset, cell: int, marked: int | None) -> Bounds:
    """Around the first place selected, so that the camera holds still while more are."""
    arrivals = analysis.observed_to(opened.data, cell)["transitions"].nlargest(2 * TOP)
    arrivals = arrivals[arrivals > 0]
    always = [cell] if marked is None else [cell, marked]
    return camera.around(opened.data.cells, arrivals.index, arrivals, always)


def choose_changes() -> tuple[float, float]:
    """The pull of the selected places, and the cost of distance."""
    slider = partial(controls.select, widget=st.select_slider)
    with st.container(horizontal=True, wrap=False, gap="medium"):
        meaning = "At ×2, a selected place is twice as likely against any other."
        pull = slider("Their pull", "pull", PULLS, "0", help=meaning)
        meaning = "At ×2, every trip puts people off as much as one twice as long does today."
        return float(pull), float(slider("Cost of distance", "cost", COSTS, "1", help=meaning))


def choose_kinds(opened: OpenedDataset) -> list[str]:
    if not (known := opened.data.categories.tolist()):
        return []
    return st.multiselect(
        "Close a kind of place",
        known,
        placeholder="Or close a kind of place",
        label_visibility="collapsed",
        **controls.bound("kinds", [each for each in session.choices().kinds if each in known]),
    )


stage = open_page(
    "What if",
    "Select places, then close them or change their pull; or make distance dearer. As many single "
    "trips start from each place as before, closed ones included, and only their destinations "
    "change. Simulated people turn to other places of their own, and go on from there. With "
    "counts between zones, add jobs or homes, a zone, or a quicker link.",
)
opened = session.current_dataset()
if opened.data.checkins.is_counts and opened.data.is_by_place:
    planner.plan(stage, opened)
    st.stop()
selected = opened.numbers(session.choices().selected)
with controls.row():
    controls.search_box(opened, "Select a place", "select", partial(select, opened, toggle=False))
    clear = partial(session.choose, selected=(), marked="")
    st.button(
        f"Clear {len(selected):,}" if selected else "Clear", on_click=clear, disabled=not selected
    )
controls.search_outcome("select")
follows_people = (
    opened.data.has("sequences") and controls.switch("Follow", "follow", FOLLOWED) == "people"
)
kinds, pull, cost = (choose_kinds(opened), 0.0, 1.0) if follows_people else ([], *choose_changes())
name = SIMULATOR if follows_people else DEFAULT_MODEL
model = fitting.early(opened.data, name) or wait(stage, opened)

if follows_people:
    try:
        with st.spinner("Following simulated people…", show_time=True):
            table = memoized(
                analysis.what_if_people, model, opened.data, tuple(selected), tuple(kinds)
            )
    except InputError as error:
        wait(stage, opened, message_of(error))
else:
    before = memoized(baseline, model)
    after = scenario(model, before, dict.fromkeys(selected, pull), cost)
    table = arrival_changes(model, before, after)
marked = opened.number(session.choices().marked)
bounds = memoized(neighbourhood, opened, selected[0], marked) if selected else opened.bounds
today = Scale.spanning("Trips that end in each place", table["before"], count, decades=3)
drawn = Map(
    opened.data.cells, table["before"], today, "Arrivals today", outlined=selected, bounds=bounds
)
draw = partial(
    show_maps,
    stage,
    opened,
    on_click=partial(select, opened, toggle=True),
    note="Click a place to select it, or to let it go.",
)
if not (moved := table["change"].clip(lower=0).sum()):
    top = table.nlargest(TOP, "before")
    drawn = replace(drawn, ranked=top.index.tolist(), bounds=bounds if selected else None)
    draw(drawn)
    panel.finding("Nothing has changed yet. What if {} closed?", opened.name(top.index[0]))
    panel.aside("Click a place, on the map or below, or use the controls above.")
    arrivals = {"Arrivals today": top["before"].map(count)}
    panel.places(opened, drawn, arrivals, top["before"], lambda id: Choices(selected=(id,)))
    st.stop()

headline = st.container()
sign = (
    1
    if controls.switch("List", "change", {"gain": "Gain most", "lose": "Lose most"}) == "gain"
    else -1
)
top = table.loc[(sign * table["change"])[lambda change: change > 0].nlargest(TOP).index]
changes = []
if selected:
    who = opened.name(selected[0]) if len(selected) == 1 else counted(len(selected), "place")
    changes.append(f"{who} closed" if pull == 0 else f"the pull of {who} ×{pull:g}")
if kinds:
    changes.append(f"every {' and '.join(kinds)} closed")
if cost != 1:
    changes.append(f"the cost of distance ×{cost:g}")
what = " and ".join(changes)
is_noisy = follows_people & (table["before"] < FEW_VISITS)
drawn = replace(
    drawn,
    faded=is_noisy,
    values=table["ratio"],
    scale=Scale.around_one(
        "Arrivals, against today's", table["ratio"].mask(is_noisy, 1).drop(selected)
    ),
    title=f"With {what}",
    ranked=top.index.tolist(),
    marked=marked,
    bounds=bounds if selected else None,
)
draw(drawn)

with headline:
    total, winner = table["before"].sum(), opened.name(table["change"].idxmax())
    panel.finding(
        "With {}, {} trips end somewhere else. {} gains most.", what, count(moved), winner
    )
    if kinds:
        panel.aside("Changes are net: a place that loses some visits also gains others.")
    if not follows_people:
        stays = (percent(each.by_ring[0] / total, 3) for each in (after, before))
        panel.aside(f"Of all {total:,.0f}, {{}} end where they began, against {{}} today.", *stays)
signed = [
    f"{each:+,.0f}" if abs(each) >= 10 else "+" * (sign > 0) + significant(each, 2)
    for each in top["change"]
]
panel.places(opened, drawn, {"Change": signed, "Today": top["before"].map(count)}, top["change"])
by_change = derived(lambda rows: rows.sort_values("change", ascending=False), table)
tables.download(by_change, "what-if", opened.data)
st.caption("Nobody cancels a trip or moves house: only destinations change.")
