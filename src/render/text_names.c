#include "render/text_names.h"

#include "base/numbers.h"
#include "base/text.h"
#include "render/escape.h"

// Among other words, a name is not folded to less than this.
#define MIN_NAME_WIDTH ((size_t)20)
#define CALLER_SEPARATOR " < "

bool column_holds_functions(const struct column *column)
{
    return text_equal(column->name, "function") || text_ends_with(column->name, "_function");
}

// Retries with fewer characters until the name fits, since a character can take two columns.
void append_name_in_columns(struct buffer *out, const char *name, size_t width,
                            const struct name_differences *differences)
{
    size_t start = out->count;
    for (size_t characters = width = width ?: 1;; characters--) {
        out->count = start;
        append_distinct_name(out, name, characters, differences);
        if (characters == 1 || display_width(buffer_text(out) + start) <= width)
            return;
    }
}

static void append_name_of_size(struct buffer *out, const char *start, size_t size, size_t width)
{
    AUTO_FREE char *name = text_format("%.*s", (int)size, start);
    append_name_in_columns(out, name, width, &(struct name_differences){0});
}

void append_fitted_callers(struct buffer *out, const char *text, size_t width)
{
    size_t start = out->count;
    for (size_t each = width;; each--) {
        out->count = start;
        const char *name = text;
        for (const char *end; (end = strstr(name, CALLER_SEPARATOR));
             name = end + strlen(CALLER_SEPARATOR)) {
            append_name_of_size(out, name, (size_t)(end - name), each);
            buffer_append_text(out, CALLER_SEPARATOR);
        }
        append_name_of_size(out, name, strlen(name), each);
        if (each <= MIN_NAME_WIDTH || display_width(buffer_text(out) + start) <= width)
            return;
    }
}

void append_fitted_instruction(struct buffer *out, const char *text, size_t width)
{
    const char *callee = text_ends_with(text, ">") ? strstr(text, " <") : NULL;
    if (!callee) {
        buffer_append_text(out, text);
        return;
    }
    // The callee's name says more than its address.
    size_t size = (size_t)(callee - text), around = strlen(" <>");
    const char *address = memrchr(text, ' ', size);
    if (address && size + around + minimum(strlen(callee) - around, 2 * MIN_NAME_WIDTH) > width)
        size = (size_t)(address - text);
    buffer_printf(out, "%.*s <", (int)size, text);
    append_name_of_size(out, callee + strlen(" <"), strlen(callee) - around,
                        width - minimum(width, size + around));
    buffer_append_text(out, ">");
}

enum command_cut {
    CUT_FOLDERS,
    CUT_OPTIONS,
    CUT_VALUES, // The words that may be values of options.
};

static void append_cut_command(struct buffer *out, const char *text, enum command_cut cut)
{
    AUTO_FREE char *copy = text_copy(text);
    size_t start = out->count;
    bool may_be_value = false, has_skipped = false;
    char *rest = copy;
    for (const char *word; (word = strsep(&rest, " "));) {
        bool is_option = *word == '-' || text_starts_with(word, "'-");
        bool is_skipped =
            word != copy && (is_option ? cut >= CUT_OPTIONS : may_be_value && cut >= CUT_VALUES);
        may_be_value = is_option && !strchr(word, '=');
        if (!is_skipped)
            buffer_printf(out, "%s%s", out->count > start ? " " : "",
                          is_option ? word : path_base_name(word));
        else if (!has_skipped)
            buffer_append_text(out, " ...");
        has_skipped |= is_skipped;
    }
}

void append_fitted_command(struct buffer *out, const char *text, size_t width)
{
    size_t start = out->count;
    for (enum command_cut cut = CUT_FOLDERS; cut <= CUT_VALUES; cut++) {
        out->count = start;
        append_cut_command(out, text, cut);
        if (display_width(buffer_text(out) + start) <= width)
            return;
    }
}

void append_fitted_title(struct buffer *out, const char *text, size_t name_size, size_t width)
{
    size_t room = width - minimum(width, display_width(text + name_size));
    // If the line must wrap, the name may as well have one to itself.
    append_name_of_size(out, text, name_size, room < MIN_NAME_WIDTH ? width : room);
    buffer_append_text(out, text + name_size);
}
