"""One layout on machines of either byte order and pointer size."""

import copy
import struct
from array import array as host_array
from dataclasses import replace
from typing import NamedTuple

import pytest

from harness import (
    NOISE,
    ZERO,
    Foreign,
    Pick,
    Struct,
    World,
    array,
    at,
    bits,
    chars,
    ee32,
    f32,
    f64,
    flags,
    floats,
    given,
    maybe,
    packed,
    ptr,
    s16,
    s64,
    same_as,
    set_bits,
    u8,
    u16,
    u32,
    up_to,
)
from harness.numbers import EeFloat, Float32
from harness.platforms.aarch64 import AARCH64
from harness.platforms.arm import ARM
from harness.platforms.convention import AGBCC
from harness.support.errors import InputError
from harness.world.named_values import from_plain, to_plain
from harness.world.pick import Tape
from harness.world.scalars import f64_high_first
from harness.world.world import BoundWorld

BIG = replace(ARM, byte_order="big")
BIG_64 = replace(AARCH64, byte_order="big")
SWAPPED_DOUBLES = replace(ARM, convention=AGBCC)
OTHERS = {"big": BIG, "64-bit": AARCH64, "big 64-bit": BIG_64, "swapped doubles": SWAPPED_DOUBLES}


class Pair(NamedTuple):
    x: float
    y: float


def bind(cls, platform):
    return BoundWorld(cls, platform, int, platform.arena)


def bytes_of(type, value, platform):
    """The bytes that a field has once a port has stored a value in it, and the value that it then reads."""
    bound_world = bind(World.__class__("One", (World,), {"it": given(type, ZERO)}), platform)
    world = bound_world.open(bound_world.outline.blank)
    world.it = value
    return world._world_memory.head(), world.it


@pytest.mark.parametrize(
    ("type", "value", "expected"),
    [
        (s16, -2, "fffe"),
        (s64, 0x0102030405060708, "0102030405060708"),
        (f32, 1.5, "3fc00000"),
        (f64, 1.5, "3ff8000000000000"),
        (f64_high_first, 1.5, "3ff8000000000000"),
        (ee32, EeFloat(1.5), "3fc00000"),
        (ptr(u8), Foreign(0x1234), "00001234"),
        (ptr(u8)[2], [None, Foreign(1)], "0000000000000001"),
        (u16[2], [1, 2], "00010002"),
        (u16[1][2], [[1], [2]], "00010002"),
        (packed(Pair, s16), Pair(1, -2), "0001fffe"),
        (packed(Pair, ee32), Pair(EeFloat(1.5), EeFloat(0)), "3fc0000000000000"),
        (flags(16), {0, 9}, "0102"),
        (chars(3), b"ab", "616200"),
        (up_to(1, chars(2)), [b"a"], "00000001000000006100"),
    ],
)
def test_a_big_endian_machine_has_the_highest_byte_first(type, value, expected):
    assert bytes_of(type, value, BIG) == (bytes.fromhex(expected), value)


def test_a_row_of_narrower_numbers_is_widened_in_either_order():
    row = memoryview(host_array("H", [1, 0x203]))
    assert bytes_of(u32[2], row, BIG)[0] == struct.pack(">2I", 1, 0x203)
    assert bytes_of(u32[2], row, ARM)[0] == struct.pack("<2I", 1, 0x203)


@pytest.mark.parametrize(("type", "platform"), [(f64, SWAPPED_DOUBLES), (f64_high_first, ARM)])
def test_agbcc_stores_a_doubles_high_word_first(type, platform):
    assert bytes_of(type, 1.5, platform) == (bytes.fromhex("0000f83f00000000"), 1.5)
    assert bytes_of(packed(Pair, type), Pair(0.0, 1.5), platform)[1] == Pair(0.0, 1.5)


def test_a_single_keeps_the_bits_of_a_signalling_nan():
    assert bytes_of(f32, Float32.from_bits(0x7F800001), BIG)[0].hex() == "7f800001"


class Packed(Struct, size=4, rest=ZERO):
    """struct { unsigned a : 3; int b : 9; unsigned : 2; unsigned c : 10; }"""

    a = at(0, bits(0, 3))
    b = at(0, bits(3, 9, signed=True))
    c = at(1, bits(6, 10))


