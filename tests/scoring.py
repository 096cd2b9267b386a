"""A small project whose port has helpers, constants and a table, for the tests of the faulty line and of its pages."""

import subprocess

from .commands import results, run
from .support import edited, sample_project

CASE = """
from port import score as port

class Scoring(Seeds, WithThing):
    level = given(s32)
    counter = at("counter", s32)

@case(GAME, Scoring, Routine("score", "thing", "level", returns=s32), hooks=[DRAW, NOTIFY], worlds=150, patience=0.2)
def score(w, calls):
    return port.score(w, w.thing, w.level, calls)
"""
LIMITS = """HALF = 100
LIMIT = 2 * HALF
BONUSES = (0, 7)
"""
PORT = """from harness.numbers import s32

from .limits import BONUSES, LIMIT


def base(thing):
    if thing.kind & 1:
        return thing.small + BONUSES[1]
    return 0


def score(game, thing, level, calls, mask=15):
    total = base(thing)
    turn = 0
    while turn < level & 3:
        total += calls.draw() & mask
        turn += 1
    if total > LIMIT:
        calls.notify(thing, total)
    game.counter = s32(game.counter + 1)
    thing.c = total
    return total
"""
NATIVE = """#include "score.h"
int32_t twinrun_score(tw_World *w, const tw_Calls *calls) {
    tw_Thing *thing = tw_Thing_ptr_at(calls, w->thing);
    int32_t total = 0;
    if (thing->kind & 1)
        total = thing->small + 7;
    for (int turn = 0; turn < (w->level & 3); turn++)
        total += tw_call_draw(calls) & 15;
    if (total > 200)
        tw_call_notify(calls, thing, total);
    w->counter = (int32_t)((uint32_t)w->counter + 1);
    thing->c = total;
    return total;
}
"""


def scoring(folder, *edits):
    """Write the project, with some edits of whichever of the port's files has their old text."""
    sample_project(folder, CASE)
    (folder / "port").mkdir(exist_ok=True)
    for name, text in (("limits", LIMITS), ("score", PORT)):
        pairs = [pair for pair in zip(edits[::2], edits[1::2], strict=True) if pair[0] in text]
        (folder / f"port/{name}.py").write_text(edited(text, [each for pair in pairs for each in pair]), "utf-8")
    return folder


def diagnosed(folder, *arguments):
    """Run `diff`, which must find a mismatch. Return its first finding, and what it printed."""
    done = run(folder, "diff", *arguments)
    assert done.returncode == 1, done.stdout + done.stderr
    return results(folder)["cases"][0]["findings"][0], done.stdout


def line_of(folder, finding):
    """Return the text of the line that a finding names."""
    file, number = finding["port_line"].rsplit(":", 1)
    return (folder / file).read_text("utf-8").split("\n")[int(number) - 1].strip()


def native(folder, *edits, flags=("-g",)):
    """Build the scoring port in C, with some edits, and return the options that check it."""
    run(scoring(folder), "header", "score", "-o", "score.h")
    (folder / "score.c").write_text(edited(NATIVE, edits))
    subprocess.run(["cc", *flags, "-shared", "-fPIC", "score.c", "-o", "score.so"], cwd=folder, check=True)
    return "score", "--port", "score.so", "--effort", 0
