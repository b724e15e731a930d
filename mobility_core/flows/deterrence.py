"""Deterrence curves: how the trips between two places fall with the cost between them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.flows.balancing import balancing_factors
from mobility_core.flows.scores import common_part

# The bounds of gamma, and of beta times the mean cost.
FORMS = {
    "power": [(-5, 10), (0, 0)],
    "exponential": [(0, 0), (0, 20)],
    "combined": [(-5, 10), (0, 20)],
}
MOST_CALIBRATED = 200_000  # pairs
SECOND_PARAMETER = 0.002  # the CPC that it must add, for the combined curve to be chosen


class Curve(NamedTuple):
    """cost^-gamma exp(-beta cost), with the `cpc` of its gravity law on held-out origins."""

    form: str
    gamma: float
    beta: float
    cpc: float

    def log(self, costs: Floats) -> Floats:
        """For positive, finite costs."""
        return -self.gamma * np.log(costs) - self.beta * costs

    def friction(self, costs: Floats) -> Floats:
        """Friction factors, scaled to at most 1 in each row. Stays and pairs with no path get 0."""
        is_move = _is_move(costs)
        logs = np.where(is_move, self.log(np.where(is_move, costs, 1)), -1e300)
        return np.exp(logs - logs.max(axis=-1, keepdims=True)) * is_move

    def response(self, today: Floats, future: Floats) -> Floats:
        """The factor on each pair's trips when its cost changes. With no path, it is 0.

        A curve may rise at first, as where short trips are walked. A quicker train does not
        shorten the walk, so a power that rises keeps today's value, and only the rest responds.
        """
        factor, changes = np.isfinite(future) * 1.0, _is_move(today) & _is_move(future)
        falling = self._replace(gamma=max(self.gamma, 0))
        old, new = (falling.log(each[changes]) for each in (today, future))
        factor[changes] = np.exp((new - old).clip(-200, 200))
        return factor

    def __str__(self) -> str:
        power = f"cost^{-self.gamma:.3g}" if self.gamma else ""
        exponential = f"exp(-{self.beta:.3g} cost)" if self.beta else ""
        return f"{self.form}, {' × '.join(filter(None, [power, exponential])) or 'level'}"


USUAL = Curve("power", 1.5, 0, np.nan)


def calibration_sample(origins: Ints, n_destinations: int) -> Ints:
    """Evenly spaced origins, as many as a curve needs."""
    return origins[:: len(origins) * n_destinations // MOST_CALIBRATED + 1]


def fit_curves(trips: Floats, costs: Floats) -> list[Curve]:
    """Each form of curve, the best first, for two tables of (origins, destinations).

    A curve is that of the likeliest doubly constrained gravity law. It is scored by fitting it to
    every second origin and predicting the others' moves from their totals, and the reverse.
    """
    moves = trips * _is_move(costs)
    halves, curves = [np.s_[0::2], np.s_[1::2]], []
    for form in FORMS:
        predicted = np.zeros_like(moves)
        for held_out, fitted in (halves, halves[::-1]):
            friction = _fitted(form, moves[fitted], costs[fitted]).friction(costs[held_out])
            predicted[held_out] = _gravity(friction, moves[held_out], np.ones(moves.shape[1]))
        curves.append(_fitted(form, moves, costs)._replace(cpc=common_part(moves, predicted)))
    return sorted(curves, key=lambda each: SECOND_PARAMETER * (each.form == "combined") - each.cpc)


def _fitted(form: str, moves: Floats, costs: Floats) -> Curve:
    if not (total := moves.sum()):
        return Curve(form, 0, 0, np.nan)
    is_move, pull = _is_move(costs), np.ones(moves.shape[1])
    costs, travelled = np.where(is_move, costs, 1), np.flatnonzero(moves)
    mean = np.average(costs, weights=moves)
    terms = np.stack([np.log(costs / mean), costs / mean])

    def loss(weights: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood of a move, and its gradient."""
        friction = np.exp(-np.tensordot(weights, terms, 1).clip(max=200)) * is_move
        law = _gravity(friction, moves, pull)
        nll = -moves.flat[travelled] @ np.log(law.flat[travelled].clip(1e-300))
        return nll / total, np.tensordot(terms, moves - law) / total

    gamma, beta = minimize(loss, [0.5, 0.5], jac=True, bounds=FORMS[form], tol=1e-8).x
    return Curve(form, float(gamma), float(beta / mean), np.nan)


def _gravity(friction: Floats, moves: Floats, pull: Floats) -> Floats:
    """`friction`, balanced to the totals of `moves`. `pull` is updated as the next warm start."""
    a, b = balancing_factors(friction * pull, moves.sum(axis=1), moves.sum(axis=0), 1e-6, 100)
    law = a[:, None] * friction * (pull * b)
    pull[:] = (pull * b / (pull * b).max(initial=1e-300)).clip(1e-30)
    return law


def _is_move(costs: Floats) -> Bools:
    return (costs > 0) & np.isfinite(costs)
