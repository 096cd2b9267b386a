"""The N64's files: ROMs, splat's YAML, save states and position-independent code."""

import gzip
import hashlib
import zipfile
from contextlib import closing
from random import Random

import pytest

from harness import Executable, Game, Mapped, Routine, State, World, at, case, given, ints, s32
from harness.declare.builds import Inputs, open_builds
from harness.declare.program import loose_program
from harness.image.n64_rom import turned
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.support.errors import InputError
from harness.support.junk import ZEROS
from harness.testing import check

from .machines import JR_RA
from .n64 import vr, words
from .support import SAMPLES, short_search  # noqa: F401 (a fixture)
from .test_linker import EVERYTHING, RESULTS, call, pair_of

V0, A0, AT = 2, 4, 1
HEADER = bytes.fromhex("80371240 0000000f 80000400 00001444 11223344 55667788").ljust(0x3B, b"\0") + b"NTWE\0"
ADD_GLOBAL = words(vr("lui", rt=AT, immediate=0x8000), vr("lw", AT, V0, immediate=0x420), JR_RA, vr("addu", V0, A0, V0))
ROM = b"".join(
    [
        HEADER.ljust(0x1000, b"\0"),
        ADD_GLOBAL.ljust(0x20, b"\0") + words(5, 0, 0, 0),
        *(words(JR_RA, vr("addiu", A0, V0, immediate=number), 0, 0) for number in (1, 2, 3)),
    ]
)
YAML = f"""
sha1: {hashlib.sha1(ROM).hexdigest()}
options:
  platform: n64
  base_path: .
  target_path: game.z64
  symbol_addrs_path: [symbols.txt]
  gp_value: 0x80008000
vram_classes:
  - {{ name: level, vram: 0x80200000 }}
segments:
  - [0x0, header]
  - {{ name: boot, type: bin, start: 0x40 }}
  - name: main
    type: code
    start: 0x1000
    vram: 0x80000400
    bss_size: 0x100
    subsegments:
      - [0x1000, c, main]
      - [0x1020, .data, main]
      - {{ type: bss, vram: 0x80000430, name: main }}
  - {{ name: town, start: 0x1030, vram_class: level, exclusive_ram_id: level, subsegments: [[0x1030, asm]] }}
  - {{ name: cave, start: 0x1040, vram: 0x80200000, exclusive_ram_id: level, subsegments: [[0x1040, c, a]] }}
  - {{ name: paged, type: code, start: 0x1050, vram: 0x7F000000, subsegments: [[auto, c, b], [0x1050, hasm]] }}
  - [0x1060]
"""
SYMBOLS = """
add_bonus = 0x80000400; // type:func
bonus = 0x80000420;
in_town = 0x80200000; // type:func segment:town
in_cave = 0x80200000; // rom:0x1040
paged_in = 0x7F000000;
"""


@pytest.fixture
def folder(tmp_path):
    for name, data in (("game.z64", ROM), ("game.yaml", YAML.encode()), ("symbols.txt", SYMBOLS.encode())):
        (tmp_path / name).write_bytes(data)
    return tmp_path


def result(program, routine, argument=10):
    program = program.needing([routine])
    platform = program.platform
    setup = Setup(program.image.segments, platform.convention, platform.stack, program.image.registers)
    with closing(create_machine(platform, setup)) as machine:
        machine.begin(ZEROS)
        machine.call(program.entry(routine), [(("a0",), "int", argument)])
        return machine.get("v0")


@pytest.mark.parametrize("unit", [1, 2, 4])
@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_rom_runs_in_any_byte_order(tmp_path, unit, is_zipped):
    path = tmp_path / "game"
    assert turned(ROM, unit)[:4].hex() == {1: "80371240", 2: "37804012", 4: "40123780"}[unit]
    if is_zipped:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("readme.txt", "a game")
            archive.writestr("game.n64", turned(ROM, unit))
    else:
        path.write_bytes(turned(ROM, unit))
    assert result(loose_program(path, None, None, []), 0x8000_0400) == 15


