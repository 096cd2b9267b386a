"""Values that Toyz/piney_apples recorded from the retail code of .hack//Infection, or asserts of its own port.

The generators' values go through the port and the stand-in, and the others through the port. The folder's README
says what each field means.
"""

from types import SimpleNamespace

from harness.numbers import EeFloat, float_model, s32, u16, u32
from port import cc_random, vectors

from .rows import outcomes, rows


def fresh_generators(seed=0):
    """Returns the generators as they are when the game starts."""
    return SimpleNamespace(mt=[0] * cc_random.WORDS, mti=cc_random.UNSEEDED, last_rnd=0, seed=seed, randcnt=0)


def _words_on_each_side(mt, mti, count):
    state = {f"mt[{n}]": word for n, word in enumerate(mt)} | {"mti": mti, "draws": count}
    return [[frame.result for frame in side.frames] for side in outcomes("cc_rand", state)]


def _twisters_after_seeding(frames):
    """Returns the words and the index that each side's ccInitRand leaves. With None, it is not called."""
    if frames is None:
        return [([], cc_random.UNSEEDED)]
    sides = outcomes("cc_init_rand", {"system": "new", "system.frames": frames})
    return [([side[f"mt[{n}]"] for n in range(cc_random.WORDS)], side["mti"]) for side in sides]


def _genrand(path):
    for row in rows(path):
        expected = [s32(int(word, 16)) for word in row["words"]]
        twisters = _twisters_after_seeding(row["init_frames"])
        made = [words for mt, mti in twisters for words in _words_on_each_side(mt, mti, len(expected))]
        yield f"after {row['init_frames']} frames", all(words == expected for words in made)


def _fieldrand(path):
    for row in rows(path):
        sides = outcomes("fieldrand", {"seed": row["seed"], "draws": row["draws"], "limit": 1})
        yield f"{row['draws']} draws from {row['seed']}", [side["seed"] for side in sides] == [row["seed_after"]] * 2


# The staff roll fills a page with random characters, and what was recorded is a hash of how it is drawn.
PAGE_ROWS, ROW_LENGTH = 19, 44
NEVER_SHOWN = b"#%"


def _fnv1a(data):
    value = 0x811C9DC5
    for byte in data:
        value = u32((value ^ byte) * 0x01000193)
    return value


def _character(word):
    character = abs(word) % 94 + 33
    return character + 1 if character in NEVER_SHOWN else character


def _page_hash(words, scale, alpha):
    lines = [f"F 00000000 00000000 44000000 43c00000 43800000 43400000 {scale} {scale}"]
    for n in range(PAGE_ROWS):
        text = bytes(map(_character, words[n * ROW_LENGTH : (n + 1) * ROW_LENGTH]))
        x, y = EeFloat(-262.0).bits, EeFloat(20.0 * n - 192).bits
        lines.append(f"T L{n} {x:08x} {y:08x} {alpha} {ROW_LENGTH} {_fnv1a(text)}")
    return _fnv1a("\n".join(lines).encode())


def _staff_roll(path):
    """Only the port makes the draws that come before the page, of which there are over a million."""
    state, drawn = fresh_generators(), 0
    for row in sorted(rows(path), key=lambda row: row["skip"]):
        for _ in range(row["skip"] - drawn):
            cc_random.genrand(state)
        drawn = row["skip"]
        pages = _words_on_each_side(state.mt, state.mti, PAGE_ROWS * ROW_LENGTH)
        hashes = [_page_hash(words, row["scale"], row["alpha"]) for words in pages]
        yield f"frame {row['frame']}", hashes == [row["fnv1a"]] * 2


def _floats(texts):
    return [EeFloat.from_bits(int(text, 16)) for text in texts]


def _camera_matrix(pos, degrees):
    turn = vectors.turned(vectors.IDENTITY, "x", vectors.PI)
    for axis, angle in zip("xyz", degrees, strict=True):
        turn = vectors.turned(turn, axis, vectors.PI * angle / 180)
    inverse = [vectors.Vec(x, y, z, vectors.ZERO) for x, y, z in list(zip(*turn[:3], strict=True))[:3]]
    moved = vectors.apply((*inverse, vectors.point(0)), vectors.point(*pos))
    return [*inverse, vectors.point(*(vectors.ZERO - lane for lane in moved[:3]))]


def _rotations(path):
    """They were recorded in an interpreter whose floats truncate, and not on a console."""
    for number, row in enumerate(rows(path), 1):
        with float_model("truncate"):
            matrix = _camera_matrix(_floats(row["pos"]), _floats(row["degrees"]))
        yield f"line {number}", [f"{lane.bits:08x}" for vector in matrix for lane in vector] == row["matrix"]


def _asserted_result(row):
    if row["routine"] == "ccRandS":
        return u16(cc_random.cc_rand_s(SimpleNamespace(last_rnd=row["last_rnd"])))
    if row["routine"] == "DEG2RAD":
        return vectors.radians(row["angle"]).bits
    if row["routine"] == "sqrtf":
        return vectors.software_root(*_floats([row["x"]])).bits
    raise ValueError(f"{row['routine']} has no port")


def _asserted(path):
    for row in rows(path):
        with float_model("truncate"):
            result = _asserted_result(row)
        yield str(row), result == int(row["result"], 16)


CHECKERS = {
    "hack/genrand.jsonl": _genrand,
    "hack/fieldrand.jsonl": _fieldrand,
    "hack/cc_rand_staffroll.jsonl": _staff_roll,
    "hack/rotations.jsonl": _rotations,
    "hack/asserted.jsonl": _asserted,
}
