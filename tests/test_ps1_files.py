"""The PS1's files: executables, discs, raw overlays and DuckStation's states."""

import lzma
import struct
import sys
import zlib
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from harness import Disc, Executable, Game, Gte, Overlay, Routine, State, World, at, case, kept, s32
from harness.declare.program import loose_program, open_program
from harness.image.loaders import load_any
from harness.numbers.gte.registers import FIELDS
from harness.platforms.ps1 import GTE, RAM, SCRATCHPAD
from harness.run.single_call import CallRequest, call_once
from harness.support.errors import InputError
from harness.testing import check

from . import discs
from .ps1_code import JR_RA, V0, r3000, words
from .support import SAMPLES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BASE, GP, OVERLAYS = 0x8001_0000, 28, 0x8008_0000
START_UP = words(r3000("lui", 0, GP, immediate=0x8002), r3000("addiu", GP, GP, immediate=-0x7FF0))
GIVE_GP = words(JR_RA, r3000("addu", GP, 0, V0))
BOOT = "SLUS_005.94"


def exe(code=GIVE_GP, gp=0, address=BASE, size=0x800):
    header = b"PS-X EXE" + bytes(8) + words(address, gp, address, size)
    return header.ljust(0x800, b"\0") + code.ljust(0x800, b"\0")


def returning(number):
    return words(JR_RA, r3000("ori", 0, V0, immediate=number))


def written(path, data):
    path.write_bytes(data)
    return path


def called(program, name):
    program = program.needing([name])
    return call_once(program, CallRequest(program.entry(name), [], [], 100)).result


@pytest.mark.parametrize(
    ("data", "symbols", "gp"),
    [
        (exe(gp=0x8003_0000), "", 0x8003_0000),
        (exe(START_UP + GIVE_GP, gp=0x8003_0000), "", 0x8001_8010),
        (exe(), "_gp = 0x80040000;", 0x8004_0000),
        (exe(gp=0x8003_0000), "_gp = 0x80040000;", 0x8004_0000),
    ],
    ids=["header", "start-up", "symbol", "symbol over header"],
)
def test_gp_comes_from_the_symbols_the_start_up_code_or_the_header(tmp_path, data, symbols, gp):
    files = [written(tmp_path / "symbol_addrs.txt", symbols.encode())] if symbols else []
    program = loose_program(written(tmp_path / "game.exe", data), None, None, files)
    assert (program.platform.name, program.image.registers, called(program, BASE)) == ("ps1", {"gp": gp}, gp)


def test_an_elf_goes_to_the_playstation_that_it_is_linked_for():
    assert [load_any(SAMPLES / f"{name}.elf").machine for name in ("ps1", "ps2")] == ["ps1", "ps2"]
    with pytest.raises(InputError, match="later MIPS CPU"):
        load_any(SAMPLES / "ps2.elf", "ps1")


@pytest.mark.parametrize(
    ("data", "machine", "message"),
    [
        (exe()[:0x100], None, "cut short"),
        (exe(size=0x2000), None, "cut short"),
        (exe(size=0), None, "not RAM"),
        (exe(size=0xFFFF_F800), None, "not RAM"),
        (exe(address=0x1234_5678), None, "not RAM"),
        (exe(), "ps2", "a PS1 executable"),
        (b"DUCC" + bytes(300), "ps1", "a DuckStation save state"),
        (b"ECM\0" + bytes(300), "ps1", "decode it"),
    ],
    ids=range(8),
)
def test_a_bad_executable_is_refused(tmp_path, data, machine, message):
    with pytest.raises(InputError, match=message):
        load_any(written(tmp_path / "game.exe", data), machine)


def contents(line=f"BOOT = cdrom:\\{BOOT};1\r\nTCB = 4\r\n", boot=BOOT):
    files = {boot: exe(returning(1)), "DATA/TOWN.BIN": returning(2), "DATA/CAVE.BIN": returning(3)}
    return files | ({"SYSTEM.CNF": line.encode()} if line else {})


def with_music(image):
    """The descriptor of a disc with audio tracks counts their sectors too."""
    return image[:0x8050] + words(200_000) + image[0x8054:]


