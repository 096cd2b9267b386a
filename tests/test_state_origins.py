"""A save state is accepted only with the game that it was saved with."""

import struct
import zlib
from functools import reduce
from operator import xor

import pytest

from harness import State
from harness.declare.program import loose_program
from harness.support.errors import InputError

from . import discs, states
from .support import SAMPLES


def cartridge(code=b"ZTSA", body=b"\x70\x47"):
    return (b"\x2e\0\0\xea".ljust(0xAC, b"\0") + code + b"00\x96").ljust(0xC0, b"\0") + body


def on(folder, original, state, name="game", **options):
    (folder / name).write_bytes(original)
    (folder / "state").write_bytes(state)
    program = loose_program(folder / name, None, None, [])
    return program.on(State(folder / "state", **options).load(program.game.machine))


@pytest.mark.parametrize("container", [lambda rom: rom, lambda rom: states.zipped({"a.gba": rom})], ids=["rom", "zip"])
def test_another_cartridges_state_is_refused_with_no_release_declared(tmp_path, container):
    with pytest.raises(InputError, match=r"saved with the game ZTSB, not game \(ZTSA\)"):
        on(tmp_path, container(cartridge()), states.mgba({}, b"ZTSB"), other_build=True)


def test_another_build_with_the_same_code_is_refused_unless_the_case_allows_it(tmp_path):
    state = states.mgba({0x02000000: b"gold"}, b"ZTSA", zlib.crc32(cartridge(body=b"\1\x20\x70\x47")))
    with pytest.raises(InputError, match=r"another revision, build or patch.*other_build=True"):
        on(tmp_path, cartridge(), state)
    assert on(tmp_path, cartridge(), state, other_build=True).image.read(0x02000000, 4) == b"gold"


@pytest.mark.parametrize("padding", [b"\0", b"\xff"])
@pytest.mark.parametrize(("ours", "saved"), [(0, 0), (0, 1 << 20), (0x4000, 0), (0x100, 3 << 20)])
def test_trimming_or_padding_makes_no_other_rom(tmp_path, padding, ours, saved):
    state = states.mgba({0x02000000: b"gold"}, b"ZTSA", zlib.crc32(cartridge().ljust(saved, padding)))
    assert on(tmp_path, cartridge().ljust(ours, padding), state).image.read(0x02000000, 4) == b"gold"


def newer(boot, checksum):
    path = b"cdrom0:\\" + boot + b";1"
    return struct.pack("<II", checksum, len(path)) + path + b"\1"


def older(boot, checksum):
    return bytes(2000) + struct.pack("<I256s", checksum, boot.replace(b"_", b"-").replace(b".", b""))


@pytest.mark.parametrize("internals", [newer, older])
def test_another_discs_state_is_refused(tmp_path, internals):
    elf = (SAMPLES / "ps2.elf").read_bytes().replace(b"STAND-IN", b"THE GAME")
    checksum = reduce(xor, struct.unpack(f"<{len(elf) // 4}I", elf))
    disc = discs.iso({"SYSTEM.CNF": b"BOOT2 = cdrom0:\\SLUS_111.11;1\n", "SLUS_111.11": elf})
    assert on(tmp_path, disc, states.pcsx2({}, internals=internals(b"SLUS_111.11", checksum))).base
    with pytest.raises(InputError, match=r"saved with the game SLES-22222, not .* \(SLUS-11111\)"):
        on(tmp_path, elf, states.pcsx2({}, internals=internals(b"SLES_222.22", checksum)), "SLUS_111.11")
    with pytest.raises(InputError, match="another revision, build or patch"):
        on(tmp_path, disc, states.pcsx2({}, internals=internals(b"SLUS_111.11", checksum ^ 1)))


def test_a_pcsx2_state_with_128_mib_is_the_same_as_with_32(tmp_path):
    contents = {0x1FFFFFC: b"last"}
    (tmp_path / "large").write_bytes(states.pcsx2(contents, ram=128 << 20))
    (tmp_path / "usual").write_bytes(states.pcsx2(contents))
    large, usual = (State(tmp_path / name).load("ps2") for name in ("large", "usual"))
    assert large.read(0x1FFFFFC, 4) == b"last" and large.hash == usual.hash
