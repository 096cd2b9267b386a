"""Proposes changes to the port's statements: one fewer, one more, another order, or another block."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator, Mapping
from functools import cache
from textwrap import dedent, indent

from ..divergence import effects
from .expression_edits import operator_edits
from .facts import Facts, words_in
from .probes import Site
from .source import Edit, SourceFile, Span

_SIMPLE = ast.Assign | ast.AugAssign | ast.Expr | ast.AnnAssign
_LEAVES = ast.Return | ast.Break | ast.Continue
_FURTHEST_MOVE = 3
_MOST_ADDITIONS = 70
_LONGEST_QUOTE = 60
_MOST_ARGUMENTS = 4
_MOST_ARGUMENT_LISTS = 8
_WORTH_OF_A_MATCH = 3
"""An argument is this much likelier if it is named like its parameter or its target, or has had the right value."""


def lines_of(file: SourceFile, node: ast.stmt) -> Span:
    """Return where the whole lines of a statement are in the text."""
    return file.line_start(node.lineno), file.line_start((node.end_lineno or node.lineno) + 1)


def margin_of(file: SourceFile, node: ast.stmt) -> str:
    """Return the indentation of a statement."""
    line = file.lines[node.lineno - 1]
    return line[: len(line) - len(line.lstrip())]


def _text_at(file: SourceFile, node: ast.stmt, margin: str) -> str:
    """Return the lines of a statement with another indentation."""
    start, end = lines_of(file, node)
    return indent(dedent(file.text[start:end].rstrip("\n") + "\n"), margin)


def has_own_lines(file: SourceFile, node: ast.stmt) -> bool:
    """Say whether a statement shares no line with another, so that whole lines can be put next to it."""
    start, end = file.span(node)
    first, last = lines_of(file, node)
    is_elif = file.text.startswith("elif", start)
    return not is_elif and not file.text[first:start].strip() and file.text[end:last].strip()[:1] in ("", "#")


def quoted(text: str) -> str:
    """Quote the start of a statement in a message."""
    line = text.strip().partition("\n")[0]
    if len(line) > _LONGEST_QUOTE:
        line = line[: _LONGEST_QUOTE - len(" ...")] + " ..."
    return f"`{line}`"


def block_of(site: Site) -> list[ast.stmt]:
    """Return the statements of the block that a statement is in."""
    assert site.parent
    blocks = (getattr(node, site.field, None) for node in ast.walk(site.parent.node))
    return next(block for block in blocks if isinstance(block, list) and site.node in block)


class StatementEdits:
    """Makes the edits of statements in functions."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.additions = cache(self._missing_statements)

    def at(self, site: Site) -> Iterator[Edit]:
        """Yield the edits of one statement, and those that add a statement next to it."""
        yield from _other_keywords(site)
        if has_own_lines(site.file, site.node):
            yield from _removals(site)
            yield from _moves(site)
            yield from _other_blocks(site)
            yield from self._insertions(site)

    def _insertions(self, site: Site) -> Iterator[Edit]:
        node, file = site.node, site.file
        start, end = lines_of(file, node)
        margin, block = margin_of(file, node), block_of(site)
        additions = self.additions(site.piece.node, file)
        for text, likelihood in additions.items():
            line, quote = f"{margin}{text}\n", quoted(text)
            if isinstance(node, ast.Pass):
                yield Edit(site.piece, start, end, line, min(1.5, 8 * likelihood), node.lineno, f"`pass` to {quote}")
                continue
            # Of the places at which a statement would do, the likeliest is next to one that is like it.
            likelihood *= 1 + 0.1 * len(words_in(text) & words_in(file.lines[node.lineno - 1]))
            previous = block[block.index(node) - 1] if node is not block[0] else None
            if isinstance(previous, _SIMPLE):
                likelihood *= 1 + 0.1 * len(words_in(text) & words_in(file.quote(previous)))
            yield Edit(site.piece, start, start, line, likelihood, node.lineno, f"adding {quote} before")
            if node is block[-1] and not isinstance(node, _LEAVES):
                last = node.end_lineno or node.lineno
                line = line if file.text[:end].endswith("\n") else "\n" + line
                yield Edit(site.piece, end, end, line, likelihood * 0.99, last, f"adding {quote} after")

    def _missing_statements(self, function: ast.stmt, file: SourceFile) -> dict[str, float]:
        """Guess which statements a function may lack, and how likely each is."""
        found: dict[str, float] = {}
        guesses = [*self._stores(function, file), *self._calls(function, file), *self._steps(function, file)]
        for text, likelihood in guesses:
            found[text] = max(likelihood, found.get(text, 0))
        return dict(sorted(found.items(), key=lambda item: -item[1])[:_MOST_ADDITIONS])

    def _objects(self, function: ast.stmt, file: SourceFile) -> dict[str, object]:
        """Return the objects that a function has at hand, by the text that gives each."""
        found = dict(self._facts.variables(function))
        for node in ast.walk(function):
            if isinstance(node, ast.Attribute | ast.Subscript) and self._facts.object_at(node) is not None:
                found.setdefault(file.quote(node), self._facts.object_at(node))
        return {text: value for text, value in found.items() if "(" not in text and "\n" not in text}

    def _spellings(self, value: object, function: ast.stmt, file: SourceFile) -> Iterator[tuple[str, float]]:
        """Yield ways in which a function could have come by a value that the original has."""
        if isinstance(value, int) or value is None:
            yield str(value), 1
            yield from ((name, 1.1) for name, held in self._facts.globals_of(file) if held is value and name.isupper())
        for text, held in self._objects(function, file).items():
            if text.isidentifier() or isinstance(held, int) == isinstance(value, int):
                yield text, 0.4 if text.isidentifier() else 0.15

    def _stores(self, function: ast.stmt, file: SourceFile) -> Iterator[tuple[str, float]]:
        """Yield stores to the first fields that differ."""
        divergence = self._facts.failing[0].divergence
        assert divergence
        for path in divergence.fields[:2]:
            name, index = re.fullmatch(r"(?:.*\.)?(.*?)((?:\[\d+\])*)", path).groups()  # type: ignore[union-attr]
            value = effects(divergence.original).get(path)
            for owner, held in self._objects(function, file).items():
                # A parameter that is never read has left no note of what it holds.
                if name not in dir(held) and not (held is None and re.search(rf"\b{re.escape(owner)}\b", path)):
                    continue
                target = f"{owner}.{name}{index}"
                # If the function has such a store already, it is likelier that that one is wrong.
                scale = 0.02 if re.search(rf"{re.escape(target)} \S*= ", file.quote(function)) else 1
                yield from ((f"{target} {step}", 0.2 * scale) for step in ("+= 1", "-= 1", "= 0"))
                for text, likelihood in self._spellings(value, function, file):
                    likelihood *= scale
                    yield f"{target} = {text}", 0.3 * likelihood
                    if not text[0].isdigit():
                        yield from ((f"{target} {step} {text}", 0.15 * likelihood) for step in ("+=", "-=", "|="))

    def _calls(self, function: ast.stmt, file: SourceFile) -> Iterator[tuple[str, float]]:
        """Yield calls like the one that the original makes where the sides part."""
        divergence = self._facts.failing[0].divergence
        assert divergence
        event = divergence.events[0]
        if event is None:
            return
        objects = self._objects(function, file)
        callees = [name for name, held in objects.items() if held is None and name.isidentifier()]
        for owner, held in objects.items():
            callees += [f"{owner}.{name}" for name in dir(held) if _is_named_like(name, event.name, held)]
        arguments = self._argument_lists(event.arguments, function, file)
        for callee in callees:
            yield from ((f"{callee}({each})", 0.3 / (1 + rank / 2)) for rank, each in enumerate(arguments))

    def _argument_lists(self, arguments: Mapping[str, object], function: ast.stmt, file: SourceFile) -> list[str]:
        """Return the likeliest ways for a function to pass the original's arguments."""
        lists: dict[str, float] = {"": 1}
        # An event also lists what its pointers lead to, under names such as "unit.hp".
        for name in list(filter(str.isidentifier, arguments))[:_MOST_ARGUMENTS]:
            value = arguments[name]
            words = words_in(f"{name} {value}" if isinstance(value, str) else name)
            ways = dict(self._spellings(value, function, file))
            for text in ways:
                if words_in(text) & words or self._has_given(text, value, function):
                    ways[text] *= _WORTH_OF_A_MATCH
            longer = {f"{before}, {text}": lists[before] * ways[text] for before in lists for text in ways}
            lists = dict(sorted(longer.items(), key=lambda item: -item[1])[:_MOST_ARGUMENT_LISTS])
        return [text.removeprefix(", ") for text in lists]

    def _has_given(self, text: str, value: object, function: ast.stmt) -> bool:
        """Say whether an expression of a function has given a value in the failing worlds. Any may give 0 or 1."""
        sites = self._facts.sites.within(self._facts.sites.of_node[function])
        return value not in (0, 1) and any(
            each.text == text and value in self._facts.numbers_at(each) for each in sites
        )

    def _steps(self, function: ast.stmt, file: SourceFile) -> Iterator[tuple[str, float]]:
        """Yield steps of the function's counters, ways out of it, and the statements that its file has elsewhere."""
        variables = self._facts.variables(function)
        for name, held in variables.items():
            if type(held) is int:
                yield from ((f"{name} += 1", 0.08), (f"{name} -= 1", 0.05), (f"{name} = 0", 0.03))
                steps = ["2", *(other for other in variables if other != name and type(variables[other]) is int)]
                # A variable that the function changes elsewhere is the likelier to lack a step.
                likelihood = 0.035 if re.search(rf"\b{name} \S+= ", file.quote(function)) else 0.015
                yield from ((f"{name} {sign} {step}", likelihood) for step in steps for sign in ("+=", "-="))
        if any(isinstance(node, ast.For | ast.While) for node in ast.walk(function)):
            yield from (("break", 0.1), ("continue", 0.06))
        known = variables.keys() | file.namespace.keys() | vars(builtins).keys()
        own = set(ast.walk(function))
        for node in ast.walk(file.tree):
            if not isinstance(node, _SIMPLE | ast.Return) or node.col_offset == 0 or node.lineno != node.end_lineno:
                continue
            names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            if names <= known and (names or node in own) and not isinstance(node, ast.AnnAssign):
                yield file.quote(node), 0.07 if node in own else 0.04


