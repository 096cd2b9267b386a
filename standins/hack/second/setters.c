/* The second stand-in's field setters. They have the branches that the retail code is known or likely to have, and
 * that no world can take. */
#include "../field.h"

void *memset(void *, int, __SIZE_TYPE__);

IN_OVERLAY(void, ccEntryParamClear, ccEntryParam *entry) {
    memset(entry, 0xFF, sizeof *entry);
    __asm__ volatile("sqc2 $vf0, 0(%0)\n sqc2 $vf0, 16(%0)" : : "r"(entry) : "memory");
    entry->type = 0;
    entry->id = 0;
}

IN_MAIN(s32, GetFood__9WORLD_MANFv, WORLD_MAN *self) {
    if (self->flag == 2) /* what grows in a dungeon is invented */
        return self->fieldType < 4 ? 34 : 35;
    switch (self->fieldType) {
    case 0: return 23;
    case 1: return 24;
    case 2: return 25;
    case 3: return 26;
    case 4: return 33;
    case 5: return 27;
    case 6: return 28;
    case 7: return 29;
    case 8: return 30;
    case 9: return 31;
    case 10: return 32;
    }
    return 23;
}

IN_MAIN(void, GetDungeonMarkerPoint__9WORLD_MANFPfPf, WORLD_MAN *self, Vec *first, Vec *second) {
    sceVu0CopyVector(second, &self->inPoint[1]);
    sceVu0CopyVector(first, &self->inPoint[0]);
}

IN_OVERLAY(void, CalcWorldMeshPosition__5FIELDFPfii, FIELD *self, Vec *out, int x, int y) {
    (void)self;
    __asm__ volatile("sqc2 $vf0, 0(%0)" : : "r"(out) : "memory");
    out->x = 600.0f + times(x, 1200);
    out->y = 600.0f + times(y, 1200);
}

/* The caller has cleared the entry, and has put in its position. */
INLINE void enterGimmick(ccEntryParam *entry, int id) {
    entry->type = 1;
    entry->id = id;
    entry->area = 1;
    entry->areaNum = game->field;
    entry->land = 0;
    entryObject__11ccEntryCtrlFP12ccEntryParam(g_entCtrl, entry);
}

INLINE void placeOf(Vec *out, ccCoord *node, const Vec *wp) {
    if (node->billboard) {
        sceVu0CopyVector(out, wp);
    } else {
        _SetLWMatrix__7ccCoordFv(node);
        sceVu0AddVector(out, &node->place, wp);
    }
    out->w = 1;
}

INLINE void findNodes(ccSubstSearchResult *found, void *anm, void *clump, const char *pattern) {
    Reset__19ccSubstSearchResultFUs(found, 0);
    if (anm != 0)
        GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult(anm, pattern, found);
    else
        GetObjAdrsF__7ccClumpFPCciP19ccSubstSearchResult(clump, pattern, 1, found);
}

INLINE void forget(ccSubstSearchResult *found) {
    if (found->table != 0)
        __dla__FPv(found->table);
}

INLINE void growFood(ccEntryParam *entry, void *anm, void *clump, const Vec *wp) {
    /* One struct pins the game's stack layout: used[-1] is the count, and used[-2] the table. */
    struct {
        ccSubstSearchResult found;
        s32 used[3];
    } local;
    s32 *used = local.used;
    __asm__("" : "+r"(used));
    findNodes(&local.found, anm, clump, "OBJ_xgfood0a*");
    if (local.found.count != 0 && local.found.count < 4) {
        for (int n = 0; n < 3; n++)
            used[n] = 0;
        int wanted = 1 + fieldrand__FUi(local.found.count);
        for (int grown = 0; grown < wanted;) {
            int node = ccRand__Fv() % local.found.count;
            if (used[node] != 0)
                continue;
            used[node] = 1;
            grown++;
            ccEntryParamClear(entry);
            placeOf(&entry->pos, local.found.table[node].coord, wp);
            enterGimmick(entry, GetFood__9WORLD_MANFv(worldman));
        }
    }
    forget(&local.found);
}

IN_OVERLAY(void, SetFood__5WORLDFv, WORLD *self) {
    ccEntryParam entry;
    if (self->bare)
        return;
    if (self->water != 0) {
        ccEntryParamClear(&entry);
        sceVu0CopyVector(&entry.pos, &self->fobj2[self->water]->wp);
        entry.pos.z = 0;
        enterGimmick(&entry, 20);
    }
    for (int n = 0; n < self->KeyObjNum; n++) {
        FOBJECT2 *object = self->fobj2[n];
        if (object != 0 && !object->removed)
            growFood(&entry, object->anm, object->clump, &object->wp);
    }
    for (int y = 0; y < 40; y++) {
        for (int x = 0; x < 40; x++) {
            FOBJECT *object = self->fobj[x][y];
            if (object != 0 && !object->removed)
                growFood(&entry, object->anm, object->clump, &object->wp);
        }
    }
}

INLINE void raiseSymbol(ccEntryParam *entry, void *anm, void *clump, const Vec *wp) {
    ccSubstSearchResult found;
    findNodes(&found, anm, clump, "OBJ_xgsymb*");
    if (found.count != 0 && fieldrand__FUi(100) > 40) {
        ccEntryParamClear(entry);
        placeOf(&entry->pos, found.table[fieldrand__FUi(found.count)].coord, wp);
        enterGimmick(entry, 18);
    }
    forget(&found);
}

INLINE void listFires(WORLD *self, FOBJECT *object, const char *name) {
    ccSubstSearchResult found;
    findNodes(&found, object->anm, 0, name);
    for (int n = 0; n < found.count; n++)
        placeOf(&self->firePos[self->fireNum++], found.table[n].coord, &object->wp);
    forget(&found);
}

