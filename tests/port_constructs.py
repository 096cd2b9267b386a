"""Ways for a port to ask whether x is K. Each function is true for that value alone, or raises only for it."""

import bisect
import collections
import contextlib
import ctypes
import dataclasses
import enum
import functools
import itertools
import math
import operator
import os
import random
import struct
import time
from decimal import Decimal
from typing import NamedTuple, Protocol, runtime_checkable

from harness.numbers import EeFloat, Float32, div, s32, u8

K = 0x5EED1235
K_BYTES = K.to_bytes(4, "little")

FOLLOWED, RAISING, UNPROVABLE = {}, {}, {}


def into(table, value=None):
    def add(function):
        table[function.__name__] = function if value is None else (function, value)
        return function

    return add


class Kind(enum.IntEnum):
    RARE = K
    USUAL = 0


class Status(enum.IntFlag):
    ILL = 1
    ASLEEP = 4


class Way(enum.Enum):
    OUT = 0
    IN = 1


@dataclasses.dataclass(frozen=True)
class Box:
    number: int

    @property
    def is_rare(self):
        return self.number == K

    def __bool__(self):
        return self.is_rare


class Pair(NamedTuple):
    high: int
    low: int


TABLE = tuple(int(n == K & 0xFFF) for n in range(0x1000))
ROWS = (Pair(1, 2), Pair(3, 4))
PRICES = {K: 1, 3: 0}
SPARSE = {n * 7: int(n == 5) for n in range(200)}
SINGLE = struct.Struct("<f")


@functools.cache
def masks(count):
    return tuple(1 << n for n in range(count))


def sign(x):
    if x < 0:
        return -1
    if x > 0:
        return 1
    return 0


FOLLOWED |= {
    "in a tuple": lambda x: x in (K, 1 << 40),
    "in a set": lambda x: x in {K, 1 << 40},
    "in a dict": lambda x: x in PRICES and x != 3,
    "in a range": lambda x: x in range(K, K + (1 << 33), 1 << 32),
    "in a symbolic range": lambda x: K in range(x, x + 1),
    "in bytes": lambda x: 65 * (x == K) in b"AB",
    "a tuple in a set": lambda x: (x, 1) in {(K, 1)},
    "a chain": lambda x: K - 1 < x + 0 < K + 1,
    "a table": lambda x: TABLE[x & 0xFFF] and x >> 12 == K >> 12,
    "a negative index": lambda x: (0, 0, 1)[-(x == K)],
    "a row": lambda x: ROWS[x == K].low == 4,
    "a byte of a string": lambda x: b"\0\1"[x == K],
    "a key": lambda x: PRICES.get(x, 0),
    "a key among many": lambda x: SPARSE.get(x - K + 35, 0),
    "a literal dict": lambda x: {Kind.RARE: 1}.get(x, 0),
    "a local set": lambda x: len({x, K}) == 1,
    "an enum's member": lambda x: x == Kind.RARE,
    "an enum's call": lambda x: Way(int(x == K)) is Way.IN,
    "flags": lambda x: x > 0 and Status.ILL in Status(x) and (Status(x) | Status.ASLEEP).value == K and x & 4,
    "a flag and a number": lambda x: x > 0 and Status.ILL ^ x ^ Status.ASLEEP == K ^ 5,
    "a flag's identity": lambda x: x > 0 and Status(x ^ K) is Status(0),
    "a flag's name": lambda x: (Status.ILL & (x == K)).name == "ILL",
    "min and max": lambda x: min(max(x, K - 1), K + 1) == K,
    "max with a key": lambda x: max([0, 1], key=lambda n: n * (x == K)),
    "abs": lambda x: not abs(x - K),
    "sum": lambda x: sum(1 for n in range(32) if (x ^ K) >> n & 1) == 0,
    "any": lambda x: not any((x ^ K) & mask for mask in masks(32)),
    "all": lambda x: all(x >> n & 1 == K >> n & 1 for n in range(32)),
    "int of a float": lambda x: int(float(x == K) * 1.5),
    "round": lambda x: round(0.5 + 0.25 * (x == K)),
    "divmod": lambda x: divmod(x, 0x10000) == (K >> 16, K & 0xFFFF),
    "pow": lambda x: pow(x == K, 2),
    "sqrt": lambda x: math.sqrt(4 * (x == K)) > 1,
    "isqrt": lambda x: math.isqrt(4 * (x == K)) == 2,
    "copysign": lambda x: math.copysign(1, -1 if x == K else 1) < 0,
    "pack": lambda x: struct.pack("<i", x) == K_BYTES,
    "a single": lambda x: SINGLE.unpack(SINGLE.pack(0.1 * (x == K)))[0] > 0.1,
    "c_float": lambda x: ctypes.c_float(0.1 * (x == K)).value > 0.1,
    "c_int8": lambda x: ctypes.c_int8(128 * (x == K)).value < 0,
    "to_bytes": lambda x: x.to_bytes(4, "little", signed=True) == K_BYTES,
    "from_bytes": lambda x: int.from_bytes([u8(x >> 8 * n) for n in range(4)], "little") == K,
    "bytes": lambda x: bytes(u8(x >> 8 * n) for n in range(4)) == K_BYTES,
    "isinstance": lambda x: isinstance(x, int) and isinstance(x == K, bool) and x == K,
    "is True": lambda x: (x == K) is True,
    "a dataclass": lambda x: Box(x) == Box(K),
    "a property": lambda x: Box(x).is_rare,
    "a truth": lambda x: bool(Box(x)),
    "replace": lambda x: dataclasses.replace(Box(0), number=x).number == K,
    "a named tuple": lambda x: Pair(x >> 16, x & 0xFFFF) == (K >> 16, K & 0xFFFF),
    "early returns": lambda x: sign(x - K) == 0,
    "or as a value": lambda x: (x - K or 1 << 40) == 1 << 40,
    "a guarded division": lambda x: div(1 << 40, x - K) == 0 if x != K else 1,
    "a guarded shift": lambda x: (1 << x - K if K <= x < K + 4 else 0) == 1,
    "sorted": lambda x: sorted([K - 1, x, K + 1])[1] == K,
    "bisect": lambda x: bisect.bisect([K, K + 1], x) == 1,
    "reduce": lambda x: functools.reduce(operator.xor, [x, K]) == 0,
    "Float32": lambda x: (Float32(2) if x == K else Float32(1)) > 1,
    "EeFloat": lambda x: (EeFloat(int(x == K)) * 3 if x > 0 else EeFloat(0)) > 1,
}


