// folded(stack_id) and on_stack(stack_id, PATTERN).
#pragma once

#include "model/stack_frames.h"
#include "sql/sqlite.h"
#include "sql/traces.h"

#define STACK_FUNCTION_NAMES "folded on_stack"

struct stack_functions {
    const struct sql_traces *traces;
    struct stack_frames frames;
    struct buffer text;
    struct string_pool patterns;
    VECTOR(struct pattern_verdicts) verdicts; // By the pattern's id, and then by trace.
};

// `functions` must outlive the connection, and not be moved.
void stack_functions_init(struct stack_functions *functions, sqlite3 *connection,
                          const struct sql_traces *traces);
void stack_functions_deinit(struct stack_functions *functions);
// Frees the cached results of patterns.
void stack_functions_forget(struct stack_functions *functions);
