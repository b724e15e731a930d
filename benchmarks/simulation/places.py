"""Whether simulated people are where the real ones are, however long they are followed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import mobility_core as mc
from mobility_core.analysis import time_shares
from mobility_core.dataset.homes import FEWEST_RESIDENTS
from mobility_core.dataset.measures import overlap, overlap_of_halves
from mobility_core.durations import DAY

PEOPLE = {1: 10_000, 7: 6000, 300: 2000}  # by the days, which end with the data's at the latest


def rows(name: str, data: mc.Dataset) -> Iterator[dict[str, str]]:
    """The real people, whose overlap is that of two halves of them; and then a row per run."""
    real, real_shares = np.bincount(data.sequences.cell), _at_home(data)
    is_large = real_shares["residents"] >= FEWEST_RESIDENTS

    def row(who: str, checkins: np.ndarray, shares: pd.DataFrame, alike: float) -> dict[str, str]:
        errors = (shares["share"] - real_shares["share"][is_large]).dropna().abs()
        return {
            "People": f"{name}, {who}",
            "Overlap of maps": f"{alike:.3f}",
            "Busiest cell": f"{checkins[real.argmax()] / checkins.sum():.1%}",
            "Time at home": f"{np.average(shares['share'], weights=shares['residents']):.1%}",
            "Error by home: mean, worst": (
                f"{100 * errors.mean():.1f}, {100 * errors.max():.1f}" if errors.any() else ""
            ),
        }

    yield row("real", real, real_shares, overlap_of_halves(data.sequences))
    for days, people in PEOPLE.items():
        span = min(days, (data.domain.end_s - data.domain.start_s) // DAY + 1)
        made = mc.simulate(data, people, span)
        checkins = np.bincount(made.people.cell, minlength=len(real))
        yield row(f"{span:.0f} d", checkins, _at_home(made), overlap(real, checkins))


def _at_home(source: mc.Dataset | mc.analysis.Simulation) -> pd.DataFrame:
    shares = time_shares(source)
    own = shares["share"].where(shares["home"] == shares["destination"], 0)
    return shares.assign(share=own).groupby("home")[["share", "residents"]].max()
