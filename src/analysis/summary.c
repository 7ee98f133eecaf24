
#include "analysis/accounts.h"
#include "analysis/command_ending.h"
#include "analysis/pmc/tables.h"
#include "analysis/source_accounts.h"
#include "base/text.h"
#include "base/utc_time.h"
#include "select/events.h"

// Whether the recording had samples, even if this extract has none of them.
static bool has_recorded_samples(const struct model *model)
{
    vector_for_each (source, &model->sources)
        if (source->rows)
            return true;
    return model->samples.count;
}

bool holds_only_events(const struct model *model)
{
    return !has_recorded_samples(model) && (model->event_count || model->event_types.by_id.count);
}

struct accounts accounts_of(const struct selection *selection)
{
    const struct model *model = selection->model;
    struct accounts accounts = {.finished = model->has_end && model_health(model).sealed};
    memcpy(accounts.endings, selection->endings, sizeof(accounts.endings));
    memcpy(accounts.modes, selection->modes, sizeof(accounts.modes));
    vector_for_each (source, &model->sources)
        if (source->is_timer && source->period && !accounts.timer &&
            !(source->flags & SOURCE_NOT_COUNTED))
            accounts.timer = source;
    vector_for_each (source, &model->sources) {
        accounts.samples += source->flags & SOURCE_FOLLOWER ? 0 : source->rows;
        // Two timers cover the same time.
        if (source->is_timer && source == (accounts.timer ?: source))
            accounts.sampled_ns += source->busy_value;
    }
    vector_for_each (incident, &model->incidents)
        if (incident->kind < INCIDENT_KIND_LIMIT)
            accounts.incidents[incident->kind] += incident->count;
    accounts.lost_samples =
        accounts.incidents[INCIDENT_RING_FULL] + accounts.incidents[INCIDENT_QUEUE_FULL] +
        accounts.incidents[INCIDENT_LOST_BY_PERF] + accounts.incidents[INCIDENT_DAMAGE_DROPPED] +
        model_health(model).damaged_samples + model->end.unwritten_samples;
    accounts.lost_events = count_lost_events(model->incidents.items, model->incidents.count);
    return accounts;
}

static uint64_t frequency_hz(const struct model_source *timer)
{
    return (NS_PER_SECOND + timer->period / 2) / timer->period;
}

// For the sources that have a row for each wait or event.
static void add_exact_headline(const struct selection *selection, struct answer *answer)
{
    const struct model_source *source = &selection->model->sources.items[selection->source];
    struct short_text count = format_count(selection->total.rows);
    struct short_text span =
        format_duration(selection_overlap_ns(selection, 0, selection->model->duration_ns));
    if (source->kind == KIND_WAITS)
        answer_headline(answer, "%s blocked in %s wait%s over %s; a wait counts as a sample",
                        format_duration(selection->total.value).text, count.text,
                        plural(selection->total.rows), span.text);
    else
        answer_headline(answer, "%s event%s of %s in %s; an event counts as a sample", count.text,
                        plural(selection->total.rows), source->name, span.text);
}

void add_within_headline(const struct selection *selection, struct answer *answer)
{
    const struct within *within = selection->within;
    if (!within)
        return;
    AUTO_VECTOR struct buffer conditions = {0};
    vector_for_each (text, &selection->filter->within_texts)
        buffer_printf(&conditions, "%s'%s'", conditions.count ? " or " : "", *text);
    answer_headline(answer, "Within %s: %s of %s, over %s", buffer_text(&conditions),
                    format_count(within->kept).text, format_count(within->named).text,
                    format_duration(selection_overlap_ns(selection, 0, UINT64_MAX)).text);
}

// The time that the trace's totals are of. A folder's trace lacks the files that were not read.
static uint64_t covered_ns(const struct model *model, uint64_t whole_ns)
{
    return model_number_property(model, "joined_ns", whole_ns);
}

static void add_headlines(const struct selection *selection, const struct accounts *accounts,
                          struct answer *answer)
{
    const struct model *model = selection->model;
    uint64_t samples = selection->total.samples;
    if (model_property(model, "target"))
        answer_headline(answer, "%s", model_property(model, "target"));
    add_within_headline(selection, answer);
    if (model->sources.items[selection->source].kind != KIND_SAMPLES) {
        add_exact_headline(selection, answer);
        return;
    }

