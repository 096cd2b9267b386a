"""The model of GameScene, against the stand-in alone. The layouts are the stand-in's, not the game's."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from harness import (
    Calls,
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
    skipped,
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
    """Draw a known name, or a near miss."""

    def make(pick: Pick) -> bytes:
        name = pick.choice(names)
        return pick.choice((name, name + b"/X", b"X" + name, name[:-1], name.lower(), b""), (12, 3, 3, 1, 1, 0.5))

    return make


class Scene(Struct, size=0xA8):
    """GameScene. `port.game_scene.Scene` explains the fields."""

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
    """A manager of which only a word of flags is modelled."""

    flags = at(0, u32)


class E3(Struct, size=1):
    """The manager of the demo that was shown at E3."""

    is_demo_mode = at(0, u8, chance(0.5))


class ActorSystem(Struct, size=0x140):
    """Two bytes of unknown meaning, which stage generation clears."""

    byte_139 = at(0x139, u8)
    byte_13a = at(0x13A, u8)


class WithScene(World):
    """A world that holds a GameScene."""

    scene = given(ptr(Scene))


W = TypeVar("W", bound=WithScene)


class SharedCalls(Calls[W]):
    """Work that several of the routines ask for. Each call is logged with its text."""

    @skipped("load", what=text)
    def load(self, what: str) -> None: ...

    @skipped("create_heap", what=text)
    def create_heap(self, what: str) -> None: ...

    @skipped("start_thread", what=text)
    def start_thread(self, what: str) -> None: ...

    @skipped("work_on", what=text)
    def work_on(self, what: str) -> None: ...

    @skipped("set_progress", percent=s32)
    def set_progress(self, percent: int) -> None: ...


class Launching(WithScene):
    """The game starts."""

    is_first_launch = at("is_first_launch", u8, chance(0.5))
    is_first_non_demo_launch = at("is_first_non_demo_launch", u8, chance(0.5))
    add_ons = at("add_ons", ptr(Flagged), maybe(0.7))
    e3 = at("e3", ptr(E3), maybe(0.7))


class StartUpCalls(SharedCalls[Launching]):
    """The work of starting up."""

    @skipped("create", what=text)
    def create(self, what: str) -> None: ...

    @skipped("set_handler", what=text)
    def set_handler(self, what: str) -> None: ...

    @skipped("initialize_graphics_layer")
    def initialize_graphics_layer(self) -> None: ...

    @skipped("initialize_e3")
    def initialize_e3(self) -> None: ...

    @skipped("show_add_on_version_error")
    def show_add_on_version_error(self) -> None: ...


@case(
    GAME,
    Launching,
    Routine("GameScene_initialize", "scene", returns=None),
    hooks=StartUpCalls,
    worlds=200,
    stand_in_only=MODEL,
)
def game_scene_initialize(w: Launching, calls: StartUpCalls) -> None:
    """The order in which the subsystems start, and the initial state."""
    game_scene.initialize(w, calls)


class Running(WithScene):
    """The state machine runs for some ticks."""

    ticks = given(u8, ints(1, 13))
    loading_screen_visible = given(u8, chance(0.5))


class LoadingCalls(SharedCalls[Running]):
    """The work of the states."""

    @skipped("open_screen", what=text)
    def open_screen(self, what: str) -> None: ...

    @skipped("show_screen", what=text)
    def show_screen(self, what: str) -> None: ...

    @skipped("update_tips", what=text)
    def update_tips(self, what: bytes) -> None: ...

    @skipped("load_dungeon_pack", what=text)
    def load_dungeon_pack(self, what: bytes) -> None: ...

    @skipped("finish_startup_logo")
    def finish_startup_logo(self) -> None: ...

    @skipped("clear_all_caches")
    def clear_all_caches(self) -> None: ...

    @skipped("stop_compaction")
    def stop_compaction(self) -> None: ...

    @skipped("reset_progress")
    def reset_progress(self) -> None: ...

    @skipped("mark_loading")
    def mark_loading(self) -> None: ...

    @skipped("create_title_binder", hide_logo=u8)
    def create_title_binder(self, hide_logo: bool) -> None: ...

    @skipped("is_loading_screen_visible", returns=u8)
    def is_loading_screen_visible(self) -> int:
        return self.world.loading_screen_visible


@case(
    GAME,
    Running,
    Routine("GameScene_runState", "scene", returns=None),
    hooks=LoadingCalls,
    frames=Frames("ticks"),
    worlds=600,
    stand_in_only=MODEL,
)
def game_scene_states(w: Running, calls: LoadingCalls) -> None:
    """The states and their common run, tick by tick."""
    game_scene.run_state(w.scene, calls)


class Generating(WithScene):
    """A stage is generated. Each `is_` field says how many times that question is answered no."""

    ticks = given(u8, 24)
    terrain = at("terrain", ptr(Flagged))
    actor_system = at("actor_system", ptr(ActorSystem))
    awakening_demo_played = at("awakening_demo_played", u8, chance(0.5))
    has_actor_heap = at("has_actor_heap", u8, chance(0.5))
    dungeon_pack_loaded = at("dungeon_pack_loaded", u8, chance(0.5))
    is_dungeon_pack_ready = given(u8, ints(0, 2))
    is_title_pack_ready = given(u8, ints(0, 2))
    is_background_done = given(u8, ints(0, 2))
    is_tera_loaded = given(u8, ints(0, 2))
    is_tera_collision_ready = given(u8, ints(0, 2))


def actor_system_bytes(w: Generating) -> tuple[int, int]:
    """Return two bytes that change between calls, so that every world compares them there."""
    return w.actor_system.byte_139, w.actor_system.byte_13a


class GenerationCalls(SharedCalls[Generating]):
    """The work of generating a stage, and the questions by which it waits."""

    @skipped("activate_pack", what=text)
    def activate_pack(self, what: str) -> None: ...

    @skipped("stop_thread", what=text)
    def stop_thread(self, what: str) -> None: ...

    @skipped("request_event", what=text)
    def request_event(self, what: str) -> None: ...

    @skipped("update_map_flags", sees=actor_system_bytes)
    def update_map_flags(self) -> None: ...

    @skipped("clear_actor_create_queue", sees=actor_system_bytes)
    def clear_actor_create_queue(self) -> None: ...

    @skipped("start_background", sees=actor_system_bytes)
    def start_background(self) -> None: ...

    @skipped("initialize_pause_menu")
    def initialize_pause_menu(self) -> None: ...

    @skipped("request_pre_delete")
    def request_pre_delete(self) -> None: ...

    @skipped("set_statistics_paths", map_type=text)
    def set_statistics_paths(self, map_type: bytes) -> None: ...

    @skipped("set_add_on_map", map_type=text, map_name=text)
    def set_add_on_map(self, map_type: bytes, map_name: bytes) -> None: ...

    @skipped("is_dungeon_pack_ready", returns=u8)
    def is_dungeon_pack_ready(self) -> bool:
        return self.poll("is_dungeon_pack_ready")

    @skipped("is_title_pack_ready", returns=u8)
    def is_title_pack_ready(self) -> bool:
        return self.poll("is_title_pack_ready")

    @skipped("is_background_done", returns=u8)
    def is_background_done(self) -> bool:
        return self.poll("is_background_done")

    @skipped("is_tera_loaded", returns=u8)
    def is_tera_loaded(self) -> bool:
        return self.poll("is_tera_loaded")

    @skipped("is_tera_collision_ready", returns=u8)
    def is_tera_collision_ready(self) -> bool:
        return self.poll("is_tera_collision_ready")

    def poll(self, field: str) -> bool:
        """Answer no as many times as this field of the world says, and then yes. This method is no hook itself."""
        left: int = getattr(self.world, field)
        setattr(self.world, field, max(0, left - 1))
        return left == 0


@case(
    GAME,
    Generating,
    Routine("GameScene_generateStage", "scene", returns=u8),
    hooks=GenerationCalls,
    frames=Frames("ticks", until=bool),
    worlds=400,
    stand_in_only=MODEL,
)
def game_scene_generate_stage(w: Generating, calls: GenerationCalls) -> bool:
    """Stage generation and its waits, tick by tick."""
    return game_scene.generate_stage(w, calls)


class Entering(WithScene):
    """The player enters a building or a dungeon."""

    map_name = given(ptr(TEXT), near(MAP_NAMES))


class TelemetryCalls(Calls[Entering]):
    """The reports that the game sends."""

    @skipped("report_dungeon", event=text, map_name=text)
    def report_dungeon(self, event: str, map_name: bytes) -> None: ...


@case(
    GAME,
    Entering,
    Routine("IndoorStageBinder_init", "scene", "map_name", returns=None),
    hooks=TelemetryCalls,
    worlds=400,
    stand_in_only=MODEL,
)
def game_scene_enter_indoors(w: Entering, calls: TelemetryCalls) -> None:
    """The telemetry for leaving and entering a dungeon."""
    game_scene.enter_indoors(w.scene, calls, w.map_name[0])