@pytest.mark.parametrize("is_the_original", [False, True])
def test_splat_places_segments_and_overlays(folder, is_the_original):
    (folder / "game.z64").write_bytes(turned(ROM, 2))
    yaml = folder / "game.yaml"
    program = loose_program(*((yaml, None, None, []) if is_the_original else (folder / "game.z64", None, None, [yaml])))
    assert [result(program, name) for name in ("add_bonus", "in_town", "in_cave", "paged_in")] == [15, 11, 12, 13]
    assert program.image.registers == {"gp": 0x8000_8000}
    assert program.image.read(0x8000_0430, 4) is None  # The boot code's copy of more ROM is no part of the program.
    assert program.is_variable(0x8000_0420, 4, 0x8000_0404)
    with pytest.raises(InputError, match="town"):
        program.needing([0x8020_0000])


def test_a_linker_map_places_a_roms_segments(folder):
    (folder / "game.map").write_text(
        "Linker script and memory map\n"
        ".main 0x80000400 0x30 load address 0x00001000\n .text 0x80000400 0x20 a.o\n  0x80000400 add_bonus\n"
        ".town 0x80200000 0x10 load address 0x00001030\n .text 0x80200000 0x10 b.o\n  0x80200000 in_town\n"
        ".cave 0x80200000 0x10 load address 0x00001040\n .text 0x80200000 0x10 c.o\n  0x80200000 in_cave\n"
    )
    program = loose_program(folder / "game.z64", None, None, [folder / "game.map"])
    assert [result(program, name) for name in ("add_bonus", "in_town", "in_cave")] == [15, 11, 12]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_yaml_may_be_saved_as_windows_does(folder, encoding):
    for name, text in (("game.yaml", YAML), ("symbols.txt", SYMBOLS)):
        (folder / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert result(loose_program(folder / "game.yaml", None, None, []), "in_cave") == 12


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("sha1: ", "sha1: f", "is not the file that"),
        ("game.z64", "other.z64", "no such file"),
        ("symbols.txt", "other.txt", "no such file"),
        ("platform: n64", "platform: psp", "for the platform 'psp'"),
        ("[0x1060]", "[0x2000]", "cut short"),
        ("  - [0x1060]", "", "does not end its segments"),
        ("start: 0x1040", "start: 0x100", "starts before it"),
        ("0x7F000000", "high", "no address"),
        ("segments:\n  - [0x0", "segments: [\n  - [0x0", "not valid YAML at line"),
        ("options:", "other:", "unknown kind|no splat configuration"),
        ("options:", "deep: " + "[" * 100_000 + "\noptions:", "nest"),
        ("options:", "a: &a [1]\nb: &b [*a, *a]\noptions:", "alias inside an anchor"),
    ],
    ids=range(12),
)
def test_a_faulty_yaml_is_refused_in_one_line(folder, old, new, problem):
    (folder / "game.yaml").write_text(YAML.replace(old, new))
    for original, symbols in (("game.yaml", []), ("game.z64", [folder / "game.yaml"])):
        if original == "game.yaml" or new != "other.z64":
            with pytest.raises(InputError, match=problem) as caught:
                loose_program(folder / original, None, None, symbols)
            assert "\n" not in str(caught.value)


def test_damaged_files_open_or_are_refused(folder):
    random, refused = Random(1), 0
    for number in range(200):
        name, data = [("game.z64", ROM), ("game.yaml", YAML.replace("sha1", "md5").encode())][number % 2]
        damaged = bytearray(data[: random.choice([len(data), len(data), random.randrange(1, len(data))])])
        for _ in range(3):
            damaged[random.randrange(min(len(damaged), 12 if name == "game.z64" else 9999))] = random.choice(
                b"0:[]-x\n\xff"
            )
        (folder / "game.z64").write_bytes(ROM)
        (folder / name).write_bytes(damaged)
        try:
            loose_program(folder / name, None, None, [])
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert 50 < refused < 200


