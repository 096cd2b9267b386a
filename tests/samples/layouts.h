/* What decompilations' headers do, in types of our own. */
#ifndef LAYOUTS_H
#define LAYOUTS_H
#include "types.h"

#define PARTY_SIZE 3
#define FLAG_COUNT (0x20 + ELEMENT_COUNT)
#define ALL_BITS (~0u)

enum Element { FIRE, WATER = 4, EARTH, ELEMENT_COUNT };
typedef enum { BELOW = -1, ABOVE = 1 << 9 } Height;
enum PACKED Small { ONE = 1, LETTER = 'A' };

typedef struct Actor Actor;
typedef void (*Callback)(Actor *, int);
struct Unknown;

extern const u16 prices[5];
extern struct Party party __asm__("gParty");
static const u8 table[] = {1, 2, 3};
void update(Actor *actor, ...) __attribute__((noreturn));
static inline int twice(int n) {
    __asm__ volatile("" : "+r"(n));
    return ({ int m = n; m * 2; });
}

struct Actor {
    /* 0x00 */ u8 kind;
    s16 hp;
    Actor *next;
    u32 asleep : 1, level : 7;
    s32 mood : 5;
    u32 : 0;
    enum Element element : 4;
    bool seen;
    union {
        u8 bytes[2];
        u32 word;
        struct { u16 low, high; };
    };
    struct { float x, y; } position;
    Callback think;
    void *data;
    struct Unknown *unknown;
    char name[6];
    Height height;
    enum Small small;
    long long clock;
    double ratio;
    int from, clear;
};

typedef struct Party {
    u8 count;
    struct Actor members[PARTY_SIZE];
    struct Actor *leader, *others[2];
    u8 flags[ROUND_BITS(FLAG_COUNT)];
    PAD(0x10, 0x13);
    s8 grid[2][COUNT(prices)];
    u8 copy[sizeof(((Actor *)0)->name) + offsetof(Actor, hp)];
    void (*handlers[2])(void);
    u8 (*row)[4];
    vu16 tail[];
} Party;

struct Tight { u8 a; u32 b; u16 c : 9, d : 9; } PACKED;
struct Spaced { u8 a; u8 b ALIGNED(8), c; ALIGNED(4) u8 d, e; u32 f PACKED; _Alignas(u32) u8 g; };
typedef struct { s16 x, y, z; } ALIGNED(16) Vector;
typedef u16 Wide ALIGNED(8);
typedef unsigned int Long __attribute__((mode(DI)));
struct Holder { u8 a; Vector v; u8 b; Wide w; Long l; struct Tight t; };
#pragma pack(push, 2)
struct Pushed { u8 a; u32 b; };
#pragma pack(pop)
struct Popped { u8 a; u32 b; };
struct Sizes { char a; long b; size_t c; long double d; };
union Either { u8 small; u16 halves[3]; };

#endif
