// Everything that depends on the instruction set. Each architecture has a folder, and an entry in
// architecture.c.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"
#include "binary/probing/machine_step.h"
#include "binary/probing/value_place.h"
#include "binary/unwind/rule.h"

struct instruction {
    size_t size;
    char text[128];
    bool has_target; // A call or jump to a fixed address.
    file_address target;
    bool is_unknown; // The instruction may be valid, but `text` has only its encoding.
};

struct instructions VECTOR_OF(struct instruction);

struct plt_stub {
    size_t size;        // 0 if there is none.
    file_address slot;  // The GOT slot that the stub jumps through, or 0.
    bool is_from_table; // The slot counts from the global offset table.
};

// Code, and where it lies.
struct code_window {
    struct bytes bytes;
    file_address start;
};

static inline bool code_window_has(struct code_window code, file_address address,
                                   const void *wanted, size_t size)
{
    uint64_t offset = address - code.start;
    return offset < code.bytes.size && code.bytes.size - offset >= size &&
           memcmp(code.bytes.data + offset, wanted, size) == 0;
}

// Every ABI here aligns the stack to this at a call.
#define CALL_ALIGNMENT 16

// What a return address leads to.
enum return_site {
    SITE_AFTER_CALL,
    SITE_THREAD_START, // After the call with which a new thread begins.
    SITE_FIRST_CALL,   // After the call with which a coroutine begins.
    // No call precedes the address. It was written into the stack, or is not a return address.
    SITE_PLANTED,
    SITE_PLANTED_DEAD_END, // Like SITE_PLANTED, and the code there never returns.
};

// The places at which code sets the stack pointer to another value than its own plus a constant.
struct stack_switches {
    unsigned count;
    // Where the last switch takes the new stack pointer from, in terms of the registers at the
    // start.
    enum switch_source {
        SWITCH_FROM_ELSEWHERE,
        SWITCH_FROM_REGISTER, // `place` is its number.
        SWITCH_FROM_SLOT,     // `place` is its offset from the stack pointer.
    } source;
    int32_t place;
};

// Registers are words of the kernel's struct pt_regs.
struct calling_convention {
    unsigned register_count, real_register_count;
    uint8_t registers[16], result, stack_pointer;
    bool passes_result_address; // The address of a result in memory is the first argument.
    bool has_words_on_stack;    // Each further argument takes one word of the stack.
    unsigned first_on_stack;    // The offset of the first such word from the stack pointer.
};

// An operand in the assembler's syntax. Its value is that of the place plus that of the symbol.
struct parsed_operand {
    struct value_place place;
    struct bytes symbol; // Empty if there is none.
    enum symbol_use {
        SYMBOL_ADDRESS,
        SYMBOL_FROM_PC,   // The place's base is the program counter.
        SYMBOL_IN_PAGE,   // Only the low 12 bits of the symbol and the displacement are added.
        SYMBOL_IN_THREAD, // Its offset from the thread pointer.
    } use;
};

struct architecture {
    const char *name; // As uname has it.
    unsigned elf_machine;
    unsigned compat_elf_machine;       // The machine of its 32-bit processes.
    const struct architecture *compat; // Their architecture, or NULL if they cannot be unwound.
    unsigned word_size;

    // By DWARF number.
    unsigned register_count, stack_pointer, frame_pointer, return_address;
    // A bit for each register that a function must preserve for its caller.
    uint64_t callee_saved;
    // A call leaves the return address in a register, for the callee to save if it needs to. The
    // record that a frame pointer leads to may then lie anywhere in its frame.
    bool has_link_register;
    // The unused high bits of a return address may hold a signature.
    bool signs_return_addresses;
    // The registers to ask perf_event_open for, and how to read them from a sample.
    uint64_t perf_register_mask;
    void (*read_perf_registers)(const uint64_t *values, struct registers *ret);
    // The mask for the stack pointer and the program counter alone, which come in that order.
    uint64_t perf_sp_and_pc_mask;
    // Reads registers from the start of the kernel's struct pt_regs.
    void (*read_kernel_registers)(const uint64_t *values, struct registers *ret);
    // For a `compat` architecture: converts the registers that the 64-bit kernel gives to its own.
    void (*narrow_registers)(struct registers *registers);

    // The rule in the body of a function that keeps a frame pointer.
    struct unwind_rule frame_pointer_rule;
    // Works out the rule at `address` from the instructions that follow it. `whole_function` says
    // that the window is exactly one function, and `after_call` that `address` is a return address.
    // False if the code does not settle it.
    bool (*infer_rule)(struct code_window code, bool whole_function, file_address address,
                       bool after_call, struct unwind_rule *ret);
    // Classifies a return address. `function` is the start of the function that contains the byte
    // before `address`, or 0 if unknown.
    enum return_site (*return_site)(struct code_window code, file_address function,
                                    file_address address);
    // True if `address` is in the code that signal handlers return to.
    bool (*signal_rule)(struct code_window code, file_address address, struct unwind_rule *ret);
    // Finds the stack switches on the path from `address` out of the function `code`, taking no
    // conditional branch. Reports none if the last restores a value that was saved on that path.
    // NULL for a 32-bit architecture.
    struct stack_switches (*find_switches)(struct code_window code, file_address address);

    // Finds the size and the target of one instruction, but not its text. The size is never 0, so
    // that a caller can go on.
    void (*decode)(struct bytes code, file_address address, struct instruction *ret);
    // Finds the size, flow and target of one instruction, and may leave the other fields unset.
    // False if the instruction is invalid.
    bool (*follow)(struct code_window code, file_address address, struct machine_step *ret);
    // Appends all the instructions of a function. Invalid bytes yield "(bad)".
    struct error *(*disassemble)(struct code_window code, struct instructions *ret);
    // The stub that `code` starts with, in a section whose header gives `entry_size`.
    struct plt_stub (*plt_stub)(struct code_window code, size_t entry_size);
    // Turns `*value`, a symbol plus an addend, into what a relocation stores at `place`, where
    // `instruction` is now. Returns how many bytes that takes, or 0 for a type that neither DWARF
    // nor a module's code uses. NULL for a 32-bit architecture.
    size_t (*relocate)(unsigned type, file_address place, uint32_t instruction, uint64_t *value);
    // How far a direct call can go.
    uint64_t call_reach;

    // The remaining members are for probes, and are NULL or zeroed for a 32-bit architecture.
    // `examine` returns false for an invalid instruction.
    bool (*examine)(struct code_window code, file_address address, struct machine_step *ret);
    // Parses an argument of a static probe, without its size prefix. False if BPF cannot read its
    // location.
    bool (*parse_operand)(const char *text, struct parsed_operand *ret);
    struct calling_convention c_calls, go_calls;
};

// These return NULL for an unsupported architecture.
const struct architecture *architecture_for_machine(unsigned elf_machine);
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_native(void);
