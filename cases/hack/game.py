"""The USA release, SLUS_202.67: its files and addresses.

The addresses and the hash are from dothacktranslate/dothack-decompilation and Toyz/piney_apples.
"""

from pathlib import Path

from harness import Address, Constant, Disc, Exemption, Game, Library, Overlay, ee32, packed
from port.vectors import Vec

GAME = Game(
    "hack-infection",
    ".hack//Infection (USA)",
    "ps2",
    Disc(
        boot="SLUS_202.67",
        sha256="75cba9ed447c61867ed0ab9cde426570f0074b8f0ff9fee2a03645d062113cec",
        overlays=[Overlay("DATA/GCMN.PRG", "gcmn.prg")],
        others={
            "SLUS_205.62": "the sequel .hack//Mutation",
            "SLUS_205.63": "the sequel .hack//Outbreak",
            "SLUS_205.64": "the sequel .hack//Quarantine",
        },
    ),
    stand_in=Path(__file__).parents[2] / "standins/hack/stand-in.elf",
    notes=["Nobody in this project has run the retail disc. If you have it, please send in a `twinrun record`."],
    symbols={
        "new": Address(0x00100C90, link="__nw__FUi"),
        "ResetSearch": Address(0x00101DB0, link="Reset__19ccSubstSearchResultFUs"),
        "delete_array": Address(0x0010B9C0, link="__dla__FPv"),
        "new_array": Address(0x0010BA40, link="__nwa__FUi"),
        "ccCoord": Address(0x00138000, link="__ct__7ccCoordFv"),
        "SetMatrix": Address(0x001382F0, link="SetMatrix_PosRotZYX__7ccCoordFPfPf"),
        "SetLWMatrix": Address(0x00138380, link="_SetLWMatrix__7ccCoordFv"),
        "ccSetColor": Address(0x00138B60, link="ccSetColor__FPfUif"),
        "ccLight": Address(0x00138E60, link="__ct__7ccLightFsSc"),
        "AddGrp": Address(0x00139060, link="AddGrp__10ccLightGrpFP7ccLight"),
        "DelGrp": Address(0x001390C0, link="DelGrp__10ccLightGrpFP7ccLight"),
        "InitOmniLight": Address(0x001397E0, link="Init__11ccOmniLightFP12ccLightChunk"),
        "ccEff_Init": Address(0x0013BA20, link="Init__5ccEffFP10ccEffChunki"),
        "ccEff_Draw": Address(0x0013BCB0, link="Draw__5ccEffFUs"),
        "InitClump": Address(0x0013C5E0, link="Init__7ccClumpFP12ccClumpChunk"),
        "Duplicate": Address(0x0013CB30, link="Duplicate__7ccClumpFUi"),
        "GetObjAdrsF": Address(0x0013D300, link="GetObjAdrsF__7ccClumpFPCciP19ccSubstSearchResult"),
        "SetFogSw": Address(0x0013D6C0, link="SetFogSw__7ccClumpFi"),
        "GetChunkAdrsF": Address(0x00144580, link="GetChunkAdrsF__8ccStreamFPCci"),
        "ccAnm": Address(0x0014FC80, link="__ct__5ccAnmFv"),
        "ApplyClump": Address(0x0014FFB0, link="ApplyClump__5ccAnmFP7ccClumpP8ccStream"),
        "SetAnm": Address(0x00150F50, link="SetAnm__5ccAnmFP10ccAnmChunkUi"),
        "GetSubstAdrs": Address(0x00151CE0, link="GetSubstAdrs__5ccAnmFPCcP19ccSubstSearchResult"),
        "AnimateForward": Address(0x00152270, link="_AnimateForward__5ccAnmFUi"),
        "SetShadowSw": Address(0x001529E0, link="SetShadowSw__5ccAnmFi"),
        "SetHitSW": Address(0x001533F0, link="SetHitSW__9ccCharHitFi"),
        "ccSeOn3D": Address(0x00179D90, link="ccSeOn3D__FiPf"),
        "fieldrand": Address(0x0019C460, link="fieldrand__FUi"),
        "EntryGimmick": Address(0x001A1F20, link="EntryGimmick__9WORLD_MANFv"),
        "SetActiveLayer": Address(0x001A20B0, link="SetActiveLayer__9WORLD_MANFi"),
        "GetFood": Address(0x001A3960, link="GetFood__9WORLD_MANFv"),
        "GetDungeonMarkerPoint": Address(0x001A4180, link="GetDungeonMarkerPoint__9WORLD_MANFPfPf"),
        "ccParticleExplode": Address(0x001BCCD0, link="ccParticleExplode__FPfPffi"),
        "startParticleGenerator": Address(0x001C2920, link="startParticleGenerator__FP19ccParticleGenerator"),
        "effSmoke": Address(0x001CE300, link="effSmoke__FPfPffiiUsUs"),
        "effDungeonEntrance": Address(0x001D0C90, link="effDungeonEntrance__FPfPii"),
        "effUseSymbol": Address(0x001D0D70, link="effUseSymbol__FPf"),
        "genrand": Address(0x001D9620, link="genrand__Fv"),
        "ccInitRand": Address(0x001D9900, link="ccInitRand__Fv"),
        "ccRand": Address(0x001D9A10, link="ccRand__Fv"),
        "ccRandF": Address(0x001D9A90, link="ccRandF__Ff"),
        "ccRandS": Address(0x001D9C10, link="ccRandS__Fv"),
        "ccGetDist": Address(0x001D9DD0, link="ccGetDist__FPfPf"),
        "ccCheckCameraDeg": Address(0x001DA710, link="ccCheckCameraDeg__FPfs"),
        "DEG2RAD": Address(0x001DABB0, link="DEG2RAD__Fs"),
        "volumeNum": Address(0x0034BBF8, link="volumeNum"),
        "seed": Address(0x00377D20, link="seed"),
        "mti": Address(0x00377FD0, link="mti"),
        "activeDrawEnv": Address(0x003788C4, link="active__9ccDrawEnv"),
        "ccSys": Address(0x003788E0, link="ccSys"),
        "game": Address(0x003789CC, link="game"),
        "worldman": Address(0x00378A7C, link="worldman"),
        "randcnt": Address(0x00378A80, link="randcnt"),
        "lastRnd": Address(0x00378AEC, link="lastRnd"),
        "g_entCtrl": Address(0x00378BA8, link="g_entCtrl"),
        "mt": Address(0x003FF400, link="mt"),
        "ccEntryChangeCLUT": Address(0x0042E670, link="ccEntryChangeCLUT__FP7ccEntryP7ccClump"),
        "entryObjects": Address(0x004307F0, link="entryObject__11ccEntryCtrlFP12ccEntryParami"),
        "entryObject": Address(0x00430C90, link="entryObject__11ccEntryCtrlFP12ccEntryParam"),
        "gimmickAffect": Address(0x00453400, link="ccGimmickAffect__FP6ccChar"),
        "fade": Address(0x00459D50, link="fade__9ccSymFireFii"),
        "ccSymFire_main": Address(0x00459E50, link="main__9ccSymFireFi"),
        "ccEntryGimSymbol": Address(0x0045A010, link="ccEntryGimSymbol__FP7ccEntry"),
        "ccDestGimSymbol": Address(0x0045A060, link="ccDestGimSymbol__FP10ccEntryObj"),
        "ccGimSymbol": Address(0x0045A0D0, link="__ct__11ccGimSymbolFP7ccEntry"),
        "initFire": Address(0x0045A4B0, link="initFire__11ccGimSymbolFv"),
        "deleteFire": Address(0x0045A580, link="deleteFire__11ccGimSymbolFv"),
        "setFire": Address(0x0045A600, link="setFire__11ccGimSymbolFii"),
        "advanceFire": Address(0x0045A7B0, link="advanceFire__11ccGimSymbolFv"),
        "invokeEff": Address(0x0045A860, link="invokeEff__11ccGimSymbolFv"),
        "symDelLight": Address(0x0045A9E0, link="symDelLight__11ccGimSymbolFv"),
        "ccGimSymbol_main": Address(0x0045AA40, link="main__11ccGimSymbolFv"),
        "symMain": Address(0x0045AB00, link="symMain__11ccGimSymbolFv"),
        "objMain": Address(0x0045AED0, link="objMain__11ccGimSymbolFv"),
        "ccChar_Draw": Address(0x0056B1C0, link="Draw__6ccCharFv"),
        "ccItemSkillRequest": Address(0x00572790, link="ccItemSkillRequest__FP6ccCharP6ccCharii"),
        "W2PPos": Address(0x0059B5A0, link="W2PPos__8ccPlayerFPfPf"),
        "P2WPos": Address(0x0059B710, link="P2WPos__8ccPlayerFPfPf"),
        "ccTransPosW2P": Address(0x0059B940, link="ccTransPosW2P__FPfPf"),
        "ccTransPosP2W": Address(0x0059B980, link="ccTransPosP2W__FPfPf"),
        "GetHeight": Address(0x005AA520, link="GetHeight__5WORLDFff"),
        "SetFood": Address(0x005AA990, link="SetFood__5WORLDFv"),
        "SetSpecialObj": Address(0x005AAE90, link="SetSpecialObj__5WORLDFv"),
        "SetMagicCircle": Address(0x005AB610, link="SetMagicCircle__5WORLDFv"),
        "CalcWorldMeshPosition": Address(0x005AE940, link="CalcWorldMeshPosition__5FIELDFPfii"),
        "SetIDOL": Address(0x005BE750, link="SetIDOL__7DUNGEONFv"),
        "SetItemBox": Address(0x005BEB30, link="SetItemBox__7DUNGEONFv"),
        "SetDungeonCircle": Address(0x005BF590, link="SetMagicCircle__7DUNGEONFv"),
        "EntryBreakObject": Address(0x005BFF10, link="EntryBreakObject__7DUNGEONFv"),
        "gimmickTbl": Address(0x0061E0F0, link="gimmickTbl"),
        # These are known by address alone, so no name is checked for them.
        "constructParticleGenerator": 0x001BD920,
        "particleGeneratorTbl": 0x003402F0,
        "symbolVtable": 0x00376450,
        "ccDeleteCmnd": 0x00519700,
        "player": 0x00730300,
    },
)

vec = packed(Vec, ee32)

C_LIBRARY = [
    *(
        Library(name, "software floats, which the port takes from Python's doubles")
        for name in ("sqrtf", "fptodp", "litodp", "dpmul", "dpdiv", "dptofp")
    ),
    Library("memset", "the port gives each field its value instead"),
]

# The executable has one section for all its code and data, so nothing there shows that these never change.
CONSTANTS = [
    Constant("mag01$*", "the twister's table of two constants"),
    Constant("S5432", "the factors of the series for a sine"),
    Constant("FloatZero*", "the vectors that others are cleared from"),
    Constant("symbolSkillTbl", "the port has this table too"),
    Constant("effDungeonEntranceColor", "the port has this table too"),
]

ALWAYS_EXEMPT: list[Exemption] = [*C_LIBRARY, *CONSTANTS]

# How far each part of the description that the ports follow can be trusted.
DIFFED = "Confidence D: piney_apples diffed this behaviour against the retail code, with truncating floats."
READ = "Confidence R: piney_apples read this behaviour from the disassembly, and never diffed it."
