"""The GameCube's files: DOLs, RELs, discs, symbol files and dumps of RAM."""

import hashlib
from random import Random

import pytest

from harness import Executable, Game, GameCubeDisc, Routine, State, World, at, case, kept, s32
from harness.declare.program import loose_program, open_program
from harness.image.loaders import load_any
from harness.image.symbol_files import read_symbols
from harness.platforms.gamecube import MEM1, MEM2
from harness.run.single_call import CallRequest, call_once
from harness.support.errors import InputError
from harness.testing import check

from .gekko_code import BLR, CALL, CODE, DATA, LOWER, UPPER, branch, disc, dol, ppc, rel, words

START_UP = words(
    *(ppc("addis", 2, immediate=0x8020), ppc("ori", 2, 2, immediate=0x8004)),
    *(ppc("addis", 13, immediate=0x8020), ppc("ori", 13, 13, immediate=0x8000)),
)
SUM = CODE + len(START_UP)
ADD_SMALL_DATA = words(ppc("lwz", 4, 13, immediate=-0x8000), ppc("lwz", 5, 2, immediate=-0x8000))
ADD_SMALL_DATA += words(ppc("add", 3, 3, 4), ppc("add", 3, 3, 5), BLR)
PROGRAM = dol(START_UP + ADD_SMALL_DATA, words(20, 300))
# It loads the second word of its data, and goes on in the main program.
MODULE = rel(
    5,
    words(BLR, ppc("addis", 3), ppc("lwz", 3, 3), branch(0)),
    words(7, 4000),
    {5: [(1, 6, UPPER, 2, 4), (1, 10, LOWER, 2, 4)], 0: [(1, 12, CALL, 0, SUM)]},
)
MAIN_SYMBOLS = f"""\
sum__4GameFi = .text:0x{SUM:08X}; // type:function size:0x14 scope:global align:4
count = .sdata:0x{DATA:08X}; // type:object size:0x4 scope:local data:4byte
@123 = .sdata2:0x{DATA + 4:08X}; // type:object size:0x4 scope:local
"""
MODULE_SYMBOLS = "actor = .text:0x00000004; // type:function size:0xC\nl_table = .data:0x00000000; // size:0x8\n"
MAP = f"""\
Link map of __start
 1] sum__4GameFi (func,global) found in game.o
  2] count (object,local) found in game.o

.text section layout
  Starting        Virtual
  address  Size   address
  -----------------------
  00000000 000024 {CODE:08x}  1 .text \tgame.o
  UNUSED   000010 ........ unused__Fv game.o
  00000010 000014 {SUM:08x}  4 sum__4GameFi \tgame.a game.o

.sdata section layout
  00000000 000004 {DATA:08x} 00000124  4 count \tgame.o

Linker generated symbols:
               _stack_addr 80400000
"""
DOLPHINS_MAP = f".text section layout\n{SUM:08x} 00000014 {SUM:08x} 0 sum__4GameFi\n"
DOLPHINS_MAP += f"\n.data section layout\n{DATA:08x} 00000004 {DATA:08x} 0 count\n"


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def called(program, name):
    return call_once(program, CallRequest(program.entry(name), [], [], 100)).result


def yaz0(data):
    """Compress zeros into runs, and give all else as it is."""
    parts, at = [], 0
    while at < len(data):
        is_run = at > 0 and data[at - 1 : at + 4] == bytes(5)
        parts.append(b"\x20\0" if is_run else data[at : at + 1])
        at += 4 if is_run else 1
    groups = (parts[start : start + 8] for start in range(0, len(parts), 8))
    kinds = (bytes([sum((len(part) == 1) << 7 - n for n, part in enumerate(each))]) + b"".join(each) for each in groups)
    return b"Yaz0" + words(len(data), 0, 0) + b"".join(kinds)


def test_a_dol_needs_no_symbols_for_its_small_data(tmp_path):
    program = loose_program(written(tmp_path / "main.dol", PROGRAM), None, None, [])
    assert program.image.registers == {"r13": DATA + 0x8000, "r2": DATA + 0x8004}


