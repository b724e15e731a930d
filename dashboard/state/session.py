"""What this visitor is looking at: a file, how it is read and divided, and their choices."""

import re
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from dashboard.state import files, links, remembered, visitors
from dashboard.state.choices import Choices
from dashboard.state.setups import Layout, Setups
from dashboard.widgets.errors import show_error
from mobility_core import CheckIns, Dataset, InputError, ReadOptions, analysis, memo
from mobility_core.analysis import simulation
from mobility_core.figures import camera
from mobility_core.figures.words import Words, words_for
from mobility_core.fingerprints import digest
from mobility_core.progress import Progress
from mobility_core.space.sphere import Bounds
from mobility_core.workspace import Upload, default_home

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class OpenedDataset:
    """A data set and what all pages derive from it. Tabs share it, so it must not be changed."""

    data: Dataset

    @cached_property
    def key(self) -> str:
        """Identifies the rows and places. Widgets that depend on those have it in their keys."""
        return digest([self.data.checkins.fingerprint, repr(self.data.tiling)])

    @cached_property
    def cells(self) -> pd.DataFrame:
        return analysis.popularity(self.data)

    @cached_property
    def bounds(self) -> Bounds:
        """The map bounds around the places that hold nearly all of the visitors."""
        return camera.around_most(self.data.cells, self.cells["people"])

    @property
    def words(self) -> Words:
        return words_for(self.data)

    def id_of(self, cell: int) -> str:
        return self.data.cells.ids[cell]

    def cells_of(self, ids: Iterable[str]) -> list[int]:
        """The row numbers of the places with these ids. Unknown ids are skipped."""
        return [n for n in self.data.cells.ids.get_indexer(list(ids)).tolist() if n >= 0]

    def cell_of(self, id: str) -> int | None:
        return next(iter(self.cells_of([id])), None)

    def name(self, cell: int) -> str:
        """A place's name for use in a sentence: "Place 12", since "12" would read as a count."""
        name = self.cells["place"][cell]
        return f"Place {name}" if self.is_numbered(cell) else name

    def is_numbered(self, cell: int) -> bool:
        return bool(re.fullmatch(r"[\d. -]+", self.cells["place"][cell]))

    def release(self) -> None:
        """Free the memory explicitly, since Streamlit's widget callbacks still refer to us."""
        for each in [self.data, *memo.forget(self)]:
            if isinstance(each, Dataset):
                each.release()
                memo.forget(each)


def home() -> Path:
    """The owner's workspace, or a temporary one for each tab of a visitor."""
    return default_home() if visitors.is_owner() else visitors.temporary_home()


def choices() -> Choices:
    return st.session_state.get("choices", Choices())


def choose(**changes: Any) -> None:
    st.session_state["choices"] = replace(choices(), **changes)


def choose_cell(opened: OpenedDataset, cell: int) -> None:
    choose(cell=opened.id_of(cell), marked="")


def chosen_cell(opened: OpenedDataset) -> int:
    """The place that carries from page to page. By default it is the one with most visitors."""
    cell = opened.cell_of(choices().cell)
    return int(opened.cells["people"].idxmax()) if cell is None else cell


def mark_cell(opened: OpenedDataset, cell: int) -> None:
    choose(marked=opened.id_of(cell))


def marked_cell(opened: OpenedDataset) -> int | None:
    """The place that the user picked out from a ranked list, if any."""
    return opened.cell_of(choices().marked)


def restore(page: str) -> None:
    """Call this before a page runs. It reads the choices from a new URL, and saves them."""
    notice = st.empty()
    if (query := links.start(page)) is not None:
        st.session_state["broken-link"] = not _follow_link(query)
    file = current_file()
    choose(setup=Setups(file).record())
    if is_new_step := links.is_new_step(choices()):
        st.session_state["broken-link"] = False
    links.keep(choices(), is_new_step)
    remembered.keep_choices(home(), file, choices())
    if st.session_state["broken-link"]:
        notice.warning(
            "The data set of that link has been deleted, or is in another workspace. "
            "This is a different one.",
            icon=":material/link_off:",
        )


