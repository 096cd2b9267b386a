"""What one instruction does to the contents of registers and of the stack, and which inputs it thereby uses."""

from __future__ import annotations

from collections.abc import Iterable

from ..platforms.convention import Location
from ..platforms.instruction import Access, Instruction
from .function import Body
from .needs import Needs
from .summary import (
    AT_ENTRY,
    INCIDENTAL,
    LEFT_OVER,
    NOTHING,
    STORED,
    WHOLE,
    Content,
    Held,
    Input,
    Known,
    Maker,
    Summary,
)

Places = dict[Location, Content]
"""A state: the content of each register and each offset from the entry's stack pointer. The rest hold NOTHING."""
FLAGS = "flags"
"""The name under which a state keeps the makers of the value that last set the flags."""
_LARGEST_OFFSET = 0x1_0000
"""A number to which more than this is added is taken for an index, and the constant for an address."""
_MOST_ARGUMENT_BYTES = 0x100
_LARGEST_FRAME = 0x100_0000
_ADRIFT = -4 * _LARGEST_FRAME
"""The offset that stands for a stack pointer which has moved by an unknown amount. No frame reaches near it."""
DOUBLE_SIZE = 8


class Effects:
    """Applies the instructions of one function to its states, and adds what they use to its summary."""

    def __init__(self, body: Body, summary: Summary) -> None:
        self._body = body
        self._summary = summary
        self._convention = body.platform.convention
        self._usual_size = body.platform.pointer_size
        self._saved = {*self._convention.preserved, self._convention.link}
        self.needs = Needs()
        self.literals: set[int] = set()
        """The addresses among its code that it loads from."""
        self.escapes: set[int] = set()
        """The offsets on the stack whose addresses it passes on or indexes."""
        self.spills: dict[int, dict[Input, int]] = {}
        """For each offset on the stack, the inputs that are stored there and how many bytes of each."""
        self.pushed: dict[int, set[Input]] = {}
        """The inputs that are pushed to each offset by an instruction that saves no register for the caller."""
        self.loaded: set[int] = set()
        """The offsets on the stack that it loads from."""
        self.suggested: dict[str, set[Input]] = {"single": set(), "double": set()}
        """The inputs that some instruction treats as floats of each precision."""
        self._padding: set[int] = set()

    def apply(self, instruction: Instruction, state: Places) -> None:
        """Change a state as an instruction does. Jumps, and conditions on the flags, are left to the caller."""
        self._anchor_stack(state)
        for part in instruction.steps:
            if part.renames:
                state.update({target: state.get(source, NOTHING) for target, source in part.renames})
            else:
                self._apply_part(part, state)

    def _anchor_stack(self, state: Places) -> None:
        """Count the stack pointer from a place of its own if it is not known, as after `alloca`.

        The arguments that are then stored for a callee can still be found.
        """
        stack = state.get("sp", NOTHING)
        if stack.known is None or stack.known != Known(stack.known.value, on_stack=True):
            for offset in [each for each in state if isinstance(each, int) and _is_adrift(each)]:
                del state[offset]
            state["sp"] = stack._replace(known=Known(_ADRIFT, on_stack=True))

    def _apply_part(self, instruction: Instruction, state: Places) -> None:
        if instruction.uses_flags and (instruction.access or instruction.may_skip):
            self.use_flags(state)
        if instruction.lasting:
            self._use_lasting(instruction, state)
        if instruction.suggests and (instruction.access is None or instruction.access.is_store):
            self._note_precision(instruction, state)
        if instruction.access:
            changes = self._transfer(instruction, instruction.access, state)
        else:
            changes = self._compute(instruction, state)
        for location, content in changes.items():
            if instruction.may_skip and instruction.condition is None:
                content = content.merged(state.get(location, NOTHING))
            state[location] = content

    def _note_precision(self, instruction: Instruction, state: Places) -> None:
        for register in instruction.access.data_registers if instruction.access else instruction.reads:
            whole = (input for input, size in state.get(register, NOTHING).held if size >= DOUBLE_SIZE)
            self.suggested[instruction.suggests].update(whole)

    def _use_lasting(self, instruction: Instruction, state: Places) -> None:
        """Note an access to lasting registers, which count as memory."""
        self._summary.loads = True
        self._summary.stores |= instruction.lasting == "writes"
        if not instruction.access:
            for register in instruction.reads:
                self.use(state.get(register, NOTHING), self._usual_size, state)

    def merge(self, state: Places, other: Places) -> bool:
        """Add to a state what another path brings to the same point, and say whether that has changed anything.

        What is known to be needed already is left out, which spares a large function many rounds.
        """
        has_changed = False
        for location in state.keys() | other.keys():
            old, new = state.get(location, NOTHING), other.get(location, NOTHING)
            if old is new or old == new:
                continue
            held = frozenset(each for each in new.held - old.held if not self._is_settled(each))
            makers = frozenset(
                INCIDENTAL if each.site >= 0 and each in self.needs.needed else each for each in new.makers - old.makers
            )
            merged = old.merged(Content(held, makers, new.known))
            if merged != old:
                state[location] = merged
                has_changed = True
        return has_changed

    def _is_settled(self, held: Held) -> bool:
        if not held.size:
            return held.input.site != AT_ENTRY or held.input in self._summary.addresses
        return held.input.site != AT_ENTRY and self._summary.used.get(held.input, 0) >= self._usual_size

    def lowest_escape(self, near: int = 0) -> int:
        """Return the lowest offset whose address escapes, of those that count from the same place as `near`."""
        below_arguments = range(_ADRIFT, _ADRIFT + self._convention.home)  # No object lies there.
        alike = (each for each in self.escapes if _is_adrift(each) == _is_adrift(near))
        return min((each for each in alike if each not in below_arguments), default=0)

    def use_flags(self, state: Places) -> None:
        """Note that the flags are used, and with them the value that has set them."""
        self.needs.need(state.get(FLAGS, NOTHING).makers)

    def use(self, content: Content, size: int, state: Places) -> None:
        """Note that the low `size` bytes of what a place holds are used."""
        self.needs.need(content.makers)
        self._use_inputs(content, size, state)

    def _use_inputs(self, content: Content, size: int, state: Places) -> None:
        used = self._summary.used
        for input, held_size in content.held:
            if held_size:
                used[input] = max(used.get(input, 0), min(size, held_size))
        self.let_escape(content, state)

    def let_escape(self, content: Content, state: Places) -> None:
        """Note that a value goes where it cannot be followed, which matters if it is an address on the stack."""
        if content.known is None or not content.known.on_stack or content.known.is_from_table:
            return
        self.escapes.add(content.known.value)
        # GCC makes room for locals by pushing argument registers. Whoever gets their address sets them.
        for offset in self._padding:
            state.pop(offset, None)

    # Arithmetic.

    def _compute(self, instruction: Instruction, state: Places) -> Places:
        sources = [state.get(register, NOTHING) for register in instruction.reads]
        known = self._computed(instruction, [source.known for source in sources]) or _lowered(instruction, state)
        held: frozenset[Held] = frozenset()
        self._note_sources(instruction, sources, state)
        if instruction.copies and sources:
            held = _cut(sources[0].held, instruction.operand_size or WHOLE)
        else:
            size = self._size_taken(instruction)
            for source in sources:
                self._use_inputs(source._replace(known=None) if known else source, size, state)
            if len(sources) == 1 and abs(instruction.adds or _LARGEST_OFFSET) < _LARGEST_OFFSET:
                held = _cut(sources[0].held, 0)
        changes: Places = {
            register: Content(held, frozenset({Maker(instruction.pointer, register)}), known)
            for register in instruction.writes
        }
        if instruction.sets_flags:
            changes[FLAGS] = Content(makers=frozenset(Maker(instruction.pointer, each) for each in instruction.writes))
        return changes

    def _note_sources(self, instruction: Instruction, sources: list[Content], state: Places) -> None:
        carried = [state.get(FLAGS, NOTHING)] if instruction.uses_flags else []
        makers = frozenset[Maker]().union(*(each.makers for each in (*sources, *carried)))
        if instruction.writes:
            self.needs.feed(makers, instruction.pointer, instruction.writes)
        else:
            self.needs.need(makers)

    def _size_taken(self, instruction: Instruction) -> int:
        size = instruction.operand_size or self._usual_size
        if instruction.extends and len(instruction.reads) == 1:
            return instruction.extends[0]
        if instruction.operation == "shift left" and instruction.immediate:
            return max(size - instruction.immediate // 8, 1)
        return size

    def _computed(self, instruction: Instruction, sources: list[Known | None]) -> Known | None:
        if instruction.copies and sources:
            return sources[0]
        if instruction.adds is not None:
            return self._sum(sources, instruction.adds)
        if instruction.operation == "shift left" and instruction.immediate and len(sources) == 1:
            (source,) = sources
            if source and source == Known(source.value):
                return self._sum([], source.value << instruction.immediate)
        return None

    def _sum(self, terms: Iterable[Known | None], constant: int) -> Known | None:
        """Add up numbers. The sum of unknown ones and a small constant says nothing, so it is None."""
        on_stack = is_indexed = False
        for term in terms:
            if term is None or term.is_from_table:
                is_indexed = True
                continue
            constant += term.value
            on_stack |= term.on_stack
            is_indexed |= term.is_indexed
        half = 1 << 8 * self._usual_size - 1
        value = (constant + half) % (2 * half) - half
        if on_stack:
            return Known(value, True, is_indexed)
        if is_indexed and abs(value) < _LARGEST_OFFSET:
            return None
        return Known(value % (2 * half), False, is_indexed)

    # Loads and stores.

    def _transfer(self, instruction: Instruction, access: Access, state: Places) -> Places:
        bases = [state.get(register, NOTHING) for register in access.address_registers]
        address = self._sum([base.known for base in bases], access.displacement)
        for base in bases:
            self.use(base._replace(known=None), self._usual_size, state)
        if len(bases) == 1 and abs(access.displacement) < _LARGEST_OFFSET:
            self._summary.addresses.update(held.input for held in bases[0].held)
        if address and address.on_stack and not address.is_indexed:
            changes = self._on_stack(instruction, access, address.value, state)
        else:
            self.let_escape(Content(known=address), state)
            changes = self._in_memory(instruction, access, address, state)
        for register in instruction.writes.difference(changes):
            stepped = NOTHING
            if instruction.adds is not None and len(bases) == 1:
                stepped = Content(_cut(bases[0].held, 0), known=self._sum([bases[0].known], instruction.adds))
            changes[register] = stepped._replace(makers=frozenset({INCIDENTAL}))
        return changes

    def _in_memory(self, instruction: Instruction, access: Access, address: Known | None, state: Places) -> Places:
        for register in instruction.reads - access.address_registers | set(access.data_registers * access.is_store):
            self.use(state.get(register, NOTHING), access.size, state)
        is_own = address is not None and address.on_stack
        if access.is_store:
            self._summary.stores |= not is_own
            return {}
        known = None
        is_variable = access.is_absolute and self._body.constant(access.displacement, access.size) is None
        if address and not access.address_registers and not is_variable:
            self.literals.add(address.value)
            literal = self._body.number(address.value, access.size)
            known = None if literal is None else Known(literal)
        elif not is_own:
            self._summary.loads = True
            if address and address.is_indexed and access.size == self._usual_size:
                known = address._replace(is_from_table=True)
        if len(access.data_registers) > 1:
            known = None
        return {
            register: Content(frozenset(), frozenset({Maker(instruction.pointer, register)}), known)
            for register in access.data_registers
        }

    def _on_stack(self, instruction: Instruction, access: Access, start: int, state: Places) -> Places:
        slots = [(register, start + index * access.size) for index, register in enumerate(access.data_registers)]
        moves_stack = "sp" in instruction.writes
        if access.is_store:
            stored: Places = {
                offset: self._store(instruction, access, state.get(register, NOTHING), offset, state)
                for register, offset in slots
            }
            later_words = range(start + self._convention.word, start + access.size, self._convention.word)
            return dict.fromkeys(later_words, Content(makers=frozenset({STORED}))) | stored
        changes: Places = {}
        for register, offset in slots:
            content = self._load(offset, access.size, state)
            if access.is_float and access.size <= DOUBLE_SIZE:
                self._summary.floats.update(input for input, _ in content.held if input == Input(AT_ENTRY, offset))
            for later in range(offset + self._convention.word, offset + access.size, self._convention.word):
                content = content._replace(held=content.held | self._load(later, self._convention.word, state).held)
            maker = Maker(instruction.pointer, register)
            if moves_stack:
                is_padding = offset not in state or offset in self._padding or LEFT_OVER in content.makers
                maker = LEFT_OVER if is_padding else INCIDENTAL
            changes[register] = content._replace(makers=frozenset({maker}))
        return changes

    def _store(self, instruction: Instruction, access: Access, content: Content, offset: int, state: Places) -> Content:
        self.needs.need(content.makers)
        held = _cut(content.held, access.size)
        if "sp" not in instruction.writes:
            self._padding.discard(offset)
            self.let_escape(content, state)
            spills = self.spills.setdefault(offset, {})
            spills.update({input: size for input, size in held if size > spills.get(input, 0)})
            return Content(held, frozenset({STORED}), content.known)
        if self._saved.isdisjoint(access.data_registers):
            self.pushed.setdefault(offset, set()).update(input for input, _ in held)
        elif self._convention.pushed_by_call:
            pass  # Whatever it is, it may be an argument.
        elif not content.makers - {LEFT_OVER} or any(input.location not in self._saved for input, _ in held):
            self._padding.add(offset)
        is_junk = self._convention.pushed_by_call and LEFT_OVER in content.makers  # It only aligns the arguments.
        return Content(held, frozenset({LEFT_OVER if is_junk else INCIDENTAL}), content.known)

    def _load(self, offset: int, size: int, state: Places) -> Content:
        """Return what is at an offset. A load of a part of a word gives as much as could be the word's low part."""
        start = offset if offset in state else offset - offset % self._convention.word
        self.loaded.add(start)
        if start == offset or self._body.platform.byte_order == "little":
            size += offset - start
        content = state.get(start)
        if content is None:
            if not self._convention.home <= start < _MOST_ARGUMENT_BYTES:
                return NOTHING
            content = Content(frozenset({Held(Input(AT_ENTRY, start))}))
        may_have_changed = any(each <= start and _is_adrift(each) == _is_adrift(start) for each in self.escapes)
        return Content(_cut(content.held, size), content.makers, None if may_have_changed else content.known)


def _is_adrift(offset: int) -> bool:
    """Say whether an offset on the stack counts from _ADRIFT, and not from the stack pointer at the entry."""
    return offset < _ADRIFT // 2


def _lowered(instruction: Instruction, state: Places) -> Known | None:
    """Return the new stack pointer, if an instruction takes a known size from it that is too large for an immediate."""
    if "sp" not in instruction.writes or "sp" not in instruction.reads or len(instruction.reads) != 2:
        return None
    (register,) = instruction.reads - {"sp"}
    stack, size = (state.get(each, NOTHING).known for each in ("sp", register))
    if stack is None or size is None or size != Known(size.value) or not 0 < size.value < _LARGEST_FRAME:
        return None
    return stack._replace(value=stack.value - size.value)


def _cut(held: frozenset[Held], size: int) -> frozenset[Held]:
    """Return the same inputs, with no more than `size` bytes of each."""
    if not held or size == WHOLE:
        return held
    return frozenset(Held(input, min(size, held_size)) for input, held_size in held)
