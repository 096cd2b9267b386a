"""Layouts from C headers."""

import shutil
from random import Random

import pytest

from harness import Header, Routine, World, at, case, chars, ee32, f32, given, ints, maybe, ptr, s8, s32, u8, u32, u64
from harness.numbers import s32 as wrap
from harness.platforms.registry import platform
from harness.support.errors import InputError
from harness.testing import check
from harness.world.pick import Pick
from harness.world.world import BoundWorld

from .compiled_layouts import COMPILERS, disagreements, random_structs
from .support import SAMPLES, sample_game

NAMES = ["Actor", "Party", "Vector", "union Either"]
NAMES += [f"struct {tag}" for tag in ("Tight", "Spaced", "Holder", "Pushed", "Popped")]


def sample(machine):
    return Header("samples/layouts.h", machine, include=["samples\\include"])


GBA = sample("gba")


def written(folder, text, **options):
    (folder / "a.h").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Header(folder / "a.h", "gba", **options)


def generated(layout, seed=0):
    world = type("One", (World,), {"it": at(0x02000000, layout)})
    bound_world = BoundWorld(world, platform("gba"), int, range(0x02020000, 0x02040000))
    return bound_world.open(bound_world.generate(Pick(seed))).it


@pytest.mark.parametrize("machine", COMPILERS)
def test_layouts_are_the_cross_compilers(machine, tmp_path):
    if not shutil.which(compiler := COMPILERS[machine].split()[0]):
        pytest.skip(f"{compiler} is not installed")
    flags = [f"-I{SAMPLES}", f"-I{SAMPLES / 'include'}"]
    count, wrong = disagreements(sample(machine), '#include "layouts.h"', machine, NAMES, tmp_path, flags)
    assert count > 80 and wrong == []
    text, names = random_structs(Random(0), 100)
    (tmp_path / "random.h").write_text(text)
    count, wrong = disagreements(Header(tmp_path / "random.h", machine), text, machine, names, tmp_path)
    assert count > 400 and wrong == []


@pytest.mark.parametrize(
    ("machine", "sizes", "char", "real"),
    [
        ("gba", [80, 24, 6], u8, f32),
        ("gba-apcs", [80, 20, 8], u8, f32),
        ("gba-agbcc", [80, 20, 8], u8, f32),
        ("ps2", [80, 32, 6], s8, ee32),
        ("ps2-long32", [80, 24, 6], s8, ee32),
        ("arm", [80, 24, 6], u8, f32),
        ("aarch64", [104, 48, 6], u8, f32),
    ],
)
def test_each_machine_has_its_own_sizes(machine, sizes, char, real):
    header = sample(machine)
    assert [header.struct(name)._layout.size for name in ("Actor", "Sizes", "Either")] == sizes
    fields = header.struct("Actor")._fields
    assert fields["name"].type.element.name == char.name
    assert fields["position"].type.part(".x")[1] is real


def test_agbccs_bit_fields_cross_their_units(tmp_path):
    (tmp_path / "a.h").write_text("struct S { unsigned char a : 6, b : 6; };")
    masks = [Header(tmp_path / "a.h", m).struct("S")._layout.mask for m in ("gba-agbcc", "gba-apcs")]
    assert masks == [0x0FFF, 0x3F3F]


def test_ranges_reach_members_nested_structs_and_other_classes():
    actor = GBA.struct("Actor", hp=ints(1, 9), level=50, high=7, position={"x": 1.5}, name=given(chars(6), b"Ivan"))
    party = generated(GBA.variable("party", actor))
    member = party.members[2]
    assert 1 <= member.hp <= 9 and (member.level, member.high, member.position.x, member.name) == (50, 7, 1.5, b"Ivan")
    assert (party.leader, member.next, member.think, member.data, member.seen in (0, 1)) == (None, None, 0, 0, True)
    assert type(member) is actor and {"from_", "clear_", "low"} <= set(actor._fields) and "word" not in actor._fields
    assert generated(GBA.struct("Party", leader={"kind": 3})).leader.kind == 3


