"""Random ports are followed in one world. Their terms must foretell the plain port in every world on that path."""

import itertools
import random
import runpy

import pytest

from harness import Routine, World, case
from harness.sides.twins.user.choices import type_of
from harness.sides.twins.user.user_code import UserCode
from harness.symbolic import Evaluation, Path, term_of, variable

from .support import sample_game

VALUES = range(-3, 5)
HEAD = """
import enum
TABLE = (3, 1, 4, 1)
KEYS = {0: 2, 2: True, -1: 5}
class Bits(enum.IntFlag):
    ONE = 1
def sign(x):
    if x < 0:
        return -1
    elif x:
        return 1
    return 0
def logged(log, x):
    log.append(x)
    return x
"""
FORMS = [
    *("({} + {})", "({} - {})", "({} & {})", "({} // {})", "({} % 3)", "({} >> {})", "({} | Bits.ONE).value"),
    *("({} < {})", "({} == {})", "({} < {} <= {})", "({} == b - 1 != x)", "(({}, {}) == (1, 0))", "(not {})"),
    *("({} and {})", "({} or {} or {})", "({} if {} else {})", "min({}, {})", "max({}, {}, {})", "abs({})", "sign({})"),
    *("({} in (1, {}))", "({} not in {{0, {}}})", "({} in range({}, 3))", "TABLE[{}]", "KEYS.get({}, 7)", "KEYS[{}]"),
    *("row[{}]", "logged(log, {})", "int({})", "bool({})", "(({} > 0) is True)", "len({{{}, {}}})", "seen.get({}, 1)"),
    *("any(n > {} for n in row)", "all(n != {} for n in row if n)", "sum(n for n in row if n > {})"),
]
TARGETS = ["x", "y", "z", "x", "y", "row[0]", "row[a & 1]", "seen[b]"]


def expression(pick, depth=2):
    if depth == 0 or pick.random() < 0.2:
        return pick.choices(["a", "b", "x", "y", "0", "1", "2", "z"], [6, 6, 6, 6, 2, 2, 2, 1])[0]
    form = pick.choice(FORMS)
    return form.format(*(expression(pick, depth - 1) for _ in range(form.count("{}"))))


def block(pick, depth):
    lines = []
    for _ in range(pick.randint(1, 3)):
        kind = pick.randrange(12 if depth else 7)
        if kind < 4:
            lines.append(f"{pick.choice(TARGETS)} = {expression(pick)}")
        elif kind < 6:
            lines.append(f"{pick.choice(TARGETS[:-1])} {pick.choice('+-^')}= {expression(pick, 1)}")
        elif kind == 6:
            lines.append(pick.choice(["x, y = y, x", "row[0], row[1] = row[1], row[0]", f"return {expression(pick)}"]))
        elif kind == 7:
            lines += [f"for n in range({expression(pick, 0)}):", *indented(pick, depth)]
        else:
            lines += [f"if {expression(pick)}:", *indented(pick, depth)]
            for head in pick.choice([[], ["else:"], [f"elif {expression(pick, 1)}:", "else:"]]):
                lines += [head, *indented(pick, depth)]
    return lines


def indented(pick, depth):
    return [f"    {line}" for line in block(pick, depth - 1)]


def source(pick, name):
    body = ["x, y, row, log, seen = 1, b, [a, 2], [], {}", *block(pick, 2), "return x, y, *row, *log, len(seen)"]
    return "\n    ".join([f"def {name}(a, b):", *body]) + "\n"


def outcome(function, a, b):
    """Return the numbers that a port gives, or the class of what it raises."""
    try:
        result = function(a, b)
    except Exception as error:
        return NameError if isinstance(error, NameError) else type(error)
    return result if type(result) is tuple else (result,)


def foretold(result, evaluate):
    if isinstance(result, type):
        return result
    return tuple((type_of(each), evaluate(term_of(+each))) for each in result)


def check_ports(folder, seed, count):
    pick = random.Random(seed)
    sources = {f"port{n}": source(pick, f"port{n}") for n in range(count)}
    file = folder / f"ports{seed}.py"
    file.write_text(HEAD + "".join(sources.values()))
    ports = runpy.run_path(str(file))
    user_code = UserCode(case(sample_game("gba"), World, Routine("count", returns=None))(ports["port0"]))
    foretellings = 0
    for name, text in sources.items():
        plain = {
            inputs: foretold(outcome(ports[name], *inputs), Evaluation({}))
            for inputs in itertools.product(VALUES, VALUES)
        }
        for a, b in pick.sample(list(plain), 3):
            with Path() as path, user_code:
                result = outcome(ports[name], variable("a", a, -3, 4), variable("b", b, -3, 4))
            for inputs, expected in plain.items():
                evaluate = Evaluation(dict(zip("ab", inputs, strict=True)))
                if all(evaluate(decision.condition) for decision in path.decisions):
                    assert foretold(result, evaluate) == expected, f"from {a, b} to {inputs}, {expected}:\n{text}"
                    foretellings += 1
    assert user_code.obstacles() == [], user_code.obstacles()
    return foretellings


@pytest.mark.parametrize("seed", range(2))
def test_terms_foretell_the_plain_port(tmp_path, seed):
    # Each run foretells its own world, so only a much larger count shows that terms have been kept.
    assert check_ports(tmp_path, seed, 40) > 10 * 3 * 40
