#include "base/text.h"
#include "counters/path.h"
#include "support/harness.h"

static void assert_name(const struct counter_name *name, struct counter_name expected)
{
    assert_string_equal(name->computer ?: "(none)", expected.computer ?: "(none)");
    assert_string_equal(name->object, expected.object);
    assert_string_equal(name->instance ?: "(none)", expected.instance ?: "(none)");
    assert_int_equal(name->index, expected.index);
    assert_string_equal(name->counter, expected.counter);
}

#define assert_parses(text, ...)                                                                   \
    do {                                                                                           \
        CLEANUP(counter_path_deinit) struct counter_path path;                                     \
        assert_succeeds(counter_path_parse(text, &path));                                          \
        assert_name(&path.name, (struct counter_name){__VA_ARGS__});                               \
    } while (0)

static bool matches(const char *text, struct counter_name name)
{
    CLEANUP(counter_path_deinit) struct counter_path path;
    assert_succeeds(counter_path_parse(text, &path));
    return counter_path_matches(&path, &name);
}

static bool selects(const char *instance_pattern, const char *instance, unsigned index)
{
    AUTO_FREE char *text = text_format("\\O(%s)\\C", instance_pattern);
    return matches(text, (struct counter_name){NULL, "O", instance, index, "C"});
}

TEST(paths_from_windows_are_split_into_their_parts)
{
    assert_parses("\\Memory\\Pages/sec", NULL, "Memory", NULL, 0, "Pages/sec");
    assert_parses("Memory\\Pages/sec", NULL, "Memory", NULL, 0, "Pages/sec");
    assert_parses("\\\\WEB1\\Thread(w3wp/12#3)\\% User Time", "WEB1", "Thread", "w3wp/12", 3,
                  "% User Time");
    assert_parses("\\Paging File(\\??\\C:\\pagefile.sys)\\% Usage", NULL, "Paging File",
                  "\\??\\C:\\pagefile.sys", 0, "% Usage");
    assert_parses("\\Process(setup (x86))\\Life (s)", NULL, "Process", "setup (x86)", 0,
                  "Life (s)");
    assert_parses("\\Memory\\Life (s)", NULL, "Memory", NULL, 0, "Life (s)");
    assert_parses("\\.NET CLR Jit(C#)\\# of Methods", NULL, ".NET CLR Jit", "C#", 0,
                  "# of Methods");
    assert_parses("\\Web\\%Accepted", NULL, "Web", NULL, 0, "%Accepted");
}

TEST(a_malformed_path_names_its_wrong_part)
{
    struct counter_path path;
    assert_fails(counter_path_parse("", &path), "no backslash");
    assert_fails(counter_path_parse("MemoryAvailable Bytes", &path), "a shell removes");
    assert_fails(counter_path_parse("\\Memory", &path), "no counter");
    assert_fails(counter_path_parse("\\Memory\\", &path), "no counter");
    assert_fails(counter_path_parse("\\(0)\\C", &path), "no object");
    assert_fails(counter_path_parse("\\Process(a\\C", &path), "'(a' has no closing bracket");
    assert_fails(counter_path_parse("\\A\\B\\C", &path), "'A\\B' has a backslash too many");
    assert_fails(counter_path_parse("\\\\Memory\\\\Bytes", &path), "a computer's name");
    assert_fails(counter_path_parse("\\\\Memory\\Bytes", &path), "a computer's name");
    assert_fails(counter_path_parse("\\P(a#99999999999)\\C", &path), "too large");
}

TEST(wildcards_and_indexes_select_instances)
{
    assert_true(selects("server", "server", 0));
    assert_true(selects("server#0", "server", 0));
    assert_false(selects("server", "server", 1));
    assert_false(selects("server", "server2", 0));
    assert_true(selects("server#1", "server", 1));
    assert_true(selects("server#*", "server", 7));
    assert_false(selects("server#*", "server2", 0));
    assert_true(selects("s*r*", "server2", 7));
    assert_false(selects("*#1", "server", 2));
    assert_true(selects("*/*er", "server/er-worker", 0));
    assert_false(selects("*a*b", "ba", 0));
    assert_true(selects("*", NULL, 0));
    assert_false(selects("a*", NULL, 0));
    assert_false(selects("a%2A", "ab", 0));
}

TEST(letter_case_does_not_matter)
{
    struct counter_name name = {"Web1", "Größe Ü", "Сервер", 0, "Łącze"};
    assert_true(matches("\\\\WEB1\\GRÖßE ü(сЕРВЕР)\\łĄ*", name));
    assert_true(matches("\\*(*)\\*", name));
    assert_false(matches("\\\\WEB2\\*(*)\\*", name));
}

static void fill_with_awkward_text(char *text, size_t least, uint64_t *seed)
{
    static const char alphabet[] = "()\\/#*%12Aa \"',\n\xc3\xa9";
    size_t length = least + random_next(seed) % 6;
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[random_next(seed) % (sizeof(alphabet) - 1)];
    text[length] = '\0';
}

TEST(any_name_survives_being_a_path)
{
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char computer[8], object[8], instance[8], counter[8];
        fill_with_awkward_text(computer, 1, &seed);
        fill_with_awkward_text(object, 1, &seed);
        fill_with_awkward_text(instance, 0, &seed);
        fill_with_awkward_text(counter, 1, &seed);
        struct counter_name name = {round % 2 ? computer : NULL, object,
                                    round % 3 ? instance : NULL, round % 3 == 2 ? 12 : 0, counter};
        AUTO_FREE char *text = counter_path_format(&name);
        AUTO_FREE char *line = counter_path_on_one_line(text);
        assert_null(strchr(line, '\n'));
        CLEANUP(counter_path_deinit) struct counter_path path;
        assert_succeeds(counter_path_parse(round % 5 ? text : line, &path));
        assert_name(&path.name, name);
        assert_false(path.has_wildcard);
        assert_true(counter_path_matches(&path, &name));
    }
}

static struct error *explain(const char *text)
{
    static const struct counter_name names[] = {
        {"WEB1", "Memory", NULL, 0, "Available Bytes"},
        {"WEB1", "Process", "server", 0, "Working Set"},
        {"WEB1", "Process", "server", 1, "Thread Count"},
    };
    CLEANUP(counter_path_deinit) struct counter_path path;
    assert_succeeds(counter_path_parse(text, &path));
    return counter_path_explain(&path, names, ARRAY_COUNT(names), "in a.csv");
}

TEST(a_path_that_matches_nothing_names_its_wrong_part_and_what_is_near)
{
    assert_fails(explain("\\\\WEB2\\Memory\\*"),
                 "no computer 'WEB2' in a.csv; did you mean 'WEB1'?");
    assert_fails(explain("\\Memroy\\*"), "no object 'Memroy' in a.csv; did you mean 'Memory'?");
    assert_fails(explain("\\Zebra\\*"), "there are 'Memory', 'Process'");
    assert_fails(explain("\\Memory\\Available"), "did you mean 'Available Bytes'?");
    assert_fails(explain("\\Memory(0)\\*"), "write '\\Memory\\*'");
    assert_fails(explain("\\Process\\Working Set"), "write '\\Process(*)\\Working Set'");
    assert_fails(explain("\\Process(server#2)\\*"), "did you mean 'server#1' or 'server'?");
    assert_fails(explain("\\Process(server)\\Thread Count"), "'server' of Process has no counter");
}
