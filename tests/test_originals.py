"""The files that users bring as --original."""

import json
import zipfile

import pytest

from cases.golden_sun.game import GAME as SUN
from cases.hack.game import GAME as HACK
from harness.declare.program import open_program
from harness.image.image import STAND_IN_MARK
from harness.support.errors import InputError

from . import discs
from .support import SAMPLES, refusal, twinrun


def stand_in_rom():
    """The stand-in as a cartridge holds it, with its IWRAM code where start-up copies it from."""
    data = bytearray(b"\xff" * 0x100000)
    for address, segment in open_program(SUN, SUN.stand_in).image.segments:
        offset = address - 0x08000000 if address >> 24 == 8 else address - 0x03000000 + 0x770
        data[offset : offset + len(segment)] = segment
    return bytes(data)


@pytest.fixture(scope="module")
def rom():
    return stand_in_rom()


def unmarked(rom):
    return rom.replace(STAND_IN_MARK, bytes(len(STAND_IN_MARK)))


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def results(tmp_path):
    return json.loads((tmp_path / "reports/results.json").read_text())["cases"]


def test_a_zipped_rom_runs_and_a_stand_in_stays_a_stand_in(rom, tmp_path):
    zipped(tmp_path / "Game (USA).ZIP", readme=b"hello", game=rom)
    done = twinrun("diff", "select_enemy_group", "--examples", "-n", 50, "--original", "Game (USA).ZIP", cwd=tmp_path)
    assert (done.returncode, [case["against"] for case in results(tmp_path)]) == (0, ["stand-in"])


def test_other_code_under_the_right_header_runs_as_modified(rom, tmp_path):
    (tmp_path / "patched.gba").write_bytes(unmarked(rom))
    assert (
        twinrun("diff", "random16", "--examples", "-n", 50, "--original", "patched.gba", cwd=tmp_path).returncode == 0
    )
    (case,) = results(tmp_path)
    assert case["against"] == "original" and "modified: other code in Random16" in case["origin"]


def test_routines_are_recognised_by_their_hashes_in_a_trimmed_rom(rom, tmp_path):
    from dataclasses import replace

    from harness import Address
    from harness.declare.program import code_hash

    game = replace(SUN, symbols={"Random16": Address(0x08004459, 16, code=code_hash(rom[0x4458:0x4468]))})
    (tmp_path / "trimmed.gba").write_bytes(unmarked(rom)[:0xB0000])
    assert (
        "its routines, in a file that is not the known dump"
        in open_program(game, tmp_path / "trimmed.gba").image.origin
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda rom: rom.replace(b"AGSE", b"AGSJ"), "another region's release (code AGSJ)"),
        (lambda rom: rom.replace(b"AGSE", b"AGFE"), "The Lost Age"),
        (lambda rom: rom.replace(b"AGSE", b"BPEE"), "another game"),
        (lambda rom: rom[:0x50000], "cut short"),
        (lambda rom: rom[:0xB8], "no whole GBA header"),
        (lambda rom: b"", "an empty file"),
        (lambda rom: b"\x89PNG" + rom, "a PNG picture"),
        (lambda rom: b"PK\3\4" + rom[:500], "damaged"),
        (lambda rom: (SAMPLES / "ps2.elf").read_bytes(), "an ELF for MIPS"),
    ],
)
def test_a_wrong_rom_gets_one_line(rom, tmp_path, make, message):
    (tmp_path / "game.gba").write_bytes(make(unmarked(rom)))
    assert message in refusal(twinrun("diff", "random16", "--examples", "--original", "game.gba", cwd=tmp_path))
    assert not (tmp_path / "reports").exists()


def test_a_stand_in_that_is_cut_short_is_refused_too(rom, tmp_path):
    (tmp_path / "game.gba").write_bytes(rom[:0x50000])
    with pytest.raises(InputError, match="cut short"):
        open_program(SUN, tmp_path / "game.gba")


