import numpy as np
import pytest
import torch
from scipy.sparse import block_diag, csr_array

import mobility_core as mc
from mobility_core.evaluation import held_out_queries, summarise
from mobility_core.models.descent import Adam
from mobility_core.models.neural import devices, layers, node2vec
from mobility_core.models.neural.training import Trainer
from mobility_core.models.neural.windows import Batch, Windows
from mobility_core.progress import silent
from tests.making import SMALL_NETWORK, checkins, hourly, quick_fit


def test_walks_follow_the_second_order_bias(monkeypatch):
    # From 1, having come from 0: back to 0, on to 0's neighbour 2, or out to 3.
    graph = csr_array([[0, 1, 1, 0], [1, 0, 2, 3], [1, 0, 0, 0], [0, 1, 0, 0]], dtype=float)
    monkeypatch.setattr(node2vec, "WALKS_PER_CELL", 500)
    path = node2vec.walks(graph, p=0.25, q=0.5, length=80, random=np.random.default_rng(0))
    then = path[:, 2:][(path[:, :-2] == 0) & (path[:, 1:-1] == 1)]
    assert np.bincount(then) / len(then) == pytest.approx(np.array([4, 0, 2, 6]) / 12, abs=0.015)


def test_a_walk_ends_at_a_dead_end():
    graph = csr_array([[0, 1.0, 0], [0, 0, 1], [0, 0, 0]])
    path = node2vec.walks(graph, 0.25, 0.25, 5, np.random.default_rng(0))
    assert set(map(tuple, path)) == {(0, 1, 2, -1, -1), (1, 2, -1, -1, -1)}


def test_connected_cells_get_similar_vectors():
    random, graph = np.random.default_rng(0), csr_array(block_diag([np.ones((5, 5))] * 2))
    start = 0.02 * torch.randn(10, 32, generator=torch.Generator().manual_seed(0))
    vectors = node2vec.embed(
        node2vec.walks(graph, 0.25, 0.25, 80, random), start, 30, random, silent
    )
    similarity = vectors @ vectors.T
    assert similarity[:5, :5].min() > similarity[:5, 5:].max()


def test_training_windows_cover_each_row_once_and_stay_within_a_person(town):
    random, rows = np.random.default_rng(0), town.targets(0) - 1
    windows = Windows.for_training(town.sequences, rows, 8, random)
    assert sorted(np.concatenate(windows.groups(50, random))) == list(range(len(rows)))
    assert (windows.starts >= town.sequences.first[rows]).all()
    assert set(rows - windows.starts) == set(range(8))


def test_mssrm_learns_what_a_markov_chain_cannot():
    """After place 1 comes 0 or 2, depending on the place before."""
    people = {f"p{n}": hourly(*([0, 1, 2, 1] * 12)[n % 4 :]) for n in range(12)}
    data = mc.Dataset(checkins(**people), cell_km=1, protocol="future")
    settings = SMALL_NETWORK | {"max_steps": 300, "dropout": 0, "learning_rate": 0.01}
    network, markov = mc.fit("mssrm", data, **settings), mc.fit("markov", data)
    assert summarise(network, mc.evaluate(network, data))["recall@1"] > 0.95
    assert summarise(markov, mc.evaluate(markov, data))["recall@1"] < 0.85


def test_mssrm_is_sized_to_the_data_unless_sizes_are_given(town, tmp_path):
    small = mc.MODELS["mssrm"].create(max_steps=2).fit(town)
    papers = mc.MODELS["mssrm"].create(cell_size=500, hidden_size=512, max_steps=2).fit(town)
    assert (small.sizes, small._schedule().learning_rate) == ((64, 64), 0.008)
    assert (papers.sizes, papers._schedule().learning_rate) == ((500, 512), 0.001)
    mc.save_model(small, tmp_path / "model.npz")
    queries = held_out_queries(town)
    assert mc.load_model(tmp_path / "model.npz").log_probabilities(queries) == pytest.approx(
        small.log_probabilities(queries)
    )


