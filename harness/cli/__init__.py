"""The `twinrun` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import io
import sys
import traceback

import click

from ..report.words import error_line
from ..run.outcome import BAD_INPUT, INTERRUPTED
from ..support.errors import InputError
from ..support.resources import memory_is_short, out_of_memory_message
from .call import call
from .diff import diff, mutate
from .header import header, layouts
from .listing import list_cases
from .merge import merge
from .record import record
from .show import show
from .start import init, new
from .status import status
from .sweep import sweep


@click.group(
    commands=[sweep, init, new, list_cases, status, diff, show, record, call, mutate, merge, header, layouts],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="twinrun")
def twinrun() -> None:
    """Check that a ported routine does exactly what the shipped machine code does.

    Exit status: 0 all equal, 1 a mismatch, 2 bad input, 3 inconclusive.
    """


def run(arguments: list[str]) -> int:
    """Run the command with these arguments, and return its exit status. Bad input gets one line, and no traceback."""
    try:
        exit_status: int = twinrun.main(arguments, prog_name="twinrun", standalone_mode=False)
        return exit_status
    except click.Abort:
        return INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        message = error.format_message()
    except click.ClickException as error:
        message = error_line(error.format_message())
    except (InputError, OSError) as error:
        message = error_line(str(error))
    except Exception as error:
        # Left to Python, this would end with status 1, which says that a port is wrong.
        if isinstance(error, MemoryError) or memory_is_short():
            message = error_line(out_of_memory_message())
        else:
            message = traceback.format_exc() + error_line("this is a fault in Twinrun itself, so there is no verdict")
    click.echo(message, err=True)
    return BAD_INPUT


def main() -> None:
    """Serve as the entry point of the `twinrun` program."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a game's names may not fit the terminal's encoding
    sys.exit(run(sys.argv[1:]))
