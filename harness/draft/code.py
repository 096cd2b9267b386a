"""What a routine's disassembly tells: its callees, and the signs and kinds of what it loads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..image.symbols import Symbol
from ..machine.base import Tracer
from ..support.errors import Halt
from ..support.junk import ZEROS
from .model import Slot
from .trials import Bench

_MOST_INSTRUCTIONS = 20_000
_LONGEST_STUB = 5
_SIGNED_LOAD = re.compile(r"(ldu?rs[bhw]\w*|ldpsw|l[bh]) ")
_FLOAT_ACCESS = re.compile(r"[ls]wc1 |v?(ld|st)(u?r|p) [sd]\d")
_UNSIGNED_TEST = re.compile(r"(b\.?(hi|ls|lo|hs|cc|cs)|slti?u) ")
_ONLY_READS = re.compile(r"cm[pn]|t[se][tq]|st[rm]|ldm|bl?x|cbn?z")
_SIGNED_TEST = re.compile(r"(b\.?(gt|ge|lt|le)z?l?|slti?) ")


class Code:
    def __init__(self, bench: Bench) -> None:
        self._machine, self._program = bench.machine, bench.program

    def text(self, site: int, count: int = 1) -> list[str]:
        """The instructions from `site` on, as far as there are any."""
        lines = []
        try:
            for _ in range(count):
                line, size = self._machine.disassemble(site)
                lines.append(line)
                site += size
        except Halt:
            pass
        return lines

    def callees(self, entry: int, executed: Iterable[int] = ()) -> list[int]:
        """Direct calls and tail calls. `executed` adds the routine's code that lies behind a jump table."""
        own = self._program.routine(entry)
        pending = [*(site for site in executed if own and own.size and self._program.routine(site) == own), entry]
        seen, found = set[int](), set[int]()
        while pending and len(seen) < _MOST_INSTRUCTIONS:
            site = pending.pop()
            if site in seen or not self._machine.memory.in_image(site & ~1):
                continue
            seen.add(site)
            flow = self._machine.flow(site)
            pending += [flow.following] if flow.following else []
            if flow.target is not None:
                other = self._program.routine(flow.target)
                starts_another = other and other != own and other.address & ~1 == flow.target & ~1
                inside = own and own.size and other == own and flow.target != entry
                if starts_another or (flow.following and not flow.conditional and not inside):
                    found.add(flow.target)
                else:
                    pending.append(flow.target)
        return sorted(set(map(self._behind_stub, found)))

    def _behind_stub(self, entry: int) -> int:
        """The named routine that a linker's stub leads to, or else the entry itself."""
        machine, steps = self._machine, list[int]()

        def starts(site: int) -> Symbol | None:
            symbol = self._program.routine(site)
            return symbol if symbol and symbol.address & ~1 == site & ~1 else None

        def step() -> None:
            steps.append(machine.site)
            if len(steps) > _LONGEST_STUB:
                raise Halt("is no stub")

        own = starts(entry)
        if own and not (0 < own.size <= 8 and self.text(entry)[0].startswith("ldr")):
            return entry
        machine.begin(ZEROS)
        machine.trace(Tracer(step=step))
        with suppress(Halt):
            machine.call(entry)
        return next((site for site in steps[1:] if starts(site) and self._jumped(steps, site)), entry)

    def _jumped(self, steps: list[int], site: int) -> bool:
        return self._machine.flow(steps[steps.index(site) - 1]).following is None

    def ends_by_setting(self, register: str, steps: Sequence[int]) -> bool:
        """Whether the last of these instructions to name a register gives it a value, which only a caller can want."""
        lines = (line for site in dict.fromkeys(reversed(steps)) for line in self.text(site))
        last = next((line for line in lines if re.search(rf"\b{register}\b", line)), "")
        return bool(
            re.match(rf"(\S+|([su]mull|[su]mlal|ldrd)\S* \w+,) {register},", last) and not _ONLY_READS.match(last)
        )

    def is_float(self, slot: Slot) -> bool:
        return slot.size in (4, 8) and any(_FLOAT_ACCESS.match(line) for at in slot.sites for line in self.text(at))

    def is_signed(self, slot: Slot) -> bool:
        """A narrow slot goes by how it is loaded; a word by how it is compared."""
        if slot.size >= 4:
            tests = [line for site in slot.compared_at for line in self.text(site, 2)]
            signed = any(map(_SIGNED_TEST.match, tests)) or not any(map(_UNSIGNED_TEST.match, tests))
            return signed and not slot.is_rng_state
        shift = f"#{32 - 8 * slot.size:#x}"
        for load, *after in filter(None, (self.text(site, 4) for site in slot.sites)):
            register = load.partition(" ")[2].partition(",")[0]
            widened = any(line.startswith("lsl") and line.endswith(f"{register}, {shift}") for line in after) and any(
                line.startswith("asr") and line.endswith(shift) for line in after
            )
            if _SIGNED_LOAD.match(load) or (load.startswith("ldr") and widened):
                return True
        return False
