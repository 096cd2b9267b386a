"""Writes conditions in SMT-LIB, as bit-vectors.

A term is an unbounded integer, so widths are chosen here. Each term is computed in the bits that its interval needs,
or in fewer if its users look only at its low bits. Whatever is left open, such as the bits of a NaN or the result of an
opaque function, may take any value. So the script can have a model that is no real one, but it misses no real one.
"""

from collections.abc import Callable, Sequence

from .. import term as ops
from .. import terms
from ..floats.formats import FORMATS, SATURATION, Format
from ..floats.ps2_terms import OPAQUE
from ..normal.bitwise import disjoint_fields, trailing_zeros
from ..term import Term, in_order, is_call

_BITWISE = {ops.AND: "bvand", ops.OR: "bvor", ops.XOR: "bvxor"}
_FLOAT_FUNCTIONS = ("ieee", "convert", "from_int", "integral")
_ROUNDING_GATES = 60
"""About how many gates a float operation takes for each of its bits, apart from multiplying or dividing."""


def full_width(term: Term) -> int:
    """Returns the bits that hold every value of the term. They are two's complement if it can be negative."""
    if term.low >= 0:
        return max(1, term.high.bit_length())
    return _signed_width(term)


def _signed_width(term: Term) -> int:
    return max(term.high, ~term.low).bit_length() + 1


def _literal(value: int, width: int) -> str:
    return f"#b{value & ((1 << width) - 1):0{width}b}"


def _resized(text: str, width: int, wanted: int, is_signed: bool = False) -> str:
    if wanted == width:
        return text
    if wanted < width:
        return f"((_ extract {wanted - 1} 0) {text})"
    return f"((_ {'sign' if is_signed else 'zero'}_extend {wanted - width}) {text})"


def _exponent(divisor: int) -> int | None:
    """Returns which power of two the number is, if it is one."""
    return None if divisor & (divisor - 1) else divisor.bit_length() - 1


def _to_float(form: Format) -> str:
    return f"(_ to_fp {form.width - form.precision} {form.precision})"


