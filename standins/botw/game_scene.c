/* A stand-in for GameScene: our own C, not the game's. The game's layouts are unknown, so these are ours too. */
#include "systems.h"

enum { STAGE_MGR, PATCH_ERROR, STAGE_SELECT, LUNCH_TITLE, STAGE_TRANSITION, NEW_SAVE };
enum { BINDER_TITLE = 3 };

typedef struct {
    uint32_t state, status, step, stage_status, binder;
    uint8_t is_new_save;
    char name[48], map_type[48], map_name[48];
} Scene;

uint8_t is_first_launch, is_first_non_demo_launch, awakening_demo_played, has_actor_heap, dungeon_pack_loaded;
struct { uint32_t flags; } *add_ons, *terrain;
struct { uint8_t is_demo_mode; } *e3;
uint8_t *actor_system;

#define FIRST_SEQUENCE "初回シーケンス"
#define LIST(name, ...) static const Text name[] = {__VA_ARGS__, 0}
#define EACH(item, list) for (const Text *item = list; *item; item++)

/* What is left of `text` after `prefix`, or null. */
Text Text_after(Text text, Text prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return 0;
    return text;
}

bool Text_equals(Text text, Text other)
{
    Text rest = Text_after(text, other);
    return rest && !*rest;
}

bool Text_startsWithAny(Text text, const Text *prefixes)
{
    EACH(prefix, prefixes)
        if (Text_after(text, *prefix))
            return true;
    return false;
}

void Text_copy(char *target, Text source)
{
    while ((*target++ = *source++)) {}
}

bool GameScene_isDemo(void)
{
    return e3 && e3->is_demo_mode;
}

void GameScene_setInitialState(Scene *scene)
{
    if (add_ons && add_ons->flags >> 1 & 1)
        show_add_on_version_error();
    if (GameScene_isDemo()) {
        scene->state = LUNCH_TITLE;
        Text_copy(scene->name, "2nd");
    } else if (is_first_launch) {
        is_first_non_demo_launch = 1;
        scene->state = NEW_SAVE;
        Text_copy(scene->name, FIRST_SEQUENCE);
    } else {
        scene->state = LUNCH_TITLE;
        Text_copy(scene->name, "TitleMenu");
    }
}

void GameScene_initialize(Scene *scene)
{
    static const struct { void (*act)(Text); Text what; } early[] = {
        {load, "Env.sgenvb"}, {create_heap, "GameScene"}, {create_heap, "StageBinder"},
        {start_thread, "GameScene TaskMgr"},
    };
    LIST(first, "AutoPlacementFlowMgr", "FadeProgress", "DungeonPackMgr", "PlayerInfo", "PlayerResetPosMgr",
         "GameSceneSubsys3", "GameSceneSubsys4", "GameSceneSubsys5", "ActorHeapUtil", "E3Mgr", "aoc2", "aoc3",
         "DamageInfoMgr", "CookingMgr", "GameSceneSubsys7", "ActorLimiter", "GameSceneSubsys9", "GameSceneSubsys10",
         "IceBlockMgr", "AmiiboMgr", "GameSceneSubsys11", "GameSceneSubsys12", "GameSceneSubsys13",
         "GameSceneSubsys14", "GameSceneSubsys15", "ResidentActorMgr");
    LIST(second, "OnUiActorMgr", "CreatePlayerEquipActorMgr", "CreatePlayerTrashActorMgr", "TipsMgr", "nxargs");
    LIST(files, "GlobalParameter's actor pack", "System/BuildTime.txt", "tips", "ResidentActors.byml", "event flows");

    for (int n = 0; n < 4; n++)
        early[n].act(early[n].what);
    EACH(name, first)
        create(*name);
    create_heap("UI");
    create("uiManager");
    load("Fade");
    EACH(name, second)
        create(*name);
    initialize_graphics_layer();
    create("ErrorViewerTask");
    set_handler("GetDemo");
    set_handler("CheckWeaponFreeSlot1");
    set_handler("CheckWeaponFreeSlot2");
    create("SaveSystem");
    GameScene_setInitialState(scene);
    create("GlobalParameter");
    EACH(name, files)
        load(*name);
    create("KingEditor");
    initialize_e3();
}

bool GameScene_showsProgress(Text name)
{
    LIST(quiet, "1st", "2nd", "Presentation", "TitleMenu", FIRST_SEQUENCE, "StartupSaveCheckStage");
    EACH(other, quiet)
        if (Text_equals(name, *other))
            return false;
    for (; *name; name++)
        if (Text_equals(name, "Viewer"))
            return false;
    return true;
}

