/* The first stand-in's field setters. */
#include "field.h"

IN_OVERLAY(void, ccEntryParamClear, ccEntryParam *entry) {
    __asm__ volatile("sqc2 $vf0, 0(%0)\n sqc2 $vf0, 16(%0)" : : "r"(entry) : "memory");
    entry->type = entry->id = 0;
    entry->area = entry->areaNum = entry->floor = entry->block = entry->x = entry->y = -1;
    entry->entRoot = entry->land = entry->param[0] = entry->param[1] = entry->param[2] = entry->param[3] = -1;
}

IN_MAIN(s32, GetFood__9WORLD_MANFv, WORLD_MAN *self) {
    static const u8 foods[12] = {23, 24, 25, 26, 33, 27, 28, 29, 30, 31, 32, 23};
    return foods[self->fieldType];
}

IN_MAIN(void, GetDungeonMarkerPoint__9WORLD_MANFPfPf, WORLD_MAN *self, Vec *first, Vec *second) {
    sceVu0CopyVector(first, &self->inPoint[0]);
    sceVu0CopyVector(second, &self->inPoint[1]);
}

IN_OVERLAY(void, CalcWorldMeshPosition__5FIELDFPfii, FIELD *self, Vec *out, int x, int y) {
    (void)self;
    out->x = 600 + 1200 * x;
    out->y = 600 + 1200 * y;
    out->z = 0;
    out->w = 1;
}

INLINE void begin(ccEntryParam *entry, int type, int id, const Vec *pos) {
    ccEntryParamClear(entry);
    sceVu0CopyVector(&entry->pos, pos);
    entry->type = type;
    entry->id = id;
    entry->area = 1;
    entry->areaNum = game->field;
}

INLINE void emit(int id, const Vec *pos) {
    ccEntryParam entry;
    begin(&entry, 1, id, pos);
    entry.land = 0;
    entryObject__11ccEntryCtrlFP12ccEntryParam(g_entCtrl, &entry);
}

INLINE void emitAtNode(int id, ccCoord *node, const Vec *wp) {
    Vec pos;
    _SetLWMatrix__7ccCoordFv(node);
    sceVu0AddVector(&pos, &node->place, wp);
    pos.w = 1;
    emit(id, &pos);
}

INLINE void search(ccSubstSearchResult *found, void *anm, void *clump, const char *pattern) {
    found->table = 0;
    ((u32 *)found)[1] = 0;
    Reset__19ccSubstSearchResultFUs(found, 0);
    if (anm)
        GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult(anm, pattern, found);
    else
        GetObjAdrsF__7ccClumpFPCciP19ccSubstSearchResult(clump, pattern, 0, found);
}

INLINE void scatterFood(void *anm, void *clump, const Vec *wp) {
    /* One struct pins the game's stack layout: used[-1] is the count, and used[-2] the table. */
    struct {
        ccSubstSearchResult found;
        s32 used[3];
    } local;
    s32 *used = local.used;
    __asm__("" : "+r"(used));
    search(&local.found, anm, clump, "OBJ_xgfood0a*");
    int nodes = local.found.count;
    if (nodes >= 1 && nodes <= 3) {
        used[0] = used[1] = used[2] = 0;
        int left = fieldrand__FUi(nodes) + 1;
        do {
            int node;
            do
                node = ccRand__Fv() % nodes;
            while (used[node]);
            used[node] = 1;
            emitAtNode(GetFood__9WORLD_MANFv(worldman), local.found.table[node].coord, wp);
        } while (--left);
    }
    __dla__FPv(local.found.table);
}

IN_OVERLAY(void, SetFood__5WORLDFv, WORLD *self) {
    if (self->water) {
        Vec spring;
        sceVu0CopyVector(&spring, &self->fobj2[self->water]->wp);
        spring.z = 0;
        emit(20, &spring);
    }
    for (int n = 0; n < self->KeyObjNum; n++)
        scatterFood(self->fobj2[n]->anm, self->fobj2[n]->clump, &self->fobj2[n]->wp);
    for (int y = 0; y < 40; y++) {
        for (int x = 0; x < 40; x++) {
            FOBJECT *chip = self->fobj[x][y];
            if (chip)
                scatterFood(chip->anm, chip->clump, &chip->wp);
        }
    }
}

INLINE void rollSymbol(void *anm, void *clump, const Vec *wp) {
    ccSubstSearchResult found;
    search(&found, anm, clump, "OBJ_xgsymb*");
    if (found.count > 0 && fieldrand__FUi(100) >= 41)
        emitAtNode(18, found.table[fieldrand__FUi(found.count)].coord, wp);
    __dla__FPv(found.table);
}

