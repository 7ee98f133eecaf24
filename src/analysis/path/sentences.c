#include "analysis/path/sentences.h"

#include "base/numbers.h"

#define MAX_SENTENCES 3
#define LEAST_PERCENT 10 // The least share for any part but the largest.

// What one sentence covers: the wait for one lock, all other waits for a CPU, or one reason of the
// threads of one name.
struct part {
    uint64_t ns;
    const struct path_row *largest;
    uint64_t largest_ns; // Summed over rows that differ only in their thread.
    uint32_t thread_count;
    uint32_t busiest; // The thread that has most of it.
    uint64_t busiest_ns;
};

struct short_text format_span(uint64_t ns)
{
    return ns < NS_PER_MS ? format_nanoseconds((double)ns) : format_duration(ns);
}

static const char *name_of(const struct schedule *schedule, const struct path_row *row)
{
    return schedule->model->threads.items[row->thread].name;
}

const char *describe_path_row(const struct schedule *schedule, const struct path_row *row,
                              struct arena *arena)
{
    const char *phrase = schedule_cause(schedule, row->cause)->phrase, *function = row->function;
    const char *before = !function ? "" : phrase ? " in " : " ";
    return arena_format(arena, "%s %s%s%s", name_of(schedule, row), phrase ?: "ran", before,
                        function ?: "");
}

// Such as "78.0 of 80.0 ms".
static const char *describe_share(uint64_t ns, uint64_t total_ns, struct arena *arena)
{
    struct short_text part = format_span(ns), total = format_span(total_ns);
    char *unit = strchr(part.text, ' ');
    if (text_ends_with(total.text, unit))
        *unit = '\0';
    return arena_format(arena, "%s of %s", part.text, total.text);
}

static bool waits_for_cpu(const struct cause *cause)
{
    return cause->key.activity == ACTIVITY_READY && !cause->key.gap &&
           !wait_object_is(cause->key.object, OBJECT_CGROUP);
}

static const char *describe_part(const struct schedule *schedule, const struct part *part,
                                 uint64_t total_ns, struct arena *arena)
{
    struct path_row row = *part->largest;
    const struct cause *cause = schedule_cause(schedule, row.cause);
    const char *share = describe_share(part->ns, total_ns, arena);
    bool is_most = 2 * part->largest_ns > part->ns;
    if (row.lock) {
        const char *lock = schedule->causes.contended_locks.items[row.lock].label;
        if (cause->contended == row.lock)
            return arena_format(arena, "%s were spent waiting for %s, whose holder is not known.",
                                share, lock);
        const char *doing = describe_path_row(schedule, &row, arena);
        return 10 * part->largest_ns >= 9 * part->ns
                   ? arena_format(arena, "%s were spent waiting for %s, while %s.", share, lock,
                                  doing)
                   : arena_format(arena, "%s were spent waiting for %s; for %s of them, %s.", share,
                                  lock, format_span(part->largest_ns).text, doing);
    }
    const char *function = row.function;
    bool is_all = 10 * part->largest_ns >= 9 * part->ns;
    if (waits_for_cpu(cause) && !is_all)
        return arena_format(arena, "%s were spent waiting for a CPU; for %s of them, %s.", share,
                            format_span(part->largest_ns).text,
                            describe_path_row(schedule, &row, arena));
    row.function = is_all ? function : NULL;
    AUTO_VECTOR struct buffer text = {0};
    buffer_printf(&text, "%s were spent while %s", share, describe_path_row(schedule, &row, arena));
    if (function && !is_all && is_most)
        buffer_printf(&text, ", %s of them in %s", format_span(part->largest_ns).text, function);
    if (10 * part->busiest_ns < 9 * part->ns)
        buffer_printf(&text, " (%s threads of that name; tid %u had %s)",
                      format_count(part->thread_count).text,
                      schedule->model->threads.items[part->busiest].tid,
                      format_span(part->busiest_ns).text);
    return arena_format(arena, "%s.", buffer_text(&text));
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return three_way(b->ns, a->ns) ?: three_way(a->largest, b->largest);
}

void describe_path(const struct schedule *schedule, const struct path_rows *rows, uint64_t total_ns,
                   struct arena *arena, struct text_vector *ret)
{
    CLEANUP(id_map_deinit) struct id_map keys = {0}, part_numbers = {0}, sums = {0}, threads = {0};
    AUTO_VECTOR VECTOR(struct part) parts = {0};
    AUTO_VECTOR VECTOR(uint64_t) sum_ns = {0}, thread_ns = {0};
    vector_for_each (row, &rows->all) {
        if (!row->ns[SIDE_CHOSEN])
            break;
        uint32_t key = id_map_number(&keys, 0, (uintptr_t)name_of(schedule, row));
        key = id_map_number(&keys, key, (uintptr_t)schedule_cause(schedule, row->cause)->phrase);
        bool is_shared = row->lock || waits_for_cpu(schedule_cause(schedule, row->cause));
        uint32_t number = id_map_number(&part_numbers, row->lock, is_shared ? 0 : key);
        struct part *part = vector_slot(&parts, number - 1);
        key = id_map_number(&keys, key, (uintptr_t)row->function);
        uint64_t *ns = vector_slot(&sum_ns, id_map_number(&sums, number, key));
        *ns += row->ns[SIDE_CHOSEN];
        part->ns += row->ns[SIDE_CHOSEN];
        if (*ns > part->largest_ns) {
            part->largest = row;
            part->largest_ns = *ns;
        }
        ns = vector_slot(&thread_ns,
                         id_map_number(&threads, number, rows->joins_threads ? 0 : row->thread));
        part->thread_count += !*ns;
        *ns += row->ns[SIDE_CHOSEN];
        part->busiest = *ns > part->busiest_ns ? row->thread : part->busiest;
        part->busiest_ns = maximum(part->busiest_ns, *ns);
    }
    vector_sort(&parts, compare_parts);
    for (size_t i = 0; i < minimum(parts.count, (size_t)MAX_SENTENCES); i++)
        if (!i || percent_of(parts.items[i].ns, total_ns) >= LEAST_PERCENT)
            vector_push(ret, describe_part(schedule, &parts.items[i], total_ns, arena));
}
