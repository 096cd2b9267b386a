"""The world and the allocated blocks of one symbolic run, and what is compared of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from ...machine.lift.records import JunkPart
from ...symbolic import (
    Number,
    Symbolic,
    Term,
    join_bytes,
    number,
    pin,
    same,
    split_bytes,
    substitute,
    term_of,
    terms,
    variable,
    variables,
)
from ...symbolic.term import CHOICE, SELECTION, in_order, remembered
from ...world.image import WorldImage
from ...world.names import Named, Names
from ...world.pointers import Pointer
from ...world.symbolic.changes import Change, leaf_word
from ...world.symbolic.sources import declared_bits
from ...world.symbolic.worlds import SymbolicWorld
from ...world.types import Type
from ...world.world import BoundWorld
from ..allocations import Allocation, Allocations
from ..block_pairing import BlockPairing, named_blocks
from ..run import WORD
from ..run_memory import RunMemory
from .observation import ABSENT, State, Stored, Values

BYTE = 0xFF
_FREED = -1
"""The size of a block that has been freed."""
_ANY_FILL = terms.variable("any fill", 0, BYTE)
_MOST_CHOICES = 3
"""That is enough for a struct which is copied from one index to another, under a condition."""

_Leaf = tuple[str, Type[Any], Number]
"""What a leaf adds to its block's path, its type, and its number."""


def stray_path(word: str, address: int) -> str:
    """Name a byte outside the fields, so that an `Ignore` of its word covers it."""
    return f"{word} (byte {address % WORD})"


