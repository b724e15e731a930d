"""Each way in which a data set has been read and divided into places, so as to return to one.

A setup may hold paths, so it stays in the data set's folder, and an address has only its id.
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
        self._trail: list[str] = stored.get("trail", [])  # those that led to the one in use

    def note(self) -> str:
        """Record the setup in use, whichever page chose it. Returns its id."""
        id, setup = self._in_use()
        if [id] != self._trail[-1:]:
            self._drop_unused_zones()
            id, setup = self._in_use()
            self._known[id] = setup
            if [id] != self._trail[-1:]:
                self._keep([*self._trail[-MOST_UNDONE:], id])
        return id

    def restore(self, id: str) -> None:
        """An unknown id changes nothing."""
        if (setup := self._known.get(id)) and id != self._in_use()[0]:
            self._file.remember(ReadOptions(**setup["options"]), setup["cells"])

    @property
    def can_undo(self) -> bool:
        return len(self._trail) > 1

    def undo(self) -> None:
        if self.can_undo:
            self.restore(self._trail[-2])
            self._keep(self._trail[:-2])  # `note` adds it again, with its paths as they now are

    @property
    def latest_first(self) -> list[tuple[ReadOptions, Layout]]:
        """The setup in use, and then the earlier ones that were not undone."""
        setups = [self._in_use()[1], *(self._known[id] for id in reversed(self._trail))]
        return [(ReadOptions(**each["options"]), each["cells"]) for each in setups]

    def _in_use(self) -> tuple[str, dict[str, Any]]:
        setup = {"options": asdict(self._file.options), "cells": self._file.cells}
        return digest(setup)[:6], setup

    def _drop_unused_zones(self) -> None:
        """The reader keeps zones that are not the places only if it cannot do without them."""
        options, cells = self._file.options, self._file.cells
        if options.zones and options.zones != cells.get("zones"):
            without = with_zones_of(ReadOptions(), options)
            with suppress(InputError, *DISK_ERRORS):
                self._file.read(without)
                # Reading takes a while, in which a later click may have chosen something else.
                if (self._file.options, self._file.cells) == (options, cells):
                    self._file.remember(without, cells)

    def _keep(self, trail: list[str]) -> None:
        self._trail = trail
        remembered.update(self._path, {"known": self._known, "trail": trail})


def with_zones_of(other: ReadOptions, options: ReadOptions) -> ReadOptions:
    return replace(options, zones=other.zones, zone_id=other.zone_id, zone_name=other.zone_name)
