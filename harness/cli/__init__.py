"""The `twinrun` command. Each command imports what it needs when it runs, so that --help is quick."""

from __future__ import annotations

import sys

import click

from ..support.errors import InputError
from .call import call
from .diff import diff, merge, mutate
from .header import header
from .inspect import list_cases, record, show
from .start import init, new


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="twinrun")
def twinrun() -> None:
    """Check that a ported routine does exactly what the shipped machine code does.

    Exit status: 0 all equal, 1 a mismatch, 2 bad input, 3 inconclusive.
    """


for _command in (init, new, list_cases, diff, show, record, call, mutate, merge, header):
    twinrun.add_command(_command)


def main() -> None:
    from ..report.words import tame

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(twinrun.main(prog_name="twinrun", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
    except (click.ClickException, InputError, OSError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"twinrun: {tame(' '.join(message.splitlines()))}", err=True)
    except click.Abort:
        sys.exit(130)
    sys.exit(2)
