#include <elf.h>

#include "base/numbers.h"
#include "binary/x86_64/x86_64.h"

// In the kernel's numbering: ax to ip are 0 to 8, and r8 to r15 are 16 to 23. Hand-written CFI may
// base a frame on any of them.
#define PERF_REGISTER_MASK UINT64_C(0xff01ff)

static void read_perf_registers(const uint64_t *values, struct registers *ret)
{
    static const uint8_t first_eight[] = {X86_RAX, X86_RBX, X86_RCX, X86_RDX,
                                          X86_RSI, X86_RDI, X86_RBP, X86_RSP};
    for (size_t i = 0; i < ARRAY_COUNT(first_eight); i++)
        ret->values[first_eight[i]] = *values++;
    ret->pc = ret->values[X86_RETURN_ADDRESS] = *values++;
    for (unsigned number = X86_R8; number <= X86_R15; number++)
        ret->values[number] = *values++;
}

const struct architecture x86_64_architecture = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .compat_elf_machine = EM_386,
    .register_count = X86_REGISTER_COUNT,
    .stack_pointer = X86_RSP,
    .frame_pointer = X86_RBP,
    .return_address = X86_RETURN_ADDRESS,
    .callee_saved = 1 << X86_RBX | 1 << X86_RBP | 0xf << X86_R12,
    .perf_register_mask = PERF_REGISTER_MASK,
    .read_perf_registers = read_perf_registers,
    .frame_pointer_rule = {.kind = RULE_OFFSETS,
                           .cfa_register = X86_RBP,
                           .cfa_offset = 16,
                           .saved_count = 2,
                           .saved = {{X86_RBP, -2}, {X86_RETURN_ADDRESS, -1}}},
    .infer_rule = x86_64_infer_rule,
    .decode = x86_64_decode,
    .disassemble = x86_64_disassemble,
    .plt_stub = x86_64_plt_stub,
    .relocate = x86_64_relocate,
    .call_reach = 2 * GIB,
};
