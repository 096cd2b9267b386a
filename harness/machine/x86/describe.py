"""Says what each x86 instruction that is modelled reads and writes. Capstone's own lists of that have many errors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...numbers import u32
from ...platforms.instruction import Comparison, Instruction, Operation
from .describe_x87 import describe_x87
from .operands import GENERAL, MMX, VECTORS, Address, Constant, Operand, Register, X86Decoded
from .parts import VALUE, WORD, Parts

Describer = Callable[[Parts, X86Decoded], None]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


STRING_INSTRUCTIONS = _names("movs stos lods cmps scas")
WHOLE_VECTOR_MOVES = _names("movaps movups movapd movupd movdqa movdqu lddqu movntps movntpd movntdq")
FLOAT_COMPARISONS = _names("comiss comisd ucomiss ucomisd")

_ORDERS: dict[str, Comparison] = {
    **dict.fromkeys(_names("b ae be a"), "unsigned"),
    **dict.fromkeys(_names("l ge le g s ns"), "signed"),
}
_SHIFTS: dict[str, Operation] = {
    **dict.fromkeys(_names("shl sal"), "shift left"),
    "shr": "shift right",
    "sar": "shift right signed",
}
_WITH_CARRY = _names("adc sbb rcl rcr")
_KEEP_FLAGS = _names("not bswap")
_SET_WHOLE_VECTOR = _names("""
    pshufd pshuflw pshufhw pshufw movddup movsldup movshdup sqrtps sqrtpd rcpps rsqrtps roundps roundpd movq2dq movdq2q
    cvtdq2ps cvtps2dq cvttps2dq cvtdq2pd cvtpd2dq cvttpd2dq cvtps2pd cvtpd2ps cvtpi2pd cvtps2pi cvttps2pi
