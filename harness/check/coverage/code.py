"""The original's instructions as they were when they ran, whether they are in its file or were copied into RAM."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ...declare.program import code_hash
from ...machine.base import NOT_TAKEN, TAKEN, Edge, Tracer
from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ..world_id import WorldId
from .covered import CoveredCode

_MOST_INSTRUCTIONS = 200_000
"""Where a walk gives up. No world can run as many different instructions in any time that is worth waiting."""
_MOST_COPIED_INSTRUCTIONS = 4000


@dataclass(frozen=True)
class _Copied:
    """An instruction that the file does not have at its address."""

    instruction: Instruction
    code: str
    """The hash of the copied routine that it is part of."""


class Code:
    """Decodes instructions for the coverage, and walks from one to the next."""

    def __init__(self, covered: CoveredCode) -> None:
        self._covered_code = covered
        self._platform = covered.machine.platform
        self._skipped = covered.skipped
        self._copied: dict[int, _Copied] = {}

    def is_in_file(self, pointer: int) -> bool:
        """Say whether the original's file has bytes at a code pointer."""
        return self._covered_code.machine.memory.in_image(self._platform.code_address(pointer))

    def instruction(self, pointer: int) -> Instruction | None:
        """Return the instruction at a code pointer, or None if no code is known there."""
        if pointer in self._copied:
            return self._copied[pointer].instruction
        if not self.is_in_file(pointer):
            return None
        try:
            return self._covered_code.machine.instruction(pointer)
        except Halt:
            return None

    def hash_at(self, pointer: int) -> str:
        """Return the hash of the routine that an instruction which has run is in. An `Unreached` is pinned to it."""
        if pointer in self._copied:
            return self._copied[pointer].code
        return self._covered_code.program.hash_at(pointer)

    def is_known(self, site: int) -> bool:
        """Say whether a branch that has run can be looked at without `capture`."""
        if site in self._copied:
            return True
        instruction = self.instruction(site)
        # If the file has no branch there, the code that ran was put over the file's bytes.
        return instruction is not None and (instruction.conditional or bool(instruction.jump))

    def capture(self, world_id: WorldId, sites: set[int]) -> None:
        """Run a world, and keep the code that it copies into RAM and runs. It is gone once the run has ended."""
        machine = self._covered_code.traceable()

        def on_step() -> None:
            site = machine.site
            if site not in self._copied and (site in sites or not self.is_in_file(site)):
                self._capture_from(site)

        self._covered_code.run_traced(world_id, Tracer(step=on_step))

    def _capture_from(self, entry: int) -> None:
        """Keep each instruction that can follow `entry` in the traceable machine's memory as it is now."""
        machine, image = self._covered_code.traceable(), self._covered_code.program.image
        found: dict[int, Instruction] = {}
        pending: list[int | None] = [entry]
        while pending and len(found) < _MOST_COPIED_INSTRUCTIONS:
            pointer = pending.pop()
            if pointer is None or pointer in found:
                continue
            try:
                instruction = machine.instruction(pointer)
                machine.check_code(self._platform.code_address(pointer), instruction.size)
            except Halt:
                continue
            if pointer == entry or not self.is_in_file(pointer):
                found[pointer] = instruction
                pending += [instruction.following, instruction.target, instruction.delay_slot]
        pieces = [machine.memory.read(self._platform.code_address(at), found[at].size) for at in sorted(found)]
        copied = b"".join(pieces)
        # The routine that was copied has the constants too, which the instructions alone do not show.
        for start, data in image.segments:
            offset = data.find(copied)
            if offset >= 0 and self._covered_code.program.routine(start + offset):
                copied += self._covered_code.program.hash_at(
                    self._platform.code_pointer(start + offset, entry)
                ).encode()
                break
        code = code_hash(copied)
        for pointer, instruction in found.items():
            self._copied.setdefault(pointer, _Copied(instruction, code))

    def walk(
        self,
        starts: Iterable[int | None],
        jumps: Mapping[int, Iterable[int]],
        follows: Callable[[Edge], bool],
        stops_at: Callable[[int], object],
    ) -> Iterator[Instruction]:
        """Yield each instruction that can be reached from `starts`, into callees too, unless a hook skips them.

        `jumps` has the known targets of each computed jump. The walk takes only the edges that `follows` accepts,
        and leaves out each code pointer that `stops_at` accepts.
        """
        pending = list(starts)
        seen: set[int] = set()
        while pending and len(seen) < _MOST_INSTRUCTIONS:
            pointer = pending.pop()
            if pointer is None or pointer in seen:
                continue
            seen.add(pointer)
            if self._platform.code_address(pointer) in self._skipped or stops_at(pointer):
                continue
            instruction = self.instruction(pointer)
            if instruction is None:
                continue
            yield instruction
            if not instruction.conditional or follows((pointer, TAKEN)):
                pending.append(instruction.target)
            # A conditional instruction that is no branch goes on to the next either way, and so does a call.
            goes_on_anyway = instruction.target is None or instruction.jump == "call"
            if not instruction.conditional or goes_on_anyway or follows((pointer, NOT_TAKEN)):
                pending.append(instruction.following)
            pending += [target for target in jumps.get(pointer, ()) if follows((pointer, target))]
