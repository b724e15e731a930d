"""Ties between places, beyond distance and desirability."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, fitting, panel, tables
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import DEFAULT_MODEL, analysis
from mobility_core.analysis.explanation import affinity_guesses
from mobility_core.figures import answers
from mobility_core.figures.colours import count, multiple, times
from mobility_core.memo import memoized


def figures(ties: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "Factor": np.exp(ties["affinity"]).map(times),
        "Seen": ties["transitions"].map(count),
        "Expected": ties["expected"].map(count),
    }


def say_strongest(opened: OpenedDataset, tie: pd.Series) -> None:
    ends = opened.name(tie["origin"]), opened.name(tie["destination"])
    if tie["affinity"] > 0:
        sentence = "From {} to {} go {} as many people as distance and desirability explain."
    else:
        sentence = "From {} to {} go only {} of the people that distance and desirability explain."
    panel.finding(sentence, *ends, multiple(np.exp(tie["affinity"])))


stage = open_page(
    "Affinity",
    "Which places exchange more people or fewer than their distance and desirability explain, "
    "through a shared country, language or line of transport.",
)
opened, choices = session.current_dataset(), session.choices()
with controls.search_and_settings(opened):
    help = "Leave out the model's guesses, for pairs with too few people to be sure."
    controls.toggle("Tested ties only", "tested_only", help)
way = controls.switch("Ties", "ties", {"from": "From here", "to": "To here", "all": "All places"})
beside = opened.number(choices.beside)
if way != "all":
    with controls.row():
        add = lambda cell: session.choose(beside=opened.id_of(cell))  # noqa: E731
        controls.search_box(opened, "Set another place beside it", "second", add)
        if beside is not None:
            st.button("Remove", on_click=partial(session.choose, beside=""))
    controls.search_outcome("second")
with st.container():
    job = fitting.job_for(DEFAULT_MODEL, opened.data)
    model = fitting.load(job) if fitting.ready(job) else None
if model is None:
    wait(stage, opened)
with st.spinner("Testing every pair of places…"):
    pairs = memoized(analysis.affinity_pairs, model, opened.data)
if pairs.empty:
    panel.finding("The data support no tie.")
    panel.aside(
        "Between every two places, distance, desirability and chance can explain how many people "
        "travelled. More people, or larger places, may reveal some."
    )
    wait(stage, opened)

cell, marked = session.chosen_cell(opened), opened.number(choices.marked)
choose = partial(session.choose_cell, opened)
if way == "all":
    strong, weak = analysis.extremes(pairs)
    top = pd.concat([strong, weak[:5]])
    drawn = answers.pairs_map(
        opened.data, top, top["affinity"].clip(lower=0), "The strongest and the weakest ties"
    )
    if marked is not None:
        drawn = replace(drawn, source=cell, marked=marked)
    show_maps(stage, opened, drawn, on_click=choose)
    say_strongest(opened, top.iloc[0])
    ends = zip(top["origin"], top["destination"], strict=True)
    panel.flows(opened, ends, (cell, marked), figures(top), top["affinity"])
else:
    this, other = ("origin", "destination") if way == "from" else ("destination", "origin")
    places = [cell] if beside in (None, cell) else [cell, beside]
    own = [pairs[pairs[this] == place].set_index(other, drop=False) for place in places]
    guessed = [
        None if choices.tested_only else affinity_guesses(model, opened.data, place, way)
        for place in places
    ]
    maps = [
        answers.ties_map(opened.data, *each, inward=way == "to")
        for each in zip(places, own, guessed, strict=True)
    ]
    if len(maps) == 2:  # on one scale, or the same colour would mean two things
        maps = [
            replace(each, scale=max((m.scale for m in maps), key=lambda s: s.high)) for each in maps
        ]
    maps = [replace(each, marked=marked if marked in each.ranked else None) for each in maps]
    note = "Grey: no tie." if choices.tested_only else "Arcs are tested ties. The rest is a guess."
    show_maps(stage, opened, *maps, on_click=choose, note=note)
    for place, ties, guesses, drawn in zip(places, own, guessed, maps, strict=True):
        tested = [each for each in drawn.ranked if each in ties.index]
        top = ties.loc[tested]
        if tested:
            say_strongest(opened, top.iloc[0])
        else:
            panel.finding(f"No tie {way} {{}} is beyond chance.", opened.name(place))
        if guesses is not None and (others := drawn.ranked[len(tested) :]):
            top = pd.concat(
                [top, guesses.loc[others].assign(affinity=lambda rows: np.log(rows["factor"]))]
            )
            panel.aside(
                "A guess is a pair that model and counts both favour, but chance could explain."
            )
        details = [""] * len(tested) + ["guess"] * (len(top) - len(tested))
        panel.places(
            opened,
            drawn,
            figures(top),
            top["affinity"],
            heading="To" if way == "from" else "From",
            details=details,
        )

table = pairs.assign(ratio=np.exp(pairs["affinity"])).drop(columns=["origin", "destination"])
tables.download(table, "ties", opened.data, "Download the ties of all places")
st.caption(
    "A pair is a tie if more people travelled it, or fewer, than chance allows among so many "
    "pairs. Expected is what distance and desirability alone would give. Factor counts each person "
    "once. Guesses are the model's affinity, which Why there uses. It is smoothed over many pairs, "
    "so it is left grey wherever the counts point the other way."
)
