"""A machine whose code Unicorn runs as it is.

A hook on every block counts the edges and the budget, and stops Unicorn at a *trap*: an address that has a hook, or
to which an awaited call returns. An instruction that needs more attention has a hook of its own, called a *probe*.
Guest memory is reached through Unicorn's TLB, whose misses fill the pages and show which of them are written.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import unicorn
from unicorn import unicorn_const as uc

from ...platforms.base import Platform
from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ...support.junk import Junk
from ..base import (
    MOST_DIRTY_PAGES,
    NOT_TAKEN,
    RETURN,
    TAKEN,
    Edge,
    Machine,
    PreparedCall,
    Setup,
    Tracer,
    bad_access,
    bad_jump,
    out_of_budget,
)
from ..engine import Engine
from ..memory import PAGE, pages
from .blocks import Block, Decoded
from .loops import Loop, LoopRunner, loop_at

D = TypeVar("D", bound=Decoded)

_NULL_REACH = 0x8000
"""An access below this address is taken to be through a null pointer."""
_MOST_HOOKS = 500_000
"""The limit for one call. A hook takes as long as hundreds of instructions, so the budget alone would be too slow."""
_REPLACEMENT_COST = 9
"""What an instruction that Python runs takes of the budget beyond its own 1, so that an endless loop ends in time."""
_HOT = 4000
"""After this many instructions of one call, a loop is looked for. The wait doubles each time that is in vain."""
_REFUSED = "meets an instruction that the CPU refuses"


class _Miss(NamedTuple):
    """A page that the TLB has refused, and Unicorn's number for the kind of access."""

    page: int
    access: int


