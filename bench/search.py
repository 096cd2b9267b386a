"""How many of the 15 wrong encounter ports are caught with plain field ranges and no aiming.

    python -m bench.search [ORIGINAL]

Only 20 worlds come from seeds, so that nearly all the work is the search's.
"""

import ast
import time
from dataclasses import replace
from pathlib import Path
from runpy import run_path

import click

from harness import Struct, World, array, at, flags, given, ints, ptr, s16, s32, set_bits, u8, u16, u32
from harness.project import Project, examples
from harness.support.rewriting import compile_changed
from harness.testing import check

SEEDS = 20


class Generator(Struct, size=4):
    state = at(0, u32)


class Zone(Struct, size=28):
    rate = at(0x00, u16)
    level = at(0x02, u16)
    groups = at(0x04, u16[8])
    weights = at(0x14, u8[8])


class Unit(Struct, size=332):
    level = at(0x00F, u8)
    experience = at(0x124, s32)


class GameState(Struct, size=0x250):
    battle_music = at(0x1EE, u16)
    party_order = at(0x1F8, u8[8], ints(0, 7))
    encounter_steps = at(0x238, s32)
    avoid_distance = at(0x244, s32)
    cloaked = at(0x24C, s16)


class FieldWork(Struct, size=0x1B0):
    bias = at(0x1A8, s32)
    threshold = at(0x1AC, s32)


class Plain(World):
    zone = given(s32, ints(0, 1))
    steps = given(s32)
    stale_row = given(ptr(Zone))
    rng = at(0x03001CB4, Generator)
    flags = at(0x02000040, flags(4096), set_bits(dict.fromkeys((*range(8), 351, 352, 353, 364), 0.5)))
    game = at(0x02000240, GameState)
    units = at(0x02000500, array(Unit, 8))
    work = at(0x03001EBC, ptr(FieldWork))
    zones = at(0x0809C610, array(Zone, 2))
    first_song = at(0x0809E488, u16, ints(0x8000, 0xFFFF))
    entries = at(0x0809E48A, u16[3])
    end = at(0x0809E490, u16, 0)

    @property
    def music(self) -> list[int]:
        return [self.first_song, *self.entries, self.end]


@click.command(help=__doc__)
@click.argument("original", type=click.Path(exists=True, path_type=Path), required=False)
@click.option("-n", "seeds", type=click.IntRange(1), default=SEEDS, help="How many worlds come from seeds.")
def main(original: Path | None, seeds: int) -> None:
    file = examples() / "port/encounter.py"
    mistakes = run_path(str(examples() / "tests/wrong_encounters.py"))["MISTAKES"]
    caught = 0
    for name, (old, new) in {"none": ("", ""), **mistakes}.items():
        code = compile_changed(ast.parse(file.read_text().replace(old, new)), str(file))
        project = Project(examples(), {file: code})
        started = time.process_time()
        result = check(
            replace(project.cases["select_enemy_group"], world=Plain), original, worlds=seeds, fail_fast=True
        )
        caught += result["verdict"] == "mismatch"
        print(
            f"{name:36} {result['verdict']:12} {result['searched']:6,} searched {time.process_time() - started:5.1f} s"
        )
    print(f"caught {caught} of {len(mistakes)}")


if __name__ == "__main__":
    main()
