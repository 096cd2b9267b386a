/* What the first stand-in has in place of the C library's software floats. */
#include "game.h"

/* Keeps `bits` of a number whose top bit is set, rounding to nearest and to even. A carry out gives 0. */
INLINE u64 nearest(u64 value, int bits) {
    u64 unit = 1ULL << (64 - bits);
    return (value + unit / 2 - 1 + (value >> (64 - bits) & 1)) & -unit;
}

/* What the game gets from software doubles: x * (word / 2^31), rounded to a double and then to a float. */
HELPER u32 dpmul(u32 x, s32 word) {
    u32 sign = (x ^ word) & 0x80000000;
    s32 exponent = x >> 23 & 0xFF;
    if (exponent == 0 || word == 0)
        return sign;
    u64 product = wide((x & 0x7FFFFF) | 0x800000, word < 0 ? -(u32)word : (u32)word);
    for (exponent += 9; !(product >> 63); exponent--)
        product <<= 1;
    product = nearest(nearest(product, 53), 24);
    return sign | (exponent + !product) << 23 | (u32)(product >> 40 & 0x7FFFFF);
}

IN_MAIN(float, ccRandF__Ff, float limit) {
    union {
        float number;
        u32 bits;
    } value = {limit};
    value.bits = dpmul(value.bits, ccRand__Fv());
    return value.number;
}

/* A software root that rounds to nearest, for numbers that are not negative. */
IN_MAIN(float, sqrtf, float x) {
    union {
        float number;
        u32 bits;
    } value = {x};
    u32 exponent = value.bits >> 23, root = 0;
    if (exponent == 0)
        return 0;
    u64 square = (u64)((value.bits & 0x7FFFFF) | 0x800000) << (26 - exponent % 2);
    for (u32 bit = 1 << 24; bit; bit >>= 1) {
        if (wide(root | bit, root | bit) <= square)
            root |= bit;
    }
    value.bits = ((exponent + 125) / 2 << 23) + (root + 1) / 2;
    return value.number;
}