class DirectMachine(Machine, Generic[D]):
    """The direct engine. A subclass supplies the CPU, and decodes its instructions as `D`."""

    REGISTER_NUMBERS: ClassVar[Mapping[str, int]]
    """Unicorn's number for each register, "pc" among them."""
    CANNOT_STOP: ClassVar[str] = "has to be stopped where Unicorn cannot stop, which is not modelled"
    """The cause of the halt when Unicorn runs on past a trap."""

    def __init__(self, platform: Platform, setup: Setup) -> None:
        super().__init__(platform, setup)
        self.engine = Engine(self._open_cpu(), self._fill_tlb)
        self._address_bits = ~platform.mode_bits
        self._traps = {RETURN}
        self._edge_bits: dict[Edge, int] = {}
        self._decoded: dict[int, D] = {}
        self._blocks: dict[int, Block] = {}
        self._probes: dict[int, tuple[int, D]] = {}  # by address: the handle of Unicorn's hook, and what is there
        self._return_addresses: set[int] = set()
        self._outside = Block()  # It stands before the first block of each run of Unicorn.
        self._tracing_removers: list[Callable[[], None]] = []
        self._is_stepping = False
        self._junk_context: tuple[Junk | None, Any] = None, None
        self._loop_runner: LoopRunner | None = None

        # The state of the world and the call that are under way.
        self._reached = 0
        self._hooks_met = 0
        self._budget_left = 0
        self._checkpoint = 0  # the budget below which `_at_checkpoint` is due
        self._patience = _HOT
        self._loop: Loop | None = None  # the loop for which Unicorn has been asked to stop
        self._block = self._outside
        self._pending_accesses: list[tuple[int, int, int | None]] = []  # address, size, and the value if it is a load
        self._resume: int | None = None  # where to go on, once Unicorn has stopped as it was asked to
        self._served: int | None = None  # a trap that has just been served, and must now be passed
        self._miss: _Miss | None = None

        self.memory.on_code_write = lambda address, size: self._unlink()
        self._map_memory(self.engine)
        self.engine.hook(uc.UC_HOOK_BLOCK, self._on_block)
        self._clean_context = self.engine.uc.context_save()

    def _map_memory(self, engine: Engine) -> None:
        for region in self.platform.regions:
            offset = self.memory.offset(region.start)
            assert offset is not None
            engine.map(region.start, region.size, self.memory.buffer, offset)

    # What a CPU supplies.

    @abstractmethod
    def _open_cpu(self) -> unicorn.Uc:
        """Start a CPU of this kind."""

    @abstractmethod
    def _decode(self, pointer: int) -> Sequence[D]:
        """Decode the instruction at `pointer`, and any after it that cannot be decoded without it."""

    @abstractmethod
    def _pointer_to(self, address: int) -> int:
        """Return the code pointer to `address`, in the instruction set that the CPU is now running."""

    @abstractmethod
    def _is_aligned(self, pointer: int) -> bool:
        """Say whether an instruction can start at this code pointer."""

    @abstractmethod
    def _fill_registers(self, junk: Junk) -> None:
        """Put junk in every register."""

    @abstractmethod
    def _passes(self, decoded: D) -> bool:
        """Say whether the condition holds of an instruction that is about to run, and that `has_unseen_choice`."""

    @abstractmethod
    def _decides(self, decoded: D) -> bool:
        """Say whether an instruction compares values in order to decide something."""

    @abstractmethod
    def _compared(self, decoded: D) -> tuple[int, int] | None:
        """Return the two signed values that such an instruction is about to compare, if they can be told."""

    def _return_from_routine(self) -> int:
        """Do what the return of a skipped routine would do, but for the jump. Return where that goes."""
        return self.return_address

    def _attend(self, decoded: D) -> bool:
        """See to an instruction that `is_replaced` or `is_attended`. Return whether it has thereby been run."""
        return False

    def _refusal(self, decoded: D) -> str:
        """Return the cause of the halt at an instruction that `is_refused`."""
        return f"reaches `{decoded.instruction.text}`, which is not modelled"

    def _exception(self, pointer: int) -> str:
        """Return the cause of the halt when the CPU raises an exception at an instruction."""
        return _REFUSED

    def _stack_released(self) -> int:
        """Return how far the return that has just ended a call has moved the stack pointer."""
        return 0

    def _resume_instruction(self) -> None:
        """Undo any harm that Unicorn has done in calling back from the middle of a load or a store."""

    def _can_be_counted(self, decoded: D) -> bool:
        """Say whether an instruction runs right under Unicorn's count, which may stop just before or after it."""
        return True

    # The Machine interface.

    def close(self) -> None:
        if self._loop_runner:
            self._loop_runner.engine.close()
        self.engine.close()
        super().close()

    def get(self, register: str) -> int:
        return self.engine.get(self.REGISTER_NUMBERS[register])

    def set(self, register: str, value: int) -> None:
        self.engine.set(self.REGISTER_NUMBERS[register], value)

    @property
    def lowest_stack(self) -> int:
        """The lowest page of the stack that any call has written. There is no memory below the stack to overrun."""
        stack = self.setup.stack
        written = (page for page in self.memory.dirty if page + PAGE - 1 in stack)
        return max(stack.start, min(written, default=stack.stop - PAGE))

    @property
    def hooks_met(self) -> int:
        return self._hooks_met

    @property
    def effort(self) -> int:
        return self.spent // 4 + 80 * self.hooks_met

    def begin(self, junk: Junk) -> None:
        self.memory.reset(junk)
        self.spent = 0
        self._reached = 0
        self._hooks_met = 0
        if len(self.memory.dirty) > MOST_DIRTY_PAGES:
            self.memory.dirty.clear()
            self.engine.flush_tlb()

    def forget_pages(self, unused: Iterable[int]) -> None:
        self.memory.forget(unused)
        self.engine.flush_tlb()

    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        preserved = prepared.preserved

        def call(*arguments: int | bytes) -> list[str]:
            self._reset_registers()
            self._awaited.clear()
            prepared.set_registers()
            for write, value in zip(prepared.argument_writers, arguments, strict=True):
                write(value)
            before = list(map(self.get, preserved))
            self._run(prepared.entry)
            self.stack_used = range(self.lowest_stack, prepared.stack_end)
            before[0] += self._stack_released()
            return [name for name, value in zip(preserved, before, strict=True) if self.get(name) != value]

        return call

    def _reset_registers(self) -> None:
        cpu = self.engine.uc
        junk = self.memory.junk
        if self._junk_context[0] is not junk:
            cpu.context_restore(self._clean_context)
            self._fill_registers(junk)
            self._junk_context = junk, cpu.context_save()
        cpu.context_restore(self._junk_context[1])

    def reached(self) -> int:
        return self._reached

    def edges(self, mask: int) -> list[Edge]:
        return [edge for edge, bit in self._edge_bits.items() if mask & bit]

    def trace(self, tracer: Tracer) -> None:
        before = self.tracer
        super().trace(tracer)
        if bool(tracer.step) != bool(before.step) or bool(tracer.access) != bool(before.access):
            self._replace_tracing_hooks()

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self._replace_tracing_hooks()

    def instruction(self, pointer: int) -> Instruction:
        return self.decode(pointer).instruction

    def decode(self, pointer: int) -> D:
        """Return the instruction that memory now holds at `pointer`, with what only its CPU knows of it."""
        known = self._decoded.get(pointer)
        if known is None or self.memory.read(pointer & self._address_bits, len(known.data)) != known.data:
            for decoded in self._decode(pointer):
                self._decoded[decoded.instruction.pointer] = decoded
        return self._decoded[pointer]

    def _trap(self, address: int, by_return: bool) -> None:
        if not by_return:
            self._forget_code()  # Code may fall into a hook, which then needs a probe.
        elif address not in self._traps:
            self._unlink()
        self._traps.add(address)

    # Running.

    def _run(self, entry: int) -> None:
        """Run Unicorn and serve traps in turn, until the routine has returned."""
        self._budget_left = self.setup.budget
        self._wait(_HOT)
        self._block = self._outside
        self._served = None
        self._pending_accesses.clear()
        pointer = entry
        most_hooks = self._hooks_met + _MOST_HOOKS
        try:
            while (address := pointer & self._address_bits) != RETURN or self._awaited:
                if address not in self._traps or pointer == self._served:
                    pointer = self._run_to_trap(pointer)
                    continue
                if self._serve_trap(pointer):
                    pointer = self._return_from_routine()
                    self._served = None
                    self._budget_left -= 1
                elif address == RETURN:
                    return
                if self._budget_left < 0 or self._hooks_met > most_hooks:
                    raise out_of_budget()
        except Halt as halt:
            if halt.address is None:
                halt.address = self.site
            raise
        finally:
            self.spent += self.setup.budget - self._budget_left

    def _serve_trap(self, pointer: int) -> bool:
        """Serve the returns and the hook at `pointer`. Return True if its routine is to be skipped."""
        self.site = self._served = pointer
        self._block = self._outside
        address = pointer & self._address_bits
        if serve_returns := self.return_traps.get(address):
            serve_returns()
        handler = self.hooks.get(address)
        if handler is None:
            return False
        self._hooks_met += 1
        return handler()

    def _run_to_trap(self, pointer: int) -> int:
        """Run until there is something to attend to. Return the code pointer at which to go on."""
        self._check_target(pointer)
        self._resume = None
        self._miss = self._loop = None
        self._outside.links.clear()
        error = self.engine.runner(pointer)()
        self.engine.raise_failure()
        self._tell_accesses()
        pointer = self._after_stop(self._pointer_to(self.get("pc")), error)
        return self._run_loop(self._loop, pointer) if self._loop else pointer

    def _after_stop(self, pointer: int, error: int) -> int:
        """Find out why Unicorn has stopped at `pointer`. Return that pointer if the call can go on there."""
        if self._resume is not None:
            if pointer != self._resume:
                raise Halt(self.CANNOT_STOP, self._resume)
            return pointer
        if self._miss is None:
            raise Halt(self._exception(pointer) if error else "stops the CPU", pointer)
        if self._miss.access != uc.UC_MEM_FETCH:
            raise self._fault(self._miss, pointer)
        self._reached |= self._edges_to(pointer)
        if pointer & self._address_bits not in self._traps:
            self._check_target(pointer)
            raise bad_jump(f"runs on to {self._miss.page:#010x}, where there is no code", pointer)
        return pointer

    def _fault(self, miss: _Miss, site: int) -> Halt:
        """Describe a load or a store that has missed. Unicorn tells only its page, which is therefore the target."""
        stack = self.setup.stack
        if 0 < stack.start - miss.page <= len(stack):
            return bad_access(f"uses more than its {len(stack):,} bytes of stack", miss.page, site)
        verb = "writes to" if miss.access == uc.UC_MEM_WRITE else "reads"
        why = "through a null pointer" if miss.page < _NULL_REACH else "where there is no memory"
        return bad_access(f"{verb} the page at {miss.page:#010x}, {why}", miss.page, site)

    def _check_target(self, pointer: int) -> None:
        self.check_code(pointer & self._address_bits, self.platform.shortest_instruction)
        if not self._is_aligned(pointer):
            raise bad_jump(f"jumped to the misaligned address {pointer:#010x}", pointer)

    def _fail(self, failure: BaseException) -> None:
        """From inside a callback, stop Unicorn and have `failure` raised afterwards."""
        self.engine.failure = self.engine.failure or failure
        self.engine.stop()

    def _stop_at(self, pointer: int) -> None:
        """From inside a callback, stop Unicorn before the instruction at `pointer`."""
        if self._resume is not None:
            raise Halt(self.CANNOT_STOP, self._resume)
        self._resume = pointer
        self.engine.stop()

    def _on_block(self, handle: int, address: int, size: int, data: None) -> None:
        try:
            link = self._block.links.get(address) or self._enter(address, size)
            if link:
                self._block, edges = link
                self._reached |= edges
                self._budget_left -= self._block.cost
                if self._budget_left < self._checkpoint:
                    self._at_checkpoint()
        except BaseException as failure:
            self._fail(failure)

    def _enter(self, address: int, size: int) -> tuple[Block, int] | None:
        """Take the slow way into a block. Return it and the edges taken, or None if Unicorn has to stop first."""
        start = self._pointer_to(address)
        edges = self._edges_to(start)
        self._reached |= edges
        if address in self._traps and start != self._served:
            self._stop_at(start)
            return None
        block = self._blocks.get(start)
        source = self.memory.read(address, size)
        if block is None or block.source != source:
            if not self._study(start, source):
                self._block = self._outside
                self._stop_at(start)
                return None
            block = self._blocks[start]
        self._served = None
        if address not in self._traps and self.memory.is_steady(address, size):
            self._block.links[address] = block, edges
        return block, edges

    def _on_probe(self, handle: int, address: int, size: int, data: None) -> None:
        if not self._is_stepping:  # Otherwise it must come after the step, and Unicorn promises no order of its hooks.
            self._probe(address)

    def _probe(self, address: int) -> None:
        try:
            decoded = self._probes[address][1]
            pointer = decoded.instruction.pointer
            if address in self._traps and pointer != self._block.start:
                self._stop_at(pointer)
                return
            if decoded.is_refused:
                raise Halt(self._refusal(decoded), pointer)
            if decoded.has_unseen_choice:
                self._reached |= self._edge_bit(pointer, TAKEN if self._passes(decoded) else NOT_TAKEN)
            if self.tracer.compare and self._decides(decoded) and (values := self._compared(decoded)):
                self.site = pointer
                self.tracer.compare(*values)
            if (decoded.is_replaced or decoded.is_attended) and not self.engine.failure:
                self.site = pointer
                if self._attend(decoded):
                    self._pass_over(decoded)
        except BaseException as failure:
            self._fail(failure)

    def _pass_over(self, decoded: D) -> None:
        """Keep Unicorn from running the present instruction. It leaves its block, and starts another at the next."""
        self._budget_left -= _REPLACEMENT_COST
        if not decoded.is_replaced:  # Its block goes on, and the jump at the end of that is not taken now.
            self._block = self._outside
        self.engine.set(self.REGISTER_NUMBERS["pc"], decoded.next_pointer)

    # Hot loops.

    def _wait(self, instructions: int) -> None:
        self._patience = instructions
        self._checkpoint = max(self._budget_left - instructions, 0)

    def _at_checkpoint(self) -> None:
        """At the start of a block, halt if the budget is spent, or stop Unicorn if the block is in a loop."""
        block = self._block
        if self._budget_left < 0:
            raise out_of_budget(block.start)
        self._wait(2 * self._patience)
        if self._budget_left > _HOT and not (self._is_stepping or self.tracer.compare):
            self._loop = loop_at(block, self._is_plain, self._is_new_edge)
        if self._loop:
            self._budget_left += block.cost
            self._stop_at(block.start)

    def _is_plain(self, block: Block) -> bool:
        """Say whether a block has nothing left for Python to see, and leads only where its code says."""
        last, address = block.last, block.start & self._address_bits
        if last is None or (last.jump and (last.jump != "jump" or last.target is None)):
            return False
        if not self.memory.is_steady(address, len(block.source)):
            return False
        for decoded in islice(self.straight_run(block.start), block.cost):
            pointer = decoded.instruction.pointer
            if decoded.is_refused or decoded.is_replaced or decoded.is_attended or not self._can_be_counted(decoded):
                return False
            choices = (
                self._edge_bit(pointer, TAKEN) | self._edge_bit(pointer, NOT_TAKEN) if decoded.has_unseen_choice else 0
            )
            if pointer & self._address_bits in self._traps or choices & ~self._reached:
                return False
        return True

    def _is_new_edge(self, block: Block, pointer: int) -> bool:
        last = block.last
        if last is None or not (last.jump and last.conditional):
            return False
        return not self._reached & self._edge_bit(last.pointer, NOT_TAKEN if pointer == last.following else TAKEN)

    def _run_loop(self, loop: Loop, pointer: int) -> int:
        """Run a loop from a code pointer. Return where to go on, which after a fault is the faulting instruction."""
        if self._loop_runner is None:
            self._loop_runner = LoopRunner(self._open_cpu(), self._fill_tlb, self._address_bits)
            self._map_memory(self._loop_runner.engine)
        # The last blocks that the budget allows run as usual, so that it ends at the same one either way.
        most = self._budget_left - max(each.cost for each in loop.blocks)
        count, has_left = self._loop_runner.run(loop, self.engine, pointer, most)
        self._budget_left -= count
        self._wait(_HOT // 16 if count > _HOT else self._patience)
        if any(
            self.memory.read(each.start & self._address_bits, len(each.source)) != each.source for each in loop.blocks
        ):
            raise Halt("changes a loop's code after thousands of its rounds, which is not modelled", pointer)
        pointer = self._pointer_to(self.get("pc"))
        if has_left:
            self._block = loop.exits[pointer]
            self._reached |= self._edges_to(pointer)
        self._block = self._outside
        return pointer

    # Edges.

    def _edge_bit(self, site: int, way: int) -> int:
        return self._edge_bits.setdefault((site, way), 1 << len(self._edge_bits))

    def _edges_to(self, pointer: int) -> int:
        """Return the mask of the edges that the present block takes in going to `pointer`."""
        last = self._block.last
        if last is None or not last.jump:
            return 0
        edges = 0
        if last.conditional:
            if pointer == last.following:
                return self._edge_bit(last.pointer, NOT_TAKEN)
            edges = self._edge_bit(last.pointer, TAKEN)
        if last.target is None and self._target_counts(last, pointer):
            edges |= self._edge_bit(last.pointer, pointer)
        return edges

    def _target_counts(self, jump: Instruction, target: int) -> bool:
        if target <= TAKEN or target & self._address_bits == RETURN:  # A null target would read as a direction.
            return False
        if jump.jump != "return":
            return True
        if target not in self._return_addresses and self.is_return_address(target):
            self._return_addresses.add(target)
        return target not in self._return_addresses

    # What is known of the code.

    def straight_run(self, pointer: int) -> Iterator[D]:
        """Yield the instructions up to the first that ends a block, but no more than one block could have."""
        end = pointer + 2 * PAGE
        while pointer < end and self.platform.region(pointer & self._address_bits, self.platform.shortest_instruction):
            decoded = self.decode(pointer)
            yield decoded
            if decoded.instruction.jump or decoded.is_refused or decoded.is_replaced:
                return
            pointer = decoded.next_pointer

    def _study(self, start: int, source: bytes) -> bool:
        """Learn a block. Return False if Unicorn has to stop, as what it has compiled may lack new bytes or probes."""
        address = start & self._address_bits
        self.engine.discard(address, max(len(source), 1))
        self._check_target(start)
        # Probes are set past the block's end too, as Unicorn cannot always stop where one block runs into the next.
        run = list(self.straight_run(start))
        if self._is_stale(start, run):
            self._forget_code()
            self._decoded.clear()
            return False
        if self._add_probes(run):
            return False
        inside = [each.instruction for each in run if each.instruction.pointer < start + len(source)]
        if not inside:
            raise Halt(_REFUSED, start)
        self.vet_code(address, len(source))
        self.check_code(inside[-1].pointer & self._address_bits, self.platform.shortest_instruction)
        self.memory.code_pages.update(pages(address, len(source)))
        self._blocks[start] = Block(start, source, len(inside), inside[-1])
        previous = self._block.last
        return previous is not None and not previous.jump  # Then the block before has seen to this one's probes.

    def _add_probes(self, run: Sequence[D]) -> bool:
        """Give a probe to each instruction that needs one. Return whether any is new."""
        count = len(self._probes)
        for decoded in run:
            address = decoded.instruction.pointer & self._address_bits
            if address in self._probes:
                continue
            falls_into_trap = address in self._traps and decoded is not run[0]
            is_traced = self.setup.traceable and self._decides(decoded)
            if self._needs_probe(decoded) or falls_into_trap or is_traced:
                self._probes[address] = self.engine.hook(uc.UC_HOOK_CODE, self._on_probe, address, address), decoded
        return len(self._probes) != count

    def _needs_probe(self, decoded: D) -> bool:
        """Say whether Python has to see each run of an instruction, wherever it is."""
        return decoded.is_refused or decoded.is_replaced or decoded.is_attended or decoded.has_unseen_choice

    def _is_stale(self, start: int, run: Sequence[D]) -> bool:
        """Say whether the block or the probes that are known here were made for other code."""
        known = self._blocks.get(start)
        if known and self.memory.read(start & self._address_bits, len(known.source)) != known.source:
            return True
        for decoded in run:
            probe = self._probes.get(decoded.instruction.pointer & self._address_bits)
            if probe and probe[1] != decoded:
                return True
        return False

    def _unlink(self) -> None:
        """Make every block be entered the slow way once more."""
        for block in self._blocks.values():
            block.links.clear()

    def _forget_code(self) -> None:
        self._unlink()
        for block in self._blocks.values():
            self.engine.discard(block.start & self._address_bits, max(len(block.source), 1))
        for handle, _ in self._probes.values():
            self.engine.unhook(handle)
        self._blocks = {}
        self._probes = {}
        self._return_addresses.clear()

    # Memory.

    def _fill_tlb(self, page: int, access: int) -> tuple[int, int] | None:
        region = self.platform.region(page)
        if region is None or (access == uc.UC_MEM_FETCH and not region.runs):
            self._miss = _Miss(page, access)
            return None
        self.memory.offset(page)  # This fills the page.
        if access != uc.UC_MEM_FETCH:
            self._resume_instruction()
        rights = uc.UC_PROT_READ
        if region.runs:
            rights |= uc.UC_PROT_EXEC
        if access == uc.UC_MEM_WRITE:  # A page is writable only once a store has asked for it, and made it dirty.
            rights |= uc.UC_PROT_WRITE
            self.memory.dirty.add(page)
            if page in self.memory.code_pages:
                self._unlink()
        return page, rights

    # Tracing.

    def _replace_tracing_hooks(self) -> None:
        engine = self.engine
        self._forget_code()
        engine.flush_tlb()
        while self._tracing_removers:
            self._tracing_removers.pop()()
        needs_accesses = self.tracer.access or self._watches
        if needs_accesses:
            handle = engine.uc.hook_add(uc.UC_HOOK_MEM_READ | uc.UC_HOOK_MEM_WRITE, self._on_access)
            self._tracing_removers.append(partial(engine.uc.hook_del, handle))
        self._is_stepping = bool(needs_accesses or self.tracer.step)
        if self._is_stepping:
            handle = engine.hook(uc.UC_HOOK_CODE, self._on_step)
            self._tracing_removers.append(partial(engine.unhook, handle))

    def _on_step(self, handle: int, address: int, size: int, data: None) -> None:
        try:
            self._tell_accesses()
            self.site = address | self._block.start & ~self._address_bits
            # Unicorn stops at a hook inside a block, and reaches that instruction again once the hook has been served.
            comes_again = address in self.hooks and self.site != self._block.start
            if self.tracer.step and not self.engine.failure and not comes_again:
                self.tracer.step()
            if address in self._probes and not self.engine.failure:
                self._probe(address)
        except BaseException as failure:
            self._fail(failure)

    def _on_access(self, cpu: unicorn.Uc, access: int, address: int, size: int, value: int, data: None) -> None:
        self._resume_instruction()
        if self.platform.region(address, size):
            loaded = None if access == uc.UC_MEM_WRITE else self.memory.read_number(address, size)
            self._pending_accesses.append((address, size, loaded))

    def _tell_accesses(self) -> None:
        """Tell of the last instruction's accesses. They were held, as Unicorn reports a store before it makes it."""
        accesses = self._pending_accesses
        self._pending_accesses = []
        for address, size, loaded in accesses:
            if loaded is None:
                self.accessed(address, size, self.memory.read_number(address, size), True)
            else:
                self.accessed(address, size, loaded, False)
