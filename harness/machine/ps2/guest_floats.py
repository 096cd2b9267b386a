"""`numbers.softfloat` again, as integer routines that shadow code calls.

Operands are patterns in a0 and a1, zero-extended. The result is in v0, with softfloat's OVERFLOW and
UNDERFLOW bits above it. They leave s0 to s3 and s7 alone.
"""

from ...numbers.softfloat import BOOTH_DIGITS
from . import fpu
from .state import FCR31

# The pattern of t2 * 2 ** (t1 - 150), with the sign bit t0.
_PACK = """
pack:
    dclz t3, t2; dsllv t2, t2, t3; dsll t2, t2, 1; dsrl32 t2, t2, 9   # the fraction, truncated
    daddiu t1, t1, 40; dsubu t1, t1, t3
    blez t1, underflow
    slti t3, t1, 256; beq t3, zero, overflow
    dsll t1, t1, 23; or v0, t0, t1; or v0, v0, t2; jr ra
underflow:
    ori v0, zero, 2; dsll32 v0, v0, 0; or v0, v0, t0; jr ra
overflow:
    li v0, 0x7FFFFFFF; ori t1, zero, 1; dsll32 t1, t1, 0; or v0, v0, t1; or v0, v0, t0; jr ra
"""

_MANTISSAS = "lui t3, 0x80; ext t2, a0, 0, 23; or t2, t2, t3; ext t4, a1, 0, 23; or t4, t4, t3"


def _add(guard_bits: int, sticky: bool) -> str:
    return f"""
add:
    ext t0, a0, 0, 31; ext t1, a1, 0, 31; sltu t0, t0, t1
    or t1, a0, zero; movn a0, a1, t0; movn a1, t1, t0                  # a0 is now the larger
    ext t0, a0, 31, 1; dsll t0, t0, 31; ext t1, a0, 23, 8; ext t5, a1, 23, 8
    bne t5, zero, add_both
    and v0, t0, a1; movn v0, a0, t1; jr ra
add_both:
    {_MANTISSAS}
    dsll t2, t2, {guard_bits}; dsll t4, t4, {guard_bits}
    dsubu t5, t1, t5; slti t3, t5, 63; ori t6, zero, 63; movz t5, t6, t3
    dsrlv t6, t4, t5
    {"dsllv t3, t6, t5; sltu t3, t3, t4; or t6, t6, t3" if sticky else ""}
    xor t3, a0, a1; ext t3, t3, 31, 1; dsubu t4, zero, t6; movn t6, t4, t3
    daddu t2, t2, t6; daddiu t1, t1, {-guard_bits}
    bne t2, zero, pack
    or v0, zero, zero; jr ra
"""


def _carry_save(a: str, b: str, c: str) -> str:
    """Leaves the sum in `a` and the carry in `b`."""
    return f"""
    xor k0, {a}, {b}; and {b}, {a}, {b}; xor {a}, k0, {c}; and k0, k0, {c}; or {b}, {b}, k0; dsll {b}, {b}, 1
    """


def _array_loss() -> str:
    """Takes from the product in v1 what the multiplier array drops. The mantissas are in t2 and t4."""
    row = ("a0", "a1", "a2", "a3", "t5", "t6", "t7", "t8")
    owed = {5: "s4", 6: "s5", 7: "s6"}
    sizes = sum(abs(digit) << 2 * n for n, digit in enumerate(BOOTH_DIGITS))
    signs = sum((digit < 0) << n for n, digit in enumerate(BOOTH_DIGITS))
    text = "ext k0, v1, 15, 8; bne k0, zero, mul_done; andi k0, t4, 0xFFFF; beq k0, zero, mul_done; dsll t4, t4, 1"
    for i, register in enumerate(row):
        text += f"""
        ext k0, t4, {2 * i}, 3; ori k1, zero, {signs}; srlv k1, k1, k0; andi k1, k1, 1
        sll k0, k0, 1; ori at, zero, {sizes}; srlv at, at, k0; andi at, at, 3
        mul {register}, t2, at; dsubu at, zero, k1; xor {register}, {register}, at
        dsll {register}, {register}, {2 * i}
        {f"dsll {owed[i]}, k1, {2 * i}" if i in owed else ""}
        """
    return f"""{text}
    j mul_reduce
mul_reduce:
    andi k0, t6, 0x400; daddu s4, s4, k0; or t8, t8, s4; andi k0, t6, 0x800; or s5, s5, k0
    dsrl t5, t5, 11; dsll t5, t5, 11; dsrl t6, t6, 12; dsll t6, t6, 12
    {_carry_save("a1", "a2", "a3")}
    {_carry_save("t5", "t6", "t7")}
    {_carry_save("a0", "a1", "a2")}
    or t6, t6, s5
    {_carry_save("t8", "t5", "t6")}
    {_carry_save("a1", "t8", "t5")}
    {_carry_save("a0", "a1", "t8")}
    daddu a1, a1, s6; xor k0, a0, a1; xor k0, k0, v1; andi k0, k0, 0x8000; dsubu v1, v1, k0
    """


def _mul(loss: str) -> str:
    return f"""
mul:
    xor t0, a0, a1; ext t0, t0, 31, 1; dsll t0, t0, 31; or v0, t0, zero
    ext t1, a0, 23, 8; beq t1, zero, return
    ext t5, a1, 23, 8; beq t5, zero, return
    daddu t1, t1, t5; daddiu t1, t1, -150
    {_MANTISSAS}
    dmultu t2, t4; mflo v1
    {loss}
mul_done:
    or t2, v1, zero; j pack
return:
    jr ra
"""


# madd and msub also take ACC in s1.
_REST = f"""
sub:
    ori t0, zero, 1; dsll t0, t0, 31; xor a1, a1, t0; j add
msub:
    ori t0, zero, 1; dsll t0, t0, 31; xor a0, a0, t0
madd:
    or t9, ra, zero; jal mul; or ra, t9, zero
    dsrl32 t0, v0, 0; andi t0, t0, 1; bne t0, zero, return
    or a0, s1, zero; ext a1, v0, 0, 32; j add
from_int:
    or v0, zero, zero; beq a0, zero, return
    sll t2, a0, 0; slt t0, t2, zero; dsubu t1, zero, t2; movn t2, t1, t0; dsll t0, t0, 31
    ori t1, zero, 150; j pack
set_flags:
    lw t0, {FCR31}(state); li t1, {~(fpu.OVERFLOW | fpu.UNDERFLOW)}; and t0, t0, t1
    dsrl32 t1, v0, 0; andi t1, t1, 1; ori t2, zero, {fpu.OVERFLOW | fpu.OVERFLOW >> fpu.STICKY_SHIFT}
    movn t1, t2, t1; or t0, t0, t1
    dsrl32 t1, v0, 1; ori t2, zero, {fpu.UNDERFLOW | fpu.UNDERFLOW >> fpu.STICKY_SHIFT}
    movn t1, t2, t1; or t0, t0, t1
    sw t0, {FCR31}(state); jr ra
"""


def routines(model: str) -> str:
    if model == "console":
        return _PACK + _add(guard_bits=1, sticky=False) + _mul(_array_loss()) + _REST
    return _PACK + _add(guard_bits=31, sticky=True) + _mul("") + _REST