class TwinMemory:
    """A symbolic memory with an allocator. `image` is the world at the side's own addresses."""

    def __init__(
        self, world: SymbolicWorld, image: WorldImage, concrete: RunMemory, bound_world: BoundWorld[Any], owner: str
    ) -> None:
        """`owner` starts the name of each variable for junk. Machine code has none, and so shares the follower's."""
        concrete.begin(image)
        self.image = image
        self.concrete = concrete
        self.platform = concrete.platform
        self.symbolic = world.memory(concrete, junk=self.junk_at)
        self.junk: dict[str, JunkPart] = {}
        """What each of the run's variables for junk stands for."""
        self.to_original: Callable[[Number], Number] = lambda address: address
        """Turns one of this side's pointers into the original's."""
        self._bound_world = bound_world
        self._owner = owner
        self._mark = 0
        self._pointers: dict[str, Change] = {}
        """The last store to each pointer of the world."""
        self._zeroed: set[Allocation] = set()
        self._stored_in: dict[Allocation, set[int]] = {}
        """The addresses in each block that had been stored to by the last state."""
        self._known_leaves: dict[Allocation, tuple[Type[Any], list[_Leaf]]] = {}

    def junk_at(self, address: int) -> Number:
        """Return the variable for the junk that a byte starts with."""
        name = f"{self._owner}junk at {address:#x}"
        self.junk[name] = JunkPart(address, 0, 8)
        # An `aim` that clears a struct clears its padding too.
        value = self.image.read(address, 1) or self.image.junk.at(address, 1)
        return variable(name, value[0], 0, BYTE)

    def allocate(self, size: int, zeroed: bool) -> int:
        """Allocate a block, and return its address."""
        allocation = self.concrete.allocate_block(size, zeroed)
        if zeroed:
            self._zeroed.add(allocation)
            self.symbolic.store_bytes(allocation.address, bytes(size))
        return allocation.address

    # Values.

    def identity(self, address: Number, target: Type[Any], pairing: BlockPairing | None = None) -> Number:
        """Do as `BlockPairing.identity` does. A pointer that leads to an allocated block is pinned."""
        pairing = pairing or self.concrete.pairing
        if pairing and (address >= self.image.free) & (address < self.concrete.arena.stop):
            return pairing.identity(pin(address), target)
        return address

    def fields_alone(self, type: Type[Any], data: Sequence[Number]) -> list[Number]:
        """Return a value's bytes with zeros for padding, and identities for pointers."""
        pieces = [
            piece if mask == BYTE else piece & mask for piece, mask in zip(data, declared_bits(type), strict=True)
        ]
        if self.concrete.pairing:
            for _, offset, pointer in type.pointers:
                place = slice(offset, offset + pointer.size)
                identity = self.identity(join_bytes(pieces[place], type.byte_order), pointer.target)
                pieces[place] = split_bytes(identity, pointer.size, type.byte_order)
        return pieces

    def leaves(self, path: str, type: Type[Any], data: Sequence[Number]) -> Iterator[tuple[str, Number]]:
        """Yield the path and the number of each leaf in some bytes whose pointers are identities already."""
        for leaf_path, offset, leaf in _leaves(path, type, 0):
            word = leaf_word(leaf, data[offset : offset + leaf.size])
            yield leaf_path, self.to_original(word) if isinstance(leaf, Pointer) else word

    # States.

    @property
    def cost_of_a_state(self) -> int:
        """How many bytes and leaves the next state has to look at."""
        return self.symbolic.checkpoint() - self._mark + sum(len(leaves) for _, leaves in self._known_leaves.values())

    def state_at_call(self) -> State:
        """Return what a skipped routine would find."""
        pairing = self.concrete.pairing
        return self._state(pairing.previewed() if pairing else None, has_ended=False)

    def state_at_end(self) -> State:
        """Return what a frame has left. The concrete memory's blocks must have been reached by a snapshot."""
        state = self._state(self.concrete.pairing, has_ended=True)
        for address, piece in self.symbolic.strays().items():
            holder = self._names.holder(address)
            if holder:
                state.strays.update(self._stray(holder, address - holder.address, address, piece))
        return state

    @cached_property
    def _names(self) -> Names:
        return Names(self._bound_world, self.image)

    def _state(self, pairing: BlockPairing | None, has_ended: bool) -> State:
        changes = self.symbolic.changes(self._mark)
        if self.concrete.allocations:
            self._note_stores_to_blocks(self.concrete.allocations)
        self._mark = self.symbolic.checkpoint()
        self._pointers.update({path: change for path, change in changes.items() if isinstance(change.type, Pointer)})
        if pairing:  # A block's identity can change although the pointers to it do not.
            changes.update(self._pointers)
        fields = {path: self._stored(change, pairing) for path, change in changes.items()}
        return State(fields, self._blocks(pairing, has_ended) if pairing else {})

    def _stored(self, change: Change, pairing: BlockPairing | None) -> Stored:
        in_game = bool(change.address)
        if not isinstance(change.type, Pointer):
            return Stored(change.after, change.before, in_game)
        after = self.to_original(self.identity(change.after, change.type.target, pairing))
        return Stored(after, lambda: self.to_original(change.before()), in_game)

    def _blocks(self, pairing: BlockPairing, has_ended: bool) -> Values:
        values: Values = {}
        for block, allocation in zip(named_blocks(pairing.reached), pairing.allocations, strict=True):
            values[f"{block.name} (size)"] = _FREED if allocation.freed else block.size
            if allocation.freed:
                continue
            for step, leaf, word in self._stored_leaves(allocation, block.type):
                if isinstance(leaf, Pointer) and word is not ABSENT:
                    word = self.to_original(self.identity(word, leaf.target, pairing))
                values[block.name + step] = word
            if has_ended:
                values.update(self._strays_in_block(block, allocation))
        return values

    def _note_stores_to_blocks(self, allocations: Allocations) -> None:
        for address in self.symbolic.stored(self._mark):
            allocation = allocations.find(address)
            if allocation:
                self._stored_in.setdefault(allocation, set()).add(address)
                self._known_leaves.pop(allocation, None)

    def _stored_leaves(self, allocation: Allocation, type: Type[Any]) -> list[_Leaf]:
        """Return the leaves of a block that have been stored to. They are worked out again only after a store."""
        known_type, leaves = self._known_leaves.get(allocation, (None, []))
        if known_type is not type:
            stored = self._stored_in.get(allocation, set())
            leaves = []
            for step, start, leaf in _leaves("", type, allocation.address):
                if not stored.isdisjoint(range(start, start + leaf.size)):
                    leaves.append((step, leaf, self._block_leaf(leaf, start)))
            self._known_leaves[allocation] = type, leaves
        return leaves

    def _block_leaf(self, leaf: Type[Any], address: int) -> Number:
        word = leaf_word(leaf, self.symbolic.load_bytes(address, leaf.size))
        # A neighbouring bit field, or a copy of a whole block, stores to a leaf without giving it a value.
        if isinstance(word, Symbolic) and self._is_only_junk(word):
            fresh = [self.junk_at(each) for each in range(address, address + leaf.size)]
            if same(word, leaf_word(leaf, fresh)):
                return ABSENT
        return word

    def _strays_in_block(self, block: Named, allocation: Allocation) -> Iterator[tuple[str, Number]]:
        declared = declared_bits(block.type)
        for address in sorted(self._stored_in.get(allocation, ())):
            offset = address - allocation.address
            if offset >= len(declared) or declared[offset] != BYTE:
                for path, stray in self._stray(block, offset, address, self.symbolic.load(address, 1)):
                    if not (allocation in self._zeroed and same(stray.number, 0)):
                        yield path, stray.number

    def _stray(self, holder: Named, offset: int, address: int, piece: Number) -> Iterator[tuple[str, Stored]]:
        """Yield the store to a byte's undeclared bits, unless it has none or they have only had junk copied in."""
        declared = declared_bits(holder.type)[offset : offset + 1] or b"\0"
        between = BYTE & ~declared[0]
        if between and not self._is_copied_junk(piece & between, between):
            path = stray_path(f"{holder.name}+{offset & -WORD:#x}", offset)
            yield path, Stored(piece & between, partial(self._junk_bits, address, between))

    def _junk_bits(self, address: int, mask: int) -> Number:
        return self.junk_at(address) & mask

    def _is_only_junk(self, word: Symbolic) -> bool:
        return all(map(self._is_junk, variables(word.term)))

    def _is_junk(self, name: str) -> bool:
        return name in self.junk or name.startswith("junk ")

    def _is_copied_junk(self, piece: Number, mask: int) -> bool:
        """Say whether some bits are what they were, whenever every byte of junk is alike.

        The world may choose which junk is copied, as an index into an array of structs does.
        """
        if not isinstance(piece, Symbolic):
            return False
        fill = number(0, _ANY_FILL)
        fills = {}
        for term in [term for name, term in variables(piece.term).items() if self._is_junk(name)]:
            if term.high.bit_length() % 8:
                return False
            fills[term] = terms.multiply(_ANY_FILL, terms.constant(term.high // BYTE))
        return bool(fills) and _is_always(substitute(piece.term, fills), term_of(fill & mask), _MOST_CHOICES)


@remembered
def _is_always(term: Term, wanted: Term, choices: int) -> bool:
    """Say whether a term is plainly another, however the choices in it go. Only so many are taken in turn."""
    if term is wanted:
        return True
    outermost = next((each for each in reversed(in_order([term])) if each.op in (CHOICE, SELECTION)), None)
    if outermost is None or not choices:
        return False
    return all(_is_always(substitute(term, {outermost: way}), wanted, choices - 1) for way in outermost.operands[1:])


def _leaves(path: str, type: Type[Any], start: int) -> Iterator[tuple[str, int, Type[Any]]]:
    if not type.parts and type.size:
        yield path, start, type
    for step, offset, part in type.parts:
        yield from _leaves(path + step, part, start + offset)
