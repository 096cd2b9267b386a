"""Replays the console's results in lioncash/DolphinPPCTests on the gamecube machine, and lists each miss.

    python -m bench.dolphin_ppc_tests CHECKOUT

The log prints floats to seven digits, so their exact values are read from the tests' source. Where the log shows state
that the test program did not set, that state is left out of the comparison or is taken from the log:

- The program changes all of CR but cr1 around the rows with a rounding mode, and CR and FPSCR before those of `fsel`.
- `srawi` was assembled with the number of a register, which its rows show to be 30, in place of its count.
- The rotations were assembled with the numbers of three registers in place of their three constants. For each line of
  the source, the one choice of numbers that fits its rows is searched for with `_rotation`, which is not the machine.
"""

from __future__ import annotations

import re
import struct
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.machine.gamecube.decode import OPCODES
from harness.numbers.gekko_operations import bits_of, float_of
from harness.platforms.gamecube import GAMECUBE
from harness.support.junk import ZEROS

CODE = 0x8000_4000
WORD = 0xFFFF_FFFF
RETURN, READ_CR_AND_XER = 0x4E80_0020, (0x7D00_0026, 0x7D21_02A6)  # blr; mfcr r8, mfxer r9
WRITE_CR, WRITE_FPSCR = 0x7D0F_F120, 0xFDFE_2D8E  # mtcr r8; mtfsf 255, f5
UNTOUCHED = 0x1234_5678_9ABC_DEF0
ENABLED_EXCEPTION = 1 << 30
MODES = {"(RTN)": 0, "(RTZ)": 1, "(RTPI)": 2, "(RTNI)": 3, "(VE)": 0x80, "": 0}
NAMED_FLOATS = {
    "DBL_MAX": 0x7FEF_FFFF_FFFF_FFFF,
    "DBL_MIN": 1 << 52,
    "FLT_MAX": 0x47EF_FFFF_E000_0000,
    "FLT_MIN": 0x381 << 52,
    "INFINITY": 0x7FF << 52,
    **dict.fromkeys(("FLOAT_QNAN", "DOUBLE_QNAN"), 0x7FF8 << 48),
    **dict.fromkeys(("FLOAT_SNAN", "DOUBLE_SNAN"), 0x7FF4 << 48),
}
MODES_OF_A_MACRO = {"2_COMPONENTS": ["", "(VE)"], "3_COMPONENTS_CMP": [""], "4_COMPONENTS": [""]}
"""The other macros try each of the first five modes."""
SRAWI_COUNT = 30
RESULT_IS_SECOND = r"and|or|xor|n?and|nor|eqv|ext|cntlz|s[lr]a?w|rlw"


class Row(NamedTuple):
    """One line of the log."""

    text: str
    heading: str
    name: str
    mode: str
    values: dict[str, int]


class Replay:
    """Runs one instruction at a time."""

    def __init__(self) -> None:
        self.machine = create_machine(GAMECUBE, Setup([], GAMECUBE.convention, GAMECUBE.stack))

    def run(self, word: int, **registers: int) -> dict[str, int]:
        """Return what the log would show. CR is given in r8, and FPSCR in f5."""
        machine = self.machine
        machine.begin(ZEROS)
        machine.place(CODE, struct.pack(">6I", WRITE_CR, WRITE_FPSCR, word, *READ_CR_AND_XER, RETURN))
        machine.call(CODE, [((name,), "long", value) for name, value in registers.items()])
        shown = {"rD": "r3", "frD": "f1", "CR": "r8", "XER": "r9", "FPSCR": "fpscr"}
        return {title: machine.get(register) for title, register in shown.items()}


def _rows(log: Path) -> Iterator[Row]:
    heading = ""
    for line in log.read_text().splitlines():
        if "::" not in line:
            heading = line.strip() or heading
            continue
        head, _, rest = line.partition("::")
        name, *mode = head.split()
        values = {title: int(digits, 16) for title, digits in re.findall(r"(\w+):? 0x([0-9A-F]+)", rest)}
        yield Row(line.strip(), heading, name.lower(), "".join(mode), values)


def _float_tests(source: Path) -> Iterator[tuple[str, str, list[int]]]:
    """Yield the instruction, the mode and the operands of each test of floats, in the log's order."""
    for name in ("fcmpo", "fcmpu"):
        yield name, "", [NAMED_FLOATS["DOUBLE_QNAN"]] * 2
    for macro, name, operands in re.findall(r'^ +OPTEST_(\w+)\("([\w.]+)", (.*)\)', source.read_text(), re.MULTILINE):
        patterns = []
        for text in map(str.strip, operands.split(",")):
            size = text.removeprefix("-")
            patterns.append((NAMED_FLOATS.get(size) or bits_of(float(size))) | (size != text) << 63)
        for mode in MODES_OF_A_MACRO.get(macro, list(MODES)[:5]):
            yield name.lower(), mode, patterns


def _operands_of(row: Row, tests: Iterator[tuple[str, str, list[int]]]) -> list[int]:
    """Return the operands of the next test that prints as this row does. The log lacks a few tests."""
    printed = re.findall(r"fr[ABC] (\S+)", row.text)
    return next(
        patterns
        for name, mode, patterns in tests
        if (name, mode, [f"{float_of(bits):e}" for bits in patterns]) == (row.name, row.mode, printed)
    )


