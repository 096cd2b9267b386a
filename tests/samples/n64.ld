ENTRY(draw)
SECTIONS {
    .text 0x80001000 : { *(.text* .rodata*) }
    .data 0x80200000 : { *(.data*) }
    .bss : { *(.bss* COMMON) }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled*) }
}
