"""`twinrun init` and `twinrun new`."""

import ast
import json
import shutil
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import Struct, at, u8
from harness.check.live import LiveComparison
from harness.check.world_id import WorldId
from harness.declare.game import loose_program
from harness.draft import layout, quoting, scaffold
from harness.draft.model import Shape, Slot
from harness.draft.new import add_case
from harness.project import Project
from harness.sides.original import OriginalSide
from harness.support.errors import InputError
from harness.testing import check
from tests.machines import EE_CODE, JR_RA, ee, halves, words
from tests.support import SAMPLES, refusal, twinrun

QUICK = settings(max_examples=150, derandomize=True, database=None, deadline=None)


def project(folder, original=SAMPLES / "gba.elf", machine=None, base=None, symbols=()):
    scaffold.scaffold(folder, original, machine, base, symbols)
    return folder


def drafted(folder, target):
    """The case's text, once it is known to declare all that the routine touches and to fail its empty port."""
    add_case(folder, target, "draft", None, None)
    loaded = Project(folder)
    case = loaded.cases["draft"]
    program = case.game.open(loaded.originals[case.game.name])
    itself, empty = (
        LiveComparison(case, program, lambda c, bound_world: OriginalSide(c, program, bound_world)),
        LiveComparison(case, program),
    )
    for seed in range(12):
        world = itself.world(WorldId(seed=seed))
        seen = itself.original.observe(world)
        assert not seen.stop and not seen.frame(0).strays
        assert itself.trial(world, seen, thorough=True).verdict == "equal"
    world = empty.world(WorldId(seed=0))
    assert empty.compare(world, empty.original.observe(world)).verdict == "mismatch"
    return (folder / "cases/draft.py").read_text("utf-8")


SCORE = [
    "field_00 = at(0x00, u16)  # read\n",
    "field_02 = at(0x02, u8)  # read\n",
    "field_0c = at(0x0c, s32)  # written\n",
    'seed = at("seed", u32)',
    "guess: a generator, since",
    'Rng("draw", returns=u32, port=port.draw)',
    '# Call("notify")',
    'Routine("score", "a0", "a1", returns=s32)',
]


@pytest.mark.parametrize(
    ("build", "routine", "expected"),
    [
        ("gba", "score", SCORE),
        ("ps2", "score", SCORE),
        ("arm", "score", SCORE),
        ("aarch64", "score", [*SCORE, "a0 = given(ptr(A0Data, 8))", "a1 = given(s32)"]),
        ("gba", "sum_list", ["at(0x00, ptr(lambda: ListData), maybe(0.8))", 'at("list", ptr(ListData), maybe(0.8))']),
        ("gba", "widen", ["at(0x02, s8)"]),
        ("ps2", "widen", ["at(0x02, s8)"]),
        ("gba", "add_up", ["returns=ptr(A0Data)", "port.draft(w.a0)\n    return w.a0"]),
        ("gba", "place", ["returns=None"]),
        ("gba", "many", ['"a8", "a9", returns']),
        ("gba", "dispatch", ['Routine("dispatch", "a0", returns=s32)']),
        ("gba", "copy", ["a0 = given(ptr(s32[4]))", "a1 = given(ptr(s32[4]))"]),
        ("gba", "square", ["stays as it is: squares", "a0 = given(s32)\n"]),
        ("gba", "two_streams", ['Rng("draw"', 'Rng("other_draw"', "state * 69069 + 1"]),
        ("gba", "inlined_draws", ["Guess: it is a generator or has one inlined"]),
    ],
)
def test_a_draft_declares_what_the_routine_uses(tmp_path, build, routine, expected):
    text = drafted(project(tmp_path, SAMPLES / f"{build}.elf"), routine)
    assert [part for part in expected if part not in text] == [], text


def raw(folder, *halfwords, names=None):
    """A project for a Thumb routine at 0x08000001."""
    code = folder / "code.bin"
    code.write_bytes(halves(*halfwords))
    return project(folder / "p", code, "gba", 0x08000000, [names] if names else [])


