/* The layouts of a field, and the callees of its setters.
 *
 * `billboard`, `removed` and `bare` are invented. They stand for whatever the game reads between the known fields. */
#include "game.h"

typedef struct {
    u8 unused_0[0x30];
    Vec place;
    u8 unused_40[0x4e], billboard;
} ccCoord;

typedef struct {
    struct {
        ccCoord *coord;
        u32 unused;
    } *table;
    u16 count;
} ccSubstSearchResult;

typedef struct {
    s32 removed;
    u8 unused_4[0x2c];
    Vec wp;
    u8 unused_40[8];
    void *clump, *anm;
} FOBJECT;

typedef struct {
    s32 removed;
    u8 unused_4[0x3c];
    Vec wp;
    u8 unused_50[0x20];
    void *clump, *unused_74, *anm;
} FOBJECT2;

typedef struct {
    u8 unused_0[0xce430];
    s8 check[40][40];
} FIELD;

struct WORLD {
    s32 bare;
    u8 unused_4[0x14];
    s32 KeyObjNum;
    u8 unused_1c[0x14];
    s32 water;
    u8 unused_34[0x324];
    s32 fireNum;
    Vec firePos[0x1b3];
    FOBJECT *fobj[40][40];
    u8 unused_3790[0x1900];
    FOBJECT2 *fobj2[0x436];
    FIELD *field;
};
AT(WORLD, firePos, 0x360);
AT(WORLD, fobj, 0x1e90);
AT(WORLD, field, 0x6168);

extern void *g_entCtrl;
extern s32 volumeNum[]; /* an array, so that it is not taken to be near gp */

void GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult(void *anm, const char *pattern, ccSubstSearchResult *);
void GetObjAdrsF__7ccClumpFPCciP19ccSubstSearchResult(void *clump, const char *pattern, int, ccSubstSearchResult *);
void Reset__19ccSubstSearchResultFUs(ccSubstSearchResult *, u16);
void _SetLWMatrix__7ccCoordFv(ccCoord *);
void __dla__FPv(void *);
void *entryObject__11ccEntryCtrlFP12ccEntryParam(void *control, ccEntryParam *);
float GetHeight__5WORLDFff(WORLD *, float x, float y);
void SetItemBox__7DUNGEONFv(void *dungeon), SetMagicCircle__7DUNGEONFv(void *dungeon);
void SetIDOL__7DUNGEONFv(void *dungeon), EntryBreakObject__7DUNGEONFv(void *dungeon);

typedef struct {
    u8 unused_0[0x20];
    s32 *sw;
    u8 unused_24[8];
    s16 pTexMod;
    u8 unused_2e[0x32];
    Vec pos;
    u8 unused_70[0x90];
} ParticleGenerator;

extern u8 particleGeneratorTbl[][0x38];
extern s32 effDungeonEntranceColor[7];

ParticleGenerator *constructParticleGenerator(void *, void *row, void *, void *, void *, void *);
void startParticleGenerator__FP19ccParticleGenerator(ParticleGenerator *);
