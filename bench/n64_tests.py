"""Runs the CPU tests of PeterLemon/N64 on the N64 machine, and counts what they would show on the screen.

    python -m bench.n64_tests FOLDER

FOLDER is that repository's CPUTest/CPU or CPUTest/CP1, or any folder above them. Each ROM compares its own results
with those of a console, and prints PASS or FAIL for each. It is over when it first waits for the screen.
"""

from __future__ import annotations

import struct
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.image.loaders import load_any
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms.base import Region
from harness.platforms.n64 import N64
from harness.support.errors import Halt
from harness.support.junk import ZEROS

_VIDEO, _BOOT_CHIP = 0xA440_0000, 0xBFC0_0000
_CURRENT_LINE = range(_VIDEO + 0x10, _VIDEO + 0x14)
_PLATFORM = replace(
    N64, regions=(*N64.regions, *(Region("latch", at, 0x1000, "", runs=False) for at in (_VIDEO, _BOOT_CHIP)))
)
_LUI_A2, _ORI_A2, _ADDIU_A2 = 0x3C06, 0x34C6, 0x24C6
_WAITS = "waits for the screen"


def _prints_of(text: bytes, start: int, code: bytes) -> list[int]:
    """Return the address of each pair of instructions that hands this text to the code that prints."""
    if text not in code:
        return []
    address = start + code.rindex(text)
    ways = (
        struct.pack(">4H", _LUI_A2, address >> 16, _ORI_A2, address & 0xFFFF),
        struct.pack(">4H", _LUI_A2, address + 0x8000 >> 16, _ADDIU_A2, address & 0xFFFF),
    )
    return [start + at for at in range(0, len(code), 4) if code.startswith(ways, at)]


def run(path: Path) -> tuple[Counter[bytes], str]:
    """Return how often a ROM has printed each verdict, and how it has ended."""
    image = load_any(path, N64.name)
    start, code = image.segments[0]
    code = code.rstrip(b"\0")
    printed: Counter[bytes] = Counter()

    def note(text: bytes) -> bool:
        printed[text] += 1
        return False

    def on_video(address: int, size: int, value: int, is_store: bool) -> None:
        if not is_store:
            raise Halt(_WAITS)

    with closing(create_machine(_PLATFORM, Setup(image.segments, N64.convention, N64.stack, budget=10**8))) as machine:

        def as_after_boot() -> bool:
            machine.set("fpmode", 0)  # These programs have no libultra to set it.
            return False

        machine.hook(start, as_after_boot)
        for text in (b"PASS", b"FAIL"):
            for site in _prints_of(text, start, code):
                machine.hook(site, partial(note, text))
        machine.listen(_CURRENT_LINE, on_video)
        machine.begin(ZEROS)
        try:
            machine.call(start)
        except Halt as halt:
            return printed, halt.cause
    return printed, "returns"


def main(folder: Path) -> None:
    """Print the totals, and each ROM that does not simply pass."""
    total: Counter[bytes] = Counter()
    roms = sorted(folder.rglob("*.N64"))
    passed = 0
    for path in roms:
        printed, ending = run(path)
        total += printed
        if printed[b"PASS"] and not printed[b"FAIL"] and ending == _WAITS:
            passed += 1
        else:
            print(f"{path.name}: {printed[b'PASS']} pass and {printed[b'FAIL']} fail, and then it {ending}")
    print(f"{passed} of {len(roms)} ROMs pass whole; {total[b'PASS']} checks pass and {total[b'FAIL']} fail")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
