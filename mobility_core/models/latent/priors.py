"""What the factors are expected to look like where the data says little."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import laplacian
from scipy.spatial import KDTree

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Tally
from mobility_core.space.cells import Cells

NEIGHBOURS = 6
SMALL = 0.1  # how much u and v are held to zero, for each unit that they are held to neighbours
HABIT = 0.3  # precision that a stay term gains per departure that one person repeats


@dataclass(frozen=True, eq=False)
class Priors:
    """Precisions of Gaussian priors. The paper has none: its data dwarfs its parameters."""

    affinity: float = 10.0
    desirability: float = 1.0
    smoothness: float = 2.0  # of rho, across neighbouring rings and intervals
    likeness: float = 0.3  # of each type's rho to the mean of all types
    staying: Floats | None = None  # of each source's stay term, (cells,); None if there are none
    symmetric: bool = False  # whether u and v are one and the same

    def rho_gradient(self, rho: Floats) -> Floats:
        roughness = (_roughness(*rho.shape[1:]) @ rho.reshape(len(rho), -1).T).T.reshape(rho.shape)
        return self.smoothness * roughness + self.likeness * (rho - rho.mean(axis=0))

    def rho_curvature(self, tally: Tally) -> Floats:
        """About the second derivative of the loss in each entry of rho."""
        share = tally.lengths / (tally.lengths.sum(axis=2, keepdims=True) + 1)
        roughness = _roughness(*share.shape[1:]).diagonal().reshape(share.shape[1:])
        return tally.lengths * (1 - share) + self.smoothness * roughness + self.likeness

    def cell_curvature(self, like: Factors) -> Factors:
        """About the second derivative of the penalty in each factor but rho."""
        one, tie = np.ones_like(like.alpha), np.full_like(like.u, self.affinity * (1 + SMALL))
        return Factors(like.rho, one + self.desirability, tie, tie, one * self.stay_precision)

    def constrained(self, factors: Factors) -> Factors:
        """Applied to a search's start, gradient and scale, this holds for all of its steps."""
        if self.symmetric:
            both = (factors.u + factors.v) / 2
            factors = factors._replace(u=both, v=both)
        return factors._replace(stay=0 * factors.stay) if self.staying is None else factors

    def gradient(self, factors: Factors, cells: Cells) -> Factors:
        """The penalty is quadratic, so it equals half of this times the factors.

        Cells are expected to resemble their neighbours, so that a quiet one borrows from them.
        """
        rho, alpha, u, v, stay = factors
        unlike = _laplacian(cells)
        return Factors(
            self.rho_gradient(rho),
            unlike @ alpha + self.desirability * alpha,
            self.affinity * (unlike @ u + SMALL * u),
            self.affinity * (unlike @ v + SMALL * v),
            self.stay_precision * stay,
        )

    def jolt(self, like: Factors, cells: Cells, random: np.random.Generator) -> Factors:
        """What the gradient gains if the cells' priors are centred on a draw from themselves.

        Where data is thin, refits on resampled people all fall back on the same prior, and so
        agree more than they should. With a jolt each, they vary as the prior says the truth may.
        """
        links = sparse.triu(-_laplacian(cells), k=1, format="coo")

        def draw(shape: tuple[int, ...], unlike: float, own: float) -> Floats:
            """Gaussian noise of covariance `unlike` L + `own` I."""
            noise = random.normal(0, own**0.5, shape)
            along = random.normal(0, (unlike * links.data) ** 0.5, (*shape[1:], links.nnz)).T
            np.add.at(noise, links.row, along)
            np.add.at(noise, links.col, -along)
            return noise

        alpha = draw(like.alpha.shape, 1, self.desirability)
        u, v = (draw(like.u.shape, self.affinity, SMALL * self.affinity) for _ in "uv")
        stay = random.normal(0, self.stay_precision**0.5, like.stay.shape)
        return Factors(0 * like.rho, alpha, u, v, stay)

    @property
    def stay_precision(self) -> Floats | float:
        return 1.0 if self.staying is None else self.staying


def stay_precisions(data: Dataset) -> Floats:
    """Firmer where a few people made a source's departures, since their habits are their own."""
    repeats = data.query(
        f"""SELECT origin, sum(n * n) / sum(n) AS n
            FROM (SELECT origin, count(*) AS n FROM visits
                  WHERE linked AND part <= {max(data.holdout.learned)} GROUP BY origin, person)
            GROUP BY origin"""
    ).fetchnumpy()
    return 1 + HABIT * np.bincount(repeats["origin"], repeats["n"], len(data.cells))


@lru_cache(maxsize=2)
def _laplacian(cells: Cells) -> sparse.csr_array:
    """L such that x' L x sums the squared differences between each cell and its nearest."""
    n_cells = len(cells)
    _, nearest = KDTree(cells.vectors).query(
        cells.vectors, range(1, min(NEIGHBOURS + 1, n_cells) + 1)
    )
    pairs = np.repeat(np.arange(n_cells), nearest.shape[1]), nearest.ravel()
    links = sparse.csr_array((np.full(nearest.size, 0.5 / NEIGHBOURS), pairs), (n_cells, n_cells))
    return sparse.csr_array(laplacian(links, symmetrized=True))


@cache
def _roughness(n_intervals: int, n_rings: int) -> sparse.csr_array:
    """Q such that rho' Q rho sums the squared bends along distance and steps between intervals.

    Staying put is no point on the distance curve, so ring 0 takes no part in the bends.
    """
    bends = np.diff(np.eye(n_rings)[1:], n=2, axis=0)
    steps = np.diff(np.eye(n_intervals), axis=0)
    # An interval's overall level cancels in the normaliser, so only its shape is compared.
    shape = np.eye(n_rings) - 1 / n_rings
    return sparse.csr_array(
        sparse.kron(np.eye(n_intervals), bends.T @ bends) + sparse.kron(steps.T @ steps, shape)
    )
