/* A stand-in for sead::Random: our own C, not the game's. */
#include <stdint.h>

typedef struct { uint32_t word[4]; } Random;

uint32_t Random_getU32(Random *random);

void Random_init_body(Random *random, uint32_t previous)
{
    for (uint32_t n = 0; n < 4; n++)
        previous = random->word[n] = (previous ^ previous >> 30) * 0x6C078965u + n + 1;
}

void Random_initWords_body(Random *random, uint32_t x, uint32_t y, uint32_t z, uint32_t w)
{
    if (x | y | z | w)
        *random = (Random){{x, y, z, w}};
    else
        Random_init_body(random, 0);
}

uint32_t Random_getU32_body(Random *random)
{
    uint32_t *word = random->word, oldest = word[0], newest = word[3];
    oldest ^= oldest << 11;
    *random = (Random){{word[1], word[2], newest, (newest ^ newest >> 19) ^ (oldest ^ oldest >> 8)}};
    return word[3];
}

typedef struct {
    int64_t low64, high64, between64;
    uint64_t draw64;
    double double_between;
    float float_between, fraction;
    uint32_t limit, below;
    int32_t low, high, between;
    uint8_t boolean;
} Forms;

/* A fraction is made as a number from 1 to 2, less 1. */
static float fraction(Random *random)
{
    union { uint32_t bits; float value; } number = {0x3F800000u | Random_getU32(random) >> 9};
    return number.value - 1.0f;
}

static uint64_t draw64(Random *random)
{
    uint64_t high = Random_getU32(random);
    return high << 32 | Random_getU32(random);
}

/* The game has no such routine: it inlines each form. */
void Random_drawEachForm(Random *random, Forms *forms, float low, float high)
{
    forms->below = (uint64_t)Random_getU32(random) * forms->limit >> 32;
    uint32_t span = (uint32_t)forms->high - (uint32_t)forms->low;
    forms->between = (uint32_t)forms->low + (uint32_t)((uint64_t)Random_getU32(random) * span >> 32);
    forms->fraction = fraction(random);
    forms->float_between = low + (high - low) * fraction(random);
    forms->boolean = Random_getU32(random) >> 31;
    forms->draw64 = draw64(random);
    uint64_t span64 = (uint64_t)forms->high64 - (uint64_t)forms->low64;
    forms->between64 = (uint64_t)forms->low64 + (Random_getU32(random) * span64 >> 32);
    union { uint64_t bits; double value; } number = {0x3FFull << 52 | draw64(random) >> 12};
    forms->double_between = low + ((double)high - low) * (number.value - 1.0);
}
