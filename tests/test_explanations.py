"""For planted faults over both games: the first divergence, the port's line and the likely cause."""

import pytest

from harness.testing import check

from .support import ROOT, edited, planted
from .wrong_encounters import MISTAKES as SUN
from .wrong_hack import MISTAKES as HACK


def sun(name):
    return "select_enemy_group", "port/encounter.py", *SUN[name]


@pytest.mark.parametrize(
    ("fault", "summary", "line", "cause"),
    [
        (sun("bias halved with >>"), "work.bias differs", "work.bias = (draw()", "floor against truncation"),
        (sun("bias signs in the wrong order"), "work.bias differs", "work.bias = div(", "two draws swapped"),
        (
            sun("the draw is the top 16 bits"),
            "event 1, Random16, differs in its value",
            "draw()",
            "the generator itself",
        ),
        (
            sun("a draw although the total is 0"),
            "the original has finished, and the port draws from Random16",
            "draw()",
            "an extra draw",
        ),
        (sun("threshold test <="), "the original draws from Random16, and the port has finished", "", "a skipped draw"),
        (
            sun("the counter is reset on a battle"),
            "game.encounter_steps differs",
            "encounter_steps = field.work.bias = 0",
            "",
        ),
        (sun("one exact division"), "game.encounter_steps differs", "field.game.encounter_steps = s32(", ""),
        (
            ("select_enemy_group", "port/encounter.py", "if distance else -1", ""),
            "the port raises ZeroDivisionError",
            "quotient = div(",
            "",
        ),
        (
            (
                "select_enemy_group",
                "port/encounter.py",
                "u32(rng.state * 0x41C64E6D + 0x3039)",
                "rng.state * 0x41C64E6D + 0x3039",
            ),
            "does not fit u32",
            "rng.state =",
            "a missing wrap",
        ),
        (
            ("cc_rand_s", "port/cc_random.py", "s16(state.last_rnd)", "state.last_rnd"),
            "does not fit s16",
            "calls.cc_rand_s()",
            "signed against unsigned",
        ),
        (
            HACK["no draw for one node"],
            "the original draws from fieldrand, and the port draws from genrand",
            "cc_rand(engine.genrand)",
            "a skipped draw",
        ),
        (HACK["foods in order"], "entryObject, differs in its arguments", "engine.enter(", ""),
        (
            HACK["sums round to nearest"],
            "entryObject, differs in its arguments",
            "engine.enter(",
            "one unit in the last place",
        ),
        (HACK["the field's flag is set"], "manager.entry_flags[0] differs", "manager.entry_flags[0] = 1", ""),
        (HACK["the last skill"], "in frame 0, Symbol#1.skill differs", "symbol.skill = SKILLS[", ""),
        (HACK["any affect opens"], "in frame 3, Symbol#1.count differs", "symbol.count = 0", ""),
    ],
)
def test_the_fault_is_named(fault, summary, line, cause):

    finding = check(planted(*fault), fail_fast=True)["findings"][0]
    file, number = finding["port_line"].split(":")
    text = (ROOT / file).read_text()
    assert summary in finding["summary"]
    assert line in (edited(text, fault[2:]) if file == fault[1] else text).splitlines()[int(number) - 1]
    assert finding.get("cause", "").startswith(cause)
