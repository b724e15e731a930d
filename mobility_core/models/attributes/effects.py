"""A regression of each zone's desirability on its attributes."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtrit

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.attributes import positive
from mobility_core.flows.balancing import calibrate
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models.counts.spatial import Gravity

DOUBLING = "twice as much"
FEWEST_DEGREES_OF_FREEDOM = 10  # with fewer, the standard errors are unreliable
MOST_PAIRS = 4_000_000  # beyond it, a sample of the origins is enough


def fit_effects(
    gravity: Gravity, moves: csr_array, attributes: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Each `attribute`, its `step`, and the `log_factor` of that step with its `margin`.

    A zone's desirability is its term in a doubly constrained gravity law, which allows for where
    it lies. Its log is regressed on all the attributes at once, within regions. The margins are
    robust (HC3), and hold for all the attributes together 95% of the time (Bonferroni).
    """
    if attributes.empty or not moves.sum():
        return {}
    domain, origins = gravity.domain, np.flatnonzero(moves.sum(axis=1))
    origins = origins[:: len(origins) * np.bincount(domain.regions).max() // MOST_PAIRS + 1]
    blocks = list(domain.choices(origins, MOST_PAIRS))
    row = np.concatenate([np.repeat(rows, len(to)) for rows, to in blocks])
    to = np.concatenate([np.tile(to, len(rows)) for rows, to in blocks])
    cost = np.nan_to_num(domain.cost(origins[row], to), posinf=0)  # `calibrate` leaves out zeros
    costs = csr_array((cost, (row, to)), (len(origins), moves.shape[1]))
    _, pull = calibrate(moves[origins], costs, -gravity.weights_[0])

    known = (moves[origins].sum(axis=0) >= MIN_PEOPLE) & (pull > 0)
    known &= np.bincount(domain.regions, known)[domain.regions] > 2
    steps, terms = zip(*(_term(column.to_numpy()) for _, column in attributes.items()), strict=True)
    # Zeros get a dummy variable of their own, so that they do not bias the effect of doubling.
    doubled = attributes.loc[:, np.array(steps) == DOUBLING]
    terms += tuple((doubled.loc[:, (doubled[known] == 0).any()] == 0).to_numpy(float).T)
    regions = domain.regions[known]
    x = _centred(np.transpose(terms)[known], regions)
    y = _centred(np.log(pull[known, None]), regions)
    degrees_of_freedom = len(y) - len(set(regions)) - len(terms)
    if degrees_of_freedom < FEWEST_DEGREES_OF_FREEDOM:
        return {}
    pseudoinverse = np.linalg.pinv(x, rtol=1e-8)
    log_factor = pseudoinverse @ y[:, 0]
    leverage = (x * pseudoinverse.T).sum(axis=1) + 1 / np.bincount(regions)[regions]
    residuals = y[:, 0] - x @ log_factor
    errors = np.linalg.norm(pseudoinverse * residuals / (1 - leverage).clip(1e-9), axis=1)
    # An effect cannot be identified if its attribute is collinear, or if only one zone has it.
    alone = np.abs(pseudoinverse[:, leverage > 0.999]).sum(axis=1) > 1e-8
    errors[((pseudoinverse @ x).diagonal() < 0.999) | alone] = np.inf
    return {
        "attribute": np.array(attributes.columns, str),
        "step": np.array(steps),
        "log_factor": log_factor[: len(steps)],
        "margin": errors[: len(steps)] * stdtrit(degrees_of_freedom, 1 - 0.025 / len(steps)),
    }


def _term(values: Floats) -> tuple[str, Floats]:
    """A step that a reader can picture, and the attribute counted in such steps."""
    if set(values) == {0, 1}:
        return "1 rather than 0", values
    if values.min() >= 0:
        return DOUBLING, np.log2(positive(values))
    return f"{values.std():.3g} more", values / values.std()


def _centred(table: Floats, groups: Ints) -> Floats:
    return table - pd.DataFrame(table).groupby(groups).transform("mean").to_numpy()
