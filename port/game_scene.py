"""A model of Breath of the Wild's GameScene: its decisions, and the order of its calls, tick by tick.

It follows the ZeldaMods wiki, and has never been run against the game. "Choice" marks a convention of ours
where that description is silent. `systems` is the rest of the game, with a function for each piece of work.
"""

from enum import IntEnum
from typing import Protocol


class State(IntEnum):
    """The states of GameScene's state machine."""

    STAGE_MGR = 0
    PATCH_ERROR = 1
    STAGE_SELECT = 2
    LUNCH_TITLE = 3  # the game's own spelling
    STAGE_TRANSITION = 4
    NEW_SAVE = 5


class Binder(IntEnum):
    """The type of a stage binder, which is the object that sets a stage up. Stage types are numbered otherwise."""

    OPEN_WORLD = 0
    INDOOR = 1
    MAIN_FIELD_DUNGEON = 2
    TITLE = 3
    STARTUP_SAVE_CHECK = 4
    VIEWER = 5


class Scene(Protocol):
    """GameScene, the object that takes the game from one stage to the next."""

    state: int
    name: bytes
    """The state string."""
    status: int
    """How far the common run has come."""
    step: int
    """How far stage generation has come."""
    stage_status: int
    binder: int
    is_new_save: int
    map_type: bytes
    map_name: bytes


class Flagged(Protocol):
    """A manager of which only a word of flags is modelled."""

    flags: int


class E3(Protocol):
    """The manager of the demo that was shown at E3."""

    is_demo_mode: int


class ActorSystem(Protocol):
    """Two bytes of unknown meaning, which stage generation clears."""

    byte_139: int
    byte_13a: int


class Launch(Protocol):
    """All that starting up depends on."""

    is_first_launch: int
    is_first_non_demo_launch: int

    @property
    def scene(self) -> Scene: ...
    @property
    def add_ons(self) -> Flagged | None: ...
    @property
    def e3(self) -> E3 | None: ...


class Stage(Protocol):
    """All that generating a stage depends on."""

    awakening_demo_played: int
    has_actor_heap: int
    dungeon_pack_loaded: int

    @property
    def scene(self) -> Scene: ...
    @property
    def terrain(self) -> Flagged: ...
    @property
    def actor_system(self) -> ActorSystem: ...


class Systems(Protocol):
    """The rest of the game, with a method for each piece of work."""

    def load(self, what: str) -> None: ...
    def create_heap(self, what: str) -> None: ...
    def start_thread(self, what: str) -> None: ...
    def set_progress(self, percent: int) -> None: ...
    def work_on(self, what: str) -> None:
        """Stands for work that the description names but does not describe."""


class StartUp(Systems, Protocol):
    """The work of starting up."""

    def create(self, what: str) -> None: ...
    def set_handler(self, what: str) -> None: ...
    def initialize_graphics_layer(self) -> None: ...
    def initialize_e3(self) -> None: ...
    def show_add_on_version_error(self) -> None: ...


class Loading(Systems, Protocol):
    """The work of the states."""

    def create_title_binder(self, hide_logo: bool) -> None: ...
    def finish_startup_logo(self) -> None: ...
    def clear_all_caches(self) -> None: ...
    def open_screen(self, what: str) -> None: ...
    def show_screen(self, what: str) -> None: ...
    def stop_compaction(self) -> None: ...
    def load_dungeon_pack(self, what: bytes) -> None: ...
    def reset_progress(self) -> None: ...
    def mark_loading(self) -> None: ...
    def is_loading_screen_visible(self) -> int: ...
    def update_tips(self, what: bytes) -> None: ...


class Generation(Systems, Protocol):
    """The work of generating a stage, and the questions by which it waits."""

    def activate_pack(self, what: str) -> None: ...
    def update_map_flags(self) -> None: ...
    def clear_actor_create_queue(self) -> None: ...
    def start_background(self) -> None: ...
    def initialize_pause_menu(self) -> None: ...
    def request_event(self, what: str) -> None: ...
    def set_statistics_paths(self, map_type: bytes) -> None: ...
    def set_add_on_map(self, map_type: bytes, map_name: bytes) -> None: ...
    def request_pre_delete(self) -> None: ...
    def stop_thread(self, what: str) -> None: ...
    def is_dungeon_pack_ready(self) -> bool: ...
    def is_title_pack_ready(self) -> bool: ...
    def is_background_done(self) -> bool: ...
    def is_tera_loaded(self) -> bool: ...
    def is_tera_collision_ready(self) -> bool: ...


class Telemetry(Protocol):
    """The reports that the game sends."""

    def report_dungeon(self, event: str, map_name: bytes) -> None: ...