def _is_named_like(name: str, event_name: str, owner: object) -> bool:
    if name.startswith("_") or isinstance(owner, int | str | list | tuple | dict | set):
        return False
    plain = event_name.lower().replace("_", "")
    return any(word in plain for word in words_in(name) if len(word) > 2) and name not in getattr(owner, "_fields", ())


def _other_keywords(site: Site) -> Iterator[Edit]:
    """Yield the edits that change one word or sign of a statement."""
    node, file = site.node, site.file
    start, _ = file.span(node)
    others = {
        "break": {"continue": 0.8, "return": 0.3},
        "continue": {"break": 0.8, "return": 0.3},
        "if": {"while": 0.3},
        "while": {"if": 0.3},
        "elif": {"if": 0.5},
    }
    word = re.match(r"\w*", file.text[start : start + 10])[0]  # type: ignore[index]
    for other, likelihood in others.get(word, {}).items():
        yield Edit(site.piece, start, start + len(word), other, likelihood, node.lineno)
    if word == "if":
        block = block_of(site)
        if node is not block[0] and isinstance(block[block.index(node) - 1], ast.If):
            yield Edit(site.piece, start, start + len(word), "elif", 0.5, node.lineno)
    if isinstance(node, ast.Return):
        yield from (Edit(site.piece, *file.span(node), other, 0.25, node.lineno) for other in ("break", "continue"))
    if isinstance(node, ast.AugAssign):
        yield from operator_edits(site, node.target, "=")
    if isinstance(node, ast.Assign | ast.AugAssign):
        target = node.target if isinstance(node, ast.AugAssign) else node.targets[-1]
        sign = re.compile(r"[^\s=]*=").search(file.text, file.span(target)[1])
        assert sign
        for other in ["="] if isinstance(node, ast.AugAssign) else ["+=", "-=", "|=", "&="]:
            yield Edit(site.piece, *sign.span(), other, 0.5 if other in ("=", "+=") else 0.25, node.lineno)


