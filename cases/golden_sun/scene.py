"""Field_RunScene, the loop that runs a scene.

The routine clears its work area on entry and never returns by itself. So the world holds a script, and the hooks
raise the requests of one step of it after another.
"""

from harness import (
    NOISE,
    ZERO,
    Calls,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    case,
    chance,
    given,
    ints,
    lists,
    one_of,
    ptr,
    ref,
    s16,
    s32,
    skipped,
    u8,
    u16,
    u32,
    up_to,
)
from port import scene

from .callees import MessageCalls
from .game import DIVISION, GAME, ONLY_THE_PARTY
from .ranges import ANY_S16, ANY_S32, MEMBER, game_flags, mostly
from .requests import Requests, raise_some

# The game calls these through pointers, so a world can put them anywhere.
SCENE_INIT = 0x02008101
SCENE_PLACEMENTS = 0x02008111
SCENE_EVENTS = 0x02008121

LAST_EXIT = 30000
"""The loop never ends by itself, so this is raised once the script has run out."""


class Actor(Struct, size=0x70):
    """The leader, who walks through the scene."""

    facing = at(0x06, u16)
    x = at(0x08, s32)
    y = at(0x0C, s32)
    z = at(0x10, s32)
    layer = at(0x22, u8)


POINTS = one_of(ints(0, 999), ints(-1, 1), ints(0x3FFF, 0x4001), ANY_S16)


class Unit(Struct, size=332):
    """A character in the party."""

    hp_gauge = at(0x14, s16)
    pp_gauge = at(0x16, s16)
    max_hp = at(0x34, s16, POINTS)
    max_pp = at(0x36, s16, POINTS)
    hp = at(0x38, s16, POINTS)
    pp = at(0x3A, s16, POINTS)


class GameState(Struct, size=0x250):
    """The part of the game's state that lasts from scene to scene."""

    scene = at(0x1C0, s16)
    entrance = at(0x1C2, s16)
    saved_scene = at(0x1C4, s16)
    saved_entrance = at(0x1C6, s16)
    default_scene = at(0x1C8, s16)
    default_entrance = at(0x1CA, s16)
    next_scene = at(0x1CE, s16)
    next_entrance = at(0x1D0, s16)
    defeat_scene = at(0x1D2, s16)
    defeat_entrance = at(0x1D4, s16)
    map = at(0x1DA, s16, one_of(ints(0, 2), 1, ANY_S16))
    x = at(0x1DC, s32)
    y = at(0x1E0, s32)
    z = at(0x1E4, s32)
    heading = at(0x1E8, u32)
    layer = at(0x1EC, u16)
    movement_mode = at(0x1F2, u8, ints(0, 3))
    leader = at(0x1F4, s32, one_of(0, MEMBER))
    return_cue = at(0x21E, s16)
    perspective = at(0x224, u8)
    hazard_limit = at(0x22C, s16)
    hazard_mode = at(0x22E, s16)
    hazard_damage = at(0x230, s16)
    pending_djinn = at(0x234, s16, mostly(0, ANY_S16, 3))
    encounter_steps = at(0x238, s32)
    pending_item = at(0x23C, u16, mostly(0, ints(0, 0xFFFF), 3))
    variant = at(0x23E, s16, ints(0, 3))
    paused_actor = at(0x24A, s16)
    cloaked = at(0x24C, s16)


class FieldWork(Struct, size=scene.WORK_SIZE, rest=ZERO):
    """The state of the current scene. The routine clears it whole."""

    first_word = at(0x000, u32)
    events = at(0x010, u32)
    actors = at(0x014, array(ptr(Actor), 8), ZERO)
    requests = at(0x16C, Requests, ZERO)
    fallen_count = at(0x184, s16)
    survivor_count = at(0x186, s16)
    fallen = at(0x188, s16[4], ZERO)
    item_argument = at(0x19A, s16)
    mode = at(0x19E, s16)
    bias = at(0x1A8, s32)
    walking_scale = at(0x1B0, s32)
    walking_distance = at(0x1B4, s32)
    cells = at(0x1BC, u32)
    fade_kind = at(0x1C0, s32)
    faded_in = at(0x1C6, u16)
    fade_frames = at(0x1C8, s32)
    busy = at(0xCB6, s16)
    menu_closed = at(0xCC0, u16)
    notice = at(0xCC8, s16)
    last_halfword = at(0xCCA, u16)


