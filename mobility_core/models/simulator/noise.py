"""Noise on the counts of places, which hides whose check-ins they were counted from."""

from hashlib import sha256

import numpy as np
from scipy.sparse import coo_array

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.dataset import Sequences
from mobility_core.dataset.measures import overlap, overlap_of_halves
from mobility_core.flows.trimming import MIN_PEOPLE, winsorized
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import EARTH_RADIUS_KM

# The noise's variance on a count of people, as a multiple of its Poisson variance. It grows with
# the number of places per person, since a person is then easier to pick out.
VARIANCE_PER_PLACE, MOST_VARIANCE, LEAST_VARIANCE = 12, 40, 0.05
MARGIN = 0.02  # of overlap, left for the simulator's own errors
SHARED, REACH = 0.7, 6  # the part of the variance that neighbours share, and over how many cells
N_WAVES = 100


def noise_for(people: Sequences, cells: Cells, visitors: Ints) -> Floats:
    """A log-normal factor for each cell, with a mean of 1, by which all its counts are multiplied.

    It is weakened until the noisy map is nearer to the real one than two halves of the people are
    to each other. Its seed is a digest of the check-ins, so nobody without them can repeat it,
    and runs with other seeds cannot average it away.
    """
    digest = sha256(people.time_s.tobytes() + people.cell.tobytes()).digest()
    normal = _correlated_normal(cells, np.random.default_rng(list(digest)))
    real = np.bincount(people.cell, minlength=len(visitors))
    kept = robust_checkins(people, len(visitors))
    least = overlap_of_halves(people) + MARGIN
    places_each = np.count_nonzero(visitors) / len(people.latest)
    variance = min(VARIANCE_PER_PLACE * places_each, MOST_VARIANCE)
    while True:
        spread = np.log1p(variance / visitors.clip(MIN_PEOPLE))
        noise = np.exp(normal * np.sqrt(spread) - spread / 2)
        is_named = visitors * noise.clip(max=1) >= MIN_PEOPLE
        if overlap(real, kept * noise * is_named) >= least:
            return noise
        if (variance := 0.8 * variance) < LEAST_VARIANCE:
            return np.ones(len(visitors))


def _correlated_normal(cells: Cells, random: np.random.Generator) -> Floats:
    """A standard normal value for each cell, partly from a smooth field of random Fourier features.

    A person adds to many cells of one neighbourhood, over which independent noise would cancel.
    """
    position = cells.vectors * EARTH_RADIUS_KM / (REACH * cells.size_km)
    phase = position @ random.normal(size=(3, N_WAVES)) + random.uniform(0, 2 * np.pi, N_WAVES)
    field = np.cos(phase).sum(axis=1) * np.sqrt(2 / N_WAVES)
    return np.sqrt(SHARED) * field + np.sqrt(1 - SHARED) * random.normal(size=len(cells))


def robust_checkins(people: Sequences, n_cells: int) -> Floats:
    """The check-ins in each cell, with its two most frequent visitors capped at the third's count.

    What is cut is given back to the cells that have about as many visitors. Quiet places owe most
    to their regulars, so they would otherwise all seem quieter than they are.
    """
    own = coo_array((np.ones(len(people)), (people.person, people.cell))).tocsr().tocoo()
    kept = sum_by(own.col, winsorized(own.data, own.col), n_cells)
    band = np.log2(np.bincount(own.col, minlength=n_cells).clip(1)).astype(int)
    owed = sum_by(band[own.col], winsorized(own.data, band[own.col]), band.max() + 1)
    return kept * (owed / sum_by(band, kept).clip(1))[band]
