import hashlib
import json
import sys
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leftout
from leftout import InputError, load
from leftout.results.io.schema import KEYS

VERSION_1 = Path(__file__).with_name("version-1.leftout")


@given(names=st.lists(st.text(), min_size=4, max_size=4, unique=True), seed=st.integers(0, 1000))
def test_a_round_trip_is_exact(make_current, tmp_path_factory, names, seed):
    generator = np.random.default_rng(seed)
    result = make_current(
        dict(zip(names, generator.normal(0, 0.1, (2, 3)), strict=False)),
        error=10.0 ** generator.uniform(-9, 0, 6),
        subgroups=tuple(names[2:]),
        z=[*generator.normal(size=5), -np.inf] if seed % 2 else None,
        plug_in=generator.random(6) if seed % 3 else None,
    )
    path = tmp_path_factory.getbasetemp() / "round-trip.leftout"
    result.save(path)
    loaded = load(path)
    assert loaded.diagnostics == result.diagnostics
    for view in (
        lambda each: each.table(level=0.8),
        lambda each: each.table(interval="plain"),
        lambda each: each.compare(*names[:2]),
        lambda each: each.compare_subgroups(),
    ):
        pd.testing.assert_frame_equal(view(loaded), view(result), check_exact=True)


def test_the_file_is_strict_json_even_with_numpy_settings(make_current, tmp_path):
    result = make_current({"a": 0.1, "b": 0}, z=[2, -np.inf], settings={"folds": np.int64(3)})
    result.save(tmp_path / "a.leftout")
    document = json.loads((tmp_path / "a.leftout").read_text(), parse_constant=pytest.fail)
    assert document["estimates"]["score_tests"]["learned_z"]["values"] == [2, "-Infinity"]
    assert document["diagnostics"]["settings"]["folds"] == 3


def test_a_file_of_version_1_loads_and_is_written_back_as_it_was(tmp_path):
    result = load(VERSION_1)
    table = result.table()
    assert table["estimate"].tolist() == [0.12, -0.004, 0.2, 0.01, 0.05, 0.0]
    assert table["std_error"].tolist() == pytest.approx([0.02] * 6)
    assert result.compare("blood", "年齢")["std_error"][0] == pytest.approx(0.0006**0.5)
    assert result.diagnostics.warnings == ("There are few events.",)
    result.save(tmp_path / "again.leftout")
    assert json.loads((tmp_path / "again.leftout").read_text()) == json.loads(VERSION_1.read_text())


def test_reformatting_is_no_damage(tmp_path):
    text = json.dumps(json.loads(VERSION_1.read_text()), indent=4, ensure_ascii=False)
    (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(tmp_path / "a").table().equals(load(VERSION_1).table())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved[:300], "not complete JSON"),
        (lambda saved: b"", "not complete JSON"),
        (lambda saved: b"\x80\x04\x95 a pickle", "not complete JSON"),
        (lambda saved: b"[" * 100_000, "not complete JSON"),
        (lambda saved: b'[{"term": "a"}]', "not a saved leftout result"),
        (lambda saved: saved.replace(b"0.12", b"0.13"), "checksum"),
        (lambda saved: saved.replace(b'"estimates"', b'"other"'), "'estimates' is missing"),
        (lambda saved: saved.replace(b'"version": 1', b'"version": 99'), "newer.*Upgrade"),
        (lambda saved: saved.replace(b'"version": 1', b'"version": "x"'), "format version"),
    ],
)
def test_an_unusable_file_gets_a_clear_error(tmp_path, change, message):
    (tmp_path / "bad.leftout").write_bytes(change(VERSION_1.read_bytes()))
    with pytest.raises(InputError, match=rf"bad\.leftout.*{message}"):
        load(tmp_path / "bad.leftout")


@pytest.mark.parametrize("entry", ["estimate", "covariance", "score"])
def test_another_programs_file_is_checked_beyond_its_checksum(tmp_path, entry):
    document = json.loads(VERSION_1.read_text())
    document["estimates"][entry].pop()
    content = {part: document[part] for part in ("diagnostics", "estimates")}
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    document["sha256"] = hashlib.sha256(canonical.encode()).hexdigest()
    (tmp_path / "a").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"{entry} does not match its terms"):
        load(tmp_path / "a")


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load(tmp_path / "absent.leftout")


def test_a_file_of_version_1_takes_a_threshold_and_says_what_it_lacks():
    result = load(VERSION_1)
    assert result.table(threshold=0.12).p_value[0] == pytest.approx(0.5)
    with pytest.raises(InputError, match="Run the analysis again"):
        result.predictiveness()


def test_the_schema_lists_every_field_of_what_is_saved():
    """A field that is added to a class, and not to the schema, would be lost without a word."""
    for package in walk_packages(leftout.__path__, "leftout."):
        if package.name.split(".")[1] in ("results", "inference"):
            import_module(package.name)
    modules = [module for name, module in sys.modules.items() if name.startswith("leftout.")]
    fields = {
        name: set(getattr(value, "_fields", None) or value.__dataclass_fields__)
        for module in modules
        for name, value in vars(module).items()
        if name in KEYS and (is_dataclass(value) or hasattr(value, "_fields"))
    }
    unsaved = {name: fields[name] - set(keys.split()) for name, keys in KEYS.items()}
    unsaved = {name: own - {"_shared"} for name, own in unsaved.items() if own - {"_shared"}}
    assert unsaved == {"Estimates": {"rules"}}
