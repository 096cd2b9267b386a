/* Code, constants and variables each have a section. */
SECTIONS {
    .text ORIGIN_ : { *(.text*) }
    .rodata : { *(.rodata*) }
    .data : { *(.data*) }
    .sdata : { _gp = . + 0x7ff0; *(.sdata* .lit4*) }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled*) }
}
