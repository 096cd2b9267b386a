/* The second stand-in's C library: software doubles, a software root, and a memset that uses the multimedia
 * instructions. The routines call each other by the names that the retail symbol table has. */
#include "../game.h"

/* A number taken apart. Its fraction has a leading 1 at bit DOUBLE_ONE or SINGLE_ONE, and spare bits for rounding. */
typedef enum { IS_ZERO, IS_NUMBER, IS_INFINITE } Kind;
typedef struct {
    Kind kind;
    u32 sign;
    s32 exponent;
    u64 fraction;
} Parts;
enum { DOUBLE_ONE = 60, DOUBLE_SPARE = 8, SINGLE_ONE = 30, SINGLE_SPARE = 7 };

typedef union {
    float number;
    u32 bits;
} Single;

/* Drops the spare bits, rounding to nearest and to even. */
INLINE u64 rounded(u64 fraction, int spare) {
    return (fraction + (1 << (spare - 1)) - 1 + (fraction >> spare & 1)) >> spare;
}

HELPER void __unpack_d(u64 bits, Parts *out) {
    s32 exponent = bits >> 52 & 0x7FF;
    out->kind = exponent == 0 ? IS_ZERO : exponent == 0x7FF ? IS_INFINITE : IS_NUMBER;
    out->sign = bits >> 63;
    out->exponent = exponent - 1023;
    out->fraction = (bits << 12 >> 12 | 1ULL << 52) << DOUBLE_SPARE;
}

HELPER u64 __pack_d(const Parts *in) {
    u64 sign = (u64)in->sign << 63;
    if (in->kind == IS_ZERO || in->exponent < -1022)
        return sign;
    if (in->kind == IS_INFINITE || in->exponent > 1023)
        return sign | 0x7FFULL << 52;
    return sign | (((u64)(in->exponent + 1022) << 52) + rounded(in->fraction, DOUBLE_SPARE));
}

HELPER void __unpack_f(u32 bits, Parts *out) {
    s32 exponent = bits >> 23 & 0xFF;
    out->kind = exponent == 0 ? IS_ZERO : IS_NUMBER;
    out->sign = bits >> 31;
    out->exponent = exponent - 127;
    out->fraction = ((bits & 0x7FFFFF) | 0x800000) << SINGLE_SPARE;
}

HELPER float __pack_f(const Parts *in) {
    Single out = {.bits = in->sign << 31};
    if (in->kind == IS_ZERO || in->exponent < -126)
        return out.number;
    if (in->kind == IS_INFINITE || in->exponent > 127)
        out.bits |= 0x7F800000;
    else
        out.bits |= ((in->exponent + 126) << 23) + (u32)rounded(in->fraction, SINGLE_SPARE);
    return out.number;
}

HELPER u64 __make_dp(Kind kind, u32 sign, s32 exponent, u64 fraction) {
    Parts parts = {kind, sign, exponent, fraction};
    return __pack_d(&parts);
}

HELPER float __make_fp(Kind kind, u32 sign, s32 exponent, u32 fraction) {
    Parts parts = {kind, sign, exponent, fraction};
    return __pack_f(&parts);
}

HELPER u64 fptodp(float value) {
    Parts in;
    __unpack_f((Single){value}.bits, &in);
    return __make_dp(in.kind, in.sign, in.exponent, in.fraction << (DOUBLE_ONE - SINGLE_ONE));
}

HELPER float dptofp(u64 value) {
    Parts in;
    __unpack_d(value, &in);
    u32 fraction = in.fraction >> (DOUBLE_ONE - SINGLE_ONE);
    if (in.fraction << (64 - (DOUBLE_ONE - SINGLE_ONE)))
        fraction |= 1;
    return __make_fp(in.kind, in.sign, in.exponent, fraction);
}

