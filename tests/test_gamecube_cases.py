"""Cases, drafts and sweeps of code as CodeWarrior writes it."""

import struct
from contextlib import closing

import pytest

from harness import Executable, Game, Routine, World, at, case, f32, f64, given, ints, ptr, s16, u32
from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.declare.builds import Inputs, open_builds
from harness.numbers import GekkoFloat, gekko
from harness.support.errors import InputError
from harness.sweep.side import FAULTS
from harness.sweep.subject import FunctionSubject
from harness.testing import check

from .gekko_code import (
    BLR,
    CALL,
    CODE,
    DATA,
    LOWER,
    SMALL,
    UPPER,
    branch,
    dol,
    object_file,
    paired,
    ppc,
    special,
    words,
)


def outcome(tmp_path, code, world, routine, port):
    path = tmp_path / "main.dol"
    path.write_bytes(dol(words(*code, BLR)))
    game = Game("game", "A Game", "gamecube", Executable(), stand_in=path)
    result = check(case(game, world, routine, worlds=30)(port), effort=0.3)
    return "proved" if result.get("proved") else result["verdict"]


class Floats(World):
    x = given(f32)
    y = given(f32)
    z = given(f32)


OF_FLOATS = Routine(CODE, "x", "y", "z", returns=f32)
ROOT = [ppc("frsqrte", 0, 0, 1), ppc("fmuls", 1, 0, 0, 1)]
FUSED = [ppc("fmadds", 1, 1, 3, 2)]
GREATER = [ppc("fcmpo", 0, 1, 2), ppc("bclr", 12, 1), ppc("fmr", 1, 0, 2)]


@pytest.mark.parametrize(
    ("code", "port", "expected"),
    [
        (ROOT, lambda w, calls: gekko.fmuls(gekko.frsqrte(w.x), w.x), "proved"),
        (ROOT, lambda w, calls: gekko.frsp(abs(w.x) ** 0.5), "mismatch"),
        (FUSED, lambda w, calls: gekko.fmadds(w.x, w.y, w.z), "proved"),
        (FUSED, lambda w, calls: float(GekkoFloat(w.x) * w.y + w.z), "mismatch"),
        (GREATER, lambda w, calls: w.x if w.x > w.y else w.y, "proved"),
        (GREATER, lambda w, calls: w.x if w.x > w.y and w.y != 1234.5 else w.y, "mismatch"),
    ],
    ids=["estimate", "true root", "fused", "not fused", "comparison", "one rare float"],
)
def test_ports_of_float_code(tmp_path, code, port, expected):
    assert outcome(tmp_path, code, Floats, OF_FLOATS, port) == expected


def test_all_of_a_double_is_compared(tmp_path):
    routine, code = Routine(CODE, "x", "y", returns=f64), [ppc("fmul", 1, 1, 0, 2)]
    assert outcome(tmp_path, code, Floats, routine, lambda w, calls: gekko.fmul(w.x, w.y)) == "proved"
    assert outcome(tmp_path, code, Floats, routine, lambda w, calls: gekko.fmuls(w.x, w.y)) == "mismatch"


def test_code_that_reads_the_float_units_flags_is_never_proved(tmp_path):
    code = [ppc("fadds", 1, 1, 2), ppc("mffs", 0)]
    assert outcome(tmp_path, code, Floats, OF_FLOATS, lambda w, calls: gekko.fadds(w.x, w.y)) == "equal"


class Packed(World):
    number = given(ptr(s16))


class Scaled(Packed):
    gqr7 = at("gqr7", u32, 0x0307_0000)


class Scaling(World):
    scale = given(u32, ints(0, 31))
    gqr7 = at("gqr7", u32)


