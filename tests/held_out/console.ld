/* The rules file gives the addresses of code and of variables for each console. */
SECTIONS {
    .text : { *(.text* .rodata*) }
    .bss : { *(.bss* COMMON) }
    /DISCARD/ : { *(.ARM.* .MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled* .debug*) }
}
