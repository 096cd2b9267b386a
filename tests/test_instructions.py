"""What a machine tells of an instruction, checked against what the instruction does."""

from contextlib import closing
from itertools import count
from random import Random

import pytest

from harness.machine.base import RETURN, Setup, Tracer
from harness.machine.create import create_machine
from harness.machine.ps2.decode import OPCODES
from harness.platforms.aarch64 import AARCH64
from harness.platforms.arm import ARM
from harness.platforms.gba import GBA
from harness.platforms.instruction import Access
from harness.platforms.ps2 import PS2
from harness.support.errors import Halt, HaltKind
from harness.support.junk import ZEROS

from .machines import BX_LR, EE_CODE, GBA_CODE, JR_RA, THUMB_BX_LR, ee, halves, words

RET = 0xD65F03C0
CODE = {"gba": GBA_CODE, "ps2": EE_CODE, "arm": 0x10000, "aarch64": 0x10000}
SETS = {
    "gba": (GBA, 0),
    "gba-thumb": (GBA, 1),
    "arm": (ARM, 0),
    "arm-thumb": (ARM, 1),
    "aarch64": (AARCH64, 0),
    "ps2": (PS2, 0),
}
A0, A1, T9, RA = 4, 5, 25, 31


def loaded(name, code, **options):
    """Return a machine with this code in its image, and the code pointer to it."""
    platform, mode = SETS[name]
    address = CODE[platform.name]
    machine = create_machine(platform, Setup([(address, code)], platform.convention, platform.stack, **options))
    machine.begin(ZEROS)
    return machine, address | mode


def random_instruction(name, random):
    if name == "ps2":
        opcode = random.choice(list(OPCODES.values()))
        return words(opcode | random.getrandbits(26) & random.choice([0x3FFF800, 0x1FFFC0, 0x1FFFFC0, 0x3FF00F0]))
    if name == "gba-thumb" or (name == "arm-thumb" and random.random() < 0.3):
        return halves(random.randrange(0xE000), 0x46C0)  # The second is a nop.
    if name == "arm-thumb":
        return halves(random.randrange(0xE800, 0x10000), random.getrandbits(16))
    if name == "aarch64":
        return words(random.getrandbits(32))
    return words(0xE000_0000 | random.getrandbits(28))


class Stepper:
    """Runs single instructions, which lie 16 bytes apart, on registers of its caller's choice."""

    def __init__(self, name, instructions, **options):
        self.machine, first = loaded(name, b"".join(each.ljust(16, b"\0") for each in instructions), **options)
        self.pointers = range(first, first + 16 * len(instructions), 16)
        for pointer in self.pointers:
            self.machine.hook(pointer, self._start)
            self.machine.hook(pointer + 4, self._finish)

    def _start(self):
        for register, value in self._before.items():
            self.machine.set(register, value)

    def _finish(self):
        self._after = {register: self.machine.get(register) for register in self._before}
        raise Halt("has run its one instruction")

    def run(self, pointer, before):
        """Return the registers afterwards, or None if the instruction has halted."""
        self._before, self._after = before, None
        self.machine.begin(ZEROS)
        with pytest.raises(Halt):
            self.machine.call(pointer)
        return self._after


def adds_as_it_says(instruction, before, after):
    sources, targets = instruction.reads, instruction.writes
    if instruction.access:
        sources = targets = instruction.access.address_registers - {*instruction.access.data_registers}
    total = sum(before[each] for each in sources) + instruction.adds
    return all((after[each] - total) % 2**32 == 0 for each in targets)


@pytest.mark.parametrize("name", SETS)
def test_an_access_starts_at_its_displacement(name, tries=300):
    random = Random(name)
    stepper = Stepper(name, [random_instruction(name, random) for _ in range(tries)], traceable=True)
    machine = stepper.machine
    addresses, checked = [], 0
    machine.trace(Tracer(access=lambda address, *_: addresses.append(address)))
    base = machine.platform.arena.start + 0x10000
    for pointer in stepper.pointers:
        instruction = machine.instruction(pointer)
        access = instruction.access
        if not access or instruction.jump or instruction.following is None or len(access.address_registers) > 1:
            continue
        addresses.clear()
        if stepper.run(pointer, dict.fromkeys(access.address_registers, base)) is None or not addresses:
            continue
        if sum(instruction.text.count(each) for each in access.address_registers) > 1:
            continue  # One register may be both the base and the index.
        expected = base * len(access.address_registers) + access.displacement
        assert abs(min(addresses) - expected) < access.size, instruction.text  # Some CPUs align the address.
        checked += 1
    machine.close()
    assert checked > 5


