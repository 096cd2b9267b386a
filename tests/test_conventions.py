"""The calling conventions, checked against what each machine's compiler has made of tests/samples/aggregates.c."""

import struct
from dataclasses import replace
from random import Random

import pytest

from harness import AAPCS, AGBCC
from harness.declare.program import loose_program
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms.convention import Aggregate
from harness.support.errors import InputError
from harness.support.junk import NOISE

from . import armeb  # noqa: F401 (it registers the machine)
from .machines import BX_LR, GBA_CODE, THUMB_BX_LR, gba, halves, words
from .support import MACHINES, SAMPLES

SHAPES = {
    "Byte": Aggregate(1, 1),
    "Three": Aggregate(3, 1),
    "Halves": Aggregate(4, 2),
    "Six": Aggregate(6, 2),
    "Pair": Aggregate(8, 4),
    "Triple": Aggregate(12, 4),
    "Longs": Aggregate(16, 8),
    "Five": Aggregate(20, 4),
    "Large": Aggregate(400, 4),
    "Float": Aggregate(4, 4, float_size=4),
    "Vec2": Aggregate(8, 4, float_size=4),
    "Vec3": Aggregate(12, 4, float_size=4),
    "Vec5": Aggregate(20, 4, float_size=4),
    "Doubles": Aggregate(32, 8, float_size=8),
    "Mixed": Aggregate(8, 4),
}
LEADING = {"first": [], "second": ["int"], "fourth": ["int"] * 3, "last": ["int"] * 7 + ["float"] * 7}
ONE_AND_A_HALF = 0x3FC00000


class Sample:
    """The sample, on a machine of its own."""

    def __init__(self, name):
        self.program = loose_program(SAMPLES / f"aggregates-{name}.elf", name, None, [])
        platform = self.program.platform
        self.convention = platform.convention
        self.machine = create_machine(platform, Setup(self.program.image.segments, self.convention, platform.stack))
        self.machine.begin(NOISE)

    def call(self, routine, kinds=(), values=(), result=None):
        """Call a routine, and return the place of its result."""
        signature = self.convention.signature(kinds, result)
        arguments = zip(signature.arguments, kinds, values, strict=True)
        assert self.machine.call(self.program.entry(routine), arguments, signature.result) == []
        return signature.result

    def read(self, name, size):
        return self.machine.memory.read(self.program.address(name), size)

    def word(self, name):
        return self.machine.memory.read_number(self.program.address(name), 4)


@pytest.fixture(params=MACHINES)
def sample(request):
    sample = Sample(request.param)
    yield sample
    sample.machine.close()


def bytes_for(name):
    return Random(name).randbytes(SHAPES[name].size)


def test_a_struct_and_the_arguments_after_it_arrive(sample):
    for name, shape in SHAPES.items():
        for position, leading in LEADING.items():
            sample.machine.begin(NOISE)
            values = [*range(len(leading)), bytes_for(name), 77, ONE_AND_A_HALF]
            sample.call(f"{position}_{name}", [*leading, shape, "int", "float"], values)
            arrived = sample.read("bytes", shape.size), sample.word("last_int"), sample.word("last_float")
            assert arrived == (bytes_for(name), 77, ONE_AND_A_HALF), (position, name)


def test_a_struct_is_returned_within_the_stack_that_the_call_owns(sample):
    machine = sample.machine
    for name, shape in SHAPES.items():
        machine.begin(NOISE)
        machine.place(sample.program.address("bytes"), bytes_for(name))
        place = sample.call(f"give_{name}", ["int"], [77], shape)
        assert (machine.aggregate_result_reader(place)(), sample.word("last_int")) == (bytes_for(name), 77), name
        if place.pointer:
            assert machine.entry_stack_pointer + place.copy_offset + shape.size <= machine.stack_used.stop
        assert machine.stack_used.stop <= machine.setup.stack.stop


