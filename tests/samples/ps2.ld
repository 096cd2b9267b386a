ENTRY(draw)
SECTIONS {
    .text 0x00100000 : { *(.text* .rodata*) }
    .data 0x00200000 : { *(.data*) }
    .bss : { *(.bss* COMMON) }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled*) }
}
