/* The callees that cases hook. */
#include "game.h"

const char gMark[] = "TWINRUN STAND-IN";
u32 gSeed;
s32 gLastSound;

HOOKED u32 Random(void) {
    gSeed = gSeed * 0x41C64E6D + 0x6073;
    return gSeed >> 16;
}

HOOKED void PlaySound(s32 sound) {
    gLastSound = sound;
}
