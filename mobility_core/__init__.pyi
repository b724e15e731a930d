from . import analysis, dataset, evaluation, exports, models, progress, workspace
from .analysis import Scenario, predict, regions
from .api import (
    baseline,
    compare,
    export,
    export_forecast,
    export_regions,
    export_simulation,
    fit,
    flows_of,
    forecast,
    simulate,
)
from .checkins import CheckIns, ReadOptions, read_checkins
from .dataset import Dataset, Queries, Sequences
from .errors import InputError
from .evaluation import evaluate
from .flows.flows import Flows
from .models import DEFAULT_MODEL, MODELS, Model, load_model, save_model

__version__: str
__all__ = [
    "DEFAULT_MODEL",
    "MODELS",
    "CheckIns",
    "Dataset",
    "Flows",
    "InputError",
    "Model",
    "Queries",
    "ReadOptions",
    "Scenario",
    "Sequences",
    "analysis",
    "baseline",
    "compare",
    "dataset",
    "evaluate",
    "evaluation",
    "export",
    "export_forecast",
    "export_regions",
    "export_simulation",
    "exports",
    "fit",
    "flows_of",
    "forecast",
    "load_model",
    "models",
    "predict",
    "progress",
    "read_checkins",
    "regions",
    "save_model",
    "simulate",
    "workspace",
]
