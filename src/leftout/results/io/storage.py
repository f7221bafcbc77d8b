"""The saved file: versioned JSON, laid out by `schema.py`."""

import hashlib
import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from leftout.arguments import argument, is_on_the_command_line
from leftout.errors import InputError
from leftout.results.io.conversion import from_json, to_json
from leftout.results.io.earlier.layouts import upgraded
from leftout.results.io.files import PathLike, begins_with, check_writable, write_atomically
from leftout.results.io.schema import KINDS, VERSION

FORMAT = "leftout-result"
_ENVELOPE = ("format", "version", "sha256")


def write_answer(answer: Any, path: PathLike) -> None:
    """What came from an earlier version is written as it was, so that its release can read it."""
    document = answer._earlier_document
    if document is None:
        (kind,) = (kind for kind, one in KINDS.items() if one.name == type(answer).__name__)
        keys = KINDS[kind].keys.split()
        content = {"kind": kind} | {key: to_json(getattr(answer, f"_{key}")) for key in keys}
        document = {"format": FORMAT, "version": VERSION, "sha256": _checksum(content), **content}
    check_writable(path, _is_saved_answer)
    write_atomically(path, (json.dumps(document, allow_nan=False) + "\n").encode())


def _is_saved_answer(path: Path) -> bool:
    return path.suffix.lower() == ".leftout" or begins_with(
        path, f'{{"format": "{FORMAT}"'.encode()
    )


def read_answer(path: PathLike) -> Any:
    name = repr(os.fspath(path))
    document = _read_document(path, name)
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{name} was saved by a newer leftout, in format version {version}; this one reads "
            f"up to version {VERSION}. Upgrade leftout to open it."
        )
    try:
        return _answer_in(document)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        reason = f"the entry {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{name} is damaged: {reason}. Use another copy, or run the analysis again."
        ) from error


def _answer_in(document: dict[str, Any]) -> Any:
    version = document.get("version", 0)
    if version not in range(1, VERSION + 1):
        raise ValueError("it has no valid format version")
    stored = {key: value for key, value in document.items() if key not in _ENVELOPE}
    content = stored if version == VERSION else upgraded(stored, version)
    if document["sha256"] != _checksum(stored):
        raise ValueError("its content does not match its checksum")
    if (kind := KINDS.get(content["kind"])) is None:
        raise ValueError("it holds an unknown kind of answer")
    answer_class = getattr(import_module(f"leftout.results.{kind.module}"), kind.name)
    types, keys = get_type_hints(answer_class.__init__), kind.keys.split()
    arguments = {key: from_json(content[key], types[key]) for key in keys if key in content}
    answer = answer_class(**arguments)
    if version < VERSION:
        answer._earlier_document = document
    return answer


def _read_document(path: PathLike, name: str) -> dict[str, Any]:
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is damaged, or is not a saved leftout result: it is not complete JSON."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(
            f"{name} is not a saved leftout result. "
            f"{argument('output', 'NAME.leftout') if is_on_the_command_line() else 'save'} writes "
            "one; a table exported as JSON cannot be loaded."
        )
    return document


def _checksum(content: dict[str, Any]) -> str:
    """Taken over the values, so that it survives a change of indentation or line endings."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