def _follow_link(query: dict[str, str]) -> bool:
    """Apply the choices in a URL. Returns False if it names a data set that is not here."""
    if not query.get("data"):
        query = query | {"data": current_file().id}
        # A marked row belongs to the page that listed it.
        st.session_state["choices"] = replace(choices(), marked="").with_query(query)
    elif file := files.available(home()).get(query["data"]):
        st.session_state.update(file=file.id, choices=Choices().with_query(query))
        Setups(file).restore(choices().setup)
    else:
        return False
    return True


def choose_file(id: str) -> None:
    st.session_state["file"] = id


def current_file() -> Upload:
    """The data set in use. When it changes, the choices last made for it are restored."""
    file = files.to_open(home(), st.session_state.get("file"))
    st.session_state["file"] = file.id
    if choices().data != file.id:
        st.session_state["choices"] = remembered.choices_for(file)
    return file


def is_simulated(file: Upload) -> bool:
    with suppress(InputError):  # not read yet
        if _holds_simulated_people(file.table_path(file.options)):
            return True
    return file in files.samples(home())


@lru_cache(maxsize=16)
def _holds_simulated_people(table: Path) -> bool:
    """Cached, since the top bar asks on every run. A changed file gets a new table path."""
    return simulation.is_simulated(CheckIns.describe(table))


def open_dataset(file: Upload, cells: Layout | None = None) -> OpenedDataset:
    """Open the file with the user's settings, or with other `cells`. May raise InputError."""
    options = file.options
    # The container is always drawn: if elements shifted, a fit's timer could redraw the wrong one.
    with st.container():
        if not (table := file.table_path(options)).exists():
            with progress_bar() as progress:
                file.read(options, progress)
    settings = file.settings
    if cells is not None:
        settings = {name: settings[name] for name in settings if name not in file.cells} | cells
    # The mtime is in the cache key, so that a table that changes while open is checked again.
    return _cached_dataset(table, table.stat().st_mtime_ns, options, settings)


def current_dataset() -> OpenedDataset:
    """The chosen data set. If it is unusable, show why and stop the page."""
    try:
        current = open_dataset(current_file())
        current.data.domain  # noqa: B018 - raises if there is nothing to model
    except InputError as error:
        show_error(error)
        st.page_link("views/data.py", label="Fix it on the Data page", icon=":material/build:")
        st.stop()
    if choices().cells != current.key[:6]:
        st.session_state["choices"] = choices().for_places(current.key[:6])
        links.keep(choices())
    return current


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws a bar, at most ten times a second, until the block ends."""
    slot, drawn_at = st.empty(), 0.0

    def progress(share: float, doing: str) -> None:
        nonlocal drawn_at
        if time.monotonic() - drawn_at > 0.1:
            slot.progress(share, doing)
            drawn_at = time.monotonic()

    try:
        yield progress
    finally:
        slot.empty()


def memoized_with_progress(function: Callable[..., T], owner: object, *arguments: Hashable) -> T:
    """Like `memoized`, for a function whose last argument is a progress callback."""
    with st.container():  # drawn even with no bar, so that later elements keep their positions
        return memo.memoized(_call_with_progress, owner, function, *arguments)


def _call_with_progress(owner: object, function: Callable[..., T], *arguments: Hashable) -> T:
    with progress_bar() as progress:
        return function(owner, *arguments, progress)


@visitors.cached(
    max_entries=3,
    on_release=OpenedDataset.release,
    show_spinner="Laying out the places…",
    show_time=True,
)
def _cached_dataset(
    table: Path, written_ns: int, options: ReadOptions, cells: dict[str, Any]
) -> OpenedDataset:
    opened = OpenedDataset(Dataset(Upload(table.parent).read(options), **cells))
    opened.cells  # noqa: B018 - the slow part, done under the spinner
    return opened
