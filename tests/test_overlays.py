"""A routine or a global is an overlay and an address."""

from dataclasses import replace

import pytest

from cases.hack.game import GAME as HACK
from harness import Address, Call, Executable, Game, Overlay, Routine, World, at, case, given, s32, u8
from harness.declare.program import loose_program, open_program
from harness.image.symbol_files import companion
from harness.support.errors import InputError

from .linked import link, needs_compiler, objcopy, run
from .ports import checked

pytestmark = needs_compiler

TOWN = """
int town_bonus = 100;
static __attribute__((noipa)) int helper(int x) { return x + town_bonus; }
int First(int x) { return helper(x) + 1; }
"""
CAVE = """
int cave_bonus = 200;
static __attribute__((noipa)) int helper(int x) { return x + cave_bonus; }
int Second(int x) { return helper(x) + 2; }
"""
MAIN = """
__attribute__((section("map_ram"))) int cursor;
__attribute__((section("battle_ram"))) int frame;
int First(int);
int Cursor(void) { return cursor; }
int (*const entry)(int) = First;
int Enter(int x) { return (*(int (*const volatile *)(int))&entry)(x) + 1000; }
"""
SCRIPT = """SECTIONS {
    map_ram 0x02000000 (NOLOAD) : { *(map_ram) }
    battle_ram 0x02000000 (NOLOAD) : { *(battle_ram) }
    OVERLAY 0x03000000 : AT(0x08000100) { .town { *town*(.text*) } .cave { *cave*(.text*) } }
    OVERLAY 0x03001000 : AT(0x08000200) { .town_data { *town*(.data*) } .cave_data { *cave*(.data*) } }
    .text 0x08000000 : AT(0x08000000) { *(.text* .rodata*) }
}"""


def build(folder, *flags, town=TOWN, script=SCRIPT):
    folder.mkdir(exist_ok=True)
    return link(folder / "game.elf", {"main.c": MAIN, "town.c": town, "cave.c": CAVE}, script, "-save-temps", *flags)


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built"))


@pytest.fixture(scope="module", params=["elf", "stripped elf and map", "rom and elf", "rom and map"])
def program(request, elf):
    rom, linker_map = objcopy(elf, "game.bin", "-O", "binary"), elf.with_suffix(".map")
    arguments = {
        "elf": (elf, None, None, []),
        "stripped elf and map": (objcopy(elf, "stripped.elf", "-S"), None, None, [linker_map]),
        "rom and elf": (rom, "gba", 0x08000000, [elf]),
        "rom and map": (rom, "gba", 0x08000000, [linker_map]),
    }
    return loose_program(*arguments[request.param])


def test_a_name_brings_its_overlay_with_its_callees_and_its_data(program):
    assert (run(program, "First", 10), run(program, "Second", 10)) == (111, 212)


def test_an_address_has_the_name_of_the_overlay_in_memory(program):
    address = program.address("First")
    assert [program.needing([name]).where(address) for name in ("First", "Second")] == ["First", "Second"]
    assert program.routine(address) is None


def test_a_bare_address_is_refused_until_its_overlay_is_named(program):
    address = program.address("First") | 1
    with pytest.raises(InputError, match=f"write town::{address:#010x} or cave::{address:#010x}"):
        program.needing([address])
    assert (run(program, f"town::{address:#x}", 10), run(program, f".cave::{address:#x}", 10)) == (111, 212)
    assert program.needing(["Second", address]).where(address) == "Second"


def test_routines_of_overlays_that_clash_are_refused(program):
    with pytest.raises(InputError, match="First needs the overlay town, and Second needs cave"):
        program.needing(["First", "Second"])
    with pytest.raises(InputError, match="cave_bonus is in the overlay cave, but First needs town"):
        program.needing(["First"], ["cave_bonus"])


def test_a_call_into_an_overlay_needs_the_overlay_named(program):
    address = program.address("First")
    assert program.needing(["Enter"]).image.read(address, 2) is None
    assert 'overlays=["town"]' in program.advice(address)
    chosen = program.needing(["Enter"], overlays=["town"])
    assert chosen.where(address) == "First" and not chosen.advice(address)
    with pytest.raises(InputError, match=r"no overlay field: the program has .*town, cave"):
        program.needing(overlays=["field"])


