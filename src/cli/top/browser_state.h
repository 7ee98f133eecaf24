// The state of `top` on the screen: the open views, the window, and the current view's answer.
#pragma once

#include "base/text.h"
#include "cli/top/listing.h"
#include "cli/top/sampler.h"
#include "cli/top/view.h"

#define KEYS_OF_THREADS "process,thread"

// A view, and where the user is in it. Enter adds a level, and Esc removes one.
struct level {
    struct view view;
    const char *scope; // The module, thread or process that it is limited to, in words; or NULL.
    struct position position;
    char *selected_label; // The selection follows this row from one window to the next.
    struct buffer search;
    struct arena arena;
};

enum page {
    PAGE_TABLE,
    PAGE_HELP,
    PAGE_WARNINGS,
};

struct browser {
    struct sampler *sampler;
    const struct view *first;
    struct symbol_search *search;
    VECTOR(struct level) levels;
    struct live_window window; // The descriptors are -1 until the first window is taken.
    struct view_answer result;
    char *failure; // Why the view has no table, or NULL.
    struct listing listing;
    enum page page;
    struct position page_position;
    char *message; // Until the next key, or NULL.
    size_t body_rows;
    unsigned saved_count;
    bool is_paused, is_typing, is_done;
};

static inline struct level *current_level(const struct browser *browser)
{
    return vector_last(&browser->levels);
}

void browser_drop_level(struct browser *browser);
// Shows a message on the last line, until the next key.
PRINTF_LIKE(2) void browser_tell(struct browser *browser, const char *format, ...);

// Asks the current view of the current window, and fills the listing with the answer.
void browser_answer_view(struct browser *browser);
void browser_forget_answer(struct browser *browser);
// Fills the listing again from the same answer, as after a change of the search.
void browser_fill_listing(struct browser *browser);
// Notes the selected row's label, so that the selection can follow that row into the next listing.
void browser_remember_selection(struct browser *browser);
