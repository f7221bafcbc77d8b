import jax
import numpy as np
import pytest

from leftout.learners.network import programs


def doubled(architecture, values):
    return 2 * values


@pytest.fixture
def compiles(monkeypatch, tmp_path):
    """Calls a program as a new process would, and tells whether it had to be compiled."""
    monkeypatch.setattr(programs, "_folder", lambda: tmp_path / "cache" / "programs")
    traced, jit = [], jax.jit
    monkeypatch.setattr(jax, "jit", lambda function: traced.append(1) or jit(function))

    def call(size=3):
        traced.clear()
        monkeypatch.setattr(programs, "_slot", lambda *key: [])
        assert programs.call(doubled, (), np.ones(size, "f4")).tolist() == [2] * size
        return bool(traced)

    return call


def test_a_program_is_compiled_once_for_each_shape(compiles):
    assert [compiles(), compiles(), compiles(4), compiles()] == [True, False, True, False]


def test_a_damaged_program_is_replaced(compiles):
    compiles()
    (path,) = programs._folder().iterdir()
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert [compiles(), compiles()] == [True, False]


def test_a_cache_that_cannot_be_written_does_no_harm(compiles, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert [compiles(), compiles()] == [True, True]