    uint64_t events = model->event_count, events_ns = covered_ns(model, model->duration_ns);
    if (model->extract.narrows) {
        answer_headline(answer, "This is an extract, which holds only: %s", model->extract.filter);
        events = selection_count_events(selection);
        events_ns = selection_overlap_ns(selection, 0, model->duration_ns);
    }
    if (model->pmc.sources.count)
        add_pmc_headline(model, model->sources.count > 1 ? ", which kerntide pmc shows" : "",
                         answer);
    if (holds_only_counts(model))
        return;
    if (model->counter_value_count) {
        size_t count = model_count_counters(model);
        answer_headline(answer, "%s counter%s over %s, which kerntide counters --input shows",
                        format_count(count).text, plural(count),
                        format_duration(model->duration_ns).text);
        if (!model->samples.count && !model->event_count)
            return;
    }
    if (holds_only_events(model)) {
        answer_headline(answer, "%s event%s in %s, and no samples; %s lost",
                        format_count(events).text, plural(events), format_duration(events_ns).text,
                        format_count(accounts->lost_events).text);
        return;
    }
    AUTO_VECTOR struct buffer line = {0};
    buffer_printf(&line, "%s sample%s", format_count(accounts->samples).text,
                  plural(accounts->samples));
    if (model->sources.count > 2)
        buffer_printf(&line, " of %zu sources", model->sources.count - 1);
    else if (model->sources.count == 2 && !accounts->timer)
        buffer_printf(&line, " of %s", model->sources.items[1].name);
    else if (accounts->timer)
        buffer_printf(&line, " at %s Hz%s", format_count(frequency_hz(accounts->timer)).text,
                      accounts->timer->flags & SOURCE_BY_NMI ? " by NMI" : "");
    buffer_printf(&line, " in %s",
                  format_duration(covered_ns(model, model_recorded_ns(model))).text);
    if (accounts->timer && model->has_usage)
        buffer_printf(&line, ", covering %s of %s CPU time",
                      format_duration(accounts->sampled_ns).text,
                      format_duration(model->usage.cpu_ns).text);
    answer_headline(answer, "%s", buffer_text(&line));
    if (has_notable_sources(model))
        add_source_headlines(selection, answer);

    line.count = 0;
    if (selection->narrows)
        buffer_printf(&line, "%s selected (%.1f%%): ", format_count(samples).text,
                      percent_of(samples, accounts->samples));
    enum sample_mode last = model_is_whole_system(model) ? MODE_IDLE : MODE_KERNEL;
    if (!selection_samples_kernel(selection))
        buffer_append_text(&line, "user time only; ");
    else if (!selection->is_mixed)
        for (enum sample_mode mode = MODE_USER; samples && mode <= last; mode++)
            buffer_printf(&line, "%.1f%% %s%s ", percent_of(accounts->modes[mode].samples, samples),
                          mode_names[mode], mode < last ? "," : ";");
    uint64_t truncated = samples - accounts->endings[STACK_COMPLETE];
    answer_headline(answer, "%s%s lost; %s stack%s truncated", buffer_text(&line),
                    format_count(accounts->lost_samples).text, format_count(truncated).text,
                    plural(truncated));
    if (model->event_count || accounts->lost_events)
        answer_headline(answer, "Also %s event%s, which kerntide events shows; %s lost",
                        format_count(events).text, plural(events),
                        format_count(accounts->lost_events).text);
}

static const char *start_time(const struct model *model, struct arena *arena)
{
    uint64_t unix_ns = model_number_property(model, "start_unix_ns", 0);
    return unix_ns ? arena_copy_text(arena, format_utc_seconds(unix_ns).text) : NULL;
}

static const char *end_reason(const struct model *model)
{
    static const char *const names[END_REASON_LIMIT] = {
        [END_TARGET_EXITED] = "exit",    [END_DURATION] = "duration",
        [END_SIGNAL] = "signal",         [END_IMPORTED] = "import",
        [END_SIZE_LIMIT] = "size limit", [END_WRITE_FAILED] = "write error",
        [END_STOPPED] = "stop",          [END_SAVED] = "save",
    };
    return model->has_end && model->end.reason < END_REASON_LIMIT ? names[model->end.reason] : NULL;
}

static void put_command_ending(const struct trace_end *end, struct table *table,
                               struct arena *arena)
{
    table_text(table, "command_ended", 0, describe_command_ending(end, arena));
    table_count_if(table, "exit_status", 0, end->command_ending == COMMAND_EXITED,
                   end->command_code);
    table_count_if(table, "exit_signal", 0, end->command_ending == COMMAND_KILLED,
                   end->command_code);
    table_ms_if(table, "elapsed_ms", 0, end->command_elapsed_ns, end->command_elapsed_ns);
}

