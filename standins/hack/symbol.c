/* The stand-in's ccGimSymbol. */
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
    u8 unused_0[0x10];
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
    u8 unused_0[0x70];
    Vec pos;
    u8 unused_80[0x30];
    Vec colour;
    float intensity, start, end, endSquared;
} ccOmniLight;

typedef struct {
    s32 sw, unused_4[2];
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
    float transparency[2], unused_90;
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
extern u8 gimmickAffect[], ccDestGimSymbol__FP10ccEntryObj[], symbolVtable[];
extern void *player, *activeDrawEnv;
s16 symbolSkillTbl[16] __attribute__((section(".skills"))) = {
    296, 296, 297, 298, 299, 300, 301, 302, 303, 187, 188, 189, 190, 191, 192, 296,
};

void W2PPos__8ccPlayerFPfPf(void *player, Vec *out, const Vec *in), P2WPos(void *player, Vec *out, const Vec *in);
void ccTransPosW2P__FPfPf(Vec *out, const Vec *in), ccTransPosP2W(Vec *out, const Vec *in);
ccOmniLight *__ct__7ccLightFsSc(void *, s16, s8);
void ccSetColor__FPfUif(Vec *out, u32 rgb, float);
void AddGrp__10ccLightGrpFP7ccLight(void *group, ccOmniLight *), DelGrp(void *group, ccOmniLight *);
void *__ct__5ccAnmFv(void *);
void *GetChunkAdrsF__8ccStreamFPCci(void *stream, const char *name, int);
void InitClump(void *clump, void *chunk);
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

IN_OVERLAY(void, ccTransPosFW2LW, Vec *out, const Vec *in) {
    Vec local;
    W2PPos__8ccPlayerFPfPf(player, &local, in);
    P2WPos(player, out, &local);
}

IN_OVERLAY(void, deleteCmnd, ccGimSymbol *self, int all) {
    (void)all;
    if (!(self->flags & OFF_LISTS)) {
        ccDeleteCmnd(self);
        self->flags |= OFF_LISTS;
    }
}

IN_OVERLAY(void, fade__9ccSymFireFii, ccSymFire *self, int dir, int step) {
    for (u8 *part = self->eff->colour; part != self->eff->colour + 4; part++) {
        u32 value = dir ? *part - step : *part + step;
        *part = value > 255 ? 255 : value;
    }
}

IN_OVERLAY(void, main__9ccSymFireFi, ccSymFire *self, int draw) {
    ccEff *eff = self->eff;
    ccTransPosFW2LW(&eff->pos, &eff->pos);
    if (self->stage == 0) {
        if (self->cnt == 0) {
            eff->scale[0] = eff->scale[1] = 0x1.333334p0f /* 1.2 */;
            self->cnt = 1;
        }
        eff->pos.z += 0x1.99999ap-1f /* 0.8 */;
        if (self->done) {
            self->done = self->cnt = self->pat = 0;
            self->stage = 1;
        }
    } else {
        eff->pos.z += 0x1.99999ap0f /* 1.6 */;
    }
    fade__9ccSymFireFii(self, self->stage, 3);
    if (self->done == 1) {
        self->state = 0;
        return;
    }
    if (draw)
        Draw__5ccEffFUs(eff, self->pat);
    if (++self->pat == eff->patNum)
        self->done = 1;
}

INLINE float randomAngle(void) { return DEG2RAD__Fs(ccRand__Fv()); }

IN_OVERLAY(void, setFire__11ccGimSymbolFii, ccGimSymbol *self, int state, int n) {
    for (ccSymFire *fire = self->fire; n > 0 && fire != self->fire + 40; fire++) {
        if (fire->state)
            continue;
        Matrix m;
        Vec offset = {0, 0, 0, 1};
        n--;
        fire->state = state;
        fire->stage = fire->cnt = fire->done = fire->pat = 0;
        *(u32 *)fire->eff->colour = 0;
        sceVu0UnitMatrix(m);
        sceVu0RotMatrixZ(m, m, randomAngle());
        offset.x += ccRandF__Ff(10);
        sceVu0ApplyMatrix(&offset, m, &offset);
        sceVu0AddVector(&fire->eff->pos, &self->lightPos, &offset);
        fire->eff->pos.z += ccRandF__Ff(10);
    }
}

INLINE void burnFires(ccGimSymbol *self, int draw) {
    for (ccSymFire *fire = self->fire; fire != self->fire + 40; fire++) {
        if (fire->state)
            main__9ccSymFireFi(fire, draw);
    }
}

IN_OVERLAY(void, initFire__11ccGimSymbolFv, ccGimSymbol *self) {
    for (ccSymFire *fire = self->fire; fire != self->fire + 40; fire++) {
        fire->state = 0;
        fire->eff = __nw__FUi(sizeof(ccEff));
        Init__5ccEffFP10ccEffChunki(fire->eff, GetChunkAdrsF__8ccStreamFPCci(0, "EFF_x008", 0), 0);
    }
    self->firesMade |= 1;
}

IN_OVERLAY(void, deleteFire__11ccGimSymbolFv, ccGimSymbol *self) {
    for (int n = 0; n < 40; n++)
        self->fire[n].state = 0;
}

IN_OVERLAY(void, advanceFire__11ccGimSymbolFv, ccGimSymbol *self) {
    setFire__11ccGimSymbolFii(self, 1, 1);
    burnFires(self, 0);
}

IN_OVERLAY(ccGimSymbol *, __ct__11ccGimSymbolFP7ccEntry, ccGimSymbol *self, ccEntry *entry) {
    self->scale = self->transparency[0] = self->transparency[1] = 1;
    self->target = -1;
    self->affect = gimmickAffect;
    self->flags = VISIBLE;
    self->alpha = 128;
    self->vtable = symbolVtable;

    for (int quad = 0; quad < 6; quad++)
        sceVu0CopyVector((Vec *)&self->entry + quad, (Vec *)entry->param + quad);
    sceVu0CopyVector(&self->pos, &self->entry.pos);
    sceVu0CopyVector(&self->dirc, &self->entry.dirc);
    ccTransPosW2P__FPfPf(&self->posP, &self->pos);
    self->rowId = self->entry.id;
    self->row = &gimmickTbl[self->rowId];
    self->act = self->count = 0;
    self->destructor = ccDestGimSymbol__FP10ccEntryObj;
    self->trapNum = symbolSkillTbl[ccRand__Fv() & 15];

    self->light = __ct__7ccLightFsSc(__nw__FUi(sizeof(ccOmniLight)), 4, 1);
    ccSetColor__FPfUif(&self->light->colour, 0x7FFF, 1);
    self->light->end = 1000;
    self->light->endSquared = 1e6f;
    sceVu0CopyVector(&self->lightPos, &self->pos);
    if (self->rowId == 18) {
        self->lightPos.z += 60;
        return self;
    }

    self->lightPos.z += 160;
    sceVu0CopyVector(&self->body.pos, &self->pos);
    self->body.radius = self->row->width;
    self->body.height = times(self->row->height, 0.5f);
    self->body.type = self->row->type;
    SetHitSW__9ccCharHitFi(&self->body, 1);
    self->clump = __nw__FUi(0x40);
    InitClump(self->clump, GetChunkAdrsF__8ccStreamFPCci(0, "CMP_xgsymbo0", 0));
    self->anm = __ct__5ccAnmFv(__nw__FUi(0x110));
    SetAnm__5ccAnmFP10ccAnmChunkUi(self->anm, GetChunkAdrsF__8ccStreamFPCci(0, "ANM_xgsymbol", 0), 0);
    initFire__11ccGimSymbolFv(self);
    for (int frame = 0; frame < 20; frame++)
        advanceFire__11ccGimSymbolFv(self);
    return self;
}

IN_OVERLAY(ccGimSymbol *, ccEntryGimSymbol__FP7ccEntry, ccEntry *entry) {
    return __ct__11ccGimSymbolFP7ccEntry(__nw__FUi(sizeof(ccGimSymbol)), entry);
}

INLINE void scatter(ccGimSymbol *self, Vec *p, Vec *v, float up) {
    static const Vec far = {10, 0, 0, 1}, near = {1, 0, 0, 1};
    Matrix m;
    sceVu0UnitMatrix(m);
    sceVu0RotMatrixX(m, m, randomAngle());
    sceVu0RotMatrixY(m, m, randomAngle());
    sceVu0RotMatrixZ(m, m, randomAngle());
    sceVu0ApplyMatrix(v, m, &far);
    sceVu0CopyVector(p, &self->lightPos);
    p->x += v->x;
    p->y += v->y;
    p->z += v->z;
    sceVu0ApplyMatrix(v, m, &near);
    v->z += up;
}

IN_OVERLAY(void, invokeEff__11ccGimSymbolFv, ccGimSymbol *self) {
    Vec p, v;
    scatter(self, &p, &v, 2);
    ccParticleExplode__FPfPffi(&p, &v, 1.5f, 1);
}

IN_OVERLAY(void, symDelLight__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->lit & 1) {
        DelGrp(activeDrawEnv, self->light);
        self->lit &= ~1;
    }
}

