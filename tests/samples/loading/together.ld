/* One writable section holds everything, as Metrowerks links it. */
SECTIONS {
    main ORIGIN_ : { *(.text*) *(.data* .bss*) *(.rodata*) _gp = . + 0x7ff0; *(.sdata* .lit4* .sbss*) }
    /DISCARD/ : { *(.MIPS.abiflags .reginfo .pdr .comment .gnu.attributes .mdebug* .gcc_compiled*) }
}
