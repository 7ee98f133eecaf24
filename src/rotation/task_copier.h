// Copies processes and threads from one trace after another into a new one, with new ids.
#pragma once

#include "base/id_map.h"
#include "base/string_pool.h"
#include "trace_writer/writer.h"

// In these two structs, `copy` is the id in the new trace, or 0 until there is one.

struct source_process {
    struct trace_process row;
    uint32_t copy;
};

struct source_thread {
    struct trace_thread row;
    uint32_t copy;
};

// To initialise, zero the struct and set `writer`. The row vectors are indexed by id.
struct task_copier {
    struct trace_writer *writer;
    int64_t offset_ns; // Added to the source's times, which are clamped at 0.
    VECTOR(struct source_process) source_processes;
    VECTOR(struct source_thread) source_threads;
    VECTOR(struct trace_process) processes; // The copies, as last written.
    VECTOR(struct trace_thread) threads;
    struct id_vector unended; // The threads that `task_copier_follow` may continue.
    bool has_earlier_source;
    uint32_t undefined_thread;
    struct string_pool texts;
};

void task_copier_deinit(struct task_copier *tasks);

static inline uint64_t shift_time(uint64_t time_ns, int64_t offset_ns)
{
    return offset_ns < 0 && time_ns < -(uint64_t)offset_ns ? 0 : time_ns + (uint64_t)offset_ns;
}

// Forgets the source's rows, to take those of another.
void task_copier_close_source(struct task_copier *tasks);
// Add a row of the source, whose id must be plausible. If it replaces a row that has been copied,
// the copy is rewritten. If the recording has reused the id for another task, a new copy is made.
void task_copier_add_process(struct task_copier *tasks, struct trace_process row);
void task_copier_add_thread(struct task_copier *tasks, struct trace_thread row);
// Whether this process or thread row would replace one that has been copied.
bool task_copier_has_copy(const struct task_copier *tasks, uint32_t table,
                          const union trace_row *row);
// Returns the thread's id in the new trace, and defines it and its process if needed. 0 gives 0.
uint32_t task_copier_copy_thread(struct task_copier *tasks, uint64_t id);

enum task_succession {
    TASKS_FIRST,     // There was no earlier source.
    TASKS_SEAMLESS,  // The source begins where the last one ended.
    TASKS_AFTER_GAP, // Ids may have been reused, so names must agree too.
    TASKS_UNRELATED, // No thread is continued.
};

// Copies every thread of a source whose rows have all been added. A thread that was alive at the
// source's start continues its copy from the previous source. The previous source's other threads
// end at `last_end_ns`.
void task_copier_follow(struct task_copier *tasks, enum task_succession succession,
                        uint64_t last_end_ns);
