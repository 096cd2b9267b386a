"""The PS1's CPU: the load delay, the memory map, and what it refuses."""

import os
from collections import Counter
from random import Random

import pytest

from harness.machine.ps1.decode import DELAYED_LOADS, GTE_COMMANDS, R3000
from harness.machine.ps1.state import DELAYED, EARLIER
from harness.numbers import gte, s8, s16, s32, u32
from harness.platforms.ps1 import GTE, PS1, SCRATCHPAD
from harness.support.errors import Halt

from . import ps1_code
from .lifting import Rig
from .ps1_code import A0, A1, A2, CODE, DATA, JR_RA, RA, SP, T0, V0, V1, move, r3000, words

RANDOM_RUNS = int(os.environ.get("RANDOM_RUNS", 1500))
OLD, FIRST, SECOND = 0x0101_0101, 0x4433_2211, 0x7877_6655
MEMORY = {DATA: words(FIRST, SECOND)}
LOAD = r3000("lw", A0, V0)
SEE = move(V1, V0)
RETURN = [JR_RA, 0]


@pytest.fixture(scope="module", params=[{}, {"traceable": True}, {"python_tier": True}], ids=str)
def bench(request):
    made = ps1_code.bench(budget=2000, **request.param)
    yield made
    made.machine.close()


def run(bench, code, memory=MEMORY, **registers):
    return bench.run(words(*code, *RETURN), memory=memory, **{"a0": DATA, "v0": OLD, **registers})


def cause(bench, code, **registers):
    with pytest.raises(Halt) as halted:
        run(bench, code, **registers)
    return halted.value.cause


@pytest.mark.parametrize(
    ("code", "seen", "left"),
    [
        ([LOAD, SEE], OLD, FIRST),
        ([LOAD, 0, SEE], FIRST, FIRST),
        # The second load cancels the first, and an ordinary write wins over a load.
        ([LOAD, r3000("lw", A0, V0, immediate=4), SEE], OLD, SECOND),
        ([LOAD, r3000("addiu", V0, V0, immediate=1), SEE], OLD + 1, OLD + 1),
        ([LOAD, r3000("addi", V0, V1, immediate=1)], OLD + 1, FIRST),
        ([LOAD, r3000("sw", A0, V0, immediate=4), r3000("lw", A0, V1, immediate=4)], OLD, FIRST),
        # In a delay slot, for each kind of jump and both ways of a branch.
        ([r3000("beq", A0, A0, immediate=2), LOAD, 0, SEE], OLD, FIRST),
        ([r3000("bne", A0, 0, immediate=2), LOAD, 0, SEE], OLD, FIRST),
        ([r3000("beq", A0, 0, immediate=2), LOAD, SEE], OLD, FIRST),
        ([r3000("jr", A1), LOAD, 0, SEE], OLD, FIRST),
        ([LOAD, r3000("beq", 0, 0, immediate=1), SEE], FIRST, FIRST),
        ([LOAD, r3000("beq", V0, A2, immediate=2), move(V1, 0), SEE], 0, FIRST),
        # A block ends after 32 instructions.
        ([*[move(T0, T0)] * 31, LOAD, SEE], OLD, FIRST),
        # lwl and lwr merge with a load that is under way, and are delayed themselves.
        ([r3000("lwl", A0, V0, immediate=4), r3000("lwr", A0, V0, immediate=1), SEE], OLD, 0x5544_3322),
        ([LOAD, r3000("lwl", A0, V0, immediate=4), 0, SEE], 0x5533_2211, 0x5533_2211),
        ([r3000("mtc2", 0, A0, 25), 0, r3000("mfc2", 0, V0, 25), SEE], OLD, DATA),
        ([r3000("ctc2", 0, A0, 5), 0, r3000("cfc2", 0, V0, 5), SEE], OLD, DATA),
        ([LOAD, r3000("mtc2", 0, V0, 25), 0, r3000("mfc2", 0, V1, 25)], OLD, FIRST),
    ],
)
def test_the_instruction_after_a_load_sees_the_earlier_value(bench, code, seen, left):
    machine = run(bench, code, a1=CODE + 12, a2=OLD)
    assert (machine.get("v1"), machine.get("v0")) == (seen, left)


