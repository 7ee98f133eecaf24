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
    table_text(table, "provider", COLUMN_LABEL, kind->provider);
    table_text(table, "activity", COLUMN_LABEL, kind->name);
}

static void put_statistics(struct table *table, const struct activity_kind *kind,
                           const struct kind_durations *durations, uint64_t total_ns)
{
    static const char *const ranks[] = {"min_us", "p50_us", "p90_us", "p99_us", "max_us"};
    static const unsigned percents[] = {0, 50, 90, 99, 100};
    size_t count = durations->durations_ns.count;
    uint64_t ns[ARRAY_COUNT(percents)];
    find_percentiles(durations->durations_ns.items, count, percents, ARRAY_COUNT(ns), ns);
    put_kind(table, kind);
    table_count(table, "count", 0, count);
    table_ms(table, "total_ms", 0, total_ns);
    table_real_if(table, "mean_us", 0, count,
                  microseconds((double)total_ns / (double)(count ?: 1)));
    for (size_t i = 0; i < ARRAY_COUNT(ns); i++)
        table_real_if(table, ranks[i], 0, count, microseconds((double)ns[i]));
    table_count(table, "unstopped", COLUMN_HIDDEN, durations->unstopped);
    table_count(table, "unstarted", COLUMN_HIDDEN, durations->unstarted);
    table_end_row(table);
}

static struct table *add_statistics(struct activity_times *times,
                                    const struct activity_pairing *pairing, struct answer *answer)
{
    AUTO_VECTOR VECTOR(struct kind_total) totals = {0};
    vector_for_each (kind, &times->kinds) {
        struct kind_total total = {(uint32_t)(kind - times->kinds.items)};
        vector_for_each (duration_ns, &kind->durations_ns)
            total.total_ns += *duration_ns;
        if (kind->durations_ns.count || kind->unstarted || kind->unstopped)
            vector_push(&totals, total);
    }
    vector_sort(&totals, longest_total_first);

    struct table *table = answer_add_table(answer, "activities");
    table->chart = (struct chart){"activity", {"total_ms"}};
    put_statistics(table_blank_row(table), &(struct activity_kind){0}, &(struct kind_durations){0},
                   0);
    vector_for_each (total, &totals)
        put_statistics(table, &pairing->kinds.items[total->kind], &times->kinds.items[total->kind],
                       total->total_ns);
    return table;
}

static void put_end(struct table *table, const struct activity_kind *kind, const char *time_name,
                    const struct activity_end *end)
{
    put_kind(table, kind);
    table_ms(table, time_name, 0, end->time_ns);
    table_id(table, "pid", 0, end->pid);
    table_id(table, "tid", 0, end->tid);
    table_id(table, "id", 0, end->id);
}

static void put_whole(struct table *table, const struct activity_kind *kind,
                      const struct whole_activity *whole)
{
    put_end(table, kind, "start_ms", &whole->start);
    table_real(table, "duration_us", 0, microseconds((double)whole->duration_ns));
    table_end_row(table);
}

static void put_lone(struct table *table, const struct activity_kind *kind,
                     const struct lone_end *lone)
{
    put_end(table, kind, "time_ms", &lone->end);
    table_text(table, "missing", 0, lone->is_stop ? "start" : "stop");
    table_end_row(table);
}

static void add_slowest(const struct activity_times *times, const struct activity_pairing *pairing,
                        struct answer *answer)
{
    struct table *table = answer_add_table(answer, "slowest");
    table->title = times->slowest.count ? "The slowest" : NULL;
    put_whole(table_blank_row(table), &(struct activity_kind){0}, &(struct whole_activity){0});
    vector_for_each (whole, &times->slowest)
        put_whole(table, &pairing->kinds.items[whole->start.kind], whole);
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
    struct table *table = answer_add_table(answer, "unmatched");
    put_lone(table_blank_row(table), &(struct activity_kind){0}, &(struct lone_end){0});
    vector_sort(&times->unmatched, earliest_first);
    uint64_t stops = 0;
    vector_for_each (lone, &times->unmatched) {
        put_lone(table, &pairing->kinds.items[lone->end.kind], lone);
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
