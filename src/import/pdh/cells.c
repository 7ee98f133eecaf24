#include "import/pdh/cells.h"

#include "base/text.h"
#include "os/saved_text.h"

#define SEPARATORS ",\t;|"

bool is_counter_heading(const char *cell)
{
    return *cell == '\\' && strchr(cell + strspn(cell, "\\"), '\\');
}

// The separator that comes before a heading, or 0 if the line has no counter in it.
static char header_separator(const char *line, size_t length)
{
    const char *first = line + strspn(line, " \"");
    for (const char *next = line; next < line + length; next++) {
        if (!strchr(SEPARATORS, *next))
            continue;
        const char *cell = next + 1 + strspn(next + 1, " \"");
        if (*cell == '\\' || (*first == '\\' && text_starts_with(cell, "(PDH-")))
            return *next;
    }
    return 0;
}

bool cell_reader_find_header(struct cell_reader *reader)
{
    for (reader->next_line = 1; *reader->next; reader->next_line++) {
        size_t length = strcspn(reader->next, "\n");
        if (*reader->next != '#' && (reader->separator = header_separator(reader->next, length)))
            return true;
        reader->next += length + (reader->next[length] != '\0');
    }
    return false;
}

static char *skip_padding(const struct cell_reader *reader, char *text)
{
    while (*text == ' ' || (*text == '\t' && reader->separator != '\t'))
        text++;
    return text;
}

// A quote that is neither doubled nor at the end of the cell is part of the contents. Only a
// heading can hold a line break: elsewhere, it means that the line was cut short. Moves the
// contents to the cell's start, and returns their end.
static char *take_quoted(struct cell_reader *reader)
{
    char *out = reader->next, *next = out + 1;
    bool is_heading = *next == '\\';
    for (; *next && (*next != '\n' || is_heading); *out++ = *next++) {
        reader->next_line += *next == '\n';
        if (*next != '"')
            continue;
        char *after = skip_padding(reader, next + 1);
        if (!*after || *after == '\n' || *after == reader->separator) {
            reader->next = after;
            return out;
        }
        next += next[1] == '"';
    }
    reader->next = next;
    reader->ends_in_quotes = true;
    return out;
}

static char *take_bare(struct cell_reader *reader)
{
    while (*reader->next && *reader->next != '\n' && *reader->next != reader->separator)
        reader->next++;
    return reader->next;
}

static void take_row(struct cell_reader *reader)
{
    reader->line = reader->next_line++;
    reader->cells.count = 0;
    reader->ends_in_quotes = false;
    for (char ending = reader->separator; ending == reader->separator;) {
        char *cell = reader->next = skip_padding(reader, reader->next);
        char *end = *cell == '"' ? take_quoted(reader) : take_bare(reader);
        ending = *reader->next;
        reader->next += ending != '\0';
        reader->ends_file = !ending;
        *end = '\0';
        vector_push(&reader->cells, saved_text_trim(cell));
    }
    reader->written_count = reader->cells.count;
}

bool cell_reader_next(struct cell_reader *reader)
{
    while (*reader->next) {
        take_row(reader);
        while (reader->cells.count && !**vector_last(&reader->cells))
            reader->cells.count--;
        if (reader->cells.count)
            return true;
    }
    return false;
}
