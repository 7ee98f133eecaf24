// Everything that depends on the instruction set. Each has a folder, and a line in the list.
#pragma once

#include "base/bytes.h"
#include "binary/address.h"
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
    size_t size;       // 0 if there is none.
    file_address slot; // What it jumps through, or 0.
};

// Code, and where it lies.
struct code_window {
    struct bytes bytes;
    file_address start;
};

struct architecture {
    const char *name; // As uname has it.
    unsigned elf_machine;
    unsigned compat_elf_machine; // That of its 32-bit processes.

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

    // The rule in the body of a function that keeps a frame pointer.
    struct unwind_rule frame_pointer_rule;
    // Works out the rule at `address` from the instructions that follow it. `whole_function` says
    // that the window is exactly one function, and `after_call` that `address` is a return address.
    // False if the code does not settle it.
    bool (*infer_rule)(struct code_window code, bool whole_function, file_address address,
                       bool after_call, struct unwind_rule *ret);
    // True if `address` is in the code that signal handlers return to. NULL where that has CFI.
    bool (*signal_rule)(struct code_window code, file_address address, struct unwind_rule *ret);

    // Finds the size and the target of one instruction, but not its text. The size is never 0, so
    // that a caller can go on.
    void (*decode)(struct bytes code, file_address address, struct instruction *ret);
    // Appends all the instructions of a function. Bytes that are none yield "(bad)".
    struct error *(*disassemble)(struct code_window code, struct instructions *ret);
    // The stub that `code` starts with, in a section whose header gives `entry_size`.
    struct plt_stub (*plt_stub)(struct code_window code, size_t entry_size);
    // Turns `*value`, a symbol plus an addend, into what a relocation stores at `place`, where
    // `instruction` is now. Returns how many bytes that takes, or 0 for a type that neither DWARF
    // nor a module's code uses.
    size_t (*relocate)(unsigned type, file_address place, uint32_t instruction, uint64_t *value);
    // How far a direct call can go.
    uint64_t call_reach;
};

// These return NULL for one that is not supported.
const struct architecture *architecture_for_machine(unsigned elf_machine);
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_native(void);
// Also knows machines of which only `decode` and `disassemble` are set.
const struct architecture *architecture_for_decoding(unsigned elf_machine);
