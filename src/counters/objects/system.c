
#include "counters/objects/tasks.h"

enum {
    STAT = 1 << 0,
    LOAD = 1 << 1,
    QUEUE = 1 << 2,
    PIDS = 1 << 3,
    FILES = 1 << 4
};

// Counters that are not named here are read from the fields that their source gives.
enum {
    PROCESSES,
    THREADS,
    QUEUE_LENGTH,
    UP_TIME,
    LOAD_1,
    LOAD_5,
    LOAD_15,
    OPEN_FILES
};

static const struct counter_definition counters[] = {
    [PROCESSES] = {"Processes", RAW_COUNT, PIDS, "/proc/PID",
                   "Processes, with kernel threads and zombies."},
    [THREADS] = {"Threads", RAW_COUNT, LOAD, "/proc/loadavg: tasks", "Threads of all processes."},
    [QUEUE_LENGTH] = {"Processor Queue Length", RAW_COUNT, QUEUE,
                      "/proc/stat: procs_running, less the CPUs",
                      "Runnable threads beyond one for each CPU, not counting the reader."},
    [UP_TIME] = {"System Up Time", ELAPSED, 0, "CLOCK_BOOTTIME",
                 "Seconds since the machine started."},
    [LOAD_1] = {"Load Average 1m", RAW_COUNT, LOAD, "/proc/loadavg",
                "Runnable and blocked threads, averaged over a minute.", .scale = 0.01},
    [LOAD_5] = {"Load Average 5m", RAW_COUNT, LOAD, "/proc/loadavg",
                "Runnable and blocked threads, averaged over 5 minutes.", .scale = 0.01},
    [LOAD_15] = {"Load Average 15m", RAW_COUNT, LOAD, "/proc/loadavg",
                 "Runnable and blocked threads, averaged over 15 minutes.", .scale = 0.01},
    [OPEN_FILES] = {"Open Files", RAW_COUNT, FILES, "/proc/sys/fs/file-nr",
                    "Open files, sockets and pipes."},
    {"Runnable Threads", RAW_COUNT, STAT, "/proc/stat: procs_running",
     "Threads that run or are ready to, the reader included."},
    {"Blocked Threads", RAW_COUNT, STAT, "/proc/stat: procs_blocked", "Threads that wait for I/O."},
    {"Context Switches/sec", COUNT_RATE, STAT, "/proc/stat: ctxt",
     "Changes from one thread to another, on all CPUs."},
    {"Forks/sec", COUNT_RATE, STAT, "/proc/stat: processes",
     "Processes and threads that were created."},
};

static struct counter_raw queue_length(const char *stat)
{
    uint64_t running, cpus = 0;
    if (!find_field(stat, "procs_running", &running))
        return ABSENT;
    for (const char *line = stat; (line = strstr(line, "\ncpu")); line++)
        cpus++;
    return counter_known(running > cpus + 1 ? running - cpus - 1 : 0, 0);
}

// "0.52 0.58 0.59 2/1020 4711"
static void read_load(const char *text, struct counter_raw *raws)
{
    for (size_t i = LOAD_1; i <= LOAD_15; i++)
        if (scan_hundredths(&text, &raws[i].value))
            raws[i].presence = COUNTER_KNOWN;
    text = strchrnul(text, '/');
    if (*text++ && scan_numbers(&text, &raws[THREADS].value, 1))
        raws[THREADS].presence = COUNTER_KNOWN;
}

static struct error *count_processes(struct counter_sink *sink, struct counter_raw *ret)
{
    CLEANUP(task_walk_deinit) struct task_walk walk;
    TRY(task_walk_init(&walk, sink));
    *ret = counter_known(walk.pids.count, 0);
    return NULL;
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct counter_raw *raws = counter_sink_add(sink, &(struct counter_instance){0});
    if (!raws)
        return NULL;
    struct kernel_files *files = counter_sink_files(sink);
    unsigned needs = counter_sink_needs(sink);
    raws[UP_TIME] = counter_known(0, files->boot_ns);
    const char *text;
    if (needs & (STAT | QUEUE)) {
        TRY(kernel_file_read(files, "/proc/stat", &text));
        read_counters_of_file(object, STAT, text, raws);
        raws[QUEUE_LENGTH] = queue_length(text);
    }
    if (needs & LOAD) {
        TRY(kernel_file_read(files, "/proc/loadavg", &text));
        read_load(text, raws);
    }
    if (needs & PIDS)
        TRY(count_processes(sink, &raws[PROCESSES]));
    if (needs & FILES) {
        TRY(kernel_file_read(files, "/proc/sys/fs/file-nr", &text));
        if (scan_numbers(&text, &raws[OPEN_FILES].value, 1))
            raws[OPEN_FILES].presence = COUNTER_KNOWN;
    }
    return NULL;
}

const struct counter_object system_object = {
    .name = "System",
    .description = "The machine as a whole: threads, queues and load.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .collect = collect,
};
