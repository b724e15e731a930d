"""The fast forms against the latent-factor paper's equations, transcribed as they stand."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from mobility_core import MODELS, Queries
from mobility_core.dataset import Part
from mobility_core.evaluation import held_out_queries
from mobility_core.models.latent import normaliser
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Likelihood
from tests.making import quick_fit


@pytest.fixture(scope="module")
def d(town):
    """The distance bin of every pair."""
    km = np.array([town.cells.distance_km(i) for i in range(len(town.cells))])
    return np.searchsorted(town.domain.rings.edges_km[:-1], km)


def equation_10(factors, d):
    """log P[type, tau, i, j], with our stay terms added."""
    rho, alpha, u, v, stay = map(torch.as_tensor, factors)
    return (rho[:, :, d] + alpha + u @ v.T + stay.diag()).log_softmax(dim=-1)


def equation_3(town, d, weight, *parts):
    """P[tau, i, j]."""
    moves = town.transitions(*parts)
    n = np.zeros((len(town.domain.intervals), *d.shape))
    np.add.at(n, (moves.interval, moves.origin, moves.destination), moves.count)
    q = np.stack([n[:, d == b].sum(axis=1) + 0.5 for b in range(len(town.domain.rings))], axis=1)
    top = n + weight * (q / q.sum(axis=1, keepdims=True))[:, d]
    top[top.sum(axis=2) == 0] = 1
    return top / top.sum(axis=2, keepdims=True)


def every_source(model, town):
    """P[tau, i, j] as the model gives it, and P[i, j] when tau is unknown."""
    cells = np.arange(len(town.cells))
    *known, unknown = (
        np.exp(model.log_probabilities(Queries.from_cells(cells, 0, elapsed_s)))
        for elapsed_s in [*town.domain.intervals.starts_s, np.nan]
    )
    return np.array(known), unknown


@pytest.mark.parametrize(("n_types", "rank"), [(1, 0), (1, 4), (3, 2)])
def test_the_factored_loss_and_gradient_equal_equation_8(town, d, n_types, rank, monkeypatch):
    monkeypatch.setattr(normaliser, "BLOCK_ENTRIES", 1)  # several blocks
    random, n_cells = np.random.default_rng(0), len(town.cells)
    rho_shape = (n_types, len(town.domain.intervals), len(town.domain.rings))
    shapes = [rho_shape, n_cells, (n_cells, rank), (n_cells, rank), n_cells]
    factors = Factors(*(random.normal(size=shape) for shape in shapes))
    moves = town.transitions(by_person=True)
    membership = random.dirichlet(np.ones(n_types), len(town.users))

    leaves = [torch.tensor(part, requires_grad=True) for part in factors]
    log_p = equation_10(leaves, d)[:, moves.interval, moves.origin, moves.destination]
    direct = -(log_p * torch.tensor(moves.count * membership[moves.person].T)).sum()
    direct.backward()

    likelihood = Likelihood(town.domain, moves)
    loss, gradient = likelihood.loss(factors, likelihood.tally(membership))
    assert loss == pytest.approx(direct.item(), rel=1e-6)
    for ours, leaf in zip(gradient, leaves, strict=True):
        assert_allclose(ours, leaf.grad, atol=1e-3)

    centred = equation_10(factors.centred(), d)
    assert_allclose(centred, equation_10(factors, d), atol=1e-9)


@pytest.mark.parametrize("name", ["latent", "affinity", "histogram", "regularized-histogram"])
def test_predictions_equal_equations_3_7_and_10(town, d, name):
    if "histogram" in name:
        model = quick_fit(name, town)
        direct = equation_3(town, d, model.lambda_)
    else:
        model = MODELS[name].create(per_source=False).fit(town)
        assert not model.factors.stay.any()
        direct = equation_10(model.factors, d)[0].exp().numpy()
    known, unknown = every_source(model, town)
    assert_allclose(known, direct, rtol=1e-4)
    assert_allclose(unknown, np.tensordot(town.domain.intervals.shares, direct, 1), rtol=1e-4)


def test_each_source_has_its_own_stay_term_and_intervals(town, d):
    model = quick_fit("affinity", town)
    direct = equation_10(model.factors, d)[0].exp().numpy()
    known, unknown = every_source(model, town)
    assert_allclose(known, direct, rtol=1e-4)
    assert_allclose(unknown, np.einsum("it,tij->ij", model.interval_shares, direct), rtol=1e-4)
    staying = model.terms(town.domain.ask(np.arange(len(town.cells))))["staying"]
    assert staying.any()
    assert_allclose(staying, np.diag(model.baseline.factors.stay), rtol=1e-6)


def test_lambda_is_the_best_on_validation_data(town, d):
    chosen, moves = (
        quick_fit("regularized-histogram", town).lambda_,
        town.transitions(Part.VALIDATION),
    )

    def loss(weight):
        p = equation_3(town, d, weight, Part.TRAIN)
        return -moves.count @ np.log(p[moves.interval, moves.origin, moves.destination])

    assert loss(chosen) < min(loss(chosen * 1.3), loss(chosen / 1.3))


def test_a_trajectory_has_the_probability_of_equation_12(town, d):
    model = MODELS["cluster"].create(n_types=2).fit(town)
    person = town.sequences[town.sequences.person == 4]
    i, j, gap_s = person.cell[:-1], person.cell[1:], person.gap_s[1:]
    by_type = equation_10(model.factors, d)[:, town.domain.intervals.of(gap_s), i, j].sum(dim=1)
    direct = torch.logsumexp(by_type + torch.tensor(model.shares_).log(), dim=0)

    steps = Queries.after(person, np.arange(len(i)), gap_s)
    log_p = model.log_probabilities(steps)
    assert log_p[np.arange(len(j)), j].sum() == pytest.approx(direct.item(), rel=1e-5)
    assert_allclose(sum(model.terms(steps).values()), log_p, atol=1e-5)


@pytest.mark.parametrize("name", ["cluster", "markov"])
def test_one_cells_chances_are_its_column_of_all_of_them(town, name):
    model, queries = quick_fit(name, town), held_out_queries(town, elapsed_known=True)
    assert model.toward(queries, 3) == pytest.approx(
        model.log_probabilities(queries)[:, 3], abs=1e-4
    )
