/* The stand-in's Mersenne Twister, and the two routines that draw from it. */
#include "engine.h"

enum { WORDS = 624 };

/* The release has no symbol for this, so the linker puts it at the release's address. */
static struct { double last; uint32_t words[WORDS], *next; } generator __attribute__((section(".generator")));

EXPORT void fb_Randomize(double seed) {
    uint32_t word = seed;
    for (int n = 0; n < WORDS; n++, word = word * 1664525 + 1013904223)
        generator.words[n] = word;
    generator.next = generator.words + WORDS;
}

static void twist(uint32_t *words) {
    for (int n = 0; n < WORDS; n++) {
        uint32_t joined = (words[n] & 0x80000000) | (words[(n + 1) % WORDS] & 0x7FFFFFFF);
        words[n] = words[(n + 397) % WORDS] ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF;
    }
}

EXPORT double RANDO(void) {
    if (generator.next >= generator.words + WORDS)
        twist(generator.next = generator.words);
    uint32_t word = *generator.next++;
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680;
    word ^= word << 15 & 0xEFC60000;
    return *(volatile double *)&generator.last = (word ^ word >> 18) * 0x1p-32;
}

EXPORT int RANDINT(int limit) { return lrint(floor(RANDO() * limit)); }

EXPORT int RANGE(int value, int percent) {
    unsigned reach = lrint(value / 100.0 * percent);
    return value + RANDINT(2 * reach) - reach;
}
