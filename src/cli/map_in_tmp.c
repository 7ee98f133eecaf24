#include "cli/map_in_tmp.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "os/clock.h"
#include "os/file.h"
#include "system/processes.h"

// The times of files and processes come from coarser clocks than a recording's.
#define TIME_SLACK_NS (2 * NS_PER_SECOND)

static bool is_of_this_boot(const struct model *model, uint64_t start_ns)
{
    struct utsname system;
    return uname(&system) == 0 &&
           text_equal(model_property(model, "kernel") ?: "", system.release) &&
           start_ns >= clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME);
}

// A container's pid is that of some other process out here.
static bool has_process(const struct model *model, pid_t pid)
{
    vector_for_each (process, &model->processes)
        if (process->pid == (uint32_t)pid)
            return true;
    return false;
}

int open_map_in_tmp(const struct model *model, pid_t pid)
{
    uint64_t start_ns = model_number_property(model, "start_unix_ns", 0), age_ns;
    AUTO_FREE char *path = text_format("/tmp/perf-%d.map", pid);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, O_NOFOLLOW);
    struct stat map;
    if (fd < 0 || fstat(fd, &map) < 0 || !is_of_this_boot(model, start_ns) ||
        !has_process(model, pid) || timespec_ns(map.st_mtim) + TIME_SLACK_NS < start_ns)
        return -1;
    struct task_status task;
    bool is_running = task_read_status(pid, &task) && task_read_age(pid, &age_ns);
    if (is_running &&
        clock_read_ns(CLOCK_REALTIME) - age_ns > start_ns + model->duration_ns + TIME_SLACK_NS)
        return -1;
    bool is_trusted =
        !map.st_uid || map.st_uid == geteuid() || (is_running && map.st_uid == task.uid);
    return is_trusted ? take_descriptor(&fd) : -1;
}
