/* IEEE singles in software, for the samples. Debian's libgcc is built for a MIPS that has a float unit. */
typedef unsigned int u32;
typedef unsigned long long u64;

#define SIGN 0x80000000u
#define INFINITE 0x7F800000u
#define NOT_A_NUMBER 0x7FC00000u
#define SIZE(x) ((x) & ~SIGN)
#define HELPER static inline __attribute__((always_inline))

HELPER int either_is_nan(u32 a, u32 b) { return SIZE(a) > INFINITE || SIZE(b) > INFINITE; }

/* A finite number is its mantissa times 2 to the power of its exponent less 150. */
HELPER int exponent_of(u32 a) { return SIZE(a) >> 23 ? (int)(SIZE(a) >> 23) : 1; }
HELPER u32 mantissa_of(u32 a) { return (a & 0x7FFFFF) | (SIZE(a) >> 23 ? 0x800000 : 0); }

/* Shifts right, and keeps in the lowest bit whether anything was lost. */
HELPER u32 jammed(u32 x, int count) { return count > 31 ? x != 0 : x >> count | ((x >> count << count) != x); }

/* Rounds a mantissa that has seven more bits at its low end. */
HELPER u32 rounded(u32 sign, int exponent, u32 wide) {
    if (!wide) return sign;
    if (wide >> 31) wide = jammed(wide, 1), exponent++;
    while (!(wide >> 30)) wide <<= 1, exponent--;
    if (exponent < 1) wide = jammed(wide, 1 - exponent), exponent = 1;
    if (exponent > 254) return sign | INFINITE;
    return sign | (((u32)(exponent - 1) << 23) + ((wide + 0x3F + (wide >> 7 & 1)) >> 7));
}

HELPER u32 sum(u32 a, u32 b) {
    if (either_is_nan(a, b) || (SIZE(a) == INFINITE && (a ^ b) == SIGN)) return NOT_A_NUMBER;
    u32 large = SIZE(a) < SIZE(b) ? b : a, small = a ^ b ^ large;
    if (SIZE(large) == INFINITE) return large;
    if ((a ^ b) == SIGN) return 0;
    u32 first = mantissa_of(large) << 7;
    u32 second = jammed(mantissa_of(small) << 7, exponent_of(large) - exponent_of(small));
    return rounded(large & SIGN, exponent_of(large), (a ^ b) & SIGN ? first - second : first + second);
}

u32 __addsf3(u32 a, u32 b) { return sum(a, b); }
u32 __subsf3(u32 a, u32 b) { return sum(a, b ^ SIGN); }

/* Gives a mantissa its leading bit, even if the number is denormal. It must not be zero. */
HELPER u32 normal(u32 a, int *exponent) {
    u32 mantissa = mantissa_of(a);
    for (*exponent = exponent_of(a); !(mantissa >> 23); --*exponent) mantissa <<= 1;
    return mantissa;
}

u32 __mulsf3(u32 a, u32 b) {
    u32 sign = (a ^ b) & SIGN;
    int is_zero = !SIZE(a) || !SIZE(b), first, second;
    if (either_is_nan(a, b)) return NOT_A_NUMBER;
    if (SIZE(a) == INFINITE || SIZE(b) == INFINITE) return is_zero ? NOT_A_NUMBER : sign | INFINITE;
    if (is_zero) return sign;
    u64 product = (u64)(normal(a, &first) << 8) * (normal(b, &second) << 8);
    return rounded(sign, first + second - 127, (u32)(product >> 32) | ((u32)product != 0));
}

u32 __divsf3(u32 a, u32 b) {
    u32 sign = (a ^ b) & SIGN, quotient = 0;
    int first, second;
    if (either_is_nan(a, b) || (SIZE(a) == SIZE(b) && (!SIZE(a) || SIZE(a) == INFINITE))) return NOT_A_NUMBER;
    if (SIZE(a) == INFINITE || !SIZE(b)) return sign | INFINITE;
    if (SIZE(b) == INFINITE || !SIZE(a)) return sign;
    u32 rest = normal(a, &first), divisor = normal(b, &second);
    for (int bit = 0; bit < 31; bit++, rest <<= 1) {
        quotient = quotient << 1 | (rest >= divisor);
        if (rest >= divisor) rest -= divisor;
    }
    return rounded(sign, first - second + 127, quotient | (rest != 0));
}

u32 __floatsisf(int n) { return rounded((u32)n & SIGN, 157, n < 0 ? -(u32)n : (u32)n); }

int __fixsfsi(u32 a) {
    int exponent = exponent_of(a);
    if (exponent < 127) return 0;
    if (exponent > 157) return a & SIGN ? (int)SIGN : (int)~SIGN;
    u32 size = mantissa_of(a) << 8 >> (158 - exponent);
    return (int)(a & SIGN ? -size : size);
}

HELPER int order(u32 a, u32 b, int if_unordered) {
    int left = a & SIGN ? -(int)SIZE(a) : (int)a, right = b & SIGN ? -(int)SIZE(b) : (int)b;
    return either_is_nan(a, b) ? if_unordered : (left > right) - (left < right);
}

int __ltsf2(u32 a, u32 b) { return order(a, b, 1); }
int __lesf2(u32 a, u32 b) { return order(a, b, 1); }
int __gtsf2(u32 a, u32 b) { return order(a, b, -1); }
int __gesf2(u32 a, u32 b) { return order(a, b, -1); }
