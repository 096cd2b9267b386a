"""Random code for each instruction set, with which the lifter is held to its machine."""

from dataclasses import dataclass
from functools import cache

from unicorn import arm64_const, arm_const

from harness.machine.arm.flags import FLAG_CELLS
from harness.machine.ps2 import cells as ee_cells
from harness.machine.ps2.decode import OPCODES, decode
from harness.platforms.aarch64 import AARCH64
from harness.platforms.arm import ARM
from harness.platforms.gba import GBA
from harness.platforms.ps2 import PS2
from harness.symbolic import variables

from . import machines
from .armeb import ARMEB
from .lifting import DATA_SIZE, Rig


def _registers(cells, values):
    registers = {}
    for name, value in values.items():
        registers[cells[name].register] = registers.get(cells[name].register, 0) | value << cells[name].shift
    return registers


def _write_gba(machine, values):
    machine.engine.set(
        arm_const.UC_ARM_REG_APSR_NZCV, sum(values[name] << cell.shift for name, cell in FLAG_CELLS.items())
    )
    for name in values.keys() - FLAG_CELLS.keys():
        machine.set(name, values[name])


def _write_arm(machine, values):
    from harness.machine.arm.semantics32 import ArmSemantics

    for register, value in _registers(ArmSemantics.cells, values).items():
        machine.engine.set(machine.REGISTER_NUMBERS.get(register, arm_const.UC_ARM_REG_FPSCR), value)


def _write_aarch64(machine, values):
    from harness.machine.arm.semantics64 import Aarch64Semantics

    for register, value in _registers(Aarch64Semantics.cells, values).items():
        if register[0] == "d":
            machine.engine.uc.reg_write(arm64_const.UC_ARM64_REG_Q0 + int(register[1:]), value)
        else:
            machine.set(register, value)


def _write_ps2(machine, values):
    for name, value in values.items():
        offset, size = ee_cells.OFFSETS[name], 8 if ee_cells.CELLS[name].is_signed else 4
        if offset == ee_cells.FCR31:
            value = values["fcr31"] | values[ee_cells.CONDITION] << ee_cells.CONDITION_BIT
        machine.state[offset : offset + size] = value.to_bytes(size, "little")


@cache
def rig(name):
    """Return the one rig of a machine."""
    if name == "gba":
        return Rig(GBA, machines.GBA_CODE, _write_gba)
    if name.startswith("ps2"):
        return Rig(PS2, machines.EE_CODE, _write_ps2, floats="truncate" if "truncate" in name else "console")
    platform, write = {"arm": (ARM, _write_arm), "armeb": (ARMEB, _write_arm), "aarch64": (AARCH64, _write_aarch64)}[
        name
    ]
    return Rig(platform, platform.library.start, write)


def _patterned(random, patterns):
    """Return a word that fits one of these masks and the bits under it. Its fields are often all zeros or all ones."""
    mask, bits = random.choice(patterns)
    word = random.getrandbits(32)
    for _ in range(random.randrange(3)):
        run = (1 << random.choice((4, 5, 6))) - 1 << random.choice((0, 4, 5, 8, 10, 12, 16))
        word = word | run if random.getrandbits(1) else word & ~run
    return word & ~mask | bits


_ARM = (
    *((0, 0), (0xF0000000, 0xE0000000), (0xFC000000, 0xE0000000), (0xFE000090, 0xE0000090), (0xFE000010, 0xE6000010)),
    *((0xFF900000, 0xE1000000), (0xFF0F0FF0, 0xE10F0F10), (0xFF0000F0, 0xE0000090), (0xFF800F70, 0xE6800F30)),
)
_VFP = ((0xFF000E00, 0xEE000A00), (0xFFB00E50, 0xEEB00A40), (0xFE000E00, 0xEC000A00), (0xFF000E7F, 0xEE000A10))
_VFP += ((0xFFE00ED0, 0xEC400A10), (0xFFFFFFFF, 0xEEF1FA10))
_NEON = ((0xFE000000, 0xF2000000), (0xFF100000, 0xF4000000))
_THUMB2 = (
    *((0xF8000000, 0xE8000000), (0xF8008000, 0xF0000000), (0xFE000000, 0xF8000000), (0xFE008000, 0xEA000000)),
    *((0xFF00F000, 0xFA00F000), (0xFF0000E0, 0xFB000000), (0xFF80F0F0, 0xFA00F000), (0xFFD0F0F0, 0xFB90F0F0)),
)
_AARCH64 = (
    *((0, 0), (0x1C000000, 0x10000000), (0x0E000000, 0x0A000000), (0x1E000000, 0x1A000000), (0x1FE00000, 0x1AC00000)),
    *((0x0A000000, 0x08000000), (0x5F200000, 0x1E200000), (0x7FA0FC00, 0x1E200000), (0xFFA07C00, 0x1E204000)),
    *((0x9E000000, 0x0E000000), (0xDF3E0C00, 0x5E200800), (0x7FFFE000, 0x5AC00000), (0x1FE0FC00, 0x1A000000)),
    *((0xFFA03C07, 0x1E202000), (0x7FE0C000, 0x1AC00000), (0x9FE08400, 0x0E000400), (0x9FF80C00, 0x0F000400)),
)


