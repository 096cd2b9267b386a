"""Makes random World classes that use every type and every range, for property tests of symbolic worlds."""

from random import Random
from typing import NamedTuple

from harness import (
    NOISE,
    ZERO,
    Foreign,
    Struct,
    World,
    array,
    at,
    bits,
    chance,
    chars,
    ee32,
    f32,
    f64,
    f64_high_first,
    flags,
    floats,
    given,
    ints,
    lists,
    maybe,
    one_of,
    packed,
    ptr,
    s8,
    s16,
    s32,
    s64,
    same_as,
    set_bits,
    u8,
    u16,
    u32,
    up_to,
)
from harness.platforms.gba import GBA
from harness.world.fields import Slotted
from harness.world.world import BoundWorld

from .test_bound_layouts import OTHERS

ARENA = range(0x02020000, 0x02040000)
PLATFORMS = [GBA, *OTHERS.values()]


class Pair(NamedTuple):
    x: float
    y: float


def _integer(random):
    type = random.choice([u8, s8, u16, s16, u32, s32, s64])
    low = random.randint(max(type.low, -50), 50)
    ranges = [
        None,
        ints(low, low + random.randint(0, 70)),
        one_of(3, ints(20, 30), one_of(chance(0.3), 100)),
        chance(random.choice([0, 0.5, 1])),
        7,
        ZERO,
        NOISE,
        one_of(ZERO, ints(5, 9)),
        lambda pick: 2 * pick.integer(0, 20) + pick.choice((0, 1, 50), weights=(1, 0, 2)),
        lambda pick: pick.integer(0, pick.integer(0, 9)) if pick.chance(0.5) else 99,
    ]
    return type, random.choice(ranges)


def _float(random):
    ranges = [
        None,
        floats(0.1, 0.7),
        floats(-300, 300),
        one_of(0.5, floats(2, 3), -1),
        NOISE,
        ints(-5, 5),
        lambda pick: pick.real(-2, 2),
    ]
    return random.choice([f32, f64, f64_high_first, ee32]), random.choice(ranges)


def _row(random):
    kinds = [
        (chars(5), random.choice([None, None, NOISE, b"ab", one_of(b"a", b"bcd"), lambda pick: pick.noise(3)])),
        (flags(24), random.choice([None, NOISE, set_bits({1: 0.5, 2: 1, 3: 0.5, 17: 0.2, 20: 0}), {4, 9}])),
        (packed(Pair, random.choice([f32, ee32])), random.choice([None, NOISE, (floats(0, 1), 2.0)])),
        (u16[3], [1, 2, 3]),
    ]
    return random.choice(kinds)


def _aim(self, pick):
    """Works on any struct of `_struct`."""
    if self.count > 2:
        self.low = pick.integer(0, 7)
    for n in pick.repeat(0, 2):
        self.slots[pick.integer(0, 2)] = self.count + n


def _struct(random, depth):
    fields = {
        "count": at(0, u8, ints(0, 5)),
        "low": at(1, bits(0, 3), random.choice([None, 5, NOISE])),
        "high": at(1, bits(5, 9, signed=True), random.choice([None, ints(-3, 3), NOISE])),
        "far": at(1, bits(17, 2), None),
        "slots": at(4, s16[3], random.choice([None, ZERO])),
    }
    for n in range(random.randint(0, 3)):
        fields[f"member_{n}"] = given(*_field(random, depth - 1))
    if random.random() < 0.3:
        fields["aim"] = _aim
    return Slotted("Made", (Struct,), fields)


def _field(random, depth):
    kind = random.randrange(9 if depth else 4)
    if kind < 4:
        return (_integer, _integer, _float, _row)[kind](random)
    if kind == 4:
        struct = _struct(random, depth)
        return struct, random.choice([None, None, ZERO, None if struct._layout.pointers else NOISE])
    element, each = _field(random, depth - 1)
    if isinstance(each, list):
        each = None
    if kind == 5:
        return array(element, random.randint(1, 4)), lists(each, random.randint(0, 1))
    if kind == 6:
        return array(element, 3), lists(each, 3)
    if kind == 7:
        return up_to(3, element), lists(each, most=random.choice([None, 2, one_of(1, 3)]))
    return ptr(_struct(random, depth)), random.choice([None, maybe(0.5), maybe(0.5), ZERO, Foreign(0x1234)])


def random_world(seed):
    """Returns a bound world with random fields. Half of them are in the game's memory."""
    random = Random(seed)
    unit = _struct(random, 1)
    fields = {
        "first": at(0x02000000, ptr(unit), maybe(0.8)),
        "second": given(ptr(unit), same_as("first", 0.5)),
        "units": at(0x02001000, array(unit, 3), random.choice([None, ZERO])),
    }
    for n in range(4):
        type, values = _field(random, 2)
        fields[f"field_{n}"] = at(0x03000000 + 0x10000 * n, type, values) if n % 2 else given(type, values)

    def aim(self, pick):
        for _ in pick.repeat(0, 2):
            self.units[pick.integer(0, 2)].randomize(pick)
        for _ in pick.optional(0.3):
            self.first = self.new(unit, pick)

    if random.random() < 0.4:
        fields["aim"] = aim
    return BoundWorld(Slotted("Random", (World,), fields), random.choice(PLATFORMS), int, ARENA)
