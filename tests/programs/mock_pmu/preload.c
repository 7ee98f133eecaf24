// A library to preload, which gives a program the PMUs that tests/support/mock_pmu.py has described
// in the folder $MOCK_PMU. It stands in for their part of sysfs and for perf_event_open, and logs
// each attempt.
//
// An event that the driver accepts is backed by cpu-clock, so it has a real ring, real samples and
// real times, and happens at a steady rate while its thread runs. Intervals and read() are
// converted by that rate. The counts and periods in a ring, and a read() of a whole group, stay in
// nanoseconds. Groups never take turns.
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "drivers.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc reserves its names.
// NOLINTBEGIN(cert-err34-c): the files are the test's own.

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define MAX_DESCRIPTORS 4096
#define MAX_RATES 64

struct opened {
    struct event event;
    uint64_t id, leader_id; // The kernel's, of the backing events.
    int backing_cpu;
    double per_ns;
};

static const char *folder;
static struct machine machine;
static struct rate {
    char pmu[64];
    uint64_t code;
    double per_ns;
} rates[MAX_RATES];
static double usual_per_ns;
static struct opened descriptors[MAX_DESCRIPTORS];

static FILE *open_in_folder(const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    return fopen(path, mode);
}

__attribute__((constructor)) static void read_machine(void)
{
    folder = getenv("MOCK_PMU");
    FILE *file = folder ? open_in_folder("machine", "re") : NULL;
    if (!file ||
        fscanf(file, "%u %lf %zu", &machine.linux_version, &usual_per_ns, &machine.pmu_count) != 3)
        abort();
    for (struct pmu *pmu = machine.pmus; pmu < machine.pmus + machine.pmu_count; pmu++)
        if (fscanf(file, "%63s %31s %u %u %d %d", pmu->name, pmu->driver, &pmu->type,
                   &pmu->counters, &pmu->first_cpu, &pmu->last_cpu) != 6)
            abort();
    for (struct rate *rate = rates; rate < rates + MAX_RATES; rate++)
        if (fscanf(file, "%63s %" SCNu64 " %lf", rate->pmu, &rate->code, &rate->per_ns) != 3)
            break;
    fclose(file);
}

static const char *redirect(const char *path, char moved[PATH_MAX])
{
    if (!folder || (!strstr(path, "/sys/bus/event_source/devices") &&
                    !strstr(path, "/regs/identification/") && strcmp(path, "/proc/cpuinfo") != 0))
        return path;
    snprintf(moved, PATH_MAX, "%s%s", folder, path);
    return moved;
}

int scandir64(const char *path, struct dirent64 ***entries, int (*filter)(const struct dirent64 *),
              int (*compare)(const struct dirent64 **, const struct dirent64 **))
{
    char moved[PATH_MAX];
    return REAL(scandir64)(redirect(path, moved), entries, filter, compare);
}

int fstatat64(int directory_fd, const char *path, struct stat64 *status, int flags)
{
    char moved[PATH_MAX];
    return REAL(fstatat64)(directory_fd, redirect(path, moved), status, flags);
}

int openat64(int directory_fd, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    char moved[PATH_MAX];
    return REAL(openat64)(directory_fd, redirect(path, moved), flags, mode);
}

// NULL unless the descriptor is still the event that was opened as it.
static struct opened *find_opened(int fd)
{
    if (fd < 0 || fd >= MAX_DESCRIPTORS || !descriptors[fd].id)
        return NULL;
    int number = errno;
    uint64_t id = 0;
    REAL(ioctl)(fd, PERF_EVENT_IOC_ID, &id);
    errno = number;
    return id == descriptors[fd].id ? &descriptors[fd] : NULL;
}

static void list_group(const struct opened *leader, struct group *ret)
{
    ret->members[ret->count++] = &leader->event;
    for (int fd = 0; fd < MAX_DESCRIPTORS && ret->count < MAX_GROUP_SIZE; fd++)
        if (descriptors[fd].leader_id == leader->id && find_opened(fd))
            ret->members[ret->count++] = &descriptors[fd].event;
}

static double rate_of(const struct event *event)
{
    for (size_t i = 0; i < MAX_RATES; i++)
        if (strcmp(rates[i].pmu, event->pmu->name) == 0 && rates[i].code == event->code)
            return rates[i].per_ns;
    return usual_per_ns;
}

static uint64_t period_in_ns(const struct opened *opened, uint64_t period)
{
    if (!period || opened->event.attributes.freq)
        return period;
    return (uint64_t)((double)period / opened->per_ns) ?: 1;
}

static int open_for_real(struct perf_event_attr attributes, int pid, int cpu, int leader_fd,
                         unsigned long flags)
{
    // Only the lab's guests are ours to watch as a whole. Elsewhere, the caller is all that a CPU
    // seems to run, and only root may look.
    if (pid == -1 && !getenv("KERNTIDE_LAB")) {
        if (geteuid() != 0) {
            errno = EACCES;
            return -1;
        }
        pid = getpid();
    }
    return (int)REAL(syscall)(SYS_perf_event_open, &attributes, pid, cpu, leader_fd, flags);
}

