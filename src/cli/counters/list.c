// Browses the counters of this machine.
#include "cli/counters/modes.h"
#include "cli/messages.h"
#include "counters/query.h"
#include "render/render.h"

#define DEFAULT_TEXT_INSTANCES 20

struct error *list_counters(const char *filter, const struct output *output)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    bool is_read_by_person = output->format == FORMAT_TEXT && output_is_terminal(output);
    bool only_objects = !filter && is_read_by_person;
    if (!filter)
        TRY(counter_list_objects(NULL, &answer));
    if (!only_objects)
        TRY(counter_list_counters(filter, &answer));
    struct table *main_table = answer.main_table;
    table_truncate(main_table, output_row_limit(output, 0));
    if (filter) {
        TRY(counter_list_instances(filter, &answer));
        table_truncate(answer.main_table,
                       output_row_limit(output, is_read_by_person ? DEFAULT_TEXT_INSTANCES : 0));
    }
    answer.main_table = main_table;
    if (!is_read_by_person)
        return output_answer(output, &answer);
    // A path is there to be copied, so long lines wrap instead of being cut.
    render_text(&answer, 0, stdout);
    output_warnings(&answer);
    if (only_objects)
        say("next: kerntide counters --list OBJECT");
    return output_close(output, stdout);
}
