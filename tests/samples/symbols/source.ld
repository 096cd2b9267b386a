SECTIONS {
    .text 0x08000000 : { *(.text*) }
    .data 0x02000000 : { *(.data*) }
    .bss : { *(.bss*) ; bss_end = .; }
    iwram 0x03000000 (NOLOAD) : { . += 0x20; gRelative = .; }
    ASSERT(1, "fits")
    gFixed = 0x03001000;
    PROVIDE(unused = 0x1234);
    /DISCARD/ : { *(.ARM.attributes .comment .ARM.exidx*) }
}
