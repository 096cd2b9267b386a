"""Layouts from C headers."""

import ast
import runpy
import shutil
from random import Random

import pytest
from click.testing import CliRunner

from harness import (
    Header,
    Routine,
    World,
    at,
    case,
    chars,
    ee32,
    f32,
    given,
    ints,
    maybe,
    ptr,
    s8,
    s16,
    s32,
    u8,
    u32,
    u64,
)
from harness.cli.header import layouts as layouts_command
from harness.header.target import find_target
from harness.numbers import s32 as wrap
from harness.platforms.registry import platform
from harness.support.errors import InputError
from harness.testing import check
from harness.world.pick import Pick
from harness.world.pointers import Pointer
from harness.world.world import BoundWorld

from .compiled_layouts import COMPILERS, disagreements, random_structs
from .support import SAMPLES, sample_game
from .type_checks import assert_passes_mypy

NAMES = ["Actor", "Party", "Vector", "union Either"]
NAMES += [f"struct {tag}" for tag in ("Tight", "Spaced", "Holder", "Pushed", "Popped")]


def sample(machine):
    return Header("samples/layouts.h", machine, include=["samples\\include"])


SAMPLE = sample("gba")


def written(folder, text, machine="gba"):
    (folder / "a.h").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Header(folder / "a.h", machine)


def generated(layout, seed=0):
    world = type("One", (World,), {"it": at(0x02000000, layout)})
    bound_world = BoundWorld(world, platform("gba"), int, range(0x02020000, 0x02040000))
    return bound_world.open(bound_world.generate(Pick(seed))).it


@pytest.mark.parametrize("machine", COMPILERS)
def test_layouts_are_the_cross_compilers(machine, tmp_path):
    if not shutil.which(compiler := COMPILERS[machine].split()[0]):
        pytest.skip(f"{compiler} is not installed")
    has_attributes = machine != "msvc"
    if has_attributes:
        flags = [f"-I{SAMPLES}", f"-I{SAMPLES / 'include'}"]
        count, wrong = disagreements(sample(machine), '#include "layouts.h"', machine, NAMES, tmp_path, flags)
        assert count > 80 and wrong == []
    text, names = random_structs(Random(0), 100, has_attributes)
    (tmp_path / "random.h").write_text(text)
    count, wrong = disagreements(Header(tmp_path / "random.h", machine), text, machine, names, tmp_path)
    assert count > 400 and wrong == []


