"""Machine arithmetic for ports. It is pure Python: importing it loads no emulator."""

from .ee import EeFloat, float_model
from .gekko import GekkoFloat
from .ieee import Float32
from .ints import div, rem, s8, s16, s32, s64, signed, u8, u16, u32, u64
from .n64 import N64Float
from .x87 import X87Double, X87Extended, X87Float, X87Single

__all__ = [
    "EeFloat",
    "Float32",
    "GekkoFloat",
    "N64Float",
    "X87Double",
    "X87Extended",
    "X87Float",
    "X87Single",
    "div",
    "float_model",
    "rem",
    "s8",
    "s16",
    "s32",
    "s64",
    "signed",
    "u8",
    "u16",
    "u32",
    "u64",
]