__attribute__((noipa)) static void listFire(WORLD *self, FOBJECT *chip, const char *name) {
    ccSubstSearchResult found;
    GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult(chip->anm, name, &found);
    if (found.count) {
        Vec *pos = &self->firePos[self->fireNum++];
        _SetLWMatrix__7ccCoordFv(found.table->coord);
        sceVu0AddVector(pos, &found.table->coord->place, &chip->wp);
        pos->w = 1;
    }
    __dla__FPv(found.table);
}

IN_OVERLAY(void, SetSpecialObj__5WORLDFv, WORLD *self) {
    Vec points[2];
    switch (worldman->eventArea) {
    case 28: case 39 ... 42: case 53 ... 57: case 78 ... 82: case 109 ... 113:
        break;
    default:
        GetDungeonMarkerPoint__9WORLD_MANFPfPf(worldman, &points[0], &points[1]);
        emit(21, &points[0]);
        emit(21, &points[1]);
    }
    for (int n = 0; n < self->KeyObjNum; n++)
        rollSymbol(self->fobj2[n]->anm, self->fobj2[n]->clump, &self->fobj2[n]->wp);
    for (int y = 0; y < 40; y++) {
        for (int x = 0; x < 40; x++) {
            FOBJECT *chip = self->fobj[x][y];
            if (chip && chip->anm)
                rollSymbol(chip->anm, 0, &chip->wp);
        }
    }
    if (worldman->fieldType != 7)
        return;
    for (int y = 0; y < 40; y++) {
        for (int x = 0; x < 40; x++) {
            FOBJECT *chip = self->fobj[x][y];
            if (chip && chip->anm) {
                listFire(self, chip, "OBJ_roc1fire");
                listFire(self, chip, "OBJ_roc3fire");
            }
        }
    }
}

IN_OVERLAY(void, SetMagicCircle__5WORLDFv, WORLD *self) {
    int ofs = worldman->words->circleOfs;
    u32 marked = 0;
    Vec sites[16];
    if (ofs == 3)
        return;
    for (int left = ofs == 0 ? 4 : ofs == 1 ? 8 : 12; left; left--) {
        u32 slot;
        do
            slot = 1u << fieldrand__FUi(16);
        while (marked & slot);
        marked |= slot;
    }
    if (game->field)
        marked = 0xFFFF;

    for (u32 slot = 0; slot < 16; slot++) {
        Vec *pos = &sites[slot];
        for (;;) {
            int x = slot % 4 * 10 + fieldrand__FUi(10);
            int y = slot / 4 * 10 + fieldrand__FUi(10);
            if (self->field->check[x][y])
                continue;
            CalcWorldMeshPosition__5FIELDFPfii(self->field, pos, x, y);
            pos->z = GetHeight__5WORLDFff(self, pos->x, pos->y);
            float fromStart = ccGetDist__FPfPf(&worldman->start, pos);
            for (Vec *earlier = sites; earlier != pos; earlier++) {
                if (ccGetDist__FPfPf(earlier, pos) < 6000)
                    fromStart = 4000;
            }
            if (fromStart > 3500)
                break;
        }
        if (worldman->eventArea == 14)
            continue;
        ccEntryParam entry;
        if (marked >> slot & 1) {
            begin(&entry, 1, 15, pos);
            entry.x = pos->x / 600;
            entry.y = pos->y / 600;
        } else {
            begin(&entry, 0, -1, pos);
        }
        entryObject__11ccEntryCtrlFP12ccEntryParam(g_entCtrl, &entry);
    }
}

IN_MAIN(void, EntryGimmick__9WORLD_MANFv, WORLD_MAN *self) {
    if (self->flag == 1) {
        if (self->entryFlag[0] == 0 && (game->field == 0 || self->eventAreaFlag == 0)) {
            SetFood__5WORLDFv(self->world);
            SetMagicCircle__5WORLDFv(self->world);
            SetSpecialObj__5WORLDFv(self->world);
        }
    } else if (self->flag == 2) {
        int d = game->dungeon;
        if (self->entryFlag[1 + d] == 0) {
            SetItemBox__7DUNGEONFv(self->dungeon[d]);
            if (*volumeNum != 2 || game->field != 27)
                SetMagicCircle__7DUNGEONFv(self->dungeon[d]);
            SetIDOL__7DUNGEONFv(self->dungeon[d]);
            self->entryFlag[1 + d] = 1;
        }
        EntryBreakObject__7DUNGEONFv(self->dungeon[d]);
    }
}

IN_MAIN(void, effDungeonEntrance__FPfPii, const Vec *pos, s32 *sw, int kind) {
    ParticleGenerator *g = constructParticleGenerator(__nw__FUi(sizeof *g), particleGeneratorTbl[238], 0, 0, 0, 0);
    sceVu0CopyVector(&g->pos, pos);
    g->sw = sw;
    if (effDungeonEntranceColor[kind] != -1)
        g->pTexMod = effDungeonEntranceColor[kind];
    startParticleGenerator__FP19ccParticleGenerator(g);
}
