"""The parameters of the latent-factor models."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mobility_core.arrays import Floats, Ints


class Factors(NamedTuple):
    """log P(j | i, interval, type) = rho[type, interval, ring] + alpha[j] + u[i] . v[j] - log Z.

    Where j is i, stay[i] is added. Gradients and counts that have one entry per parameter come in
    this form too.
    """

    rho: Floats  # distance cost, (types, intervals, rings)
    alpha: Floats  # desirability, (cells,)
    u: Floats  # affinity as a source, (cells, rank)
    v: Floats  # affinity as a destination, (cells, rank)
    stay: Floats  # how much more a source keeps its people than the rest implies, (cells,)

    def by_cell(self) -> Floats:
        """A row of [alpha, u, v, stay] for each cell."""
        return np.column_stack(self[1:])

    def with_cells(self, rows: Floats) -> "Factors":
        """Undo `by_cell`."""
        u, v = np.split(rows[:, 1:-1], 2, axis=1)
        return Factors(self.rho, rows[:, 0], u, v, rows[:, -1])

    def flat(self) -> Floats:
        return np.concatenate([self.rho.ravel(), self.by_cell().ravel()])

    def shaped(self, flat: Floats) -> "Factors":
        """Undo `flat`, taking the shapes from these factors."""
        rho, rows = np.split(flat, [self.rho.size])
        cells = self.with_cells(rows.reshape(len(self.alpha), -1))
        return cells._replace(rho=rho.reshape(self.rho.shape))

    def with_noise(self, random: np.random.Generator) -> "Factors":
        """Move u and v off the saddle point at zero, where a strong prior leaves unused ranks."""
        u, v = np.array([self.u, self.v]) + random.normal(0, 0.05, (2, *self.u.shape))
        return self._replace(u=u, v=v)

    def centred(self, weights: Floats | Ints | None = None) -> "Factors":
        """The same probabilities, in a form that does not depend on where the fit started.

        Affinities average zero from and to every cell, with the cells weighted by `weights`. What
        all sources share is moved into alpha. Alpha averages zero, and rho is zero in ring 0.
        """
        shares = np.ones_like(self.alpha) if weights is None else weights
        shares = shares / shares.sum()
        mean_u, mean_v = shares @ self.u, shares @ self.v
        u, v = self.u - mean_u, self.v - mean_v
        alpha = self.alpha + v @ mean_u
        return Factors(self.rho - self.rho[..., :1], alpha - alpha.mean(), u, v, self.stay)


def stack(several: list[Factors]) -> dict[str, Floats]:
    """Each factor by name, with one more axis in front. The dict is empty if the list is."""
    return dict(zip(Factors._fields, map(np.array, zip(*several, strict=True)), strict=False))


def unstack(stacked: Mapping[str, Floats]) -> list[dict[str, Floats]]:
    """Undo `stack`, giving each set of factors as a dict."""
    return [dict(zip(stacked, each, strict=True)) for each in zip(*stacked.values(), strict=True)]
