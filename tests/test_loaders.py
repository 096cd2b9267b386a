"""Every loader, given seeded damage: it opens the file or refuses it in one line, and never raises otherwise."""

import json
import lzma
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from io import BytesIO
from random import Random

import png
import pytest

from cases.golden_sun import encounter
from cases.golden_sun.game import GAME as SUN
from cases.hack.game import GAME as HACK
from harness import Header, State
from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.check.recording.replay import ReplayComparison
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.image.archive import zipfile
from harness.image.loaders import load_any
from harness.image.symbol_files import read_symbols
from harness.report import terminal
from harness.sides import recording
from harness.sides.recording import Recording
from harness.support.errors import InputError
from harness.world.named_values import to_plain
from harness.world.saved import SavedWorld

from . import discs, states
from .support import ROOT, SAMPLES
from .test_originals import stand_in_rom
from .test_symbol_files import FORMS

CASE = encounter.select_enemy_group
RECORDING = ROOT / "cases/golden_sun/recordings/select_enemy_group.jsonl.xz"


@cache
def comparison():
    return LiveComparison(CASE, open_program(SUN, SUN.stand_in))


def open_overlay(path):
    discs.folder(path.parent, {"SLUS_202.67": discs.contents()["SLUS_202.67"]})
    return open_program(HACK, path.parent)


def open_cue(path):
    path.with_suffix(".cue").write_text(f'FILE "{path.name}" BINARY\n')
    return open_program(HACK, path.with_suffix(".cue"))


def open_sheet(path):
    if not path.with_name("disc.bin").exists():
        path.with_name("disc.bin").write_bytes(raw_disc())
    return open_program(HACK, path)


def raw_disc():
    return discs.raw_sectors(discs.iso(discs.contents()), 2)


def saved_world():
    values = to_plain(comparison().bound_world, comparison().world(WorldId(seed=1)))
    return json.dumps({"format": 1, "case": CASE.name, "generated": {"choices": [1]}, "values": values}).encode()


def open_world(path):
    SavedWorld.read(path)
    return comparison().world(WorldId(file=path))


def short_recording():
    header, *rows = lzma.decompress(RECORDING.read_bytes()).splitlines()[:4]
    return [json.loads(header) | {"rows": len(rows), "shared": []}, *map(json.loads, rows)]


def packed(lines):
    return lzma.compress("".join(json.dumps(line) + "\n" for line in lines).encode(), preset=0)


def replay(path):
    replayed = ReplayComparison(CASE, Recording(path))
    totals = try_numbers(replayed, range(len(replayed.recording)), fail_fast=False, keep=False)
    return list(terminal.case_parts(conclude(replayed, totals, Options())[0]))


@dataclass
class Loader:
    name: str
    make: Callable
    open: Callable
    whole: bool = True
    """Whether half of the file must be refused."""
    tries: int = 40


def gba_state(path):
    return State(path).load("gba")


def ps2_state(path):
    return State(path).load("ps2")


LOADERS = {
    "rom": Loader("a.gba", stand_in_rom, partial(open_program, SUN)),
    "zip": Loader(
        "a.zip", lambda: states.zipped({"read.me": b"hello", "a.gba": stand_in_rom()}), partial(open_program, SUN)
    ),
    "gba elf": Loader("a.elf", SUN.stand_in.read_bytes, partial(open_program, SUN)),
    "ps2 elf": Loader("a.elf", (SAMPLES / "ps2.elf").read_bytes, load_any),
    "iso": Loader("a.iso", lambda: discs.iso(discs.contents()), partial(open_program, HACK)),
    "bin": Loader("a.bin", raw_disc, open_cue, tries=20),
    "cue": Loader("a.cue", lambda: b'REM a rip\r\nFILE "disc.bin" BINARY\r\n', open_sheet, tries=20),
    "overlay": Loader("GCMN.PRG", lambda: discs.contents()["DATA/GCMN.PRG"], open_overlay, tries=20),
    "p2s": Loader("a.p2s", lambda: states.pcsx2({}), ps2_state, tries=20),
    "mgba": Loader("a.ss0", lambda: states.mgba({}), gba_state),
    "mgba png": Loader("a.ss1", lambda: states.in_picture(states.mgba({})), gba_state),
    "dump": Loader("a.dump", lambda: bytes(0x8000), gba_state),
    "world": Loader("a.json", saved_world, open_world),
    "recording": Loader("a.jsonl.xz", lambda: packed(short_recording()), replay),
    "header": Loader(
        "a.h",
        (SAMPLES / "layouts.h").read_bytes,
        lambda path: Header(path, "gba", include=[SAMPLES / "include"]).struct("Party"),
        tries=20,
    ),
    **{form: Loader("symbols", text.encode, read_symbols, whole=False) for form, text in FORMS.items()},
}


def damaged(data, random):
    """Cut short, or changed in a few places: most often at its ends, and in what a disc has at sector 16."""
    if random.random() < 0.3:
        return data[: random.randrange(min(len(data), random.choice([8, 64, 512, len(data)])))]
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 3, 10])):
        start, size = random.choice([(0, 64), (0, 256), (-600, 600), (0x8000, 0x6000), (0, len(data))])
        at = (start + random.randrange(size)) % len(data)
        new = random.choice([random.randbytes(1), random.randbytes(4), b"\xff" * 4, bytes(4), b"\xff\xff\xff\x7f"])
        data[at : at + len(new)] = new
    return bytes(data)


