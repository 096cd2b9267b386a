"""The lines that unknownbrackets/ps2autotests printed on a console, as vectors for both tiers.

A line has the form `head: printed`. The head names an instruction and its operands, and the rest is what the console
made of them. A check takes `run` and a `Line`, sets the registers up as the test program did, and says whether the
machine agrees.
"""

import re
from functools import cache, partial
from typing import NamedTuple

from harness.machine.ps2 import state
from harness.numbers import EeFloat, s32, u64

from .. import machines
from ..machines import EE_DATA, JR_RA, ee, words

ALL = 2**128 - 1

# The constants that the test programs name.
NAMED = {
    "C_ZERO": 0,
    "C_ONE": 1,
    "C_NEGONE": ALL,
    "C_S16_MAX": 0x7FFF,
    "C_S16_MIN": -0x8000 & ALL,
    "C_S32_MAX": 0x7FFFFFFF,
    "C_S32_MIN": -(2**31) & ALL,
    "C_S64_MAX": 2**63 - 1,
    "C_S64_MIN": -(2**63) & ALL,
    "C_GARBAGE1": 0x0000133A_00001339_00001338_00001337,
    "C_GARBAGE2": 0xDEADBEEC_DEADBEED_DEADBEEE_DEADBEEF,
    "C_ONEONEONEONE": 0x00000001_00000001_00000001_00000001,
    "C_TWOTWOTWOTWO": 0x00000002_00000002_00000002_00000002,
    "C_P_S8_A": 0x7F7F7F7F_12345678_FFFFFFFF_80808080,
    "C_P_S8_B": 0x7F78FF80_567F80FF_FF807F34_80FF127F,
    "C_P_S16_A": 0x7FFF7FFF_12345678_FFFFFFFF_80008000,
    "C_P_S16_B": 0x7FFF5678_FFFF8000_12347FFF_8000FFFF,
    "C_P_S32_A": 0x7FFFFFFF_12345678_FFFFFFFF_80000000,
    "C_P_S32_B": 0x12345678_7FFFFFFF_80000000_FFFFFFFF,
    "C_P_S32_C": 0x7FFFFFFF_12345678_FFFFFFFF_80000000,
    "C_P_S32_D": 0x80000000_FFFFFFFF_12345678_7FFFFFFF,
    "C_P_S32_E": 0x80000000_FFFFFFFF_7FFFFFFF_00000000,
    "C_P_S32_F": 0x7FFFFFFF_00000000_80000000_FFFFFFFF,
}
HI_LO = {
    "C_HILO": (0x23456789ABCDEF01_0123456789ABCDEF, 0x456789ABCDEF0123_123456789ABCDEF0),
    "C_HILO_ZERO": (0, 0),
    "C_HILO_PATTERN": (0, 0xF000ABCD_0000000010001234),
}
FLOATS = {
    **{"CF_ZERO": 0, "CF_NEGZERO": 0x80000000, "CF_ONE": 0x3F800000, "CF_NEGONE": 0xBF800000},
    **{"CF_MAX": 0x7FFFFFFF, "CF_MIN": 0xFFFFFFFF, "CF_MAX_MANTISSA": 0x3FFFFFFF, "CF_MAX_EXP": 0x7F800001},
    **{"CF_MIN_EXP": 1, "CF_GARBAGE1": 0x1337, "CF_GARBAGE2": 0xDEADBEEF},
}
QUADS = (
    0xC0DE1337_DEADBEEF_9ABCDEF0_45678123,
    0xC0DEC0DE_BEEFDEAD_ABCDEF01_23456789,
    0x44556677_00112233_CCDDEEFF_8899AABB,
)
MEMORY = {EE_DATA - 16: b"".join(quad.to_bytes(16, "little") for quad in QUADS)}

# The registers that the checks use: two sources, a destination, and the base of an address.
S, T, D, BASE = 4, 5, 6, 7
NO_VECTORS = ("TPC", "pref")
IMMEDIATES = ("addiu", "andi", "daddiu", "ori", "slti", "sltiu", "xori", "lui")


class Line(NamedTuple):
    """One line of output. Some programs start from other values later in a group, so it knows its place there."""

    head: str
    printed: str
    position: int
    group_size: int

    @property
    def name(self):
        return self.head.partition(" ")[0]

    @property
    def operands(self):
        return self.head.partition(" ")[2]

    @property
    def value(self):
        """The words that were printed, as one number."""
        return _hex(self.printed)

    @property
    def writes_zero_register(self):
        return self.head.endswith("$0")


@cache
def _bench(python_tier):
    return machines.ps2(python_tier=python_tier)


