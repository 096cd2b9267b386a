"""The definitions of the float instructions. They say which halves of which registers go where.

The arithmetic is in `numbers.gekko_operations`. A *paired* instruction works on both halves of its registers.
"""

from __future__ import annotations

from functools import partial

from ...numbers.gekko_bits import SINGLE
from ...numbers.gekko_operations import OPERATIONS
from .cpu import Cpu, Definition, Real
from .decode import Op
from .registers import FLOATS, SECOND_HALVES
from .system import set_field

_HALVES = FLOATS, SECOND_HALVES
_SIGN_CHANGES = {"mr": (), "neg": ("negative",), "abs": ("magnitude",), "nabs": ("magnitude", "negative")}


def _half(cpu: Cpu, number: int, half: int = 0) -> Real:
    return cpu.get(_HALVES[half][number])


def _operands(cpu: Cpu, op: Op, name: str, half: int = 0, half_of_c: int | None = None) -> list[Real]:
    """Return the operands of the operation of this name, in the order in which assembly writes them."""
    if "madd" in name or "msub" in name:
        fields = "acb"
    else:
        fields = {"fadd": "ab", "fsub": "ab", "fdiv": "ab", "fmul": "ac"}.get(name[:4], "b")
    halves = {"a": half, "b": half, "c": half if half_of_c is None else half_of_c}
    return [_half(cpu, getattr(op, field), halves[field]) for field in fields]


def _scalar(cpu: Cpu, op: Op) -> None:
    result = cpu.call(op.name, *_operands(cpu, op, op.name))
    if OPERATIONS[op.name].precision is SINGLE:
        cpu.set_reals({FLOATS[op.d]: result, SECOND_HALVES[op.d]: result})
    else:
        cpu.set_reals({FLOATS[op.d]: result})


def _paired(name: str, half_of_c: int | None, cpu: Cpu, op: Op) -> None:
    # The second half is worked out first, so that the flags describe the first.
    results = {_HALVES[half][op.d]: cpu.call(name, *_operands(cpu, op, name, half, half_of_c)) for half in (1, 0)}
    if name == "frsqrte":
        results = {cell: cpu.call("cut_short", result) for cell, result in results.items()}
    cpu.set_reals(results)


def _move_pair(cpu: Cpu, op: Op, first: Real, second: Real) -> None:
    """A double that is moved as half of a pair loses its low bits: the first by rounding, and the second by cutting."""
    cpu.set(FLOATS[op.d], cpu.call("round_short", first))
    cpu.set(SECOND_HALVES[op.d], cpu.call("cut_short", second))


def _sum(half: int, cpu: Cpu, op: Op) -> None:
    other = cpu.call("round_short" if half else "cut_short", _half(cpu, op.c, 1 - half))
    total = cpu.call("fadds", _half(cpu, op.a), _half(cpu, op.b, 1))
    cpu.set_reals({_HALVES[half][op.d]: total, _HALVES[1 - half][op.d]: other})


def _merge(half_of_a: int, half_of_b: int, cpu: Cpu, op: Op) -> None:
    _move_pair(cpu, op, _half(cpu, op.a, half_of_a), _half(cpu, op.b, half_of_b))


def _moved(cpu: Cpu, op: Op, kind: str, half: int) -> Real:
    real = _half(cpu, op.b, half)
    if kind == "sel":
        return cpu.choose(cpu.call("is_not_negative", _half(cpu, op.a, half)), _half(cpu, op.c, half), real)
    for change in _SIGN_CHANGES[kind]:
        real = cpu.call(change, real)
    return real


def _move(kind: str, cpu: Cpu, op: Op) -> None:
    cpu.set(FLOATS[op.d], _moved(cpu, op, kind, 0))


def _move_both(kind: str, cpu: Cpu, op: Op) -> None:
    _move_pair(cpu, op, _moved(cpu, op, kind, 0), _moved(cpu, op, kind, 1))


COMPARED_HALVES = {"fcmpu": 0, "fcmpo": 0, "ps_cmpu0": 0, "ps_cmpo0": 0, "ps_cmpu1": 1, "ps_cmpo1": 1}


def _compare(cpu: Cpu, op: Op) -> None:
    half = COMPARED_HALVES[op.name]
    objects_to_nans = int("cmpo" in op.name)
    set_field(
        cpu, op.d >> 2, cpu.act("compare", _half(cpu, op.a, half), _half(cpu, op.b, half), objects_to_nans, results=4)
    )


# The status register.


def _read_status(cpu: Cpu, op: Op) -> None:
    cpu.set(FLOATS[op.d], *cpu.act("read_status"))


def _take_status_field(cpu: Cpu, op: Op) -> None:
    set_field(cpu, op.d >> 2, cpu.act("take_status_field", op.a >> 2, results=4))


def _write_status(cpu: Cpu, op: Op) -> None:
    mask = sum(15 << 4 * field for field in range(8) if op.word >> 17 + field & 1)
    cpu.act("write_status", mask, cpu.call("low_word", _half(cpu, op.b)), results=0)


def _write_status_field(cpu: Cpu, op: Op) -> None:
    shift = 28 - (op.d & ~3)
    cpu.act("write_status", 15 << shift, op.b >> 1 << shift, results=0)


def _clear_status_bit(cpu: Cpu, op: Op) -> None:
    cpu.act("write_status", 1 << 31 - op.d, 0, results=0)


def _set_status_bit(cpu: Cpu, op: Op) -> None:
    cpu.act("raise_status", 1 << 31 - op.d, results=0)


def _recording(definition: Definition, cpu: Cpu, op: Op) -> None:
    definition(cpu, op)
    if op.records:
        set_field(cpu, 1, cpu.act("status_summary", results=4))


_PAIRED = {f"ps_{name}": f"f{name}s" for name in ("add", "sub", "mul", "div", "madd", "msub", "nmadd", "nmsub")}

_DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys(OPERATIONS, _scalar),
    **{name: partial(_paired, scalar, None) for name, scalar in _PAIRED.items()},
    "ps_res": partial(_paired, "fres", None),
    "ps_rsqrte": partial(_paired, "frsqrte", None),
    **{f"ps_{name}{half}": partial(_paired, f"f{name}", half) for name in ("muls", "madds") for half in (0, 1)},
    **{f"ps_sum{half}": partial(_sum, half) for half in (0, 1)},
    **{f"ps_merge{a}{b}": partial(_merge, a, b) for a in (0, 1) for b in (0, 1)},
    **{f"f{kind}": partial(_move, kind) for kind in (*_SIGN_CHANGES, "sel")},
    **{f"ps_{kind}": partial(_move_both, kind) for kind in (*_SIGN_CHANGES, "sel")},
    **dict.fromkeys(COMPARED_HALVES, _compare),
    "mffs": _read_status,
    "mcrfs": _take_status_field,
    "mtfsf": _write_status,
    "mtfsfi": _write_status_field,
    "mtfsb0": _clear_status_bit,
    "mtfsb1": _set_status_bit,
}
DEFINITIONS: dict[str, Definition] = {name: partial(_recording, each) for name, each in _DEFINITIONS.items()}