def test_a_skipped_routine_ends_a_delay():
    bench = ps1_code.bench()
    bench.machine.hook(CODE + 0x100, lambda: True)
    call = r3000("jal") | (CODE + 0x100) >> 2 & 0x3FFFFFF
    assert run(bench, [move(T0, RA), call, LOAD, SEE, move(RA, T0)]).get("v1") == FIRST


def pipeline(code, registers, data):
    """Runs a few kinds of instruction as the CPU does: a load's result waits until the next instruction has run."""
    index, following, waiting = 0, 1, None
    while index < len(code):
        op = R3000.decode(code[index])
        index, following = following, following + 1
        s, t = registers[op.rs], registers[op.rt]
        written = loaded = None
        at = op.immediate
        word = int.from_bytes(data[at & -4 :][:4], "little")
        newest = waiting[1] if waiting and waiting[0] == op.rt else t
        if op.name in ("addu", "xor"):
            written = op.rd, u32(s + t if op.name == "addu" else s ^ t)
        elif op.name in ("beq", "bne") and (s == t) == (op.name == "beq"):
            following = index + op.immediate
        elif op.name == "sw":
            data[at : at + 4] = words(t)
        elif op.name in DELAYED_LOADS:
            skew = 8 * (at % 4)
            left, right = word << 24 - skew | newest & 0xFFFFFF >> skew, word >> skew | newest & ~(0xFFFFFFFF >> skew)
            loaded = op.rt, u32({"lw": word, "lb": s8(data[at]), "lwl": left, "lwr": right}[op.name])
        if waiting and not (loaded and loaded[0] == waiting[0]):
            registers[waiting[0]] = waiting[1]
        if written:
            registers[written[0]] = written[1]
        waiting = loaded
    if waiting:
        registers[waiting[0]] = waiting[1]


def hazardous_code(random):
    """Returns loads, sums, stores and forward branches on three registers, with no care for delays."""
    code, count = [], random.randrange(3, 12)
    while len(code) < count:
        s, t, d = (random.choice((V0, V1, T0)) for _ in range(3))
        if random.random() < 0.3:
            code.append(r3000(random.choice(("beq", "bne")), s, t, immediate=random.randint(1, count - len(code))))
        name = random.choice(("addu", "xor", "sw", "lw", "lw", "lb", "lwl", "lwr"))
        offset = random.randrange(16) & (-4 if name in ("lw", "sw") else -1)
        code.append(r3000(name, s, t, d) if name in ("addu", "xor") else r3000(name, A0, t, immediate=offset))
    return [*code, 0]


