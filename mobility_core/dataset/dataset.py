"""Check-ins, laid on cells and split by a protocol."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, Texts
from mobility_core.dataset import sizing, tables
from mobility_core.dataset.cell_counts import VISITOR, CellCounts, count_pairs
from mobility_core.dataset.centres import centred_on_people
from mobility_core.dataset.costs import cost_rings
from mobility_core.dataset.domain import Domain
from mobility_core.dataset.intervals import Intervals
from mobility_core.dataset.protocols import PROTOCOLS, Part
from mobility_core.dataset.settings import DatasetSettings
from mobility_core.dataset.views import Sequences, Transitions
from mobility_core.errors import InputError
from mobility_core.flows.deterrence import Curve, calibration_sample, fit_curves
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.cells import Cells
from mobility_core.space.rings import Rings
from mobility_core.space.zones import Zones
from mobility_core.storage import Scratch, connect

MOST_PLACES = 50_000  # of a file's own, which cannot be made larger as cells can
VALIDATION_SHARE = 0.2  # of the trips in a table of counts, where no zone is held out
LONGEST_NAME = 100
# The ways to lay cells, each with the settings that belong to it.
LAYOUTS = ["cell_km", "grid bounds", "h3", "zones zone_id zone_name crs", "by_place"]
SAME_CELLS = {"protocol", "split", "slice", "horizon", "time_bins", "seed", "costs", "names"}


@dataclass(frozen=True, eq=False)
class Dataset(DatasetSettings):
    """Check-ins laid on cells and split by a protocol: what models are fitted and scored on.

    Cells are squares of `cell_km`, or `grid` (rows, columns) over `bounds` (south, west, north,
    east; by default the data's own), or `h3` hexagons of that resolution, or `zones`: a file or a
    GeoDataFrame of areas or points, known by its columns `zone_id` and `zone_name`, and in the
    projection `crs` if it states none. With `by_place`, they are the file's own stations, venues
    or zones. That is the default for trips and counts between ids; otherwise squares are, of a
    size chosen from the data. Zones that were read with the check-ins are the cells by default.
    `encoding` and `decimal` are as in `ReadOptions`, for the zones and costs files.

    `slice` keeps the transitions that start at certain times; see `Slice`. With a `horizon` such
    as "7d", transitions join a person's positions that far apart, not consecutive check-ins.
    `time_bins` is the number of intervals into which the gaps between check-ins are sorted.
    `protocol` says what is held out: "all" (nothing), "future", "people", "mssrm-paper", "venues".
    `split` replaces what the `protocol` holds out: the rows from a date on, or those for which
    a column of the rows or of the zones is 1, true or "test". If the column also says "val" or
    "validation", those rows choose the models' settings, and no model learns from them.
    With `within`, a column of the zones, trips end in the region where they start, and others are
    left out. `costs` is a file of a cost for each pair of zones, which replaces distance; `cost`
    names its column or matrix. `cost_table`, `cost_decimal`, `cost_origins` and `cost_lookup` say
    of that file what `ReadOptions` says of the trips.
    `seed` decides who is held out, and seeds the models fitted here.
    `names` holds the names that `renamed` gave. On other cells they have no effect.

    Nothing is computed until it is needed. Settings that do not go together raise `InputError`.
    """

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """A row per cell, of the zones' columns that models may learn from: no ids, no split."""
        return self._measures(self.cells.attributes)

    def variant(self, **settings: Any) -> "Dataset":
        """The same data set with some other settings. A new way to lay cells replaces the old."""
        ways = [layout.split() for layout in LAYOUTS]
        if any(settings.get(way) is not None and settings[way] is not False for way, *_ in ways):
            settings = {
                name: None for way in ways if way[0] not in settings for name in way
            } | settings
        other = replace(self, **settings)
        filtered = any(PROTOCOLS[each.protocol].filters for each in (self, other))
        if settings.keys() <= SAME_CELLS and not filtered:
            shared = {"_listed", "tiling", "cells"} & vars(self).keys()
            vars(other).update({name: vars(self)[name] for name in shared})
            if "cells" in shared and other.names != self.names:
                vars(other)["cells"] = replace(self.cells, names=other.names)
        return other

    def renamed(self, place: str, name: str | None) -> "Dataset":
        """The same data set, with a new `name` for the place that has this name or id.

        None or an empty name restores the automatic one. No model needs to be fitted again.
        """
        table = self.cells.to_frame()
        found = [*table.index[table["cell"] == place], *table.index[table["place"] == place]]
        if not found:
            raise InputError(f"No place has the name or id '{place}' on these cells.")
        name = " ".join((name or "").replace("\0", "").split())
        if len(name) > LONGEST_NAME:
            raise InputError(f"A name can have {LONGEST_NAME} characters at most.")
        if (table.drop(found[0])[["cell", "place"]] == name).any(axis=None):
            raise InputError(f"Another place is already called '{name}'. Choose another name.")
        names = self.names | {self.cells.address(found[0]): name}
        return self.variant(names={address: each for address, each in names.items() if each})

    @cached_property
    def cells(self) -> Cells:
        """The places that models choose among: every occupied cell, in held-out rows too."""
        keys = self.query("SELECT key FROM cells ORDER BY cell").fetchnumpy()["key"]
        most = MOST_PLACES if self.is_by_place else sizing.MOST_CELLS
        if len(keys) > most:
            raise InputError(
                f"There are too many cells: {len(keys):,} are occupied, and the limit is "
                f"{most:,}. Try {sizing.suggest_cell_km(self.checkins):g} km."
            )
        cells = Cells(self.tiling, np.asarray(keys), names=self.names)
        if self.is_by_place:
            return self._with_visitors(cells) if "category" in cells.attributes else cells
        cells = centred_on_people(cells, self.checkins)
        # A paper's own grid is measured as in the paper, from the middles of its cells.
        return replace(cells, centres=None) if PROTOCOLS[self.protocol].grid else cells

    def _with_visitors(self, venues: Cells) -> Cells:
        """The venues with their numbers of visitors, so that the busiest gets a landmark's name."""
        cell, people = (
            self.query(
                f"""SELECT cell, {self.people_sql()} AS people FROM visits GROUP BY cell
                HAVING people >= {MIN_PEOPLE} ORDER BY people DESC, cell"""
            )
            .fetchnumpy()
            .values()
        )
        return replace(venues, crowds=np.c_[cell, venues.lat[cell], venues.lon[cell], people])

    @cached_property
    def intervals(self) -> Intervals:
        """The time bins into which the gaps between check-ins are sorted."""
        gaps = self.query(
            f"""SELECT if(gap_s < 60, gap_s, floor(gap_s)) AS gap_s, sum(weight) AS n
                FROM visits WHERE part < {Part.TEST} AND linked GROUP BY ALL"""
        ).df()
        if gaps.empty and (self.slice or self.horizon):
            what = f"start in the slice '{self.slice}'" if self.slice else f"span {self.horizon}"
            raise InputError(
                f"No transitions {what}. The data runs from {self.checkins.start:%Y-%m-%d %H:%M} "
                f"to {self.checkins.end:%Y-%m-%d %H:%M} UTC; choose another time."
            )
        if gaps.empty:
            raise InputError(
                "There are no transitions to learn from. Some person needs two check-ins or "
                "more that are not held out; check which column was taken as the person."
            )
        time_bins = self.time_bins if len(gaps) > 1 and not self.horizon else 1
        return Intervals.fit(gaps["gap_s"].to_numpy(), gaps["n"].to_numpy(), time_bins)

    @cached_property
    def visitors(self) -> Ints:
        """The people who were in each cell, in the rows that models learn from."""
        visited = self.query(
            f"SELECT cell, {self.people_sql(VISITOR)} AS people FROM visits "
            f"WHERE part <= {max(self.holdout.learned)} GROUP BY cell"
        ).df()
        return np.bincount(visited["cell"], visited["people"], len(self.cells)).astype(int)

    @cached_property
    def domain(self) -> Domain:
        """The cells, distance rings, time intervals and counts that a fitted model keeps."""
        learned, intervals = f"part < {Part.TEST}", self.intervals
        [(start_s, end_s)] = self.query(
            f"SELECT min(time_s), max(time_s) FROM visits WHERE {learned}"
        ).fetchall()
        rows = self.learned_rows()
        cell_counts = CellCounts.of(self, self.cells, self.visitors, rows, len(intervals))
        horizon_s, learned_from = self.selection.horizon_s, self.training_fingerprint
        domain = Domain(
            self._rings(),
            intervals,
            start_s,
            end_s,
            cell_counts,
            horizon_s,
            learned_from,
            self.within,
        )
        if isinstance(self.tiling, Zones) and (self.costs or not self.checkins.has_people):
            return replace(domain, curves=self._curves(domain, rows))
        return domain

    def _curves(self, domain: Domain, rows: Transitions) -> list[Curve]:
        """Deterrence curves of the raw counts. Smoothed counts would give back their own curve."""
        every = np.arange(len(self.cells))
        origins = calibration_sample(np.unique(rows.origin), len(every))
        pairs = count_pairs(self, self.cells, rows[np.isin(rows.origin, origins)])
        trips = csr_array((pairs.robust, (pairs.origin, pairs.destination)), (len(every),) * 2)
        return fit_curves(trips[origins].toarray(), domain.move_costs(origins, every))

    def _rings(self) -> Rings:
        if not self.costs:
            return Rings.over(self.cells)
        if not isinstance(self.tiling, Zones):
            raise InputError("Costs join zones by their ids. Give the zones, or use --by-place.")
        return cost_rings(Path(self.costs), self.cells, self.transitions(*Part), self.settings)

    @cached_property
    def users(self) -> Texts:
        """The id of each person."""
        return np.array(self.query("SELECT user FROM people ORDER BY person").df()["user"], str)

    def transitions(self, *parts: Part, by_person: bool = False, one_in: int = 1) -> Transitions:
        """Counted moves in `parts`; by default, in all that a model may learn from.

        `by_person` keeps each person's counts apart, if the data `knows_people`.
        `one_in=10` counts only every tenth person.
        """
        parts = parts or self.holdout.learned
        asked = set(parts) - {Part.TEST}
        if self.checkins.is_counts and self.sampling_unit == "trips" and len(asked) == 1:
            random = np.random.default_rng(self.seed)
            return self.transitions().split(VALIDATION_SHARE, random)[asked.pop()]
        person = "person" if by_person and self.knows_people else "0"
        rows = f"linked AND collective_part IN {[int(part) for part in parts]}"
        if one_in > 1:
            rows += f""" AND person IN (
                SELECT person FROM visits WHERE {rows} GROUP BY person
                QUALIFY row_number() OVER (ORDER BY person) % {one_in} = 1)"""
        columns = self.query(
            f"""SELECT origin, cell AS destination, {self.intervals.sql} AS interval,
                       sum(weight) AS count, {person} AS person
                FROM visits WHERE {rows} GROUP BY ALL ORDER BY ALL"""
        ).fetchnumpy()
        return Transitions(**{name: np.asarray(values) for name, values in columns.items()})

    def learned_rows(self, interval: int | None = None) -> Transitions:
        """Each person's transitions that are not held out, of one `interval` or of any."""
        rows = self.transitions(Part.TRAIN, Part.VALIDATION, by_person=True)
        return rows if interval is None else rows[rows.interval == interval]

    @cached_property
    def sequences(self) -> Sequences:
        """Every check-in as arrays, by person and then time. `parts` says which are held out."""
        category = ", category" if len(self.categories) else ""
        columns = self.query(
            f"SELECT person, cell, time_s, utc_offset_min, linked{category} "
            "FROM visits ORDER BY row"
        ).fetchnumpy()
        arrays = {name: np.asarray(each) for name, each in columns.items()}
        return Sequences(self.users, categories=self.categories, **arrays)

    @cached_property
    def categories(self) -> Texts:
        """The kinds of place that the rows name, in order."""
        return np.array(self.query("FROM categories").df()["name"], str)

    @cached_property
    def category_shares(self) -> csr_array:
        """(cells, categories): each cell's visitors by the kind of place, from learned rows."""
        learned = max(self.holdout.learned)
        cell, category, share = map(
            np.asarray,
            self.query(
                f"""SELECT cell, category, count(DISTINCT person)
                       / sum(count(DISTINCT person)) OVER (PARTITION BY cell)
                FROM visits WHERE part <= {learned} AND category >= 0 GROUP BY cell, category"""
            )
            .fetchnumpy()
            .values(),
        )
        return csr_array((share, (cell, category)), (len(self.cells), len(self.categories)))

    @cached_property
    def parts(self) -> Ints:
        """The `Part` of each row of `sequences`: training, validation or test."""
        return np.asarray(self.query("SELECT part FROM visits ORDER BY row").fetchnumpy()["part"])

    def targets(self, *parts: Part) -> Ints:
        """The rows of `sequences` that are to be predicted in `parts`."""
        return np.flatnonzero(self.sequences.linked & np.isin(self.parts, parts))

    @property
    def weights(self) -> Floats:
        """Of each row of `sequences`: its number of trips, or its weight in a survey, or 1."""
        return self.query("SELECT weight FROM visits ORDER BY row").df()["weight"].to_numpy()

    def removed(self) -> dict[str, int]:
        """The table's rows that the bounds, and then each of the protocol's filters, left out."""
        return dict(self.query("FROM removed WHERE rows > 0").fetchall())

    def summary(self) -> dict[str, int]:
        """How many checkins, users, cells, trajectories, transitions and test_targets there are.

        A table of counts has no checkins or trajectories, and each of its trips is a transition.
        """
        targets = "1" if self.checkins.weighted else "weight"  # a respondent's trip is scored once
        counts: pd.DataFrame = self.query(
            f"""SELECT sum(weight) AS checkins,
                       count(DISTINCT person) FILTER ({self.checkins.has_people}) AS users,
                       (SELECT count(*) FROM cells) AS cells,
                       sum(if(linked, 0, weight)) AS trajectories,
                       sum(if(linked, weight, 0)) AS transitions,
                       sum(if(linked AND part = {Part.TEST}, {targets}, 0)) AS test_targets
                FROM visits"""
        ).df()
        if self.checkins.is_counts:
            counts = counts.drop(columns=["checkins", "trajectories"])
        return {name: round(count) for name, count in counts.iloc[0].items()}

    def people_sql(self, where: str = "true") -> str:
        """SQL for a number of people. Without ids, each trip is taken to be another person's.

        A survey's row is one trip, however many its weight stands for.
        """
        if self.knows_people:
            return f"count(DISTINCT person) FILTER ({where})"
        return f"ceil(round(coalesce(sum(weight) FILTER ({where}), 0), 6))::BIGINT"

    def query(self, sql: str, **parameters: Any) -> duckdb.DuckDBPyConnection:
        """Run SQL over the tables that `tables.build` describes. Safe from any thread."""
        return self._database.cursor().execute(sql, parameters)

    def release(self) -> None:
        """Free the rows, in memory and on disk. They are read again if they are needed again."""
        for name in ("sequences", "parts", "users", "domain", "_database", "_scratch"):
            vars(self).pop(name, None)

    @cached_property
    def _scratch(self) -> Scratch:
        return Scratch()

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        database = connect(self._scratch)
        tables.build(
            database,
            self.checkins,
            self.tiling,
            self.holdout,
            self.seed,
            self.is_by_place,
            self._regions,
            self.sampling_unit,
        )
        self.selection.apply(database)
        return database