@pytest.mark.parametrize("name", SETS)
def test_an_instruction_changes_and_depends_on_only_the_registers_that_it_lists(name, tries=250):
    random = Random(name)
    stepper = Stepper(name, [random_instruction(name, random) for _ in range(tries)])
    machine = stepper.machine
    names = [each for each in machine.REGISTERS if each not in ("flags", "fcr31", "status", "vstatus", "vmac")]
    data = machine.platform.arena.start + 0x10000

    def value(register):
        if register == "sa":
            return random.randrange(16)
        if register[0] in "dfv" and register != "fp" and register not in ("v0", "v1"):
            return random.getrandbits(16 if register[:2] == "vi" else 30)
        return data + 16 * random.randrange(256)

    checked, wrong = 0, []
    for pointer in stepper.pointers:
        instruction = machine.instruction(pointer)
        if instruction.jump or instruction.delay_slot or instruction.following is None:
            continue
        before = {each: value(each) for each in names}
        other = {each: before[each] if each in instruction.reads else value(each) for each in names}
        after, other_after = stepper.run(pointer, before), stepper.run(pointer, other)
        if after is None or other_after is None:
            continue
        checked += 1
        changed = {each for each in names if after[each] != before[each]}
        # A register of which only some lanes are set keeps the rest.
        in_part = {
            each for each in changed if each[:2] in ("vf", "va", "hi", "lo") or ("arm" in name and each[0] == "d")
        }
        dependent = {each for each in changed - in_part if after[each] != other_after[each]}
        if dependent or not changed <= instruction.writes:
            wrong.append((instruction.text, sorted(changed - instruction.writes), sorted(dependent)))
        if instruction.copies:
            (source,), (target,) = instruction.reads, instruction.writes
            assert after[target] & 0xFFFF == before[source] & 0xFFFF or "d" in source + target, instruction.text
        if instruction.adds is not None and not adds_as_it_says(instruction, before, after):
            wrong.append((instruction.text, instruction.adds))
    machine.close()
    assert not wrong, wrong
    assert checked > tries // 8


@pytest.mark.parametrize(
    ("name", "code", "access"),
    [
        ("gba", words(0xE19100D2), Access(1, False, True, False, frozenset({"r1", "r2"}), ("r0",))),  # ldrsb
        ("arm", words(0xE19100D2), Access(1, False, True, False, frozenset({"r1", "r2"}), ("r0",))),
        ("gba-thumb", halves(0xB510), Access(4, True, False, False, frozenset({"sp"}), ("r4", "lr"), -8)),  # push
        ("arm-thumb", halves(0xB510), Access(4, True, False, False, frozenset({"sp"}), ("r4", "lr"), -8)),
        ("arm-thumb", halves(0xE8DF, 0xF010), Access(2, False, False, False, frozenset({"r0"}), (), 0x10004)),  # tbh
        ("arm", words(0xEDD10A00), Access(4, False, False, True, frozenset({"r1"}), ("d0",))),  # vldr s1
        ("aarch64", words(0x79C00020), Access(2, False, True, False, frozenset({"x1"}), ("x0",))),  # ldrsh
        ("aarch64", words(0x2D000400), Access(4, True, False, True, frozenset({"x0"}), ("d0", "d1"))),  # stp s0, s1
        ("ps2", words(ee("lwc1", A0, 12)), Access(4, False, False, True, frozenset({"a0"}), ("f12",))),
        ("ps2", words(ee("lh", A0, A1)), Access(2, False, True, False, frozenset({"a0"}), ("a1",))),
    ],
)
def test_an_access_is_described(name, code, access):
    machine, pointer = loaded(name, code)
    with closing(machine):
        assert machine.instruction(pointer).access == access