FIRST_SEQUENCE = "初回シーケンス".encode()
"""The state string of a new game."""
QUIET = (b"1st", b"2nd", b"Presentation", b"TitleMenu", FIRST_SEQUENCE, b"StartupSaveCheckStage")
"""These stages load with no progress shown."""
WITH_PACK = (b"CDungeon", b"MainFieldDungeonStage")
"""A stage whose state string starts with one of these has a dungeon pack."""
WITH_BACKGROUND = (
    *(FIRST_SEQUENCE, b"MainField", b"GameTestField", b"GameTestField2", b"AocField", b"CDungeon"),
    *(b"MainFieldDungeonStage", b"GameTestDungeon", b"MonolithTestDungeon", b"SrdTestDungeon"),
    *(b"MarioClubTestDungeon", b"TestField", "研修用".encode(), b"MonolithTest100enemy", b"MinimumField"),
    b"ActorViewer",
)
"""A stage whose state string starts with one of these does some of its generation in the background."""
REPORTED = (b"Remains", b"Dungeon", b"FinalTrial")
"""A map with one of these in its name is a dungeon."""
WORLDS = (Binder.OPEN_WORLD, Binder.INDOOR, Binder.MAIN_FIELD_DUNGEON)
ADD_ON_TOO_OLD = 2
NEEDS_GENERATION = 2
LAST_STEP = 13

GAME_SUBSYSTEMS = (
    *("AutoPlacementFlowMgr", "FadeProgress", "DungeonPackMgr", "PlayerInfo", "PlayerResetPosMgr"),
    *(f"GameSceneSubsys{n}" for n in (3, 4, 5)),
    *("ActorHeapUtil", "E3Mgr", "aoc2", "aoc3", "DamageInfoMgr", "CookingMgr", "GameSceneSubsys7", "ActorLimiter"),
    *("GameSceneSubsys9", "GameSceneSubsys10", "IceBlockMgr", "AmiiboMgr"),
    *(f"GameSceneSubsys{n}" for n in range(11, 16)),
    "ResidentActorMgr",
)
UI_SUBSYSTEMS = ("OnUiActorMgr", "CreatePlayerEquipActorMgr", "CreatePlayerTrashActorMgr", "TipsMgr", "nxargs")


def initialize(game: Launch, systems: StartUp) -> None:
    """Start the subsystems as a release build does, so without the debug build's Title pack."""
    systems.load("Env.sgenvb")
    systems.create_heap("GameScene")
    systems.create_heap("StageBinder")
    systems.start_thread("GameScene TaskMgr")
    for name in GAME_SUBSYSTEMS:
        systems.create(name)
    systems.create_heap("UI")
    systems.create("uiManager")
    systems.load("Fade")
    for name in UI_SUBSYSTEMS:
        systems.create(name)
    systems.initialize_graphics_layer()
    systems.create("ErrorViewerTask")
    for name in ("GetDemo", "CheckWeaponFreeSlot1", "CheckWeaponFreeSlot2"):
        systems.set_handler(name)
    systems.create("SaveSystem")
    set_initial_state(game, systems)
    systems.create("GlobalParameter")
    for name in ("GlobalParameter's actor pack", "System/BuildTime.txt", "tips", "ResidentActors.byml", "event flows"):
        systems.load(name)
    systems.create("KingEditor")
    systems.initialize_e3()


def is_demo(game: Launch) -> bool:
    """Say whether the game runs as the E3 demo."""
    return game.e3 is not None and bool(game.e3.is_demo_mode)


def set_initial_state(game: Launch, systems: StartUp) -> None:
    """Choose between a new game and the title screen."""
    if game.add_ons is not None and game.add_ons.flags & ADD_ON_TOO_OLD:
        systems.show_add_on_version_error()  # Choice: before the state changes
    if game.is_first_launch and not is_demo(game):
        game.is_first_non_demo_launch = 1
        game.scene.state = State.NEW_SAVE
        game.scene.name = FIRST_SEQUENCE
    else:
        game.scene.state = State.LUNCH_TITLE
        game.scene.name = b"2nd" if is_demo(game) else b"TitleMenu"


def run_state(scene: Scene, systems: Loading) -> None:
    """Run one tick of the state machine. StageTransition does nothing; StageMgr and PatchError are undescribed."""
    if scene.state == State.LUNCH_TITLE and scene.status == 0xA:
        systems.create_title_binder(hide_logo=True)
    if scene.state in (State.STAGE_SELECT, State.LUNCH_TITLE, State.NEW_SAVE):
        common_run(scene, systems, is_new_save=scene.state == State.NEW_SAVE)  # Choice: only NewSave's is one


