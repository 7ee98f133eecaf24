// The parts of the x86-64 architecture; `struct architecture` says what each does.
#pragma once

#include "binary/architecture.h"

// DWARF numbers, from the System V ABI.
enum x86_64_register {
    X86_RAX,
    X86_RDX,
    X86_RCX,
    X86_RBX,
    X86_RSI,
    X86_RDI,
    X86_RBP,
    X86_RSP,
    X86_R8,
    X86_R12 = 12,
    X86_R15 = 15,
    X86_RETURN_ADDRESS,
    X86_REGISTER_COUNT,
};

enum i386_register {
    I386_EAX,
    I386_ECX,
    I386_EDX,
    I386_EBX,
    I386_ESP,
    I386_EBP,
    I386_ESI,
    I386_EDI,
    I386_RETURN_ADDRESS,
    I386_REGISTER_COUNT,
};

// Returns the i386 number of one of x86-64's first eight registers.
static inline unsigned i386_number_of(enum x86_64_register wide)
{
    static const uint8_t numbers[] = {I386_EAX, I386_EDX, I386_ECX, I386_EBX,
                                      I386_ESI, I386_EDI, I386_EBP, I386_ESP};
    return numbers[wide];
}

extern const struct architecture x86_64_architecture;
// The 32-bit code that the same CPUs run.
extern const struct architecture i386_architecture;

bool x86_64_infer_rule(struct code_window code, bool whole_function, file_address address,
                       bool after_call, struct unwind_rule *ret);
enum return_site x86_64_return_site(struct code_window code, file_address function,
                                    file_address address);
bool x86_64_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret);
struct stack_switches x86_64_find_switches(struct code_window code, file_address address);
bool x86_64_examine(struct code_window code, file_address address, struct machine_step *ret);
bool x86_64_parse_operand(const char *text, struct parsed_operand *ret);
void x86_64_decode(struct bytes code, file_address address, struct instruction *ret);
struct error *x86_64_disassemble(struct code_window code, struct instructions *ret);
struct plt_stub x86_64_plt_stub(struct code_window code, size_t entry_size);
size_t x86_64_relocate(unsigned type, file_address place, uint32_t instruction, uint64_t *value);

bool i386_infer_rule(struct code_window code, bool whole_function, file_address address,
                     bool after_call, struct unwind_rule *ret);
enum return_site i386_return_site(struct code_window code, file_address function,
                                  file_address address);
bool i386_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret);
bool i386_follow(struct code_window code, file_address address, struct machine_step *ret);
void i386_decode(struct bytes code, file_address address, struct instruction *ret);
struct error *i386_disassemble(struct code_window code, struct instructions *ret);
struct plt_stub i386_plt_stub(struct code_window code, size_t entry_size);
