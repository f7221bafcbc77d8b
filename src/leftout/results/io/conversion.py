"""Dataclasses, named tuples and arrays as JSON by the schema, and back by their types."""

import json
import math
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from typing import Any

import numpy as np
from cattrs import Converter
from cattrs.cols import (
    is_namedtuple,
    namedtuple_dict_structure_factory,
)

from leftout.arrays import Booleans, Floats, Integers
from leftout.inference.estimates import Rules
from leftout.results.io.earlier.rules import rules_of
from leftout.results.io.schema import KEYS

_ARRAY_TYPES = {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}


def from_json(stored: Any, annotation: Any) -> Any:
    """An absent field gets its default, and an unknown one is ignored."""
    return _converter().structure(stored, annotation)


@cache
def _converter() -> Converter:
    converter = Converter(detailed_validation=False)
    converter.register_structure_hook_factory(is_namedtuple, namedtuple_dict_structure_factory)
    converter.register_structure_hook_func(_is_array, lambda stored, _: _array_from(stored))
    converter.register_structure_hook_func(_is_label, lambda stored, _: stored)
    converter.register_structure_hook(Rules, lambda stored, _: rules_of(stored))
    return converter


def _is_array(annotation: Any) -> bool:
    return annotation in (Floats, Integers, Booleans, np.ndarray)


def _is_label(annotation: Any) -> bool:
    """Text or a number, such as a class or a horizon, which JSON itself tells apart."""
    return annotation in (str | float, str | float | None)


def to_json(value: Any) -> Any:
    """Built-in types only, with the numbers that JSON lacks spelled as `float` reads them."""
    if is_dataclass(value) or is_namedtuple(type(value)):
        return {key: to_json(getattr(value, key)) for key in KEYS[type(value).__name__].split()}
    if isinstance(value, np.ndarray):
        return stored_array(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {str(key): to_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value


def stored_array(array: np.ndarray) -> dict[str, Any]:
    """The entries row by row. A symmetric matrix keeps only its lower triangle."""
    is_symmetric = array.ndim == 2 and np.array_equal(array, array.T)
    entries = array[np.tril_indices(len(array))] if is_symmetric else array.ravel()
    values = entries.tolist() if np.isfinite(entries).all() else to_json(entries.tolist())
    return {
        "type": _ARRAY_TYPES[array.dtype.kind],
        "shape": list(array.shape),
        "lower_triangle" if is_symmetric else "values": values,
    }


def _array_from(stored: dict[str, Any]) -> np.ndarray:
    if stored["type"] not in _ARRAY_TYPES.values():
        raise ValueError("an array has an unknown type")
    if "values" in stored:
        return np.array(stored["values"], dtype=stored["type"]).reshape(stored["shape"])
    size, triangle = stored["shape"][0], np.array(stored["lower_triangle"], dtype=stored["type"])
    if len(triangle) != size * (size + 1) // 2:
        raise ValueError("a matrix does not match its shape")
    matrix = np.empty((size, size), dtype=triangle.dtype)
    rows, columns = np.tril_indices(size)
    matrix[rows, columns] = matrix[columns, rows] = triangle
    return matrix
