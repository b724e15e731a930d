"""Colour scales that colour-blind people can read, their legends, and numbers put in words."""

import html
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.arrays import Floats, Ints

# Sequential and diverging ramps (ColorBrewer's PuOr), each for the light and the dark theme.
WARM = ("#fdeebf", "#fdcf83", "#f9a05a", "#ea6a52", "#c23a68", "#7f2272")
GLOW = ("#35275c", "#6b2a78", "#ad3673", "#e65a5a", "#fb9d59", "#fde49b")
PURPLE_ORANGE = ("#542788", "#8073ac", "#b2abd2", "#e2dedb", "#fdb863", "#e08214", "#b35806")
PURPLE_ORANGE_DARK = ("#c9b6ff", "#9680dc", "#62558f", "#45464d", "#8f6230", "#d98a26", "#ffc266")
# Okabe and Ito's palette.
CATEGORIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
# The same colours, and more from Paul Tol's palettes.
REGIONS: tuple[str, ...] = (*CATEGORIES[:6], "#332288", "#999933", "#882255", "#44aa99")
REGIONS += ("#ddcc77", "#aa4499", "#663333", "#bbcc33", "#ffaabb", "#225522")
NO_VALUE = (140, 140, 140, 30)
OPACITY, FADED = 215, 80  # of 255
ROUND_RATIOS = (1.1, 1.25, 1.5, 2, 3, 5, 10, 30, 100)


def percent(share: float, digits: int = 2) -> str:
    """A percentage with `digits` significant digits. It is never rounded to 0% or 100%."""
    if share < 1e-6:
        return "<0.0001%" if share > 0 else "0%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{significant(100 * share, digits)}%"


def times(ratio: float) -> str:
    return "×∞" if ratio == np.inf else f"×{significant(ratio, 3 if 1 <= ratio < 1.3 else 2)}"


def multiple(ratio: float) -> str:
    """A ratio in words, such as "3 times", "half" or "1/20"."""
    if ratio in (0, np.inf):
        return "from none" if ratio else "none"
    if ratio > 0.55:
        spelled = significant(ratio, 3 if 1 <= ratio < 1.3 else 2)
        return "the same" if spelled == "1" else f"{float(spelled):,g} times"
    parts = float(significant(1 / ratio, 2))
    return "half" if parts == 2 else f"1/{parts:,g}"


def change(ratio: float) -> str:
    """Like `multiple`, but a small difference is in percent: "10% more"."""
    if not 0.55 < ratio < 1.95 or abs(ratio - 1) < 0.005:
        return multiple(ratio)
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'}"


def significant(number: float, digits: int) -> str:
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def count(number: float) -> str:
    return f"{number:,.0f}"