def headless(image):
    return b"".join((bytes(8) + image[at : at + 2048]).ljust(2336, b"\xee") for at in range(0, len(image), 2048))


FORMS = {
    "iso": lambda image: image,
    "bin": lambda image: discs.raw_sectors(image, 2),
    "first track": lambda image: discs.raw_sectors(with_music(image), 2),
    "2336": headless,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_disc_boots_its_executable(tmp_path, form):
    written(tmp_path / "Game (Track 1).bin", FORMS[form](discs.iso(contents())))
    sheet = written(tmp_path / "game.cue", b'FILE "Game (Track 1).bin" BINARY\r\n  TRACK 01 MODE2/2352\r\n')
    program = loose_program(sheet, None, None, [])
    assert (called(program, BASE), program.image.product.serial) == (1, "SLUS-00594")


@pytest.mark.parametrize(
    ("line", "boot"),
    [
        (f"boot=cdrom:{BOOT.lower()}\n", BOOT),
        (f"BOOT\t= cdrom:\\DATA\\{BOOT};1 go\r\n", f"DATA/{BOOT}"),
        ("", "PSX.EXE"),
    ],
)
def test_the_boot_line_is_read_as_games_write_it(tmp_path, line, boot):
    assert load_any(written(tmp_path / "game.iso", discs.iso(contents(line, boot))), "ps1").machine == "ps1"


def test_a_disc_of_the_other_playstation_or_a_short_one_is_refused(tmp_path):
    image = discs.iso(contents())
    with pytest.raises(InputError, match="is a PS1 game, and not for ps2"):
        load_any(written(tmp_path / "game.iso", image), "ps2")
    with pytest.raises(InputError, match="cut short"):
        load_any(written(tmp_path / "short.iso", image[: image.index(b"PS-X EXE") + 100]))
    with pytest.raises(InputError, match="later MIPS CPU"):
        load_any(written(tmp_path / "ps2.iso", discs.iso(discs.contents())), "ps1")


@pytest.mark.parametrize("form", ["disc", "folder", "executable"])
def test_raw_overlays_are_chosen_by_their_symbols(tmp_path, form):
    lines = [f"{name} = {OVERLAYS:#x}; // segment:{name.lower()}" for name in ("Town", "Cave")]
    symbols = written(tmp_path / "symbol_addrs.txt", "\n".join(lines).encode())
    overlays = [Overlay(f"DATA/{name.upper()}.BIN", name, OVERLAYS) for name in ("town", "cave")]
    game = Game("game", "A game", "ps1", Disc(BOOT, overlays=overlays), symbol_files=[symbols])
    folder = discs.folder(tmp_path / "files", contents())
    path = {"folder": folder, "executable": folder / BOOT}.get(form) or written(
        tmp_path / "a.iso", discs.iso(contents())
    )
    program = open_program(game, path)
    assert [called(program, name) for name in (BASE, "Town", "Cave")] == [1, 2, 3]
    with pytest.raises(InputError, match="not within RAM"):
        open_program(replace(game, release=Disc(BOOT, overlays=[replace(overlays[0], address=0x1000_0000)])), path)
    assert called(loose_program(folder / "DATA/CAVE.BIN", "ps1", OVERLAYS, []), OVERLAYS) == 3


# DuckStation's states.

PACKERS = {
    0: bytes,
    1: lambda data: zlib.compress(data, 1),
    2: zstd.compress,
    3: lambda data: lzma.compress(data, preset=0),
}


def marker(name):
    return words(len(name)) + name


@cache
def state(version=86, method=2, serial=b"SLUS-00594", ram_size=2 << 20):
    """The parts are in the order in which DuckStation's DoState functions write them."""
    scratchpad = (marker(b"Bus") + bytes(9) + words(41)).ljust(0x400, b"\0")
    registers = [0] * 64
    registers[9], registers[14], registers[15], registers[58] = 0x1234, 0x0002_FFFF, 0, 0xFFFF_9000
    cpu = marker(b"CPU") + bytes(251) + scratchpad + words(*registers)
    cpu += bytes(0x1400 * (version >= 48) + (version >= 67))
    ram = (bytes(0x15_0000) + b"here").ljust(ram_size, b"\0")
    bus = marker(b"Bus") + words(ram_size) * (version >= 52) + bytes(60) + ram + bytes(0x8_0000 * (version < 58) + 44)
    data = marker(b"System") + bytes(29) + cpu + bus + marker(b"DMA") + bytes(100)
    packed = PACKERS[method](data)
    header = b"DUCC" + words(version) + bytes(128) + serial.ljust(32, b"\0") + bytes(32)
    return header + words(method, len(packed), len(data), 0x100).ljust(0x100 - len(header), b"\0") + packed


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": 3},
        {"version": 66, "method": 1},
        {"version": 51, "method": 0},
        {"version": 42},
        {"ram_size": 8 << 20},
    ],
    ids=str,
)
def test_a_state_gives_the_ram_the_scratchpad_and_the_gte(tmp_path, options):
    memory = State(written(tmp_path / "game_1.sav", state(**options))).load("ps1")
    assert memory.read(RAM.start + 0x15_0000, 4) == b"here"
    assert memory.read(SCRATCHPAD.start + 16, 4) == words(41)
    assert memory.read(GTE.start + FIELDS["sxy2"].offset, 4) == struct.pack("<2h", -1, 2)
    assert memory.read(GTE.start + FIELDS["ir"].offset, 4) == struct.pack("<2h", 0, 0x1234)


