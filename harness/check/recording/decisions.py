"""Finds the decisions of a Python port that some worlds have taken only one way.

With the original at hand, Twinrun searches for worlds that go the other way, and compares the sides there. A recording
has no such worlds to offer, so it says nothing about what the port does in them.

The port's functions are given instrumented code for a while. Its files are only read.
"""

from __future__ import annotations

import ast
import gc
import hashlib
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any, Self

from ...sides.observation import Side
from ...support.excerpts import running_source
from ...support.rewriting import rewritten_code
from ...support.user_code import is_users, line_name
from ...world.image import WorldImage
from .instrument import PROBE, Instrumenter, PortDecision

_WORLDS_TO_FIND_FILES = 8


@dataclass(frozen=True)
class Untried:
    """One way that a decision has never gone."""

    line: str
    """The file and line of the decision."""
    text: str
    """What has never happened, such as "`x == 3` is true"."""
    key: str
    """A hash of the numbers and operators in the decision and in the code that has not run. Names play no part."""
    numbers: frozenset[float]
    """The numbers that the decision has in it."""
    only_raises: bool
    """Whether the code that has not run only raises an exception, and so cannot give a wrong value."""


def untried_decisions(port: Side, worlds: Callable[[], Iterable[WorldImage]]) -> list[Untried]:
    """Run the port in all the worlds, and return each outcome that a decision which ran has never had."""
    files = _files_run(port, islice(worlds(), _WORLDS_TO_FIND_FILES))
    while True:
        with ExitStack() as stack:
            functions = _functions_in(files)
            instrumented = [stack.enter_context(_InstrumentedFile(file, functions[file])) for file in sorted(files)]
            more = _files_run(port, worlds()) - files
        if not more:
            return [untried for file in instrumented for untried in file.untried()]
        files |= more


def _files_run(port: Side, worlds: Iterable[WorldImage]) -> set[str]:
    """Run the port in these worlds, and return the user's files that it ran code of."""
    files: set[str] = set()

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        files.add(frame.f_code.co_filename)

    previous = sys.gettrace()
    for world in worlds:
        sys.settrace(on_call)
        try:
            port.observe(world)
        finally:
            sys.settrace(previous)
    return {file for file in files if is_users(file) and Path(file).is_file()}


def _functions_in(files: set[str]) -> defaultdict[str, list[FunctionType]]:
    """Find the live functions of some files. Lambdas and closures have no name to be looked up by."""
    functions = defaultdict(list)
    for each in gc.get_objects():
        if type(each) is FunctionType and each.__code__.co_filename in files:
            functions[each.__code__.co_filename].append(each)
    return functions


class _InstrumentedFile:
    """A context in which the functions of one file report their decisions."""

    def __init__(self, file: str, functions: list[FunctionType]) -> None:
        self._file = file
        self._functions = [(function, function.__code__) for function in functions]
        self._names: Mapping[str, object] = functions[0].__globals__ if functions else {}
        instrumenter = Instrumenter()
        # A function whose code is not what its file now says, as a mutant's is not, finds no entry here.
        self._replacements = rewritten_code(ast.parse(running_source(file), file), file, instrumenter.visit)
        self._decisions = instrumenter.decisions

    def __enter__(self) -> Self:
        for function, code in self._functions:
            function.__globals__[PROBE] = self._decide
            function.__code__ = self._replacements.get(code, code)
        return self

    def __exit__(self, *error: object) -> None:
        for function, code in self._functions:
            function.__code__ = code
            # A closure that was made meanwhile may outlive this, so the probe stays, and does nothing.
            function.__globals__[PROBE] = _pass_on

    def _decide(self, number: int, value: Any) -> Any:
        decision = self._decisions[number]
        decision.seen.add(decision.outcome_of(value))
        return value

    def untried(self) -> Iterator[Untried]:
        """Yield the outcomes that never came of the decisions that ran."""
        for decision in self._decisions:
            for outcome in decision.outcomes:
                if decision.seen and outcome not in decision.seen:
                    yield from self._unless_a_mere_check(decision, outcome)

    def _unless_a_mere_check(self, decision: PortDecision, outcome: object) -> Iterator[Untried]:
        """A test with no number in it that only raises, such as `assert unit is not None`, is no behaviour."""
        text, unrun = decision.outcomes[outcome]
        numbers = frozenset(self._numbers([decision.node]))
        if type(outcome) is int:  # the value that the decision waits for
            numbers |= {outcome}
        only_raises = bool(unrun) and all(isinstance(statement, ast.Raise) for statement in unrun)
        if only_raises and not numbers:
            return
        operators = [type(node).__name__ for tree in unrun for node in ast.walk(tree) if isinstance(node, ast.operator)]
        content = repr([sorted(numbers), sorted(self._numbers(unrun)), sorted(operators)])
        key = hashlib.sha256(content.encode()).hexdigest()[:12]
        yield Untried(line_name(self._file, decision.node.lineno), text, key, numbers, only_raises)

    def _numbers(self, trees: Iterable[ast.AST]) -> Iterator[float]:
        """Yield the numbers in some code, whether they are written out or named by the module's constants."""
        for node in (node for tree in trees for node in ast.walk(tree)):
            value: object = None
            if isinstance(node, ast.Constant):
                value = node.value
            elif isinstance(node, ast.Name):
                value = self._names.get(node.id)
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                value = inspect.getattr_static(self._names.get(node.value.id), node.attr, None)
            if isinstance(value, int | float) and not isinstance(value, bool):
                yield int(value) if isinstance(value, int) else float(value)


def _pass_on(number: int, value: Any) -> Any:
    return value
