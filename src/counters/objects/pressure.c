#include <errno.h>

#include "counters/objects/objects.h"
#include "os/file.h"

// The counters of one line, "some" or "full".
enum {
    STALL_TIME,
    AVERAGE_10,
    AVERAGE_60,
    AVERAGE_300,
    LINE_COUNTERS
};

#define AVERAGE COUNTER_FRACTION, COUNTER_UNIT_NONE, 0
#define HUNDREDTHS_OF_PERCENT 10000

static const struct counter_definition counters[] = {
    {"% Some Stall Time", TIMER, 0, "/proc/pressure/NAME: some total",
     "Time in which at least one thread waited for the resource.", .is_share = true},
    {"% Some Avg. 10s", AVERAGE, "/proc/pressure/NAME: some avg10",
     "The kernel's moving average of % Some Stall Time over 10 seconds."},
    {"% Some Avg. 60s", AVERAGE, "/proc/pressure/NAME: some avg60",
     "The kernel's moving average of % Some Stall Time over 60 seconds."},
    {"% Some Avg. 300s", AVERAGE, "/proc/pressure/NAME: some avg300",
     "The kernel's moving average of % Some Stall Time over 300 seconds."},
    {"% Full Stall Time", TIMER, 0, "/proc/pressure/NAME: full total",
     "Time in which every thread with work to do waited for the resource.", .is_share = true},
    {"% Full Avg. 10s", AVERAGE, "/proc/pressure/NAME: full avg10",
     "The kernel's moving average of % Full Stall Time over 10 seconds."},
    {"% Full Avg. 60s", AVERAGE, "/proc/pressure/NAME: full avg60",
     "The kernel's moving average of % Full Stall Time over 60 seconds."},
    {"% Full Avg. 300s", AVERAGE, "/proc/pressure/NAME: full avg300",
     "The kernel's moving average of % Full Stall Time over 300 seconds."},
};

// "some avg10=0.12 avg60=0.30 avg300=0.07 total=123456"
static void read_line(const char *text, const char *kind, struct counter_raw *raws)
{
    for (size_t i = 0; i < LINE_COUNTERS; i++)
        raws[i] = ABSENT;
    const char *next = strstr(text, kind);
    uint64_t number;
    for (size_t i = AVERAGE_10; next && i <= AVERAGE_300; i++) {
        next = strchr(next, '=');
        if (!next)
            return;
        next++;
        if (!scan_hundredths(&next, &number))
            return;
        raws[i] = counter_known(number, HUNDREDTHS_OF_PERCENT);
    }
    if (find_stall_time(text, kind, &number))
        raws[STALL_TIME] = counter_known(number * NS_PER_US, 0);
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    static const char *const resources[] = {"cpu", "memory", "io", "irq"};
    struct kernel_files *files = counter_sink_files(sink);
    AUTO_CLOSE int fd = kernel_directory_open(files, "/proc/pressure");
    bool found = false;
    for (size_t i = 0; fd >= 0 && i < ARRAY_COUNT(resources); i++) {
        const char *text = kernel_file_at(files, fd, resources[i]);
        if (!text)
            continue;
        found = true;
        struct counter_raw *raws =
            counter_sink_add(sink, &(struct counter_instance){.name = resources[i]});
        if (raws) {
            read_line(text, "some", raws);
            read_line(text, "full", raws + LINE_COUNTERS);
        }
    }
    return found ? NULL
                 : error_advice(error_system(errno, "cannot read /proc/pressure"),
                                "it needs a kernel with CONFIG_PSI, and on some psi=1 at boot");
}

const struct counter_object pressure_object = {
    .name = "Pressure",
    .description = "Time lost in waiting for cpu, memory, io or irq.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .collect = collect,
};
