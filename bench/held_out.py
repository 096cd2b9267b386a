"""Measures Twinrun's verdicts on the right and wrong ports of tests/held_out/.

Run it as `python -m bench.held_out [--machine M]...`. Every check has Twinrun's default settings.
"""

import os
from dataclasses import dataclass
from statistics import median

import click

from harness.testing import check
from tests.held_out.catalogue import ENTRIES, WRONG_PORTS
from tests.held_out.entry import MACHINES, Entry, Port


@dataclass(frozen=True)
class Checked:
    """What one check of one port came to."""

    port: str
    routine: str
    verdict: str
    proved: bool
    seconds: float


def cpu_seconds() -> float:
    """Return the CPU time of this process, and of its children that have ended."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def check_port(entry: Entry, port: Port, machine: str) -> Checked:
    """Check one port of a routine on a machine, and time that."""
    start = cpu_seconds()
    result = check(entry.case(machine, port))
    seconds = cpu_seconds() - start
    return Checked(port.__name__, entry.name, result["verdict"], result.get("proved") is True, seconds)


def having(verdict: str, checks: list[Checked]) -> list[Checked]:
    """Return the checks that came to a verdict."""
    return [checked for checked in checks if checked.verdict == verdict]


def print_names(label: str, checks: list[Checked]) -> None:
    """Print how many checks there are, and their ports."""
    line = f"    {label}: {len(checks)}"
    if checks:
        line += f" ({', '.join(checked.port for checked in checks)})"
    click.echo(line)


def print_seconds(checks: list[Checked]) -> None:
    """Print the median and the worst time of a check."""
    worst = max(checks, key=lambda checked: checked.seconds)
    middle = median(checked.seconds for checked in checks)
    click.echo(f"    CPU seconds for each: median {middle:.2f}, worst {worst.seconds:.2f} ({worst.port})")


def print_right(right: list[Checked]) -> None:
    """Print how the right ports fared."""
    click.echo(f"  Right ports that are equal: {len(having('equal', right))} of {len(right)}")
    print_names("mismatch", having("mismatch", right))
    print_names("inconclusive", having("inconclusive", right))
    print_names("proved", [checked for checked in right if checked.proved])
    print_seconds(right)


def print_wrong(wrong: list[Checked], right: list[Checked]) -> None:
    """Print how the wrong ports fared."""
    missed = having("equal", wrong)
    doubted = having("inconclusive", wrong)
    click.echo(f"  Wrong ports stopped: {len(wrong) - len(missed)} of {len(wrong)}")
    click.echo(f"    mismatch: {len(having('mismatch', wrong))}")
    print_names("inconclusive", doubted)
    # Such a port is stopped, but its verdict does not tell it from the right one.
    always_doubted = {checked.routine for checked in having("inconclusive", right)}
    print_names("inconclusive, as the right port is", [each for each in doubted if each.routine in always_doubted])
    print_names("equal", missed)
    print_names("falsely proved", [checked for checked in wrong if checked.proved])
    print_seconds(wrong)


@click.command()
@click.option("--machine", "machines", type=click.Choice(MACHINES), multiple=True, help="The default is all of them.")
def main(machines: tuple[str, ...]) -> None:
    """Check every right and wrong port of the held-out set, and count the verdicts for each machine."""
    for machine in machines or MACHINES:
        click.echo(machine)
        entries = {name: entry for name, entry in ENTRIES.items() if entry.runs_on(machine)}
        if left_out := [name for name in ENTRIES if name not in entries]:
            click.echo(f"  Left out, as their ports have IEEE floats: {', '.join(left_out)}")
        right = [check_port(entry, entry.right, machine) for entry in entries.values()]
        print_right(right)
        wrong = [
            check_port(entries[mistake.right.__name__], mistake.port, machine)
            for mistake in WRONG_PORTS
            if mistake.right.__name__ in entries
        ]
        print_wrong(wrong, right)


if __name__ == "__main__":
    main()