def _thumb2(random):
    word = _patterned(random, _THUMB2 + _VFP)
    return machines.halves(word >> 16, word & 0xFFFF)


def _thumb(random):
    return machines.halves(random.randrange(0xE000))


def _ee(random):
    """The bits that an instruction does not use are mostly zeros, as a compiler leaves them."""
    name = random.choice(list(OPCODES))
    word = OPCODES[name]
    for lowest, bits in ((21, 5), (16, 5), (11, 5), (6, 5), (0, 6)):
        other = word | random.getrandbits(bits) << lowest
        if decode(other).name == name:
            word = other
    if name[0] in "ls" and word >> 26 >= 0x1A:
        word = word & ~0xFFFF | random.choice((0, 1, 4, 8, 16))
    return machines.words(word)


@dataclass(frozen=True)
class InstructionSet:
    """The machine that runs some code, and how to make that code."""

    machine: str
    mode: int
    make: object
    ending: bytes

    def instruction(self, random):
        """Return a random instruction that goes on to the next and leaves sp and the link alone, and its record."""
        machine = rig(self.machine).machine
        address = rig(self.machine).code_address
        kept = {"sp", machine.setup.convention.link}
        while True:
            code = self.make(random)
            machine.place(address, code + self.ending)
            found = machine.instruction(address | self.mode)
            if found.following == found.pointer + len(code) and not found.jump and not kept & found.writes:
                return code, found


def _arm_set(machine, patterns):
    return InstructionSet(
        machine, 0, lambda random: machines.words(_patterned(random, patterns)), machines.words(machines.BX_LR)
    )


_THUMB_ENDING = machines.halves(*[0x46C0] * 4, machines.THUMB_BX_LR)
SETS = {
    "gba-arm": _arm_set("gba", _ARM),
    "gba-thumb": InstructionSet("gba", 1, _thumb, _THUMB_ENDING),
    "arm": _arm_set("arm", _ARM + _VFP + _NEON),
    "armeb": _arm_set("armeb", _ARM + _VFP + _NEON),
    "thumb": InstructionSet("arm", 1, _thumb, _THUMB_ENDING),
    "thumb2": InstructionSet("arm", 1, _thumb2, _THUMB_ENDING),
    "aarch64": InstructionSet(
        "aarch64", 0, lambda random: machines.words(_patterned(random, _AARCH64)), machines.words(0xD65F03C0)
    ),
    "ps2": InstructionSet("ps2", 0, _ee, machines.words(machines.JR_RA, 0)),
    "ps2-truncate": InstructionSet("ps2-truncate", 0, _ee, machines.words(machines.JR_RA, 0)),
}


def pointers_for(instructions, data, random):
    """Return, for each register that an address is made from, the values with which it is likely to be a valid one."""
    pointers = {}
    for instruction in instructions:
        registers = sorted(instruction.access.address_registers) if instruction.access else []
        random.shuffle(registers)
        middle = data.start + DATA_SIZE // 2
        for number, register in enumerate(registers):
            choices = (0, 4, 8, 1) if number else (middle, middle, middle - 16, middle + 16, middle + 4, middle + 1)
            pointers.setdefault(register, choices)
    return pointers


def check(kind, code, instructions, random, worlds=6):
    """Follow code in one world and try its terms on others. Return how many were on its path, and what was wrong."""
    bench = rig(kind.machine)
    pointers = pointers_for(instructions, bench.data, random)
    code += kind.ending
    first = bench.world(random, pointers)
    followed = bench.follow(code, kind.mode, first)
    if followed.halted:
        return 0, []
    flaws = followed.path.flaws
    if flaws:
        return 0, [flaw for flaw in flaws if "cannot be followed" not in flaw]
    count = 0
    for number in range(worlds):
        values = bench.world(random, pointers) if number else first
        errors = bench.errors(followed, code, kind.mode, values)
        if errors is None:  # What was pinned can still stay as it was, while all else changes.
            values |= {name: first[name] for name in _pinned(followed.path) if name in first}
            errors = bench.errors(followed, code, kind.mode, values)
        if errors:
            return count, errors
        count += errors is not None
    return count, []


def _pinned(path):
    return variables(*(decision.condition for decision in path.decisions))
