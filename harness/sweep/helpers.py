"""Models of the *helpers*: the routines that a compiler calls, or inlines, as it sees fit.

Those that copy and fill are always modelled, because real ones take many paths to one result. Arithmetic is modelled
only if neither build has its code.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..image.windows_names import STACK_CHECKS
from ..machine.base import bad_access
from ..platforms.convention import Kind, Slot, width
from ..support.errors import Halt
from ..symbolic import (
    Number,
    any_of,
    bit_count,
    bit_length,
    decide,
    ieee,
    shift_left,
    shift_right,
    signed,
    value_of,
    wrap,
)
from .companion import Companion
from .territory import ARENA, NULL_REACH, slot_of

Model = Callable[[Companion], None]
"""Does what a helper does, at its entry. It may raise Halt."""

_LARGEST_BLOCK = 0x4_0000


class DividesByZero(Halt):
    """A modelled division was given a divisor of zero, on which real helpers differ."""


def _put(companion: Companion, slot: Slot, kind: Kind, number: Number) -> None:
    number = wrap(number, 8 * width(kind))
    companion.on_put(slot, kind, number, None)
    companion.machine.put(slot, kind, value_of(number))


# Copying and filling.


def _block(companion: Companion, slot: Slot, size: int, is_store: bool) -> int:
    """Return the address of a block that a helper is handed, or raise Halt if there is no such block."""
    address = companion.take_address(slot, size, is_store)
    platform = companion.machine.platform
    region = platform.region(platform.fold(address), size)
    leaves_object = address in ARENA and slot_of(address) != slot_of(address + size - 1)
    if region is None or address in NULL_REACH or size > _LARGEST_BLOCK or leaves_object:
        raise bad_access(f"hands a helper {size:,} bytes at {address:#010x}, which are not all there", address)
    return platform.fold(address)


def _slots(companion: Companion) -> list[Slot]:
    machine = companion.machine
    return machine.setup.convention.slots([machine.platform.pointer_kind] * 3)


def _return_target(companion: Companion) -> None:
    kind = companion.machine.platform.pointer_kind
    result = companion.machine.setup.convention.result(kind)
    if result != _slots(companion)[0]:
        _put(companion, result, kind, companion.take(_slots(companion)[0], kind))


def _copy(companion: Companion) -> None:
    target_slot, source_slot, size_slot = _slots(companion)
    size = companion.take_size(size_slot)
    if size:
        source = _block(companion, source_slot, size, is_store=False)
        target = _block(companion, target_slot, size, is_store=True)
        companion.on_copy(target, source, size)
        memory = companion.machine.memory
        memory.write(target, memory.read(source, size))
    _return_target(companion)


def _fill(byte_position: int | None, size_position: int, companion: Companion) -> None:
    slots = _slots(companion)
    size = companion.take_size(slots[size_position])
    if size:
        byte = 0 if byte_position is None else wrap(companion.take(slots[byte_position], "int"), 8)
        target = _block(companion, slots[0], size, is_store=True)
        companion.on_fill(target, byte, size)
        companion.machine.memory.write(target, bytes([value_of(byte)]) * size)
    _return_target(companion)


def _thread_pointer(companion: Companion) -> None:
    """The linker has placed thread-local variables as if they counted from the address 0."""
    kind = companion.machine.platform.pointer_kind
    _put(companion, companion.machine.setup.convention.result(kind), kind, 0)


BLOCK_MODELS: dict[str, Model] = {"memcpy": _copy, "memmove": _copy, "memset": partial(_fill, 1, 2)}
"""The models that are used whether or not the helper's code is there, by name."""
BLOCK_MODELS["__aeabi_read_tp"] = _thread_pointer
BLOCK_MODELS |= dict.fromkeys(STACK_CHECKS, lambda companion: None)  # A skipped callee may change their cookie.
for _alignment in ("", "4", "8"):
    BLOCK_MODELS |= {
        f"__aeabi_memcpy{_alignment}": _copy,
        f"__aeabi_memmove{_alignment}": _copy,
        f"__aeabi_memset{_alignment}": partial(_fill, 2, 1),
        f"__aeabi_memclr{_alignment}": partial(_fill, None, 1),
    }


# Arithmetic.


def _compute(
    parameters: tuple[Kind, ...],
    result: Kind,
    outputs: list[Callable[..., Number]],
    divides: bool,
    companion: Companion,
) -> None:
    """The second of the `outputs`, if there is one, is left where the second argument was."""
    convention = companion.machine.setup.convention
    slots = convention.slots(parameters)
    arguments = [companion.take(slot, kind) for slot, kind in zip(slots, parameters, strict=True)]
    if divides and not decide(arguments[1] != 0):
        raise DividesByZero("divides by zero")
    for slot, compute in zip([convention.result(result), *slots[1:]], outputs, strict=False):
        _put(companion, slot, result, compute(*arguments))


def _is_unordered(format: ieee.Format, *operands: Number) -> Number:
    return any_of(ieee.is_nan(format, each) for each in operands)


_MORE_OPERATIONS: dict[str, tuple[tuple[Kind, ...], Kind, Callable[..., Number]]] = {
    "__muldi3 __aeabi_lmul": (("long", "long"), "long", lambda a, b: a * b),
    "__ashldi3 __aeabi_llsl": (("long", "int"), "long", lambda a, count: shift_left(a, count & 255, 64)),
    "__lshrdi3 __aeabi_llsr": (("long", "int"), "long", lambda a, count: shift_right(a, count & 255)),
    "__ashrdi3 __aeabi_lasr": (("long", "int"), "long", lambda a, count: shift_right(signed(a, 64), count & 255)),
    "__negdi2": (("long",), "long", lambda a: -a),
    "__clzsi2": (("int",), "int", lambda a: 32 - bit_length(a)),
    "__clzdi2": (("long",), "int", lambda a: 64 - bit_length(a)),
    "__ctzsi2": (("int",), "int", lambda a: bit_length(a & -a) - 1),
    "__popcountsi2": (("int",), "int", bit_count),
    "__unordsf2 __aeabi_fcmpun": (("float", "float"), "int", partial(_is_unordered, ieee.SINGLE)),
    "__unorddf2 __aeabi_dcmpun": (("double", "double"), "int", partial(_is_unordered, ieee.DOUBLE)),
}


def arithmetic_model(symbol: str) -> Model | None:
    """Return the model of the helper that has this name, if it does arithmetic that is known here."""
    from ..machine.lift.operations import BY_NAME  # Most functions need none, and building the table takes time.

    for names, (parameters, result, compute) in _MORE_OPERATIONS.items():
        if symbol in names.split():
            return partial(_compute, parameters, result, [compute], False)
    if symbol not in BY_NAME:
        return None
    operation = BY_NAME[symbol][0]
    outputs = [operation.compute, *([operation.extra] if operation.extra else [])]
    divides = operation.parameters in (("int", "int"), ("long", "long"))
    return partial(_compute, operation.parameters, operation.result, outputs, divides)
