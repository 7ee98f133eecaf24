// The questions that `top` asks of a window, which are those of `report` and `annotate`.
#pragma once

#include "binary/symbol_search.h"
#include "select/selection.h"

enum view_kind {
    VIEW_GROUPS,
    VIEW_CALLERS,
    VIEW_INSTRUCTIONS,
};

// A view does not own its text.
struct view {
    enum view_kind kind;
    const char *keys;   // For groups, as --by takes them.
    const char *source; // As --source takes it, or NULL.
    unsigned modes;
    unsigned pid, tid;    // Only this process or thread, unless they are 0.
    const char *module;   // For groups, only this module, or NULL. Otherwise the function's.
    const char *function; // For callers and instructions.
};

#define KEYS_OF_FUNCTIONS "module,function"

// A zeroed one is empty.
struct view_answer {
    struct model *model;
    struct filter filter;
    struct selection selection;
    struct answer answer; // The main table is NULL if the window has nothing of the view's subject.
};

void view_answer_deinit(struct view_answer *result);

bool is_blocked_source(const char *source);

// Reads the trace in `fd`. Groups are cut to `top` rows, unless that is 0. Instructions need
// `search`. After a failure, `ret` may still have headlines and warnings.
MUST_CHECK struct error *view_ask(const struct view *view, int fd, uint64_t top,
                                  struct symbol_search *search, struct view_answer *ret);
