"""What a data set is like, before any cell is laid or model fitted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.checkins import CheckIns
from mobility_core.durations import HOUR
from mobility_core.space.sphere import EARTH_RADIUS_KM, chord_to_km, unit_vectors
from mobility_core.storage import Scratch, connect

HOURS_IN_WEEK = 168
BINS_PER_DECADE = 4
BATCH_ROWS = 32_768  # few enough to stay in the processor's cache

# Values are tallied to three significant digits: by their power of ten, and digits up to 1,000.
POWERS, DIGITS = np.arange(-9, 11), np.arange(1001)
SCALES = 10.0 ** (2 - POWERS)
VALUES = (np.outer(10 ** (POWERS - 2).clip(0), DIGITS) / SCALES.clip(1)[:, None]).ravel()


@dataclass(frozen=True, eq=False)
class Distribution:
    """`bins` has a `low`, a `high` and a `count` for geometric bins. Zeros are counted apart."""

    bins: pd.DataFrame
    zeros: float
    median: float  # to three significant digits


@dataclass(frozen=True, eq=False)
class Profile:
    """What the data cannot give, for lack of people, times or transitions, is None.

    Gaps and jumps are those of the transitions. The radius of gyration is a person's
    root-mean-square straight-line distance from their mean position.
    """

    checkins_per_person: Distribution | None
    gap_hours: Distribution | None
    jump_km: Distribution | None
    gyration_km: Distribution | None
    hour_of_week: pd.Series | None  # check-ins or trips by local hour, from Monday at midnight

    def medians(self) -> dict[str, float]:
        parts = vars(self).items()
        return {name: part.median for name, part in parts if isinstance(part, Distribution)}


def profile(checkins: CheckIns) -> Profile:
    """Summarise how often, how far and when people go, in one pass and little memory."""
    gaps, jumps, week = np.zeros(len(VALUES)), np.zeros(len(VALUES)), np.zeros(HOURS_IN_WEEK)
    for hour, gap_hours, jump_km, weight, linked in _steps(checkins):
        gaps += _tally(gap_hours, weight * linked)
        jumps += _tally(jump_km, weight * linked)
        # A trip counts once, in the hour when it starts.
        week += np.bincount(hour, weight * ~linked if checkins.is_trips else weight, HOURS_IN_WEEK)
    n_checkins, gyration_km = _people(checkins)
    return Profile(
        checkins_per_person=None if checkins.is_counts else _distribution(_tally(n_checkins)),
        gap_hours=_distribution(gaps) if gaps[VALUES > 0].any() else None,
        jump_km=_distribution(jumps),
        gyration_km=_distribution(_tally(gyration_km)),
        hour_of_week=pd.Series(week, name="count").rename_axis("hour")
        if checkins.has_times
        else None,
    )


def _steps(checkins: CheckIns) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of rows: hour of the week, hours and km since the row before, weight and link."""
    columns = ["time", "lat", "lon", "utc_offset_min", "linked"]
    if checkins.has_weights:
        columns.append("weight")
    last_hour, last_point = np.zeros(1), unit_vectors([0], [0])  # the first row is never linked
    for batch in checkins.batches(columns, BATCH_ROWS):
        time, lat, lon, offset_min, linked, *weight = map(np.asarray, batch.columns)
        hour = (time - np.datetime64(0, "s")) / np.timedelta64(1, "s") / HOUR
        points = unit_vectors(lat, lon)
        chords = np.diff(points, axis=0, prepend=last_point)
        # 1970 began on a Thursday, 72 hours into its week.
        local_hour = np.floor((hour + offset_min / 60).round(6)).astype(int) + 72
        yield (
            local_hour % HOURS_IN_WEEK,
            np.diff(hour, prepend=last_hour),
            chord_to_km(np.sqrt(np.einsum("ij,ij->i", chords, chords))),
            weight[0] if weight else np.ones(len(batch)),
            linked,
        )
        last_hour, last_point = hour[-1:], points[-1:]


def _people(checkins: CheckIns) -> tuple[Floats, Floats]:
    """Each person's number of check-ins, and radius of gyration."""
    scratch = Scratch()
    with connect(scratch) as db:
        checkins.points(db).create_view("saved")
        people = db.sql(f"""
            SELECT count(*)::DOUBLE AS n, round({EARTH_RADIUS_KM} * sqrt(
                       var_pop(cos(phi) * cos(lam)) + var_pop(cos(phi) * sin(lam))
                       + var_pop(sin(phi))), 6) AS km
            FROM (SELECT user, radians(lat) AS phi, radians(lon) AS lam FROM saved)
            WHERE {checkins.has_people} GROUP BY user
        """).fetchnumpy()
    return np.asarray(people["n"]), np.asarray(people["km"])


def _tally(values: Floats, weights: Floats | None = None) -> Floats:
    """The weight at each of `VALUES`. Negative values count as zero."""
    power = np.floor(np.log10(values.clip(1e-9))).astype(int) - POWERS[0]
    digits = (values.clip(0) * SCALES[power] + 0.5).astype(int)
    return np.bincount(power * len(DIGITS) + digits, weights, len(VALUES)).astype(float)


def _distribution(tally: Floats) -> Distribution | None:
    if not tally.any():
        return None
    # Of an even number of values, it is the mean of the middle two.
    middles = np.quantile(VALUES, [0.5 - 1e-12, 0.5 + 1e-12], weights=tally, method="inverted_cdf")
    median = float(f"{middles.mean():.3g}")
    positive = (tally > 0) & (VALUES > 0)
    steps = np.floor(BINS_PER_DECADE * np.log10(VALUES[positive]))
    counts = pd.Series(tally[positive]).groupby(steps).sum()
    low, high = (10 ** ((counts.index + edge) / BINS_PER_DECADE) for edge in (0, 1))
    bins = pd.DataFrame({"low": low, "high": high, "count": counts.to_numpy()})
    return Distribution(bins, float(tally[VALUES == 0].sum()), median)
