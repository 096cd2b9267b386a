"""Python definitions for VU0 in macro mode, where the CPU issues the vector unit's instructions one by one.

A vector register has four lanes, x, y, z and w, numbered from 0. Each lane computes as the FPU does.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from ...numbers import s16, s32, signed, softfloat, u16, u32
from ...numbers.softfloat import FRACTION, LARGEST, WORD
from ...support.errors import Halt
from ..mips.decode import MipsInstruction
from . import fpu, vu0_flags
from .decode import OPCODES, written_lanes
from .state import VF, VI, VU_ACC, VU_ACC_OVERFLOW, VU_I, VU_Q, VU_R, Definition, EeCpu
from .vu0_flags import lane_bit

ONE = 0x3F80_0000
LATENCY = {"vdiv": 7, "vsqrt": 7, "vrsqrt": 13}
"""The cycles until Q holds the result of each instruction of the divider."""

_DATA_MEMORY = 0x1100_4000
_VU1_REGISTERS = 0x400
"""From this quadword on, VU0's data addresses reach the registers of VU1."""

# The control registers, by the numbers that cfc2 and ctc2 use. 0 to 15 are the integer registers.
_STATUS, _MAC, _CLIP, _REVISION, _R, _I, _Q = range(16, 23)
_RESERVED, _CMSAR0, _CMSAR1 = 24, 27, 31
_WRITABLE = {
    **dict.fromkeys(range(1, 16), 0xFFFF),
    _STATUS: vu0_flags.STICKY,
    _CLIP: vu0_flags.CLIP_BITS,
    _R: FRACTION,
    _I: WORD,
    _Q: WORD,
    _RESERVED: 0xC0C,
    _CMSAR0: 0xFFFF,
    _CMSAR1: 0xFFFF,
}
_READABLE = _WRITABLE | {_STATUS: vu0_flags.STATUS_BITS, _MAC: vu0_flags.MAC_BITS}

_SELECTIONS = {"max": softfloat.maximum, "mini": softfloat.minimum}
"""The operations that choose one of their operands. They set no flags."""


class Form(NamedTuple):
    """An arithmetic instruction, as its name spells it: vmadday is madd, to the accumulator, of ft's lane y."""

    operation: str
    to_accumulator: bool
    source: str
    """Where the second operand comes from: "" for the same lane of ft, a lane's letter, "q", "i" or "cross"."""

    def operands(self, op: MipsInstruction, lane: int) -> tuple[int, int]:
        """Returns the offsets in the state page of one lane's two operands."""
        fs = VF + 16 * op.fs
        ft = VF + 16 * op.ft
        match self.source:
            case "":
                return fs + 4 * lane, ft + 4 * lane
            case "cross":
                return fs + 4 * ((lane + 1) % 3), ft + 4 * ((lane + 2) % 3)
            case "q":
                return fs + 4 * lane, VU_Q
            case "i":
                return fs + 4 * lane, VU_I
        return fs + 4 * lane, ft + 4 * "xyzw".index(self.source)

    def lanes(self, op: MipsInstruction) -> list[int]:
        """Returns the lanes that the instruction computes."""
        return [0, 1, 2] if self.source == "cross" else written_lanes(op)

    def destination(self, op: MipsInstruction) -> int | None:
        """Returns the offset in the state page of the result. It is None for vf0, which is constant."""
        if self.to_accumulator:
            return VU_ACC
        return VF + 16 * op.fd if op.fd else None


def _forms() -> dict[str, Form]:
    forms = {"vopmula": Form("mul", True, "cross"), "vopmsub": Form("msub", False, "cross")}
    for operation, suffix, source in product((*fpu.ARITHMETIC, *_SELECTIONS), ("", "a"), ("", *"xyzwqi")):
        name = f"v{operation}{suffix}{source}"
        if name in OPCODES:
            forms[name] = Form(operation, suffix == "a", source)
    return forms


FORMS = _forms()


def divider_operands(op: MipsInstruction) -> tuple[int, int]:
    """Returns the offsets in the state page of the one lane of fs, and of ft, that an instruction names."""
    return VF + 16 * op.fs + 4 * (op.rs & 3), VF + 16 * op.ft + 4 * (op.rs >> 2 & 3)