// Adds the sampled times. With several sources, they are the timer's.
static void put_sampled_times(const struct selection *selection, const struct accounts *accounts,
                              struct table *table)
{
    const struct model *model = selection->model;
    CLEANUP(selection_deinit) struct selection of_timer = {0};
    struct accounts own = *accounts;
    if (selection_spans_sources(selection) && accounts->timer) {
        selection_init_of_source(&of_timer, selection,
                                 (uint32_t)(accounts->timer - model->sources.items));
        selection = &of_timer;
        own = accounts_of(selection);
    }
    bool known =
        selection->is_time && (own.timer || selection->samples.count || model->sources.count == 1);
    table_ms_if(table, "sampled_ms", 0, known,
                own.modes[MODE_USER].value + own.modes[MODE_KERNEL].value);
    table_ms_if(table, "not_sampled_ms", 0, known, own.modes[MODE_NOT_SAMPLED].value);
    table_ms_if(table, "user_ms", 0, known, own.modes[MODE_USER].value);
    table_ms_if(table, "kernel_ms", 0, known && selection_samples_kernel(selection),
                own.modes[MODE_KERNEL].value);
    table_ms_if(table, "idle_ms", 0, known && model_is_whole_system(model),
                own.modes[MODE_IDLE].value);
}

struct table *add_summary(const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    struct accounts accounts = accounts_of(selection);
    add_headlines(selection, &accounts, answer);

    struct table *table = answer_add_table(answer, "summary");
    table->is_record = true;
    table->sheet = "Summary";
    uint64_t samples = selection->total.samples, complete = accounts.endings[STACK_COMPLETE];
    const char *cpu_count = model_property(model, "cpu_count");
    table_count(table, "samples", 0, samples);
    table_count(table, "events", 0, selection_count_events(selection));
    table_count(table, "lost", 0, accounts.lost_samples + accounts.lost_events);
    table_count(table, "lost_samples", 0, accounts.lost_samples);
    table_count(table, "lost_events", 0,
                accounts.incidents[INCIDENT_EVENTS_LOST] +
                    accounts.incidents[INCIDENT_LOST_BY_ETW]);
    table_count(table, "oversized_events", 0, accounts.incidents[INCIDENT_EVENTS_OVERSIZED]);
    table_count(table, "lost_kernel_events", 0, accounts.incidents[INCIDENT_KERNEL_EVENTS_LOST]);
    table_count(table, "unwritten_events", 0, accounts.incidents[INCIDENT_EVENTS_UNWRITTEN]);
    table_count(table, "skipped", 0, accounts.incidents[INCIDENT_SKIPPED]);
    table_count(table, "complete_stacks", 0, complete);
    table_count(table, "truncated_stacks", 0, samples - complete);
    put_sampled_times(selection, &accounts, table);
    // The kernel's account is of the whole target, and cannot be split to match a filter.
    table_ms_if(table, "cpu_ms", 0, model->has_usage && !selection->narrows, model->usage.cpu_ns);
    table_ms(table, "duration_ms", 0, model_recorded_ns(model));
    table_count_if(table, "switches", 0, model->switches.count, model->switches.count);
    table_count_if(table, "frequency_hz", 0, accounts.timer,
                   accounts.timer ? frequency_hz(accounts.timer) : 0);
    table_boolean(table, "finished", 0, accounts.finished);
    table_text(table, "ended_by", 0, end_reason(model));
    put_command_ending(&model->end, table, &answer->arena);
    table_text(table, "target", 0, model_property(model, "target"));
    table_text(table, "started", 0, start_time(model, &answer->arena));
    table_text(table, "kernel", 0, model_property(model, "kernel"));
    table_text(table, "architecture", 0, model_property(model, "architecture"));
    table_text(table, "cpu_model", 0, model_property(model, "cpu_model"));
    table_count_if(table, "cpus", 0, cpu_count, cpu_count ? strtoull(cpu_count, NULL, 10) : 0);
    table_text(table, "recorder", 0, model_property(model, "recorder"));
    table_count(table, "file_bytes", 0, model_health(model).file_size);
    if (model->extract.narrows)
        table_text(table, "extract", 0, model->extract.filter);
    table_end_row(table);
    if (has_notable_sources(model))
        add_source_table(selection, answer)->hidden = true;
    return answer->main_table = table;
}
