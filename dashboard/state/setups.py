"""The history of a data set's setups, for Undo and bookmarks.

A setup is the reading options together with the choice of places. It may contain paths, so it is
stored in the data set's folder, and a URL holds only its id.
"""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from dashboard.state import remembered
from mobility_core import InputError, ReadOptions
from mobility_core.fingerprints import digest
from mobility_core.storage import DISK_ERRORS, read_json
from mobility_core.workspace import Upload

MOST_UNDONE = 50

Layout = dict[str, Any]  # arguments of `Dataset`


class Setups:
    def __init__(self, file: Upload) -> None:
        self._file, self._path = file, file.folder / "setups.json"
        stored = read_json(self._path) or {}
        self._known: dict[str, dict[str, Any]] = stored.get("known", {})  # by id
        self._history: list[str] = stored.get("trail", [])  # ids, oldest first

    def record(self) -> str:
        """Add the setup in use to the history if it is new. Returns its id."""
        id, setup = self._in_use()
        if [id] != self._history[-1:]:
            self._drop_unused_zones()
            id, setup = self._in_use()
            self._known[id] = setup
            if [id] != self._history[-1:]:
                self._save([*self._history[-MOST_UNDONE:], id])
        return id

    def restore(self, id: str) -> None:
        """Go back to the setup with this id. An unknown id changes nothing."""
        if (setup := self._known.get(id)) and id != self._in_use()[0]:
            self._file.remember(ReadOptions(**setup["options"]), setup["cells"])

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    def undo(self) -> None:
        if self.can_undo:
            self.restore(self._history[-2])
            self._save(self._history[:-2])  # `record` adds it again, with its current paths

    @property
    def latest_first(self) -> list[tuple[ReadOptions, Layout]]:
        """The setup in use, and then the earlier ones that were not undone."""
        setups = [self._in_use()[1], *(self._known[id] for id in reversed(self._history))]
        return [(ReadOptions(**each["options"]), each["cells"]) for each in setups]

    def _in_use(self) -> tuple[str, dict[str, Any]]:
        setup = {"options": asdict(self._file.options), "cells": self._file.cells}
        return digest(setup)[:6], setup

    def _drop_unused_zones(self) -> None:
        """Stop giving the reader a zones file once other places are chosen.

        The file is kept if the rows cannot be read without it, as when they hold only zone ids.
        """
        options, cells = self._file.options, self._file.cells
        if options.zones and options.zones != cells.get("zones"):
            without = with_zones_of(ReadOptions(), options)
            with suppress(InputError, *DISK_ERRORS):
                self._file.read(without)
                # Reading takes a while, in which a later click may have chosen something else.
                if (self._file.options, self._file.cells) == (options, cells):
                    self._file.remember(without, cells)

    def _save(self, history: list[str]) -> None:
        self._history = history
        remembered.update(self._path, {"known": self._known, "trail": history})


def with_zones_of(other: ReadOptions, options: ReadOptions) -> ReadOptions:
    """`options`, with the zones file and its columns taken from `other`."""
    return replace(options, zones=other.zones, zone_id=other.zone_id, zone_name=other.zone_name)
