// What DWARF says of the functions that are to be timed: their parameters, and where they are
// inlined.
#pragma once

#include "base/string_pool.h"
#include "binary/probing/functions.h"
#include "binary/probing/signature.h"

// A zeroed struct holds no facts.
struct function_facts {
    struct binary *binary;
    struct string_pool inlined; // Symbols, or plain names.
    struct id_vector places;    // For each name in `inlined`, how many places it is inlined at.
    struct id_map declarations; // By address: 1 plus an offset in `answer`.
    struct buffer answer;
};

// In large debug information, reads only the units that contain `functions`.
void function_facts_init(struct function_facts *facts, struct binary *binary,
                         struct symbol_search *search, const struct named_functions *functions);
void function_facts_deinit(struct function_facts *facts);

uint32_t function_facts_inlined(const struct function_facts *facts,
                                const struct named_function *function);
// Counts the inlined copies of all functions that `pattern` names, whether or not they also have
// code of their own.
uint32_t function_facts_inlined_by_name(const struct function_facts *facts, const char *pattern);
// Gives the signature at the function's entry. Its names live as long as `facts`.
void function_facts_signature(const struct function_facts *facts,
                              const struct named_function *function, struct signature *ret);
