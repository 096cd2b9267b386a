"""The ARM7TDMI and the GBA around it."""

from random import Random

import pytest
import unicorn
from unicorn import arm_const

from harness.machine.base import OUT_OF_BUDGET, Setup, Tracer
from harness.machine.create import create_machine
from harness.platforms.gba import GBA
from harness.support.errors import Halt
from harness.support.junk import ZEROS

from .machines import BX_LR, GBA_CODE, GBA_DATA, THUMB_BX_LR, gba, halves, words

BYTES = {GBA_DATA: bytes.fromhex("1122839455667788")}
STORE_THREE = 0xE883_0007  # stmia r3, {r0, r1, r2}


@pytest.fixture(scope="module")
def bench():
    return gba(budget=50_000)


def arm(bench, *code, **options):
    return bench.run(words(*code, BX_LR), **options)


def thumb(bench, *code, **options):
    return bench.run(halves(*code, THUMB_BX_LR), thumb=True, **options)


def test_a_hook_added_after_its_code_has_run_is_called():
    bench, calls = gba(), []
    code = halves(0x2001, 0x2101, THUMB_BX_LR)
    bench.run(code, thumb=True)
    bench.machine.hook(GBA_CODE + 2, lambda: bool(calls.append(1)))
    bench.run(code, thumb=True)
    assert calls == [1]


def test_code_that_is_overwritten_runs_in_its_new_form(bench):
    assert [thumb(bench, 0x2000 | n).get("r0") for n in (1, 2, 1)] == [1, 2, 1]


def test_code_that_the_guest_copies_over_code_runs_in_its_new_form(bench):
    # strh r1, [r2]; call r2 + 1; r4 = r0; strh r5, [r2]; call it again
    code = (0xB500, 0x8011, 0x1C53, 0xF000, 0xF806, 0x1C04, 0x8015, 0xF000, 0xF802, 0xBC02, 0x4708, 0x4718)
    machine = thumb(bench, *code, memory={0x03000000: halves(0, THUMB_BX_LR)}, r1=0x2001, r5=0x2002, r2=0x03000000)
    assert (machine.get("r4"), machine.get("r0")) == (1, 2)


def test_an_endless_loop_is_no_return(bench):
    with pytest.raises(Halt, match=OUT_OF_BUDGET):
        thumb(bench, 0xE7FE)


def test_thumb_goes_on_as_thumb_after_each_stop():
    bench, steps = gba(traceable=True), []
    bench.machine.trace(Tracer(step=lambda: steps.append(bench.machine.site)))
    assert thumb(bench, 0x3001, 0x3001, 0x3001, 0x3001, 0x46C0, 0x46C0).get("r0") == 4
    assert steps == [GBA_CODE + 1 + 2 * n for n in range(7)]


@pytest.mark.parametrize(
    ("word", "half", "expected"),
    [(0xE5910000, 0x6808, 0x11948322), (0xE1D100B0, 0x8808, 0x11000022), (0xE1D100F0, 0x5E88, 0x22)],
)
def test_misaligned_loads_rotate(bench, word, half, expected):
    assert arm(bench, word, memory=BYTES, r1=GBA_DATA + 1).get("r0") == expected
    assert thumb(bench, half, memory=BYTES, r1=GBA_DATA + 1).get("r0") == expected


def test_a_misaligned_signed_halfword_is_a_signed_byte(bench):
    assert arm(bench, 0xE1D100F0, memory=BYTES, r1=GBA_DATA + 3).get("r0") == 0xFFFFFF94


def test_misaligned_stores_and_block_loads_drop_the_low_bits(bench):
    assert arm(bench, 0xE5810000, memory=BYTES, r0=7, r1=GBA_DATA + 3).memory.read(GBA_DATA, 5) == b"\7\0\0\0\x55"
    machine = arm(bench, 0xE8B10001, memory=BYTES, r1=GBA_DATA + 1)
    assert (machine.get("r0"), machine.get("r1")) == (0x94832211, GBA_DATA + 5)


def test_a_stored_base_is_the_new_one_unless_it_is_first(bench):
    assert arm(bench, 0xE8A10003, r1=GBA_DATA).memory.read(GBA_DATA + 4, 4) == words(GBA_DATA + 8)
    assert arm(bench, 0xE8A10006, r1=GBA_DATA).memory.read(GBA_DATA, 4) == words(GBA_DATA)


def test_an_empty_list_moves_the_pc_and_sixteen_words(bench):
    machine = arm(bench, 0xE8A10000, r1=GBA_DATA)
    assert (machine.memory.read(GBA_DATA, 4), machine.get("r1")) == (words(GBA_CODE + 12), GBA_DATA + 0x40)
    machine = thumb(bench, 0xC900, 0x2001, memory={GBA_DATA: words(GBA_CODE + 4)}, r1=GBA_DATA)
    assert (machine.get("r0"), machine.get("r1")) == (0, GBA_DATA + 0x40)


def test_only_bx_changes_state(bench):
    assert thumb(bench, 0xB402, 0xBD00, 0x2005, r1=GBA_CODE + 4).get("r0") == 5  # pop {pc}, even
    assert arm(bench, 0xE591F000, 0xE3A00005, memory={GBA_DATA: words(GBA_CODE + 5)}, r1=GBA_DATA).get("r0") == 5


