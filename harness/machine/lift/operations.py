"""The operations that compilers leave to library routines, and the names that those routines have."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...platforms.convention import Kind, width
from ...symbolic import Number, all_of, choose, div, ieee, negate, rem, signed


@dataclass(frozen=True)
class Operation:
    """What a routine computes. Its functions take the unsigned bits of the arguments."""

    title: str
    parameters: tuple[Kind, ...]
    result: Kind
    compute: Callable[..., Number]
    applies: Callable[..., Number]
    """Gives 0 for the arguments on which libraries differ, such as a divisor of zero. There the code is followed."""
    extra: Callable[..., Number] | None = None
    """A second result, which is left where the second argument was."""


_FORMATS: dict[Kind, Any] = {"float": ieee.SINGLE, "double": ieee.DOUBLE}
_FRACTION_BITS: dict[Kind, int] = {"float": 23, "double": 52}
_MODES: dict[Kind, str] = {"int": "si", "long": "di", "float": "sf", "double": "df"}
"""GCC's names for the kinds."""
_EABI: dict[tuple[Kind, bool], str] = {
    ("int", True): "i",
    ("int", False): "ui",
    ("long", True): "l",
    ("long", False): "ul",
}

_Named = Iterator[tuple[str, list[Operation]]]
"""Names, separated by spaces, each time with the operations that such a routine may be."""


def _always(*arguments: Number) -> Number:
    return 1


def _as_integer(kind: Kind, is_signed: bool, bits: Number) -> Number:
    return signed(bits, 8 * width(kind)) if is_signed else bits


def _divisions(kind: Kind, is_signed: bool) -> _Named:
    read = partial(_as_integer, kind, is_signed)
    title = f"{'signed' if is_signed else 'unsigned'} {8 * width(kind)}-bit"
    quotient = Operation(
        f"{title} division", (kind, kind), kind, lambda a, b: div(read(a), read(b)), lambda a, b: b != 0
    )
    remainder = replace(quotient, title=f"{title} remainder", compute=lambda a, b: rem(read(a), read(b)))
    both = replace(quotient, extra=remainder.compute)
    u, mode, eabi = "" if is_signed else "u", _MODES[kind], _EABI[kind, is_signed]
    yield f"__aeabi_{eabi}divmod", [both]
    yield f"__{u}div{mode}3 __aeabi_{eabi}div", [quotient]
    yield f"__{u}mod{mode}3", [remainder]


def _is_normal_or_zero(kind: Kind, bits: Number) -> Number:
    size, fraction = 8 * width(kind), _FRACTION_BITS[kind]
    magnitude = ieee.absolute(_FORMATS[kind], bits)
    return (magnitude == 0) | ((magnitude >= 1 << fraction) & (magnitude < (1 << size - 1) - (1 << fraction)))


def _on_floats(
    title: str,
    parameters: tuple[Kind, ...],
    result: Kind,
    compute: Callable[..., Number],
    applies: Callable[..., Number] = _always,
) -> list[Operation]:
    """List two forms of an operation: for all floats but NaNs, and for a library that lacks the tiny and the huge."""

    def all_floats(test: Callable[[Kind, Number], Number], *arguments: Number) -> Number:
        pairs = [*zip(parameters, arguments, strict=True), (result, compute(*arguments))]
        return all_of([applies(*arguments), *(test(kind, bits) for kind, bits in pairs if kind in _FORMATS)])

    tests = (lambda kind, bits: negate(ieee.is_nan(_FORMATS[kind], bits)), _is_normal_or_zero)
    return [Operation(title, parameters, result, compute, partial(all_floats, test)) for test in tests]


