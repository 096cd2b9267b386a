"""Field_CountRequests and Field_RunScene."""

from types import SimpleNamespace
from typing import Any

from harness import (
    NOISE,
    ZERO,
    Call,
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
    u8,
    u16,
    u32,
    up_to,
)
from port import scene

from .callees import ADDRESSES, answered, bare, callee
from .game import DIVISION, GAME, ONLY_THE_PARTY
from .ranges import ANY_S16, ANY_S32, MEMBER, game_flags, mostly

LAST_EXIT = 30000
"""The loop never ends by itself, so this is raised once the script has run out."""


class Requests(Struct, size=24):
    action = at(0x00, s16)
    input = at(0x02, s16)
    exit = at(0x04, s16)
    menu = at(0x06, s16)
    examine = at(0x08, s16)
    start = at(0x0A, s16)
    descriptor = at(0x0C, s16)
    tile = at(0x0E, s16)
    battle = at(0x10, s16)
    command = at(0x12, s16)
    item = at(0x14, s16)
    event = at(0x16, s16)


def raise_some(requests: Requests, most: int, pick: Pick) -> None:
    for _ in pick.repeat(0, most):
        kind = pick.choice(scene.PRIORITY)
        wide = kind != "exit" and pick.chance(0.2)
        setattr(requests, kind, ANY_S16(pick) if wide else pick.integer(-9, 999))
    if pick.chance(0.2):  # make them cancel
        rest = sum(getattr(requests, kind) for kind in scene.PRIORITY if kind != "event") + requests.descriptor
        requests.event = max(-0x8000, min(-rest, 0x7FFF))


class RequestWork(Struct, size=0x184):
    requests = at(0x16C, Requests, ZERO)


class Pending(World):
    work = at(0x03001EBC, ptr(RequestWork))

    def aim(self, pick: Pick) -> None:
        if pick.chance(0.3):
            self.work.requests.randomize(pick)
        raise_some(self.work.requests, 4, pick)


@case(GAME, Pending, Routine("Field_CountRequests", returns=s32), worlds=1000)
def count_requests(w: Any, calls: Any) -> int:
    """The sum by which the field loop tells whether anything is pending."""
    return scene.count_requests(w.work.requests)


class Actor(Struct, size=0x70):
    facing = at(0x06, u16)
    x = at(0x08, s32)
    y = at(0x0C, s32)
    z = at(0x10, s32)
    layer = at(0x22, u8)


POINTS = one_of(ints(0, 999), ints(-1, 1), ints(0x3FFF, 0x4001), ANY_S16)


class Unit(Struct, size=332):
    hp_gauge = at(0x14, s16)
    pp_gauge = at(0x16, s16)
    max_hp = at(0x34, s16, POINTS)
    max_pp = at(0x36, s16, POINTS)
    hp = at(0x38, s16, POINTS)
    pp = at(0x3A, s16, POINTS)


class GameState(Struct, size=0x250):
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
    """The routine clears it whole."""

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
    hidden = at(4, u16)


class Overlay(Struct, size=0x28):
    scene_init = at(0x04, u32, ADDRESSES["scene_init"])
    scene_placements = at(0x1C, u32, ADDRESSES["scene_placements"])
    scene_events = at(0x24, u32, ADDRESSES["scene_events"])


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
        raise_some(self.requests, 3, pick)
        if pick.chance(0.2):
            self.requests.event = pick.choice((scene.FALLEN, scene.SHOW_MAP, scene.SHOW_VISIBILITY), (3, 1, 1))


class Answers(Struct):
    scene_events = given(s32, ints(0, 0x0203FFFF))
    scene_placements = given(s32)
    arrival_effect = given(s32, ints(0, 1))
    item_limit = given(s32, ints(0, 1))
    find_talk_target = given(s32, one_of(-1, ints(0, 65)))
    find_talk_event = given(s32, one_of(0, ANY_S32))
    tile_ahead = given(s32, one_of(0, ints(0, 255)))
    current_music = given(s32)


