"""Compiles other code for the user's functions from their source. Their files are only read."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from types import CodeType

ADDED = "__twinrun_added__"
"""A lambda that a rewriting adds must have a parameter of this name, so that it is not taken for one of the user's."""

_changed_trees: dict[str, ast.Module] = {}
"""For each file, the last syntax tree that was compiled in the place of its text."""


def compile_changed(tree: ast.Module, file: str) -> CodeType:
    """Compile a changed syntax tree of a file, such as a mutant's, so that its functions can be rewritten too."""
    _changed_trees[file] = deepcopy(tree)
    return compile(tree, file, "exec", dont_inherit=True)


@contextmanager
def compiled_instead(tree: ast.Module, file: str) -> Iterator[CodeType]:
    """Do as `compile_changed` does, but only for a while. The tree must not be altered meanwhile."""
    earlier = _changed_trees.pop(file, None)
    _changed_trees[file] = tree
    try:
        yield compile(tree, file, "exec", dont_inherit=True)
    finally:
        del _changed_trees[file]
        if earlier:
            _changed_trees[file] = earlier


def changed_tree(file: str) -> ast.Module | None:
    """Return the tree that `compile_changed` was last given for a file. It must not be altered."""
    return _changed_trees.get(file)


def rewritten_code(
    tree: ast.Module, file: str, rewrite: Callable[[ast.Module], ast.Module]
) -> dict[CodeType, CodeType]:
    """Return, for the code of each function in a tree, its code in the rewritten tree. `rewrite` may alter the tree.

    A live function whose code is not what the tree says, because its file has changed since, finds no entry.
    """
    plain = _by_place(compile(tree, file, "exec", dont_inherit=True))
    rewritten = _by_place(compile(ast.fix_missing_locations(rewrite(tree)), file, "exec", dont_inherit=True))
    return {
        before: after
        for place, codes in plain.items()
        if len(codes) == len(rewritten[place])
        for before, after in zip(codes, rewritten[place], strict=True)
        if before.co_freevars == after.co_freevars
    }


def _code_within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_within(constant)


def _by_place(module: CodeType) -> defaultdict[tuple[str, int], list[CodeType]]:
    found = defaultdict(list)
    for code in _code_within(module):
        if ADDED not in code.co_varnames:
            found[code.co_qualname, code.co_firstlineno].append(code)
    return found
