"""Python definitions for VU0 in macro mode. Each lane computes as the FPU does."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ...numbers import s16, s32, signed, softfloat, u16, u32
from ...numbers.softfloat import FRACTION, LARGEST, SIGN, rank, strict_rank
from ...support.errors import Halt
from .decode import OPCODES, Instruction
from .fpu import ARITHMETIC, FCR0
from .state import VF, VI, VU_ACC, VU_FLAGS_STALE, VU_I, VU_Q, VU_R, Cpu, Definition

ONE = 0x3F80_0000
_DATA_MEMORY = 0x1100_4000
_STATUS, _MAC, _CLIP, _REVISION, _CMSAR1 = 16, 17, 18, 19, 31
_WRITABLE = {  # the bits of each control register that ctc2 sets
    **dict.fromkeys((*range(1, 16), 27, _CMSAR1), 0xFFFF),
    **{_STATUS: 0xFC0, _CLIP: 0xFFFFFF, 20: FRACTION, 21: 0xFFFFFFFF, 22: 0xFFFFFFFF, 24: 0xC0C},
}


class Form(NamedTuple):
    """An arithmetic instruction, as its name spells it: vmadday is madd, to ACC, of ft's lane y."""

    operation: str
    to_acc: bool
    source: str

    def operands(self, op: Instruction, lane: int) -> tuple[int, int]:
        """The state offsets of one lane's two operands."""
        s, t = VF + 16 * op.fs, VF + 16 * op.ft
        match self.source:
            case "":
                return s + 4 * lane, t + 4 * lane
            case "cross":
                return s + 4 * ((lane + 1) % 3), t + 4 * ((lane + 2) % 3)
            case "q" | "i":
                return s + 4 * lane, VU_Q if self.source == "q" else VU_I
        return s + 4 * lane, t + 4 * "xyzw".index(self.source)

    def lanes(self, op: Instruction) -> list[int]:
        return [0, 1, 2] if self.source == "cross" else op.lanes

    def destination(self, op: Instruction) -> int | None:
        return VU_ACC if self.to_acc else VF + 16 * op.fd if op.fd else None


FORMS = {
    name: Form(operation, to_acc == "a", source)
    for operation in (*ARITHMETIC, "max", "mini")
    for to_acc in ("", "a")
    for source in ("", *"xyzwqi")
    if (name := f"v{operation}{to_acc}{source}") in OPCODES
} | {"vopmula": Form("mul", True, "cross"), "vopmsub": Form("msub", False, "cross")}
LATENCY = {"vdiv": 7, "vsqrt": 7, "vrsqrt": 13}
"""Cycles until Q holds the result."""


