"""Symbol files, as their tools and Windows save them."""

import json

import pytest

from harness.declare.program import code_hash, loose_program
from harness.image.elf import load_elf
from harness.image.symbol_files import read_symbols
from harness.support.errors import InputError

from .linked import run
from .support import SAMPLES, refusal, twinrun

MADE = {name: (SAMPLES / "symbols" / name).read_text() for name in ("ld.map", "lld.map", "nm.txt", "objdump.txt")}
FORMS = MADE | {
    "translated.map": MADE["ld.map"].replace("Linker script and memory map", "Linkerskript und Speicherabbild"),
    "symbol_addrs.txt": "// d\u00e9but\ndraw = 0x08000040; // type:func size:0x20 rom:0x40\n\ncounter=0x2000010;\n",
    "no$gba.sym": "; a comment\n08000040 .thumb\n08000040 draw\n02000010 counter ;note\n02000010 .byt:0004\n",
    "armips.sym": "00000000 0\n08000040 draw,00000020\n02000010 counter\n\x1a",
    "pret.sym": "02000010 g 00000004 counter\n08000040 l 00000020 draw\n",
    "ghidra.csv": '"Name","Location","Type","Namespace"\n"draw","08000040","Function","Global"\n'
    '"printf","External[ ? ]","External Function","libc"\n"counter","ram:02000010","Data Label","Global"\n',
    "spreadsheet.csv": "sep=;\nMine;;\n;;\nType;LOCATION;name\nFunction;8000040;draw\n;;\nLabel;2000010;counter\n",
    "ghidra.txt": "draw 0x08000040 f\ncounter 02000010 l\n",
}
SAVINGS = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ansi": lambda text: text.replace("\n", " \r\n\r\n").rstrip().encode("cp1252"),
}


def read(folder, data):
    (folder / "symbols").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_symbols(folder / "symbols")


def program(folder, text):
    (folder / "symbols").write_text(text)
    (folder / "code").write_bytes(bytes(0x100))
    return loose_program(folder / "code", "gba", 0x08000000, [folder / "symbols"])


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_its_symbols_however_it_is_saved(tmp_path, form):
    plain, *others = (read(tmp_path, save(FORMS[form])) for save in SAVINGS.values())
    assert all(other == plain for other in others)
    found = {symbol.name: symbol.address & ~1 for symbol in plain}
    expected = {"draw": 0x08000040, "counter": 0x02000010}
    if form in MADE or form == "translated.map":
        expected |= {"a_routine_whose_name_is_very_long_indeed": 0x08000020, "add": 0x08000060, "table": 0x02000000}
        expected |= {"bss_end": 0x02000014, "gFixed": 0x03001000, "gRelative": 0x03000020}
        expected |= {"helper": 0x08000000} if form not in ("ld.map", "translated.map") else {}
    assert found == expected


@pytest.mark.parametrize("form", ["lld.map", "nm.txt", "objdump.txt", "symbol_addrs.txt", "armips.sym", "pret.sym"])
def test_sizes_are_kept(tmp_path, form):
    assert [symbol.size for symbol in read(tmp_path, FORMS[form]) if symbol.name == "draw"] == [0x20]


@pytest.mark.parametrize("build", ["gba", "gba-arm"])
def test_thumb_is_told_from_arm_where_a_file_does_not_say(tmp_path, build):
    image = load_elf((SAMPLES / f"{build}.elf").read_bytes(), build)
    routines = {name: image.symbols.find(name).address for name in ("draw", "score", "greater", "count", "dispatch")}
    (tmp_path / "code").write_bytes(next(data for start, data in image.segments if start == 0x08000000))
    (tmp_path / "symbols").write_text("".join(f"{name} = {at & ~1:#x};\n" for name, at in routines.items()))
    raw = loose_program(tmp_path / "code", "gba", 0x08000000, [tmp_path / "symbols"])
    assert {name: raw.entry(name) for name in routines} == routines
    options = "--machine", "gba", "--base", "0x08000000", "--symbols", "symbols", "--json"
    assert json.loads(twinrun("call", "code", "greater", 5, 3, *options, cwd=tmp_path).stdout)["result"] == 1