def test_the_quantisation_registers_are_globals(tmp_path):
    routine = Routine(CODE, "number", returns=f32)
    usual, own = ([paired("psq_l", 1, 3, quantiser=each, is_single=True)] for each in (5, 7))
    assert outcome(tmp_path, usual, Packed, routine, lambda w, calls: gekko.dequantise(w.number[0])) == "proved"
    assert outcome(tmp_path, own, Scaled, routine, lambda w, calls: gekko.dequantise(w.number[0], 3)) == "proved"
    assert outcome(tmp_path, own, Packed, routine, lambda w, calls: gekko.dequantise(w.number[0])) == "inconclusive"


def test_a_change_to_a_register_that_the_sdk_has_set_is_never_missed(tmp_path):
    class Flushing(World):
        mode = at("fpscr_mode", u32, 4)

    def keep_denormals(w, calls):
        w.mode = 0

    code, routine = [ppc("mtfsb0", 29)], Routine(CODE, returns=None)
    assert outcome(tmp_path, code, Flushing, routine, keep_denormals) == "equal"
    assert outcome(tmp_path, code, Flushing, routine, lambda w, calls: None) == "mismatch"
    assert outcome(tmp_path, code, Floats, routine, lambda w, calls: None) == "mismatch"


def test_a_case_can_run_in_another_float_mode(tmp_path):
    class Unflushed(World):
        mode = at("fpscr_mode", u32, 0)
        x = given(f32, 2.0**-126)

    code, routine = (
        [ppc("fadds", 0, 1, 1), ppc("fdivs", 0, 1, 0), ppc("fmuls", 1, 1, 0, 0)],
        Routine(CODE, "x", returns=f32),
    )
    assert outcome(tmp_path, code, Unflushed, routine, lambda w, calls: w.x / 2) == "equal"


def test_what_a_routine_leaves_in_a_quantisation_register_is_compared(tmp_path):
    def set_scale(w, calls):
        w.gqr7 = w.scale

    code, routine = [special("mtspr", 3, 912 + 7)], Routine(CODE, "scale", returns=None)
    assert outcome(tmp_path, code, Scaling, routine, set_scale) == "proved"
    assert outcome(tmp_path, code, Scaling, routine, lambda w, calls: None) == "mismatch"


# Sweeps.


def unit(code, relocations=(), constant=2.5, text=b"", **symbols):
    """Return an object with the function `f`. A relocation has the number of its instruction in place of an offset."""
    sections = {".text": words(*code, BLR), ".data": text.ljust(16, b"\0"), ".sdata2": struct.pack(">f", constant)}
    known = {"f": (".text", 0, 4 * len(code) + 4), "@1": (".sdata2", 0, 4), **symbols}
    known = dict.fromkeys(name for _, _, name in relocations) | known
    fixups = [(4 * index + (0 if type == CALL else 2), type, name, 0) for index, type, name in relocations]
    return object_file(sections, known, fixups)


def swept(*arguments):
    return sweep_result(*arguments)["verdict"]


def sweep_result(tmp_path, original, rebuilt, symbols=()):
    paths = tmp_path / "original", tmp_path / "rebuilt.o"
    for path, data in zip(paths, (original, rebuilt), strict=True):
        path.write_bytes(data)
    inputs = Inputs(*paths, symbols=tuple(symbols))
    (key,) = open_builds(inputs).select(["f"])
    with closing(FunctionSubject(inputs, key, worlds=100).open()) as comparison:
        totals = try_numbers(comparison, range(100), fail_fast=False, keep=False)
        return comparison.conclude(totals, Options(effort=0))


def framed(*code):
    start = [ppc("stwu", 1, 1, immediate=-32), special("mfspr", 0, 8), ppc("stw", 0, 1, immediate=36)]
    return [*start, *code, ppc("lwz", 0, 1, immediate=36), special("mtspr", 0, 8), ppc("addi", 1, 1, immediate=32)]


