/* What the two stand-ins for .hack//Infection share. They are our own C, at the USA release's addresses, names
 * and layouts. Inexact floats are written in hexadecimal, as GCC truncates decimals for this CPU. */
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;

#define AT(type, field, offset) _Static_assert(__builtin_offsetof(type, field) == offset, #field)

/* Calls go to a routine's retail address, whose entry leads to the body that follows this macro. */
#define BODY(place, result, name, ...) \
    result name(__VA_ARGS__); \
    __attribute__((noipa, section(".text." #place))) result name##_body(__VA_ARGS__)
#define IN_MAIN(...) BODY(main, __VA_ARGS__)
#define IN_OVERLAY(...) BODY(overlay, __VA_ARGS__)
/* A helper that has no retail address. */
#define HELPER __attribute__((noipa, section(".text.main")))
#define INLINE static inline __attribute__((always_inline))

typedef struct __attribute__((aligned(16))) {
    float x, y, z, w;
} Vec;
typedef Vec Matrix[4];

/* The order of a multiply's operands can change its last bit, and the compiler must not choose it. */
INLINE float times(float a, float b) {
    float product;
    __asm__("mul.s %0, %1, %2" : "=f"(product) : "f"(a), "f"(b));
    return product;
}

/* The R5900 has no 64-bit multiply, and there is no libgcc here. */
INLINE u64 wide(u32 a, u32 b) {
    u32 high, low;
    __asm__("multu1 %1, %2, %3\n mfhi1 %0" : "=r"(high), "=r"(low) : "r"(a), "r"(b));
    return (u64)high << 32 | low;
}

typedef struct {
    Vec pos, dirc;
    s32 type, id, area, areaNum, floor, block, x, y, entRoot, land, param[4];
} ccEntryParam;
_Static_assert(sizeof(ccEntryParam) == 0x60, "ccEntryParam");

typedef struct WORLD WORLD;
typedef struct {
    u8 unused_0[0x2c];
    s32 circleOfs;
} WORDPARAM;

typedef struct {
    u8 unused_0[8];
    s32 flag, unused_c, fieldType;
    u8 unused_14[0x40];
    s32 entryFlag[4];
    u8 unused_64[0x6c];
    Vec inPoint[2];
    u8 unused_f0[0x30];
    s32 eventArea, eventAreaFlag;
    u8 unused_128[0x30];
    WORDPARAM *words;
    u8 unused_15c[0x2d8];
    WORLD *world;
    void *dungeon[3];
    Vec start;
} WORLD_MAN;
AT(WORLD_MAN, start, 0x450);

extern struct {
    u8 unused_0[0x24];
    s32 field, dungeon;
} *game;
extern WORLD_MAN *worldman;

extern struct {
    u8 unused_0[0x358];
    u32 frames;
} *ccSys;

enum { MT_WORDS = 624, MT_SHIFT = 397 };
extern u64 mt[MT_WORDS];
extern u16 lastRnd;
extern u32 seed, randcnt;

void *__nw__FUi(u32 size);
s32 ccRand__Fv(void);
float ccRandF__Ff(float limit);
u32 fieldrand__FUi(u32 limit);

void sceVu0CopyVector(Vec *out, const Vec *v);
void sceVu0AddVector(Vec *out, const Vec *a, const Vec *b);
void sceVu0UnitMatrix(Matrix out);
void sceVu0ApplyMatrix(Vec *out, const Matrix m, const Vec *v);
void sceVu0RotMatrixX(Matrix out, const Matrix m, float angle);
void sceVu0RotMatrixY(Matrix out, const Matrix m, float angle);
void sceVu0RotMatrixZ(Matrix out, const Matrix m, float angle);
float sqrtf(float);
float DEG2RAD__Fs(s16 angle);
float ccGetDist__FPfPf(const Vec *a, const Vec *b);
