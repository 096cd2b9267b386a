/* The retail addresses. The stand-in's code for IWRAM is loaded there directly. */
gFlags = 0x02000040;
gGame = 0x02000240;
gUnits = 0x02000500;
gRandomState = 0x03001CB4;
gWork = 0x03001EBC;
gZones = 0x0809C610;
gBattleMusic = 0x0809E488;

SECTIONS {
    .Fixed_Multiply 0x03000118 : { *(.text.Fixed_Multiply) }
    .Fixed_Divide 0x0300013C : { *(.text.Fixed_Divide) }
    .Divide 0x03000380 : { *(.text.Divide) }
    .header 0x08000000 : { KEEP(*(.header)) }
    .Random16 0x08004458 : { *(.text.Random16) }
    .Party_AverageLevel 0x08077348 : { *(.text.Party_AverageLevel) }
    .Unit_Get 0x08077394 : { *(.text.Unit_Get) }
    .Flag_Test 0x08079338 : { *(.text.Flag_Test) }
    .Party_Count 0x080795FC : { *(.text.Party_Count) }
    .Encounter_SelectEnemyGroup 0x0808AE74 : { *(.text.Encounter_SelectEnemyGroup) }
    .Encounter_SelectMusic 0x0808B320 : { *(.text.Encounter_SelectMusic) }
    .rest 0x080A8000 : { *(.text* .rodata*) }
    /DISCARD/ : { *(.ARM.attributes .comment) }
}
