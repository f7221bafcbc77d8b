"""What the file of a model holds, key by key. docs/saved-format.md says how it is laid out.

A file can ask for the types that are listed here, and for no others. Renaming a type or a key, or
changing what one means, takes a new version of the format and a migration.
"""

import base64
import math
import zlib
from enum import Enum
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from leftout.questions.trained import Internal
from leftout.results.io.conversion import from_json, to_json

_OUTCOME = "name type values classes"
_TYPES = {
    "model": (
        "questions.models.Portable",
        "outline absent offset seed folds groups internals cox_model columns digest",
    ),
    # How new rows are read.
    "outline": (
        "data.outline.Outline",
        "columns readers encoder outcome holds_text candidates is_array baselines readings uses "
        "design_columns declared is_declared_independent",
    ),
    "column": ("data.columns.column.Column", "name values levels normal_range"),
    "reading": ("data.sample.ColumnReading", "name role missing note change"),
    "number reader": ("data.columns.rereading.NumberReader", "dates codes is_real"),
    "level reader": ("data.columns.rereading.LevelReader", "levels pooled"),
    "date format": ("data.columns.spellings.DateFormat", "kind first earliest_year"),
    "baseline columns": ("data.columns.baselines.BaselineColumns", "subject names"),
    "encoder": ("data.columns.encoding.Encoder", "inputs centre scale normal_range"),
    "input": ("data.columns.encoding._Input", "owner role level knots"),
    "input kind": ("data.columns.encoding.InputKind", "value"),
    "distributions": ("inference.shift.Distributions", "columns degrees_of_freedom"),
    "moments": ("inference.shift.Moments", "statistic level mean variance variance_of_mean"),
    "number": ("data.outcomes.outcome.Outcome", _OUTCOME),
    "count": ("data.outcomes.outcome.Count", f"{_OUTCOME} exposure exposure_name"),
    "classes": ("data.outcomes.classes.Classes", _OUTCOME),
    "two classes": ("data.outcomes.classes.TwoClasses", f"{_OUTCOME} positive"),
    "ordered classes": ("data.outcomes.classes.OrderedClasses", _OUTCOME),
    "time to an event": (
        "data.outcomes.censored.TimeToEvent",
        f"{_OUTCOME} follow_up endings event_column cause_code censored_codes time_unit "
        "start_column landmarks",
    ),
    "effect": (
        "data.outcomes.treatment.Effect",
        f"{_OUTCOME} response is_treated probability treatment",
    ),
    "treatment": (
        "data.outcomes.description.TreatmentDescription",
        "column treated control treated_rows response probability probability_column",
    ),
    "follow-up": ("data.outcomes.follow_up.FollowUp", "time causes horizons target cause"),
    # How they are predicted.
    "link": ("data.outcomes.links.Link", "value"),
    "reduced": ("learners.corrections.Reduced", "rough masks reductions"),
    "rescaled": ("learners.corrections.Rescaled", "model centre scale highest"),
    "reduction": ("learners.corrections.Reduction", "link parts"),
    "correction": (
        "learners.corrections.Correction",
        "intercept own_limits own_slopes terms term_slopes inputs input_slopes tree_inputs trees",
    ),
    "risks": ("learners.risks.Risks", "hazards causes cause edges worth without_event"),
    "hazard": ("learners.hazards.Hazard", "baseline shared periods"),
    "log-linear": ("learners.cox.LogLinear", "intercept slopes"),
    "average": ("learners.stack.Average", "base_learners weights"),
    "on inputs": ("learners.fitted.OnInputs", "model inputs"),
    "additive": ("learners.additive.Additive", "outputs link all_lines"),
    "sum of terms": ("learners.additive._Output", "intercept terms slopes found"),
    "standardised": ("regression.basis.Standardised", "terms centre scale limits input_limits"),
    "terms": ("regression.terms.Terms", "shape input knot"),
    "ridge": ("learners.linear.CalibratedRidge", "index calibration"),
    "lines": ("learners.linear.Lines", "hidden slopes centre"),
    "elastic net": ("learners.linear.ElasticNet", "used centre slopes largest_value calibration"),
    "calibration": ("learners.linear._Calibration", "link intercept gain"),
    "trees": ("learners.trees.Trees", "outputs start link"),
    "leaves": ("learners.leaves.Leaves", "input threshold missing_left children value weight"),
    "networks": (
        "learners.network.fitting.Network",
        "kept inputs networks ensemble_weights batch_size centre scale",
    ),
    "network": (
        "learners.network.training.Candidate",
        "architecture weights penalty learning_rate steps",
    ),
    "architecture": (
        "learners.network.model.Architecture",
        "n_inputs hidden_layers n_outputs activation link loss direct",
    ),
    "weights": ("learners.network.model.Weights", "layers biases outputs direct intercept"),
    "penalty": (
        "settings.network.Penalty",
        "ridge output_ridge mask_ridge direct_ridge input_sparsity weight_sparsity direct_sparsity",
    ),
    "network inputs": (
        "learners.network.inputs.Inputs",
        "fill owner normal_range flagged limits linear_fill n_draws width",
    ),
    "linear fill": ("learners.network.fills.LinearFill", "precision"),
}
_NAMES = {f"leftout.{path}": name for name, (path, _) in _TYPES.items()}
_ARRAY_TYPES = ("|b1", "<i4", "<i8", "<f4", "<f8")


