"""Binary against binary. No case here has a Python port."""

import random
import shutil
import subprocess
from dataclasses import replace

import pytest

from harness import (
    ZERO,
    Address,
    Allocator,
    Call,
    Executable,
    Foreign,
    Free,
    Game,
    Routine,
    Struct,
    World,
    at,
    case,
    given,
    kept,
    maybe,
    ptr,
    ref,
    s16,
    s32,
    u8,
)
from harness.declare.program import open_program
from harness.project import Project
from harness.support.errors import InputError

from .armeb import ARMEB  # noqa: F401
from .linked import link, needs_compiler
from .ports import checked, comparison_with, mismatch
from .support import DRAW, NOTIFY, ROOT, SAMPLES, Seeds, WithThing, refusal, sample_game, sample_project, twinrun


def no_port(w, calls):
    raise NotImplementedError


class Scoring(Seeds, WithThing):
    level = given(s32)
    counter = at("counter", s32)


def score(machine):
    routine = Routine("score", "thing", "level", returns=s32)
    return case(sample_game(machine), Scoring, routine, hooks=[DRAW, NOTIFY])(no_port)


@pytest.mark.parametrize(
    "build", ["gamecube-O0", "gba-O0", "gba-Os", "gba-arm", "ps2-O0", "armeb-O0", "armeb-exe", "aarch64-exe"]
)
def test_another_build_of_the_same_source_is_equal(build):
    assert checked(score(build.partition("-")[0]), SAMPLES / f"{build}.elf")["verdict"] == "equal"


def test_one_changed_constant_is_a_mismatch_that_is_shrunk_and_placed():
    result = checked(score("gba"), SAMPLES / "gba-changed.elf")
    finding = next(each for each in result["findings"] if each["summary"] == "thing.c differs")
    assert result["verdict"] == "mismatch" and finding["world"] == {"thing": "new", "thing.kind": 1}
    field = next(field for field in finding["frames"][0]["fields"] if field["path"] == "thing.c")
    assert (field["original"], field["port"]) == ("7", "8")
    assert field["original_site"].startswith("score+") and field["port_site"].startswith("score+")
    assert field["original_site"] != field["port_site"] == finding["diagnosis"]["surfaced"]
    assert finding["port_line"].startswith("score+")


class Node(Struct, size=8):
    next = at(0, ptr(lambda: Node), maybe(0.5))
    value = at(4, s32)


def test_allocated_blocks_pair_up():
    class Listed(World):
        head = at("list", ptr(Node), maybe(0.5))
        value = given(s32)

    routine, hooks = Routine("push_two", "value", returns=None), [Allocator("allocate"), Free("release")]
    pushing = case(sample_game("gba"), Listed, routine, hooks=hooks)(no_port)
    assert checked(pushing, SAMPLES / "gba-O0.elf")["verdict"] == "equal"


MOVED = replace(sample_game("gba"), stand_in=SAMPLES / "moved.elf")
ORIGINAL = open_program(MOVED, MOVED.stand_in)


class Pointing(World):
    n = given(s32)
    chosen = at("chosen", ptr(u8), ZERO)
    declared = at(ORIGINAL.address("declared"), s32[2])
    handler = at("handler", ptr(u8), ZERO)

    def aim(self, pick):
        self.handler = Foreign(ORIGINAL.address(pick.choice(("draw", "other"))))


def moved(name, returns, game=MOVED):
    routine = Routine(name, "n", returns=returns)
    return case(game, Pointing, routine, hooks=[Call("notify", what=ref(u8))], budget=2000)(no_port)


@pytest.mark.parametrize(
    ("name", "returns", "summary"),
    [
        ("choose_routine", None, "chosen differs"),
        ("choose_declared", ptr(u8), "the result differs"),
        ("choose_undeclared", ptr(u8), "the result differs"),
        ("hard_coded", ptr(u8), "the result differs"),
        ("pass_byte", None, "notify, differs in its arguments"),
        ("call_handler", s32, "the result differs"),
        ("write_undeclared", None, "(undeclared), outside the declared fields"),
        ("wander", s32, "the port jumped to 0x60000000"),
        ("spin", s32, "the port did not return within its instruction budget"),
    ],
)
def test_addresses_are_compared_by_what_they_name(name, returns, summary):
    assert checked(moved(name, returns), SAMPLES / "moved-O0.elf", 8)["verdict"] == "equal"
    assert summary in mismatch(checked(moved(name, returns), SAMPLES / "moved-changed.elf", 8))["summary"]


