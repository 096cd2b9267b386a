"""What the specimens show of a Python port, in the form that the makers of edits need."""

from __future__ import annotations

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from types import ModuleType
from typing import Any

from ... import numbers
from ...world.scalars import as_number
from ..explain.causes import value_pairs
from .probes import Site
from .python_sample import PythonSample
from .source import Edit, SourceFile
from .specimens import Specimen
from .trails import Value, is_number, words_of

_MOST_VALUES = 12
_ATOMS = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.Constant | ast.List | ast.Set | ast.ListComp
_BINDING_STRENGTH: dict[type, int] = {
    **{ast.Or: 1, ast.And: 2, ast.Not: 3, ast.Compare: 4, ast.BitOr: 5, ast.BitXor: 6, ast.BitAnd: 7},
    **{ast.LShift: 8, ast.RShift: 8, ast.Add: 9, ast.Sub: 9, ast.Mult: 10, ast.Div: 10, ast.FloorDiv: 10, ast.Mod: 10},
    **{ast.USub: 11, ast.UAdd: 11, ast.Invert: 11, ast.Pow: 12},
}
NEGATION, COMPARISON, MASK, SHIFT, SUM, PRODUCT, SIGN, ATOM = 3, 4, 7, 8, 9, 10, 11, 13
"""How tightly some kinds of expression bind. One that binds less tightly than its surroundings needs brackets."""


def strength(node: ast.AST) -> int:
    """Say how tightly an expression or an operator binds."""
    if isinstance(node, _ATOMS):
        return ATOM
    return _BINDING_STRENGTH.get(type(getattr(node, "op", node)), 0)


def operand(file: SourceFile, node: ast.expr, least: int) -> str:
    """Return the text of an expression, in brackets unless it binds at least so tightly."""
    text = file.quote(node)
    if strength(node) < least or ("\n" in text and not isinstance(node, _ATOMS)):
        return f"({text})"
    return text


def replacement(site: Site, new: str, binds: int, likelihood: float, needs: str = "") -> Edit:
    """Make the edit that puts an expression in the place of another. `binds` is the strength of the new one."""
    start, end = site.file.span(site.node)
    around = site.parent.node if site.parent else None
    least = 0
    if isinstance(around, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare):
        least = strength(around) + (site.field == "right")
    elif isinstance(around, ast.Attribute | ast.Subscript) and site.field == "value":
        least = ATOM
    text = site.file.text
    if text[start - 1 : start] == "(" and text[end : end + 1] == ")" and least:
        if binds >= least > strength(site.node):  # The brackets were for the old expression alone.
            start, end = start - 1, end + 1
    elif binds < least:
        new = f"({new})"
    return Edit(site.piece, start, end, new, likelihood, site.node.lineno, needs=needs)


def words_in(name: str) -> set[str]:
    """Return the words that a name is made of."""
    return set(re.findall(r"[a-z]+|\d+", name.lower()))