class Display(Struct, size=6):
    """The state of the display."""

    hidden = at(4, u16)


class Overlay(Struct, size=0x28):
    """The start of the scene's own code, which has pointers to its routines."""

    scene_init = at(0x04, u32, SCENE_INIT)
    scene_placements = at(0x1C, u32, SCENE_PLACEMENTS)
    scene_events = at(0x24, u32, SCENE_EVENTS)


class Step(Struct):
    """What one scripted callee writes to the field work. A request or a fade of 0 is not written."""

    requests = given(Requests, ZERO)
    item_argument = given(s16)
    sets_counts = given(u8, chance(0.5))
    fallen_count = given(s16, ints(0, 4))
    survivor_count = given(s16, ints(0, 2))
    faded_in = given(u16, chance(0.1))
    fade_frames = given(s32, mostly(0, ints(-9, 99)))

    def aim(self, pick: Pick) -> None:
        """Raise a few requests, and sometimes an event that the loop handles itself."""
        raise_some(self.requests, 3, pick)
        if pick.chance(0.2):
            self.requests.event = pick.choice((scene.FALLEN, scene.SHOW_MAP, scene.SHOW_VISIBILITY), (3, 1, 1))


class Answers(Struct):
    """What the skipped callees return."""

    scene_events = given(s32, ints(0, 0x0203FFFF))
    scene_placements = given(s32)
    arrival_effect = given(s32, ints(0, 1))
    item_limit = given(s32, ints(0, 1))
    find_talk_target = given(s32, one_of(-1, ints(0, 65)))
    find_talk_event = given(s32, one_of(0, ANY_S32))
    tile_ahead = given(s32, one_of(0, ints(0, 255)))
    current_music = given(s32)


class Playing(World):
    """A scene is played from its start to its exit."""

    script = given(up_to(8, Step), lists(least=1))
    steps_taken = given(u8, 0)
    answers = given(Answers)
    early_requests = given(Requests, NOISE)
    """Raised before the set-up clears them."""
    actor = given(ptr(Actor))
    fallen = given(s16[4], MEMBER)
    bias = given(s32)
    still_frames = given(u8, ints(0, 4))
    """How many waits the debug flag that stops all steps lasts for."""
    flags = game_flags(dict.fromkeys((32, 259, 260, 262, 263, 265, 303, 324, 355, 382), 0.3))
    game = at(0x02000240, GameState)
    units = at(0x02000500, array(Unit, 8), ZERO)
    overlay = at(0x02008000, Overlay)
    tile_blocks = at(0x03001810, u8[512], ZERO)
    keys = at(0x03001AE8, u32, one_of(0, 2, 4, 6, 0x200, ints(0, 0x3FF)))
    display = at(0x03001E68, ptr(Display))
    work = at(0x03001EBC, ptr(FieldWork))
    debug = at(0x03001F54, u8, chance(0.4))
    backdrop_colour = at(0x05000000, u16)

    def aim(self, pick: Pick) -> None:
        """Fill the leader's unit, and make about as many blocks of tiles free as the pause menu needs."""
        self.units[self.game.leader].randomize(pick)
        if pick.chance(0.7):  # most scenes open quietly
            self.script[0].requests.clear()
        free = pick.choice((135, 136, 0, 512), (3, 3, 1, 1))
        self.tile_blocks = sorted([0xFF] * free + [0xFE] * (512 - free), reverse=pick.chance(0.5))


def passing_state(w: Playing, *_: int) -> tuple[int, ...]:
    """Return what is set only for the time of a call, so that every world compares it."""
    return w.work.busy, scene.HANDLING in w.flags, scene.IN_MENU in w.flags, w.work.menu_closed, w.display.hidden


