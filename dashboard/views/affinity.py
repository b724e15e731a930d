"""Ties between places, beyond distance and desirability, and the regions that they make."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, fitting, panel, ranges, regions, tables
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import DEFAULT_MODEL, InputError, analysis
from mobility_core.dataset.declarations import declare, shareable
from mobility_core.figures import answers
from mobility_core.figures.colours import count, multiple, percent, significant, times
from mobility_core.figures.words import counted
from mobility_core.memo import memoized

VIEWS = {"from": "From here", "to": "To here", "all": "All places", "regions": "Regions"}


def format_expected(moves: float) -> str:
    return count(moves) if moves >= 100 else significant(moves, 2 if moves < 10 else 3)


def columns(ties: pd.DataFrame) -> dict[str, pd.Series | list[str]]:
    shown = {"Factor": ties["ratio"].map(times)}
    if session.choices().sure:
        return shown | ranges.column(ties, times)
    return shown | {
        "Seen": ties["transitions"].map(count),
        "Expected": ties["expected"].map(format_expected),
    }


def state_finding(opened: OpenedDataset, origin: str, destination: str, tie: pd.Series) -> None:
    moves, factor = opened.words.moves, tie["ratio"]
    if factor > 1:
        amount, sentence = multiple(factor), f"From {{}} to {{}} there are {{}} as many {moves} as"
    else:
        amount = f"only {percent(factor)}" if factor else "none"
        sentence = f"From {{}} to {{}} there are {{}} of the {moves} that"
    sentence += " distance and desirability explain."
    panel.finding(sentence, origin, destination, amount)
    seen = counted(tie["transitions"], opened.words.move)
    if opened.data.checkins.has_people and tie["people"]:
        seen += f" by {counted(tie['people'], 'person')}"
    panel.aside("Seen: {}. Expected: {}.", seen, format_expected(tie["expected"]))


def detail(opened: OpenedDataset, tie: pd.Series) -> str:
    if tie["kind"] == "neighbourhood":
        return counted(len(tie["cells"]), "place")
    return panel.detail_of(opened, tie["cells"][0]) if tie["kind"] == "place" else tie["kind"]


def choose_beside(opened: OpenedDataset, cell: int) -> None:
    session.choose(beside=opened.id_of(cell), marked="")


stage = open_page(
    "Affinity",
    "Which places exchange more people or fewer than their distance and desirability explain, "
    "through a shared country, language or line of transport.",
)
opened, choices = session.current_dataset(), session.choices()
with controls.search_and_settings(opened):
    help = "Hide the model's guesses for pairs of places that have too few people to test."
    controls.toggle("Tested ties only", "tested_only", help)
    ranges.offer("for each row separately, allowing for repeated moves by the same people")
view = controls.switch("Ties", "ties", VIEWS)
if view == "regions":
    regions.show(stage, opened)
    st.stop()

beside = opened.cell_of(choices.beside)
set_beside = partial(choose_beside, opened)
if view != "all":
    with controls.search_box(opened, set_beside, "Compare with another place", "second"):
        if beside is not None:
            st.button("Remove", on_click=partial(session.choose, beside=""))
model = fitting.final(opened.data, DEFAULT_MODEL) or wait(stage, opened)
with st.spinner("Testing every pair of places…"):
    pairs = memoized(analysis.affinity_pairs, model, opened.data)

cell, marked = session.chosen_cell(opened), session.marked_cell(opened)
choose = partial(session.choose_cell, opened)
if view == "all" and pairs.empty:
    panel.finding("The data support no tie between two single places.")
    panel.aside(
        "Distance, desirability and chance explain the travel between every pair of places. "
        "Ties may appear with more people, or with larger places."
    )
    wait(stage, opened)
elif view == "all":
    strong, weak = analysis.extremes(pairs)
    top = pd.concat([strong, weak[:5]])
    title = "The strongest and the weakest ties" if len(weak) else "The strongest ties"
    drawn = answers.pairs_map(opened.data, top, top["affinity"].clip(lower=0), title)
    if marked is not None:
        drawn = replace(drawn, source=cell, marked=marked)
    show_maps(stage, opened, drawn, on_click=choose)
    ends = list(zip(top["origin"], top["destination"], strict=True))
    lead = ends.index((cell, marked)) if (cell, marked) in ends else 0
    state_finding(opened, opened.name(ends[lead][0]), opened.name(ends[lead][1]), top.iloc[lead])
    panel.flows(opened, ends, (cell, marked), columns(top), top["affinity"])
else:
    areas = None
    with suppress(InputError):  # the Regions view shows this error
        areas = regions.found(opened)
    places = [cell] if beside in (None, cell) else [cell, beside]
    own = [memoized(analysis.ties, model, opened.data, place, view, areas) for place in places]
    maps, lists = [], []
    for place, ties in zip(places, own, strict=True):
        guesses = None
        if not choices.tested_only:
            guesses = memoized(analysis.tie_guesses, model, opened.data, place, view)
        drawn, rows = answers.ties_map(opened.data, place, ties, guesses, view == "to")
        if marked in drawn.ranked:
            outlined = rows["cells"].iloc[drawn.ranked.index(marked)]
            drawn = replace(drawn, marked=marked, outlined=outlined)
        maps.append(drawn)
        lists.append(rows)
    scale = max((each.scale for each in maps), key=lambda each: each.high)
    maps = [replace(each, scale=scale) for each in maps]  # so that the two maps share a legend
    note = "Grey: no tie." if choices.tested_only else "Arcs are tested ties. Faint is a guess."
    show_maps(stage, opened, *maps, on_click=[choose, set_beside][: len(maps)], note=note)

    for place, ties, rows, drawn in zip(places, own, lists, maps, strict=True):
        if ties.empty:
            panel.finding(f"No tie {view} {{}} is beyond chance.", opened.name(place))
        else:
            tested = rows[rows["kind"] != "guess"]
            tie = tested.iloc[int(np.argmax(tested.index == marked))]
            here = opened.name(place)
            there = opened.name(tie.name) if tie["kind"] == "place" else tie["place"]
            origin, destination = (here, there) if view == "from" else (there, here)
            state_finding(opened, origin, destination, tie)
        heading = "To" if view == "from" else "From"
        details = [detail(opened, tie) for _, tie in rows.iterrows()]
        panel.places(
            opened, drawn, columns(rows), rows["affinity"], heading=heading, details=details
        )
        if "guess" in details:
            panel.aside(
                "A row marked “guess” has not passed the test, so it could be due to chance."
            )
    table = pd.concat(
        [own[0], lists[0].query("kind == 'guess'")[own[0].columns]], ignore_index=True
    )
    table["cells"] = [" ".join(opened.data.cells.ids[each]) for each in table["cells"]]
    # Guesses are chosen from unprotected counts, so a protected download has only the tested ties.
    declare(table, partial(shareable, own[0]))
    tables.download(table, "ties-of-one-place", opened.data, "Download this place's ties")

tables.download(pairs, "ties", opened.data, "Download the ties of all places")
st.caption(
    "Expected is the count that distance and desirability alone predict, and Factor is Seen "
    "divided by Expected. A tie is a difference that chance cannot explain, allowing for the "
    "number of places tested. For the test and the ranking, the two most frequent travellers count "
    "only as much as the third. Faint colours are untested: they show the model's smoothed "
    "estimate of the same factor, which Why there also uses."
)
