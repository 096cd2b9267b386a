/* The stand-in's generator, flags, party, DMA and arithmetic. */
#include "game.h"

extern u32 gRandomState;
extern volatile u32 gDma3[3];

ROUTINE u32 Random16(void) {
    gRandomState = gRandomState * 0x41C64E6D + 0x3039;
    return gRandomState << 8 >> 16;
}

ROUTINE int Flag_Test(int flag) { return gFlags[(flag & 0xFFF) >> 3] >> (flag & 7) & 1; }

ROUTINE void Flag_Set(int flag) { gFlags[(flag & 0xFFF) >> 3] |= 1 << (flag & 7); }

ROUTINE void Flag_Clear(int flag) { gFlags[(flag & 0xFFF) >> 3] &= ~(1 << (flag & 7)); }

static void transfer(void *to, const volatile void *from, u32 control) {
    gDma3[0] = (u32)from;
    gDma3[1] = (u32)to;
    gDma3[2] = control;
}

ROUTINE void Dma_Copy(void *to, const void *from, u32 size) { transfer(to, from, 0x84000000 | size / 4); }

ROUTINE void Dma_Clear(void *to, u32 size) {
    volatile u32 zero = 0;
    transfer(to, &zero, 0x85000000 | size / 4);
}

ROUTINE Unit *Unit_Get(int id) { return &gUnits[id]; }

ROUTINE int Party_Count(void) {
    int count = 0;
    for (int id = 0; id < 8; id++)
        count += Flag_Test(id);
    return count;
}

ROUTINE int Party_AverageLevel(void) {
    int count = Party_Count(), sum = 0;
    if (count == 0)
        return 0;
    for (const u8 *id = gGame.party_order; id != gGame.party_order + count; id++)
        sum += Unit_Get(*id)->level;
    return Divide(sum, count);
}

/* Long division, which gives all ones for a zero divisor. */
IN_IWRAM s32 Divide(s32 dividend, s32 divisor) {
    u32 left = dividend < 0 ? -(u32)dividend : (u32)dividend;
    u32 step = divisor < 0 ? -(u32)divisor : (u32)divisor;
    u32 quotient = 0;
    for (int bit = 31; bit >= 0; bit--) {
        if (left >> bit >= step) {
            left -= step << bit;
            quotient |= 1u << bit;
        }
    }
    return (dividend ^ divisor) < 0 ? -quotient : quotient;
}

IN_IWRAM s32 Fixed_Multiply(s32 a, s32 b) { return (int64_t)a * b >> 16; }

IN_IWRAM s32 Fixed_Divide(s32 divisor, s32 dividend) { return (int64_t)dividend * Divide(1 << 30, divisor) >> 14; }
