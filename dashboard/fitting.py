"""Getting fitted models for a page, without ever making it wait."""

from collections.abc import Iterable
from pathlib import Path

import streamlit as st

from dashboard import session
from dashboard.troubles import explained, show_error
from mobility_core import Dataset, Model
from mobility_core.durations import format_duration
from mobility_core.workspace import Fit, Job


def job_for(name: str, data: Dataset, **settings: int) -> Job:
    return Job(Fit(name, data, settings, session.home(), scored=False))


def scoring_job(name: str, data: Dataset, elapsed_known: bool | None = None) -> Job:
    return Job(Fit(name, data, {}, session.home(), elapsed_known))


def fitted(data: Dataset, *names: str, **settings: int) -> list[Model]:
    """The models. Until all are ready, the page ends here with their progress."""
    jobs = [job_for(name, data, **settings) for name in names]
    if not all_ready(jobs):
        st.stop()
    return [load(job) for job in jobs]


def all_ready(jobs: Iterable[Job]) -> bool:
    """Like `ready`, and starts every one of them."""
    states = [ready(job) for job in {job.key: job for job in jobs}.values()]
    return all(states)


def load(job: Job) -> Model:
    return _load(job.fit.folder, job.fit)


def ready(job: Job) -> bool:
    """Whether the job is done. If not, start it and show how it is going."""
    if obstacle := job.fit.obstacle:
        st.info(obstacle, icon=":material/block:")
        return False
    status = job.status()
    if status.state == "done":
        return True
    if status.state == "idle" or status.is_live:
        _start(job)
        _watch(job)
        return False
    if status.state == "failed":
        show_error(status.message)
    else:
        st.info(f"Fitting **{job.fit.name}** was cancelled.")
    if st.button(f"Fit {job.fit.name} again", key=f"again-{job.key}"):
        _start(job)
        st.rerun()
    return False


def started_jobs() -> dict[str, Job]:
    return st.session_state.setdefault("jobs", {})


def show_progress(job: Job, key: str) -> bool:
    """Draw a live job's bar and its cancel button. False if the job has ended."""
    status = job.status()
    if not status.is_live:
        return False
    text = f"**{job.fit.name}**: {status.message}"
    if status.seconds_left is not None:
        text += f", up to {format_duration(max(round(status.seconds_left), 1))} left"
    if job.fit.settings.get("resamples"):
        text = f"Resampling people for {text}"
    st.progress(min(status.share, 1.0), text)
    st.button(
        "Cancel",
        key=f"cancel-{key}-{job.key}",
        on_click=job.cancel,
        help="Or leave the page: the fit goes on, and is kept once done.",
    )
    return True


def _start(job: Job) -> None:
    job.submit()
    started_jobs()[job.key] = job


@st.fragment(run_every=0.4)
def _watch(job: Job) -> None:
    with explained(), st.container(border=True, horizontal=True, vertical_alignment="center"):
        if not show_progress(job, "page"):
            st.rerun()


@st.cache_resource(max_entries=12, show_spinner="Loading the model…")
def _load(folder: Path, _fit: Fit) -> Model:
    return _fit.cached() or st.rerun()  # if it was damaged, the page now asks for it again