@pytest.mark.parametrize(
    ("platform", "expected"),
    [
        (ARM, (5 | 0x1FE << 3 | 0x201 << 14).to_bytes(4, "little")),
        (BIG, (5 << 29 | 0x1FE << 20 | 0x201 << 8).to_bytes(4, "big")),
    ],
)
def test_bit_fields_are_counted_as_a_compiler_hands_them_out(platform, expected):
    class Holding(World):
        it = given(Packed, ZERO)

    bound_world = bind(Holding, platform)
    world = bound_world.open(from_plain(bound_world, {"it.a": 5, "it.b": -2, "it.c": 0x201}))
    assert world._world_memory.head() == expected
    assert (world.it.a, world.it.b, world.it.c, world.it.rest_1_4, world.it.rest_3) == (5, -2, 0x201, 0, [0])


class Numbers(Struct, size=0x60, rest=NOISE):
    low = at(0x00, bits(1, 3))
    high = at(0x00, bits(6, 9, signed=True))
    small = at(0x02, s16)
    single = at(0x04, f32)
    double = at(0x08, f64)
    bounded = at(0x10, f64, floats(-5, 5))
    constant = at(0x18, f32, 2.5)
    console = at(0x1C, ee32)
    pair = at(0x20, packed(Pair, f32))
    grid = at(0x28, u16[2][2])
    name = at(0x30, chars(6))
    switches = at(0x38, flags(16), set_bits({1: 0.5, 14: 0.5}))
    more_switches = at(0x3A, flags(16))
    packed_bits = at(0x40, Packed)


class Node(Struct):
    following = given(ptr(lambda: Node), maybe(0.5))
    value = given(u16)
    buffer = given(ptr(u32[3]), NOISE)


class Mixed(World):
    numbers = at(0x10000, Numbers)
    noisy = given(array(Numbers, 2), NOISE)
    head = given(ptr(Node))
    twin = given(ptr(Node), same_as("head", 0.5))
    script = given(up_to(3, Node))
    inside = given(ptr(Numbers), ZERO)
    extra = given(ptr(Node), ZERO)

    def aim(self, pick):
        self.inside = self.numbers
        self.extra = self.new(Node, pick)
        self.noisy[1].randomize(pick)


@pytest.mark.parametrize("platform", OTHERS.values(), ids=OTHERS)
def test_a_seed_gives_the_same_named_values_on_every_machine(platform):
    usual, other = bind(Mixed, ARM), bind(Mixed, platform)
    for seed in range(25):
        world = other.generate(Pick(seed))
        values = to_plain(other, world)
        assert values == to_plain(usual, usual.generate(Pick(seed)))
        assert other.generate(Tape(seed)).image == world.image
        assert to_plain(other, from_plain(other, values)) == values


def test_one_class_serves_several_machines_at_once():
    bound_worlds = [bind(Mixed, platform) for platform in (ARM, BIG, AARCH64)]
    heads = [each.open(each.generate(Pick(3))).head for each in bound_worlds]
    assert all(isinstance(head, Node) for head in heads)
    assert len({(head.value, *head.buffer, copy.copy(head).value) for head in heads}) == 1
    assert [Node._layout.bound(platform).size for platform in (ARM, BIG, AARCH64)] == [10, 10, 18]
    assert Node._layout.bound(BIG) is Node._layout.bound(AARCH64).bound(replace(BIG))


def test_the_rest_of_a_struct_starts_where_the_machines_pointer_ends():
    class Slot(Struct, size=16, rest=NOISE):
        owner = at(0, ptr(u8))

    class Wider(Slot, size=24):
        pass

    assert list(Wider._layout.bound(ARM).fields) == ["owner", "rest_4"]
    assert list(Wider._layout.bound(AARCH64).fields) == ["owner", "rest_8"]


def test_a_pointer_that_is_too_wide_for_its_place_is_refused_when_it_is_bound():
    class Tight(Struct, size=8):
        owner = at(0, ptr(u8))
        level = at(4, u32)

    with pytest.raises(InputError, match=r"Tight\.level overlaps another field, as pointers have 8 bytes"):
        Tight._layout.bound(AARCH64)


def test_a_pointer_may_still_be_given_its_size():
    class Stated(World):
        wide = given(ptr(u8, size=8), 7)

    class Narrow(World):
        narrow = given(ptr(u8, size=4))

    bound_world = bind(Stated, AARCH64)
    assert bound_world.open(bound_world.generate(Pick(0))).wide == [7]
    with pytest.raises(InputError, match=r"Narrow\.narrow .*leave out its size"):
        bind(Narrow, AARCH64).generate(Pick(0))
