"""Runs a script on Bitwuzla. Nothing else knows which solver that is."""

from collections.abc import Callable

from ..term import Term
from .answers import IMPOSSIBLE, UNKNOWN, Answer, Meter, Status
from .smtlib import Script

START_TICKS = 1500
GATES_PER_TICK = 5

# Bitwuzla asks whether to stop at fixed steps of its search, so the number of those polls measures its work.
# It starts by searching, with few polls. Later it also simplifies its clauses, with very many.
EARLY_POLLS = 1000
TICKS_PER_EARLY_POLL = 50
GATES_PER_EARLY_TICK = 500
"""An early poll takes one tick more for this many gates."""
TICKS_PER_POLL = 6

TICKS_PER_TURN = 8000
"""How long the solver works before its rival has a turn."""


def check(script: Script, meter: Meter, ticks: int, rival: Callable[[int], bool] | None = None) -> Answer:
    """Looks for a model of the script, in about that many ticks. Each call has a solver of its own.

    A rival takes turns with the solver. It is told the ticks of the solver's turn, and returns True to end the search.
    """
    import bitwuzla  # most queries are settled without it

    setup = START_TICKS + script.gates // GATES_PER_TICK
    if setup > ticks:
        return UNKNOWN
    limit = meter.used + ticks
    meter.used += setup

    early_poll = TICKS_PER_EARLY_POLL + script.gates // GATES_PER_EARLY_TICK
    polls = 0
    turn_start = meter.used

    def must_stop() -> bool:
        nonlocal polls, limit, turn_start
        polls += 1
        meter.used += early_poll if polls <= EARLY_POLLS else TICKS_PER_POLL
        if rival and meter.used - turn_start >= TICKS_PER_TURN:
            if rival(TICKS_PER_TURN):
                limit = 0
            turn_start = meter.used
        return meter.used > limit

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    manager = bitwuzla.TermManager()
    parser = bitwuzla.Parser(manager, options)
    parser.configure_terminator(must_stop)
    parser.parse("(set-logic ALL)\n" + script.text, parse_only=True, parse_file=False)
    solver = parser.bitwuzla()
    result = solver.check_sat()
    if result == bitwuzla.Result.UNSAT:
        return IMPOSSIBLE
    if result != bitwuzla.Result.SAT:
        return UNKNOWN
    model = {}
    for name, variable in script.variables.items():
        model[variable.data[0]] = _value(variable, solver.get_value(parser.parse_term(name)).value(2))
    return Answer(Status.FOUND, model)


def _value(variable: Term, digits: str) -> int:
    if variable.low < 0 and digits[0] == "1":
        return int(digits, 2) - (1 << len(digits))
    return int(digits, 2)
