#include <fcntl.h>
#include <stdio.h>

#include "counters/objects/tasks.h"
#include "os/file.h"

enum {
    SCHEDSTAT = 1 << 0,
    STATUS = 1 << 1
};
enum {
    RUN_NS,
    READY_NS,
    TIME_SLICES,
    SCHEDSTAT_COUNT
};

// Counters that are not named here are read from the fields that their source gives.
enum {
    PROCESSOR_TIME,
    USER_TIME,
    PRIVILEGED_TIME,
    READY_TIME,
    ID_THREAD,
    ID_PROCESS,
    ELAPSED_TIME,
    PRIORITY_BASE,
    PRIORITY_CURRENT,
    THREAD_STATE,
    LAST_PROCESSOR,
    PAGE_FAULTS,
};

// Thread states, as Windows numbers them.
enum {
    STATE_RUNNING = 2,
    STATE_WAITING = 5
};

#define TASK "/proc/PID/task/TID/"

static const struct counter_definition counters[] = {
    [PROCESSOR_TIME] = {"% Processor Time", TIMER, SCHEDSTAT, TASK "schedstat: run time",
                        "Time that it ran. 100 is one whole CPU."},
    [USER_TIME] = {"% User Time", TIMER, 0, TASK "stat: utime",
                   "Time in the program's own code, counted in steps of 10 ms."},
    [PRIVILEGED_TIME] = {"% Privileged Time", TIMER, 0, TASK "stat: stime",
                         "Time in the kernel, counted in steps of 10 ms."},
    [READY_TIME] =
        {"% Ready Time", TIMER, SCHEDSTAT, TASK "schedstat: wait time",
         "Time that it could have run, but waited for a CPU. A wait counts when it ends."},
    [ID_THREAD] = {"ID Thread", RAW_COUNT, 0, TASK "stat: pid", "Its thread id.", .is_label = true},
    [ID_PROCESS] = {"ID Process", RAW_COUNT, 0, "/proc/PID/stat: pid", "Its process's pid.",
                    .is_label = true},
    [ELAPSED_TIME] = {"Elapsed Time", ELAPSED, 0, TASK "stat: starttime",
                      "Seconds since it started."},
    [PRIORITY_BASE] = {"Priority Base", RAW_COUNT, 0, TASK "stat: nice",
                       "Its nice value, from -20 (the most favoured) to 19.", .is_label = true},
    [PRIORITY_CURRENT] = {"Priority Current", RAW_COUNT, 0, TASK "stat: priority",
                          "20 plus its nice value, or below 0 for real time. Lower runs first.",
                          .is_label = true},
    [THREAD_STATE] = {"Thread State", RAW_COUNT, 0, TASK "stat: state",
                      "2 if it runs or is ready to, and 5 if it waits.", .is_label = true},
    [LAST_PROCESSOR] = {"Last Processor", RAW_COUNT, 0, TASK "stat: processor",
                        "The CPU that it last ran on.", .is_label = true},
    [PAGE_FAULTS] = {"Page Faults/sec", COUNT_RATE, 0, TASK "stat: minflt + majflt",
                     "Page faults, minor and major."},
    {"Context Switches/sec", COUNT_RATE, STATUS,
     TASK "status: voluntary_ctxt_switches + nonvoluntary_ctxt_switches",
     "Times that it left a CPU."},
    {"Voluntary Switches/sec", COUNT_RATE, STATUS, TASK "status: voluntary_ctxt_switches",
     "Times that it left a CPU to wait for something."},
    {"Involuntary Switches/sec", COUNT_RATE, STATUS, TASK "status: nonvoluntary_ctxt_switches",
     "Times that it was preempted."},
};

static bool parse_schedstat(const char *text, uint64_t *ret)
{
    return text && scan_numbers(&text, ret, SCHEDSTAT_COUNT) == SCHEDSTAT_COUNT;
}