BL = branch(0, links=True)
SCALE = [ppc("lfs", 0), ppc("fmuls", 1, 0, 0, 1)]
SCALE_SWAPPED = [ppc("lfs", 2), ppc("fmuls", 1, 2, 0, 1)]
LOAD_THREE = [ppc("lfs", n, 3, immediate=4 * n) for n in (1, 2, 3)]
STORE = ppc("stfs", 1, 3)
FROM_TABLE = [
    ppc("rlwinm", 4, 4, 2, 18) | 29 << 1,
    ppc("lfsx", 2, 3, 4),
    ppc("lfs", 1, 5),
    ppc("lfs", 3, 5, immediate=4),
]
KEEP_ACROSS_CALL = [ppc("or", 3, 29, 3), BL, ppc("add", 3, 3, 29)]
WITH_HELPERS = framed(ppc("addi", 11, 1, immediate=32), BL, *KEEP_ACROSS_CALL, ppc("addi", 11, 1, immediate=32), BL)
WITH_STMW = framed(ppc("stmw", 29, 1, immediate=20), *KEEP_ACROSS_CALL, ppc("lmw", 29, 1, immediate=20))
HELPERS = [(4, CALL, "_savegpr_29"), (6, CALL, "g"), (9, CALL, "_restgpr_29")]
POOL = {"...data.0": (".data", 0, 0), "first": (".data", 0, 8), "second": (".data", 8, 8)}


def global_store(name, offset):
    code = [ppc("addis", 4), ppc("addi", 4, 4), ppc("stw", 3, 4, immediate=offset), ppc("addi", 3)]
    return unit(code, [(0, UPPER, name), (1, LOWER, name)], **POOL)


def member_call(offset, has_helper, *before):
    """Call through the pointer to a member that lies at an offset from r4. The helper here knows no virtual ones."""
    code = framed(*before, ppc("addi", 12, 4, immediate=offset), BL)
    helper = [ppc("lwz", 12, 12, immediate=8), special("mtspr", 12, 9), ppc("bcctr", 20)]
    symbols = {"f": (".text", 0, 4 * len(code) + 4)}
    if has_helper:
        symbols["__ptmf_scall"] = (".text", 4 * len(code) + 4, 4 * len(helper))
    return unit([*code, BLR, *helper], [(4 + len(before), CALL, "__ptmf_scall")], **symbols)


def printing(name, text):
    """CodeWarrior keeps strings among the variables."""
    code = framed(ppc("addi", 3), BL)
    return unit(code, [(3, SMALL, name), (4, CALL, "g")], text=text, **{name: (".data", 0, len(text) + 1)})


