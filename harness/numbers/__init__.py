"""Machine arithmetic for ports. Pure Python: importing it loads no emulator."""

from .ee import EeFloat, float_model
from .ints import div, rem, s8, s16, s32, s64, signed, u8, u16, u32, u64

__all__ = ["EeFloat", "div", "float_model", "rem", "s8", "s16", "s32", "s64", "signed", "u8", "u16", "u32", "u64"]
