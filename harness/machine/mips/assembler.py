"""Just enough of a MIPS64 assembler to write shadow code as text.

Statements are separated by newlines or semicolons, and `#` starts a comment. Every jump and branch is followed by a
nop. Unicorn mishandles faults and hooks in delay slots, so shadow code never uses one.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from .decode import MIPS_III, InstructionSet
from .state import GPR_NAMES

_REGISTERS = {name: n for n, name in enumerate(GPR_NAMES)} | {"state": 30, "budget": 28, "lowest": 29}
_REGISTERS |= {f"f{n}": n for n in range(32)}

# The instructions, by the operands that they take: the registers d, s and t, a shift a, an immediate i, and a label
# that is relative, b, or absolute, j.
_FORMS = {
    "dst": "addu subu daddu dsubu and or xor nor slt sltu movz movn mul",
    "dts": "sllv srlv srav dsllv dsrlv dsrav",
    "dta": "sll srl sra dsll dsrl dsra dsll32 dsrl32 dsra32 rotr",
    "tsi": "addiu daddiu slti sltiu andi ori xori",
    "tis": "lb lbu lh lhu lw lwu ld sb sh sw sd lwc1 swc1 ldc1 sdc1",
    "td": "mfc1 mtc1 dmfc1 dmtc1",
    "dt": "seh wsbh dsbh dshd",
    "ti": "lui",
    "st": "dmult dmultu ddiv ddivu tlt",
    "d": "mfhi mflo",
    "ds": "dclz",
    "stb": "beq bne",
    "sb": "bltz bgez blez bgtz",
    "j": "j jal",
    "s": "jr",
    "": "wait",
}
OPCODES = InstructionSet("MIPS64", MIPS_III).opcodes
"""The word of each of the host's instructions, with all its operands 0."""
OPCODES |= {"movz": 0x0A, "movn": 0x0B, "mul": 0x70000002, "dclz": 0x70000024, "wait": 0x42000020, "rotr": 0x00200002}
OPCODES |= {"mfc1": 0x44000000, "mtc1": 0x44800000, "dmfc1": 0x44200000, "dmtc1": 0x44A00000}
OPCODES |= {"seh": 0x7C000620, "wsbh": 0x7C0000A0, "dsbh": 0x7C0000A4, "dshd": 0x7C000164}
_INSTRUCTIONS = {name: (OPCODES[name], form) for form, names in _FORMS.items() for name in names.split()}
_REGISTER_POSITIONS = {"d": 11, "s": 21, "t": 16}
_JUMPS = {name for name, (_, form) in _INSTRUCTIONS.items() if form[-1:] in ("b", "j")} | {"jr"}
_EXT = 0x7C000003
_ABSOLUTE_JUMPS = (OPCODES["j"] >> 26, OPCODES["jal"] >> 26)


@lru_cache(maxsize=1 << 16)
def _encode(statement: str) -> tuple[tuple[int, ...], str]:
    """Return a statement's words, and the label that the first of them still lacks, if any."""
    name, *operands = statement.replace(",", " ").replace("(", " ").replace(")", " ").split()
    if name == "li":
        return _load_constant(*operands), ""
    if name == "word":  # This is any instruction, already encoded.
        return (int(operands[0], 0),), ""
    if name == "ext":
        return (_extract(*operands),), ""
    word, form = _INSTRUCTIONS[name]
    label = ""
    for kind, operand in zip(form, operands, strict=True):
        if kind in _REGISTER_POSITIONS:
            word |= _REGISTERS[operand] << _REGISTER_POSITIONS[kind]
        elif kind == "a":
            word |= int(operand, 0) << 6
        elif kind == "i":
            word |= int(operand, 0) & 0xFFFF
        else:
            label = operand
    if name in _JUMPS:
        return (word, 0), label
    return (word,), label


def _load_constant(register: str, constant: str) -> tuple[int, ...]:
    """Encode `li`, which loads a word and extends its sign."""
    value = int(constant, 0)
    upper, _ = _encode(f"lui {register}, {value >> 16}")
    lower, _ = _encode(f"ori {register}, {register}, {value}")
    return upper + lower


def _extract(target: str, source: str, lowest_bit: str, bits: str) -> int:
    """Encode `ext`, which takes some bits of any register and extends them with zeros."""
    return _EXT | _REGISTERS[source] << 21 | _REGISTERS[target] << 16 | int(bits) - 1 << 11 | int(lowest_bit) << 6


def _statements(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        code, _, _ = line.partition("#")
        yield from filter(None, map(str.strip, code.split(";")))


def assemble(text: str, origin: int, known: Mapping[str, int]) -> tuple[list[int], dict[str, int]]:
    """Assemble code that is to be put at `origin`, and that may use the `known` labels.

    Return its words, and the address of each label that it defines.
    """
    words: list[int] = []
    labels: dict[str, int] = {}
    unresolved: list[tuple[int, str]] = []
    for statement in _statements(text):
        if statement.endswith(":"):
            labels[statement[:-1]] = origin + 4 * len(words)
            continue
        encoded, label = _encode(statement)
        if label:
            unresolved.append((len(words), label))
        words += encoded
    for index, label in unresolved:
        target = labels.get(label) or known[label]
        if words[index] >> 26 in _ABSOLUTE_JUMPS:
            words[index] |= target >> 2 & 0x3FFFFFF
        else:
            words[index] |= (target - origin) // 4 - index - 1 & 0xFFFF
    return words, labels
