"""Other ways to make people."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import logsumexp

from mobility_core import Dataset, Model, Queries, Sequences
from mobility_core.arrays import Floats, Ints
from mobility_core.durations import HOUR

LENGTH = 100  # check-ins of each person, at most


def exploration_and_return(data: Dataset, random: np.random.Generator) -> Sequences:
    """Song and others' EPR model (Nature Physics, 2010), exploring by gravity, fitted to the data.

    Its people have as many check-ins as the real ones, and start where and when they did.
    """
    real, cells = data.sequences, data.cells
    visitors, later = data.domain.cell_counts.visitors, np.flatnonzero(real.position > 0)
    is_new = np.zeros(len(real), bool)
    is_new[np.unique(real.person * len(cells) + real.cell, return_index=True)[1]] = True
    n_known = (np.cumsum(is_new) - np.cumsum(is_new)[real.first] + 1)[later - 1]

    def surprise(rho_gamma: Floats) -> float:
        chance = (rho_gamma[0] * n_known ** -rho_gamma[1]).clip(1e-9, 1 - 1e-9)
        return -np.log(np.where(is_new[later], chance, 1 - chance)).mean()

    rho, gamma = minimize(surprise, [0.6, 0.21], method="Nelder-Mead").x
    everywhere = np.arange(len(cells))
    log_km = np.log(cells.distance_km(everywhere[:, None], everywhere).clip(cells.size_km))
    explored = later[is_new[later]]

    def gravity(power: float) -> Floats:
        pull = np.where(np.eye(len(cells)), -np.inf, np.log(visitors) - power * log_km)
        return pull - logsumexp(pull, axis=1, keepdims=True)

    power = minimize_scalar(
        lambda each: -gravity(each)[real.cell[explored - 1], real.cell[explored]].mean(), (1, 2)
    ).x
    pull, drawn = np.exp(gravity(power)), real[real.position < LENGTH]
    waits_s = _power_law_waits(real.gap_s[later], len(drawn), random)
    for row in np.flatnonzero(drawn.position > 0):
        past = drawn.cell[drawn.first[row] : row]
        if random.random() < rho * len(set(past)) ** -gamma:
            chances = pull[past[-1]] * ~np.isin(everywhere, past)
            drawn.cell[row] = random.choice(len(cells), p=chances / chances.sum())
        else:
            drawn.cell[row] = random.choice(past)
        drawn.time_s[row] = drawn.time_s[row - 1] + waits_s[row]
    return drawn


def _power_law_waits(real_s: Floats, n: int, random: np.random.Generator) -> Floats:
    """From a power law with an exponential cut-off, as in that model, by maximum likelihood."""
    grid_s, real_s = np.geomspace(1, 1e8, 2000), real_s.clip(1)

    def log_density(wait_s: Floats, beta_tau: Floats) -> Floats:
        return -beta_tau[0] * np.log(wait_s) - wait_s / np.exp(beta_tau[1])  # per unit of log time

    best = minimize(
        lambda each: logsumexp(log_density(grid_s, each)) - log_density(real_s, each).mean(),
        [0, np.log(17 * HOUR)],
        method="Nelder-Mead",
    )
    chances = np.exp(log_density(grid_s, best.x))
    return random.choice(grid_s, n, p=chances / chances.sum())


def plain_loop(model: Model, data: Dataset, n: int, random: np.random.Generator) -> Sequences:
    """People drawn from any model, with every history rebuilt at each step.

    Waits are real ones that began at the same hour of the day.
    """
    real = data.sequences
    later = np.flatnonzero(real.position > 0)
    hour = real.local_s[later - 1] // HOUR % 24
    waits_s = [real.gap_s[later[hour == each]] for each in range(24)]
    starts = random.choice(np.flatnonzero(real.position == 0), n)
    cells, times_s, offset_min = (
        real.cell[starts, None],
        real.time_s[starts, None],
        real.utc_offset_min[starts],
    )

    def histories(cells: Ints, times_s: Floats) -> Sequences:
        person = np.arange(n).repeat(cells.shape[1])
        users, linked = "made-up " + np.arange(n).astype(str), np.diff(person, prepend=-1) == 0
        return Sequences(users, person, cells.ravel(), times_s.ravel(), offset_min[person], linked)

    for _ in range(LENGTH - 1):
        past = histories(cells, times_s)
        hours = (past.local_s[past.latest] // HOUR % 24).astype(int)
        wait_s = np.array([random.choice(waits_s[each]) for each in hours])
        total = np.exp(model.log_probabilities(Queries.after(past, past.latest, wait_s))).cumsum(1)
        cell = (total < random.random((n, 1)) * total[:, -1:]).sum(axis=1)
        cells, times_s = np.c_[cells, cell], np.c_[times_s, times_s[:, -1] + wait_s]
    return histories(cells, times_s)
