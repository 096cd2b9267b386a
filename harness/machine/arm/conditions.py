"""The conditions on which an ARM, Thumb or AArch64 instruction can depend."""

from ...platforms.instruction import Comparison

CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
"""Their names, in the order of their numbers. Each odd one is the opposite of the one before it."""

ORDERS: dict[str, Comparison] = {
    **dict.fromkeys(("hs", "lo", "hi", "ls"), "unsigned"),
    **dict.fromkeys(("ge", "lt", "gt", "le"), "signed"),
}
"""How each condition that orders two integers does so."""


def holds(condition: str, flags: int) -> bool:
    """Say whether a condition holds, given a status word whose top four bits are the flags N, Z, C and V."""
    negative, zero, carry, overflow = (bool(flags >> bit & 1) for bit in (31, 30, 29, 28))
    not_less = negative == overflow
    even_conditions = (zero, carry, negative, overflow, carry and not zero, not_less, not_less and not zero)
    pair, is_opposite = divmod(CONDITIONS.index(condition), 2)
    return even_conditions[pair] != is_opposite
