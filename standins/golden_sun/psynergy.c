/* The stand-in's field Psynergy. */
#include "game.h"

typedef struct {
    u8 unused_0[9], cost, unused_a[2], kind;
} Ability;

typedef struct {
    u32 key;
    u16 options;
} Event;

enum { MIND_READ = 2, REVEAL = 8, HALT, CLOAK, AVOID = 16, RETREAT_ABILITY = 149 };

const Ability *ability_record(int ability);
const Event *find_event(int key, int kind, int *found);
int ask(int), run_expiry(int), find_target(int, int), filter_target(int), find_talk_event(int);
void stop_leader(void), close_text(void), world_begin(void), world_end(void), close_scene(void), cast_pose(void);
void end_pose(void), push_text(int, int), message(int, int), add_pp(int, int), open_scene(int, int);
void set_pair(int, int), run_action(const Event *, int, int), mind_read(int, int), resume(int), pause(int);
void move(void), ply(void), force(void), douse(void), frost(void), lift(void), carry(void), growth(void);
void catch(void), whirlwind(void), halt(void), reveal(void), cloak(void), retreat(void), avoid(void);
void move_on(int), ply_on(int), force_on(int), douse_on(int), frost_on(int), lift_on(int), carry_on(int);
void growth_on(int), catch_on(int), whirlwind_on(int), halt_on(int);
void end_reveal(void), end_cloak(void), end_avoid(void), end_mind_read(void);

ROUTINE void release_paused(void) {
    if (gGame.paused_actor != -1) {
        resume(gGame.paused_actor);
        gGame.paused_actor = -1;
    }
}

ROUTINE void halt_whoever_is_ahead(void) {
    release_paused();
    int target = filter_target(find_target(gGame.leader, HALT));
    if (!find_talk_event(target)) {
        halt();
        return;
    }
    set_pair(gGame.leader, target);
    halt_on(target);
    pause(target);
    gGame.paused_actor = target;
}

ROUTINE void freeze_target(int frozen) {
    if (gEffect->target != gGame.paused_actor)
        gEffect->target_actor->frozen = frozen;
}

ROUTINE void BattleFx_Run(void) {
    switch (gEffect->kind) {
    case 1: move(); break;
    case 3: ply(); break;
    case 4: force(); break;
    case 5: douse(); break;
    case 6: frost(); break;
    case 7: lift(); break;
    case 11: carry(); break;
    case 12: growth(); break;
    case 13: catch(); break;
    case 14: whirlwind(); break;
    case 15: retreat(); break;
    case REVEAL: reveal(); break;
    case CLOAK: cloak(); break;
    case AVOID: avoid(); break;
    case HALT: halt_whoever_is_ahead(); break;
    case MIND_READ:
        if (gWork->reveal_active)
            end_reveal();
        mind_read(gEffect->caster, gEffect->target);
    }
}

ROUTINE void BattleFx_DispatchRequestKind(void) {
    int target = gEffect->target;
    gEffect->enabled = 0;
    switch (gEffect->kind) {
    case 1: move_on(target); break;
    case 3: ply_on(target); break;
    case 4: force_on(target); break;
    case 5: douse_on(target); break;
    case 6: frost_on(target); break;
    case 7: lift_on(target); break;
    case 11: carry_on(target); break;
    case 12: growth_on(target); break;
    case 13: catch_on(target); break;
    case 14: whirlwind_on(target); break;
    case 15: retreat(); break;
    case REVEAL: reveal(); break;
    case CLOAK: cloak(); break;
    case AVOID: avoid(); break;
    case HALT:
        release_paused();
        pause(target);
        gGame.paused_actor = target;
        halt_on(target);
        break;
    case MIND_READ:
        if (gWork->reveal_active)
            end_reveal();
        freeze_target(1);
        mind_read(gEffect->caster, target);
    }
}

ROUTINE void Psynergy_Finish(void) {
    if (gEffect->kind == MIND_READ) {
        end_mind_read();
        freeze_target(0);
    }
}

ROUTINE void Psynergy_Expire(void) {
    if (gEffect->kind == REVEAL)
        end_reveal();
    else if (gEffect->kind == CLOAK)
        end_cloak();
    else if (gEffect->kind == AVOID)
        end_avoid();
}

ROUTINE int refuse(int user, int ability, int text) {
    push_text(user, 1);
    push_text(ability, 4);
    message(text, 1);
    return 0;
}

ROUTINE void cast(int user, int ability, int kind) {
    int found, target = -1;
    const Event *before = find_event(0x10000005, kind, &found), *after = find_event(5, kind, &found);
    const Event *other = find_event(0x50000005, kind, &found);
    Flag_Set(320);
    Flag_Set(321);
    if (before || after || other) {
        target = find_target(gGame.leader, kind);
        if (after && after->options & 0x400) {
            Flag_Clear(320);
            Flag_Clear(321);
        }
    } else {
        Flag_Clear(321);
    }
    if (gWork->mode == WORLD_MAP)
        world_begin();
    open_scene(ability, 0);
    gWork->casting = 1;
    set_pair(gGame.leader, target);
    cast_pose();
    run_action(before, user, target);
    if (Flag_Test(320)) {
        if (Flag_Test(321))
            BattleFx_DispatchRequestKind();
        else
            BattleFx_Run();
    }
    end_pose();
    run_action(after, user, target);
    if (Flag_Test(320))
        Psynergy_Finish();
    Flag_Clear(320);
    Flag_Clear(321);
    gWork->casting = 0;
    close_scene();
    if (gWork->mode == WORLD_MAP)
        world_end();
}

ROUTINE int Field_UsePsynergy(int command) {
    int ability = command & 0x3FF, user = command >> 10 & 15, kind = ability_record(ability)->kind;
    if (user == 15)
        user = 0;
    stop_leader();
    Flag_Clear(325);
    if (Flag_Test(382) || (gWork->mode == WORLD_MAP && ability == 144))
        return refuse(user, ability, 0x91F);
    if (ability == RETREAT_ABILITY) {
        if (Flag_Test(324))
            return refuse(user, ability, 0x921);
        push_text(ability, 4);
        message(0x920, 13);
        int declined = ask(1);
        close_text();
        if (declined)
            return 0;
        gGame.here.scene = gGame.retreat.scene;
        gGame.here.entrance = gGame.retreat.entrance;
        gWork->requests[EXIT] = 999;
    }
    if (command & 0x2000)
        return run_expiry(command);
    int cost = ability_record(ability)->cost;
    if (Unit_Get(user)->pp < cost) {
        refuse(user, ability, 0x91E);
        if (ability == RETREAT_ABILITY)
            gWork->requests[EXIT] = 0;
        return 0;
    }
    add_pp(user, -cost);
    cast(user, ability, kind);
    return 0;
}
