"""`twinrun init`, and what `twinrun new` does with files and names. What it finds is in test_drafts.py."""

import ast
import json
import shutil
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import AGBCC
from harness.declare.program import loose_program
from harness.draft import names, workflow
from harness.draft.new import add_case
from harness.draft.scaffold import scaffold
from harness.project import Project
from harness.support.errors import InputError

from .commands import run
from .drafting import drafted, project, verdict
from .support import SAMPLES, refusal, short_search  # noqa: F401

CARTRIDGE = SAMPLES / "drafts-cartridge.elf"


def test_names_stay_text(tmp_path):
    evil = 'x"""+__import__("os").abort()+"""\\ #$(id)`id`${{a}}é'
    symbols = loose_program(SAMPLES / "gba.elf", None, None, []).image.symbols
    rows = [(evil + s.name, s.address) for s in symbols if s.name in ("score", "draw", "seed", "notify")]
    symbol_file = tmp_path / "it's $(a) [b].csv"
    symbol_file.write_text(
        "Name,Location\n" + "".join('"{}",{:08x}\n'.format(n.replace('"', '""'), a) for n, a in rows), "utf-8"
    )
    original = tmp_path / "p" / "it's $(a) [b]#.rom"
    original.parent.mkdir()
    size = max(s.address + s.size for s in symbols if s.size) - 0x08000001
    original.write_bytes(loose_program(SAMPLES / "gba.elf", None, None, []).image.read(0x08000000, size))
    folder = project(original.parent, original, "gba", 0x08000000, [symbol_file])
    tree = ast.parse(drafted(folder, evil + "score"))
    strings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {evil + "score", evil + "draw", evil + "seed"} <= strings
    for file in ("Makefile", ".github/workflows/twinrun.yml"):
        assert "$(a)" not in (folder / file).read_text()
    if shutil.which("git"):
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        listed = subprocess.run(["git", "status", "--porcelain", "-uall"], cwd=folder, capture_output=True, text=True)
        assert "cases/draft.py" in listed.stdout and ".rom" not in listed.stdout


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.text())
def test_any_text_can_be_quoted(text):
    quoted, name = names.literal(text), names.identifier(text, {"unnamed"})
    assert ast.literal_eval(quoted) == tomllib.loads(f"a = {quoted}")["a"] == text
    assert len(ast.parse(f'"""{names.prose(text)}"""\n{name} = 1  # {names.prose(text)}').body) == 2


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    (tmp_path / ".gitignore").write_text("mine")
    shutil.copy(SAMPLES / "gba.elf", tmp_path / "game.elf")
    done = run(tmp_path, "init", ".", "--original", "game.elf")
    assert "Kept the Makefile" in done.stdout and "/game.elf" in done.stdout
    assert (tmp_path / "Makefile").read_text() == (tmp_path / ".gitignore").read_text() == "mine"
    assert "twinrun.toml exists" in refusal(run(tmp_path, "init", ".", "--original", "game.elf"))


@pytest.mark.parametrize("content", [None, b"", b"not a game"])
def test_init_writes_nothing_for_a_bad_original(tmp_path, content):
    if content is not None:
        (tmp_path / "game").write_bytes(content)
    with pytest.raises(InputError):
        project(tmp_path / "p", tmp_path / "game")
    assert not (tmp_path / "p").exists()


@pytest.mark.parametrize(
    ("target", "name", "game", "message"),
    [
        ("scoer", None, None, "did you mean score"),
        ("seed", None, None, "no code at"),
        (0x09000001, None, None, "no code at"),
        (0x08000000, None, None, "is at 0x08000001"),
        ("halve", None, None, "port/halve.py exists"),
        ("score", "../up", None, "try --name up"),
        ("score", "game", None, "try --name game_2"),
        ("score", "int", None, "try --name int_2"),
        ("score", None, "other", "one of gba"),
    ],
)
def test_new_refuses(tmp_path, target, name, game, message):
    (project(tmp_path) / "port/halve.py").write_text("mine")
    before = sorted(tmp_path.rglob("*.py"))
    with pytest.raises(InputError, match=message):
        add_case(tmp_path, target, name, game, None)
    assert sorted(tmp_path.rglob("*.py")) == before and (tmp_path / "port/halve.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:secret@example.org/a/twinrun.git", "git+https://example.org/a/twinrun.git@abc"),
        ("ssh://git@example.org/${{x}}", "git+ssh://git@example.org/%24%7B%7Bx%7D%7D@abc"),
        (Path("/home/me").absolute().as_uri(), ""),
    ],
)
def test_the_workflow_installs_from_where_twinrun_came(tmp_path, monkeypatch, url, source):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    monkeypatch.setattr(workflow.metadata, "distribution", lambda name: SimpleNamespace(read_text=lambda file: origin))
    assert f'  TWINRUN_SOURCE: "{source}"\n' in (project(tmp_path) / ".github/workflows/twinrun.yml").read_text()


