"""The check values of the .hack//Infection ports, and 44 mistakes that the cases must catch."""

import math
from types import SimpleNamespace

import pytest

from harness.numbers import EeFloat, float_model
from harness.testing import check
from port import cc_random, vectors

from .conformance.rows import outcomes
from .support import planted


def fresh(seed=0):
    return cc_random.Generators([0] * 624, 625, 0, seed, 0)


def test_the_generators_check_values():
    state = fresh()
    assert [cc_random.genrand(state) for _ in range(3)] == [0x889C77E9, 0xC8C10059, 0x4F014569]
    cc_random.cc_init_rand(state, 1000, lambda: cc_random.genrand(state), lambda: cc_random.cc_rand_s(state))
    assert ([cc_random.genrand(state) for _ in range(3)], state.last_rnd) == (
        [0x3BC07E1F, 0xA3999E24, 0x2620455C],
        0x10CF,
    )
    state = fresh(13026)
    floats = [cc_random.cc_rand_f(lambda: cc_random.genrand(state), EeFloat(10)).bits for _ in range(3)]
    assert floats == [0xC1153C6A, 0xC08A1D7F, 0x40C5832E]
    assert [cc_random.cc_rand_s(state) % 2**16 for _ in range(3)] == [0xAEB6, 0x698D, 0x4CE8]
    assert [cc_random.fieldrand(state, 2**32) for _ in range(3)] == [1420855, 154874216, 3996388677]
    assert [cc_random.fieldrand(fresh(seed), 2**32) for seed in (0x2A467565, 0x04B27ECA)] == [0, 1]


def test_the_sine_and_cosine_check_values():
    with float_model("truncate"):
        angle = vectors.radians(8192)
        assert [value.bits for value in (angle, *vectors.sin_cos(angle))] == [0x3F490FDB, 0x3F3504F4, 0x3F3504F2]
    assert (
        vectors.PI.bits,
        vectors.HALF_PI.bits,
        float(vectors.ground_distance(vectors.point(0), vectors.point(1, 1, 9))),
    ) == (
        0x40490FDB,
        0x3FC90FDB,
        float(EeFloat(math.sqrt(2))),
    )


def test_the_food_check_value_on_both_sides():
    model = "world.key_objects[0].anm"
    values = dict.fromkeys(["world", "manager", "game", "world.key_objects[0]", model], "new")
    values |= {
        "mti": 625,
        "seed": 1,
        "world.key_count": 1,
        f"{model}.food.count": 3,
        f"{model}.food.table": f"&{model}.nodes",
    }
    for n in range(3):
        values |= {f"{model}.nodes[{n}].coord": "new", f"{model}.nodes[{n}].coord.place.x": n}
    for side in outcomes("set_food", values):
        assert side.draws[0] + 1 == 3
        assert [int(math.fmod(word - 2**32 * (word >= 2**31), 3)) for word in side.draws[1:]] == [-2, -2, 2, 1, 2, 0]
        assert [event.number("entry.pos.x") for event in side.events if event.name == "entryObject"] == [2, 1, 0]


def test_the_first_fire_check_value():
    from port import symbol

    state, effect = fresh(), SimpleNamespace()
    assert symbol.SKILLS[cc_random.genrand(state) & 15] == 187
    with float_model("truncate"):
        shrine = SimpleNamespace(
            light_pos=vectors.point(1000, 2000).raised(160), fires=[SimpleNamespace(state=0, effect=effect)]
        )
        symbol._light_fire(shrine, SimpleNamespace(genrand=lambda: cc_random.genrand(state)))
    assert [lane.bits for lane in effect.pos] == [0x447B8B02, 0x44FA01B0, 0x43249D62, 0x40000000]


def test_a_shrine_makes_61_draws_and_a_light_1():
    for row, draws in ((17, 61), (18, 1)):
        values = {"entry": "new", "entry.param": "new", "entry.param.id": row, "mti": 625, "patterns": 6}
        assert [len(side.draws) for side in outcomes("gim_symbol", values)] == [draws] * 2


