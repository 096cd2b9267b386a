/* The retail addresses of what the stand-ins define or call. Read by entries.S and link.ld.in.
 *
 * Our routines are not the retail sizes, so each retail address holds an entry that leads to a body:
 * a JUMP, or a FRAME that saves registers with sq and lq as Metrowerks code does.
 * Each list is in order of address. */

#define IN_MAIN(JUMP, FRAME) \
    JUMP(sceVu0ApplyMatrix, 0x00110668) \
    JUMP(sceVu0InnerProduct, 0x00110700) \
    JUMP(sceVu0AddVector, 0x00110888) \
    JUMP(sceVu0SubVector, 0x001108a0) \
    JUMP(sceVu0CopyVector, 0x00110918) \
    JUMP(sceVu0UnitMatrix, 0x00110990) \
    JUMP(sceVu0RotMatrixZ, 0x00110a30) \
    JUMP(sceVu0RotMatrixX, 0x00110ad8) \
    JUMP(sceVu0RotMatrixY, 0x00110b80) \
    JUMP(sqrtf, 0x00127e30) \
    JUMP(fieldrand__FUi, 0x0019c460) \
    FRAME(EntryGimmick__9WORLD_MANFv, 0x001a1f20) \
    JUMP(GetFood__9WORLD_MANFv, 0x001a3960) \
    JUMP(GetDungeonMarkerPoint__9WORLD_MANFPfPf, 0x001a4180) \
    FRAME(effDungeonEntrance__FPfPii, 0x001d0c90) \
    JUMP(genrand__Fv, 0x001d9620) \
    FRAME(ccInitRand__Fv, 0x001d9900) \
    JUMP(ccRand__Fv, 0x001d9a10) \
    JUMP(ccRandF__Ff, 0x001d9a90) \
    JUMP(ccRandS__Fv, 0x001d9c10) \
    JUMP(ccGetDist__FPfPf, 0x001d9dd0) \
    JUMP(DEG2RAD__Fs, 0x001dabb0)

#define IN_OVERLAY(JUMP, FRAME) \
    JUMP(ccEntryParamClear, 0x0042e1d0) \
    JUMP(deleteCmnd, 0x0042fe40) \
    JUMP(fade__9ccSymFireFii, 0x00459d50) \
    FRAME(main__9ccSymFireFi, 0x00459e50) \
    JUMP(ccEntryGimSymbol__FP7ccEntry, 0x0045a010) \
    FRAME(__ct__11ccGimSymbolFP7ccEntry, 0x0045a0d0) \
    JUMP(initFire__11ccGimSymbolFv, 0x0045a4b0) \
    JUMP(deleteFire__11ccGimSymbolFv, 0x0045a580) \
    FRAME(setFire__11ccGimSymbolFii, 0x0045a600) \
    JUMP(advanceFire__11ccGimSymbolFv, 0x0045a7b0) \
    FRAME(invokeEff__11ccGimSymbolFv, 0x0045a860) \
    JUMP(symDelLight__11ccGimSymbolFv, 0x0045a9e0) \
    FRAME(main__11ccGimSymbolFv, 0x0045aa40) \
    FRAME(symMain__11ccGimSymbolFv, 0x0045ab00) \
    FRAME(objMain__11ccGimSymbolFv, 0x0045aed0) \
    JUMP(ccTransPosFW2LW, 0x0059b9c0) \
    FRAME(SetFood__5WORLDFv, 0x005aa990) \
    FRAME(SetSpecialObj__5WORLDFv, 0x005aae90) \
    FRAME(SetMagicCircle__5WORLDFv, 0x005ab610) \
    JUMP(CalcWorldMeshPosition__5FIELDFPfii, 0x005ae940)

