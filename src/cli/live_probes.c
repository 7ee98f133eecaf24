#include "cli/live_probes.h"

#include "base/text.h"
#include "capture/probes/tally.h"
#include "os/clock.h"
#include "system/published/module_probes.h"
#include "system/published/program_probes.h"
#include "trace/probe_rows.h"

struct snapshot {
    VECTOR(struct trace_probe) rows;
    struct buffer storage;
    struct answer answer;
};

static void snapshot_deinit(struct snapshot *snapshot)
{
    vector_deinit(&snapshot->rows);
    vector_deinit(&snapshot->storage);
    answer_deinit(&snapshot->answer);
}

static void keep_reading(void *context, const struct probe_reading *reading)
{
    struct snapshot *snapshot = context;
    struct trace_probe row = probe_reading_row(reading, reading->baseline, &snapshot->storage);
    vector_push(&snapshot->rows, probe_row_copy(&row, &snapshot->answer.arena));
}

static void close_memories(struct program_memories *memories)
{
    vector_for_each (memory, memories)
        program_memory_deinit(memory);
    vector_deinit(memories);
}

static struct error *open_process(pid_t pid, struct program_memories *memories)
{
    size_t before = memories->count;
    enum search_result result = program_memory_search(pid, NULL, NULL, memories);
    if (result != SEARCH_DONE)
        return search_result_error(result, pid);
    for (size_t i = before; i < memories->count; i++)
        if (memories->items[i].header->claimed_numbers[KT_ENTRY_PROBE])
            return NULL;
    return error_failure("process %d has no probes; add PERF_ENTRY and PERF_EXIT from "
                         "<kerntide/probe.h>, and build it without -DPERFORMANCE=0; or time one of "
                         "its functions with --function NAME",
                         pid);
}

// Returns whether any of them is still running.
static bool read_programs(const struct program_memories *memories, struct snapshot *snapshot)
{
    bool running = false;
    vector_for_each (memory, memories) {
        running |= program_memory_is_in_use(memory);
        if (program_probes_visit(memory, keep_reading, snapshot))
            answer_headline(&snapshot->answer, "%s (pid %d), since %s",
                            vector_last(&snapshot->rows)->owner, memory->pid,
                            memory->header->probe_resets ? "the last reset" : "it started");
        if (program_probes_caveat(memory))
            answer_warn(&snapshot->answer, "process %d %s", memory->pid,
                        program_probes_caveat(memory));
    }
    return running;
}

// Returns whether the module is still loaded.
static bool read_module(struct module_probes *module, struct snapshot *snapshot)
{
    if (!module_probes_refresh(module) || !module_probes_visit(module, keep_reading, snapshot))
        return false;
    answer_headline(&snapshot->answer, "module %s, since %s", module->name,
                    module->index.resets ? "the last reset" : "it was loaded");
    if (module->index.unsettled_passes)
        answer_warn(&snapshot->answer, "module %s " MODULE_UNSETTLED_CAVEAT, module->name);
    return true;
}

static void wait_until(uint64_t monotonic_ns)
{
    struct timespec time = timespec_from_ns(monotonic_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL))
        continue;
}

struct error *show_probe_snapshot(const struct live_probes_request *request,
                                  const struct probe_query *query, struct answer *answer,
                                  const struct output *output)
{
    TRY(add_probe_tables(query, request->histogram, answer));
    if (request->watch && output->format == FORMAT_TEXT && output_is_terminal(output))
        fputs("\033[H\033[2J", stdout);
    table_truncate(answer->main_table, output_row_limit(output, 0));
    return output_answer(output, answer);
}

struct error *show_live_probes(const struct live_probes_request *request, struct probe_query query,
                               const struct output *output)
{
    CLEANUP(module_probes_destroyp) struct module_probes *module = NULL;
    if (request->module)
        TRY(module_probes_open(request->module, &module));
    if (module && !module->probes.count)
        return error_failure("module %s has kerntide_probes_linux.c, but no probes; add PERF_ENTRY "
                             "and PERF_EXIT from <kerntide/probe.h>",
                             module->name);
    CLEANUP(close_memories) struct program_memories memories = {0};
    vector_for_each (pid, &request->pids)
        TRY(open_process((pid_t)*pid, &memories));
    query.rate = measure_tick_rate();
    uint64_t start_ns = clock_read_ns(CLOCK_MONOTONIC);
    for (uint64_t shown = 1;; shown++) {
        CLEANUP(snapshot_deinit) struct snapshot snapshot = {0};
        bool running =
            module ? read_module(module, &snapshot) : read_programs(&memories, &snapshot);
        if (module && !running)
            return error_failure("module %s has been unloaded; its last table is in the kernel's "
                                 "log: dmesg",
                                 module->name);
        query.rows = snapshot.rows.items;
        query.row_count = snapshot.rows.count;
        // A misspelt name must not cost the counts.
        TRY(probe_query_check_names(&query));
        if (request->reset && module)
            TRY(module_probes_reset(module));
        if (request->reset)
            vector_for_each (memory, &memories)
                program_probes_reset(memory);
        TRY(show_probe_snapshot(request, &query, &snapshot.answer, output));
        if (!request->watch || !running || shown == request->count)
            return NULL;
        wait_until(start_ns + shown * request->interval_ns);
    }
}
