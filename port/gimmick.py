""".hack//Infection's field setters: where a field's food, portals, enemies, symbols and braziers go.

A field is a grid of 40 by 40 squares, which the game calls chips. A gimmick is any object that is no character.

The setters' behaviour was established by Toyz/piney_apples. This port has not been run against the retail disc.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol

from harness.numbers import EeFloat, rem

from .cc_random import cc_rand
from .vectors import ONE, ZERO, Vec, ground_distance, point

Handle = Any
"""An object of the engine's, which the setters only pass back to it."""

# The types of entry, and the kinds of area.
ENEMY, GIMMICK = 0, 1
FIELD, DUNGEON = 1, 2

# The ids of entries.
RANDOM_ENEMY = -1
PORTAL = 15
SYMBOL = 18
SPRING = 20
SWIRL = 21
FOODS = (23, 24, 25, 26, 33, 27, 28, 29, 30, 31, 32, 23)
"""The food of each type of field."""

# The names of the nodes in a model at which things are put.
FOOD_NODES = "OBJ_xgfood0a*"
SYMBOL_NODES = "OBJ_xgsymb*"
BRAZIER_NODES = ("OBJ_roc1fire", "OBJ_roc3fire")

MOST_FOOD_NODES = 3
LEAST_SYMBOL_ROLL = 41
BRAZIER_FIELD_TYPE = 7
AREAS_WITHOUT_ENTRANCE = {28, *range(39, 43), *range(53, 58), *range(78, 83), *range(109, 114)}
AREA_WITHOUT_ENEMIES = 14
DUNGEON_WITHOUT_PORTALS = (2, 27)
"""A volume of the series, and a story area in it."""

# A field has 16 blocks of 10 by 10 chips, and a chip has 2 by 2 cells.
CELL = 600
CHIP = 2 * CELL
BLOCK = 10
BLOCKS_ACROSS = 4
BLOCKS = BLOCKS_ACROSS * BLOCKS_ACROSS
CHIPS_ACROSS = BLOCK * BLOCKS_ACROSS

# How many blocks get a portal, by what the area's keywords say.
NO_CIRCLES = 3
PORTAL_COUNTS = {0: 4, 1: 8}
MOST_PORTALS = 12
CLEAR_OF_START = 3500
NEIGHBOURHOOD = 6000

SWIRL_GENERATOR = 238
OWN_COLOUR = -1
SWIRL_COLOURS = (OWN_COLOUR, 0x66, 0x67, 0x68)


@dataclass
class Entry:
    """A request for an object, which the game calls ccEntryParam. A number that is not given is -1."""

    pos: Vec
    id: int
    area_num: int
    type: int = GIMMICK
    land: int = -1
    """With -1 the object is put on the ground, and with 0 it stays at `pos`."""
    dirc: Vec = point(ZERO)  # noqa: RUF009 (immutable)
    area: int = FIELD
    floor: int = -1
    block: int = -1
    x: int = -1
    y: int = -1
    ent_root: int = -1
    param: Sequence[int] = (-1,) * 4


# What the setters need of the game. A member that is a property is only read.


class Coord(Protocol):
    """A frame of reference in a model."""

    place: Vec
    """Where it is, relative to the model."""


class Node(Protocol):
    """A named part of a model."""

    @property
    def coord(self) -> Coord: ...


class Found(Protocol):
    """What a search in a model found: the first `count` nodes of the table."""

    count: int

    @property
    def table(self) -> Sequence[Node]: ...


class Scenery(Protocol):
    """An object on a field. Its model is an animation, `anm`, or else a still one, `clump`."""

    wp: Vec
    """Its place on the field."""
    anm: Handle
    clump: Handle


class Terrain(Protocol):
    """The ground of a field."""

    check: list[list[int]]
    """By x and then y, this is not 0 where a chip is taken."""


class World(Protocol):
    """A field that has been generated."""

    key_count: int
    water: int
    """The lake's index among the key objects. 0, which is the dungeon's entrance, means that there is no lake."""
    brazier_count: int
    braziers: list[Vec]

    @property
    def key_objects(self) -> Sequence[Scenery | None]:
        """The large objects. The first `key_count` of them exist."""

    @property
    def chips(self) -> Sequence[Sequence[Scenery | None]]:
        """The small object on each chip, by x and then y."""

    @property
    def terrain(self) -> Terrain: ...


class Keywords(Protocol):
    """What the three words that name an area make of it."""

    circle_ofs: int


