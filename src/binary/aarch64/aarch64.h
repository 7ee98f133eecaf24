// The parts of the arm64 architecture; `struct architecture` says what each does.
#pragma once

#include "binary/architecture.h"

// DWARF numbers, which are also those in instructions and in the kernel's samples.
enum aarch64_register {
    AARCH64_IP0 = 16, // Linkers and tail calls jump through this and the next.
    AARCH64_IP1,
    AARCH64_X19 = 19,
    AARCH64_FP = 29,
    AARCH64_LR,
    AARCH64_SP,
    AARCH64_REGISTER_COUNT,
};

extern const struct architecture aarch64_architecture;

bool aarch64_infer_rule(struct code_window code, bool whole_function, file_address address,
                        bool after_call, struct unwind_rule *ret);
enum return_site aarch64_return_site(struct code_window code, file_address function,
                                     file_address address);
bool aarch64_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret);
struct stack_switches aarch64_find_switches(struct code_window code, file_address address);
bool aarch64_examine(struct code_window code, file_address address, struct machine_step *ret);
bool aarch64_parse_operand(const char *text, struct parsed_operand *ret);
void aarch64_decode(struct bytes code, file_address address, struct instruction *ret);
struct error *aarch64_disassemble(struct code_window code, struct instructions *ret);
struct plt_stub aarch64_plt_stub(struct code_window code, size_t entry_size);
size_t aarch64_relocate(unsigned type, file_address place, uint32_t instruction, uint64_t *value);
