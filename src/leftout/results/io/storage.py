"""The saved file: versioned JSON, laid out by `schema.py`."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from leftout.arguments import argument, is_on_the_command_line
from leftout.errors import InputError
from leftout.results.io import paper
from leftout.results.io.conversion import from_json, to_json
from leftout.results.io.earlier.layouts import upgraded
from leftout.results.io.files import PathLike, begins_with, check_writable, write_atomically
from leftout.results.io.schema import KINDS, VERSION


class Format(NamedTuple):
    name: str
    version: int
    """The latest."""


ANSWER, MODEL = Format("leftout-result", VERSION), Format("leftout-model", 1)
Reader = Callable[[dict[str, Any], int, dict[str, Any]], Any]
"""Is given what a file holds inside its envelope, its version, and the whole document."""

_ENVELOPE = ("format", "version", "sha256")
_OTHER_WRITERS = {
    **dict.fromkeys(paper.SUFFIXES, "export(path)"),
    **dict.fromkeys((".html", ".htm"), "report(path)"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "table().to_csv(path)"),
    **dict.fromkeys((".png", ".svg", ".pdf", ".jpg"), "plot().figure.savefig(path)"),
    **dict.fromkeys((".xls", ".doc", ".rtf"), "export(path), with .xlsx or .docx"),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle.dump"),
    ".parquet": "table().to_parquet(path)",
}


def check_saved_name(path: PathLike, *, is_an_answer: bool = False) -> None:
    if (suffix := Path(path).suffix.lower()) in _OTHER_WRITERS:
        instead = f" For that, use {_OTHER_WRITERS[suffix]}." * is_an_answer
        raise InputError(
            f"save writes leftout's own format, which is not a {suffix} file.{instead} To save, "
            "end the name in .leftout."
        )


def write_answer(answer: Any, path: PathLike) -> None:
    """What came from an earlier version is written as it was, so that its release can read it."""
    check_saved_name(path, is_an_answer=True)
    if answer._earlier_document is not None:
        _write(ANSWER, answer._earlier_document, path)
        return
    (kind,) = (kind for kind, one in KINDS.items() if one.name == type(answer).__name__)
    content = {key: to_json(getattr(answer, f"_{key}")) for key in KINDS[kind].keys.split()}
    write_document(ANSWER, {"kind": kind} | content, path)


def write_document(kind: Format, content: dict[str, Any], path: PathLike) -> None:
    envelope = {"format": kind.name, "version": kind.version, "sha256": _checksum(content)}
    _write(kind, envelope | content, path)


def check_document(kind: Format, path: PathLike) -> None:
    """A model and an answer share their ending, and neither replaces the other."""

    def is_replaced(file: Path) -> bool:
        found = [
            one
            for one in (ANSWER, MODEL)
            if begins_with(file, f'{{"format": "{one.name}"'.encode())
        ]
        return found == [kind] or (not found and file.suffix.lower() == ".leftout")

    check_writable(path, is_replaced)


def _write(kind: Format, document: dict[str, Any], path: PathLike) -> None:
    check_document(kind, path)
    write_atomically(path, (json.dumps(document, allow_nan=False) + "\n").encode())


def read_answer(path: PathLike) -> Any:
    return read_document(path, {ANSWER: answer_in})


def read_document(path: PathLike, readers: Mapping[Format, Reader]) -> Any:
    name = repr(os.fspath(path))
    document = _parsed(path, name)
    kind = next((one for one in readers if one.name == document.get("format")), None)
    if kind is None and document.get("format") == MODEL.name:
        raise InputError(f"{name} holds a model, which predicts new rows, and no result.")
    if kind is None:
        raise InputError(
            f"{name} is not a saved leftout result. "
            f"{argument('output', 'NAME.leftout') if is_on_the_command_line() else 'save'} writes "
            "one; a table exported as JSON cannot be loaded."
        )
    version = document.get("version", 0)
    if isinstance(version, int) and version > kind.version:
        raise InputError(
            f"{name} was saved by a newer leftout, in format version {version}; this one reads "
            f"up to version {kind.version}. Upgrade leftout to open it."
        )
    try:
        if version not in range(1, kind.version + 1):
            raise ValueError("it has no valid format version")
        content = {key: value for key, value in document.items() if key not in _ENVELOPE}
        return readers[kind](content, version, document)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        reason = f"the entry {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{name} is damaged: {reason}. Use another copy, or run the analysis again."
        ) from error


def answer_in(stored: dict[str, Any], version: int, document: dict[str, Any]) -> Any:
    content = stored if version == VERSION else upgraded(stored, version)
    require_checksum(stored, document)
    if (kind := KINDS.get(content["kind"])) is None:
        raise ValueError("it holds an unknown kind of answer")
    answer_class = getattr(import_module(f"leftout.results.{kind.module}"), kind.name)
    types, keys = get_type_hints(answer_class.__init__), kind.keys.split()
    arguments = {key: from_json(content[key], types[key]) for key in keys if key in content}
    answer = answer_class(**arguments)
    if version < VERSION:
        answer._earlier_document = document
    return answer


def require_checksum(content: dict[str, Any], document: dict[str, Any]) -> None:
    if document["sha256"] != _checksum(content):
        raise ValueError("its content does not match its checksum")


def _parsed(path: PathLike, name: str) -> dict[str, Any]:
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is damaged, or is not a saved leftout result: it is not complete JSON."
        ) from error
    return document if isinstance(document, dict) else {}


def _checksum(content: dict[str, Any]) -> str:
    """Taken over the values, so that it survives a change of indentation or line endings."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
