#include "cli/classic/listings.h"

#include "cli/classic/intervals.h"
#include "cli/classic/native.h"
#include "cli/messages.h"
#include "pmu/claims.h"

struct error *list_pmc_sources(struct classic_line *line, int *status)
{
    TRY(run_native(line, &sources_command, WORDS(NULL), status));
    if (line->dry_run)
        return NULL;
    say("-setprofint takes the interval of Timer in units of 100 ns, and not in ns");
    return say_kept_intervals();
}

struct error *list_pmc_sessions(struct classic_line *line, int *status)
{
    struct output output = {0};
    TRY(parse_output_options(line, &output));
    CLEANUP(answer_deinit) struct answer answer = {0};
    AUTO_VECTOR struct pmu_holders holders = {0};
    pmu_list_holders(&answer.arena, &holders);

    struct table *table = answer_add_table(&answer, "pmc_sessions");
    table_add_column(table, "session", COLUMN_TEXT, 0);
    table_add_column(table, "pid", COLUMN_ID, 0);
    table_add_column(table, "source", COLUMN_TEXT, 0);
    table_add_column(table, "use", COLUMN_TEXT, 0);
    table_add_column(table, "events", COLUMN_TEXT, 0);
    vector_for_each (holder, &holders) {
        table_put_text(table, holder->session);
        table_put_integer(table, (uint64_t)holder->pid);
        table_put_text(table, holder->event);
        table_put_text(table, holder->use == PMU_SAMPLE ? "sample" : "count");
        table_put_text(table, holder->events);
    }
    table->hidden = !holders.count && output.format == FORMAT_TEXT;
    if (table->hidden)
        answer_headline(&answer, "None of your recordings uses a profile source.");
    return output_answer(&output, &answer);
}
