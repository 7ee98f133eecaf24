// What a run of x86 instructions does to the stack, in terms of the registers as they were when it
// began. In 32-bit code too, registers go by the numbers of x86-64.
#pragma once

#include "binary/x86_64/decode.h"
#include "binary/x86_64/x86_64.h"

// A value in terms of the registers at the start: rsp or rbp, plus an offset.
struct stack_value {
    bool known;
    uint8_t base;
    int64_t offset;
};

struct path {
    enum code_width width;
    file_address address;
    struct stack_value rsp, rbp;
    uint32_t pushed; // Registers that the path itself saves, so that popping them changes nothing.
    uint32_t stored; // Likewise, registers that it saves with a move and then loads.
    bool after_call, has_called;
    struct stack_value first_pushed_to[X86_REGISTER_COUNT], popped_from[X86_REGISTER_COUNT];
    struct stack_value loaded_from[X86_REGISTER_COUNT];
};

enum path_ending {
    PATH_GOES_ON,
    PATH_RETURNS,
    PATH_JUMPS_AWAY, // Through a register, or out of the window.
    PATH_DIES,       // In a trap, in the next function, or where another path has been.
    PATH_ARRIVES,    // At the search's goal.
};

#define MAX_PENDING_PATHS 32

// Follows every branch from one address, and each instruction once.
struct path_search {
    struct code_window code;
    bool whole_function;
    file_address goal; // A return address at which a path ends, or 0.
    unsigned budget;   // How many more instructions may be followed.
    bool *visited;
    struct path pending[MAX_PENDING_PATHS];
    size_t pending_count;
};

void path_search_init(struct path_search *search, struct code_window code, bool whole_function);
void path_search_deinit(struct path_search *search);
// Forgets the paths so far, but does not refill the budget.
void path_search_start(struct path_search *search, enum code_width width, file_address address,
                       bool after_call);
// Follows one of the pending paths to its end.
enum path_ending path_search_next(struct path_search *search, struct path *ret);

// Makes a rule whose CFA is `cfa_offset` above register `base`. `places` has each register's slot,
// and `cfa` is the CFA in the same terms.
bool path_make_rule(enum code_width width, unsigned base, int64_t cfa_offset,
                    const struct stack_value *places, struct stack_value cfa,
                    struct unwind_rule *ret);

// The DWARF number of the 64-bit register that an operand is part of, or -1.
int x86_register_number(const ZydisDecodedOperand *operand);
// After a call that never returns comes padding, or the next function.
bool x86_looks_like_new_function(const struct decoded *instruction);
