ENTRY(quick)
SECTIONS {
    .ewram_bss 0x02000000 (NOLOAD) : { *(.bss.ewram) }
    .text 0x08000000 : { KEEP(*(.header)) *(.text* .rodata*) }
    .iwram 0x03000000 : AT(0x08000100) { *(.iwram) }
    OVERLAY 0x03000100 : AT(0x08000200) {
        .first { *(.overlay.first) }
        .second { *(.overlay.second) }
    }
    .iwram_bss 0x03000200 (NOLOAD) : { *(.bss.iwram) }
    /DISCARD/ : { *(.ARM.attributes .comment) }
}
