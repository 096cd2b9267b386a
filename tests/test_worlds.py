"""Layouts, generation, and worlds as named values."""

import json
import subprocess
import sys
import traceback
import zlib
from array import array
from dataclasses import dataclass
from functools import reduce
from random import Random
from typing import NamedTuple

import pytest

from harness import (
    NOISE,
    ZERO,
    Foreign,
    Pick,
    Routine,
    Struct,
    World,
    at,
    bits,
    case,
    chance,
    chars,
    ee32,
    f32,
    f64,
    flags,
    floats,
    given,
    ints,
    lists,
    maybe,
    one_of,
    packed,
    ptr,
    s16,
    s32,
    s64,
    same_as,
    u8,
    u16,
    u32,
    up_to,
)
from harness.platforms.gba import GBA
from harness.support.errors import DoesNotFit, InputError
from harness.testing import check
from harness.world.blame import GenerationError
from harness.world.named_values import from_plain, to_plain
from harness.world.pick import EXACT, Tape, real_rank
from harness.world.saved import SavedWorld
from harness.world.world import BoundWorld

from .support import ROOT, opened, sample_game


class Pair(NamedTuple):
    x: float
    y: float


class Link(Struct, size=12):
    following = at(0, ptr(lambda: Link), maybe(0.6))
    value = at(4, s16)
    low = at(6, bits(0, 3))
    high = at(6, bits(3, 9, signed=True))


class Holder(Struct, size=0x60):
    first = at(0x00, ptr(Link))
    second = at(0x04, ptr(Link), same_as("first", 0.5))
    inner = at(0x08, Link)
    single = at(0x14, f32)
    double = at(0x18, f64)
    console = at(0x20, ee32)
    wide = at(0x28, s64)
    pair = at(0x30, packed(Pair, f32))
    grid = at(0x38, u8[2][3])
    name = at(0x40, chars(6))
    number = at(0x48, ptr(u16))
    inside = at(0x4C, ptr(Link), ZERO)
    cell = at(0x50, ptr(ptr(Link)), ZERO)

    def aim(self, pick):
        self.inside = self.inner if pick.chance(0.5) else Foreign(0x1234)


class Everything(World):
    holder = at(0x02000000, Holder)
    switches = at(0x02000100, flags(16))
    table = at(0x08000000, u32[40], NOISE)
    script = given(up_to(4, u8))
    ranged = given(u8[6], lists(ints(1, 3), least=1))
    root = given(ptr(Link))
    twin = given(ptr(Link), same_as("root", 0.5))


BOUND = BoundWorld(Everything, GBA, int, range(0x02020000, 0x02040000))


def world(seed=0):
    return opened(BOUND, BOUND.generate(Pick(seed)))


def test_a_seed_gives_the_same_choices_on_every_version():
    pick = Pick(7)
    made = [
        pick.integer(0, 2**32),
        pick.integer(-5, 5),
        pick.uniform(0, 999),
        pick.choice("abc"),
        pick.noise(3).hex(),
        pick.real(0, 10),
    ]
    assert made == [26, -5, 420, "a", "e4c7a1", 10.0]


def test_default_ranges_include_the_limits():
    assert {-(2**63), 2**63 - 1, 0} <= {world(seed).holder.wide for seed in range(400)}
    assert {-256, 255} <= {world(seed).holder.inner.high for seed in range(400)}


def test_pointers_are_null_new_or_shared():
    holders = [world(seed).holder for seed in range(60)]
    assert {holder.first is holder.second for holder in holders} == {True, False}
    assert {holder.first.following is None for holder in holders} == {True, False}


def test_a_worlds_choices_make_it_again():
    for seed in range(100):
        tape = Tape(seed)
        made = to_plain(BOUND, BOUND.generate(tape))
        assert made == to_plain(BOUND, BOUND.generate(Pick(seed)))
        assert made == to_plain(BOUND, BOUND.generate(Tape(seed + 1, [choice.value for choice in tape.choices])))


def any_range(random, depth=0):
    """For an s32 field."""
    low = random.choice((0, 1, -1, -(2**31), random.randint(-5000, 5000)))
    span = random.choice((0, 1, 14, 15, 16, 17, 255, 4095, 4096, 4097, 2**31 - 5001))
    simple = [ints(low, low + span), ints(low, low + span), low, chance(random.choice((0, 0.3, 1))), lambda pick: 7]
    if depth > 2 or random.random() < 0.6:
        return random.choice(simple)
    options = [any_range(random, depth + 1) for _ in range(random.choice((1, 2, 3, 9)))]
    return one_of(*options, weights=random.choice((None, [random.choice((1, 0.25, 30)) for _ in options])))


