"""Symbol files, as their tools and Windows save them."""

import json

import pytest

from harness.declare.game import loose_program
from harness.image.elf import load_elf
from harness.image.symbol_files import read_symbols
from harness.support.errors import InputError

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
