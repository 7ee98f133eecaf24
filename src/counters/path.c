#include "counters/path.h"

#include <limits.h>

#include "base/memory.h"
#include "base/text.h"
#include "counters/pattern.h"

#define EXAMPLE "'\\Processor(_Total)\\% Processor Time'"

static char *copy_between(const char *start, const char *end)
{
    return memcpy(allocate((size_t)(end - start) + 1, 1), start, (size_t)(end - start));
}

// Where a final "#12" starts, or NULL.
static const char *find_index(const char *instance)
{
    const char *mark = strrchr(instance, '#');
    return mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")] ? mark : NULL;
}

static struct error *split_index(struct counter_path *path)
{
    const char *mark = find_index(path->instance);
    if (mark) {
        unsigned long index = strtoul(mark + 1, NULL, 10);
        if (index > INT_MAX)
            return error_usage("the index '%s' is too large", mark);
        path->index = (int)index;
        path->name.index = (unsigned)index;
        path->instance[mark - path->instance] = '\0';
    } else if (strchr(path->instance, '*')) {
        path->index = COUNTER_ANY_INDEX;
        if (text_ends_with(path->instance, "#*"))
            path->instance[strlen(path->instance) - 2] = '\0';
    }
    return NULL;
}

// Splits "Object(Instance)", which lies between `start` and `end`.
static struct error *split_object(const char *start, const char *end, struct counter_path *path)
{
    const char *open = memchr(start, '(', (size_t)(end - start));
    if (open && end[-1] == ')') {
        path->object = copy_between(start, open);
        path->instance = copy_between(open + 1, end - 1);
        TRY(split_index(path));
    } else {
        path->object = copy_between(start, end);
        if (open && !strchr(path->object, ')'))
            return error_usage("the instance '%s' has no closing bracket",
                               path->object + (open - start));
    }
    if (!*path->object)
        return error_usage("it names no object");
    if (strchr(path->object, '\\'))
        return error_usage("'%s' has a backslash too many", path->object);
    return NULL;
}

static struct error *split(const char *text, struct counter_path *path)
{
    if (!strchr(text, '\\'))
        return error_usage("it has no backslash (a shell removes those outside quotes)");
    if (text_starts_with(text, "\\\\")) {
        const char *end = strchrnul(text + 2, '\\');
        path->computer = copy_between(text + 2, end);
        text = end;
        if (!*path->computer || !*text || text[1] == '\\' || !strchr(text + 1, '\\'))
            return error_usage("two backslashes start a computer's name, and no object and "
                               "counter follow '%s'",
                               path->computer);
    }
    text += *text == '\\';
    const char *last = strrchr(text, '\\');
    if (!last || !last[1])
        return error_usage("it names no counter (* is all of them)");
    path->counter = text_copy(last + 1);
    return split_object(text, last, path);
}

static const char *plain_part(const char *pattern)
{
    return pattern ? counter_part_unescape(pattern) : NULL;
}

struct error *counter_path_parse(const char *text, struct counter_path *ret)
{
    *ret = (struct counter_path){.text = text_copy(text), .has_wildcard = strchr(text, '*')};
    struct error *err = split(text, ret);
    if (err) {
        counter_path_deinit(ret);
        return error_advice(error_context(err, "'%s' is not a counter path", text),
                            "one looks like %s", EXAMPLE);
    }
    ret->name.computer = plain_part(ret->computer);
    ret->name.object = plain_part(ret->object);
    ret->name.instance = plain_part(ret->instance);
    ret->name.counter = plain_part(ret->counter);
    return NULL;
}

void counter_path_deinit(struct counter_path *path)
{
    free(path->text);
    free(path->computer);
    free(path->object);
    free(path->instance);
    free(path->counter);
    free((char *)path->name.computer);
    free((char *)path->name.object);
    free((char *)path->name.instance);
    free((char *)path->name.counter);
    *path = (struct counter_path){0};
}

bool counter_path_matches_instance(const struct counter_path *path, const char *instance,
                                   unsigned index)
{
    if (!path->instance)
        return !instance;
    if (!instance)
        return text_equal(path->instance, "*");
    return (path->index == COUNTER_ANY_INDEX || (unsigned)path->index == index) &&
           counter_part_matches(path->instance, instance);
}

bool counter_path_matches(const struct counter_path *path, const struct counter_name *name)
{
    return (!path->computer || !name->computer ||
            counter_part_matches(path->computer, name->computer)) &&
           counter_part_matches(path->object, name->object) &&
           counter_path_matches_instance(path, name->instance, name->index) &&
           counter_part_matches(path->counter, name->counter);
}

char *counter_instance_format(const char *instance, unsigned index)
{
    struct buffer text = {0};
    counter_part_escape(&text, instance, find_index(instance) ? "#" : "");
    if (index)
        buffer_printf(&text, "#%u", index);
    return buffer_text(&text);
}

char *counter_path_format(const struct counter_name *name)
{
    struct buffer text = {0};
    if (name->computer) {
        buffer_append_text(&text, "\\\\");
        counter_part_escape(&text, name->computer, "\\");
    }
    buffer_append_text(&text, "\\");
    counter_part_escape(&text, name->object, "(\\");
    if (name->instance) {
        AUTO_FREE char *instance = counter_instance_format(name->instance, name->index);
        buffer_printf(&text, "(%s)", instance);
    }
    buffer_append_text(&text, "\\");
    counter_part_escape(&text, name->counter, "\\");
    return buffer_text(&text);
}

char *counter_path_on_one_line(const char *text)
{
    struct buffer line = {0};
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next < ' ' || *next == 0x7f)
            buffer_printf(&line, "%%%02X", *next);
        else
            vector_push(&line, *next);
    }
    return buffer_text(&line);
}