@pytest.mark.parametrize("number", range(40))
def test_a_compiled_generator_draws_what_its_ranges_do(number):
    random = Random(number)
    low = random.choice((0, -0.5, 3.25, -1e6))
    ranges = [any_range(random) for _ in range(6)] + [floats(low, low + random.choice((0, 0.25, 1, 2.5, 20, 1e9)))]
    fields = {f"f{n}": given(s32 if n < 6 else f64, each) for n, each in enumerate(ranges)}
    bound_world = BoundWorld(type(World)("Any", (World,), fields), GBA, int, BOUND.arena)
    for seed in range(60):
        pick = Pick(seed)
        expected = [each(pick) if callable(each) else each for each in ranges]
        for source in (Pick(seed), Tape(seed)):
            made = bound_world.open(bound_world.generate(source))
            assert [getattr(made, name) for name in fields] == expected


def test_deeply_nested_ranges_compile():
    class Nested(World):
        shallow = given(u8, reduce(lambda inner, _: one_of(inner), range(60), 5))
        deep = given(u8, reduce(lambda inner, _: one_of(inner), range(200), 6))

    bound_world = BoundWorld(Nested, GBA, int, BOUND.arena)
    made = bound_world.open(bound_world.generate(Pick(0)))
    assert (made.shallow, made.deep) == (5, 6)


def test_seeds_give_the_worlds_that_they_always_have():
    text = json.dumps([to_plain(BOUND, BOUND.generate(Pick(seed))) for seed in range(200)])
    assert zlib.crc32(text.encode()) == 1140302364


def test_one_of_chooses_how_a_whole_field_is_filled():
    class Mixed(World):
        row = given(u8[4], one_of(ZERO, lists(9, least=4), [1, 2, 3, 4]))

    bound_world = BoundWorld(Mixed, GBA, int, BOUND.arena)
    rows = {tuple(bound_world.open(bound_world.generate(Pick(seed))).row) for seed in range(30)}
    assert rows == {(0, 0, 0, 0), (9, 9, 9, 9), (1, 2, 3, 4)}


def test_a_view_is_of_the_world_that_is_open_now():
    worlds = [BOUND.generate(Pick(seed)) for seed in range(40)]

    def seen(w):
        chain, link = [], w.root
        while link:
            chain, link = [*chain, link.value], link.following
        return chain, w.holder.inner.value, list(w.holder.grid[1]), list(w.script), set(w.switches), w.holder.number[0]

    assert [seen(BOUND.open(each)) for each in worlds] == [seen(opened(BOUND, each)) for each in worlds]


@pytest.mark.parametrize("code", "BHIbq")
def test_a_row_of_narrower_numbers_is_widened_or_refused(code):
    w, row = world(), array(code, [1, 2, 100, 0] * 10)
    w.table = memoryview(row)
    assert w.table == list(row)
    with pytest.raises(DoesNotFit):
        w.table = memoryview(array("b", [-1] * 40))


def test_any_choices_stay_within_the_ranges():
    for seed in range(100):
        pick = Pick(seed)
        ranged = list(BOUND.open(BOUND.generate(Tape(0, [pick.integer(-(2**40), 2**40) for _ in range(300)]))).ranged)
        assert 1 <= ranged[0] <= 3 and max(ranged) <= 3


def test_worlds_survive_a_file(tmp_path):
    for seed in range(200):
        original = BOUND.generate(Pick(seed))
        values = to_plain(BOUND, original)
        SavedWorld("any", values).write(tmp_path / "world.json", "")
        loaded = from_plain(BOUND, SavedWorld.read(tmp_path / "world.json").values)
        assert to_plain(BOUND, loaded) == values
        assert loaded.image[0x14:0x48] == original.image[0x14:0x48]


def test_a_world_saved_in_format_1_still_opens():
    saved = SavedWorld.read(ROOT / "tests/formats/world-1.json")
    w = BOUND.open(from_plain(BOUND, saved.values))
    assert (w.holder.first.value, w.holder.second is w.holder.first, w.holder.single, set(w.switches)) == (
        -3,
        True,
        1.5,
        {2, 9},
    )
    assert (
        w.holder.inside is w.holder.inner,
        w.holder.name,
        w.holder.number[0],
        w.holder.cell[0] is w.holder.first,
    ) == (True, b"ab", 7, True)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("value", 32768),
        ("value", 1.0),
        ("value", None),
        ("low", 8),
        ("low", -1),
        ("high", 256),
        ("following", 5),
        ("following", object()),
    ],
)
def test_a_value_that_does_not_fit_is_never_wrapped(field, value):
    with pytest.raises(DoesNotFit, match=f"Link.{field}"):
        setattr(world().root, field, value)


