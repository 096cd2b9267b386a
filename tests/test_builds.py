"""The files that a sweep takes, the names of their functions, their DWARF, and the refusal of bad ones."""

import json
import random
import shutil

import pytest

from harness.declare.builds import Builds, Inputs, open_builds
from harness.image.demangle import demangle
from harness.image.loaders import load_any
from harness.image.objects.helpers import is_helper
from harness.image.objects.members import members_of
from harness.support.errors import InputError
from tests.commands import run
from tests.test_linker import OBJECTS, RESULTS, builds, call, pair_of

MAIN, OTHER = "main.o", "a_unit_with_a_long_name.o"


def objects(build):
    return {member.name: member.read() for member in members_of(OBJECTS / f"{build}.a")}


def unpack(build, folder):
    folder.mkdir(parents=True)
    for name, data in objects(build).items():
        (folder / name).write_bytes(data)
    return folder


def entry(name, size):
    return f"{name:<48}{size:<10}`\n".encode()


def folder_form(tmp_path):
    unpack("gba-O2", tmp_path / "build" / "src")
    (tmp_path / "build" / "notes.txt").write_text("not an object")
    return tmp_path / "build"


def bsd_form(tmp_path):
    data = b"!<arch>\n" + entry("__.SYMDEF", 4) + bytes(4)
    for name, contents in objects("gba-O2").items():
        body = name.encode() + b"\0" + contents
        data += entry(f"#1/{len(name) + 1}", len(body)) + body + b"\n" * (len(body) % 2)
    (tmp_path / "bsd.a").write_bytes(data)
    return tmp_path / "bsd.a"


def thin_form(tmp_path):
    unpack("gba-O2", tmp_path / "src")
    names = f"src/{MAIN}/\nsrc/{OTHER}/\n".encode()
    names += b"\n" * (len(names) % 2)
    members = entry("/0", 999) + entry(f"/{len(MAIN) + 6}", 999)
    (tmp_path / "thin.a").write_bytes(b"!<thin>\n" + entry("//", len(names)) + names + members)
    return tmp_path / "thin.a"


@pytest.mark.parametrize("form", [folder_form, bsd_form, thin_form])
def test_each_form_of_a_build_has_the_same_functions(tmp_path, form):
    both = Builds(Inputs(form(tmp_path), OBJECTS / "gba-O2.a"))
    assert len(both.functions()) == len(builds("gba", "O2.a", "O2.a").functions()) > 20
    assert all(map(both.is_identical, both.functions()))
    assert {key.unit.removeprefix("src/") for key in both.functions()} == {MAIN, OTHER}


def test_a_library_supplies_what_neither_build_has(tmp_path):
    ours, theirs = unpack("gba-O2", tmp_path / "ours"), unpack("gba-O0", tmp_path / "theirs")
    alone = pair_of(Builds(Inputs(ours / MAIN, theirs / MAIN)), "foreign_table")
    assert [(place.name, place.kind) for place in alone.places] == [("primes", "undefined")]
    for library in (ours / OTHER, OBJECTS / "gba-O2.elf"):
        pair = pair_of(Builds(Inputs(ours / MAIN, theirs / MAIN, libraries=(library,))), "foreign_table")
        assert call(pair.original, range(4))[0] == call(pair.rebuilt, range(4))[0] == RESULTS["foreign_table"]


def test_a_half_done_build_takes_the_rest_from_the_original(tmp_path):
    both = Builds(Inputs(OBJECTS / "gba-O2.a", unpack("gba-O0", tmp_path / "theirs") / MAIN))
    assert call(pair_of(both, "foreign_table").rebuilt, range(4))[0] == RESULTS["foreign_table"]
    assert not both.select(["other_unit"])[0].in_rebuilt


def test_a_symbol_file_places_undefined_names(tmp_path):
    (tmp_path / "symbols.txt").write_text("unknown = 0x03001234;\n")
    both = Builds(Inputs(OBJECTS / "gba-O2.a", OBJECTS / "gba-O0.a", symbols=(tmp_path / "symbols.txt",)))
    pair = pair_of(both, "undefined_address")
    assert call(pair.original, [1])[0] == call(pair.rebuilt, [1])[0] == [0x03001234]