class Facts:
    """Answers questions about the port's sites, mostly from what they gave in the failing worlds."""

    def __init__(self, sample: PythonSample, failing: list[Specimen]) -> None:
        self.sites = sample.sites
        self.modules = sample.code.modules
        self.failing = failing
        self.latest = sample.probes.latest
        """An object that each site has given, by the site's number."""
        self._values: dict[int, dict[Value, None]] = {}
        for specimen in failing:
            counts: Counter[int] = Counter()
            for place, value in dict.fromkeys(reversed(specimen.trail.last.notes)):
                counts[place] += 1
                if counts[place] <= _MOST_VALUES:
                    self._values.setdefault(place, {})[value] = None
        self.variables = cache(self._variables)
        self.literals = cache(self._literals)

    def numbers_at(self, site: Site) -> list[Any]:
        """Return numbers that a site gave in the failing frames, those nearest to the first divergence first."""
        return [value for value in self._values.get(site.number, ()) if is_number(value)]

    def integers_at(self, site: Site) -> list[int]:
        """Return the integers among those."""
        return [value for value in self.numbers_at(site) if isinstance(value, int)]

    def object_at(self, node: ast.AST) -> Any:
        """Return an object that an expression has given, or None."""
        site = self.sites.of_node.get(node)
        if site and isinstance(node, ast.Name) and (site.function is None or site.is_in_a_pattern):
            return site.file.namespace.get(node.id)
        return self.latest.get(site.number) if site else None

    @cached_property
    def seen(self) -> set[Value]:
        """Every value that the port had in the first failing frame."""
        return {value for _, value in self.failing[0].trail.last.notes}

    @cached_property
    def differing(self) -> list[tuple[Any, Any]]:
        """The first few numbers that differ in the failing worlds, as the original and as the port has each."""
        pairs = []
        for specimen in self.failing:
            assert specimen.divergence
            numbers = [(as_number(a), as_number(b)) for a, b in value_pairs(specimen.divergence) if a != b]
            pairs += [pair for pair in numbers[:2] if pair[0] is not None]
        return list(dict.fromkeys(pairs))

    @cached_property
    def masks(self) -> list[int]:
        """Masks of low bits that keep each of the original's differing numbers whole, the narrowest first."""
        pairs = [pair for pair in self.differing if isinstance(pair[0], int) and isinstance(pair[1], int)]
        masks = [(1 << bits) - 1 for bits in range(1, 33)]
        return [mask for mask in masks if pairs and all(ours & mask == ours for ours, _ in pairs)][:3]

    @property
    def port_raises(self) -> bool:
        """Whether the port fails by raising, in which case a value may be of quite the wrong type."""
        stop = self.failing[0].port.stop
        return stop is not None and not stop.slow

    @cached_property
    def texts_of_the_original(self) -> list[str]:
        """The strings that the original passes or stores where the port has others."""
        divergence = self.failing[0].divergence
        assert divergence
        ours = [a for a, b in value_pairs(divergence) if a != b and isinstance(a, str)]
        return [text[1:-1] for text in ours if text.startswith("'")]

    @cached_property
    def constants_of_the_original(self) -> set[int]:
        """The words that the original has in each failing frame."""
        traced = [each.trail.original for each in self.failing if each.trail.original]
        return set.intersection(*(set(each.users) for each in traced)) if traced else set()

    @cached_property
    def lacking(self) -> set[int]:
        """The words that the original has in the first failing frame, and that the port has not."""
        original = self.failing[0].trail.original
        return set(original.users if original else ()) - {word for value in self.seen for word in words_of(value)}

    def _variables(self, function: ast.AST) -> dict[str, Any]:
        """Return the parameters and the variables of a function, each with an object that it has held, or None."""
        found: dict[str, Any] = {}
        for node in ast.walk(function):
            if isinstance(node, ast.arg):
                found.setdefault(node.arg)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                found.setdefault(node.id)
        for node in ast.walk(function):
            if isinstance(node, ast.Name) and node.id in found and found[node.id] is None:
                found[node.id] = self.object_at(node)
        return found

    def _literals(self, file: SourceFile) -> list[Any]:
        """List the constants that a file spells out, without its docstrings."""
        docstrings = {node.value for node in ast.walk(file.tree) if isinstance(node, ast.Expr)}
        nodes = (node for node in ast.walk(file.tree) if isinstance(node, ast.Constant) and node not in docstrings)
        return [value for _, value in dict.fromkeys((type(node.value), node.value) for node in nodes)]

    def is_unused(self, site: Site, name: str) -> bool:
        """Say whether nothing reads a name, which is what mistaking another for it often leaves behind."""
        if site.function and name in self.variables(site.function):
            nodes = (node for node in ast.walk(site.function) if isinstance(node, ast.Name))
            return not any(node.id == name and isinstance(node.ctx, ast.Load) for node in nodes)
        return not site.file.mentions[name]

    def undefined(self, site: Site) -> list[str]:
        """List the names that a site's piece reads, and that nothing defines."""
        known = self.variables(site.piece.node).keys() | site.file.namespace.keys() | vars(builtins).keys()
        return sorted({node.id for node in ast.walk(site.piece.node) if isinstance(node, ast.Name)} - known)

    def globals_of(self, file: SourceFile) -> Iterator[tuple[str, Any]]:
        """Yield the names that a file's own code defines or imports, with their values."""
        for name, value in file.namespace.items():
            if not (name.startswith("__") or name in ("print", "breakpoint", "range") or isinstance(value, ModuleType)):
                yield name, value

    def of_numbers(self, site: Site, name: str) -> tuple[str, str] | None:
        """Say how to spell a function of `harness.numbers` at a site, and what to import for that, if it can be had."""
        namespace, function = site.file.namespace, getattr(numbers, name)
        if site.function and name in self.variables(site.function):
            return None
        if name not in namespace:
            return name, name
        if namespace[name] is function:
            return name, ""
        # A case's file has the types of these names, and may have the functions under the name of their module.
        return next(((f"{key}.{name}", "") for key, value in namespace.items() if value is numbers), None)

    def readers(self, site: Site) -> Iterable[Site]:
        """Return the sites in functions that read the name which a site at import helps to define."""
        statement = site.statement.node
        targets = getattr(statement, "targets", [getattr(statement, "target", None)])
        if isinstance(targets[0], ast.Tuple) and isinstance(statement.value, ast.Tuple):
            pairs = zip(targets[0].elts, statement.value.elts, strict=False)
            targets = [target for target, value in pairs if site.node in ast.walk(value)] or targets
        names = [node.id for target in targets if target for node in ast.walk(target) if isinstance(node, ast.Name)]
        return [reader for name in names for reader in self._readers.get(name, ())]

    @cached_property
    def _readers(self) -> dict[str, list[Site]]:
        found: dict[str, list[Site]] = {}
        for site in self.sites.all:
            name = self.modules.resolve(site.file, site.node)
            if name and isinstance(site.node.ctx, ast.Load):
                found.setdefault(name[1], []).append(site)
        return found
