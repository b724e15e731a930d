"""Simulated people who may be shared, and their file of check-ins."""

from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.spatial import KDTree

from mobility_core import analysis
from mobility_core.analysis import Simulation
from mobility_core.arrays import Bools
from mobility_core.dataset import Domain, Sequences
from mobility_core.dataset.flows import FEW
from mobility_core.errors import InputError
from mobility_core.exports.formats import write_csv
from mobility_core.exports.spreadsheets import as_text
from mobility_core.flows.trimming import WELL_OBSERVED
from mobility_core.models import Model
from mobility_core.progress import Progress
from mobility_core.space.sphere import chord_to_km

ROWS_AT_ONCE = 250_000


N_STAND_INS = 6
STAND_IN_KM, STAND_IN_SIDES = 5, 1.5  # how far away one may lie, whichever is more


class StandIns:
    """The places to which simulated people go instead of those that few real people visited."""

    WAIVED = f"Simulated people go to places that {FEW} visited, which may single those out."

    def __init__(self, domain: Domain) -> None:
        cells, visitors = domain.cells, domain.cell_counts.visitors
        self.is_thin = visitors < WELL_OBSERVED
        if not len(named := np.flatnonzero(~self.is_thin)):
            raise InputError(
                f"Every place was visited by {FEW}, so simulated people would give them away. Use "
                "larger cells, or ask for everything."
            )
        ranks = np.arange(min(N_STAND_INS, len(named))) + 1
        chords, nearest = KDTree(cells.vectors[named]).query(cells.vectors, ranks)
        km, self.nearest = chord_to_km(chords), named[nearest]  # (cells, a few)
        is_near = km <= max(STAND_IN_KM, STAND_IN_SIDES * cells.size_km)
        self.weights = np.cumsum(is_near * visitors[self.nearest] / (km + cells.size_km) ** 2, 1)
        self.covered: Bools = is_near[:, 0]

    def apply(self, people: Sequences, seed: int) -> tuple[Sequences, str]:
        """The people, and a note on what was done. Each keeps to one stand-in for a place."""
        shares = np.mean(self.is_thin[people.cell]), np.mean(~self.covered[people.cell])
        people = people[self.covered[people.cell]]
        rows, n_cells = np.flatnonzero(self.is_thin[people.cell]), len(self.covered)
        pairs, pair = np.unique(
            people.person[rows] * np.int64(n_cells) + people.cell[rows], return_inverse=True
        )
        weights = self.weights[pairs % n_cells]
        drawn = np.random.default_rng(seed).random((len(pairs), 1)) * weights[:, -1:]
        cell = people.cell.copy()
        cell[rows] = self.nearest[pairs % n_cells, (weights < drawn).sum(axis=1)][pair]
        return replace(people, cell=cell), (
            f"{shares[0]:.0%} of the check-ins were at places that {FEW} visited, and are moved "
            f"to others nearby. {shares[1]:.1%} had none nearby, and are left out."
        )


def shareable_people(
    model: Model, people: int, days: float | None, seed: int, everything: bool, progress: Progress
) -> Simulation:
    """Draw people from a fitted `simulator`, and move them to `StandIns` where need be."""
    if everything:
        drawn = analysis.simulate(model, people, days, seed, progress)
        return replace(drawn, notes=[*drawn.notes, StandIns.WAIVED])
    stand_ins = StandIns(model.domain)
    drawn = analysis.simulate(model, people, days, seed, progress, start_in=stand_ins.covered)
    moved, note = stand_ins.apply(drawn.people, seed)
    moved = replace(moved, utc_offset_min=drawn.offsets_min[moved.cell])
    return replace(drawn, people=moved, notes=[*drawn.notes, note])


def write_checkins(simulation: Simulation, file: IO[bytes]) -> None:
    """The table of `Simulation.to_frame` as CSV, with its times in ISO 8601."""
    ids = as_text(simulation.domain.cells.ids.to_series()).to_numpy()
    rows = simulation.to_frame()

    def table(part: pd.DataFrame) -> pa.Table:
        time = np.datetime_as_string(part["time"].to_numpy("datetime64[s]"), timezone="UTC")
        return pa.table(dict(part.assign(time=time, cell=ids[part["cell"].cat.codes]).items()))

    parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    write_csv(map(table, parts), file)