@dataclass(frozen=True)
class Scale:
    """A logarithmic colour scale. Values outside `low` to `high` get the nearer end's colour."""

    title: str
    low: float
    high: float
    spell: Callable[[float], str]  # formats a value for legends and tooltips
    diverging: bool = False

    @classmethod
    def spanning(
        cls, title: str, values: ArrayLike, spell: Callable[[float], str], decades: float = 2.5
    ) -> Self:
        """A scale that ends at the largest value, and spans at most `decades` powers of ten."""
        positive = np.asarray(values, float)[np.greater(values, 0)]
        high = positive.max() if len(positive) else 1.0
        low = max(positive.min(initial=high), high / 10**decades)
        return cls(title, min(low, high / 2), high, spell)

    @classmethod
    def around_one(cls, title: str, ratios: ArrayLike) -> Self:
        """A diverging scale centred on 1, wide enough for all but the most extreme ratios."""
        ratios = np.asarray(ratios, float)
        reach = np.abs(np.log2(ratios[np.isfinite(ratios) & (ratios > 0)]))
        doublings = np.quantile(np.r_[reach, 0], 0.98)
        high = next((each for each in ROUND_RATIOS if each >= 2**doublings), ROUND_RATIOS[-1])
        return cls(title, 1 / high, high, change, diverging=True)

    def colours(self, values: Floats, dark: bool, faded: ArrayLike = False) -> Ints:
        """RGBA, (values, 4). NaN is a faint grey. So is zero, unless the scale is diverging."""
        known = values >= 0 if self.diverging else values > 0
        along, stops = self._position(np.where(known, values, 1)), self._stops(dark)
        rgba = np.column_stack(
            [np.interp(along, np.linspace(0, 1, len(stops)), c) for c in stops.T]
        )
        rgba[:, 3] = np.where(faded, FADED, rgba[:, 3])
        return np.where(known[:, None], rgba, NO_VALUE).astype(int)

    def emphasis(self, values: Floats) -> Floats:
        """How much each value stands out: 0 if it is missing or neutral, up to 1 if extreme."""
        along = self._position(values)
        return np.nan_to_num(abs(2 * along - 1) if self.diverging else along)

    def notes(self, values: Floats) -> list[str]:
        """Each value formatted with `spell`, or "" for NaN."""
        with np.errstate(all="ignore"):  # Rounding first leaves far fewer values to format.
            step = np.where(values < 0.4, 10 ** np.floor(np.log10(values) - 1), 0)
            shown = np.where(step > 0, np.round(values / step) * step, values)
        distinct, which = np.unique(shown, return_inverse=True)
        spelled = ["" if np.isnan(value) else self.spell(value) for value in distinct.tolist()]
        return [spelled[each] for each in which.tolist()]

    @property
    def ticks(self) -> list[float]:
        """Two to five round values."""
        if self.diverging:
            inner = {10: [3], 30: [5], 100: [10]}.get(round(self.high), [])
            return [self.low, *(1 / each for each in inner), 1, *inner, self.high]
        in_words = self.spell(10) == multiple(10)
        for steps in ([1, 2, 5], [1, 3], [1]):
            rounds = np.outer(10.0 ** np.arange(-9, 12), steps).ravel()
            if in_words:  # Use "1/3" in place of 0.3, which would be "1/3.3".
                rounds = np.union1d(1 / rounds[rounds > 1], rounds[rounds >= 1])
            ticks = rounds[(rounds > 0.999 * self.low) & (rounds < 1.001 * self.high)]
            if self.spell is count:
                ticks = ticks[ticks >= 1]
            if len(ticks) <= (4 if in_words else 5):  # words take more room
                break
        return ticks.tolist() if len(ticks) > 1 else [self.low, self.high]

    def legend(self, dark: bool) -> str:
        """HTML with inline styles, so that it looks the same in pages, reports and pictures."""
        ticks = "".join(
            f'<span style="position: absolute; left: {at:.1%}; white-space: nowrap; transform: '
            f'translateX({0 if at < 0.06 else -100 if at > 0.94 else -50}%)">'
            f"{html.escape(self.spell(tick))}</span>"
            for tick, at in zip(self.ticks, self._position(np.array(self.ticks)), strict=True)
        )
        ramp = ", ".join(map(css, self._stops(dark)))
        return (
            f'<div style="font-size: 13px; line-height: 1.3; max-width: 300px">'
            f"{html.escape(self.title)}"
            '<div style="height: 9px; margin: 5px 0 2px; border-radius: 2px; '
            f'background: linear-gradient(to right, {ramp})"></div>'
            f'<div style="position: relative; height: 16px; font-size: 12px">{ticks}</div></div>'
        )

    def _position(self, values: Floats) -> Floats:
        return np.log(values.clip(self.low, self.high) / self.low) / np.log(self.high / self.low)

    def _stops(self, dark: bool) -> Ints:
        """The ramp as RGBA. Its neutral colour is half transparent, so the land shows through."""
        if self.diverging:
            ramp: tuple[str, ...] = PURPLE_ORANGE_DARK if dark else PURPLE_ORANGE
        else:
            ramp = GLOW if dark else WARM
        stops = np.array([(*rgb(stop), OPACITY) for stop in ramp])
        stops[len(ramp) // 2 if self.diverging else 0, 3] //= 2
        return stops


@dataclass(frozen=True)
class Groups(Scale):
    """A categorical scale. Values number the groups, such as regions, and `spell` names them."""

    def colours(self, values: Floats, dark: bool, faded: ArrayLike = False) -> Ints:
        palette = np.array([rgb(each) for each in REGIONS])
        opacity = np.where(np.broadcast_to(faded, values.shape), FADED, OPACITY)
        return np.c_[palette[values.astype(int) % len(palette)], opacity]

    def emphasis(self, values: Floats) -> Floats:
        return np.full(len(values), 0.3)

    def legend(self, dark: bool) -> str:
        return f'<div style="font-size: 13px; line-height: 1.3">{html.escape(self.title)}</div>'


def rgb(hex_code: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(hex_code.removeprefix("#")))


def css(colour: Iterable[int]) -> str:
    """The hex code of an RGB or RGBA colour."""
    return "#" + bytes(list(colour)).hex()