def test_random_hazards_go_as_in_a_pipeline(bench):
    random = Random(1)
    for _ in range(RANDOM_RUNS // 10):
        code, data = hazardous_code(random), bytearray(random.randbytes(16))
        registers = [0] * 32
        registers[V0] = registers[V1] = random.getrandbits(32)
        machine = run(bench, code, {DATA: data}, v0=registers[V0], v1=registers[V1], t0=0)
        pipeline(code, registers, data)
        assert [machine.get(name) for name in ("v0", "v1", "t0")] == [registers[n] for n in (V0, V1, T0)], code
        assert machine.memory.read(DATA, 16) == data


@pytest.mark.parametrize(
    ("name", "dividend", "divisor", "lo", "hi"),
    [
        ("div", 7, 0, -1, 7),
        ("div", -7, 0, 1, -7),
        ("divu", -7, 0, -1, -7),
        ("div", -(2**31), -1, -(2**31), 0),
        ("div", -7, 2, -3, -1),
    ],
)
def test_division_never_traps(bench, name, dividend, divisor, lo, hi):
    machine = run(bench, [r3000(name, A0, A1)], a0=dividend, a1=divisor)
    assert (s32(machine.get("lo")), s32(machine.get("hi"))) == (lo, hi)


def test_the_gte_runs(bench):
    registers = gte.new()
    registers.rt[0] = registers.rt[4] = 0x1000
    registers.tr[2], registers.h, registers.v0 = 1000, 500, [200, -100, 0]
    code = []
    for number in (32, 34, 39, 58):
        value = gte.read(registers, number)
        code += [r3000("ori", 0, T0, immediate=value), r3000("ctc2", 0, T0, number - 32)]
    code += [r3000("lwc2", A0, 0), r3000("mtc2", 0, 0, 1), 0x4A180001, r3000("swc2", A0, 14, immediate=4)]
    point = run(bench, code, {DATA: words(gte.read(registers, 0), 0)}).memory.read_number(DATA + 4, 4)
    gte.rtps(registers)
    assert [s16(point), s16(point >> 16)] == registers.sxy2 == [100, -50]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        (0x5000_0001, "met beql (0x50000001), which the R3000 lacks"),
        (0x0085_100B, "met movn (0x0085100b), which the R3000 lacks"),
        (0x7085_1002, "met mul (0x70851002), which the R3000 lacks"),
        (0x0085_102D, "met daddu"),
        (0x0000_0034, "met teq"),
        (0x0402_0001, "met bltzl"),
        (0x4600_0000, "uses the float unit (add.s f0, f0, f0), which the PS1 lacks"),
        (0xC480_0000, "uses the float unit (lwc1"),
        (0x4A00_0000, "met 0x4a000000, which is no R3000 instruction"),
        (0x4002_6000, "uses the system coprocessor (mfc0)"),
        (0x0000_000C, "makes a system call"),
        (r3000("add", A1, A1, V0), "overflows in add"),
    ],
)
def test_what_the_r3000_lacks_is_refused_by_name(bench, word, message):
    assert message in cause(bench, [word], a1=2**30)


@pytest.mark.parametrize("mirror", [0x0010_8000, 0xA010_8000, 0x0070_8000, 0x8030_8000, 0xA050_8000])
def test_ram_has_mirrors(bench, mirror):
    machine = run(bench, [LOAD, r3000("sw", A0, A1, immediate=4)], a0=mirror, a1=5)
    assert (machine.get("v0"), machine.memory.read_number(DATA + 4, 4)) == (FIRST, 5)


@pytest.mark.parametrize("address", [0x1F80_03FC, 0x9F80_03FC])
def test_the_scratchpad_is_memory(bench, address):
    assert run(bench, [LOAD], {SCRATCHPAD.stop - 4: words(9)}, a0=address).get("v0") == 9


@pytest.mark.parametrize("access", [LOAD, r3000("sw", A0, V0), r3000("swc2", A0, 0), r3000("lwl", A0, V0)])
@pytest.mark.parametrize(
    ("address", "message"),
    [
        (0x1F80_0400, "no memory"),
        (0x9F80_0FFC, "no memory"),
        (0xBF80_0000, "no memory"),
        (0x8080_0000, "no memory"),
        (GTE.start, "no memory"),
        (0, "null pointer"),
        (0xA0, "null pointer"),
        (0x8000_0080, "the BIOS's own memory"),
        (0xBFC1_0000, "the BIOS's own memory"),
        (0xBF80_1814, "hardware register"),
        (0xFFFE_0130, "hardware register"),
    ],
)
def test_other_addresses_stop_the_world(bench, access, address, message):
    touch_scratchpad = [r3000("lw", A1, V1), r3000("sw", A1, 0)]
    assert message in cause(bench, [*touch_scratchpad, access], a0=address, a1=SCRATCHPAD.start)


@pytest.mark.parametrize("step", ["addiu", "addi"])
def test_a_stack_in_the_scratchpad_takes_nothing_of_the_usual_one(bench, step):
    code = [r3000(step, SP, SP, immediate=-8), move(T0, SP), move(SP, A1), r3000(step, SP, SP, immediate=-16)]
    machine = run(bench, [*code, r3000(step, T0, SP, immediate=8)], a1=SCRATCHPAD.stop)
    assert machine.lowest_stack == machine.get("sp") - 8