@pytest.mark.parametrize("text", ["", "hello\nworld\n", '"Name","Location"\n', "Linker script and memory map\n"])
def test_a_file_with_no_symbols_is_an_error(tmp_path, text):
    with pytest.raises(InputError, match="holds no symbols"):
        read(tmp_path, text)


def test_an_address_that_a_spreadsheet_has_spoilt_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"turned the address of big into the number 8\.00E"):
        read(tmp_path, "Name,Location\ndraw,8000040\nbig,8.00E+08\n")


def test_an_unknown_name_suggests_near_ones(tmp_path):
    with pytest.raises(InputError, match="no symbol Counter: did you mean counter"):
        program(tmp_path, FORMS["ld.map"]).address("Counter")
    options = "--machine", "gba", "--base", "0x08000000", "--symbols", "symbols"
    assert "did you mean draw" in refusal(twinrun("call", "code", "draww", *options, cwd=tmp_path))


@pytest.mark.parametrize(
    "text",
    [
        "Run<a,b> = 0x08000010; // segment:town\nRun<a,b> = 0x08000020; // segment:field\n",
        'Name,Location\n"Run<a,b>",town::08000010\n"Run<a,b>",field::08000020\n',
        'Name,Location,Namespace\n"Run<a,b>",08000010,town\n"Run<a,b>",08000020,field\n',
    ],
)
def test_an_ambiguous_name_lists_its_overlays_and_one_can_be_named(tmp_path, text):
    loaded = program(tmp_path, text)
    with pytest.raises(InputError, match="ambiguous: town::Run<a,b> at 0x8000010, field::Run<a,b> at 0x8000020"):
        loaded.address("Run<a,b>")
    assert loaded.address("field::Run<a,b>") == 0x08000020


def test_a_ghidra_namespace_may_be_nested(tmp_path):
    loaded = program(tmp_path, "Name,Location,Namespace\nRun,08000000,game::Town\nRun,08000004,game::Cave\n")
    assert [loaded.address(name) & 15 for name in ("game::Town::Run", "game::Cave::Run", "Cave::Run")] == [0, 4, 4]
    with pytest.raises(InputError, match="ambiguous: game::Town::Run at 0x8000000, game::Cave::Run at"):
        loaded.address("Run")


@pytest.mark.parametrize("size", ["1200", "1200.0", "1,200", "1.200", "1 200", "1'200", "1,200.00", "1200,0", "0x4B0"])
def test_a_size_is_read_however_a_spreadsheet_writes_it(tmp_path, size):
    assert read(tmp_path, f'Name,Location,Function Size\ndraw,08000040,"{size}"\n')[0].size == 1200


def test_a_size_that_is_no_whole_number_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"the size of draw is 1\.2E\+03"):
        read(tmp_path, "Name,Location,Function Size\ndraw,08000040,1.2E+03\n")


LLD_HEAD = "     VMA      LMA     Size Align Out     In      Symbol\n"


@pytest.mark.parametrize(
    "row",
    [
        "LOAD a.o\n                0x08000014                {}",
        LLD_HEAD + " 8000014  8000014        4     1                 {}",
        "08000014 T {}",
        "08000014 00000004 T {}",
        "08000014 g     F .text\t00000004 {}",
        "{} = 0x08000014;",
    ],
)
@pytest.mark.parametrize("name", ["Foo::operator=(int)", "Foo::operator==(Foo const&, int)"])
def test_a_cpp_name_is_found_with_or_without_its_parameters(tmp_path, row, name):
    loaded = program(tmp_path, row.format(name))
    assert loaded.address(name) == loaded.address(name.partition("(")[0]) == 0x08000014


def test_the_assignments_in_an_lld_map_are_worked_out(tmp_path):
    rows = ["gHex = 0x03001234", "gDec = 50336312", "gRel = gHex + 8", "PROVIDE(gLess = gDec - 1K)", "gOdd = ALIGN(8)"]
    text = LLD_HEAD + "".join(f"       0        0        0     1 {row}\n" for row in rows)
    found = {symbol.name: symbol.address for symbol in read(tmp_path, text)}
    assert found == {"gHex": 0x03001234, "gDec": 0x03001238, "gRel": 0x0300123C, "gLess": 0x03000E38}


