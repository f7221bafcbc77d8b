"""How far the work has come: a bar on standard error, and the way in which work reports to it.

`Workers` sets the listener of each piece that it runs, so no learner is handed one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Listener = Callable[[float], None]
"""Takes a share of the work as done. It raises if the work has been cancelled."""

_LISTENER: ContextVar[Listener] = ContextVar("listener", default=lambda share: None)


def advance(share: float) -> None:
    """Report a share of the running step as done."""
    _LISTENER.get()(share)


def checkpoint() -> None:
    """Let work that has been cancelled end here."""
    advance(0)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


@contextmanager
def step_of(work: float) -> Iterator[None]:
    """What is reported within counts as this share of the work around it."""
    with reporting_to(part_of(_LISTENER.get(), work)):
        yield


def part_of(listener: Listener, work: float) -> Listener:
    return lambda share: listener(share * work)


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Listener]:
    """Yield a function that takes a share of the work as done."""
    console = Console(stderr=True)
    if shown is None:
        shown = console.is_terminal or console.is_jupyter
    if not shown:
        yield lambda share: None
        return
    columns = TextColumn("Training"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        yield lambda share: bar.advance(task, share)
        bar.update(task, completed=1)