def stored(value: Any) -> Any:
    """As JSON, in which every object says its `is`."""
    if isinstance(value, Internal):
        return {"is": "internal", "value": to_json(value)}
    if name := _NAMES.get(f"{type(value).__module__}.{type(value).__name__}"):
        return {"is": name} | {key: stored(getattr(value, key)) for key in _TYPES[name][1].split()}
    if isinstance(value, np.ndarray):
        array = value.astype(value.dtype.newbyteorder("<"), order="C")
        content = base64.b64encode(zlib.compress(array.tobytes())).decode()
        return {
            "is": "array",
            "type": array.dtype.str,
            "shape": list(array.shape),
            "bytes": content,
        }
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list):
        return list(map(stored, value))
    if type(value) in (tuple, dict):
        entries = [list(one) for one in value.items()] if isinstance(value, dict) else list(value)
        return {"is": type(value).__name__, "entries": stored(entries)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"is": "float", "value": str(value)}
    if value is None or (isinstance(value, str | int | float) and not isinstance(value, Enum)):
        return value
    raise TypeError(f"The format of a model has no place for a {type(value).__name__}.")


def restored(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(restored, value))
    if not isinstance(value, dict):
        return value
    match name := value["is"]:
        case "internal":
            return from_json(value["value"], Internal)
        case "array":
            return _array_from(value)
        case "tuple":
            return tuple(restored(value["entries"]))
        case "dict":
            return dict(restored(value["entries"]))
        case "float":
            return float(value["value"])
    if name not in _TYPES:
        raise ValueError("it holds a part of an unknown type")
    return _class_of(name)(**{key: restored(value[key]) for key in _TYPES[name][1].split()})


def _array_from(value: dict[str, Any]) -> np.ndarray:
    if value["type"] not in _ARRAY_TYPES:
        raise ValueError("an array has an unknown type")
    size = math.prod(value["shape"]) * np.dtype(value["type"]).itemsize
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(value["bytes"]), size + 1)
    except zlib.error as error:
        raise ValueError("an array cannot be unpacked") from error
    return np.frombuffer(content, value["type"]).reshape(value["shape"]).copy()


@cache
def _class_of(name: str) -> Any:
    """Imported only now, so that a model without a network never waits for JAX."""
    module, _, own = _TYPES[name][0].rpartition(".")
    return getattr(import_module(f"leftout.{module}"), own)