# Cases.


class Bonus(World):
    amount = given(s32, ints(0, 99))


def game(folder, **options):
    return Game("game", "The game", "n64", Executable(), symbol_files=[folder / "game.yaml"], **options)


def test_a_declared_mapping_is_the_same_memory(folder):
    class Mirrored(Bonus):
        bonus = at(0x8000_0420, s32, ints(0, 99))

    mapped = game(folder, mappings=[Mapped(0x7000_0000, 0x40_0000, onto=0x8000_0000)])
    declared = case(mapped, Mirrored, Routine(0x7000_0400, "amount", returns=s32), worlds=20)
    assert check(declared(lambda w, calls: w.amount + w.bonus), folder / "game.z64")["verdict"] == "equal"
    assert check(declared(lambda w, calls: w.amount + 5), folder / "game.z64")["verdict"] == "mismatch"


def ram(size=8 << 20):
    data = bytearray(size)
    data[0x318:0x31C], data[0x400:0x430] = words(size), ROM[0x1000:0x1030]
    data[0x420:0x424] = words(0x0102_0304)
    return bytes(data)


def mupen(rom=ROM):
    header = b"M64+SAVE\0\1\x09\0" + hashlib.md5(rom).hexdigest().upper().encode()
    return gzip.compress(header.ljust(0x1BC, b"\0") + turned(ram(), 4) + bytes(99), 1)


def project64(magic=b"\xc8\xa6\xd8\x23", start=0x75C, rom=ROM):
    header = magic + (4 << 20).to_bytes(4, "little") + turned(rom[:0x40], 4)
    return header.ljust(start, b"\0") + turned(ram(4 << 20), 4) + bytes(0x2000)


def saved(folder, data, is_zipped=False):
    path = folder / "state"
    if is_zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("game.dat", b"\x23\xcd\xd2\x56")
            archive.writestr("game.pj", data)
    else:
        path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("make", "is_zipped"),
    [
        (mupen, False),
        (project64, False),
        (project64, True),
        (lambda: project64(b"\xac\x3f\xef\x25", 0xA60), True),
        (ram, False),
        (lambda: turned(ram(4 << 20), 4), False),
    ],
)
def test_a_state_gives_its_ram_in_the_consoles_order(folder, make, is_zipped):
    state = State(saved(folder, make(), is_zipped)).load("n64")
    assert result(loose_program(folder / "game.z64", None, None, []).on(state), 0x8000_0400, 0) == 0x0102_0304


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: mupen(ROM + b"more"), "another revision"),
        (lambda: project64(rom=ROM.replace(b"NTWE", b"NXXP")), "with the game 'NXXP'"),
        (lambda: project64(rom=ROM.replace(b"\x11\x22", b"\0\0")), "another revision"),
        (lambda: mupen()[:5000], "cut short"),
        (lambda: project64()[:5000], "cut short"),
        (lambda: project64() + b"more", "unknown length"),
        (lambda: gzip.compress(b"text"), "no Mupen64Plus state"),
    ],
)
def test_a_foreign_or_damaged_state_is_refused(folder, make, problem):
    with pytest.raises(InputError, match=problem):
        loose_program(folder / "game.z64", None, None, []).on(State(saved(folder, make())).load("n64"))


@pytest.mark.parametrize("files", [("O2.a", "pic.a"), ("pic.elf", "pic.a"), ("O0.elf", "pic.elf")], ids="-".join)
def test_position_independent_code_computes_what_the_source_says(files):
    both = open_builds(Inputs(*(SAMPLES / "objects" / f"n64-{name}" for name in files)))
    for name, expected in RESULTS.items():
        if name == "cases" and "pic.elf" in files:
            with pytest.raises(InputError, match="position-independent jump table"):
                pair_of(both, name, EVERYTHING)
            continue
        pair = pair_of(both, name, EVERYTHING)
        assert call(pair.original, range(4)) == call(pair.rebuilt, range(4)) == (expected, []), name
