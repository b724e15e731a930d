"""Check-ins + cells + protocol -> the transitions and sequences that models learn from."""

from mobility_core.dataset.dataset import Dataset
from mobility_core.dataset.domain import Domain
from mobility_core.dataset.protocols import PROTOCOLS, Part
from mobility_core.dataset.views import Queries, Sequences, Transitions

__all__ = ["PROTOCOLS", "Dataset", "Domain", "Part", "Queries", "Sequences", "Transitions"]
