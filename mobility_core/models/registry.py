"""Every model, by name. A model's own module is imported only when it is created."""

from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any, Literal

from mobility_core.errors import InputError
from mobility_core.models.base import Model

Family = Literal["counts", "latent", "network"]


@dataclass(frozen=True)
class Entry:
    """What can be known of a model without importing it."""

    name: str
    where: str  # module:class, within this package
    family: Family
    summary: str
    needs: Literal["transitions", "sequences"] = "transitions"
    uses_elapsed: bool = True  # the time until the next check-in
    uses_history: bool = False  # anything of the person but the current cell
    version: int = 1  # raise it when a change alters what a fit gives, to retire cached fits

    def create(self, **settings: Any) -> Model:
        kind = resolve_name(f"{__package__}.{self.where}")
        known = [field.name for field in fields(kind)]
        if unknown := sorted(settings.keys() - known):
            raise InputError(
                f"{self.name} has no setting '{unknown[0]}'. It has: {', '.join(known) or 'none'}."
            )
        return kind(**settings)


MODELS = {
    entry.name: entry
    for entry in [
        Entry(
            "markov",
            "counts.markov:Markov",
            "counts",
            "everyone's past moves",
            uses_elapsed=False,
        ),
        Entry(
            "histogram",
            "counts.histogram:Histogram",
            "counts",
            "raw counts",
        ),
        Entry(
            "regularized-histogram",
            "counts.histogram:RegularizedHistogram",
            "counts",
            "smoothed counts",
        ),
        Entry(
            "latent",
            "latent.latent:Latent",
            "latent",
            "distance and desirability",
        ),
        Entry(
            "affinity",
            "latent.latent:Affinity",
            "latent",
            "latent, with ties between places",
        ),
        Entry(
            "cluster",
            "latent.cluster:Cluster",
            "latent",
            "affinity, with traveller types",
            needs="sequences",
            uses_history=True,
        ),
        Entry(
            "mssrm",
            "neural.mssrm:Mssrm",
            "network",
            "a network that reads the history",
            needs="sequences",
            uses_elapsed=False,
            uses_history=True,
        ),
    ]
}


def lookup(name: str) -> Entry:
    if name not in MODELS:
        raise InputError(f"No model is called '{name}'. Use one of: {', '.join(MODELS)}.")
    return MODELS[name]


def entry_of(model: Model) -> Entry:
    where = f"{type(model).__module__}:{type(model).__name__}".removeprefix(f"{__package__}.")
    return next(entry for entry in MODELS.values() if entry.where == where)
