"""Getting fitted models for a page, without making it wait for more than a moment."""

import os
from collections.abc import Iterable
from pathlib import Path

import streamlit as st

from dashboard.state import session, visitors
from dashboard.state.session import OpenedDataset
from dashboard.widgets.errors import explained, show_error
from mobility_core import Dataset, Model
from mobility_core.durations import format_duration
from mobility_core.memo import memoized
from mobility_core.models import lookup
from mobility_core.workspace import Fit, Job, JobFiles, Status
from mobility_core.workspace.prefetch import PREFETCH_VARIABLE, likely_next


def job_for(name: str, data: Dataset, **settings: int) -> Job:
    return Job(Fit(name, data, settings, session.home(), scored=False))


def scoring_job(name: str, data: Dataset, elapsed_known: bool | None = None) -> Job:
    return Job(Fit(name, data, {}, session.home(), elapsed_known))


def early(data: Dataset, name: str) -> Model | None:
    """The model, or its early form while it is being fitted. With neither, show the progress."""
    with st.container():  # drawn even when empty, so that later elements keep their positions
        if ready(job := _best_so_far(job_for(name, data))):
            return load(job)
    lookup(name).create()  # import torch now, in parallel with the worker
    return None


def final(data: Dataset, name: str, **settings: int) -> Model | None:
    """The fully fitted model. Until it is ready, show the progress and return None."""
    with st.container():
        return load(job) if ready(job := job_for(name, data, **settings)) else None


def prefetch(opened: OpenedDataset) -> None:
    """Start fitting the models that the other pages will need, at a low priority."""
    if visitors.is_owner() and os.getenv(PREFETCH_VARIABLE) != "0":
        memoized(_prefetch, opened.data, session.home())


def _prefetch(data: Dataset, home: Path) -> None:
    for fit in likely_next(data, home):
        Job(fit, ahead=True).submit()


def _best_so_far(job: Job) -> Job:
    """The job itself if it is done, or else the job of its early form, with a notice."""
    shown_early = f"early-{job.key}"
    if job.fit.obstacle or (early_fit := job.fit.early) is None:
        return job
    if (status := job.status()).state != "idle" and not status.is_live:
        if st.session_state.pop(shown_early, False) and status.state == "done":
            st.toast(f"The figures now come from the finished **{job.fit.name}**.")
        if status.state == "done" or not early_fit.is_done:
            return job
        ready(job)  # shows why it ended, and offers to fit it again
        st.caption(f"Early figures, as **{job.fit.name}** did not finish.")
    elif early_fit.is_done:
        st.session_state[shown_early] = True
        job.submit()
        _offer_finished(job)
    return Job(early_fit)


@st.fragment(run_every=1)
def _offer_finished(job: Job) -> None:
    """Offer a button when the full fit is done, so that figures never change unasked."""
    with explained():
        if (status := job.status()).is_live:
            st.caption(f"Early figures: **{job.fit.name}** is still learning ({status.share:.0%}).")
        elif st.button(
            f"Early figures. Show the finished {job.fit.name}",
            key=f"finished-{job.key}",
            icon=":material/refresh:",
            type="tertiary",
        ):
            st.rerun()


def all_ready(jobs: Iterable[Job]) -> bool:
    """Like `ready` for several jobs. All are started, even if the first is not done."""
    states = [ready(job) for job in {job.key: job for job in jobs}.values()]
    return all(states)


def load(job: Job) -> Model:
    return _load(job.fit.folder, job.fit.data.names, job.fit)


def ready(job: Job) -> bool:
    """Whether the job is done. If not, start it and show how it is going."""
    if obstacle := job.fit.obstacle:
        st.info(obstacle, icon=":material/block:")
        return False
    status = job.status()
    if status.state == "done":
        return True
    if status.state == "idle" and job.fit.is_brief:
        with st.spinner("Fitting…"):
            job.fit.complete()
        return True
    if status.state == "idle" or status.is_live:
        job.submit()
        _watch(job)
        return False
    if status.state == "failed":
        show_error(status.message)
    else:
        st.info(f"Fitting **{job.fit.name}** was cancelled.")
    if st.button(f"Fit {job.fit.name} again", key=f"again-{job.key}"):
        job.submit()
        st.rerun()
    return False


def show_progress(job_files: JobFiles, status: Status, place: str) -> None:
    """A running job's bar and Cancel button. `place` keeps the keys of two copies distinct."""
    request = job_files.read()
    text = f"**{request.get('name', 'Fit')}**: {status.message}"
    if status.seconds_left is not None:
        text += f", up to {format_duration(max(round(status.seconds_left), 1))} left"
    if request.get("settings", {}).get("resamples"):
        text = f"Resampling people for {text}"
    st.progress(min(status.share, 1.0), text)
    advice = "You can also leave this page. The fit continues, and is saved when it is done."
    if st.button("Cancel", key=f"cancel-{place}-{job_files.request.stem}", help=advice):
        job_files.cancel()


@st.fragment(run_every=0.4)
def _watch(job: Job) -> None:
    with explained(), st.container(border=True, horizontal=True, vertical_alignment="center"):
        if not (status := job.status()).is_live:
            st.rerun()
        show_progress(job.files, status, "page")


@visitors.cached(max_entries=12, show_spinner="Loading the model…")
def _load(folder: Path, names: dict[str, str], _fit: Fit) -> Model:
    """`names` is in the cache key, since answers memoized for a model contain place names."""
    if (model := _fit.load()) is None:
        st.rerun()  # the file was damaged and has been deleted, so the next run refits it
    model.domain = _fit.data.domain  # an equal object; sharing it saves a table of rings per model
    return model
