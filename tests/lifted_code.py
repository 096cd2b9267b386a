"""Random code for each instruction set, with which the lifter is held to its machine."""

from dataclasses import dataclass
from functools import cache

from unicorn import arm64_const, arm_const

from harness.machine.arm.flags import FLAG_CELLS
from harness.machine.arm.semantics32 import ArmSemantics
from harness.machine.arm.semantics64 import Aarch64Semantics
from harness.machine.gba import encoding
from harness.machine.mips.flow import BRANCHES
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
    for register, value in _registers(ArmSemantics.cells, values).items():
        machine.engine.set(machine.REGISTER_NUMBERS.get(register, arm_const.UC_ARM_REG_FPSCR), value)


def _write_aarch64(machine, values):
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


def _patterns(text):
    """Each word of the text is a mask and the bits under it."""
    return tuple(tuple(int(half, 16) for half in word.split(":")) for word in text.split())


_ARM4 = _patterns("""
    0:0 F0000000:E0000000 FC000000:E0000000 FD90F000:E1100000 FDAF0000:E1A00000 FFEF0FF0:E1A00060 FE000F90:E0000090
    FE400090:E0400090 FF0000F0:E0000090 FFE0F0F0:E0000090 FC000010:E4000000 FE400000:E8000000 FFB00FF0:E1000090
""")
_ARM = _ARM4 + _patterns("""
    FE000010:E6000010 FF900090:E1000080 FFF0F090:E1600080 FFF00090:E1000080 FFFF0FF0:E16F0F10
    FFB00000:E3000000 FF8003F0:E6800070
    FF8F03F0:E68F0070 FFBF0F70:E6BF0F30 FFA00030:E6A00010 FFD0F0F0:E710F010 FF800030:E7800010 FFF000F0:E7500010
    FFF0F0F0:E750F010 FFE0007F:E7C0001F FFF000F0:E0600090
""")
_VFP = _patterns("""
    FF000E10:EE000A00 FFB00E50:EEB00A40 FE000E00:EC000A00 FF200EF0:ED000A00 FF000E1F:EE000A10 FFE00ED0:EC400A10
    FFFFFFFF:EEF1FA10
""")
_NEON = _patterns("FE000000:F2000000 FF100000:F4000000 FEB80090:F2800010")
_THUMB2 = _patterns("""
    F8000000:E8000000 F8008000:F0000000 FE000000:F8000000 FE008000:EA000000 FF00F000:FA00F000 FF0000E0:FB000000
    FF80F0F0:FA00F000 FFD0F0F0:FB90F0F0 FB508000:F3000000 FE108F00:EA100F00 FA108F00:F0100F00 FFCF8000:EA4F0000
    FB5F8000:F20F0000 FFCFF0CF:FA81F081 FB508000:F2000000 FF8FF0C0:FA0FF080 FFFF8020:F36F0000 FFF0F0C0:FB10F000
    FFF000C0:FB100000 FFEFF0F0:EA4F0030 FFF0F0F0:FB50F000 FF8000F0:FB800000 FFFFF0F0:EA5F0030
""")
_AARCH64 = _patterns("""
    0:0 1C000000:10000000 0E000000:0A000000 1E000000:1A000000 1FE00000:1AC00000 0A000000:08000000 3F200C00:38000000
    3F200000:38000000 3FBFFC00:089FFC00 3E000000:28000000 FE400000:68400000 5F200000:1E200000 7FA0FC00:1E200000
    FFA07C00:1E204000 FFA03C07:1E202000 FF800000:1F000000 9E000000:0E000000 DF3E0C00:5E200800 7FFFE000:5AC00000
    1FE0FC00:1A000000 1FE0FFE0:1A0003E0 7FE0C000:1AC00000 9FE08400:0E000400 9FF80C00:0F000400 7F000000:1B000000
    7F007C00:1B007C00 1F800000:13000000 1FBF1C00:13001C00 3FFF0BE0:1A9F03E0 3FFF0BE0:1A810020 7FA00000:13800000
    1F00001F:0B00001F 1F00001F:0A00001F 1F0003E0:0B0003E0 1F0003E0:0A0003E0 3FE00410:3A400000 1F800000:12800000
    9F20D400:0E20D400 9FBFFC00:0EA0F800 7F8003E0:330003E0 3FBFFFE0:12A00000
""")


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


