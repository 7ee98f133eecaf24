#include "system/perf_access.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define SETTING(name) "/proc/sys/kernel/" name

// The kernel's timer has a floor of 10 microseconds.
#define MAX_TIMER_FREQUENCY_HZ 100000

static int open_event(const struct perf_event_attr *attributes, int subject, int cpu, int leader_fd,
                      unsigned long flags)
{
    struct perf_event_attr sized = *attributes;
    sized.size = sizeof(sized);
    return (int)syscall(SYS_perf_event_open, &sized, subject, cpu, leader_fd,
                        flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open(const struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    return perf_event_open_in_group(attributes, tid, cpu, -1);
}

int perf_event_open_in_group(const struct perf_event_attr *attributes, pid_t tid, int cpu,
                             int leader_fd)
{
    return open_event(attributes, tid, cpu, leader_fd, 0);
}

int perf_event_open_in_cgroup(const struct perf_event_attr *attributes, int cgroup_fd, int cpu)
{
    return open_event(attributes, cgroup_fd, cpu, -1, PERF_FLAG_PID_CGROUP);
}

static long paranoia(void)
{
    return file_read_number(SETTING("perf_event_paranoid"), 2);
}

// Opens a timer that never runs: on this thread, or with `whole_cpu`, on the CPU that this thread
// is on. Returns 0 or an errno.
static int try_timer(bool with_kernel, bool whole_cpu)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .disabled = true,
                                         .exclude_kernel = !with_kernel};
    AUTO_CLOSE int fd = whole_cpu ? perf_event_open(&attributes, -1, sched_getcpu())
                                  : perf_event_open(&attributes, 0, -1);
    return fd < 0 ? errno : 0;
}

static bool has_capability(unsigned capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

// `highest_level` is the most restrictive setting that allows `action`.
static struct error *explain_refusal(int number, const char *action, long highest_level)
{
    if (!number)
        return NULL;
    bool refused = number == EACCES || number == EPERM;
    if (refused && paranoia() > highest_level && (number == EACCES || geteuid() != 0))
        return error_failure("cannot %s: perf_event_paranoid is %ld; run with sudo, or allow it "
                             "with: sudo sysctl kernel.perf_event_paranoid=%ld",
                             action, paranoia(), minimum(highest_level, 1L));
    struct error *err = error_system(number, "cannot %s: perf_event_open", action);
    if (refused || number == ENOSYS)
        return error_advice(err, "a container or security policy blocks it, or the kernel lacks "
                                 "CONFIG_PERF_EVENTS; in Docker, add --cap-add PERFMON");
    return err;
}

struct error *perf_check_user_sampling(void)
{
    return explain_refusal(try_timer(false, false), "sample", 2);
}

struct error *perf_check_kernel_sampling(void)
{
    return explain_refusal(try_timer(true, false), "sample the kernel", 1);
}

struct error *perf_check_whole_system(void)
{
    return explain_refusal(try_timer(true, true), "record the whole system", 0);
}

struct error *perf_check_cgroup(int cgroup_fd)
{
    TRY(explain_refusal(try_timer(true, true), "follow a control group", 0));
    struct perf_event_attr nothing = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .disabled = true};
    AUTO_CLOSE int fd = perf_event_open_in_cgroup(&nothing, cgroup_fd, sched_getcpu());
    return fd >= 0 ? NULL
                   : error_failure("cannot follow this control group: its hierarchy lacks the "
                                   "perf_event controller; name a group of cgroup v2, which has it "
                                   "once its root's cgroup.subtree_control lists any controller");
}

// Checks the settings instead of trying, because closing a tracepoint that was opened as a test
// takes 50 ms.
struct error *perf_check_tracepoint_data(void)
{
    bool allowed = paranoia() < 0 || has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN);
    return explain_refusal(allowed ? try_timer(true, true) : EACCES, "record tracepoints", -1);
}

struct error *perf_check_kernel_names(void)
{
    AUTO_CLOSE int fd = file_open_regular(-1, "/proc/kallsyms", 0);
    if (fd < 0)
        return error_advice(error_system(errno, "cannot read /proc/kallsyms"),
                            "use a kernel built with CONFIG_KALLSYMS");
    // The first lines can be per-CPU offsets, some of them rightly zero; all are zero if hidden.
    char start[2048] = "";
    if (read(fd, start, sizeof(start) - 1) > 0)
        for (const char *line = start; line; line = strchr(line + 1, '\n'))
            if (strtoull(line, NULL, 16))
                return NULL;
    long restriction = file_read_number(SETTING("kptr_restrict"), 0);
    return error_failure("the kernel hides its addresses from this user (kptr_restrict is %ld); %s"
                         "show them with: sudo sysctl kernel.kptr_restrict=0 "
                         "kernel.perf_event_paranoid=1",
                         restriction, restriction < 2 ? "run with sudo, or " : "");
}

uint64_t perf_max_frequency_hz(void)
{
    long limit = file_read_number(SETTING("perf_event_max_sample_rate"), MAX_TIMER_FREQUENCY_HZ);
    return (uint64_t)minimum(limit, (long)MAX_TIMER_FREQUENCY_HZ);
}

struct error *perf_check_frequency(uint64_t frequency_hz)
{
    uint64_t limit = perf_max_frequency_hz();
    if (frequency_hz <= limit)
        return NULL;
    struct error *err = error_failure("cannot sample at %" PRIu64 " Hz: the kernel allows %" PRIu64,
                                      frequency_hz, limit);
    if (frequency_hz > MAX_TIMER_FREQUENCY_HZ)
        return error_advice(err, "lower -F");
    return error_advice(err,
                        "lower -F, or allow it with: sudo sysctl "
                        "kernel.perf_event_max_sample_rate=%" PRIu64,
                        frequency_hz);
}

unsigned perf_max_kernel_frames(void)
{
    return (unsigned)file_read_number(SETTING("perf_event_max_stack"), PERF_MAX_STACK_DEPTH);
}

uint64_t perf_ring_allowance(size_t cpu_count)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (paranoia() < 0 || has_capability(CAP_IPC_LOCK) || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    long per_cpu_kib = file_read_number(SETTING("perf_event_mlock_kb"), 516);
    return (uint64_t)per_cpu_kib * KIB * cpu_count + limit.rlim_cur;
}
