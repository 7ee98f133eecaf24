// A tree is written a node to a line: its indented name, then its total and self samples.
#include <inttypes.h>

#include "analysis/call_table.h"
#include "analysis/caller_tree.h"
#include "analysis/inclusive_table.h"
#include "select/lookup.h"
#include "support/harness.h"
#include "support/known_profile.h"

static void assert_tree(const struct call_tree *tree, const char *expected)
{
    AUTO_VECTOR struct buffer text = {0};
    size_t depth = 0;
    for (uint32_t index = 0; (index = call_tree_next(tree, index, true, &depth));) {
        const struct call_node *node = &tree->nodes.items[index];
        buffer_printf(&text, "%*s%s %u %u\n", (int)depth - 1, "", node->function,
                      node->total.samples, call_node_self(tree, node).samples);
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void assert_callers(const char *function, const char *expected)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    AUTO_VECTOR struct id_vector ids = {0};
    assert_succeeds(lookup_functions(profile.model, function, &ids));
    CLEANUP(call_tree_deinit) struct call_tree tree, callers;
    call_tree_init(&tree, &profile.selection, 0);
    caller_tree_init(&callers, &tree, profile.model, (struct callee){&ids}, &(uint32_t){0});
    assert_tree(&callers, expected);
}

TEST(the_call_tree_is_heaviest_first_with_cut_stacks_under_their_own_root)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, &profile.selection, 0);
    assert_tree(&tree, "main 95 0\n"
                       " parse 65 40\n"
                       "  copy 25 25\n"
                       " walk 30 0\n"
                       "  walk 20 0\n"
                       "   walk 20 20\n"
                       "  copy 10 10\n"
                       "[truncated] 5 0\n"
                       " parse 5 5\n");
}

TEST(an_empty_selection_has_an_empty_tree)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){.modes = 1 << MODE_KERNEL});
    CLEANUP(call_tree_deinit) struct call_tree tree;
    call_tree_init(&tree, &profile.selection, 0);
    assert_tree(&tree, "");
}

TEST(light_nodes_are_left_out_of_the_table_and_counted)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    CLEANUP(answer_deinit) struct answer answer = {0};
    assert_succeeds(
        add_call_table(&profile.selection, &(struct calls_request){.min_percent = 25}, &answer));
    while (row_cursor_next(answer.main_table->stream))
        continue;
    assert_int_equal(answer.main_table->stream->count, 4);
    assert_int_equal(answer.main_table->omitted_rows, 5);
}

TEST(callers_divide_a_function_between_them)
{
    assert_callers("parse", "parse 70 45\n"
                            " main 65 40\n"
                            " [truncated] 5 5\n");
}

TEST(a_recursive_function_counts_each_sample_once)
{
    assert_callers("walk", "walk 30 20\n"
                           " walk 20 20\n"
                           "  walk 20 20\n"
                           "   main 20 20\n"
                           " main 10 0\n");
}

TEST(an_inclusive_total_counts_recursion_once_and_adds_up_callers)
{
    CLEANUP(known_profile_deinit)
    struct known_profile profile = known_profile_select((struct filter){0});
    CLEANUP(answer_deinit) struct answer answer = {0};
    const struct table *table = add_inclusive_table(&profile.selection, false, 0, &answer);
    AUTO_VECTOR struct buffer text = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        const struct cell *cells = table_row(table, row);
        buffer_printf(&text, "%s %" PRIu64 " %" PRIu64 "\n",
                      cells[table_find_column(table, "function")].text,
                      cells[table_find_column(table, "total_samples")].integer,
                      cells[table_find_column(table, "self_samples")].integer);
    }
    assert_string_equal(buffer_text(&text), "main 95 0\nparse 70 45\ncopy 35 35\nwalk 30 20\n");
}
