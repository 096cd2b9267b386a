/* The retail addresses. The stand-in's code for IWRAM is loaded there directly. */
gFlags = 0x02000040;
gGame = 0x02000240;
gUnits = 0x02000500;
gSaved = 0x02001104;
gQueue = 0x02002090;
gOverlay = 0x02008000;
gScreen = 0x02010000;
gCells = 0x02010000;
gTileBlocks = 0x03001810;
gKeys = 0x03001AE8;
gTileCache = 0x03001B10;
gRandomState = 0x03001CB4;
gFrame = 0x03001E40;
gDisplay = 0x03001E68;
gView = 0x03001E70;
gWork = 0x03001EBC;
gEffect = 0x03001F30;
gDebug = 0x03001F54;
gDma3 = 0x040000D4;
gInterruptsOn = 0x04000208;
gPalette = 0x05000000;
gZones = 0x0809C610;
gSceneRules = 0x0809D170;
gMapRules = 0x0809D7A8;
gBackdrops = 0x0809E270;
gBattleMusic = 0x0809E488;
gBlends = 0x0809F168;
gAngles = 0x0809F188;
gPlaces = 0x080A0138;

SECTIONS {
    .Fixed_Multiply 0x03000118 : { *(.text.Fixed_Multiply) }
    .Fixed_Divide 0x0300013C : { *(.text.Fixed_Divide) }
    .Divide 0x03000380 : { *(.text.Divide) }
    .header 0x08000000 : { KEEP(*(.header)) }
    .Random16 0x08004458 : { *(.text.Random16) }
    .Party_AverageLevel 0x08077348 : { *(.text.Party_AverageLevel) }
    .Unit_Get 0x08077394 : { *(.text.Unit_Get) }
    .Flag_Test 0x08079338 : { *(.text.Flag_Test) }
    .Flag_Set 0x08079358 : { *(.text.Flag_Set) }
    .Flag_Clear 0x08079374 : { *(.text.Flag_Clear) }
    .Party_Count 0x080795FC : { *(.text.Party_Count) }
    .Encounter_SelectSceneZones 0x0808ACE0 : { *(.text.Encounter_SelectSceneZones) }
    .Encounter_WorldMapZone 0x0808ADF0 : { *(.text.Encounter_WorldMapZone) }
    .Encounter_SelectEnemyGroup 0x0808AE74 : { *(.text.Encounter_SelectEnemyGroup) }
    .Encounter_SelectMusic 0x0808B320 : { *(.text.Encounter_SelectMusic) }
    .ObjectTable_Snapshot 0x0808BA38 : { *(.text.ObjectTable_Snapshot) }
    .ObjectTable_Restore 0x0808BB2C : { *(.text.ObjectTable_Restore) }
    .Field_CountRequests 0x0808BC9C : { *(.text.Field_CountRequests) }
    .Field_RunScene 0x0808C4F8 : { *(.text.Field_RunScene) }
    .Field_UsePsynergy 0x0808E680 : { *(.text.Field_UsePsynergy) }
    .BattleFx_Run 0x08096810 : { *(.text.BattleFx_Run) }
    .BattleFx_DispatchRequestKind 0x08096960 : { *(.text.BattleFx_DispatchRequestKind) }
    .Psynergy_Finish 0x08096AB0 : { *(.text.Psynergy_Finish) }
    .Psynergy_Expire 0x08096AF0 : { *(.text.Psynergy_Expire) }
    .EffectSlots_Update 0x08096F8C : { *(.text.EffectSlots_Update) }
    .EffectSlot_Init 0x0809BA90 : { *(.text.EffectSlot_Init) }
    .WorldMap_DrawMarkers 0x0809BCF8 : { *(.text.WorldMap_DrawMarkers) }
    .rest 0x080A8000 : { *(.text* .rodata*) }
    /DISCARD/ : { *(.ARM.attributes .comment) }
}
