#include "system/stall_watch.h"

#include "os/clock.h"
#include "system/processes.h"

// Even a recorder that only holds its trace wakes once a second.
#define STALL_TIMEOUT_NS (3 * NS_PER_SECOND)

static uint64_t read_cpu_ns(pid_t pid)
{
    uint64_t cpu_ns;
    return process_read_cpu_ns(pid, &cpu_ns) ? cpu_ns : 0;
}

static bool is_suspended(pid_t pid)
{
    AUTO_VECTOR struct buffer stat = {0};
    const char *state = task_read_stat(pid, pid, &stat);
    return state && *state == 'T';
}

bool stall_watch_check(struct stall_watch *watch)
{
    uint64_t cpu_ns = watch->pid > 0 ? read_cpu_ns(watch->pid) : 0, now_ns = clock_now_ns();
    if (!cpu_ns)
        return false;
    AUTO_VECTOR struct id_vector descendants = {0};
    process_list_descendants(&(struct id_vector){&(unsigned){(unsigned)watch->pid}, 1},
                             &descendants);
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
    return now_ns - minimum(watch->ran_ns, watch->unhindered_ns) >= STALL_TIMEOUT_NS;
}
