"""`numbers.softfloat` again, as routines in MIPS assembly that shadow code calls. They use only integers.

- `add`, `mul`, `madd` and `div` take their operands in a0 and a1, as zero-extended patterns. `sqrt` takes a1, and
  `from_int` a0. The result is in v0, and the bits of FCR31 that it raises are in v1. The s registers are left alone.
- `madd` takes the accumulator in s1. The top bit of s7 says whether the accumulator has overflowed.
- `add4`, `mul4` and `madd4` work on four lanes, two to a register. The operands are in s3 and s4, and in s5 and s6.
  The accumulator, and then the result, is in s1 and s2. s7 gathers the flags, as `NOTE_LANE` describes.

In Unicorn a call costs as much as twenty instructions, and a branch as five. So the routines have copies of what
they share, and most choices are conditional moves.
"""

from collections.abc import Callable
from functools import cache, partial

from ...numbers.softfloat import BOOTH_DIGITS, INTEGER_BIAS, LARGEST
from . import fpu

Body = Callable[[str], str]
"""Makes code that ends by falling through. It takes a prefix for the code's labels."""

# Each flag together with its sticky twin.
_OVERFLOW, _UNDERFLOW, _DIVIDE, _INVALID = (
    flag | flag >> fpu.STICKY_SHIFT for flag in (fpu.OVERFLOW, fpu.UNDERFLOW, fpu.DIVIDE, fpu.INVALID)
)


def any_of(register: str, mask: int) -> str:
    """Returns code that sets k0 to 1 if the register has any bit of the 16-bit mask, and otherwise to 0."""
    return f"andi k0, {register}, {mask}; sltu k0, zero, k0"


SKIP_LANE = "dsll s7, s7, 1"
NOTE_LANE = f"""
    {SKIP_LANE}
    ext k0, v0, 23, 8; sltiu k0, k0, 1; or s7, s7, k0
    ext k0, v0, 31, 1; sll k0, k0, 4; or s7, s7, k0
    {any_of("v1", fpu.UNDERFLOW)}; sll k0, k0, 8; or s7, s7, k0
    {any_of("v1", fpu.OVERFLOW)}; sll k0, k0, 12; or s7, s7, k0
    {any_of("v1", fpu.STICKY_UNDERFLOW)}; sll k0, k0, 16; or s7, s7, k0
"""
"""Shifts s7 left by one, and adds the flags of the lane whose result is in v0 and v1.

After four lanes the low 16 bits are VU0's MAC flags, and the next four show an underflow in any step. s7 starts
with LANE_COUNTER, and with the accumulator's overflow bits in its top four, so that each lane finds its own on top.
"""
LANE_COUNTER = 1 << 20

# The sign of a product or quotient goes to t0, and the exponents to t1 and t5.
_SIGN_AND_EXPONENTS = "xor t0, a0, a1; srl t0, t0, 31; dsll t0, t0, 31; ext t1, a0, 23, 8; ext t5, a1, 23, 8"
# The mantissas go to t2 and t4.
_MANTISSAS = "lui t3, 0x80; ext t2, a0, 0, 23; or t2, t2, t3; ext t4, a1, 0, 23; or t4, t4, t3"

# The pattern of t2 * 2 ** (t1 - INTEGER_BIAS), truncated, with the sign bit t0.
_PACK = f"""
    dclz t3, t2; dsllv v0, t2, t3; dsll v0, v0, 1; dsrl32 v0, v0, 9                 # the fraction
    daddiu t1, t1, 40; dsubu t1, t1, t3; dsll t3, t1, 23; or v0, v0, t3             # the exponent
    slti t3, t1, 256; li k0, {LARGEST}; movz v0, k0, t3                             # too large
    ori v1, zero, {_OVERFLOW}; movn v1, zero, t3
    slti t3, t1, 1; movn v0, zero, t3; ori k0, zero, {_UNDERFLOW}; movn v1, k0, t3  # too small
    or v0, v0, t0
"""


def _carry_save(a: str, b: str, c: str) -> str:
    """Returns code that adds three registers without carrying. It leaves the sum in `a` and the carries in `b`."""
    return f"""
    xor k0, {a}, {b}; and {b}, {a}, {b}; xor {a}, k0, {c}; and k0, k0, {c}; or {b}, {b}, k0; dsll {b}, {b}, 1
    """


# Sums and products.