def _run(python_tier, code, quads=None, floats=None, memory=MEMORY):
    """Runs the code and returns the CPU. `quads` and `floats` set registers, by their offsets in the state page."""

    def prepare(machine):
        machine.set("a3", EE_DATA)
        for offset, value in (quads or {}).items():
            machine.cpu.set_quad_at(offset, value)
        for offset, value in (floats or {}).items():
            machine.words[offset // 4] = value

    return _bench(python_tier).run(words(*code, JR_RA, 0), prepare, memory=memory).cpu


def _hex(text):
    return int("".join(re.findall(r"\b[0-9a-f]{8}\b", text)), 16)


def _offset(text):
    return int(text.replace("+-", "-"))


def _quad_at(cpu, address):
    return int.from_bytes(cpu.machine.memory.read(address & ~15, 16), "little")


def _integer_instruction(name, values):
    """Returns the instruction's word, and the registers that give it these operands."""
    if name in IMMEDIATES:
        source = 0 if name == "lui" else S
        return ee(name, source, D, immediate=values[-1]), {16 * S: values[0]}
    if re.fullmatch(r"d?s(ll|rl|ra)(32)?", name):
        return ee(name, 0, T, D, values[1] & 31), {16 * T: values[0]}
    if re.fullmatch(r"d?s(ll|rl|ra)v", name):
        return ee(name, S, T, D), {16 * T: values[0], 16 * S: values[1]}
    if re.match(r"p?mt[hl]", name):
        return ee(name, D), {16 * D: values[0]}
    if re.match(r"p?mf[hl]", name):
        return ee(name, rd=D), {16 * D: values[0]}
    destination = 0 if "div" in name else D
    return ee(name, S, T, destination), {16 * S: values[0], 16 * T: values[-1]}


def _integer(is_parallel, run, line):
    if line.writes_zero_register:
        word = ee(line.name, S, 0 if line.name in IMMEDIATES else T)
        return run([word], {16 * S: 5, 16 * T: 3}).quad(0) == u64(line.value) == 0

    operands, _, start_of_hi_lo = line.operands.partition(" (")
    operands = operands.split(", ")
    hi, lo = HI_LO[start_of_hi_lo.rstrip(")") or "C_HILO"]
    is_named = operands[0] in NAMED or (line.name == "lui" and line.position >= 6)
    spread = 1 + 2**64 if is_parallel else 1  # a plain number goes into both halves of a parallel operand
    values = [NAMED[text] if text in NAMED else u64(s32(int(text))) * spread for text in operands]
    word, sources = _integer_instruction(line.name, values)
    before = NAMED["C_GARBAGE1"] if is_named else 0x1337 * spread
    cpu = run([word], {state.HI: hi, state.LO: lo, 16 * D: before} | sources)

    result, _, printed_hi_lo = line.printed.partition("H: ")
    halves = [f"{half:016x}" for at in (state.HI, state.LO) for half in cpu.doubles[at // 8 : at // 8 + 2]]
    if printed_hi_lo and printed_hi_lo.replace("L: ", "").split() != halves:
        return False
    compared_bits = 128 if is_named or is_parallel else 64
    return not result or (cpu.quad(D) ^ _hex(result)) % 2**compared_bits == 0


def _load_store(run, line):
    if line.writes_zero_register:
        return run([ee(line.name, BASE, 0)]).quad(0) == u64(line.value) == 0
    before = 0x0000133A_00001339_FFFFFFFF_ABCD4321 if line.position < line.group_size / 2 else NAMED["C_GARBAGE1"]
    steps = [(name, _offset(offset)) for name, offset in map(str.split, line.head.split("/"))]
    cpu = run([ee(name, BASE, D, immediate=offset) for name, offset in steps], {16 * D: before})
    if line.name.startswith("l"):
        return cpu.quad(D) == line.value
    return _quad_at(cpu, EE_DATA + steps[0][1]) == line.value


def _funnel(run, line):
    name = line.name
    quads = {16 * S: 0xDEADBEEF_11223344_9ABCDEF0_12345678, 16 * T: 0x1337C0DE_FFFFFFFF_12121212_AABBCCDD}
    if name == "qdsrv":  # the test's spelling
        return run([ee("mtsab", immediate=int(line.operands)), ee("qfsrv", S, T, D)], quads).quad(D) == line.value
    if name == "mtsa":
        return run([ee("mtsa", T), ee("qfsrv", S, S, D)], quads | {16 * T: 1}).quad(D) == line.value
    if "(" in line.printed:  # the amount before and after
        cpu = run([ee("mfsa", rd=T), ee(name, immediate=1), ee("mfsa", rd=D)], quads)
        return [cpu.word(T), cpu.word(D)] == [s32(_hex(part)) for part in line.printed.split("(")]

    register, _, last = line.operands.rpartition(" ^ ")
    value = NAMED[last] if last in NAMED else int(last, 0)
    if name == "mfsa":
        cpu = run([ee("mtsa", S), ee("mfsa", rd=D)], {16 * S: value})
    else:
        cpu = run([ee(name, S, immediate=value), ee("mfsa", rd=D)], {16 * S: int(register or 0)})
    return cpu.word(D) == s32(line.value)


def _fpr(number):
    return state.FPR + 4 * number


def _float_bits(text):
    return [FLOATS[part] if part in FLOATS else int(part, 16) for part in re.findall(r"CF_\w+|[0-9a-f]{8}(?=/)", text)]


def _float(run, line):
    accumulator_in, minus_zero, accumulator_out = 9, 10, 11
    operands = _float_bits(line.head)
    accumulator = operands.pop(0) if "(" in line.head else 0
    if "cvt" in line.name:
        word, results = ee(line.name, rd=S, sa=D), [D]
    elif line.name.endswith("a"):
        word, results = ee(f"{line.name}.s", rt=T, rd=S), []
    else:
        word, results = ee(f"{line.name}.s", rt=T, rd=S, sa=D), [D]

    # The test loads the accumulator by adding -0, and reads it by a madd of -0 and +0.
    code = [ee("adda.s", rt=minus_zero, rd=accumulator_in), word, ee("madd.s", rd=minus_zero, sa=accumulator_out)]
    before = {S: operands[0], T: operands[-1], accumulator_in: accumulator, minus_zero: 0x80000000}
    cpu = run(code, floats={_fpr(number): bits for number, bits in before.items()})
    made = [cpu.words[_fpr(number) // 4] for number in (*results, accumulator_out)]
    expected = _float_bits(line.printed)
    return made[: len(expected)] == expected


def _float_branch(run, line):
    condition = line.operands
    setter = ee(f"{condition}.s") if condition.startswith("c") else ee("ctc1", rt=S, rd=31)
    code = [setter, ee(line.name, immediate=2), ee("ori", rt=T, immediate=1), ee("ori", rt=D, immediate=1)]
    cpu = run(code, {16 * S: 1 << 23 if condition == "1" else 0})  # it returns only if ra is as it was
    branch = "skipped" if cpu.word(D) else "followed"
    slot = "ran" if cpu.word(T) else "skipped"
    return line.printed == f"{branch}, ignored ra, {slot} delay slot"


def _float_transfer(run, line):
    name, bits = line.name, int(line.printed[:8], 16)
    if line.writes_zero_register:
        return run([ee(name, rd=31)], floats={_fpr(31): 1}).quad(0) == line.value
    if name == "lwc1":
        offset = _offset(line.operands)
        cpu = run([ee(name, BASE, D, immediate=offset)], memory={EE_DATA + offset: words(bits)})
        return cpu.words[_fpr(D) // 4] == bits
    if name == "swc1":
        offset = _offset(line.operands)
        cpu = run([ee(name, BASE, D, immediate=offset)], floats={_fpr(D): bits})
        return cpu.machine.memory.read(EE_DATA + offset, 4) == words(bits)
    if name == "mtc1":
        cpu = run([ee(name, rt=S, rd=D)], {16 * S: 0x11111111_22222222 << 32 | bits})
        return cpu.words[_fpr(D) // 4] == bits

    read_status = ee("cfc1", rt=D, rd=31)
    programs = {"cfc1": [read_status], "ctc1": [ee("ctc1", rt=D, rd=31), read_status], "mfc1": [ee("mfc1", rt=D, rd=S)]}
    before = int.from_bytes(words(*[bits] * 4), "little")
    source = FLOATS["CF_NEGONE" if line.operands == "negative" else "CF_ONE"]
    return run(programs[name], {16 * D: before}, {_fpr(S): source}).quad(D) == line.value


def _vector_transfer(run, line):
    name = line.name
    if name == "lqc2":
        register, offset = (0, 0) if "vf0" in line.operands else (D, _offset(line.operands))
        return run([ee(name, BASE, register, immediate=offset)]).quad_at(state.VF + 16 * register) == line.value
    if name == "sqc2":
        offset = _offset(line.operands)
        cpu = run([ee(name, BASE, D, immediate=offset)], {state.VF + 16 * D: line.value})
        return _quad_at(cpu, EE_DATA + offset) == line.value

    quads = {16 * S: ALL, 16 * D: _hex("12345678 " * 4)}
    target = 0 if line.writes_zero_register else D
    if name == "ctc2":
        register = int(line.operands[-2:])
        cpu = run([ee("ctc2", rt=S, rd=register), ee("cfc2", rt=target, rd=register)], quads)
        return cpu.quad(target) % 2**32 == line.value
    if name == "cfc2":
        return run([ee("ctc2", rt=S, rd=21), ee("cfc2", rt=target, rd=21)], quads).quad(target) == line.value
    register = 1 if line.head == "qmtc2" else 0
    cpu = run([ee("qmtc2", rt=D, rd=register), ee("qmfc2", rt=target, rd=register)], quads)
    return cpu.quad(target) == line.value


def _on_both_tiers(check, *arguments):
    return all(check(partial(_run, python_tier), *arguments) for python_tier in (False, True))


def _lines(check):
    """Makes a checker for a file whose lines come in groups, each under a heading."""

    def checker(path):
        for group in re.split(r"\n(?=\S+(?: / \S+)?:\n)", path.read_text()):
            texts = [text.strip() for text in group.splitlines() if ": " in text and not text.startswith(NO_VECTORS)]
            group_size = sum("$0" not in text for text in texts)
            for position, text in enumerate(texts):
                head, printed = text.split(": ", 1)
                yield text, _on_both_tiers(check, Line(head, printed, position, group_size))

    return checker


# Each step of the test of the FPU's control registers either writes a value to FCR31, or computes. None is a write
# to FCR0.
WRITES = {
    **{"Initial": None, "Update fcr0": None, "Update rounding mode (RM)": 3, "Update flags": 0x7C, "All regs": 0x7C},
    **{"Update enables": 0xF80, "Update cause": 0x1F000, "Update unimplemented (E)": 0x20000},
    **{"Update flushing (FS)": 0x1000000, "Update flushing (FO)": 0x400000, "Update flushing (FN)": 0x200000},
    **{"Update FCC": 0x800000, "Update FCC1-7": 0xFE000000, "Update unknown": 0x1C0000},
}
SITUATIONS = {
    "sqrt(-1)": ("sqrt.s", 0, 0xBF800000),
    "Divide zero by zero": ("div.s", 0, 0),
    "Divide one by zero": ("div.s", 0x3F800000, 0),
    "NAN math": ("add.s", 0x7F800001, 0x7F800001),
    "Overflow": ("mul.s", 0x7F7FFFFF, 0x7F7FFFFF),
    "Underflow": ("div.s", 0x00800000, 0x40400000),
    "Inexact": ("div.s", 0x3F800000, 0x4040FFFF),
}


def _control(run, step, line):
    name, a, b = SITUATIONS.get(step, ("mov.s", 0, 0))
    register, value = 31, 0 if step in SITUATIONS else WRITES[step]
    if value is None:
        register, value = 0, 0xDEADBEEF
    code = [ee("ctc1", rt=S, rd=register), ee(name, rt=T, rd=S, sa=D)]
    start = partial(run, quads={16 * S: value}, floats={_fpr(S): a, _fpr(T): b})
    if line.startswith("result"):
        bits = start(code).words[_fpr(D) // 4]
        shown = "NaN" if bits >> 23 & 255 == 255 else f"{float(EeFloat.from_bits(bits)):f}"
        return line == f"result = {shown}"
    pairs = re.findall(r"fcr(\d+): (\w+)", line)
    return all(start([*code, ee("cfc1", rt=T, rd=int(n))]).word(T) == int(shown, 16) for n, shown in pairs)


def _control_registers(path):
    step = ""
    for line in path.read_text().splitlines():
        if line.startswith(" "):
            yield f"{step}: {line}", _on_both_tiers(_control, step, line.strip())
        else:
            step = line.rstrip(":")


CHECKERS = {
    "ps2autotests/*/*delay.expected": None,  # no vectors
    "ps2autotests/ee/lsu.expected": _lines(_load_store),
    "ps2autotests/ee/*.expected": _lines(partial(_integer, False)),
    "ps2autotests/ee_simd/funnel.expected": _lines(_funnel),
    "ps2autotests/ee_simd/*.expected": _lines(partial(_integer, True)),
    "ps2autotests/ee_fpu/branch.expected": _lines(_float_branch),
    "ps2autotests/ee_fpu/transfer.expected": _lines(_float_transfer),
    "ps2autotests/ee_fpu/fcr.expected": _control_registers,
    "ps2autotests/ee_fpu/*.expected": _lines(_float),
    "ps2autotests/vu0_macro/transfer.expected": _lines(_vector_transfer),
}
