/* The module's header, and a jump to our own code at each of the generator's addresses in the game. */
    .section .start, "ax"
    .hidden bss_start, bss_end
    .word 0, header - . + 4
header:
    .ascii "MOD0"
    .word _DYNAMIC - header, bss_start - header, bss_end - header
    .ascii "TWINRUN STAND-IN"

    .macro entry name, address
    .org \address - 0xB20898
    .global \name
    .type \name, %function
\name:
    b \name\()_body
    .size \name, 4
    .endm

    .section .entries, "ax"
    entry Random_init, 0xB20898
    entry Random_initWords, 0xB208DC
    entry Random_getU32, 0xB20920
