/* The stand-in's snapshot of a scene's actors. */
#include "game.h"

enum { CAPACITY = 32, END = 0xFF };

extern struct {
    u8 slots[CAPACITY];
    Actor actors[CAPACITY];
    u8 animations[CAPACITY], sprite_flags[CAPACITY], priorities[CAPACITY];
} gSaved;
extern struct {
    s32 *focus;
} *gView;

void animate(Actor *actor, int animation), set_sprite_flags(Actor *actor, int flags), idle(Actor *actor);

ROUTINE void save(int n, int slot) {
    const Actor *actor = gWork->actors[slot];
    gSaved.slots[n] = slot;
    Dma_Copy(&gSaved.actors[n], actor, sizeof *actor);
    gSaved.animations[n] = gSaved.sprite_flags[n] = gSaved.priorities[n] = 0;
    if (actor->kind == 1) {
        gSaved.animations[n] = actor->sprite->animation;
        gSaved.sprite_flags[n] = actor->sprite->flags;
        gSaved.priorities[n] = actor->sprite->priority;
    }
}

ROUTINE void ObjectTable_Snapshot(void) {
    int slots = gWork->mode == WORLD_MAP ? 8 : 66, n = 0;
    for (int slot = 0; slot < slots && n < CAPACITY; slot++) {
        if (gWork->actors[slot])
            save(n++, slot);
    }
    while (n < CAPACITY)
        gSaved.slots[n++] = END;
}

ROUTINE void put_back(int n, Actor *actor) {
    Sprite *live = actor->sprite;
    Dma_Copy(actor, &gSaved.actors[n], sizeof *actor);
    if (gSaved.animations[n])
        animate(actor, gSaved.animations[n]);
    set_sprite_flags(actor, gSaved.sprite_flags[n]);
    live->priority = live->shadow_priority = gSaved.priorities[n] & 3;
    actor->sprite = live;
    if (gSaved.slots[n] == gGame.leader) {
        gWork->camera->y = gWork->camera->ground = gView->focus[1] = actor->y;
        idle(actor);
    }
}

ROUTINE void ObjectTable_Restore(void) {
    for (int n = 0; n < CAPACITY && gSaved.slots[n] != END; n++) {
        int slot = gSaved.slots[n];
        if (slot < 192 && gWork->actors[slot])
            put_back(n, gWork->actors[slot]);
    }
}