static int open_backing(struct opened *opened, int pid, int leader_fd, unsigned long flags)
{
    const struct event *event = &opened->event;
    const struct opened *leader = find_opened(leader_fd);
    struct perf_event_attr attributes = event->attributes;
    opened->backing_cpu = leader && event->cpu == ANY_CPU ? leader->backing_cpu : event->cpu;
    // Of a leaking flag, only what a trial on the caller's own thread would see.
    if (!pid && getenv("MOCK_PMU_LEAKS_BUILD_IDS"))
        attributes.build_id = attributes.mmap2;
    if (event->pmu) {
        opened->per_ns = rate_of(event);
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.config1 = attributes.config2 = attributes.precise_ip = 0;
        attributes.sample_period = period_in_ns(opened, attributes.sample_period);
        // It runs only while its thread is on its kind of core.
        if (!leader && event->cpu == ANY_CPU)
            opened->backing_cpu = event->pmu->first_cpu;
    }
    return open_for_real(attributes, pid, opened->backing_cpu, leader_fd, flags);
}

// The kernel asks whether the user may count the kernel before it asks the driver.
static int refuse(const struct event *event, int number)
{
    struct perf_event_attr nothing = {.type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof(nothing),
                                      .config = PERF_COUNT_SW_DUMMY,
                                      .disabled = true,
                                      .exclude_kernel = event->attributes.exclude_kernel};
    int fd = open_for_real(nothing, 0, ANY_CPU, -1, 0);
    if (fd >= 0) {
        close(fd);
        errno = number;
    }
    return -1;
}

static void log_attempt(const struct opened *opened, int pid, int number)
{
    const struct event *event = &opened->event;
    FILE *log = open_in_folder("log", "ae");
    if (!log)
        abort();
    fprintf(log, "%s %" PRIu64 " %d %d %" PRIu64 " %" PRIu64 " %d ",
            event->pmu ? event->pmu->name : "-", event->code, pid, event->cpu, opened->id,
            opened->leader_id, number);
    for (size_t i = 0; i < sizeof(event->attributes); i++)
        fprintf(log, "%02x", ((const unsigned char *)&event->attributes)[i]);
    fputc('\n', log);
    fclose(log);
}

static int open_event(const struct perf_event_attr *attributes, int pid, int cpu, int leader_fd,
                      unsigned long flags)
{
    bool follows_thread = pid != -1 && !(flags & PERF_FLAG_PID_CGROUP);
    struct opened opened = {
        .event = {.attributes = *attributes, .follows_thread = follows_thread, .cpu = cpu}};
    struct group group = {0};
    const struct opened *leader = find_opened(leader_fd);
    if (leader) {
        opened.leader_id = leader->id;
        list_group(leader, &group);
    }
    int refusal = drivers_admit(&machine, &opened.event, &group);
    int fd =
        refusal ? refuse(&opened.event, refusal) : open_backing(&opened, pid, leader_fd, flags);
    int number = fd < 0 ? errno : 0;
    if (fd >= MAX_DESCRIPTORS)
        abort();
    if (fd >= 0) {
        REAL(ioctl)(fd, PERF_EVENT_IOC_ID, &opened.id);
        descriptors[fd] = opened;
    }
    log_attempt(&opened, pid, number);
    errno = number;
    return fd;
}

long syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    void *first = va_arg(arguments, void *);
    long rest[5];
    for (size_t i = 0; i < 5; i++)
        rest[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open)
        return open_event(first, (int)rest[0], (int)rest[1], (int)rest[2], (unsigned)rest[3]);
    return REAL(syscall)(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    const struct opened *opened = request == PERF_EVENT_IOC_PERIOD ? find_opened(fd) : NULL;
    if (!opened || !opened->event.pmu)
        return REAL(ioctl)(fd, request, argument);
    uint64_t period_ns = period_in_ns(opened, *(uint64_t *)argument);
    return REAL(ioctl)(fd, request, &period_ns);
}

ssize_t read(int fd, void *data, size_t size)
{
    ssize_t got = REAL(read)(fd, data, size);
    const struct opened *opened = got > 0 ? find_opened(fd) : NULL;
    if (!opened || !opened->event.pmu || opened->event.attributes.read_format & PERF_FORMAT_GROUP)
        return got;
    // The members of a group have the very same running time, so their ratios are exact.
    uint64_t *words = data, format = opened->event.attributes.read_format;
    size_t time_index =
        format & PERF_FORMAT_TOTAL_TIME_RUNNING ? 1 + (format & PERF_FORMAT_TOTAL_TIME_ENABLED) : 0;
    // A CPU's event always runs, though its backing may follow only the caller.
    if (time_index == 2 && !opened->event.follows_thread)
        words[1] = words[2];
    words[0] = (uint64_t)((double)words[time_index] * opened->per_ns);
    return got;
}

// NOLINTEND(cert-err34-c)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
