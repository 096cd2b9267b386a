/* The stand-in's particles. */
#include "game.h"

Sprite *create_sprite(int kind);
void sprite_animation(Sprite *sprite, int animation), move_slot(Slot *slot), draw_slot(Slot *slot);

ROUTINE void EffectSlot_Init(Slot *slot, int kind, s32 x, s32 z) {
    Dma_Clear(slot, sizeof *slot);
    Sprite *sprite = slot->sprite = create_sprite(kind);
    if (sprite)
        sprite->priority = sprite->flags = 0;
    slot->x = slot->origin_x = x;
    slot->z = slot->origin_z = z;
    slot->goal_x = slot->goal_z = INT32_MIN;
    slot->top_speed = 0x20000;
    slot->acceleration = slot->scales[0] = slot->scales[1] = 0x10000;
    slot->options[0] = slot->options[1] = slot->moves = slot->drawn = slot->active = 1;
    slot->phase = Random16();
    slot->layer = 4;
    sprite_animation(sprite, 1);
}

ROUTINE void update(Slot *slot) {
    if (!slot->active)
        return;
    slot->age++;
    if (slot->delay)
        slot->delay--;
    else if (slot->callback)
        slot->callback(slot);
    if (!slot->active)
        return;
    if (slot->moves)
        move_slot(slot);
    if (slot->drawn)
        draw_slot(slot);
}

ROUTINE void EffectSlots_Update(void) {
    for (int n = 0; n < 24; n++)
        update(&gEffect->slots[n]);
}
