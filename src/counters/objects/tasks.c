#include "counters/objects/tasks.h"

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

// From the kernel's sched.h.
#define PF_WQ_WORKER 0x20
#define PF_KTHREAD 0x200000
#define KERNEL_NAME_LENGTH 15

struct error *task_walk_init(struct task_walk *walk, struct counter_sink *sink)
{
    *walk = (struct task_walk){.sink = sink, .files = counter_sink_files(sink)};
    walk->proc_fd = kernel_directory_open(walk->files, "/proc");
    int number = walk->proc_fd < 0 ? errno : kernel_directory_numbers(walk->proc_fd, &walk->pids);
    return number ? error_system(number, "cannot list /proc") : NULL;
}

void task_walk_deinit(struct task_walk *walk)
{
    cleanup_descriptor(&walk->proc_fd);
    vector_deinit(&walk->pids);
}

void task_warn_unreadable(struct task_walk *walk, const char *name)
{
    if (errno == EACCES || errno == EPERM)
        counter_sink_warn(walk->sink,
                          "counters from /proc/PID/%s have no value for other users' processes, "
                          "and _Total leaves those out; %s",
                          name,
                          geteuid() ? "run with sudo to see them"
                                    : "even root needs CAP_SYS_PTRACE over them");
    else if (errno != ENOENT && errno != ESRCH)
        counter_sink_warn(walk->sink, "cannot read /proc/PID/%s of some processes: %s", name,
                          strerror(errno));
}

char *task_file(struct task_walk *walk, const struct task *task, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "%u/%s", task->id, name);
    char *text = kernel_file_at(walk->files, task->directory_fd, path);
    if (!text)
        task_warn_unreadable(walk, name);
    return text;
}

bool task_is_kernel_thread(const struct task *task)
{
    return task->stat[STAT_FLAGS] & PF_KTHREAD;
}

bool task_read(struct task_walk *walk, int directory_fd, unsigned id, struct task *ret)
{
    ret->id = id;
    ret->directory_fd = directory_fd;
    const char *text = task_file(walk, ret, "stat");
    // The name may hold anything, but no later field has a bracket.
    const char *open = text ? strchr(text, '(') : NULL, *close = open ? strrchr(open, ')') : NULL;
    if (!close || !close[1] || !close[2])
        return false;
    size_t length = minimum((size_t)(close - open - 1), sizeof(ret->name) - 1);
    *(char *)mempcpy(ret->name, open + 1, length) = '\0';
    ret->short_name[0] = '\0';
    ret->state = close[2];
    const char *numbers = close + 3;
    size_t wanted = STAT_FIELD_COUNT - STAT_PARENT;
    if (scan_numbers(&numbers, &ret->stat[STAT_PARENT], wanted) < wanted)
        return false;
    // A worker's name ends with the queue that it last served, which changes all the time.
    if ((ret->stat[STAT_FLAGS] & PF_WQ_WORKER) && text_starts_with(ret->name, "kworker/") &&
        !text_starts_with(ret->name, "kworker/R-"))
        ret->name[strcspn(ret->name, "-+")] = '\0';
    return true;
}

// The kernel cuts names short. The rest is in the first argument, or for a script in the second.
static void complete_name(struct task_walk *walk, struct task *task)
{
    if (strlen(task->name) != KERNEL_NAME_LENGTH || task_is_kernel_thread(task))
        return;
    const char *argument = task_file(walk, task, "cmdline");
    if (!argument)
        return;
    const char *end = argument + walk->files->scratch.count;
    for (int i = 0; i < 2 && argument < end; i++, argument += strlen(argument) + 1) {
        const char *name = path_base_name(argument);
        // What a program appends to its title to show its state is not part of its name.
        size_t length = text_starts_with(name, task->name)
                            ? KERNEL_NAME_LENGTH + strcspn(name + KERNEL_NAME_LENGTH, " :")
                            : 0;
        if (length > KERNEL_NAME_LENGTH && length < sizeof(task->name)) {
            memcpy(task->short_name, task->name, KERNEL_NAME_LENGTH + 1);
            *(char *)mempcpy(task->name, name, length) = '\0';
        }
        if (length)
            return;
    }
}

bool task_walk_next(struct task_walk *walk, struct task *ret)
{
    while (walk->next < walk->pids.count) {
        if (!task_read(walk, walk->proc_fd, walk->pids.items[walk->next++], ret))
            continue;
        // A process also shows as a zombie when just its first thread has ended.
        if ((ret->state == 'Z' || ret->state == 'X') && ret->stat[STAT_THREADS] <= 1)
            continue;
        complete_name(walk, ret);
        return true;
    }
    return false;
}

struct counter_instance task_as_instance(const struct task_walk *walk, const struct task *task)
{
    uint64_t start_ticks = task->stat[STAT_START_TICKS];
    return (struct counter_instance){
        .name = task->name,
        .identity = start_ticks << 24 ^ task->id,
        .is_new = (start_ticks + 1) * walk->files->tick_ns > walk->files->previous_boot_ns,
    };
}

struct counter_raw task_ticks(const struct task_walk *walk, uint64_t ticks)
{
    return counter_known(ticks * walk->files->tick_ns, 0);
}

struct counter_raw task_age(const struct task_walk *walk, const struct task *task)
{
    return counter_known(task->stat[STAT_START_TICKS] * walk->files->tick_ns,
                         clock_read_ns(CLOCK_BOOTTIME));
}
