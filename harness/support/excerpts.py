"""Cuts a long module down to the definitions that are needed, without parsing it.

Parsing a module of a thousand cases takes longer than checking one of them. So the text is only split, at each line
that starts in the first column. An *excerpt* has empty lines in place of what it leaves out, and so keeps its line
numbers. It may stand for the module only if what it leaves out would do nothing but bind names that are not needed.
"""

from __future__ import annotations

import builtins
import re
import warnings
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path
from symtable import symtable
from types import ModuleType
from typing import NamedTuple

_STRING_OR_COMMENT = "|".join(
    [
        r"#[^\n]*",
        *(rf"{quote * 3}[^\\{quote}]*(?:(?:\\.|{quote}(?!{quote * 2}))[^\\{quote}]*)*{quote * 3}" for quote in "\"'"),
        *(rf"{quote}[^\\\n{quote}]*(?:\\.[^\\\n{quote}]*)*{quote}" for quote in "\"'"),
    ]
)
_NEXT_STATEMENT = re.compile(rf"{_STRING_OR_COMMENT}|\n(?=[^\s#)\]}}])", re.DOTALL)
_NOT_CODE = re.compile(rf"(?P<formatted>\b[rR]?[fFtT][rR]?)?(?:{_STRING_OR_COMMENT})", re.DOTALL)
_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"(def|class)\s+(\w+)")
_CONSTANT = re.compile(r"(\w+)[ \t]*(?::[^=\n]+)?=(?![ \t]*(?:=|\w+[ \t]*=))")
_OUR_IMPORT = re.compile(r"from (?:harness|dataclasses)\b[^;]*\Z")

# These look at code that has lost its comments and strings.
_FUNCTION = re.compile(r"^([ \t]*)def \w+\([^()]*\)[^:\n(]*:.*(?:\n(?:\1[ \t].*|[ \t]*$))*", re.MULTILINE)
"""A function whose parameters call nothing, with its body. None of that runs when it is defined."""
_CALL = re.compile(r"(?<![\w.])(class\s+)?([A-Za-z_][\w.]*)[ \t]*\(|^[ \t]*@([\w.]+)", re.MULTILINE)
_LAMBDA = re.compile(r"\blambda (\w+)[^:\n]*:(.*)")
_ALIAS = re.compile(r"^[ \t]+(\w+)[^=\n(]* = (?!(?:at|given)\()", re.MULTILINE)
_MAY_HAVE_AN_EFFECT = re.compile(
    "|".join(
        [
            r"[)\]][ \t]*[(.]|^[ \t]*\.",  # a call of something that has no name
            r"\.\w+[ \t]*=(?!=)|^[^:\n]*\][ \t]*=(?!=)|^[ \t]*[\w.]+,[^(\n]* = ",  # a store into an object
            r"(?:[-+*/%&|^@:]|<<|>>)=|;|\\$|^[ \t]*\(",
            r"\bfor\b|^[ \t]*(?:if|while|with|try|del|import|from|global|raise|assert|match|async)\b",
        ]
    ),
    re.MULTILINE,
)
_PURE_BUILTINS = (bool, bytes, classmethod, float, int, len, property, range, staticmethod, str, dataclass)


def _code_of(text: str) -> str:
    return _NOT_CODE.sub(lambda found: found[0] if found["formatted"] else " ", text)


def words_in(code: str) -> set[str]:
    """Return the words of some code, without those of its comments and plain strings."""
    return set(_WORD.findall(_code_of(code)))


class Statement(NamedTuple):
    """One statement at the top level of a module, with its decorators and the empty lines after it."""

    text: str
    kind: str
    """It is "def", "class", "decorated", "constant", or "" for any other statement."""
    name: str
    """The name that it binds, unless its kind is empty."""


def statements_in(text: str) -> Iterator[Statement]:
    """Split a module. A line that goes on in the first column gives two pieces, which do not compile apart."""
    starts = [0, *(found.end() for found in _NEXT_STATEMENT.finditer(text) if found[0] == "\n")]
    decorators: list[str] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.startswith("@") and end < len(text):
            decorators.append(piece)
        else:
            yield _statement(decorators, piece)
            decorators = []


def _statement(decorators: list[str], piece: str) -> Statement:
    text = "".join(decorators) + piece
    if found := _DEFINITION.match(piece):
        return Statement(text, "decorated" if decorators else found[1], found[2])
    if (found := _CONSTANT.match(piece)) and not iskeyword(found[1]):
        return Statement(text, "constant", found[1])
    return Statement(text, "", "")


