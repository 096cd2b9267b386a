""".hack//Infection's field setters: where a field's food, portals, enemies and symbols go.

Their behaviour was established by Toyz/piney_apples. This port has not been run against the retail disc.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

from harness.numbers import EeFloat, rem

from .cc_random import cc_rand
from .vectors import ONE, ZERO, Vec, ground_distance, point

ENEMY, GIMMICK = 0, 1
FIELD, DUNGEON = 1, 2
RANDOM_ENEMY, PORTAL, SYMBOL, SPRING, SWIRL = -1, 15, 18, 20, 21
FOODS = (23, 24, 25, 26, 33, 27, 28, 29, 30, 31, 32, 23)
AREAS_WITHOUT_ENTRANCE = {28, *range(39, 43), *range(53, 58), *range(78, 83), *range(109, 114)}
AREA_WITHOUT_ENEMIES = 14
BLOCK, BLOCKS_ACROSS = 10, 4
FIELD_CHIPS = BLOCK * BLOCKS_ACROSS
SLOTS = BLOCKS_ACROSS * BLOCKS_ACROSS
SWIRL_GENERATOR = 238
SWIRL_COLOURS = (-1, 0x66, 0x67, 0x68)


@dataclass
class Entry:
    """ccEntryParam, as ccEntryParamClear leaves it but for what every setter fills in."""

    pos: Vec
    id: int
    area_num: int
    type: int = GIMMICK
    land: int = -1
    """-1 has the object put on the ground."""
    dirc: Vec = point(ZERO)  # noqa: RUF009 (immutable)
    area: int = FIELD
    floor: int = -1
    block: int = -1
    x: int = -1
    y: int = -1
    ent_root: int = -1
    param: Sequence[int] = (-1,) * 4


@dataclass
class Coord:
    place: Vec


@dataclass
class Node:
    coord: Coord


@dataclass
class Found:
    table: Sequence[Node]
    count: int


@dataclass
class Scenery:
    wp: Vec
    anm: object | None
    clump: object | None


@dataclass
class Terrain:
    check: Sequence[Sequence[int]]
    """By x and then y: whether a chip is taken."""


@dataclass
class World:
    key_count: int
    key_objects: Sequence[Scenery]
    water: int
    """The lake's index among the key objects. 0, which is the dungeon's entrance, means no lake."""
    chips: Sequence[Sequence[Scenery | None]]
    """By x and then y."""
    terrain: Terrain


@dataclass
class Keywords:
    circle_ofs: int


@dataclass
class Manager:
    flag: int
    field_type: int
    entry_flags: list[int]
    in_points: Sequence[Vec]
    event_area: int
    event_area_flag: int
    words: Keywords
    world: World
    dungeons: Sequence[object]
    start: Vec


@dataclass
class Game:
    field: int
    """The story area, or 0 in a random one."""
    dungeon: int


@dataclass
class Scene:
    game: Game
    manager: Manager
    entry_control: object
    volume: int


class Engine(Protocol):
    def genrand(self) -> int: ...
    def fieldrand(self, limit: int) -> int: ...
    def search_anm(self, anm: object, pattern: str) -> Found: ...
    def search_clump(self, clump: object, pattern: str) -> Found: ...
    def height(self, world: World, x: EeFloat, y: EeFloat) -> EeFloat: ...
    def enter(self, control: object, entry: Entry) -> object: ...


class Setters(Protocol):
    def set_food(self, world: World) -> None: ...
    def set_magic_circle(self, world: World) -> None: ...
    def set_special_obj(self, world: World) -> None: ...
    def set_item_box(self, dungeon: object) -> None: ...
    def set_dungeon_circle(self, dungeon: object) -> None: ...
    def set_idol(self, dungeon: object) -> None: ...
    def enter_breakables(self, dungeon: object) -> None: ...


def entry_gimmick(scene: Scene, setters: Setters) -> None:
    """A field is filled on every entry, since nothing sets its flag. A dungeon is filled once."""
    game, manager = scene.game, scene.manager
    if manager.flag == FIELD and not manager.entry_flags[0] and not (game.field and manager.event_area_flag):
        setters.set_food(manager.world)
        setters.set_magic_circle(manager.world)
        setters.set_special_obj(manager.world)
    elif manager.flag == DUNGEON:
        dungeon = manager.dungeons[game.dungeon]
        if not manager.entry_flags[1 + game.dungeon]:
            setters.set_item_box(dungeon)
            if (scene.volume, game.field) != (2, 27):
                setters.set_dungeon_circle(dungeon)
            setters.set_idol(dungeon)
            manager.entry_flags[1 + game.dungeon] = 1
        setters.enter_breakables(dungeon)


def _emit(scene: Scene, engine: Engine, gimmick: int, pos: Vec) -> None:
    engine.enter(scene.entry_control, Entry(pos, gimmick, scene.game.field, land=0))


def _chips(world: World) -> list[Scenery]:
    """Row by row, though the game keeps them by column."""
    columns = [column[:] for column in world.chips if column.count(None) < FIELD_CHIPS]
    return [*filter(None, chain.from_iterable(zip(*columns, strict=True)))]


def _search(engine: Engine, scenery: Scenery, pattern: str) -> Found:
    if scenery.anm:
        return engine.search_anm(scenery.anm, pattern)
    return engine.search_clump(scenery.clump, pattern)


def _place(node: Node, scenery: Scenery) -> Vec:
    return node.coord.place.plus(scenery.wp)._replace(w=ONE)


def set_food(scene: Scene, world: World, engine: Engine) -> None:
    if world.water:
        _emit(scene, engine, SPRING, world.key_objects[world.water].wp._replace(z=ZERO))
    for scenery in (*world.key_objects[: world.key_count], *_chips(world)):
        found = _search(engine, scenery, "OBJ_xgfood0a*")
        if not 1 <= found.count <= 3:
            continue
        used: list[int] = []
        for _ in range(engine.fieldrand(found.count) + 1):
            # The game has no sign test. A negative remainder indexes below its array of used nodes, where
            # it finds something that is not 0, and so it draws again.
            while (node := rem(cc_rand(engine.genrand), found.count)) < 0 or node in used:
                pass
            used.append(node)
            _emit(scene, engine, FOODS[scene.manager.field_type], _place(found.table[node], scenery))


def set_special_obj(scene: Scene, world: World, engine: Engine) -> None:
    """Leaves out the braziers of field type 7, which make no draw and no entry."""
    if scene.manager.event_area not in AREAS_WITHOUT_ENTRANCE:
        for pos in scene.manager.in_points:
            _emit(scene, engine, SWIRL, pos)
    animated_chips = [chip for chip in _chips(world) if chip.anm]
    for scenery in (*world.key_objects[: world.key_count], *animated_chips):
        found = _search(engine, scenery, "OBJ_xgsymb*")
        if found.count and engine.fieldrand(100) >= 41:
            _emit(scene, engine, SYMBOL, _place(found.table[engine.fieldrand(found.count)], scenery))


def set_magic_circle(scene: Scene, world: World, engine: Engine) -> None:
    """Each of the field's 16 blocks gets a portal or an enemy."""
    circle_ofs, field = scene.manager.words.circle_ofs, scene.game.field
    if circle_ofs == 3:
        return
    portals: set[int] = set()
    while len(portals) < {0: 4, 1: 8}.get(circle_ofs, 12):
        portals.add(engine.fieldrand(SLOTS))
    sites: list[Vec] = []
    for slot in range(SLOTS):
        pos = _find_site(scene, world, engine, slot, sites)
        sites.append(pos)
        if scene.manager.event_area == AREA_WITHOUT_ENEMIES:
            continue
        if field or slot in portals:
            entry = Entry(pos, PORTAL, field, x=int(pos.x / 600), y=int(pos.y / 600))
        else:
            entry = Entry(pos, RANDOM_ENEMY, field, ENEMY)
        engine.enter(scene.entry_control, entry)


