"""Builds the `Instruction` record of an x86 instruction out of parts, each of which loads, stores or computes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...numbers import u32
from ...platforms.instruction import TEMPORARIES, Access, Instruction
from .operands import CHAIN, VECTORS, Address, Constant, Operand, Register, X86Decoded

VALUE, INDEX = TEMPORARIES
WORD = 4


class Parts:
    """Collects the parts of one instruction. The keywords of each method are fields of `Instruction`."""

    def __init__(self, decoded: X86Decoded) -> None:
        self._bare = decoded.instruction
        self.following = decoded.next_pointer
        self._parts: list[Instruction] = []
        self._access: Access | None = None
        self._also_read: set[str] = set()
        self._also_written: set[str] = set()

    def add(self, reads: Iterable[str] = (), writes: Iterable[str] = (), **facts: Any) -> None:
        """Add a part as it is."""
        bare = self._bare
        facts.setdefault("following", self.following)
        facts |= {"reads": frozenset(reads), "writes": frozenset(writes)}
        self._parts.append(Instruction(bare.pointer, bare.size, bare.disassemble, **facts))

    def involve(self, reads: Iterable[str] = (), writes: Iterable[str] = ()) -> None:
        """Name registers that the instruction reads or writes, although no value that matters passes through them."""
        self._also_read.update(reads)
        self._also_written.update(writes)

    def address_registers(self, place: Address) -> list[str]:
        """Return the registers whose sum is an address, after adding a part that scales the index."""
        if place.index and place.scale > 1:
            self.add([place.index], [INDEX], operation="shift left", immediate=place.scale.bit_length() - 1)
            return [*filter(None, [place.base]), INDEX]
        return [*filter(None, [place.base, place.index])]

    def _transfer(self, place: Address, access: Access, step: int | None, facts: dict[str, Any]) -> None:
        data = [name for name in access.data_registers if name != "pc"]
        if place.is_of_thread:
            self.involve(filter(None, [place.base]))
            reads, writes = (data, [CHAIN]) if access.is_store else ([CHAIN], data)
            self.add(reads, writes, copies=True)
            return
        registers = frozenset(self.address_registers(place))
        displacement = place.displacement if registers else u32(place.displacement)
        access = replace(access, address_registers=registers, displacement=displacement, is_absolute=not registers)
        stepped = () if step is None else registers
        reads, writes = ([*registers, *data], [*stepped]) if access.is_store else ([*registers], [*data, *stepped])
        self.add(reads, writes, access=access, adds=step, **facts)
        self._access = self._access or replace(access, address_registers=frozenset({place.base, place.index} - {""}))

    def load(
        self,
        place: Address,
        into: Register | None = None,
        is_signed: bool = False,
        is_float: bool = False,
        step: int | None = None,
        **facts: Any,
    ) -> None:
        """Add a load, by default into VALUE. `step` is added to the address register afterwards."""
        if into is not None and into.shift:
            self.compute(into, [place])
            return
        access = Access(place.size, False, is_signed, is_float, data_registers=(into.name if into else VALUE,))
        self._transfer(place, access, step, facts | (self._setting(into) if into else {}))

    def store(self, place: Address, source: Operand, is_float: bool = False, step: int | None = None) -> None:
        """Add a store of an operand."""
        if isinstance(source, Register) and not source.shift:
            name = source.name
        else:
            name = VALUE
            self.move(Register(VALUE, max(place.size, WORD)), source)
        self._transfer(place, Access(place.size, True, is_float=is_float, data_registers=(name,)), step, {})

    def transfer_row(self, place: Address, registers: Sequence[str], is_store: bool, step: int, **facts: Any) -> None:
        """Add a load or a store of whole registers, among which "pc" may be."""
        self._transfer(place, Access(place.size, is_store, data_registers=tuple(registers)), step, facts)

    def move(self, target: Operand, source: Operand, is_float: bool = False) -> None:
        """Add the parts that copy one operand to another."""
        if isinstance(target, Address):
            self.store(target, source, is_float)
            return
        assert isinstance(target, Register)
        if isinstance(source, Address):
            self.load(source, target, is_float=is_float)
        elif isinstance(source, Constant):
            self.compute(target, [], adds=None if target.shift else source.value)
        else:
            self.compute(target, [source], copies=not (source.shift or target.shift))

    def compute(
        self,
        target: Operand | None,
        sources: Sequence[Operand],
        is_float: bool = False,
        also: Iterable[str] = (),
        **facts: Any,
    ) -> None:
        """Add the parts that set an operand, and `also` some registers, to a result of the sources."""
        reads, sizes = set(), []
        for source in sources:
            if isinstance(source, Address):
                self.load(source, is_float=is_float, is_signed=facts.pop("is_signed", False))
                reads.add(VALUE)
                sizes.append(source.size)
            elif isinstance(source, Register):
                reads.add(source.name)
                sizes.append(source.size + source.shift // 8)
        facts.setdefault("operand_size", max(sizes, default=None))
        if isinstance(target, Address):
            self.add(reads, [VALUE, *also], **facts)
            self.store(target, Register(VALUE, target.size), is_float)
        elif isinstance(target, Register):
            if target.shift:
                reads.add(target.name)
                facts["operand_size"] = max(facts["operand_size"] or 0, 1)
            self.add(reads, [target.name, *also], **facts, **self._setting(target))
        else:
            self.add(reads, also, **facts)

    def _setting(self, target: Register) -> dict[str, Any]:
        """Return the facts about a part that sets this much of a register."""
        if target.name in VECTORS and target.size == 16:
            return {"is_wide": True}
        if target.size >= WORD and target.name not in VECTORS:
            return {}
        self._also_read.add(target.name)
        return {"result_size": target.size + target.shift // 8}

    def whole(self) -> Instruction:
        """Return the record of the instruction."""
        parts = self._parts
        if len(parts) == 1 and self._also_read <= parts[0].reads and self._also_written <= parts[0].writes:
            return parts[0]
        reads, writes = set(self._also_read), set[str]()
        for part in parts:
            reads |= part.reads.union(source for _, source in part.renames) - writes
            writes |= part.writes.union(target for target, _ in part.renames)
        main = next((part for part in reversed(parts) if not part.access and not part.renames), parts[-1])
        if parts[-1].jump or (main.writes == {INDEX}):
            main = parts[-1]
        access = self._access
        if access and access.data_registers == (VALUE,):
            access = replace(access, data_registers=tuple(sorted(main.writes.difference(TEMPORARIES)))[:1])
        return replace(
            main,
            access=access,
            reads=frozenset(reads - {"", *TEMPORARIES}),
            writes=frozenset((writes | self._also_written).difference(TEMPORARIES)),
            copies=False,
            adds=None,
            renames=(),
            sets_flags=any(part.sets_flags for part in parts),
            parts=tuple(parts),
        )
