"""Golden Sun's field loop: Field_CountRequests and Field_RunScene."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import div, s16

PRIORITY = (
    "exit",
    "event",
    "battle",
    "action",
    "input",
    "examine",
    "menu",
    "descriptor",
    "tile",
    "command",
    "item",
    "start",
)
WORLD_MAP, INDOORS = 3, 2
WORK_SLOT, WORK_SIZE = 27, 0xCCC
BATTLE_SCENE, TO_NEXT_SCENE = 510, 999
FALLEN, SHOW_MAP, SHOW_VISIBILITY, MENU_EVENT = -1, -888, -889, 250
B, SELECT, L = 0x2, 0x4, 0x200
FULL_GAUGE = 0x4000
CELL_BUFFER = 0x02010000

# Flags.
HERO_VARIANT, ENTERED, HANDLING, IN_MENU, MENUS_ARE_EVENTS, KEEP_POSITIONS = 32, 259, 260, 262, 263, 265
SHOW_PLACE, NO_RETREAT, NO_STEPS, NO_PAUSE = 303, 324, 355, 382


@dataclass
class Requests:
    """Each holds one value, and 0 for none."""

    exit: int
    event: int
    battle: int
    action: int
    input: int
    examine: int
    menu: int
    descriptor: int
    tile: int
    command: int
    item: int
    start: int


@dataclass
class Actor:
    facing: int
    x: int
    y: int
    z: int
    layer: int


@dataclass
class Unit:
    hp: int
    max_hp: int
    hp_gauge: int
    pp: int
    max_pp: int
    pp_gauge: int


@dataclass
class GameState:
    scene: int
    entrance: int
    saved_scene: int
    saved_entrance: int
    default_scene: int
    default_entrance: int
    next_scene: int
    next_entrance: int
    defeat_scene: int
    defeat_entrance: int
    map: int
    x: int
    y: int
    z: int
    heading: int
    layer: int
    movement_mode: int
    leader: int
    return_cue: int
    perspective: int
    hazard_limit: int
    hazard_mode: int
    hazard_damage: int
    pending_djinn: int
    encounter_steps: int
    pending_item: int
    variant: int
    paused_actor: int
    cloaked: int


@dataclass
class FieldWork:
    events: object
    actors: Sequence[Actor]
    requests: Requests
    fallen_count: int
    survivor_count: int
    fallen: Sequence[int]
    item_argument: int
    mode: int
    bias: int
    walking_scale: int
    walking_distance: int
    cells: int
    fade_kind: int
    fade_frames: int
    faded_in: int
    busy: int
    menu_closed: int
    notice: int


@dataclass
class Display:
    hidden: int


@dataclass
class Field:
    flags: set[int]
    game: GameState
    units: Sequence[Unit]
    debug: int
    keys: int
    tile_blocks: Sequence[int]
    display: Display
    backdrop_colour: int


class Engine(Protocol):
    """The rest of the game. Each routine blocks until its script has ended."""

    def alloc(self, slot: int, size: int) -> FieldWork: ...
    def clear(self, struct: object) -> None: ...
    def __getattr__(self, routine: str) -> Callable[..., int]: ...


def count_requests(requests: Requests) -> int:
    """A sum, not a count, with `descriptor` in it twice. Pending requests can add up to 0, and then wait."""
    return sum(int(getattr(requests, kind)) for kind in PRIORITY) + requests.descriptor


def run_scene(field: Field, engine: Engine) -> int:
    """Runs one scene, and returns its exit code."""
    return _FieldLoop(field, engine).run()


def _gauge(current: int, most: int) -> int:
    share = div(current << 14, most) if most else -1 if current >= 0 else 1  # the game's division does not trap
    return max(0, min(share, FULL_GAUGE)) or int(current != 0)


class _FieldLoop:
    """Each kind of request in PRIORITY but `exit` has a method `on_KIND`, which `play` finds by name."""

    def __init__(self, field: Field, engine: Engine) -> None:
        self.field, self.flags, self.game, self.engine = field, field.flags, field.game, engine
        self.work = engine.alloc(WORK_SLOT, WORK_SIZE)
        engine.clear(self.work)
        self.requests = self.work.requests

    @property
    def leader(self) -> Actor:
        return self.work.actors[self.game.leader]

    def run(self) -> int:
        self.set_up()
        code, self.requests.exit = self.requests.exit, 0
        if not code:
            self.arrive()
            code = self.play()
        if self.work.faded_in:
            self.engine.fade_out(self.work.fade_kind, self.work.fade_frames)
            self.work.faded_in = 0
            self.engine.wait(self.work.fade_frames)
        self.engine.release(WORK_SLOT)
        return code

    def set_up(self) -> None:
        game, work, engine = self.game, self.work, self.engine
        self.flags.discard(ENTERED)
        game.default_scene, game.default_entrance = game.scene, game.entrance
        game.next_scene = game.next_entrance = game.defeat_scene = game.defeat_entrance = -1
        engine.reset_tasks()
        engine.djinn_event(0)
        if game.map == 1:
            engine.load_world_map()
            game.perspective = 1
        else:
            engine.load_map(game.map)
        engine.select_zones(game.map != 1)
        work.mode = WORLD_MAP if game.map == 1 else INDOORS
        engine.init_objects(work.mode)
        engine.init_ui()
        engine.clear(self.requests)
        work.events = engine.scene_events()
        engine.apply_entrance()
        engine.place_actors(engine.scene_placements())
        if KEEP_POSITIONS in self.flags:
            engine.restore()
        if game.pending_djinn:
            engine.place_djinn()
        if work.mode == WORLD_MAP:
            engine.world_block()
            engine.world_graphics(game.x, game.z)
        else:
            engine.center_camera()
        engine.place_markers()
        engine.init_fade()
        engine.set_fade(0x10000, 0)
        work.fade_kind, work.fade_frames, work.cells = 256, 16, CELL_BUFFER
        work.faded_in = work.walking_distance = 0
        work.walking_scale = 0 if game.variant == 2 else 0x199
        if game.variant == 2:
            self.flags.add(NO_RETREAT)
        if KEEP_POSITIONS not in self.flags:
            engine.set_return_point()
            game.hazard_limit, game.hazard_mode, game.hazard_damage = 16, 0, 1
            game.paused_actor, game.cloaked = -1, 0
        engine.resume_cloak()
        work.notice = -1
        engine.scene_init()

    def arrive(self) -> None:
        game, work, engine = self.game, self.work, self.engine
        self.flags.discard(KEEP_POSITIONS)
        if count_requests(self.requests):
            return
        if not work.faded_in:
            engine.fade_in(work.fade_kind, work.fade_frames)
            work.faded_in, self.field.backdrop_colour = 1, 0
            if not engine.arrival_effect():
                engine.wait(div(work.fade_frames + 1, 2))
        if SHOW_PLACE in self.flags:
            self.flags.discard(SHOW_PLACE)
            engine.show_place(game.scene)
        if game.pending_djinn:
            engine.djinn_event(game.pending_djinn)
            game.pending_djinn = 0
        if game.pending_item:
            engine.begin_event()
            if not engine.item_limit(game.pending_item):
                engine.give_item(game.pending_item, 0)
            engine.end_event()
            game.pending_item = 0

    def play(self) -> int:
        game, engine, requests = self.game, self.engine, self.requests
        while True:
            self.flags.add(HANDLING)
            leader = self.leader
            engine.idle(leader)
            game.x, game.y, game.z, game.heading, game.layer = leader.x, 0, leader.z, leader.facing, leader.layer
            while count_requests(requests):
                kind = next(kind for kind in PRIORITY if getattr(requests, kind))
                value: int = getattr(requests, kind)
                if kind == "event" and value == FALLEN and self.mourn():
                    return TO_NEXT_SCENE  # with the event and `busy` still set
                if kind != "exit":
                    getattr(self, f"on_{kind}")(value)
                setattr(requests, kind, 0)  # only now, so a handler that raises its own kind loses it
                if kind == "exit":
                    return value
            self.flags.discard(HANDLING)
            self.walk()

    def walk(self) -> None:
        engine, leader = self.engine, self.leader
        usual = engine.control_world if self.work.mode == WORLD_MAP else engine.control_walk
        {1: engine.control_mode1, 2: engine.control_mode2}.get(self.game.movement_mode, usual)(leader)
        while True:
            engine.wait(1)
            if not (self.field.debug and NO_STEPS in self.flags):
                engine.process_step(leader.layer, leader.x, leader.y, leader.z)
            if count_requests(self.requests):
                return

    def mourn(self) -> bool:
        """Tells of each who has fallen. True if nobody is left."""
        game, work, engine = self.game, self.work, self.engine
        work.busy = 1
        engine.stop_leader()
        engine.begin_event()
        for unit_id in work.fallen[: work.fallen_count]:
            engine.animate(self.leader, 22)
            engine.push_text(unit_id, 1)
            engine.message(0x91A, 1)
        if work.survivor_count:
            return False
        engine.animate(self.leader, 19 if game.leader else 21 if HERO_VARIANT in self.flags else 37)
        engine.sound(59)
        engine.message(0x91B, 1)
        unit = self.field.units[game.leader]
        unit.hp = 1
        unit.hp_gauge, unit.pp_gauge = _gauge(unit.hp, unit.max_hp), _gauge(unit.pp, unit.max_pp)
        game.scene, game.entrance = game.saved_scene, game.saved_entrance
        engine.end_event()
        return True

    def on_event(self, event: int) -> None:
        self.work.busy = 1
        if event == FALLEN:
            self.engine.end_event()
        elif event == SHOW_MAP:
            self.engine.stop_leader()
            self.engine.show_world_map(WORK_SLOT)
        elif event == SHOW_VISIBILITY:
            self.engine.stop_leader()
            self.engine.visibility()
        else:
            self.engine.run_event(event)
        self.work.busy = 0

    def on_battle(self, group: int) -> None:
        """The battle is a scene of its own, which the next pass leaves for."""
        self.engine.stop_leader()
        self.engine.snapshot()
        self.game.return_cue, self.game.scene, self.game.entrance = -1, BATTLE_SCENE, group
        self.requests.exit = TO_NEXT_SCENE
        self.engine.battle_transition(group)
        self.work.bias = self.game.encounter_steps = 0

    def on_action(self, cell: int) -> None:
        self.work.busy = 1
        self.engine.run_touch(cell)
        self.work.busy = 0

    def on_input(self, cell: int) -> None:
        self.engine.run_push(cell)

    def on_examine(self, _: int) -> None:
        engine, requests = self.engine, self.requests
        engine.close_notice()
        target = engine.find_talk_target(self.game.leader)
        if target != -1 and engine.find_talk_event(target):
            requests.descriptor, requests.menu = s16(target | 0x1000), 0
        elif cell := engine.tile_ahead():
            requests.tile, requests.menu = s16(cell), 0
        else:
            requests.menu = 1

    def on_menu(self, _: int) -> None:
        engine = self.engine
        engine.close_notice()
        engine.stop_leader()
        engine.sound(111)
        engine.begin_event()
        self.flags.add(IN_MENU)
        if self.field.debug and self.field.keys & B and self.field.keys & SELECT:
            engine.debug_menu_a()
        elif MENUS_ARE_EVENTS in self.flags:
            self.requests.event = MENU_EVENT
        else:
            self.work.menu_closed = 0
            engine.main_menu()
            self.work.menu_closed = 1
        engine.end_event()
        self.flags.discard(IN_MENU)
        engine.refresh_lure()

    def as_event(self, routine: Callable[..., int], *arguments: int) -> None:
        self.engine.begin_event()
        routine(*arguments)
        self.engine.end_event()

    def on_descriptor(self, descriptor: int) -> None:
        self.as_event(self.engine.talk, descriptor & 0xFFF)

    def on_tile(self, cell: int) -> None:
        self.as_event(self.engine.search, cell)

    def on_command(self, command: int) -> None:
        self.engine.close_notice()
        self.as_event(self.engine.use_psynergy, command)

    def on_item(self, item: int) -> None:
        self.as_event(self.engine.use_item, item, self.work.item_argument)

    def on_start(self, _: int) -> None:
        field, engine = self.field, self.engine
        engine.sound(111)
        engine.stop_leader()
        engine.begin_event()
        self.flags.add(IN_MENU)
        if field.debug and field.keys & B:
            engine.debug_menu_b()
        elif field.debug and field.keys & L:
            engine.palette_editor()
        elif MENUS_ARE_EVENTS in self.flags:
            self.requests.event = MENU_EVENT
        else:
            self.pause()
        engine.end_event()
        self.flags.discard(IN_MENU)

    def pause(self) -> None:
        field, engine = self.field, self.engine
        engine.reset_effects()
        engine.close_notice()
        self.game.return_cue = s16(engine.current_music())
        if NO_PAUSE in self.flags:
            engine.message(0xC2F, 1)
            return
        if field.tile_blocks[:].count(0xFF) < 136:  # too few are free, so the sprites make room
            field.display.hidden = 1
            engine.wait(1)
        engine.pause_menu(0)
        field.display.hidden = 0
