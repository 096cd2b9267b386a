"""The float unit as the running machine has it: its arithmetic on Python's floats, and its status register, FPSCR."""

from __future__ import annotations

from collections.abc import Callable

from ...numbers import gekko_bits as bits
from ...numbers.gekko_bits import EVER_INEXACT, INEXACT, ROUNDED_UP, USUAL_MODE, Precision
from ...numbers.gekko_operations import OPERATIONS, Operation, bits_of, float_of
from ...platforms.gamecube import FLOAT_MODE
from ..base import Machine

# The bits of FPSCR that `gekko_bits` does not name.
_ANY_EXCEPTION, _ENABLED_EXCEPTION, _ANY_INVALID = 1 << 31, 1 << 30, 1 << 29
_INVALID = 0x01F8_0700
"""All the kinds of invalid operation."""
_EXCEPTIONS = _INVALID | bits.OVERFLOW | bits.UNDERFLOW | bits.ZERO_DIVIDE | EVER_INEXACT
"""These stay set until code clears them."""
_CLASS_SHIFT = 12
_CLASS, _ORDER = 31 << _CLASS_SHIFT, 15 << _CLASS_SHIFT
_LESS, _GREATER, _EQUAL, _UNORDERED, _UNUSUAL = 8, 4, 2, 1, 16
"""A result's class is made of these. A comparison sets only the first four."""
_MODE = 0xFF
_TRAPS_INVALID, _TRAPS_ZERO_DIVIDE = 1 << 7, 1 << 4
_ENABLES = 0xF8
_ENABLE_DISTANCE = 22
"""How far each bit that enables an exception lies below the bit that reports it."""
_STORED = _ANY_EXCEPTION | _EXCEPTIONS | ROUNDED_UP | INEXACT | _CLASS


class Suppressed(Exception):
    """An operation has raised an exception that the mode enables, so it leaves its target as it was."""


def _class_of(result: int, precision: Precision) -> int:
    size = result & ~bits.SIGN
    side = _LESS if result & bits.SIGN else _GREATER
    if size >= bits.INFINITY:
        return _UNORDERED | (side if size == bits.INFINITY else _UNUSUAL)
    if not size:
        return _EQUAL | (_UNUSUAL if result else 0)
    is_denormal = size >> bits.FRACTION_BITS <= bits.BIAS - precision.greatest_exponent
    return side | (_UNUSUAL if is_denormal else 0)


def _four_bits(field: int) -> tuple[int, int, int, int]:
    return field >> 3 & 1, field >> 2 & 1, field >> 1 & 1, field & 1


