/* The first stand-in's ccGimSymbol. */
#include "symbol.h"

IN_OVERLAY(void, ccTransPosFW2LW, Vec *out, const Vec *in) {
    Vec local;
    W2PPos__8ccPlayerFPfPf(*player, &local, in);
    P2WPos__8ccPlayerFPfPf(*player, out, &local);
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
    self->affect = ccGimmickAffect__FP6ccChar;
    self->flags = VISIBLE;
    self->alpha = 128;
    self->drawMode = 1;
    self->body.masks[0] = self->body.masks[1] = -1;
    self->body.radius = self->body.pos.w = 1;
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
    Init__7ccClumpFP12ccClumpChunk(self->clump, GetChunkAdrsF__8ccStreamFPCci(0, "CMP_xgsymbo0", 0));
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
        DelGrp__10ccLightGrpFP7ccLight(active__9ccDrawEnv, self->light);
        self->lit &= ~1;
    }
}

INLINE void glow(ccGimSymbol *self) {
    self->light->intensity = 1 + ccRandF__Ff(0x1.99999ap-3f /* 0.2 */);
    ccTransPosFW2LW(&self->lightPos, &self->lightPos);
    sceVu0CopyVector(&self->light->pos, &self->lightPos);
    AddGrp__10ccLightGrpFP7ccLight(active__9ccDrawEnv, self->light);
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
    ccTransPosP2W__FPfPf(&self->pos, &self->posP);
    return self->rowId == 17 ? symMain__11ccGimSymbolFv(self) : objMain__11ccGimSymbolFv(self);
}
