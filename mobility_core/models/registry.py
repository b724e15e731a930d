"""What each model needs and offers.

A user's own class declares that itself. The built-in models are listed here instead, so that pages
and commands can offer them without importing torch.
"""

from dataclasses import asdict, dataclass, fields
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal

from mobility_core.dataset import Dataset
from mobility_core.dataset.sizing import MOST_CELLS
from mobility_core.errors import InputError
from mobility_core.models.base import Model

Family = Literal["counts", "latent", "network", "fusion", "simulator", "own"]


@dataclass(frozen=True)
class Entry:
    """What can be known of a model without importing it."""

    name: str
    where: str | type[Model]  # module:class within this package, or the user's own class
    summary: str
    family: Family
    needs: Literal["transitions", "sequences", "attributes"] = "transitions"
    uses_elapsed: bool = True  # whether it uses the time until the next check-in
    uses_history: bool = False  # whether it uses more of the person than their current cell
    answers_for_places: bool = True  # whether it predicts without a person, and so has flows
    memorises: bool = False  # whether its flows would give away the raw counts of single pairs
    all_pairs: bool = False  # whether each step of its fit visits every pair of cells
    early: dict[str, float] | None = None  # settings that give a first answer in a few seconds
    version: int = 1  # raise it when a change alters what a fit gives, to retire cached fits

    def obstacle(self, data: Dataset) -> str | None:
        """Why the model cannot be fitted on this data, or None if it can."""
        reason = data.why_unavailable(self.needs)
        if data.horizon and not self.answers_for_places:
            reason = "It reads consecutive check-ins, so it cannot be fitted to a horizon."
        if self.all_pairs and data.is_by_place and len(data.cells) > MOST_CELLS:
            able = ", ".join(name for name, each in MODELS.items() if not each.all_pairs)
            reason = (
                f"It visits every pair of places, so it takes at most {MOST_CELLS:,}, and here are "
                f"{len(data.cells):,}. These take more: {able}."
            )
        return reason and f"The model {self.name} is unavailable. {reason}"

    def create(self, **settings: Any) -> Model:
        where = self.where
        kind = resolve_name(f"{__package__}.{where}") if isinstance(where, str) else where
        known = [field.name for field in fields(kind)]
        if unknown := sorted(settings.keys() - known):
            raise InputError(
                f"{self.name} has no setting '{unknown[0]}'. It has: {', '.join(known) or 'none'}."
            )
        return kind(**settings)


# What a user's own class may declare, and the defaults. By default it is assumed to use everything.
_DECLARABLE: dict[str, Any] = {
    "needs": "transitions",
    "uses_elapsed": True,
    "uses_history": True,
    "answers_for_places": True,
}

_counts = partial(Entry, family="counts", uses_elapsed=False)
_personal = partial(_counts, needs="sequences", uses_history=True, answers_for_places=False)
_law = partial(_counts, all_pairs=True)
_histogram = partial(Entry, family="counts", all_pairs=True, memorises=True)
_latent = partial(Entry, family="latent", all_pairs=True, version=3)
_types = partial(_latent, needs="sequences")
_network = partial(_personal, family="network", version=3)
_fusion = partial(
    _personal,
    family="fusion",
    early={"max_steps": 0},
    uses_elapsed=True,
    version=4,
)

# A narrow network that learns fast, chosen on validation rows.
_EARLY_MSSRM = {"cell_size": 64, "hidden_size": 64, "window": 32, "walk_length": 10, "dropout": 0.1}
_EARLY_MSSRM |= {"learning_rate": 0.02, "personal_learning_rate": 0.4}
_EARLY_MSSRM |= {"batch_size": 256, "max_steps": 300}