def test_in_a_subfolder_the_workflow_goes_to_the_top_of_the_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    workflows = tmp_path / ".github/workflows"
    said = scaffold(tmp_path / "tools/check", SAMPLES / "gba.elf", None, None, [])
    first = (workflows / "twinrun.yml").read_text()
    assert 'twinrun diff\n        working-directory: "tools/check"\n' in first and '"tools/check/reports"' in first
    assert "For CI, set TWINRUN_SOURCE in ../../.github/workflows/twinrun.yml." in said
    assert not (tmp_path / "tools/check/.github").exists()

    project(tmp_path / "${{ secrets }}")
    assert (workflows / "twinrun.yml").read_text() == first
    assert """working-directory: "${{ '${{' }} secrets }}"\n""" in (workflows / "twinrun-secrets.yml").read_text()


def game_of(folder):
    (game,) = Project(folder, may_be_empty=True).games
    return game


def test_the_stack_and_the_arena_keep_clear_of_the_games_symbols(tmp_path):
    game = game_of(project(tmp_path, CARTRIDGE))
    assert (game.stack, game.arena) == (range(0x03007200, 0x03007F00), range(0x02038000, 0x02040000))


@pytest.mark.parametrize(
    ("iwram_used", "ewram_used", "stack", "arena"),
    [
        (0x1000, 0x1000, None, None),
        (0x7E00, 0x1000, range(0x02001000, 0x02020000), None),
        (0x7E00, 0x30000, range(0x0203F000, 0x02040000), range(0x02030000, 0x0203F000)),
        (0x1000, 0x40000, None, range(0x03001000, 0x03004000)),
        (0x7F00, 0x40000, None, None),
    ],
)
def test_the_stack_and_the_arena_go_wherever_there_is_room(tmp_path, iwram_used, ewram_used, stack, arena):
    symbols = tmp_path / "symbol_addrs.txt"
    symbols.write_text(f"a = 0x03000000; // size:{iwram_used:#x}\nb = 0x02000000; // size:{ewram_used:#x}\n")
    (tmp_path / "code.bin").write_bytes(bytes(16))
    said = scaffold(tmp_path / "p", tmp_path / "code.bin", "gba", 0x08000000, [symbols])
    game = game_of(tmp_path / "p")
    assert (game.stack, game.arena) == (stack, arena)
    assert any("symbols fill its memory" in line for line in said) == (iwram_used == 0x7F00)


def rom_of_cartridge():
    """Return the bytes that objcopy would make of the cartridge's ELF."""
    rom = bytearray(0x400)
    with CARTRIDGE.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            start = segment["p_paddr"] - 0x08000000
            if segment["p_filesz"]:
                rom[start : start + segment["p_filesz"]] = segment.data()
    return rom


@pytest.mark.parametrize("elf_is_named", [True, False])
def test_a_roms_elf_gives_its_code_in_iwram_and_its_compiler(tmp_path, elf_is_named):
    (tmp_path / "game.gba").write_bytes(rom_of_cartridge())
    elf = Path(shutil.copy(CARTRIDGE, tmp_path / "game.elf"))
    folder = project(tmp_path / "p", tmp_path / "game.gba", symbols=[elf] if elf_is_named else [])
    game = game_of(folder)
    assert ([path.name for path in game.symbol_files], game.convention) == (["game.elf"], AGBCC)
    drafted(folder, "quick")
    assert verdict(folder, "def draft(a, world): return s32(a + world.sprites_6f00)") == "equal"