def test_an_lstm_per_trajectory_has_the_states_and_gradients_of_torchs():
    torch.manual_seed(0)
    lstm, steps = torch.nn.LSTM(3, 4), torch.randn(2, 6, 3, requires_grad=True)
    trajectory = torch.tensor([[0, 0, 0, 1, 1, 2], [0, 1, 1, 1, 1, 1]])
    window, step = torch.tensor([[0, 0, 0, 1], [1, 3, 4, 4]])
    needed = layers.leading_to_outputs(Batch(*[None] * 4, window, step), trajectory)
    assert needed.int().tolist() == [[1, 1, 0, 1, 1, 0], [0, 1, 1, 1, 1, 0]]

    ours = layers.per_trajectory(lstm, steps, trajectory, needed)[window, step]
    runs = steps[0, :2], steps[0, 3:4], steps[0, 3:5], steps[1, 1:5]
    theirs = torch.stack([lstm(run)[0][-1] for run in runs])
    torch.testing.assert_close(ours, theirs)
    leaves = [steps, *lstm.parameters()]
    torch.testing.assert_close(
        *(torch.autograd.grad(states.square().sum(), leaves) for states in (ours, theirs))
    )


@pytest.mark.parametrize(
    ("settings", "kind", "its_settings"),
    [
        ({}, "Adam", {}),
        ({}, "SparseAdam", {}),
        (
            {"decoupled_decay": 0.5, "beta2": 0.9},
            "AdamW",
            {"weight_decay": 0.5, "betas": (0.9, 0.9)},
        ),
    ],
)
def test_adam_takes_the_steps_of_torchs_optimisers(settings, kind, its_settings):
    sparse = kind == "SparseAdam"
    start = torch.randn(5, 3, generator=torch.Generator().manual_seed(0))
    ours, theirs = (
        torch.nn.Embedding.from_pretrained(start.clone(), freeze=False, sparse=sparse) for _ in "12"
    )
    adam = Adam(ours.parameters(), 0.1, **settings)
    reference = getattr(torch.optim, kind)(theirs.parameters(), 0.1, **its_settings)
    for rows in ([0, 1, 1], [1, 4], [0]):
        reference.zero_grad()
        for table, optimiser in ((ours, adam), (theirs, reference)):
            (1e-7 * table(torch.tensor(rows)).square()).sum().backward()  # so that epsilon counts
            optimiser.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


@pytest.mark.parametrize("fault", ["busy", "out of memory"])
def test_a_gpu_that_fails_gives_way_to_the_cpu_and_says_so(town, monkeypatch, fault):
    expected, loss, failed, told = quick_fit("mssrm", town), Trainer._training_loss, [], []
    validation_loss, validated = Trainer._loss, []

    def validate(trainer, targets):
        validated.append(True)
        return validation_loss(trainer, targets)

    def busy(*_):
        raise RuntimeError("CUDA error: busy or unavailable\nCompile with TORCH_USE_CUDA_DSA")

    def short_of_memory(trainer, *batch):
        if validated and not failed:
            failed.append(True)
            raise torch.OutOfMemoryError("CUDA out of memory")
        return loss(trainer, *batch)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_rng_state", busy)  # the first use of the GPU
    if fault == "out of memory":
        monkeypatch.setattr(devices, "GPU", devices.CPU)  # so that it works at first
        monkeypatch.setattr(Trainer, "_loss", validate)
        monkeypatch.setattr(Trainer, "_training_loss", short_of_memory)
    model = mc.MODELS["mssrm"].create(**SMALL_NETWORK)
    with pytest.warns(UserWarning, match=f"GPU could not be used.*{fault}"):
        model.fit(town, lambda _, doing: told.append(doing))
    assert told[-1].endswith("(on the CPU: the GPU failed)")
    queries = held_out_queries(town)
    assert (model.log_probabilities(queries) == expected.log_probabilities(queries)).all()


def test_attention_is_a_distribution_over_the_window(town):
    model = quick_fit("mssrm", town)
    assert model.attention(town.sequences, 0) == pytest.approx([1])
    weights = model.attention(town.sequences, 22)
    assert len(weights) == 7
    assert weights.sum() == pytest.approx(1)


def test_states_read_a_page_at_a_time_give_the_same_answers(town, monkeypatch):
    model, queries = quick_fit("mssrm", town), held_out_queries(town)
    whole = model.log_probabilities(queries)
    monkeypatch.setattr("mobility_core.models.base.BLOCK_ENTRIES", 7 * 128)
    monkeypatch.setattr("mobility_core.models.neural.base.STATES_AT_ONCE", 20)
    assert model.log_probabilities(queries) == pytest.approx(whole, abs=1e-4)
