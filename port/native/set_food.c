/* .hack//Infection's SetFood, for the case set_food. Its behaviour was established by Toyz/piney_apples. */
#include <stdbool.h>

#include "set_food.h"

enum { GIMMICK = 1, FIELD = 1, SPRING = 20, MOST_NODES = 3, CHIPS_ACROSS = 40 };
static const int32_t FOODS[] = {23, 24, 25, 26, 33, 27, 28, 29, 30, 31, 32, 23};
static const tw_ee32 ONE = 0x3F800000;

static void emit(const tw_World *w, const tw_Calls *calls, int32_t id, tw_Vec pos) {
    tw_EntryParam entry = {
        .pos = pos, .dirc = {.w = ONE}, .type_ = GIMMICK, .id = id,
        .area = FIELD, .area_num = tw_GameState_ptr_at(calls, w->game)->field,
        .floor = -1, .block = -1, .x = -1, .y = -1, .ent_root = -1, .land = 0, .param = {-1, -1, -1, -1},
    };
    tw_call_enter(calls, tw_Opaque_ptr_at(calls, w->entry_control), &entry);
}

static void scatter(const tw_World *w, const tw_Calls *calls, tw_Vec origin, tw_Model_ptr anm, tw_Model_ptr clump) {
    tw_Found found;
    if (anm.address)
        tw_call_search_anm(calls, tw_Model_ptr_at(calls, anm), "OBJ_xgfood0a*", &found);
    else
        tw_call_search_clump(calls, tw_Model_ptr_at(calls, clump), "OBJ_xgfood0a*", &found);
    if (found.count < 1 || found.count > MOST_NODES)
        return;

    bool used[MOST_NODES] = {false};
    for (uint32_t left = tw_call_fieldrand(calls, found.count) + 1; left > 0; left--) {
        int32_t node;
        do /* in the game a negative remainder finds a mark below its array, and so it draws again */
            node = (int32_t)tw_call_genrand(calls) % found.count;
        while (node < 0 || used[node]);
        used[node] = true;

        tw_Vec at = tw_Coord_ptr_at(calls, tw_Node_ptr_at(calls, found.table)[node].coord)->place;
        tw_Vec pos = {calls->ee_add(at.x, origin.x), calls->ee_add(at.y, origin.y), calls->ee_add(at.z, origin.z), ONE};
        emit(w, calls, FOODS[tw_Manager_ptr_at(calls, w->manager)->field_type], pos);
    }
}

void twinrun_set_food(tw_World *w, const tw_Calls *calls) {
    const tw_Field *field = tw_Field_ptr_at(calls, w->world);
    if (field->water) {
        tw_Vec pos = tw_KeyObject_ptr_at(calls, field->key_objects[field->water])->wp;
        pos.z = 0;
        emit(w, calls, SPRING, pos);
    }
    for (int32_t n = 0; n < field->key_count; n++) {
        const tw_KeyObject *key = tw_KeyObject_ptr_at(calls, field->key_objects[n]);
        scatter(w, calls, key->wp, key->anm, key->clump);
    }
    for (int y = 0; y < CHIPS_ACROSS; y++) {
        for (int x = 0; x < CHIPS_ACROSS; x++) {
            const tw_Chip *chip = tw_Chip_ptr_at(calls, field->chips[x][y]);
            if (chip)
                scatter(w, calls, chip->wp, chip->anm, chip->clump);
        }
    }
}