@pytest.mark.parametrize(
    ("machine", "sizes", "char", "real"),
    [
        ("gba", [80, 24, 6], u8, f32),
        ("gba-apcs", [80, 20, 8], u8, f32),
        ("gba-agbcc", [84, 20, 8], u8, f32),
        ("ps2", [88, 32, 6], s8, ee32),
        ("ps2-c99", [80, 32, 6], s8, ee32),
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


DOOR = "struct Door { bool open; unsigned char key; short timer; };"


@pytest.mark.parametrize(
    ("machine", "size"),
    [("gba-agbcc", 8), ("ps2", 8), ("gba", 4), ("gba-apcs", 4), ("ps2-c99", 4), ("ps2-long32", 4), ("aarch64", 4)],
)
def test_bool_is_an_enum_of_four_bytes_under_gcc_2(tmp_path, machine, size):
    header = written(tmp_path, "#include <stdbool.h>\n" * 2 + DOOR, machine)
    door = header.struct("Door")
    assert (door._layout.size, header.constant("true")) == (size, 1)
    assert {generated(door, seed).open for seed in range(20)} == {0, 1}


@pytest.mark.parametrize(
    ("prelude", "key_offset"),
    [
        ("typedef unsigned char bool;", 1),
        ("#define bool _Bool", 1),
        ("typedef short _Bool;\n#define bool _Bool", 2),
        ("#if __STDC_VERSION__ >= 199901L\n#include <stdbool.h>\n#else\ntypedef short bool;\n#endif", 2),
        ("#if __GNUC__ < 3\ntypedef short bool;\n#else\n#include <stdbool.h>\n#endif", 2),
    ],
)
@pytest.mark.parametrize("machine", ["gba-agbcc", "ps2"])
def test_a_header_for_an_old_compiler_may_declare_its_own_bool(tmp_path, machine, prelude, key_offset):
    assert written(tmp_path, f"{prelude}\n{DOOR}", machine).struct("Door")._fields["key"].where == key_offset


def test_a_double_of_agbcc_has_its_high_word_first(tmp_path):
    rate = written(tmp_path, "struct Rate { double value; };", "gba-agbcc").struct("Rate", value=1.5)
    world = generated(rate)
    assert (world.value, bytes(world._block.data[:8]).hex()) == (1.5, "0000f83f00000000")


def test_ranges_reach_members_nested_structs_and_other_classes():
    actor = SAMPLE.struct("Actor", hp=ints(1, 9), level=50, high=7, position={"x": 1.5}, name=given(chars(6), b"Ivan"))
    party = generated(SAMPLE.variable("party", actor))
    member = party.members[2]
    assert 1 <= member.hp <= 9 and (member.level, member.high, member.position.x, member.name) == (50, 7, 1.5, b"Ivan")
    assert (party.leader, member.next, member.think, member.data, member.seen in (0, 1)) == (None, None, 0, 0, True)
    assert type(member) is actor and {"from_", "clear_", "low"} <= set(actor._fields) and "word" not in actor._fields
    assert generated(SAMPLE.struct("Party", leader={"kind": 3})).leader.kind == 3


def test_a_union_is_its_largest_member_unless_another_is_chosen():
    assert list(SAMPLE.struct("Either")._fields) == ["halves"]
    assert list(SAMPLE.struct("Either", small=None)._fields) == ["small"]


def test_constants():
    names = "EARTH", "BELOW", "LETTER", "FLAG_COUNT", "ALL_BITS"
    assert [SAMPLE.constant(name) for name in names] == [5, -1, 65, 38, 0xFFFFFFFF]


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
        SAMPLE.struct("Actor", **ranges)


# The typed module.

AWKWARD = """
struct Vec { int x; };
struct lambda { char None; };
struct Struct { int at, bits : 3, more : 4; struct Vec Vec, *other, pair[2], (*rows)[2]; short ptr, **array; };
typedef struct { struct { int u8; unsigned char s32; } inner; struct lambda ZERO, *next; } World, Alias;
struct Names { int from, from_, clear, _layout; };
struct Empty {};
"""


def layouts(folder, *arguments):
    """Run `twinrun layouts`, and return what the module that it writes defines."""
    done = CliRunner().invoke(layouts_command, [*map(str, arguments), "-o", str(folder / "layouts.py")])
    if done.exception:
        raise done.exception
    return runpy.run_path(folder / "layouts.py")


def described(type, depth=3):
    """All that a layout says, as nested tuples, following pointers to some depth."""
    if isinstance(type, Pointer):
        return "pointer", described(type.target, depth - 1) if depth else None
    if not type.parts:
        return type.name, type.mask
    return type.size, [(step, offset, described(part, depth)) for step, offset, part in type.parts]


def assert_same_layout(written_class, headers_class, machine):
    platform = find_target(machine).platform
    assert described(written_class._layout.bound(platform)) == described(headers_class._layout.bound(platform))
    ranges = [[field.values for field in cls._fields.values()] for cls in (written_class, headers_class)]
    assert ranges[0] == ranges[1]


@pytest.mark.parametrize("machine", ["gba", "gba-agbcc", "ps2", "aarch64"])
def test_a_module_has_the_layouts_that_a_header_gives(tmp_path, machine):
    module = layouts(tmp_path, SAMPLES / "layouts.h", "--target", machine, "-I", SAMPLES / "include")
    header = sample(machine)
    for name in (each.split()[-1] for each in NAMES):
        assert_same_layout(module[name], header.struct(name), machine)
    text, names = random_structs(Random(1), 40)
    header = written(tmp_path, text + AWKWARD, machine)
    module = layouts(tmp_path, tmp_path / "a.h", "--target", machine)
    for name in [each.split()[-1] for each in names] + ["Struct", "World", "Alias", "Names", "Empty"]:
        assert_same_layout(module[name], header.struct(name), machine)


USE = """
from harness import given, ints, maybe, ptr, s16
from layouts import Actor, Party


class Hero(Actor):
    hp = given(s16, ints(1, 9))
    next = given(ptr(lambda: Hero), maybe(0.5))


def strength(party: Party, hero: Hero) -> float:
    print(party.members[0].levle)  # type: ignore[attr-defined]
    print(party.leader.hp)  # type: ignore[union-attr]
    return party.members[0].position.x + hero.hp
"""


def test_a_module_passes_mypy_and_catches_mistakes(tmp_path):
    written(tmp_path, random_structs(Random(2), 20)[0] + AWKWARD)
    layouts(tmp_path, tmp_path / "a.h", "--target", "ps2")
    (tmp_path / "layouts.py").rename(tmp_path / "awkward.py")
    layouts(tmp_path, SAMPLES / "layouts.h", "Party", "--target", "gba", "-I", SAMPLES / "include")
    (tmp_path / "use.py").write_text(USE)
    assert_passes_mypy(tmp_path, "awkward.py", "layouts.py", "use.py")


def test_a_subclass_narrows_a_range(tmp_path):
    module = layouts(tmp_path, SAMPLES / "layouts.h", "Actor", "--target", "gba", "-I", SAMPLES / "include")

    class Hero(module["Actor"]):
        hp = given(s16, ints(1, 3))

    assert {generated(Hero, seed).hp for seed in range(30)} == {1, 2, 3}
    assert Hero._layout.size == 80 and "Party" not in module


def test_the_options_of_the_command(tmp_path):
    (tmp_path / "first.h").write_text("typedef short s16;")
    written(tmp_path, "typedef union { s16 half[N]; int word; } U;\n#if !EMPTY\n#error\n#endif")
    options = ["--target", "gba", "--first", tmp_path / "first.h", "-DN=3", "-D", "EMPTY"]
    assert list(layouts(tmp_path, tmp_path / "a.h", *options)["U"]._fields) == ["half"]
    assert list(layouts(tmp_path, tmp_path / "a.h", *options, "--member", "U.word")["U"]._fields) == ["word"]
    for member, message in [("V.word", "is named V"), ("U.wrod", "did you mean word")]:
        with pytest.raises(InputError, match=message):
            layouts(tmp_path, tmp_path / "a.h", *options, "--member", member)


def test_a_struct_that_cannot_be_read_is_named_and_costs_no_other(tmp_path):
    written(tmp_path, "struct Bad { u16 a; };\nstruct Good { struct Bad *bad; };")
    assert list(layouts(tmp_path, tmp_path / "a.h", "--target", "gba")["Good"]._fields) == ["bad"]
    assert "# Left out: 'Bad: a.h:1:" in (tmp_path / "layouts.py").read_text()
    with pytest.raises(InputError, match="is not understood"):
        layouts(tmp_path, tmp_path / "a.h", "Bad", "--target", "gba")


def test_the_command_replaces_only_its_own_module(tmp_path):
    written(tmp_path, "struct S { int a; };")
    (tmp_path / "layouts.py").write_text("mine")
    with pytest.raises(InputError, match="is not a generated module"):
        layouts(tmp_path, tmp_path / "a.h", "--target", "gba")
    assert (tmp_path / "layouts.py").read_text() == "mine"


def test_names_from_a_header_stay_text(tmp_path):
    header = tmp_path / "coding=utf-7 ''' #.h"
    header.write_text('struct a$b { int c$, __d, __; };\nstruct Bad { "\\"\\nraise SystemExit#" x; };')
    assert list(layouts(tmp_path, header, "--target", "gba")["a_b"]._fields) == ["c_", "_d", "_"]
    kinds = [type(node) for node in ast.parse((tmp_path / "layouts.py").read_bytes()).body]
    assert kinds == [ast.Expr, ast.ImportFrom, ast.ClassDef]