INLINE void glow(ccGimSymbol *self) {
    self->light->intensity = 1 + ccRandF__Ff(0x1.99999ap-3f /* 0.2 */);
    ccTransPosFW2LW(&self->lightPos, &self->lightPos);
    sceVu0CopyVector(&self->light->pos, &self->lightPos);
    AddGrp__10ccLightGrpFP7ccLight(activeDrawEnv, self->light);
    self->lit |= 1;
}

INLINE void listen(ccGimSymbol *self) {
    self->count++;
    if (self->flags & AFFECTED) {
        self->flags &= ~AFFECTED;
        if (self->affectType == 11) {
            self->act = 1;
            self->count = 0;
        }
    }
}

INLINE void cast(ccGimSymbol *self, int savesUse) {
    switch (self->count++) {
    case 0:
        deleteCmnd(self, 1);
        if (savesUse)
            self->entry.param[2] = 0;
        ccSeOn3D__FiPf(35, &self->pos);
        effUseSymbol__FPf(&self->lightPos);
        ccItemSkillRequest__FP6ccCharP6ccCharii(self, self->opener, self->trapNum, 0);
        break;
    case 30:
        self->act = 2;
        self->count = 0;
        symDelLight__11ccGimSymbolFv(self);
    }
}

IN_OVERLAY(int, symMain__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->flags & INIT) {
        self->flags &= ~INIT;
        if (self->act != 0) {
            deleteFire__11ccGimSymbolFv(self);
            self->act = 2;
            self->count = 0;
        }
    }
    if (self->act != 2) {
        glow(self);
        if (self->act == 0) {
            if (self->count & 1)
                setFire__11ccGimSymbolFii(self, 1, 1);
            listen(self);
        } else {
            cast(self, 1);
            setFire__11ccGimSymbolFii(self, 1, 1);
            invokeEff__11ccGimSymbolFv(self);
        }
    }
    if ((self->flags & VISIBLE) && !ccCheckCameraDeg__FPfs(&self->pos, 12288))
        self->flags &= ~VISIBLE;
    if (self->flags & VISIBLE) {
        self->animated = _AnimateForward__5ccAnmFUi(self->anm, 256);
        SetMatrix_PosRotZYX__7ccCoordFPfPf(self->anm, &self->pos, &self->dirc);
        Draw__6ccCharFv(self);
        SetActiveLayer__9WORLD_MANFi(worldman, 3);
        burnFires(self, 1);
        SetActiveLayer__9WORLD_MANFi(worldman, 0);
    }
    return 0;
}

IN_OVERLAY(int, objMain__11ccGimSymbolFv, ccGimSymbol *self) {
    glow(self);
    if (self->act == 2)
        return 1;
    if (self->act == 0)
        listen(self);
    else
        cast(self, 0);
    if (!(self->count & 1)) {
        Vec p, v;
        scatter(self, &p, &v, 2.5f);
        effSmoke__FPfPffiiUsUs(&p, &v, 1, 8, 204, 512, 32);
    }
    return 0;
}

IN_OVERLAY(int, main__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->flags & FROZEN)
        return 0;
    ccTransPosW2P__FPfPf(&self->posP, &self->pos);
    ccTransPosP2W(&self->pos, &self->posP);
    return self->rowId == 17 ? symMain__11ccGimSymbolFv(self) : objMain__11ccGimSymbolFv(self);
}
