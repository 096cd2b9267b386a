"""The model of GameScene, against the stand-in alone. The layouts are the stand-in's, not the game's."""

from collections.abc import Callable, Sequence
from typing import Any

from harness import (
    Call,
    Frames,
    Pick,
    Routine,
    Struct,
    World,
    at,
    case,
    chance,
    chars,
    given,
    ints,
    maybe,
    one_of,
    ptr,
    s32,
    text,
    u8,
    u32,
)
from port import game_scene

from .game import GAME

MODEL = "Too little of GameScene is public to run the game's own: this checks a model of its decisions and call order."

# Listed apart from the port's own tables, so that a name which those lose is still tried.
STATE_STRINGS = """
初回シーケンス 1st 2nd Presentation E3_2016/Presentation TitleMenu StartupSaveCheckStage Viewer MainField
GameTestField GameTestField2 AocField CDungeon MainFieldDungeonStage GameTestDungeon MonolithTestDungeon SrdTestDungeon
MarioClubTestDungeon TestField 研修用 MonolithTest100enemy MinimumField ActorViewer""".encode().split()
MAP_TYPES = (b"MainField", b"AocField", b"CDungeon", b"MainFieldDungeon")
MAP_NAMES = (b"A-1", b"Dungeon038", b"RemainsWind", b"FinalTrial")
TEXT = chars(48)


def near(names: Sequence[bytes]) -> Callable[[Pick], bytes]:
    """A known name, or a near miss."""

    def make(pick: Pick) -> bytes:
        name = pick.choice(names)
        return pick.choice((name, name + b"/X", b"X" + name, name[:-1], name.lower(), b""), (12, 3, 3, 1, 1, 0.5))

    return make


class Scene(Struct, size=0xA8):
    state = at(0x00, u32, one_of(2, 3, 5, ints(0, 5)))
    status = at(0x04, u32, one_of(0, ints(0, 0xB)))
    step = at(0x08, u32, one_of(0, ints(0, 13), weights=(2, 1)))
    stage_status = at(0x0C, u32, ints(0, 3))
    binder = at(0x10, u32, ints(0, 5))
    is_new_save = at(0x14, u8, chance(0.5))
    name = at(0x15, TEXT, near(STATE_STRINGS))
    map_type = at(0x45, TEXT, one_of(*MAP_TYPES))
    map_name = at(0x75, TEXT, near(MAP_NAMES))


class Flagged(Struct, size=4):
    flags = at(0, u32)


class E3(Struct, size=1):
    is_demo_mode = at(0, u8, chance(0.5))


class ActorSystem(Struct, size=0x140):
    byte_139 = at(0x139, u8)
    byte_13a = at(0x13A, u8)


def each_call(names: str, **declared: Any) -> list[Call]:
    return [Call(name, **declared) for name in names.split()]


def wait(name: str) -> Call:
    """A poll that fails as many times as the world's field of its name says."""

    def poll(w: Any) -> bool:
        left = getattr(w, name)
        setattr(w, name, max(0, left - 1))
        return not left

    return Call(name, returns=u8, answer=poll)


class WithScene(World):
    scene = given(ptr(Scene, size=8))


class Launching(WithScene):
    is_first_launch = at("is_first_launch", u8, chance(0.5))
    is_first_non_demo_launch = at("is_first_non_demo_launch", u8, chance(0.5))
    add_ons = at("add_ons", ptr(Flagged, size=8), maybe(0.7))
    e3 = at("e3", ptr(E3, size=8), maybe(0.7))


@case(
    GAME,
    Launching,
    Routine("GameScene_initialize", "scene", returns=None),
    hooks=[
        *each_call("create create_heap load set_handler start_thread", what=text),
        *each_call("initialize_graphics_layer initialize_e3 show_add_on_version_error"),
    ],
    worlds=200,
    stand_in_only=MODEL,
)
def game_scene_initialize(w: Any, calls: Any) -> None:
    """The order in which the subsystems start, and the initial state."""
    game_scene.initialize(w, calls)


class Running(WithScene):
    ticks = given(u8, ints(1, 13))
    loading_screen_visible = given(u8, chance(0.5))


@case(
    GAME,
    Running,
    Routine("GameScene_runState", "scene", returns=None),
    hooks=[
        *each_call("work_on open_screen show_screen update_tips load_dungeon_pack start_thread", what=text),
        *each_call("finish_startup_logo clear_all_caches stop_compaction reset_progress mark_loading"),
        Call("create_title_binder", hide_logo=u8),
        Call("set_progress", percent=s32),
        Call("is_loading_screen_visible", returns=u8, answer=lambda w: w.loading_screen_visible),
    ],
    frames=Frames("ticks"),
    worlds=600,
    stand_in_only=MODEL,
)
def game_scene_states(w: Any, calls: Any) -> None:
    """The states and their common run, tick by tick."""
    game_scene.run_state(w.scene, calls)


class Generating(WithScene):
    ticks = given(u8, 24)
    terrain = at("terrain", ptr(Flagged, size=8))
    actor_system = at("actor_system", ptr(ActorSystem, size=8))
    awakening_demo_played = at("awakening_demo_played", u8, chance(0.5))
    has_actor_heap = at("has_actor_heap", u8, chance(0.5))
    dungeon_pack_loaded = at("dungeon_pack_loaded", u8, chance(0.5))
    is_dungeon_pack_ready = given(u8, ints(0, 2))
    is_title_pack_ready = given(u8, ints(0, 2))
    is_background_done = given(u8, ints(0, 2))
    is_tera_loaded = given(u8, ints(0, 2))
    is_tera_collision_ready = given(u8, ints(0, 2))


def actor_system_bytes(w: Any) -> tuple[int, int]:
    return w.actor_system.byte_139, w.actor_system.byte_13a


@case(
    GAME,
    Generating,
    Routine("GameScene_generateStage", "scene", returns=u8),
    hooks=[
        *each_call("load work_on activate_pack create_heap start_thread stop_thread request_event", what=text),
        *each_call("update_map_flags clear_actor_create_queue start_background", sees=actor_system_bytes),
        *each_call("initialize_pause_menu request_pre_delete"),
        Call("set_progress", percent=s32),
        Call("set_statistics_paths", map_type=text),
        Call("set_add_on_map", map_type=text, map_name=text),
        *(wait(name) for name in vars(Generating) if name.startswith("is_")),
    ],
    frames=Frames("ticks", until=bool),
    worlds=400,
    stand_in_only=MODEL,
)
def game_scene_generate_stage(w: Any, calls: Any) -> bool:
    """Stage generation and its waits, tick by tick."""
    return game_scene.generate_stage(w, calls)


class Entering(WithScene):
    map_name = given(ptr(TEXT, size=8), near(MAP_NAMES))


@case(
    GAME,
    Entering,
    Routine("IndoorStageBinder_init", "scene", "map_name", returns=None),
    hooks=[Call("report_dungeon", event=text, map_name=text)],
    worlds=400,
    stand_in_only=MODEL,
)
def game_scene_enter_indoors(w: Any, calls: Any) -> None:
    """The telemetry for leaving and entering a dungeon."""
    game_scene.enter_indoors(w.scene, calls, w.map_name[0])