class Playing(World):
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
        self.units[self.game.leader].randomize(pick)
        if pick.chance(0.7):  # most scenes open quietly
            self.script[0].requests.clear()
        free = pick.choice((135, 136, 0, 512), (3, 3, 1, 1))
        self.tile_blocks = sorted([0xFF] * free + [0xFE] * (512 - free), reverse=pick.chance(0.5))


def take_step(w: Playing, *_: int) -> None:
    if w.steps_taken == len(w.script):
        return
    step, work = w.script[w.steps_taken], w.work
    w.steps_taken += 1
    for kind in scene.PRIORITY:
        if value := getattr(step.requests, kind):
            setattr(work.requests, kind, value)
    if step.requests.item:
        work.item_argument = step.item_argument
    if step.sets_counts:
        work.fallen_count, work.survivor_count = step.fallen_count, step.survivor_count
    work.faded_in, work.fade_frames = step.faded_in or work.faded_in, step.fade_frames or work.fade_frames


def process_step(w: Playing, *_: int) -> None:
    if w.steps_taken == len(w.script):
        w.work.requests.exit = LAST_EXIT
    take_step(w)


def place_actors(w: Playing, _: int) -> None:
    w.work.actors[w.game.leader], w.work.fallen, w.work.bias = w.actor, w.fallen, w.bias


def wait(w: Playing, _: int) -> None:
    if w.still_frames:
        w.still_frames -= 1
    else:
        w.flags.discard(scene.NO_STEPS)


def state(w: Playing, *_: int) -> tuple[int, ...]:
    """What is set only for the time of a call."""
    return w.work.busy, scene.HANDLING in w.flags, scene.IN_MENU in w.flags, w.work.menu_closed, w.display.hidden


def scripted(name: str, *numbers: str) -> Call:
    """A callee that takes the script's next step."""
    return callee(name, *numbers, answer=take_step, sees=state)


HOOKS = [
    callee("alloc", "slot", "size", returns=ptr(FieldWork), answer=lambda w, *_: w.work),
    callee("init_ui", answer=lambda w: w.work.requests.overwrite(w.early_requests)),
    callee("place_actors", "placements", answer=place_actors),
    callee("wait", "frames", answer=wait),
    callee("process_step", "layer", "x", "y", "z", answer=process_step, sees=state),
    *(scripted(name) for name in ("scene_init", "main_menu")),
    *(scripted(name, "value") for name in ("run_event", "run_touch", "run_push", "talk", "search", "use_psynergy")),
    scripted("use_item", "item", "argument"),
    scripted("pause_menu", "page"),
    *map(answered, ("scene_events", "scene_placements", "arrival_effect", "tile_ahead", "current_music")),
    answered("item_limit", "item"),
    answered("find_talk_target", "actor"),
    answered("find_talk_event", "actor"),
    *(
        callee(name, actor=ref(Actor))
        for name in ("idle", "control_mode1", "control_mode2", "control_world", "control_walk")
    ),
    callee("animate", actor=ref(Actor), animation=s32),
    callee("release", "slot"),
    callee("djinn_event", "djinni"),
    callee("load_map", "map"),
    callee("select_zones", "use_rules"),
    callee("init_objects", "mode"),
    callee("world_graphics", "x", "z"),
    callee("set_fade", "level", "frames"),
    callee("fade_in", "kind", "frames"),
    callee("fade_out", "kind", "frames"),
    callee("show_place", "scene"),
    callee("give_item", "item", "option"),
    callee("push_text", "value", "kind"),
    callee("message", "text", "style"),
    callee("sound", "number"),
    callee("show_world_map", "slot"),
    callee("battle_transition", "group"),
    *bare("reset_tasks load_world_map apply_entrance restore place_djinn world_block center_camera place_markers"),
    *bare("init_fade set_return_point resume_cloak begin_event end_event stop_leader visibility snapshot"),
    *bare("close_notice debug_menu_a debug_menu_b refresh_lure palette_editor reset_effects"),
]


@case(
    GAME,
    Playing,
    Routine("Field_RunScene", returns=s32),
    hooks=HOOKS,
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
def run_scene(w: Any, calls: Any) -> int:
    """A whole scene: its set-up, then walking and handling requests until one of them leaves."""
    engine: Any = SimpleNamespace(**vars(calls), clear=Struct.clear)
    return scene.run_scene(w, engine)
