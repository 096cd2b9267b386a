/* A stand-in for Golden Sun's field code: our own C, at the USA release's addresses and layouts. */
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;

/* Each is a real call, at its own address. */
#define ROUTINE __attribute__((noipa))
#define IN_IWRAM __attribute__((noipa, long_call, target("arm")))
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)

typedef struct {
    u8 name[15];
    u8 level;
    u8 unused_10[4];
    s16 hp_gauge, pp_gauge;
    u8 unused_18[0x1C];
    s16 max_hp, max_pp, hp, pp;
    u8 unused_3c[0xE8];
    s32 experience;
    u8 unused_128[0x24];
} Unit;
AT(Unit, experience, 0x124);

typedef struct {
    s16 scene, entrance;
} Place;

typedef struct {
    u8 unused_0[0x1C0];
    Place here, saved, fallback;
    s16 unused_1cc;
    Place next, defeat;
    u16 backdrop;
    s16 unused_1d8, map;
    s32 x, y, z;
    u32 heading;
    u16 layer, battle_music;
    u8 unused_1f0[2], movement_mode;
    s32 leader;
    u8 party_order[8];
    u8 unused_200[0x1E];
    s16 return_cue;
    u8 unused_220[4], perspective, unused_225[7];
    s16 hazard_limit, hazard_mode, hazard_damage, unused_232, pending_djinn;
    s32 encounter_steps;
    u16 pending_item;
    s16 variant;
    Place retreat;
    s32 avoid_distance;
    s16 unused_248, paused_actor, cloaked;
} GameState;
AT(GameState, leader, 0x1F4);
AT(GameState, cloaked, 0x24C);

typedef struct {
    u8 unused_0[9];
    u8 : 2, priority : 2, : 4;
    u8 unused_a[11];
    u8 : 2, shadow_priority : 2, : 4;
    u8 unused_16[14];
    u8 animation, unused_25, flags;
} Sprite;
AT(Sprite, flags, 0x26);

typedef struct {
    u8 unused_0[6];
    u16 facing;
    s32 x, y, z, ground;
    u8 unused_18[10], layer, unused_23[0x2D];
    Sprite *sprite;
    u8 kind, unused_55[6], frozen, unused_5c[0x14];
} Actor;
AT(Actor, frozen, 0x5B);

enum { ACTION, INPUT, EXIT, MENU, EXAMINE, START, DESCRIPTOR, TILE, BATTLE, COMMAND, ITEM, EVENT, REQUESTS };
enum { WORLD_MAP = 3 };

typedef struct {
    u8 unused_0[0x10];
    void *events;
    Actor *actors[66];
    u8 unused_11c[0x50];
    s16 requests[REQUESTS];
    s16 fallen_count, survivor_count, fallen[9];
    s16 item_argument, unused_19c, mode;
    u8 zones[8];
    s32 bias, threshold, walking_scale;
    s32 walking_distance, unused_1b8;
    void *cells;
    s32 fade_kind;
    u16 unused_1c4, faded_in;
    s32 fade_frames;
    u8 unused_1cc[0x14];
    Actor *camera;
    u8 unused_1e4[0xAD2];
    s16 busy, reveal_active;
    u8 unused_cba[6];
    u16 menu_closed;
    u8 unused_cc2[4], casting, unused_cc7;
    s16 notice, unused_cca;
} FieldWork;
AT(FieldWork, bias, 0x1A8);
AT(FieldWork, busy, 0xCB6);
AT(FieldWork, notice, 0xCC8);

typedef struct {
    Sprite *sprite;
    s32 x, z, goal_x, goal_z, origin_x, origin_z, speed, top_speed, acceleration, scales[2], unused_30;
    void (*callback)(void *slot);
    u16 age;
    s16 delay;
    u8 unused_3c[5], options[2], moves, drawn, active, phase, layer;
} Slot;
AT(Slot, layer, 0x47);

typedef struct {
    u8 unused_0[0x14];
    Actor *target_actor;
    s16 caster, target, unused_1c, kind;
    u8 enabled, unused_21[0x37];
    Slot slots[24];
} EffectScene;
AT(EffectScene, slots, 0x58);

extern u8 gFlags[512];
extern GameState gGame;
extern Unit gUnits[8];
extern FieldWork *gWork;
extern EffectScene *gEffect;
extern u32 gKeys;

u32 Random16(void);
int Flag_Test(int flag);
void Flag_Set(int flag);
void Flag_Clear(int flag);
void Dma_Copy(void *to, const void *from, u32 size);
void Dma_Clear(void *to, u32 size);
Unit *Unit_Get(int id);
IN_IWRAM s32 Divide(s32 dividend, s32 divisor);
