"""Turns the engine's options back into command-line flags, so that a run can be repeated."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mobility_core import Dataset, ReadOptions
from mobility_core.checkins.options import as_flags
from mobility_core.flows.trimming import MIN_PEOPLE


def flags_for(options: ReadOptions, data: Dataset, everything: bool = False) -> list[str]:
    """The flags that read the file in the same way, and give it the same cells and names.

    Unless `everything` is true, a renamed place with too few visitors to share is left out.
    """
    options = replace(options, split=None)  # Only the data set's own split has any effect.
    settings = _changed(asdict(options), asdict(ReadOptions()))
    settings |= _changed(data.settings | {"names": {}}, Dataset(data.checkins).settings)
    flags = []
    for name, value in settings.items():
        if isinstance(value, tuple | list):
            value = ("x" if name == "grid" else ",").join(map(str, value))
        elif name in ("zones", "costs"):  # The file's folder could identify the user.
            value = Path(value).name
        flags.append("=".join(as_flags({name: value})))
    for cell, name in data.cells.given_names.items():
        if everything or data.domain.cell_counts.visitors[cell] >= MIN_PEOPLE:
            flags.append(f"--rename={data.cells.ids[cell]}={name}")
    return flags


def _changed(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value != defaults[name]}
