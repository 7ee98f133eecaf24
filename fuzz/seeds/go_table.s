# A program with a function table as Go 1.20 writes it. Its one function has an inlined call.
        .text
        .globl _start
_start: sub $24, %rsp
        mov %rbp, 16(%rsp)
        lea 16(%rsp), %rbp
        mov 16(%rsp), %rbp
        add $24, %rsp
        ret
end:

        .section .gopclntab, "a"
header: .long 0xfffffff1
        .byte 0, 0, 1, 8
        .quad 1, 1, _start
        .quad names - header, units - header, files - header, values - header, index - header
names:  .asciz "main.outer"
inner:  .asciz "main.inner"
        .balign 4
units:  .long 0
files:  .asciz "/src/main.go"
values: .byte 0
sizes:  .byte 2, 4, 48, 19, 47, 1, 0
file:   .byte 2, 24, 0
lines:  .byte 20, 9, 2, 15, 0
calls:  .byte 0, 9, 2, 5, 1, 10, 0
        .balign 8
index:  .long 0, entry - index, end - _start, 0
entry:  .long 0, 0, 0, 0, sizes - values, file - values, lines - values, 3, 0, 9
        .byte 0, 0, 0, 4
        .long 0, 0, calls - values
        .long -1, -1, -1, 0
tree:   .long 0, inner - names, 4, 3

        .section .noptrdata, "aw"
        .quad header
        .macro slice start, length
        .quad \start, \length, \length
        .endm
        slice names, (units - names)
        slice units, 1
        slice files, (values - files)
        slice values, (index - values)
        slice index, (tree - index)
        slice index, 2
        .quad 0, _start, end, _start
        .fill 17, 8
        .quad tree
        .fill 7, 8
