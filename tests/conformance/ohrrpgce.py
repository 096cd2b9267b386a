"""The OHRRPGCE's vectors, which were measured on its 2016 Android binary, and real RELOAD files."""

from dataclasses import astuple
from io import BytesIO

from port.ohrrpgce import Damaged, heroform, lumps, reload, rng, vli

from .rows import rows


def each(check):
    def checker(path):
        for line, row in enumerate(rows(path), 1):
            yield f"line {line} {row.get('case', '')}", check(row)

    return checker


def file_of(row):
    return None if row["file"] is None else bytes.fromhex(row["file"])


def vlis(row):
    def outcome(read, write):
        if row["op"] == "write":
            return write(row["value"]).hex()
        stream = BytesIO(bytes.fromhex(row["bytes"]))
        return {"value": read(stream), "used": stream.tell()}

    old, modern = outcome(vli.read_2016, vli.write_2016), outcome(vli.read, vli.write)
    return (old, modern) == (row["expect"], row.get("expect_2024", row["expect"]))


def document(row):
    try:
        return reload.dump(reload.load(file_of(row))).hex() == row["expect"]
    except Damaged:
        return row["expect"] is None


def load(row):
    heroes, warnings = [heroform.Hero() for _ in range(4)], []
    heroform.load(heroes, file_of(row), row["form"], warnings.append)
    made = {"slots": [list(astuple(hero)) for hero in heroes], "last_id": heroform.last_id(file_of(row))}
    return made == row["expect"] and warnings == [line for line in row["log"] if line.startswith("form ")]


def save(row):
    heroes = [heroform.Hero(*slot) for slot in row["slots"]]
    return heroform.save(heroes, file_of(row), row["form"]).hex() == row["expect"]


def draws(row):
    rando = rng.Twister.seeded(row["seed"]).rando

    def skip(count):
        for _ in range(count):
            rando()

    calls = {
        "rando": lambda: rando() * 2**32,
        "randint": lambda limit: rng.randint(rando, limit),
        "range": lambda value, percent: rng.spread(rando, value, percent),
        "skip": skip,
    }
    return [calls[name](*arguments) for name, *arguments in row["calls"]] == row["expect"]


def rewrites(path):
    data = path.read_bytes()
    parts = [data[lump.start : lump.end] for lump in lumps.each(data)] if path.suffix == ".rpg" else [data]
    for part in parts:
        for lazy in (False, True) if part.startswith(reload.MAGIC) else ():
            loaded = reload.load(part, lazy=lazy)
            yield "lazy" if lazy else "eager", reload.dump(loaded) == part and not loaded.flaws


VECTORS = {"vli": vlis, "document": document, "heroform_load": load, "heroform_save": save, "rng": draws}
CHECKERS = {
    **{f"ohrrpgce/vectors/{name}.jsonl": each(check) for name, check in VECTORS.items()},
    **{f"ohrrpgce/files/*.{suffix}": rewrites for suffix in ("reld", "rpg", "slice", "rgfx", "z00")},
}
