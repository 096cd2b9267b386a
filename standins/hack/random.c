/* The first stand-in's generators. */
#include "game.h"

enum { N = MT_WORDS, M = MT_SHIFT };

s32 mti __attribute__((section(".mti"))) = N + 1;

INLINE void fill(u32 s) {
    for (u64 *word = mt; word != mt + N; word++) {
        u32 high = s & 0xFFFF0000;
        s = s * 69069 + 1;
        *word = high | s >> 16;
        s = s * 69069 + 1;
    }
    mti = N;
}

INLINE void twist(int i, int next, int far) {
    u32 y = ((u32)mt[i] & 0x80000000) | ((u32)mt[next] & 0x7FFFFFFF);
    mt[i] = (u32)mt[far] ^ y >> 1 ^ (-(y & 1) & 0x9908B0DF);
}

IN_MAIN(u32, genrand__Fv, void) {
    if (mti >= N) {
        if (mti == N + 1)
            fill(4352);
        for (int i = 0; i < N - M; i++)
            twist(i, i + 1, i + M);
        for (int i = N - M; i < N - 1; i++)
            twist(i, i + 1, i + M - N);
        twist(N - 1, 0, M - 1);
        mti = 0;
    }
    u32 y = mt[mti++];
    y ^= y >> 11;
    y ^= y << 7 & 0x9D2C5680;
    y ^= y << 15 & 0xEFC60000;
    return y ^ y >> 18;
}

IN_MAIN(s32, ccRand__Fv, void) { return genrand__Fv(); }

IN_MAIN(s16, ccRandS__Fv, void) {
    u16 v = (lastRnd ^ 0x1100) - 25939;
    return lastRnd = v << 2 | v >> 14;
}

IN_MAIN(void, ccInitRand__Fv, void) {
    fill(4352);
    for (u32 left = ccSys->frames; left; left--) {
        genrand__Fv();
        ccRandS__Fv();
    }
}

IN_MAIN(u32, fieldrand__FUi, u32 limit) {
    u32 modulus = 0xFFFFFFFE;
    __asm__("" : "+r"(modulus)); /* a real division, with no branch to give the second modulus away */
    randcnt++;
    seed = (seed * 109 + 1021) % modulus;
    return seed % limit;
}
