/* What stands at each retail address, the mark by which a stand-in is known, and a second overlay. */
#include "addresses.h"

    .file "entries.S" /* or the symbol table names a temporary file */
	.set noreorder

	.macro begin name
	.section .entry.\name, "ax"
	.globl \name
	.type \name, @function
\name:
	.endm

	.macro jump name
	begin \name
	j \name\()_body
	nop
	.size \name, . - \name
	.endm

	/* GCC keeps the stack aligned to 8 bytes only, and sq needs 16. */
	.macro frame name
	begin \name
	move $25, $sp
	addiu $24, $sp, -48
	srl $24, $24, 4
	sll $sp, $24, 4
	sq $31, 32($sp)
	sq $16, 16($sp)
	jal \name\()_body
	move $16, $25
	move $25, $16
	lq $16, 16($sp)
	lq $31, 32($sp)
	jr $31
	move $sp, $25
	.size \name, . - \name
	.endm

#define JUMP(name, address) jump name;
#define FRAME(name, address) frame name;
	IN_MAIN(JUMP, FRAME)
	IN_OVERLAY(JUMP, FRAME)

	.section .mark, "a"
	.ascii "TWINRUN STAND-IN"

	/* The game's overlays share their addresses, and some of their names. */
	.section .other, "ax"
	.type otherOverlayMain, @function
otherOverlayMain:
symbolSkillTbl:
	jr $31
	li $2, 2
	.size otherOverlayMain, . - otherOverlayMain
