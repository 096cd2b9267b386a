"""Argues from a routine's own code that an edge cannot be taken, whatever the world.

The routine is run once along its whole flow graph, from a state in which everything is a free variable. Where ways
join, each cell becomes a choice. At the head of a loop, whatever the loop changes becomes a new free variable. A call
is taken to change all but the registers that the calling convention preserves, and those too if a callee plainly does
not save them. What comes out is a condition that every real pass over the edge meets, so the edge is dead if the solver
finds the condition impossible.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ...symbolic import Number, Path, Term, all_of, any_of, negate, term_of
from ..base import NOT_TAKEN, TAKEN, Edge
from .free import FreeState, Unknowns
from .graph import Graph, Jumps, graph_of
from .lifter import Lifter
from .meaning import Effect, LeftToMachine, Meaning

_MOST_INSTRUCTIONS = 40_000
"""Where the walk over all that can be called gives up. Decoding so many takes seconds."""
_MOST_PASSES = 12

_Guard = tuple[Number, ...]
"""Conditions that all hold where control has come along some way, the earliest first."""


@dataclass
class _Arrival:
    guard: _Guard
    state: FreeState


class LocalArgument:
    """Gives the conditions for the edges of the code that some routines can reach."""

    def __init__(
        self,
        lifter: Lifter,
        entries: Iterable[int],
        jumps: Jumps | None = None,
        is_constant: Callable[[int, int], bool] | None = None,
        skipped: Collection[int] = (),
    ) -> None:
        """`entries` are the code pointers to the routines, and to any that they reach by a computed call.

        `is_constant` says whether no world can change the image's bytes at an address. It is asked about literals.
        `skipped` has the addresses of the routines that hooks keep from running.
        """
        self._lifter = lifter
        self._entries = list(entries)
        self._jumps = jumps or {}
        self._skipped = skipped
        self._walked = 0
        self._is_constant = is_constant
        self._unknowns = Unknowns()
        self.values = self._unknowns.values
        """A value for each variable of the conditions, as a hint for the solver."""
        self._graphs: dict[int, Graph] = {}
        self._guards: dict[int, dict[Edge, list[_Guard]] | None] = {}

    def conditions(self, edge: Edge) -> list[Term] | None:
        """Return conditions that all hold whenever a direction is taken, or None if there is no argument."""
        graphs = [graph for graph in self._all_graphs() if graph.has(edge[0])]
        if edge[1] not in (TAKEN, NOT_TAKEN) or not graphs or self._walked > _MOST_INSTRUCTIONS:
            return None
        guards: list[_Guard] = []
        for graph in graphs:
            if graph.entry not in self._guards:
                self._guards[graph.entry] = self._study(graph)
            found = self._guards[graph.entry]
            if found is None or edge not in found:
                return None
            guards += found[edge]
        return [term_of(condition) for condition in _either_guard(guards)]

    def _all_graphs(self) -> Collection[Graph]:
        """Walk every routine that can be called, because any of them may jump into another."""
        while self._entries and self._walked <= _MOST_INSTRUCTIONS:
            entry = self._entries.pop()
            if entry not in self._graphs and self._lifter.machine.platform.code_address(entry) not in self._skipped:
                graph = self._graphs[entry] = graph_of(self._lifter.machine, entry, self._jumps)
                self._entries += graph.callees
                self._walked += len(graph.instructions)
        return self._graphs.values()

    def _study(self, graph: Graph) -> dict[Edge, list[_Guard]] | None:
        link = self._lifter.machine.setup.convention.link
        callees = [self._graphs[each] for each in graph.callees if each in self._graphs]
        if not graph.is_whole or any(isinstance(link, str) and each.may_return_elsewhere(link) for each in callees):
            return None
        order = graph.order()
        rank = {pointer: number for number, pointer in enumerate(order)}
        ways_back = [(at, to) for at in order for to in graph.successors[at] if rank[to] <= rank[at]]
        if any(head != graph.entry and graph.entry in graph.ancestors([at], barrier=head) for at, head in ways_back):
            return None  # The loop can be entered past its head.
        kept = {head: list(self._lifter.semantics.cells) for _, head in ways_back}
        preserved = self._preserved_by(graph.callees)
        for _ in range(_MOST_PASSES):
            one_pass = _Pass(self._lifter, graph, kept, preserved, self._is_constant)
            try:
                one_pass.run(order, FreeState(self._lifter.semantics, self._unknowns, one_pass.is_literal))
            except (Halt, RecursionError):
                return None
            if one_pass.is_stable:
                return one_pass.guards
        return None

    def _preserved_by(self, callees: Iterable[int]) -> list[str]:
        """List the cells that these routines leave as they are. A helper in assembly need not keep the convention."""
        changed: set[str] = set()
        seen, pending = set(), list(callees)
        while pending:
            entry = pending.pop()
            if entry not in seen and entry in self._graphs:
                seen.add(entry)
                changed |= self._graphs[entry].leaves_changed()
                pending += self._graphs[entry].callees
        convention = self._lifter.machine.setup.convention
        registers = [name for name in convention.preserved if name not in changed]
        if not convention.pushed_by_call:  # Otherwise, a callee pops its return address and perhaps its arguments.
            registers.append("sp")
        semantics = self._lifter.semantics
        return [name for name in semantics.cells_of(registers) if semantics.cells[name].shift < 64]


class _Pass:
    """One run along a graph."""

    def __init__(
        self,
        lifter: Lifter,
        graph: Graph,
        kept: dict[int, list[str]],
        preserved: list[str],
        is_constant: Callable[[int, int], bool] | None,
    ) -> None:
        """`kept` has the cells that each loop is thought to leave alone. Those that it does not are taken out.

        `preserved` has the cells that a call leaves alone.
        """
        self._lifter = lifter
        self._machine = lifter.machine
        self._graph = graph
        self._kept = kept
        self._is_constant = is_constant
        self._preserved = preserved
        self._arrivals: dict[int, _Arrival] = {}
        self._heads: dict[int, FreeState] = {}
        self._running: Meaning | None = None
        self.guards: dict[Edge, list[_Guard]] = {}
        self.is_stable = True
        """Whether `kept` has turned out to be right."""

    def is_literal(self, address: int, size: int) -> bool:
        """Say whether a load from a fixed address is one of a constant that the compiler has put among the code."""
        assert self._running is not None
        access = self._running.instruction.access
        if access is None or access.address_registers or not self._machine.memory.in_image(address):
            return False
        span = self._machine.memory.span(address, size)
        return span.live == span.pristine and (self._is_constant is None or self._is_constant(address, size))

    def run(self, order: list[int], start: FreeState) -> None:
        """Run each instruction once, after all that lead to it."""
        self._arrivals[self._graph.entry] = _Arrival((), start)
        for pointer in order:
            arrival = self._arrivals.pop(pointer, None)
            if arrival is None:
                continue
            if pointer in self._kept:
                arrival.state.forget(self._kept[pointer])
                self._heads[pointer] = arrival.state.copy()
            if pointer in self._graph.instructions:
                self._instruction(pointer, arrival)

    def _instruction(self, pointer: int, arrival: _Arrival) -> None:
        meaning = self._meaning_at(pointer, arrival.state)
        instruction = meaning.instruction
        successors = self._graph.successors[pointer]
        for holds, way in self._ways(meaning, arrival):
            targets = successors
            if instruction.delay_slot is not None and (holds or not instruction.slot_only_if_taken):
                slot = self._meaning_at(instruction.delay_slot, way.state)
                way = self._joined([each for _, each in self._ways(slot, way)])
            if instruction.jump == "call" and holds:
                way.state.forget(self._preserved)
            elif instruction.jump and not holds:
                targets = [each for each in successors if each == instruction.following]
            elif instruction.jump and not instruction.is_computed:
                targets = [each for each in successors if each == instruction.target]
            for target in targets:
                self._arrive(target, _Arrival(way.guard, way.state.copy() if len(targets) > 1 else way.state))

    def _meaning_at(self, pointer: int, state: FreeState) -> Meaning:
        platform = self._machine.platform
        if platform.fold(platform.code_address(pointer)) in self._machine.hooks:
            state.forget([])
        return self._lifter.meaning(pointer)

    def _ways(self, meaning: Meaning, arrival: _Arrival) -> list[tuple[bool, _Arrival]]:
        """Run an instruction with its condition holding, and also with it failing if it has one."""
        self._running = meaning
        if meaning.condition is None:
            self._apply(meaning.effect, arrival.state)
            return [(True, arrival)]
        condition = meaning.condition(arrival.state)
        ways = [
            (True, _Arrival((*arrival.guard, condition), arrival.state.copy())),
            (False, _Arrival((*arrival.guard, negate(condition)), arrival.state)),
        ]
        for holds, way in ways:
            edge = meaning.instruction.pointer, TAKEN if holds else NOT_TAKEN
            self.guards.setdefault(edge, []).append(way.guard)
            self._apply(meaning.effect if holds or meaning.selects else meaning.otherwise, way.state)
        return ways

    def _apply(self, effect: Effect | None, state: FreeState) -> None:
        if effect is None:
            return
        before = dict(state.written)
        with Path() as path:
            try:
                target = effect(state)
            except (LeftToMachine, Halt):
                state.written = {}
                state.forget([])
                return
        assert self._running is not None
        repeats = target is not None and not self._running.instruction.jump
        if path.decisions or path.flaws or repeats:
            # What it has set holds only for some values, and it may set something else for others.
            state.written = before
            state.forget(self._left_alone(self._running.instruction, state))

    def _left_alone(self, instruction: Instruction, state: FreeState) -> list[str]:
        """List the known cells that an instruction surely does not set. Only those like an argument's are trusted."""
        cells = self._lifter.semantics.cells
        integers = cells[self._machine.setup.convention.results[0]]
        alike = [name for name in state.known_cells() if cells[name][1:] == integers[1:]]
        return [name for name in alike if cells[name].register not in instruction.writes]

    def _arrive(self, pointer: int, arrival: _Arrival) -> None:
        if pointer in self._heads:
            changed = arrival.state.differences(self._heads[pointer], self._kept[pointer])
            self._kept[pointer] = [name for name in self._kept[pointer] if name not in changed]
            self.is_stable &= not changed
        elif pointer in self._arrivals:
            self._arrivals[pointer] = self._joined([self._arrivals[pointer], arrival])
        else:
            self._arrivals[pointer] = arrival

    def _joined(self, arrivals: list[_Arrival]) -> _Arrival:
        first, *others = arrivals
        for other in others:
            common = _common_length([first.guard, other.guard])
            # Two ways may leave a computed jump under one guard. A new variable then tells them apart.
            which = first.state.junk("", 1)
            first.state.join(which, other.state)
            either = all_of([negate(which), *first.guard[common:]]) | all_of([which, *other.guard[common:]])
            first = _Arrival((*first.guard[:common], either), first.state)
        return first


def _common_length(guards: list[_Guard]) -> int:
    columns = list(zip(*guards, strict=False))
    return next((n for n, column in enumerate(columns) if any(each is not column[0] for each in column)), len(columns))


def _either_guard(guards: list[_Guard]) -> _Guard:
    common = _common_length(guards)
    return (*guards[0][:common], any_of(all_of(guard[common:]) for guard in guards))
