"""A block-diagonal preconditioner for L-BFGS, under which all factors have a similar curvature.

A cell's own factors are strongly correlated: its stay term with its desirability, and that with its
affinity to nearby sources. So each cell gets a small matrix, not one number per factor.

The curvature is estimated from the observed moves. The model may expect far more, as at the home of
someone whom a bootstrap sample left out. Adding the size of the gradient to the curvature then
keeps a step to about one nat.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import diags_array

from mobility_core.arrays import Floats
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Likelihood, Tally
from mobility_core.models.latent.priors import Priors

# The curvature in u grows with v, and the reverse. This allows for the variance that they may gain.
GROWTH = 0.05


@dataclass(frozen=True, eq=False)
class Preconditioner:
    """U, such that U U' approximates the inverse Hessian. It acts on `Factors.flat`."""

    rho: Floats  # a diagonal, (entries of rho,)
    cells: Floats  # a block for each row of `Factors.by_cell`, (cells, size, size)

    @classmethod
    def of_rho(cls, gradient: Floats, tally: Tally, priors: Priors) -> Self:
        curvature = priors.rho_curvature(tally).ravel() + np.abs(gradient.ravel())
        return cls(curvature**-0.5, np.zeros((0, 0, 0)))

    @classmethod
    def of_all(
        cls, at: Factors, gradient: Factors, likelihood: Likelihood, tally: Tally, priors: Priors
    ) -> Self:
        zero, ones = np.zeros_like(at.alpha), np.ones_like(at.u)
        departures, arrivals = likelihood.pairs.sum(axis=1)[:, None], likelihood.arrivals[:, None]
        diagonal = (
            GROWTH * Factors(at.rho, zero, ones * departures, ones * arrivals, zero).by_cell()
        )
        diagonal += priors.cell_curvature(at).by_cell() + np.abs(gradient.by_cell())
        identity = np.eye(diagonal.shape[1])
        curvature = _fisher_information(at, likelihood) + diagonal[:, None] * identity
        free = priors.constrained(at.with_cells(identity)).by_cell()  # a projection
        root = np.linalg.cholesky(free @ curvature @ free + identity - free)
        return cls(cls.of_rho(gradient.rho, tally, priors).rho, np.linalg.inv(root).mT)

    def step(self, flat: Floats) -> Floats:
        """Convert a step in the preconditioned space to a step in the factors."""
        return self._times(self.cells, flat)

    def gradient(self, flat: Floats) -> Floats:
        """Convert a gradient in the factors to a gradient in the preconditioned space."""
        return self._times(self.cells.mT, flat)

    def _times(self, blocks: Floats, flat: Floats) -> Floats:
        rho, rows = np.split(flat, [len(self.rho)])
        rows = np.einsum("cij,cj->ci", blocks, rows.reshape(blocks.shape[:2]))
        return np.concatenate([self.rho * rho, rows.ravel()])


def _fisher_information(factors: Factors, likelihood: Likelihood) -> Floats:
    """Each cell's Fisher information, from observed and not expected moves: (cells, size, size)."""
    rho, alpha, u, v, _ = factors
    zero, one, stays = np.zeros_like(alpha), np.ones_like(alpha), likelihood.stays[:, None]
    # What one move adds to the gradient of its destination, of its source, or, in a stay, of both.
    arriving = Factors(rho, one, 0 * u, u, zero).by_cell()  # by source
    leaving = Factors(rho, zero, v, 0 * v, zero).by_cell()  # by destination
    staying = Factors(rho, one, v, u, one).by_cell()

    moves = likelihood.pairs - diags_array(likelihood.stays)
    total = moves @ leaving + stays * staying
    summed = moves.T @ _outer(arriving) + moves @ _outer(leaving) + stays * _outer(staying)
    summed -= _outer(total) / (likelihood.pairs.sum(axis=1)[:, None] + 1)
    return summed.reshape(*total.shape, -1)


def _outer(rows: Floats) -> Floats:
    """Each row's outer product with itself, flattened."""
    return (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)
