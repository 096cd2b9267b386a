"""Runs a Python port with other code in the place of its own, and puts everything back. No file is written."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from ... import numbers
from ...declare.case import Case
from ...hooks import Call
from ...sides.twins.user.reach import Reach
from ...sides.watchdog import NeverEnded
from ...support.rewriting import compiled_instead
from ...support.user_code import is_users
from .budget import work_of
from .guards import Fuel, guarded
from .modules import Modules, names_defined
from .source import CodeKey, Edit, Piece, SourceFile, by_key, code_within, parsed

_FUEL_AT_IMPORT = 50_000
_MOST_WORK_AT_IMPORT = 100_000
_WORK_FOR_A_STATEMENT = 110
_WORK_FOR_A_CHARACTER = 0.9
_WORK_FOR_A_TICK_AT_IMPORT = 2

Namespaces = dict[CodeType, dict[str, Any]]
"""The code of some functions, each with the names of its module."""


class Unusable(Exception):
    """The port cannot be run with other code, or one edit cannot be made. The message says why, after "because"."""


def functions_run(task: Callable[[], object], most_lines: int) -> Namespaces:
    """Do a task, and return the user's functions that it runs. A port is stopped after so many of its lines."""
    found: Namespaces = {}
    lines = 0

    def on_line(frame: FrameType, kind: str, argument: object) -> Any:
        nonlocal lines
        lines += 1
        if lines > most_lines:
            raise NeverEnded
        return on_line

    def on_call(frame: FrameType, kind: str, argument: object) -> Any:
        if frame.f_code in found or is_users(frame.f_code.co_filename):
            found[frame.f_code] = frame.f_globals
            return on_line
        return None

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        task()
    finally:
        sys.settrace(previous)
    return found