def refusal(open, path, data):
    path.write_bytes(data)
    try:
        open(path)
    except InputError as error:
        assert 0 < len(str(error)) < 1000 and len(str(error).splitlines()) == 1, str(error)
        return str(error)
    return None


@pytest.mark.parametrize("kind", LOADERS)
def test_damage_is_refused_in_one_line(tmp_path, kind):
    loader = LOADERS[kind]
    path, data = tmp_path / loader.name, loader.make()
    assert refusal(loader.open, path, data) is None
    assert refusal(loader.open, path, b"")
    assert refusal(loader.open, path, data[: len(data) // 2]) or not loader.whole
    for seed in range(loader.tries):
        refusal(loader.open, path, damaged(data, Random(seed)))


def mistyped(value, random):
    """Sound JSON, with one value somewhere in it gone or of another kind."""
    if not (value and isinstance(value, dict | list)) or random.random() < 0.1:
        return random.choice([None, True, -1, 1 << 70, 1.5, "", "new", "&x", "new at 0x0", [], [[]], {}, {"a": 1}])
    copy, key = value.copy(), random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = mistyped(value[key], random)
    if random.random() < 0.1:
        del copy[key]
    return copy


def test_mistyped_worlds_and_recordings_are_refused_in_one_line(tmp_path, seeds=range(150)):
    world, lines, refused = json.loads(saved_world()), short_recording(), 0
    for random in map(Random, seeds):
        n = random.choice([0, 1])
        changed = [*lines[:n], mistyped(lines[n], random), *lines[n + 1 :]]
        refused += bool(refusal(replay, tmp_path / "a.jsonl.xz", packed(changed)))
        refused += bool(refusal(open_world, tmp_path / "a.json", json.dumps(mistyped(world, random)).encode()))
    assert refused > len(seeds) // 2


def _understated(archive, size):
    """The directory of a zip claims that its first member has this size."""
    at = archive.index(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def _picture_of(chunk):
    chunks = list(png.Reader(bytes=states.in_picture(b"")).chunks())
    file = BytesIO()
    png.write_chunks(file, [*chunks[:-1], (b"gbAs", chunk), chunks[-1]])
    return file.getvalue()


def _huge(name, start=b""):
    return states.zipped({name: start + bytes(40 << 20)}, zipfile.ZIP_ZSTANDARD)


BOMBS = {
    "zip": (lambda: _huge("a.gba", stand_in_rom()), partial(open_program, SUN), "larger than a cartridge"),
    "lying zip": (lambda: _understated(_huge("a.gba", stand_in_rom()), 1 << 20), partial(open_program, SUN), "CRC"),
    "crowded zip": (
        lambda: states.zipped({str(n): b"" for n in range(1001)}),
        partial(open_program, SUN),
        "over 1,000 files",
    ),
    "bzip2 zip": (
        lambda: states.zipped({"a.gba": b"a"}, zipfile.ZIP_BZIP2),
        partial(open_program, SUN),
        "extract it first",
    ),
    "p2s": (lambda: _huge("eeMemory.bin"), ps2_state, "not 33,554,432"),
    "lying p2s": (lambda: _understated(_huge("eeMemory.bin"), states.EE_RAM), ps2_state, "CRC"),
    "png": (lambda: _picture_of(zlib.compress(bytes(4 << 20), 1)), gba_state, "does not end at 397,312"),
    "long symbols": (lambda: b"\n" * 500_001, read_symbols, "500,000 lines"),
    "nested world": (lambda: b"[" * 100_000, open_world, "not a saved world"),
    "nested recording": (lambda: lzma.compress(b"[" * 100_000), Recording, "damaged"),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_what_expands_past_a_limit_is_refused(tmp_path, kind):
    make, open, message = BOMBS[kind]
    assert message in refusal(open, tmp_path / "file", make())


def test_a_recording_that_expands_past_its_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "LARGEST", 1 << 20)
    assert "over 1 MiB" in refusal(Recording, tmp_path / "file", lzma.compress(bytes(2 << 20), preset=0))


def test_a_full_size_disc_is_not_read_whole(tmp_path):
    image = bytearray(discs.iso(discs.contents()))
    image[0x8050:0x8054] = struct.pack("<I", 2_600_000_000 // 2048)
    with (tmp_path / "disc.iso").open("wb") as file:
        file.write(image)
        file.truncate(2_600_000_000)
    assert open_program(HACK, tmp_path / "disc.iso").stand_in
    (tmp_path / "disc.iso").unlink()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("ゲーム 表", "cp932"), ("ゲーム", "utf-8-sig"), ("ゲーム", "utf-16"), ("Pokémon", "cp1252"), ("Игра", "cp1251")],
)
def test_a_cue_sheet_may_be_in_any_usual_encoding(tmp_path, name, encoding):
    """The second byte of 表 in Shift-JIS is that of a backslash."""
    (tmp_path / f"{name}.bin").write_bytes(raw_disc())
    (tmp_path / "a.cue").write_bytes(f'FILE "C:\\rips\\{name}.BIN" BINARY\r\n'.encode(encoding))
    assert open_program(HACK, tmp_path / "a.cue").stand_in


def test_a_missing_track_is_named_as_a_japanese_sheet_spells_it(tmp_path):
    (tmp_path / "a.cue").write_bytes('FILE "ゲーム.bin" BINARY\r\n'.encode("cp932"))
    with pytest.raises(InputError, match=r"names ゲーム\.bin, which is not beside it"):
        open_program(HACK, tmp_path / "a.cue")
