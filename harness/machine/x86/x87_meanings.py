"""The meanings of the x87's instructions, for the solver. They hold while its registers have doubles in them."""

from __future__ import annotations

from collections.abc import Callable

from ...numbers.extended import Mode
from ...symbolic import Number, bounds, choose, decide, ieee, negate, pin, signed
from ..lift.meaning import Held, LeftToMachine, State
from .cells import CODES, EXCEPTION_FLAGS, LAYOUT, REST, leave_undefined, read, write
from .operands import STACK, Register, X86Decoded
from .vector_meanings import compare_into_flags, set_order_flags, to_integer
from .vectors import ROUNDINGS
from .x87 import DEPTH, EXCEPTIONS, TOP_SHIFT, mode_of
from .x87_forms import ARITHMETIC, COMPARISONS, SIZES
from .x87_spans import ANY, Span, Spans, exact_span, is_within, stays_within

SINGLE, DOUBLE = ieee.SINGLE, ieee.DOUBLE
EMPTY = DOUBLE.sign | DOUBLE.default_nan
"""What an empty register reads as. It is also the NaN that an invalid operation gives."""

_Entry = tuple[Held, Held]
"""A register's double, and its rest."""


def quieted(double: Number) -> Number:
    """Return a double as a load leaves it."""
    return choose(ieee.is_nan(DOUBLE, double), double | DOUBLE.quiet, double)


