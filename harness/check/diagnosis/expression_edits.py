"""Proposes changes to an expression of the port, each of which would undo a slip that porters make."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations, pairwise
from types import FunctionType, ModuleType
from typing import Any

from ... import numbers
from .facts import (
    ATOM,
    COMPARISON,
    MASK,
    NEGATION,
    PRODUCT,
    SHIFT,
    SIGN,
    SUM,
    Facts,
    operand,
    replacement,
    strength,
    words_in,
)
from .number_edits import compared_with, from_the_original, literal_at, number_edits
from .probes import Site
from .source import Edit

_OTHER_OPERATORS = {
    "<": {"<=": 1.0, ">": 0.7, ">=": 0.7, "==": 0.3, "!=": 0.3},
    "<=": {"<": 1.0, ">": 0.7, ">=": 0.7, "==": 0.35, "!=": 0.2},
    ">": {">=": 1.0, "<": 0.7, "<=": 0.7, "==": 0.3, "!=": 0.3},
    ">=": {">": 1.0, "<": 0.7, "<=": 0.7, "==": 0.35, "!=": 0.2},
    "==": {"!=": 1.0, "<=": 0.5, ">=": 0.5, "<": 0.25, ">": 0.25},
    "!=": {"==": 1.0, "<": 0.5, ">": 0.5, "<=": 0.25, ">=": 0.25},
    "in": {"not in": 1.0},
    "not in": {"in": 1.0},
    "is": {"is not": 1.0},
    "is not": {"is": 1.0},
    "and": {"or": 1.0, "&": 0.1},
    "or": {"and": 1.0, "|": 0.1},
    "+": {"-": 1.0, "*": 0.5, "|": 0.25, "^": 0.15},
    "-": {"+": 1.0, "*": 0.15, "//": 0.1},
    "*": {"+": 0.5, "//": 0.6, "/": 0.3, "-": 0.15, "<<": 0.2, "**": 0.1, "%": 0.15},
    "/": {"*": 0.7, "//": 0.8},
    "//": {"%": 0.6, "*": 0.7, "/": 0.3, ">>": 0.2, "-": 0.1},
    "%": {"//": 0.7, "&": 0.4, "*": 0.15},
    "<<": {">>": 1.0, "*": 0.2},
    ">>": {"<<": 1.0, "//": 0.2},
    "&": {"|": 1.0, "^": 0.4, "%": 0.3, "& ~": 0.3, "and": 0.1, "==": 0.15},
    "|": {"&": 1.0, "^": 0.7, "+": 0.25, "& ~": 0.2},
    "^": {"|": 0.9, "&": 0.6, "+": 0.3},
    "**": {"*": 0.5},
}
"""For each operator, those that it is mistaken for, and how readily."""
_OPERATOR = re.compile(r"(?:[\s()\\]|#.*\n)*(not\s+in|is\s+not|in|is|and|or|[<>=!]=|[<>*/]{1,2}|[-+%&|^])")
_WRAPS = ("s32", "u32", "u16", "s16", "u8", "s8", "s64", "u64")
_CONFUSED_FUNCTIONS = [("min", "max"), ("any", "all"), ("int", "round", "abs"), ("sum", "len", "max"), ("div", "rem")]
_CONFUSED_METHODS = [("append", "remove", "extend"), ("add", "discard"), ("startswith", "endswith")]
_MOST_NAMES = 40
_USUAL_OPERANDS = (3, 4, 5, 8, 10, 12, 16, 100, 256)


def expression_edits(site: Site, facts: Facts) -> Iterator[Edit]:
    """Yield the edits of one expression. They leave alone what is inside it, which has sites of its own."""
    yield from number_edits(site, facts)
    if literal_at(site) is not None or (site.parent and literal_at(site.parent) is not None):
        return
    maker = _MAKERS.get(type(site.node))
    if maker:
        yield from maker(site, facts)
    if site.is_watched and site.is_condition:
        yield from _other_conditions(site, facts)
    if site.is_watched and not isinstance(site.node, ast.Constant):
        yield from _adjustments(site, facts)


def operator_edits(site: Site, after: ast.AST, suffix: str = "") -> Iterator[Edit]:
    """Yield the edits of the operator that follows a node. `suffix` is what the operator has after its symbol."""
    file = site.file
    found = _OPERATOR.match(file.text, file.span(after)[1])
    if found is None:
        return
    start, end = found.span(1)
    for other, likelihood in _OTHER_OPERATORS.get(" ".join(found[1].split()), {}).items():
        new = other.replace(" ~", suffix + " ~") if " ~" in other else other + suffix
        is_joined = new.endswith("~") and file.text[end + len(suffix)] == " "
        yield Edit(site.piece, start, end + len(suffix) + is_joined, new, likelihood, file.line_at(start))
        if isinstance(site.node, ast.BinOp | ast.BoolOp) and site.parent and strength(site.parent.node) < ATOM:
            # The other operator may bind less tightly, and have stood in brackets.
            first, last = file.span(site.node)
            whole = f"({file.text[first:start]}{new}{file.text[end:last]})"
            if isinstance(site.parent.node, ast.BinOp | ast.BoolOp) and file.text[first - 1] != "(":
                yield Edit(site.piece, first, last, whole, likelihood / 8, file.line_at(start))


def swapped(site: Site, first: ast.AST, second: ast.AST, likelihood: float) -> Edit:
    """Make the edit in which two parts of a site change places."""
    text = site.file.text
    (start, first_end), (second_start, end) = site.file.span(first), site.file.span(second)
    new = text[second_start:end] + text[first_end:second_start] + text[start:first_end]
    return Edit(site.piece, start, end, new, likelihood, site.file.line_at(start))


def _by_part(site: Site, part: ast.expr, likelihood: float) -> Edit:
    """Make the edit that keeps only one part of an expression."""
    return replacement(site, operand(site.file, part, 1), max(strength(part), 1), likelihood)


def _call_of_numbers(site: Site, facts: Facts, name: str, arguments: str, likelihood: float) -> Iterator[Edit]:
    if found := facts.of_numbers(site, name):
        spelling, needs = found
        yield replacement(site, f"{spelling}({arguments})", ATOM, likelihood * (0.8 if needs else 1), needs)


# Operators.


def _of_arithmetic(site: Site, facts: Facts) -> Iterator[Edit]:
    node, file = site.node, site.file
    yield from operator_edits(site, node.left)
    yield _by_part(site, node.left, 0.3)
    yield _by_part(site, node.right, 0.2)
    binds = strength(node)
    symbol = ast.unparse(ast.BinOp(ast.Name("a"), node.op, ast.Name("b")))[2:-2]
    exchanged = f"{operand(file, node.right, binds)} {symbol} {operand(file, node.left, binds + 1)}"
    commutes = facts.integers_at(site) and isinstance(node.op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr | ast.BitXor)
    if not commutes:
        yield replacement(site, exchanged, binds, 0.45)
    left, right = file.quote(node.left), file.quote(node.right)
    if isinstance(node.op, ast.FloorDiv | ast.Mod | ast.Div):
        yield from _call_of_numbers(site, facts, "rem" if symbol == "%" else "div", f"{left}, {right}", 0.9)
    shift = getattr(node.right, "value", None)
    if isinstance(node.op, ast.RShift) and type(shift) is int and shift < 32:
        yield from _call_of_numbers(site, facts, "div", f"{left}, {1 << shift}", 0.7)
    yield from _regrouped(site, symbol)


def _regrouped(site: Site, symbol: str) -> Iterator[Edit]:
    """Yield the same operands and operators with other brackets, or with two steps in the other order."""
    node, file = site.node, site.file
    for inner in (node.left, node.right):
        if not isinstance(inner, ast.BinOp):
            continue
        ours, theirs = type(node.op)(), type(inner.op)()
        if inner is node.left:
            a, b, c = inner.left, inner.right, node.right
            trees = [ast.BinOp(a, theirs, ast.BinOp(b, ours, c)), ast.BinOp(ast.BinOp(a, ours, c), theirs, b)]
            trees.append(ast.BinOp(ast.BinOp(a, ours, b), theirs, c))
        else:
            a, b, c = node.left, inner.left, inner.right
            trees = [ast.BinOp(ast.BinOp(a, ours, b), theirs, c)]
        for tree in trees:
            yield replacement(site, _spelt(tree, {each: file.quote(each) for each in (a, b, c)}), strength(tree), 0.3)


def _spelt(node: ast.expr, texts: dict[ast.expr, str], least: int = 0) -> str:
    """Write new arithmetic on old operands, which keep their spelling."""
    text = texts.get(node)
    if text is None:
        assert isinstance(node, ast.BinOp)
        symbol = ast.unparse(ast.BinOp(ast.Name("a"), node.op, ast.Name("b")))[1:-1]
        text = _spelt(node.left, texts, strength(node)) + symbol + _spelt(node.right, texts, strength(node) + 1)
    return f"({text})" if strength(node) < least else text


def _of_comparison(site: Site, facts: Facts) -> Iterator[Edit]:
    node = site.node
    for before in [node.left, *node.comparators[:-1]]:
        yield from operator_edits(site, before)
    if site.is_condition and len(node.ops) == 1:
        yield _by_part(site, node.left, 0.15)


def _of_logic(site: Site, facts: Facts) -> Iterator[Edit]:
    values, file = site.node.values, site.file
    word = " and " if isinstance(site.node.op, ast.And) else " or "
    texts = [operand(file, each, strength(site.node) + 1) for each in values]
    for index, value in enumerate(values):
        rest = texts[:index] + texts[index + 1 :]
        yield replacement(site, word.join(rest), strength(site.node), 0.3)
        if index + 1 < len(values):
            yield from operator_edits(site, value)
            order = [*texts[:index], texts[index + 1], texts[index], *texts[index + 2 :]]
            yield replacement(site, word.join(order), strength(site.node), 0.25)
    if len(values) > 2:
        yield replacement(site, (" or " if word == " and " else " and ").join(texts), 1, 0.7)


def _of_sign(site: Site, facts: Facts) -> Iterator[Edit]:
    yield _by_part(site, site.node.operand, 0.9)
    if isinstance(site.node.op, ast.USub | ast.Invert):
        other = "~" if isinstance(site.node.op, ast.USub) else "-"
        yield replacement(site, other + site.text[1:], SIGN, 0.3)


def _of_choice(site: Site, facts: Facts) -> Iterator[Edit]:
    yield swapped(site, site.node.body, site.node.orelse, 0.4)
    yield _by_part(site, site.node.body, 0.2)
    yield _by_part(site, site.node.orelse, 0.2)


def _other_conditions(site: Site, facts: Facts) -> Iterator[Edit]:
    node = site.node
    is_negated = site.parent is not None and isinstance(site.parent.node, ast.UnaryOp)
    if not isinstance(node, ast.UnaryOp) and not is_negated:
        likelihood = 0.1 if isinstance(node, ast.Compare) else 0.8
        yield replacement(site, f"not {operand(site.file, node, NEGATION)}", NEGATION, likelihood)
    if facts.integers_at(site):
        for test in ("> 0", "== 1", "< 0", "> 1"):
            yield replacement(site, f"{operand(site.file, node, COMPARISON + 1)} {test}", COMPARISON, 0.15)


# Values.


def _adjustments(site: Site, facts: Facts) -> Iterator[Edit]:
    """Yield what the port may have left out around a number: a wrap, a bound, a sign or a step of one."""
    values = facts.numbers_at(site)
    if not values or (
        site.field == "value" and isinstance(site.statement.node, ast.Expr) and site.parent is site.statement
    ):
        return
    # What is left out is mostly around a whole value, such as one that is stored or passed.
    is_whole = not (site.parent and isinstance(site.parent.node, ast.BinOp | ast.UnaryOp))
    scale = (1 if is_whole else 0.6) * (0.1 if site.text.isupper() else 1)
    if isinstance(site.node, ast.Call | ast.Name) and is_whole and _is_made_elsewhere(site, facts):
        scale *= 0.45
    summand, text = operand(site.file, site.node, SUM), site.text
    yield replacement(site, f"{summand} + 1", SUM, 0.2 * scale)
    yield replacement(site, f"{summand} - 1", SUM, 0.2 * scale)
    yield replacement(site, f"-{operand(site.file, site.node, SIGN)}", SIGN, 0.15 * scale)
    yield from _lost_operands(site, facts, scale)
    if min(values) < 0:
        yield replacement(site, f"abs({text})", ATOM, 0.3 * scale)
        yield replacement(site, f"max({text}, 0)", ATOM, 0.25 * scale)
    for bound in dict.fromkeys(ours for ours, _ in facts.differing[:2] if isinstance(ours, int)):
        for name, cuts in (("min", max(values) > bound), ("max", min(values) < bound)):
            if cuts:
                yield replacement(site, f"{name}({text}, {bound})", ATOM, 0.12 * scale)
    integers = facts.integers_at(site)
    if site.parent and isinstance(site.parent.node, ast.BinOp) and isinstance(site.parent.node.op, ast.BitAnd):
        yield replacement(site, f"~{operand(site.file, site.node, SIGN)}", SIGN, 0.3)
    for mask in facts.masks if any(theirs in integers for _, theirs in facts.differing) else ():
        yield replacement(site, f"{operand(site.file, site.node, MASK)} & 0x{mask:X}", MASK, 0.35 * scale)
    for wrap in _WRAPS:
        if any(getattr(numbers, wrap)(value) != value for value in integers):
            yield from _call_of_numbers(site, facts, wrap, text, 0.4 * scale)


def _lost_operands(site: Site, facts: Facts, scale: float) -> Iterator[Edit]:
    """Yield a step of arithmetic that may have been left out. These are many, so each is unlikely."""
    variables = facts.variables(site.piece.node)
    names = [name for name, held in variables.items() if held is None and facts.is_unused(site, name)]
    gaps = [abs(ours - theirs) for ours, theirs in facts.differing[:1] if isinstance(theirs, int)]
    operands = {**dict.fromkeys(map(str, _USUAL_OPERANDS), 0.008), **dict.fromkeys(map(str, gaps), 0.03), "2": 0.04}
    operands |= {name: 0.012 for name, held in variables.items() if type(held) is int} | dict.fromkeys(names, 0.15)
    constants = [name for name, held in facts.globals_of(site.file) if name.isupper() and type(held) is int]
    for name in constants[:_MOST_NAMES] if site.is_condition else ():
        yield replacement(site, f"{operand(site.file, site.node, MASK)} & {name}", MASK, 0.05)
    for symbol, binds in (("+", SUM), ("-", SUM), ("*", PRODUCT), ("//", PRODUCT), (">>", SHIFT), ("<<", SHIFT)):
        left = operand(site.file, site.node, binds)
        for right, likelihood in operands.items():
            yield replacement(site, f"{left} {symbol} {right}", binds, likelihood * scale)


def _is_made_elsewhere(site: Site, facts: Facts) -> bool:
    """Say whether a site only hands on what another line has made. That line is the likelier place for a slip."""
    if isinstance(site.node, ast.Name):
        return site.node.id in facts.variables(site.piece.node)
    return facts.modules.resolve(site.file, site.node.func) in facts.modules.definitions


def _of_constant(site: Site, facts: Facts) -> Iterator[Edit]:
    value = site.node.value
    if isinstance(value, bool):
        yield replacement(site, str(not value), ATOM, 1)
    elif isinstance(value, str | bytes) and not (site.parent and isinstance(site.parent.node, ast.Expr)):
        others = [each for each in facts.literals(site.file) if type(each) is type(value) and each != value]
        if isinstance(value, str):
            others += facts.texts_of_the_original
        for other in sorted(others, key=lambda each: -_likeness(str(value), str(each)))[:_MOST_NAMES]:
            spelling = re.sub(r"^(b?)'([^\"]*)'$", r'\1"\2"', repr(other))
            yield replacement(site, spelling, ATOM, 0.5 * _likeness(str(value), str(other)))


def _of_items(site: Site, facts: Facts) -> Iterator[Edit]:
    """Yield the edits of a list, a tuple or a set: items in another order, one fewer, or one more."""
    items, file = site.node.elts, site.file
    scale = min(1, 4 / max(1, len(items)))
    for first, second in pairwise(items):
        if not isinstance(site.node, ast.Set) and file.quote(first) != file.quote(second):
            yield swapped(site, first, second, 0.4 * scale**0.5)
        start, end = file.span(first)[0], file.span(second)[0]
        yield Edit(site.piece, start, end, "", 0.15 * scale, first.lineno)
    if len(items) > 1:
        yield Edit(site.piece, file.span(items[-2])[1], file.span(items[-1])[1], "", 0.15, items[-1].lineno)
    if items and isinstance(site.node.__dict__.get("ctx", ast.Load()), ast.Load):
        end = file.span(items[-1])[1]
        unused = [name for name, value in facts.globals_of(file) if name.isupper() and not file.mentions[name]]
        for value in [*compared_with(site, facts)[:6], *unused[:6]]:
            yield Edit(site.piece, end, end, f", {value}", 0.3, items[-1].lineno)


def _of_slice(site: Site, facts: Facts) -> Iterator[Edit]:
    node = site.node
    if node.step is None and (node.lower is None) != (node.upper is None):
        bound = site.file.quote(node.lower or node.upper)
        start, end = site.file.span(node)
        yield Edit(site.piece, start, end, f":{bound}" if node.lower else f"{bound}:", 0.3, node.lineno)


def _of_subscript(site: Site, facts: Facts) -> Iterator[Edit]:
    node = site.node
    if isinstance(node.slice, ast.Slice):
        yield _by_part(site, node.value, 0.3)
    elif isinstance(node.value, ast.Subscript):
        yield swapped(site, node.value.slice, node.slice, 0.5)


# Calls and names.


def _of_call(site: Site, facts: Facts) -> Iterator[Edit]:
    node, file = site.node, site.file
    arguments = node.args
    name = getattr(node.func, "id", getattr(node.func, "attr", ""))
    if name not in ("min", "max"):
        for first, second in combinations(arguments[:6], 2):
            yield swapped(site, first, second, 0.5)
    for first, second in pairwise(each.value for each in node.keywords):
        yield swapped(site, first, second, 0.3)
    for argument in arguments if len(arguments) == 1 or name in ("min", "max") else ():
        if not isinstance(argument, ast.GeneratorExp | ast.Starred):
            yield _by_part(site, argument, 0.5 if name in (*_WRAPS, "abs") else 0.2)
    if isinstance(node.func, ast.Attribute) and type(facts.object_at(node.func.value)) is type(facts.object_at(node)):
        yield _by_part(site, node.func.value, 0.15)
    if name in ("div", "rem") and len(arguments) == 2:
        left, right = operand(file, arguments[0], PRODUCT), operand(file, arguments[1], PRODUCT + 1)
        yield replacement(site, f"{left} {'//' if name == 'div' else '%'} {right}", PRODUCT, 0.8)
        divisor = getattr(arguments[1], "value", None)
        if name == "div" and type(divisor) is int and divisor > 1 and divisor.bit_count() == 1:
            yield replacement(site, f"{operand(file, arguments[0], SHIFT)} >> {divisor.bit_length() - 1}", SHIFT, 0.6)
    if name == "range" and len(arguments) == 1:
        yield replacement(site, f"range(1, {file.quote(arguments[0])})", ATOM, 0.25)
    if name == "range" and len(arguments) == 2:
        yield replacement(site, f"range({file.quote(arguments[1])})", ATOM, 0.3)


def _likeness(a: str, b: str) -> float:
    """Say from 0.3 to 1 how easily one name is taken for another."""
    return 0.3 + 0.45 * SequenceMatcher(None, a, b).quick_ratio() + 0.25 * bool(words_in(a) & words_in(b))


def _is_alike(a: Any, b: Any) -> bool:
    """Say whether one value could stand where another does."""
    if callable(a) or callable(b):
        if isinstance(a, FunctionType) and isinstance(b, FunctionType):
            return a.__code__.co_argcount == b.__code__.co_argcount
        return type(a) is type(b)
    return type(a) is type(b) or (isinstance(a, int | float) and isinstance(b, int | float))


def _renamings(site: Site, span: tuple[int, int], others: dict[str, float]) -> Iterator[Edit]:
    """Yield the edits that put other names in a place. Together they weigh about the same, however many they are."""
    old = site.file.text[span[0] : span[1]]
    weights = {name: weight * _likeness(old, name) for name, weight in others.items() if name != old}
    scale = min(0.8, 2 / (1 + len(weights)) ** 0.6)
    for name in sorted(weights, key=lambda name: -weights[name])[:_MOST_NAMES]:
        yield Edit(site.piece, *span, name, min(1.3, weights[name] * scale), site.file.line_at(span[0]))


def _confused_with(name: str, groups: list[Any]) -> list[str]:
    return [other for group in groups if name in group for other in group if other != name]


def _of_name(site: Site, facts: Facts) -> Iterator[Edit]:
    name, file = site.node.id, site.file
    span = file.span(site.node)
    variables = facts.variables(site.piece.node) if site.function else {}
    held = variables[name] if name in variables else file.namespace.get(name, getattr(builtins, name, None))
    for other in _confused_with(name, [*_CONFUSED_FUNCTIONS, _WRAPS]) if site.field == "func" else ():
        found = (other, "") if hasattr(builtins, other) else facts.of_numbers(site, other)
        is_near = other not in _WRAPS or other[0] == name[0] or other[1:] == name[1:]
        if found:
            yield Edit(site.piece, *span, found[0], 0.9 if is_near else 0.3, site.node.lineno, needs=found[1])
    if isinstance(held, type | ModuleType) or (site.field == "func" and name not in variables and name in _WRAPS):
        return
    others: dict[str, float] = {}
    for other, value in variables.items():
        is_a_callee = site.field == "func" and value is None
        fits = value is None or held is None or _is_alike(held, value) or facts.port_raises
        if is_a_callee or (site.field != "func" and fits):
            others[other] = 1 if name in variables else 0.4
    for other, value in facts.globals_of(file) if isinstance(site.node.ctx, ast.Load) else ():
        is_a_constant = facts.port_raises and other.isupper() and name.isupper()
        is_a_function = site.field == "func" and held is None and isinstance(value, FunctionType)
        if is_a_constant or is_a_function or (_is_alike(held, value) and (callable(value) or value is not held)):
            others.setdefault(other, 0.3 if name in variables else 1)
    others = {other: weight * (4 if facts.is_unused(site, other) else 1) for other, weight in others.items()}
    yield from _renamings(site, span, others)
    if isinstance(site.node.ctx, ast.Store):
        yield from (Edit(site.piece, *span, other, 1.5, site.node.lineno) for other in facts.undefined(site))
    if name.isupper() and type(held) is int and site.function:
        values = [0, 1, *(value for value, _ in from_the_original(held, facts))]
        if site.parent and isinstance(getattr(site.parent.node, "op", None), ast.BitAnd):
            yield from (replacement(site, f"0x{mask:X}", ATOM, 0.1) for mask in facts.masks)
        yield from (replacement(site, str(value), ATOM, 0.08) for value in values if value >= 0)


def _of_attribute(site: Site, facts: Facts) -> Iterator[Edit]:
    node, file = site.node, site.file
    end = file.span(node)[1]
    span = end - len(node.attr), end
    owner = facts.object_at(node.value)
    if owner is None:
        return
    if isinstance(owner, list | set | str | bytes | dict | bytearray):
        yield from _renamings(site, span, dict.fromkeys(_confused_with(node.attr, _CONFUSED_METHODS), 1))
        return
    members = getattr(owner, "_fields", None) if site.field != "func" else None
    if not members:
        members = [
            name for name in dir(owner) if name.startswith("_") == node.attr.startswith("_") and "__" not in name
        ]
    if isinstance(owner, ModuleType):
        members = [name for name in members if _is_alike(getattr(owner, node.attr, None), getattr(owner, name))]
    # A name that the port's file spells out, in a protocol or elsewhere, is one that the porter had in mind.
    uses = {name: len(re.findall(rf"\.{name}\b", file.text)) for name in members if name in file.text}
    yield from _renamings(site, span, {name: (1 if uses[name] else 2.5) if name in uses else 0.6 for name in members})


_MAKERS = {
    ast.BinOp: _of_arithmetic,
    ast.Compare: _of_comparison,
    ast.BoolOp: _of_logic,
    ast.UnaryOp: _of_sign,
    ast.IfExp: _of_choice,
    ast.Constant: _of_constant,
    ast.Tuple: _of_items,
    ast.List: _of_items,
    ast.Set: _of_items,
    ast.Slice: _of_slice,
    ast.Subscript: _of_subscript,
    ast.Call: _of_call,
    ast.Name: _of_name,
    ast.Attribute: _of_attribute,
}
