#include "render/sheet_names.h"

#include <wctype.h>

#include "base/text.h"
#include "render/escape.h"

#define MAX_LENGTH 31

void sheet_names_deinit(struct sheet_names *names)
{
    string_pool_deinit(&names->folded);
    arena_deinit(&names->arena);
}

// Apostrophes are legal inside a name, but would need quoting wherever a chart refers to it.
static void append_legal(struct buffer *name, const char *wanted, size_t max_length)
{
    for (size_t length = 0; *wanted && length < max_length;) {
        const char *start = wanted;
        int32_t character = utf8_next(&wanted);
        if (character == '[' || character == ']')
            continue;
        bool legal = !is_control_character(character) && character < 0xfffe &&
                     (character > 0x7f || !strchr(":*?/\\'", character));
        buffer_append(name, legal ? start : "_", legal ? (size_t)(wanted - start) : 1);
        length++;
    }
    if (!name->count)
        buffer_append_text(name, "Sheet");
}

static bool claim(struct sheet_names *names, const char *name)
{
    AUTO_VECTOR struct buffer folded = {0};
    while (*name)
        buffer_printf(&folded, "%x ", (unsigned)towlower((wint_t)utf8_next(&name)));
    size_t known = names->folded.texts.count;
    return string_pool_id(&names->folded, buffer_text(&folded)) > known;
}

const char *sheet_names_add(struct sheet_names *names, const char *wanted)
{
    claim(names, "History"); // Excel reserves this name.
    for (unsigned number = 1;; number++) {
        AUTO_FREE char *suffix = number > 1 ? text_format(" (%u)", number) : text_copy("");
        AUTO_VECTOR struct buffer name = {0};
        append_legal(&name, wanted, MAX_LENGTH - strlen(suffix));
        buffer_append_text(&name, suffix);
        if (claim(names, buffer_text(&name)))
            return arena_copy_text(&names->arena, buffer_text(&name));
    }
}
