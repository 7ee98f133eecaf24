#include <elf.h>

#include "base/numbers.h"
#include "binary/x86_64/x86_64.h"

// In the kernel's numbering: ax to ip are 0 to 8, and r8 to r15 are 16 to 23. Hand-written CFI may
// base a frame on any of them.
#define PERF_REGISTER_MASK UINT64_C(0xff01ff)

static void read_first_perf_registers(const uint64_t *values, struct registers *ret)
{
    static const uint8_t first_eight[] = {X86_RAX, X86_RBX, X86_RCX, X86_RDX,
                                          X86_RSI, X86_RDI, X86_RBP, X86_RSP};
    for (size_t i = 0; i < ARRAY_COUNT(first_eight); i++)
        ret->values[first_eight[i]] = *values++;
    ret->pc = ret->values[X86_RETURN_ADDRESS] = *values;
}

static void read_perf_registers(const uint64_t *values, struct registers *ret)
{
    read_first_perf_registers(values, ret);
    memcpy(&ret->values[X86_R8], values + I386_REGISTER_COUNT, 8 * sizeof(*values));
}

static void read_kernel_registers(const uint64_t *values, struct registers *ret)
{
    // By DWARF number.
    static const uint8_t places[X86_REGISTER_COUNT] = {10, 12, 11, 5, 13, 14, 4, 19, 9,
                                                       8,  7,  6,  3, 2,  1,  0, 16};
    for (size_t i = 0; i < ARRAY_COUNT(places); i++)
        ret->values[i] = values[places[i]];
    ret->pc = ret->values[X86_RETURN_ADDRESS];
}

const struct architecture x86_64_architecture = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,
    .compat_elf_machine = EM_386,
    .compat = &i386_architecture,
    .word_size = 8,
    .register_count = X86_REGISTER_COUNT,
    .stack_pointer = X86_RSP,
    .frame_pointer = X86_RBP,
    .return_address = X86_RETURN_ADDRESS,
    .callee_saved = 1 << X86_RBX | 1 << X86_RBP | 0xf << X86_R12,
    .perf_register_mask = PERF_REGISTER_MASK,
    .read_perf_registers = read_perf_registers,
    .perf_sp_and_pc_mask = 3 << 7,
    .read_kernel_registers = read_kernel_registers,
    .frame_pointer_rule = {.kind = RULE_OFFSETS,
                           .cfa_register = X86_RBP,
                           .cfa_offset = 16,
                           .saved_count = 2,
                           .saved = {{X86_RBP, -2}, {X86_RETURN_ADDRESS, -1}}},
    .infer_rule = x86_64_infer_rule,
    .return_site = x86_64_return_site,
    .signal_rule = x86_64_signal_rule,
    .find_switches = x86_64_find_switches,
    .examine = x86_64_examine,
    .parse_operand = x86_64_parse_operand,
    // rdi, rsi, rdx, rcx, r8, r9; and rax, rbx, rcx, rdi, rsi, r8 to r11.
    .c_calls = {6, 8, {14, 13, 12, 11, 9, 8}, 10, 19, true, true, 8},
    .go_calls = {9, 15, {10, 5, 11, 14, 13, 9, 8, 7, 6}, 10},
    .decode = x86_64_decode,
    .follow = x86_64_examine,
    .disassemble = x86_64_disassemble,
    .plt_stub = x86_64_plt_stub,
    .relocate = x86_64_relocate,
    .call_reach = 2 * GIB,
};

static void narrow_registers(struct registers *registers)
{
    struct registers narrow = {(uint32_t)registers->pc};
    for (unsigned wide = X86_RAX; wide <= X86_RSP; wide++)
        narrow.values[i386_number_of(wide)] = (uint32_t)registers->values[wide];
    narrow.values[I386_RETURN_ADDRESS] = narrow.pc;
    *registers = narrow;
}

static void read_i386_perf_registers(const uint64_t *values, struct registers *ret)
{
    read_first_perf_registers(values, ret);
    narrow_registers(ret);
}

const struct architecture i386_architecture = {
    .name = "i686",
    .elf_machine = EM_386,
    .word_size = 4,
    .register_count = I386_REGISTER_COUNT,
    .stack_pointer = I386_ESP,
    .frame_pointer = I386_EBP,
    .return_address = I386_RETURN_ADDRESS,
    .callee_saved = 1 << I386_EBX | 1 << I386_EBP | 1 << I386_ESI | 1 << I386_EDI,
    .perf_register_mask = (1 << I386_REGISTER_COUNT) - 1,
    .read_perf_registers = read_i386_perf_registers,
    .narrow_registers = narrow_registers,
    .frame_pointer_rule = {.kind = RULE_OFFSETS,
                           .cfa_register = I386_EBP,
                           .cfa_offset = 8,
                           .saved_count = 2,
                           .saved = {{I386_EBP, -2}, {I386_RETURN_ADDRESS, -1}}},
    .infer_rule = i386_infer_rule,
    .return_site = i386_return_site,
    .signal_rule = i386_signal_rule,
    .decode = i386_decode,
    .follow = i386_follow,
    .disassemble = i386_disassemble,
    .plt_stub = i386_plt_stub,
};
