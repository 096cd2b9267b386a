"""Golden Sun's field loop: Field_CountRequests and Field_RunScene."""

from collections.abc import Callable, Sequence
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
"""The requests that can interrupt walking, the most urgent first."""

# The modes of a scene.
INDOORS = 2
WORLD_MAP = 3

WORK_SLOT = 27
WORK_SIZE = 0xCCC
CELL_BUFFER = 0x02010000
BATTLE_SCENE = 510
TO_NEXT_SCENE = 999
FULL_GAUGE = 0x4000
FREE_BLOCK = 0xFF
BLOCKS_FOR_THE_PAUSE_MENU = 136

# Events.
FALLEN = -1
SHOW_MAP = -888
SHOW_VISIBILITY = -889
MENU_EVENT = 250

# Keys.
B = 0x2
SELECT = 0x4
L = 0x200

# Flags.
HERO_VARIANT = 32
ENTERED = 259
HANDLING = 260
IN_MENU = 262
MENUS_ARE_EVENTS = 263
KEEP_POSITIONS = 265
SHOW_PLACE = 303
NO_RETREAT = 324
NO_STEPS = 355
NO_PAUSE = 382

# Sounds and messages.
DEFEAT_SOUND = 59
MENU_SOUND = 111
MEMBER_HAS_FALLEN = 0x91A
PARTY_HAS_FALLEN = 0x91B
CANNOT_PAUSE = 0xC2F


class Requests(Protocol):
    """Each request holds one value, and 0 for none."""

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

    def clear(self) -> None:
        """Set every field to 0."""


class Actor(Protocol):
    """A character in a scene."""

    facing: int
    x: int
    y: int
    z: int
    layer: int


class Unit(Protocol):
    """A character in the party."""

    hp: int
    max_hp: int
    hp_gauge: int
    pp: int
    max_pp: int
    pp_gauge: int


class GameState(Protocol):
    """The part of the game's state that lasts from scene to scene."""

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


class FieldWork(Protocol):
    """The state of the current scene."""

    events: int
    fallen_count: int
    survivor_count: int
    fallen: list[int]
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

    @property
    def actors(self) -> Sequence[Actor | None]: ...
    @property
    def requests(self) -> Requests: ...

    def clear(self) -> None:
        """Set every field to 0."""


class Display(Protocol):
    """The state of the display."""

    hidden: int


class Field(Protocol):
    """All that the loop depends on, apart from the work area that it allocates."""

    flags: set[int]
    debug: int
    keys: int
    tile_blocks: list[int]
    backdrop_colour: int

    @property
    def game(self) -> GameState: ...
    @property
    def units(self) -> Sequence[Unit]: ...
    @property
    def display(self) -> Display: ...


class Engine(Protocol):
    """The rest of the game. Each routine returns only when its script has ended.

    The ROM has no symbols, so each name gives only an apparent purpose.
    """

    # Setting a scene up, in the order in which the steps come.
    def alloc(self, slot: int, size: int) -> FieldWork: ...
    def reset_tasks(self) -> None: ...
    def djinn_event(self, djinni: int) -> None: ...
    def load_world_map(self) -> None: ...
    def load_map(self, map: int) -> None: ...
    def select_zones(self, use_rules: int) -> None: ...
    def init_objects(self, mode: int) -> None: ...
    def init_ui(self) -> None: ...
    def scene_events(self) -> int: ...
    def apply_entrance(self) -> None: ...
    def scene_placements(self) -> int: ...
    def place_actors(self, placements: int) -> None: ...
    def restore(self) -> None: ...
    def place_djinn(self) -> None: ...
    def world_block(self) -> None: ...
    def world_graphics(self, x: int, z: int) -> None: ...
    def center_camera(self) -> None: ...
    def place_markers(self) -> None: ...
    def init_fade(self) -> None: ...
    def set_fade(self, level: int, frames: int) -> None: ...
    def set_return_point(self) -> None: ...
    def resume_cloak(self) -> None: ...
    def scene_init(self) -> None: ...

    # Arriving and leaving.
    def fade_in(self, kind: int, frames: int) -> None: ...
    def arrival_effect(self) -> int: ...
    def show_place(self, scene: int) -> None: ...
    def item_limit(self, item: int) -> int: ...
    def give_item(self, item: int, option: int) -> None: ...
    def fade_out(self, kind: int, frames: int) -> None: ...
    def release(self, slot: int) -> None: ...

    # Walking. Each `control` routine hands the leader to the player.
    def idle(self, actor: Actor) -> None: ...
    def control_walk(self, actor: Actor) -> None: ...
    def control_world(self, actor: Actor) -> None: ...
    def control_mode1(self, actor: Actor) -> None: ...
    def control_mode2(self, actor: Actor) -> None: ...
    def wait(self, frames: int) -> None: ...
    def process_step(self, layer: int, x: int, y: int, z: int) -> None: ...

    # Showing something. `push_text` gives the next message a value.
    def stop_leader(self) -> None: ...
    def begin_event(self) -> None: ...
    def end_event(self) -> None: ...
    def animate(self, actor: Actor, animation: int) -> None: ...
    def sound(self, number: int) -> None: ...
    def push_text(self, value: int, kind: int) -> None: ...
    def message(self, text: int, style: int) -> None: ...
    def close_notice(self) -> None: ...

    # Handling requests.
    def run_event(self, value: int) -> None: ...
    def show_world_map(self, slot: int) -> None: ...
    def visibility(self) -> None: ...
    def snapshot(self) -> None: ...
    def battle_transition(self, group: int) -> None: ...
    def run_touch(self, value: int) -> None: ...
    def run_push(self, value: int) -> None: ...
    def find_talk_target(self, actor: int) -> int: ...
    def find_talk_event(self, actor: int) -> int: ...
    def tile_ahead(self) -> int: ...
    def talk(self, value: int) -> None: ...
    def search(self, value: int) -> None: ...
    def use_psynergy(self, value: int) -> None: ...
    def use_item(self, item: int, argument: int) -> None: ...

    # Menus.
    def main_menu(self) -> None: ...
    def refresh_lure(self) -> None: ...
    def reset_effects(self) -> None: ...
    def current_music(self) -> int: ...
    def pause_menu(self, page: int) -> None: ...
    def debug_menu_a(self) -> None: ...
    def debug_menu_b(self) -> None: ...
    def palette_editor(self) -> None: ...