def _add(guard_bits: int, exact: bool, label: str) -> str:
    """If `exact`, the smaller operand's last bit is set when any were shifted out, which stands for all of them."""
    note_lost_bits = "dsllv t3, t6, t5; sltu t3, t3, t4; or t6, t6, t3" if exact else ""
    return f"""
    ext t0, a0, 0, 31; ext t1, a1, 0, 31; sltu t0, t0, t1
    or t1, a0, zero; movn a0, a1, t0; movn a1, t1, t0                  # a0 is now the larger
    ext t0, a0, 31, 1; dsll t0, t0, 31; ext t1, a0, 23, 8; ext t5, a1, 23, 8
    and v0, t0, a1; movn v0, a0, t1; or v1, zero, zero                  # the result if a1 is zero
    beq t5, zero, {label}_added
    {_MANTISSAS}
    dsll t2, t2, {guard_bits}; dsll t4, t4, {guard_bits}
    dsubu t5, t1, t5; slti t3, t5, 63; ori t6, zero, 63; movz t5, t6, t3
    dsrlv t6, t4, t5                                                    # the smaller, lined up
    {note_lost_bits}
    xor t3, a0, a1; ext t3, t3, 31, 1; dsubu t4, zero, t6; movn t6, t4, t3   # negated if the signs differ
    daddu t2, t2, t6; daddiu t1, t1, {-guard_bits}
    {_PACK}
    movz v0, zero, t2; movz v1, zero, t2
{label}_added:
    """


def _mul(array: bool, label: str) -> str:
    """If `array`, the product loses what the console's multiplier drops."""
    loss = f"""
    ext k0, v1, 15, 8; andi k1, t4, 0xFFFF; movn k1, zero, k0
    beq k1, zero, {label}_exact
    or t9, ra, zero; jal array_loss; or ra, t9, zero
{label}_exact:
    """
    return f"""
    {_SIGN_AND_EXPONENTS}
    or v0, t0, zero; or v1, zero, zero; mul k0, t1, t5
    beq k0, zero, {label}_multiplied
    daddu t1, t1, t5; daddiu t1, t1, {-INTEGER_BIAS}
    {_MANTISSAS}
    dmultu t2, t4; mflo v1
    {loss if array else ""}
    or t2, v1, zero
    {_PACK}
{label}_multiplied:
    """


def _madd(mul: Body, add: Body, label: str) -> str:
    return f"""
    {mul(label)}
    andi k0, v1, {fpu.OVERFLOW}; bne k0, zero, {label}_done              # a product that overflowed is the result
    andi a2, v1, {fpu.STICKY_UNDERFLOW}
    ext a0, s1, 0, 32; or a1, v0, zero
    or v0, a0, zero; ori v1, zero, {_OVERFLOW}; bltz s7, {label}_added   # and failing that, such an accumulator
    {add(label)}
    or v1, v1, a2
{label}_done:
    """


def _booth_row(index: int, row: str) -> str:
    """Returns code that puts one row of the multiplier in the register `row`. The digits' tables are immediates."""
    sizes = sum(abs(digit) << 2 * n for n, digit in enumerate(BOOTH_DIGITS))
    signs = sum((digit < 0) << n for n, digit in enumerate(BOOTH_DIGITS))
    code = f"""
    ext k0, t4, {2 * index}, 3; ori k1, zero, {signs}; srlv k1, k1, k0; andi k1, k1, 1
    sll k0, k0, 1; ori at, zero, {sizes}; srlv at, at, k0; andi at, at, 3
    mul {row}, t2, at; dsubu at, zero, k1; xor {row}, {row}, at; dsll {row}, {row}, {2 * index}
    """
    if index >= 5:
        code += f"dsll k1, k1, {2 * index}; or t3, t3, k1"
    return code


def _array_loss() -> str:
    """This routine takes from the product in v1 what the multiplier drops. The mantissas are in t2 and t4."""
    rows = "".join(_booth_row(*row) for row in enumerate(("a0", "a1", "a2", "a3", "t5", "t6", "t7", "t8")))
    return f"""
array_loss:
    dsll t4, t4, 1; or t3, zero, zero                                  # t3 gathers the ones that rows 5 to 7 owe
    {rows}
    andi k0, t6, 0x400; andi k1, t3, 0x400; daddu k0, k0, k1; or t8, t8, k0
    andi k0, t6, 0x800; andi v0, t3, 0x1000; or v0, v0, k0
    dsrl t5, t5, 11; dsll t5, t5, 11; dsrl t6, t6, 12; dsll t6, t6, 12
    {_carry_save("a1", "a2", "a3")}
    {_carry_save("t5", "t6", "t7")}
    {_carry_save("a0", "a1", "a2")}
    or t6, t6, v0
    {_carry_save("t8", "t5", "t6")}
    {_carry_save("a1", "t8", "t5")}
    {_carry_save("a0", "a1", "t8")}
    andi t3, t3, 0x4000; daddu a1, a1, t3; xor k0, a0, a1; xor k0, k0, v1; andi k0, k0, 0x8000; dsubu v1, v1, k0
    jr ra
    """