def test_globals_in_shared_ram_need_only_their_addresses(program):
    both = program.needing(["Cursor"], ["cursor", "frame"])
    assert both.address("cursor") == both.address("frame") == 0x02000000
    assert program.needing(["Cursor"], ["frame"]).where_data(0x02000001) == "frame+0x1"
    assert any(0x02000000 in span for span in program.occupied_ram())


def test_a_static_name_is_settled_by_the_overlay_in_memory(elf):
    program = loose_program(elf, None, None, [])
    with pytest.raises(InputError, match=r"ambiguous: town::helper at 0x3000001, cave::helper at 0x3000001"):
        program.needing(["helper"])
    assert (run(program, "town::helper", 1), run(program, "cave.c::helper", 1)) == (101, 201)
    chosen = program.needing(["helper", "Second"])
    assert chosen.name_for(chosen.address("helper")) == "cave::helper"


def test_a_declared_address_finds_its_overlay_by_its_link_name_or_says_it(elf):
    address = loose_program(elf, None, None, []).address("First")
    symbols = {"one": Address(address, link="First"), "two": Address(address, overlay="cave"), "which": address}
    program = open_program(Game("g", "g", "gba", Executable(), symbols), elf)
    assert (run(program, "one", 0), run(program, "two", 0)) == (101, 202)
    with pytest.raises(InputError, match="write town::which or cave::which"):
        program.needing(["which"])
    assert run(program, "cave::which", 0) == 202


def test_the_file_of_one_overlay_is_not_taken_for_another(elf, tmp_path):
    code = objcopy(elf, "town.bin", "-O", "binary", "-j", ".town")
    address = loose_program(elf, None, None, []).address("First") & ~1
    listed = tmp_path / "symbol_addrs.txt"
    listed.write_text(f"First = {address:#x}; // segment:town\nSecond = {address:#x}; // segment:cave\n")
    for symbols in (listed, elf.with_suffix(".map")):
        program = loose_program(code, "gba", 0x03000000, [symbols])
        assert program.needing(["First"]).entry("First") == address | 1
        with pytest.raises(InputError, match="overlay that is not loaded: cave"):
            run(program, "Second", 0)
    (tmp_path / "unknown.bin").write_bytes(code.read_bytes())
    program = loose_program(tmp_path / "unknown.bin", "gba", 0x03000000, [listed])
    with pytest.raises(InputError, match="If it does, write town::First"):
        program.needing(["First"])
    assert program.needing(["town::First"]).entry("town::First") == address | 1


def test_the_elf_beside_a_rom_is_found_only_if_it_is_that_roms(elf, tmp_path):
    rom = objcopy(elf, "game.bin", "-O", "binary")
    assert companion(rom, loose_program(rom, "gba", 0x08000000, []).image) == elf
    other = build(tmp_path, "-O0").with_suffix(".bin")
    other.write_bytes(rom.read_bytes())
    assert companion(other, loose_program(other, "gba", 0x08000000, []).image) is None


class Town(World):
    x = given(u8)
    bonus = at("town_bonus", u8)
    rest = at(0x03001001, u8[3])
    cursor = at("cursor", s32)


@pytest.mark.parametrize("hooks", [[], [Call("helper", x=s32, returns=s32, answer=5)]], ids=["alone", "hooked"])
def test_a_rebuilt_program_runs_its_own_overlay_of_the_routine(elf, tmp_path, hooks):
    game = Game("g", "g", "gba", Executable(), stand_in=elf)
    first = case(game, Town, Routine("First", "x", returns=s32), hooks=hooks)(lambda w, calls: 0)
    renamed = SCRIPT.replace(".town", ".one").replace("0x03000000", "0x03000400")
    assert checked(first, build(tmp_path / "right", "-O0", script=renamed), 8)["verdict"] == "equal"
    wrong = build(tmp_path / "wrong", town=TOWN.replace("+ 1;", "+ 2;"))
    assert checked(first, wrong, 8)["verdict"] == "mismatch"


def test_two_overlay_files_of_a_disc_are_told_apart():
    overlays = [Overlay("DATA/GCMN.PRG", "gcmn.prg"), Overlay("DATA/OTHER.PRG", "other.prg")]
    program = open_program(replace(HACK, release=replace(HACK.release, overlays=overlays)), HACK.stand_in)
    for name, file in (("SetFood", "GCMN.PRG"), ("otherOverlayMain", "OTHER.PRG")):
        assert program.needing([name]).image.read(0x400800, 0x48) == HACK.stand_in.with_name(file).read_bytes()[:0x48]