_ENTRIES = [
    _counts("stay", "counts.spatial:Stay", "stays put, or goes anywhere"),
    _counts("popularity", "counts.popularity:Popularity", "the busiest places"),
    _counts("markov", "counts.markov:Markov", "everyone's past moves", memorises=True),
    _personal("markov-paper", "counts.personal:PersonalMarkov", "the person's past moves"),
    _personal(
        "personal-mix", "counts.personal:PersonalMix", "own and everyone's counts", version=2
    ),
    _law("levy", "counts.spatial:Levy", "distance alone"),
    _law("gravity", "counts.spatial:Gravity", "size and distance"),
    _law("radiation", "counts.spatial:Radiation", "size and nearer rivals"),
    _law(
        "attributes",
        "attributes.attributes:Attributes",
        "gravity, and what zones are like",
        needs="attributes",
        version=2,
    ),
    _histogram("histogram", "counts.histogram:Histogram", "raw counts"),
    _histogram("regularized-histogram", "counts.histogram:RegularizedHistogram", "smoothed counts"),
    _latent("latent", "latent.latent:Latent", "distance and desirability"),
    _latent("symmetric-affinity", "latent.affinity:SymmetricAffinity", "latent, with mutual ties"),
    _latent("affinity", "latent.affinity:Affinity", "latent, with ties between places"),
    _types("cluster", "latent.cluster:Cluster", "affinity, by traveller type", uses_history=True),
    _types("cluster-independent", "latent.cluster:IndependentCluster", "cluster, with no history"),
    _network("lstm", "neural.lstm:Lstm", "a plain recurrent network"),
    _network("deepmove", "neural.deepmove:DeepMove", "recalls earlier trajectories"),
    _network("stgn", "neural.gated:Stgn", "gates for time and distance"),
    _network("sasrm", "neural.gated:Sasrm", "a reconstruction of SASRM"),
    _network("lstpm", "neural.lstpm:Lstpm", "long- and short-term preferences"),
    _network("mssrm-a", "neural.mssrm:MssrmA", "mssrm without attention or person"),
    _network("mssrm-u", "neural.mssrm:MssrmU", "mssrm without the person"),
    _network("mssrm", "neural.mssrm:Mssrm", "a network that reads the history", early=_EARLY_MSSRM),
    _fusion("fusion", "fusion.fusion:Fusion", "distance, places and the person's habits"),
    _personal(
        "simulator",
        "simulator.simulator:Simulator",
        "returns and new places; draws whole people",
        family="simulator",
        uses_elapsed=True,
        all_pairs=True,
        early={"max_steps": 100},
        version=2,
    ),
]
MODELS = {entry.name: entry for entry in _ENTRIES}
DEFAULT_MODEL = "affinity"  # of every page, command and function that answers for places


def unfitted(model: Model | type[Model], data: Dataset, **settings: Any) -> Model:
    """A new model of the user's class or instance. Raises InputError if `data` cannot fit it."""
    kind = model if isinstance(model, type) else type(model)
    if not issubclass(kind, Model):
        raise InputError(f"{kind.__name__} must be a subclass of mobility_core.Model.")
    if obstacle := (entry := _entry_for(kind)).obstacle(data):
        raise InputError(obstacle)
    return entry.create(**(asdict(model) if isinstance(model, Model) else {}) | settings)


def lookup(name: str) -> Entry:
    if name not in MODELS:
        raise InputError(f"No model is called '{name}'. Use one of: {', '.join(MODELS)}.")
    return MODELS[name]


def entry_of(model: Model) -> Entry:
    """A built-in model's entry, or one from what the user's own class declares."""
    return _entry_for(type(model))


def _entry_for(kind: type[Model]) -> Entry:
    where = f"{kind.__module__}:{kind.__name__}".removeprefix(f"{__package__}.")
    built_in = {entry.where: entry for entry in MODELS.values()}
    return built_in.get(where) or own_entry(kind)


def own_entry(kind: type[Model]) -> Entry:
    """The entry of a user's class. It may memorise counts, so its flows are fully protected."""
    declared = {name: getattr(kind, name, default) for name, default in _DECLARABLE.items()}
    return Entry(kind.__name__, kind, "your own model", "own", memorises=True, **declared)
