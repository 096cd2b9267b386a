"""Initialised data that the game can change is told from constants, however little the files say."""

import struct
from dataclasses import replace

import pytest

from harness.declare.program import Program, loose_program
from harness.image.symbols import Symbol, Symbols

from .linked import link, needs_compiler, objcopy, run
from .support import SAMPLES

LOADING = SAMPLES / "loading"
READERS = {
    f"reads_{what}" for what in ("options", "level", "static", "float", "name", "stats", "prices", "handler", "pointer")
}
ROUTINES = READERS | {"string", "digit", "big_number", "fraction", "ways"}


def opened(path):
    return loose_program(path, None, None, [])


def readers_of_variables(program, named=None):
    """Run each routine, and return those that read a variable. `named` has the names that the program lacks."""
    found = set()
    for name in ROUTINES:
        reads = []
        run(program, (named or program).entry(name), 1, on_read=lambda *read, reads=reads: reads.append(read))
        if any(program.is_variable(*read) for read in reads):
            found.add(name)
    return found


def stripped(program):
    return Program(program.game, replace(program.image, symbols=Symbols()))


def raw(program):
    return Program(program.game, replace(program.image, symbols=Symbols(), sections=[]))


@pytest.mark.parametrize("build", ["ps2-apart.elf", "ps2-together.elf", "aarch64.so"])
def test_with_symbols(build):
    assert readers_of_variables(opened(LOADING / build)) == READERS


@pytest.mark.parametrize("build", ["ps2-together.elf", "aarch64.so"])
def test_without_symbols(build):
    program = opened(LOADING / build)
    assert readers_of_variables(stripped(program), program) == READERS


def test_a_float_in_a_stripped_section_for_variables_is_taken_for_one():
    program = opened(LOADING / "ps2-apart.elf")
    assert readers_of_variables(stripped(program), program) == READERS | {"fraction"}


@pytest.mark.parametrize("build", ["ps2-apart.elf", "ps2-together.elf"])
def test_raw_ps2_code(build):
    program = opened(LOADING / build)
    assert readers_of_variables(raw(program), program) == READERS


def without_section_headers(tmp_path, name):
    data = bytearray((LOADING / name).read_bytes())
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)
    (tmp_path / "bare.so").write_bytes(data)
    return opened(tmp_path / "bare.so")


@pytest.mark.parametrize("name", ["aarch64.so", "aarch64-symbolic.so"])
def test_a_shared_object_with_no_section_headers(tmp_path, name):
    bare, whole = without_section_headers(tmp_path, name), opened(LOADING / name)
    assert readers_of_variables(bare, whole) == READERS
    reads = []
    run(bare, whole.entry("reads_level"), on_read=lambda *read: reads.append(read))
    assert [bare.is_variable(*read) for read in reads] == [False, True]  # the table's entry, and then the variable


def test_what_metrowerks_names_as_a_literal_is_one_unless_it_is_stored_to():
    program = opened(LOADING / "ps2-together.elf")
    names = {"prices": "@123", "hidden": "@124"}
    symbols = Symbols(replace(each, name=names.get(each.name, each.name)) for each in program.image.symbols)
    renamed = Program(program.game, replace(program.image, symbols=symbols))
    assert readers_of_variables(renamed) == READERS - {"reads_prices"}


def test_a_list_of_labels_hides_no_variable():
    program = opened(LOADING / "ps2-together.elf")
    labels = [Symbol(each.name, each.address, exact=False) for each in program.image.symbols if each.kind == "code"]
    labelled = Program(program.game, replace(program.image, symbols=Symbols(labels), sections=[]))
    assert readers_of_variables(labelled) == READERS


@needs_compiler
@pytest.mark.parametrize("flags", [["-O2"], ["-Os"], ["-marm"]], ids=" ".join)
def test_gba_code_in_ram(tmp_path, flags):
    sources, script = {"data.c": (LOADING / "data.c").read_text()}, (LOADING / "together.ld").read_text()
    path = link(tmp_path / "a.elf", sources, script.replace("ORIGIN_", "0x02000000"), *flags)
    program = opened(path)
    assert readers_of_variables(program) == READERS
    assert readers_of_variables(raw(program), program) == READERS


@needs_compiler
def test_a_gba_rom_and_what_start_up_copies_from_it(tmp_path):
    script = """SECTIONS {
        .text 0x08000000 : { *(.text* .rodata*) }
        iwram 0x03000000 : AT(LOADADDR(.text) + SIZEOF(.text)) { *(.data*) }
    }"""
    path = link(tmp_path / "a.elf", {"data.c": (LOADING / "data.c").read_text()}, script)
    assert readers_of_variables(opened(path)) == READERS
    rom = objcopy(path, "a.bin", "-O", "binary")
    for symbols in (path, path.with_suffix(".map")):
        program = loose_program(rom, "gba", 0x08000000, [symbols])
        assert run(program, "reads_level") == 42
        assert readers_of_variables(program) == READERS


@pytest.mark.parametrize(("second", "is_variable"), [(0, False), (0xE6E00020, True)], ids=["nop", "swc1"])
def test_an_address_whose_upper_half_comes_later_in_a_loop(tmp_path, second, is_variable):
    # lwc1 f0, 0x20(s7); the second instruction; b to the start; lui s7, 0x10; and at 0x20, a float
    (tmp_path / "code").write_bytes(struct.pack("<4I16xf", 0xC6E00020, second, 0x1000FFFD, 0x3C170010, 1.5))
    program = loose_program(tmp_path / "code", "ps2", 0x100000, [])
    assert program.is_variable(0x100020, 4, 0x100000) == is_variable
