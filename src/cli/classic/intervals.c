#include "cli/classic/intervals.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/classic/interval_list.h"
#include "cli/classic/native.h"
#include "cli/messages.h"
#include "cli/output.h"

#define TIMER_UNIT_NS 100
#define DEFAULT_TIMER_INTERVAL (NS_PER_SECOND / DEFAULT_FREQUENCY_HZ / TIMER_UNIT_NS)
// The timer's rate can be from 100 kHz, the kernel's limit, down to 1 Hz.
#define MIN_TIMER_INTERVAL 100
#define MAX_TIMER_INTERVAL 10000000

static const struct pmu_additions no_additions;

static bool is_timer(const char *source)
{
    return text_is_among(source, TIMER_SOURCE);
}

static const char *unit_of(struct pmu_catalog *catalog, const char *name)
{
    const struct pmu_event *source = NULL;
    if (is_timer(name))
        return "100 ns";
    error_destroy(pmu_catalog_find(catalog, name, &source));
    return source ? source->unit : NULL;
}

static struct error *check_interval(struct pmu_catalog *catalog, const char *name,
                                    uint64_t interval)
{
    if (is_timer(name))
        return interval >= MIN_TIMER_INTERVAL && interval <= MAX_TIMER_INTERVAL
                   ? NULL
                   : error_usage("%" PRIu64 " is out of range for the timer; give from %d to %d, "
                                 "in units of 100 ns",
                                 interval, MIN_TIMER_INTERVAL, MAX_TIMER_INTERVAL);
    const struct pmu_event *source;
    TRY(pmu_catalog_find(catalog, name, &source));
    return pmu_event_check_interval(source, interval);
}

// The flag's values are [SOURCE] N [cached]. Every interval is kept, with or without "cached".
static struct error *read_setting(const struct given_flag *given, struct interval_list *list)
{
    size_t count = given->count - text_is_among(given->values[given->count - 1], "cached");
    if (!count || count > 2 || !isdigit((unsigned char)*given->values[count - 1]))
        return error_usage("it takes [SOURCE] N, such as 5000 or CacheMisses 100000");
    const char *source = count == 2 && !is_timer(*given->values) ? *given->values : TIMER_SOURCE;
    uint64_t interval;
    TRY(parse_count(given->values[count - 1], &interval));
    TRY(check_interval(list->catalog, source, interval));
    interval_list_set(list, source, interval);
    return NULL;
}

static struct error *read_settings(const struct classic_line *line, struct interval_list *list)
{
    vector_for_each (given, &line->flags) {
        struct error *err =
            text_is_among(given->flag->name, "-setprofint") ? read_setting(given, list) : NULL;
        if (err)
            return error_context(err, "-setprofint");
    }
    return NULL;
}

static void put_interval(struct table *table, struct pmu_catalog *catalog, const char *source,
                         uint64_t interval)
{
    table_text(table, "source", 0, source);
    table_id(table, "interval", 0, interval);
    table_text(table, "unit", 0, unit_of(catalog, source));
    table_end_row(table);
}

static struct error *print_intervals(const struct interval_list *list, const struct output *output)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *table = answer_add_table(&answer, "intervals");
    if (!interval_list_find(list, TIMER_SOURCE))
        put_interval(table, list->catalog, TIMER_SOURCE, DEFAULT_TIMER_INTERVAL);
    vector_for_each (entry, &list->entries)
        put_interval(table, list->catalog, entry->source, entry->interval);
    return output_answer(output, &answer);
}

static struct error *begin(struct classic_line *line, struct output *output,
                           struct interval_list *list)
{
    TRY(parse_output_options(line, output));
    TRY(interval_list_init(list, &no_additions));
    return interval_list_load(list);
}

static struct error *keep(const struct classic_line *line, const struct output *output,
                          const struct interval_list *list)
{
    if (line->dry_run)
        return print_intervals(list, output);
    TRY(interval_list_store(list));
    TRY(print_intervals(list, output));
    say("these hold for what wpr and xperf start from now on; a running session keeps its own");
    return NULL;
}

struct error *set_intervals(struct classic_line *line, int *status)
{
    struct output output = {0};
    CLEANUP(interval_list_deinit) struct interval_list list = {0};
    TRY(begin(line, &output, &list));
    TRY(read_settings(line, &list));
    return keep(line, &output, &list);
}

struct error *reset_intervals(struct classic_line *line, int *status)
{
    struct output output = {0};
    CLEANUP(interval_list_deinit) struct interval_list list = {0};
    TRY(parse_output_options(line, &output));
    TRY(interval_list_init(&list, &no_additions));
    const char *name = first_value(line->action);
    if (name) {
        TRY(interval_list_load(&list));
        const struct pmu_event *source;
        if (!interval_list_remove(&list, name) && !is_timer(name))
            TRY(pmu_catalog_find(list.catalog, name, &source));
    }
    return keep(line, &output, &list);
}

struct error *show_intervals(struct classic_line *line, int *status)
{
    struct output output = {0};
    CLEANUP(interval_list_deinit) struct interval_list list = {0};
    TRY(begin(line, &output, &list));
    return print_intervals(&list, &output);
}

static void say_kept(const struct source_interval *kept)
{
    say("-setprofint has set the interval of %s to %" PRIu64 "%s; -resetprofint undoes that",
        kept->source, kept->interval, is_timer(kept->source) ? " units of 100 ns" : "");
}

// Returns the source's interval, or 0 if neither list has it. Removes the source from `given`.
static uint64_t take_interval(struct interval_list *given, const struct interval_list *kept,
                              const char *source)
{
    const struct source_interval *entry = interval_list_find(given, source);
    if (entry) {
        uint64_t interval = entry->interval;
        interval_list_remove(given, source);
        return interval;
    }
    entry = interval_list_find(kept, source);
    if (entry)
        say_kept(entry);
    return entry ? entry->interval : 0;
}

struct error *apply_intervals(const struct classic_line *line, bool timer_is_set, struct plan *plan)
{
    CLEANUP(interval_list_deinit) struct interval_list given = {0}, kept = {0};
    TRY(interval_list_init(&given, &plan->pmu.additions));
    TRY(interval_list_init(&kept, &plan->pmu.additions));
    TRY(read_settings(line, &given));
    TRY(interval_list_load(&kept));
    if (plan->timer_period_ns && !timer_is_set)
        plan->timer_period_ns =
            take_interval(&given, &kept, TIMER_SOURCE) * TIMER_UNIT_NS ?: plan->timer_period_ns;
    vector_for_each (request, &plan->pmu.sampled)
        if (!request->interval && !is_timer(request->source))
            request->interval = take_interval(&given, &kept, request->source);
    vector_for_each (unused, &given.entries)
        say_warning("-setprofint has no effect on %s: it is not sampled on, or has an interval of "
                    "its own",
                    unused->source);
    return NULL;
}

struct error *say_kept_intervals(void)
{
    CLEANUP(interval_list_deinit) struct interval_list kept = {0};
    TRY(interval_list_init(&kept, &no_additions));
    TRY(interval_list_load(&kept));
    vector_for_each (entry, &kept.entries)
        say_kept(entry);
    return NULL;
}