def _lane_result(form: Form, cpu: EeCpu, op: MipsInstruction, lane: int) -> int:
    a, b = (cpu.words[offset // 4] for offset in form.operands(op, lane))
    if form.operation in _SELECTIONS:
        return _SELECTIONS[form.operation](a, b)
    accumulator = cpu.words[VU_ACC // 4 + lane]
    if cpu.words[VU_ACC_OVERFLOW // 4] & lane_bit(lane):
        accumulator |= softfloat.OVERFLOW
    return fpu.ARITHMETIC[form.operation](cpu.floats, accumulator, a, b)


def _arithmetic(form: Form, cpu: EeCpu, op: MipsInstruction) -> None:
    # Every lane reads its operands before any is written.
    results = {lane: _lane_result(form, cpu, op, lane) for lane in form.lanes(op)}
    if form.operation not in _SELECTIONS:
        vu0_flags.note_arithmetic(cpu, results)
    destination = form.destination(op)
    if destination is None:
        return
    for lane, result in results.items():
        cpu.words[destination // 4 + lane] = u32(result)
        if form.to_accumulator:
            cpu.words[VU_ACC_OVERFLOW // 4] &= ~lane_bit(lane)
            if result & softfloat.OVERFLOW:
                cpu.words[VU_ACC_OVERFLOW // 4] |= lane_bit(lane)


def _vector(cpu: EeCpu, number: int) -> list[int]:
    first = VF // 4 + 4 * number
    return list(cpu.words[first : first + 4])


def _write_ft(cpu: EeCpu, op: MipsInstruction, values: Sequence[int]) -> None:
    """Writes the lanes of ft that the instruction names."""
    if op.ft:
        for lane in written_lanes(op):
            cpu.words[VF // 4 + 4 * op.ft + lane] = u32(values[lane])


def _each_lane(convert: Callable[[int], int]) -> Definition:
    """Defines an instruction that sets each lane of ft from the same lane of fs."""
    return lambda cpu, op: _write_ft(cpu, op, [convert(lane) for lane in _vector(cpu, op.fs)])


def _from_fixed_point(fraction_bits: int, lane: int) -> int:
    return softfloat.from_int(s32(lane), fraction_bits)


def _rotate(cpu: EeCpu, op: MipsInstruction) -> None:
    x, y, z, w = _vector(cpu, op.fs)
    _write_ft(cpu, op, (y, z, w, x))


def _named_lane_of_fs(cpu: EeCpu, op: MipsInstruction) -> int:
    return _vector(cpu, op.fs)[op.rs & 3]


def _quotient(cpu: EeCpu, op: MipsInstruction) -> None:
    a, b = (cpu.words[offset // 4] for offset in divider_operands(op))
    result, raised = fpu.quotient(cpu.floats, op.name.removeprefix("v"), a, b)
    cpu.words[VU_Q // 4] = result
    vu0_flags.note_division(cpu, raised)


def _clip(cpu: EeCpu, op: MipsInstruction) -> None:
    vu0_flags.note_clipping(cpu, _vector(cpu, op.fs)[:3], limit=_vector(cpu, op.ft)[3])


def _random(cpu: EeCpu, op: MipsInstruction) -> None:
    """The register R is a 23-bit shift register, which is read as the fraction of a number from 1 to 2."""
    state = cpu.words[VU_R // 4]
    if op.name == "vrnext":
        state = state << 1 | (state >> 4 ^ state >> 22) & 1
    elif op.name == "vrinit":
        state = _named_lane_of_fs(cpu, op)
    elif op.name == "vrxor":
        state ^= _named_lane_of_fs(cpu, op)
    state &= FRACTION
    cpu.words[VU_R // 4] = state
    if op.name in ("vrnext", "vrget"):
        _write_ft(cpu, op, [ONE | state] * 4)


# The 16 integer registers have 16 bits each, and the first is always 0.


def _integer(cpu: EeCpu, number: int) -> int:
    return u16(cpu.words[VI // 4 + number % 16])


def _set_integer(cpu: EeCpu, number: int, value: int) -> None:
    if number % 16:
        cpu.words[VI // 4 + number % 16] = u16(value)


def _integer_arithmetic(combine: Callable[[int, int], int]) -> Definition:
    return lambda cpu, op: _set_integer(cpu, op.fd, combine(_integer(cpu, op.fs), _integer(cpu, op.ft)))


# VU0's own data memory, which is addressed in quadwords.


def _data_address(quadword: int) -> int:
    if quadword & _VU1_REGISTERS:
        raise Halt("reaches VU1's registers, which are not modelled")
    return _DATA_MEMORY + 16 * (quadword & 0xFF)


def _stepped_address(cpu: EeCpu, op: MipsInstruction, register: int) -> int:
    """The forms that end in `i` add 1 to their register afterwards. Those that end in `d` take 1 off first."""
    quadword = _integer(cpu, register)
    if op.name.endswith("i"):
        _set_integer(cpu, register, quadword + 1)
        return _data_address(quadword)
    _set_integer(cpu, register, quadword - 1)
    return _data_address(_integer(cpu, register))


def _load_vector(cpu: EeCpu, op: MipsInstruction) -> None:
    address = _stepped_address(cpu, op, op.fs)
    _write_ft(cpu, op, [cpu.machine.load(address + 4 * lane, 4) for lane in range(4)])


def _store_vector(cpu: EeCpu, op: MipsInstruction) -> None:
    address = _stepped_address(cpu, op, op.ft)
    for lane in written_lanes(op):
        cpu.machine.store(address + 4 * lane, 4, _vector(cpu, op.fs)[lane])


def _load_integer(cpu: EeCpu, op: MipsInstruction) -> None:
    if len(written_lanes(op)) != 1:
        raise Halt("uses vilwr on other than one lane, which is not modelled")
    _set_integer(cpu, op.ft, cpu.machine.load(_data_address(_integer(cpu, op.fs)) + 4 * written_lanes(op)[0], 4))


def _store_integer(cpu: EeCpu, op: MipsInstruction) -> None:
    for lane in written_lanes(op):
        cpu.machine.store(_data_address(_integer(cpu, op.fs)) + 4 * lane, 4, _integer(cpu, op.ft))


# Transfers to and from the CPU.


def _set_vector(cpu: EeCpu, number: int, value: int) -> None:
    if number:
        cpu.set_quad_at(VF + 16 * number, value)


def _read_control(cpu: EeCpu, op: MipsInstruction) -> None:
    if op.fs == _REVISION:
        cpu.set_double(op.rt, fpu.REVISION)
    else:
        cpu.set_double(op.rt, s32(cpu.words[VI // 4 + op.fs] & _READABLE.get(op.fs, 0)))


def _write_control(cpu: EeCpu, op: MipsInstruction) -> None:
    """A write to CMSAR1 also starts VU1, which a routine could only learn of through what is refused."""
    writable = _WRITABLE.get(op.fs, 0)
    cpu.words[VI // 4 + op.fs] = cpu.words[VI // 4 + op.fs] & ~writable | cpu.word(op.rt) & writable


_FRACTION_BITS = (0, 4, 12, 15)

DEFINITIONS: dict[str, Definition] = {
    **{name: partial(_arithmetic, form) for name, form in FORMS.items()},
    **{f"vitof{bits}": _each_lane(partial(_from_fixed_point, bits)) for bits in _FRACTION_BITS},
    **{f"vftoi{bits}": _each_lane(partial(softfloat.to_int, fraction_bits=bits)) for bits in _FRACTION_BITS},
    **dict.fromkeys(LATENCY, _quotient),
    **dict.fromkeys(("vrnext", "vrget", "vrinit", "vrxor"), _random),
    "vabs": _each_lane(lambda lane: lane & LARGEST),
    "vmove": _each_lane(lambda lane: lane),
    "vmr32": _rotate,
    "vclipw": _clip,
    "viadd": _integer_arithmetic(operator.add),
    "visub": _integer_arithmetic(operator.sub),
    "viand": _integer_arithmetic(operator.and_),
    "vior": _integer_arithmetic(operator.or_),
    "viaddi": lambda cpu, op: _set_integer(cpu, op.ft, _integer(cpu, op.fs) + signed(op.fd, 5)),
    "vmtir": lambda cpu, op: _set_integer(cpu, op.ft, _named_lane_of_fs(cpu, op)),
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
