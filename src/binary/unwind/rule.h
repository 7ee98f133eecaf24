// How to get from a frame to its caller's, at one address.
//
// The canonical frame address (CFA) is the stack pointer before the call. At nearly every address
// it is a register plus a constant, and the caller's registers are saved just below it. Such a rule
// fits in 32 bytes and is applied without interpreting anything. The rest keep their DWARF
// expressions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "binary/address.h"

#define MAX_REGISTERS 32
#define MAX_SAVED_REGISTERS 12

struct registers {
    process_address pc;
    uint64_t values[MAX_REGISTERS]; // By DWARF number.
};

struct expression {
    const void *operations; // libdw's Dwarf_Op, a type that cannot be declared without libdw.
    size_t count;
};

struct general_rule {
    struct expression cfa;
    // The location of each of the caller's registers; empty for one that is unchanged.
    struct expression registers[MAX_REGISTERS];
    // Where the next frame's own address is, if that is not the return address: a signal interrupts
    // code that may still need its link register.
    struct expression pc;
};

enum rule_kind {
    RULE_MISSING,
    RULE_ROOT, // There is no caller.
    // The stack's creator wrote this return address. It is a root if the step to it can be trusted.
    RULE_PLANTED_ROOT,
    RULE_TRAMPOLINE,  // The function made the first call on a stack that it was given.
    RULE_OTHER_STACK, // The caller is on a stack that was not copied.
    RULE_OFFSETS,
    RULE_GENERAL,
    // go_runtime.h turns the remaining kinds into RULE_OFFSETS, whose members they use.
    RULE_GO_SCHEDULER, // The thread's goroutine is not the one that called.
    // The saved stack pointer is in `cfa_register`, or else in the last of `saved`.
    RULE_GO_KEPT_STACK_POINTER,
    RULE_GO_FROM_GOROUTINE,    // On the system stack, with the function's frame on the goroutine's.
    RULE_GO_FROM_SYSTEM_STACK, // cgocallback, on the goroutine's stack.
    RULE_GO_CALLBACK,          // cgocallback, on the system stack.
    RULE_GO_SUSPENDED,         // mcall, on the system stack.
    RULE_GO_GROWING,           // morestack, on the system stack.
};

// GCC puts arm64's frame record below a function's variables, so slots can be far from the CFA.
struct saved_register {
    uint16_t number : 5;
    int16_t slot : 11; // In words from the CFA.
};

#define MAX_SLOT 1023

struct unwind_rule {
    uint8_t kind;
    bool signal_frame; // The next frame was interrupted; it made no call.
    uint8_t cfa_register;
    uint8_t saved_count;
    int32_t cfa_offset;
    union {
        struct saved_register saved[MAX_SAVED_REGISTERS];
        const struct general_rule *general;
    };
};

// Returns false if the compact form cannot hold the register.
static inline bool unwind_rule_add_saved(struct unwind_rule *rule, unsigned number,
                                         int64_t cfa_offset, unsigned word_size)
{
    int64_t slot = cfa_offset / word_size;
    if (rule->saved_count == MAX_SAVED_REGISTERS || cfa_offset % word_size || slot > MAX_SLOT ||
        slot < -MAX_SLOT)
        return false;
    rule->saved[rule->saved_count++] = (struct saved_register){(uint16_t)number, (int16_t)slot};
    return true;
}

// NULL unless the rule is of kind RULE_OFFSETS, and has that register on the stack.
static inline const struct saved_register *unwind_rule_slot(const struct unwind_rule *rule,
                                                            unsigned number)
{
    for (size_t i = 0; rule->kind == RULE_OFFSETS && i < rule->saved_count; i++)
        if (rule->saved[i].number == number)
            return &rule->saved[i];
    return NULL;
}
