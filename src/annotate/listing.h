// Every address that was sampled, as an instruction with its line; and for the functions whose code
// the trace holds, the instructions between those too.
#pragma once

#include "binary/symbol_search.h"
#include "select/selection.h"

struct listed_instruction {
    uint32_t function;
    bool is_sampled, is_whole; // `is_whole`: the entire function is listed.
    uint32_t frame;            // If it is sampled.
    uint64_t address;
    const char *text; // NULL if the code is not to be had.
    const char *file; // NULL if there is no line.
    unsigned line;
};

// The instruction's text lasts only for the call.
typedef void listing_handler(void *context, const struct listed_instruction *instruction);

// Lists the instructions function by function, in address order, and each frame once. If the code
// cannot be disassembled, returns that error but still lists the addresses.
MUST_CHECK struct error *list_sampled_code(const struct selection *selection,
                                           struct symbol_search *search, listing_handler *handle,
                                           void *context);
