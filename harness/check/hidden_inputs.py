"""Names the undeclared place that the original depends on, once a run amid other junk has shown that there is one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..machine.base import Tracer
from ..sides.guest_hooks import result_of
from ..sides.original import OriginalSide
from ..support.errors import Halt
from ..support.junk import Junk, Place
from ..world.image import WorldImage
from ..world.names import Names
from .divergence import Comparer
from .tracing import traced

_MOST_STEPS = 400_000


class _Step(NamedTuple):
    """An instruction that ran, or an effect that it had."""

    site: int
    effect: tuple[object, ...] = ()


class _Trail:
    """Follows one run of the original, so that two runs can be laid side by side."""

    def __init__(self, side: OriginalSide, world: WorldImage) -> None:
        self._machine = side.traceable.machine
        self._arena = side.bound_world.arena
        self._written: set[int] = set()
        self._first_readers: dict[int, int] = {}
        self._last_readers: dict[int, int] = {}
        self.steps: list[_Step] = []
        stop = traced(side, world, Tracer(step=self._on_step, access=self._on_access)).stop
        if stop:
            self.steps.append(_Step(stop.address or 0, (stop.cause,)))

    @property
    def readers(self) -> dict[int, int]:
        """For each byte that may have been junk when it was read, the instruction that read it."""
        return self._last_readers | self._first_readers

    def _on_step(self) -> None:
        if len(self.steps) > _MOST_STEPS:
            raise Halt("has been followed far enough")
        self.steps.append(_Step(self._machine.site))

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        site = self.steps[-1].site if self.steps else self._machine.site
        # Junk is saved to the stack and loaded again all the time, so only its being stored elsewhere is an effect.
        if not is_store or address in self._machine.setup.stack:
            value = 0
        self.steps.append(_Step(site, (address, value)))
        for byte in range(address, address + size):
            if is_store:
                self._written.add(byte)
            elif byte not in self._written:
                self._first_readers.setdefault(byte, site)
            elif byte in self._arena:  # a block that was written becomes junk again when it is freed
                self._last_readers[byte] = site

    def parting_site(self, other: _Trail) -> int:
        """Return the instruction at which two runs first go different ways or have different effects."""
        for index, (ours, theirs) in enumerate(zip(self.steps, other.steps, strict=False)):
            if ours != theirs:
                if ours.effect or theirs.effect:
                    return ours.site
                return self.steps[index - 1].site  # the branch that chose between the two
        return self.steps[-1].site


def _fewest_that_matter(suspects: list[Place], matter: Callable[[list[Place]], bool]) -> list[Place]:
    """Narrow the suspects down by halving. Some junk shows only when several places change together."""
    needed: list[Place] = []
    while not needed or not matter(needed):
        low, high = 0, len(suspects)
        while high - low > 1:
            middle = (low + high) // 2
            if matter(needed + suspects[:middle]):
                high = middle
            else:
                low = middle
        needed.append(suspects[low])
        suspects = suspects[:low]
    return needed


def locate(side: OriginalSide, comparer: Comparer, world: WorldImage, junk: Junk, show_code: bool) -> str:
    """Say which undeclared place makes the original behave otherwise amid `junk`, in words that follow its name."""
    machine = side.machine
    usual = side.observe(world, thorough=True)

    def varied(places: Iterable[Place]) -> WorldImage:
        return world.with_junk(Junk(world.junk.fill, junk, frozenset(places)))

    def matter(places: list[Place]) -> bool:
        return not comparer.behaves_alike(usual, side.observe(varied(places), thorough=True))

    trail = _Trail(side, world)
    readers = _Trail(side, world.with_junk(junk)).readers | trail.readers
    hook_results = [result_of(hook.label) for hook in side.case.hooks]
    suspects: list[Place] = [*machine.REGISTERS, *hook_results, *sorted(readers)]
    if not matter(suspects):
        return "depends on something that the world does not declare"
    needed = _fewest_that_matter(suspects, matter)
    place = needed[-1]
    if isinstance(place, int):
        where = _name_instruction(side, readers[place], show_code)
        what = _name_byte(side, world, place)
        return f"depends on {what}, read at {where}. The world does not declare it{_advice(side, place)}"
    where = _name_instruction(side, trail.parting_site(_Trail(side, varied(needed))), show_code)
    if place in hook_results:
        return f"depends on {place}, which first matters at {where}. The world does not declare it"
    return f"depends on the register {place}, which first matters at {where}. The world does not declare it"


def _name_instruction(side: OriginalSide, site: int, show_code: bool) -> str:
    machine = side.machine
    where = side.program.where(site)
    if show_code and machine.memory.in_image(machine.platform.code_address(site)):
        return f"{where} ({machine.instruction(site).text})"
    return where


def _advice(side: OriginalSide, address: int) -> str:
    """If the user may have expected the original's own byte here, say why it is junk, in a further sentence."""
    program = side.program
    if advice := program.advice(address):
        return f". {advice}"
    if not (program.base and program.base.read(address, 1)):
        return ""
    if address in side.machine.setup.stack:
        return ". If the state's byte is meant, give the Game another stack"
    if address in side.bound_world.arena:
        return ". If the state's byte is meant, give the Game another arena"
    return ". For the state's byte, give its struct rest=kept()"


def _name_byte(side: OriginalSide, world: WorldImage, address: int) -> str:
    if address in side.machine.setup.stack:
        return f"an unset stack slot at {address:#010x}"
    field = Names(side.bound_world, world).field(address)
    if field:
        return f"the byte {field}"
    if address in side.bound_world.arena:
        return f"a byte at {address:#010x}, beside the world's objects, newly allocated or freed"
    if side.program.routine(address):
        return f"the byte at {address:#010x} ({side.program.where_data(address)})"
    return f"the byte at {address:#010x}"
