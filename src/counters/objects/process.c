#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "counters/objects/tasks.h"
#include "os/clock.h"
#include "os/file.h"
#include "system/processes.h"

enum {
    CPU_CLOCK = 1 << 0,
    STATUS = 1 << 1,
    IO = 1 << 2,
    DESCRIPTORS = 1 << 3
};

// Counters that are not named here are read from the fields that their source gives.
enum {
    PROCESSOR_TIME,
    USER_TIME,
    PRIVILEGED_TIME,
    ID_PROCESS,
    CREATING_PROCESS,
    ELAPSED_TIME,
    THREAD_COUNT,
    HANDLE_COUNT,
    PRIORITY_BASE,
    PAGE_FAULTS,
    MAJOR_FAULTS,
    VIRTUAL_BYTES,
};

static const struct counter_definition counters[] = {
    [PROCESSOR_TIME] = {"% Processor Time", TIMER, CPU_CLOCK, "clock_getcpuclockid(PID)",
                        "Time that its threads ran. 100 is one whole CPU."},
    [USER_TIME] = {"% User Time", TIMER, 0, "/proc/PID/stat: utime",
                   "Time in its own code, counted in steps of 10 ms."},
    [PRIVILEGED_TIME] = {"% Privileged Time", TIMER, 0, "/proc/PID/stat: stime",
                         "Time in the kernel, counted in steps of 10 ms."},
    [ID_PROCESS] = {"ID Process", RAW_COUNT, 0, "/proc/PID/stat: pid", "Its pid.",
                    .is_label = true},
    [CREATING_PROCESS] = {"Creating Process ID", RAW_COUNT, 0, "/proc/PID/stat: ppid",
                          "Its parent's pid, which changes if the parent ends.", .is_label = true},
    [ELAPSED_TIME] = {"Elapsed Time", ELAPSED, 0, "/proc/PID/stat: starttime",
                      "Seconds since it started."},
    [THREAD_COUNT] = {"Thread Count", RAW_COUNT, 0, "/proc/PID/stat: num_threads", "Its threads."},
    [HANDLE_COUNT] = {"Handle Count", RAW_COUNT, DESCRIPTORS, "/proc/PID/fd",
                      "Its open file descriptors."},
    [PRIORITY_BASE] = {"Priority Base", RAW_COUNT, 0, "/proc/PID/stat: nice",
                       "Its nice value, from -20 (the most favoured) to 19.", .is_label = true},
    [PAGE_FAULTS] = {"Page Faults/sec", COUNT_RATE, 0, "/proc/PID/stat: minflt + majflt",
                     "Page faults, minor and major."},
    [MAJOR_FAULTS] = {"Major Faults/sec", COUNT_RATE, 0, "/proc/PID/stat: majflt",
                      "Page faults that had to wait for a disk."},
    [VIRTUAL_BYTES] = {"Virtual Bytes", RAW_BYTES, 0, "/proc/PID/stat: vsize",
                       "The size of its address space."},
    {"Virtual Bytes Peak", RAW_BYTES, STATUS, "/proc/PID/status: VmPeak",
     "The most that Virtual Bytes has been."},
    {"Working Set", RAW_BYTES, STATUS, "/proc/PID/status: VmRSS",
     "Its bytes in physical memory, shared ones included."},
    {"Working Set Peak", RAW_BYTES, STATUS, "/proc/PID/status: VmHWM",
     "The most that Working Set has been."},
    {"Working Set - Private", RAW_BYTES, STATUS, "/proc/PID/status: RssAnon",
     "The part of Working Set that no file or shared memory backs."},
    {"Private Bytes", RAW_BYTES, STATUS, "/proc/PID/status: VmData + VmStk",
     "Private writable memory that it has mapped, touched or not. A leak shows here."},
    {"Page File Bytes", RAW_BYTES, STATUS, "/proc/PID/status: VmSwap",
     "Its private memory that is in swap."},
    {"IO Read Bytes/sec", BYTE_RATE, IO, "/proc/PID/io: rchar",
     "Bytes from read calls, on files, pipes and devices, cached or not."},
    {"IO Write Bytes/sec", BYTE_RATE, IO, "/proc/PID/io: wchar", "Bytes given to write calls."},
    {"IO Data Bytes/sec", BYTE_RATE, IO, "/proc/PID/io: rchar + wchar",
     "Bytes of read and write calls."},
    {"IO Read Operations/sec", COUNT_RATE, IO, "/proc/PID/io: syscr", "Read calls."},
    {"IO Write Operations/sec", COUNT_RATE, IO, "/proc/PID/io: syscw", "Write calls."},
    {"IO Data Operations/sec", COUNT_RATE, IO, "/proc/PID/io: syscr + syscw",
     "Read and write calls."},
    {"Disk Read Bytes/sec", BYTE_RATE, IO, "/proc/PID/io: read_bytes",
     "Bytes that it made storage deliver."},
    {"Disk Write Bytes/sec", BYTE_RATE, IO, "/proc/PID/io: write_bytes",
     "Bytes that it sent, or left in the cache to be sent, to storage."},
};

// What this kernel and this /proc can do.
struct shortcuts {
    bool has_cpu_clocks;          // Pids mean the same to /proc and to system calls.
    bool sizes_count_descriptors; // Since Linux 6.2.
};