def test_the_builds_really_differ_in_every_address():
    other = open_program(MOVED, SAMPLES / "moved-O0.elf")
    for name in ("draw", "other", "declared", "undeclared", "chosen", "handler", "left", "right"):
        assert other.address(name) != ORIGINAL.address(name)
    assert f"{ORIGINAL.address('declared'):#010x}" in (SAMPLES / "moved.c").read_text()


def test_a_routine_is_found_by_its_link_name_or_by_the_name_at_its_address():
    at = ORIGINAL.address("call_handler")
    for where, symbols in [("mine", {"mine": Address(at, link="call_handler")}), ("mine", {"mine": at}), (at, {})]:
        named = moved(where, s32, replace(MOVED, symbols=symbols))
        assert checked(named, SAMPLES / "moved-O0.elf", 4)["verdict"] == "equal"
        assert checked(named, SAMPLES / "moved-changed.elf", 4)["verdict"] == "mismatch"


def test_files_that_cannot_be_the_port_are_refused(tmp_path):
    (tmp_path / "empty").write_bytes(b"")
    for chosen, port, words in [
        (moved("only_in_original", s32), SAMPLES / "moved-O0.elf", "has no symbol only_in_original"),
        (score("gba"), SAMPLES / "moved.elf", "has no symbol seed"),
        (score("gba"), SAMPLES / "ps2.elf", "not for gba"),
        (score("gba"), SAMPLES / "samples.c", "--port takes a shared library or a rebuilt ELF"),
        (score("gba"), tmp_path / "empty", "an empty file"),
        (score("gba"), tmp_path / "absent", "there is no such file"),
    ]:
        with pytest.raises(InputError, match=words):
            comparison_with(chosen, port)


def test_a_damaged_build_is_refused_or_loaded(tmp_path):
    whole, chance, refused = (SAMPLES / "gba-O0.elf").read_bytes(), random.Random(0), 0
    for _ in range(40):
        data = bytearray(whole[: chance.choice((len(whole), chance.randrange(len(whole))))])
        for _ in range(20):
            data[chance.randrange(len(data))] = chance.randrange(256)
        (tmp_path / "damaged.elf").write_bytes(data)
        try:
            comparison_with(score("gba"), tmp_path / "damaged.elf")
        except InputError:
            refused += 1
    assert refused


