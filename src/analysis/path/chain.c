#include "analysis/path/chain.h"

#include "analysis/path/parts.h"

// A wait for a CPU has a link of its own if it is this fraction of the span, or more.
#define LEAST_READY_FRACTION 200

// A stretch, or a thread's running with the short waits for a CPU in between.
struct link {
    struct stretch stretch;
    uint64_t ready_ns;    // The total of those short waits.
    uint32_t ready_cause; // The cause of the last short wait.
};

struct chain {
    struct schedule *schedule;
    uint64_t least_ready_ns, limit, omitted;
    VECTOR(struct link) links;
    struct path_rows places;
};

static int compare_lengths(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return three_way(b->end_ns - b->start_ns, a->end_ns - a->start_ns)
               ?: three_way(a->start_ns, b->start_ns);
}

static int compare_starts(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return three_way(a->start_ns, b->start_ns);
}

static void keep_longest(struct chain *chain)
{
    if (!chain->limit || chain->links.count <= chain->limit)
        return;
    vector_sort(&chain->links, compare_lengths);
    chain->omitted += chain->links.count - chain->limit;
    chain->links.count = (size_t)chain->limit;
}

static void add_stretch(void *context, const struct stretch *stretch)
{
    struct chain *chain = context;
    const struct cause_key *key = &schedule_cause(chain->schedule, stretch->cause)->key;
    struct link link = {*stretch};
    if (key->activity == ACTIVITY_READY && !key->gap &&
        stretch->end_ns - stretch->start_ns < chain->least_ready_ns) {
        link.stretch.cause = schedule_gap(chain->schedule, key->thread, ACTIVITY_RUNNING, GAP_NONE);
        link.ready_ns = stretch->end_ns - stretch->start_ns;
        link.ready_cause = stretch->cause;
    }
    vector_reserve(&chain->links, 1);
    struct link *later = &chain->links.items[chain->links.count - (chain->links.count > 0)];
    if (chain->links.count && later->stretch.cause == link.stretch.cause &&
        later->stretch.lock == stretch->lock) {
        later->stretch.start_ns = stretch->start_ns;
        later->ready_ns += link.ready_ns;
        later->ready_cause = later->ready_cause ?: link.ready_cause;
        return;
    }
    if (chain->links.count / 2 > chain->limit)
        keep_longest(chain);
    vector_push(&chain->links, link);
}

// Returns the function with the most samples in the stretch, or NULL.
static const char *main_function(struct chain *chain, const struct stretch *stretch)
{
    struct schedule *schedule = chain->schedule;
    CLEANUP(path_tally_deinit) struct path_tally tally = {schedule};
    path_tally_add(&tally, stretch);
    CLEANUP(id_map_deinit) struct id_map counts = {0};
    const char *best = NULL;
    uint32_t most = 0;
    vector_for_each (sampled, &tally.stacks) {
        const char *function = path_rows_place(&chain->places, schedule, sampled->stack)->function;
        uint32_t count = *id_map_slot(&counts, 0, (uintptr_t)function) += (uint32_t)sampled->count;
        best = count > most ? function : best;
        most = maximum(most, count);
    }
    return best;
}

static void put_link(struct table *table, struct chain *chain, const struct link *link)
{
    const struct schedule *schedule = chain->schedule;
    const struct stretch *stretch = &link->stretch;
    uint64_t ns = stretch->end_ns - stretch->start_ns;
    struct path_row row = {.cause = 2 * link->ready_ns > ns ? link->ready_cause : stretch->cause};
    const struct cause *cause = schedule_cause(schedule, row.cause);
    row.thread = cause->key.thread;
    row.function = cause->place.function ?: main_function(chain, stretch);
    table_ms(table, "start_ms", COLUMN_FINE, stretch->start_ns);
    table_ms(table, "ms", COLUMN_FINE, ns);
    table_ms(table, "ready_ms", COLUMN_FINE | COLUMN_SPARSE,
             cause->key.activity == ACTIVITY_READY && !link->ready_ns ? ns : link->ready_ns);
    put_path_columns(table, schedule, &row);
    table_text_copy(table, "lock",
                    schedule->causes.contended_locks.count > 1 ? COLUMN_LABEL : COLUMN_HIDDEN,
                    lock_label(schedule, stretch->lock));
    table_end_row(table);
}

struct table *add_chain_table(struct schedule *schedule, const struct subject_span *span,
                              uint64_t limit, struct answer *answer)
{
    struct chain chain = {
        schedule, (span->range.last_ns - span->range.first_ns) / LEAST_READY_FRACTION, limit};
    walk_path(schedule, span->thread, span->range, 0, add_stretch, &chain);
    keep_longest(&chain);
    vector_sort(&chain.links, compare_starts);
    struct table *table = answer_add_table(answer, "chain");
    table->title = chain.omitted ? "The longest stretches, in order of time" : "In order of time";
    put_link(table_blank_row(table), &chain, &(struct link){0});
    vector_for_each (link, &chain.links)
        put_link(table, &chain, link);
    table->omitted_rows = chain.omitted;
    vector_deinit(&chain.links);
    path_rows_deinit(&chain.places);
    return table;
}
