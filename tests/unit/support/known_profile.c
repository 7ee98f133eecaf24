#include "support/known_profile.h"

#include "support/harness.h"
#include "support/memory_trace.h"

enum {
    MAIN = 1,
    PARSE,
    WALK,
    COPY
};

static void write_definitions(struct memory_trace *trace)
{
    static const char *const names[] = {NULL, "main", "parse", "walk", "copy"};
    static const struct trace_stack stacks[] = {{1, 0, MAIN}, {2, 1, PARSE}, {3, 2, COPY},
                                                {4, 1, WALK}, {5, 4, WALK},  {6, 5, WALK},
                                                {7, 4, COPY}, {8, 0, PARSE}};
    WRITE_ROW(trace, TRACE_SOURCES, source, 1, "timer", "ns", NS_PER_MS);
    WRITE_ROW(trace, TRACE_PROCESSES, process, .id = 1, .pid = 10, .name = "app");
    WRITE_ROW(trace, TRACE_THREADS, thread, .id = 1, .process = 1, .tid = 10, .name = "app");
    WRITE_ROW(trace, TRACE_THREADS, thread, .id = 2, .process = 1, .tid = 11, .name = "worker");
    WRITE_ROW(trace, TRACE_MODULES, module, .id = 1, .path = "/bin/app");
    WRITE_ROW(trace, TRACE_MODULES, module, .id = 2, .path = "/lib/libc.so.6");
    for (uint64_t id = MAIN; id <= COPY; id++) {
        uint64_t module = id == COPY ? 2 : 1;
        WRITE_ROW(trace, TRACE_FUNCTIONS, function, id, module, id * 0x1000, 0x100, names[id]);
        WRITE_ROW(trace, TRACE_FRAMES, frame, id, module, id * 0x1000 + 0x14, id);
    }
    for (size_t i = 0; i < ARRAY_COUNT(stacks); i++)
        trace_write(trace->writer, TRACE_STACKS, &stacks[i]);
}

struct known_profile known_profile_select(struct filter filter)
{
    static const struct {
        uint64_t count, thread, cpu, stack, ending;
    } runs[] = {{40, 1, 0, 2},
                {25, 1, 1, 3},
                {20, 2, 0, 6},
                {10, 2, 1, 7},
                {5, 2, 1, 8, STACK_BEYOND_COPY}};
    struct memory_trace trace = memory_trace_start(0);
    write_definitions(&trace);
    uint64_t time_ns = 0;
    for (size_t run = 0; run < ARRAY_COUNT(runs); run++)
        for (size_t i = 0; i < runs[run].count; i++, time_ns += NS_PER_MS)
            WRITE_ROW(&trace, TRACE_SAMPLES, sample, time_ns, 1, NS_PER_MS, runs[run].thread,
                      runs[run].cpu, MODE_USER, runs[run].stack, runs[run].ending);

    struct known_profile profile = {memory_trace_load(&trace)};
    const struct filter *kept = arena_copy(&profile.model->arena, &filter, sizeof(filter));
    assert_succeeds(selection_init(&profile.selection, profile.model, kept));
    return profile;
}

void known_profile_deinit(struct known_profile *profile)
{
    selection_deinit(&profile->selection);
    model_destroy(profile->model);
}