def test_the_command_reports_and_replays(tmp_path):
    sample_project(tmp_path, "from tests.test_rebuilt import score\nscoring = score('gba')\n")
    port = ["--port", SAMPLES / "gba-changed.elf"]
    done = twinrun("diff", "-n", 20, "-j", 1, *port, cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert done.returncode == 1 and "port gba-changed.elf" in done.stdout, done.stdout + done.stderr
    replay = next(line for line in done.stdout.splitlines() if line.startswith("Replay")).split()[2:]
    assert "--port" in replay
    shown = twinrun(*replay, "--pdb", cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert "MISMATCH" in shown.stdout and "--pdb needs a port in Python" in refusal(shown)


@needs_compiler
def test_a_game_stand_in_at_o0_with_its_globals_moved(tmp_path):
    folder = shutil.copytree(ROOT / "standins/golden_sun", tmp_path / "source")
    names = ("gFlags", "gGame", "gUnits", "gRandomState", "gWork", "gZones", "gBattleMusic")
    places = "".join(f"{name} = {0x02008000 + 0x1000 * n:#x};" for n, name in enumerate(names))
    (folder / "link.ld").write_text(places + "SECTIONS { .text 0x08000000 : { *(.text* .rodata*) } }")
    flags = "-O0 -nostdlib -mcpu=arm7tdmi -mthumb -mthumb-interwork -fcall-used-r4 -ffixed-r9 -ffunction-sections"
    link = "-Wl,--gc-sections,-e,Encounter_SelectEnemyGroup -T link.ld core.c encounter.c -lgcc -o rebuilt.elf"
    encounter, source = Project(ROOT).cases["select_enemy_group"], folder / "encounter.c"

    def verdict():
        subprocess.run(["arm-none-eabi-gcc", *flags.split(), *link.split()], cwd=folder, check=True)
        return checked(encounter, folder / "rebuilt.elf", 300)["verdict"]

    assert verdict() == "equal"
    source.write_text(source.read_text().replace("> 130", "> 131"))
    assert verdict() == "mismatch"


@needs_compiler
def test_a_branch_that_only_the_rebuilt_code_has(tmp_path):
    source = (SAMPLES / "samples.c").read_text().replace("    counter++;\n", "    if (t->b != 0x1BADB002) counter++;\n")
    (tmp_path / "extra.c").write_text(source)
    flags = ["-O1", "-fno-inline", "-nostdlib", "-mcpu=arm7tdmi", "-mthumb", "-T", SAMPLES / "gba.ld"]
    subprocess.run(["arm-none-eabi-gcc", *flags, "extra.c", "-lgcc", "-o", "extra.elf"], cwd=tmp_path, check=True)
    assert mismatch(checked(score("gba"), tmp_path / "extra.elf"))["world"]["thing.b"] == 0x1BADB002


SCRIPT = "SECTIONS { .text 0x08000000 : { *(.text* .rodata*) } .data 0x02000000 : { *(.data* .bss*) } }"


def built(folder, name, sources, *flags, script=SCRIPT):
    return link(folder / f"{name}.elf", sources, script, *flags)


def game_of(path):
    return Game("built", "the built game", "gba", Executable(), stand_in=path)


class Number(World):
    n = given(u8)


@needs_compiler
def test_an_unnamed_address_after_a_label_with_no_size_stays(tmp_path):
    class Poked(Number):
        far = at(0x02001000, s32)

    sources = {"a.c": "void poke(int n) { *(volatile int *)0x02001000 += n; }"}
    original = built(tmp_path, "original", sources, script="label = 0x02000100;" + SCRIPT)
    rebuilt = built(tmp_path, "rebuilt", sources, "-O0", script="label = 0x02000200;" + SCRIPT)
    poking = case(game_of(original), Poked, Routine("poke", "n", returns=None))(no_port)
    assert checked(poking, rebuilt, 8)["verdict"] == "equal"


STATIC = (
    "static __attribute__((noipa)) int helper(int n) {{ return n + {}; }} int {}(int n) {{ return helper(n) * 2; }}"
)


@needs_compiler
def test_static_functions_of_one_name_are_paired_by_their_files(tmp_path):
    town, cave = STATIC.format(1, "town"), STATIC.format(2, "cave")
    game = game_of(built(tmp_path, "original", {"town.c": town, "cave.c": cave}))
    rebuilt = built(tmp_path, "rebuilt", {"cave.c": STATIC.format(3, "cave"), "town.c": town}, "-O0")
    address = open_program(game, game.stand_in).address

    def verdict(where, *hooks):
        made = case(game, Number, Routine(where, "n", returns=s32), hooks=hooks)(no_port)
        return checked(made, rebuilt, 4)["verdict"]

    assert [verdict("town.c::helper"), verdict(address("src/town.c::helper"))] == ["equal", "equal"]
    assert [verdict("cave.c::helper"), verdict(address("cave.c::helper"))] == ["mismatch", "mismatch"]
    assert verdict("cave", Call("cave.c::helper", name="helper", n=s32, returns=s32, answer=7)) == "equal"
    with pytest.raises(InputError, match=r"ambiguous: town\.c::helper at .*, cave\.c::helper at"):
        verdict("helper")


TABLES = """
const short prices[4] = {1, 2, 3, %s};
const char *const names[2] = {"one", "%s"};
int price(int n) { return prices[n & 3] + names[n & 1][1]; }
"""


@needs_compiler
@pytest.mark.parametrize(
    ("changes", "verdict"), [((4, "two"), "equal"), ((5, "two"), "mismatch"), ((4, "ten"), "mismatch")]
)
def test_what_is_kept_from_the_file_is_kept_from_each_builds_own(tmp_path, changes, verdict):
    class Priced(Number):
        prices = at("prices", s16[4], kept())
        names = at("names", ptr(u8[4])[2], kept())

    game = game_of(built(tmp_path, "original", {"a.c": TABLES % (4, "two")}))
    rebuilt = built(tmp_path, "rebuilt", {"a.c": TABLES % changes}, "-O0")
    pricing = case(game, Priced, Routine("price", "n", returns=s32))(no_port)
    assert checked(pricing, rebuilt, 30)["verdict"] == verdict