@pytest.mark.parametrize("text", [MAIN_SYMBOLS, MAP, DOLPHINS_MAP], ids=["toolkit", "CodeWarrior", "Dolphin"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_symbol_files(tmp_path, text, encoding):
    path = written(tmp_path / "symbols.txt", ("\n" + text).replace("\n", "\r\n").encode(encoding))
    found = {each.name: (each.address, each.size, each.kind) for each in read_symbols(path)}
    assert (found["sum__4GameFi"], found["count"]) == ((SUM, 0x14, "code"), (DATA, 4, "data"))
    assert found.keys() <= {"sum__4GameFi", "count", "@123", "_stack_addr"}
    program = loose_program(written(tmp_path / "main.dol", PROGRAM), None, None, [path])
    assert program.entry("Game::sum") == program.entry("Game::sum(int)") == SUM


@pytest.mark.parametrize("module", [MODULE, yaz0(MODULE)], ids=["plain", "Yaz0"])
def test_a_rel_is_linked_with_the_dol_of_its_disc(tmp_path, module):
    written(tmp_path / "sys/main.dol", PROGRAM)
    symbols = [written(tmp_path / "symbols.txt", MAIN_SYMBOLS), written(tmp_path / "d_a/symbols.txt", MODULE_SYMBOLS)]
    program = loose_program(written(tmp_path / "files/rels/d_a.rel", module), None, None, symbols)
    assert called(program, "actor") == 4320


@pytest.mark.parametrize("form", ["image", "folder", "dol"])
def test_a_game_loads_from_an_image_a_folder_or_its_dol(tmp_path, form):
    written(tmp_path / "disc/files/rels/d_a.rel", MODULE)
    originals = {
        "image": written(tmp_path / "game.iso", disc(PROGRAM, b"RELS", b"d_a.rel", MODULE)),
        "dol": written(tmp_path / "disc/sys/main.dol", PROGRAM),
        "folder": tmp_path / "disc",
    }
    release = GameCubeDisc("GPVE01", hashlib.sha1(PROGRAM).hexdigest().upper(), modules=["rels/d_a.rel"])
    symbols = [written(tmp_path / "d_a/symbols.txt", MODULE_SYMBOLS)]
    assert release.load(originals[form], "A Game", "gamecube").known_dump
    game = Game("game", "A Game", "gamecube", release, symbol_files=symbols)
    assert called(open_program(game, originals[form]), "actor") == 4320
    assert load_any(originals[form]).read(SUM, 4) == ADD_SMALL_DATA[:4]


@pytest.mark.parametrize(
    ("data", "release", "words_of_message"),
    [
        (disc(PROGRAM, b"a", b"b", b"", b"GPVP01"), GameCubeDisc("GPVE01"), "another game or region"),
        (disc(PROGRAM, b"a", b"b", b""), GameCubeDisc(modules=["a/c.rel"]), "lacks the REL a/c.rel"),
        (disc(PROGRAM, b"a", b"b", b"text" * 30), GameCubeDisc(modules=["a/b"]), "is not a REL"),
        (disc(PROGRAM, b"a", b"b", b"")[:0x2500], GameCubeDisc(), "cut short"),
        (PROGRAM[:-1], GameCubeDisc(), "cut short"),
        (b"RVZ\1" + bytes(300), GameCubeDisc(), "dtk disc extract"),
        (bytes(0x18) + b"\x5d\x1c\x9e\xa3" + bytes(300), GameCubeDisc(), "Wii disc, which is encrypted"),
        (b"hello", GameCubeDisc(), "not a GameCube disc"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, data, release, words_of_message):
    with pytest.raises(InputError, match=words_of_message):
        release.load(written(tmp_path / "game.iso", data), "A Game", "gamecube")


@pytest.mark.parametrize(
    "whole", [PROGRAM, MODULE, yaz0(MODULE), disc(PROGRAM, b"a", b"b", MODULE)], ids=["dol", "rel", "yaz0", "disc"]
)
def test_a_damaged_file_loads_or_is_refused_in_one_line(tmp_path, whole):
    random, refused = Random(len(whole)), 0
    places = [at for at, byte in enumerate(whole) if byte or len(whole) < 0x1000]
    for _ in range(100):
        data = bytearray(whole[: random.choice([len(whole), len(whole), random.choice(places) + 1])])
        for place in random.sample(places, 3):
            data[place : place + 1] = bytes([random.choice([0, 1, 0x7F, 0xFF])]) if place < len(data) else b""
        path = written(tmp_path / "file", bytes(data))
        try:
            GameCubeDisc(modules=["a/b"]).load(path, "", "gamecube") if len(whole) > 0x1000 else load_any(path)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused > 20


def dump(path, ram, address, data):
    with written(path, b"").open("r+b") as file:
        file.truncate(len(ram))
        file.seek(address - ram.start)
        file.write(data)
    return path


def test_a_case_runs_on_dolphins_dumps(tmp_path):
    code = words(ppc("addis", 3, immediate=0x8020), ppc("lwz", 4, 3), ppc("addis", 3, immediate=0x9000))
    code += words(ppc("lwz", 3, 3), ppc("add", 3, 3, 4), BLR)
    game = Game(
        "game", "A Game", "gamecube", Executable(), stand_in=written(tmp_path / "main.dol", dol(code, bytes(4)))
    )
    dump(tmp_path / "Dump/mem1.raw", MEM1, CODE, code.ljust(DATA - CODE, b"\0") + words(40))
    dump(tmp_path / "Dump/mem2.raw", MEM2, MEM2.start, words(2))

    class Saved(World):
        low = at(DATA, s32, kept())
        high = at(MEM2.start, s32, kept())

    declared = case(game, Saved, Routine(CODE, returns=s32), state=State(tmp_path / "Dump"), worlds=2)
    assert check(declared(lambda w, calls: 42), effort=0)["verdict"] == "equal"
    assert State(tmp_path / "Dump/mem1.raw").load("gamecube").segments[0][0] == MEM1.start
