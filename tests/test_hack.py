"""The check values of the .hack//Infection ports, and the mistakes that the cases must catch."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from harness.check.checker import try_numbers
from harness.check.live import LiveComparison
from harness.declare.program import open_program
from harness.numbers import EeFloat, float_model, rem, s32
from harness.testing import check
from port import cc_random, symbol, vectors

from .conformance.hack import fresh_generators
from .conformance.rows import outcomes
from .support import planted
from .wrong_hack import MISTAKES, SYMBOL, VECTORS


def test_the_twisters_check_values():
    state = fresh_generators()
    assert [cc_random.genrand(state) for _ in range(3)] == [0x889C77E9, 0xC8C10059, 0x4F014569]
    cc_random.cc_init_rand(state, 1000, lambda: cc_random.genrand(state), lambda: cc_random.cc_rand_s(state))
    assert [cc_random.genrand(state) for _ in range(3)] == [0x3BC07E1F, 0xA3999E24, 0x2620455C]
    assert state.last_rnd == 0x10CF


def test_the_other_generators_check_values():
    state = fresh_generators(13026)
    floats = [cc_random.cc_rand_f(lambda: cc_random.genrand(state), EeFloat(10)).bits for _ in range(3)]
    assert floats == [0xC1153C6A, 0xC08A1D7F, 0x40C5832E]
    assert [cc_random.cc_rand_s(state) % 2**16 for _ in range(3)] == [0xAEB6, 0x698D, 0x4CE8]
    assert [cc_random.fieldrand(state, 2**32) for _ in range(3)] == [1420855, 154874216, 3996388677]
    assert [cc_random.fieldrand(fresh_generators(seed), 2**32) for seed in (0x2A467565, 0x04B27ECA)] == [0, 1]


def test_the_maths_check_values():
    with float_model("truncate"):
        angle = vectors.radians(8192)
        assert [value.bits for value in (angle, *vectors.sin_cos(angle))] == [0x3F490FDB, 0x3F3504F4, 0x3F3504F2]
    assert (vectors.PI.bits, vectors.HALF_PI.bits) == (0x40490FDB, 0x3FC90FDB)
    assert vectors.ground_distance(vectors.point(0), vectors.point(1, 1, 9)).bits == 0x3FB504F3


def field_with(scenery):
    """Returns the values of a world whose only object is at this path, and has an animation."""
    return dict.fromkeys(["world", "manager", "game", scenery, f"{scenery}.anm"], "new")


def test_the_food_check_value_on_both_sides():
    model = "world.key_objects[0].anm"
    values = field_with("world.key_objects[0]") | {"mti": 625, "seed": 1, "world.key_count": 1}
    values |= {f"{model}.food.count": 3, f"{model}.food.table": f"&{model}.nodes"}
    for n in range(3):
        values |= {f"{model}.nodes[{n}].coord": "new", f"{model}.nodes[{n}].coord.place.x": n}
    for side in outcomes("set_food", values):
        assert side.draws[0] + 1 == 3
        assert [rem(s32(word), 3) for word in side.draws[1:]] == [-2, -2, 2, 1, 2, 0]
        assert [event.number("entry.pos.x") for event in side.events if event.name == "entryObject"] == [2, 1, 0]


def test_a_brazier_is_listed_at_its_node_on_both_sides():
    chip = "world.chips[3][4]"
    found = f"{chip}.anm.braziers[1]"
    values = field_with(chip) | dict.fromkeys([found, f"{found}.table", f"{found}.table[0].coord"], "new")
    values |= {"manager.field_type": 7, f"{chip}.wp.x": 100, f"{found}.count": 1, f"{found}.table[0].coord.place.x": 5}
    for side in outcomes("braziers", values):
        assert side.changes == {
            "world.brazier_count": 1,
            "world.braziers[0].x": "105.0f",
            "world.braziers[0].w": "1.0f",
        }


@pytest.mark.parametrize(("kind", "colour"), [(0, -1), (2, 0x67)])
def test_an_entrance_keeps_the_constructors_colour_for_kind_0(kind, colour):
    for side in outcomes("eff_dungeon_entrance", {"pos": "new", "switch": "new", "kind": kind}):
        assert side.events[-1].arguments["generator.colour"] == colour


def test_the_first_fire_check_value():
    state, effect = fresh_generators(), SimpleNamespace()
    assert symbol.SKILLS[cc_random.genrand(state) & 15] == 187
    with float_model("truncate"):
        light_pos = vectors.point(1000, 2000).raised(160)
        shrine = SimpleNamespace(light_pos=light_pos, fires=[SimpleNamespace(state=0, effect=effect)])
        symbol._light_fire(shrine, SimpleNamespace(genrand=lambda: cc_random.genrand(state)))
    assert [lane.bits for lane in effect.pos] == [0x447B8B02, 0x44FA01B0, 0x43249D62, 0x40000000]


def constructed(row):
    values = {"entry": "new", "entry.param": "new", "entry.param.id": row, "mti": 625, "patterns": 6}
    return outcomes("gim_symbol", values)


def test_a_shrine_makes_61_draws_and_a_light_1():
    assert [len(side.draws) for row in (17, 18) for side in constructed(row)] == [61, 61, 1, 1]


def test_a_lone_light_keeps_what_the_base_constructors_leave():
    fields = ["unknown_90", "body.masks[0]", "body.masks[1]", "body.radius", "body.pos.w"]
    for side in constructed(18):
        assert [side[f"Symbol#1.{field}"] for field in fields] == [1, -1, -1, "1.0f", "1.0f"]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_is_a_mismatch_and_no_crash(mistake):
    case = planted(*MISTAKES[mistake])
    # Explaining a failure after many frames is slow, so the whole check runs only if no seed shows the mistake.
    with closing(LiveComparison(case, open_program(case.game, case.game.stand_in))) as comparison:
        groups = try_numbers(comparison, range(case.worlds), fail_fast=True, keep=False).groups
    if groups:
        assert [(group.verdict, group.stop) for group in groups.values()] == [("mismatch", None)]
        return
    result = check(case, fail_fast=True)
    assert result["verdict"] == "mismatch"
    assert "traceback" not in result["findings"][0]


def test_a_floor_remainder_is_traced_to_its_draw_in_one_object():
    finding = check(planted(*MISTAKES["floor remainder"]), worlds=100)["findings"][0]
    (first,) = (row["original"] for row in finding["frames"][0]["rows"] if row["first"])
    assert first["text"].startswith("genrand") and first["site"].startswith("SetFood+")
    source = finding["source"]
    assert "found.count" in source["lines"][source["marked"] - source["first"]]
    assert "round down" in finding["cause"]
    objects = [path for path in finding["world"] if path.endswith("]") and "nodes" not in path]
    assert sum("chips" in path or "key_objects" in path for path in objects) == 1


def test_a_fault_after_the_cast_shrinks_to_few_frames():
    """Opening takes a frame, and the light goes out on the 31st of the cast."""
    finding = check(planted("gim_symbol", SYMBOL, "symbol.light_is_on = False", "pass"), worlds=12)["findings"][0]
    frames = finding["world"]["ticks.length"]
    assert 32 <= frames <= 35 and "Symbol#1.light_is_on" in finding["summary"]
    assert finding["summary"].startswith(f"in frame {frames}, ")


@pytest.mark.parametrize("name", ["set_food", "set_magic_circle", "gim_symbol"])
def test_the_ports_hold_under_truncating_floats(name):
    case = replace(planted(name, SYMBOL), floats="truncate")
    with closing(LiveComparison(case, open_program(case.game, case.game.stand_in))) as comparison:
        totals = try_numbers(comparison, range(20), False, False)
    assert (totals.worlds, totals.failing) == (20, 0)


def test_swapped_operands_are_told_from_other_faults():
    result = check(planted("gim_symbol", VECTORS, "(a * v.x)", "(v.x * a)"), worlds=4, fail_fast=True)
    assert result["verdict"] == "mismatch"
    assert any(note.startswith("With --floats truncate, 1 of 1 failing worlds") for note in result["notes"])