def test_a_string_and_a_result_that_points_into_it(tmp_path):
    # ldrb r1, [r0]; adds r0, #1; cmp r1, #0; bne start; subs r0, #1; bx lr
    folder = raw(tmp_path, 0x7801, 0x3001, 0x2900, 0xD1FB, 0x3801, 0x4770)
    assert "ptr(chars(32))" in drafted(folder, 0x08000001)
    (folder / "port/draft.py").write_text("def draft(a0):\n    return len(a0[0])\n")
    assert twinrun("diff", "-j", 1, "-n", 50, cwd=folder).returncode == 0


def test_an_index_a_global_in_the_arena_and_a_scratch_register(tmp_path):
    # ldr r4, =0x02030000; lsls r0, #1; ldrsh r0, [r4, r0]; bx lr
    text = drafted(raw(tmp_path, 0x4C01, 0x0040, 0x5E20, 0x4770, 0x0000, 0x0203), 0x08000001)
    for part in ("ints(0, 31))  # guess: an index", "at(0x02030000, s16[", "arena=range(", "free to change r4"):
        assert part in text, text


@pytest.mark.parametrize(
    ("code", "guess"),
    [
        ((0x4901, 0x5C08, 0x4770, 0, 0, 0x0202), "keeps a0 within ints(0, 31)"),  # ldr r1, =table; ldrb r0, [r1, r0]
        ((0x6002, 0x6808, 0x4770), "a0 and a1 never point at one object"),  # str r2, [r0]; ldr r0, [r1]
        ((0x6042, 0x6808, 0x4770), None),  # str r2, [r0, #4]; ldr r0, [r1]
        ((0x1880, 0x4159, 0x4770), "the result has 32 bits"),  # adds r0, r0, r2; adcs r1, r3
        ((0x3101, 0x1840, 0x4770), None),  # adds r1, #1; adds r0, r0, r1
    ],
)
def test_a_draft_lists_the_guesses_that_no_run_can_check(tmp_path, code, guess):
    drafted(folder := raw(tmp_path, *code), 0x08000001)
    assert [guess in each for each in Project(folder).cases["draft"].guesses] == ([True] if guess else [])


def test_a_draft_is_not_equal_until_its_guesses_are_confirmed(tmp_path):
    drafted(folder := raw(tmp_path, 0x1880, 0x4159, 0x4770), 0x08000001)  # a sum of two longs
    (folder / "port/draft.py").write_text("from harness.numbers import s32\ndraft = lambda a, *b: s32(a + b[-1])\n")
    case = Project(folder).cases["draft"]
    results = [check(each, tmp_path / "code.bin", worlds=20) for each in (case, replace(case, guesses=[]))]
    assert [result["verdict"] for result in results] == ["inconclusive", "equal"]


def test_a_long_result_on_the_ps2_is_suspected(tmp_path):
    (tmp_path / "code.bin").write_bytes(words(ee("dsll32", rt=4, rd=2), JR_RA, ee("daddu", rs=2, rt=4, rd=2)))
    assert "the result has 32 bits" in drafted(project(tmp_path / "p", tmp_path / "code.bin", "ps2", EE_CODE), EE_CODE)


def test_a_table_with_no_name_is_listed(tmp_path):
    # ldr r1, =0x08002000; ldrb r0, [r1]; bx lr
    folder = raw(tmp_path, 0x4901, 0x7808, 0x4770, 0, 0x2000, 0x0800, *[1] * 0x1000)
    assert "stays as it is: 0x08002000." in drafted(folder, 0x08000001)


def test_a_trial_that_stops_is_reported(tmp_path):
    said = add_case(project(tmp_path), "spin", None, None, None)
    assert any("stopped at spin" in line and "budget" in line for line in said)


