"""A model of Breath of the Wild's GameScene: its decisions, and the order of its calls, tick by tick.

It follows the ZeldaMods wiki, and has never been run against the game. "Choice" marks a convention of ours
where that description is silent. `systems` is the rest of the game, with a function for each piece of work.
"""

from enum import IntEnum
from typing import Any, Protocol


class State(IntEnum):
    STAGE_MGR = 0
    PATCH_ERROR = 1
    STAGE_SELECT = 2
    LUNCH_TITLE = 3  # the game's own spelling
    STAGE_TRANSITION = 4
    NEW_SAVE = 5


class Binder(IntEnum):
    """A stage binder's type. Stage types are numbered otherwise."""

    OPEN_WORLD = 0
    INDOOR = 1
    MAIN_FIELD_DUNGEON = 2
    TITLE = 3
    STARTUP_SAVE_CHECK = 4
    VIEWER = 5


class Scene(Protocol):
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


class Game(Protocol):
    scene: Scene
    is_first_launch: int
    is_first_non_demo_launch: int
    awakening_demo_played: int
    has_actor_heap: int
    dungeon_pack_loaded: int
    add_ons: Any
    """None, or the add-on manager with its `flags`."""
    e3: Any
    """None, or E3Mgr with its `is_demo_mode`."""
    terrain: Any
    actor_system: Any


FIRST_SEQUENCE = "初回シーケンス".encode()
QUIET = (b"1st", b"2nd", b"Presentation", b"TitleMenu", FIRST_SEQUENCE, b"StartupSaveCheckStage")
WITH_PACK = (b"CDungeon", b"MainFieldDungeonStage")
WITH_BACKGROUND = (
    *(FIRST_SEQUENCE, b"MainField", b"GameTestField", b"GameTestField2", b"AocField", b"CDungeon"),
    *(b"MainFieldDungeonStage", b"GameTestDungeon", b"MonolithTestDungeon", b"SrdTestDungeon"),
    *(b"MarioClubTestDungeon", b"TestField", "研修用".encode(), b"MonolithTest100enemy", b"MinimumField"),
    b"ActorViewer",
)
REPORTED = (b"Remains", b"Dungeon", b"FinalTrial")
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


def initialize(game: Game, systems: Any) -> None:
    """As a release build does, so without the debug build's Title pack."""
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


def is_demo(game: Game) -> bool:
    return game.e3 is not None and bool(game.e3.is_demo_mode)


def set_initial_state(game: Game, systems: Any) -> None:
    if game.add_ons is not None and game.add_ons.flags & ADD_ON_TOO_OLD:
        systems.show_add_on_version_error()  # Choice: before the state changes
    if game.is_first_launch and not is_demo(game):
        game.is_first_non_demo_launch = 1
        game.scene.state, game.scene.name = State.NEW_SAVE, FIRST_SEQUENCE
    else:
        game.scene.state, game.scene.name = State.LUNCH_TITLE, b"2nd" if is_demo(game) else b"TitleMenu"


def run_state(scene: Scene, systems: Any) -> None:
    """One tick of the state machine. StageTransition does nothing; StageMgr and PatchError are undescribed."""
    if scene.state == State.LUNCH_TITLE and scene.status == 0xA:
        systems.create_title_binder(hide_logo=True)
    if scene.state in (State.STAGE_SELECT, State.LUNCH_TITLE, State.NEW_SAVE):
        common_run(scene, systems, is_new_save=scene.state == State.NEW_SAVE)  # Choice: only NewSave's is one


def common_run(scene: Scene, systems: Any, is_new_save: bool) -> None:
    """Choice: one status for each tick, in order, with no work in those that are undescribed."""
    match scene.status:
        case 0:
            start_loading(scene.name, systems)
        case 2 if scene.state in (State.STAGE_SELECT, State.NEW_SAVE):
            systems.work_on("LayerMgrTask")
        case 0xA if systems.is_loading_screen_visible():
            systems.update_tips(scene.name)
        case 0xB:
            scene.is_new_save, scene.status = is_new_save, 0
            scene.state, scene.stage_status = State.STAGE_TRANSITION, NEEDS_GENERATION
            return
    scene.status += 1


def is_quiet(name: bytes) -> bool:
    """Whether a stage loads with no progress shown."""
    return name.endswith(b"Viewer") or name in QUIET


def start_loading(name: bytes, systems: Any) -> None:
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


def generate_stage(game: Game, systems: Any) -> bool:
    """One tick. True once the stage is ready. Choice: one step for each tick, unless it has to wait."""
    game.terrain.flags |= 0x180
    if _do_step(game, systems):
        game.scene.step += 1
    return game.scene.step > LAST_STEP


def _do_step(game: Game, systems: Any) -> bool:
    """False if the step has to wait."""
    scene = game.scene
    title, world = scene.binder == Binder.TITLE, scene.binder in WORLDS
    match scene.step:
        case 0:
            if title:
                systems.load("Title.pack")
            systems.work_on("StageSelect")
        case 1 if game.dungeon_pack_loaded:
            if not systems.is_dungeon_pack_ready():
                return False
            systems.activate_pack("dungeon")
        case 2 if title:
            if not systems.is_title_pack_ready():
                return False
            systems.activate_pack("title")
        case 3:
            _prepare_actors(game, systems)
        case 4:
            if not systems.is_background_done():
                return False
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
            if world:
                systems.set_progress(40)
                systems.work_on("Graphics")
                systems.work_on("OnUiActorMgr")
                systems.start_thread("loadTera")
        case 7 if world:
            return bool(systems.is_tera_loaded())
        case 8:
            return bool(systems.is_tera_collision_ready())
    return True


def _prepare_actors(game: Game, systems: Any) -> None:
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


def enter_indoors(scene: Scene, systems: Any, map_name: bytes) -> None:
    """An Indoor binder's telemetry. Choice: leave, then enter."""
    if map_name != scene.map_name:
        for event, name in (("leave", scene.map_name), ("enter", map_name)):
            if any(part in name for part in REPORTED):
                systems.report_dungeon(event, name)
        scene.map_name = map_name
