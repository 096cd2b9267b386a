ENTRY(draw)
/* lld drops the note that shows these programs not to be CodeWarrior's, so they get GCC's old mark. */
"gcc2_compiled." = 1;
SECTIONS {
    .text 0x80003100 : { *(.text*) }
    .rodata : { *(.rodata* .data.rel.ro*) }
    /* AT starts a new segment. Without it, lld can fill the 2 MB before this with zeros. */
    .data 0x80200000 : AT(0x80200000) { *(.data* .sdata*) }
    .bss : { *(.bss* .sbss* COMMON) }
    /DISCARD/ : { *(.comment .eh_frame .llvm_addrsig) }
}