def test_names_stay_text(tmp_path):
    evil = 'x"""+__import__("os").abort()+"""\\ #$(id)`id`${{a}}é'
    symbols = loose_program(SAMPLES / "gba.elf", None, None, []).image.symbols
    rows = [(evil + s.name, s.address) for s in symbols if s.name in ("score", "draw", "seed", "notify")]
    names = tmp_path / "it's $(a) [b].csv"
    names.write_text(
        "Name,Location\n" + "".join('"{}",{:08x}\n'.format(n.replace('"', '""'), a) for n, a in rows), "utf-8"
    )
    original = tmp_path / "p" / "it's $(a) [b]#.rom"
    original.parent.mkdir()
    size = max(s.address + s.size for s in symbols if s.size) - 0x08000001
    original.write_bytes(loose_program(SAMPLES / "gba.elf", None, None, []).image.read(0x08000000, size))
    folder = project(original.parent, original, "gba", 0x08000000, [names])
    tree = ast.parse(drafted(folder, evil + "score"))
    strings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {evil + "score", evil + "draw", evil + "seed"} <= strings
    for file in ("Makefile", ".github/workflows/twinrun.yml"):
        assert "$(a)" not in (folder / file).read_text()
    if shutil.which("git"):
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        listed = subprocess.run(["git", "status", "--porcelain", "-uall"], cwd=folder, capture_output=True, text=True)
        assert "cases/draft.py" in listed.stdout and ".rom" not in listed.stdout


@QUICK
@given(st.text())
def test_any_text_can_be_quoted(text):
    quoted, name = quoting.literal(text), quoting.identifier(text, {"unnamed"})
    assert ast.literal_eval(quoted) == tomllib.loads(f"a = {quoted}")["a"] == text
    assert len(ast.parse(f'"""{quoting.prose(text)}"""\n{name} = 1  # {quoting.prose(text)}').body) == 2


@QUICK
@given(st.lists(st.tuples(*map(st.sampled_from, [range(16), (1, 2, 4, 8), (1, 2, 3, 5), (1, 3, 4)]), st.booleans())))
def test_fields_cover_every_access_and_never_overlap(loops):
    shape = Shape()
    for site, (first, size, step, count, pointer) in enumerate(loops):
        for offset in range(first * size, (first + step * count) * size, step * size):
            shape.slots[offset, size] = Slot(offset, size, target=Shape() if pointer and size == 4 else None)
            shape.by_site[site, 0, size].add(offset)
    places = [
        (field.offset + n * field.size + part.offset, part.end - part.offset)
        if part
        else (field.offset + n * field.size, field.size)
        for field in layout.fields(shape)
        for n in range(field.length or 1)
        for part in field.members or [None]
    ]
    declared = type(Struct)("S", (Struct,), {f"f{n}": at(o, u8[size]) for n, (o, size) in enumerate(places)})
    assert all(declared._layout.mask >> 8 * (offset + n) & 1 for offset, size in shape.slots for n in range(size))


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "Makefile").write_text("mine")
    (tmp_path / ".gitignore").write_text("mine")
    shutil.copy(SAMPLES / "gba.elf", tmp_path / "game.elf")
    done = twinrun("init", ".", "--original", "game.elf", cwd=tmp_path)
    assert "Kept the Makefile" in done.stdout and "/game.elf" in done.stdout
    assert (tmp_path / "Makefile").read_text() == (tmp_path / ".gitignore").read_text() == "mine"
    assert "twinrun.toml exists" in refusal(twinrun("init", ".", "--original", "game.elf", cwd=tmp_path))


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
        (0x08000000, None, None, "odd for Thumb"),
        ("halve", None, None, "port/halve.py exists"),
        ("score", "../up", None, "try --name up"),
        ("score", "game", None, "try --name game_2"),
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
    monkeypatch.setattr(scaffold.metadata, "distribution", lambda name: SimpleNamespace(read_text=lambda file: origin))
    assert f'  TWINRUN_SOURCE: "{source}"\n' in (project(tmp_path) / ".github/workflows/twinrun.yml").read_text()
