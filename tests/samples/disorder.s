# Pairs for the sweep, whose rebuilt forms give the right result and leave the CPU in disorder.
    .intel_syntax noprefix
    .globl leaks_a_float, sets_the_direction, writes_to_caller, reuses_argument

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

writes_to_caller:
.ifdef REBUILT
    mov dword ptr [esp + 12], 0
.endif
    mov eax, [esp + 4]
    inc eax
    ret

# This one is right: a function may do as it likes with the place of its argument.
reuses_argument:
    mov eax, [esp + 4]
.ifdef REBUILT
    mov dword ptr [esp + 4], 0
.endif
    inc eax
    ret
