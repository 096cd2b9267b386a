"""What is learnt of a function from its code, from its DWARF and from C declarations."""

from contextlib import closing

import pytest

from harness.declare.builds import Inputs, open_builds
from harness.platforms.gba import GBA
from harness.signatures.builds import Signatures
from harness.signatures.declared import Declarations, Declared
from harness.signatures.members import part_at
from harness.support.errors import InputError

from .support import SAMPLES


class Sample:
    """signatures.c as one machine's compiler builds it, with its DWARF and as if it had none."""

    def __init__(self, machine):
        path = SAMPLES / f"signatures-{machine}.elf"
        self.builds = open_builds(Inputs(path, path, machine))
        self.convention = self.builds.platform.convention
        self.with_dwarf, self.by_code = Signatures(self.builds, Declared()), Signatures(self.builds, Declared())
        self.by_code.debug = lambda key: iter(())

    def pair(self, name):
        return self.builds.open(*self.builds.select([name]))

    def both(self, name):
        return self.with_dwarf.of_function(self.pair(name)), self.by_code.of_function(self.pair(name))

    def close(self):
        self.with_dwarf.decoders.close()
        self.by_code.decoders.close()


@pytest.fixture(params=["gamecube", "gba", "ps2", "arm", "aarch64"], scope="module")
def sample(request):
    with closing(Sample(request.param)) as opened:
        yield opened


def sure(values):
    return {location for value in values if value.is_sure for location in value.locations}


@pytest.mark.parametrize(
    ("name", "unread"),
    [
        *((name, "") for name in ("store", "store_byte", "with_local", "wide", "six", "choose")),
        ("second_only", "a"),
        ("passes_on", "a"),
        ("tenth", "bcdefghi"),
    ],
)
def test_the_code_shows_the_parameters_that_are_read(sample, name, unread):
    declared, learnt = sample.both(name)
    assert (declared.source, learnt.source) == ("debug information", "code")
    read = [each for each in declared.parameters if each.name not in set(unread)]
    assert sure(learnt.parameters) == sure([*read, *(each for each in declared.results if each.is_in_memory)])


@pytest.mark.parametrize("name", ["store", "second_only", "fills", "with_local", "tenth", "wide"])
def test_the_code_shows_the_result(sample, name):
    declared, learnt = sample.both(name)
    assert sure(learnt.results) == sure(declared.results)


def test_widths_and_pointers(sample):
    for signature in sample.both("store_byte"):
        unit, flag = signature.parameters
        assert unit.is_pointer and not flag.is_pointer and flag.mask == 0xFF


def test_a_variadic_function_takes_what_its_call_sets_up(sample):
    pair = sample.pair("user")
    (callee,) = (each for each in pair.original.calls if each.name == "sum")
    for signatures in (sample.with_dwarf, sample.by_code):
        signature = signatures.of_callee(pair, callee)
        assert signature.is_variadic and sure(signature.parameters) == set(sample.convention.integers[:3])


def test_a_function_that_never_returns_and_one_that_touches_no_memory(sample):
    assert [each.never_returns for each in (*sample.both("hang"), *sample.both("store"))] == [True, True, False, False]
    pair = sample.pair("passes_on")
    writes = {each.name: sample.by_code.of_callee(pair, each).writes_memory for each in pair.original.calls}
    assert writes == {"second_only": False, "store": True}


def test_dwarf_names_the_members_of_a_global(sample):
    party = sample.with_dwarf.variable(sample.pair("store"), "party")
    assert part_at(party, party.element.size + 3).path == "[1].flags[1]"
    assert party.element.find("mood").type.enumerators == (("CALM", 0), ("ANGRY", 4))


def test_a_prototype_overrules_a_header_and_uses_its_types(tmp_path):
    header = tmp_path / "game.h"
    header.write_text(
        "typedef struct { char a; int b; } Pair; typedef void Task(void);\n"
        "int Old(); short Draw(void); void Die(const char *why, ...) __attribute__((noreturn));\n"
    )
    declarations = Declarations(Declared((header,), prototypes=("_Bool Draw(Pair p, Task t, int row[4])",)), GBA)
    draw, die = declarations.function("Draw"), declarations.function("Die")
    assert (draw.source, die.source, declarations.function("Old")) == ("settings", "headers", None)
    assert [each.mask for each in (*draw.parameters, *draw.results)] == [0xFFFF_FFFF_0000_00FF, *[2**32 - 1] * 2, 0xFF]
    assert draw.parameters[1].type.is_to_function and draw.parameters[2].is_pointer
    assert die.is_variadic and die.never_returns and die.parameters[0].type.is_to_const and not die.results


@pytest.mark.parametrize("text", ["", "int x", "int f()", "int f(Missing m)", "int f(void); int g(void)", "int f(a)"])
def test_a_bad_prototype_is_refused(text):
    with pytest.raises(InputError, match="the prototype"):
        Declared(prototypes=(text,)).check(GBA)
