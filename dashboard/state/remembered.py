"""Saving the choices in the workspace, so that a restart opens where the user left off.

A data set's choices are stored in its folder, and deleted with it. If the disk is full they are not
saved, and the page still works.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from dashboard.state.choices import Choices
from mobility_core.storage import DISK_ERRORS, read_json, write_json
from mobility_core.workspace import Upload


def choices_for(file: Upload) -> Choices:
    return Choices().with_query((read_json(file.folder / "view.json") or {}) | {"data": file.id})


def keep_choices(home: Path, file: Upload, choices: Choices) -> None:
    update(file.folder / "view.json", choices.query)
    keep_preference(home, "data", file.id)


def preference(home: Path, name: str) -> Any:
    """Read `data` (the last data set) or `streets` (which is here so that no URL can set it)."""
    return (read_json(home / "dashboard.json") or {}).get(name)


def keep_preference(home: Path, name: str, value: str | bool) -> None:
    path = home / "dashboard.json"
    update(path, (read_json(path) or {}) | {name: value})


def update(path: Path, content: dict[str, Any]) -> None:
    """Write the file if its content has changed, and the disk allows."""
    if content != read_json(path):
        with suppress(*DISK_ERRORS):
            write_json(path, content)