def test_a_missing_or_unknown_original_never_falls_back(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    assert "no such file" in refusal(twinrun("diff", "--examples", "--original", "absent.gba", cwd=tmp_path))
    assert "no original of a game here" in refusal(
        twinrun("diff", "--examples", "--original", "notes.txt", cwd=tmp_path)
    )


def test_a_zip_with_two_roms_of_the_game_is_ambiguous(rom, tmp_path):
    with pytest.raises(InputError, match="several different ROMs"):
        open_program(SUN, zipped(tmp_path / "two.zip", a=rom, b=rom + b"\0"))


def _iso(tmp_path, files):
    (tmp_path / "disc.iso").write_bytes(discs.iso(files))
    return tmp_path / "disc.iso"


def _cue(tmp_path, mode):
    (tmp_path / "Track 01.BIN").write_bytes(discs.raw_sectors(discs.iso(discs.contents()), mode))
    (tmp_path / "disc.CUE").write_bytes(
        f'\ufeffREM x\r\nfile "C:\\rips\\track 01.bin" BINARY\r\n  TRACK 01 MODE{mode}/2352\r\n'.encode()
    )
    return tmp_path / "disc.CUE"


@pytest.mark.parametrize(
    "make",
    [
        lambda tmp: _iso(tmp, discs.contents()),
        lambda tmp: _cue(tmp, 1),
        lambda tmp: _cue(tmp, 2),
        lambda tmp: discs.folder(tmp, discs.contents(), str.lower),
        lambda tmp: discs.folder(tmp, discs.contents(), lambda name: name + ";1"),
        lambda tmp: discs.folder(tmp, {name: data for name, data in discs.contents().items() if "CNF" not in name}),
        lambda tmp: discs.folder(tmp, discs.contents()) / "SLUS_202.67",
        lambda tmp: discs.folder(tmp, discs.contents(), lambda name: name.rpartition("/")[2].lower()) / "slus_202.67",
    ],
)
def test_each_form_of_the_disc_gives_the_same_image(tmp_path, make):
    program = open_program(HACK, make(tmp_path))
    assert program.stand_in and program.image.segments == open_program(HACK, HACK.stand_in).image.segments


def test_a_disc_runs_its_games_cases_and_can_be_recorded(tmp_path):
    _iso(tmp_path, discs.contents())
    assert (
        twinrun(
            "diff", "set_food", "fieldrand", "--examples", "-n", 100, "--original", "disc.iso", cwd=tmp_path
        ).returncode
        == 0
    )
    assert {case["against"] for case in results(tmp_path)} == {"stand-in"}
    assert "Nobody in this project has run the retail disc" in (tmp_path / "reports/set_food-stand-in.html").read_text(
        "utf-8"
    )
    recorded = twinrun("record", "fieldrand", "--examples", "-n", 3, "--original", "disc.iso", cwd=tmp_path)
    assert recorded.returncode == 0 and "recording of a stand-in" in recorded.stdout


def test_symbols_are_kept_by_overlay():
    program = open_program(HACK, HACK.stand_in)
    assert program.image.symbols.find("symbolSkillTbl").address == 0x6AA280
    assert program.where(0x400840) != "otherOverlayMain"
    with pytest.raises(InputError, match=r"overlay that is not loaded: other\.prg"):
        program.address("otherOverlayMain")


def test_a_call_into_an_overlay_that_is_not_loaded_is_no_run_through_zeros(tmp_path):
    assert "not loaded: gcmn.prg" in refusal(twinrun("call", HACK.stand_in, "SetFood__5WORLDFv", cwd=tmp_path))
    done = twinrun("call", HACK.stand_in, "0x005aa990", "--json", cwd=tmp_path)
    assert done.returncode == 3 and "nothing is loaded" in json.loads(done.stdout)["outcome"]


def _without(name):
    return {key: data for key, data in discs.contents().items() if key != name}


def _moved():
    elf = discs.contents()["SLUS_202.67"]
    return discs.contents() | {
        "SLUS_202.67": elf.replace((0x3FF400).to_bytes(4, "little"), (0x3FF800).to_bytes(4, "little"))
    }


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: discs.iso(discs.contents("SLUS_205.62")), "the sequel .hack//Mutation"),
        (lambda: discs.iso(discs.contents("SLES_522.37")), "another game or region"),
        (lambda: discs.iso(_without("DATA/GCMN.PRG")), "lacks the overlay DATA/GCMN.PRG"),
        (
            lambda: discs.iso(discs.contents() | {"DATA/GCMN.PRG": discs.contents()["DATA/OTHER.PRG"]}),
            "is the overlay 'other.prg'",
        ),
        (
            lambda: discs.iso(discs.contents() | {"DATA/GCMN.PRG": discs.contents()["DATA/GCMN.PRG"][:9999]}),
            "cut short",
        ),
        (lambda: discs.iso(discs.contents())[:200_000], "cut short"),
        (lambda: discs.iso(_moved()), "mt is at 0x003ff800, not at 0x003ff400"),
        (lambda: b"MComprHD" + bytes(200), "chdman"),
    ],
)
def test_a_wrong_disc_gets_one_line(tmp_path, make, message):
    (tmp_path / "disc.iso").write_bytes(make())
    assert message in refusal(twinrun("diff", "--examples", "--original", "disc.iso", cwd=tmp_path))
