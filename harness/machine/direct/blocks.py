"""What the direct engine remembers of the code that it has met."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...platforms.instruction import Instruction


@dataclass(frozen=True)
class Decoded:
    """An instruction as its CPU has decoded it. A CPU may add fields of its own in a subclass."""

    instruction: Instruction
    data: bytes
    """The bytes that it was decoded from."""
    is_refused: bool = False
    """Whether it is undefined, or the business of an operating system."""
    is_replaced: bool = field(default=False, kw_only=True)
    """Whether the CPU's own Python code always runs it, in Unicorn's place. It must be no jump."""
    is_attended: bool = field(default=False, kw_only=True)
    """Whether that code sees it before each run, and may then run it in Unicorn's place."""

    @property
    def next_pointer(self) -> int:
        """The code pointer to the bytes after it, whether or not control goes there."""
        return self.instruction.pointer + self.instruction.size

    @property
    def has_unseen_choice(self) -> bool:
        """Whether it is conditional but no jump, so that the order of the blocks does not show which way it went."""
        return self.instruction.conditional and not self.instruction.jump


@dataclass(eq=False, slots=True)
class Block:
    """A straight run of code, as Unicorn has cut it."""

    start: int = 0
    """The code pointer to it."""
    source: bytes = b""
    cost: int = 0
    """How many instructions it has."""
    last: Instruction | None = None
    links: dict[int, tuple[Block, int]] = field(default_factory=dict)
    """For each address that it has led to with nothing to attend to: the block there, and the mask of edges taken."""