def test_a_union_is_its_largest_member_unless_another_is_chosen():
    assert list(GBA.struct("Either")._fields) == ["halves"]
    assert list(GBA.struct("Either", small=None)._fields) == ["small"]


def test_constants():
    names = "EARTH", "BELOW", "LETTER", "FLAG_COUNT", "ALL_BITS"
    assert [GBA.constant(name) for name in names] == [5, -1, 65, 38, 0xFFFFFFFF]


@pytest.mark.parametrize(
    ("expression", "value"),
    [("-7 / 2", -3), ("-7 % 2", -1), ("-1 < 0u", 0), ("(unsigned char)300", 44), ("010 + 0b11", 11), ("0 && 1/0", 0)],
)
def test_constants_follow_c(tmp_path, expression, value):
    assert written(tmp_path, f"#define X ({expression})").constant("X") == value


@pytest.mark.parametrize("machine", ["gba", "ps2"])
def test_a_case_runs_on_a_struct_that_points_at_itself(machine):
    node = Header(SAMPLES / "samples.c", machine).struct("Node", next=maybe(0.7))

    class Listed(World):
        head = at("list", ptr(node), maybe(0.8))

    def total(node):
        return wrap(node.value + total(node.next)) if node else 0

    made = case(sample_game(machine), Listed, Routine("sum_list", returns=s32), worlds=50)
    assert check(made(lambda w, calls: total(w.head)))["verdict"] == "equal"
    assert check(made(lambda w, calls: w.head.value if w.head else 0), fail_fast=True)["verdict"] == "mismatch"


TEXT = "// \u30b2\u30fc\u30e0\n#define N \\\n  2\nstruct S { int a[N]; };"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "shift-jis"])
def test_headers_as_windows_saves_them(tmp_path, encoding):
    assert written(tmp_path, TEXT.replace("\n", "\r\n").encode(encoding)).struct("S")._layout.size == 8


def test_defines_several_headers_and_what_cannot_be_read(tmp_path):
    (tmp_path / "first.h").write_text("typedef unsigned long long u64;\nMYSTERY(1) int x y;\n")
    (tmp_path / "second.h").write_text("struct S {\n#if JAPAN\nu64 a;\n#else\nunsigned a;\n#endif\n};")
    for japan, type in ((1, u64), (0, u32)):
        header = Header([tmp_path / "first.h", tmp_path / "second.h"], "gba", defines={"JAPAN": japan})
        assert header.struct("S")._fields["a"].type.name == type.name


BOMB = "#define M0 1\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40)) + "M40"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("struct SS { int a; };", "defines no type S: did you mean SS"),
        ("\nstruct S {\n  u16 a;\n};", r"a\.h:3: .*u16.* is not understood"),
        ("struct S { int a[COUNT]; };", "COUNT is no known integer constant"),
        ("struct S { struct T a; };", "defines no type T"),
        ("struct S { struct S a; };", "holds itself"),
        ("struct S { int a[1 << 30]; };", "the limit is"),
        ("struct S { char a : 9; };", "cannot have 9 bits"),
        ("struct S { int a;", "never closed"),
        ("typedef int S;", "no struct or union"),
        ("struct S { int a __attribute__((vector_size(16))); };", "not modelled"),
        ("#pragma options align=mac68k", "not modelled"),
        ('\n#include "absent.h"', r"a\.h:2: absent\.h is not found"),
        ('#include "a.h"', "include 64 deep"),
        ("#error wrong region", "#error wrong region"),
        (BOMB, "steps to expand"),
    ],
    ids=range(15),
)
def test_a_wrong_header_gets_one_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        written(tmp_path, text).struct("S")


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"levle": 1}, "did you mean level"),
        ({"word": 1, "low": 2}, "share a union"),
        ({"hp": {"a": 1}}, "is no struct"),
        ({"name": given(chars(7))}, "has 6 bytes"),
    ],
)
def test_a_wrong_range_gets_one_line(ranges, message):
    with pytest.raises(InputError, match=message):
        GBA.struct("Actor", **ranges)
