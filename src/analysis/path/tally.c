#include "analysis/path/tally.h"

#include "base/memory.h"
#include "base/numbers.h"

const char *const activity_names[ACTIVITY_COUNT] = {"running", "ready", "blocked"};

void path_tally_deinit(struct path_tally *tally)
{
    vector_deinit(&tally->times);
    vector_deinit(&tally->stacks);
    vector_deinit(&tally->recent);
    id_map_deinit(&tally->time_numbers);
    id_map_deinit(&tally->stack_numbers);
}

static uint32_t sampled_thread_of(const struct schedule *schedule, uint32_t cause)
{
    const struct cause_key *key = &schedule_cause(schedule, cause)->key;
    bool is_running = key->activity == ACTIVITY_RUNNING && !key->gap;
    return is_running && schedule->threads.items[key->thread].samples.count ? key->thread : 0;
}

static uint32_t find_time(struct path_tally *tally, const struct stretch *stretch)
{
    unsigned *recent = vector_slot(&tally->recent, stretch->cause);
    if (*recent && tally->times.items[*recent - 1].lock == stretch->lock)
        return *recent - 1;
    *recent = id_map_number(&tally->time_numbers, stretch->cause, stretch->lock);
    if (*recent > tally->times.count)
        vector_push(&tally->times,
                    {stretch->cause, stretch->lock,
                     .sampled_thread = sampled_thread_of(tally->schedule, stretch->cause)});
    return *recent - 1;
}

void path_tally_add(void *context, const struct stretch *stretch)
{
    struct path_tally *tally = context;
    uint32_t index = find_time(tally, stretch);
    struct cause_time *time = &tally->times.items[index];
    uint64_t ns = (stretch->end_ns - stretch->start_ns) * stretch->weight;
    time->ns += ns;
    tally->total_ns += ns;
    if (!time->sampled_thread)
        return;
    struct moments *samples = &tally->schedule->threads.items[time->sampled_thread].samples;
    for (size_t i = moments_before(samples, stretch->end_ns);
         i-- > 0 && samples->items[i].time_ns >= stretch->start_ns;) {
        uint32_t stack = samples->items[i].what;
        uint32_t number = id_map_number(&tally->stack_numbers, index, stack);
        if (number > tally->stacks.count)
            vector_push(&tally->stacks, {index, stack});
        tally->stacks.items[number - 1].count += stretch->weight;
        time->samples += stretch->weight;
    }
}

void path_rows_deinit(struct path_rows *rows)
{
    vector_deinit(&rows->all);
    vector_deinit(&rows->places);
    id_map_deinit(&rows->numbers);
    id_map_deinit(&rows->parts);
    id_map_deinit(&rows->place_numbers);
}

const struct wait_place *path_rows_place(struct path_rows *rows, struct schedule *schedule,
                                         uint32_t stack)
{
    uint32_t number = id_map_number(&rows->place_numbers, 0, stack);
    if (number > rows->places.count)
        vector_push(&rows->places, wait_place_of(schedule->model, &(struct span){.stack = stack},
                                                 &schedule->causes.places.texts));
    return &rows->places.items[number - 1];
}

// Extends a key by one more part.
static uint32_t extend(struct path_rows *rows, uint32_t key, const void *part)
{
    return id_map_number(&rows->parts, key, (uintptr_t)part);
}

static void add_row(struct path_rows *rows, const struct schedule *schedule, struct path_row row,
                    uint32_t stack, enum path_side side, uint64_t ns)
{
    const struct cause *cause = schedule_cause(schedule, row.cause);
    row.thread = cause->key.thread;
    if (schedule->causes.contended_locks.items[row.lock].is_kernels)
        row.function = kernel_function_of(schedule->model, stack) ?: row.function;
    struct thread_names names = model_thread_names(schedule->model, row.thread);
    uint32_t key = extend(rows, 0, activity_names[cause->key.activity]);
    key = extend(rows, extend(rows, key, row.function), cause->reason);
    key = extend(rows, extend(rows, key, names.thread), names.process);
    uint32_t number = id_map_number(
        &rows->numbers, key, (uint64_t)row.lock << 32 | (rows->joins_threads ? 0 : row.thread));
    if (number > rows->all.count)
        vector_push(&rows->all, row);
    struct path_row *sum = &rows->all.items[number - 1];
    sum->has_several_threads |= sum->thread != row.thread;
    sum->callers = sum->callers == row.callers ? row.callers : NULL;
    sum->ns[side] += ns;
}

void path_rows_add(struct path_rows *rows, const struct path_tally *tally, enum path_side side)
{
    struct schedule *schedule = tally->schedule;
    AUTO_FREE struct cause_time *left = allocate(tally->times.count, sizeof(*left));
    for (size_t i = 0; i < tally->times.count; i++) {
        const struct cause_time *time = &tally->times.items[i];
        const struct cause *cause = schedule_cause(schedule, time->cause);
        left[i] = *time;
        if (!time->samples)
            add_row(
                rows, schedule,
                (struct path_row){
                    .cause = time->cause, time->lock, cause->place.function, cause->place.callers},
                cause->key.stack, side, time->ns);
    }
    vector_for_each (sampled, &tally->stacks) {
        struct cause_time *time = &left[sampled->time];
        uint64_t ns =
            sampled->count == time->samples ? time->ns : time->ns / time->samples * sampled->count;
        time->ns -= ns;
        time->samples -= sampled->count;
        const struct wait_place *place = path_rows_place(rows, schedule, sampled->stack);
        add_row(
            rows, schedule,
            (struct path_row){.cause = time->cause, time->lock, place->function, place->callers},
            sampled->stack, side, ns);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct path_row *a = left, *b = right;
    return three_way(b->ns[SIDE_CHOSEN], a->ns[SIDE_CHOSEN])
               ?: three_way(b->ns[SIDE_USUAL], a->ns[SIDE_USUAL])
               ?: three_way(a->cause, b->cause)
               ?: three_way(a->lock, b->lock) ?: strcmp(a->function ?: "", b->function ?: "");
}

void path_rows_sort(struct path_rows *rows)
{
    vector_sort(&rows->all, compare_rows);
}
