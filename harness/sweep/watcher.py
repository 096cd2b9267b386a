"""Watches a run instruction by instruction, to learn which inputs it uses and what each address is made from."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..machine.base import Tracer, out_of_budget
from ..platforms.convention import Kind, Slot
from ..platforms.instruction import Instruction
from ..sides.observation import Decision, Watched
from ..support.errors import HaltKind
from ..symbolic import Number
from .companion import Companion
from .comparisons import Comparisons
from .inputs import Input, in_memory
from .operands import Operand
from .overruns import Overruns
from .record import PlainState, Record, State
from .side import RUNS_ON, FunctionSide
from .strays import Stray, Strays
from .taints import Taint as Taint
from .taints import joined
from .territory import REACH, STACK
from .world import DemandWorld

_LOWEST_BARE_ADDRESS = 0x0100_0000
"""A smaller constant is taken for an address only if a symbol is there."""
_MOST_NOTED_IN_A_BLOCK = 64
_WORD = 4
_STEPS_OF_AN_ENDLESS_RUN = 3000
_LONGEST_PROLOGUE = 8


class Watcher(Companion):
    """Watches one run. Read its fields once `watch` has returned it."""

    def __init__(self, side: FunctionSide, world: DemandWorld, registers: bool, most_steps: int) -> None:
        super().__init__(side.machine)
        self.tracer = Tracer(self._on_step, self._on_compare, self._on_access)
        self._side = side
        self._world = world
        self._most_steps = most_steps
        self._pair = side.function.pair
        self._pointer_size = side.machine.platform.pointer_size
        self._shown_registers = side.machine.REGISTERS if registers else ()

        self.record: Record
        self.values: dict[Input, int] = {}
        """Each input that the run has used, with its value. Memory that it has only stored to is among them."""
        self.addresses: dict[int, Input] = {}
        """The input at each address of the world's memory that the run has used."""
        self.constants: list[int] = []
        self._comparisons = Comparisons()
        self.comparisons = self._comparisons.found
        self.strays: list[Stray] = []
        self._strays = Strays(side, self.values, self._stray, lambda: self.watched.steps[-1][0], self._is_misaligned)
        self.homed_sites, self.short_pointers = self._strays.homed_sites, self._strays.short_pointers
        self.overrun: Stray | None = None
        """The first access that has run over the end of an array on the stack."""
        self.halfword_signs: dict[Input, set[bool]] = {}
        """For each field of 16 bits that has been loaded, whether the loads have extended its sign."""
        self.floats: set[Input] = set()
        """The inputs that an instruction which can trap has taken as floats, or as the upper word of a double."""
        self.sure_floats: set[Input] = set()
        """The inputs that an instruction has loaded as singles, or computed with as doubles."""
        self.tested: set[Input] = set()
        """The inputs that a condition has depended on, and that may be pointers."""
        self.stack_widths: dict[int, int] = {}
        self.padding: dict[int, int] = {}
        """The words of the stack that arguments were pushed to only to make room, each with the site of that push."""
        self.reloaded: set[int] = set()
        self.unknown_arguments: set[int] = set()
        """The offsets of the words that the run has read from its caller's stack, and that hold no known argument."""
        self.touched: set[int] = set()
        """The address of each access outside the stack."""
        self.watched = Watched(is_machine_code=True)
        self.moment_steps: list[int] = []
        self.last_stores: list[dict[int, int]] = []
        """For each moment, the step that had last stored to each byte."""

        self._registers: dict[str, Taint] = {}
        self._memory: dict[int, Taint | None] = {}
        self._stores: dict[int, int] = {}
        self._instruction: Instruction | None = None
        self._parts: list[Instruction] = []
        """What is left to follow of an instruction that has several parts."""
        self._early_comparison: tuple[int, int] | None = None
        self._accesses = self._bytes_moved = 0
        self._address: Taint | None = None
        self._jump: Taint | None = None
        self._compared: Taint | None = None
        self._is_compared = False
        self._overruns = Overruns(side)
        self._taken: list[Taint] = []
        self._if_changed: tuple[Taint | None, dict[str, int]] | None = None

    @property
    def culprit(self) -> Taint | None:
        """What the address was made from at which the run has faulted."""
        if self.record.stop and self.record.stop.kind is HaltKind.BAD_JUMP:
            return self._jump
        return self._address

    @property
    def _operands(self) -> Taint | None:
        """What the values depend on that the present instruction compares."""
        return self._comparisons.operands

    # Taints.

    def _taint_of(self, input: Input, value: int) -> Taint:
        self.values.setdefault(input, value)
        if input.size >= self._pointer_size:
            return Taint(bases=(input,))
        return Taint(indexes=(input,), is_short=input.size == 2)

    def _combined(self, registers: Collection[str]) -> Taint | None:
        if self._registers.keys().isdisjoint(registers):
            return None
        names = sorted(registers)
        taints = [self._registers[name] for name in names if name in self._registers]
        if len(names) == 1:
            return taints[0]
        for name in names:
            if name not in self._registers and self._is_address(value := self.machine.get(name)):
                taints.append(Taint(anchor=value))
        return joined(taints)

    def _is_address(self, value: int) -> bool:
        platform = self.machine.platform
        if platform.region(platform.fold(value)) is None:
            return False
        return value >= _LOWEST_BARE_ADDRESS or self._pair.place(value) is not None

    def _set(self, register: str, taint: Taint | None) -> None:
        if taint is None:
            self._registers.pop(register, None)
        else:
            self._registers[register] = taint

    def _set_slot(self, slot: Slot, taint: Taint | None) -> None:
        for where in (slot,) if isinstance(slot, int) else slot:
            if isinstance(where, str):
                self._set(where, taint)
            else:
                self._memory[self.machine.get("sp") + where] = taint

    def _in_slot(self, slot: Slot) -> Taint | None:
        where = slot if isinstance(slot, int) else slot[0]
        if isinstance(where, str):
            return self._registers.get(where)
        return self._memory.get(self.machine.get("sp") + where)

    # The machine's instructions.

    def _on_step(self) -> None:
        machine = self.machine
        self._settle()
        if len(self.watched.steps) >= self._most_steps:
            raise out_of_budget(machine.site)
        self.watched.steps.append((machine.site, tuple(map(machine.get, self._shown_registers))))
        instruction = self._side.instruction(machine.site)
        if instruction.conditional:
            self._note_test(instruction)
        self._parts = list(instruction.steps)
        self._follow_parts()

    def _follow_parts(self) -> None:
        """Follow the present instruction up to its next access, which the machine has yet to tell of."""
        while self._parts:
            part = self._instruction = self._parts.pop(0)
            self._accesses = self._bytes_moved = 0
            if part.access:
                self._address = self._anchored(self._combined(part.access.address_registers), part.access.displacement)
                self._comparisons.note_instruction(part, self._address)
                return
            for target, taint in [(target, self._registers.get(source)) for target, source in part.renames]:
                self._set(target, taint)
            self._compute(part)
        if self._early_comparison:
            values, self._early_comparison = self._early_comparison, None
            self._on_compare(*values)

    def _anchored(self, taint: Taint | None, constant: int | None) -> Taint | None:
        """Return what a sum was made from, whose constant may be the address of a table."""
        if taint and taint.anchor is None and constant and constant > REACH and self._is_address(constant):
            return taint._replace(anchor=constant)
        return taint

    def _compute(self, instruction: Instruction) -> None:
        machine = self.machine
        if instruction.takes_floats:
            self._note_floats(instruction)
        taint = self._anchored(self._combined(instruction.reads), instruction.adds)
        if instruction.suggests == "double" and taint:
            self.sure_floats.update(each for each in taint.bases if each.size == 8)
        self._comparisons.note_instruction(instruction, taint)
        if instruction.jump and instruction.target is None:
            self._jump = taint
        if instruction.reads and not instruction.uses_flags:
            self._note_flags(instruction, taint)
        if taint and (instruction.operation or instruction.extends) and not _keeps_pointer(instruction):
            taint = taint.scaled()
        if instruction.may_skip:
            self._if_changed = taint, {name: machine.get(name) for name in instruction.writes}
            return
        for name in instruction.writes:
            counts_down = instruction.jump == "jump" and instruction.conditional and name in instruction.reads
            self._set(name, None if instruction.jump and not counts_down else taint)

    def _note_floats(self, instruction: Instruction) -> None:
        size = instruction.operand_size or _WORD
        for register in instruction.reads:
            bits = self.machine.get(register) & (1 << 8 * size) - 1
            for input in self._registers.get(register, Taint()).bases:
                # An integer that has been converted has other bits, unless it is zero.
                if input.size <= size and self.values[input] == bits >> 8 * (size - input.size) != 0:
                    self.floats.add(input)

    def _note_flags(self, instruction: Instruction, taint: Taint | None) -> None:
        """Note what the flags may depend on. Only an instruction that writes no register is sure to set them."""
        if not instruction.writes:
            self._compared, self._is_compared = taint, True
        elif taint and not self._is_compared:
            # A compiler often puts a move between the instruction that sets the flags and the branch.
            self._compared = joined([taint, self._compared]) if self._compared and instruction.copies else taint

    def _note_test(self, instruction: Instruction) -> None:
        in_flags = self._comparisons.in_flags if instruction.uses_flags else None
        for tested in (in_flags, self._combined(instruction.reads)):
            self.tested.update(tested.bases if tested else ())
        self._is_compared = False

    def _settle(self) -> None:
        """Finish what could not be known before the last instruction ran."""
        while self._parts:
            self._follow_parts()
        if self._if_changed:
            taint, before = self._if_changed
            self._if_changed = None
            for name, value in before.items():
                if self.machine.get(name) != value or name not in self._registers:
                    self._set(name, taint)

    def _on_compare(self, left: int, right: int) -> None:
        if self._parts and self._instruction and self._instruction.access:  # One value has yet to be loaded.
            self._early_comparison = left, right
            return
        self.watched.decisions.append(Decision(len(self.watched.steps) - 1, left, right, ""))
        if not self._side.is_own(self.machine.site):
            return
        if self._compared:
            self.constants.append(right)
        self._comparisons.note_values(self.machine.site, left, right)

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        self._follow_access(address, size, value, is_store)
        self._bytes_moved += size
        access = self._instruction.access if self._instruction else None
        if self._parts and access and self._bytes_moved >= access.size * len(access.data_registers):
            self._follow_parts()

    def _follow_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        instruction = self._instruction
        access = instruction.access if instruction else None
        register = None
        if access is None:
            self._address = None  # A device or the BIOS makes this access.
        elif access.data_registers:
            register = access.data_registers[min(self._accesses, len(access.data_registers) - 1)]
        if address in STACK:
            self._note_stack_access(address, size, value, is_store, register)
        self._accesses += 1
        if is_store:
            self._store(address, size, self._registers.get(register or ""))
            return
        taint = self._load(address, size)
        if register:
            self._set(register, taint)
        if access and taint and address in self.addresses and [each.size for each in taint.indexes] == [size] == [2]:
            self.halfword_signs.setdefault(taint.indexes[0], set()).add(access.is_signed)
        if instruction and instruction.jump:
            self._jump = taint

    def _note_stack_access(self, address: int, size: int, value: int, is_store: bool, register: str | None) -> None:
        instruction, convention = self._instruction, self.machine.platform.convention
        access = instruction.access if instruction else None
        if access and not self._accesses and self._overruns.is_overrun(address, access):
            self._note_overrun(address)
        if is_store:
            self._overruns.note_store(address, size, register, value)
        # To save an instruction, GCC makes room for locals by pushing more registers along with those that it saves.
        is_prologue = is_store and instruction and access and "sp" in instruction.writes
        if not (is_prologue and access):
            return
        is_with_link = convention.link in access.data_registers and register in self._registers
        if is_with_link or (register in convention.other_arguments and self._only_makes_room(register)):
            self.padding[address] = self.machine.site

    def _only_makes_room(self, register: str | None) -> bool:
        """Say whether a push is of a register that a prologue has not set, or is as in `push ecx; mov ecx, esp`."""
        side, steps = self._side, self.watched.steps
        if len(steps) <= _LONGEST_PROLOGUE and all(register not in side.instruction(site).writes for site, _ in steps):
            return True
        push = side.instruction(self.machine.site)
        following = side.instruction(push.pointer + push.size)
        return following.copies and following.reads == {"sp"}

    def _load(self, address: int, size: int) -> Taint | None:
        input = self._note_access(address, size, is_store=False)
        if input is not None and self._instruction and self._instruction.suggests == "single":
            self.sure_floats.add(input)
        if address in STACK and address in self._stores:
            self.reloaded.add(address)
        elif address >= self._side.entry_stack_pointer:
            self._note_read_from_caller(address, size)
        if address in self._memory:
            return self._memory[address]
        if input is not None:
            return self._taint_of(input, self.values[input])
        if self._address and address not in STACK:  # It is an entry of a constant table.
            return self._address.scaled()
        return None

    def _note_read_from_caller(self, start: int, size: int) -> None:
        side, word = self._side, self.machine.platform.convention.word
        for address in range(start, min(start + size, STACK.stop)):
            offset = address - side.entry_stack_pointer
            offset -= offset % word
            if offset in side.spare_words and address not in self._stores and address not in side.outputs:
                self.unknown_arguments.add(offset)

    def _store(self, address: int, size: int, taint: Taint | None) -> None:
        self._note_access(address, size, is_store=True)
        self._memory[address] = taint
        self._stores.update(dict.fromkeys(range(address, address + size), len(self.watched.steps) - 1))

    def _note_access(self, address: int, size: int, is_store: bool) -> Input | None:
        """Check an access whose address has the present taint. Return the input that is there, if any."""
        taint = self._address
        is_register = address in self.machine.platform.built_in.lasting
        if is_register:  # The instruction's own address leads elsewhere.
            taint = None
        if address in STACK:
            self.stack_widths[address] = max(size, self.stack_widths.get(address, 0))
            if taint and taint.anchor is not None:
                self._strays.check_stack_index(address, taint)
            return None
        self.touched.add(address)
        base = self._strays.base_of(address, size, taint) if taint else None
        if not self._side.variables.holds(address, size):
            if is_store and not is_register:  # A register that starts with a fixed value may be given another.
                self._stray(address, "writes to a constant", taint or Taint())
            return None
        input = in_memory(base, address - self.values[base] if base else address, size)
        self.addresses.setdefault(address, input)
        if input not in self.values:
            self.values[input] = self._world.first_number(address, size)
        return input

    def _stray(self, address: int, what: str, taint: Taint, is_sure: bool = True) -> None:
        self.strays.append(Stray(self.watched.steps[-1][0], address, what, taint, is_sure))

    def _note_overrun(self, address: int) -> None:
        what = "runs over the end of a local array"
        self.overrun = self.overrun or Stray(self.watched.steps[-1][0], address, what, Taint())

    def _is_misaligned(self, address: int, size: int) -> bool:
        """Say whether the present instruction has asked for an odd address. Some buses drop its low bits."""
        access = self._instruction.access if self._instruction else None
        if access is None or self._accesses != 1:
            return False
        alignment = min(size & -size, _WORD)
        asked = sum(map(self.machine.get, access.address_registers)) + access.displacement
        return address % alignment != 0 or 0 < self.machine.platform.fold(asked % (1 << 32)) - address < alignment

    def points_to_globals_unasked(self) -> bool:
        """Say whether a pointer that was followed leads to a global, although the code never compares it with one."""
        modulus = 1 << 8 * self._pointer_size
        compared = {each.left % modulus for each in self.watched.decisions if each.left == each.right}
        return any(self.values[each] not in compared for each in self._strays.global_pointers)

    # What Python does on the code's behalf.

    def begin(self, arguments: Sequence[tuple[Operand, Input, Number]]) -> None:
        for operand, input, _ in arguments:
            taint = self._taint_of(input, self._world.value(input))
            for where in (operand.slot,) if isinstance(operand.slot, int) else operand.slot:
                if isinstance(where, str):
                    self._registers[where] = taint
                else:
                    self._memory[self._side.entry_stack_pointer + where] = taint

    def state(self, plain: PlainState) -> State:
        self._settle()
        self.moment_steps.append(len(self.watched.steps) - 1)
        self.last_stores.append(dict(self._stores) if self._shown_registers else {})
        return plain

    def take(self, slot: Slot, kind: Kind) -> Number:
        self._settle()
        if taint := self._in_slot(slot):
            self._taken.append(taint)
        return super().take(slot, kind)

    def take_address(self, slot: Slot, size: int, is_store: bool) -> int:
        self._settle()
        address = super().take_address(slot, size, is_store)
        self._accesses = 0
        # If the block is too long, then its size is to blame.
        sizes = Taint(indexes=tuple(each for taint in self._taken for each in taint.inputs))
        own = self._in_slot(slot) or Taint(anchor=address)
        self._address = joined([own, sizes])
        platform = self.machine.platform
        if platform.region(platform.fold(address), size):
            self._note_block(platform.fold(address), size, is_store)
        return address

    def _note_block(self, start: int, size: int, is_store: bool) -> None:
        unit = _WORD if (start | size) % _WORD == 0 else 1
        noted = range(start, start + size, unit)
        if start >= self._side.entry_stack_pointer and not is_store:
            self._note_read_from_caller(start, size)
        if start not in STACK:
            for address in (*noted[:_MOST_NOTED_IN_A_BLOCK], noted[-1]):
                self._note_access(address, unit, is_store)
        elif self._address and self._address.indexes:
            if self._overruns.leaves(start, start + size - 1, is_store):
                self._note_overrun(noted[-1])
            self._strays.check_stack_index(noted[-1], self._address._replace(anchor=start))

    def on_copy(self, target: int, source: int, size: int) -> None:
        for offset in range(0, min(size, _WORD * _MOST_NOTED_IN_A_BLOCK), _WORD):
            input = self.addresses.get(source + offset)
            first = self._taint_of(input, self.values[input]) if input and input in self.values else None
            self._memory[target + offset] = self._memory.get(source + offset, first)
        self._note_block_store(target, size)

    def on_fill(self, target: int, byte: Number, size: int) -> None:
        self._memory.update(dict.fromkeys(range(target, target + min(size, _WORD * _MOST_NOTED_IN_A_BLOCK))))
        self._note_block_store(target, size)

    def _note_block_store(self, target: int, size: int) -> None:
        self._taken.clear()
        self._overruns.note_store(target, size)
        if self._shown_registers:
            self._stores.update(dict.fromkeys(range(target, target + size), len(self.watched.steps) - 1))

    def on_put(self, slot: Slot, kind: Kind, number: Number, input: Input | None) -> None:
        if input is not None:
            self._set_slot(slot, self._taint_of(input, self._world.value(input)))
        else:
            self._set_slot(slot, joined(self._taken) if self._taken else None)
        self._taken.clear()

    def on_store(self, address: int, size: int, number: Number, input: Input) -> None:
        self._memory[address] = self._taint_of(input, self._world.value(input))
        self._stores.pop(address, None)
        self._overruns.note_store(address, size)

    def on_turn(self, turn: int) -> None:
        for address, _, input in self._world.patches(turn):
            self._memory[address] = self._taint_of(input, self._world.value(input))
            self.addresses.setdefault(address, input._replace(turn=0))


def _keeps_pointer(instruction: Instruction) -> bool:
    """Say whether an instruction only extends a whole word, as code for a CPU with wide registers does to pointers."""
    return instruction.extends is not None and instruction.extends[0] >= _WORD


def watch(side: FunctionSide, record: Record, to_explain: bool = False) -> Watcher:
    """Repeat a side's run under watch. `to_explain` also keeps the registers at each step, and who stored each byte."""
    most_steps = _STEPS_OF_AN_ENDLESS_RUN if record.impossible == RUNS_ON else side.machine.setup.budget
    watcher = Watcher(side, record.world, to_explain, most_steps)
    watcher.record = side.run(record.world, record.leftovers, watcher)
    for input, value in watcher.record.inputs.items():
        watcher.values.setdefault(input, value)
    return watcher