class Cutting:
    """Chooses the statements of one module that some names need."""

    def __init__(self, text: str, kinds: Collection[str]) -> None:
        """Only statements of these kinds are ever left out."""
        self._statements = list(statements_in(text))
        self._binding: defaultdict[str, list[int]] = defaultdict(list)
        """The numbers of the statements that bind each name, and that may be left out."""
        self._kept: set[int] = set()
        self._needed: set[str] = set()
        self._rebound: set[str] = set()
        """The needed names that several statements bind."""
        self.words: set[str] = set()
        """The words of the statements that are kept so far."""
        for number, statement in enumerate(self._statements):
            if statement.kind in kinds:
                self._binding[statement.name].append(number)
            else:
                self._keep(number)

    def _keep(self, number: int) -> None:
        self._kept.add(number)
        self.words |= words_in(self._statements[number].text)

    def need(self, names: Collection[str]) -> bool:
        """Keep the statements that bind these names, and those that any kept one mentions. Say if any were new."""
        kept_before = len(self._kept)
        while True:
            wanted: set[int] = set()
            for name in (self.words | set(names)) - self._needed:
                self._needed.add(name)
                wanted.update(self._binding.get(name, ())[-1:])
                if len(self._binding.get(name, ())) > 1:
                    self._rebound.add(name)
            for name in self._rebound:
                wanted.update(self._bindings_in_force(name))
            if wanted <= self._kept:
                return len(self._kept) > kept_before
            for number in wanted - self._kept:
                self._keep(number)

    def _bindings_in_force(self, name: str) -> Iterator[int]:
        """Yield the statements that have last bound a name when a kept one runs, and each case of that name."""
        numbers = self._binding[name]
        yield from (number for number in numbers if self._statements[number].kind == "decorated")
        users = [number for number in self._kept if number not in numbers or self._uses_own_name(number, name)]
        yield from (numbers[index - 1] for number in users if (index := bisect_left(numbers, number)))

    def _uses_own_name(self, number: int, name: str) -> bool:
        return len(re.findall(rf"\b{name}\b", self._statements[number].text)) > 1

    def excerpt(self) -> Excerpt:
        """Return the module as it is cut so far."""
        kept, rest = [], []
        for number, statement in enumerate(self._statements):
            gap = "\n" * statement.text.count("\n")
            kept.append(statement.text if number in self._kept else gap)
            is_for_both = statement.text.startswith("from __future__")
            rest.append(gap if number in self._kept and not is_for_both else statement.text)
        left_out = {each.name for number, each in enumerate(self._statements) if number not in self._kept}
        return Excerpt("".join(kept), "".join(rest), left_out, self._rebound_names())

    def _rebound_names(self) -> set[str]:
        bound = Counter(each.name for each in self._statements if each.kind)
        others = (each.text for each in self._statements if not each.kind and not _OUR_IMPORT.match(each.text))
        return {name for name, count in bound.items() if count > 1}.union(*map(words_in, others))


class Excerpt(NamedTuple):
    """A module in two parts, each with the lines of the whole."""

    text: str
    rest: str
    """What has been left out."""
    names_left_out: Collection[str]
    rebound_names: Collection[str]
    """The names that may have meant something else earlier in the module than they do at its end."""

    def rest_compiles(self) -> bool:
        """Say whether the rest has good syntax. This builds no code and no tree of Python's objects, to be quick."""
        try:
            with warnings.catch_warnings(action="ignore"):
                symtable(self.rest, "<rest>", "exec")
        except (SyntaxError, ValueError, RecursionError):
            return False
        return True

    def rest_only_binds(self, names: Mapping[str, object]) -> bool:
        """Say whether running the rest would do nothing but bind its own names, given those of the excerpt's module.

        It must store into no object, and call only Twinrun's declarations and a few of Python's own functions.
        """
        code = _FUNCTION.sub("", _code_of(re.sub("\n\n+", "\n", self.rest))).replace("from __future__", "")
        code = "\n".join(dict.fromkeys(code.splitlines()))  # each check below is of single lines, and many are alike
        if _MAY_HAVE_AN_EFFECT.search(code):
            return False
        # A lambda's parameter, as in `lambda pick: pick.chance(0.5)`, is not used until the lambda is called.
        code = _LAMBDA.sub(lambda found: re.sub(rf"\b{found[1]}\.[\w.]+", "", found[2]), code)
        called = {name or decorator for is_class, name, decorator in set(_CALL.findall(code)) if not is_class}
        if not called.isdisjoint([*self.rebound_names, *_ALIAS.findall(code)]):
            return False
        return all(iskeyword(each) or self._is_harmless(each.split("."), names) for each in called)

    def _is_harmless(self, callee: list[str], names: Mapping[str, object]) -> bool:
        if callee[0] in self.names_left_out:
            return False
        value = names.get(callee[0], getattr(builtins, callee[0], None))
        if isinstance(value, ModuleType) and len(callee) == 2:
            return self._is_harmless(callee[1:], {callee[1]: getattr(value, callee[1], None)})
        is_ours = str(getattr(value, "__module__", "")).startswith("harness.")
        if len(callee) == 2:
            return is_ours and type(value).__name__ == "Header"
        return len(callee) == 1 and (is_ours or any(value is each for each in _PURE_BUILTINS))


_running: dict[str, tuple[bytes, str]] = {}
"""For each file of which only an excerpt has been run, its whole source and that excerpt."""


def note_running(file: str, source: bytes, excerpt: Excerpt | None) -> None:
    """Say that a file has just been run with this source: only an excerpt of it, or else all."""
    if excerpt is None:
        _running.pop(file, None)
    else:
        _running[file] = source, excerpt.text


def running_source(file: str) -> bytes | str:
    """Return as much of a file's source as has been run. Its functions compile to the code that they have."""
    source = Path(file).read_bytes()
    whole, excerpt = _running.get(file, (None, ""))
    return excerpt if whole == source else source
