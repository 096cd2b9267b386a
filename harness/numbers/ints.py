"""C's integers: wrapping to a width, and division that rounds toward zero."""

from .formulas import arithmetic_of


def signed(value: int, bits: int) -> int:
    """Returns the low `bits` of `value`, read as two's complement."""
    half = 1 << (bits - 1)
    return ((value + half) & (2 * half - 1)) - half


def u8(value: int) -> int:
    """Wraps the value to an unsigned 8-bit integer."""
    return value & 0xFF


def s8(value: int) -> int:
    """Wraps the value to a signed 8-bit integer."""
    return ((value + 0x80) & 0xFF) - 0x80


def u16(value: int) -> int:
    """Wraps the value to an unsigned 16-bit integer."""
    return value & 0xFFFF


def s16(value: int) -> int:
    """Wraps the value to a signed 16-bit integer."""
    return ((value + 0x8000) & 0xFFFF) - 0x8000


def u32(value: int) -> int:
    """Wraps the value to an unsigned 32-bit integer."""
    return value & 0xFFFF_FFFF


def s32(value: int) -> int:
    """Wraps the value to a signed 32-bit integer."""
    return ((value + 0x8000_0000) & 0xFFFF_FFFF) - 0x8000_0000


def u64(value: int) -> int:
    """Wraps the value to an unsigned 64-bit integer."""
    return value & 0xFFFF_FFFF_FFFF_FFFF


def s64(value: int) -> int:
    """Wraps the value to a signed 64-bit integer."""
    return ((value + 0x8000_0000_0000_0000) & 0xFFFF_FFFF_FFFF_FFFF) - 0x8000_0000_0000_0000


def div(a: int, b: int) -> int:
    """Returns C's `a / b`, which rounds toward zero. Python's `//` rounds down instead."""
    same_sign = (a < 0) == (b < 0)
    if same_sign is True:
        return a // b
    if same_sign is not False and (arithmetic := arithmetic_of(same_sign)):
        return arithmetic.div(a, b)
    return a // b if same_sign else -(-a // b)


def rem(a: int, b: int) -> int:
    """Returns C's `a % b`, which has the sign of `a`. Python's has the sign of `b`."""
    same_sign = (a < 0) == (b < 0)
    if same_sign is True:
        return a % b
    if same_sign is not False and (arithmetic := arithmetic_of(same_sign)):
        return arithmetic.rem(a, b)
    return a % b if same_sign else -(-a % b)