HELPER u64 litodp(s32 value) {
    if (value == 0)
        return 0;
    Parts out = {IS_NUMBER, value < 0, 31, (u64)(value < 0 ? -(u32)value : (u32)value) << (DOUBLE_ONE - 31)};
    for (; !(out.fraction >> DOUBLE_ONE); out.exponent--)
        out.fraction <<= 1;
    return __pack_d(&out);
}

HELPER u64 dpmul(u64 left, u64 right) {
    Parts a, b;
    __unpack_d(left, &a);
    __unpack_d(right, &b);
    Parts out = {IS_NUMBER, a.sign ^ b.sign, a.exponent + b.exponent, 0};
    if (a.kind != IS_NUMBER || b.kind != IS_NUMBER) {
        out.kind = a.kind == IS_INFINITE || b.kind == IS_INFINITE ? IS_INFINITE : IS_ZERO;
        return __pack_d(&out);
    }
    u64 low = wide(a.fraction, b.fraction);
    u64 middle = wide(a.fraction >> 32, b.fraction) + wide(a.fraction, b.fraction >> 32) + (low >> 32);
    u64 high = wide(a.fraction >> 32, b.fraction >> 32) + (middle >> 32);
    low = middle << 32 | (u32)low;
    out.fraction = high << (64 - DOUBLE_ONE) | low >> DOUBLE_ONE | (low << (64 - DOUBLE_ONE) != 0);
    if (out.fraction >> (DOUBLE_ONE + 1)) {
        out.fraction = out.fraction >> 1 | (out.fraction & 1);
        out.exponent++;
    }
    return __pack_d(&out);
}

HELPER u64 dpdiv(u64 left, u64 right) {
    Parts a, b;
    __unpack_d(left, &a);
    __unpack_d(right, &b);
    Parts out = {IS_NUMBER, a.sign ^ b.sign, a.exponent - b.exponent, 0};
    if (a.kind != IS_NUMBER || b.kind != IS_NUMBER) {
        out.kind = a.kind == IS_INFINITE || b.kind == IS_ZERO ? IS_INFINITE : IS_ZERO;
        return __pack_d(&out);
    }
    u64 rest = a.fraction;
    if (rest < b.fraction) {
        rest <<= 1;
        out.exponent--;
    }
    for (u64 bit = 1ULL << DOUBLE_ONE; bit && rest; bit >>= 1, rest <<= 1) {
        if (rest >= b.fraction) {
            rest -= b.fraction;
            out.fraction |= bit;
        }
    }
    out.fraction |= rest != 0;
    return __pack_d(&out);
}

/* One bit of the root at a time, and one more to round by. */
HELPER float __ieee754_sqrtf(float x) {
    Parts in;
    __unpack_f((Single){x}.bits, &in);
    if (in.kind == IS_ZERO)
        return x;
    u32 rest = in.fraction >> SINGLE_SPARE << (1 + (in.exponent & 1)), root = 0;
    for (u32 bit = 1 << 24; bit; bit >>= 1, rest <<= 1) {
        if (rest >= 2 * root + bit) {
            rest -= 2 * root + bit;
            root += bit;
        }
    }
    return (Single){.bits = (((in.exponent >> 1) + 126) << 23) + (root + 1) / 2}.number;
}

/* How the library reports an error. Like every global of the game, it lies in writable memory. */
s32 _fdlib_version = 1;

IN_MAIN(float, sqrtf, float x) {
    float root = __ieee754_sqrtf(x);
    if (_fdlib_version != -1 && x < 0)
        return 0;
    return root;
}

HELPER void *memset(void *start, int value, __SIZE_TYPE__ size) {
    u8 *next = start;
    if ((u32)next % 16 == 0) {
        u32 pair = (u8)value * 0x101;
        for (; size >= 16; size -= 16, next += 16)
            __asm__ volatile("pcpyh $24, %1\n pcpyld $24, $24, $24\n sq $24, 0(%0)"
                             : : "r"(next), "r"(pair) : "$24", "memory");
    }
    while (size--)
        *next++ = value;
    return start;
}
