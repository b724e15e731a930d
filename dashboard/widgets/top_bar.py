"""What stays in view on every page: the pages, the data in use, and running fits."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from dashboard.state import session
from dashboard.widgets import browser, controls, fitting, tables
from dashboard.widgets.errors import explained
from mobility_core.figures import basemap
from mobility_core.figures.colours import css
from mobility_core.workspace import JobFiles, pending_jobs

STYLE = Path(__file__).with_name("style.css").read_text("utf-8")


def style() -> None:
    """Add our CSS, with the colours of both themes so that a change of theme needs no rerun."""
    light, dark = basemap.LIGHT._asdict(), basemap.DARK._asdict()
    colours = [
        f"--{name}: light-dark({css(light[name])}, {css(dark[name])})"
        for name in ("sea", "ink", "paper", "accent")
    ]
    st.html(f"<style>:root {{ {'; '.join(colours)} }}\n{STYLE}</style>")


def show(groups: Mapping[str, Sequence[st.Page]], chosen: st.Page) -> None:
    with st.container(
        key="bar", horizontal=True, wrap=False, vertical_alignment="center", gap=None
    ):
        browser.listen(chosen.title)
        with st.container(key="pages", horizontal=True, wrap=False, gap=None):
            for title, pages in groups.items():
                st.html(f'<span class="group">{html.escape(title)}</span>', width="content")
                for page in pages:
                    name = "current-page" if page == chosen else f"page-{page.url_path}"
                    st.container(key=name, width="content").page_link(page)
        _data_menu()


def _data_menu() -> None:
    file = session.current_file()
    if session.is_simulated(file):
        st.container(key="simulated", width="content").badge("Simulated data", color="orange")
    if st.session_state.get("everything") != file.id:
        st.session_state["everything"] = None  # so that coming back does not switch it on again
    if everything := tables.shares_everything():
        st.container(key="unprotected", width="content").badge(
            "Downloading everything", color="red"
        )
    with st.popover(controls.plain(file.name), icon=":material/database:", type="tertiary"):
        st.page_link("views/data.py", label="Open other data", icon=":material/upload_file:")
        st.page_link("views/workspace.py", label="Workspace", icon=":material/delete:")
        st.toggle(
            "Download everything",
            everything,
            key=f"everything-{file.id}",
            on_change=lambda: st.session_state.update(everything=None if everything else file.id),
            help="Turns off the privacy rules, which keep downloads from singling people out. "
            "It applies to this data set only.",
        )
        if _own_jobs():
            _running_fits()


@st.fragment(run_every=2)
def _running_fits() -> None:
    with explained():
        for job_files in _own_jobs():
            if (status := job_files.status()).is_live:
                fitting.show_progress(job_files, status, "menu")


def _own_jobs() -> list[JobFiles]:
    """This workspace's jobs from any tab, so that a fit can still be cancelled after a reload."""
    requests, home = {each: each.read() for each in pending_jobs()}, str(session.home())
    return [
        job_files
        for job_files, asked in requests.items()
        if asked.get("home") == home and not asked.get("ahead")
    ]