def test_raw_code_with_a_list_that_calls_everything_code(tmp_path):
    image = load_any(OBJECTS / "gba-O2.elf")
    start, rom = max(image.segments)
    (tmp_path / "rom.bin").write_bytes(rom)
    (tmp_path / "rom.nm").write_text("".join(f"{each.start:08x} T {each.name}\n" for each in image.symbols))
    both = Builds(Inputs(tmp_path / "rom.bin", OBJECTS / "gba-changed.a", "gba", (tmp_path / "rom.nm",), base=start))
    assert [both.is_identical(key) for key in both.select(["plain", "own_table"])] == [True, False]
    assert "squares" not in [key.name for key in both.functions()]
    pair = pair_of(both, "own_table")
    assert (call(pair.original, [3])[0], call(pair.rebuilt, [3])[0]) == ([36], [35])


def test_undefined_names_have_room_for_far_fields():
    places = pair_of(builds("gba", "O2.a", "O0.a"), "far_field").places
    assert {place.name for place in places} == {"unknown", "unknown_too"}
    assert all(len(place.span) > 0x7828 for place in places)
    assert places[0].span.stop < places[1].span.start


def project(tmp_path, **changes):
    unpack("gba-O2", tmp_path / "asm"), unpack("gba-changed", tmp_path / "src")
    main = {"name": "game/main", "target_path": f"asm/{MAIN}", "base_path": f"src\\{MAIN}"} | changes
    units = [main, {"path": OTHER}, {"name": "to do", "target_path": str(OBJECTS / "classes.o"), "base_path": None}]
    (tmp_path / "objdiff.json").write_text(json.dumps({"target_dir": "asm", "base_dir": "src", "units": units}))
    return Inputs(tmp_path / "objdiff.json")


def test_an_objdiff_project_gives_units_and_renames(tmp_path):
    inputs = project(tmp_path, symbol_mappings={"only_original": "only_rebuilt"})
    both = Builds(inputs)
    assert list(dict.fromkeys(key.unit for key in both.functions())) == ["game/main", OTHER, "to do"]
    assert [key.unit for key in both.functions() if not key.in_rebuilt] == ["to do"] * 3
    assert [both.is_identical(key) for key in both.select(["only_original", "game/main::helper"])] == [False, True]
    assert tmp_path / "src" / MAIN in inputs.files()


def test_open_builds_notices_a_changed_file(tmp_path):
    inputs = project(tmp_path)
    before = open_builds(inputs)
    assert open_builds(inputs) is before
    assert not before.is_identical(*before.select(["own_table"]))
    shutil.copy(tmp_path / "asm" / MAIN, tmp_path / "src" / MAIN)
    after = open_builds(inputs)
    assert after.is_identical(*after.select(["own_table"]))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Town::Grow", ["Town::Grow(int)", "Town::Grow(char const*)"]),
        ("Town::Grow(char const *)", ["Town::Grow(char const*)"]),
        ("_ZN4Town4GrowEi", ["Town::Grow(int)"]),
        ("classes::Sh*", ["Share(int, int)"]),
    ],
)
def test_cpp_names_can_be_typed(typed, meant):
    both = Builds(Inputs(OBJECTS / "classes.o", OBJECTS / "classes.o"))
    assert [key.name for key in both.select([typed])] == meant


def test_names_of_old_compilers_are_demangled():
    assert demangle("__dt__6CActorFv") == "CActor::~CActor()"
    assert demangle("Grow__4TownFi") == demangle("Grow__4Towni") == "Town::Grow(int)"
    assert demangle("Task__Init") == "Task__Init"


def test_a_helper_with_no_code_is_known_for_one():
    (callee,) = pair_of(Builds(Inputs(OBJECTS / "classes.o", OBJECTS / "classes.o")), "Share").rebuilt.calls
    assert (callee.name, callee.is_helper, callee.runs, callee.key) == ("__aeabi_idiv", True, False, None)
    assert all(map(is_helper, ["memcpy", "__udivsi3", "__extendsfdf2", "_call_via_r3", "_savegpr_27", "dpmul"]))
    assert not any(map(is_helper, ["strlen", "memory", "__aeabi_atexit", "Div"]))


