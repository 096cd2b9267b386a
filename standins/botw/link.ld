/* An NSO's three segments, with the generator's entry points where version 1.5.0 has them. */
PHDRS { text PT_LOAD FLAGS(5); rodata PT_LOAD FLAGS(4); data PT_LOAD FLAGS(6); dynamic PT_DYNAMIC; }
SECTIONS {
    .text 0 : { KEEP(*(.start)) *(.text*) } :text
    .plt : { *(.plt) }
    .entries 0xB20898 : { KEEP(*(.entries)) }
    . = ALIGN(0x1000);
    /* An NSO lists no sections, so constant tables of pointers are known to be constant only in this segment. */
    .rodata : { *(.rodata*) *(.data.rel.ro*) } :rodata
    .hash : { *(.hash) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .rela.dyn : { *(.rela.data*) *(.rela.got) }
    .rela.plt : { *(.rela.plt) }
    . = ALIGN(0x1000);
    .data : { *(.data*) *(.got*) } :data
    .dynamic : { *(.dynamic) } :data :dynamic
    .bss : { bss_start = .; *(.bss*) bss_end = .; } :data
}
