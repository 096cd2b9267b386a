"""Writes and edits small projects of several files."""

from .support import SAMPLES

GAME = f"""
from harness import Executable, Game
GAME = Game("samples", "the samples", "gba", Executable(), stand_in={str(SAMPLES / "gba.elf")!r})
"""
HEAD = "from harness import *\nfrom .game import GAME\n"


def halving_case(name, body="int(w.a / 2)", options=""):
    """The text of a case for the routine `halve`, with a world of its own."""
    return f"""
class World_{name}(World):
    a = given(s32)

@case(GAME, World_{name}, Routine("halve", "a", returns=s32), worlds=20{options})
def {name}(w, calls):
    return {body}
"""


def write(folder, texts):
    """Write each text to the file of that name, and a game.py unless there is one."""
    if not (folder / "cases/game.py").exists():
        texts = {"cases/game.py": GAME} | texts
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def edit(folder, name, old, new):
    text = (folder / name).read_text()
    assert old in text
    (folder / name).write_text(text.replace(old, new))
