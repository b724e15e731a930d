"""Choose a file, see its busiest flows and how it was read, and set its places."""

from dataclasses import replace

import streamlit as st

from dashboard.state import session, visitors
from dashboard.widgets import (
    cell_picker,
    cost_picker,
    data_profile,
    file_picker,
    panel,
    read_options,
    tables,
)
from dashboard.widgets.stage import show_maps
from mobility_core import Dataset, InputError, analysis
from mobility_core.figures import answers, camera
from mobility_core.figures.colours import count
from mobility_core.figures.words import counted
from mobility_core.memo import memoized

st.title("Data", anchor=False)
side, stage = st.container(), st.container(key="stage")
with side:
    panel.aside(
        "Check-ins, trips, GPS or taxi traces, or counts of trips between places. "
        + ("It stays on this computer." if visitors.is_owner() else "Only this tab can see it.")
    )
    file_picker.uploader()
    file = file_picker.file_picker()
    if visitors.is_owner():
        file_picker.other_sources()
    try:
        opened = session.open_dataset(file)
        if opened.data.costs:
            opened.data.domain  # noqa: B018 - raises if they no longer suit the zones
    except InputError as error:
        with stage:
            read_options.show_unreadable(file, error)
        cell_picker.choose_cells(file, None)
        cost_picker.offer_to_drop(file)
        cell_picker.offer_undo(file)
        st.stop()

    checkins, words = opened.data.checkins, opened.words
    if checkins.is_trips:
        counts = {"Trips": f"{memoized(Dataset.summary, opened.data)['transitions']:,}"}
    else:
        counts = {words.visits.capitalize(): f"{checkins.n_checkins:,}"}
    counts["People"] = f"{checkins.n_users:,}" if checkins.has_people else "no ids"
    for label, time in ("From (UTC)", checkins.start), ("To (UTC)", checkins.end):
        counts[label] = f"{time:%d %b %Y}" if time else "no times"
    counts["Places"] = f"{len(opened.cells):,}"
    with st.container(horizontal=True, key="counts"):
        for label, value in counts.items():
            st.metric(label, value, width="content")
    cell_picker.choose_cells(file, opened)
    cost_picker.choose_costs(file, opened)
    cell_picker.offer_undo(file)
    read_options.unavailable_models(opened)

tabs = stage.tabs(["Busiest flows", "How it was read", "Profile"], key="about", on_change="rerun")
flows, drawn = memoized(analysis.top_flows, opened.data), memoized(answers.flows_map, opened.data)
pair = opened.cell_of(session.choices().cell), session.marked_cell(opened)
if pair[1] is not None:
    drawn = replace(drawn, source=pair[0], marked=pair[1])
    drawn = replace(drawn, bounds=camera.around(opened.data.cells, [], always=drawn.picked))
show_maps(tabs[0], opened, drawn, note="A flow widens towards its end.")
with side:
    if len(flows):
        first = flows.iloc[0]
        names = opened.name(first["origin"]), opened.name(first["destination"])
        amount = counted(first["transitions"], words.move)
        panel.finding("The busiest flow is from {} to {}, with {}.", *names, amount)
        ends = zip(flows["origin"], flows["destination"], strict=True)
        seen = {words.moves.capitalize(): flows["transitions"].map(count)}
        panel.flows(opened, ends, pair, seen, flows["transitions"])
        tables.download(flows, "top-flows", opened.data)
with tabs[1]:
    data_profile.how_it_was_read(opened.data)
    data_profile.first_rows(file.preview, checkins.columns)
    read_options.options_form(file, checkins)
if tabs[2].open:
    with tabs[2]:
        data_profile.show_profile(checkins)