PAIRS = {
    "same string": (printing("@5", b"left"), printing("@7", b"left"), "equal"),
    "other string": (printing("@5", b"left"), printing("@5", b"lift"), "mismatch"),
    "other string, labelled": (printing("lbl_80512340", b"left"), printing("@5", b"lift"), "mismatch"),
    "same string, labelled": (printing("lbl_80512340", b"left"), printing("@5", b"left"), "equal"),
    **{
        f"{title} member, {'with' if has_helper else 'without'} the helper": (
            member_call(0, has_helper),
            member_call(offset, has_helper, ppc("ori")),
            expected,
        )
        for title, offset, expected in (("same", 0, "equal"), ("other", 12, "mismatch"))
        for has_helper in (False, True)
    },
    "small constant": (unit(SCALE, [(0, SMALL, "@1")]), unit(SCALE_SWAPPED, [(0, SMALL, "@1")]), "equal"),
    "other constant": (unit(SCALE, [(0, SMALL, "@1")]), unit(SCALE, [(0, SMALL, "@1")], constant=2.25), "mismatch"),
    "save helpers": (unit(WITH_HELPERS, HELPERS), unit(WITH_STMW, [(5, CALL, "g")]), "equal"),
    "pooled data": (global_store("...data.0", 8), global_store("second", 0), "equal"),
    "other pooled data": (global_store("...data.0", 0), global_store("second", 0), "mismatch"),
    "unfused": (
        unit([*LOAD_THREE, *FUSED, STORE]),
        unit([*LOAD_THREE, ppc("fmuls", 1, 1, 0, 2), ppc("fadds", 1, 1, 3), STORE]),
        "mismatch",
    ),
    "unfused, from a table": (
        unit([*FROM_TABLE, *FUSED]),
        unit([*FROM_TABLE, ppc("fmuls", 1, 1, 0, 2), ppc("fadds", 1, 1, 3)]),
        "mismatch",
    ),
    "needless rounding": (
        unit([STORE, ppc("frsp", 0, 0, 1), ppc("fadds", 1, 0, 0)]),
        unit([STORE, ppc("fadds", 1, 1, 1)]),
        "equal",
    ),
    "rounded double": (unit([ppc("frsp", 1, 0, 1)]), unit([ppc("fmr", 1, 0, 1)]), "mismatch"),
    "low half of a result": (
        unit([*LOAD_THREE, ppc("fmul", 1, 1, 0, 2)]),
        unit([*LOAD_THREE, ppc("fmul", 1, 1, 0, 2), ppc("stfs", 1, 1, immediate=4), ppc("lfs", 1, 1, immediate=4)]),
        "mismatch",
    ),
    "quantiser": (unit([special("mtspr", 3, 919)]), unit([special("mtspr", 3, 918)]), "mismatch"),
    "fixed quantiser": (unit([special("mtspr", 3, 914)]), unit([special("mtspr", 4, 914)]), "mismatch"),
    "float mode": (unit([ppc("mtfsb0", 29)]), unit([ppc("mtfsb1", 29)]), "mismatch"),
    "same quantiser": (
        unit([special("mtspr", 3, 914)]),
        unit([ppc("or", 3, 0, 3), special("mtspr", 0, 914)]),
        "equal",
    ),
    "second half": (
        unit([paired("psq_l", 0, 3), paired("psq_st", 0, 4)]),
        unit([paired("psq_l", 0, 3), ppc("ps_merge00", 0, 0, 0), paired("psq_st", 0, 4)]),
        "mismatch",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_sweeps_of_objects(tmp_path, name):
    original, rebuilt, expected = PAIRS[name]
    assert swept(tmp_path, original, rebuilt) == expected


@pytest.mark.parametrize(("constant", "expected"), [(2.5, "equal"), (2.25, "mismatch")])
def test_an_object_is_swept_against_a_dol(tmp_path, constant, expected):
    symbols = tmp_path / "symbols.txt"
    rows = [f"f = .text:{CODE:#x}; // type:function size:0xC", f"@9 = .sdata2:{DATA:#x}; // type:object size:0x4"]
    rows += [f"_SDA2_BASE_ = .sdata2:{DATA + 0x8000:#x};", "_SDA_BASE_ = .sdata:0x80300000;"]
    symbols.write_text("\n".join(rows))
    original = dol(words(ppc("lfs", 0, 2, immediate=-0x8000), SCALE[1], BLR), struct.pack(">f", 2.5))
    assert swept(tmp_path, original, unit(SCALE_SWAPPED, [(0, SMALL, "@1")], constant), [symbols]) == expected


def test_a_static_member_is_named_as_a_variable(tmp_path):
    name = "count__Q24Game4Piki"
    builds = (unit([ppc("stw", each)], [(0, SMALL, name)], **{name: (".data", 0, 4)}) for each in (3, 4))
    assert sweep_result(tmp_path, *builds)["findings"][0]["summary"] == "Game::Piki::count differs"


def test_a_jump_into_a_worlds_data_is_a_fault_of_that_world(tmp_path):
    wild = [ppc("cmpi", 0, 3), ppc("bclr", 12, 2), ppc("addis", 4, immediate=0x9100), special("mtspr", 4, 9)]
    code = unit([*wild, ppc("bcctr", 20)])
    result = sweep_result(tmp_path, code, code)
    assert not result["doubts"] and list(result["excluded"]) == [FAULTS]


def test_a_sweep_refuses_position_independent_code(tmp_path):
    code = unit(framed(branch(4, links=True), special("mfspr", 3, 8)))
    with pytest.raises(InputError, match="without -fPIC"):
        swept(tmp_path, code, code)
