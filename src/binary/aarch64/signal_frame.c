// A signal handler returns to two instructions that ask the kernel for rt_sigreturn. Since Linux
// 5.8 those in the vDSO have no CFI, and unwinders are expected to recognise the instructions. Some
// C libraries have a copy of their own.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/aarch64/aarch64.h"
#include "binary/aarch64/decode.h"

#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001

// The stack pointer leads to a siginfo_t and a ucontext_t. The machine context in that has the
// faulting address, and then the registers in the order of their numbers.
#define FIRST_REGISTER_OFFSET (128 + 176 + 8)

#define ON_STACK(offset)                                                                           \
    {                                                                                              \
        &(const Dwarf_Op){DW_OP_breg0 + AARCH64_SP, offset}, 1                                     \
    }
#define SAVED(number) ON_STACK(FIRST_REGISTER_OFFSET + 8 * (number))
#define SAVED_4(first) SAVED(first), SAVED((first) + 1), SAVED((first) + 2), SAVED((first) + 3)
#define SAVED_16(first)                                                                            \
    SAVED_4(first), SAVED_4((first) + 4), SAVED_4((first) + 8), SAVED_4((first) + 12)

static const struct general_rule interrupted_registers = {
    .cfa = ON_STACK(0),
    .registers = {SAVED_16(0), SAVED_16(16)},
    .pc = SAVED(AARCH64_REGISTER_COUNT),
};

static bool starts_trampoline(struct code_window code, file_address address)
{
    uint32_t first, second;
    return fetch(code, address, &first) && first == MOV_X8_RT_SIGRETURN &&
           fetch(code, address + INSTRUCTION_SIZE, &second) && second == SVC_0;
}

bool aarch64_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret)
{
    address -= address % INSTRUCTION_SIZE;
    if (!starts_trampoline(code, address) && !starts_trampoline(code, address - INSTRUCTION_SIZE))
        return false;
    *ret = (struct unwind_rule){RULE_GENERAL, .signal_frame = true};
    ret->general = &interrupted_registers;
    return true;
}