@pytest.mark.parametrize("odd", [0, 1])
def test_a_lone_bl_suffix_calls_through_lr_and_stays_thumb(bench, odd):
    machine = thumb(bench, 0x4673, 0x468E, 0xF800, 0x4718, 0x2009, r1=GBA_CODE + 8 + odd)
    assert machine.get("r0") == 9


@pytest.mark.parametrize(
    ("mirror", "real"),
    [
        (0x02048000, GBA_DATA),
        (0x03FF8010, 0x03000010),
        (0x05000420, 0x05000020),
        (0x06018000, 0x06010000),
        (0x07000400, 0x07000000),
    ],
)
def test_mirrors(bench, mirror, real):
    assert arm(bench, 0xE5810000, 0xE5923000, r0=77, r1=mirror, r2=real).get("r3") == 77


def test_byte_stores_to_video_memory_are_widened_or_ignored(bench):
    stored = [
        arm(bench, 0xE5C10000, r0=7, r1=at).memory.read(at, 2)
        for at in (0x05000000, 0x06000000, 0x06014000, 0x07000000)
    ]
    assert stored == [b"\7\7", b"\7\7", b"\0\0", b"\0\0"]


def test_a_write_through_null_is_ignored(bench):
    assert arm(bench, 0xE5C10009, r0=7).get("r0") == 7


@pytest.mark.parametrize(
    ("code", "registers", "cause"),
    [
        ([0xE12FFF31], {}, "does not define"),
        ([0xEF050000], {}, "BIOS call 0x05"),
        ([0xEF060000], {"r0": 5}, "divide by zero"),
        ([0xE5910000], {}, "null pointer"),
        ([0xE5910000], {"r1": 0x80090000}, "no memory"),
        ([0xE5810000], {"r1": 0x80090000}, "no memory"),
        ([0xE1D100B0], {"r1": 0x04000006}, "hardware register at 0x04000006"),
        ([0xE5C10000], {"r1": 0x0E000000}, "save memory"),
        ([STORE_THREE], {"r2": 0x90000001, "r3": 0x040000D4}, "DMA 3 in a timed"),
        ([0xE0100291, 0x23A00001], {}, "carry flag that a multiply left"),
        ([0xE12FFF11], {"r1": GBA_DATA}, "nothing is loaded"),
    ],
)
def test_what_is_not_modelled_is_named(bench, code, registers, cause):
    with pytest.raises(Halt, match=cause) as caught:
        arm(bench, *code, **registers)
    assert caught.value.address in (GBA_CODE, GBA_CODE + 4, GBA_DATA)


def _random_arithmetic(random, is_thumb):
    if is_thumb:
        half = random.choice(
            [random.randrange(0x4000), random.randrange(0x4000, 0x4400), random.randrange(0xA000, 0xA800)]
        )
        return halves(half ^ 0x40 if half & 0xFFC0 == 0x4340 else half)  # no muls, whose carry is refused
    rd, rn, rm, rs = (random.randrange(12) for _ in range(4))
    operation, condition = random.randrange(16), random.randrange(15) << 28
    if random.random() < 0.15:
        return words(condition | random.choice([1, 4, 5, 6, 7]) << 21 | rd << 16 | 12 << 12 | rs << 8 | 0x90 | rm)
    operand = random.choice(
        [
            1 << 25 | random.getrandbits(12),
            random.getrandbits(7) << 5 | rm,
            rs << 8 | random.getrandbits(2) << 5 | 16 | rm,
        ]
    )
    tests, moves = 8 <= operation <= 11, operation in (13, 15)
    return words(
        condition
        | operation << 21
        | (tests or random.getrandbits(1)) << 20
        | rn * (not moves) << 16
        | rd * (not tests) << 12
        | operand
    )


@pytest.mark.parametrize("is_thumb", [False, True])
def test_arithmetic_agrees_with_unicorns_own_armv4(bench, is_thumb):
    random = Random(is_thumb)
    for _ in range(300):
        code = b"".join(_random_arithmetic(random, is_thumb) for _ in range(12))
        values = {f"r{n}": random.choice([0, 1, 32, 33, 2**31, 2**32 - 1, random.getrandbits(32)]) for n in range(13)}
        engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM, arm_const.UC_CPU_ARM_TI925T)
        engine.mem_map(GBA_CODE, 0x1000)
        engine.mem_write(GBA_CODE, code)
        engine.reg_write(arm_const.UC_ARM_REG_APSR_NZCV, 0)
        for n, value in enumerate(values.values()):
            engine.reg_write(arm_const.UC_ARM_REG_R0 + n, value)
        engine.emu_start(GBA_CODE | is_thumb, GBA_CODE + len(code))
        machine = bench.run(code + (halves(THUMB_BX_LR) if is_thumb else words(BX_LR)), thumb=is_thumb, **values)
        assert [machine.get(name) for name in values] == [
            engine.reg_read(arm_const.UC_ARM_REG_R0 + n) for n in range(13)
        ]
        assert machine.engine.get(arm_const.UC_ARM_REG_CPSR) >> 28 == engine.reg_read(arm_const.UC_ARM_REG_CPSR) >> 28


def test_nothing_survives_into_the_next_world():
    machine = create_machine(
        GBA, Setup([(GBA_CODE, words(0xE5910000, 0xE2802001, 0xE5812000, BX_LR))], GBA.convention, GBA.stack)
    )
    for _ in range(3):
        machine.begin(ZEROS)
        machine.call(GBA_CODE, [(("r1",), "int", GBA_DATA)])
        assert machine.get("r0") == 0
