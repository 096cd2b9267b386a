"""The lines that unknownbrackets/ps2autotests printed on a console, as vectors for both tiers."""

import re
from functools import cache, partial

from harness.machine.ps2 import state
from harness.numbers import EeFloat, s32, u64

from .. import machines
from ..machines import EE_DATA, JR_RA, ee, words

ALL = 2**128 - 1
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
S, T, D, BASE = 4, 5, 6, 7
IMMEDIATES = ("addiu", "andi", "daddiu", "ori", "slti", "sltiu", "xori", "lui")


@cache
def _bench(python_tier):
    return machines.ps2(python_tier=python_tier)


def _run(python_tier, code, quads=None, floats=None, memory=MEMORY):
    """`quads` and `floats` are by offset in the state page."""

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


def _integer(simd, run, head, printed, position, count):
    name, _, rest = head.partition(" ")
    if rest == "-> $0":
        return (
            run([ee(name, S, T * (name not in IMMEDIATES))], {16 * S: 5, 16 * T: 3}).quad(0) == u64(_hex(printed)) == 0
        )
    hi, lo = HI_LO[(re.findall(r"\((\w+)\)", rest) or ["C_HILO"])[0]]
    operands = rest.partition(" (")[0].split(", ")
    named = operands[0] in NAMED or (name == "lui" and position >= 6)
    spread = (1 + 2**64) if simd else 1
    values = [NAMED[text] if text in NAMED else u64(s32(int(text))) * spread for text in operands]
    quads = {state.HI: hi, state.LO: lo, 16 * D: NAMED["C_GARBAGE1"] if named else 0x1337 * spread}
    if name in IMMEDIATES:
        word, quads[16 * S] = ee(name, S * (name != "lui"), D, immediate=values[-1]), values[0]
    elif re.fullmatch(r"d?s(ll|rl|ra)(32)?", name):
        word, quads[16 * T] = ee(name, 0, T, D, values[1] & 31), values[0]
    elif re.fullmatch(r"d?s(ll|rl|ra)v", name):
        word, quads[16 * T], quads[16 * S] = ee(name, S, T, D), *values
    elif re.match(r"p?m[ft][hl]", name):
        word, quads[16 * D] = ee(name, D, rd=0) if "mt" in name else ee(name, rd=D), values[0]
    else:
        word, quads[16 * S], quads[16 * T] = ee(name, S, T, D * ("div" not in name)), values[0], values[-1]
    cpu = run([word], quads)
    result, _, registers = printed.partition("H: ")
    made = [f"{half:016x}" for at in (state.HI, state.LO) for half in cpu.doubles[at // 8 : at // 8 + 2]]
    if registers and registers.replace("L: ", "").split() != made:
        return False
    return not result or (cpu.quad(D) ^ _hex(result)) % 2 ** (128 if named or simd else 64) == 0


def _load_store(run, head, printed, position, count):
    if head.endswith("$0"):
        return run([ee(head.split()[0], BASE, 0)]).quad(0) == u64(_hex(printed)) == 0
    start = 0x0000133A_00001339_FFFFFFFF_ABCD4321 if position < count / 2 else NAMED["C_GARBAGE1"]
    steps = [(name, _offset(offset)) for name, offset in map(str.split, head.split("/"))]
    cpu = run([ee(name, BASE, D, immediate=offset) for name, offset in steps], {16 * D: start})
    return (cpu.quad(D) if head[0] == "l" else _quad_at(cpu, EE_DATA + steps[0][1])) == _hex(printed)


def _funnel(run, head, printed, position, count):
    name, _, rest = head.partition(" ")
    quads = {16 * S: 0xDEADBEEF_11223344_9ABCDEF0_12345678, 16 * T: 0x1337C0DE_FFFFFFFF_12121212_AABBCCDD}
    if name == "qdsrv":
        return run([ee("mtsab", immediate=int(rest)), ee("qfsrv", S, T, D)], quads).quad(D) == _hex(printed)
    if name == "mtsa":
        return run([ee("mtsa", T), ee("qfsrv", S, S, D)], quads | {16 * T: 1}).quad(D) == _hex(printed)
    if "(" in printed:
        cpu = run([ee("mfsa", rd=T), ee(name, immediate=1), ee("mfsa", rd=D)], quads)
        return [cpu.word(T), cpu.word(D)] == [s32(_hex(part)) for part in printed.split("(")]
    register, _, immediate = rest.rpartition(" ^ ")
    value = NAMED[rest] if rest in NAMED else int(immediate, 0)
    word = ee("mtsa", S) if name == "mfsa" else ee(name, S, immediate=value)
    return run([word, ee("mfsa", rd=D)], {16 * S: value if name == "mfsa" else int(register or 0)}).word(D) == s32(
        _hex(printed)
    )


def _fpr(n):
    return state.FPR + 4 * n


def _float_bits(text):
    return [FLOATS[part] if part in FLOATS else int(part, 16) for part in re.findall(r"CF_\w+|[0-9a-f]{8}(?=/)", text)]


def _float(run, head, printed, position, count):
    name, operands = head.split()[0], _float_bits(head)
    name += "" if "cvt" in name else ".s"
    acc = operands.pop(0) if "(" in head else 0
    to_acc = name.endswith("a.s")
    # The test loads ACC by adding -0, and reads it by a madd of -0 and +0.
    code = [
        ee("adda.s", rt=10, rd=9),
        ee(name, rt=T * ("cvt" not in name), rd=S, sa=D * (not to_acc)),
        ee("madd.s", rt=0, rd=10, sa=11),
    ]
    cpu = run(code, floats={_fpr(S): operands[0], _fpr(T): operands[-1], _fpr(9): acc, _fpr(10): 0x80000000})
    made = [cpu.words[_fpr(n) // 4] for n in ([11] if to_acc else [D, 11])]
    return made[: len(_float_bits(printed))] == _float_bits(printed)


def _float_branch(run, head, printed, position, count):
    name, condition = head.split()
    setter = ee(f"{condition}.s") if condition[0] == "c" else ee("ctc1", rt=S, rd=31)
    code = [setter, ee(name, immediate=2), ee("ori", rt=T, immediate=1), ee("ori", rt=D, immediate=1)]
    cpu = run(code, {16 * S: (condition == "1") << 23})  # it returns only if ra is as it was
    return (
        printed
        == f"{'skipped' if cpu.word(D) else 'followed'}, ignored ra, {'ran' if cpu.word(T) else 'skipped'} delay slot"
    )


def _float_transfer(run, head, printed, position, count):
    name, _, rest = head.partition(" ")
    bits = int(printed[:8], 16)
    if rest == "-> $0":
        return run([ee(name, rd=31)], floats={_fpr(31): 1}).quad(0) == _hex(printed)
    if name == "lwc1":
        cpu = run([ee(name, BASE, D, immediate=_offset(rest))], memory={EE_DATA + _offset(rest): words(bits)})
    elif name == "swc1":
        cpu = run([ee(name, BASE, D, immediate=_offset(rest))], floats={_fpr(D): bits})
        return cpu.machine.memory.read(EE_DATA + _offset(rest), 4) == words(bits)
    elif name == "mtc1":
        cpu = run([ee(name, rt=S, rd=D)], {16 * S: 0x11111111_22222222 << 32 | bits})
    else:
        code = {"cfc1": [], "ctc1": [ee("ctc1", rt=D, rd=31)]}.get(name)
        code = [ee(name, rt=D, rd=S)] if code is None else [*code, ee("cfc1", rt=D, rd=31)]
        value = 0xBF800000 if rest == "negative" else 0x3F800000
        return run(code, {16 * D: _hex(words(*[bits] * 4)[::-1].hex(" ", 4))}, {_fpr(S): value}).quad(D) == _hex(
            printed
        )
    return cpu.words[_fpr(D) // 4] == bits


def _vector_transfer(run, head, printed, position, count):
    name, _, rest = head.partition(" ")
    if name == "lqc2":
        register = D * ("vf0" not in rest)
        return run([ee(name, BASE, register, immediate=register and _offset(rest))]).quad_at(
            state.VF + 16 * register
        ) == _hex(printed)
    if name == "sqc2":
        cpu = run([ee(name, BASE, D, immediate=_offset(rest))], {state.VF + 16 * D: _hex(printed)})
        return _quad_at(cpu, EE_DATA + _offset(rest)) == _hex(printed)
    quads, target = {16 * S: ALL, 16 * D: _hex("12345678 " * 4)}, D * (rest != "-> $0")
    if name in ("ctc2", "cfc2"):
        register = int(rest[-2:]) if name == "ctc2" else 21
        made = run([ee("ctc2", rt=S, rd=register), ee("cfc2", rt=target, rd=register)], quads).quad(target)
        return made % 2 ** (32 if name == "ctc2" else 128) == _hex(printed)
    register = int(head == "qmtc2")
    return run([ee("qmtc2", rt=D, rd=register), ee("qmfc2", rt=target, rd=register)], quads).quad(target) == _hex(
        printed
    )


def _on_both_tiers(check, *arguments):
    return all(check(partial(_run, python_tier), *arguments) for python_tier in (False, True))


def _lines(check):
    def checker(path):
        for group in re.split(r"\n(?=\S+(?: / \S+)?:\n)", path.read_text()):
            lines = [
                line.strip() for line in group.splitlines() if ": " in line and not line.startswith(("TPC", "pref"))
            ]
            counted = [line for line in lines if "$0" not in line]
            for position, line in enumerate(lines):
                yield line, _on_both_tiers(check, *line.split(": ", 1), position, len(counted))

    return checker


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
    value = 0 if step in SITUATIONS else WRITES[step]
    code = [ee("ctc1", rt=S, rd=0 if value is None else 31), ee(name, rt=T, rd=S, sa=D)]
    start = {16 * S: 0xDEADBEEF if value is None else value}, {_fpr(S): a, _fpr(T): b}
    if line.startswith("result"):
        bits = run(code, *start).words[_fpr(D) // 4]
        return line == "result = " + ("NaN" if bits >> 23 & 255 == 255 else f"{float(EeFloat.from_bits(bits)):f}")
    pairs = re.findall(r"fcr(\d+): (\w+)", line)
    return all(run([*code, ee("cfc1", rt=T, rd=int(n))], *start).word(T) == int(shown, 16) for n, shown in pairs)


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
