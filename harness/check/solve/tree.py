"""The tree of the paths that have been followed. It knows which worlds they leave out."""

from __future__ import annotations

from collections.abc import Mapping

from ...symbolic import Evaluation, Term, terms


class Node:
    """Stands for the worlds that meet every condition from the root down to here."""

    __slots__ = ("children", "condition", "is_closed", "is_end", "parent")

    def __init__(self, parent: Node | None = None, condition: Term = terms.TRUE) -> None:
        self.parent = parent
        self.condition = condition
        self.children: dict[Term, Node] = {}
        """The ways in which the next decision has gone, by the condition that held."""
        self.is_end = False
        """Whether a run ended here, so that it speaks for all of these worlds."""
        self.is_closed = False
        """Whether the solver has shown that each of these worlds meets the condition of a child."""

    def lineage(self) -> list[Node]:
        """Return the nodes from the root down to this one."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def conditions(self) -> list[Term]:
        """Return the conditions from the root down to here."""
        return [node.condition for node in self.lineage()[1:]]

    def another_way(self) -> list[Term]:
        """Return the conditions under which the next decision goes in none of the known ways."""
        return [terms.negate(condition) for condition in self.children]

    @property
    def is_exhausted(self) -> bool:
        """Whether the next decision can go no other way."""
        if self.is_closed:
            return True
        return len(self.children) > 1 and any(other in self.children for other in self.another_way())


def is_whole(root: Node) -> bool:
    """Say whether every world leads to the end of a run. This relies on no list of what is left to do."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_end == bool(node.children):  # a run cannot both end here and go on
            return False
        if node.children and not node.is_exhausted:
            return False
        pending += node.children.values()
    return True


def covers(root: Node, values: Mapping[str, int]) -> bool:
    """Say whether the world with these values leads to the end of a run. This does not rely on the solver."""
    holds = Evaluation(values)
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_end:
            return True
        pending += [child for condition, child in node.children.items() if holds(condition)]
    return False