""")
_SET_LOW_LANE = {
    **dict.fromkeys(_names("movss cvtsi2ss cvtsd2ss sqrtss rcpss rsqrtss roundss"), 4),
    **dict.fromkeys(_names("movsd cvtsi2sd cvtss2sd sqrtsd roundsd movlps movlpd"), 8),
}
_CLEAR_VECTOR = _names("pxor xorps xorpd pcmpeqb pcmpeqw pcmpeqd")
"""With one register for both operands, these give a constant."""
_TOP = Address(WORD, "sp")
_NEW_TOP = Address(WORD, "sp", displacement=-WORD)
_EAX, _ECX, _EDX = (Register(name, WORD) for name in GENERAL[:3])
_SP, _EBP = Register("sp", WORD), Register("ebp", WORD)


def describe(decoded: X86Decoded) -> Instruction | None:
    """Return the record of an instruction whose operands are known, or None if it is not modelled."""
    describer = _describer(decoded)
    if describer is None:
        return None
    parts = Parts(decoded)
    describer(parts, decoded)
    return parts.whole()


def _describer(decoded: X86Decoded) -> Describer | None:
    if decoded.form:
        return describe_x87
    if decoded.is_of_vectors:
        return None if decoded.name.startswith("maskmov") else _vector
    last = decoded.operands[-1] if decoded.operands else None
    if decoded.name == "enter" and isinstance(last, Constant) and last.value:  # It copies the frames of outer routines.
        return None
    return _DESCRIBERS.get(decoded.name)


# Moves.


def _move(parts: Parts, decoded: X86Decoded) -> None:
    parts.move(*decoded.operands)  # type: ignore[arg-type]


def _extend(parts: Parts, decoded: X86Decoded) -> None:
    target, source = decoded.operands
    is_signed = decoded.name == "movsx"
    assert isinstance(target, Register)
    if isinstance(source, Address):
        parts.load(source, target, is_signed)
    elif isinstance(source, Register) and source.shift:
        parts.compute(target, [source], operation="shift right", immediate=source.shift)
    else:
        parts.compute(target, [source], extends=(source.size, is_signed))


def _load_address(parts: Parts, decoded: X86Decoded) -> None:
    target, place = decoded.operands
    assert isinstance(place, Address)
    sources = [Register(name, WORD) for name in parts.address_registers(place)]
    parts.compute(target, sources, adds=place.displacement if target.size == WORD else None)


def _exchange(parts: Parts, decoded: X86Decoded) -> None:
    first, second = sorted(decoded.operands, key=lambda operand: isinstance(operand, Register))
    held = Register(VALUE, WORD)
    parts.move(held, first)
    if decoded.name == "xadd":
        parts.compute(first, [held, second], sets_flags=True)
    else:
        parts.move(first, second)
    parts.move(second, held)


def _compare_and_exchange(parts: Parts, decoded: X86Decoded) -> None:
    parts.compute(decoded.operands[0], [*decoded.operands, _EAX], also=["eax"], sets_flags=True)


def _set(parts: Parts, decoded: X86Decoded) -> None:
    parts.compute(decoded.operands[0], [], **_testing(decoded))


def _conditional_move(parts: Parts, decoded: X86Decoded) -> None:
    target, source = decoded.operands
    parts.compute(target, [source], copies=True, may_skip=True, **_testing(decoded))


def _testing(decoded: X86Decoded) -> dict[str, Any]:
    return {"conditional": True, "uses_flags": True, "comparison": _ORDERS.get(decoded.condition, "")}


# Arithmetic.


def _update(parts: Parts, decoded: X86Decoded) -> None:
    """Describe an instruction whose first operand is both an input and the result."""
    name, (target, *others) = decoded.name, decoded.operands
    constant = others[-1].value if others and isinstance(others[-1], Constant) else None
    facts: dict[str, Any] = {"sets_flags": name not in _KEEP_FLAGS, "uses_flags": name in _WITH_CARRY}
    is_word = target.size == WORD
    if others == [target] and name in ("xor", "sub", "sbb"):
        parts.compute(target, [], adds=0 if is_word and name != "sbb" else None, **facts)
    elif constant is not None and (name, (constant + (name == "or")) % (1 << 8 * target.size)) in (
        ("or", 0),
        ("and", 0),
    ):
        parts.compute(target, [] if isinstance(target, Register) else [target], adds=constant, **facts)
    elif name in _SHIFTS:
        parts.compute(target, decoded.operands, operation=_SHIFTS[name], immediate=constant, **facts)
    else:
        parts.compute(target, decoded.operands, **facts, **(_as_sum(decoded, constant) if is_word else {}))


def _as_sum(decoded: X86Decoded, constant: int | None) -> dict[str, Any]:
    """Return the facts of an update of a whole word that adds a constant, or that only cuts the word short."""
    name, target = decoded.name, decoded.operands[0]
    if name in ("inc", "dec"):
        return {"adds": 1 if name == "inc" else -1}
    if constant is None:
        return {"adds": 0} if name == "add" and decoded.operands[1] != target else {}
    if name in ("add", "sub"):
        distance = u32(constant + (1 << 31)) - (1 << 31)
        return {"adds": distance if name == "add" else -distance}
    if name == "and" and target == _SP:
        return {"adds": 0}  # To align the stack only leaves a gap, across which no code counts.
    if name == "and" and constant in (0xFF, 0xFFFF):
        return {"extends": (constant.bit_length() // 8, False)}
    return {}


def _compare(parts: Parts, decoded: X86Decoded) -> None:
    parts.compute(None, decoded.operands, sets_flags=True)


def _count_bits(parts: Parts, decoded: X86Decoded) -> None:
    target, source = decoded.operands
    if isinstance(target, Register) and decoded.name in ("bsf", "bsr"):  # For 0, these leave their target alone.
        parts.involve([target.name])
    parts.compute(target, [source], sets_flags=True)


def _multiply(parts: Parts, decoded: X86Decoded) -> None:
    operands = decoded.operands
    if len(operands) == 1:
        _widening(parts, operands[0], [_EAX._replace(size=operands[0].size)], operation="multiply")
    else:
        parts.compute(operands[0], operands[-2:], operation="multiply", sets_flags=True)


def _divide(parts: Parts, decoded: X86Decoded) -> None:
    (divisor,) = decoded.operands
    dividend = [_EAX._replace(size=max(divisor.size, 2))]
    if divisor.size > 1:
        dividend.append(_EDX._replace(size=divisor.size))
    _widening(parts, divisor, dividend, traps=True)


def _widening(parts: Parts, operand: Operand, others: list[Register], **facts: Any) -> None:
    """Describe an instruction whose result is twice as wide as its operand, in ax or in a pair of registers."""
    upper = ["edx"] if operand.size > 1 else []
    if operand.size == 2:
        parts.involve(upper)
    parts.compute(_EAX._replace(size=max(operand.size, 2)), [operand, *others], also=upper, sets_flags=True, **facts)


def _implicit(target: Register | None, *sources: Operand, **facts: Any) -> Describer:
    """Return the describer of an instruction whose operands are always the same."""
    return lambda parts, decoded: parts.compute(target, sources, **facts)


def _string(parts: Parts, decoded: X86Decoded) -> None:
    name, size = decoded.name, decoded.operands[0].size
    source, target, accumulator = Address(size, "esi"), Address(size, "edi"), _EAX._replace(size=size)
    if decoded.repeat:
        parts.compute(_ECX, [_ECX], adds=-1)
    if name in ("cmps", "scas"):
        parts.load(target, step=size)
    if name in ("movs", "cmps", "lods"):
        parts.load(source, accumulator if name == "lods" else None, step=size)
    if name in ("movs", "stos"):
        parts.store(target, accumulator if name == "stos" else Register(VALUE, size), step=size)
    if name in ("cmps", "scas"):
        parts.compute(None, [Register(VALUE, size), *([accumulator] if name == "scas" else [])], sets_flags=True)
    if decoded.repeat and name == "lods":  # It may run no times.
        parts.involve(["eax"])


# The stack, and jumps.


def _push(parts: Parts, decoded: X86Decoded) -> None:
    source = decoded.operands[0] if decoded.operands else Register(VALUE, WORD)
    if not decoded.operands:
        parts.add(writes=[VALUE], uses_flags=True)
    size = 2 if decoded.data[0] == 0x66 else WORD
    parts.store(Address(size, "sp", displacement=-size), source, step=-size)


def _pop(parts: Parts, decoded: X86Decoded) -> None:
    target = decoded.operands[0] if decoded.operands else None
    size = target.size if target else WORD
    parts.load(Address(size, "sp"), target if isinstance(target, Register) else None, step=size)
    if isinstance(target, Address):
        parts.store(target, Register(VALUE, size))
    elif target is None:
        parts.add([VALUE], sets_flags=True)


def _push_all(parts: Parts, decoded: X86Decoded) -> None:
    size = WORD * len(GENERAL)
    parts.transfer_row(Address(WORD, "sp", displacement=-size), GENERAL[::-1], is_store=True, step=-size)


def _pop_all(parts: Parts, decoded: X86Decoded) -> None:
    for name in reversed(GENERAL):
        parts.load(_TOP, None if name == "sp" else Register(name, WORD), step=WORD)


def _enter(parts: Parts, decoded: X86Decoded) -> None:
    room = decoded.operands[0]
    assert isinstance(room, Constant)
    parts.store(_NEW_TOP, _EBP, step=-WORD)
    parts.move(_EBP, _SP)
    parts.compute(_SP, [_SP], adds=-(room.value & 0xFFFF))


def _leave(parts: Parts, decoded: X86Decoded) -> None:
    parts.move(_SP, _EBP)
    parts.load(_TOP, _EBP, step=WORD)


def _jump(parts: Parts, decoded: X86Decoded) -> None:
    (target,) = decoded.operands
    if isinstance(target, Constant):
        parts.add(jump="jump", target=u32(target.value), following=None)
    elif isinstance(target, Register):
        parts.add([target.name], jump="jump", copies=True, following=None)
    else:
        parts.load(target, Register("pc", WORD), jump="jump", following=None)


def _branch(parts: Parts, decoded: X86Decoded) -> None:
    (operand,) = decoded.operands
    assert isinstance(operand, Constant)
    name, target = decoded.name, u32(operand.value)
    if name.startswith("loop"):
        parts.compute(_ECX, [_ECX], adds=-1)
    parts.add(
        [] if name == "j" else ["ecx"],
        jump="jump",
        target=target,
        conditional=target != parts.following,
        uses_flags=name in ("j", "loope", "loopne"),
        comparison=_ORDERS.get(decoded.condition, ""),
    )


def _call(parts: Parts, decoded: X86Decoded) -> None:
    (target,) = decoded.operands
    if isinstance(target, Constant) and u32(target.value) == parts.following:
        parts.store(_NEW_TOP, target, step=-WORD)  # This is how position-independent code learns where it is.
        return
    if isinstance(target, Address):
        parts.load(target)
    parts.transfer_row(_NEW_TOP, ["pc"], is_store=True, step=-WORD)
    if isinstance(target, Constant):
        parts.add(jump="call", target=u32(target.value))
    else:
        parts.add([target.name if isinstance(target, Register) else VALUE], jump="call", copies=True)


def _return(parts: Parts, decoded: X86Decoded) -> None:
    popped = sum(each.value & 0xFFFF for each in decoded.operands if isinstance(each, Constant))
    parts.transfer_row(_TOP, ["pc"], is_store=False, step=WORD + popped, jump="return", following=None, popped=popped)


# Vectors.


def _vector(parts: Parts, decoded: X86Decoded) -> None:
    name, (target, *others) = decoded.name, decoded.operands
    is_float = not name.startswith(("p", "movd", "movq", "cvtsi", "cvtdq", "cvtpi"))
    lane = {"ss": 4, "sd": 8}.get(name[3:].removeprefix("t")[:2] if name.startswith("cvt") else name[-2:])
    if lane and is_float:
        others = [each._replace(size=lane) if isinstance(each, Register) else each for each in others]
    is_whole = not (isinstance(target, Register) and target.name in (*VECTORS, *MMX))
    if name in (*FLOAT_COMPARISONS, "ptest"):
        parts.compute(None, [target._replace(size=lane or 16), *others], is_float, sets_flags=True, comparison="float")
    elif name in (*WHOLE_VECTOR_MOVES, "movd", "movq") or (
        name in ("movss", "movsd") and Address in map(type, decoded.operands)
    ):
        source = others[0]._replace(size=4) if name == "movd" else others[0]
        parts.move(target, source, is_float)
    elif is_whole or name in _SET_WHOLE_VECTOR or name.startswith(("pmovsx", "pmovzx", "pabs")):
        parts.compute(target, others, is_float)
    elif name in _SET_LOW_LANE:
        parts.compute(target._replace(size=_SET_LOW_LANE[name]), others, is_float)
    elif name in _CLEAR_VECTOR and others == [target]:
        parts.compute(target, [])
    else:
        sizes: dict[str, Any] = {"operand_size": lane} if lane and is_float else {}
        parts.compute(target, [target, *others], is_float, **sizes)
    if name.startswith(("blendv", "pblendv")):
        parts.involve(["xmm0"])


_AX, _AH, _AL = _EAX._replace(size=2), Register("eax", 1, 8), _EAX._replace(size=1)
_CONTROL = Register("mxcsr", WORD)
_DESCRIBERS: dict[str, Describer] = {
    **dict.fromkeys(_names("mov movnti"), _move),
    **dict.fromkeys(_names("movzx movsx"), _extend),
    **dict.fromkeys(_names("add adc sub sbb and or xor inc dec neg not bswap bts btr btc"), _update),
    **dict.fromkeys(_names("shl sal shr sar rol ror rcl rcr shld shrd"), _update),
    **dict.fromkeys(_names("cmp test bt"), _compare),
    **dict.fromkeys(_names("bsf bsr tzcnt popcnt"), _count_bits),
    **dict.fromkeys(_names("mul imul"), _multiply),
    **dict.fromkeys(_names("div idiv"), _divide),
    **dict.fromkeys(_names("xchg xadd"), _exchange),
    **dict.fromkeys(STRING_INSTRUCTIONS, _string),
    **dict.fromkeys(_names("push pushfd"), _push),
    **dict.fromkeys(_names("pop popfd"), _pop),
    **dict.fromkeys(_names("j jecxz loop loope loopne"), _branch),
    **dict.fromkeys(_names("nop pause wait endbr32 emms sfence lfence mfence cld std"), _implicit(None)),
    **dict.fromkeys(_names("prefetchnta prefetcht0 prefetcht1 prefetcht2"), _implicit(None)),
    **dict.fromkeys(_names("clc stc"), _implicit(None, sets_flags=True)),
    "cmc": _implicit(None, sets_flags=True, uses_flags=True),
    "cbw": _implicit(_AX, _AL, extends=(1, True)),
    "cwde": _implicit(_EAX, _AX, extends=(2, True)),
    "cwd": _implicit(_EDX._replace(size=2), _AX, operation="shift right signed", immediate=15),
    "cdq": _implicit(_EDX, _EAX, operation="shift right signed", immediate=31),
    "lahf": _implicit(_AH, uses_flags=True),
    "sahf": _implicit(None, _AH, sets_flags=True),
    "xlatb": _implicit(_AL, Address(1, "ebx", "eax")),
    "ldmxcsr": lambda parts, decoded: parts.move(_CONTROL, decoded.operands[0]),
    "stmxcsr": lambda parts, decoded: parts.move(decoded.operands[0], _CONTROL),
    "lea": _load_address,
    "cmpxchg": _compare_and_exchange,
    "set": _set,
    "cmov": _conditional_move,
    "pushal": _push_all,
    "popal": _pop_all,
    "enter": _enter,
    "leave": _leave,
    "jmp": _jump,
    "call": _call,
    "ret": _return,
}
