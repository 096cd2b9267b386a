# Pairs for the sweep, whose rebuilt forms give the right result and leave the CPU in disorder.
    .intel_syntax noprefix
    .globl leaks_a_float, sets_the_direction

leaks_a_float:
.ifdef REBUILT
    fld1
.endif
    fld dword ptr [esp + 4]
    fchs
    ret

sets_the_direction:
.ifdef REBUILT
    std
.endif
    mov eax, [esp + 4]
    ret
