#include "system/kernel_functions.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/name_pattern.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "os/file.h"
#include "system/tracepoints/tracepoints.h"

bool is_kernel_identifier(const char *text)
{
    const char *end = text;
    while (isalnum((uint8_t)*end) || *end == '_' || *end == '.')
        end++;
    return !*end && end > text && !isdigit((uint8_t)*text);
}

bool kernel_module_is_loaded(const char *module)
{
    return is_kernel_identifier(module) && file_exists("/sys/module/%s/initstate", module);
}

char *kernel_module_name(const char *typed)
{
    size_t length = strlen(typed);
    bool has_brackets = *typed == '[' && text_ends_with(typed, "]");
    char *name = has_brackets
                     ? text_format("%.*s", (int)length - 2, typed + 1)
                     : text_format("%.*s", (int)length - 3 * text_ends_with(typed, ".ko"), typed);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

// Returns whether each line starts with an address and a type. A line goes on with "SYMBOL
// [MODULE]".
static bool read_listing(struct buffer *ret)
{
    AUTO_CLOSE int tracefs_fd = tracefs_open_for_writing();
    AUTO_CLOSE int fd =
        tracefs_fd < 0 ? -1
                       : openat(tracefs_fd, "available_filter_functions", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !file_read_rest(fd, ret) && ret->count)
        return false;
    file_read(ret, "/proc/kallsyms");
    return true;
}

static bool is_whole_function(const char *symbol)
{
    return !strstr(symbol, ".cold") && !strstr(symbol, ".part.") &&
           !text_starts_with(symbol, "__pfx_") && !text_starts_with(symbol, "__ftrace_invalid");
}

void kernel_functions_match(const char *module, const char *pattern, struct arena *arena,
                            struct kernel_functions *ret)
{
    AUTO_VECTOR struct buffer listing = {0};
    CLEANUP(string_pool_deinit) struct string_pool seen = {0};
    bool has_types = read_listing(&listing);
    for (char *rest = buffer_text(&listing), *line; (line = strsep(&rest, "\n")) && *line;) {
        if (has_types &&
            (!strsep(&line, " ") || !line || tolower(*strsep(&line, " ")) != 't' || !line))
            continue;
        char *symbol = strsep(&line, " \t"), *owner = line ? line + (*line == '[') : NULL;
        if (owner)
            *strchrnul(owner, ']') = '\0';
        char *suffix = strchrnul(symbol, '.'), kept = *suffix;
        *suffix = '\0';
        bool matches = pattern_matches(pattern, symbol, false);
        *suffix = kept;
        if (!matches || !is_whole_function(symbol) ||
            (module &&
             !(text_equal(module, KERNEL_NAME) ? !owner
                                               : owner && pattern_matches(module, owner, false))))
            continue;
        size_t known = seen.texts.count;
        if (string_pool_id(&seen, arena_format(arena, "%s %s", symbol, owner ?: "")) > known)
            vector_push(ret, {owner ? arena_copy_text(arena, owner) : NULL,
                              arena_copy_text(arena, symbol),
                              arena_format(arena, "%.*s", (int)(suffix - symbol), symbol)});
    }
}
