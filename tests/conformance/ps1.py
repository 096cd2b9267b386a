"""The GTE vectors of JaCzekanski/ps1-tests, for the ports' module and for the machine's instructions."""

import struct
from functools import cache

from harness.numbers import gte

from .. import ps1_code
from ..ps1_code import A0, A1, DATA, JR_RA, V0, r3000, words
from .rows import rows

WORDS = struct.Struct("<64I")


def _by_module(written, command):
    registers = gte.new()
    for number, word in enumerate(written):
        gte.write(registers, number, word)
    if command is not None:
        gte.run(registers, command)
    return tuple(gte.read(registers, number) for number in range(64))


@cache
def _bench():
    return ps1_code.bench()


def _by_machine(written, command):
    """The code that sets and reads the registers is the same each time, so only the command is translated anew."""
    code = []
    for number in range(64):
        code += [
            r3000("lw", A0, V0, immediate=4 * number),
            0,
            r3000("ctc2" if number > 31 else "mtc2", 0, V0, number % 32),
        ]
    code += [0 if command is None else 0x4A000000 | command]
    for number in range(64):
        code += [
            r3000("cfc2" if number > 31 else "mfc2", 0, V0, number % 32),
            0,
            r3000("sw", A1, V0, immediate=4 * number),
        ]
    machine = _bench().run(words(*code, JR_RA, 0), memory={DATA: WORDS.pack(*written)}, a0=DATA, a1=DATA + WORDS.size)
    return WORDS.unpack(machine.memory.read(DATA + WORDS.size, WORDS.size))


def _check(path):
    for row in rows(path):
        written, read = (tuple(int(word, 16) for word in row[key]) for key in ("write", "read"))
        command = int(row["command"], 16) if isinstance(row["command"], str) else row["command"]
        yield f"{row['name']} ({row['op']})", _by_module(written, command) == _by_machine(written, command) == read


CHECKERS = {"ps1/gte.jsonl": _check}
