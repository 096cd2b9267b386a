"""A machine whose code Unicorn runs as it is, with a hook on each block for edges, traps and the budget.

A conditional instruction that is no jump has a hook of its own, a probe. Guest memory is reached through
Unicorn's TLB, whose misses fill pages and find the dirty ones.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import unicorn
from unicorn import unicorn_const as uc

from ...platforms.base import Platform
from ...support.errors import Halt
from ...support.junk import Junk
from ..base import NOT_TAKEN, RETURN, TAKEN, Edge, Flow, Machine, PreparedCall, Setup, Tracer, out_of_budget
from ..engine import Engine
from ..memory import PAGE, pages
from .instruction import Instruction, holds

_NULL_REACH = 0x8000
_UNSTOPPED = "has to be stopped at an IT block, which is not modelled"
_MOST_HOOKS = 500_000
"""In one call. Each takes as long as hundreds of instructions, so a loop through them has a limit of its own."""

Links = dict[int, tuple["Block", int]]


@dataclass(eq=False, slots=True)
class Block:
    """A straight run of code, as Unicorn has cut it."""

    start: int = 0
    source: bytes = b""
    cost: int = 0
    last: Instruction | None = None
    computed: bool = False
    """Whether it ends in a jump whose targets are counted, as those of a return are not."""
    links: Links = field(default_factory=dict)
    """For each address that it has led to with nothing to attend to: the block there, and the edges taken."""


class DirectMachine(Machine):
    CALL_SIZE = 4
    NUMBERS: ClassVar[Mapping[str, int]]
    """Unicorn's for each register, the pc among them."""

    def __init__(self, platform: Platform, setup: Setup, cpu: unicorn.Uc) -> None:
        super().__init__(platform, setup)
        self.engine = Engine(cpu, self._fill_tlb)
        self._traps = {RETURN}
        self._edges: dict[Edge, int] = {}
        self._reached = self._left = self._hooks_met = 0
        self._decoded: dict[int, Instruction] = {}
        self._blocks: dict[int, Block] = {}
        self._block = self._outside = Block()
        self._probes: dict[int, tuple[int, Instruction]] = {}  # an address: Unicorn's hook, what is there
        self._tracing: list[Callable[[], None]] = []  # how to remove each hook that tracing has added
        self._accesses: list[tuple[int, int, int | None]] = []
        self._resume: int | None = None
        self._served: int | None = None
        self._missed: tuple[int, int] | None = None
        self._junk_context: tuple[Junk | None, Any] = None, None
        self.memory.on_code_write = lambda address, size: self._unlink()
        for region in platform.regions:
            self.engine.map(region.start, region.size, self.memory.buffer, self.memory.offset(region.start) or 0)
        self.engine.hook(uc.UC_HOOK_BLOCK, self._on_block)
        self._clean_context = self.engine.uc.context_save()

    # What a CPU supplies.

    @abstractmethod
    def _decode(self, address: int) -> Sequence[Instruction]:
        """The instruction at `address`, and any that cannot be read without it."""

    @abstractmethod
    def _is_computed(self, run: Sequence[Instruction]) -> bool:
        """Whether the jump through a register that ends `run` is neither a return nor the linker's."""

    @abstractmethod
    def _with_state(self, address: int) -> int:
        """Odd if the CPU is running Thumb code."""

    @abstractmethod
    def _operand(self, name: str) -> tuple[int, int] | None: ...

    @abstractmethod
    def _initial_registers(self, junk: Junk) -> None: ...

    # The Machine interface.

    def get(self, register: str) -> int:
        return self.engine.get(self.NUMBERS[register])

    def set(self, register: str, value: int) -> None:
        self.engine.set(self.NUMBERS[register], value)

    @property
    def lowest_stack(self) -> int:
        """To a page, and as far as any call has written. Below the stack there is no memory."""
        stack = self.setup.stack
        return max(stack.start, min((p for p in self.memory.dirty if p + PAGE - 1 in stack), default=stack.stop - PAGE))

    @property
    def hooks_met(self) -> int:
        return self._hooks_met

    @property
    def return_address(self) -> int:
        return self.get(self.setup.convention.link)

    @property
    def effort(self) -> int:
        return self.spent // 4 + 80 * self.hooks_met

    def begin(self, junk: Junk) -> None:
        self.memory.reset(junk)
        self._reached = self.spent = self._hooks_met = 0
        if len(self.memory.dirty) > 400:  # a wild run would otherwise slow every later one
            self.memory.dirty.clear()
            self.engine.flush_tlb()

    def close(self) -> None:
        self.engine.close()
        super().close()

    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        entry, preserved, stack_end = prepared.entry, prepared.preserved, prepared.stack_end

        def call(*arguments: int) -> list[str]:
            self._clear_registers()
            self._awaited.clear()
            prepared.set_registers()
            for put, value in zip(prepared.argument_writers, arguments, strict=True):
                put(value)
            before = list(map(self.get, preserved))
            self._run(entry)
            self.stack_used = range(self.lowest_stack, stack_end)
            return [name for name, value in zip(preserved, before, strict=True) if self.get(name) != value]

        return call

    def reached(self) -> int:
        return self._reached

    def edges(self, mask: int) -> list[Edge]:
        return [edge for edge, bit in self._edges.items() if mask & bit]

    def trace(self, tracer: Tracer) -> None:
        changes = (not tracer.step, not tracer.access) != (not self.tracer.step, not self.tracer.access)
        super().trace(tracer)
        if changes:
            self._retrace()

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self._retrace()

    def decode(self, address: int) -> Instruction:
        known = self._decoded.get(address)
        if known is None or self.memory.read(address & ~1, len(known.data)) != known.data:
            self._decoded |= {each.address: each for each in self._decode(address)}
        return self._decoded[address]

    def flow(self, address: int) -> Flow:
        each = self.decode(address)
        ends = each.refused or (each.jumps and not (each.calls or each.conditional))
        return Flow(None if ends else each.following, each.target, each.conditional)

    def disassemble(self, address: int) -> tuple[str, int]:
        instruction = self.decode(address)
        return instruction.text, len(instruction.data)

    def range_check(self, address: int) -> tuple[int, int] | None:
        each = self.decode(address)
        if each.name not in ("cmp", "and", "ands") or not each.operands[-1].startswith("#"):
            return None
        value, limit, _ = each.inputs(self._operand) or (0, -2, 0)
        if each.name != "cmp":
            return None if limit & limit + 1 else (value & limit, limit + 1)
        condition = self._next_condition(each)
        return (value, limit + (condition in ("hi", "ls"))) if condition in ("hi", "ls", "hs", "lo") else None

    def _clear_registers(self) -> None:
        cpu, junk = self.engine.uc, self.memory.junk
        if self._junk_context[0] is not junk:
            cpu.context_restore(self._clean_context)
            self._initial_registers(junk)
            self._junk_context = junk, cpu.context_save()
        cpu.context_restore(self._junk_context[1])

    def _trap(self, address: int, by_return: bool) -> None:
        if not by_return:
            self._forget()  # code may fall into it
        elif address not in self._traps:
            self._unlink()
        self._traps.add(address)

    # Running.

    def _run(self, entry: int) -> None:
        self._left, self._block, self._served = self.setup.budget, self._outside, None
        self._accesses.clear()
        address, limit = entry, self.hooks_met + _MOST_HOOKS
        try:
            while address & ~1 != RETURN or self._awaited:
                if address & ~1 in self._traps and address != self._served:
                    self.site, self._block, self._served = address, self._outside, address
                    if self._arrive():
                        address, self._served, self._left = self.return_address, None, self._left - 1
                    elif address & ~1 == RETURN:
                        return
                    if self._left < 0 or self.hooks_met > limit:
                        raise out_of_budget()
                else:
                    address = self._go(address)
        except Halt as halt:
            halt.address = self.site if halt.address is None else halt.address
            raise
        finally:
            self.spent += self.setup.budget - self._left

    def _arrive(self) -> bool:
        """Serve the returns and the hook at `site`. True if its routine is to be skipped."""
        if serve := self.return_traps.get(self.site & ~1):
            serve()
        handler = self.hooks.get(self.site & ~1)
        if handler is None:
            return False
        self._hooks_met += 1
        return handler()

    def _go(self, address: int) -> int:
        """Run until there is something to attend to. Returns where to go on."""
        self._check_target(address)
        self._resume = self._missed = None
        self._outside.links.clear()
        error = self.engine.runner(address)()
        self.engine.raise_failure()
        self._tell_accesses()
        address = self._with_state(self.get("pc"))
        if self._resume is not None:
            if address != self._resume:
                raise Halt(_UNSTOPPED, self._resume)
            return address
        page, access = self._missed or (0, None)
        if access == uc.UC_MEM_FETCH:
            self._reached |= self._edges_to(address)
            if address & ~1 not in self._traps:
                self._check_target(address)
                raise Halt(f"runs on to {page:#010x}, where there is no code", address)
            return address
        if access is None:
            raise Halt("meets an instruction that the CPU refuses" if error else "stops the CPU", address)
        verb, stack = "writes to" if access == uc.UC_MEM_WRITE else "reads", self.setup.stack
        if 0 < stack.start - page <= len(stack):
            raise Halt(f"uses more than its {len(stack):,} bytes of stack", address)
        why = "through a null pointer" if page < _NULL_REACH else "where there is no memory"
        raise Halt(f"{verb} the page at {page:#010x}, {why}", address)

    def _check_target(self, address: int) -> None:
        self.check_code(address & ~1, 2)
        if address % 4 and (address % 2 == 0 or self.platform.pointer_size == 8):
            raise Halt(f"jumped to the misaligned address {address:#010x}", address)

    def _fail(self, failure: BaseException) -> None:
        self.engine.failure = self.engine.failure or failure
        self.engine.stop()

    def _leave(self, address: int) -> None:
        if self._resume is not None:
            raise Halt(_UNSTOPPED, self._resume)
        self._resume = address
        self.engine.stop()

    def _on_block(self, _: int, address: int, size: int, __: None) -> None:
        try:
            link = self._block.links.get(address) or self._enter(address, size)
            if link:
                self._block, edges = link
                self._reached |= edges
                self._left -= self._block.cost
                if self._left < 0:
                    raise out_of_budget(self._block.start)
        except BaseException as failure:
            self._fail(failure)

    def _enter(self, address: int, size: int) -> tuple[Block, int] | None:
        """The slow way into a block. None if Unicorn has to stop first."""
        start = self._with_state(address)
        edges = self._edges_to(start)
        self._reached |= edges
        if address in self._traps and start != self._served:
            self._leave(start)
            return None
        block, source = self._blocks.get(start), self.memory.read(address, size)
        if block is None or block.source != source:
            if not self._study(start, source):
                self._block = self._outside
                self._leave(start)
                return None
            block = self._blocks[start]
        self._served = None
        if address not in self._traps and self.memory.is_steady(address, size):
            self._block.links[address] = block, edges
        return block, edges

    def _edge(self, site: int, way: int) -> int:
        return self._edges.setdefault((site, way), 1 << len(self._edges))

    def _edges_to(self, address: int) -> int:
        last = self._block.last
        if last is None or not last.jumps:
            return 0
        if last.conditional and address == last.following:
            return self._edge(last.address, NOT_TAKEN)
        edges = self._edge(last.address, TAKEN) if last.conditional else 0
        counted = self._block.computed and address > TAKEN and address & ~1 != RETURN
        return edges | self._edge(last.address, address) if counted else edges

    def _on_probe(self, _: int, address: int, size: int, __: None) -> None:
        try:
            each = self._probes[address][1]
            if address in self._traps and each.address != self._block.start:
                self._leave(each.address)
                return
            if each.refused:
                raise Halt(f"reaches `{each.text}`, which is not modelled", each.address)
            if each.condition and not each.jumps:
                passes = holds(each.condition, self.get("flags"))
                self._reached |= self._edge(each.address, TAKEN if passes else NOT_TAKEN)
            if self.tracer.compare and self._reports(each) and (pair := each.compared(self._operand)):
                self.site = each.address
                self.tracer.compare(*pair)
        except BaseException as failure:
            self._fail(failure)

    # What is known of the code.

    def _straight(self, address: int) -> Iterator[Instruction]:
        """Up to the first jump, but no further than a block that starts here could need."""
        end = address + 2 * PAGE
        while address < end and self.platform.region(address & ~1, 4):
            each = self.decode(address)
            yield each
            if each.jumps or each.refused:
                return
            address = each.following

    def _next_condition(self, instruction: Instruction) -> str:
        nearby = zip(range(4), self._straight(instruction.following), strict=False)
        return next((each.condition for _, each in nearby if each.condition), "")

    def _reports(self, each: Instruction) -> bool:
        if not each.decides or each.only_compares:
            return each.decides
        user = self.decode(each.following)
        return bool(user.condition) or user.name.startswith(("adc", "sbc"))

    def _study(self, start: int, source: bytes) -> bool:
        """Learn a block. False if Unicorn has to stop, as its translation may predate these bytes or probes."""
        self._discard(start, len(source))
        self._check_target(start)
        run = list(self._straight(start))  # past the block's end, as Unicorn cannot stop inside an IT block
        last, probes = self._block.last, len(self._probes)
        if self._is_stale(start, run):
            self._forget()
            self._decoded.clear()
            return False
        for each in run:
            at = each.address & ~1
            wanted = each.refused or (each.condition and not each.jumps) or (at in self._traps and each is not run[0])
            if at not in self._probes and (wanted or (self.setup.traceable and self._reports(each))):
                self._probes[at] = self.engine.hook(uc.UC_HOOK_CODE, self._on_probe, at, at), each
        if probes != len(self._probes):
            return False
        run = [each for each in run if each.address < start + len(source)]
        if not run:
            raise Halt("meets an instruction that the CPU refuses", start)
        self.vet_code(start & ~1, len(source))
        self.check_code(run[-1].address & ~1, 2)
        self.memory.code_pages.update(pages(start & ~1, len(source)))
        computed = run[-1].jumps and run[-1].target is None and self._is_computed(run)
        self._blocks[start] = Block(start, source, len(run), run[-1], computed)
        return last is not None and not last.jumps

    def _is_stale(self, start: int, run: Sequence[Instruction]) -> bool:
        known = self._blocks.get(start)
        if known and self.memory.read(start & ~1, len(known.source)) != known.source:
            return True
        return any(self._probes.get(each.address & ~1, (0, each))[1] != each for each in run)

    def _discard(self, start: int, size: int) -> None:
        self.engine.discard(start & ~1, max(size, 1))

    def _unlink(self) -> None:
        for block in self._blocks.values():
            block.links.clear()

    def _forget(self) -> None:
        self._unlink()
        for block in self._blocks.values():
            self._discard(block.start, len(block.source))
        for hook, _ in self._probes.values():
            self.engine.unhook(hook)
        self._blocks, self._probes = {}, {}

    # Memory and tracing.

    def _fill_tlb(self, page: int, access: int) -> tuple[int, int] | None:
        region = self.platform.region(page)
        if region is None or (access == uc.UC_MEM_FETCH and not region.runs):
            self._missed = page, access
            return None
        self.memory.offset(page)
        if access == uc.UC_MEM_WRITE:
            self.memory.dirty.add(page)
            if page in self.memory.code_pages:
                self._unlink()
        return page, uc.UC_PROT_READ | uc.UC_PROT_EXEC * region.runs | uc.UC_PROT_WRITE * (access == uc.UC_MEM_WRITE)

    def _retrace(self) -> None:
        engine = self.engine
        self._forget()
        self.engine.flush_tlb()
        while self._tracing:
            self._tracing.pop()()
        if self.tracer.access or self._watches:
            accesses = engine.uc.hook_add(uc.UC_HOOK_MEM_READ | uc.UC_HOOK_MEM_WRITE, self._on_access)
            self._tracing.append(lambda: engine.uc.hook_del(accesses))
        if self._tracing or self.tracer.step:
            steps = engine.hook(uc.UC_HOOK_CODE, self._on_step)
            self._tracing.append(lambda: engine.unhook(steps))

    def _on_step(self, _: int, address: int, size: int, __: None) -> None:
        try:
            self._tell_accesses()
            self.site = address | self._block.start & 1
            if self.tracer.step and not self.engine.failure and (address not in self._traps or self._at_start()):
                self.tracer.step()
        except BaseException as failure:
            self._fail(failure)

    def _at_start(self) -> bool:
        """A trap inside a block is reached again, once it has been served. A return address is no such trap."""
        return self.site == self._block.start or self.site & ~1 not in self.hooks

    def _on_access(self, cpu: unicorn.Uc, access: int, address: int, size: int, value: int, data: None) -> None:
        if self.platform.region(address, size):
            self._accesses.append((address, size, None if access == uc.UC_MEM_WRITE else self._value(address, size)))

    def _value(self, address: int, size: int) -> int:
        return int.from_bytes(self.memory.read(address, size), "little")

    def _tell_accesses(self) -> None:
        """Unicorn tells of a store before making it, so all are held until their instruction is over."""
        accesses, self._accesses = self._accesses, []
        for address, size, loaded in accesses:
            self.accessed(address, size, self._value(address, size) if loaded is None else loaded, loaded is None)