@into(FOLLOWED)
def matching(x):
    match x >> 16, x & 0xFFFF == K & 0xFFFF:
        case 0x5EED, True:
            return 1
    return 0


@into(FOLLOWED)
def flags_in_place(x):
    statuses = [abs(x - K)]
    statuses[0] ^= Status.ILL
    return isinstance(statuses[0], Status) and statuses[0] == Status.ILL


@into(FOLLOWED)
def local_dict(x):
    counts = {}
    counts[x] = counts.get(x, 0) + 1
    return counts.get(K, 0)


@into(FOLLOWED)
def buffer(x):
    data = bytearray(4)
    for n in range(4):
        data[n] = u8(x >> 8 * n)
    return data == K_BYTES and struct.unpack_from("<H", data, 2) == (K >> 16,)


@into(FOLLOWED)
def store_at_an_index(x):
    counts = [0, 0]
    counts[x == K] += 1
    return counts[1]


@into(FOLLOWED)
def assignments(x):
    """It has 2**32 paths unless each `if` is merged."""
    wrong = 0
    for n in range(32):
        if (x ^ K) >> n & 1:
            step = n + 1
            if n % 2:
                step <<= 1
            wrong += step
    return wrong == 0


@into(FOLLOWED)
def effect_in_one_way(x):
    taken = [0, 1]
    _ = taken.pop(0) if x == K else 0
    return taken[0]


@into(FOLLOWED)
def iterator_in_one_way(x):
    numbers = iter([0, 1])
    _ = sum(numbers) if x != K else 0
    return next(numbers, 5) == 0


@into(FOLLOWED)
def list_changed_in_place(x):
    first = second = [0]
    if x == K:
        first += [1]
    return len(second) - 1


@into(FOLLOWED)
def closure_in_one_way(x):
    count = 0

    def step():
        nonlocal count
        count += 1
        return 1

    _ = step() if x == K else 1
    return count


@into(FOLLOWED)
def pin_in_one_way(x):
    return int(str(x) == "1592594997") if x == K else 0


@into(FOLLOWED)
def small_pin_in_a_guarded_way(x):
    return "ab"[x - K] == "a" if K <= x < K + 2 else False


@into(FOLLOWED)
def recursion(x, depth=3):
    return recursion(x, depth - 1) if x != K and depth else depth > 0


