"""What a map shows. `layers` draws it with deck.gl, and `svg_maps` draws it as a still picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.arrays import Floats
from mobility_core.figures import camera
from mobility_core.figures.colours import Scale
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import Bounds


class Arcs(NamedTuple):
    """Flows between cells, given as cell numbers. Each arc widens towards its destination."""

    origins: ArrayLike
    destinations: ArrayLike
    weights: ArrayLike
    numbered: int = 0  # The first `numbered` arcs show their rank halfway along.


class Pin(NamedTuple):
    """A named point that is not one of the map's places, such as a planned zone."""

    name: str
    lat: float
    lon: float


@dataclass(frozen=True, eq=False)
class MapSpec:
    """Places coloured by value, with markers that point out an answer.

    Places are given as cell numbers. Without `bounds`, the view fits the source and ranked places.
    """

    cells: Cells
    values: ArrayLike  # (cells,), with NaN where there is no value
    scale: Scale
    title: str = ""
    faded: ArrayLike = False  # whether each value comes from too little data to trust
    source: int | None = None  # the place that the question is about
    ranked: Sequence[int] = ()  # numbered from 1, as in the list beside the map
    marked: int | None = None  # a place to highlight, such as the row chosen in that list
    outlined: Sequence[int] = ()
    arcs: Arcs | None = None
    bounds: Bounds | None = None
    pins: Sequence[Pin] = ()  # always in view
    rank_names: Sequence[str] = ()  # replace the names of ranked places that stand for larger areas

    @cached_property
    def numbers(self) -> Floats:
        return np.asarray(self.values, float)

    @cached_property
    def framed(self) -> Bounds:
        """The bounds that the view must include."""
        if not self.pins:
            return self._bounds_without_pins
        south, west, north, east = self._bounds_without_pins
        _, lat, lon = zip(*self.pins, strict=True)
        return Bounds.around(np.r_[south, north, lat], np.r_[west, east, lon])

    @property
    def _bounds_without_pins(self) -> Bounds:
        if self.bounds:
            return self.bounds
        if self.source is None and not len(self.ranked):
            return camera.around_most(self.cells, self.numbers > 0, share=1)
        return camera.around(self.cells, self.ranked, always=self.picked)

    @property
    def picked(self) -> list[int]:
        """The highlighted places."""
        return [cell for cell in (self.source, self.marked) if cell is not None]

    @property
    def pairs(self) -> list[list[int]]:
        """The origin and destination of each arc."""
        return np.c_[self.arcs.origins, self.arcs.destinations].tolist() if self.arcs else []

    @property
    def numbered_pairs(self) -> list[list[int]]:
        return self.pairs[: self.arcs.numbered] if self.arcs else []

    @property
    def rank_key(self) -> list[str]:
        """The name that goes with each number on the map, starting from 1."""
        names = self.cells.to_frame()["place"]
        if pairs := self.numbered_pairs:
            return [f"{names[origin]} → {names[destination]}" for origin, destination in pairs]
        return list(self.rank_names or names.iloc[list(self.ranked)])

    @cached_property
    def curves(self) -> tuple[Floats, Floats]:
        """Each arc's (lon, lat), (arcs, points, 2), and its width in pixels, (arcs, points).

        Arcs take the short way round the globe. They bend to the left, so that the two directions
        between a pair do not overlap. Points on the map are handled as complex numbers, x + iy.
        """
        origins, destinations, weights, _ = self.arcs or Arcs([], [], [])
        lat, lon = self.cells.lat, self.cells.lon
        origins, destinations = np.asarray(origins, int), np.asarray(destinations, int)
        heights = camera.mercator(lat[origins]), camera.mercator(lat[destinations])
        east = (lon[destinations] - lon[origins] + 180) % 360 - 180
        start, step = lon[origins] + 1j * heights[0], east + 1j * (heights[1] - heights[0])
        along = np.linspace(0, 1, 17)
        curves = start[:, None] + step[:, None] * (along + 0.5j * along * (1 - along))
        curve_lat = camera.latitude(curves.imag)
        weights = np.broadcast_to(np.asarray(weights, float), origins.shape)
        widest_px = 1.2 + 5.8 * weights / (weights.max(initial=0) or 1)
        return np.stack([curves.real, curve_lat], -1), 1 + np.outer(widest_px - 1, along)