static struct shortcuts find_shortcuts(const struct task_walk *walk, unsigned needs)
{
    struct shortcuts shortcuts = {0};
    if (*walk->files->root)
        return shortcuts;
    char self[24] = "";
    if ((needs & CPU_CLOCK) && readlinkat(walk->proc_fd, "self", self, sizeof(self) - 1) > 0)
        shortcuts.has_cpu_clocks = strtol(self, NULL, 10) == getpid();
    struct stat status;
    if ((needs & DESCRIPTORS) && fstatat(walk->proc_fd, "self/fd", &status, 0) == 0)
        shortcuts.sizes_count_descriptors = status.st_size > 0;
    return shortcuts;
}

// Unlike the ticks of /proc, the clock is exact enough for short intervals.
static struct counter_raw read_cpu_clock(unsigned pid)
{
    uint64_t cpu_ns;
    return process_read_cpu_ns((pid_t)pid, &cpu_ns) ? counter_known(cpu_ns, 0)
                                                    : (struct counter_raw){0};
}

static struct counter_raw count_descriptors(struct task_walk *walk, unsigned pid, bool by_size)
{
    char path[32];
    snprintf(path, sizeof(path), "%u/fd", pid);
    struct stat status;
    if (by_size && fstatat(walk->proc_fd, path, &status, 0) == 0)
        return counter_known((uint64_t)status.st_size, 0);
    AUTO_CLOSE int fd = openat(walk->proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_VECTOR struct id_vector descriptors = {0};
    if (fd >= 0 && !kernel_directory_numbers(fd, &descriptors))
        return counter_known(descriptors.count, 0);
    task_warn_unreadable(walk, "fd");
    return (struct counter_raw){0};
}

static void read_memory(struct task_walk *walk, const struct task *task, struct counter_raw *raws)
{
    bool is_kernel = task_is_kernel_thread(task);
    const char *text = is_kernel ? NULL : task_file(walk, task, "status");
    // A process that is ending has given up its memory, and has no such lines.
    const char *lines = text ? strstr(text, "\nVmPeak:") : NULL;
    if (lines)
        read_counters_of_file(&process_object, STATUS, lines, raws);
    for (size_t i = 0; is_kernel && i < ARRAY_COUNT(counters); i++)
        if (counters[i].needs == STATUS)
            raws[i] = counter_known(0, 0);
}

// When a process reaps a child, the kernel adds all the I/O of the child's life to the parent's,
// which would be a spike. A lone thread's own file is free of that. Otherwise the children's fault
// count shows when it happened.
static void read_io(struct task_walk *walk, const struct task *task, struct counter_raw *raws)
{
    uint32_t epoch = (uint32_t)task->stat[STAT_CHILD_MINOR_FAULTS];
    char path[48];
    if (epoch && task->stat[STAT_THREADS] == 1) {
        snprintf(path, sizeof(path), "%u/task/%u/io", task->id, task->id);
        epoch = UINT32_MAX;
    } else {
        snprintf(path, sizeof(path), "%u/io", task->id);
    }
    const char *text = kernel_file_at(walk->files, walk->proc_fd, path);
    if (!text) {
        task_warn_unreadable(walk, "io");
        return;
    }
    read_counters_of_file(&process_object, IO, text, raws);
    for (size_t i = 0; i < ARRAY_COUNT(counters); i++)
        if (counters[i].needs == IO)
            raws[i].epoch = epoch;
}

static void read_process(struct task_walk *walk, const struct task *task,
                         struct shortcuts shortcuts, struct counter_raw *raws)
{
    const uint64_t *stat = task->stat;
    unsigned needs = counter_sink_instance_needs(walk->sink);
    if (!shortcuts.has_cpu_clocks)
        raws[PROCESSOR_TIME] = task_ticks(walk, stat[STAT_USER_TICKS] + stat[STAT_SYSTEM_TICKS]);
    else if (needs & CPU_CLOCK)
        raws[PROCESSOR_TIME] = read_cpu_clock(task->id);
    raws[USER_TIME] = task_ticks(walk, stat[STAT_USER_TICKS]);
    raws[PRIVILEGED_TIME] = task_ticks(walk, stat[STAT_SYSTEM_TICKS]);
    raws[ID_PROCESS] = counter_known(task->id, 0);
    raws[CREATING_PROCESS] = counter_known(stat[STAT_PARENT], 0);
    raws[ELAPSED_TIME] = task_age(walk, task);
    raws[THREAD_COUNT] = counter_known(stat[STAT_THREADS], 0);
    raws[PRIORITY_BASE] = counter_known(stat[STAT_NICE], 0);
    raws[PAGE_FAULTS] = counter_known(stat[STAT_MINOR_FAULTS] + stat[STAT_MAJOR_FAULTS], 0);
    raws[MAJOR_FAULTS] = counter_known(stat[STAT_MAJOR_FAULTS], 0);
    raws[VIRTUAL_BYTES] = counter_known(stat[STAT_VIRTUAL_BYTES], 0);
    if (needs & IO)
        read_io(walk, task, raws);
    if (needs & STATUS)
        read_memory(walk, task, raws);
    if (needs & DESCRIPTORS)
        raws[HANDLE_COUNT] = count_descriptors(walk, task->id, shortcuts.sizes_count_descriptors);
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    CLEANUP(task_walk_deinit) struct task_walk walk;
    TRY(task_walk_init(&walk, sink));
    struct shortcuts shortcuts = find_shortcuts(&walk, counter_sink_needs(sink));
    for (struct task task; task_walk_next(&walk, &task);) {
        struct counter_instance instance = task_as_instance(&walk, &task);
        instance.pid = task.id;
        instance.alias = *task.short_name ? task.short_name : NULL;
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        if (raws)
            read_process(&walk, &task, shortcuts, raws);
    }
    return NULL;
}

const struct counter_object process_object = {
    .name = "Process",
    .description = "Each running process, by name or as name:pid.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
