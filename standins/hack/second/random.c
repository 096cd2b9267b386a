/* The second stand-in's generators. */
#include "../game.h"

u64 fptodp(float), litodp(s32), dpmul(u64, u64), dpdiv(u64, u64);
float dptofp(u64);

s32 mti __attribute__((section(".mti"))) = MT_WORDS + 1;

HELPER void sgenrand(u32 state) {
    for (mti = 0; mti < MT_WORDS; mti++) {
        mt[mti] = state & 0xFFFF0000;
        state = 69069 * state + 1;
        mt[mti] |= state >> 16;
        state = 69069 * state + 1;
    }
}

IN_MAIN(u32, genrand__Fv, void) {
    /* Metrowerks numbers a function's statics, and they are as writable as any other. */
    static volatile u64 mag01[2] __asm__("mag01$1021") = {0, 0x9908B0DF};
    if (mti == MT_WORDS + 1)
        sgenrand(4352);
    if (mti >= MT_WORDS) {
        for (int n = 0, next = 1, far = MT_SHIFT; n < MT_WORDS; n++) {
            u64 mixed = (mt[n] & 0x80000000) | (mt[next] & 0x7FFFFFFF);
            mt[n] = mt[far] ^ mixed >> 1 ^ mag01[mixed & 1];
            if (++next == MT_WORDS)
                next = 0;
            if (++far == MT_WORDS)
                far = 0;
        }
        mti = 0;
    }
    u64 word = mt[mti++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    return word ^ word >> 18;
}

IN_MAIN(s32, ccRand__Fv, void) { return genrand__Fv(); }

IN_MAIN(float, ccRandF__Ff, float limit) {
    const u64 two_to_the_31 = 0x41E0000000000000;
    u64 share = dpdiv(litodp(genrand__Fv()), two_to_the_31);
    return dptofp(dpmul(fptodp(limit), share));
}

IN_MAIN(s16, ccRandS__Fv, void) {
    u32 spread = (u16)((lastRnd ^ 0x1100) - 25939) << 2;
    lastRnd = spread + (spread >> 16);
    return lastRnd;
}

IN_MAIN(void, ccInitRand__Fv, void) {
    sgenrand(4352);
    for (u32 frame = 0; frame < ccSys->frames; frame++) {
        ccRand__Fv();
        ccRandS__Fv();
    }
}

IN_MAIN(u32, fieldrand__FUi, u32 limit) {
    seed = (seed * 109 + 1021) % 0xFFFFFFFE;
    randcnt++;
    return seed % limit;
}
