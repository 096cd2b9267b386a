"""Questions about the user's syntax trees: what can be tried without an effect, and what can be merged."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..sites import Line

FunctionNode = ast.FunctionDef | ast.Lambda

_SIMPLE = (
    *(ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple, ast.Call, ast.keyword),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.List, ast.Set),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
_MOST_MERGED_STATEMENTS = 16
_SEES_ITS_FRAME = ("super", "locals", "vars", "eval", "exec", "dir")


@dataclass(frozen=True, eq=False)
class Definition:
    """One of the user's functions, as it is written."""

    node: FunctionNode
    line: Line
    is_straight: bool
    """Whether it has no loop and stores only to its own variables, so that a call of it can be tried."""
    enclosed: frozenset[str]
    """The variables of the functions around it."""


def is_simple(node: ast.AST) -> bool:
    """Say whether an expression can be moved into a lambda, and has no effect that the runtime would not notice."""
    return all(map(_is_simple_part, ast.walk(node)))


def _is_simple_part(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id not in _SEES_ITS_FRAME
    if isinstance(node, ast.BinOp):  # `[0] * n` would pin n, and `"%d" % n` too.
        return not any(map(_is_row, (node.left, node.right)))
    return isinstance(node, _SIMPLE)


def _is_row(node: ast.expr) -> bool:
    return isinstance(node, ast.List | ast.Tuple) or isinstance(getattr(node, "value", None), str | bytes)


def is_repeatable(node: ast.expr) -> bool:
    """Say whether an expression is only a name or a number, so that evaluating it twice changes nothing."""
    return isinstance(node, ast.Name | ast.Constant)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes of a function's body, but not those in the bodies of functions within it, or in annotations."""
    body = node.body if isinstance(node, FunctionNode) else [node]
    pending: list[ast.AST] = list(body) if isinstance(body, list) else [body]
    while pending:
        each = pending.pop()
        yield each
        if isinstance(each, FunctionNode):
            pending += [*each.args.defaults, *filter(None, each.args.kw_defaults), *getattr(each, "decorator_list", ())]
        elif isinstance(each, ast.AnnAssign):
            pending += filter(None, [each.target, each.value])
        else:
            pending += ast.iter_child_nodes(each)


def bound_names(nodes: Iterator[ast.AST]) -> set[str]:
    """Return the names that some nodes give a value to."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.MatchAs | ast.MatchStar | ast.ExceptHandler):
            names.add(node.name or "")
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest or "")
    return names


def variables_of(node: FunctionNode) -> set[str]:
    """Return a function's parameters and the names that its body binds."""
    parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    return parameters | bound_names(own_nodes(node))


def is_straight(node: FunctionNode) -> bool:
    """Say whether a function has no loop, and stores only to its own variables."""
    if isinstance(node, ast.Lambda):
        return is_simple(node.body)
    return all(map(_is_straight, node.body))


def _is_straight(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Raise():  # A message with numbers in it would pin them, for an error that may never be raised.
            return all(map(is_simple, ast.iter_child_nodes(statement)))
        case ast.Return(value=value):
            return value is None or is_simple(value)
        case ast.Assert(test=test, msg=message):
            return is_simple(test) and (message is None or is_simple(message))
        case ast.If(test=test, body=body, orelse=orelse):
            return is_simple(test) and all(map(_is_straight, [*body, *orelse]))
    assignment = as_assignment(statement)
    return assignment is not None and all(isinstance(each, ast.Name) for each in targets_in(assignment[0]))


def targets_in(target: ast.expr) -> list[ast.expr]:
    """Return the places that the left of an assignment names."""
    return list(target.elts) if isinstance(target, ast.Tuple) else [target]


def as_assignment(statement: ast.stmt) -> tuple[ast.expr, ast.expr] | None:
    """Return the target and the value of a statement that does no more than to assign a simple value."""
    match statement:
        case ast.Assign(targets=[target], value=value) | ast.AugAssign(target=target, value=value):
            pass
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            pass
        case _:
            return None
    is_place = all(isinstance(each, ast.Name | ast.Attribute | ast.Subscript) for each in targets_in(target))
    unpacks_safely = not isinstance(target, ast.Tuple) or isinstance(value, ast.Tuple | ast.Call)
    if is_place and unpacks_safely and is_simple(target) and is_simple(value):
        return target, value
    return None


def only_assigns(branch: ast.If) -> bool:
    """Say whether an `if` is short, and holds only assignments and more such `if`s."""
    statements = [each for each in ast.walk(branch) if isinstance(each, ast.stmt) and each is not branch]
    return len(statements) <= _MOST_MERGED_STATEMENTS and all(map(_can_be_guarded, statements))


def _can_be_guarded(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return is_simple(statement.test)
    assignment = as_assignment(statement)
    if assignment is None:
        return isinstance(statement, ast.Pass)
    # A merged store evaluates its target twice.
    return not any(isinstance(each, ast.Call | ast.Slice) for each in ast.walk(assignment[0]))


def names_read(node: ast.AST) -> list[str]:
    """Return the name at each place in some code that needs a variable to have a value."""
    names = [each.id for each in ast.walk(node) if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Store)]
    changed = [each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign)]
    return names + [target.id for target in changed if isinstance(target, ast.Name)]


def sets_before_use(statements: Sequence[ast.stmt], name: str, is_set: bool = False) -> bool | None:
    """Say whether some assignments and `if`s surely set a variable, or return None if they may read it before that."""
    for statement in statements:
        read = statement.test if isinstance(statement, ast.If) else statement
        if not is_set and name in names_read(read):
            return None
        if isinstance(statement, ast.If):
            ways = [sets_before_use(way, name, is_set) for way in (statement.body, statement.orelse)]
            if None in ways:
                return None
            is_set = all(ways)
        else:
            is_set = is_set or name in bound_names(ast.walk(statement))
    return is_set
