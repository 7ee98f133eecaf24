#include "cli/group_options.h"

#include "base/text.h"
#include "tables/names.h"

#define DEFAULT_TEXT_GROUPS 40
#define DEFAULT_TEXT_HISTOGRAMS 8

void add_group_options(struct cli_options *options, struct group_request *request,
                       const char *key_help)
{
    add_options(options, {"by", 0, "KEY,...", key_help, option_group_keys, request},
                {"histogram", 0, NULL, "Show how the values of each group are spread", option_flag,
                 &request->has_histogram});
}

// Whether threads with a row each have names that differ only in their numbers.
static bool has_pool(const struct row_groups *groups, size_t key)
{
    CLEANUP(string_pool_deinit) struct string_pool threads = {0}, pools = {0};
    AUTO_VECTOR struct buffer name = {0}, pool = {0};
    for (size_t rank = 0; rank < groups->records.count && rank < DEFAULT_TEXT_GROUPS; rank++) {
        struct row_group group = row_groups_get(groups, rank);
        struct bytes text = cell_bytes(row_group_key(&group, key));
        name.count = 0;
        buffer_append(&name, text.data, text.size);
        string_pool_id(&threads, buffer_text(&name));
        string_pool_id(&pools, thread_pool_name(buffer_text(&name), &pool));
    }
    return pools.texts.count < threads.texts.count;
}

void add_groups(struct row_groups *groups, const struct group_request *request,
                enum group_figures figures, const struct output *output, struct answer *answer)
{
    row_groups_finish(groups);
    for (size_t i = 0; i < request->keys.count; i++)
        if (text_equal(request->keys.items[i], "thread") && has_pool(groups, i))
            answer_headline(answer,
                            "--by pool joins the threads whose names differ only in a number");
    add_group_tables(groups, request, figures,
                     output_row_limit(output, request->has_histogram ? DEFAULT_TEXT_HISTOGRAMS
                                                                     : DEFAULT_TEXT_GROUPS),
                     answer);
}
