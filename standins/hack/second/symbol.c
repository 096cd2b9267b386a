/* The second stand-in's ccGimSymbol, as a C++ compiler leaves it: each `new` is tested for null, small constructors
 * are inline, and each switch has a default arm. */
#include "../symbol.h"

/* Only the addresses of these are used. */
void *const omniLightVtable[3], *const effectVtable[3];

/* Metrowerks names the first value of a local vector by a number. */
static Vec origin __asm__("\"@1204\"") = {0, 0, 0, 1};

IN_OVERLAY(void, ccTransPosFW2LW, Vec *out, const Vec *in) {
    if (*player == 0) {
        sceVu0CopyVector(out, in);
        return;
    }
    W2PPos__8ccPlayerFPfPf(*player, out, in);
    P2WPos__8ccPlayerFPfPf(*player, out, out);
}

IN_OVERLAY(void, deleteCmnd, ccGimSymbol *self, int fromLists) {
    if (self->flags & OFF_LISTS)
        return;
    if (fromLists)
        ccDeleteCmnd(self);
    self->flags |= OFF_LISTS;
}

IN_OVERLAY(void, fade__9ccSymFireFii, ccSymFire *self, int dir, int step) {
    for (int n = 0; n < 4; n++) {
        int part = self->eff->colour[n];
        switch (dir) {
        case 0:
            part = part + step > 255 ? 255 : part + step;
            break;
        case 1:
            part = part - step < 0 ? 255 : part - step;
            break;
        }
        self->eff->colour[n] = part;
    }
}

IN_OVERLAY(void, main__9ccSymFireFi, ccSymFire *self, int draw) {
    ccTransPosFW2LW(&self->eff->pos, &self->eff->pos);
    switch (self->state) {
    case 1:
        switch (self->stage) {
        case 0:
            if (self->cnt == 0) {
                self->cnt++;
                self->eff->scale[0] = self->eff->scale[1] = 0x1.333334p0f /* 1.2 */;
            }
            self->eff->pos.z += 0x1.99999ap-1f /* 0.8 */;
            if (self->done != 0) {
                self->stage++;
                self->done = self->cnt = self->pat = 0;
            }
            break;
        case 1:
            self->eff->pos.z += 0x1.99999ap0f /* 1.6 */;
            break;
        }
        fade__9ccSymFireFii(self, self->stage, 3);
        break;
    }
    if (self->done == 1)
        self->state = 0;
    if (self->state != 0) {
        if (draw)
            Draw__5ccEffFUs(self->eff, self->pat);
        self->pat++;
        if (self->pat == self->eff->patNum)
            self->done = 1;
    }
}

INLINE void turnAtRandom(Matrix m, void rotate(Matrix, const Matrix, float)) {
    rotate(m, m, DEG2RAD__Fs(ccRand__Fv() & 0xFFFF));
}

IN_OVERLAY(void, setFire__11ccGimSymbolFii, ccGimSymbol *self, int state, int count) {
    while (count-- > 0) {
        int slot = 0;
        while (slot < 40 && self->fire[slot].state != 0)
            slot++;
        if (slot == 40)
            return;
        ccSymFire *fire = &self->fire[slot];
        Matrix m;
        Vec offset;
        fire->state = state;
        fire->stage = fire->cnt = fire->done = fire->pat = 0;
        *(u32 *)fire->eff->colour = 0;
        sceVu0UnitMatrix(m);
        turnAtRandom(m, sceVu0RotMatrixZ);
        sceVu0CopyVector(&offset, &origin);
        offset.x += ccRandF__Ff(10);
        sceVu0ApplyMatrix(&offset, m, &offset);
        sceVu0AddVector(&offset, &self->lightPos, &offset);
        offset.z += ccRandF__Ff(10);
        sceVu0CopyVector(&fire->eff->pos, &offset);
    }
}

INLINE void runFires(ccGimSymbol *self, int draw) {
    for (int slot = 0; slot < 40; slot++) {
        if (self->fire[slot].state != 0)
            main__9ccSymFireFi(&self->fire[slot], draw);
    }
}

IN_OVERLAY(void, initFire__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->firesMade & 1)
        return;
    self->firesMade |= 1;
    for (int slot = 0; slot < 40; slot++) {
        ccEff *eff = __nw__FUi(sizeof *eff);
        if (eff != 0)
            eff->vtable = (void *)effectVtable;
        Init__5ccEffFP10ccEffChunki(eff, GetChunkAdrsF__8ccStreamFPCci(0, "EFF_x008", 0), 1);
        self->fire[slot].eff = eff;
        self->fire[slot].state = 0;
    }
}

IN_OVERLAY(void, deleteFire__11ccGimSymbolFv, ccGimSymbol *self) {
    for (int slot = 39; slot >= 0; slot--)
        self->fire[slot].state = 0;
}