def count_requests(requests: Requests) -> int:
    """Add the requests up, with `descriptor` twice. This is Field_CountRequests.

    It is a sum and not a count, so pending requests can cancel each other. They then wait for another.
    """
    return sum(int(getattr(requests, kind)) for kind in PRIORITY) + requests.descriptor


def run_scene(field: Field, engine: Engine) -> int:
    """Run one scene, and return its exit code. This is Field_RunScene."""
    return _FieldLoop(field, engine).run()


def _gauge(current: int, most: int) -> int:
    """Return how full a gauge is drawn. It is empty only if nothing at all is left."""
    if most != 0:
        share = div(current * FULL_GAUGE, most)
    elif current >= 0:  # the game's division does not trap
        share = -1
    else:
        share = 1
    if share > 0:
        return min(share, FULL_GAUGE)
    return 1 if current != 0 else 0


class _FieldLoop:
    """One run of a scene. Each kind of request has a method `on_KIND`, except `exit`."""

    def __init__(self, field: Field, engine: Engine) -> None:
        self.field = field
        self.flags = field.flags
        self.game = field.game
        self.engine = engine
        self.work = engine.alloc(WORK_SLOT, WORK_SIZE)
        self.work.clear()
        self.requests = self.work.requests
        self.handlers: dict[str, Callable[[int], None]] = {
            "event": self.on_event,
            "battle": self.on_battle,
            "action": self.on_action,
            "input": self.on_input,
            "examine": self.on_examine,
            "menu": self.on_menu,
            "descriptor": self.on_descriptor,
            "tile": self.on_tile,
            "command": self.on_command,
            "item": self.on_item,
            "start": self.on_start,
        }

    @property
    def leader(self) -> Actor:
        actor = self.work.actors[self.game.leader]
        assert actor is not None, "without a leader, the game reads address 0"
        return actor

    def run(self) -> int:
        self.load()
        self.set_up()
        code = self.requests.exit  # the scene's own set-up may leave at once
        self.requests.exit = 0
        if not code:
            self.arrive()
            code = self.play()
        if self.work.faded_in:
            self.engine.fade_out(self.work.fade_kind, self.work.fade_frames)
            self.work.faded_in = 0
            self.engine.wait(self.work.fade_frames)
        self.engine.release(WORK_SLOT)
        return code

    def load(self) -> None:
        """Load the map, and put the actors on it."""
        game, work, engine = self.game, self.work, self.engine
        self.flags.discard(ENTERED)
        game.default_scene, game.default_entrance = game.scene, game.entrance
        game.next_scene = game.next_entrance = game.defeat_scene = game.defeat_entrance = -1
        engine.reset_tasks()
        engine.djinn_event(0)
        if game.map == 1:
            engine.load_world_map()
            game.perspective = 1
            engine.select_zones(0)
            work.mode = WORLD_MAP
        else:
            engine.load_map(game.map)
            engine.select_zones(1)
            work.mode = INDOORS
        engine.init_objects(work.mode)
        engine.init_ui()
        self.requests.clear()
        work.events = engine.scene_events()
        engine.apply_entrance()
        engine.place_actors(engine.scene_placements())
        if KEEP_POSITIONS in self.flags:
            engine.restore()
        if game.pending_djinn:
            engine.place_djinn()

    def set_up(self) -> None:
        """Prepare the picture and the scene's settings, and run the scene's own set-up."""
        game, work, engine = self.game, self.work, self.engine
        if work.mode == WORLD_MAP:
            engine.world_block()
            engine.world_graphics(game.x, game.z)
        else:
            engine.center_camera()
        engine.place_markers()
        engine.init_fade()
        engine.set_fade(0x10000, 0)
        work.fade_kind = 256
        work.fade_frames = 16
        work.cells = CELL_BUFFER
        work.faded_in = work.walking_distance = 0
        work.walking_scale = 0x199
        if game.variant == 2:
            work.walking_scale = 0
            self.flags.add(NO_RETREAT)
        if KEEP_POSITIONS not in self.flags:
            engine.set_return_point()
            game.hazard_limit = 16
            game.hazard_mode = 0
            game.hazard_damage = 1
            game.paused_actor = -1
            game.cloaked = 0
        engine.resume_cloak()
        work.notice = -1
        engine.scene_init()

    def arrive(self) -> None:
        """Fade in and show what is pending, unless a request is already waiting."""
        game, work, engine = self.game, self.work, self.engine
        self.flags.discard(KEEP_POSITIONS)
        if count_requests(self.requests):
            return
        if not work.faded_in:
            engine.fade_in(work.fade_kind, work.fade_frames)
            work.faded_in = 1
            self.field.backdrop_colour = 0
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
        """Handle requests and walk by turns, until the scene is left. Return the exit code."""
        while True:
            self.flags.add(HANDLING)
            self.engine.idle(self.leader)
            self.note_position()
            while count_requests(self.requests):
                code = self.handle_most_urgent()
                if code:
                    return code
            self.flags.discard(HANDLING)
            self.walk()

    def note_position(self) -> None:
        game, leader = self.game, self.leader
        game.x, game.y, game.z = leader.x, 0, leader.z
        game.heading = leader.facing
        game.layer = leader.layer

    def handle_most_urgent(self) -> int:
        """Handle one request. Return an exit code, or 0 to stay in the scene."""
        kind = next(kind for kind in PRIORITY if getattr(self.requests, kind))
        value: int = getattr(self.requests, kind)
        if kind == "exit":
            self.requests.exit = 0
            return value
        if kind == "event" and value == FALLEN:
            self.tell_of_the_fallen()
            if not self.work.survivor_count:
                self.defeat()
                return TO_NEXT_SCENE  # with the event and `busy` still set
        self.handlers[kind](value)
        setattr(self.requests, kind, 0)  # only now, so a handler that raises its own kind loses it
        return 0

    def walk(self) -> None:
        """Let the player walk, one frame at a time, until there are requests."""
        engine, leader = self.engine, self.leader
        if self.game.movement_mode == 2:
            engine.control_mode2(leader)
        elif self.game.movement_mode == 1:
            engine.control_mode1(leader)
        elif self.work.mode == WORLD_MAP:
            engine.control_world(leader)
        else:
            engine.control_walk(leader)
        while True:
            engine.wait(1)
            if not (self.field.debug and NO_STEPS in self.flags):
                engine.process_step(leader.layer, leader.x, leader.y, leader.z)
            if count_requests(self.requests):
                return

    def tell_of_the_fallen(self) -> None:
        """Begin an event, which `defeat` or `on_event` ends."""
        work, engine = self.work, self.engine
        work.busy = 1
        engine.stop_leader()
        engine.begin_event()
        for unit_id in work.fallen[: work.fallen_count]:
            engine.animate(self.leader, 22)
            engine.push_text(unit_id, 1)
            engine.message(MEMBER_HAS_FALLEN, 1)

    def defeat(self) -> None:
        """Show the leader's fall, and send the party back to the last safe place."""
        game, engine = self.game, self.engine
        if game.leader != 0:
            engine.animate(self.leader, 19)
        elif HERO_VARIANT in self.flags:
            engine.animate(self.leader, 21)
        else:
            engine.animate(self.leader, 37)
        engine.sound(DEFEAT_SOUND)
        engine.message(PARTY_HAS_FALLEN, 1)
        unit = self.field.units[game.leader]
        unit.hp = 1
        unit.hp_gauge = _gauge(unit.hp, unit.max_hp)
        unit.pp_gauge = _gauge(unit.pp, unit.max_pp)
        game.scene, game.entrance = game.saved_scene, game.saved_entrance
        engine.end_event()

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
        self.game.return_cue = -1
        self.game.scene, self.game.entrance = BATTLE_SCENE, group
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
        """The A button talks, or searches the cell ahead, or else opens the menu."""
        engine, requests = self.engine, self.requests
        engine.close_notice()
        target = engine.find_talk_target(self.game.leader)
        if target != -1 and engine.find_talk_event(target):
            requests.descriptor = s16(target | 0x1000)
            requests.menu = 0
        elif cell := engine.tile_ahead():
            requests.tile = s16(cell)
            requests.menu = 0
        else:
            requests.menu = 1

    def on_menu(self, _: int) -> None:
        engine = self.engine
        engine.close_notice()
        engine.stop_leader()
        engine.sound(MENU_SOUND)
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

    def as_event(self, routine: Callable[..., None], *arguments: int) -> None:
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
        engine.sound(MENU_SOUND)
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
            engine.message(CANNOT_PAUSE, 1)
            return
        if field.tile_blocks[:].count(FREE_BLOCK) < BLOCKS_FOR_THE_PAUSE_MENU:  # the sprites have to make room
            field.display.hidden = 1
            engine.wait(1)
        engine.pause_menu(0)
        field.display.hidden = 0