def _opcode(name: str) -> int:
    if name in OPCODES:
        return OPCODES[name]
    if name.endswith("."):
        return _opcode(name[:-1]) | 1
    return OPCODES[name.removesuffix("o")] | 1 << 10


def _float_row(replay: Replay, row: Row, operands: list[int]) -> dict[str, int]:
    name, logged = row.name, row.values
    shifts = {1: (11,), 2: (16, 6) if "mul" in name else (16, 11), 3: (16, 6, 11)}[len(operands)]
    word = _opcode(name) | (4 if "cmp" in name else 1) << 21 | sum(n << shift for n, shift in enumerate(shifts, 2))
    status, conditions = MODES[row.mode], 0
    if row.heading.startswith("FPRF"):
        status, conditions = 1 << 16, logged["CR"] & 0xF0FF_FFFF
    elif name.startswith("fsel"):
        status, conditions = logged["FPSCR"], logged["CR"] & (0xF0FF_FFFF if name.endswith(".") else WORD)
    elif row.mode.startswith("(RT"):
        conditions = logged["CR"] & 0xF0FF_FFFF
    given = {f"f{n}": bits for n, bits in enumerate(operands, 2)}
    found = replay.run(word, f1=UNTOUCHED, f5=status, r8=conditions, **given)
    if found["frD"] == UNTOUCHED and logged["FPSCR"] & ENABLED_EXCEPTION:
        found["frD"] = logged.get("frD", 0)  # The console too has left what was there.
    return found


def _integer_row(replay: Replay, row: Row) -> dict[str, int]:
    name, logged = row.name, row.values
    first, second = (4, 3) if re.match(RESULT_IS_SECOND, name) else (0 if "cmp" in name else 3, 4)
    word = _opcode(name) | first << 21 | second << 16
    if name.startswith("srawi"):
        word |= SRAWI_COUNT << 11
    elif "imm" in logged:
        word |= logged["imm"] & 0xFFFF
    elif "rB" in logged:
        word |= 5 << 11
    return replay.run(word, r4=logged["rA"], r5=logged.get("rB", 0))


def _condition_row(replay: Replay, row: Row) -> dict[str, int]:
    bit = int(row.mode)
    word = OPCODES[row.heading.lower()] | 4 + bit << 16 | 8 + bit << 11
    return replay.run(word, r8=row.values["crA"] << 24 | row.values["crB"] << 20)


def _rotation(value: int, before: int, count: int, first: int, last: int) -> int:
    mask = sum(1 << 31 - (first + step) % 32 for step in range((last - first) % 32 + 1))
    return (value << count | value >> 32 - count) & mask | before & ~mask


def _rotation_rows(replay: Replay, rows: list[Row]) -> Iterator[tuple[Row, dict[str, int]]]:
    """Replay the rows of one kind of rotation with one pair of mask bounds. They go through three values in turn."""
    olds = (0x7FFF_FFFF, 0x8000_0000, WORD) if "imi" in rows[0].name else (0, 0, 0)
    befores = [olds[index % 3] for index in range(len(rows))]

    def fits(numbers: tuple[int, ...]) -> bool:
        pairs = zip(rows[:3], befores, strict=False)
        return all(_rotation(row.values["rS"], before, *numbers) == row.values["rD"] for row, before in pairs)

    count, first, last = next(filter(fits, product(range(32), repeat=3)), (0, 0, 0))
    word = _opcode(rows[0].name) | 4 << 21 | 3 << 16 | count << 11 | first << 6 | last << 1
    for row, before in zip(rows, befores, strict=True):
        yield row, replay.run(word, r3=before, r4=row.values["rS"])


def results(checkout: Path) -> Iterator[tuple[str, Row, dict[str, int]]]:
    """Yield the group of each row, the row, and what the machine gives for it."""
    replay, tests = Replay(), _float_tests(checkout / "source/FloatingPoint.cpp")
    rotations = defaultdict(list)
    for row in _rows(checkout / "binary/instruction_tests_console.txt"):
        if row.name == "bit":
            yield "condition bits", row, _condition_row(replay, row)
        elif row.name.startswith("f"):
            yield "floats", row, _float_row(replay, row, _operands_of(row, tests))
        elif row.name.startswith("rlw"):
            rotations[row.name, row.values["MB"]].append(row)
        else:
            yield "integers", row, _integer_row(replay, row)
    for rows in rotations.values():
        yield from (("rotations", row, found) for row, found in _rotation_rows(replay, rows))


def main() -> None:
    """Print each miss, and the counts."""
    totals, right = Counter[str](), Counter[str]()
    for group, row, found in results(Path(sys.argv[1])):
        wrong = [f"{title} {value:#x}" for title, value in found.items() if row.values.get(title, value) != value]
        totals[group] += 1
        right[group] += not wrong
        if wrong:
            print(f"{row.text}  <-  {', '.join(wrong)}")
    for group, total in totals.items():
        print(f"{group}: {right[group]:,} of {total:,}")
    print(f"all: {right.total():,} of {totals.total():,}")


if __name__ == "__main__":
    main()