class Manager(Protocol):
    """The area that the party is in."""

    flag: int
    """FIELD or DUNGEON."""
    field_type: int
    entry_flags: list[int]
    """Whether the field, and then each dungeon, has been filled."""
    in_points: list[Vec]
    """The two sides of the dungeon's entrance."""
    event_area: int
    event_area_flag: int
    start: Vec
    """Where the party arrives."""
    world: Handle
    dungeons: list[Handle]

    @property
    def words(self) -> Keywords: ...


class Game(Protocol):
    """Where the story stands."""

    field: int
    """The story area, or 0 in a random one."""
    dungeon: int


class Scene(Protocol):
    """The game's globals."""

    entry_control: Handle

    @property
    def game(self) -> Game: ...

    @property
    def manager(self) -> Manager: ...


class Engine(Protocol):
    """What the setters call."""

    def genrand(self) -> int:
        """Draws a word from the twister."""

    def fieldrand(self, limit: int) -> int:
        """Draws a number below the limit from the field's generator."""

    def search_anm(self, anm: Handle, pattern: str) -> Found:
        """Finds the nodes of an animation whose names match."""

    def search_clump(self, clump: Handle, pattern: str) -> Found:
        """Finds the nodes of a still model whose names match."""

    def enter(self, control: Handle, entry: Entry) -> object:
        """Has an object made."""


class Surveyor(Engine, Protocol):
    """An engine that also knows the ground."""

    def height(self, world: Handle, x: EeFloat, y: EeFloat) -> EeFloat:
        """Returns the height of the ground."""


class Setters(Protocol):
    """The three routines that fill a field, and the four that fill a dungeon."""

    def set_food(self, world: Handle) -> None: ...
    def set_magic_circle(self, world: Handle) -> None: ...
    def set_special_obj(self, world: Handle) -> None: ...
    def set_item_box(self, dungeon: Handle) -> None: ...
    def set_dungeon_circle(self, dungeon: Handle) -> None: ...
    def set_idol(self, dungeon: Handle) -> None: ...
    def enter_breakables(self, dungeon: Handle) -> None: ...


def entry_gimmick(scene: Scene, volume: int, setters: Setters) -> None:
    """Fills the area that the party enters. `volume` says which game of the series this is."""
    if scene.manager.flag == FIELD:
        _fill_field(scene.game, scene.manager, setters)
    elif scene.manager.flag == DUNGEON:
        _fill_dungeon(scene.game, scene.manager, volume, setters)


def _fill_field(game: Game, manager: Manager, setters: Setters) -> None:
    """Nothing sets a field's flag, so it is filled on every entry."""
    if manager.entry_flags[0] or (game.field and manager.event_area_flag):
        return
    setters.set_food(manager.world)
    setters.set_magic_circle(manager.world)
    setters.set_special_obj(manager.world)


def _fill_dungeon(game: Game, manager: Manager, volume: int, setters: Setters) -> None:
    dungeon = manager.dungeons[game.dungeon]
    if not manager.entry_flags[1 + game.dungeon]:
        setters.set_item_box(dungeon)
        if (volume, game.field) != DUNGEON_WITHOUT_PORTALS:
            setters.set_dungeon_circle(dungeon)
        setters.set_idol(dungeon)
        manager.entry_flags[1 + game.dungeon] = 1
    setters.enter_breakables(dungeon)


def _emit(scene: Scene, engine: Engine, gimmick: int, pos: Vec) -> None:
    engine.enter(scene.entry_control, Entry(pos, gimmick, scene.game.field, land=0))


def _key_objects(world: World) -> list[Scenery]:
    return [scenery for scenery in world.key_objects[: world.key_count] if scenery]


def _chips(world: World) -> list[Scenery]:
    """Returns the objects on the chips row by row, though the game keeps them by column."""
    columns = [column[:] for column in world.chips if column.count(None) < CHIPS_ACROSS]
    rows = zip(*columns, strict=True)
    return list(filter(None, chain.from_iterable(rows)))


def _search(engine: Engine, scenery: Scenery, pattern: str) -> Found:
    if scenery.anm:
        return engine.search_anm(scenery.anm, pattern)
    return engine.search_clump(scenery.clump, pattern)


def _place(node: Node, scenery: Scenery) -> Vec:
    return node.coord.place.plus(scenery.wp)._replace(w=ONE)


def set_food(scene: Scene, world: World, engine: Engine) -> None:
    """Puts a spring on the lake, and food on some nodes of each object that has one to three."""
    if world.water:
        lake = _key_objects(world)[world.water]
        _emit(scene, engine, SPRING, lake.wp._replace(z=ZERO))
    for scenery in _key_objects(world) + _chips(world):
        found = _search(engine, scenery, FOOD_NODES)
        if not 1 <= found.count <= MOST_FOOD_NODES:
            continue
        used: list[int] = []
        wanted = engine.fieldrand(found.count) + 1
        while len(used) < wanted:
            node = rem(cc_rand(engine.genrand), found.count)
            # The game has no sign test. A negative remainder indexes below its array of used nodes, where
            # it finds something that is not 0, and so it draws again.
            if node < 0 or node in used:
                continue
            used.append(node)
            _emit(scene, engine, FOODS[scene.manager.field_type], _place(found.table[node], scenery))


