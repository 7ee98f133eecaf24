#include "system/stall_watch.h"

#include "base/clock.h"
#include "base/file.h"
#include "system/processes.h"

// Even a recorder that only holds its trace wakes once a second.
#define PATIENCE_NS (3 * NS_PER_SECOND)

static uint64_t read_cpu_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    return !clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &time) ? timespec_ns(time)
                                                                             : 0;
}

static bool is_suspended(pid_t pid)
{
    AUTO_VECTOR struct buffer stat = {0};
    const char *name_end =
        file_read(&stat, "/proc/%d/stat", pid) ? NULL : strrchr(buffer_text(&stat), ')');
    return name_end && strncmp(name_end, ") T", 3) == 0;
}

bool stall_watch_check(struct stall_watch *watch)
{
    uint64_t cpu_ns = watch->pid > 0 ? read_cpu_ns(watch->pid) : 0, now_ns = clock_now_ns();
    if (!cpu_ns)
        return false;
    AUTO_VECTOR struct id_vector descendants = {0};
    process_list_children(watch->pid, &descendants);
    for (size_t i = 0; i < descendants.count; i++)
        process_list_children((pid_t)descendants.items[i], &descendants);
    watch->suspended_pid = 0;
    vector_for_each (pid, &descendants) {
        cpu_ns += read_cpu_ns((pid_t)*pid);
        if (is_suspended((pid_t)*pid))
            watch->suspended_pid = (pid_t)*pid;
    }
    if (!watch->suspended_pid || !watch->unhindered_ns)
        watch->unhindered_ns = now_ns;
    if (is_suspended(watch->pid))
        watch->suspended_pid = watch->pid;
    if (cpu_ns != watch->cpu_ns)
        watch->ran_ns = now_ns;
    watch->cpu_ns = cpu_ns;
    return now_ns - minimum(watch->ran_ns, watch->unhindered_ns) >= PATIENCE_NS;
}
