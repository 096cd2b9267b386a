"""A symbolic integer behaves as a plain one, and never becomes one without a decision."""

import copy
import enum
import math
import operator
import pickle
import struct
from fractions import Fraction

import pytest

from harness import numbers
from harness import symbolic as s


class Kind(enum.IntEnum):
    SEVEN = 7


class Bits(enum.IntFlag):
    LOW = 1
    HIGH = 4


FOLLOWED = [
    lambda x: divmod(x, 3)[0] + divmod(100, x * 2 + 1)[1],
    lambda x: x**3 + pow(x, 2, 7),
    lambda x: ~x + -x + abs(x) + +x,
    lambda x: round(x * 5, -1) + round(x) + math.floor(x) + math.ceil(x) + math.trunc(x),
    lambda x: x.bit_length() + x.bit_count() + x.real + x.imag + x.numerator + x.denominator,
    lambda x: (1 << (x & 7)) + (1000 >> (x & 3)) + 2 ** (x & 3),
    lambda x: sum([x, x, True]),
    lambda x: (x == Kind.SEVEN) + (Kind.SEVEN - x) + (x == "7") + (x != None),  # noqa: E711
    lambda x: numbers.div(x, 4) + numbers.rem(x, -4) + numbers.div(-50, x * 2 + 1),
    lambda x: numbers.s8(x * 40) + numbers.u16(x) + numbers.signed(x, 3),
    lambda x: copy.deepcopy(x) + isinstance(x, int) + isinstance(x < 3, bool),
]
DECIDED = [
    int,
    float,
    hash,
    str,
    hex,
    bool,
    operator.index,
    lambda x: f"{x:03}",
    lambda x: "%d" % x,  # noqa: UP031
    lambda x: list(range(40))[x],
    lambda x: [0] * x,
    lambda x: len(range(x)),
    lambda x: {7: "seven"}.get(x),
    lambda x: x in (1, 7),
    lambda x: x in range(5, 9),
    lambda x: struct.pack("<b", x),
    lambda x: x.to_bytes(2, "big", signed=True),
    lambda x: bytes([x & 255]),
    lambda x: math.gcd(x, 12),
    lambda x: math.sin(x),
    lambda x: float(Fraction(1, 3) + x),
    lambda x: x * Fraction(1, 3),
    lambda x: x & Bits.HIGH,
    lambda x: x % 2.5,
    lambda x: pickle.loads(pickle.dumps(x)),
    lambda x: f"{x / 4:.2f}",
    lambda x: (x / 2).is_integer(),
    lambda x: int(x * 0.3),
    lambda x: int(numbers.EeFloat(x) / 3),
    lambda x: float(numbers.Float32(x) / 3),
]
VALUES = range(-20, 21)


def follow(function, value):
    with s.Path() as path:
        result = function(s.variable("x", value, VALUES[0], VALUES[-1]))
    alike = [other for other in VALUES if all(s.evaluate(each.condition, {"x": other}) for each in path.decisions)]
    return result, alike


@pytest.mark.parametrize("function", FOLLOWED)
def test_operations_give_terms(function):
    result, alike = follow(function, 7)
    assert alike == list(VALUES)
    assert result.value == function(7)
    assert [s.evaluate(result.term, {"x": x}) for x in VALUES] == [function(x) for x in VALUES]


@pytest.mark.parametrize("function", DECIDED)
def test_a_plain_result_holds_in_every_world_with_the_same_decisions(function):
    result, alike = follow(function, 7)
    assert not s.is_symbolic(result)
    assert 7 in alike
    assert all(function(x) == result and type(function(x)) is type(result) for x in alike)


@pytest.mark.parametrize(
    ("function", "value", "error"),
    [
        (lambda x: 5 // x, 0, ZeroDivisionError),
        (lambda x: 5 / x, 0, ZeroDivisionError),
        (lambda x: numbers.rem(5, x), 0, ZeroDivisionError),
        (lambda x: 5 << x, -1, ValueError),
        (s.isqrt, -1, ValueError),
        (s.square_root, -1, ValueError),
        (lambda x: s.select([4, 8, 1], x), 3, IndexError),
    ],
)
def test_errors_are_decisions(function, value, error):
    assert value not in follow(function, 2)[1]
    with pytest.raises(error):
        follow(function, value)


def test_a_decision_has_its_site_and_is_recorded_once():
    x = s.variable("x", 3, 0, 9)
    with s.Path() as path:
        path.site = "here"
        assert x < 5
        assert not x >= 5
        assert s.pin(x + 1) == 4
    assert [(each.site, each.pinned) for each in path.decisions] == [("here", None), ("here", s.term_of(x + 1))]


def test_a_decision_outside_a_path_is_an_error(monkeypatch):
    monkeypatch.setattr("harness.symbolic.path._may_have_escaped", False)  # An earlier test may have set it.
    with pytest.raises(RuntimeError):
        bool(s.variable("x", 3, 0, 9))


def test_a_selection_among_very_many_entries_is_made_in_parts():
    table = [n * n for n in range(10_000)]
    with s.Path() as path:
        entry = s.select(table, s.variable("i", 5000, 0, 9999))
    [decision] = path.decisions
    assert [s.evaluate(decision.condition, {"i": i}) for i in (4095, 4096, 8191, 8192)] == [0, 1, 1, 0]
    assert [s.evaluate(entry.term, {"i": i}) for i in (4096, 8191)] == [4096**2, 8191**2]
