"""Follows one run of a machine, and keeps the number behind each of its registers and bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from ...platforms.convention import Aggregate, AggregatePlace, Convention, Slot
from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ...symbolic import Number, all_of, flaw, pin, signed, value_of
from ..base import RETURN, Tracer
from ..slots import Parameter
from .contents import Load, Units
from .lifter import Lifter
from .meaning import Lazy, LeftToMachine, Meaning
from .outside import OutsideAccesses
from .places import Places
from .records import Concern, Direction, JunkPart
from .stepper import Position, Stepper
from .summaries import SummarisedCall
from .tables import Extent
from .tracked import Locate, TrackedState


class Follower(Places):
    """Runs each instruction's meaning just before the machine runs the instruction, and checks it afterwards.

    Make it inside `with Path()`, and give the machine its `tracer`. Call `expect_call` before each call and `finish`
    after it, and wrap whatever the machine calls for a hook in `paused`.
    """

    def __init__(self, lifter: Lifter, load: Load, extent: Extent | None = None, summarise: bool = True) -> None:
        """`load` gives the world's first numbers, and `extent` its objects."""
        super().__init__(TrackedState(lifter.semantics, load, extent))
        self._lifter = lifter
        self._machine = lifter.machine
        self._summarise = summarise
        self._stepper = Stepper(lifter, self._state)
        self.tracer = Tracer(step=self._on_step, access=self._on_access)
        self.directions: list[Direction] = self._stepper.directions
        """The edges in merged code."""
        self.junk: dict[str, JunkPart] = self._state.variables.parts
        """What each variable for junk stands for, by its name."""
        self.summarised: set[int] = set()
        """The code pointers to the routines that were replaced by a term, so that their edges were not followed."""
        self.steps = 0
        """How many instructions the machine has run."""

        self._at_start: dict[str, Number] = {}

        # What the machine is doing meanwhile.
        self._start: Callable[[], None] | None = None
        self._next: Position | None = None  # It is None if the machine may go anywhere.
        self._last: Instruction | None = None
        self._outside: OutsideAccesses | None = None
        self._left: LeftToMachine | None = None
        self._call: SummarisedCall | None = None
        self._stores_in_pause: list[range] | None = None
        self._hooked_site: int | None = None

    # Calls and hooks.

    def expect_call(
        self,
        parameters: Sequence[Parameter],
        values: Sequence[Any],
        result: Slot | AggregatePlace | None = None,
        convention: Convention | None = None,
    ) -> None:
        """Say that the machine is about to make a call. A value is a number, or an aggregate's list of bytes."""
        self._start = partial(self._start_call, parameters, values, result, convention)
        self._next = self._last = self._call = self._hooked_site = None
        self._stepper.trail = []

    def _start_call(
        self,
        parameters: Sequence[Parameter],
        values: Sequence[Any],
        result: Slot | AggregatePlace | None,
        convention: Convention | None,
    ) -> None:
        state, setup = self._state, self._machine.setup
        state.cells.clear()
        state.spoilt.clear()
        for register in ("sp", (convention or setup.convention).link, *setup.registers):
            if isinstance(register, str):
                state.set(register, state.from_machine(register))
            else:
                self.put(register, self._pointer_kind, self._machine.return_address)
        for name in state.semantics.cells_of((convention or setup.convention).preserved):
            if not state.semantics.junk_bits(name):  # It has no variable by which to tell later what it held.
                state.set(name, state.from_machine(name))
        if isinstance(result, AggregatePlace) and result.pointer is not None:
            self._point_at_copy(result)
        for (place, kind), value in zip(parameters, values, strict=True):
            if isinstance(place, AggregatePlace):
                self._pass_aggregate(place, value)
            else:
                assert not isinstance(kind, Aggregate)
                self.put(place, kind, value)
        self._at_start = {name: state.get(name) for name in state.written}

    def finish(self, has_returned: bool | None = None) -> None:
        """Say that the call is over. By default, it is taken to have returned if the follower expected it to."""
        if has_returned is None:
            next_pointer = self._next[0] if self._next else self._call.return_address if self._call else 0
            has_returned = self._machine.platform.code_address(next_pointer) == RETURN
        if has_returned:
            self._catch_up()
            self._leave_hook(RETURN)
            self._check_cells(list(self._state.cells))
        else:
            self._abandon()

    def _abandon(self) -> None:
        """The machine has halted, perhaps before an instruction that was run here, so nothing can be checked."""
        if self._outside:
            self._outside.finish()
        self._state.commit()
        self._start = self._outside = self._left = self._call = None

    @contextmanager
    def paused(self, opaque: bool = False) -> Iterator[None]:
        """Let a hook run. The caller repeats its effects here as numbers, and they are checked at the end.

        With `opaque`, what the hook loads is pinned instead, and what it stores is taken as plain numbers.
        """
        if self._stores_in_pause is not None:
            yield
            return
        if self._call and not self._call.has_returned():
            flaw(f"a hook is reached inside {self._call.name}, which was replaced by a formula")
        self._catch_up()
        self._leave_hook(self._machine.site)
        stores = self._stores_in_pause = []
        self._hooked_site = self._machine.site
        self._state.path.site = Concern(self._machine.site, "a hook")
        self._outside = OutsideAccesses(self._state, copies=False) if opaque else None
        try:
            yield
        finally:
            self._stores_in_pause = self._outside = self._next = self._last = None
        self._check()
        for addresses in stores:
            self._check_bytes(addresses)

    def _leave_hook(self, site: int) -> None:
        """Go on at a site after a hook, if one has just run. If that is elsewhere, it has returned from its routine."""
        code_address = self._machine.platform.code_address
        hooked_site, self._hooked_site = self._hooked_site, None
        if hooked_site is not None and code_address(hooked_site) != code_address(site):
            pin(self._read_word(self._machine.setup.convention.link))
            self._state.drop_passing()
            self._state.semantics.follow_skip(self._state)
            self._check()

    def junk_number(self, place: str, bits: int) -> Number:
        """Return the variable for the low bits of the junk that has this name."""
        return self._state.junk(place, bits)

    def forget(self, address: int, size: int) -> None:
        """Say that these bytes hold junk again, as a block does that has just been allocated or freed."""
        self._state.contents.commit()
        self._state.contents.forget(self._fold(address), size)

    def locate_with(self, locate: Locate) -> None:
        """Let the world have the first say on each symbolic address."""
        self._state.locate = locate

    def reload(self, kept: range) -> None:
        """Say that memory may have changed, but for the `kept` addresses. The world is asked for its numbers anew."""
        self._state.contents.reload(kept)

    def stored_units(self) -> Units:
        """Return a copy of what has been stored, with each number whole."""
        contents = self._state.contents
        return contents.stored | contents.pending

    def stored(self) -> dict[int, Number]:
        """Return the number in each byte that has been stored to, by its address."""
        contents = self._state.contents
        return contents.stored_bytes({*contents.stored, *contents.pending})

    def new_stores(self) -> dict[int, Number]:
        """Return the part of `stored` that has been stored to since this was last called."""
        contents = self._state.contents
        addresses, contents.fresh = contents.fresh, set()
        return contents.stored_bytes(addresses.union(contents.pending))

    def keeps(self, registers: Iterable[str]) -> Number:
        """After a call, return the condition that the low 64 bits of these registers are as they were before it."""
        state = self._state
        names = [name for name in state.semantics.cells_of(registers) if self._cells[name].shift < 64]
        used = [name for name in names if name in state.cells or name in state.spoilt]
        return all_of(state.get(name) == self._before_call(name) for name in used)

    def _before_call(self, name: str) -> Number:
        if name == "sp":  # A return that pops moves it on.
            return self._at_start[name] + self._machine.setup.convention.pushed_by_call + self._machine.popped
        if name in self._at_start:
            return self._at_start[name]
        cell, bits = self._cells[name], self._state.semantics.junk_bits(name)
        junk = self._machine.memory.junk.named(cell.register, (cell.shift + bits + 7) // 8)
        number = self._state.variables.at(cell.register, cell.shift, bits, junk >> cell.shift & (1 << bits) - 1)
        return signed(number, bits) if cell.is_signed else number

    # Following.

    def _on_step(self) -> None:
        self.steps += 1
        site = self._machine.site
        if self._passes(site):
            return
        self._settle()
        if self._next and self._next[0] != site:
            self._pass_unseen(site)
            if self._passes(site):
                return
        if self._next is None or self._next[0] != site:
            if self._next:
                self._disagree("goes elsewhere")
            self._leave_hook(site)
            self._next = site, None
        if self._summarise and site in self._lifter.summaries and self._begin_summary(site):
            return
        self._run(self._lifter.meaning(site))

    def _passes(self, site: int) -> bool:
        """Say whether the machine is in code whose effect is known already."""
        trail = self._stepper.trail
        if site in trail:
            del trail[: trail.index(site) + 1]
            return True
        return self._call is not None and not (site == self._call.return_address and self._call.has_returned())

    def _pass_unseen(self, site: int | None) -> None:
        """Run the instructions that the machine has skipped without a word."""
        while self._next and self._next[0] != site and site not in self._stepper.trail:
            try:
                meaning = self._lifter.meaning(self._next[0])
            except Halt:
                return
            if not meaning.unseen_if_skipped:
                return
            self._run(meaning)
            if site not in self._stepper.trail:
                self._settle()

    def _catch_up(self) -> None:
        self._settle()
        self._pass_unseen(None)

    def _run(self, meaning: Meaning) -> None:
        assert self._next is not None
        resume = self._next[1]
        self._last = meaning.instruction
        try:
            self._next = self._stepper.advance(meaning, resume)
        except LeftToMachine as problem:
            self._leave(meaning.instruction, resume, problem)
        except RecursionError:
            self._leave(meaning.instruction, resume, LeftToMachine("a flag with too long a history", is_flaw=True))
        except Halt:  # The machine is about to halt too. If it does not, it is seen to go elsewhere.
            self._state.drop()
            self._next = 0, None

    def _leave(self, instruction: Instruction, resume: int | None, problem: LeftToMachine) -> None:
        """Pin the inputs of an instruction that only the machine can run."""
        state = self._state
        state.drop()
        if problem.is_flaw:
            flaw(f"`{instruction.text}` at {instruction.pointer:#x} cannot be followed: it is {problem.what}")
        else:
            state.path.site = Concern(instruction.pointer, problem.what)
            for cell in state.semantics.cells_read(instruction) if problem.reads is None else problem.reads:
                pin(state.get(cell))
        self._left = problem
        self._outside = OutsideAccesses(state, problem.copies)
        self._next = None if instruction.jump else (resume or instruction.pointer + instruction.size, None)

    def _begin_summary(self, entry: int) -> bool:
        self._state.path.site = Concern(entry, "the operands of a summary")
        self._call = self._lifter.summaries.begin(entry, self, self._state)
        if self._call is None:
            return False
        self.summarised.add(entry)
        self._next = self._last = None
        return True

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        if self._outside:
            self._outside.access(address, size, value, is_store)
        elif self._stores_in_pause is not None:
            if is_store:
                self._stores_in_pause.append(range(address, address + size))
        elif self._call:
            self._call.access(address, size, is_store)
        elif address not in self._state.touched or address + size - 1 not in self._state.touched:
            self._disagree("makes another access")
            OutsideAccesses(self._state, copies=False).access(address, size, value, is_store)

    # Checking.

    def _settle(self) -> None:
        """Check what was done ahead of the machine, which has now done it too."""
        if self._start:
            start, self._start = self._start, None
            start()
        if self._left:
            self._take_over(self._left)
        if self._call:
            self._call.finish()
            self._call = None
            self._check()
            self._check_cells(list(self._state.cells))
        self._check()

    def _take_over(self, problem: LeftToMachine) -> None:
        """Take from the machine the outputs of an instruction that was left to it."""
        assert self._outside and self._last
        state = self._state
        self._outside.finish()
        writes = state.semantics.cells_written(self._last) if problem.writes is None else problem.writes
        for cell in [*state.cells, *writes] if problem.is_flaw else writes:
            state.cells[cell] = state.from_machine(cell)
        for cell in problem.spoils:
            state.spoil(cell)
        self._outside = self._left = None
        self._check_cells(list(state.cells))

    def _check(self) -> None:
        state = self._state
        written, pending = state.written, state.contents.pending
        state.commit()
        state.touched.clear()
        self._stepper.trail.clear()
        self._check_cells(written)
        if pending:
            self._check_bytes(pending)

    def _check_cells(self, names: Iterable[str]) -> None:
        state = self._state
        semantics = state.semantics
        for name in names:
            held = state.cells[name]
            if type(held) is not Lazy:
                difference = value_of(held) - semantics.read(name)  # type: ignore[arg-type]
                if difference and difference & (1 << semantics.cells[name].bits) - 1:
                    self._disagree(f"has another value in {name}")
                    state.cells[name] = state.from_machine(name)

    def _check_bytes(self, addresses: Iterable[int]) -> None:
        contents, memory = self._state.contents, self._machine.memory
        for address in addresses:
            if address not in contents.stored and not contents.is_declared(address, 1):
                agrees = memory.read(address, 1) == memory.pristine(address, 1)
            else:
                agrees = contents.value_of_byte(address) == memory.read(address, 1)[0]
            if not agrees:
                self._disagree("stores another value")
                contents.take_from_machine(address, 1)

    def _disagree(self, what: str) -> None:
        where = f"`{self._last.text}` at {self._last.pointer:#x}" if self._last else "a hook, a call or a summary"
        flaw(f"the machine {what} than the formulas after {where}")
