"""The content of files in earlier format versions, laid out as today's version has it."""

from typing import Any

_VECTORS = ("estimate", "plain_error", "degrees_of_freedom", "plug_in", "score", "subset_error")
_SCORE_TESTS = {
    "linear_statistic": "fixed_statistic",
    "linear_rank": "fixed_rank",
    "linear_unit": "fixed_unit",
    "learned_z": "learned_score",
    "learned_unit": "learned_unit",
}
_HOLDERS = (
    *("estimates", "annotations", "with_sets", "diagnostics"),
    *("internal", "internal_annotations", "internal_diagnostics"),
)
_SLOPE = ("term", "contrast", "estimate", "std_error")
_CURVE = ("term", "outcome_class", "values", "effects", "is_date")
_BASELINE = ("model", "predictiveness", "std_error", "difference", "difference_error")
_BIN = ("predicted", "observed", "std_error")


def upgraded(content: dict[str, Any], version: int) -> dict[str, Any]:
    """The content as today's version has it, with a note of the rules that its numbers follow."""
    return _with_rules(content if version == 3 else _as_third(content), version)


def _with_rules(stored: Any, version: int) -> Any:
    if not isinstance(stored, dict):
        return stored
    parts = {key: _with_rules(stored[key], version) for key in _HOLDERS if key in stored}
    if "plain_error" in stored:
        parts["rules"] = {"version": version, "score": (stored.get("score") or {}).get("values")}
    if "settings" in stored:
        settings = stored["settings"]
        parts["settings"] = settings | {"screened": settings.get("learner") == "screened"}
    if "warnings" in stored:
        parts["notices"] = [
            {"cause": "earlier_release", "facts": {"sentence": one}} for one in stored["warnings"]
        ]
    return stored | parts


def _as_third(content: dict[str, Any]) -> dict[str, Any]:
    settings = content["diagnostics"]["settings"]
    diagnostics = content["diagnostics"] | {
        "settings": settings | {"description": _outcome(settings)}
    }
    if effects := content.get("effects"):
        return {
            "kind": "effects",
            "slopes": _named(_SLOPE, effects["slopes"]),
            "curves": _named(_CURVE, effects["curves"]),
            "degrees_of_freedom": effects["degrees_of_freedom"],
            "diagnostics": diagnostics,
        }
    checks = content.get("appraisal")
    return {
        "kind": "importance",
        "estimates": _estimates(content["estimates"]),
        "diagnostics": diagnostics,
        "appraisal": checks and _model_checks(checks),
    }


def _estimates(stored: dict[str, Any]) -> dict[str, Any]:
    rows = len(stored["terms"]) * (1 + len(stored["subgroups"]))
    if [len(row) for row in stored["covariance"]] != list(range(1, rows + 1)):
        raise ValueError("its covariance does not match its terms")
    parents = stored.get("parents")
    if parents and not len(parents) == len(stored["columns"]) == len(stored["terms"]):
        raise ValueError("its tree does not match its terms")

    def vector(name: str, values: list[Any] | None) -> dict[str, Any] | None:
        if values is None:
            return None
        if len(values) != rows:
            raise ValueError(f"its {name} does not match its terms")
        return {"type": "float64", "shape": [rows], "values": values}

    triangle = [entry for row in stored["covariance"] for entry in row]
    changed: dict[str, Any] = {name: vector(name, stored.get(name)) for name in _VECTORS}
    changed["covariance"] = {"type": "float64", "shape": [rows, rows], "lower_triangle": triangle}
    if evidence := stored.get("evidence"):
        changed["evidence"] = {name: vector(name, values) for name, values in evidence.items()}
    if directions := stored.get("directions"):
        tests = {name: vector(then, directions[then]) for name, then in _SCORE_TESTS.items()}
        changed["score_tests"] = tests | {"linear_share": 0.7}
        changed["quadratic"] = all(directions["quadratic"])
    return stored | changed


def _outcome(settings: dict[str, Any]) -> dict[str, Any]:
    kind, classes = settings.get("outcome_type") or "continuous", settings.get("classes") or []
    description = {
        "name": settings.get("outcome") or "the outcome",
        "type": kind,
        "classes": classes,
        "event": classes[1] if kind == "binary" else None,
        "events": settings.get("events"),
        "exposure": settings.get("exposure"),
    }
    if not (last := settings.get("survival")):
        return description
    counts = last | {"events": settings.get("events") or 0}
    return description | {
        "event": last["cause"],
        "event_column": last["event"],
        "follow_up": [counts],
    }


def _model_checks(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {
        "rivals": _named(_BASELINE, stored["rivals"]),
        "calibration": _named(_BIN, stored["calibration"]),
        "curves": _named(_CURVE, stored["curves"]),
    }


def _named(fields: tuple[str, ...], rows: list[list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(fields, row, strict=True)) for row in rows]
