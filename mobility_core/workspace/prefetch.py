"""The fits that a visitor to the dashboard is likely to want next."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mobility_core.dataset import Dataset
from mobility_core.models import DEFAULT_MODEL
from mobility_core.workspace.fits import Fit

PREFETCH_VARIABLE = "MOBILITY_PREFETCH"  # 0 fits nothing until it is asked for
# Larger data sets are not prefetched: fits that may never be used would cost too much.
MOST_CHECKINS, MOST_CELLS = 2_000_000, 6000


def likely_next(data: Dataset, home: Path) -> Iterator[Fit]:
    """The models that the pages show by default: all early forms first, then the full fits."""
    if data.checkins.n_checkins > MOST_CHECKINS or len(data.cells) > MOST_CELLS:
        return
    fit, future = partial(Fit, home=home, scored=False), data.variant(protocol="future")
    fits, early_only = [fit(DEFAULT_MODEL, data)], []
    if data.has("sequences"):
        later = data.variant(horizon="7d" if data.domain.covers("7d") else "1h")
        fits += [fit("fusion", future), fit(DEFAULT_MODEL, later), fit("cluster", data)]
        early_only = [fit("simulator", data), fit("mssrm", future)]
    fits.append(fit(DEFAULT_MODEL, future))
    yield from filter(None, (each.early for each in fits + early_only))
    yield from fits
