"""Explores the paths of a case: it follows a world, asks the solver for its neighbours, and follows those in turn."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import replace
from typing import Generic, NamedTuple

from ...machine.base import Edge
from ...symbolic import Evaluation, Term, substitute, terms, variables
from ...symbolic.solver import Answer, Solver, Status
from ...symbolic.solver.simplify import alternatives
from ...symbolic.term import SELECTION, in_order
from ...world.symbolic.guards import WorldSite
from .agenda import Agenda
from .boundaries import boundaries_in
from .budget import Meter
from .course import Assumed, FollowedWorld, Following, Replaying, World
from .goals import FIRST_TRY, Goal, Kind, Topic, flip_topics, is_edge
from .one_variable import with_one_variable
from .tree import Node, covers, is_whole

_WANTED, _UNTRIED, _USUAL, _SPARE = 32.0, 8.0, 1.0, 0.25
"""The weights of topics on the agenda."""
_AT_ONCE = 1e9
_GROWTH = 6
"""How many times more work a query gets each time that it is asked again."""
_SHARES_FOR_ONE_QUERY = 1.5
_WORK_FOR_A_QUERY = 0.1
_WORK_FOR_A_CONDITION = 0.002
_WORK_FOR_A_NEW_NODE = 0.02
_WORK_FOR_NARROWING = 1.5
_NARROW_TRY = 10
_FEW_VALUES = 12
_MOST_VALUES = 4096
"""Once a pinned term has had a few values, the rest are tried only if they all lie within so many of those."""
_USEFUL_WORLDS = 2
"""How many worlds of each topic a recording keeps."""
_NUMBERING = re.compile(r"\d+")

ASTRAY = "a world did not take the path that the formulas predicted"


class _Hard(NamedTuple):
    """The topic of the queries of one kind that their first try did not settle."""

    kind: Kind
    is_urgent: bool


class Exploration(Generic[World]):
    """The paths of one course that have been followed, and the goals that lead to more."""

    def __init__(
        self,
        course: Following[World],
        replayer: Replaying[World],
        solver: Solver,
        meter: Meter,
        *,
        with_boundaries: bool = False,
    ) -> None:
        self.course = course
        self._replayer = replayer
        self._solver = solver
        self._meter = meter
        self._with_boundaries = with_boundaries
        self._root = Node()
        self._agenda: Agenda[Goal | tuple[int, ...]] = Agenda(self._weight_of)
        self._started: set[tuple[int, ...]] = set()
        self._flips: dict[Node, Goal] = {}
        """The flip that each node is waiting for."""
        self._asked: set[tuple[Node, Term, Hashable]] = set()
        self._wanted: Collection[Edge] = ()
        self._wanted_sites: set[int] = set()
        self._met: Counter[Topic] = Counter()
        """How often a world of each topic has been had."""
        self._hard_topics: set[_Hard] = set()
        self._last_novelty = 0.0
        self.is_in_a_library: Callable[[int], object] = lambda site: False
        """Tells the instructions whose directions need not be reached. Their decisions are still flipped, but last."""
        self.passed_over: set[int] = set()
        """The branches in merged code whose directions were not sought, for that reason."""
        self.paths = 0
        self.reached: set[Edge] = set()
        """The edges that the original took in this exploration's worlds."""
        self.given_up: list[Goal] = []
        self._put_off: list[Goal] = []
        """The goals that need more work than the last call of `run` had left."""
        self.doubts: dict[str, None] = {}
        """Why the paths may not tell the whole truth, even if none is left."""
        self.summaries: dict[str, None] = {}
        self.summarised: set[int] = set()
        self.tests: dict[int, tuple[World, Term]] = {}
        """For each branch of the original that depends on the world, one condition that it has tested."""

    # What is known.

    def open_goals(self) -> Iterator[Goal]:
        """Yield the goals that have been neither met nor shown to be impossible."""
        yield from self.given_up
        yield from (
            goal for goal in (*self._put_off, *self._agenda) if isinstance(goal, Goal) and self._is_needed(goal)
        )

    @property
    def tasks_left(self) -> int:
        """How many goals and worlds are waiting."""
        return len(self._agenda) + len(self._put_off)

    @property
    def shares_since_a_novelty(self) -> float:
        """How much has been spent since a path last took some branch in a way that no other had."""
        return (self._meter.used - self._last_novelty) / self._meter.share

    @property
    def has_open_differences(self) -> bool:
        """Whether there is a path on which it is not known if the sides can differ."""
        return any(goal.topic.kind is Kind.DIFFERENCE for goal in self.open_goals())

    @property
    def may_finish(self) -> bool:
        """Whether more work could still leave no path unexplored."""
        return not self.doubts and all(goal.topic.kind is Kind.BOUNDARY for goal in self.given_up)

    @property
    def is_finished(self) -> bool:
        """Whether every world of the course is on a path that has been followed, and can be trusted."""
        if not self.may_finish or any(goal.topic.kind is not Kind.BOUNDARY for goal in self.open_goals()):
            return False
        return is_whole(self._root)

    def has_met(self, topic: Topic) -> bool:
        """Say whether some world of a topic has been had."""
        return self._met[topic] > 0

    def confirm(self, choices: tuple[int, ...]) -> None:
        """Check a finished exploration against a world that it has not chosen. That world must be on a known path."""
        run = self.course.follow(self.course.start(choices))
        if any(isinstance(each.site, Assumed) and not each.site.holds for each in run.decisions):
            return
        if run.flaws or not covers(self._root, run.values):
            self.doubts["a world was on none of the paths, although the solver had ruled out any other"] = None

    # Working.

    def start_from(self, choices: tuple[int, ...]) -> None:
        """Put a known world on the agenda."""
        if choices not in self._started:
            self._started.add(choices)
            self._agenda.add(Topic(Kind.START), choices)

    def visit(self, choices: tuple[int, ...]) -> None:
        """Follow a known world now."""
        self._started.add(choices)
        world = self.course.start(choices)
        if self._replay(world, is_useful=False):
            self._add_path(self.course.follow(world))

    def want(self, edges: Collection[Edge]) -> None:
        """Give most of the work to these edges from now on."""
        self._wanted = edges
        self._wanted_sites = {site for site, _ in edges}
        self._agenda.reweigh()

    def run(self, shares: float, goes_on: Callable[[], bool] = lambda: True) -> None:
        """Work through the agenda, until it is empty, a world fails or these shares are spent."""
        limit = self._meter.limit_after(shares)
        while self._put_off:
            self._ask_again(self._put_off.pop())
        while self._agenda and self._meter.used < limit and not self._replayer.has_failed and goes_on():
            topic, task = self._agenda.take()
            before = self._meter.used
            if not isinstance(task, Goal):
                self.visit(task)
            elif self._is_needed(task):
                self._pursue(task, int(limit - before))
            self._agenda.charge(topic, self._meter.used - before)

    def _weight_of(self, topic: Hashable) -> float:
        if isinstance(topic, _Hard):
            return _UNTRIED * 2 if topic.is_urgent else _UNTRIED / 2
        assert isinstance(topic, Topic)
        kind, site, detail = topic
        if kind is Kind.DIFFERENCE:
            return _AT_ONCE
        if kind is Kind.BOUNDARY:
            return _SPARE if self._met[topic] else 2 * _USUAL
        if is_edge(site):
            if self.is_in_a_library(site[0]):
                return _SPARE
            if site in self.reached:
                return _USUAL
            return _WANTED if site in self._wanted else _UNTRIED
        if kind is Kind.FLIP and site is None and detail in self._wanted_sites:
            return _WANTED  # a computed jump
        return _USUAL if self._met[topic] else _UNTRIED

    def _is_needed(self, goal: Goal) -> bool:
        if goal.topic.kind is Kind.FLIP:
            return self._flips.get(goal.node) is goal
        if goal.topic.kind is Kind.BOUNDARY and self.course.with_port:
            return not self._met[goal.topic]
        return goal.topic.kind is not Kind.DIRECTION or goal.topic.site not in self.reached

    # Pursuing a goal.

    def _ask(self, conditions: list[Term], run: FollowedWorld[World], work: int) -> Answer:
        answer = self._solver.solve(conditions, run.values, work)
        self._meter.used += answer.work + _WORK_FOR_A_QUERY + _WORK_FOR_A_CONDITION * len(conditions)
        return answer

    def _pursue(self, goal: Goal, work_left: int) -> None:
        if self._has_too_many_values(goal):
            self.given_up.append(goal)
            return
        most = int(_SHARES_FOR_ONE_QUERY * self._meter.share)
        work = min(goal.work, most)
        if work > max(2 * work_left, FIRST_TRY):
            self._put_off.append(goal)
            return
        answer = self._ask(goal.conditions(), goal.run, work)
        if answer.status is Status.UNKNOWN and goal.work == FIRST_TRY:
            answer = self._ask_narrowly(goal) or answer
            if answer.status is Status.UNKNOWN and goal.topic.kind is Kind.DIFFERENCE:
                # A fault that the solver cannot find directly often shows at a boundary, such as a divisor near 0.
                self._add_boundary_goals(goal.run, goal.node.lineage())
        if answer.status is Status.FOUND:
            self._try_answer(goal, answer)
        elif goal.boundary and (wider := goal.boundary.widened()):
            self._add_goal(replace(goal, boundary=wider, condition=wider.condition))
        elif answer.status is Status.IMPOSSIBLE:
            if goal.topic.kind is Kind.FLIP:
                goal.node.is_closed = True
                del self._flips[goal.node]
        elif work >= most or (goal.boundary and work > FIRST_TRY):
            self.given_up.append(goal)
        else:
            goal.work *= _GROWTH
            self._ask_again(goal)

    def _ask_narrowly(self, goal: Goal) -> Answer | None:
        """Look for a world that differs from the goal's in one variable. Finding none shows nothing."""
        for conditions in with_one_variable(goal.conditions(), goal.run.values):
            self._meter.used += _WORK_FOR_NARROWING
            answer = self._ask(conditions, goal.run, _NARROW_TRY)
            if answer.status is Status.FOUND:
                return answer
        return None

    def _ask_again(self, goal: Goal) -> None:
        """Hard queries share a few topics, so that they cannot crowd out the easy ones."""
        topic = _Hard(goal.topic.kind, goal.topic.kind is Kind.DIFFERENCE or goal.topic.site in self._wanted)
        if topic not in self._hard_topics:
            self._hard_topics.add(topic)
            self._agenda.charge(topic, goal.work)
        self._agenda.add(topic, goal, rank=goal.work)

    def _has_too_many_values(self, goal: Goal) -> bool:
        """Say whether a flip is of a number that was used as a whole, such as a key, and can be almost anything."""
        term = goal.pinned
        if term is None or len(goal.node.children) != _FEW_VALUES or term.op == SELECTION or goal.topic.site is None:
            return False
        value = Evaluation(goal.run.values)(term)
        low, high = terms.constant(value - _MOST_VALUES), terms.constant(value + _MOST_VALUES)
        is_far = terms.any_of([terms.less(term, low), terms.less(high, term)])
        return self._ask([*goal.conditions(), is_far], goal.run, FIRST_TRY).status is Status.FOUND

    def _try_answer(self, goal: Goal, answer: Answer) -> None:
        kind, site, _ = goal.topic
        world = self.course.steered(goal.run, answer.model)
        is_useful = self._met[goal.topic] < _USEFUL_WORLDS
        if not self._replay(world, is_useful, thorough=kind is Kind.DIFFERENCE):
            return
        if kind is Kind.FLIP:
            self._add_path(self.course.follow(world))
            if self._flips.get(goal.node) is goal:
                self.doubts[ASTRAY] = None
                self.given_up.append(goal)
            return
        self._met[goal.topic] += 1
        if kind is Kind.DIFFERENCE:
            self.doubts["the formulas showed a difference in a world in which the real sides agree"] = None
            # One wrong formula must not hide a true difference in another output.
            holds = Evaluation(answer.model)
            others = terms.any_of(each for each in alternatives(goal.condition) if not holds(each))
            self._add_goal(Goal(goal.topic, goal.run, goal.node, others))
        elif kind is Kind.DIRECTION and site not in self.reached:
            self.doubts[ASTRAY] = None

    def _replay(self, world: World, is_useful: bool, thorough: bool = False) -> bool:
        """Run a world on the real sides, and say whether the search may go on."""
        thorough = thorough or (self.course.with_port and self.may_finish)
        self.reached.update(self._replayer.try_world(world, thorough, is_useful))
        return not self._replayer.has_failed

    # Taking in a path.

    def _add_path(self, run: FollowedWorld[World]) -> None:
        self.doubts.update(dict.fromkeys(run.flaws))
        self.summaries.update(dict.fromkeys(run.summaries))
        self.summarised |= run.summarised
        nodes = self._add_decisions(run)
        end = nodes[-1]
        if end.is_end:
            return
        end.is_end = True
        self.paths += 1
        if run.difference is not terms.FALSE:
            self._add_goal(Goal(Topic(Kind.DIFFERENCE), run, end, run.difference))
        for edge, condition, position in run.directions:
            self.tests.setdefault(edge[0], (run.world, condition))
            if self.is_in_a_library(edge[0]):
                self.passed_over.add(edge[0])
            elif edge not in self.reached:
                self._add_goal(Goal(Topic(Kind.DIRECTION, edge), run, nodes[position], condition))
        if not self.course.is_widened:
            self._add_junk_goals(run, end)
        if self._with_boundaries:
            self._add_boundary_goals(run, nodes)

    def _add_decisions(self, run: FollowedWorld[World]) -> list[Node]:
        """Put a run's decisions into the tree. Return the node before each of them, and then the last node."""
        nodes = [self._root]
        occurrences: Counter[Topic] = Counter()
        for decision in run.decisions:
            node, condition, site = nodes[-1], decision.condition, decision.site
            taken, other = flip_topics(decision)
            occurrences[taken] += 1
            if condition not in node.children:
                self._meter.used += _WORK_FOR_A_NEW_NODE
                if node.is_end or (node.is_exhausted and not isinstance(site, Assumed)):
                    self.doubts[ASTRAY] = None
                node.children[condition] = Node(node, condition)
                self._flips.pop(node, None)
                node.is_closed |= isinstance(site, Assumed) and site.holds
                if not node.is_exhausted:
                    self._flips[node] = Goal(other, run, node, pinned=decision.pinned)
                    # Each path's first turn through a loop comes before any path's later turns.
                    self._agenda.add(other, self._flips[node], rank=occurrences[taken])
                if is_edge(site):
                    self.tests.setdefault(site[0], (run.world, condition))
            nodes.append(node.children[condition])
        for topic in occurrences:
            if not self._met[topic]:
                self._last_novelty = self._meter.used
            self._met[topic] += 1
            self._agenda.charge(topic, 1)
        return nodes

    def _add_goal(self, goal: Goal, rank: int = 0) -> None:
        # A direction's goal lapses once its own edge is reached, so it cannot stand for another edge's.
        question = goal.node, goal.condition, goal.topic.site if goal.topic.kind is Kind.DIRECTION else None
        if goal.condition is not terms.FALSE and question not in self._asked:
            self._asked.add(question)
            # A difference inside merged code shows on any path through it, so those directions can share one topic.
            is_minor = goal.topic.kind is Kind.DIRECTION and self.course.with_port
            self._agenda.add(Topic(goal.topic.kind) if is_minor else goal.topic, goal, rank)

    def _add_junk_goals(self, run: FollowedWorld[World], end: Node) -> None:
        """Ask for other junk that changes an output. Junk that changes a decision is found by flipping that."""
        if not run.junk or not any(name in run.junk for name in variables(*(term for _, term in run.outputs))):
            return
        present = Evaluation(run.values)
        for name, term in run.outputs:
            junk = [variable for each, variable in variables(term).items() if each in run.junk]
            topic = Topic(Kind.JUNK, _NUMBERING.sub("", name))
            if junk and not self._met[topic]:
                with_present_junk = substitute(term, {each: terms.constant(present(each)) for each in junk})
                self._add_goal(Goal(topic, run, end, terms.differ(term, with_present_junk)))

    def _add_boundary_goals(self, run: FollowedWorld[World], nodes: list[Node]) -> None:
        places: list[tuple[int, Hashable, Term]] = []
        for position, (condition, site, pinned) in enumerate(run.decisions):
            if pinned is None and is_edge(site):
                places.append((position, site[0], condition))
            elif pinned is None and not isinstance(site, WorldSite | Assumed):
                places.append((position, site, condition))
        places += [(position, edge[0], condition) for edge, condition, position in run.directions]
        places.sort(key=lambda place: place[0])
        places += [(len(run.decisions), _NUMBERING.sub("", name), term) for name, term in run.outputs]
        seen: set[Term] = set()
        occurrences: Counter[Topic] = Counter()
        for position, site, term in places:
            if isinstance(site, int) and self.is_in_a_library(site):
                seen.update(in_order([term], seen))
                continue
            for detail, boundary in boundaries_in(term, seen):
                topic = Topic(Kind.BOUNDARY, site, detail)
                occurrences[topic] += 1
                self._meter.used += _WORK_FOR_A_NEW_NODE
                # A wrong comparison may show on only some of the paths behind it, so the whole path is asked for too.
                for node in [nodes[position]] if self.course.with_port else [nodes[position], nodes[-1]]:
                    self._add_goal(Goal(topic, run, node, boundary.condition, boundary), rank=occurrences[topic])
