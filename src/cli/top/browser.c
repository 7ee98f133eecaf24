#include "cli/top/browser.h"

#include <errno.h>

#include "base/text.h"
#include "cli/messages.h"
#include "cli/top/screen.h"
#include "cli/top/tables.h"
#include "cli/top/terminal.h"
#include "os/clock.h"
#include "select/weighted_stacks.h"

// The first picture does not wait for a whole interval.
#define FIRST_WINDOW_NS (250 * NS_PER_MS)
// Keys wait while lines are read, so instructions that take longer than this are not refreshed.
#define SLOW_DETAILS_NS NS_PER_SECOND
#define MAX_SEARCH_SIZE 256
#define MAX_LEVELS 64
#define SAVED_NAME "top-%03u.tide"
#define KEYS_OF_THREADS "process,thread"
#define CONTROL(letter) ((letter)&0x1f)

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

static struct level *current(const struct browser *browser)
{
    return vector_last(&browser->levels);
}

static void drop_level(struct browser *browser)
{
    free(current(browser)->selected_label);
    vector_deinit(&current(browser)->search);
    arena_deinit(&current(browser)->arena);
    browser->levels.count--;
}

static void forget_answer(struct browser *browser)
{
    listing_deinit(&browser->listing);
    view_answer_deinit(&browser->result);
    free(take_pointer(browser->failure));
}

static void browser_deinit(struct browser *browser)
{
    terminal_close();
    forget_answer(browser);
    while (browser->levels.count)
        drop_level(browser);
    vector_deinit(&browser->levels);
    live_window_deinit(&browser->window);
    symbol_search_destroyp(&browser->search);
    free(browser->message);
}

PRINTF_LIKE(2) static void tell(struct browser *browser, const char *format, ...)
{
    free(browser->message);
    browser->message = text_format_variadic(format);
}

static const char *name_of_keys(const char *keys)
{
    return text_equal(keys, KEYS_OF_FUNCTIONS) ? "function"
           : text_equal(keys, KEYS_OF_THREADS) ? "thread"
                                               : keys;
}

static char *describe_view(struct browser *browser)
{
    struct level *level = current(browser);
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
                                : current(browser)->search.count && browser->listing.is_ranked
                                    ? "Nothing matches. Esc clears the search."
                                    : "Nothing in this window.");
    }
}

static void draw(struct browser *browser)
{
    AUTO_VECTOR struct text_vector paragraphs = {0};
    add_paragraphs(browser, &paragraphs);
    bool is_table = browser->page == PAGE_TABLE;
    AUTO_FREE char *title = is_table ? describe_view(browser)
                                     : text_copy(browser->page == PAGE_HELP ? "Keys" : "Warnings");
    AUTO_FREE char *prompt = text_format("Search: %s_", buffer_text(&current(browser)->search));
    const struct answer *answer = &browser->result.answer;
    struct picture picture = {&answer->headlines,
                              is_table ? &answer->warnings : &(struct text_vector){0},
                              title,
                              browser->is_paused,
                              &paragraphs,
                              &browser->listing,
                              browser->is_typing ? prompt : browser->message,
                              is_table ? keys_of_table : keys_of_page};
    browser->body_rows = draw_picture(&picture, paragraphs.count ? &browser->page_position
                                                                 : &current(browser)->position);
}

