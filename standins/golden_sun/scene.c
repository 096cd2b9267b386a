/* The stand-in's field loop. */
#include "game.h"

enum { KEY_B = 2, KEY_SELECT = 4, KEY_L = 0x200 };

extern struct {
    u32 unused_0;
    void (*init)(void);
    u32 unused_8[5];
    void *(*placements)(void);
    u32 unused_20;
    void *(*events)(void);
} gOverlay;
extern struct {
    u32 unused_0;
    u16 hidden;
} *gDisplay;
extern u8 gDebug, gTileBlocks[512], gCells[];
extern u16 gPalette[];

void Encounter_SelectSceneZones(int use_rules), ObjectTable_Snapshot(void), ObjectTable_Restore(void);
int Field_UsePsynergy(int command);

FieldWork *alloc(int slot, int size);
int arrival_effect(void), item_limit(int), find_talk_target(int), find_talk_event(int), tile_ahead(void);
int current_music(void);
void reset_tasks(void), load_world_map(void), init_ui(void), apply_entrance(void), place_djinn(void);
void world_block(void), center_camera(void), place_markers(void), init_fade(void), set_return_point(void);
void resume_cloak(void), begin_event(void), end_event(void), stop_leader(void), visibility(void);
void close_notice(void), debug_menu_a(void), debug_menu_b(void), main_menu(void), refresh_lure(void);
void palette_editor(void), reset_effects(void);
void release(int), wait(int), djinn_event(int), load_map(int), init_objects(int), show_place(int), sound(int);
void show_world_map(int), run_event(int), battle_transition(int), run_touch(int), run_push(int), talk(int);
void search(int), pause_menu(int), place_actors(void *);
void world_graphics(int, int), set_fade(int, int), fade_in(int, int), fade_out(int, int), give_item(int, int);
void push_text(int, int), message(int, int), use_item(int, int), process_step(int, int, int, int);
void idle(Actor *), animate(Actor *, int);
void control_mode1(Actor *), control_mode2(Actor *), control_world(Actor *), control_walk(Actor *);

#define LEADER (gWork->actors[gGame.leader])

ROUTINE int Field_CountRequests(void) {
    int sum = gWork->requests[DESCRIPTOR];
    for (int kind = 0; kind < REQUESTS; kind++)
        sum += gWork->requests[kind];
    return sum;
}

/* Field by field: a Place is only 2-aligned, and there is no memcpy. */
static void set_place(Place *place, int scene, int entrance) {
    place->scene = scene;
    place->entrance = entrance;
}

ROUTINE void load(FieldWork *work) {
    Flag_Clear(259);
    set_place(&gGame.fallback, gGame.here.scene, gGame.here.entrance);
    set_place(&gGame.next, -1, -1);
    set_place(&gGame.defeat, -1, -1);
    reset_tasks();
    djinn_event(0);
    if (gGame.map == 1) {
        load_world_map();
        gGame.perspective = 1;
        Encounter_SelectSceneZones(0);
        work->mode = WORLD_MAP;
    } else {
        load_map(gGame.map);
        Encounter_SelectSceneZones(1);
        work->mode = 2;
    }
    init_objects(work->mode);
    init_ui();
    Dma_Clear(work->requests, sizeof work->requests);
    work->events = gOverlay.events();
    apply_entrance();
    place_actors(gOverlay.placements());
    if (Flag_Test(265))
        ObjectTable_Restore();
    if (gGame.pending_djinn)
        place_djinn();
    if (work->mode == WORLD_MAP) {
        world_block();
        world_graphics(gGame.x, gGame.z);
    } else {
        center_camera();
    }
    place_markers();
    init_fade();
    set_fade(0x10000, 0);
    work->fade_kind = 256;
    work->fade_frames = 16;
    work->cells = gCells;
    if (gGame.variant == 2)
        Flag_Set(324);
    else
        work->walking_scale = 0x199;
    if (!Flag_Test(265)) {
        set_return_point();
        gGame.hazard_limit = 16;
        gGame.hazard_damage = 1;
        gGame.hazard_mode = gGame.cloaked = 0;
        gGame.paused_actor = -1;
    }
    resume_cloak();
    work->notice = -1;
    gOverlay.init();
}

