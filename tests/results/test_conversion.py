import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pytest

from leftout.arrays import Booleans, Floats, Integers
from leftout.results.io.conversion import from_json, to_json
from leftout.results.io.schema import KEYS


class Point(NamedTuple):
    at: float
    error: float | None = None


@dataclass(frozen=True)
class Inner:
    ragged: tuple[Floats, ...]
    reason: Literal["high", "low"]


@dataclass(frozen=True)
class Outer:
    inner: Inner | None
    counts: Integers
    chosen: Booleans | None
    targets: tuple[str | float, ...]
    points: dict[str, tuple[Point, ...]] = field(default_factory=dict)


@pytest.fixture(autouse=True)
def _in_the_schema(monkeypatch):
    keys = {"Point": "at error", "Inner": "ragged reason"}
    for name, own in (keys | {"Outer": "inner counts chosen targets points"}).items():
        monkeypatch.setitem(KEYS, name, own)


def through_a_file(value):
    return from_json(json.loads(json.dumps(to_json(value), allow_nan=False)), Outer)


def test_nested_fields_come_back_with_their_types_and_shapes():
    ragged = (np.array([1, np.nan, -np.inf]), np.empty((0, 3)), np.eye(3), np.arange(6.0)[None])
    points = {"a": (Point(np.float32(0.5), np.inf), Point(2.0))}
    saved = Outer(Inner(ragged, "low"), np.arange(3), np.eye(2) > 0, ("1", 1.5, 2), points)
    loaded = through_a_file(saved)
    for then, now in zip(ragged, loaded.inner.ragged, strict=True):
        np.testing.assert_array_equal(now, then, strict=True)
    np.testing.assert_array_equal(loaded.counts, saved.counts, strict=True)
    np.testing.assert_array_equal(loaded.chosen, saved.chosen, strict=True)
    assert (loaded.targets, loaded.points, loaded.inner.reason) == (saved.targets, points, "low")


def test_a_field_that_a_file_lacks_gets_its_default():
    stored = to_json(Outer(None, np.arange(2), None, (), {"a": (Point(1, 2),)}))
    del stored["points"]["a"][0]["error"]
    assert from_json(stored, Outer).points == {"a": (Point(1, None),)}
    del stored["points"]
    assert from_json(stored, Outer).points == {}