@pytest.mark.parametrize("rebuilt", ["O0.a", "O0.elf"])
def test_source_lines_come_from_dwarf(rebuilt):
    both = builds("gba", "O2.elf", rebuilt)
    pair = pair_of(both, "own_table")
    file, line = pair.rebuilt.source_line(pair.rebuilt.entry + 8)
    assert "int own_table" in (OBJECTS / "main.c").read_text().splitlines()[line - 1]
    assert file.endswith("objects/main.c")
    assert pair.original.source_line(pair.original.entry) is None
    debug = both.debug(pair.key.rebuilt)
    entries = (each.attributes for unit in debug.dwarf.iter_CUs() for each in unit.iter_DIEs())
    named = [each for each in entries if "DW_AT_name" in each and "DW_AT_low_pc" in each]
    assert [each["DW_AT_name"].value for each in named if each["DW_AT_low_pc"].value == debug.address] == [b"own_table"]


@pytest.mark.parametrize("form", ["O2.a", "O2.elf"])
def test_callers_are_found_in_other_units(form):
    both = builds("gba", form, "O0.a")
    assert {key.name for key in both.callers(*both.select(["other_unit"]))} == {"foreign_callee", "inlining", "cases"}


def test_call_runs_a_function_of_an_archive(tmp_path):
    archive = OBJECTS / "ps2-O2.a"
    assert "returned 108 " in run(tmp_path, "call", archive, "inlining", 1).stdout
    assert "first:4  07000000" in run(tmp_path, "call", archive, "statics", 2, "--dump", "first:4").stdout
    assert "calls nowhere" in run(tmp_path, "call", archive, "undefined_callee", 1).stdout
    assert (
        "returned 1002 "
        in run(tmp_path, "call", archive, "undefined_callee", 1, "--with", OBJECTS / "ps2-O2.elf").stdout
    )


def use(inputs):
    both = Builds(inputs)
    for key in both.functions()[::3]:
        both.is_identical(key), both.debug(key.original or key.rebuilt)
        pair = both.open(key)
        pair.places, pair.rebuilt.skipped, pair.rebuilt.source_line(pair.rebuilt.entry)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("empty.a", b"!<arch>\n", "holds no objects"),
        ("text.a", b"!<arch>\n" + entry("notes.txt/", 2) + b"hi", r"text.a\(notes.txt\) is not an ELF or COFF object"),
        ("short.a", b"!<arch>\n" + entry("a.o/", 99), "damaged or cut short"),
        ("thin.a", b"!<thin>\n" + entry("gone.o/", 99), "gone.o: there is no such file"),
        ("mips.a", (OBJECTS / "ps2-O2.a").read_bytes(), "little-endian object for MIPS, not for gba"),
        ("x86.o", b"\x7fELF\1\1" + bytes(10) + b"\1\0\3\0" + bytes(44), "object for 386"),
    ],
)
def test_a_bad_build_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        use(Inputs(OBJECTS / "gba-O2.a", tmp_path / name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", 'no list of "units"'),
        ('{"units": [{"target_path": 3}]}', '"target_path" must be a string'),
        ('{"units": [{"name": "a", "target_path": "a.o"}]}', "a.o, of the unit a, is missing: build the project"),
    ],
)
def test_a_bad_project_is_refused(tmp_path, text, message):
    (tmp_path / "objdiff.json").write_text(text)
    with pytest.raises(InputError, match=message):
        use(Inputs(tmp_path / "objdiff.json"))


@pytest.mark.parametrize("build", ["gba-O0.a", "ps2-O2.a", "aarch64-O2.a", "armeb-O2.a", "arm-O2.elf"])
def test_damage_opens_or_is_refused_in_one_line(tmp_path, build, tries=10):
    whole, chance, refusals = (OBJECTS / build).read_bytes(), random.Random(build), []
    for _ in range(tries):
        data = bytearray(whole)
        for _ in range(12):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
        (tmp_path / build).write_bytes(data)
        try:
            use(Inputs(OBJECTS / build, tmp_path / build))
        except InputError as refusal:
            refusals.append(str(refusal))
    assert refusals
    assert not any("\n" in refusal for refusal in refusals)