class ScriptedCalls(Calls[Playing]):
    """The callees that can raise requests. Each call takes the next step of the script."""

    def take_step(self) -> None:
        """Write the next step to the work area, if there is one left. This method is no hook itself."""
        w = self.world
        if w.steps_taken == len(w.script):
            return
        step = w.script[w.steps_taken]
        w.steps_taken += 1
        for kind in scene.PRIORITY:
            if value := getattr(step.requests, kind):
                setattr(w.work.requests, kind, value)
        if step.requests.item:
            w.work.item_argument = step.item_argument
        if step.sets_counts:
            w.work.fallen_count = step.fallen_count
            w.work.survivor_count = step.survivor_count
        if step.faded_in:
            w.work.faded_in = step.faded_in
        if step.fade_frames:
            w.work.fade_frames = step.fade_frames

    @skipped(0x0808BEC1, layer=s32, x=s32, y=s32, z=s32, sees=passing_state)
    def process_step(self, layer: int, x: int, y: int, z: int) -> None:
        if self.world.steps_taken == len(self.world.script):
            self.world.work.requests.exit = LAST_EXIT
        self.take_step()

    @skipped(SCENE_INIT, sees=passing_state)
    def scene_init(self) -> None:
        self.take_step()

    @skipped(0x0801C245, sees=passing_state)
    def main_menu(self) -> None:
        self.take_step()

    @skipped(0x08029505, page=s32, sees=passing_state)
    def pause_menu(self, page: int) -> None:
        self.take_step()

    @skipped(0x0808D7D9, value=s32, sees=passing_state)
    def run_event(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808D829, value=s32, sees=passing_state)
    def run_touch(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808D8F1, value=s32, sees=passing_state)
    def run_push(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808D5DD, value=s32, sees=passing_state)
    def talk(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808D9A5, value=s32, sees=passing_state)
    def search(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808E681, value=s32, sees=passing_state)
    def use_psynergy(self, value: int) -> None:
        self.take_step()

    @skipped(0x0808E23D, item=s32, argument=s32, sees=passing_state)
    def use_item(self, item: int, argument: int) -> None:
        self.take_step()