def _removals(site: Site) -> Iterator[Edit]:
    node, file = site.node, site.file
    start, end = lines_of(file, node)
    block, margin = block_of(site), margin_of(file, node)
    if isinstance(node, ast.Pass | ast.FunctionDef):
        return
    is_doubled = sum(file.quote(each) == site.text for each in block) > 1
    likelihood = 2.5 if is_doubled else 0.4 if isinstance(node, _SIMPLE | _LEAVES) else 0.25
    rest = f"{margin}pass\n" if len(block) == 1 else ""
    yield Edit(site.piece, start, end, rest, likelihood, node.lineno, f"removing {quoted(site.text)} from")
    if isinstance(node, ast.If) and not node.orelse and has_own_lines(file, node.body[0]):
        body = "".join(_text_at(file, each, margin) for each in node.body)
        yield Edit(site.piece, start, end, body, 0.15, node.lineno, f"dropping the test {quoted(site.text)} from")


def _moves(site: Site) -> Iterator[Edit]:
    """Yield the edits that move a statement past the next few, or before the last few."""
    node, file = site.node, site.file
    block = block_of(site)
    index = block.index(node)
    start, end = lines_of(file, node)
    own = _text_at(file, node, margin_of(file, node))
    for distance, other in enumerate(block[index + 1 : index + 1 + _FURTHEST_MOVE], 1):
        if not isinstance(other, _LEAVES):
            last = lines_of(file, other)[1]
            new = file.text[end:last].rstrip("\n") + "\n" + own
            words = f"moving {quoted(site.text)} below line {other.end_lineno} from"
            yield Edit(site.piece, start, last, new, 0.5 / distance**2, node.lineno, words)
    for distance, other in enumerate(reversed(block[max(0, index - _FURTHEST_MOVE) : index]), 1):
        if distance > 1:
            first = lines_of(file, other)[0]
            words = f"moving {quoted(site.text)} above line {other.lineno} from"
            yield Edit(site.piece, first, end, own + file.text[first:start], 0.5 / distance**2, node.lineno, words)


def _other_blocks(site: Site) -> Iterator[Edit]:
    """Yield the edits that put a statement into the block before it, or take the last one out of its block."""
    node, file = site.node, site.file
    block = block_of(site)
    start, end = lines_of(file, node)
    assert site.parent
    around = site.parent.node
    if node is block[-1] and len(block) > 1 and isinstance(around, ast.If | ast.For | ast.While):
        new = _text_at(file, node, margin_of(file, around))
        yield Edit(site.piece, start, end, new, 0.3, node.lineno, "taking one level of indentation from")
    previous = block[block.index(node) - 1]
    if node is not block[0] and isinstance(previous, ast.If | ast.For | ast.While):
        new = _text_at(file, node, margin_of(file, (previous.orelse or previous.body)[-1]))
        yield Edit(site.piece, start, end, new, 0.3, node.lineno, "adding one level of indentation to")
