"""Plants faults in the text of a port, for `bench.diagnosis`.

It shares no code with the search for a fix, and plants much that the search has no edit for: any number for another,
two slips in one line, a lost guard, a rewritten expression.
"""

import ast
import io
import keyword
import tokenize
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from random import Random

SIMILAR_TOKENS = [
    ("<", "<=", ">", ">=", "==", "!="),
    ("+", "-", "*"),
    ("*", "//", "%"),
    ("<<", ">>"),
    ("&", "|", "^"),
    ("+=", "-=", "="),
    ("|=", "&=", "^=", "="),
    ("and", "or"),
    ("min", "max"),
    ("any", "all"),
    ("True", "False"),
    ("break", "continue"),
    ("s8", "u8", "s16", "u16", "s32", "u32"),
]


@dataclass(frozen=True)
class Fault:
    """A changed text of one file."""

    kind: str
    text: str
    lines: frozenset[int]
    """The lines of the new text that count as the faulty one."""
    is_one_token: bool = False
    is_searched_for: bool = False
    """Whether the solver looks for a failing world if no seed gives one."""


def changed_lines(right: str, wrong: str) -> frozenset[int]:
    """Return the lines of the wrong text that differ. Where lines are missing, those are the code on either side."""
    ours, theirs = right.split("\n"), wrong.split("\n")
    is_code = [bool(line.strip()) and not line.strip().startswith(("#", '"""')) for line in theirs]
    lines: set[int] = set()
    for tag, _, _, first, end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if tag != "equal" and any(is_code[first:end]):
            lines.update(range(first + 1, end + 1))
        elif tag != "equal":
            lines.update([number + 1 for number in range(first) if is_code[number]][-1:])
            lines.update([number + 1 for number in range(end, len(theirs)) if is_code[number]][:1])
    return frozenset(lines)