def test_a_case_runs_on_a_states_gte(tmp_path):
    class Saved(World):
        gte = at("gte", Gte, kept())

    game = Game("console", "samples", "ps1", Executable(), stand_in=SAMPLES / "ps1/console.elf")
    ram = bytearray(2 << 20)
    for start, data in load_any(game.stand_in).segments:
        ram[start - RAM.start : start - RAM.start + len(data)] = data
    raw = state(method=0)
    start = raw.index(b"here") - 0x15_0000
    saved = State(written(tmp_path / "game_1.sav", raw[:start] + ram + raw[start + len(ram) :]))
    chosen = case(game, Saved, Routine("distance", returns=s32), worlds=2, state=saved)
    assert check(chosen(lambda w, calls: -0x7000 if w.gte.h == 0x9000 else 0), effort=0)["verdict"] == "equal"


def test_a_state_of_another_game_is_refused(tmp_path):
    program = loose_program(written(tmp_path / BOOT, exe()), None, None, [])
    path = written(tmp_path / "game_1.sav", state(serial=b"SLES-01370"))
    with pytest.raises(InputError, match="saved with the game SLES-01370"):
        program.on(State(path).load("ps1"))
    assert program.on(State(path, other_build=True).load("ps1")).base
    with pytest.raises(InputError, match="a DuckStation state, and the case is for gba"):
        State(path).load("gba")


def test_a_dump_of_ram_is_a_state(tmp_path):
    memory = State(written(tmp_path / "ram.bin", bytes((2 << 20) - 4) + b"last")).load("ps1")
    assert memory.read(RAM.stop - 4, 4) == b"last"


@pytest.mark.parametrize("kind", ["state", "executable", "disc"])
def test_a_damaged_file_opens_or_is_refused_in_one_line(tmp_path, kind):
    random = Random(kind)
    data, places = {
        "state": (state(), [*range(4, 8), *range(0xC8, 0xD8), *range(0x100, 0x140)]),
        "executable": (exe(), range(0x10, 0x20)),
        "disc": (discs.iso(contents()), [*range(0x8050, 0x8054), *range(0x809C, 0x80BE), *range(0xB800, 0xB900)]),
    }[kind]
    refused = 0
    for number in range(40):
        damaged = bytearray(data[: random.randrange(len(data))] if number % 4 == 0 else data)
        for place in random.sample(places, 3):
            damaged[place : place + 1] = random.randbytes(1)
        path = written(tmp_path / f"{number}.bin", damaged)
        try:
            State(path).load("ps1") if kind == "state" else load_any(path, "ps1")
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused >= 5