def _arithmetic(kind: Kind) -> _Named:
    format, mode = _FORMATS[kind], _MODES[kind]
    small = "fp" if kind == "float" else "dp"  # These are the names in GCC's fp-bit.c, as the PS2 has it.
    for name, title in {"add": "addition", "sub": "subtraction", "mul": "multiplication", "div": "division"}.items():
        forms = _on_floats(f"{kind} {title}", (kind, kind), kind, partial(getattr(ieee, name), format))
        yield f"__{name}{mode}3 __aeabi_{kind[0]}{name} {small}{name}", forms
    yield (
        f"__aeabi_{kind[0]}rsub",
        _on_floats(f"{kind} subtraction", (kind, kind), kind, lambda a, b: ieee.sub(format, b, a)),
    )
    yield f"__neg{mode}2", _on_floats(f"{kind} negation", (kind,), kind, partial(ieee.neg, format))
    sign = 1 << 8 * width(kind) - 1
    root = _on_floats(f"{kind} square root", (kind,), kind, partial(ieee.sqrt, format), lambda a: a < sign)
    yield "sqrtf __ieee754_sqrtf" if kind == "float" else "sqrt __ieee754_sqrt", root


def _comparisons(kind: Kind) -> _Named:
    format, mode = _FORMATS[kind], _MODES[kind]
    less, at_most, equal = (partial(test, format) for test in (ieee.less, ieee.less_equal, ieee.equal))

    def forms(compute: Callable[..., Number]) -> list[Operation]:
        return _on_floats(f"{kind} comparison", (kind, kind), "int", compute)

    tests: dict[str, Callable[..., Number]] = {"lt": less, "le": at_most, "eq": equal}
    tests |= {"gt": lambda a, b: less(b, a), "ge": lambda a, b: at_most(b, a)}
    for name, test in tests.items():
        yield f"__aeabi_{kind[0]}cmp{name}", forms(test)
    order = forms(lambda a, b: choose(less(a, b), -1, less(b, a)))
    yield " ".join(f"__{name}{mode}2" for name in ("cmp", "lt", "le", "gt", "ge")), order
    yield "fpcmp" if kind == "float" else "dpcmp", order
    yield f"__eq{mode}2 __ne{mode}2", [*order, *forms(lambda a, b: negate(equal(a, b)))]


def _conversions(kind: Kind, integer: Kind, is_signed: bool) -> _Named:
    format, mode, whole, eabi = _FORMATS[kind], _MODES[kind], _MODES[integer], _EABI[integer, is_signed]
    bits = 8 * width(integer)
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)
    least, limit = ieee.from_int(format, low), ieee.from_int(format, high + 1)
    from_names = f"__float{'' if is_signed else 'un'}{whole}{mode} __aeabi_{eabi}2{kind[0]}"
    to_names = f"__fix{'' if is_signed else 'uns'}{mode}{whole} __aeabi_{kind[0]}2{eabi}z"
    if integer == "int" and is_signed:
        from_names += " sitofp" if kind == "float" else " litodp"
        to_names += " fptosi" if kind == "float" else " dptoli"

    def from_integer(number: Number) -> Number:
        return ieee.from_int(format, _as_integer(integer, is_signed, number))

    def fits(a: Number) -> Number:
        return ieee.less_equal(format, least, a) & ieee.less(format, a, limit)

    yield from_names, _on_floats(f"conversion to {kind}", (integer,), kind, from_integer)
    title = f"conversion from {kind}"
    yield to_names, _on_floats(title, (kind,), integer, lambda a: ieee.to_int(format, a, low, high), fits)


def _all() -> _Named:
    integers: tuple[Kind, ...] = ("int", "long")
    for integer in integers:
        for is_signed in (True, False):
            yield from _divisions(integer, is_signed)
            for kind in _FORMATS:
                yield from _conversions(kind, integer, is_signed)
    for kind in _FORMATS:
        yield from _arithmetic(kind)
        yield from _comparisons(kind)
    widen, narrow = partial(ieee.convert, ieee.SINGLE, ieee.DOUBLE), partial(ieee.convert, ieee.DOUBLE, ieee.SINGLE)
    yield "__extendsfdf2 __aeabi_f2d fptodp", _on_floats("conversion to double", ("float",), "double", widen)
    yield "__truncdfsf2 __aeabi_d2f dptofp", _on_floats("conversion to float", ("double",), "float", narrow)


BY_NAME = {name: operations for names, operations in _all() for name in names.split()}
"""The operations that a routine of each name may be, the likeliest first."""
NAMES = tuple(BY_NAME)

UNNAMED = [
    operation
    for is_signed in (True, False)
    for _, operations in _divisions("int", is_signed)
    for operation in operations
]
"""What a `Library` routine is tried as, whatever its name."""