class PortCode:
    """The code of one case's port. Between `open` and `close`, that code is guarded, and edits can be tried."""

    def __init__(self, case: Case, run: Namespaces) -> None:
        """`run` has the functions that some failing worlds run. This raises Unusable if their source is not known."""
        own_code = getattr(case.port, "__code__", None)
        try:
            self.modules = Modules(run.values(), own_code.co_filename if own_code else "")
        except (OSError, SyntaxError, ValueError, ImportError, RecursionError):
            raise Unusable("its source cannot be read") from None
        self.fuel = Fuel()
        self.work = 0.0
        """The work of making edits, which the caller takes from here."""
        self._reach = _reach_of(case)
        self._codes_of = cache(self._compiled_pieces)
        self._guarded = cache(self._compile_guarded)
        self._functions: dict[Piece, list[tuple[FunctionType, CodeKey]]] = {}
        self._own_code: dict[FunctionType, CodeType] = {}
        self.pieces = self.modules.used_by(filter(None, map(self.piece_of, run)))
        """The functions that the port may run, and the statements that make what those use."""
        self._check_source(run)
        wanted = set(self.pieces)
        files = {piece.file.path for piece in wanted}
        for function in self._reach.functions:
            piece = self.piece_of(function.__code__) if function.__code__.co_filename in files else None
            if piece in wanted and piece is not None:
                key = next(key for key, code in self._codes_of(piece.file)[piece].items() if code == function.__code__)
                self._functions.setdefault(piece, []).append((function, key))
                self._own_code[function] = function.__code__
        self._added = self.fuel.names()

    # Finding the source of live code.

    def _compiled_pieces(self, file: SourceFile) -> dict[Piece, dict[CodeKey, CodeType]]:
        """Return the functions of each piece of a file, as Python compiles them. Methods come before their classes."""
        codes = list(code_within(file.compiled(file.tree)))
        by_line: dict[int, list[int]] = {}
        for number, code in enumerate(codes):
            by_line.setdefault(code.co_firstlineno, []).append(number)
        found = {}
        for piece in [*file.methods, *file.statements]:
            numbers = sorted(number for line in piece.line_numbers for number in by_line.get(line, ()))
            found[piece] = by_key(codes[number] for number in numbers)
        return found

    def piece_of(self, code: CodeType) -> Piece | None:
        """Return the piece that some code was compiled from, if its file still says the same."""
        file = self.modules.files.get(code.co_filename)
        for piece, codes in self._codes_of(file).items() if file else ():
            if code.co_firstlineno in piece.line_numbers and code in codes.values():
                return piece
        return None

    def _check_source(self, run: Namespaces) -> None:
        """A fix is a claim about a file, so the file must be what is running."""
        files = self.modules.files
        is_same = all(self.piece_of(code) or code.co_filename not in files for code in run)
        if not (self.pieces and is_same and all(map(self._holds_its_value, self.pieces))):
            raise Unusable("the code that ran is not what its file now says")

    def _holds_its_value(self, piece: Piece) -> bool:
        match piece.node:
            case ast.Assign(targets=[ast.Name(name)], value=ast.Constant(value)):
                is_set_once = len(self.modules.definitions[piece.file, name]) == 1
                return not is_set_once or f"global {name}" in piece.file.text or piece.file.namespace.get(name) == value
        return True

    # Guarding.

    def open(self, names: dict[str, Any]) -> None:
        """Guard the port's code, and give its modules these further names."""
        self._added |= names
        self.reset()

    def reset(self) -> None:
        """Undo whatever the edits so far have left in the port's data. No edit may be in place."""
        self.close()
        for file in self.modules.files.values():
            for name, value in self._added.items():
                file.namespace.setdefault(name, value)
        for piece in self._functions:
            self._give_code(piece, self._guarded(piece))

    def close(self) -> None:
        """Put the port's code and data back as they were found."""
        for function, code in self._own_code.items():
            function.__code__ = code
        for file in self.modules.files.values():
            for name, value in self._added.items():
                if file.namespace.get(name) is value:
                    del file.namespace[name]
        self._reach.restore()
        self.forget()

    def forget(self) -> None:
        """Empty the port's caches, which would otherwise hand one version's results to another."""
        self._reach.clear_caches_used_since([-1] * len(self._reach.cache_misses()))

    def _compile_guarded(self, piece: Piece, edit: Edit | None = None) -> CodeType:
        text = piece.text(edit)
        self.work += _WORK_FOR_A_STATEMENT + _WORK_FOR_A_CHARACTER * (len(text) - piece.line_numbers.start)
        return piece.file.compiled(guarded(parsed(text), text))

    def _give_code(self, piece: Piece, module: CodeType) -> None:
        """Give the live functions of a piece the code that they have in another version of it."""
        self._give_codes(piece, by_key(code_within(module)))

    def _give_codes(self, piece: Piece, codes: dict[CodeKey, CodeType]) -> None:
        for function, key in self._functions.get(piece, ()):
            if key not in codes or codes[key].co_freevars != function.__code__.co_freevars:
                raise Unusable("one of its closures cannot be changed")
            function.__code__ = codes[key]

    @contextmanager
    def using(self, versions: dict[Piece, CodeType]) -> Iterator[None]:
        """Run other versions of some pieces' functions meanwhile."""
        try:
            for piece, module in versions.items():
                self._give_code(piece, module)
            yield
        finally:
            for piece in versions.keys() & self._functions.keys():
                self._give_code(piece, self._guarded(piece))
            self.forget()

    # Editing.

    def is_in_a_body(self, edit: Edit) -> bool:
        """Say whether an edit is in a live function, as opposed to what runs at import."""
        node, file = edit.piece.node, edit.piece.file
        if isinstance(node, ast.FunctionDef):
            return edit.start >= file.line_start(node.body[0].lineno)
        spans = [file.span(each) for each in ast.walk(node) if isinstance(each, ast.Lambda | ast.FunctionDef)]
        return edit.piece in self._functions and any(start < edit.start < end for start, end in spans)

    @contextmanager
    def edited(self, edit: Edit) -> Iterator[None]:
        """Run the guarded port with an edit meanwhile. This raises Unusable if the edited module does not load."""
        try:
            module = self._compile_guarded(edit.piece, edit)
        except (SyntaxError, ValueError):
            raise Unusable("the edit is not Python") from None
        with ExitStack() as undo:
            undo.enter_context(self.using({edit.piece: module} if self.is_in_a_body(edit) else {}))
            self._import_again(edit, lambda piece: module if piece is edit.piece else self._guarded(piece), undo)
            yield

    @contextmanager
    def edited_without_guards(self, edit: Edit) -> Iterator[None]:
        """Run the port just as its edited file would be compiled, which is what the solver can follow."""
        file, text = edit.piece.file, edit.edited_file()
        shift = text.count("\n") - file.text.count("\n")
        lines = range(edit.piece.line_numbers.start, edit.piece.line_numbers.stop + shift)

        def plain(piece: Piece) -> CodeType:
            return piece.file.compiled(parsed(piece.text(edit if piece is edit.piece else None)))

        self.close()
        try:
            with compiled_instead(parsed(text), file.path) as module, ExitStack() as undo:
                self._give_codes(
                    edit.piece, by_key(each for each in code_within(module) if each.co_firstlineno in lines)
                )
                self._import_again(edit, plain, undo)
                yield
        finally:
            self.reset()

    def _import_again(self, edit: Edit, code_of: Callable[[Piece], CodeType], undo: ExitStack) -> None:
        """Run each statement again whose outcome at import depends on an edit."""
        if edit.needs:
            _bind(edit.piece.file.namespace, edit.needs, getattr(numbers, edit.needs), undo)
        self.fuel.left = _FUEL_AT_IMPORT
        try:
            for piece in self.modules.consequences(edit.piece, self.is_in_a_body(edit)).rerun:
                self._rerun(piece, code_of(piece), undo)
        except (Exception, NeverEnded, SystemExit):
            self.work += _WORK_FOR_A_STATEMENT
            raise Unusable("the edited module does not load") from None
        finally:
            self.work += _WORK_FOR_A_TICK_AT_IMPORT * (_FUEL_AT_IMPORT - self.fuel.left)

    def _rerun(self, piece: Piece, code: CodeType, undo: ExitStack) -> None:
        namespace = piece.file.namespace
        before = dict(namespace)
        undo.callback(_restore, namespace, before)
        self.work += _WORK_FOR_A_STATEMENT * (len(piece.line_numbers) if isinstance(piece.node, ast.ClassDef) else 0.2)
        try:
            self.work += 2 * work_of(lambda: exec(code, namespace), _MOST_WORK_AT_IMPORT)
        except OverflowError:
            self.work += _MOST_WORK_AT_IMPORT
            raise
        if isinstance(piece.node, ast.FunctionDef):
            # Others hold the function itself, so it stays, with the defaults that it would now get.
            new, old = namespace[piece.node.name], before[piece.node.name]
            namespace[piece.node.name] = old
            for attribute in ("__defaults__", "__kwdefaults__"):
                undo.callback(setattr, old, attribute, getattr(old, attribute))
                setattr(old, attribute, getattr(new, attribute))
            return
        for name in names_defined(piece):
            for file, alias in self.modules.importers(name):
                _bind(file.namespace, alias, namespace[name[1]], undo)

    def has_live_functions(self, piece: Piece) -> bool:
        """Say whether a piece defines any function that can be given other code."""
        return piece in self._functions


def _reach_of(case: Case) -> Reach:
    functions: list[object] = [case.port, *case.assume.values()]
    if case.frames:
        functions += [case.frames.before, case.frames.until, case.frames.first and case.frames.first[1]]
    answers: Iterable[object] = [hook.answer for hook in case.hooks if isinstance(hook, Call)]
    return Reach([*case.hooks, case.world, case.calls_class], [*functions, *answers])


def _bind(namespace: dict[str, Any], name: str, value: object, undo: ExitStack) -> None:
    if name in namespace:
        undo.callback(namespace.__setitem__, name, namespace[name])
    else:
        undo.callback(namespace.pop, name, None)
    namespace[name] = value


def _restore(namespace: dict[str, Any], before: dict[str, Any]) -> None:
    for name in namespace.keys() - before.keys():
        del namespace[name]
    namespace.update(before)
