// What a trace holds, and how much of it a selection keeps.
#include "analysis/accounts.h"
#include "analysis/counters/replay.h"
#include "analysis/locks/locks.h"
#include "analysis/pmc/tables.h"
#include "analysis/source_accounts.h"
#include "analysis/system_summary.h"
#include "base/memory.h"
#include "viewer/code_kinds.h"
#include "viewer/questions.h"

// Adds the table `clock`: a row for each change in the offset of a counter log's own clock.
static void add_clock(const struct model *model, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "clock");
    struct counter_epoch epoch = counters_epoch(model);
    uint64_t last_ns = UINT64_MAX;
    for (size_t i = 0; epoch.is_of_log && i < model->counter_times.count; i++) {
        uint64_t time_ns = model->counter_times.items[i];
        uint64_t zero_ns = counter_clock_ns(epoch, time_ns) - time_ns;
        if (zero_ns == last_ns)
            continue;
        table_id(table, "from_ns", 0, i ? time_ns : 0);
        table_ms(table, "zero_ms", 0, last_ns = zero_ns);
        table_end_row(table);
    }
}

static void add_sources(const struct model *model, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "sources");
    for (uint32_t id = 1; id < model->sources.count; id++) {
        const struct model_source *source = &model->sources.items[id];
        enum source_status status = source_status_of(model, id);
        table_text(table, "name", 0, source->name);
        table_boolean(table, "is_timer", 0, source->is_timer);
        table_boolean(table, "is_estimate", 0, status == STATUS_ESTIMATE);
        table_boolean(table, "is_counted", 0, status != STATUS_NOT_COUNTED);
        table_end_row(table);
    }
}

static void add_threads(const struct selection *whole, uint32_t source, struct answer *answer)
{
    const struct model *model = whole->model;
    const struct model_samples *samples = &model->samples;
    AUTO_FREE uint64_t *values = allocate(model->threads.count, sizeof(*values));
    for (size_t i = 0; i < samples->count; i++)
        if (samples->source[i] == source && samples->mode[i] != MODE_IDLE)
            values[samples->thread[i]] += samples->period[i];
    struct table *table = answer_add_table(answer, "threads");
    for (uint32_t id = 0; id < model->threads.count; id++) {
        struct thread_names names = model_thread_names(model, id);
        table_text(table, "thread", 0, names.thread);
        table_id(table, "tid", 0, names.tid);
        table_text(table, "process", 0, names.process);
        table_id(table, "pid", 0, names.pid);
        table_id(table, "start_ns", 0, model->threads.items[id].start_ns);
        table_count(table, "value", 0, values[id]);
        table_end_row(table);
    }
}

static void add_modules(const struct model *model, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "modules");
    vector_for_each (module, &model->modules) {
        table_text(table, "module", 0, module->name);
        table_text(table, "kind", 0, code_kind_of(module));
        table_end_row(table);
    }
}

struct error *describe_trace(struct question *question, struct answer *answer)
{
    const struct selection *whole;
    TRY(question_select(question, &whole));
    const struct model *model = question->model;
    if (model_health(model).damaged_parts || !model_health(model).sealed)
        return error_failure("a part of its trace does not match its checksum");
    uint32_t source = selection_main_source(whole);
    struct table *table = answer_add_table(answer, "trace");
    table_id(table, "from_ns", 0, model->extract.from_ns);
    table_id(table, "to_ns", 0, viewed_end_ns(model));
    table_text(table, "main_source", 0, source ? model->sources.items[source].name : NULL);
    table_count(table, "counters", 0, model->counter_value_count ? model_count_counters(model) : 0);
    table_count(table, "pmc_sources", 0, model->pmc.sources.count);
    table_count(table, "ticks_per_second", 0, model->tick_rate.ticks_per_second);
    table_boolean(table, "has_samples", 0, model->samples.count);
    table_boolean(table, "has_stacks", 0, model->stacks.count > 1);
    table_boolean(table, "has_events", 0, model->event_count);
    table_boolean(table, "has_switches", 0, timeline_has_switches(model));
    table_boolean(table, "has_wakeups", 0, timeline_has_wakeups(model));
    table_boolean(table, "has_lock_waits", 0, trace_has_lock_waits(model));
    table_boolean(table, "lacks_arguments", 0, model->extract.lacks_arguments);
    table_boolean(table, "has_interrupts", 0, model->interrupts.count);
    table_boolean(table, "has_probes", 0, model->probes.count);
    table_boolean(table, "has_pmc_handlers", 0, pmc_has_table(model, PMC_BY_HANDLER));
    table_boolean(table, "has_cpu_account", 0,
                  model_is_whole_system(model) && has_cpu_activity(model));
    table_boolean(table, "is_whole_system", 0, model_is_whole_system(model));
    table_boolean(table, "samples_kernel", 0, model_samples_kernel(model));
    table_end_row(table);
    add_clock(model, answer);
    add_sources(model, answer);
    add_threads(whole, source, answer);
    add_modules(model, answer);
    return NULL;
}

struct error *describe_selection(struct question *question, struct answer *answer)
{
    struct chosen *chosen;
    TRY(question_choose(question, &chosen));
    const struct selection *selection = &chosen->selection;
    add_within_headline(selection, answer);
    vector_for_each (remark, &chosen->remarks)
        answer_warn(answer, "%s", *remark);
    struct table *table = answer_add_table(answer, "selection");
    table_count(table, "length_ns", 0,
                selection_overlap_ns(selection, 0, viewed_end_ns(selection->model)));
    table_count(table, "samples", 0, selection->total.samples);
    table_count(table, "value", 0, selection->total.value);
    table_count(table, "busy_value", 0, selection->total.value - selection->modes[MODE_IDLE].value);
    table_end_row(table);

    table = answer_add_table(answer, "modes");
    for (enum sample_mode mode = 0; mode < MODE_LIMIT; mode++) {
        table_text(table, "mode", 0, mode == MODE_NOT_SAMPLED ? "unsampled" : mode_names[mode]);
        table_percent(table, "percent", 0,
                      percent_of(selection->modes[mode].value, selection->total.value));
        table_end_row(table);
    }
    return NULL;
}