IN_OVERLAY(void, advanceFire__11ccGimSymbolFv, ccGimSymbol *self) {
    for (int frame = 0; frame < 20; frame++) {
        setFire__11ccGimSymbolFii(self, 1, 1);
        runFires(self, 0);
    }
}

INLINE ccOmniLight *newOmniLight(void) {
    ccOmniLight *light = __nw__FUi(sizeof *light);
    if (light != 0) {
        __ct__7ccLightFsSc(light, 4, 1);
        light->vtable = (void *)omniLightVtable;
        sceVu0UnitMatrix((Vec *)((u8 *)light + __builtin_offsetof(ccOmniLight, rotation)));
        light->moved = 1;
        Init__11ccOmniLightFP12ccLightChunk(light, 0);
    }
    return light;
}

INLINE void makeModel(ccGimSymbol *self) {
    u8 *clump = __nw__FUi(0x40);
    if (clump != 0)
        __ct__7ccCoordFv(clump);
    self->clump = clump;
    Init__7ccClumpFP12ccClumpChunk(clump, GetChunkAdrsF__8ccStreamFPCci(0, "CMP_xgsymbo0", 0));
    u8 *anm = __nw__FUi(0x110);
    if (anm != 0)
        anm = __ct__5ccAnmFv(anm);
    self->anm = anm;
    anm[0x8d] = 1; /* an inline setter, of which the game may have some */
    ApplyClump__5ccAnmFP7ccClumpP8ccStream(anm, clump, 0);
    SetAnm__5ccAnmFP10ccAnmChunkUi(anm, GetChunkAdrsF__8ccStreamFPCci(0, "ANM_xgsymbol", 0), 0);
}

static HELPER void constructHit(ccCharHit *self) {
    self->sw = 0;
    self->masks[0] = self->masks[1] = -1;
    self->radius = 1;
    sceVu0CopyVector(&self->pos, &origin);
}

static HELPER void constructGimmick(ccGimSymbol *self) {
    self->scale = self->transparency[0] = self->transparency[1] = 1;
    self->target = -1;
    self->drawMode = 1;
    self->flags = VISIBLE;
    self->alpha = 128;
    constructHit(&self->body);
    self->affect = ccGimmickAffect__FP6ccChar;
}

IN_OVERLAY(ccGimSymbol *, __ct__11ccGimSymbolFP7ccEntry, ccGimSymbol *self, ccEntry *entry) {
    constructGimmick(self);
    self->vtable = symbolVtable;
    for (int quad = 0; quad < 6; quad++)
        sceVu0CopyVector((Vec *)&self->entry + quad, (Vec *)entry->param + quad);
    self->rowId = entry->param->id;
    self->row = &gimmickTbl[self->rowId];
    sceVu0CopyVector(&self->pos, &entry->param->pos);
    ccTransPosW2P__FPfPf(&self->posP, &self->pos);
    sceVu0CopyVector(&self->dirc, &entry->param->dirc);
    self->trapNum = symbolSkillTbl[ccRand__Fv() & 15];

    ccOmniLight *light = newOmniLight();
    light->end = 1000;
    light->endSquared = 1e6f;
    ccSetColor__FPfUif(&light->colour, 0x7FFF, 1);
    self->light = light;
    sceVu0CopyVector(&self->lightPos, &self->pos);
    switch (self->rowId) {
    case 17:
        self->body.type = self->row->type;
        self->body.radius = self->row->width;
        self->body.height = times(self->row->height, 0.5f);
        sceVu0CopyVector(&self->body.pos, &self->pos);
        SetHitSW__9ccCharHitFi(&self->body, 1);
        makeModel(self);
        self->lightPos.z += 160;
        initFire__11ccGimSymbolFv(self);
        advanceFire__11ccGimSymbolFv(self);
        break;
    case 18:
        self->lightPos.z += 60;
        break;
    }
    self->act = self->count = 0;
    self->destructor = ccDestGimSymbol__FP10ccEntryObj;
    return self;
}

IN_OVERLAY(ccGimSymbol *, ccEntryGimSymbol__FP7ccEntry, ccEntry *entry) {
    ccGimSymbol *self = __nw__FUi(sizeof *self);
    if (self != 0)
        self = __ct__11ccGimSymbolFP7ccEntry(self, entry);
    return self;
}

