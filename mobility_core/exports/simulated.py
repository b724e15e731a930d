"""Simulated people who may be shared, and their file of check-ins."""

from dataclasses import replace
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.spatial import KDTree

from mobility_core import analysis
from mobility_core.analysis import Simulation
from mobility_core.analysis.simulation import as_simulator
from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Domain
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

    def __init__(self, domain: Domain, visitors: Floats) -> None:
        """`visitors` have noise on them, so that a place's being left out tells little."""
        cells = domain.cells
        self.is_thin = np.minimum(visitors, domain.cell_counts.visitors) < WELL_OBSERVED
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

    def apply(self, drawn: Simulation, seed: int) -> Simulation:
        """Each person keeps to one stand-in for a place, however long they are followed."""
        leaning = np.random.default_rng([seed, 1]).random(len(drawn.homes))

        def moved(person: Ints, cell: Ints) -> Ints:
            rows, cell = np.flatnonzero(self.is_thin[cell]), cell.copy()
            weights = self.weights[cell[rows]]
            rank = (weights < leaning[person[rows], None] * weights[:, -1:]).sum(axis=1)
            cell[rows] = self.nearest[cell[rows], rank]
            return cell

        is_covered = self.covered[drawn.people.cell]
        is_thin, notes = self.is_thin[drawn.people.cell], list(drawn.notes)
        if is_thin.any():
            notes.append(
                f"{is_thin.sum():,} of {len(is_thin):,} check-ins were at places with too few real "
                f"visitors to hide among. Of those, {(is_thin & is_covered).sum():,} are moved to "
                f"places nearby, and {(~is_covered).sum():,} are left out."
            )
        people = drawn.people[is_covered]
        cell = moved(people.person, people.cell)
        people = replace(people, cell=cell, utc_offset_min=drawn.offsets_min[cell])
        homes = moved(np.arange(len(leaning)), drawn.homes)
        return replace(drawn, people=people, homes=homes, notes=notes)


def shareable_people(
    model: Model, people: int, days: float | None, seed: int, everything: bool, progress: Progress
) -> Simulation:
    """Draw people from a fitted `simulator`, and move them to `StandIns` where need be."""
    if everything:
        drawn = analysis.simulate(model, people, days, seed, progress)
        return replace(drawn, notes=[*drawn.notes, StandIns.WAIVED])
    stand_ins = StandIns(model.domain, as_simulator(model).noisy_crowd.visitors)
    drawn = analysis.simulate(model, people, days, seed, progress, start_in=stand_ins.covered)
    return stand_ins.apply(drawn, seed)


def write_checkins(simulation: Simulation, file: IO[bytes]) -> None:
    """The table of `Simulation.to_frame` as CSV, with its times in ISO 8601."""
    ids = as_text(simulation.domain.cells.ids.to_series()).to_numpy()
    rows = simulation.to_frame()

    def table(part: pd.DataFrame) -> pa.Table:
        time = np.datetime_as_string(part["time"].to_numpy("datetime64[s]"), timezone="UTC")
        places = {name: ids[part[name].cat.codes] for name in ("cell", "home")}
        return pa.table(dict(part.assign(time=time, **places).items()))

    parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
    write_csv(map(table, parts), file)
