#include "cli/top/browser_drawing.h"

#include "cli/top/screen.h"

static const char *const help_text[] = {
    "f m t     Functions, modules or threads, by CPU time",
    "b         Blocked time. This starts recording context switches",
    "Enter     Open the row: the functions of a module or thread, or callers",
    "c         The callers of the selected function",
    "i         Its instructions and source lines",
    "Esc       Clear the search, or go back (Left too)",
    "/         Search. In callers and instructions, n finds the next match",
    "Space     Pause or resume. Every view still works on the paused window",
    "s         Save the window as top-001.tide, top-002.tide...",
    "w         All warnings",
    "Up Down   Move (k and j too), as do PgUp, PgDn, Home and End",
    "q         Quit",
};

static const char *const keys_of_table[] = {
    "q quit",      "? help", "f/m/t/b views", "c callers", "i instr", "/ search",
    "Space pause", "s save", "Enter open",    "Esc back",  NULL};
static const char *const keys_of_page[] = {"Esc back", "Up/Down scroll", NULL};

static const char *name_of_keys(const char *keys)
{
    return text_equal(keys, KEYS_OF_FUNCTIONS) ? "function"
           : text_equal(keys, KEYS_OF_THREADS) ? "thread"
                                               : keys;
}

static char *describe_view(struct browser *browser)
{
    struct level *level = current_level(browser);
    const struct view *view = &level->view;
    const struct table *table = browser->result.answer.main_table;
    struct buffer title = {0};
    if (view->kind == VIEW_INSTRUCTIONS && table && table->title)
        buffer_printf(&title, "Instructions of %s", table->title);
    else if (view->kind != VIEW_GROUPS)
        buffer_printf(&title, "%s of %s", view->kind == VIEW_CALLERS ? "Callers" : "Instructions",
                      view->function);
    else
        buffer_printf(&title, "%s by %s",
                      is_blocked_source(view->source) ? "Blocked time" : "Samples",
                      name_of_keys(view->keys));
    if (level->scope)
        buffer_printf(&title, ", in %s", level->scope);
    if (level->search.count && browser->listing.is_ranked)
        buffer_printf(&title, ", matching '%s'", buffer_text(&level->search));
    return buffer_text(&title);
}

static void add_paragraphs(const struct browser *browser, struct text_vector *paragraphs)
{
    const struct text_vector *warnings = &browser->result.answer.warnings;
    if (browser->page == PAGE_HELP) {
        for (size_t i = 0; i < ARRAY_COUNT(help_text); i++)
            vector_push(paragraphs, help_text[i]);
    } else if (browser->page == PAGE_WARNINGS) {
        vector_for_each (warning, warnings) {
            vector_push(paragraphs, *warning);
            vector_push(paragraphs, "");
        }
        if (!warnings->count)
            vector_push(paragraphs, "This window has no warnings.");
    } else if (browser->failure) {
        vector_push(paragraphs, browser->failure);
    } else if (!listing_count(&browser->listing)) {
        vector_push(paragraphs, browser->window.fd < 0 ? "Recording..."
                                : current_level(browser)->search.count && browser->listing.is_ranked
                                    ? "Nothing matches. Esc clears the search."
                                    : "Nothing in this window.");
    }
}

void browser_draw(struct browser *browser)
{
    AUTO_VECTOR struct text_vector paragraphs = {0};
    add_paragraphs(browser, &paragraphs);
    bool is_table = browser->page == PAGE_TABLE;
    AUTO_FREE char *title = is_table ? describe_view(browser)
                                     : text_copy(browser->page == PAGE_HELP ? "Keys" : "Warnings");
    AUTO_FREE char *prompt =
        text_format("Search: %s_", buffer_text(&current_level(browser)->search));
    const struct answer *answer = &browser->result.answer;
    struct picture picture = {&answer->headlines,
                              is_table ? &answer->warnings : &(struct text_vector){0},
                              title,
                              browser->is_paused,
                              &paragraphs,
                              &browser->listing,
                              browser->is_typing ? prompt : browser->message,
                              is_table ? keys_of_table : keys_of_page};
    browser->body_rows = draw_picture(
        &picture, paragraphs.count ? &browser->page_position : &current_level(browser)->position);
}