def set_special_obj(scene: Scene, world: World, engine: Engine) -> None:
    """Puts swirls at the dungeon's entrance and symbols on some objects, and lists the braziers."""
    if scene.manager.event_area not in AREAS_WITHOUT_ENTRANCE:
        for pos in scene.manager.in_points:
            _emit(scene, engine, SWIRL, pos)
    animated_chips = [chip for chip in _chips(world) if chip.anm]
    for scenery in _key_objects(world) + animated_chips:
        found = _search(engine, scenery, SYMBOL_NODES)
        if found.count and engine.fieldrand(100) >= LEAST_SYMBOL_ROLL:
            node = found.table[engine.fieldrand(found.count)]
            _emit(scene, engine, SYMBOL, _place(node, scenery))
    if scene.manager.field_type == BRAZIER_FIELD_TYPE:
        for chip in animated_chips:
            _list_braziers(world, chip, engine)


def _list_braziers(world: World, chip: Scenery, engine: Engine) -> None:
    """A brazier is no entry. The field keeps its place, and makes smoke rise from there when it is drawn."""
    for name in BRAZIER_NODES:
        found = engine.search_anm(chip.anm, name)
        if found.count:
            world.braziers[world.brazier_count] = _place(found.table[0], chip)
            world.brazier_count += 1


def set_magic_circle(scene: Scene, world: World, engine: Surveyor) -> None:
    """Puts a portal or an enemy in each of the field's 16 blocks. A story area gets only portals."""
    circle_ofs = scene.manager.words.circle_ofs
    if circle_ofs == NO_CIRCLES:
        return
    portals: set[int] = set()
    while len(portals) < PORTAL_COUNTS.get(circle_ofs, MOST_PORTALS):
        portals.add(engine.fieldrand(BLOCKS))

    story_area = scene.game.field
    sites: list[Vec] = []
    for block in range(BLOCKS):
        pos = _find_site(scene, world, engine, block, sites)
        sites.append(pos)
        if scene.manager.event_area == AREA_WITHOUT_ENEMIES:
            continue
        if story_area or block in portals:
            entry = Entry(pos, PORTAL, story_area, x=int(pos.x / CELL), y=int(pos.y / CELL))
        else:
            entry = Entry(pos, RANDOM_ENEMY, story_area, type=ENEMY)
        engine.enter(scene.entry_control, entry)


def _find_site(scene: Scene, world: World, engine: Surveyor, block: int, earlier: Sequence[Vec]) -> Vec:
    """Returns the centre of a free chip in the block. As in the game, there is no limit on the tries."""
    row, column = divmod(block, BLOCKS_ACROSS)
    while True:
        chip_x = BLOCK * column + engine.fieldrand(BLOCK)
        chip_y = BLOCK * row + engine.fieldrand(BLOCK)
        if world.terrain.check[chip_x][chip_y]:
            continue
        x = EeFloat(CHIP * chip_x + CELL)
        y = EeFloat(CHIP * chip_y + CELL)
        pos = point(x, y, engine.height(world, x, y))
        if ground_distance(scene.manager.start, pos) > CLEAR_OF_START:
            return pos
        # A close neighbour rescues a site near the start, and never rejects one.
        if any(ground_distance(site, pos) < NEIGHBOURHOOD for site in earlier):
            return pos


class ParticleGenerator(Protocol):
    """A source of particles, with a switch that its owner keeps."""

    switch: Handle
    colour: int
    pos: Vec


class Particles(Protocol):
    """The engine's particle system."""

    def new_generator(self, row: int) -> ParticleGenerator:
        """Makes a generator from a row of the game's table. Its colour is OWN_COLOUR."""

    def start(self, generator: Handle) -> None:
        """Sets a generator going."""


def eff_dungeon_entrance(particles: Particles, pos: Vec, switch: Handle, kind: int) -> None:
    """Starts the swirl of particles at a dungeon's entrance."""
    generator = particles.new_generator(SWIRL_GENERATOR)
    generator.pos = pos
    generator.switch = switch
    if SWIRL_COLOURS[kind] != OWN_COLOUR:
        generator.colour = SWIRL_COLOURS[kind]
    particles.start(generator)