/* Globals with no first value, and callees with no code: the cases hook them. */
#define ELSEWHERE(AT) \
    AT(__nw__FUi, 0x00100c90) \
    AT(Reset__19ccSubstSearchResultFUs, 0x00101db0) \
    AT(__dla__FPv, 0x0010b9c0) \
    AT(__nwa__FUi, 0x0010ba40) \
    AT(__ct__7ccCoordFv, 0x00138000) \
    AT(SetMatrix_PosRotZYX__7ccCoordFPfPf, 0x001382f0) \
    AT(_SetLWMatrix__7ccCoordFv, 0x00138380) \
    AT(ccSetColor__FPfUif, 0x00138b60) \
    AT(__ct__7ccLightFsSc, 0x00138e60) \
    AT(AddGrp__10ccLightGrpFP7ccLight, 0x00139060) \
    AT(DelGrp__10ccLightGrpFP7ccLight, 0x001390c0) \
    AT(Init__11ccOmniLightFP12ccLightChunk, 0x001397e0) \
    AT(Init__5ccEffFP10ccEffChunki, 0x0013ba20) \
    AT(Draw__5ccEffFUs, 0x0013bcb0) \
    AT(Init__7ccClumpFP12ccClumpChunk, 0x0013c5e0) \
    AT(Duplicate__7ccClumpFUi, 0x0013cb30) \
    AT(GetObjAdrsF__7ccClumpFPCciP19ccSubstSearchResult, 0x0013d300) \
    AT(SetFogSw__7ccClumpFi, 0x0013d6c0) \
    AT(GetChunkAdrsF__8ccStreamFPCci, 0x00144580) \
    AT(__ct__5ccAnmFv, 0x0014fc80) \
    AT(ApplyClump__5ccAnmFP7ccClumpP8ccStream, 0x0014ffb0) \
    AT(SetAnm__5ccAnmFP10ccAnmChunkUi, 0x00150f50) \
    AT(GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult, 0x00151ce0) \
    AT(_AnimateForward__5ccAnmFUi, 0x00152270) \
    AT(SetShadowSw__5ccAnmFi, 0x001529e0) \
    AT(SetHitSW__9ccCharHitFi, 0x001533f0) \
    AT(ccSeOn3D__FiPf, 0x00179d90) \
    AT(SetActiveLayer__9WORLD_MANFi, 0x001a20b0) \
    AT(ccParticleExplode__FPfPffi, 0x001bccd0) \
    AT(constructParticleGenerator, 0x001bd920) \
    AT(startParticleGenerator__FP19ccParticleGenerator, 0x001c2920) \
    AT(effSmoke__FPfPffiiUsUs, 0x001ce300) \
    AT(effUseSymbol__FPf, 0x001d0d70) \
    AT(ccCheckCameraDeg__FPfs, 0x001da710) \
    AT(particleGeneratorTbl, 0x003402f0) \
    AT(volumeNum, 0x0034bbf8) \
    AT(symbolVtable, 0x00376450) \
    AT(seed, 0x00377d20) \
    AT(active__9ccDrawEnv, 0x003788c4) \
    AT(ccSys, 0x003788e0) \
    AT(game, 0x003789cc) \
    AT(worldman, 0x00378a7c) \
    AT(randcnt, 0x00378a80) \
    AT(lastRnd, 0x00378aec) \
    AT(g_entCtrl, 0x00378ba8) \
    AT(_gp, 0x0037faf0) \
    AT(mt, 0x003ff400) \
    AT(ccEntryChangeCLUT__FP7ccEntryP7ccClump, 0x0042e670) \
    AT(entryObject__11ccEntryCtrlFP12ccEntryParami, 0x004307f0) \
    AT(entryObject__11ccEntryCtrlFP12ccEntryParam, 0x00430c90) \
    AT(ccGimmickAffect__FP6ccChar, 0x00453400) \
    AT(ccDestGimSymbol__FP10ccEntryObj, 0x0045a060) \
    AT(ccDeleteCmnd, 0x00519700) \
    AT(Draw__6ccCharFv, 0x0056b1c0) \
    AT(ccItemSkillRequest__FP6ccCharP6ccCharii, 0x00572790) \
    AT(W2PPos__8ccPlayerFPfPf, 0x0059b5a0) \
    AT(P2WPos__8ccPlayerFPfPf, 0x0059b710) \
    AT(ccTransPosW2P__FPfPf, 0x0059b940) \
    AT(ccTransPosP2W__FPfPf, 0x0059b980) \
    AT(GetHeight__5WORLDFff, 0x005aa520) \
    AT(SetIDOL__7DUNGEONFv, 0x005be750) \
    AT(SetItemBox__7DUNGEONFv, 0x005beb30) \
    AT(SetMagicCircle__7DUNGEONFv, 0x005bf590) \
    AT(EntryBreakObject__7DUNGEONFv, 0x005bff10) \
    AT(gimmickTbl, 0x0061e0f0) \
    AT(player, 0x00730300)