# Each routine jumps to its first argument, with the instruction at the given offset.
THUMB_JUMPS = {
    "bx": (halves(0x4700), 0),
    "mov pc": (halves(0x4687), 0),
    "bx lr": (halves(0x4686, THUMB_BX_LR), 2),
    "bx lr in another block": (halves(0x4686, 0xE000, 0x46C0, THUMB_BX_LR), 6),
    "pop pc": (halves(0xB401, 0xBD00), 2),
    "pop and bx": (halves(0xB401, 0xBC02, 0x4708), 4),
}
ARM_JUMPS = {
    "bx": (words(0xE12FFF10), 0),
    "add pc": (words(0xE280F000), 0),
    "ldr pc": (words(0xE5810000, 0xE591F000), 4),
    "ldm pc": (words(0xE5810000, 0xE8918000), 4),
    "ldr pc from the stack": (words(0xE58D0000, 0xE59DF000), 4),
    "mov pc, lr in another block": (words(0xE1A0E000, 0xEAFFFFFF, 0xE1A0F00E), 8),
}
JUMPS = {
    "gba": ARM_JUMPS,
    "gba-thumb": THUMB_JUMPS | {"the second half of bl": (halves(0x4686, 0xF800), 2)},
    "arm": ARM_JUMPS | {"blx": (words(0xE12FFF30), 0)},
    "arm-thumb": THUMB_JUMPS | {"blx": (halves(0x4780), 0)},
    "aarch64": {
        "br": (words(0xD61F0000), 0),
        "blr": (words(0xD63F0000), 0),
        "ret x0": (words(0xD65F0000), 0),
        "ret": (words(0xAA0003FE, RET), 4),
    },
    "ps2": {
        "jr": (words(ee("jr", A0), 0), 0),
        "jalr": (words(ee("jalr", A0, rd=RA), 0), 0),
        "jr ra": (words(ee("or", A0, rd=RA), JR_RA, 0), 4),
        "jalr ra": (words(ee("or", A0, rd=RA), ee("jalr", RA, rd=T9), 0), 4),
    },
}


def stop():
    raise Halt("has arrived")


@pytest.mark.parametrize("name", SETS)
def test_every_computed_jump_gives_an_edge_in_every_world(name):
    jumps = JUMPS[name].values()
    machine, first = loaded(name, b"".join(code.ljust(0x20, b"\0") for code, _ in jumps) + bytes(0x20))
    target = first + 0x20 * len(jumps) + 0x10
    machine.hook(target, stop)
    slots = machine.setup.convention.slots(["int", "int"])
    arguments = [(slots[0], "long", target), (slots[1], "long", machine.platform.arena.start)]
    for entry, (how, (_, offset)) in zip(count(first, 0x20), JUMPS[name].items()):
        for _ in range(2):
            machine.begin(ZEROS)
            with pytest.raises(Halt, match="has arrived"):
                machine.call(entry, arguments)
            assert machine.edges(machine.reached()) == [(entry + offset, target)], how
    machine.close()


# Each routine calls its first argument with the instruction at the given offset, and returns.
CALLS = [
    ("gba", words(0xE52DE004, 0xE1A0E00F, 0xE12FFF10, 0xE49DF004), 8, words(BX_LR)),
    ("gba-thumb", halves(0xB500, 0x4686, 0xF800, 0xBC02, 0x4708), 4, halves(0xB500, 0xBC08, 0xB000, 0x4718)),
    ("arm", words(0xE52DE004, 0xE12FFF30, 0xE49DF004), 4, words(0xE1A0F00E)),
    ("arm-thumb", halves(0xB500, 0x4780, 0xBD00), 2, halves(0xB500, 0xBC02, 0x468E, THUMB_BX_LR)),
    ("aarch64", words(0xAA1E03E9, 0xD63F0000, 0xD65F0120), 4, words(RET)),
    ("ps2", words(ee("or", RA, rd=A1), ee("jalr", A0, rd=RA), 0, ee("jr", A1), 0), 4, words(JR_RA, 0)),
]


