"""Writing files so that a failure or Ctrl-C leaves any earlier file whole."""

import os
import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from secrets import token_hex
from typing import TypeAlias

from leftout.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike, is_same_kind: Callable[[Path], bool] | None = None) -> None:
    """Refuse a path that cannot be written, without touching what is there.

    A file of another kind than is to be written may be the user's data, and is never replaced.
    """
    target = _resolved(path)
    try:
        if target.is_dir():
            raise _refusal(path, "it is a folder. Add a file name")
        if not target.parent.is_dir():
            raise _refusal(path, f"the folder {str(target.parent)!r} does not exist. Create it")
        if target.exists() and not target.is_file():
            raise _refusal(path, "it is not an ordinary file. Choose another path")
        if target.exists() and not os.access(target, os.W_OK):
            raise _refusal(path, "the file is read-only. Choose another path")
        if is_same_kind and target.exists() and target.stat().st_size and not is_same_kind(target):
            raise _refusal(path, "it holds something else, perhaps data. Choose another path")
        # Permission bits do not tell of a read-only mount or an access list; only trying does.
        draft = _draft_beside(target)
        draft.touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise _refusal(path, f"{error.strerror}. Choose another path") from error


def begins_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)).lower() == start


def checked_suffix(path: PathLike, choices: Collection[str]) -> str:
    """The path's suffix in lower case, which must be one of the choices."""
    suffix = Path(path).suffix.lower()
    if suffix not in choices:
        raise _refusal(path, f"its name must end in {' or '.join(choices)}")
    return suffix


def write_atomically(path: PathLike, content: bytes) -> None:
    """Put `content` at `path` completely, or not at all."""
    check_writable(path)
    target = _resolved(path)
    draft = _draft_beside(target)
    try:
        with draft.open("xb") as file:
            # Before there is content, which may be for the owner's eyes only.
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise _refusal(path, str(error.strerror)) from error
    finally:
        draft.unlink(missing_ok=True)


def _draft_beside(target: Path) -> Path:
    """A new name in the same folder, since renaming is atomic only within one file system.

    What `tempfile` makes is private to its owner, and on Windows it takes a refusal for a clash
    of names, and tries again without end.
    """
    return target.with_name(f".leftout-{token_hex(8)}")


def _resolved(path: PathLike) -> Path:
    """The file behind any link, so that the link is kept."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def _refusal(path: PathLike, reason: str) -> InputError:
    return InputError(f"Cannot write {os.fspath(path)!r}: {reason}.")
