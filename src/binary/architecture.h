// Everything that depends on the instruction set. Each has a folder, and a line in the list.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"
#include "binary/probing/machine_step.h"
#include "binary/probing/value_place.h"
#include "binary/unwind/rule.h"

struct instruction {
    size_t size;
    char text[128];
    bool has_target; // It calls or jumps to a fixed address.
    file_address target;
    bool is_unknown; // It may well be valid, but the text has only its encoding.
};

struct instructions VECTOR_OF(struct instruction);

struct plt_stub {
    size_t size;        // 0 if there is none.
    file_address slot;  // What it jumps through, or 0.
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
    SITE_THREAD_START, // The call with which a new thread begins.
    SITE_FIRST_CALL,   // That of a coroutine.
    // No call comes before it: it was written into the stack, or else it is no return address.
    SITE_PLANTED,
    SITE_PLANTED_DEAD_END, // The same, and the code there never returns.
};

// The places at which code sets the stack pointer to another value than its own plus a constant.
struct stack_switches {
    unsigned count;
    // Where the last one takes the value from, in terms of the registers at the start.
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
    bool passes_result_address; // As a first argument.
    bool has_words_on_stack;    // Each further argument takes one,
    unsigned first_on_stack;    // from this far above the stack pointer.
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
    unsigned compat_elf_machine;       // That of its 32-bit processes.
    const struct architecture *compat; // Theirs, or NULL if they cannot be unwound.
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
    // The same for the stack pointer and the program counter alone, which come in that order.
    uint64_t perf_sp_and_pc_mask;
    // From the start of the kernel's struct pt_regs.
    void (*read_kernel_registers)(const uint64_t *values, struct registers *ret);
    // Of a `compat` architecture: makes its registers from those that the 64-bit kernel gives.
    void (*narrow_registers)(struct registers *registers);

    // The rule in the body of a function that keeps a frame pointer.
    struct unwind_rule frame_pointer_rule;
    // Works out the rule at `address` from the instructions that follow it. `whole_function` says
    // that the window is exactly one function, and `after_call` that `address` is a return address.
    // False if the code does not settle it.
    bool (*infer_rule)(struct code_window code, bool whole_function, file_address address,
                       bool after_call, struct unwind_rule *ret);
    // `function` is the start of the one that has the byte before `address`, or 0 if unknown.
    enum return_site (*return_site)(struct code_window code, file_address function,
                                    file_address address);
    // True if `address` is in the code that signal handlers return to.
    bool (*signal_rule)(struct code_window code, file_address address, struct unwind_rule *ret);
    // Those on the way from `address` out of the function `code`, if no conditional branch is
    // taken. None if the last restores a copy that was made on the way. NULL for a 32-bit
    // architecture.
    struct stack_switches (*find_switches)(struct code_window code, file_address address);

    // Finds the size and the target of one instruction, but not its text. The size is never 0, so
    // that a caller can go on.
    void (*decode)(struct bytes code, file_address address, struct instruction *ret);
    // Finds the size, flow and target of one, and may leave the rest. False if it is not valid.
    bool (*follow)(struct code_window code, file_address address, struct machine_step *ret);
    // Appends all the instructions of a function. Bytes that are none yield "(bad)".
    struct error *(*disassemble)(struct code_window code, struct instructions *ret);
    // The stub that `code` starts with, in a section whose header gives `entry_size`.
    struct plt_stub (*plt_stub)(struct code_window code, size_t entry_size);
    // Turns `*value`, a symbol plus an addend, into what a relocation stores at `place`, where
    // `instruction` is now. Returns how many bytes that takes, or 0 for a type that neither DWARF
    // nor a module's code uses. NULL for a 32-bit architecture.
    size_t (*relocate)(unsigned type, file_address place, uint32_t instruction, uint64_t *value);
    // How far a direct call can go.
    uint64_t call_reach;

    // The rest is for probes, and is NULL or zeroed for a 32-bit architecture.
    // False if there is no valid instruction.
    bool (*examine)(struct code_window code, file_address address, struct machine_step *ret);
    // An argument of a static probe, without its size. False if it is nowhere that BPF can read.
    bool (*parse_operand)(const char *text, struct parsed_operand *ret);
    struct calling_convention c_calls, go_calls;
};

// These return NULL for one that is not supported.
const struct architecture *architecture_for_machine(unsigned elf_machine);
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_native(void);