static void fill_listing(struct browser *browser)
{
    struct level *level = current(browser);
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
    const struct view *view = &current(browser)->view;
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
    struct view *view = &current(browser)->view;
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

// Asks the current view of the current window.
static void answer_view(struct browser *browser)
{
    forget_answer(browser);
    if (browser->window.fd < 0)
        return;
    uint64_t start_ns = clock_now_ns();
    struct error *err = ask(browser);
    browser->failure = err ? text_copy(err->message) : NULL;
    error_destroy(err);
    fill_listing(browser);
    uint64_t taken_ns = clock_now_ns() - start_ns;
    if (current(browser)->view.kind == VIEW_INSTRUCTIONS && !browser->is_paused &&
        taken_ns > SLOW_DETAILS_NS) {
        browser->is_paused = true;
        tell(browser, "Paused, as reading the source lines took %s. Space resumes.",
             format_duration(taken_ns).text);
    }
}

static void remember_selection(struct browser *browser)
{
    struct level *level = current(browser);
    free(level->selected_label);
    level->selected_label = listing_label(&browser->listing, level->position.selected);
}

static struct error *refresh(struct browser *browser)
{
    remember_selection(browser);
    TRY(sampler_take_window(browser->sampler, WINDOW_OF_LAST_SECONDS, &browser->window));
    answer_view(browser);
    return NULL;
}

static void show_first_level(struct browser *browser, const char *keys, const char *source)
{
    while (browser->levels.count)
        drop_level(browser);
    vector_push(&browser->levels, {{VIEW_GROUPS, keys, source, browser->first->modes}});
    answer_view(browser);
}

static void show_samples(struct browser *browser, const char *keys)
{
    const char *source = browser->first->source;
    show_first_level(browser, keys, is_blocked_source(source) ? NULL : source);
}

// A recording cannot gain events, so another takes its place.
static struct error *show_blocked_time(struct browser *browser)
{
    struct sampler *sampler = browser->sampler;
    if (!sampler->has_switches && browser->is_paused) {
        tell(browser, "The paused window has no blocked time. Press Space, and then b.");
        return NULL;
    }
    if (!sampler->has_switches) {
        forget_answer(browser);
        live_window_deinit(&browser->window);
        sampler_stop(sampler);
        sampler->has_switches = true;
        struct error *refusal = sampler_start(sampler);
        if (refusal) {
            tell(browser, "%s", refusal->message);
            error_destroy(refusal);
            sampler->has_switches = false;
            return sampler->was_interrupted ? NULL : sampler_start(sampler);
        }
    }
    show_first_level(browser, KEYS_OF_FUNCTIONS, BLOCKED_SOURCE);
    return NULL;
}

static const char *selected_text(const struct browser *browser, const char *column,
                                 struct arena *arena)
{
    struct cell cell = listing_cell(&browser->listing, current(browser)->position.selected, column);
    return cell.present ? arena_format(arena, "%.*s", (int)cell_bytes(cell).size, cell.text) : NULL;
}

static unsigned selected_id(const struct browser *browser, const char *column)
{
    return (unsigned)listing_cell(&browser->listing, current(browser)->position.selected, column)
        .integer;
}

// The new level borrows text from those below it, which outlive it.
static void open_selection(struct browser *browser, enum view_kind kind)
{
    const struct level *from = current(browser);
    struct level level = {from->view, from->scope};
    struct view *view = &level.view;
    struct arena *arena = &level.arena;
    view->kind = kind;
    view->keys = KEYS_OF_FUNCTIONS;
    if (from->view.kind != VIEW_INSTRUCTIONS) {
        view->function = selected_text(browser, "function", arena);
        view->module = selected_text(browser, "module", arena) ?: view->module;
    }
    if (kind == VIEW_GROUPS && view->module)
        level.scope = view->module;
    else if (from->view.kind == VIEW_GROUPS && !view->pid && !view->tid)
        level.scope = NULL;
    if (selected_id(browser, "tid")) {
        view->tid = selected_id(browser, "tid");
        level.scope = arena_format(arena, "thread %s (%u)",
                                   selected_text(browser, "thread", arena) ?: "", view->tid);
    } else if (selected_id(browser, "pid")) {
        view->pid = selected_id(browser, "pid");
        level.scope = arena_format(arena, "process %s (%u)",
                                   selected_text(browser, "process", arena) ?: "", view->pid);
    }
    if (kind == VIEW_GROUPS ? !level.scope : !view->function) {
        tell(browser, kind == VIEW_GROUPS ? "This row cannot be opened."
                                          : "Select a function first; f lists them.");
    } else if (browser->levels.count == MAX_LEVELS) {
        tell(browser, "Too many views are open; Esc goes back, and f starts again.");
    } else {
        remember_selection(browser);
        vector_push(&browser->levels, level);
        answer_view(browser);
        return;
    }
    arena_deinit(arena);
}

static void open_row(struct browser *browser)
{
    size_t row = current(browser)->position.selected;
    if (current(browser)->view.kind != VIEW_INSTRUCTIONS && row < listing_count(&browser->listing))
        open_selection(browser, listing_cell(&browser->listing, row, "function").present
                                    ? VIEW_CALLERS
                                    : VIEW_GROUPS);
}

static void find_match(struct browser *browser, size_t from)
{
    struct level *level = current(browser);
    size_t row = listing_find_match(&browser->listing, from, buffer_text(&level->search));
    if (row == listing_count(&browser->listing)) {
        tell(browser, "Nothing matches '%s'.", buffer_text(&level->search));
        return;
    }
    free(take_pointer(browser->message));
    level->position.selected = row;
    level->position.has_moved = true;
}

static void apply_search(struct browser *browser)
{
    struct level *level = current(browser);
    if (level->view.kind == VIEW_GROUPS) {
        level->position = (struct position){0};
        fill_listing(browser);
    } else if (level->search.count) {
        find_match(browser, level->position.selected);
    }
}

static void go_back(struct browser *browser)
{
    if (current(browser)->search.count) {
        current(browser)->search.count = 0;
        apply_search(browser);
    } else if (browser->levels.count > 1) {
        drop_level(browser);
        answer_view(browser);
    }
}

static void type_search(struct browser *browser, int key)
{
    struct buffer *search = &current(browser)->search;
    browser->is_typing = key != ENTER_KEY && key != ESCAPE_KEY;
    if (key == ESCAPE_KEY || key == CONTROL('u'))
        search->count = 0;
    else if (key == BACKSPACE_KEY)
        while (search->count && (search->items[--search->count] & 0xc0) == 0x80)
            continue;
    else if (key >= ' ' && key <= UINT8_MAX && search->count < MAX_SEARCH_SIZE)
        vector_push(search, (uint8_t)key);
    apply_search(browser);
}

static struct error *save_window(struct browser *browser)
{
    if (browser->window.fd < 0)
        return error_failure("nothing has been recorded yet");
    TRY(sampler_add_details(browser->sampler, &browser->window));
    char path[sizeof(SAVED_NAME "4294967295")];
    snprintf(path, sizeof(path), SAVED_NAME, browser->saved_count + 1);
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init_beside(&file, path));
    TRY(output_file_copy(&file, browser->window.details_fd));
    for (;;) {
        snprintf(path, sizeof(path), SAVED_NAME, ++browser->saved_count);
        struct error *err = output_file_publish_new(&file, path);
        if (!err)
            tell(browser, "Saved %s; next: kerntide view %s", path, path);
        if (!err || err->number != EEXIST)
            return err;
        error_destroy(err);
    }
}

