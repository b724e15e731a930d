"""A map as a plain value. `layers` draws it for pydeck, and `svg_maps` as a still picture."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.arrays import Floats
from mobility_core.figures import camera
from mobility_core.figures.colours import Scale
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import Bounds

if TYPE_CHECKING:
    from pydeck import Deck

NOTEBOOK_PX = (900, 600)


class Arcs(NamedTuple):
    """Flows between cells, by number. Each is drawn thin at its origin and wide at its end."""

    origins: ArrayLike
    destinations: ArrayLike
    weights: ArrayLike
    numbered: int = 0  # so many of the first get their rank, halfway along


class Pin(NamedTuple):
    """A named point that is none of the map's places, such as a zone that is only planned."""

    name: str
    lat: float
    lon: float


@dataclass(frozen=True, eq=False)
class Map:
    """Places coloured by a value each, with the marks that point out an answer.

    Marks are cells, by number. Without `bounds`, the camera frames the source and the ranked.
    """

    cells: Cells
    values: ArrayLike  # NaN for none, (cells,)
    scale: Scale
    title: str = ""
    faded: ArrayLike = False  # whether each value rests on too little
    source: int | None = None  # the place that the question is about
    ranked: Sequence[int] = ()  # numbered from 1, as in the list beside the map
    marked: int | None = None  # one to pick out, such as a chosen row
    outlined: Sequence[int] = ()
    arcs: Arcs | None = None
    bounds: Bounds | None = None
    pins: Sequence[Pin] = ()  # always in view
    rank_names: Sequence[str] = ()  # if the ranked stand for larger areas, what those are called

    def deck(self, dark: bool = False, size_px: tuple[int, int] = NOTEBOOK_PX) -> "Deck":
        """For pydeck, with all its data inline. To show it, pydeck fetches deck.gl from the web."""
        from mobility_core.figures.layers import deck

        return deck(self, size_px, dark)

    def to_svg(self, size_px: tuple[int, int] = NOTEBOOK_PX) -> str:
        """A still picture, which needs no network. Places with no value are left out."""
        from mobility_core.figures.svg_maps import svg

        return svg(self, size_px)

    def _repr_html_(self) -> str:
        title = f"<strong>{html.escape(self.title)}</strong>"
        return (
            f'<div style="max-width: 900px">{title}{self.to_svg()}{self.scale.legend(False)}</div>'
        )

    @cached_property
    def numbers(self) -> Floats:
        return np.asarray(self.values, float)

    @cached_property
    def framed(self) -> Bounds:
        if not self.pins:
            return self._subject
        south, west, north, east = self._subject
        _, lat, lon = zip(*self.pins, strict=True)
        return Bounds.around(np.r_[south, north, lat], np.r_[west, east, lon])

    @property
    def _subject(self) -> Bounds:
        if self.bounds:
            return self.bounds
        if self.source is None and not len(self.ranked):
            return camera.around_most(self.cells, self.numbers > 0, share=1)
        return camera.around(self.cells, self.ranked, always=self.picked)

    @property
    def picked(self) -> list[int]:
        return [cell for cell in (self.source, self.marked) if cell is not None]

    @property
    def rank_key(self) -> list[str]:
        """What each number on the map stands for, from 1 on."""
        names = self.cells.to_frame()["place"]
        if self.arcs and self.arcs.numbered:
            pairs = np.c_[self.arcs[:2]][: self.arcs.numbered]
            return [f"{names[origin]} → {names[destination]}" for origin, destination in pairs]
        return list(self.rank_names or names.iloc[list(self.ranked)])

    @cached_property
    def curves(self) -> tuple[Floats, Floats]:
        """Each arc's (lon, lat), (arcs, points, 2), and its width in pixels, (arcs, points).

        They bend to the left, so that there and back lie apart, and take the short way round.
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
