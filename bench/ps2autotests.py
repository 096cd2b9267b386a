"""Runs the EE programs of unknownbrackets/ps2autotests whole, and compares their output with a console's.

python -m bench.ps2autotests CHECKOUT
"""

import difflib
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
from elftools.elf.elffile import ELFFile

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.machine.mips.flow import BRANCHES, target_of
from harness.machine.ps2.decode import decode
from harness.platforms.ps2 import PS2
from harness.support.errors import Halt
from harness.support.junk import ZEROS

SUITES = ("ee", "ee_fpu", "ee_simd", "vu0_macro")
CREATE_THREAD, END_OF_HEAP = 32, 62
SYSTEM_CALLS = (CREATE_THREAD, 34, END_OF_HEAP, 64, 66, 68)


class Program:
    """A stripped test program, entered at main, with its library's `write` and system calls served here."""

    def __init__(self, path: Path, python_tier: bool) -> None:
        with path.open("rb") as file:
            elf = ELFFile(file)
            segments = [(segment["p_vaddr"], segment.data()) for segment in elf.iter_segments("PT_LOAD")]
            text, info = elf.get_section_by_name(".text"), elf.get_section_by_name(".reginfo")
            assert text and info
            start, code, gp = text["sh_addr"], text.data(), int.from_bytes(info.data()[20:], "little")
        ops = {start + n: decode(int.from_bytes(code[n : n + 4], "little")) for n in range(0, len(code), 4)}
        calls = {at: target_of(op, at) or 0 for at, op in ops.items() if op.name == "jal"}
        enable = next(at for at, op in ops.items() if op.name == "ei")
        self.entries = [target for at, target in calls.items() if enable < at < enable + 32][-1:]  # main
        self.printed = bytearray()
        self.write: int | None = None
        for (at, op), (_, following) in pairwise(ops.items()):
            if op.name == "vcallms" or (op.name in BRANCHES and following.name in BRANCHES):
                segments.append((at, bytes(4)))  # the machine refuses these: go on, so that later lines count
        setup = Setup(segments, PS2.convention, PS2.stack, {"gp": gp}, 200_000_000, python_tier=python_tier)
        self.machine = machine = create_machine(PS2, setup)
        prologues = [at for at, op in ops.items() if op.word >> 15 == 0x27BD8000 >> 15]  # addiu sp, sp, -n
        for target in {*calls.values(), *prologues}:
            machine.hook(target, partial(self._maybe_write, target))
        for (at, op), (_, following) in pairwise(ops.items()):
            if following.name == "syscall" and op.immediate in SYSTEM_CALLS:
                machine.hook(at, partial(self._system_call, op.immediate))

    def _maybe_write(self, address: int) -> bool:
        """`write` is the first routine to be given standard output and the first line's bytes."""
        get, read = self.machine.get, self.machine.memory.read
        if self.write is None and get("a0") == 1 and get("a1") > 0x100000 and read(get("a1"), 1) == b"-":
            self.write = address
        if address == self.write:
            self.printed += read(get("a1"), get("a2"))
            self.machine.set("v0", get("a2"))
        return address == self.write

    def _system_call(self, number: int) -> bool:
        if number == CREATE_THREAD:
            self.entries.append(int.from_bytes(self.machine.memory.read(self.machine.get("a0") + 4, 4), "little"))
        self.machine.set("v0", PS2.stack.start if number == END_OF_HEAP else 1)
        return True

    def run(self) -> list[str]:
        self.machine.begin(ZEROS)
        for entry in self.entries:
            try:
                self.machine.call(entry)
            except Halt as halt:
                print(f"  stopped at {halt.address:#x}: {halt.cause}")
        return self.printed.decode().splitlines()


@click.command()
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(checkout: Path) -> None:
    """Run the tests in a CHECKOUT of unknownbrackets/ps2autotests, and count what comes out right."""
    if not (checkout / "tests/cpu").is_dir():
        raise click.ClickException(f"{checkout} has no tests/cpu, so it is no checkout of ps2autotests")
    for tier in ("guest", "Python"):
        right = total = 0
        for path in sorted(path for suite in SUITES for path in (checkout / "tests/cpu" / suite).glob("*.elf")):
            expected = path.with_suffix(".expected").read_text().splitlines()
            printed = Program(path, tier == "Python").run()
            missed = list(difflib.unified_diff(expected, printed, n=0))[2:]
            missed = [line[1:] for line in missed if line.startswith("-")]
            for line in missed:
                print(f"  {path.parent.name}/{path.stem} misses: {line}")
            right, total = right + len(expected) - len(missed), total + len(expected)
        print(f"{tier} tier: {right:,} of {total:,} lines")


if __name__ == "__main__":
    main()
