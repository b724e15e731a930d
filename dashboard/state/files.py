"""The data sets that a workspace offers, and the one that opens first."""

import os
from pathlib import Path

from dashboard.launch import START_VARIABLE
from dashboard.state import remembered
from mobility_core.workspace import Upload
from sample_data import COMMUTE_COSTS, COMMUTE_ZONES, COMMUTES, SAMPLES


def samples(home: Path) -> list[Upload]:
    commutes = Upload.link(home, COMMUTES, "Commutes between zones (simulated)", [COMMUTE_ZONES])
    if commutes.cells in ({}, {"by_place": True}):  # the user has not set places or costs
        commutes.remember(commutes.options, {"by_place": True, "costs": str(COMMUTE_COSTS)})
    return [*(Upload.link(home, path, title) for title, path in SAMPLES.items()), commutes]


def available(home: Path) -> dict[str, Upload]:
    """The samples, then the user's own files, by id."""
    return {each.id: each for each in [*samples(home), *Upload.all_in(home)]}


def to_open(home: Path, chosen: str | None = None) -> Upload:
    """The chosen data set, or else the one on the command line, the last used, or a sample."""
    found = available(home)
    candidates = [chosen, os.getenv(START_VARIABLE), remembered.preference(home, "data"), *found]
    return found[next(each for each in candidates if each in found)]
