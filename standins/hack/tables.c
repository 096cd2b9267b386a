/* The tables of both stand-ins, each in a section of its own that is linked at its retail address. */
#include "field.h"
#include "symbol.h"

s32 effDungeonEntranceColor[7] __attribute__((section(".colours"))) = {-1, 0x66, 0x67, 0x68};

s16 symbolSkillTbl[16] __attribute__((section(".skills"))) = {
    296, 296, 297, 298, 299, 300, 301, 302, 303, 187, 188, 189, 190, 191, 192, 296,
};

/* The factors of t^3, t^5, t^7 and t^9 in the series for a sine. */
u32 S5432[4] __attribute__((aligned(16), section(".series"))) = {0xBE2AAAA4, 0x3C08873E, 0xB94FB21F, 0x362E9C14};
