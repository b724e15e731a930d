"""Seeding a torch network, and converting its weights to and from the arrays that are saved."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

import torch

from mobility_core.arrays import Floats

Module = TypeVar("Module", bound=torch.nn.Module)


@contextmanager
def seeded(seed: int, gpus: Sequence[torch.device] = ()) -> Iterator[None]:
    """Seed torch's random numbers within the block, and restore their state afterwards."""
    with torch.random.fork_rng(devices=gpus):
        torch.manual_seed(seed)
        yield


def weights_of(network: torch.nn.Module) -> dict[str, Floats]:
    """The weights by name, as arrays that share the network's memory."""
    return {name: each.numpy() for name, each in network.state_dict().items()}


def load_weights(network: Module, weights: Mapping[str, Floats]) -> Module:
    """Copy the arrays into the network's weights, and return the network."""
    network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    return network
