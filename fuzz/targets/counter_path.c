// Two counter paths, a line each: one that names a counter, and a pattern to try on it.
#include "base/text.h"
#include "counters/path.h"
#include "harness.h"

static bool same_part(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}

static void require_round_trip(const struct counter_name *name)
{
    AUTO_FREE char *formatted = counter_path_format(name);
    AUTO_FREE char *line = counter_path_on_one_line(formatted);
    CLEANUP(counter_path_deinit) struct counter_path path = {0};
    REQUIRE(succeeded(counter_path_parse(line, &path)));
    REQUIRE(same_part(path.name.object, name->object));
    REQUIRE(same_part(path.name.instance, name->instance));
    REQUIRE(same_part(path.name.counter, name->counter));
    REQUIRE(path.name.index == name->index);
    REQUIRE(counter_path_matches(&path, name));
}

void fuzz(struct bytes input)
{
    AUTO_VECTOR struct buffer text = {0};
    buffer_append(&text, input.data, input.size);
    char *second = buffer_text(&text);
    const char *first = strsep(&second, "\n");
    CLEANUP(counter_path_deinit) struct counter_path named = {0}, pattern = {0};
    if (!succeeded(counter_path_parse(first, &named)))
        return;
    require_round_trip(&named.name);
    if (second && succeeded(counter_path_parse(second, &pattern)) &&
        !counter_path_matches(&pattern, &named.name))
        succeeded(counter_path_explain(&pattern, &named.name, 1, "here"));
}
