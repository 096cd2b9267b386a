/* The layouts of ccGimSymbol and its parts, and its callees. */
#include "game.h"

typedef struct {
    u8 unused_0[8];
    u32 type;
    u8 unused_c[12];
    float height, width;
    u8 unused_20[0x50];
} GimmickRow;

typedef struct {
    u8 unused_0[12];
    ccEntryParam *param;
} ccEntry;

typedef struct {
    void *vtable;
    Vec pos;
    float scale[2];
    u32 unused_28;
    u8 colour[4];
    u16 patNum;
    u8 unused_32[0x3e];
} ccEff;

typedef struct {
    s32 state, stage, cnt, unused_c[2], done, pat;
    ccEff *eff;
} ccSymFire;

typedef struct {
    u8 unused_0[0x40];
    Vec rotation[3], pos;
    u8 unused_80[13], moved, unused_8e[0x16];
    void *vtable;
    Vec colour;
    float intensity, start, end, endSquared;
} ccOmniLight;
AT(ccOmniLight, vtable, 0xa4);
AT(ccOmniLight, colour, 0xb0);

typedef struct {
    s32 sw, masks[2];
    u32 type, unused_10;
    float radius, height;
    Vec pos;
} ccCharHit;

enum { INIT = 2, FROZEN = 4, AFFECTED = 8, VISIBLE = 16, OFF_LISTS = 64 };

typedef struct {
    GimmickRow *row;
    u8 unused_4[0x24];
    float scale, unused_2c;
    s32 target;
    Vec pos, posP, dirc;
    u8 unused_70[12];
    s16 trapNum;
    u8 unused_7e[10];
    float transparency[2];
    s32 drawMode;
    void *affect, *opener;
    s16 affectType;
    u8 unused_9e[0x32];
    void *clump, *anm;
    u8 unused_d8[8], flags, unused_e1[11];
    s32 alpha;
    u8 unused_f0[0x10];
    ccEntryParam entry;
    ccCharHit body;
    u8 unused_190[0x38];
    void *destructor, *vtable;
    s32 rowId, act, count, animated;
    u8 firesMade;
    ccSymFire fire[40];
    Vec lightPos;
    u8 lit;
    ccOmniLight *light;
} ccGimSymbol;
AT(ccGimSymbol, body, 0x160);
AT(ccGimSymbol, light, 0x704);

extern GimmickRow gimmickTbl[45];
extern u8 ccGimmickAffect__FP6ccChar[], ccDestGimSymbol__FP10ccEntryObj[], symbolVtable[];
extern void *player[]; /* an array, so that it is not taken to be near gp */
extern void *active__9ccDrawEnv;
extern s16 symbolSkillTbl[16];

void W2PPos__8ccPlayerFPfPf(void *player, Vec *out, const Vec *in);
void P2WPos__8ccPlayerFPfPf(void *player, Vec *out, const Vec *in);
void ccTransPosW2P__FPfPf(Vec *out, const Vec *in), ccTransPosP2W__FPfPf(Vec *out, const Vec *in);
ccOmniLight *__ct__7ccLightFsSc(void *, s16, s8);
void ccSetColor__FPfUif(Vec *out, u32 rgb, float);
void AddGrp__10ccLightGrpFP7ccLight(void *group, ccOmniLight *);
void DelGrp__10ccLightGrpFP7ccLight(void *group, ccOmniLight *);
void Init__11ccOmniLightFP12ccLightChunk(ccOmniLight *, void *chunk);
void ApplyClump__5ccAnmFP7ccClumpP8ccStream(void *anm, void *clump, void *stream);
void *__ct__7ccCoordFv(void *), *__ct__5ccAnmFv(void *);
void *GetChunkAdrsF__8ccStreamFPCci(void *stream, const char *name, int);
void Init__7ccClumpFP12ccClumpChunk(void *clump, void *chunk);
void SetAnm__5ccAnmFP10ccAnmChunkUi(void *anm, void *chunk, u32);
void Init__5ccEffFP10ccEffChunki(ccEff *, void *chunk, int);
void SetHitSW__9ccCharHitFi(ccCharHit *, int);
int ccCheckCameraDeg__FPfs(const Vec *, s16);
int _AnimateForward__5ccAnmFUi(void *anm, u32);
void SetMatrix_PosRotZYX__7ccCoordFPfPf(void *, const Vec *pos, const Vec *dirc);
void Draw__6ccCharFv(ccGimSymbol *), Draw__5ccEffFUs(ccEff *, u16 pat), SetActiveLayer__9WORLD_MANFi(WORLD_MAN *, int);
void ccDeleteCmnd(ccGimSymbol *), ccSeOn3D__FiPf(int, const Vec *), effUseSymbol__FPf(const Vec *);
void ccItemSkillRequest__FP6ccCharP6ccCharii(ccGimSymbol *, void *target, int skill, int);
void ccParticleExplode__FPfPffi(const Vec *, const Vec *, float, int);
void effSmoke__FPfPffiiUsUs(const Vec *, const Vec *, float, int, int, u16, u16);
