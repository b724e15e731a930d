"""Models of human travel, fitted from check-ins: who was where, and when."""

from mobility_core import analysis
from mobility_core.analysis import Scenario, predict, regions
from mobility_core.api import (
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
from mobility_core.checkins import CheckIns, ReadOptions, read_checkins
from mobility_core.dataset import Dataset, Queries, Sequences
from mobility_core.errors import InputError
from mobility_core.evaluation import evaluate
from mobility_core.flows.flows import Flows
from mobility_core.models import DEFAULT_MODEL, MODELS, Model, load_model, save_model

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
    "evaluate",
    "export",
    "export_forecast",
    "export_regions",
    "export_simulation",
    "fit",
    "flows_of",
    "forecast",
    "load_model",
    "predict",
    "read_checkins",
    "regions",
    "save_model",
    "simulate",
]
