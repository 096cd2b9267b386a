SECTIONS {
    .text 0x80010000 : { *(.text* .rodata*) }
    .data 0x80100000 : { *(.data*) }
    _gp = ALIGN(16) + 0x7FF0;
    .sdata : { *(.sdata*) }
    .sbss : { *(.sbss* .scommon) }
    .bss : { *(.bss* COMMON) }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled*) }
}