class Planter:
    """Plants random faults on some lines of one file."""

    def __init__(self, text: str, lines: set[int], random: Random) -> None:
        self.text = text
        self.random = random
        self.lines = text.split("\n")
        self.tree = ast.parse(text)
        self.every_token = list(tokenize.generate_tokens(io.StringIO(text).readline))
        self.tokens = [token for token in self.every_token if token.start[0] in lines]
        inside = [node for top in ast.walk(self.tree) if isinstance(top, ast.FunctionDef) for node in ast.walk(top)]
        self.nodes = [node for node in dict.fromkeys(inside) if getattr(node, "lineno", 0) in lines]

    def fault(self, is_one_token: bool) -> Fault | None:
        """Make one fault, or None if the kind that was drawn has no place here."""
        one_token: list[Callable[[], Iterator[str]]] = [
            self.number,
            self.number,
            self.operator,
            self.operator,
            self.name,
        ]
        others: list[Callable[[], Iterator[str]]] = [self.two_slips, self.missing, self.doubled, self.order]
        others += [self.lost_guard, self.lost_part, self.extra_part, self.other_expression]
        make = self.random.choice(one_token if is_one_token else others)
        texts = list(make())
        if not texts:
            return None
        text = self.random.choice(texts)
        try:
            compile(text, "fault", "exec")
        except SyntaxError:
            return None
        lines = changed_lines(self.text, text)
        if (
            make == self.doubled
        ):  # Either copy is the one too many, and either of two that have changed places is wrong.
            new = text.split("\n")
            lines |= {other for line in lines for other in (line - 1, line + 1) if new[other - 1] == new[line - 1]}
        if make == self.order:
            pairs = zip(self.lines, text.split("\n"), strict=True)
            lines = frozenset(number for number, (old, new) in enumerate(pairs, 1) if old != new)
        return Fault(make.__name__.replace("_", " "), text, lines, is_one_token) if lines else None

    def _with(self, line: int, start: int, end: int, new: str, lines: list[str] | None = None) -> str:
        lines = list(lines or self.lines)
        lines[line - 1] = lines[line - 1][:start] + new + lines[line - 1][end:]
        return "\n".join(lines)

    def _with_token(self, token: tokenize.TokenInfo, new: str, lines: list[str] | None = None) -> str:
        return self._with(token.start[0], token.start[1], token.end[1], new, lines)

    def _with_node(self, node: ast.expr, new: str) -> str:
        return self._with(node.lineno, node.col_offset, node.end_col_offset or 0, new)

    def _other_token(self, token: tokenize.TokenInfo) -> str | None:
        random = self.random
        if token.type != tokenize.NUMBER:
            others = [each for group in SIMILAR_TOKENS if token.string in group for each in group]
            others = [each for each in others if each != token.string and (not each[-1].isdigit() or each in self.text)]
            return random.choice(others) if others and token.string != "=" else None
        old = ast.literal_eval(token.string)
        if isinstance(old, float):
            return repr(round(old * random.choice((0.5, 0.9, 1.01, 1.25, 2)) or 1.0, 6))
        near = random.randint(old // 2, old * 3 // 2 + 3)
        new = abs(random.choice((old + 1, old - 1, near, near, old ^ 1 << random.randrange(old.bit_length() + 1))))
        return f"0x{new:X}" if "x" in token.string else str(new)

    # Faults of one token.

    def number(self) -> Iterator[str]:
        """Another number."""
        numbers = [token for token in self.tokens if token.type == tokenize.NUMBER]
        line = self.random.choice(sorted({token.start[0] for token in numbers}) or [0])
        return (self._with_token(each, self._other_token(each) or "") for each in numbers if each.start[0] == line)

    def operator(self) -> Iterator[str]:
        """Another operator, keyword or function of the same family, or no `not`."""
        for token in self.tokens:
            if token.type != tokenize.NUMBER and (other := self._other_token(token)):
                yield self._with_token(token, other)
            elif token.string == "not":
                yield self._with(token.start[0], token.start[1], token.end[1] + 1, "")

    def name(self) -> Iterator[str]:
        """Another variable, constant or field, from the lines around."""
        names = [
            (token, (before.string == ".", token.string.isupper(), after.string == "("))
            for before, token, after in zip(self.tokens, self.tokens[1:], self.tokens[2:], strict=False)
            if token.type == tokenize.NAME and not keyword.iskeyword(token.string) and token.start[1]
        ]
        for token, kind in names:
            near = {each.string for each, its in names if its == kind and abs(each.start[0] - token.start[0]) < 6}
            if others := sorted(near - {token.string}):
                yield self._with_token(token, self.random.choice(others))

    # The others.

    def _statements(self) -> list[ast.stmt]:
        simple = (node for node in self.nodes if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr))
        return [node for node in simple if node.lineno == node.end_lineno and '"""' not in self.lines[node.lineno - 1]]

    def _expressions(self) -> list[ast.expr]:
        return [node for node in self.nodes if isinstance(node, ast.expr) and node.lineno == node.end_lineno]

    def two_slips(self) -> Iterator[str]:
        """Two tokens of one line."""
        slips = [(token, other) for token in self.tokens if (other := self._other_token(token))]
        for (first, new_first), (second, new_second) in pairwise(slips):
            if first.start[0] == second.start[0]:
                yield self._with_token(first, new_first, self._with_token(second, new_second).split("\n"))

    def missing(self) -> Iterator[str]:
        """One statement fewer."""
        for node in self._statements():
            if not (isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name | ast.Tuple)):
                yield "\n".join(self.lines[: node.lineno - 1] + self.lines[node.lineno :])

    def doubled(self) -> Iterator[str]:
        """One statement twice."""
        return ("\n".join(self.lines[: node.lineno] + self.lines[node.lineno - 1 :]) for node in self._statements())

    def order(self) -> Iterator[str]:
        """Two statements the other way round."""
        columns = {node.lineno: node.col_offset for node in self._statements()}
        for line, column in columns.items():
            if columns.get(line + 1) == column:
                yield "\n".join(
                    [*self.lines[: line - 1], self.lines[line], self.lines[line - 1], *self.lines[line + 1 :]]
                )

    def lost_guard(self) -> Iterator[str]:
        """A short `if` left out whole."""
        for node in self.nodes:
            if isinstance(node, ast.If) and not node.orelse and node.end_lineno == node.lineno + 1:
                yield "\n".join(self.lines[: node.lineno - 1] + self.lines[node.end_lineno :])

    def lost_part(self) -> Iterator[str]:
        """An operand, a term of a condition or a call around a value left out."""
        for node in self._expressions():
            parts: list[ast.expr] = []
            if isinstance(node, ast.BinOp):
                parts = [node.left]
            elif isinstance(node, ast.BoolOp):
                parts = node.values
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in (
                *SIMILAR_TOKENS[-1],
                "min",
                "max",
                "abs",
            ):
                parts = node.args[:1]
            yield from (self._with_node(node, f"({ast.unparse(part)})") for part in parts)

    def extra_part(self) -> Iterator[str]:
        """A mask, a bound or a step that the original does not have."""
        for node in self._expressions():
            if isinstance(node, ast.BinOp):
                form = self.random.choice(("(({}) & 0xFF)", "min({}, 100)", "(({}) + 2)", "abs({})", "(({}) // 4 * 4)"))
                yield self._with_node(node, form.format(ast.unparse(node)))

    def other_expression(self) -> Iterator[str]:
        """An expression from a line nearby, in the place of one of the same kind."""
        nodes = [node for node in self._expressions() if isinstance(node, ast.BinOp | ast.Compare)]
        for node in nodes:
            near = [each for each in nodes if type(each) is type(node) and 0 < node.lineno - each.lineno < 6]
            if near:
                yield self._with_node(node, f"({ast.unparse(self.random.choice(near))})")
