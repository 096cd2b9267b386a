"""The GBA's DMA and its other hardware registers. The values agree with mGBA 0.10.1, except where a comment says."""

import pytest

from harness.support.errors import Halt

from .machines import BX_LR, GBA_DATA, gba, halves, words

BYTES = {GBA_DATA: bytes.fromhex("1122839455667788")}
STORE_THREE = 0xE883_0007  # stmia r3, {r0, r1, r2}
STORE_HALF, LOAD_HALF = 0xE1C1_00B0, 0xE1D1_00B0  # strh r0, [r1] and ldrh r0, [r1]
DMA3, DMA3_CONTROL = 0x040000D4, 0x040000DE


@pytest.fixture(scope="module")
def bench():
    return gba(budget=50_000)


def arm(bench, *code, **options):
    return bench.run(words(*code, BX_LR), **options)


@pytest.mark.parametrize("channel", range(4))
@pytest.mark.parametrize(
    ("control", "source", "target", "expected"),
    [
        (0x84000002, 0, 0, "1122839455667788"),
        (0x85000002, 0, 0, "1122839411228394"),
        (0x80000003, 0, 0, "1122839455660000"),
        (0x80800002, 2, 0, "8394112200000000"),
        (0x80200002, 0, 2, "8394112200000000"),
        (0x84400002, 0, 0, "5566778800000000"),
    ],
)
def test_immediate_dma(bench, channel, control, source, target, expected):
    registers = {"r0": GBA_DATA + source, "r1": 0x03000100 + target, "r2": control, "r3": 0x040000B0 + 12 * channel}
    machine = arm(bench, STORE_THREE, 0xE5930008, memory=BYTES, **registers)
    assert machine.memory.read(0x03000100, 8).hex() == expected
    assert machine.get("r0") == control & 0x7FFF0000


@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        (0x000, 0x7FF7),
        (0x008, 0x5FFF),
        (0x00C, 0x7FFF),
        (0x048, 0x3F3F),
        (0x050, 0x3FFF),
        (0x052, 0x1F1F),
        (0x082, 0x770F),
        (0x088, 0x43FE),
        (0x0B8, 0),
        (0x0BA, 0x77E0),
        (0x0C6, 0x77E0),
        (0x0D2, 0x77E0),
        (0x0DE, 0x7FE0),
        (0x106, 0x00C7),
        (0x132, 0x43FF),
        (0x200, 0x3FFF),  # as GBATEK has it; mGBA keeps all of IE's bits
        (0x204, 0x5FFF),
        (0x208, 1),
    ],
)
def test_a_register_reads_back_only_the_bits_that_it_has(bench, offset, expected):
    assert arm(bench, STORE_HALF, LOAD_HALF, r0=0x7FFF, r1=0x04000000 + offset).get("r0") == expected


def test_bits_that_a_channel_lacks_do_not_change_its_transfer(bench):
    machine = arm(
        bench, STORE_THREE, 0xE5930008, memory=BYTES, r0=GBA_DATA, r1=0x03000100, r2=0x8C1F4001, r3=0x040000BC
    )
    assert machine.memory.read(0x03000100, 8).hex() == "1122839400000000"
    assert machine.get("r0") == 0x04000000


def test_a_dma_control_that_the_world_sets_is_read_and_changed_like_any_field(bench):
    memory = {DMA3_CONTROL: halves(0x3600)}
    assert arm(bench, LOAD_HALF, memory=memory, r1=DMA3_CONTROL).get("r0") == 0x3600
    machine = arm(bench, STORE_HALF, memory=memory, r0=0x0400, r1=DMA3_CONTROL)
    assert machine.memory.read(DMA3_CONTROL, 2) == halves(0x0400)


def test_dma_can_fill_display_registers_but_not_its_own(bench):
    machine = arm(bench, STORE_THREE, memory=BYTES, r0=GBA_DATA, r1=0x04000020, r2=0x84000002, r3=DMA3)
    assert machine.memory.read(0x04000020, 8) == BYTES[GBA_DATA]
    with pytest.raises(Halt, match="at the DMA registers"):
        arm(bench, STORE_THREE, memory=BYTES, r0=GBA_DATA, r1=0x040000AC, r2=0x84000002, r3=DMA3)


@pytest.mark.parametrize("address", [0x04000010, 0x04000054, DMA3])
def test_a_write_only_register_is_not_read_even_if_the_world_sets_it(bench, address):
    with pytest.raises(Halt, match="can only be written"):
        arm(bench, LOAD_HALF, memory={address: halves(5)}, r1=address)


def test_the_interrupt_flags_are_unknown_after_a_transfer_that_raises_one(bench):
    memory = BYTES | {0x04000202: halves(0)}
    read_flags = 0xE1D400B0  # ldrh r0, [r4]
    registers = {"r0": GBA_DATA, "r1": 0x03000100, "r3": DMA3, "r4": 0x04000202}
    assert arm(bench, STORE_THREE, read_flags, memory=memory, r2=0x80000001, **registers).get("r0") == 0
    with pytest.raises(Halt, match="reads back the hardware register at 0x04000202"):
        arm(bench, STORE_THREE, read_flags, memory=memory, r2=0xC0000001, **registers)
