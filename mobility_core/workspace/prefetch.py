"""The fits that a visitor to the dashboard is likely to want next."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mobility_core.dataset import Dataset
from mobility_core.models import DEFAULT_MODEL
from mobility_core.workspace.fits import Fit

PREFETCH_VARIABLE = "MOBILITY_PREFETCH"  # 0 fits nothing until it is asked for
# Beyond these, work that may never be wanted would take too much memory and too long.
MOST_CHECKINS, MOST_CELLS = 2_000_000, 6000


def likely_next(data: Dataset, home: Path) -> Iterator[Fit]:
    """What each page opens with. First answers come before refined ones."""
    if data.checkins.n_checkins > MOST_CHECKINS or len(data.cells) > MOST_CELLS:
        return
    fit, future = partial(Fit, home=home, scored=False), data.variant(protocol="future")
    fits = [fit(DEFAULT_MODEL, data), fit(DEFAULT_MODEL, future)]
    if data.has("sequences"):
        spread = data.variant(horizon="7d" if data.domain.covers("7d") else "1h")
        fits = [
            fits[0],
            fit("fusion", future),
            fit(DEFAULT_MODEL, spread),
            fit("cluster", data),
            fits[1],
        ]
    yield from filter(None, (each.early for each in fits))
    if data.has("sequences"):
        yield from filter(None, [fit("simulator", data).early, fit("mssrm", future).early])
    yield from fits
