#include "cli/top/screen.h"

#include "base/folded_name.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/top/terminal.h"
#include "render/escape.h"

// The thresholds of perf's colours.
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
// A short screen shows this many rows before it spends a line on the window's figures.
#define LEAST_BODY_ROWS 5
#define MAX_WARNING_ROWS 2
#define KEY_GAP "  "
#define PAUSED_MARK " PAUSED "

// The lines that are still free.
struct area {
    size_t top, bottom, width; // `bottom` is just below it.
    struct arena arena;
};

static size_t area_rows(const struct area *area)
{
    return area->bottom - area->top;
}

static const char *escaped(struct area *area, const char *text)
{
    AUTO_VECTOR struct buffer safe = {0};
    escape_for_terminal(&safe, text);
    return arena_copy_text(&area->arena, buffer_text(&safe));
}

// `text` has been escaped.
static const char *fitted(struct area *area, const char *text, size_t width)
{
    if (display_width(text) <= width)
        return text;
    return arena_format(&area->arena, "%.*s" ELLIPSIS,
                        (int)display_prefix(text, width - minimum(width, (size_t)1)), text);
}

static void put_line(struct area *area, size_t row, enum text_style style, const char *text)
{
    terminal_put(row, 0, style, fitted(area, escaped(area, text), area->width));
}

static void draw_last_line(const struct picture *picture, struct area *area)
{
    AUTO_VECTOR struct buffer line = {0};
    for (const char *const *key = picture->keys; *key; key++)
        if (!line.count || line.count + strlen(KEY_GAP) + strlen(*key) <= area->width)
            buffer_printf(&line, "%s%s", line.count ? KEY_GAP : "", *key);
    put_line(area, --area->bottom, picture->message ? STYLE_STRONG : STYLE_BAR,
             picture->message ?: buffer_text(&line));
}

static void draw_title(const struct picture *picture, struct area *area)
{
    size_t mark_width = picture->is_paused ? minimum(strlen(PAUSED_MARK), area->width) : 0;
    terminal_put(area->top, 0, STYLE_STRONG,
                 fitted(area, escaped(area, picture->title), area->width - mark_width));
    terminal_put(area->top++, area->width - mark_width, STYLE_SELECTED, PAUSED_MARK);
}

// The engine puts losses before its other warnings.
static void draw_warnings(const struct text_vector *warnings, size_t rows, struct area *area)
{
    area->bottom -= rows;
    for (size_t i = 0; i < rows; i++) {
        const char *count =
            i + 1 == rows && warnings->count > rows
                ? arena_format(&area->arena, " (w shows %zu more)", warnings->count - rows)
                : "";
        put_line(area, area->bottom + i, STYLE_WARNING,
                 arena_format(&area->arena, "warning%s: %s", count, warnings->items[i]));
    }
}

static void wrap(struct area *area, const char *text, struct text_vector *lines)
{
    do {
        size_t size = display_prefix(text, area->width);
        const char *space = text[size] ? memrchr(text, ' ', size + 1) : NULL;
        size = space && space > text ? (size_t)(space - text) : size;
        // A character that is wider than the screen.
        while (*text && (!size || (text[size] & 0xc0) == 0x80))
            size++;
        vector_push(lines, arena_format(&area->arena, "%.*s", (int)size, text));
        text += size + strspn(text + size, " ");
    } while (*text);
}

static void draw_paragraphs(const struct text_vector *paragraphs, struct position *position,
                            struct area *area)
{
    AUTO_VECTOR struct text_vector lines = {0};
    vector_for_each (paragraph, paragraphs)
        wrap(area, escaped(area, *paragraph), &lines);
    size_t shown = minimum(lines.count, area_rows(area));
    position->selected = minimum(position->selected, lines.count - shown);
    for (size_t i = 0; i < shown; i++)
        terminal_put(area->top + i, 0, STYLE_PLAIN, lines.items[position->selected + i]);
}

static void scroll_to_selection(struct position *position, size_t count, size_t shown)
{
    position->selected = minimum(position->selected, count - 1);
    size_t lowest = position->selected - minimum(position->selected, shown - 1);
    size_t first = position->has_moved
                       ? maximum(minimum(position->first_shown, position->selected), lowest)
                       : position->selected - minimum(position->selected, shown / 2);
    position->first_shown = minimum(first, count - shown);
}

// The share is the first column, and the only part of a row that has a colour.
static void draw_row(size_t row, const char *line, double percent)
{
    size_t share_size = minimum(strcspn(line, "%") + 1, strlen(line));
    if (percent < WARM_PERCENT || share_size > strlen("percent")) {
        terminal_put(row, 0, STYLE_PLAIN, line);
        return;
    }
    terminal_put(row, 0, percent >= HOT_PERCENT ? STYLE_HOT : STYLE_WARM, line);
    terminal_put(row, share_size, STYLE_PLAIN, line + share_size);
}

static void draw_listing(const struct listing *listing, struct position *position,
                         struct area *area)
{
    size_t heading_row = area->top;
    bool has_headings = area_rows(area) > 1;
    area->top += has_headings;
    size_t shown = minimum(listing_count(listing), area_rows(area));
    if (!shown)
        return;
    scroll_to_selection(position, listing_count(listing), shown);
    AUTO_VECTOR struct text_vector lines = {0};
    listing_lines(listing, position->first_shown, shown, area->width, &area->arena, &lines);
    if (has_headings && lines.count)
        terminal_put(heading_row, 0, STYLE_BAR, lines.items[0]);
    for (size_t i = 0; i + 1 < lines.count; i++) {
        size_t row = position->first_shown + i;
        const char *line = fitted(area, lines.items[i + 1], area->width);
        if (row == position->selected)
            terminal_put(area->top + i, 0, STYLE_SELECTED, line);
        else
            draw_row(area->top + i, line, listing_cell(listing, row, "percent").real);
    }
}

size_t draw_picture(const struct picture *picture, struct position *position)
{
    struct screen size = terminal_size();
    struct area area = {0, size.rows, size.columns};
    terminal_erase();
    if (area_rows(&area) > 2 || picture->message)
        draw_last_line(picture, &area);
    bool has_title = area_rows(&area) > 2;
    size_t spare = area_rows(&area) - minimum(area_rows(&area), (size_t)LEAST_BODY_ROWS + 2);
    size_t headlines = minimum(picture->headlines->count, spare);
    size_t warnings = minimum(picture->warnings->count, area_rows(&area) > LEAST_BODY_ROWS);
    if (spare > headlines + LEAST_BODY_ROWS)
        warnings = minimum(picture->warnings->count, (size_t)MAX_WARNING_ROWS);
    draw_warnings(picture->warnings, warnings, &area);
    for (size_t i = 0; i < headlines; i++)
        put_line(&area, area.top++, STYLE_PLAIN, picture->headlines->items[i]);
    if (has_title)
        draw_title(picture, &area);
    if (picture->paragraphs->count)
        draw_paragraphs(picture->paragraphs, position, &area);
    else
        draw_listing(picture->listing, position, &area);
    terminal_show();
    arena_deinit(&area.arena);
    return area_rows(&area);
}