INLINE void throwSpark(ccGimSymbol *self, Vec *pos, Vec *speed, float lift) {
    Matrix m;
    sceVu0UnitMatrix(m);
    turnAtRandom(m, sceVu0RotMatrixX);
    turnAtRandom(m, sceVu0RotMatrixY);
    turnAtRandom(m, sceVu0RotMatrixZ);
    sceVu0CopyVector(pos, &origin);
    pos->x = 10;
    sceVu0ApplyMatrix(pos, m, pos);
    sceVu0AddVector(pos, &self->lightPos, pos);
    pos->w = self->lightPos.w;
    sceVu0CopyVector(speed, &origin);
    speed->x = 1;
    sceVu0ApplyMatrix(speed, m, speed);
    speed->z += lift;
}

IN_OVERLAY(void, invokeEff__11ccGimSymbolFv, ccGimSymbol *self) {
    Vec pos, speed;
    throwSpark(self, &pos, &speed, 2);
    ccParticleExplode__FPfPffi(&pos, &speed, 1.5f, 1);
}

IN_OVERLAY(void, symDelLight__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->light != 0 && (self->lit & 1)) {
        self->lit &= ~1;
        DelGrp__10ccLightGrpFP7ccLight(active__9ccDrawEnv, self->light);
    }
}

INLINE void shine(ccGimSymbol *self) {
    float flicker = ccRandF__Ff(0x1.99999ap-3f /* 0.2 */);
    ccTransPosFW2LW(&self->lightPos, &self->lightPos);
    sceVu0CopyVector(&self->light->pos, &self->lightPos);
    self->light->moved = 1;
    self->light->intensity = 1 + flicker;
    self->lit |= 1;
    AddGrp__10ccLightGrpFP7ccLight(active__9ccDrawEnv, self->light);
}

INLINE void changeAct(ccGimSymbol *self, int act) {
    self->act = act;
    self->count = 0;
}

INLINE void awaitOpening(ccGimSymbol *self) {
    self->count++;
    if (!(self->flags & AFFECTED))
        return;
    self->flags &= ~AFFECTED;
    if (self->affectType == 11)
        changeAct(self, 1);
}

INLINE void runCast(ccGimSymbol *self) {
    int frame = self->count++;
    if (frame == 0) {
        deleteCmnd(self, 1);
        if (self->rowId == 17)
            self->entry.param[2] = 0;
        ccSeOn3D__FiPf(35, &self->pos);
        effUseSymbol__FPf(&self->lightPos);
        ccItemSkillRequest__FP6ccCharP6ccCharii(self, self->opener, self->trapNum, 0);
    }
    if (frame == 30) {
        symDelLight__11ccGimSymbolFv(self);
        changeAct(self, 2);
    }
}

IN_OVERLAY(int, symMain__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->flags & INIT) {
        self->flags &= ~INIT;
        if (self->act != 0) {
            changeAct(self, 2);
            deleteFire__11ccGimSymbolFv(self);
        }
    }
    if (self->act != 2)
        shine(self);
    switch (self->act) {
    case 0:
        if (self->count % 2 != 0)
            setFire__11ccGimSymbolFii(self, 1, 1);
        awaitOpening(self);
        break;
    case 1:
        runCast(self);
        setFire__11ccGimSymbolFii(self, 1, 1);
        invokeEff__11ccGimSymbolFv(self);
        break;
    }
    if (self->flags & VISIBLE)
        self->flags = (self->flags & ~VISIBLE) | (ccCheckCameraDeg__FPfs(&self->pos, 12288) & 1) * VISIBLE;
    if (self->flags & VISIBLE) {
        self->animated = _AnimateForward__5ccAnmFUi(self->anm, 256);
        SetMatrix_PosRotZYX__7ccCoordFPfPf(self->anm, &self->pos, &self->dirc);
        Draw__6ccCharFv(self);
        SetActiveLayer__9WORLD_MANFi(worldman, 3);
        runFires(self, 1);
        SetActiveLayer__9WORLD_MANFi(worldman, 0);
    }
    return 0;
}

IN_OVERLAY(int, objMain__11ccGimSymbolFv, ccGimSymbol *self) {
    shine(self);
    switch (self->act) {
    case 0:
        awaitOpening(self);
        break;
    case 1:
        runCast(self);
        break;
    case 2:
        return 1;
    }
    if (self->count % 2 == 0) {
        Vec pos, speed;
        throwSpark(self, &pos, &speed, 2.5f);
        effSmoke__FPfPffiiUsUs(&pos, &speed, 1, 8, 204, 512, 32);
    }
    return 0;
}

IN_OVERLAY(int, main__11ccGimSymbolFv, ccGimSymbol *self) {
    if (self->flags & FROZEN)
        return 0;
    ccTransPosW2P__FPfPf(&self->posP, &self->pos);
    ccTransPosP2W__FPfPf(&self->pos, &self->posP);
    switch (self->rowId) {
    case 17:
        return symMain__11ccGimSymbolFv(self);
    case 18:
        return objMain__11ccGimSymbolFv(self);
    }
    return 0;
}