ROUTINE void arrive(FieldWork *work) {
    if (!work->faded_in) {
        fade_in(work->fade_kind, work->fade_frames);
        work->faded_in = 1;
        gPalette[0] = 0;
        if (!arrival_effect())
            wait((work->fade_frames + 1) / 2);
    }
    if (Flag_Test(303)) {
        Flag_Clear(303);
        show_place(gGame.here.scene);
    }
    if (gGame.pending_djinn) {
        djinn_event(gGame.pending_djinn);
        gGame.pending_djinn = 0;
    }
    if (gGame.pending_item) {
        begin_event();
        if (!item_limit(gGame.pending_item))
            give_item(gGame.pending_item, 0);
        end_event();
        gGame.pending_item = 0;
    }
}

ROUTINE int gauge(int current, int most) {
    int share = Divide(current * 0x4000, most);
    if (share > 0x4000)
        return 0x4000;
    return share > 0 ? share : current != 0;
}

ROUTINE void defeat(void) {
    animate(LEADER, gGame.leader ? 19 : Flag_Test(32) ? 21 : 37);
    sound(59);
    message(0x91B, 1);
    Unit *unit = Unit_Get(gGame.leader);
    unit->hp = 1;
    unit->hp_gauge = gauge(1, unit->max_hp);
    unit->pp_gauge = gauge(unit->pp, unit->max_pp);
    set_place(&gGame.here, gGame.saved.scene, gGame.saved.entrance);
}

/* Returns whether the whole party has fallen. */
ROUTINE int on_event(FieldWork *work, int event) {
    work->busy = 1;
    if (event == -1) {
        stop_leader();
        begin_event();
        for (int n = 0; n < work->fallen_count; n++) {
            animate(LEADER, 22);
            push_text(work->fallen[n], 1);
            message(0x91A, 1);
        }
        if (!work->survivor_count) {
            defeat();
            end_event();
            return 1;
        }
        end_event();
    } else if (event == -888) {
        stop_leader();
        show_world_map(27);
    } else if (event == -889) {
        stop_leader();
        visibility();
    } else {
        run_event(event);
    }
    work->busy = 0;
    return 0;
}

ROUTINE void on_examine(s16 *requests) {
    close_notice();
    int target = find_talk_target(gGame.leader), cell;
    int opens_menu = 0;
    if (target != -1 && find_talk_event(target))
        requests[DESCRIPTOR] = target | 0x1000;
    else if ((cell = tile_ahead()))
        requests[TILE] = cell;
    else
        opens_menu = 1;
    requests[MENU] = opens_menu;
}

ROUTINE int debug_keys(u32 keys) { return gDebug && (gKeys & keys) == keys; }

ROUTINE void on_menu(FieldWork *work) {
    close_notice();
    stop_leader();
    sound(111);
    begin_event();
    Flag_Set(262);
    if (debug_keys(KEY_B | KEY_SELECT)) {
        debug_menu_a();
    } else if (Flag_Test(263)) {
        work->requests[EVENT] = 250;
    } else {
        work->menu_closed = 0;
        main_menu();
        work->menu_closed = 1;
    }
    end_event();
    Flag_Clear(262);
    refresh_lure();
}

ROUTINE void open_pause_menu(void) {
    int free = 0;
    for (int n = 0; n < 512; n++)
        free += (gTileBlocks[n] + 1) >> 8;
    if (free < 136) {
        gDisplay->hidden = 1;
        wait(1);
    }
    pause_menu(0);
    gDisplay->hidden = 0;
}