class SceneCalls(ScriptedCalls, MessageCalls[Playing]):
    """All the callees of Field_RunScene."""

    # These change the world.

    @skipped(0x080048F5, slot=s32, size=s32, returns=ptr(FieldWork))
    def alloc(self, slot: int, size: int) -> FieldWork:
        return self.world.work

    @skipped(0x08015F31)
    def init_ui(self) -> None:
        self.world.work.requests.overwrite(self.world.early_requests)

    @skipped(0x0808B675, placements=s32)
    def place_actors(self, placements: int) -> None:
        w = self.world
        w.work.actors[w.game.leader] = w.actor
        w.work.fallen = w.fallen
        w.work.bias = w.bias

    @skipped(0x080030F9, frames=s32)
    def wait(self, frames: int) -> None:
        if self.world.still_frames:
            self.world.still_frames -= 1
        else:
            self.world.flags.discard(scene.NO_STEPS)

    # These return a value.

    @skipped(SCENE_EVENTS, returns=s32)
    def scene_events(self) -> int:
        return self.world.answers.scene_events

    @skipped(SCENE_PLACEMENTS, returns=s32)
    def scene_placements(self) -> int:
        return self.world.answers.scene_placements

    @skipped(0x08094429, returns=s32)
    def arrival_effect(self) -> int:
        return self.world.answers.arrival_effect

    @skipped(0x0808CE75, returns=s32)
    def tile_ahead(self) -> int:
        return self.world.answers.tile_ahead

    @skipped(0x080F9595, returns=s32)
    def current_music(self) -> int:
        return self.world.answers.current_music

    @skipped(0x080919D9, item=s32, returns=s32)
    def item_limit(self, item: int) -> int:
        return self.world.answers.item_limit

    @skipped(0x0808DDED, actor=s32, returns=s32)
    def find_talk_target(self, actor: int) -> int:
        return self.world.answers.find_talk_target

    @skipped(0x0808D5A5, actor=s32, returns=s32)
    def find_talk_event(self, actor: int) -> int:
        return self.world.answers.find_talk_event

    # The rest are only logged.

    @skipped(0x0800C4AD, actor=ref(Actor))
    def idle(self, actor: scene.Actor) -> None: ...

    @skipped(0x0800C47D, actor=ref(Actor))
    def control_mode1(self, actor: scene.Actor) -> None: ...

    @skipped(0x0800C46D, actor=ref(Actor))
    def control_mode2(self, actor: scene.Actor) -> None: ...

    @skipped(0x0800C49D, actor=ref(Actor))
    def control_world(self, actor: scene.Actor) -> None: ...

    @skipped(0x0800C48D, actor=ref(Actor))
    def control_walk(self, actor: scene.Actor) -> None: ...

    @skipped(0x0800C301, actor=ref(Actor), animation=s32)
    def animate(self, actor: scene.Actor, animation: int) -> None: ...

    @skipped(0x08002DD9, slot=s32)
    def release(self, slot: int) -> None: ...

    @skipped(0x08095779, djinni=s32)
    def djinn_event(self, djinni: int) -> None: ...

    @skipped(0x0800FB39, map=s32)
    def load_map(self, map: int) -> None: ...

    @skipped(0x0808ACE1, use_rules=s32)
    def select_zones(self, use_rules: int) -> None: ...

    @skipped(0x0800C005, mode=s32)
    def init_objects(self, mode: int) -> None: ...

    @skipped(0x08010E15, x=s32, z=s32)
    def world_graphics(self, x: int, z: int) -> None: ...

    @skipped(0x08091201, level=s32, frames=s32)
    def set_fade(self, level: int, frames: int) -> None: ...

    @skipped(0x0808FEFD, kind=s32, frames=s32)
    def fade_in(self, kind: int, frames: int) -> None: ...

    @skipped(0x080901C1, kind=s32, frames=s32)
    def fade_out(self, kind: int, frames: int) -> None: ...

    @skipped(0x0801C34D, scene=s32)
    def show_place(self, scene: int) -> None: ...

    @skipped(0x08091A59, item=s32, option=s32)
    def give_item(self, item: int, option: int) -> None: ...

    @skipped(0x080F9081, number=s32)
    def sound(self, number: int) -> None: ...

    @skipped(0x0809C139, slot=s32)
    def show_world_map(self, slot: int) -> None: ...

    @skipped(0x080941E1, group=s32)
    def battle_transition(self, group: int) -> None: ...

    @skipped(0x080040E9)
    def reset_tasks(self) -> None: ...

    @skipped(0x080109E9)
    def load_world_map(self) -> None: ...

    @skipped(0x0808CF79)
    def apply_entrance(self) -> None: ...

    @skipped(0x0808BB2D)
    def restore(self) -> None: ...

    @skipped(0x08095681)
    def place_djinn(self) -> None: ...

    @skipped(0x080113E5)
    def world_block(self) -> None: ...

    @skipped(0x0800FE9D)
    def center_camera(self) -> None: ...

    @skipped(0x0808E9C1)
    def place_markers(self) -> None: ...

    @skipped(0x08091175)
    def init_fade(self) -> None: ...

    @skipped(0x0808B1D9)
    def set_return_point(self) -> None: ...

    @skipped(0x08099811)
    def resume_cloak(self) -> None: ...

    @skipped(0x0808C44D)
    def begin_event(self) -> None: ...

    @skipped(0x0808C4C1)
    def end_event(self) -> None: ...

    @skipped(0x0809C3A5)
    def visibility(self) -> None: ...

    @skipped(0x0808BA39)
    def snapshot(self) -> None: ...

    @skipped(0x0801C429)
    def close_notice(self) -> None: ...

    @skipped(0x080291E5)
    def debug_menu_a(self) -> None: ...

    @skipped(0x08028F99)
    def debug_menu_b(self) -> None: ...

    @skipped(0x08077C11)
    def refresh_lure(self) -> None: ...

    @skipped(0x0808D0C9)
    def palette_editor(self) -> None: ...

    @skipped(0x0808E119)
    def reset_effects(self) -> None: ...


@case(
    GAME,
    Playing,
    Routine("Field_RunScene", returns=s32),
    hooks=SceneCalls,
    exempt=[
        DIVISION,
        ONLY_THE_PARTY,
        Unreached("Field_RunScene+0x440", "taken", code="b89dfc7ce7e5", why="1 HP cannot overfill a gauge"),
        Unreached("Field_RunScene+0x466", "taken", code="b89dfc7ce7e5", why="HP has just been set to 1"),
        Unreached("Field_RunScene+0x78a", "taken", code="b89dfc7ce7e5", why="twelve zeros do not make a nonzero sum"),
        Unreached("Field_RunScene+0x8a2", "taken", code="b89dfc7ce7e5", why="with no leader, the game reads address 0"),
    ],
    worlds=1000,
)
def run_scene(w: Playing, calls: SceneCalls) -> int:
    """A whole scene: its set-up, then walking and handling requests until one of them leaves."""
    return scene.run_scene(w, calls)
