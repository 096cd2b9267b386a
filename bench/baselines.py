"""The two harnesses that Twinrun is timed against: what people write for one routine, with Unicorn alone.

Both make only the fields that the routine reads, and compare the result, four fields and the draws.
"""

from __future__ import annotations

import struct
from random import Random
from types import SimpleNamespace
from typing import Any, NamedTuple

import unicorn
from unicorn import arm_const as arm

from harness.declare.program import Program
from port import encounter

MEMORY = ((0x02000000, 0x40000), (0x03000000, 0x8000), (0x08000000, 0x800000))
RNG, FLAGS, GAME, UNITS, WORK_POINTER = 0x03001CB4, 0x02000040, 0x02000240, 0x02000500, 0x03001EBC
ZONES, MUSIC, WORK, STACK, RETURN = 0x0809C610, 0x0809E488, 0x02030000, 0x03007E00, 0x03007F00
CHANCES = dict.fromkeys(range(9), 0.4) | dict.fromkeys(range(350, 355), 0.06) | dict.fromkeys(range(363, 366), 0.15)


class Walk(NamedTuple):
    field: encounter.Field
    zone: int
    steps: int
    rng: encounter.Random16


def generate(seed: int) -> Walk:
    random = Random(seed)

    def mostly(low: int, high: int, bits: int) -> int:
        return random.randint(low, high) if random.random() < 0.85 else random.getrandbits(bits)

    zone, heaviest = random.randint(0, 103), random.choice((0, 2, 255))
    groups, weights = [random.getrandbits(16) for _ in range(8)], [random.randint(0, heaviest) for _ in range(8)]
    row = SimpleNamespace(rate=mostly(0, 300, 16), level=mostly(0, 10, 16), groups=groups, weights=weights)
    order = [random.randint(0, 7) for _ in range(8)]
    game = SimpleNamespace(
        party_order=order,
        cloaked=mostly(0, 0, 15),
        avoid_distance=mostly(0, 0, 31),
        encounter_steps=mostly(0, 0x140000, 31),
        battle_music=mostly(0, 99, 16),
    )
    work = SimpleNamespace(
        bias=random.choice((0, random.randint(-0xFFFF, 0xFFFF))), threshold=mostly(0x100000, 0x100000, 31)
    )
    units = [SimpleNamespace(level=mostly(1, 12, 8), experience=mostly(128, 132, 31)) for _ in range(8)]
    flags = {flag for flag, chance in CHANCES.items() if random.random() < chance}
    music = [0x8000 | random.getrandbits(15)]
    for _ in range(random.randint(0, 6)):
        music.append(0x8000 | random.getrandbits(15) if random.random() < 0.5 else 16 * zone + random.randint(0, 17))
    field = SimpleNamespace(flags=flags, units=units, game=game, work=work, zones=[row] * 104, music=[*music, 0])
    return Walk(field, zone, mostly(0, 0x30000, 31), SimpleNamespace(state=random.getrandbits(32)))


def run_port(walk: Walk) -> tuple[Any, ...]:
    field, draws = walk.field, []

    def draw() -> int:
        draws.append(walk.rng.state)
        return encounter.random16(walk.rng)

    result = encounter.select_enemy_group(field, walk.zone, walk.steps, draw, field.zones[0])
    return result, field.game.encounter_steps, field.game.battle_music, field.work.bias, walk.rng.state, draws


class Careful:
    """One machine for all worlds, and a hook at one address."""

    def __init__(self, program: Program) -> None:
        self._entry, self._random16 = program.address("Encounter_SelectEnemyGroup"), program.address("Random16") & ~1
        self._segments = program.image.segments
        self._draws: list[int] = []
        self._start()

    def _start(self) -> None:
        self._engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        for start, size in MEMORY:
            self._engine.mem_map(start, size)
        for start, data in self._segments:
            self._engine.mem_write(start, bytes(data))
        self._hook()

    def _hook(self) -> None:
        self._engine.hook_add(unicorn.UC_HOOK_CODE, self._stepped, begin=self._random16, end=self._random16)

    def _stepped(self, engine: Any, address: int, size: int, data: None) -> None:
        if address == self._random16:
            self._draws.append(self._read("<I", RNG))

    def _read(self, form: str, address: int) -> int:
        return int(struct.unpack(form, self._engine.mem_read(address, struct.calcsize(form)))[0])

    def run(self, walk: Walk) -> tuple[Any, ...]:
        engine, field, game, row = self._engine, walk.field, walk.field.game, walk.field.zones[0]
        write, pack, row_address = engine.mem_write, struct.pack, ZONES + 28 * walk.zone
        write(RNG, pack("<I", walk.rng.state))
        write(FLAGS, sum(1 << flag for flag in field.flags).to_bytes(64, "little"))
        write(GAME + 0x1EE, pack("<H8x8B", game.battle_music, *game.party_order))
        write(GAME + 0x238, pack("<i8xi4xh", game.encounter_steps, game.avoid_distance, game.cloaked))
        for n, unit in enumerate(field.units):
            write(UNITS + 332 * n + 0xF, pack("<B276xi", unit.level, unit.experience))
        write(WORK_POINTER, pack("<I", WORK))
        write(WORK + 0x1A8, pack("<ii", field.work.bias, field.work.threshold))
        write(row_address, pack("<10H8B", row.rate, row.level, *row.groups, *row.weights))
        write(MUSIC, pack(f"<{len(field.music)}H", *field.music))
        engine.reg_write(arm.UC_ARM_REG_R0, walk.zone)
        engine.reg_write(arm.UC_ARM_REG_R1, walk.steps)
        engine.reg_write(arm.UC_ARM_REG_R9, row_address)
        engine.reg_write(arm.UC_ARM_REG_SP, STACK)
        engine.reg_write(arm.UC_ARM_REG_LR, RETURN | 1)
        self._draws = []
        engine.emu_start(self._entry, RETURN)
        fields = (("<i", GAME + 0x238), ("<H", GAME + 0x1EE), ("<i", WORK + 0x1A8), ("<I", RNG))
        return engine.reg_read(arm.UC_ARM_REG_R0), *(self._read(*each) for each in fields), self._draws


class Naive(Careful):
    """A new machine for each world, and a hook on each instruction."""

    def _hook(self) -> None:
        self._engine.hook_add(unicorn.UC_HOOK_CODE, self._stepped)

    def run(self, walk: Walk) -> tuple[Any, ...]:
        self._start()
        return super().run(walk)
