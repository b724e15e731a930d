"""Everything that can be taken away: a report, flows for other tools, and the model itself."""

from functools import partial

import streamlit as st

from dashboard.state import session
from dashboard.widgets import controls, downloads, fitting, horizons, slice_picker
from dashboard.widgets.errors import message_of
from dashboard.widgets.tables import button, shares_everything
from mobility_core import DEFAULT_MODEL, MODELS, Dataset, InputError
from mobility_core.dataset.flows import FEW
from mobility_core.exports import FORMATS, sharing
from mobility_core.exports.time_shares import SUMMARY, counted_shares
from mobility_core.figures import report
from mobility_core.figures.words import counted
from mobility_core.memo import memoized
from mobility_core.workspace import Fit
from mobility_core.workspace.scenarios import ScenarioStore, file_name

DRAWS_HELP = "Each comes from a bootstrap resample of the people. Their spread shows uncertainty."


def offer_time_shares(data: Dataset) -> None:
    draws = st.number_input("Draws", 0, 100, 20, help=DRAWS_HELP)
    try:
        content, notes = memoized(counted_shares, data, shares_everything(), draws)
    except InputError as error:
        st.info(message_of(error))
        return
    label = f"**counted-time-shares.csv**: {SUMMARY}"
    button(label, content, "counted-time-shares.csv", type="secondary")
    controls.caption(*notes)


st.title("Export", anchor=False)
opened, file, everything = session.current_dataset(), session.current_file(), shares_everything()
st.markdown(
    "**Download everything** is on, so these files may single people out."
    if everything
    else f"Figures that rest on {FEW} are pooled or left out, unless you switch on "
    "**Download everything** in the menu at the top right."
)

home = session.home()  # read now, since a download's callback runs outside the session

left, right = st.columns(2, gap="large")
with left:
    st.subheader("A report", anchor=False)
    slices = slice_picker.compared(opened)
    kept = ScenarioStore(file, opened.data.cells).all().values()
    scenarios = [(file_name(each), each) for each in kept if each.changes]
    contents = ["desirability", "the cost of distance", "affinities"]
    if not opened.data.checkins.has_people:
        contents.insert(0, "observed against modelled flows")
    if opened.data.has("sequences"):
        contents.append("traveller types")
    if slices:
        contents.append("the two slices chosen on Times")
    if scenarios:
        contents.append(f"{counted(len(scenarios), 'scenario')} from What if")
    st.markdown(
        f"One HTML file that opens with no network: {', '.join(contents)}, and the command that "
        "repeats the run."
    )
    plan = report.Plan(
        opened.data,
        file.name,
        file.file_names,
        file.options,
        session.is_simulated(file),
        slices,
        everything,
        scenarios,
    )
    jobs = [fitting.job_for(*each) for each in plan.fits]
    if fitting.all_ready(jobs):
        render = partial(report.render, plan, lambda name, data: Fit(name, data, home=home).model())
        button("**report.html**", render, "report.html", type="primary")

with right:
    st.subheader("Flows", anchor=False)
    sources = {"counted": "As counted", "model": "A model's estimate"}
    usual = "counted" if opened.words.move == "trip" else "model"
    if opened.data.has("sequences"):
        sources["shares"] = "Residents' time"
    source = controls.switch("Flows", "flows", sources, usual)
    if source == "shares":
        offer_time_shares(opened.data)
        st.stop()
    if source == "counted":
        when = controls.select("When", "interval", horizons.times(opened, with_gaps=True))
        draws = st.number_input("Extra matrices", 0, 100, help=DRAWS_HELP)
        downloads.offer(*horizons.chosen(opened, when), FORMATS, draws)
        st.stop()
    names = [name for name, entry in MODELS.items() if entry.answers_for_places]
    name = controls.model(opened, "Model", "model", names, DEFAULT_MODEL)
    when = controls.select("When", "interval", horizons.times(opened, MODELS[name].uses_elapsed))
    data, interval = horizons.chosen(opened, when)
    job = fitting.job_for(name, data)
    shown_on_the_left = job.key in {each.key for each in jobs}
    if shown_on_the_left and not job.fit.is_done:
        st.stop()  # the report's column is already showing this fit's progress
    model = fitting.final(data, name) or st.stop()
    downloads.offer(model, interval, FORMATS)
    refusal = sharing.model_refusal(everything)
    label = f"**{name}.npz**: the fitted model, for `mobility predict` and Python"
    read = job.fit.model_path.read_bytes
    button(label, read, f"{name}.npz", type="secondary", disabled=bool(refusal))
    if refusal:
        st.caption(f"{refusal} Switch on **Download everything** to download it.")