def _one_and_four(name: str, body: Body) -> str:
    """Returns the routine for one lane, and the one that loops over four."""

    def shift_in(low: str, high: str, new: str) -> str:
        """Moves four lanes down by one, with `new` as the last."""
        return f"""
        dsrl32 {low}, {low}, 0; dsll32 k0, {high}, 0; or {low}, {low}, k0
        dsrl32 {high}, {high}, 0; dsll32 k0, {new}, 0; or {high}, {high}, k0
        """

    return f"""
{name}:
    {body(name)}
    jr ra
{name}4:
    ext a0, s3, 0, 32; ext a1, s5, 0, 32
    {body(f"{name}4")}
    {NOTE_LANE}
    {shift_in("s1", "s2", "v0")}
    {shift_in("s3", "s4", "zero")}
    {shift_in("s5", "s6", "zero")}
    lui k0, {(LANE_COUNTER << 4) >> 16}; and k0, k0, s7; beq k0, zero, {name}4
    jr ra
    """


# Quotients and roots. Each kernel takes a mantissa in t2, and a divisor's in t4, and leaves its result in t2.


def _srt(root: bool, label: str) -> str:
    """This is `softfloat._srt`. The total and the carry are in a0 and a1, and the digit in a2."""
    term = "dsll t4, t2, 2; daddu t4, t4, a2; dsllv t4, t4, a3" if root else ""
    return f"""
    or a0, t2, zero; or a1, zero, zero; ori a2, zero, 1; or t2, zero, zero; ori a3, zero, 24
{label}_step:
    {term}
    dsll t2, t2, 1; daddu t2, t2, a2
    slt t3, zero, a2; dsubu t7, zero, t3; xor t7, t7, t4; movz t7, zero, a2
    or t5, a0, zero; or t6, a1, zero; daddu a1, a1, t3
    {_carry_save("a0", "a1", "t7")}
    movn t5, a0, a2; movn t6, a1, a2                                   # what the estimate sees
    or t7, t5, t6; ext t7, t7, 23, 1
    srl t5, t5, 24; srl t6, t6, 24; addu t5, t5, t6; sll t5, t5, 24; sra t5, t5, 23; or t5, t5, t7
    slt a2, zero, t5; slti t5, t5, -2; dsubu a2, a2, t5                # from twice the estimate, and the bit below
    dsll a0, a0, 1; dsll a1, a1, 1
    daddiu a3, a3, -1; bgez a3, {label}_step
    """


_SRT_QUOTIENT = f"dsll t2, t2, 2; dsll t4, t4, 2; {_srt(False, 'div')}"
_SRT_ROOT = f"{_srt(True, 'sqrt')}; dsrl t2, t2, 1"
_EXACT_QUOTIENT = "dsll t2, t2, 24; ddiv t2, t4; mflo t2"
_EXACT_ROOT = """
    dsll a0, t2, 22; or t2, zero, zero; lui a1, 0x80
sqrt_step:
    or t3, t2, a1; dmultu t3, t3; mflo t4; sltu t4, a0, t4; movz t2, t3, t4
    dsrl a1, a1, 1; bne a1, zero, sqrt_step
"""


def _div(quotient: str) -> str:
    return f"""
div:
    {_SIGN_AND_EXPONENTS}
    li v0, {LARGEST}; movn v0, zero, t5; or v0, v0, t0
    li v1, {_INVALID}; li k0, {_DIVIDE}; movn v1, k0, t1; movn v1, zero, t5
    mul k0, t1, t5; beq k0, zero, return
    dsubu t1, t1, t5; daddiu t1, t1, {INTEGER_BIAS - 24}
    {_MANTISSAS}
    {quotient}
    {_PACK}
    or v1, zero, zero
return:
    jr ra
    """


def _sqrt(root: str) -> str:
    return f"""
sqrt:
    ext t1, a1, 23, 8; or v0, zero, zero; or v1, zero, zero
    beq t1, zero, return
    ext t0, a1, 31, 1; li k0, {_INVALID}; movn v1, k0, t0
    {_MANTISSAS}
    andi t3, t1, 1; dsll t2, t4, 2; dsrlv t2, t2, t3
    {root}
    addiu t1, t1, 127; srl t1, t1, 1; sll t1, t1, 23; ext v0, t2, 0, 23; or v0, v0, t1
    jr ra
    """


_FROM_INT = f"""
from_int:
    sll t2, a0, 0; slt t0, t2, zero; dsubu t1, zero, t2; movn t2, t1, t0; dsll t0, t0, 31; ori t1, zero, {INTEGER_BIAS}
    {_PACK}
    movz v0, zero, t2; jr ra
"""


@cache
def routines(model: str) -> str:
    """Returns the text of all the routines, for the float model of this name."""
    if model == "console":
        add = partial(_add, 1, False)
        mul = partial(_mul, True)
        others = _div(_SRT_QUOTIENT) + _sqrt(_SRT_ROOT) + _array_loss()
    else:
        add = partial(_add, 31, True)
        mul = partial(_mul, False)
        others = _div(_EXACT_QUOTIENT) + _sqrt(_EXACT_ROOT)
    bodies = {"madd": partial(_madd, mul, add), "mul": mul, "add": add}
    return "".join(_one_and_four(name, body) for name, body in bodies.items()) + others + _FROM_INT
