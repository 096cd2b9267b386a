"""The GBA's BIOS calls.

The inputs are our own. The expected values were measured under mGBA 0.10.1, with the console's BIOS loaded.
"""

import pytest

from harness.support.errors import Halt

from .machines import BX_LR, GBA_DATA, THUMB_BX_LR, gba, halves, words

DIV, DIV_ARM, SQRT, ARC_TAN, ARC_TAN2, CPU_SET, CPU_FAST_SET = range(0x06, 0x0D)
BG_AFFINE, OBJ_AFFINE, BIT_UNPACK, LZ77, LZ77_VRAM, HUFFMAN, RL, RL_VRAM, DIFF8, DIFF8_VRAM, DIFF16 = range(0x0E, 0x19)
FILL, WORDS = 1 << 24, 1 << 26
SOURCE, TARGET, VRAM = GBA_DATA, 0x02010000, 0x06010000
UNTOUCHED = b"\xee"
EIGHT_BYTES = "0102030405060708"


@pytest.fixture(scope="module")
def bench():
    return gba(budget=50_000)


def call(bench, number, data="", target=TARGET, **registers):
    memory = {SOURCE: bytes.fromhex(data) + bytes(8), target & ~3: UNTOUCHED * 128}
    registers = {"r0": SOURCE, "r1": target} | registers
    return bench.run(halves(0xDF00 | number, THUMB_BX_LR), thumb=True, memory=memory, **registers)


def written(machine, target=TARGET):
    return machine.memory.read(target, 128).rstrip(UNTOUCHED).hex()


def moved(machine, target=TARGET):
    """How far r0 and r1 have moved on."""
    return machine.get("r0") - SOURCE, machine.get("r1") - target


@pytest.mark.parametrize(
    ("number", "given", "expected"),
    [
        (DIV, (-7, 2), (-3, -1, 3)),
        (DIV_ARM, (2, -7), (-3, -1, 3)),
        (DIV, (-1, 0), (-1, -1, 1)),
        (DIV, (-(2**31), -1), (2**31, 0, 2**31)),
        (SQRT, (-1, 0), (65535,)),
        (ARC_TAN, (0x2000, 0), (0x12E4, -0x1000, 0x9720)),
        (ARC_TAN, (-0x4000, 0), (-0x2000, -0x4000, 0x8000)),
        (ARC_TAN, (-777, 0), (-0x1EF, -0x24, 0xA2DA)),
        (ARC_TAN, (0x7FFF, 0), (0x16D8, -0xFFFC, 0x22DB6)),
        (ARC_TAN, (0xC000, 0), (-0x3CA0, 0x1C000, 0x10480)),
        (ARC_TAN2, (100, 30), (0xBDF, -0x5C2, 0x170)),
        (ARC_TAN2, (0, -5), (0xC000, -5, 0x170)),
    ],
)
def test_arithmetic_from_arm_and_from_thumb(bench, number, given, expected):
    for thumb, code in ((False, words(0xEF000000 | number << 16, BX_LR)), (True, halves(0xDF00 | number, THUMB_BX_LR))):
        machine = bench.run(code, thumb=thumb, r0=given[0], r1=given[1], r2=77)
        left = [machine.get(name) for name in ("r0", "r1", "r3")]
        assert left[: len(expected)] == [value % 2**32 for value in expected]
        assert machine.get("r2") == 77


def test_arc_tan2_all_the_way_round(bench):
    angles = {
        (5, 0): 0,
        (30, 100): 0x3421,
        (0, 5): 0x4000,
        (-30, 100): 0x4BE0,
        (-5, 5): 0x6000,
        (-100, 30): 0x7420,
        (-5, 0): 0x8000,
        (-100, -30): 0x8BDF,
        (-5, -5): 0xA000,
        (-30, -100): 0xB421,
        (30, -100): 0xCBE0,
        (100, -30): 0xF420,
        (30000, -1): 0x10000,
    }
    assert {(x, y): call(bench, ARC_TAN2, r0=x, r1=y).get("r0") for x, y in angles} == angles


@pytest.mark.parametrize(
    ("number", "control", "expected", "distances"),
    [
        (CPU_SET, 3, "010203040506", (0, 0)),
        (CPU_SET, FILL | 3, "010201020102", (0, 0)),
        (CPU_SET, WORDS | 2, EIGHT_BYTES, (8, 8)),
        (CPU_SET, WORDS | FILL | 3, "01020304" * 3, (4, 12)),
        (CPU_SET, WORDS | FILL, "", (0, 0)),
        (CPU_FAST_SET, 9, EIGHT_BYTES * 8, (64, 64)),
        (CPU_FAST_SET, FILL | 1, "01020304" * 8, (0, 32)),
        (CPU_FAST_SET, 0, "", (0, 0)),
    ],
)
def test_copies_and_the_registers_that_they_leave(bench, number, control, expected, distances):
    machine = call(bench, number, EIGHT_BYTES * 9, r2=control)
    assert (written(machine), moved(machine), machine.get("r2")) == (expected, distances, control)


@pytest.mark.parametrize(
    ("number", "control", "expected"),
    [
        (CPU_SET, 3, "020004000600"),
        (CPU_SET, FILL | 3, "020002000200"),
        (CPU_SET, WORDS | 1, "01020304"),
        (CPU_FAST_SET, FILL | 8, "02030401" * 8),
    ],
)
def test_copies_from_an_odd_address(bench, number, control, expected):
    assert written(call(bench, number, EIGHT_BYTES, r0=SOURCE + 1, r2=control)) == expected