RANDOM, VECTORS, GIMMICK, SYMBOL = (f"port/{name}.py" for name in ("cc_random", "vectors", "gimmick", "symbol"))
REMAINDER = "rem(cc_rand(engine.genrand), found.count)"
REDRAW = f"(node := {REMAINDER}) < 0 or node in used"
FAR, NEAR = (
    "ground_distance(scene.manager.start, pos) > 3500",
    "any(ground_distance(site, pos) < 6000 for site in earlier)",
)
SPEND_LAST = "        _cast_frame(symbol, engine)\n        _light_fire(symbol, engine)\n"
MISTAKES = {
    "1": ("set_food", RANDOM, "    return s32(word())", "    return word()"),
    "2a": ("set_food", GIMMICK, REMAINDER, "cc_rand(engine.genrand) % found.count"),
    "2b": ("set_food", GIMMICK, REMAINDER, f"abs({REMAINDER})"),
    "3": ("set_food", GIMMICK, REDRAW, f"(node := {REMAINDER} % found.count) in used"),
    "4": ("set_food", GIMMICK, REDRAW, "(word := cc_rand(engine.genrand)) < 0 or (node := word % found.count) in used"),
    "5a": ("cc_rand", RANDOM, "u32(69069 * following + 1)", "u32(1812433253 * (seed ^ seed >> 30) + len(words))"),
    "5b": ("cc_init_rand", RANDOM, "4352", "4357"),
    "6a": (
        "cc_init_rand",
        RANDOM,
        "    for _ in range(frames):",
        "    state.last_rnd = 0\n    for _ in range(frames):",
    ),
    "6b": ("cc_init_rand", RANDOM, "        short()\n", ""),
    "7a": ("gim_symbol", RANDOM, "s32(word()) / 2**31", "word() / 2**32"),
    "7b": (
        "gim_symbol",
        RANDOM,
        "EeFloat(float(limit) * (s32(word()) / 2**31))",
        "limit * (EeFloat(s32(word())) * 2.0**-31)",
    ),
    "8": ("cc_rand_s", RANDOM, " | value >> 14", ""),
    "9": ("fieldrand", RANDOM, " % 0xFFFFFFFE", ""),
    "10": (
        "set_food",
        GIMMICK,
        "engine.fieldrand(found.count) + 1",
        "engine.fieldrand(found.count) + 1 if found.count > 1 else 1",
    ),
    "11a": ("set_food", GIMMICK, "zip(*columns, strict=True)", "columns"),
    "11b": (
        "set_food",
        GIMMICK,
        "(*world.key_objects[: world.key_count], *_chips(world))",
        "(*_chips(world), *world.key_objects[: world.key_count])",
    ),
    "12": ("set_food", GIMMICK, "1 <= found.count <= 3", "1 <= found.count"),
    "13": ("set_food", GIMMICK, "FOODS[scene.manager.field_type]", "23 + scene.manager.field_type"),
    "14a": ("set_food", GIMMICK, "._replace(z=ZERO)", ""),
    "14b": ("set_food", GIMMICK, "if world.water:", "if world.key_count:"),
    "15": ("set_food", GIMMICK, "._replace(w=ONE)", ""),
    "16": ("set_food", VECTORS, "self.x + other.x", "EeFloat(float(self.x) + float(other.x))"),
    "17": ("set_food", GIMMICK, "if scenery.anm:", "if not scenery.clump:"),
    "18": ("set_special_obj", GIMMICK, " if chip.anm]", "]"),
    "19a": ("set_special_obj", GIMMICK, ">= 41", "> 41"),
    "19b": ("set_special_obj", GIMMICK, ">= 41", ">= 40"),
    "20": (
        "set_special_obj",
        GIMMICK,
        "found.count and engine.fieldrand(100) >= 41",
        "engine.fieldrand(100) >= 41 and found.count",
    ),
    "21": ("set_special_obj", GIMMICK, "range(109, 114)", "range(109, 113)"),
    "22": ("set_magic_circle", GIMMICK, "while len(portals) <", "while not field and len(portals) <"),
    "23": (
        "set_magic_circle",
        GIMMICK,
        "while len(portals) < {0: 4, 1: 8}.get(circle_ofs, 12):",
        "for _ in range({0: 4, 1: 8}.get(circle_ofs, 12)):",
    ),
    "24": (
        "set_magic_circle",
        GIMMICK,
        NEAR,
        "False",
        FAR,
        f"({FAR} and not any(ground_distance(s, pos) < 3000 for s in earlier))",
    ),
    "25": ("set_magic_circle", GIMMICK, NEAR, "False"),
    "26a": ("set_magic_circle", GIMMICK, "> 3500", ">= 3500"),
    "26b": ("set_magic_circle_any_draws", GIMMICK, "< 6000", "<= 6000"),
    "27": ("set_magic_circle", VECTORS, "x * x + y * y", "x * x + y * y + (b.z - a.z) * (b.z - a.z)"),
    "28a": (
        "set_magic_circle",
        GIMMICK,
        "if circle_ofs == 3:",
        "if circle_ofs == 3 or scene.manager.event_area == 14:",
    ),
    "28b": ("set_magic_circle", GIMMICK, "if circle_ofs == 3:", "if circle_ofs >= 3:"),
    "29a": ("set_magic_circle", GIMMICK, "int(pos.x / 600)", "int(pos.x / 1200)"),
    "29b": ("set_magic_circle", GIMMICK, "Entry(pos, PORTAL, field, ", "Entry(pos, PORTAL, field, land=0, "),
    "30a": (
        "whole_field",
        GIMMICK,
        "set_magic_circle(manager.world)\n        setters.set_special_obj",
        "set_special_obj(manager.world)\n        setters.set_magic_circle",
    ),
    "30b": (
        "entry_gimmick",
        GIMMICK,
        "        setters.set_food(",
        "        manager.entry_flags[0] = 1\n        setters.set_food(",
    ),
    "31": (
        "eff_dungeon_entrance",
        GIMMICK,
        "switch, SWIRL_COLOURS[kind]",
        "switch, SWIRL_COLOURS[kind] if kind else generator.colour",
    ),
    "32a": ("gim_symbol", SYMBOL, "192, 296)", "192, 192)"),
    "32b": ("gim_symbol", SYMBOL, "(296, 296, 297", "(296, 297, 297"),
    "33a": ("gim_symbol", SYMBOL, "raised(60)", "raised(160)"),
    "33b": ("gim_symbol", SYMBOL, "raised(60)\n        return", "raised(60)"),
    "34a": ("gim_symbol", SYMBOL, "range(20)", "range(21)"),
    "34b": (
        "gim_symbol",
        SYMBOL,
        "_light_fire(symbol, engine)\n        _burn_all(symbol, engine, draw=False)",
        "_burn_all(symbol, engine, draw=False)\n        _light_fire(symbol, engine)",
    ),
    "35": ("gim_symbol", SYMBOL, "    if fire is None:\n", "    if fire is None:\n        engine.genrand()\n"),
    "36": (
        "gim_symbol",
        SYMBOL,
        "engine.set_layer(0)\n",
        "engine.set_layer(0)\n    else:\n        _burn_all(symbol, engine, draw=False)\n",
    ),
    "37": ("gim_symbol", SYMBOL, "        if symbol.count & 1:", "        if not symbol.count & 1:"),
    "38a": ("gim_symbol", SYMBOL, "part >= 3 else 255", "part >= 3 else 0"),
    "38b": ("gim_symbol", SYMBOL, "part >= 3 else 255", "part >= 3 else 253"),
    "39a": (
        "gim_symbol",
        SYMBOL,
        "    effect = fire.effect\n",
        "    effect, old = fire.effect, fire.stage\n",
        "_fade(part, fire.stage)",
        "_fade(part, old)",
    ),
    "39b": ("gim_symbol", SYMBOL, "0.8 if fire.stage == GROWING", "0.8 if fire.stage == GROWING and not fire.done"),
    "40": (
        "gim_symbol",
        SYMBOL,
        SPEND_LAST,
        "        _cast_frame(symbol, engine)\n    if symbol.act == CASTING and symbol.count:\n"
        "        _light_fire(symbol, engine)\n",
    ),
    "41": ("gim_symbol", SYMBOL, "symbol.affect_type == OPENED", "True"),
    "42a": ("gim_symbol", SYMBOL, "if symbol.act != SPENT:", "if True:"),
    "42b": (
        "gim_symbol",
        SYMBOL,
        "    _glow(symbol, engine)\n    if symbol.act == SPENT:\n        return 1\n",
        "    if symbol.act == SPENT:\n        return 1\n    _glow(symbol, engine)\n",
    ),
    "43a": (
        "gim_symbol",
        VECTORS,
        "sin, cos = sin_cos(angle)",
        "sin, cos = EeFloat(math.sin(angle)), EeFloat(math.cos(angle))",
    ),
    "43b": ("gim_symbol", SYMBOL, 'in "xyz"', 'in "zyx"'),
    "44": ("gim_symbol", SYMBOL, "engine.from_player(engine.to_player(pos))", "pos"),
}


