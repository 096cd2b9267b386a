"""The source of a Python port, cut into pieces that can be edited and compiled one at a time."""

from __future__ import annotations
import __future__

import ast
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from itertools import accumulate
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from ...support.user_code import line_name

Span = tuple[int, int]
"""Where something starts and ends in the text of a file."""
CodeKey = tuple[str, int]
"""A function's name, and how many of that name come before it in its piece. An edit seldom changes either."""


class SourceFile:
    """One of the user's modules: its text, and the names that it holds as it runs."""

    def __init__(self, path: str, namespace: dict[str, Any], is_case: bool) -> None:
        self.path = path
        self.namespace = namespace
        self.is_case = is_case
        """Whether the file declares cases, as opposed to holding only the port."""
        self.text = decode_source(Path(path).read_bytes())
        self.tree = parsed(self.text)
        self.lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.statements = [Piece(self, node, "") for node in self.tree.body]
        """The statements at the top level."""
        self.methods = [method for node in self.tree.body for method in self._methods_of(node)]

    def _methods_of(self, node: ast.stmt) -> Iterator[Piece]:
        if isinstance(node, ast.ClassDef):
            for member in node.body:
                if isinstance(member, ast.FunctionDef):
                    yield Piece(self, member, node.name)
                yield from self._methods_of(member)

    def line_start(self, line: int) -> int:
        """Return where a line starts in the text. Lines are numbered from 1."""
        return self._starts[line - 1]

    def line_at(self, offset: int) -> int:
        """Return the number of the line that holds a place in the text."""
        return bisect_right(self._starts, offset)

    def span(self, node: Any) -> Span:
        """Return where a statement or an expression is in the text."""
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        if not text.isascii():  # The parser counts the bytes of UTF-8.
            column = len(text.encode()[:column].decode())
        return self._starts[line - 1] + column

    def quote(self, node: ast.AST) -> str:
        """Return the text of a statement or an expression."""
        start, end = self.span(node)
        return self.text[start:end]

    def name_line(self, line: int) -> str:
        """Name a line as reports do."""
        return line_name(self.path, line)

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often the file reads each name."""
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return Counter(node.id for node in names if isinstance(node.ctx, ast.Load))

    @cached_property
    def future_flags(self) -> int:
        """The compiler's flags that the file's `__future__` imports set."""
        feature = self.namespace.get("annotations")
        return int(feature.compiler_flag) if feature is __future__.annotations else 0

    def compiled(self, tree: ast.Module) -> CodeType:
        """Compile the file's tree, or that of one of its pieces."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            code: CodeType = compile(tree, self.path, "exec", self.future_flags, dont_inherit=True)
        return code


@dataclass(eq=False)
class Piece:
    """A statement at the top level of a file, or a method."""

    file: SourceFile
    node: ast.stmt
    class_name: str
    """The class of a method. It is empty for any other piece."""

    @cached_property
    def line_numbers(self) -> range:
        """The lines that it takes, with its decorators."""
        first = min(node.lineno for node in [self.node, *getattr(self.node, "decorator_list", ())])
        return range(first, (self.node.end_lineno or first) + 1)

    def text(self, edit: Edit | None = None) -> str:
        """Return source for this piece alone, in which it is on the lines that it has in its file."""
        file, lines = self.file, self.line_numbers
        start, end = file.line_start(lines.start), file.line_start(lines.stop)
        body = file.text[start:end]
        if edit:
            body = file.text[start : edit.start] + edit.new + file.text[edit.end : end]
        if self.class_name:
            return "\n" * (lines.start - 2) + f"class {self.class_name}:\n{body}"
        return "\n" * (lines.start - 1) + body


class Edit(NamedTuple):
    """One small change to the text of a piece."""

    piece: Piece
    start: int
    end: int
    new: str
    likelihood: float
    """How readily a porter makes the slip that this would undo. The commonest slips have about 1."""
    line: int
    """The line that is at fault if this is the fix."""
    words: str = ""
    """Says what the edit does, where quoting the old text and the new would not."""
    needs: str = ""
    """A name of `harness.numbers` that the file has to import."""

    @property
    def old(self) -> str:
        """The text that is replaced."""
        return self.piece.file.text[self.start : self.end]

    def edited_file(self) -> str:
        """Return the whole text of the file with this change, but without any import that it needs."""
        text = self.piece.file.text
        return text[: self.start] + self.new + text[self.end :]


def parsed(text: str) -> ast.Module:
    """Parse source without printing its warnings, which the user has seen already."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def code_within(code: CodeType) -> Iterator[CodeType]:
    """Yield the code of each function and class that is defined inside some code, however deeply."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from code_within(constant)


def by_key(codes: Iterable[CodeType]) -> dict[CodeKey, CodeType]:
    """Give each of a piece's functions its key."""
    found: dict[CodeKey, CodeType] = {}
    counts: Counter[str] = Counter()
    for code in codes:
        found[code.co_name, counts[code.co_name]] = code
        counts[code.co_name] += 1
    return found