// Returns false unless `key` moves the selection. Drawing keeps the position within the table.
static bool move(struct position *position, int key, size_t page_rows)
{
    size_t step = key == PAGE_UP_KEY || key == PAGE_DOWN_KEY ? maximum(page_rows, (size_t)1)
                  : key == HOME_KEY || key == END_KEY        ? UINT32_MAX
                                                             : 1;
    if (key == UP_KEY || key == 'k' || key == PAGE_UP_KEY || key == HOME_KEY)
        position->selected -= minimum(position->selected, step);
    else if (key == DOWN_KEY || key == 'j' || key == PAGE_DOWN_KEY || key == END_KEY)
        position->selected += step;
    else
        return false;
    position->has_moved = true;
    return true;
}

static void show_page(struct browser *browser, enum page page)
{
    browser->page = page;
    browser->page_position = (struct position){0};
}

static struct error *press_in_table(struct browser *browser, int key)
{
    struct level *level = current(browser);
    switch (key) {
    case 'f':
        show_samples(browser, KEYS_OF_FUNCTIONS);
        break;
    case 'm':
        show_samples(browser, "module");
        break;
    case 't':
        show_samples(browser, KEYS_OF_THREADS);
        break;
    case 'b':
        return show_blocked_time(browser);
    case ENTER_KEY:
    case RIGHT_KEY:
        open_row(browser);
        break;
    case 'c':
        open_selection(browser, VIEW_CALLERS);
        break;
    case 'i':
    case 'a': // As in perf top.
        if (level->view.kind != VIEW_INSTRUCTIONS)
            open_selection(browser, VIEW_INSTRUCTIONS);
        break;
    case ESCAPE_KEY:
    case LEFT_KEY:
    case BACKSPACE_KEY:
        go_back(browser);
        break;
    case '/':
        browser->is_typing = true;
        type_search(browser, CONTROL('u'));
        break;
    case 'n':
        if (level->search.count)
            find_match(browser, level->position.selected + 1);
        break;
    case ' ':
    case 'p':
        browser->is_paused = !browser->is_paused && browser->window.fd >= 0;
        break;
    case 's': {
        struct error *err = save_window(browser);
        if (err)
            tell(browser, "Not saved: %s", err->message);
        error_destroy(err);
        break;
    }
    case '?':
    case 'h':
        show_page(browser, PAGE_HELP);
        break;
    case 'w':
        show_page(browser, PAGE_WARNINGS);
        break;
    default:
        move(&level->position, key, browser->body_rows);
        break;
    }
    return NULL;
}

