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

static void put_holder(struct table *table, const struct pmu_holder *holder)
{
    table_text(table, "session", 0, holder->session);
    table_id(table, "pid", 0, (uint64_t)holder->pid);
    table_text(table, "source", 0, holder->event);
    table_text(table, "use", 0, holder->use == PMU_SAMPLE ? "sample" : "count");
    table_text(table, "events", 0, holder->events);
    table_end_row(table);
}

struct error *list_pmc_sessions(struct classic_line *line, int *status)
{
    struct output output = {0};
    TRY(parse_output_options(line, &output));
    CLEANUP(answer_deinit) struct answer answer = {0};
    AUTO_VECTOR struct pmu_holders holders = {0};
    pmu_list_holders(&answer.arena, &holders);

    struct table *table = answer_add_table(&answer, "pmc_sessions");
    put_holder(table_blank_row(table), &(struct pmu_holder){0});
    vector_for_each (holder, &holders)
        put_holder(table, holder);
    table->hidden = !holders.count && output.format == FORMAT_TEXT;
    if (table->hidden)
        answer_headline(&answer, "None of your recordings uses a profile source.");
    return output_answer(&output, &answer);
}