class Fpu:
    """Computes, and keeps the status register exact at little cost.

    Code hardly ever reads the flags. The quick form of an operation can raise only those of rounding, and the next
    operation replaces all of them but one that is nearly always set already. So only the last such operation is noted,
    and it is repeated in its exact form if the flags are wanted. No exception is ever taken, as in a game.
    """

    def __init__(self, machine: Machine, write_control: Callable[[int, int, int], None]) -> None:
        self._mode = machine.memory.span(FLOAT_MODE + 3, 1).live
        self._write_control = write_control
        self._quick_mode = None if machine.setup.python_tier else USUAL_MODE
        self._flags = 0
        self._last: tuple[Operation, tuple[float, ...]] | None = None
        self._last_order = 0
        """The outcome of a comparison that has come after `_last`, or else 0."""

    def functions(self) -> dict[str, object]:
        """Return what compiled code calls, by the names that the definitions use."""
        own = (self.compare, self.read_status, self.write_status, self.raise_status)
        return {
            **{name: self._arithmetic(operation) for name, operation in OPERATIONS.items()},
            **{each.__name__: each for each in (*own, self.take_status_field, self.status_summary)},
            "round_short": lambda real: self._shorten(self._mode[0] & bits.ROUNDING, real),
            "cut_short": lambda real: self._shorten(bits.TOWARD_ZERO, real),
            "low_word": lambda real: bits_of(real) & 0xFFFF_FFFF,
        }

    def start(self, junk: int) -> None:
        """Begin a call with these flags. A game has had an inexact result long before."""
        self._flags = junk & _STORED | _ANY_EXCEPTION | EVER_INEXACT
        self._last, self._last_order = None, 0

    # Arithmetic.

    def _arithmetic(self, operation: Operation) -> Callable[..., float]:
        quick, mode, quick_mode = operation.quick, self._mode, self._quick_mode

        def compute(*operands: float) -> float:
            if mode[0] == quick_mode and self._flags & EVER_INEXACT:
                result = quick(*operands)
                if result is not None:
                    self._last, self._last_order = (operation, operands), 0
                    return result
            if operation.precision is None or mode[0] & _ENABLES:
                self._settle()  # Otherwise this operation replaces all that the last has left.
            self._last, self._last_order = None, 0
            return self._exactly(operation, operands, mode[0])

        return compute

    def _exactly(self, operation: Operation, operands: tuple[float, ...], mode: int) -> float:
        result, flags = operation.exact(mode, *map(bits_of, operands))
        self._flags &= ~(ROUNDED_UP | INEXACT)
        self._raise(flags)
        if (flags & _INVALID and mode & _TRAPS_INVALID) or (flags & bits.ZERO_DIVIDE and mode & _TRAPS_ZERO_DIVIDE):
            raise Suppressed
        if operation.precision:
            self._flags = self._flags & ~_CLASS | _class_of(result, operation.precision) << _CLASS_SHIFT
        return float_of(result)

    def _shorten(self, rounding: int, real: float) -> float:
        pattern = bits_of(real)
        return float_of(bits.shorten(rounding, pattern)) if pattern & bits.BEYOND_SINGLE else real

    def compare(self, site: int, a: float, b: float, objects_to_nans: int) -> tuple[int, int, int, int]:
        """Return whether `a` is less than `b`, greater, equal, or not ordered with it."""
        if a < b:
            self._last_order = _LESS
            return 1, 0, 0, 0
        if a > b:
            self._last_order = _GREATER
            return 0, 1, 0, 0
        if a == b:
            self._last_order = _EQUAL
            return 0, 0, 1, 0
        self._last_order = _UNORDERED
        signals = bits.is_signalling(bits_of(a)) or bits.is_signalling(bits_of(b))
        if objects_to_nans and not (signals and self._mode[0] & _TRAPS_INVALID):
            self._raise(bits.BAD_COMPARISON)
        self._raise(bits.SIGNALLING * signals)
        return 0, 0, 0, 1

    # The status register.

    def _raise(self, flags: int) -> None:
        if flags & _EXCEPTIONS & ~self._flags:
            flags |= _ANY_EXCEPTION
        self._flags |= flags

    def _settle(self) -> None:
        """Bring the flags up to date with what has only been noted."""
        if self._last:
            self._exactly(*self._last, USUAL_MODE)
        if self._last_order:
            self._flags = self._flags & ~_ORDER | self._last_order << _CLASS_SHIFT
        self._last, self._last_order = None, 0

    @property
    def status(self) -> int:
        """All of FPSCR. Two of its bits only sum up others."""
        self._settle()
        status = self._flags | self._mode[0] | (_ANY_INVALID if self._flags & _INVALID else 0)
        return status | (_ENABLED_EXCEPTION if status >> _ENABLE_DISTANCE & status & _ENABLES else 0)

    def write_status(self, site: int, mask: int, value: int) -> None:
        """Set the bits of FPSCR that are in a mask."""
        status = self.status & ~mask | value & mask
        self._flags = status & _STORED
        if status & _MODE != self._mode[0]:
            self._write_control(site, FLOAT_MODE, status & _MODE)

    def raise_status(self, site: int, bit: int) -> None:
        """Set one bit of FPSCR. If it is an exception's, that counts as a new exception."""
        self._raise(bit & _EXCEPTIONS)
        self.write_status(site, bit, bit)

    def read_status(self, site: int) -> float:
        """Return FPSCR as a float register holds it."""
        return float_of(bits.INTEGER_RESULT | self.status)

    def take_status_field(self, site: int, field: int) -> tuple[int, int, int, int]:
        """Return four bits of FPSCR, and clear the exceptions among them."""
        shift, status = 28 - 4 * field, self.status
        self._flags &= ~(15 << shift & (_EXCEPTIONS | _ANY_EXCEPTION))
        return _four_bits(status >> shift)

    def status_summary(self, site: int) -> tuple[int, int, int, int]:
        """Return the highest four bits of FPSCR."""
        return _four_bits(self.status >> 28)