static struct error *press(struct browser *browser, int key)
{
    if (key == OTHER_KEY)
        return NULL;
    free(take_pointer(browser->message));
    if (key == CONTROL('l'))
        terminal_repaint();
    else if (browser->is_typing)
        type_search(browser, key);
    else if (key == 'q')
        browser->is_done = true;
    else if (browser->page == PAGE_TABLE)
        return press_in_table(browser, key);
    else if (!move(&browser->page_position, key, browser->body_rows))
        show_page(browser, PAGE_TABLE);
    return NULL;
}

static struct cadence cadence_of(const struct browser *browser)
{
    struct cadence cadence = browser->sampler->cadence;
    if (browser->window.fd < 0)
        cadence.interval_ns = minimum(cadence.interval_ns, FIRST_WINDOW_NS);
    return cadence;
}

static struct error *wait_for_events(struct browser *browser)
{
    struct sampler *sampler = browser->sampler;
    struct pollfd watched[] = {
        {STDIN_FILENO, POLLIN}, {sampler->socket, POLLIN}, {sampler->signals->fd, POLLIN}};
    struct cadence cadence = cadence_of(browser);
    struct timespec timeout = cadence_wait(&cadence, clock_now_ns());
    terminal_poll(watched, ARRAY_COUNT(watched), browser->is_paused ? NULL : &timeout);
    signals_read(sampler->signals);
    browser->is_done = watched[0].revents & (POLLHUP | POLLERR | POLLNVAL);
    if (!watched[1].revents)
        return NULL;
    TRY(sampler_notice_stop(sampler));
    tell(browser, "%s. This window can still be read and saved.",
         sampler->has_target_exited ? "The target has exited" : "The recording has ended");
    return NULL;
}

static bool goes_on(const struct browser *browser)
{
    const struct sampler *sampler = browser->sampler;
    return !browser->is_done && !sampler->signals->stop_signal &&
           (!sampler->has_stopped || browser->is_paused);
}

static struct error *run(struct browser *browser)
{
    draw(browser);
    while (goes_on(browser)) {
        TRY(wait_for_events(browser));
        bool has_changed = browser->sampler->has_stopped;
        // Each key acts on what the user saw, so keys come before the refresh.
        for (int key; goes_on(browser) && (key = terminal_read_key()) != NO_KEY;) {
            TRY(press(browser, key));
            draw(browser);
        }
        struct cadence cadence = cadence_of(browser);
        if (goes_on(browser) && !browser->is_paused &&
            clock_now_ns() >= cadence_next_ns(&cadence)) {
            TRY(refresh(browser));
            has_changed = true;
        }
        if (has_changed && goes_on(browser))
            draw(browser);
    }
    return NULL;
}

// The screen is gone once the terminal is restored, so its table is left in the scrollback.
static struct error *print_last_table(struct browser *browser)
{
    forget_answer(browser);
    TRY(sampler_take_window(browser->sampler, WINDOW_OF_LAST_SECONDS, &browser->window));
    TRY(view_ask(&browser->levels.items[0].view, browser->window.fd, DEFAULT_TEXT_ROWS, NULL,
                 &browser->result));
    browser->result.answer.main_table->omitted_rows = 0;
    return output_answer(&(struct output){0}, &browser->result.answer);
}

struct error *browse(struct sampler *sampler, const struct view *first)
{
    CLEANUP(browser_deinit) struct browser browser = {sampler, first, .window = LIVE_WINDOW_NONE};
    vector_push(&browser.levels, {*first});
    TRY(symbol_search_create(&sampler->options->symbols, &browser.search));
    TRY(run(&browser));
    terminal_close();
    bool has_quit = browser.is_done || sampler->signals->stop_signal;
    return has_quit ? NULL : print_last_table(&browser);
}
