ENTRY(strike)
SECTIONS {
    .text 0x08000000 : { *(.text* .rodata*) }
    .bss 0x02000000 : { *(.bss* COMMON) }
    /DISCARD/ : { *(.ARM.attributes .comment) }
}
