#include "capture/functions/statistics.h"

#include <signal.h>

#include "base/text.h"
#include "system/bpf/bpf.h"
#include "trace/probe_rows.h"

void call_statistics_deinit(struct call_statistics *statistics)
{
    vector_deinit(&statistics->last);
    id_map_deinit(&statistics->called);
}

static int compare_rows(const struct cell_key *first, const struct cell_key *second)
{
    return three_way(first->pid, second->pid)
               ?: three_way(first->tid, second->tid)
                      ?: three_way(first->function, second->function);
}

static int by_key(const void *a, const void *b)
{
    const struct cell_key *first = a, *second = b;
    return compare_rows(first, second) ?: three_way(first->bucket, second->bucket);
}

static void take_cell(void *cells, const void *key, const void *value)
{
    struct read_cell read = {*(const struct cell_key *)key, *(const struct bucket_cell *)value};
    if (read.key.function >= TRIAL_COUNT && read.cell.count)
        vector_push((struct read_cells *)cells, read);
}

// A task that the task table does not know yet counts as ended only if it is gone.
static bool has_ended(const struct task_table *tasks, uint32_t id, bool is_process)
{
    const struct known_thread *thread = task_table_recall(tasks, id);
    if (id == PID_OF_NO_THREAD)
        return false;
    if (thread)
        return is_process ? !thread->live_threads : !thread->alive;
    return id && kill((pid_t)id, 0) < 0;
}

// A kernel function's probes fire for every thread of the machine.
static bool is_of_target(const struct call_statistics *statistics, struct cell_key key)
{
    return key.pid == PID_OF_NO_THREAD || statistics->of_whole_system ||
           *statistics->functions->list.items[key.function - TRIAL_COUNT].module != '[' ||
           task_table_recall(statistics->tasks, key.pid);
}

struct sweep {
    struct call_statistics *statistics;
    bool is_last;
    struct read_cells *gains;
};

static void sweep_slot(void *context, const void *key, const void *value)
{
    const struct sweep *sweep = context;
    const struct call_statistics *statistics = sweep->statistics;
    const struct call_slot *slot = value;
    if (!sweep->is_last) {
        if (!has_ended(statistics->tasks, slot->pid, true) ||
            bpf_map_remove(timing_map(statistics->programs, "slots"), key) < 0)
            return;
        __atomic_fetch_sub(&statistics->programs->state->slot_count, 1, __ATOMIC_RELAXED);
    }
    struct slot_key of_record = *(const struct slot_key *)key;
    for (uint32_t i = 0; i < minimum(slot->count, (uint32_t)MAX_TAIL_CALLS); i++) {
        struct cell_key cell = {slot->pid, slot->tid, slot->calls[i].function,
                                BUCKET_OF_UNFINISHED};
        if (cell.function >= TRIAL_COUNT && is_of_target(statistics, cell))
            vector_push(sweep->gains, {cell, {.count = 1}});
        if (slot->calls[i].has_record)
            bpf_map_remove(timing_map(statistics->programs, "records"), &of_record);
        of_record.place++;
    }
}

// Appends what each of `now` has gained over `last`. Both are in order. A cell can be read in the
// middle of a call, so a cell whose count has not changed is reset to its old value. So is a cell
// of a process that is not known to be the target's, as it may yet turn out to be.
static void subtract(const struct call_statistics *statistics, struct read_cells *now,
                     struct read_cells *gains)
{
    const struct read_cells *last = &statistics->last;
    size_t next = 0;
    vector_for_each (read, now) {
        while (next < last->count && by_key(&last->items[next], read) < 0)
            next++;
        struct bucket_cell before = {0}, cell = read->cell;
        read->is_new = next == last->count || by_key(&last->items[next], read);
        if (!read->is_new)
            before = last->items[next].cell;
        if (cell.count == before.count || !is_of_target(statistics, read->key))
            read->cell = before;
        else
            vector_push(gains, {read->key,
                                {cell.count - before.count, cell.total - before.total, cell.minimum,
                                 cell.maximum, cell.own_cost - before.own_cost,
                                 cell.nested_cost - before.nested_cost}});
    }
}

static uint64_t in_ticks(const struct call_statistics *statistics, uint64_t value)
{
    return (uint64_t)((unsigned __int128)value * statistics->programs->state->ticks_per_ns >> 32);
}

