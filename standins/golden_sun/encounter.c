/* The stand-in's random encounters. */
#include "game.h"

typedef struct {
    u16 rate, level, groups[8];
    u8 weights[8];
} Zone;

extern const Zone gZones[104];
extern const u16 gBattleMusic[];

int Party_AverageLevel(void);
IN_IWRAM s32 Fixed_Multiply(s32 a, s32 b);
IN_IWRAM s32 Fixed_Divide(s32 divisor, s32 dividend);

/* The game's forced battle reads a row pointer that it never set: whatever the caller had in r9. */
register const Zone *gLeftInR9 __asm__("r9");

ROUTINE void Encounter_SelectMusic(int zone, int slot) {
    u16 key = zone * 16 + slot, song = 18;
    if (!Flag_Test(364)) {
        const u16 *entry = gBattleMusic;
        song = *entry & 0xFFF;
        while (*++entry != 0 && *entry != key) {
            if (*entry & 0x8000)
                song = *entry & 0xFFF;
        }
    }
    gGame.battle_music = song;
}

ROUTINE int Encounter_SelectEnemyGroup(int zone, s32 steps) {
    FieldWork *work = gWork;
    const Zone *row = gLeftInR9;

    if (!Flag_Test(351)) {
        if (Flag_Test(352) || Flag_Test(353) || zone == 0 || gGame.cloaked)
            return 0;
        row = &gZones[zone];
        u32 rate = row->rate;
        if (rate == 0 || (Flag_Test(5) && Unit_Get(5)->experience > 130))
            return 0;

        int excess = Party_AverageLevel() - row->level;
        if (excess > 0) {
            if (gGame.avoid_distance)
                return 0;
            rate += excess > 5 ? 25 : excess * 5;
        }
        if (work->bias == 0) {
            s32 sum = Random16();
            sum -= Random16();
            sum += Random16();
            sum -= Random16();
            work->bias = sum / 2;
        }
        s32 step = Fixed_Divide((rate << 20) + (rate * 16 - 16) * work->bias, 0x100000);
        gGame.encounter_steps = (u32)gGame.encounter_steps + Fixed_Multiply(step, steps);
        if (gGame.encounter_steps < work->threshold)
            return 0;
    }

    work->bias = 0;
    u32 total = 0;
    for (int slot = 0; slot < 8; slot++)
        total += row->weights[slot];
    if (total == 0)
        return 0;
    int slot = 0;
    for (s32 pick = Random16() * total >> 16; (pick -= row->weights[slot]) >= 0;)
        slot++;
    Encounter_SelectMusic(zone, slot);
    return row->groups[slot];
}