def _arm_branch(random, size):
    return machines.words(random.randrange(14) << 28 | 0x0A000000 | (size - 4) // 4)


def _thumb_branch(random, size):
    return machines.halves(0xD000 | random.randrange(14) << 8 | (size - 2) // 2)


def _aarch64_branch(random, size):
    on_flags = 0x54000000 | random.randrange(14)
    on_register = random.choice((0x34, 0x35, 0xB4, 0xB5, 0x36, 0x37, 0xB6)) << 24 | random.randrange(29)
    return machines.words(random.choice((on_flags, on_register)) | (size + 4) // 4 << 5)


def _ee_branch(random, size):
    """The first of the instructions that it passes is in its delay slot."""
    name = random.choice([name for name, branch in BRANCHES.items() if not branch.links])
    word = machines.ee(name, immediate=size // 4)
    if not name.startswith("bc1"):
        word |= random.randrange(28) << 21 | (random.randrange(28) << 16 if name[:3] in ("beq", "bne") else 0)
    return machines.words(word)


@dataclass(frozen=True)
class InstructionSet:
    """The machine that runs some code, and how to make that code."""

    machine: str
    mode: int
    make: object
    ending: bytes
    branch: object
    """Takes the generator, and returns a conditional branch over this many bytes."""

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

    def name(self, found):
        """Return the kind of an instruction that `instruction` has just returned."""
        machine = rig(self.machine).machine
        if self.machine == "gba":
            word = machine.arm_form(found.pointer).word
            kind = encoding.classify(word)
            return f"{kind.name} {word >> 20 & 31}" if kind is not encoding.Class.UNDEFINED else kind.name
        if self.machine.startswith("ps2"):
            return decode(machine.memory.read_number(found.pointer, 4)).name
        return machine.decode(found.pointer).name

    def sequence(self, random):
        """Return a few instructions, some of which a branch or an IT instruction may skip, and their records."""
        code, found = b"", []
        for _ in range(random.randint(2, 4)):
            parts = [self._safe_instruction(random) for _ in range(random.randint(1, 3))]
            found += [record for _, record in parts]
            passed = b"".join(part for part, _ in parts)
            if self.mode and self.machine != "gba" and random.getrandbits(1):
                mask = (random.getrandbits(len(parts) - 1) << 1 | 1) << 4 - len(parts)
                code = machines.halves(0xBF00 | random.randrange(14) << 4 | mask) + passed + code
            else:  # A branch may pass over other branches too.
                nested = len(code) if random.getrandbits(1) else 0
                code = self.branch(random, len(passed) + nested) + passed + code
        return code, found

    def _safe_instruction(self, random):
        """Most random instructions would halt, or make a flaw."""
        bench = rig(self.machine)
        while True:
            code, found = self.instruction(random)
            bench.lifter.forget()
            is_it = self.mode and code[1] == 0xBF
            spoils_carry = self.machine == "gba" and found.operation == "multiply"
            may_store_to_code = found.access and found.access.is_store and not found.access.address_registers
            if is_it or spoils_carry or may_store_to_code or bench.lifter.meaning(found.pointer).refusal:
                continue
            if not bench.run(
                code + self.ending, self.mode, bench.world(random, pointers_for([found], bench.data, random))
            ):
                return code, found


def _arm_set(machine, patterns):
    return InstructionSet(
        machine,
        0,
        lambda random: machines.words(_patterned(random, patterns)),
        machines.words(machines.BX_LR),
        _arm_branch,
    )


_THUMB_ENDING = machines.halves(*[0x46C0] * 4, machines.THUMB_BX_LR)
SETS = {
    "gba-arm": _arm_set("gba", _ARM4),
    "gba-thumb": InstructionSet("gba", 1, _thumb, _THUMB_ENDING, _thumb_branch),
    "arm": _arm_set("arm", _ARM + _VFP + _NEON),
    "armeb": _arm_set("armeb", _ARM + _VFP + _NEON),
    "thumb": InstructionSet("arm", 1, _thumb, _THUMB_ENDING, _thumb_branch),
    "thumb2": InstructionSet("arm", 1, _thumb2, _THUMB_ENDING, _thumb_branch),
    "aarch64": InstructionSet(
        "aarch64",
        0,
        lambda random: machines.words(_patterned(random, _AARCH64)),
        machines.words(0xD65F03C0),
        _aarch64_branch,
    ),
    "ps2": InstructionSet("ps2", 0, _ee, machines.words(machines.JR_RA, 0), _ee_branch),
    "ps2-truncate": InstructionSet("ps2-truncate", 0, _ee, machines.words(machines.JR_RA, 0), _ee_branch),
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