@pytest.mark.parametrize("skipped", [True, False])
def test_hooks_give_and_see_structs(sample, skipped):
    machine, seen = sample.machine, []

    def hook(name, shape):
        given = sample.convention.signature(["int"], shape)
        taken = sample.convention.signature(["int"] * 3 + [shape, "int", "float"])
        readers = []
        await_return = machine.on_return(lambda: seen.append(readers.pop()()))

        def give():
            assert machine.take(given.arguments[0], "int") == 4
            assert machine.instruction(machine.call_site).target == sample.program.entry(f"give_{name}")
            if skipped:
                machine.aggregate_writer(given.result)(bytes_for(name))
            else:
                readers.append(machine.aggregate_awaiter(given.result)())
                await_return()
            return skipped

        def take():
            assert machine.take(taken.arguments[4], "int") == 5
            seen.append(machine.aggregate_reader(taken.arguments[3])())
            return True

        machine.hook(sample.program.entry(f"give_{name}"), give)
        machine.hook(sample.program.entry(f"fourth_{name}"), take)

    for name, shape in SHAPES.items():
        hook(name, shape)
        machine.begin(NOISE)
        seen.clear()
        if not skipped:
            machine.place(sample.program.address("bytes"), bytes_for(name))
        sample.call(f"relay_{name}")
        assert seen == [bytes_for(name)] * (1 if skipped else 2), name


@pytest.mark.parametrize(("routine", "leading"), [("second_long", 1), ("last_long", 9)])
def test_a_long_keeps_its_words_in_order(sample, routine, leading):
    place = sample.call(routine, ["int"] * leading + ["long"], [0] * leading + [0x1122_3344_FFFF_FFFF], "long")
    assert sample.machine.take(place, "long") == 0x1122_3345_0000_0000


def test_a_struct_too_large_for_the_stack_is_refused():
    place = AAPCS.signature([], Aggregate(1 << 20, 4)).result
    with pytest.raises(InputError, match="larger stack"):
        gba().machine.caller(GBA_CODE, [], place)


def call_on_gba(code, convention, kinds, values, result):
    machine = gba().machine
    machine.place(GBA_CODE, code)
    arguments = zip(convention.slots(kinds), kinds, values, strict=True)
    assert machine.call(GBA_CODE | 1, arguments, convention=convention) == []
    return machine.take(convention.result(result), result)


@pytest.mark.parametrize("convention", [AGBCC, replace(AAPCS, align_pairs=False)])
def test_an_unaligned_long_takes_the_next_registers_and_splits_over_the_stack(convention):
    second, on_stack = halves(0x1C08, THUMB_BX_LR), halves(0x1C19, 0x9800, THUMB_BX_LR)  # r0 = r1; r1 = r3, r0 = [sp]
    assert call_on_gba(second, convention, ["int", "long"], [1, 3 << 32 | 2], "int") == 2
    assert call_on_gba(on_stack, convention, ["int"] * 3 + ["long"], [1, 1, 1, 3 << 32 | 2], "long") == 2 << 32 | 3


@pytest.mark.parametrize(
    ("leading", "take_first_word"), [(0, 0x1C00), (3, 0x1C18), (4, 0x9800)], ids=["registers", "split", "stack"]
)
def test_agbcc_passes_the_high_word_of_a_double_first(leading, take_first_word):
    (bits,) = struct.unpack("<Q", struct.pack("<d", 0.1))
    code = halves(take_first_word, THUMB_BX_LR)
    assert call_on_gba(code, AGBCC, ["int"] * leading + ["double"], [0] * leading + [bits], "int") == bits >> 32
    assert call_on_gba(halves(0x2001, 0x2102, THUMB_BX_LR), AGBCC, [], [], "double") == 1 << 32 | 2


def test_agbcc_returns_a_small_struct_in_memory_unless_it_has_one_member():
    assert AGBCC.signature(["int"], Aggregate(4, 4, members=2)).arguments == [("r1",)]
    assert AGBCC.signature(["int"], Aggregate(4, 4, members=1)).arguments == [("r0",)]


def test_a_call_may_have_its_own_convention():
    machine = gba().machine
    machine.place(GBA_CODE, words(0xE3A04007, BX_LR))  # mov r4, #7
    assert machine.call(GBA_CODE) == ["r4"]
    assert machine.call(GBA_CODE, convention=replace(AAPCS, preserved=AAPCS.preserved[1:])) == []