class Script:
    """The declarations and assertions for some conditions.

    With `exact` false, the PS2's float operations are opaque.
    """

    def __init__(self, conditions: Sequence[Term], exact: bool) -> None:
        self.variables: dict[str, Term] = {}
        """The variables by their names in the script."""
        self.gates = 0
        """A rough size of the circuit that a solver will make of the script."""
        self._exact = exact
        self._lines: list[str] = []
        self._definitions: dict[Term, Term] = {}
        self._widths = dict.fromkeys(conditions, 1)
        self._names: dict[Term, str] = {}
        self._floats: dict[tuple[Term, Format], str] = {}
        self._divisions: dict[tuple[Term, int], tuple[str, str, int]] = {}
        self._functions: dict[tuple[object, ...], str] = {}

        order = in_order(conditions, parts_of=self._parts)
        for term in reversed(order):
            for part, width in zip(self._parts(term), self._demands(term), strict=True):
                self._widths[part] = max(self._widths.get(part, 1), min(width, full_width(part)))
        for term in order:
            if term.op != ops.CONSTANT:
                width = self._widths[term]
                self.gates += width
                self._names[term] = self._define(self._write(term, width), width)
        self._lines += [f"(assert (= #b1 {self._bits(condition, 1)}))" for condition in conditions]
        self.text = "\n".join(self._lines)

    def _parts(self, term: Term) -> tuple[Term, ...]:
        """Returns what the term is computed from: its operands, or else its definition."""
        if term.op != ops.CALL or term.data.define is None or (term.data.name == OPAQUE and not self._exact):
            if term.op == ops.SELECTION:
                return terms.clamp(term.operands[0], 0, len(term.operands) - 2), *term.operands[1:]
            return term.operands
        if term not in self._definitions:
            self._definitions[term] = term.data.define(*term.operands)
        return (self._definitions[term],)

    def _demands(self, term: Term) -> list[int]:
        """Returns how many low bits of each part are needed for the bits that are needed of the term."""
        width = self._widths[term]
        parts = self._parts(term)
        if term.op == ops.SUM:
            return [width - trailing_zeros(coefficient) for coefficient in term.data[1]]
        if term.op == ops.PRODUCT or term.op in _BITWISE or term in self._definitions:
            return [width] * len(parts)
        if term.op in (ops.CHOICE, ops.SELECTION):
            return [full_width(parts[0])] + [width] * (len(parts) - 1)
        places = _exponent(term.data) if term.op in (ops.QUOTIENT, ops.REMAINDER) else None
        if places is not None:
            return [width + places if term.op == ops.QUOTIENT else width]
        return [full_width(part) for part in parts]

    def _bits(self, term: Term, width: int) -> str:
        """Returns the lowest bits of a term that has been written."""
        if term.op == ops.CONSTANT:
            return _literal(term.data, width)
        written = self._widths[term]
        assert width <= written or written == full_width(term)
        return _resized(self._names[term], written, width, term.low < 0)

    def _define(self, text: str, width: int) -> str:
        name = f"t{len(self._lines)}"
        self._lines.append(f"(define-fun {name} () (_ BitVec {width}) {text})")
        return name

    def _declare(self, width: int) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(f"(declare-const {name} (_ BitVec {width}))")
        return name

    def _assert(self, text: str) -> None:
        self._lines.append(f"(assert {text})")

    def _write(self, term: Term, width: int) -> str:
        if term in self._definitions:
            return self._bits(self._definitions[term], width)
        if term.op == ops.CALL:
            return _CALL_WRITERS[term.data.name](self, term, width)
        return _WRITERS[term.op](self, term, width)

    def _variable(self, term: Term, width: int) -> str:
        full = full_width(term)
        name = self._declare(full)
        self.variables[name] = term
        at_most = "bvsle" if term.low < 0 else "bvule"
        self._assert(f"({at_most} {_literal(term.low, full)} {name})")
        self._assert(f"({at_most} {name} {_literal(term.high, full)})")
        return _resized(name, full, width)

    def _sum(self, term: Term, width: int) -> str:
        offset, coefficients = term.data
        join = "bvadd" if disjoint_fields(term) is None else "bvor"
        text = _literal(offset, width)
        for atom, coefficient in zip(term.operands, coefficients, strict=True):
            zeros = trailing_zeros(coefficient)
            if zeros >= width:
                continue
            addend = self._bits(atom, width - zeros)
            odd = abs(coefficient) >> zeros
            if ops.is_condition(atom):
                addend = f"(ite (= #b1 {self._bits(atom, 1)}) {_literal(odd, width - zeros)} (_ bv0 {width - zeros}))"
            elif odd != 1:
                addend = f"(bvmul {addend} {_literal(odd, width - zeros)})"
            if zeros:
                addend = f"(concat {addend} (_ bv0 {zeros}))"
            self.gates += 4 * min(width, full_width(atom)) * odd.bit_count()
            text = self._define(f"({join if coefficient > 0 else 'bvsub'} {text} {addend})", width)
        return text

    def _product(self, term: Term, width: int) -> str:
        shifts = [factor.operands[0] for factor in term.operands if is_call(factor, "power_of_two")]
        factors = [factor for factor in term.operands if not is_call(factor, "power_of_two")]
        text = self._bits(factors[0], width) if factors else _literal(1, width)
        for factor in factors[1:]:
            self.gates += 3 * width * min(width, full_width(factor))
            text = f"(bvmul {text} {self._bits(factor, width)})"
        for count in shifts:
            text = self._shifted_left(text, count, width)
        return text

    def _shifted_left(self, text: str, count: Term, width: int) -> str:
        wide = max(width, full_width(count))
        self.gates += 3 * wide * full_width(count)
        return _resized(f"(bvshl {_resized(text, width, wide)} {self._bits(count, wide)})", wide, width)

    def _power_of_two(self, term: Term, width: int) -> str:
        return self._shifted_left(_literal(1, width), term.operands[0], width)

    def _shift_right(self, term: Term, width: int) -> str:
        value, count = term.operands
        wide = max(width, _signed_width(value), full_width(count))
        self.gates += 3 * wide * wide.bit_length()
        return _resized(f"(bvashr {self._bits(value, wide)} {self._bits(count, wide)})", wide, width)

    def _quotient(self, term: Term, width: int) -> str:
        [dividend] = term.operands
        places = _exponent(term.data)
        if places is not None:
            return f"((_ extract {width + places - 1} {places}) {self._bits(dividend, width + places)})"
        above_least, _, wide = self._division(dividend, term.data)
        return f"(bvadd {_resized(above_least, wide, width)} {_literal(dividend.low // term.data, width)})"

    def _remainder(self, term: Term, width: int) -> str:
        [dividend] = term.operands
        if _exponent(term.data) is not None:
            return self._bits(dividend, width)
        _, left, wide = self._division(dividend, term.data)
        return _resized(left, wide, width)

    def _division(self, dividend: Term, divisor: int) -> tuple[str, str, int]:
        """Returns how far the quotient is above its least value, the remainder, and the width of both.

        They are variables that a multiplication ties to the dividend, which is far smaller than a divider.
        """
        if (dividend, divisor) not in self._divisions:
            least = dividend.low // divisor
            steps = dividend.high // divisor - least
            wide = ((steps + 1) * divisor).bit_length()
            whole, left = self._bounded(steps, wide), self._bounded(divisor - 1, wide)
            shifted = f"(bvsub {self._bits(dividend, wide)} {_literal(least * divisor, wide)})"
            self._assert(f"(= {shifted} (bvadd (bvmul {whole} {_literal(divisor, wide)}) {left}))")
            self.gates += 4 * wide * (1 + divisor.bit_count())
            self._divisions[dividend, divisor] = whole, left, wide
        return self._divisions[dividend, divisor]

    def _bounded(self, greatest: int, width: int) -> str:
        """Declares a variable from 0 to `greatest`, and returns it in this width."""
        own = max(1, greatest.bit_length())
        name = self._declare(own)
        self._assert(f"(bvule {name} {_literal(greatest, own)})")
        return _resized(name, own, width)

    def _divide(self, term: Term, width: int) -> str:
        a, b = term.operands
        is_signed = a.low < 0 or b.low < 0
        wide = max(map(_signed_width if is_signed else full_width, (a, b, term)))
        self.gates += 8 * wide * wide
        operation = f"bv{'s' if is_signed else 'u'}{'div' if term.data.name == 'divide' else 'rem'}"
        text = f"({operation} {self._bits(a, wide)} {self._bits(b, wide)})"
        if term.data.name == "divide":
            text = f"(ite (= {self._bits(b, wide)} (_ bv0 {wide})) (_ bv0 {wide}) {text})"
        return _resized(text, wide, width, is_signed)

    def _isqrt(self, term: Term, width: int) -> str:
        wide = 2 * full_width(term) + 1
        root = self._bounded(term.high, wide)
        square, value = f"(bvmul {root} {root})", self._bits(term.operands[0], wide)
        self._assert(f"(and (bvule {square} {value}) (bvule {value} (bvadd {square} (bvadd {root} {root}))))")
        self.gates += wide * wide
        return _resized(root, wide, width)

    def _bitwise(self, term: Term, width: int) -> str:
        self.gates += width * len(term.operands)
        return f"({_BITWISE[term.op]} {' '.join(self._bits(operand, width) for operand in term.operands)})"

    def _comparison(self, term: Term, width: int) -> str:
        [subject] = term.operands
        full = full_width(subject)
        test = "=" if term.op == ops.EQUALS else "bvsle" if subject.low < 0 else "bvule"
        self.gates += 2 * full
        return f"(ite ({test} {self._bits(subject, full)} {_literal(term.data, full)}) #b1 #b0)"

    def _choice(self, term: Term, width: int) -> str:
        condition, a, b = term.operands
        self.gates += 2 * width
        return f"(ite (= #b1 {self._bits(condition, 1)}) {self._bits(a, width)} {self._bits(b, width)})"

    def _selection(self, term: Term, width: int) -> str:
        """Writes a tree of choices, with one level for each bit of the index."""
        index, *entries = self._parts(term)
        level = [self._bits(entry, width) for entry in entries]
        index_width = (len(level) - 1).bit_length()
        for place in range(index_width):
            is_set = f"(= #b1 ((_ extract {place} {place}) {self._bits(index, index_width)}))"
            pairs = list(zip(level[::2], [*level[1::2], level[-1]], strict=False))
            names = {}
            for even, odd in dict.fromkeys(pairs):
                names[even, odd] = even if even == odd else self._define(f"(ite {is_set} {odd} {even})", width)
            self.gates += width * len(names)
            level = [names[pair] for pair in pairs]
        return level[0]

    def _opaque(self, term: Term, width: int) -> str:
        widths = [max(_signed_width(operand), 33) for operand in term.operands]
        key = (term.data, *widths)
        if key not in self._functions:
            self._functions[key] = name = f"f{len(self._lines)}"
            sorts = " ".join(f"(_ BitVec {each})" for each in widths)
            self._lines.append(f"(declare-fun {name} ({sorts}) (_ BitVec 32))")
        arguments = " ".join(map(self._bits, term.operands, widths))
        return _resized(f"({self._functions[key]} {arguments})", 32, width)

    def _float(self, term: Term, form: Format) -> str:
        """Returns a pattern as one of SMT-LIB's floats."""
        return self._floats.get((term, form)) or f"({_to_float(form)} {self._bits(term, form.width)})"

    def _float_result(self, term: Term, width: int) -> str:
        """Writes an operation whose result is a float. SMT-LIB has one NaN, so any pattern of a NaN will do for it."""
        form, text = self._float_operation(term)
        name = self._floats[term, form] = f"r{len(self._lines)}"
        sort = f"(_ FloatingPoint {form.width - form.precision} {form.precision})"
        self._lines.append(f"(define-fun {name} () {sort} {text})")
        pattern = self._declare(form.width)
        self._assert(f"(= {name} ({_to_float(form)} {pattern}))")
        self.gates += _ROUNDING_GATES * form.width
        return _resized(pattern, form.width, width)

    def _float_operation(self, term: Term) -> tuple[Format, str]:
        parameters, first = term.data.parameters, term.operands[0]
        if term.data.name == "convert":
            source, form = FORMATS[parameters[0]], FORMATS[parameters[1]]
            return form, f"({_to_float(form)} {parameters[2]} {self._float(first, source)})"
        if term.data.name == "from_int":
            form = FORMATS[parameters[0]]
            return form, f"({_to_float(form)} {parameters[1]} {self._bits(first, _signed_width(first) + 1)})"
        if term.data.name == "integral":
            form = FORMATS[parameters[0]]
            return form, f"(fp.roundToIntegral {parameters[1]} {self._float(first, form)})"
        name, form = parameters[0], FORMATS[parameters[1]]
        operands = [self._float(operand, form) for operand in term.operands]
        if name == "fma":
            operands.append(operands.pop(0))
        if name not in ("add", "sub"):
            self.gates += (8 if name == "mul" else 24) * form.precision**2
        return form, f"(fp.{name} {parameters[2]} {' '.join(operands)})"

    def _to_int(self, term: Term, width: int) -> str:
        form, rounding = FORMATS[term.data.parameters[0]], term.data.parameters[1]
        value = self._float(term.operands[0], form)
        wide = _signed_width(term) + 1
        text = f"((_ fp.to_sbv {wide}) {rounding} {value})"
        for test, limit in (("fp.geq", SATURATION), ("fp.leq", -SATURATION)):
            if term.low <= limit <= term.high:
                bound = f"({_to_float(form)} {_literal(form.pattern(float(limit)), form.width)})"
                text = f"(ite ({test} {value} {bound}) {_literal(limit, wide)} {text})"
        self.gates += _ROUNDING_GATES * form.width
        return _resized(f"(ite (fp.isNaN {value}) (_ bv0 {wide}) {text})", wide, width)


Writer = Callable[[Script, Term, int], str]

_WRITERS: dict[int, Writer] = {
    ops.VARIABLE: Script._variable,
    ops.SUM: Script._sum,
    ops.PRODUCT: Script._product,
    ops.QUOTIENT: Script._quotient,
    ops.REMAINDER: Script._remainder,
    **dict.fromkeys(_BITWISE, Script._bitwise),
    ops.AT_MOST: Script._comparison,
    ops.EQUALS: Script._comparison,
    ops.CHOICE: Script._choice,
    ops.SELECTION: Script._selection,
}
_CALL_WRITERS: dict[str, Writer] = {
    "divide": Script._divide,
    "left_over": Script._divide,
    "power_of_two": Script._power_of_two,
    "shift_right": Script._shift_right,
    "isqrt": Script._isqrt,
    "to_int": Script._to_int,
    OPAQUE: Script._opaque,
    **dict.fromkeys(_FLOAT_FUNCTIONS, Script._float_result),
}
