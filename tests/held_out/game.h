/* The types of an invented role-playing game. layouts.py declares the same structs. */
typedef unsigned char u8;
typedef signed char s8;
typedef unsigned short u16;
typedef short s16;
typedef unsigned int u32;
typedef int s32;

/* A routine that cases hook, so the compiler must really call it. */
#define HOOKED __attribute__((noipa))

enum {
    POISON = 0x001, BURN = 0x002, FREEZE = 0x004, SLEEP = 0x008, CONFUSE = 0x010, HASTE = 0x020,
    SLOW = 0x040, STONE = 0x080, BERSERK = 0x100, SHIELD = 0x200, DOWN = 0x400,
};

typedef struct { u32 exp; u16 hp, maxHp, attack, defense, speed, status; u8 level; } Unit;
typedef struct { s16 x, y; u8 width, height; } Box;
typedef struct { s32 x, y; s16 vx, vy; u8 grounded; } Body;
typedef struct { s16 x, y; } Point;
typedef struct { u8 item, count; } Slot;
typedef struct { u16 hours; u8 minutes, seconds, frames; } Clock;
typedef struct { u8 cursor, top, count; } Menu;

u32 Random(void);
void PlaySound(s32 sound);
