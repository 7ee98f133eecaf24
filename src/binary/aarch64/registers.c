#include <elf.h>

#include "base/numbers.h"
#include "binary/aarch64/aarch64.h"

// x0 to x30, the stack pointer, and then the program counter.
#define PERF_REGISTER_MASK ((UINT64_C(2) << AARCH64_REGISTER_COUNT) - 1)

static void read_perf_registers(const uint64_t *values, struct registers *ret)
{
    memcpy(ret->values, values, AARCH64_REGISTER_COUNT * sizeof(*values));
    ret->pc = values[AARCH64_REGISTER_COUNT];
}

const struct architecture aarch64_architecture = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .compat_elf_machine = EM_ARM,
    .word_size = 8,
    .register_count = AARCH64_REGISTER_COUNT,
    .stack_pointer = AARCH64_SP,
    .frame_pointer = AARCH64_FP,
    .return_address = AARCH64_LR,
    .callee_saved = ((UINT64_C(1) << AARCH64_LR) - 1) >> AARCH64_X19 << AARCH64_X19,
    .has_link_register = true,
    .signs_return_addresses = true,
    .perf_register_mask = PERF_REGISTER_MASK,
    .read_perf_registers = read_perf_registers,
    .perf_sp_and_pc_mask = UINT64_C(3) << AARCH64_SP,
    .read_kernel_registers = read_perf_registers,
    .frame_pointer_rule = {.kind = RULE_OFFSETS,
                           .cfa_register = AARCH64_FP,
                           .cfa_offset = 16,
                           .saved_count = 2,
                           .saved = {{AARCH64_FP, -2}, {AARCH64_LR, -1}}},
    .infer_rule = aarch64_infer_rule,
    .return_site = aarch64_return_site,
    .signal_rule = aarch64_signal_rule,
    .find_switches = aarch64_find_switches,
    .examine = aarch64_examine,
    .parse_operand = aarch64_parse_operand,
    .c_calls = {8, 8, {0, 1, 2, 3, 4, 5, 6, 7}, 0, AARCH64_SP, .has_words_on_stack = true},
    .go_calls = {12, 16, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    .decode = aarch64_decode,
    .follow = aarch64_examine,
    .disassemble = aarch64_disassemble,
    .plt_stub = aarch64_plt_stub,
    .relocate = aarch64_relocate,
    .call_reach = 128 * MIB,
};