@pytest.mark.parametrize(("name", "caller", "offset", "callee"), CALLS, ids=SETS)
def test_a_hook_knows_its_call_and_a_return_gives_no_edge(name, caller, offset, callee):
    machine, entry = loaded(name, caller.ljust(0x20, b"\0") + callee)
    sites = []
    machine.hook(entry + 0x20, lambda: sites.append(machine.call_site))
    for _ in range(2):
        machine.begin(ZEROS)
        assert machine.call(entry, [(machine.setup.convention.integers[:1], "long", entry + 0x20)]) == []
        assert machine.edges(machine.reached()) == [(entry + offset, entry + 0x20)]
    call = machine.instruction(entry + offset)
    assert sites == [call.pointer] * 2 and call.jump == "call" and call.is_computed
    assert [machine.is_return_address(each) for each in (call.following, RETURN, entry)] == [True, True, False]
    last = entry + 0x20 + len(callee) - (8 if name == "ps2" else 2 if entry & 1 else 4)
    assert (machine.instruction(last).jump, machine.instruction(last).following) == ("return", None)
    machine.close()


@pytest.mark.parametrize("name", ["gba-thumb", "arm-thumb"])
@pytest.mark.parametrize("calls", [1, 2])
def test_a_return_is_known_just_after_a_call(name, calls):
    machine, entry = loaded(name, halves(0xB500, *[0xF000, 0xF850] * calls, 0xBC02, 0x4708))  # bl; pop {r1}; bx r1
    with closing(machine):
        assert machine.instruction(entry + 4 + 4 * calls).jump == "return"


def test_a_branch_names_its_delay_slot():
    machine, entry = loaded("ps2", words(ee("bnel", A0, A1, immediate=3), 0))
    with closing(machine):
        branch = machine.instruction(entry)
    assert (branch.delay_slot, branch.following, branch.target) == (entry + 4, entry + 8, entry + 16)
    assert branch.conditional and branch.slot_only_if_taken and branch.reads == {"a0", "a1"}


@pytest.mark.parametrize("name", SETS)
def test_an_instruction_is_decoded_anew_when_its_bytes_change(name):
    machine, entry = loaded(name, bytes(8))
    with closing(machine):
        assert not machine.instruction(entry).jump
        machine.place(CODE[machine.platform.name], next(iter(JUMPS[name].values()))[0])
        assert machine.instruction(entry).is_computed


LOADS = {
    "gba": words(0xE5900000),
    "arm": words(0xE5900000),
    "aarch64": words(0xB9400000),
    "ps2": words(ee("lw", A0, A0)),
}
SPINS = {"gba": words(0xEAFFFFFE), "arm": words(0xEAFFFFFE), "aarch64": words(0x14000000), "ps2": words(0x1000FFFF, 0)}


@pytest.mark.parametrize("name", LOADS)
def test_a_halt_has_its_kind_and_its_target(name):
    nowhere = 0x6000_0000
    jump = next(iter(JUMPS[name].values()))[0]
    machine, entry = loaded(
        name, b"".join(each.ljust(8, b"\0") for each in (LOADS[name], jump, SPINS[name])), budget=99
    )

    def halt(offset):
        with pytest.raises(Halt) as caught:
            machine.call(entry + offset, [(machine.setup.convention.integers[:1], "int", nowhere)])
        return caught.value.kind, caught.value.target

    with closing(machine):
        assert [halt(0), halt(8)] == [(HaltKind.BAD_ACCESS, nowhere), (HaltKind.BAD_JUMP, nowhere)]
        assert halt(16) == (HaltKind.OUT_OF_BUDGET, None)
        machine.refuse_imports({"puts": nowhere})
        assert halt(8) == (HaltKind.UNHOOKED_IMPORT, nowhere)


@pytest.mark.parametrize("offset", [0, 8])
def test_an_access_through_an_unknown_gp_says_so(offset):
    gp = 28
    direct = words(ee("lw", gp, A0, immediate=-0x7FF8), 0)
    code = direct + words(ee("addiu", gp, A0, immediate=-0x7FF8), ee("lw", A0, A0))
    for registers, says_so in (({}, True), ({"gp": 0}, False)):
        machine, entry = loaded("ps2", code, registers=registers)
        with closing(machine), pytest.raises(Halt, match="0xffff8008") as caught:
            machine.call(entry + offset)
        assert ("no value of gp is known" in caught.value.cause) == says_so
