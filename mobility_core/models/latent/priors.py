"""Gaussian priors that regularise the factors where there is little data."""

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
RIDGE = 0.1  # the penalty on the size of u and v, relative to that on differing from neighbours
PRECISION_PER_REPEAT = 0.3  # that a stay term's prior gains when one person departs repeatedly


@dataclass(frozen=True, eq=False)
class Priors:
    """Precisions of Gaussian priors. The paper has none: its data dwarfs its parameters."""

    affinity: float = 10.0
    desirability: float = 1.0
    smoothness: float = 2.0  # of rho, across neighbouring rings and intervals
    type_shrinkage: float = 0.3  # of each type's rho towards the mean of all types
    staying: Floats | None = None  # of each source's stay term, (cells,); None if there are none
    symmetric: bool = False  # whether u and v are one and the same

    def rho_gradient(self, rho: Floats) -> Floats:
        roughness = (_roughness(*rho.shape[1:]) @ rho.reshape(len(rho), -1).T).T.reshape(rho.shape)
        return self.smoothness * roughness + self.type_shrinkage * (rho - rho.mean(axis=0))

    def rho_curvature(self, tally: Tally) -> Floats:
        """The approximate second derivative of the loss in each entry of rho."""
        share = tally.lengths / (tally.lengths.sum(axis=2, keepdims=True) + 1)
        roughness = _roughness(*share.shape[1:]).diagonal().reshape(share.shape[1:])
        return tally.lengths * (1 - share) + self.smoothness * roughness + self.type_shrinkage

    def cell_curvature(self, like: Factors) -> Factors:
        """The approximate second derivative of the penalty in each factor but rho."""
        one, tie = np.ones_like(like.alpha), np.full_like(like.u, self.affinity * (1 + RIDGE))
        return Factors(like.rho, one + self.desirability, tie, tie, one * self.stay_precision)

    def constrained(self, factors: Factors) -> Factors:
        """Project onto the constraints: u equals v if `symmetric`, and unused stay terms are zero.

        They are linear, so it is enough to project the start, the gradient and the preconditioner.
        """
        if self.symmetric:
            both = (factors.u + factors.v) / 2
            factors = factors._replace(u=both, v=both)
        return factors._replace(stay=0 * factors.stay) if self.staying is None else factors

    def gradient(self, factors: Factors, cells: Cells) -> Factors:
        """The penalty's gradient. The penalty is quadratic, so it is half of gradient . factors.

        Cells are expected to resemble their neighbours, so that a quiet cell borrows their data.
        """
        rho, alpha, u, v, stay = factors
        graph = _graph_laplacian(cells)
        return Factors(
            self.rho_gradient(rho),
            graph @ alpha + self.desirability * alpha,
            self.affinity * (graph @ u + RIDGE * u),
            self.affinity * (graph @ v + RIDGE * v),
            self.stay_precision * stay,
        )

    def sample_prior_gradient(
        self, like: Factors, cells: Cells, random: np.random.Generator
    ) -> Factors:
        """The change in the gradient when the cells' prior means are replaced by a prior sample.

        Where there is little data, bootstrap refits all fall back on the same prior mean, and so
        agree too well. Giving each refit its own randomised prior restores the prior's variance.
        """
        links = sparse.triu(-_graph_laplacian(cells), k=1, format="coo")

        def draw(shape: tuple[int, ...], smoothing: float, ridge: float) -> Floats:
            """Gaussian noise whose covariance is `smoothing` L + `ridge` I."""
            noise = random.normal(0, ridge**0.5, shape)
            by_link = random.normal(0, (smoothing * links.data) ** 0.5, (*shape[1:], links.nnz)).T
            np.add.at(noise, links.row, by_link)
            np.add.at(noise, links.col, -by_link)
            return noise

        alpha = draw(like.alpha.shape, 1, self.desirability)
        u, v = (draw(like.u.shape, self.affinity, RIDGE * self.affinity) for _ in "uv")
        stay = random.normal(0, self.stay_precision**0.5, like.stay.shape)
        return Factors(0 * like.rho, alpha, u, v, stay)

    @property
    def stay_precision(self) -> Floats | float:
        return 1.0 if self.staying is None else self.staying


def stay_precisions(data: Dataset) -> Floats:
    """Each stay term's prior precision. It is higher where a few people made the departures."""
    repeats = data.query(
        f"""SELECT origin, sum(n * n) / sum(n) AS n
            FROM (SELECT origin, count(*) AS n FROM visits
                  WHERE linked AND part <= {max(data.holdout.learned)} GROUP BY origin, person)
            GROUP BY origin"""
    ).fetchnumpy()
    return 1 + PRECISION_PER_REPEAT * np.bincount(repeats["origin"], repeats["n"], len(data.cells))


@lru_cache(maxsize=2)
def _graph_laplacian(cells: Cells) -> sparse.csr_array:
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
    """Q such that rho' Q rho is the roughness penalty of rho.

    It sums squared second differences along distance, and first differences between intervals.
    Staying is not a point on the distance curve, so the second differences leave out ring 0.
    """
    bends = np.diff(np.eye(n_rings)[1:], n=2, axis=0)
    steps = np.diff(np.eye(n_intervals), axis=0)
    # An interval's overall level cancels in the normaliser, so only its shape is compared.
    shape = np.eye(n_rings) - 1 / n_rings
    return sparse.csr_array(
        sparse.kron(np.eye(n_intervals), bends.T @ bends) + sparse.kron(steps.T @ steps, shape)
    )