def test_views_behave_as_plain_python_objects():
    @dataclass
    class Plain:
        following: object
        value: int
        low: int
        high: int

    w = world()
    w.holder.inner = Plain(w.root, 5, 7, -1)
    w.holder.grid[1][:] = [8, 9]
    w.switches.clear()
    w.switches |= {3}
    assert (w.holder.inner.following is w.root, w.holder.inner.high, w.holder.grid[-2], set(w.switches)) == (
        True,
        -1,
        [8, 9],
        {3},
    )
    with pytest.raises(AttributeError):
        w.holder.nmae = b""
    with pytest.raises(IndexError):
        w.holder.grid[3]
    with pytest.raises(DoesNotFit, match="256"):
        w.holder.grid[0] = [1, 256]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"holdr.wide": 1}, "did you mean holder"),
        ({"holder.grid[9]": [1]}, "no field"),
        ({"holder.first.value": 1}, "no target"),
        ({"holder.wide": 2**63}, "does not fit s64"),
        ({"holder.wide": "0x8000000000000000"}, "9223372036854775808 does not fit s64"),
        ({"holder.first": "NEW"}, "is no pointer"),
        ({"holder.single": "many"}, "does not fit f32"),
        ({"holder": 1}, "one by one"),
        ({"holder..x": 1}, "not a path"),
        ({"root": [1]}, "does not fit"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(InputError, match=message):
        from_plain(BOUND, values)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{", "[" * 100_000, json.dumps({"format": 2, "values": {}}), '{"format":1,"values":{"a":1,"a":2}}'],
)
def test_a_bad_world_file_is_refused(tmp_path, text):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(InputError, match=r"w\.json"):
        SavedWorld.read(tmp_path / "w.json")


def test_bad_layouts_are_refused():
    with pytest.raises(InputError, match="overlaps"):
        type("Bad", (Struct,), {"a": at(0, u32), "b": at(2, u8)})
    with pytest.raises(InputError, match="past its size"):
        type(Struct)("Bad", (Struct,), {"a": at(2, u32)}, size=4)
    with pytest.raises(InputError, match="overlap"):
        BoundWorld(type(World)("Bad", (World,), {"a": at(16, u32), "b": at(18, u8)}), GBA, int, range(64, 128))
    with pytest.raises(InputError, match="limit"):
        u32[1 << 40]


def test_a_field_cannot_be_the_same_as_one_of_another_size():
    class Uneven(World):
        a = given(u16)
        b = given(u32, same_as("a"))

    with pytest.raises(InputError, match="which has another size"):
        BoundWorld(Uneven, GBA, int, range(0x1000, 0x2000)).generate(Pick(0))


def test_flags_combine_as_sets_do():
    class Marked(World):
        marks = given(flags(8), {1, 2})

    bound_world = BoundWorld(Marked, GBA, int, range(0x1000, 0x2000))
    marks = bound_world.open(bound_world.generate(Pick(0))).marks
    assert (marks | {9}, marks - {1}, marks & {2, 3}, repr(marks)) == ({1, 2, 9}, {2}, {2}, "{1, 2}")


def test_a_pointer_into_the_middle_of_a_later_fields_target_survives_a_file():
    class Outer(Struct, size=16):
        inner = at(4, Link)

    class Pointing(World):
        early = given(ptr(Link), ZERO)
        late = given(ptr(Outer))

        def aim(self, pick):
            self.early = self.late.inner

    bound_world = BoundWorld(Pointing, GBA, int, BOUND.arena)
    values = to_plain(bound_world, bound_world.generate(Pick(0)))
    assert (values["early"], values["late"]) == ("&late.inner", "new")
    loaded = bound_world.open(from_plain(bound_world, values))
    assert loaded.early is loaded.late.inner


def generated(cls, seed=0):
    bound_world = BoundWorld(cls, GBA, int, BOUND.arena)
    return bound_world.open(bound_world.generate(Pick(seed)))


def test_a_subclass_narrows_a_range_without_repeating_the_offset():
    class Narrow(Link):
        value = given(s16, 7)

    class Narrowed(World):
        link = given(Narrow)

    assert generated(Narrowed).link.value == 7
    assert (Narrow._layout.part(".value")[0], Narrow._layout.size) == (4, 12)
    with pytest.raises(InputError, match=r"Wide\.value has 4 bytes, and the field that it replaces has 2"):
        type("Wide", (Link,), {"value": given(s32)})


def test_noise_on_a_pointer_is_for_its_target():
    class Buffers(World):
        one = given(ptr(u8[16]), NOISE)
        several = given(ptr(u16[8])[2], NOISE)
        zeros = given(ptr(u8[4]), maybe(1, ZERO))
        null = given(ptr(u8[4]), ZERO)

    made, pick = generated(Buffers), Pick(0)
    assert bytes(made.one) == pick.noise(16)
    assert [list(row) for row in made.several] == [list(array("H", pick.noise(16))) for _ in range(2)]
    assert (made.zeros, made.null) == ([0, 0, 0, 0], None)


def line_of(cls, name):
    return f"test_worlds.py:{cls._fields[name].declared_at[1]}"


@pytest.mark.parametrize(
    ("declared", "values", "problem"),
    [
        (Link, NOISE, "Link holds pointers, so it cannot be NOISE"),
        (ptr(Link), NOISE, "Link holds pointers, so it cannot be NOISE"),
        (u8, 256, "256 does not fit u8"),
        (ptr(u8[2]), ints(300, 300), "300 does not fit u8"),
        (u8, maybe(0.5), "maybe(0.5) is no range for u8"),
        (u8[2], lists(most=3), "u8[2] cannot hold from 0 to 3 elements"),
        (u8, same_as("absent"), "no earlier field"),
        (u8, lambda pick: 1 // 0, "ZeroDivisionError"),
    ],
)
@pytest.mark.parametrize("source", [Pick, Tape])
def test_an_error_in_a_range_names_the_innermost_field_and_its_line(declared, values, problem, source):
    class Inner(Struct):
        fine = given(u8)
        wrong = given(declared, values)

    class Direct(World):
        wrong = given(declared, values)

    class Indirect(World):
        inner = given(ptr(Inner)[2])

    assert Inner._fields["wrong"].declared_at[1] == Inner._fields["fine"].declared_at[1] + 1
    for cls, owner in ((Direct, Direct), (Indirect, Inner)):
        with pytest.raises(InputError) as caught:
            BoundWorld(cls, GBA, int, BOUND.arena).generate(source(0))
        message = str(caught.value)
        assert message.startswith(f"in the range of {owner.__name__}.wrong (") and message.count("the range of") == 1
        assert line_of(owner, "wrong") in message and problem in message


def test_an_aim_that_fills_a_zero_pointer_is_told_how_to_get_a_buffer():
    class Message(Struct):
        unrelated = given(ptr(u8[4]), ZERO)
        text = given(ptr(u8[4]), ZERO)

        def aim(self, pick):
            self.text[0] = 1

    class Talking(World):
        message = given(ptr(Message))

    with pytest.raises(InputError) as caught:
        generated(Talking)
    message = str(caught.value)
    assert message.startswith("in Message.aim: ") and "unrelated" not in message
    assert message.endswith(f"{line_of(Message, 'text')}) null: for a pointer to zeros, write maybe(1, ZERO)")


def test_a_port_that_fills_a_zero_pointer_is_told_so_too():
    class Writing(World):
        counter = at("counter", s32)
        text = given(ptr(u8[4]), ZERO)

    def fill(buffer):
        buffer[0] = 1

    writing = case(sample_game("gba"), Writing, Routine("count", returns=s32), worlds=2)(lambda w, calls: fill(w.text))
    summary = check(writing)["findings"][0]["summary"]
    assert "ZERO leaves Writing.text" in summary and line_of(Writing, "text") in summary


def test_a_traceback_shows_the_generators_source():
    class Failing(World):
        fine = given(u8)
        level = given(u8, lambda pick: 1 // 0)

    with pytest.raises(GenerationError) as caught:
        generated(Failing)
    frame = traceback.extract_tb(caught.value.__cause__.__traceback__)[0]
    assert frame.name == "generate_Failing" and frame.line.startswith("fill_level")


def test_a_type_checker_knows_each_fields_type(tmp_path):
    pytest.importorskip("mypy")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    done = subprocess.run([*command, "tests/typed_layouts.py"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_fields_may_have_the_names_of_the_methods():
    class Aiming(Struct, size=4):
        steady = at(0, u8, 1)

        def aim(self, pick):
            self.steady += 1

    class Archer(Aiming):
        aim = at(1, u8, 7)
        clear = at(2, u8, 8)

    class Shooting(World):
        aim = given(u8, 5)
        new = given(ptr(Archer))

    bound = BoundWorld(Shooting, GBA, int, range(0x02020000, 0x02040000))
    made = bound.open(bound.generate(Pick(0)))
    assert (made.aim, made.new.aim, made.new.clear, made.new.steady) == (5, 7, 8, 2)
    with pytest.raises(InputError, match="rename the field"):

        class Sniper(Archer):
            def aim(self, pick): ...


def test_a_marked_tape_gives_exact_reals_and_patched_noise():
    assert Tape(0, [EXACT, real_rank(1e-300)]).real(0, 1) == 1e-300
    assert Tape(0, [EXACT, real_rank(7.5)]).real(0, 1) == 1
    assert Tape(0, [EXACT, 0, 2, 3, 0xAB, 0, 1]).noise(4) == b"\x01\0\0\xab"
    assert Tape(0, [EXACT + 1]).noise(4) == Tape(0, [0xFFFF_FFFF]).noise(4)