RAISING |= {
    "division": lambda x: 0 * (1 // (x - K)),
    "a division in one way": lambda x: 0 * (1 % (x - K) if x > 0 else 0),
    "an index": lambda x: (0, 0)[2 * (x == K)],
    "a key": lambda x: {0: 0}[x == K],
    "no member": lambda x: Way(2 * (x == K)).value,
    "a shift": lambda x: 0 >> -(x == K),
    "a byte": lambda x: bytes([256 * (x == K)])[0],
    "pack": lambda x: struct.pack("B", 256 * (x == K))[0],
    "to_bytes": lambda x: (256 * (x == K)).to_bytes(1, "big")[0],
    "sqrt": lambda x: int(math.sqrt(-(x == K))),
    "a float as an index": lambda x: (0, 1)[0.0 if x == K else 0],
    "a result that does not fit": lambda x: (x == K) << 40,
}


@into(RAISING)
def unbound(x):
    if x != K:
        y = 0
    return y


@into(RAISING)
def asserted(x):
    assert x != K
    return 0


@runtime_checkable
class HasTerm(Protocol):
    term: object


SEEN = []
COUNTER = itertools.count()
CALLS = 0
LIMITS = collections.defaultdict(int)


class Memory:
    last = 0


@functools.cache
def remembered_list(n):
    return []


@into(FOLLOWED)
def protocol(x):
    return not isinstance(x, HasTerm) and x == K


UNPROVABLE |= {
    "type": (lambda x: type(x) is int and x == K, "`type`"),
    "type as a function": (lambda x: next(map(type, [x])) is int and x == K, "`type`"),
    "__class__": (lambda x: x.__class__ is int and x == K, "the attribute `__class__`"),
    "a method of int": (lambda x: K.__eq__(x) is True, "the attribute `__eq__`"),
    "id": (lambda x: id(x) < 0, "`id`"),
    "is": (lambda x: s32(x) is s32(K), "`is` between"),
    "operator.is_": (lambda x: operator.is_(x == K, True), "a call of _operator.is_"),
    "hasattr": (lambda x: not hasattr(x, "term") and x == K, "`hasattr`"),
    "getattr": (lambda x: getattr(x, "term", None) is None and x == K, "`getattr` with a default"),
    "eval": (lambda x: eval("x == K"), "`eval`"),
    "vars": (lambda x: vars()["x"] == K, "`vars`"),
    "a foreign number": (lambda x: Decimal(K) == x, "Decimal"),
    "randomness": (lambda x: x == K and random.random() < 2, "the module random"),
    "time": (lambda x: x == K and time.time() > 0, "the module time"),
    "the environment": (lambda x: x == K and "NO SUCH NAME" not in os.environ, "the module os"),
    "output": (lambda x: print(end="") or x == K, "`print`"),
    "a module's list": (lambda x: SEEN.append(x) or x == K, "`SEEN.append`"),
    "a module's iterator": (lambda x: next(COUNTER) >= 0 and x == K, "itertools.count"),
    "a dict that grows": (lambda x: LIMITS[len(LIMITS)] or x == K, "a run changes"),
    "a cache of something that changes": (lambda x: remembered_list(1) == [] and x == K, "the cache of"),
}


@into(UNPROVABLE, "`try`")
def caught(x):
    try:
        return int.__and__(x, -1) == K
    except TypeError:
        return 0


@into(UNPROVABLE, "`with`")
def suppressed(x):
    with contextlib.suppress(TypeError):
        return int.__and__(x, -1) == K
    return 0


@into(UNPROVABLE, "`global`")
def counted(x):
    global CALLS
    CALLS += 1
    return x == K and CALLS > 1 << 40


@into(UNPROVABLE, "a write to `Memory.last`")
def class_state(x):
    was_rare, Memory.last = Memory.last == K, x
    return was_rare and x == K


@into(UNPROVABLE, "`memo.setdefault`")
def default_argument(x, memo={}):  # noqa: B006
    return memo.setdefault(x >> 31, 0) or x == K


def note(place, x):
    place[:] = [x]


@into(UNPROVABLE, "a run changes tests.port_constructs.SEEN")
def state_through_a_helper(x):
    note(SEEN, x)
    return x == K


def with_a_memory():
    last = 0

    @into(UNPROVABLE, "`nonlocal`")
    def closure_state(x):
        nonlocal last
        was_rare, last = last == K, x
        return was_rare and x == K


with_a_memory()


@into(UNPROVABLE, "`import`")
def late_import(x):
    import sys

    return x == K and sys.maxsize > 0


@into(UNPROVABLE, "the pattern")
def pattern_of_a_term(x):
    match x:
        case object(term=_):
            return 0
    return x == K


class Once:
    has_run = False


ONCE, ONCE_IN_A_LIST, ONCE_IN_A_SET = Once(), [False], set()
ONCE.has_run = ONCE_IN_A_LIST[0] = True  # The seeds have run before the search starts.
ONCE_IN_A_SET.add(0)


def is_first(flag):
    was_first, flag.has_run = not flag.has_run, True
    return was_first


@into(UNPROVABLE, "a run changes tests.port_constructs.ONCE")
def a_write_that_was_made_before(x):
    return is_first(ONCE) and x == K


@into(UNPROVABLE, "a run changes tests.port_constructs.ONCE_IN_A_LIST")
def an_item_that_was_stored_before(x):
    note(ONCE_IN_A_LIST, True)
    return False


@into(UNPROVABLE, "a run changes tests.port_constructs.ONCE_IN_A_SET")
def a_member_that_was_added_before(x):
    (lambda members: members.add(0))(ONCE_IN_A_SET)
    return False
