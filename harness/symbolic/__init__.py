"""Symbolic numbers: each is a value in the present world together with a formula, its *term*, for all worlds.

Plain Python arithmetic works on them. Nothing makes one plain without recording a decision on the current `Path`.
Importing this package loads no solver: that is in `symbolic.solver`.
"""

from . import arithmetic, ieee, ps2, terms
from .conversions import as_float, as_int
from .description import describe
from .double import Real, SymbolicFloat, choose_float, float_bits, float_from_bits, is_symbolic, square_root
from .evaluation import Evaluation, evaluate
from .integer import Number, Symbolic, decide, number, pin, term_of, value_of
from .operations import (
    MOST_ENTRIES,
    all_of,
    any_of,
    bit_count,
    bit_length,
    bounds,
    choose,
    div,
    isqrt,
    join_bytes,
    maximum,
    minimum,
    negate,
    overflows,
    possible_values,
    rem,
    same,
    select,
    shift_left,
    shift_right,
    signed,
    split_bytes,
    truth,
    variable,
    wrap,
)
from .path import Decision, Path, current_path, flaw, summary
from .term import Term, forget_terms, variables
from .terms import substitute

__all__ = [
    "MOST_ENTRIES",
    "Decision",
    "Evaluation",
    "Number",
    "Path",
    "Real",
    "Symbolic",
    "SymbolicFloat",
    "Term",
    "all_of",
    "any_of",
    "arithmetic",
    "as_float",
    "as_int",
    "bit_count",
    "bit_length",
    "bounds",
    "choose",
    "choose_float",
    "current_path",
    "decide",
    "describe",
    "div",
    "evaluate",
    "flaw",
    "float_bits",
    "float_from_bits",
    "forget_terms",
    "ieee",
    "is_symbolic",
    "isqrt",
    "join_bytes",
    "maximum",
    "minimum",
    "negate",
    "number",
    "overflows",
    "pin",
    "possible_values",
    "ps2",
    "rem",
    "same",
    "select",
    "shift_left",
    "shift_right",
    "signed",
    "split_bytes",
    "square_root",
    "substitute",
    "summary",
    "term_of",
    "terms",
    "truth",
    "value_of",
    "variable",
    "variables",
    "wrap",
]
