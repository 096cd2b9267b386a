/* The stand-in's choice of encounter zones and backdrops. */
#include "game.h"

typedef struct {
    s16 scene, entrance;
    s16 flag : 15;
    u16 ground0 : 1;
    s16 first_zone;
} SceneRule;

typedef struct {
    s16 kind, behavior, flag, zone;
} MapRule;

extern const SceneRule gSceneRules[];
extern const MapRule gMapRules[];
extern const u32 gBackdrops[];

int terrain(void *position, s32 *kind);

ROUTINE int holds(int wanted, int found, int flag) {
    return (wanted == -1 || wanted == found) && (flag == -1 || !Flag_Test(flag));
}

ROUTINE const SceneRule *find_scene_rule(void) {
    for (const SceneRule *rule = gSceneRules; rule->scene != -1; rule++) {
        if (rule->scene == gGame.here.scene && holds(rule->entrance, gGame.here.entrance, rule->flag))
            return rule;
    }
    return NULL;
}

ROUTINE int ends_search(u32 entry) { return entry == 0 || entry == (u32)gGame.here.scene; }

ROUTINE void Encounter_SelectSceneZones(int use_rules) {
    const SceneRule *rule = use_rules ? find_scene_rule() : NULL;
    int zone = rule ? rule->first_zone : 0;
    gWork->zones[0] = 0;
    for (int ground = 1; ground < 8; ground++) {
        gWork->zones[ground] = zone;
        if (zone)
            zone++;
    }
    if (rule && rule->ground0) {
        gWork->zones[0] = gWork->zones[1];
        gWork->zones[1] = 0;
    }
    gWork->bias = 0;
    gWork->threshold = 0x100000;
    for (const u32 *entry = gBackdrops; !ends_search(*entry); entry++) {
        if (*entry >> 31)
            gGame.backdrop = *entry;
    }
}

ROUTINE int Encounter_WorldMapZone(void *position) {
    static const u8 backdrops[8] = {57, 56, 58, 60, 54, 55, 55, 54};
    s32 kind;
    u32 behavior = terrain(position, &kind);
    gGame.backdrop = behavior < 8 ? backdrops[behavior] : 57;
    for (const MapRule *rule = gMapRules; rule->kind != -1; rule++) {
        if (rule->kind == kind && holds(rule->behavior, behavior, rule->flag))
            return rule->zone;
    }
    return 0;
}
