#include "cli/top/browser_state.h"

#include "os/clock.h"
#include "select/weighted_stacks.h"

// Keys wait while lines are read, so instructions that take longer than this are not refreshed.
#define SLOW_DETAILS_NS NS_PER_SECOND

void browser_drop_level(struct browser *browser)
{
    free(current_level(browser)->selected_label);
    vector_deinit(&current_level(browser)->search);
    arena_deinit(&current_level(browser)->arena);
    browser->levels.count--;
}

void browser_forget_answer(struct browser *browser)
{
    listing_deinit(&browser->listing);
    view_answer_deinit(&browser->result);
    free(take_pointer(browser->failure));
}

void browser_tell(struct browser *browser, const char *format, ...)
{
    free(browser->message);
    browser->message = text_format_variadic(format);
}

void browser_fill_listing(struct browser *browser)
{
    struct level *level = current_level(browser);
    listing_fill(&browser->listing, browser->failure ? NULL : browser->result.answer.main_table,
                 level->view.kind == VIEW_GROUPS, buffer_text(&level->search));
    size_t row = level->position.selected;
    if (!level->position.has_moved)
        row = listing_find_hottest(&browser->listing);
    else if (browser->listing.is_ranked && level->selected_label)
        row = listing_find_label(&browser->listing, level->selected_label);
    if (row < listing_count(&browser->listing))
        level->position.selected = row;
}

// Waits without stacks have no function, so they are told apart by thread.
static bool lacks_wait_stacks(const struct browser *browser)
{
    const struct view *view = &current_level(browser)->view;
    const struct model_samples *waits = &browser->result.model->samples;
    if (browser->levels.count > 1 || !is_blocked_source(view->source) ||
        !text_equal(view->keys, KEYS_OF_FUNCTIONS))
        return false;
    // Even without privileges, a thread that was blocked at the start has a stack for that wait.
    uint64_t stackless_ns = 0;
    for (size_t i = 0; i < waits->count; i++)
        stackless_ns += waits->stack[i] ? 0 : waits->period[i];
    return stackless_ns > browser->result.selection.total.value / 2;
}

static struct error *ask(struct browser *browser)
{
    struct view *view = &current_level(browser)->view;
    struct live_window *window = &browser->window;
    if (view->kind == VIEW_INSTRUCTIONS)
        TRY(sampler_add_details(browser->sampler, window));
    TRY(view_ask(view, view->kind == VIEW_INSTRUCTIONS ? window->details_fd : window->fd, 0,
                 browser->search, &browser->result));
    if (!lacks_wait_stacks(browser))
        return NULL;
    view->keys = KEYS_OF_THREADS;
    view_answer_deinit(&browser->result);
    return view_ask(view, window->fd, 0, browser->search, &browser->result);
}

void browser_answer_view(struct browser *browser)
{
    browser_forget_answer(browser);
    if (browser->window.fd < 0)
        return;
    uint64_t start_ns = clock_now_ns();
    struct error *err = ask(browser);
    browser->failure = err ? text_copy(err->message) : NULL;
    error_destroy(err);
    browser_fill_listing(browser);
    uint64_t taken_ns = clock_now_ns() - start_ns;
    if (current_level(browser)->view.kind == VIEW_INSTRUCTIONS && !browser->is_paused &&
        taken_ns > SLOW_DETAILS_NS) {
        browser->is_paused = true;
        browser_tell(browser, "Paused, as reading the source lines took %s. Space resumes.",
                     format_duration(taken_ns).text);
    }
}

void browser_remember_selection(struct browser *browser)
{
    struct level *level = current_level(browser);
    free(level->selected_label);
    level->selected_label = listing_label(&browser->listing, level->position.selected);
}
