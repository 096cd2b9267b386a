/* A cartridge of our own for the tests of `twinrun init`: it fills most of its RAM, and runs code from IWRAM. */
#define IN(name) __attribute__((section(name), used))

const unsigned char header[0xC0] IN(".header") = {[3] = 0xEA, [0xAC] = 'T', 'W', 'N', 'E', [0xB2] = 0x96};
__asm__(".global .gcc2_compiled.\n.gcc2_compiled.:"); /* agbcc leaves this label in every file */

unsigned char sprites[0x7000] IN(".bss.iwram");
unsigned char maps[0x38000] IN(".bss.ewram");

IN(".iwram") unsigned quick(unsigned a) { return a + sprites[0x6F00]; }
IN(".overlay.first") unsigned first(unsigned a) { return a + 1; }
IN(".overlay.second") unsigned second(unsigned a) { return a + maps[0x30000]; }