class X87Step:
    """One run of one instruction on a state."""

    def __init__(self, decoded: X86Decoded, spans: Spans, state: State) -> None:
        assert decoded.form is not None
        self._form = decoded.form
        self._operands = decoded.operands
        self._spans = spans
        self._state = state
        self._top, self._full = divmod(pin(state.get(LAYOUT)), 1 << DEPTH)
        self._is_signalling: Number = 0
        """Whether the operand in memory is a signalling NaN."""

    def run(self, holds: bool = True) -> None:
        """Do what the instruction does. For a conditional move, `holds` says whether its condition does."""
        action = self._form.action
        if action not in ("ldcw", "stcw", "stsw"):
            self._state.set("C1", 0)
        if action == "cmov":
            entries = self._entry(0), self._entry(self._form.other)
            self._set(0, entries[holds])
        else:
            _ACTIONS[action](self)
        for _ in range(self._form.pops):
            self._pop()
        self._state.set(LAYOUT, self._top << DEPTH | self._full)

    # The stack.

    def _entry(self, number: int) -> _Entry:
        if not self._full >> number & 1:
            raise LeftToMachine("a use of an empty register of the x87")
        return self._state.held(STACK[number]), self._state.held(REST[number])

    def _double(self, number: int) -> Number:
        self._entry(number)
        if pin(self._state.get(REST[number])):
            raise LeftToMachine("a number of the x87 that is no double")
        return self._state.get(STACK[number])

    def _set(self, number: int, entry: _Entry | None) -> None:
        double, rest = entry or (EMPTY, 0)
        self._state.set(STACK[number], double)
        self._state.set(REST[number], rest)
        self._full = self._full & ~(1 << number) | (entry is not None) << number

    def _shift(self, places: int) -> None:
        entries = {number: self._entry(number) for number in range(DEPTH) if self._full >> number & 1}
        for number in range(DEPTH):
            if number in entries or number - places in entries:
                self._set(number, entries.get(number - places))
        self._top = (self._top - places) % DEPTH

    def _push(self, entry: _Entry) -> None:
        if self._full >> DEPTH - 1:
            raise LeftToMachine("a push on the x87's full stack")
        self._shift(1)
        self._set(0, entry)

    def _pop(self) -> None:
        self._shift(-1)

    # Operands.

    def _mode(self) -> Mode:
        control = pin(self._state.get("fpcw"))
        if ~control & EXCEPTIONS:
            raise LeftToMachine("an operation of the x87 that may raise an exception")
        return mode_of(control)

    def _other(self) -> Number:
        """Return the operand beside st0, as a double."""
        kind = self._form.memory
        if not kind:
            return 0 if self._form.action == "tst" else self._double(self._form.other)
        if SIZES[kind] > 8:
            raise LeftToMachine("a load of 80 bits")
        self._mode()
        bits = read(self._state, self._operands[0])
        if kind.startswith("i"):
            return self._from_integer(signed(bits, 8 * SIZES[kind]))
        format = SINGLE if kind == "f32" else DOUBLE
        self._is_signalling = ieee.is_nan(format, bits) & (bits & format.quiet == 0)
        if format is DOUBLE:
            return quieted(bits)
        return self._spans.note(ieee.convert(SINGLE, DOUBLE, bits), ANY[SINGLE])

    def _from_integer(self, integer: Number) -> Number:
        limit = 1 << DOUBLE.precision
        if not decide((-limit <= integer) & (integer <= limit)):
            raise LeftToMachine("an integer that is no double")
        highest = max(map(abs, bounds(integer))).bit_length()
        return self._spans.note(ieee.from_int(DOUBLE, integer), Span(0, highest, min(highest, DOUBLE.precision)))

    # Actions.

    def _load(self) -> None:
        action = self._form.action
        if action != "ld":
            self._push((DOUBLE.pattern(1.0) if action == "ld1" else 0, 0))
        else:
            self._push((self._other(), 0) if self._form.memory else self._entry(self._form.other))

    def _store(self) -> None:
        kind = self._form.memory
        if not kind:
            self._set(self._form.other, self._entry(0))
            return
        if SIZES[kind] > 8:
            raise LeftToMachine("a store of 80 bits")
        rounding = ROUNDINGS[self._mode().rounding]
        bits = self._double(0)
        if kind == "f32":
            bits = ieee.convert(DOUBLE, SINGLE, bits, rounding)
        elif kind != "f64":
            bits = to_integer(
                DOUBLE, bits, 8 * SIZES[kind], rounding if self._form.action == "st" else ieee.TOWARD_ZERO
            )
        write(self._state, self._operands[0], bits)
        leave_undefined(self._state, "C1")

    def _exchange(self) -> None:
        top, other = self._entry(0), self._entry(self._form.other)
        self._set(0, other)
        self._set(self._form.other, top)

    def _change_sign(self) -> None:
        a = self._double(0)
        result = (ieee.neg if self._form.action == "chs" else ieee.absolute)(DOUBLE, a)
        self._set(0, (self._spans.note(result, self._spans.of(a)), 0))

    def _round(self) -> None:
        self._set(0, (ieee.round_to_integral(DOUBLE, self._double(0), ROUNDINGS[self._mode().rounding]), 0))
        leave_undefined(self._state, "C1")

    def _arithmetic(self) -> None:
        form, top = self._form, self._double(0)
        other = top if form.action == "sqrt" else self._other()
        operation = form.action.removesuffix("r")
        operands = [other, top] if form.into_other != (operation != form.action) else [top, other]
        result, span = self._rounded(operation, operands[:1] if operation == "sqrt" else operands)
        result = choose(ieee.is_nan(DOUBLE, result), EMPTY, result)
        result = choose(ieee.is_nan(DOUBLE, top), top, result)
        result = choose(self._is_winning_nan(other, top), other, result)
        self._set(form.other if form.into_other else 0, (self._spans.note(result, span), 0))
        leave_undefined(self._state, "C1")

    def _is_winning_nan(self, a: Number, b: Number) -> Number:
        """Return whether `a` is a NaN that is passed on in preference to `b`."""
        size, other_size = ieee.absolute(DOUBLE, a), ieee.absolute(DOUBLE, b)
        is_greater = negate(self._is_signalling) & ((size > other_size) | ((size == other_size) & (a < b)))
        return ieee.is_nan(DOUBLE, a) & (negate(ieee.is_nan(DOUBLE, b)) | is_greater)

    def _rounded(self, operation: str, operands: list[Number]) -> tuple[Number, Span]:
        """Return a result as a double, and its span."""
        precision, rounding = self._mode()
        spans = [self._spans.of(each) for each in operands]
        exact = exact_span(operation, spans[0], spans[-1])
        format = SINGLE if precision == SINGLE.precision else DOUBLE
        # A result that was first rounded to a double can be rounded again only if it came from two singles.
        are_singles = all(each.digits <= SINGLE.precision and each.lowest >= ANY[SINGLE].lowest for each in spans)
        if precision != DOUBLE.precision and exact.digits > DOUBLE.precision and not (format is SINGLE and are_singles):
            raise LeftToMachine(f"an operation with {precision} bits of precision")
        result = getattr(ieee, operation)(DOUBLE, *operands, ROUNDINGS[rounding])
        if format is SINGLE:
            result = ieee.convert(DOUBLE, SINGLE, result, ROUNDINGS[rounding])
        is_sure = is_within(exact, format)
        if not is_sure and format is SINGLE and not are_singles:
            raise LeftToMachine("an operation with 24 bits of precision")
        if not is_sure and not decide(stays_within(operation, format, operands, result)):
            raise LeftToMachine("a result of the x87 that is too large or too small for a double")
        span = exact._replace(digits=min(exact.digits, format.precision)) if is_sure else ANY[format]
        return (ieee.convert(SINGLE, DOUBLE, result) if format is SINGLE else result), span

    def _compare(self) -> None:
        self._mode()
        top, other = self._double(0), self._other()
        if self._form.action.endswith("i"):
            compare_into_flags(self._state, DOUBLE, top, other)
        else:
            set_order_flags(self._state, DOUBLE, top, other, ("C0", "C3", "C2"))

    def _load_control(self) -> None:
        control = pin(read(self._state, self._operands[0]))
        if ~control & EXCEPTIONS:
            raise LeftToMachine("the unmasking of an exception")
        self._state.set("fpcw", control & 0x1F3F | 0x40)

    def _store_control(self) -> None:
        write(self._state, self._operands[0], self._state.get("fpcw"))

    def _store_status(self) -> None:
        state = self._state
        codes = sum(state.get(name) << bit for name, bit in CODES.items())
        word = codes + (self._top << TOP_SHIFT) + state.unfollowed(EXCEPTION_FLAGS)
        write(state, self._operands[0] if self._operands else Register("eax", 2), word)


_ACTIONS: dict[str, Callable[[X87Step], None]] = {
    **dict.fromkeys(("ld", "ld1", "ldz"), X87Step._load),
    **dict.fromkeys(("st", "sttruncated"), X87Step._store),
    **dict.fromkeys(("chs", "abs"), X87Step._change_sign),
    **dict.fromkeys((*ARITHMETIC, "sqrt"), X87Step._arithmetic),
    **dict.fromkeys(COMPARISONS, X87Step._compare),
    "xch": X87Step._exchange,
    "rndint": X87Step._round,
    "ldcw": X87Step._load_control,
    "stcw": X87Step._store_control,
    "stsw": X87Step._store_status,
}
FOLLOWED_ACTIONS = frozenset({*_ACTIONS, "cmov"})