def any_word(random):
    """Most random words are no instruction, so half are made from one."""
    if random.random() < 0.5:
        return random.getrandbits(32)
    return random.choice(list(R3000.opcodes.values())) | random.getrandbits(21) & ~63


def test_random_words_end_in_a_result_or_a_named_cause():
    random, bench, outcomes = Random(2), ps1_code.bench(budget=2000), Counter()
    for _ in range(RANDOM_RUNS):
        code = [any_word(random) for _ in range(random.randrange(1, 6))]
        if random.random() < 0.1:  # a call of the BIOS
            code += [r3000("ori", 0, T0, immediate=0xA0), r3000("jr", T0), r3000("ori", 0, 9, immediate=code[0] & 63)]
        pointers = [DATA, CODE, SCRATCHPAD.start, GTE.start, 0xA0, 3]
        values = {name: random.choice([*pointers, random.getrandbits(32)]) for name in bench.machine.REGISTERS[:12]}
        try:
            run(bench, code, **values)
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes["stopped"] += 1
        assert bench.machine.instruction(CODE).text
    print(outcomes)
    assert min(outcomes["returned"], outcomes["stopped"]) > RANDOM_RUNS // 20


# The solver's meanings.


def write_cells(machine, values):
    for name, value in values.items():
        if name in machine.REGISTERS:
            machine.set(name, value)
    machine.words[DELAYED // 4], machine.words[EARLIER // 4] = values["delayed register"], values["earlier value"]


@pytest.fixture(scope="module")
def rig():
    return Rig(PS1, CODE, write_cells)


def worlds_foretold(rig, code, random):
    """Follows code in one world, holds its terms to the machine in others, and counts those."""

    def world():
        return rig.world(random, {"a0": [rig.data.start], "delayed register": [0, V0, V1, T0]})

    code = words(*code, *RETURN)
    followed = rig.follow(code, 0, world(), {"a0": (rig.data.start, rig.data.start), "delayed register": (0, T0)})
    assert not followed.path.flaws, code.hex()
    errors = [] if followed.halted else [rig.errors(followed, code, 0, world()) for _ in range(3)]
    assert not any(errors), code.hex()
    return errors.count([])


def test_the_terms_of_hazards_foretell_other_worlds(rig):
    random = Random(3)
    assert sum(worlds_foretold(rig, hazardous_code(random), random) for _ in range(RANDOM_RUNS // 50)) > 40


def test_the_terms_of_each_instruction_foretell_other_worlds(rig):
    random = Random(4)
    unchecked = {"j", "jal", "jr", "jalr", "bltzal", "bgezal", "syscall", "break", "mfc0", "mtc0", "bc0", "rfe", "bc2"}
    for name in sorted(R3000.opcodes.keys() - unchecked - GTE_COMMANDS - {"mfc2", "cfc2", "swc2"}):
        if name[0] == "b":
            word = r3000(name, V0, V1 if name in ("beq", "bne") else 0, immediate=2)
        elif rig.machine.describer.ACCESS_SIZES.get(name):
            word = r3000(name, A0, V0, immediate=5 if name[-1] in "lr" else 4)
        else:
            word = r3000(name, 0 if name.endswith("c2") else V0, V1, T0, 3)
        assert any(worlds_foretold(rig, [word, SEE, move(T0, V1)], random) for _ in range(8)), name


@pytest.mark.parametrize("name", sorted(GTE_COMMANDS))
def test_the_terms_of_a_gte_command_foretell_other_worlds(rig, name):
    random = Random(name)
    code = []
    for number in (*range(15), *range(16, 28), *range(30, 64)):
        move_in = r3000("ctc2" if number > 31 else "mtc2", 0, V0, number % 32)
        code += [r3000("lw", A0, V0, immediate=4 * number), 0, move_in]
    code += [R3000.opcodes[name] | random.getrandbits(10) << 10, r3000("cfc2", 0, V0, 31), r3000("mfc2", 0, V1, 29)]
    assert worlds_foretold(rig, [*code, r3000("swc2", A0, 31)], random) == 3