@pytest.mark.parametrize("base", [0, 0x100000, 0x71_0000_0000], ids=["nm", "ghidra", "loaded"])
@pytest.mark.parametrize("shares_a_name", [False, True])
def test_a_list_for_a_shared_object_moves_with_it(tmp_path, base, shares_a_name):
    path = SAMPLES / "aarch64.elf"
    own = loose_program(path, None, None, [])
    rows = {"private": own.address("greater")} | ({"draw": own.address("draw")} if shares_a_name else {})
    (tmp_path / "list").write_text("".join(f"{at - 0x71_0000_0000 + base:016x} t {n}\n" for n, at in rows.items()))
    assert run(loose_program(path, None, None, [tmp_path / "list"]), "private", 5, 3) == 1


@pytest.mark.parametrize("text", ["_gp = {:#x};", "{:08x} A _gp", "Name,Location\n_gp,{:08x}"])
def test_the_global_pointer_comes_from_any_symbol_file(tmp_path, text):
    own = loose_program(SAMPLES / "loading/ps2-together.elf", None, None, [])
    *_, (start, code) = own.image.segments
    (tmp_path / "code").write_bytes(code)
    (tmp_path / "list").write_text(text.format(own.address("_gp")))
    assert run(loose_program(tmp_path / "code", "ps2", start, [tmp_path / "list"]), own.address("reads_level")) == 42


@pytest.mark.parametrize(("machine", "code", "data"), [("ps2", 0x100000, 0x200010), ("gba", 0x08000000, 0x02000010)])
@pytest.mark.parametrize("row", ["{1} = {0:#x};", "{1} = {0:#x}; // size:1", "{0:08x} 00000001 B {1}"])
def test_an_odd_address_of_data_has_no_thumb_bit(tmp_path, machine, code, data, row):
    (tmp_path / "code").write_bytes(bytes(16))
    (tmp_path / "list").write_text(f"{row.format(data, 'first')}\n{row.format(data + 1, 'second')}\n")
    loaded = loose_program(tmp_path / "code", machine, code, [tmp_path / "list"])
    assert [loaded.routine(data + n).name for n in (0, 1)] == [loaded.where(data + n) for n in (0, 1)]
    assert [loaded.where_data(data + n) for n in (0, 1)] == ["first", "second"]


@pytest.mark.parametrize(
    ("code", "is_thumb"),
    [
        ("00a31847 010080e0 010080e2 1eff2fe1", True),  # adr r3, the ARM code; bx r3
        ("7847c046 010080e0 010080e2 1eff2fe1", True),  # bx pc; nop
        ("7847fde7 010080e0 010080e2 1eff2fe1", True),  # bx pc; b .
        ("00207047 010080e0 010080e2 1eff2fe1", True),  # movs r0, #0; bx lr; and then an ARM routine
        ("002301e0 01330138 fcd17047 010080e0", True),  # movs r3, #0; b into a loop
        ("0000b0e1 1eff2f01 0100a013 1eff2f11", False),  # movs r0, r0; and then only conditions
        ("010080e2 1eff2fe1 00207047 00207047", False),  # add; bx lr; and then Thumb routines
    ],
)
def test_the_instruction_set_is_guessed_from_the_routine_and_not_from_what_follows(tmp_path, code, is_thumb):
    (tmp_path / "code").write_bytes(bytes.fromhex(code))
    (tmp_path / "list").write_text("08000000 Mix\n")
    assert loose_program(tmp_path / "code", "gba", 0x08000000, [tmp_path / "list"]).entry("Mix") & 1 == is_thumb


def test_code_that_is_not_in_the_image_is_hashed_from_memory_or_not_at_all(tmp_path):
    loaded = program(tmp_path, "Fast = 0x03000000; // size:8\n")
    with pytest.raises(InputError, match="has no hash"):
        loaded.hash_at(0x03000004)
    assert loaded.hash_at(0x03000004, lambda address, size: b"\1" * size) == code_hash(b"\1" * 8)
    assert loaded.hash_at(0x08000002) == code_hash(bytes(4))