@pytest.mark.parametrize("number", MISTAKES)
def test_each_mistake_is_a_mismatch_and_no_crash(number):
    result = check(planted(*MISTAKES[number]), fail_fast=True)
    assert result["verdict"] == "mismatch"
    assert "traceback" not in result["findings"][0] or number == "12"


def test_a_floor_remainder_is_traced_to_its_draw_in_one_object():
    finding = check(planted(*MISTAKES["2a"]), worlds=100)["findings"][0]
    (first,) = (row for row in finding["frames"][0]["rows"] if row["first"])
    assert first["original"]["text"].startswith("genrand") and first["original"]["site"].startswith("SetFood+")
    assert "found.count" in finding["source"]["lines"][finding["source"]["marked"] - finding["source"]["first"]]
    assert "round down" in finding["cause"]
    assert (
        sum(
            path.endswith("]") and ("chips" in path or "key_objects" in path) and "nodes" not in path
            for path in finding["world"]
        )
        == 1
    )


def test_a_fault_after_the_cast_shrinks_to_few_frames():
    """Opening takes a frame, and the light goes out on the 31st of the cast."""
    finding = check(planted("gim_symbol", SYMBOL, "symbol.light_is_on = False", "pass"), worlds=12)["findings"][0]
    frames = finding["world"]["ticks.length"]
    assert 32 <= frames <= 35 and finding["summary"] == f"in frame {frames}, Symbol#1.light_is_on differs"


@pytest.mark.parametrize("name", ["set_food", "set_magic_circle", "gim_symbol"])
def test_the_ports_hold_under_truncating_floats(name):
    from dataclasses import replace

    from harness.check.checker import try_numbers
    from harness.check.live import LiveComparison

    case = replace(planted(name, SYMBOL), floats="truncate")
    totals = try_numbers(LiveComparison(case, case.game.open(case.game.stand_in)), range(20), False, False)
    assert (totals.worlds, totals.failing) == (20, 0)


def test_swapped_operands_are_told_from_other_faults():
    result = check(planted("gim_symbol", VECTORS, "a * v.x + b", "v.x * a + b"), worlds=4, fail_fast=True)
    assert result["verdict"] == "mismatch"
    assert any(
        note.startswith("With --floats truncate, 1 of 1 failing worlds tried are equal") for note in result["notes"]
    )
