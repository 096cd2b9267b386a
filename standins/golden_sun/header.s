@ A cartridge header with the release's code, and the mark by which a stand-in is known.
	.section .header, "a"
	.word 0xEAFFFFFE
	.ascii "TWINRUN STAND-IN"
	.org 0xA0
	.ascii "STAND-IN\0\0\0\0AGSE00"
	.byte 0x96
	.org 0xC0
