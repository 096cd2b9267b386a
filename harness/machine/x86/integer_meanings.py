"""The meanings of the x86's integer instructions, for the solver."""

from __future__ import annotations

import operator
from collections.abc import Callable

from ...numbers import u32
from ...support.errors import Halt
from ...symbolic import Number, Symbolic, decide, div, negate, pin, rem, same, shift_left, shift_right, signed, wrap
from ..lift.meaning import Lazy, LeftToMachine, State, either, forced
from .cells import FLAGS, address_of, leave_undefined, read, set_result_flags, write
from .operands import Address, Constant, Operand, Register, X86Decoded
from .parts import WORD

IntegerEffect = Callable[[X86Decoded, State], Number | None]

_LOGIC: dict[str, Callable[[Number, Number], Number]] = {
    "and": operator.and_,
    "test": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_HIGH_BYTE = Register("eax", 1, 8)


def _bits(decoded: X86Decoded) -> int:
    return 8 * decoded.operands[0].size


def _both(decoded: X86Decoded, state: State) -> tuple[Number, Number]:
    """Return the first two operands. A short constant is extended to the size of the first."""
    first, second = decoded.operands[:2]
    if first == second and decoded.name in ("xor", "sub", "sbb"):  # Its value does not matter, and may well be junk.
        return 0, 0
    return read(state, first), read(state, second._replace(size=first.size))


# Moves.


def _move(decoded: X86Decoded, state: State) -> None:
    target, source = decoded.operands
    if isinstance(source, Constant):
        source = source._replace(size=target.size)
    number = read(state, source)
    write(state, target, signed(number, 8 * source.size) if decoded.name == "movsx" else number)


def _load_address(decoded: X86Decoded, state: State) -> None:
    target, place = decoded.operands
    assert isinstance(place, Address)
    write(state, target, address_of(state, place))


def _exchange(decoded: X86Decoded, state: State) -> None:
    first, second = sorted(decoded.operands, key=lambda operand: isinstance(operand, Register))
    a, b = read(state, first), read(state, second)
    write(state, first, b)  # If it is in memory, its address may count from the second.
    write(state, second, a)


def _extension(target: Register, size: int, shift: int) -> IntegerEffect:
    """Return the effect that sets a register to the low bytes of eax, extended by their sign and then shifted."""
    return lambda decoded, state: write(state, target, signed(state.get("eax"), 8 * size) >> shift)


def _swap_bytes(decoded: X86Decoded, state: State) -> None:
    number = read(state, decoded.operands[0])
    write(state, decoded.operands[0], sum(wrap(number >> shift, 8) << 24 - shift for shift in range(0, 32, 8)))


def _store_flags(decoded: X86Decoded, state: State) -> None:
    byte = read(state, _HIGH_BYTE)
    for name in ("CF", "PF", "ZF", "SF"):
        state.set(name, wrap(byte >> FLAGS[name], 1))
    leave_undefined(state, "LESS")  # Code that has compared floats in this way tests only the other flags.


# Arithmetic.


def _sum(state: State, a: Number, b: Number, bits: int, carry: Number = 0, sets_carry: bool = True) -> Number:
    result = wrap(a + b + carry, bits)
    set_result_flags(state, result, bits)
    state.set("LESS", Lazy(lambda: signed(a, bits) + signed(b, bits) + carry < 0))
    if sets_carry:
        state.set("CF", Lazy(lambda: a + b + carry >= 1 << bits))
    return result


def _difference(state: State, a: Number, b: Number, bits: int, borrow: Number = 0, sets_carry: bool = True) -> Number:
    result = wrap(a - b - borrow, bits)
    set_result_flags(state, result, bits)
    if same(borrow, 0):
        state.set("ZF", Lazy(lambda: a == b))
    state.set("LESS", Lazy(lambda: signed(a, bits) < signed(b, bits) + borrow))
    if sets_carry:
        state.set("CF", Lazy(lambda: a < b + borrow))
    return result


def _add_or_subtract(decoded: X86Decoded, state: State) -> None:
    name = decoded.name
    carry = state.get("CF") if name in ("adc", "sbb") else 0
    result = (_sum if name in ("add", "adc") else _difference)(state, *_both(decoded, state), _bits(decoded), carry)
    if name != "cmp":
        write(state, decoded.operands[0], result)


def _with_one_operand(decoded: X86Decoded, state: State) -> None:
    name, (target,), bits = decoded.name, decoded.operands, _bits(decoded)
    a = read(state, target)
    if name == "not":
        write(state, target, -1 - a)
    elif name == "neg":
        write(state, target, _difference(state, 0, a, bits))
    else:
        write(state, target, (_sum if name == "inc" else _difference)(state, a, 1, bits, sets_carry=False))


def _logic(decoded: X86Decoded, state: State) -> None:
    result = _LOGIC[decoded.name](*_both(decoded, state))
    set_result_flags(state, result, _bits(decoded))
    state.set("CF", 0)
    state.set("LESS", state.held("SF"))
    if decoded.name != "test":
        write(state, decoded.operands[0], result)


def _test_bit(decoded: X86Decoded, state: State) -> None:
    name, (target, place), bits = decoded.name, decoded.operands, _bits(decoded)
    if isinstance(target, Address) and isinstance(place, Register):
        raise LeftToMachine("a test of a bit that may lie outside its operand")
    a, number = read(state, target), read(state, place) % bits
    bit = wrap(shift_right(a, number), 1)
    state.set("CF", bit)
    leave_undefined(state, "SF", "PF", "LESS")
    if name != "bt":
        mask = shift_left(1, number, bits)
        write(state, target, {"bts": a | mask, "btc": a ^ mask, "btr": a & ~mask}[name])


def _shift(decoded: X86Decoded, state: State) -> None:
    name, bits = decoded.name, _bits(decoded)
    target, *others = decoded.operands
    count = wrap(read(state, others[-1]), 5) if others else 1
    a = read(state, target)
    if name in ("shld", "shrd") and bits < 32:
        raise LeftToMachine("a double shift of 16 bits")
    filling = read(state, others[0]) if name in ("shld", "shrd") else 0
    if name in ("shl", "sal", "shld"):
        wide = shift_left((a << 32) + filling, count, 65) >> 32 if name == "shld" else shift_left(a, count, bits + 1)
        result, carry = wrap(wide, bits), Lazy(lambda: wrap(wide >> bits, 1))
    else:
        wide = signed(a, bits) if name == "sar" else a + (filling << bits)
        result, carry = wrap(shift_right(wide, count), bits), Lazy(lambda: wrap(shift_right(2 * wide, count), 1))
    write(state, target, result)
    if same(count, 0):
        return
    before = {cell: state.held(cell) for cell in FLAGS} if isinstance(count, Symbolic) else {}
    set_result_flags(state, result, bits)
    state.set("CF", carry)
    leave_undefined(state, "LESS")
    for cell, held in before.items():
        state.set(cell, either(count == 0, held, state.held(cell)))


def _rotate(decoded: X86Decoded, state: State) -> None:
    target, bits = decoded.operands[0], _bits(decoded)
    count = read(state, decoded.operands[1]) if decoded.operands[1:] else 1
    places = (count if decoded.name == "ror" else -count) % bits
    a = read(state, target)
    write(state, target, shift_right(a, places) + shift_left(a, bits - places, bits))
    leave_undefined(state, "CF", "LESS")


def _accumulators(size: int) -> tuple[Register, Register]:
    """Return the lower and the upper half of a product or a dividend."""
    return Register("eax", size), _HIGH_BYTE if size == 1 else Register("edx", size)


def _multiply(decoded: X86Decoded, state: State) -> None:
    operands, bits = decoded.operands, _bits(decoded)
    lower, upper = _accumulators(operands[0].size)
    factors: list[Operand] = [lower, *operands][-2:]
    a, b = (read(state, each._replace(size=operands[0].size)) for each in factors)
    extend = signed if decoded.name == "imul" else wrap
    if len(operands) > 1:
        write(state, operands[0], a * b)
    else:
        write(state, lower, a * b)
        write(state, upper, extend(a, bits) * extend(b, bits) >> bits)
    overflows = Lazy(lambda: extend(a * b, bits) != extend(a, bits) * extend(b, bits))
    leave_undefined(state, "ZF", "SF", "PF")
    sign = state.held("SF")
    state.set("CF", overflows)
    state.set("LESS", Lazy(lambda: overflows.force() != forced(sign)))


def _divide(decoded: X86Decoded, state: State) -> None:
    (operand,), bits = decoded.operands, _bits(decoded)
    lower, upper = _accumulators(operand.size)
    extend = signed if decoded.name == "idiv" else wrap
    low, high, divisor = read(state, lower), read(state, upper), extend(read(state, operand), bits)
    dividend = extend(low, bits)
    if not same(high, wrap(dividend >> bits, bits)):  # Mostly, the upper half only extends the lower.
        dividend = (extend(high, bits) << bits) + low
    if not decide(divisor != 0) or not decide(extend(div(dividend, divisor), bits) == div(dividend, divisor)):
        raise Halt("divides by zero, or with an overflow")
    write(state, lower, div(dividend, divisor))
    write(state, upper, rem(dividend, divisor))
    leave_undefined(state, *FLAGS)


def _string(decoded: X86Decoded, state: State) -> Number | None:
    """Do one step. An instruction that repeats jumps to itself, as it does in the machine."""
    name, size = decoded.name, decoded.operands[0].size
    if decoded.repeat and not decide(state.get("ecx") != 0):
        return None
    source: Operand = Register("eax", size) if name in ("stos", "scas") else Address(size, "esi")
    target: Operand = Register("eax", size) if name == "lods" else Address(size, "edi")
    if name in ("cmps", "scas"):
        _difference(state, read(state, source), read(state, target), 8 * size)
    else:
        write(state, target, read(state, source))
    for each in (source, target):
        if isinstance(each, Address):
            state.set(each.base, wrap(state.get(each.base) + (-size if pin(state.get("DF")) else size), 32))
    if not decoded.repeat:
        return None
    state.set("ecx", wrap(state.get("ecx") - 1, 32))
    if decoded.repeat != "rep" and decide(state.get("ZF") != 0) != (decoded.repeat == "repe"):
        return None
    return decoded.instruction.pointer


# The stack, and jumps.


def _push_number(state: State, number: Number, size: int = WORD) -> None:
    top = wrap(state.get("sp") - size, 32)
    state.store(top, size, number)
    state.set("sp", top)


def _pop_number(state: State, size: int = WORD, more: int = 0) -> Number:
    number = state.load(state.get("sp"), size)
    state.set("sp", wrap(state.get("sp") + size + more, 32))
    return number


def _push(decoded: X86Decoded, state: State) -> None:
    size = 2 if decoded.data[0] == 0x66 else WORD
    _push_number(state, read(state, decoded.operands[0]._replace(size=size)), size)


def _pop(decoded: X86Decoded, state: State) -> None:
    write(state, decoded.operands[0], _pop_number(state, decoded.operands[0].size))


def _leave(decoded: X86Decoded, state: State) -> None:
    state.set("sp", state.get("ebp"))
    state.set("ebp", _pop_number(state))


def target_of(decoded: X86Decoded, state: State) -> Number:
    """Return where a jump or a call leads."""
    (operand,) = decoded.operands
    return u32(operand.value) if isinstance(operand, Constant) else read(state, operand)


def _call(decoded: X86Decoded, state: State) -> Number | None:
    target = target_of(decoded, state)
    _push_number(state, decoded.next_pointer)
    return target if decoded.instruction.jump else None


def _setting(cell: str, value: int) -> IntegerEffect:
    return lambda decoded, state: state.set(cell, value)


EFFECTS: dict[str, IntegerEffect] = {
    **dict.fromkeys(("mov", "movnti", "movzx", "movsx"), _move),
    **dict.fromkeys(("add", "adc", "sub", "sbb", "cmp"), _add_or_subtract),
    **dict.fromkeys(("inc", "dec", "neg", "not"), _with_one_operand),
    **dict.fromkeys(_LOGIC, _logic),
    **dict.fromkeys(("bt", "bts", "btr", "btc"), _test_bit),
    **dict.fromkeys(("shl", "sal", "shr", "sar", "shld", "shrd"), _shift),
    **dict.fromkeys(("rol", "ror"), _rotate),
    **dict.fromkeys(("mul", "imul"), _multiply),
    **dict.fromkeys(("div", "idiv"), _divide),
    **dict.fromkeys(("movs", "stos", "lods", "cmps", "scas"), _string),
    **dict.fromkeys(("nop", "pause", "wait", "endbr32", "emms"), lambda decoded, state: None),
    "cbw": _extension(Register("eax", 2), 1, 0),
    "cwde": _extension(Register("eax", WORD), 2, 0),
    "cwd": _extension(Register("edx", 2), 2, 16),
    "cdq": _extension(Register("edx", WORD), WORD, 32),
    "clc": _setting("CF", 0),
    "stc": _setting("CF", 1),
    "cld": _setting("DF", 0),
    "std": _setting("DF", 1),
    "cmc": lambda decoded, state: state.set("CF", negate(state.get("CF"))),
    "stmxcsr": lambda decoded, state: write(state, decoded.operands[0], state.get("mxcsr")),
    "sahf": _store_flags,
    "lea": _load_address,
    "xchg": _exchange,
    "bswap": _swap_bytes,
    "push": _push,
    "pop": _pop,
    "leave": _leave,
    "jmp": target_of,
    "call": _call,
    "ret": lambda decoded, state: _pop_number(state, more=decoded.instruction.popped),
}
"""The effects of the instructions that have no condition."""
