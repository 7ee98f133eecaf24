#include <inttypes.h>

#include "analysis/group.h"
#include "base/text.h"
#include "support/harness.h"
#include "support/known_profile.h"

static struct table *group(const struct known_profile *profile, const char *keys, uint64_t top,
                           struct answer *answer)
{
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    assert_succeeds(grouping_add_keys(&grouping, keys));
    return group_samples(&profile->selection, &grouping, "groups", top, answer);
}

static struct cell cell_of(const struct table *table, size_t row, const char *name)
{
    int column = table_find_column(table, name);
    assert_true(column >= 0);
    return table_row(table, row)[column];
}

// `key` has a text column of the same name.
static void assert_groups(struct filter filter, const char *key, const char *expected)
{
    CLEANUP(known_profile_deinit) struct known_profile profile = known_profile_select(filter);
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = group(&profile, key, 0, &answer);
    AUTO_VECTOR struct buffer text = {0};
    for (size_t row = 0; row < table_row_count(table); row++)
        buffer_printf(&text, "%s%s %" PRIu64, row ? ", " : "", cell_of(table, row, key).text,
                      cell_of(table, row, "samples").integer);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(samples_are_grouped_by_where_they_landed_hottest_first)
{
    assert_groups((struct filter){0}, "function", "parse 45, copy 35, walk 20");
    assert_groups((struct filter){0}, "module", "app 65, libc.so.6 35");
    assert_groups((struct filter){0}, "thread", "app 65, worker 35");
}

TEST(filters_choose_the_samples_that_are_grouped)
{
    struct id_vector one = {(unsigned[]){1}, 1}, eleven = {(unsigned[]){11}, 1};
    assert_groups((struct filter){.tids = eleven}, "function", "walk 20, copy 10, parse 5");
    assert_groups((struct filter){.cpus = one}, "function", "copy 35, parse 5");
    assert_groups((struct filter){.modules = {(const char *[]){"libc"}, 1}}, "thread",
                  "app 25, worker 10");
    assert_groups((struct filter){.pids = eleven}, "function", "");
    assert_groups((struct filter){.modes = 1 << MODE_KERNEL}, "function", "");
    struct filter span = {.from_ns = 38 * NS_PER_MS, .to_ns = 43 * NS_PER_MS, .has_to = true};
    assert_groups(span, "function", "copy 3, parse 2");
}

TEST(every_pair_of_keys_adds_up_to_the_whole)
{
    const char *keys[] = {"process", "command", "thread",   "cpu",  "mode",
                          "source",  "module",  "function", "line", "bucket"};
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    const size_t count = ARRAY_COUNT(keys);
    for (size_t pair = 0; pair < count * count; pair++) {
        AUTO_FREE char *list = text_format("%s,%s", keys[pair / count], keys[pair % count]);
        CLEANUP(answer_deinit) struct answer answer = {0};
        const struct table *table = group(&profile, list, 0, &answer);
        uint64_t samples = 0;
        double percent = 0, ms = 0;
        for (size_t row = 0; row < table_row_count(table); row++) {
            samples += cell_of(table, row, "samples").integer;
            percent += cell_of(table, row, "percent").real;
            ms += cell_of(table, row, "ms").real;
        }
        assert_int_equal(samples, 100);
        assert_float_equal(percent, 100, 1e-4);
        assert_float_equal(ms, 100, 1e-4);
    }
}

TEST(the_top_rows_keep_their_share_and_the_rest_are_counted)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = group(&profile, "thread,bucket", 1, &answer);
    assert_int_equal(table_row_count(table), 1);
    assert_int_equal(table->omitted_rows, 4);
    assert_int_equal(cell_of(table, 0, "bucket").integer, 0x2010);
    assert_float_equal(cell_of(table, 0, "percent").real, 40, 1e-4);
}
