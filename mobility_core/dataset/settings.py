"""A data set's settings: their checks, and the tiling, split and fingerprints that follow."""

import hashlib
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns, ReadOptions
from mobility_core.checkins.zones import by_position, read_shapes
from mobility_core.dataset import sizing
from mobility_core.dataset.attributes import measures
from mobility_core.dataset.custom_split import custom_split
from mobility_core.dataset.own_places import named_by_rows, own_places
from mobility_core.dataset.protocols import FEWEST_REGIONS, PROTOCOLS, Protocol
from mobility_core.dataset.selection import Selection
from mobility_core.dataset.slices import Slice
from mobility_core.durations import parse_duration
from mobility_core.errors import InputError, check_whole_number
from mobility_core.fingerprints import digest
from mobility_core.overwriting import protect
from mobility_core.space.cells import regions_of
from mobility_core.space.grids import BoxGrid, Tiling
from mobility_core.space.hexagons import Hexagons
from mobility_core.space.zone_files import ZoneSource
from mobility_core.space.zones import Zones

# Raise it when the same settings give other cells or transitions, to retire cached fits.
VERSION = 9


class _Listed(NamedTuple):
    zones: Zones | None
    by_id: bool  # whether the rows name them; otherwise, positions decide a row's zone


@dataclass(frozen=True, eq=False)
class DatasetSettings:
    """The arguments of `Dataset`, which describes them, and what is known without its tables."""

    checkins: CheckIns
    cell_km: float | None = None
    grid: tuple[int, int] | None = None
    bounds: tuple[float, float, float, float] | None = None
    h3: int | None = None
    zones: ZoneSource | None = None
    zone_id: str | None = None
    slice: str = ""
    horizon: str | None = None
    time_bins: int | None = None
    protocol: str = "all"
    seed: int = 0
    zone_name: str | None = None
    crs: str | None = None
    by_place: bool | None = None
    split: str | None = None
    within: str | None = None
    costs: str | os.PathLike[str] | None = None
    cost: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None
    decimal: str | None = None
    cost_table: str | None = None
    cost_decimal: str | None = None
    cost_origins: str | None = None
    cost_lookup: str | None = None

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            names = ", ".join(PROTOCOLS)
            raise InputError(f"No protocol is called '{self.protocol}'. Use one of: {names}.")
        own = self.by_place or PROTOCOLS[self.protocol].by_place or None
        ways = sum(each is not None for each in (self.cell_km, self.grid, self.h3, own))
        # Zones that the rows name by id may only be there to say where the rows are.
        if ways > 1 or (ways and self.zones is not None and not self._listed.by_id):
            raise InputError("Give only one of: a cell size, a grid, hexagons, zones or by place.")
        if (self.zone_id or self.zone_name) and self.zones is None and not self.checkins.zones:
            raise InputError("A zone's id or name needs a zones file to go with it.")
        if self.selection != Selection() and not self.checkins.has_times:
            raise InputError("This file has no times, so it has no slices or horizons.")
        if self.horizon and not self._has_histories:
            raise InputError(
                "A horizon follows each person over time, and this file has no histories."
            )
        if self.bounds is not None and self.grid is None:
            raise InputError("Bounds need a grid to go with them, such as 100x100.")
        if self.time_bins is not None:
            check_whole_number("The number of time bins", self.time_bins, 1, 100)
        if self.cost and not self.costs:
            raise InputError("The name of a cost needs a file of costs to go with it.")
        if self.within and self.horizon:
            raise InputError("Trips can be kept within regions, or span a horizon, but not both.")
        if not all("@" in address for address in self.names):
            raise InputError("Give a place its name with `renamed`, as in data.renamed(old, new).")
        check_whole_number("The seed", self.seed, 0, 2**63 - 1)
        if PROTOCOLS[self.protocol].filters and (reason := self.why_unavailable("sequences")):
            raise InputError(f"The protocol '{self.protocol}' cannot be used. {reason}")

    def has(self, view: str) -> bool:
        """Whether the data can give "transitions", "sequences" or "attributes"."""
        return self.why_unavailable(view) is None

    def why_unavailable(self, view: str) -> str | None:
        """Why the data has no such `view` ("transitions", "sequences", "attributes"), or None."""
        if view == "attributes":
            zones = self._listed.zones
            columns = zones.attributes if zones and self.has_listed_zones else {}
            if not self._measures(pd.DataFrame(columns)).empty:
                return None
            return "It needs zones with columns of numbers, such as residents or jobs."
        if view == "transitions" or self._has_histories:
            return None
        if self.checkins.is_counts:
            return "It needs each person's history, and this file has only counts between places."
        return "It needs each person's history, and these trips lack a person's id or a time."

    @cached_property
    def holdout(self) -> Protocol:
        """The protocol, after `split` or a lack of histories has changed what it holds out."""
        protocol = PROTOCOLS[self.protocol]
        if self.split:
            return custom_split(protocol, self.split, self.checkins, self.tiling, self._regions)
        if self._has_histories:
            return protocol
        return protocol.at_random(self.sampling_unit)

    @cached_property
    def sampling_unit(self) -> str:
        """What is held out together: "people", "trips", or the "zones" or "regions" they leave."""
        if self.checkins.has_people:
            return "people"
        if not self.checkins.is_counts or (self.protocol == "all" and not self.split):
            return "trips"
        regions = self._regions
        return "zones" if regions is None or regions.max() + 1 < FEWEST_REGIONS else "regions"

    @cached_property
    def _regions(self) -> Ints | None:
        """The region of each of the tiling's keys, as a number. None without `within`."""
        return regions_of(self.tiling, self.within) if self.within else None

    def _measures(self, attributes: pd.DataFrame) -> pd.DataFrame:
        return measures(attributes, [self.within, self.split])

    @property
    def knows_people(self) -> bool:
        """Whether rows can be grouped by person. If not, each trip counts as another person's."""
        return self.checkins.has_people or self.checkins.weighted

    @property
    def _has_histories(self) -> bool:
        checkins = self.checkins
        return checkins.has_people and checkins.has_times and not checkins.is_counts

    @cached_property
    def selection(self) -> Selection:
        """`slice` and `horizon`, parsed."""
        horizon_s = parse_duration(self.horizon) if self.horizon else 0
        if self.horizon and not horizon_s:
            raise InputError("A horizon must be longer than zero.")
        return Selection(Slice.parse(self.slice), horizon_s)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that rebuild this data set from its check-ins."""
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two data sets only if any model would be fitted alike on both."""
        # The tiling stands for the cell options, so a chosen size and a typed one are equal.
        laid_out = [repr(self.tiling), repr(self.selection), self.time_bins, self.split]
        laid_out += [self.within, self.cost, _file_digest(Path(self.costs)) if self.costs else None]
        laid_out += [self.cost_table, self.cost_decimal, self.cost_origins, self.cost_lookup]
        return digest([VERSION, self.checkins.fingerprint, laid_out, self.protocol, self.seed])

    @cached_property
    def training_fingerprint(self) -> str:
        """Equal for two data sets of the same check-ins that hold out the same rows for testing."""
        test = self.holdout.test
        draws = "draw" in test and [self.seed, self.sampling_unit, self.within]
        return digest([self.checkins.fingerprint, test, self.holdout.unit, draws])

    @cached_property
    def _listed(self) -> _Listed:
        """The one table of the user's zones: `zones`, or else those read with the check-ins."""
        checkins = self.checkins
        if self.zones is None:
            return _Listed(checkins.zones, by_id=checkins.joined_zones is not None)
        given = ("zone_id", "zone_name", "crs", "encoding", "decimal")
        options = ReadOptions(**{name: getattr(self, name) for name in given})
        frame = read_shapes(self.zones, options, notes=[])
        if zones := named_by_rows(checkins, frame, options):
            return _Listed(zones, by_id=True)
        return _Listed(by_position(frame, options, notes=[]), by_id=False)

    @property
    def _is_gridded(self) -> bool:
        return any(each is not None for each in (self.cell_km, self.grid, self.h3))

    @property
    def is_by_place(self) -> bool:
        """Whether the cells are the places that the rows name by id, by choice or by default."""
        if self.by_place is not None:
            return self.by_place
        if PROTOCOLS[self.protocol].by_place:
            return True
        if self._is_gridded:
            return False
        are_few = self.checkins.n_places <= sizing.MOST_CELLS
        if self._listed.zones:
            return self._listed.by_id and (are_few or self.zones is not None)
        return self.checkins.is_trips and are_few and self.checkins.n_places > 1

    @property
    def has_listed_zones(self) -> bool:
        """Whether the cells come from a zones file, and not from a grid or the rows' own ids."""
        if self._listed.by_id:
            return self.is_by_place
        if self.zones is not None:
            return True
        is_default = self.by_place is None and not (self._is_gridded or self.is_by_place)
        return is_default and self._listed.zones is not None

    @cached_property
    def tiling(self) -> Tiling:
        """How the globe is divided: the grid, hexagons or zones from which the cells come."""
        if self._listed.zones and self.has_listed_zones:
            return self._listed.zones
        if self.is_by_place:
            return own_places(self.checkins)
        if self.h3 is not None:
            return Hexagons(self.h3)
        if self.cell_km is None and (grid := self.grid or PROTOCOLS[self.protocol].grid):
            return BoxGrid(*grid, *map(float, self.bounds or self.checkins.bounds))
        cell_km = sizing.suggest_cell_km(self.checkins) if self.cell_km is None else self.cell_km
        try:
            return sizing.equal_area_grid(self.checkins, float(cell_km))
        except InputError as error:
            raise InputError(f"{error} Try {sizing.suggest_cell_km(self.checkins):g} km.") from None


def _file_digest(path: Path) -> str:
    protect(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
