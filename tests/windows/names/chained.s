# An export in three entries of .pdata, of which the last lies beyond another function.
    .text
    .globl Split
Split:
    pushq %rbx
.Lsecond:
    jmp .Lcold
.Lother:
    pushq %rbx
    ret
.Lcold:
    popq %rbx
    ret
.Lend:

    .section .xdata, "dr"
    .p2align 2
.Lplain:
    .byte 1, 1, 1, 0, 1, 0x30, 0, 0
.Lchained:
    .byte 0x21, 0, 1, 0, 0, 0x30, 0, 0
    .rva Split, .Lsecond, .Lplain

    .section .pdata, "dr"
    .rva Split, .Lsecond, .Lplain
    .rva .Lsecond, .Lother, .Lchained
    .rva .Lother, .Lcold, .Lplain
    .rva .Lcold, .Lend, .Lchained
