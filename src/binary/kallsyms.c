#include "binary/kallsyms.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

// kallsyms gives no sizes, so a function ends at the next symbol. This constant limits the last
// function of a part.
#define MAX_FUNCTION_SIZE (256 * KIB)

#define USUAL_TEXT_SIZE (16 * MIB)
// On x86 before Linux 6.15, the per-CPU variables come before the text.
#define MAX_LINES_BEFORE_TEXT 4096

struct line {
    process_address address;
    char type;
    const char *name, *part;
};

// "ffffffffc0201000 t name\t[module]". There are over 100,000 of these, and strtoull is slow.
static bool parse_line(char *text, struct line *ret)
{
    *ret = (struct line){0};
    for (; *text > ' '; text++)
        ret->address = ret->address << 4 | (uint64_t)((*text & 0xf) + (*text > '9' ? 9 : 0));
    if (text[0] != ' ' || !text[1] || text[2] != ' ')
        return false;
    ret->type = text[1];
    ret->name = text + 3;
    char *tab = strchr(text + 3, '\t');
    if (tab && tab[1] == '[') {
        *tab = '\0';
        *strchrnul(tab + 2, ']') = '\0';
        ret->part = tab + 2;
    }
    return true;
}

static struct kernel_part *find_part(struct kallsyms *kallsyms, const char *name)
{
    // A part's lines are together, so the last part nearly always matches.
    for (size_t i = kallsyms->parts.count; i-- > 0;) {
        struct kernel_part *part = &kallsyms->parts.items[i];
        if (name && part->name ? text_equal(name, part->name) : name == part->name)
            return part;
    }
    vector_push(&kallsyms->parts, (struct kernel_part){.name = name});
    return vector_last(&kallsyms->parts);
}

// Labels that mark out regions share an address with the first function in them.
static bool is_marker(const char *name)
{
    return name[0] == '_' && strstr(name, "text") &&
           (text_ends_with(name, "text_start") || text_ends_with(name, "text") ||
            text_ends_with(name, "text_end"));
}

static bool ends_text(const char *name)
{
    return name[0] == '_' && name[1] == 'e' &&
           (text_equal(name, "_etext") || text_equal(name, "_einittext"));
}

static void add_line(struct kallsyms *kallsyms, const struct line *line)
{
    // __pfx_ names the padding before each function, which never runs. In an arm64 module, $x and
    // $d mark code and data within functions.
    if (!line->address || *line->name == '$' || text_starts_with(line->name, "__pfx_"))
        return;
    if (!line->part && !kallsyms->text_start && text_equal(line->name, "_stext"))
        kallsyms->text_start = line->address;
    // Data is kept, without a size, only to end the function before it.
    bool is_code = strchr("tTwW", line->type) && !ends_text(line->name);
    struct symbol_table *functions = &find_part(kallsyms, line->part)->functions;
    vector_push(&functions->symbols, (struct symbol){
                                         .address = line->address,
                                         .name = is_code ? line->name : NULL,
                                         .size = is_code ? MAX_FUNCTION_SIZE : 0,
                                         .binding = is_marker(line->name) ? BINDING_MARKER
                                                    : line->type == 'T'   ? BINDING_GLOBAL
                                                                          : BINDING_LOCAL,
                                         .size_is_limit = true,
                                     });
}

void kallsyms_init(struct kallsyms *kallsyms, struct buffer text)
{
    *kallsyms = (struct kallsyms){.text = text};
    for (char *next = buffer_text(&kallsyms->text); *next;) {
        char *start = next, *end = strchrnul(next, '\n');
        next = *end ? end + 1 : end;
        *end = '\0';
        struct line line;
        if (parse_line(start, &line))
            add_line(kallsyms, &line);
    }
    vector_for_each (part, &kallsyms->parts)
        symbol_table_finish(&part->functions);
}

void kallsyms_read(struct kallsyms *kallsyms)
{
    struct buffer text = {0};
    vector_reserve(&text, USUAL_TEXT_SIZE);
    file_read(&text, "/proc/kallsyms");
    kallsyms_deinit(kallsyms);
    kallsyms_init(kallsyms, text);
}

bool kallsyms_read_text_start(process_address *ret)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return false;
    AUTO_FREE char *text = NULL;
    size_t capacity = 0;
    struct line line;
    bool found = false;
    for (int i = 0; !found && i < MAX_LINES_BEFORE_TEXT && getline(&text, &capacity, file) > 0; i++)
        found = parse_line(text, &line) && text_equal(line.name, "_stext\n");
    fclose(file);
    *ret = found ? line.address : 0;
    return found;
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
    vector_for_each (part, &kallsyms->parts)
        symbol_table_deinit(&part->functions);
    vector_deinit(&kallsyms->parts);
    vector_deinit(&kallsyms->text);
}

const struct symbol *kallsyms_find(const struct kallsyms *kallsyms, process_address address,
                                   const struct kernel_part **ret_part)
{
    const struct symbol *nearest = NULL;
    vector_for_each (part, &kallsyms->parts) {
        const struct symbol *symbol = symbol_table_find(&part->functions, address);
        if (symbol && (!nearest || symbol->address > nearest->address)) {
            nearest = symbol;
            *ret_part = part;
        }
    }
    return nearest;
}
