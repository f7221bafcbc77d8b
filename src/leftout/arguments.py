"""How a message names an argument: as the user of Python, R or the command line would type it."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_FLAGS = {
    "groups": "group",
    "normal_ranges": "normal-range",
    "random_state": "seed",
    "thresholds": "risk-threshold",
}
_ON_THE_COMMAND_LINE: list[bool] = []
"""Not a context variable, since errors are also raised on the threads that fit."""


@contextmanager
def on_the_command_line() -> Iterator[None]:
    _ON_THE_COMMAND_LINE.append(True)
    try:
        yield
    finally:
        _ON_THE_COMMAND_LINE.pop()


def is_on_the_command_line() -> bool:
    return bool(_ON_THE_COMMAND_LINE)


def is_called_from_r() -> bool:
    return "rpytools" in sys.modules


def argument(name: str, value: str | float | None = None) -> str:
    """Such as `drop=`, `clusters='id'` or `order=False`, in the user's own language."""
    if is_on_the_command_line():
        return _flag(name, value)
    if not is_called_from_r():
        return f"`{name}={'' if value is None else repr(value)}`"
    if value is None:
        return f"`{name} =`"
    return f"`{name} = {str(value).upper() if isinstance(value, bool) else repr(value)}`"


def _flag(name: str, value: str | float | None) -> str:
    if value is False:
        return "--independent"
    flag = f"--{_FLAGS.get(name, name.replace('_', '-'))}"
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