// A kernel that keeps no such statistics lacks the file, or shows zeros.
static bool has_schedstat(struct task_walk *walk)
{
    uint64_t own[SCHEDSTAT_COUNT];
    return parse_schedstat(kernel_file_at(walk->files, walk->proc_fd, "self/schedstat"), own) &&
           own[TIME_SLICES];
}

static void read_thread(struct task_walk *walk, const struct task *thread, bool with_schedstat,
                        struct counter_raw *raws)
{
    const uint64_t *stat = thread->stat;
    unsigned needs = counter_sink_instance_needs(walk->sink);
    uint64_t times[SCHEDSTAT_COUNT];
    if (!with_schedstat) {
        raws[PROCESSOR_TIME] = task_ticks(walk, stat[STAT_USER_TICKS] + stat[STAT_SYSTEM_TICKS]);
        raws[READY_TIME] = ABSENT;
    } else if ((needs & SCHEDSTAT) &&
               parse_schedstat(task_file(walk, thread, "schedstat"), times)) {
        raws[PROCESSOR_TIME] = counter_known(times[RUN_NS], 0);
        raws[READY_TIME] = counter_known(times[READY_NS], 0);
    }
    raws[USER_TIME] = task_ticks(walk, stat[STAT_USER_TICKS]);
    raws[PRIVILEGED_TIME] = task_ticks(walk, stat[STAT_SYSTEM_TICKS]);
    raws[ID_THREAD] = counter_known(thread->id, 0);
    raws[ELAPSED_TIME] = task_age(walk, thread);
    raws[PRIORITY_BASE] = counter_known(stat[STAT_NICE], 0);
    raws[PRIORITY_CURRENT] = counter_known(stat[STAT_PRIORITY], 0);
    raws[THREAD_STATE] = counter_known(thread->state == 'R' ? STATE_RUNNING : STATE_WAITING, 0);
    raws[LAST_PROCESSOR] = counter_known(stat[STAT_LAST_CPU], 0);
    raws[PAGE_FAULTS] = counter_known(stat[STAT_MINOR_FAULTS] + stat[STAT_MAJOR_FAULTS], 0);
    const char *status = needs & STATUS ? task_file(walk, thread, "status") : NULL;
    if (status)
        read_counters_of_file(&thread_object, STATUS, status, raws);
}

static void add_threads(struct task_walk *walk, const struct task *process, bool with_schedstat)
{
    char path[32];
    snprintf(path, sizeof(path), "%u/task", process->id);
    AUTO_CLOSE int fd = openat(walk->proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_VECTOR struct id_vector ids = {0};
    if (fd < 0 || kernel_directory_numbers(fd, &ids)) {
        task_warn_unreadable(walk, "task");
        return;
    }
    unsigned ordinal = 0;
    vector_for_each (id, &ids) {
        struct task thread;
        if (!task_read(walk, fd, *id, &thread) || thread.state == 'Z' || thread.state == 'X')
            continue;
        char number[16];
        snprintf(number, sizeof(number), "%u", ordinal++);
        struct counter_instance instance = task_as_instance(walk, &thread);
        instance.parent = process->name;
        instance.alias = number;
        instance.pid = process->id;
        struct counter_raw *raws = counter_sink_add(walk->sink, &instance);
        if (!raws)
            continue;
        read_thread(walk, &thread, with_schedstat, raws);
        raws[ID_PROCESS] = counter_known(process->id, 0);
    }
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    CLEANUP(task_walk_deinit) struct task_walk walk;
    TRY(task_walk_init(&walk, sink));
    bool with_schedstat = (counter_sink_needs(sink) & SCHEDSTAT) && has_schedstat(&walk);
    for (struct task process; task_walk_next(&walk, &process);)
        if (counter_sink_wants_parent(sink, process.name))
            add_threads(&walk, &process, with_schedstat);
    return NULL;
}

const struct counter_object thread_object = {
    .name = "Thread",
    .description = "Each thread, as process/thread, where thread is a name or an index from 0.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