def _find_site(scene: Scene, world: World, engine: Engine, slot: int, earlier: Sequence[Vec]) -> Vec:
    """As in the game, there is no limit on the tries."""
    row, column = divmod(slot, BLOCKS_ACROSS)
    while True:
        chip_x = BLOCK * column + engine.fieldrand(BLOCK)
        chip_y = BLOCK * row + engine.fieldrand(BLOCK)
        if world.terrain.check[chip_x][chip_y]:
            continue
        x, y = EeFloat(600 + 1200 * chip_x), EeFloat(600 + 1200 * chip_y)
        pos = point(x, y, engine.height(world, x, y))
        # A close neighbour rescues a site near the start, and never rejects one.
        far_from_start = ground_distance(scene.manager.start, pos) > 3500
        if far_from_start or any(ground_distance(site, pos) < 6000 for site in earlier):
            return pos


@dataclass
class ParticleGenerator:
    switch: object
    colour: int
    pos: Vec


class Particles(Protocol):
    def new_generator(self, row: int) -> ParticleGenerator: ...
    def start(self, generator: ParticleGenerator) -> None: ...


def eff_dungeon_entrance(particles: Particles, pos: Vec, switch: object, kind: int) -> None:
    """The game tests the colour for -1, but stores it in the branch's delay slot, and so stores -1 too."""
    generator = particles.new_generator(SWIRL_GENERATOR)
    generator.pos, generator.switch, generator.colour = pos, switch, SWIRL_COLOURS[kind]
    particles.start(generator)