def common_run(scene: Scene, systems: Loading, is_new_save: bool) -> None:
    """Run the part that three states share. Choice: the status goes up at the start of each tick."""
    status = scene.status
    scene.status += 1
    match status:
        case 0:
            start_loading(scene.name, systems)
        case 2 if scene.state in (State.STAGE_SELECT, State.NEW_SAVE):
            systems.work_on("LayerMgrTask")
        case 0xA if systems.is_loading_screen_visible():
            systems.update_tips(scene.name)
        case 0xB:
            scene.is_new_save = is_new_save
            scene.status = 0
            scene.state = State.STAGE_TRANSITION
            scene.stage_status = NEEDS_GENERATION


def is_quiet(name: bytes) -> bool:
    """Say whether a stage loads with no progress shown."""
    return name.endswith(b"Viewer") or name in QUIET


def start_loading(name: bytes, systems: Loading) -> None:
    """Show the loading screen, and start to load a stage."""
    systems.finish_startup_logo()
    if name == FIRST_SEQUENCE:
        systems.clear_all_caches()
    systems.work_on("debug")
    systems.work_on("E3Mgr")
    if is_quiet(name):
        systems.open_screen("Fade")
    else:
        for screen in ("Fade", "FadeStatus", "LoadSaveIcon"):
            systems.show_screen(screen)
    systems.work_on("StageSelect")
    systems.stop_compaction()
    if name.startswith(WITH_PACK):
        systems.load_dungeon_pack(name)
    systems.start_thread("ActorCreate")
    systems.reset_progress()
    systems.set_progress(0)
    systems.mark_loading()


def generate_stage(game: Stage, systems: Generation) -> bool:
    """Run one tick, and say whether the stage is ready. Choice: one step for each tick, unless it has to wait."""
    game.terrain.flags |= 0x180
    if _can_go_on(game, systems):
        _do_step(game, systems)
        game.scene.step += 1
    return game.scene.step > LAST_STEP


def _can_go_on(game: Stage, systems: Generation) -> bool:
    """Ask whether what the current step waits for is ready."""
    match game.scene.step:
        case 1 if game.dungeon_pack_loaded:
            return systems.is_dungeon_pack_ready()
        case 2 if game.scene.binder == Binder.TITLE:
            return systems.is_title_pack_ready()
        case 4:
            return systems.is_background_done()
        case 7 if game.scene.binder in WORLDS:
            return systems.is_tera_loaded()
        case 8:
            return systems.is_tera_collision_ready()
    return True


def _do_step(game: Stage, systems: Generation) -> None:
    scene = game.scene
    match scene.step:
        case 0:
            if scene.binder == Binder.TITLE:
                systems.load("Title.pack")
            systems.work_on("StageSelect")
        case 1 if game.dungeon_pack_loaded:
            systems.activate_pack("dungeon")
        case 2 if scene.binder == Binder.TITLE:
            systems.activate_pack("title")
        case 3:
            _prepare_actors(game, systems)
        case 4:
            systems.work_on("uiManager")
            systems.set_statistics_paths(scene.map_type)
            systems.set_add_on_map(scene.map_type, scene.map_name)
        case 5:
            systems.work_on("PhysicsMemSys")
            systems.request_pre_delete()
            systems.stop_thread("ActorCreate")
            systems.work_on("Renderer")
            systems.work_on("Graphics")
        case 6:
            systems.load("env.genvb")
            if scene.binder in WORLDS:
                systems.set_progress(40)
                systems.work_on("Graphics")
                systems.work_on("OnUiActorMgr")
                systems.start_thread("loadTera")


def _prepare_actors(game: Stage, systems: Generation) -> None:
    scene = game.scene
    systems.work_on("PlacementMgr")
    game.actor_system.byte_13a = 0
    systems.update_map_flags()
    systems.clear_actor_create_queue()
    if not game.has_actor_heap:
        systems.create_heap("uking::Stage::ForBaseProcDual")
        game.has_actor_heap = 1
    game.actor_system.byte_139 = 0
    if scene.name.startswith(WITH_BACKGROUND):
        systems.start_background()
    if scene.is_new_save:
        systems.initialize_pause_menu()
    if scene.binder == Binder.TITLE:
        systems.load("Layout/Title.blarc")
    if scene.is_new_save and not game.awakening_demo_played:
        systems.request_event("Demo169_0")
        game.awakening_demo_played = 1  # Choice: it counts as played once asked for
    systems.work_on("PhysicsMemSys")


def enter_indoors(scene: Scene, systems: Telemetry, map_name: bytes) -> None:
    """Report the dungeons that are left and entered, as an Indoor binder does. Choice: leave, then enter."""
    if map_name != scene.map_name:
        for event, name in (("leave", scene.map_name), ("enter", map_name)):
            if any(part in name for part in REPORTED):
                systems.report_dungeon(event, name)
        scene.map_name = map_name
