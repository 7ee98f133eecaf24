#include "analysis/events/activities.h"

#include "base/ranks.h"
#include "base/text.h"

void activity_times_deinit(struct activity_times *times)
{
    vector_for_each (kind, &times->kinds)
        vector_deinit(&kind->durations_ns);
    vector_deinit(&times->kinds);
    vector_deinit(&times->slowest);
    vector_deinit(&times->unmatched);
}

void activity_times_add(struct activity_times *times, const struct activity_end *start,
                        const struct activity_end *stop)
{
    struct kind_durations *kind = vector_slot(&times->kinds, stop->kind);
    if (!start) {
        kind->unstarted++;
        vector_push(&times->unmatched, {*stop, true});
        return;
    }
    struct whole_activity whole = {*start, activity_duration_ns(start, stop)};
    vector_push(&kind->durations_ns, whole.duration_ns);
    if (times->slowest.count < MAX_SLOWEST_ACTIVITIES)
        vector_push(&times->slowest, whole);
    else if (whole.duration_ns <= vector_last(&times->slowest)->duration_ns)
        return;
    struct whole_activity *place = vector_last(&times->slowest);
    for (; place > times->slowest.items && place[-1].duration_ns < whole.duration_ns; place--)
        *place = place[-1];
    *place = whole;
}

static double microseconds(double ns)
{
    return ns / NS_PER_US;
}

struct kind_total {
    uint32_t kind;
    uint64_t total_ns;
};

static int longest_total_first(const void *a, const void *b)
{
    const struct kind_total *first = a, *second = b;
    return three_way(second->total_ns, first->total_ns) ?: three_way(first->kind, second->kind);
}

static void put_kind(struct table *table, const struct activity_kind *kind)
{
    table_put_text(table, kind->provider);
    table_put_text(table, kind->name);
}

static struct table *add_table(struct answer *answer, const char *name)
{
    struct table *table = answer_add_table(answer, name);
    table_add_column(table, "provider", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "activity", COLUMN_TEXT, COLUMN_LABEL);
    return table;
}

static struct table *add_statistics(struct activity_times *times,
                                    const struct activity_pairing *pairing, struct answer *answer)
{
    static const char *const ranks[] = {"min_us", "p50_us", "p90_us", "p99_us", "max_us"};
    static const unsigned percents[] = {0, 50, 90, 99, 100};
    AUTO_VECTOR VECTOR(struct kind_total) totals = {0};
    vector_for_each (kind, &times->kinds) {
        struct kind_total total = {(uint32_t)(kind - times->kinds.items)};
        vector_for_each (duration_ns, &kind->durations_ns)
            total.total_ns += *duration_ns;
        if (kind->durations_ns.count || kind->unstarted || kind->unstopped)
            vector_push(&totals, total);
    }
    vector_sort(&totals, longest_total_first);

    struct table *table = add_table(answer, "activities");
    table->chart = (struct chart){"activity", {"total_ms"}};
    table_add_column(table, "count", COLUMN_COUNT, 0);
    table_add_column(table, "total_ms", COLUMN_REAL, 0);
    table_add_column(table, "mean_us", COLUMN_REAL, 0);
    for (size_t i = 0; i < ARRAY_COUNT(ranks); i++)
        table_add_column(table, ranks[i], COLUMN_REAL, 0);
    table_add_column(table, "unstopped", COLUMN_COUNT, COLUMN_HIDDEN);
    table_add_column(table, "unstarted", COLUMN_COUNT, COLUMN_HIDDEN);
    vector_for_each (total, &totals) {
        const struct kind_durations *kind = &times->kinds.items[total->kind];
        size_t count = kind->durations_ns.count;
        put_kind(table, &pairing->kinds.items[total->kind]);
        table_put_integer(table, count);
        table_put_real(table, milliseconds(total->total_ns));
        table_put_real_if(table, count,
                          microseconds((double)total->total_ns / (double)(count ?: 1)));
        uint64_t ns[ARRAY_COUNT(percents)];
        find_percentiles(kind->durations_ns.items, count, percents, ARRAY_COUNT(ns), ns);
        for (size_t i = 0; i < ARRAY_COUNT(ns); i++)
            table_put_real_if(table, count, microseconds((double)ns[i]));
        table_put_integer(table, kind->unstopped);
        table_put_integer(table, kind->unstarted);
    }
    return table;
}

static struct table *add_table_of_ends(struct answer *answer, const char *name, const char *time)
{
    struct table *table = add_table(answer, name);
    table_add_column(table, time, COLUMN_REAL, 0);
    table_add_column(table, "pid", COLUMN_ID, 0);
    table_add_column(table, "tid", COLUMN_ID, 0);
    table_add_column(table, "id", COLUMN_ID, 0);
    return table;
}

static void put_end(struct table *table, const struct activity_pairing *pairing,
                    const struct activity_end *end)
{
    put_kind(table, &pairing->kinds.items[end->kind]);
    table_put_real(table, milliseconds(end->time_ns));
    table_put_integer(table, end->pid);
    table_put_integer(table, end->tid);
    table_put_integer(table, end->id);
}

static void add_slowest(const struct activity_times *times, const struct activity_pairing *pairing,
                        struct answer *answer)
{
    struct table *table = add_table_of_ends(answer, "slowest", "start_ms");
    table->title = times->slowest.count ? "The slowest" : NULL;
    table_add_column(table, "duration_us", COLUMN_REAL, 0);
    vector_for_each (whole, &times->slowest) {
        put_end(table, pairing, &whole->start);
        table_put_real(table, microseconds((double)whole->duration_ns));
    }
}

static int earliest_first(const void *a, const void *b)
{
    const struct lone_end *first = a, *second = b;
    return three_way(first->end.time_ns, second->end.time_ns)
               ?: three_way(first->end.id, second->end.id);
}

static void add_unmatched(struct activity_times *times, const struct activity_pairing *pairing,
                          struct answer *answer)
{
    struct table *table = add_table_of_ends(answer, "unmatched", "time_ms");
    table_add_column(table, "missing", COLUMN_TEXT, 0);
    vector_sort(&times->unmatched, earliest_first);
    uint64_t stops = 0;
    vector_for_each (lone, &times->unmatched) {
        put_end(table, pairing, &lone->end);
        table_put_text(table, lone->is_stop ? "start" : "stop");
        stops += lone->is_stop;
    }
    if (!times->unmatched.count)
        return;
    table->title = "Unmatched";
    uint64_t starts = times->unmatched.count - stops;
    answer_warn(answer,
                "%s start%s had no stop and %s stop%s no start, so they have no durations; the "
                "other end was lost, fell outside the recording, or was never written",
                format_count(starts).text, plural(starts), format_count(stops).text, plural(stops));
}

void add_activity_tables(struct activity_times *times, const struct activity_pairing *pairing,
                         struct answer *answer)
{
    vector_for_each (open, &pairing->slots) {
        if (open->is_open && !open->start.is_left_out) {
            vector_slot(&times->kinds, open->start.kind)->unstopped++;
            vector_push(&times->unmatched, {open->start});
        }
    }
    struct table *statistics = add_statistics(times, pairing, answer);
    add_slowest(times, pairing, answer);
    add_unmatched(times, pairing, answer);
    answer->main_table = statistics;
}
