"""The entry point: run a command, and turn each way of ending into an exit status."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError

from leftout.arguments import on_the_command_line
from leftout.cli import interrupts, terminal
from leftout.cli.commands import app
from leftout.errors import InputError, TrainingError

_FAILED, _BAD_INPUT, _BROKEN_PIPE = 1, 2, 141


def main() -> NoReturn:
    terminal.escape_unencodable()
    # Imports make a million objects that stay, and the collector would keep going through them.
    gc.set_threshold(200_000, 20, 100)
    with interrupts.exit_at_once():
        try:
            status = execute(sys.argv[1:])
        except BrokenPipeError:
            # As after `| head`. A normal exit would flush the closed pipe, and complain.
            os._exit(_BROKEN_PIPE)
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    try:
        with on_the_command_line():
            app(arguments, print_error=False, exit_on_error=False, result_action="return_value")
    except CycloptsError as error:
        terminal.tell(f"Error: {error}", "`leftout COMMAND --help` lists the options.")
        return _BAD_INPUT
    except InputError as error:
        terminal.tell(f"Error: {error}")
        return _BAD_INPUT
    except TrainingError as error:
        terminal.tell(f"Error: {error}")
        return _FAILED
    except MemoryError:
        terminal.tell("Error: Out of memory. Use fewer rows, columns or --jobs.")
        return _FAILED
    return 0