void GameScene_startLoading(Text name)
{
    LIST(with_pack, "CDungeon", "MainFieldDungeonStage");
    finish_startup_logo();
    if (Text_equals(name, FIRST_SEQUENCE))
        clear_all_caches();
    work_on("debug");
    work_on("E3Mgr");
    if (GameScene_showsProgress(name)) {
        show_screen("Fade");
        show_screen("FadeStatus");
        show_screen("LoadSaveIcon");
    } else {
        open_screen("Fade");
    }
    work_on("StageSelect");
    stop_compaction();
    if (Text_startsWithAny(name, with_pack))
        load_dungeon_pack(name);
    start_thread("ActorCreate");
    reset_progress();
    set_progress(0);
    mark_loading();
}

void GameScene_commonRun(Scene *scene, bool is_new_save)
{
    uint32_t status = scene->status++;
    if (status == 0)
        GameScene_startLoading(scene->name);
    if (status == 2 && scene->state != LUNCH_TITLE)
        work_on("LayerMgrTask");
    if (status == 0xA && is_loading_screen_visible())
        update_tips(scene->name);
    if (status >= 0xB) {
        scene->is_new_save = is_new_save;
        scene->status = 0;
        scene->state = STAGE_TRANSITION;
        scene->stage_status = 2;
    }
}

void GameScene_runState(Scene *scene)
{
    switch (scene->state) {
    case LUNCH_TITLE:
        if (scene->status == 0xA)
            create_title_binder(true);
        GameScene_commonRun(scene, false);
        break;
    case STAGE_SELECT:
        GameScene_commonRun(scene, false);
        break;
    case NEW_SAVE:
        GameScene_commonRun(scene, true);
    }
}

void GameScene_prepareActors(Scene *scene)
{
    LIST(with_background, FIRST_SEQUENCE, "MainField", "GameTestField", "GameTestField2", "AocField", "CDungeon",
         "MainFieldDungeonStage", "GameTestDungeon", "MonolithTestDungeon", "SrdTestDungeon", "MarioClubTestDungeon",
         "TestField", "研修用", "MonolithTest100enemy", "MinimumField", "ActorViewer");
    work_on("PlacementMgr");
    actor_system[0x13A] = 0;
    update_map_flags();
    clear_actor_create_queue();
    if (!has_actor_heap) {
        create_heap("uking::Stage::ForBaseProcDual");
        has_actor_heap = 1;
    }
    actor_system[0x139] = 0;
    if (Text_startsWithAny(scene->name, with_background))
        start_background();
    if (scene->is_new_save)
        initialize_pause_menu();
    if (scene->binder == BINDER_TITLE)
        load("Layout/Title.blarc");
    if (scene->is_new_save && !awakening_demo_played) {
        request_event("Demo169_0");
        awakening_demo_played = 1;
    }
    work_on("PhysicsMemSys");
}

bool GameScene_generateStage(Scene *scene)
{
    terrain->flags |= 0x180;
    switch (scene->step) {
    case 0:
        if (scene->binder == BINDER_TITLE)
            load("Title.pack");
        work_on("StageSelect");
        break;
    case 1:
        if (!dungeon_pack_loaded)
            break;
        if (!is_dungeon_pack_ready())
            return false;
        activate_pack("dungeon");
        break;
    case 2:
        if (scene->binder != BINDER_TITLE)
            break;
        if (!is_title_pack_ready())
            return false;
        activate_pack("title");
        break;
    case 3:
        GameScene_prepareActors(scene);
        break;
    case 4:
        if (!is_background_done())
            return false;
        work_on("uiManager");
        set_statistics_paths(scene->map_type);
        set_add_on_map(scene->map_type, scene->map_name);
        break;
    case 5:
        work_on("PhysicsMemSys");
        request_pre_delete();
        stop_thread("ActorCreate");
        work_on("Renderer");
        work_on("Graphics");
        break;
    case 6:
        load("env.genvb");
        if (scene->binder >= BINDER_TITLE)
            break;
        set_progress(40);
        work_on("Graphics");
        work_on("OnUiActorMgr");
        start_thread("loadTera");
        break;
    case 7:
        if (scene->binder < BINDER_TITLE && !is_tera_loaded())
            return false;
        break;
    case 8:
        if (!is_tera_collision_ready())
            return false;
    }
    return ++scene->step > 13;
}

void Telemetry_reportDungeon(Text event, Text name)
{
    LIST(reported, "Remains", "Dungeon", "FinalTrial");
    for (Text rest = name; *rest; rest++)
        if (Text_startsWithAny(rest, reported)) {
            report_dungeon(event, name);
            return;
        }
}

void IndoorStageBinder_init(Scene *scene, Text map_name)
{
    if (Text_equals(scene->map_name, map_name))
        return;
    Telemetry_reportDungeon("leave", scene->map_name);
    Telemetry_reportDungeon("enter", map_name);
    Text_copy(scene->map_name, map_name);
}