INLINE int hasEntrance(int area) {
    if (area == 28 || (area >= 39 && area <= 42) || (area >= 53 && area <= 57))
        return 0;
    return !(area >= 78 && area <= 82) && !(area >= 109 && area <= 113);
}

IN_OVERLAY(void, SetSpecialObj__5WORLDFv, WORLD *self) {
    ccEntryParam entry;
    if (hasEntrance(worldman->eventArea)) {
        Vec points[2];
        GetDungeonMarkerPoint__9WORLD_MANFPfPf(worldman, &points[0], &points[1]);
        for (int n = 0; n < 2; n++) {
            ccEntryParamClear(&entry);
            sceVu0CopyVector(&entry.pos, &points[n]);
            enterGimmick(&entry, 21);
        }
    }
    if (self->bare)
        return;
    for (int n = 0; n < self->KeyObjNum; n++) {
        FOBJECT2 *object = self->fobj2[n];
        if (!object->removed)
            raiseSymbol(&entry, object->anm, object->clump, &object->wp);
    }
    for (int y = 0; y < 40; y++) {
        for (int x = 0; x < 40; x++) {
            FOBJECT *object = self->fobj[x][y];
            if (object != 0 && object->anm != 0)
                raiseSymbol(&entry, object->anm, 0, &object->wp);
        }
    }
    if (worldman->fieldType == 7) {
        self->fireNum = 0;
        for (int y = 0; y < 40; y++) {
            for (int x = 0; x < 40; x++) {
                FOBJECT *object = self->fobj[x][y];
                if (object != 0 && object->anm != 0) {
                    listFires(self, object, "OBJ_roc1fire");
                    listFires(self, object, "OBJ_roc3fire");
                }
            }
        }
    }
}

INLINE void enterSite(const Vec *site, int isPortal) {
    ccEntryParam entry;
    ccEntryParamClear(&entry);
    sceVu0CopyVector(&entry.pos, site);
    entry.area = 1;
    entry.areaNum = game->field;
    if (isPortal) {
        entry.type = 1;
        entry.id = 15;
        entry.x = site->x / 600;
        entry.y = site->y / 600;
    } else {
        entry.id = -1;
    }
    entryObject__11ccEntryCtrlFP12ccEntryParam(g_entCtrl, &entry);
}

IN_OVERLAY(void, SetMagicCircle__5WORLDFv, WORLD *self) {
    Vec sites[16];
    u8 isPortal[16];
    int portals = 12, made = 0;
    switch (worldman->words->circleOfs) {
    case 0: portals = 4; break;
    case 1: portals = 8; break;
    case 3: return;
    }
    memset(isPortal, 0, sizeof isPortal);
    while (portals > 0) {
        u32 slot = fieldrand__FUi(16);
        if (!isPortal[slot]) {
            isPortal[slot] = 1;
            portals--;
        }
    }
    for (int slot = 0; game->field != 0 && slot < 16; slot++)
        isPortal[slot] = 1;

    for (int top = 0; top < 40; top += 10) {
        for (int left = 0; left < 40; left += 10) {
            Vec *site = &sites[made];
            for (float distance = 0; distance <= 3500;) {
                volatile int tries = 0; /* the game's slip: it is cleared on every try */
                if (++tries > 100)
                    break;
                int x = left + fieldrand__FUi(10);
                int y = top + fieldrand__FUi(10);
                if (self->field->check[x][y] != 0)
                    continue;
                CalcWorldMeshPosition__5FIELDFPfii(self->field, site, x, y);
                site->z = GetHeight__5WORLDFff(self, site->x, site->y);
                distance = ccGetDist__FPfPf(&worldman->start, site);
                for (int n = 0; n < made; n++) {
                    if (ccGetDist__FPfPf(&sites[n], site) < 6000) {
                        distance = 4000;
                        break;
                    }
                }
            }
            if (worldman->eventArea != 14)
                enterSite(site, isPortal[made]);
            if (++made >= 16)
                return;
        }
    }
}

IN_MAIN(void, EntryGimmick__9WORLD_MANFv, WORLD_MAN *self) {
    switch (self->flag) {
    case 1:
        if (self->entryFlag[0] != 0 || (game->field != 0 && self->eventAreaFlag != 0))
            break;
        SetFood__5WORLDFv(self->world);
        SetMagicCircle__5WORLDFv(self->world);
        SetSpecialObj__5WORLDFv(self->world);
        break;
    case 2:
        if (self->entryFlag[1 + game->dungeon] == 0) {
            SetItemBox__7DUNGEONFv(self->dungeon[game->dungeon]);
            if (!(*volumeNum == 2 && game->field == 27))
                SetMagicCircle__7DUNGEONFv(self->dungeon[game->dungeon]);
            SetIDOL__7DUNGEONFv(self->dungeon[game->dungeon]);
            self->entryFlag[1 + game->dungeon] = 1;
        }
        EntryBreakObject__7DUNGEONFv(self->dungeon[game->dungeon]);
        break;
    }
}

IN_MAIN(void, effDungeonEntrance__FPfPii, const Vec *pos, s32 *sw, int kind) {
    ParticleGenerator *g = __nw__FUi(sizeof *g);
    if (g != 0)
        g = constructParticleGenerator(g, particleGeneratorTbl[238], 0, 0, 0, 0);
    s32 colour = effDungeonEntranceColor[kind];
    if (colour != -1)
        g->pTexMod = colour;
    g->sw = sw;
    sceVu0CopyVector(&g->pos, pos);
    startParticleGenerator__FP19ccParticleGenerator(g);
}
