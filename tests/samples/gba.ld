ENTRY(draw)
SECTIONS {
    .text 0x08000000 : { *(.text* .rodata*) }
    .data 0x02000000 : { *(.data*) }
    .bss : { *(.bss* COMMON) }
    /DISCARD/ : { *(.ARM.attributes .comment) }
}
