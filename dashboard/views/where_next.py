"""From one place, where people are next, or a day or a week later."""

from dashboard.state import session
from dashboard.widgets import controls, fitting, horizons, ranges
from dashboard.widgets.destinations import VIEWS, Destinations
from dashboard.widgets.stage import open_page
from mobility_core import DEFAULT_MODEL, MODELS

stage = open_page(
    "Where next",
    "Where people who are in one place turn up next, or a fixed time later. Two check-ins in a "
    "row need not be one trip. Most people stay in the same place, so the map shows only those "
    "who move.",
)
opened = session.current_dataset()
with controls.search_and_settings(opened):
    names = [name for name, entry in MODELS.items() if entry.answers_for_places]
    name = controls.model(opened, "Model", "model", names, DEFAULT_MODEL)
    ranges.offer()

times = horizons.times(opened, MODELS[name].uses_elapsed)
with controls.row():
    when = controls.select("When", "interval", times, label_visibility="collapsed")
    view = controls.select("Show", "view", VIEWS, label_visibility="collapsed", width=125)

data, interval = horizons.chosen(opened, when)
model = fitting.early(data, name)
Destinations(
    opened,
    data,
    model,
    view if model else "observed",
    session.chosen_cell(opened),
    interval,
    horizons.HORIZONS.get(when, ""),
).show(stage)
if model and data.horizon:
    horizons.show_matrix(opened, data, name, when)
