"""Just enough of a MIPS64 assembler to write shadow code as text.

Statements are separated by newlines or semicolons. Every jump and branch is followed by a nop: Unicorn
mishandles faults and hooks in delay slots, so shadow code never uses one.
"""

from collections.abc import Mapping
from functools import lru_cache

from .decode import OPCODES
from .state import GPR_NAMES

_REGISTERS = {name: n for n, name in enumerate(GPR_NAMES)} | {"state": 30, "budget": 28, "lowest": 29}
_REGISTERS |= {f"f{n}": n for n in range(32)}

# Operands: registers d, s, t; a shift a; an immediate i; a label b (relative) or j (absolute).
_FORMS = {
    "dst": "addu subu daddu dsubu and or xor nor slt sltu movz movn mul",
    "dts": "sllv srlv srav dsllv dsrlv dsrav",
    "dta": "sll srl sra dsll dsrl dsra dsll32 dsrl32 dsra32",
    "tsi": "addiu daddiu slti sltiu andi ori xori",
    "tis": "lb lbu lh lhu lw lwu ld sb sh sw sd ldc1 sdc1",
    "td": "dmfc1 dmtc1",
    "ti": "lui",
    "st": "dmultu ddiv tlt",
    "d": "mfhi mflo",
    "ds": "dclz",
    "stb": "beq bne",
    "sb": "bltz bgez blez bgtz",
    "j": "j jal",
    "s": "jr",
    "": "wait",
}
_HOST_ONLY = {"mul": 0x70000002, "dmultu": 0x1D, "ddiv": 0x1E, "dclz": 0x70000024, "wait": 0x42000020}
_HOST_ONLY |= {"dmfc1": 0x44200000, "dmtc1": 0x44A00000, "ldc1": 0xD4000000, "sdc1": 0xF4000000}
_INSTRUCTIONS = {
    name: (_HOST_ONLY.get(name) or OPCODES[name], form) for form, names in _FORMS.items() for name in names.split()
}
_SHIFTS = {"d": 11, "s": 21, "t": 16}
_JUMPS = {name for name, (_, form) in _INSTRUCTIONS.items() if form[-1:] in ("b", "j")} | {"jr"}


@lru_cache(maxsize=1 << 16)
def _encode(statement: str) -> tuple[tuple[int, ...], str]:
    """The statement's words, and the label that the first still lacks."""
    name, *operands = statement.replace(",", " ").replace("(", " ").replace(")", " ").split()
    if name == "li":  # a sign-extended word
        register, value = operands[0], int(operands[1], 0)
        return _encode(f"lui {register}, {value >> 16}")[0] + _encode(f"ori {register}, {register}, {value}")[0], ""
    if name == "ext":  # ext target, source, lowest bit, bits; from any register, zero-extended
        t, s, lowest, bits = _REGISTERS[operands[0]], _REGISTERS[operands[1]], *map(int, operands[2:])
        return (0x7C000003 | s << 21 | t << 16 | bits - 1 << 11 | lowest << 6,), ""
    word, form = _INSTRUCTIONS[name]
    label = ""
    for kind, operand in zip(form, operands, strict=True):
        if kind in _SHIFTS:
            word |= _REGISTERS[operand] << _SHIFTS[kind]
        elif kind in "bj":
            label = operand
        else:
            word |= int(operand, 0) << 6 if kind == "a" else int(operand, 0) & 0xFFFF
    return (word, 0) if name in _JUMPS else (word,), label


def assemble(text: str, origin: int, known: Mapping[str, int]) -> tuple[list[int], dict[str, int]]:
    """The words, and the address of each label that the text defines."""
    words: list[int] = []
    labels: dict[str, int] = {}
    wanting: list[tuple[int, str]] = []
    for line in text.split("\n"):
        for statement in filter(None, map(str.strip, line.partition("#")[0].split(";"))):
            if statement.endswith(":"):
                labels[statement[:-1]] = origin + 4 * len(words)
                continue
            encoded, label = _encode(statement)
            if label:
                wanting.append((len(words), label))
            words += encoded
    for index, label in wanting:
        target = labels.get(label) or known[label]
        absolute = words[index] >> 26 in (2, 3)
        words[index] |= target >> 2 & 0x3FFFFFF if absolute else (target - origin >> 2) - index - 1 & 0xFFFF
    return words, labels