static struct trace_probe start_row(const struct call_statistics *statistics, struct cell_key key)
{
    const struct timed_function *function =
        &statistics->functions->list.items[key.function - TRIAL_COUNT];
    struct trace_probe row = {
        sender_now_ns(statistics->sender), .cpu = UINT32_MAX, "", "", function->name, "",
        .binary = function->module};
    if (key.pid == PID_OF_NO_THREAD) {
        row.cpu = key.tid;
        row.owner = function->module;
    } else if (key.pid) {
        const struct known_thread *process = task_table_recall(statistics->tasks, key.pid),
                                  *thread = task_table_recall(statistics->tasks, key.tid);
        row.pid = key.pid;
        row.tid = key.tid;
        row.owner = process ? process->name : "";
        row.thread = thread ? thread->name : "";
    }
    return row;
}

static void send_probe_row(const struct call_statistics *statistics, const struct trace_probe *row)
{
    struct sender *sender = statistics->sender;
    send_row(sender, TRACE_PROBES, (union trace_row){.probe = *row});
    if (sender->probe_watch)
        sender->probe_watch->take(sender->probe_watch, row);
}

// The cells in [first, end) belong to one function on one thread.
static void send_gains(const struct call_statistics *statistics, const struct read_cell *first,
                       const struct read_cell *end, struct buffer *storage)
{
    struct trace_probe row = start_row(statistics, first->key);
    struct kt_probe_record record = {0};
    struct bucket_cell sum = {0};
    for (const struct read_cell *gain = first; gain < end; gain++) {
        if (gain->key.bucket >= KT_PROBE_BUCKETS) {
            row.unfinished += gain->cell.count;
            continue;
        }
        record.buckets[gain->key.bucket] = gain->cell.count;
        record.total += gain->cell.total;
        record.inverted_minimum = maximum(record.inverted_minimum, ~gain->cell.minimum);
        record.maximum = maximum(record.maximum, gain->cell.maximum);
        sum.count += gain->cell.count;
        sum.own_cost += gain->cell.own_cost;
        sum.nested_cost += gain->cell.nested_cost;
    }
    _Static_assert(COST_UNIT == KT_COST_UNIT, "only the time's unit differs");
    row.own_cost = in_ticks(statistics, sum.own_cost) / (sum.count ?: 1);
    row.pair_cost = row.own_cost;
    row.nested = in_ticks(statistics, sum.nested_cost) / COST_UNIT;
    probe_row_set_record(&row, &record, storage);
    send_probe_row(statistics, &row);
}

// Sends an empty row for each new function, so that one which is never called has a row too.
static void name_new_functions(struct call_statistics *statistics)
{
    while (statistics->named_count < statistics->functions->list.count) {
        struct cell_key key = {.function = TRIAL_COUNT + (uint32_t)statistics->named_count++};
        struct trace_probe row = start_row(statistics, key);
        send_probe_row(statistics, &row);
    }
}

static bool is_final(const struct call_statistics *statistics, const struct read_cell *read)
{
    // Another thread may yet find that an ended thread's call is unfinished.
    bool is_of_process = read->key.bucket == BUCKET_OF_UNFINISHED;
    return !read->is_new && read->key.pid != PID_OF_NO_THREAD &&
           has_ended(statistics->tasks, is_of_process ? read->key.pid : read->key.tid,
                     is_of_process);
}

bool call_statistics_send(struct call_statistics *statistics, bool is_last)
{
    name_new_functions(statistics);
    int cells_fd = timing_map(statistics->programs, "cells");
    AUTO_VECTOR struct read_cells now = {0}, gains = {0};
    bpf_map_visit(cells_fd, sizeof(struct cell_key), sizeof(struct bucket_cell), take_cell, &now);
    vector_sort(&now, by_key);
    subtract(statistics, &now, &gains);
    bool has_calls = gains.count;
    bpf_map_visit(timing_map(statistics->programs, "slots"), sizeof(struct slot_key),
                  sizeof(struct call_slot), sweep_slot,
                  &(struct sweep){statistics, is_last, &gains});
    vector_sort(&gains, by_key);

    AUTO_VECTOR struct buffer storage = {0};
    for (size_t first = 0, end = 0; first < gains.count; first = end) {
        while (end < gains.count && !compare_rows(&gains.items[first].key, &gains.items[end].key))
            end++;
        send_gains(statistics, gains.items + first, gains.items + end, &storage);
        id_map_number(&statistics->called, 0, gains.items[first].key.function);
    }
    vector_retain(read, &now,
                  is_last || !is_final(statistics, read) ||
                      bpf_map_remove(cells_fd, &read->key) < 0);
    struct read_cells before = statistics->last;
    statistics->last = now;
    now = before;
    return has_calls;
}

bool call_statistics_has_calls_of(const struct call_statistics *statistics, const char *name)
{
    for (size_t i = 0; i < statistics->functions->list.count; i++)
        if (text_equal(statistics->functions->list.items[i].name, name) &&
            id_map_get(&statistics->called, 0, TRIAL_COUNT + i))
            return true;
    return false;
}