ROUTINE void on_start(FieldWork *work) {
    sound(111);
    stop_leader();
    begin_event();
    Flag_Set(262);
    if (debug_keys(KEY_B)) {
        debug_menu_b();
    } else if (debug_keys(KEY_L)) {
        palette_editor();
    } else if (Flag_Test(263)) {
        work->requests[EVENT] = 250;
    } else {
        reset_effects();
        close_notice();
        gGame.return_cue = current_music();
        if (Flag_Test(382))
            message(0xC2F, 1);
        else
            open_pause_menu();
    }
    end_event();
    Flag_Clear(262);
}

ROUTINE void on_use(FieldWork *work, int kind, int value) {
    if (kind == COMMAND)
        close_notice();
    begin_event();
    if (kind == DESCRIPTOR)
        talk(value & 0xFFF);
    else if (kind == TILE)
        search(value);
    else if (kind == ITEM)
        use_item(value, work->item_argument);
    else
        Field_UsePsynergy(value);
    end_event();
}

ROUTINE void on_request(FieldWork *work, int kind, int value) {
    if (kind == BATTLE) {
        stop_leader();
        ObjectTable_Snapshot();
        gGame.return_cue = -1;
        set_place(&gGame.here, 510, value);
        work->requests[EXIT] = 999;
        battle_transition(value);
        work->bias = gGame.encounter_steps = 0;
    } else if (kind == ACTION) {
        work->busy = 1;
        run_touch(value);
        work->busy = 0;
    } else if (kind == INPUT) {
        run_push(value);
    } else if (kind == EXAMINE) {
        on_examine(work->requests);
    } else if (kind == MENU) {
        on_menu(work);
    } else if (kind == START) {
        on_start(work);
    } else {
        on_use(work, kind, value);
    }
}

/* Handles the most urgent request. Returns an exit code, or 0 to stay. */
ROUTINE int handle(FieldWork *work) {
    static const u8 order[] = {EXIT, EVENT, BATTLE, ACTION, INPUT, EXAMINE,
                               MENU, DESCRIPTOR, TILE, COMMAND, ITEM, START};
    const u8 *next = order;
    while (!work->requests[*next])
        next++;
    int kind = *next, value = work->requests[kind], code = 0;
    if (kind == EXIT) {
        code = value;
    } else if (kind == EVENT) {
        if (on_event(work, value))
            return 999;
    } else {
        on_request(work, kind, value);
    }
    work->requests[kind] = 0;
    return code;
}

ROUTINE void walk(Actor *leader) {
    if (gGame.movement_mode == 2)
        control_mode2(leader);
    else if (gGame.movement_mode == 1)
        control_mode1(leader);
    else if (gWork->mode == WORLD_MAP)
        control_world(leader);
    else
        control_walk(leader);
    do {
        wait(1);
        if (!gDebug || !Flag_Test(355))
            process_step(leader->layer, leader->x, leader->y, leader->z);
    } while (!Field_CountRequests());
}

ROUTINE int play(FieldWork *work) {
    Flag_Clear(265);
    if (!Field_CountRequests())
        arrive(work);
    for (;;) {
        Actor *leader = LEADER;
        Flag_Set(260);
        idle(leader);
        gGame.x = leader->x;
        gGame.y = 0;
        gGame.z = leader->z;
        gGame.heading = leader->facing;
        gGame.layer = leader->layer;
        while (Field_CountRequests()) {
            int code = handle(work);
            if (code)
                return code;
        }
        Flag_Clear(260);
        walk(leader);
    }
}

ROUTINE int Field_RunScene(void) {
    FieldWork *work = alloc(27, sizeof *work);
    Dma_Clear(work, sizeof *work);
    load(work);
    int code = work->requests[EXIT];
    work->requests[EXIT] = 0;
    if (!code)
        code = play(work);
    if (work->faded_in) {
        fade_out(work->fade_kind, work->fade_frames);
        work->faded_in = 0;
        wait(work->fade_frames);
    }
    release(27);
    return code;
}
