"""What a type checker must make of layouts. test_worlds.py runs mypy on this file, which is never imported.

Each `type: ignore` marks a mistake that mypy must catch: in strict mode, one that is not needed is an error.
"""

from typing import NamedTuple, assert_type

from harness.numbers import EeFloat
from harness.world.arrays import array, chars, flags, up_to
from harness.world.fields import at, given
from harness.world.kept import kept
from harness.world.packed import packed
from harness.world.pick import Pick
from harness.world.pointers import Foreign, ptr
from harness.world.ranges import NOISE, ZERO, ints, lists, maybe, one_of, same_as
from harness.world.scalars import bits, ee32, f32, s16, u8
from harness.world.structs import Struct
from harness.world.world import World


class Vec(NamedTuple):
    x: float
    y: float


class Node(Struct, size=0x40):
    following = at(0, ptr(lambda: Node))
    steps = at(4, s16, ints(0, 9))
    low = at(6, bits(0, 3))
    speed = at(8, ee32)
    place = at(12, packed(Vec, f32))


class Typed(World):
    inner = at("inner", Node)
    plain = given(ptr(Node))
    twin = given(ptr(Node), same_as("plain"))
    zeroed = given(ptr(Node), maybe(1, ZERO))
    perhaps = given(ptr(Node), maybe(0.5))
    null = given(ptr(Node), ZERO)
    from_file = at("from_file", ptr(Node), kept())
    either = given(ptr(Node), one_of(ZERO, maybe(1)))
    outside = given(ptr(Node), Foreign(4))
    cleared: Node | Foreign | None = given(ptr(Node))
    number = given(ptr(s16), ints(0, 9))
    buffer = given(ptr(u8[4]), NOISE)
    cell = given(ptr(ptr(Node)))
    grid = given(u8[2][3])
    nodes = given(array(Node, 2))
    full = given(ptr(Node)[2])
    sparse = given(array(ptr(Node), 2), lists())
    chips = given(ptr(Node)[2][2], ZERO)
    script = given(up_to(3, Node))
    visits = given(up_to(3, ptr(Node)), lists(maybe(0.5)))
    switches = given(flags(8))
    name = given(chars(4))


def fields(w: Typed, pick: Pick) -> None:
    assert_type(w.inner.steps, int)
    assert_type(w.inner.low, int)
    assert_type(w.inner.speed, EeFloat)
    assert_type(w.inner.place, Vec)
    assert_type(w.inner.following, Node | None)
    assert_type((w.plain, w.twin, w.zeroed), tuple[Node, Node, Node])
    assert_type((w.perhaps, w.null), tuple[Node | None, Node | None])
    assert_type((w.from_file, w.either), tuple[Node | None, Node | None])
    assert_type(w.outside, Node | Foreign)
    assert_type((w.number, w.buffer), tuple[list[int], list[int]])
    assert_type(w.cell, list[Node | None])
    assert_type(w.grid, list[list[int]])
    assert_type((w.nodes, w.full, w.script), tuple[list[Node], list[Node], list[Node]])
    assert_type((w.sparse, w.visits), tuple[list[Node | None], list[Node | None]])
    assert_type(w.chips, list[list[Node | None]])
    assert_type(w.switches, set[int])
    assert_type(w.name, bytes)
    assert_type(w.new(Node, pick), Node)
    assert_type(w.new(u8[4], pick), list[int])
    w.cleared = None


def mistakes(w: Typed) -> None:
    print(w.plain.stpes)  # type: ignore[attr-defined]
    w.plain.stpes = 1  # type: ignore[attr-defined]
    w.plian = w.twin  # type: ignore[attr-defined]
    w.plain.steps = "one"  # type: ignore[assignment]
    w.plain = None  # type: ignore[assignment]
    print(w.perhaps.steps)  # type: ignore[union-attr]