@pytest.mark.parametrize("mirror", [0, 0x40000])
def test_only_cpu_fast_set_reads_a_block_before_it_writes(bench, mirror):
    def moved_up_by_one(number):
        machine = call(bench, number, words(*range(1, 18)).hex(), r1=SOURCE + 4 + mirror, r2=WORDS | 16)
        return machine.memory.read(SOURCE, 4 * 17)

    assert moved_up_by_one(CPU_FAST_SET) == words(1, 1, 2, 3, 4, 5, 6, 7, 8, 8, 10, 11, 12, 13, 14, 15, 16)
    assert moved_up_by_one(CPU_SET) == words(*[1] * 17)


def test_affine_matrices(bench):
    machine = call(bench, BG_AFFINE, "00100000 00f0ffff 7800 5000 8001 40ff 9915 0000", r2=1)
    assert (written(machine), moved(machine)) == ("4e0143ffa1ff58ff80aeffff08510000", (20, 16))
    machine = call(bench, OBJ_AFFINE, "0001 0001 0040 0000 5501 cdfe ff9c 0000", r2=2, r3=2)
    assert (written(machine), moved(machine)) == ("000000ff00010000f8fed900c200ed00", (16, 16))
    machine = call(bench, OBJ_AFFINE, "0001 0001 0020 0000", r2=1, r3=8)
    assert written(machine) == ("ee" * 6).join(["b500", "4bff", "b500", "b500"])


@pytest.mark.parametrize(
    ("settings_and_data", "expected"),
    [
        ("0200 01 04 02000000 a50f", "0303303033330000"),
        ("0300 02 04 01000080 1be4ff", "34122143"),
        ("0100 04 10 00010000 30", "00000301"),
    ],
)
def test_bit_unpack(bench, settings_and_data, expected):
    assert written(call(bench, BIT_UNPACK, settings_and_data, r0=SOURCE + 8, r2=SOURCE)) == expected


@pytest.mark.parametrize(
    ("number", "stream", "expected", "distances"),
    [
        (LZ77, "10 090000 20 4142 3001 43", "414241424142414243", (10, 9)),
        (LZ77, "10 040000 40 41 3000", "41" * 7, (8, 7)),  # the last run goes past the size
        (LZ77, "10 0c0000 00 0102030405060708 80 1007", EIGHT_BYTES + "01020304", (16, 12)),
        (LZ77_VRAM, "10 090000 20 4142 3001 43", "4142414241424142", (10, 8)),  # the odd byte is lost
        (LZ77_VRAM, "10 040000 40 41 3000", "41", (8, 6)),  # the byte before is not stored yet
        (RL, "30 090000 01 4142 83 43 00 44", "414243434343434344", (11, 9)),
        (RL, "30 040000 83 43", "43" * 6, (6, 6)),
        (RL_VRAM, "30 090000 01 4142 83 43 00 44", "4142434343434343", (11, 8)),
        (HUFFMAN, "28 080000 03 80 66 c0 48 75 0000 00007cb2", "4875666648667575", (16, 8)),
        (HUFFMAN, "24 030000 01 c0 01 0e 000000a6", "1e1ee11e", (12, 4)),
        (DIFF8, "81 050000 0a01ff8080", "0a0b0a8a0a", (9, 5)),
        (DIFF8_VRAM, "81 050000 0a01ff8080", "0a0b0a8a", (9, 4)),
        (DIFF16, "82 060000 0010 00f1 ffff", "00100001ff00", (10, 6)),
    ],
)
def test_decompressors(bench, number, stream, expected, distances):
    machine = call(bench, number, stream)
    assert (written(machine), moved(machine)) == (expected, distances)


def test_sprite_tiles_take_halfwords_and_ignore_bytes(bench):
    assert written(call(bench, RL_VRAM, "30 040000 81 43", VRAM), VRAM) == "43" * 4
    assert written(call(bench, RL, "30 040000 81 43", 0x06014000), 0x06014000) == ""


@pytest.mark.parametrize(
    ("number", "data", "registers", "cause"),
    [
        (DIV, "", {"r0": 2, "r1": 0}, "divide by zero"),
        (CPU_SET, "", {"r0": 0, "r2": 1}, "gives CpuSet the source 0x00000000, a null pointer"),
        (LZ77, "", {"r0": 0}, "gives LZ77UnComp the source 0x00000000, a null pointer"),
        (LZ77, "30 040000", {}, "gives LZ77UnComp a stream at 0x02008000 whose header, 0x00000430, is not of type 1"),
        (RL, "", {"r0": SOURCE + 2}, "gives RLUnComp the source 0x02008002, which is not a multiple of 4"),
        (LZ77_VRAM, "10 040000", {"r1": TARGET + 1}, "the destination 0x02010001, which is not a multiple of 2"),
        (HUFFMAN, "23 040000", {}, "gives HuffUnComp a stream of 3-bit units"),
        (HUFFMAN, "28 040000 01 05 0000", {}, "a node that points outside it"),
        (BIT_UNPACK, "0100 03 08", {"r2": SOURCE}, "asks BitUnPack to turn 3 bits into 8"),
        (RL, "30 ffffff", {}, "budget"),
        (OBJ_AFFINE, "", {"r2": 2**31 - 1}, "budget"),
    ],
)
def test_bad_input_is_refused_by_name(bench, number, data, registers, cause):
    with pytest.raises(Halt, match=cause):
        call(bench, number, data, **registers)
