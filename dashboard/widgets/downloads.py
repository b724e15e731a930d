"""Download buttons for flows, counted or modelled."""

import io
import re
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

import streamlit as st

from dashboard.widgets import controls
from dashboard.widgets.tables import button, shares_everything
from mobility_core import Dataset, Model
from mobility_core.dataset.flows import Release, counted_flows, drawn_flows
from mobility_core.exports import FORMATS
from mobility_core.exports.formats import files_of
from mobility_core.flows.flows import COUNTED
from mobility_core.models.flows import model_flows, release_of

MOST_PAIRS = 10_000_000  # in square tables, since a download is held whole in memory


def offer(
    source: Dataset | Model, interval: int | None, formats: Iterable[str], draws: int = 0
) -> None:
    """A button for each format, whose file is made on the click. `draws` are zipped with it."""
    everything = shares_everything()
    if isinstance(source, Dataset):
        release = Release(source.domain, interval, everything, COUNTED)
    else:
        release = release_of(source, interval, everything)
    too_big = len(release.cells) ** 2 * (1 + draws) > MOST_PAIRS
    for format in formats:
        name = PurePath(re.sub("[, ]+", "-", f"{release.label} {FORMATS[format].file_name}"))
        zipped = draws > 0 and format != "omx"
        file_name = f"{name.stem}-and-draws.zip" if zipped else name.name
        button(
            f"**{file_name}**: {FORMATS[format].summary}",
            partial(_content, source, release, format, name, draws, zipped),
            file_name,
            type="secondary",
            disabled=too_big and FORMATS[format].is_square,
        )
    if too_big:
        st.info("So many pairs are too big for a browser. `mobility export` writes them to disk.")
    controls.caption(*release.notes)


def _content(
    source: Dataset | Model, release: Release, format: str, name: PurePath, draws: int, zipped: bool
) -> io.BytesIO:
    asked, content = (release.interval, release.everything), io.BytesIO()
    if isinstance(source, Dataset):
        files = files_of(
            counted_flows(source, *asked), format, name, drawn_flows(source, *asked, draws)
        )
    else:
        files = files_of(model_flows(source, *asked), format, name)
    if not zipped:
        next(files)[1](content)
        return content
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, write in files:
            write(part := io.BytesIO())
            archive.writestr(member, part.getvalue())
    return content
