#include "cli/top/browser_keys.h"

#include <errno.h>

#include "cli/top/terminal.h"
#include "select/weighted_stacks.h"
#include "trace_file/output_file.h"

#define MAX_SEARCH_SIZE 256
#define MAX_LEVELS 64
#define SAVED_NAME "top-%03u.tide"
#define CONTROL(letter) ((letter)&0x1f)

static void show_first_level(struct browser *browser, const char *keys, const char *source)
{
    while (browser->levels.count)
        browser_drop_level(browser);
    vector_push(&browser->levels, {{VIEW_GROUPS, keys, source, browser->first->modes}});
    browser_answer_view(browser);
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
        browser_tell(browser, "The paused window has no blocked time. Press Space, and then b.");
        return NULL;
    }
    if (!sampler->has_switches) {
        browser_forget_answer(browser);
        live_window_deinit(&browser->window);
        sampler_stop(sampler);
        sampler->has_switches = true;
        struct error *refusal = sampler_start(sampler);
        if (refusal) {
            browser_tell(browser, "%s", refusal->message);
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
    struct cell cell =
        listing_cell(&browser->listing, current_level(browser)->position.selected, column);
    return cell.present ? arena_format(arena, "%.*s", (int)cell_bytes(cell).size, cell.text) : NULL;
}

static unsigned selected_id(const struct browser *browser, const char *column)
{
    return (unsigned)listing_cell(&browser->listing, current_level(browser)->position.selected,
                                  column)
        .integer;
}

// The new level borrows text from those below it, which outlive it.
static void open_selection(struct browser *browser, enum view_kind kind)
{
    const struct level *from = current_level(browser);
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
        browser_tell(browser, kind == VIEW_GROUPS ? "This row cannot be opened."
                                                  : "Select a function first; f lists them.");
    } else if (browser->levels.count == MAX_LEVELS) {
        browser_tell(browser, "Too many views are open; Esc goes back, and f starts again.");
    } else {
        browser_remember_selection(browser);
        vector_push(&browser->levels, level);
        browser_answer_view(browser);
        return;
    }
    arena_deinit(arena);
}

static void open_row(struct browser *browser)
{
    size_t row = current_level(browser)->position.selected;
    if (current_level(browser)->view.kind != VIEW_INSTRUCTIONS &&
        row < listing_count(&browser->listing))
        open_selection(browser, listing_cell(&browser->listing, row, "function").present
                                    ? VIEW_CALLERS
                                    : VIEW_GROUPS);
}

static void find_match(struct browser *browser, size_t from)
{
    struct level *level = current_level(browser);
    size_t row = listing_find_match(&browser->listing, from, buffer_text(&level->search));
    if (row == listing_count(&browser->listing)) {
        browser_tell(browser, "Nothing matches '%s'.", buffer_text(&level->search));
        return;
    }
    free(take_pointer(browser->message));
    level->position.selected = row;
    level->position.has_moved = true;
}

static void apply_search(struct browser *browser)
{
    struct level *level = current_level(browser);
    if (level->view.kind == VIEW_GROUPS) {
        level->position = (struct position){0};
        browser_fill_listing(browser);
    } else if (level->search.count) {
        find_match(browser, level->position.selected);
    }
}

static void go_back(struct browser *browser)
{
    if (current_level(browser)->search.count) {
        current_level(browser)->search.count = 0;
        apply_search(browser);
    } else if (browser->levels.count > 1) {
        browser_drop_level(browser);
        browser_answer_view(browser);
    }
}

static void type_search(struct browser *browser, int key)
{
    struct buffer *search = &current_level(browser)->search;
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
            browser_tell(browser, "Saved %s; next: kerntide view %s", path, path);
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
    struct level *level = current_level(browser);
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
            browser_tell(browser, "Not saved: %s", err->message);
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

struct error *browser_press(struct browser *browser, int key)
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
