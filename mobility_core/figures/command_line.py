"""From the engine's options back to the words of a command."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from mobility_core import Dataset, ReadOptions
from mobility_core.checkins.options import as_flags
from mobility_core.flows.trimming import WELL_OBSERVED


def flags_for(options: ReadOptions, data: Dataset, everything: bool = False) -> list[str]:
    """The options that read a file, and lay and name its cells, in the same way again.

    Unless `everything` is asked for, names of places with too few visitors to show are left out.
    """
    flags, options = [], replace(options, split=None)  # only the data set's split has an effect
    for name, value in (
        _changed(asdict(options), asdict(ReadOptions()))
        | _changed(data.settings | {"names": {}}, Dataset(data.checkins).settings)
    ).items():
        if isinstance(value, tuple | list):
            value = ("x" if name == "grid" else ",").join(map(str, value))
        elif name in ("zones", "costs"):  # by name alone: a folder may say who or where the user is
            value = Path(value).name
        flags.append("=".join(as_flags({name: value})))
    for cell, name in data.cells.given_names.items():
        if everything or data.domain.cell_counts.visitors[cell] >= WELL_OBSERVED:
            flags.append(f"--rename={data.cells.ids[cell]}={name}")
    return flags


def _changed(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if value != defaults[name]}