def _arithmetic(form: Form, cpu: Cpu, op: Instruction) -> None:
    words, results = cpu.words, {}
    for lane in form.lanes(op):
        a, b = (words[offset // 4] for offset in form.operands(op, lane))
        if form.operation in ARITHMETIC:
            results[lane] = ARITHMETIC[form.operation](cpu.floats, words[VU_ACC // 4 + lane], a, b)
        else:
            results[lane] = (max if form.operation == "max" else min)(a, b, key=strict_rank)
    if form.operation in ARITHMETIC:
        words[VU_FLAGS_STALE // 4] = 1
    if (destination := form.destination(op)) is not None:
        for lane, result in results.items():
            words[destination // 4 + lane] = u32(result)


def _vector(cpu: Cpu, n: int) -> list[int]:
    return list(cpu.words[VF // 4 + 4 * n : VF // 4 + 4 * n + 4])


def _write_ft(cpu: Cpu, op: Instruction, values: Sequence[int]) -> None:
    for lane in op.lanes if op.ft else ():
        cpu.words[VF // 4 + 4 * op.ft + lane] = u32(values[lane])


def _each_lane(convert: Callable[[int], int]) -> Definition:
    return lambda cpu, op: _write_ft(cpu, op, [convert(lane) for lane in _vector(cpu, op.fs)])


def _fixed_point(to_float: bool, fraction_bits: int, lane: int) -> int:
    return softfloat.from_int(s32(lane), fraction_bits) if to_float else softfloat.to_int(lane, fraction_bits)


def _fs_lane(cpu: Cpu, op: Instruction) -> int:
    return _vector(cpu, op.fs)[op.rs & 3]


def _quotient(cpu: Cpu, op: Instruction) -> None:
    t = _vector(cpu, op.ft)[op.rs >> 2 & 3]
    t = t if op.name == "vdiv" else cpu.floats.sqrt(t)
    cpu.words[VU_Q // 4] = t if op.name == "vsqrt" else u32(cpu.floats.div(_fs_lane(cpu, op), t))
    cpu.words[VU_FLAGS_STALE // 4] = 1


def _clip(cpu: Cpu, op: Instruction) -> None:
    limit, flags = abs(rank(_vector(cpu, op.ft)[3])), 0
    for lane, value in enumerate(_vector(cpu, op.fs)[:3]):
        flags |= (rank(value) > limit) << 2 * lane | (rank(value ^ SIGN) > limit) << 2 * lane + 1
    cpu.words[VI // 4 + _CLIP] = (cpu.words[VI // 4 + _CLIP] << 6 | flags) & _WRITABLE[_CLIP]


def _random(cpu: Cpu, op: Instruction) -> None:
    state = cpu.words[VU_R // 4]
    if op.name == "vrnext":
        state = state << 1 | (state >> 4 ^ state >> 22) & 1
    elif op.name != "vrget":
        state = _fs_lane(cpu, op) ^ (state if op.name == "vrxor" else 0)
    cpu.words[VU_R // 4] = state & FRACTION
    if op.name in ("vrnext", "vrget"):
        _write_ft(cpu, op, [ONE | state & FRACTION] * 4)


def _integer(cpu: Cpu, n: int) -> int:
    return u16(cpu.words[VI // 4 + n % 16])


def _set_integer(cpu: Cpu, n: int, value: int) -> None:
    if n % 16:
        cpu.words[VI // 4 + n % 16] = u16(value)


def _integer_arithmetic(combine: Callable[[int, int], int]) -> Definition:
    return lambda cpu, op: _set_integer(cpu, op.fd, combine(_integer(cpu, op.fs), _integer(cpu, op.ft)))


def _data_address(quadword: int) -> int:
    if quadword & 0x400:
        raise Halt("reaches VU1's registers, which are not modelled")
    return _DATA_MEMORY + 16 * (quadword & 0xFF)


def _stepped_address(cpu: Cpu, op: Instruction, register: int) -> int:
    """The `i` forms add 1 to their register afterwards; the `d` forms take 1 off first."""
    before, increments = _integer(cpu, register), op.name[-1] == "i"
    _set_integer(cpu, register, before + (1 if increments else -1))
    return _data_address(before if increments else _integer(cpu, register))


def _load_vector(cpu: Cpu, op: Instruction) -> None:
    address = _stepped_address(cpu, op, op.fs)
    _write_ft(cpu, op, [cpu.machine.load(address + 4 * lane, 4) for lane in range(4)])


def _store_vector(cpu: Cpu, op: Instruction) -> None:
    address = _stepped_address(cpu, op, op.ft)
    for lane in op.lanes:
        cpu.machine.store(address + 4 * lane, 4, _vector(cpu, op.fs)[lane])


def _load_integer(cpu: Cpu, op: Instruction) -> None:
    if len(op.lanes) != 1:
        raise Halt("uses vilwr on other than one lane, which is not modelled")
    _set_integer(cpu, op.ft, cpu.machine.load(_data_address(_integer(cpu, op.fs)) + 4 * op.lanes[0], 4))


def _store_integer(cpu: Cpu, op: Instruction) -> None:
    for lane in op.lanes:
        cpu.machine.store(_data_address(_integer(cpu, op.fs)) + 4 * lane, 4, _integer(cpu, op.ft))


def _set_vector(cpu: Cpu, n: int, value: int) -> None:
    if n:
        cpu.set_quad_at(VF + 16 * n, value)


def _read_control(cpu: Cpu, op: Instruction) -> None:
    if op.fs in (_STATUS, _MAC) and cpu.words[VU_FLAGS_STALE // 4]:
        raise Halt("reads the flags of VU0's arithmetic, which are not modelled")
    value = FCR0 if op.fs == _REVISION else cpu.words[VI // 4 + op.fs] & _WRITABLE.get(op.fs, 0)
    cpu.set_double(op.rt, s32(value))


def _write_control(cpu: Cpu, op: Instruction) -> None:
    """A write to CMSAR1 also starts VU1, which a routine could only learn of through what is refused."""
    cpu.words[VI // 4 + op.fs] = cpu.word(op.rt) & _WRITABLE.get(op.fs, 0)


DEFINITIONS: dict[str, Definition] = {
    **{name: partial(_arithmetic, form) for name, form in FORMS.items()},
    **{f"vitof{n}": _each_lane(partial(_fixed_point, True, n)) for n in (0, 4, 12, 15)},
    **{f"vftoi{n}": _each_lane(partial(_fixed_point, False, n)) for n in (0, 4, 12, 15)},
    **dict.fromkeys(LATENCY, _quotient),
    **dict.fromkeys(("vrnext", "vrget", "vrinit", "vrxor"), _random),
    "vabs": _each_lane(lambda lane: lane & LARGEST),
    "vmove": _each_lane(lambda lane: lane),
    "vmr32": lambda cpu, op: _write_ft(cpu, op, (_vector(cpu, op.fs) * 2)[1:]),
    "vclipw": _clip,
    "viadd": _integer_arithmetic(operator.add),
    "visub": _integer_arithmetic(operator.sub),
    "viand": _integer_arithmetic(operator.and_),
    "vior": _integer_arithmetic(operator.or_),
    "viaddi": lambda cpu, op: _set_integer(cpu, op.ft, _integer(cpu, op.fs) + signed(op.fd, 5)),
    "vmtir": lambda cpu, op: _set_integer(cpu, op.ft, _fs_lane(cpu, op)),
    "vmfir": lambda cpu, op: _write_ft(cpu, op, [s16(_integer(cpu, op.fs))] * 4),
    **dict.fromkeys(("vlqi", "vlqd"), _load_vector),
    **dict.fromkeys(("vsqi", "vsqd"), _store_vector),
    "vilwr": _load_integer,
    "viswr": _store_integer,
    "lqc2": lambda cpu, op: _set_vector(cpu, op.ft, cpu.load_quad(op)),
    "sqc2": lambda cpu, op: cpu.store_quad(op, cpu.quad_at(VF + 16 * op.ft)),
    "qmfc2": lambda cpu, op: cpu.set_quad(op.rt, cpu.quad_at(VF + 16 * op.fs)),
    "qmtc2": lambda cpu, op: _set_vector(cpu, op.fs, cpu.quad(op.rt)),
    "cfc2": _read_control,
    "ctc2": _write_control,
}
