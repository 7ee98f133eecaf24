// A signal handler returns to a few instructions that ask the kernel for sigreturn. musl's have no
// CFI, so the instructions are recognised by their bytes.
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "binary/x86_64/x86_64.h"

#define ON_STACK(stack_pointer, offset)                                                            \
    {                                                                                              \
        &(const Dwarf_Op){DW_OP_breg0 + (stack_pointer), offset}, 1                                \
    }

// The stack pointer leads to a ucontext_t, whose registers start with r8.
#define WIDE(index) ON_STACK(X86_RSP, 40 + 8 * (index))

static const struct general_rule wide_registers = {
    .cfa = ON_STACK(X86_RSP, 0),
    .registers = {WIDE(13), WIDE(12), WIDE(14), WIDE(11), WIDE(9), WIDE(8), WIDE(10), WIDE(15),
                  WIDE(0), WIDE(1), WIDE(2), WIDE(3), WIDE(4), WIDE(5), WIDE(6), WIDE(7), WIDE(16)},
};

// For a struct sigcontext that lies `context` bytes up the stack.
#define NARROW(context, index) ON_STACK(I386_ESP, (context) + 4 * (index))
#define NARROW_REGISTERS(context)                                                                  \
    {                                                                                              \
        .cfa = ON_STACK(I386_ESP, 0),                                                              \
        .registers = {NARROW(context, 11), NARROW(context, 10), NARROW(context, 9),                \
                      NARROW(context, 8),  NARROW(context, 7),  NARROW(context, 6),                \
                      NARROW(context, 5),  NARROW(context, 4),  NARROW(context, 14)},              \
    }

// With SA_SIGINFO, three arguments, a siginfo_t and the start of a ucontext_t come first. Without,
// there is only the signal's number, which the trampoline pops.
static const struct general_rule past_information = NARROW_REGISTERS(12 + 128 + 20),
                                 past_number = NARROW_REGISTERS(4), on_top = NARROW_REGISTERS(0);

// Whether `address` is within `size` bytes that are `wanted`.
static bool is_within(struct code_window code, file_address address, const uint8_t *wanted,
                      size_t size)
{
    for (size_t offset = 0; offset < size; offset++)
        if (code_window_has(code, address - offset, wanted, size))
            return true;
    return false;
}

static bool give_rule(const struct general_rule *registers, struct unwind_rule *ret)
{
    *ret = (struct unwind_rule){RULE_GENERAL, .signal_frame = true};
    ret->general = registers;
    return true;
}

bool x86_64_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret)
{
    static const uint8_t rt_sigreturn[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05};
    return is_within(code, address, rt_sigreturn, sizeof(rt_sigreturn)) &&
           give_rule(&wide_registers, ret);
}

bool i386_signal_rule(struct code_window code, file_address address, struct unwind_rule *ret)
{
    static const uint8_t rt_sigreturn[] = {0xb8, 173, 0, 0, 0, 0xcd, 0x80},
                         sigreturn[] = {0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80};
    if (is_within(code, address, rt_sigreturn, sizeof(rt_sigreturn)))
        return give_rule(&past_information, ret);
    if (code_window_has(code, address, sigreturn, sizeof(sigreturn)))
        return give_rule(&past_number, ret);
    return is_within(code, address, sigreturn, sizeof(sigreturn)) && give_rule(&on_top, ret);
}
