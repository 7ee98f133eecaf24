#include "system/activity.h"

#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

void machine_activity_deinit(struct machine_activity *activity)
{
    vector_deinit(&activity->cpus);
}

// "cpu3 user nice system idle iowait irq softirq steal", in clock ticks.
static void read_cpu_times(char *line, struct machine_activity *activity)
{
    static const enum activity_figure fields[] = {
        ACTIVITY_USER_NS, ACTIVITY_USER_NS,      ACTIVITY_KERNEL_NS,  ACTIVITY_IDLE_NS,
        ACTIVITY_IDLE_NS, ACTIVITY_INTERRUPT_NS, ACTIVITY_SOFTIRQ_NS, ACTIVITY_STOLEN_NS};
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    struct activity *cpu = vector_slot(&activity->cpus, strtoul(line + strlen("cpu"), &line, 10));
    cpu->online = true;
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
        cpu->figures[fields[i]] += strtoull(line, &line, 10) * tick_ns;
}

static void read_stat_line(char *line, struct machine_activity *activity)
{
    if (text_starts_with(line, "cpu") && isdigit((unsigned char)line[3]))
        read_cpu_times(line, activity);
    else if (text_starts_with(line, "ctxt "))
        activity->whole.figures[ACTIVITY_SWITCHES] = strtoull(line + strlen("ctxt "), NULL, 10);
}

static void read_vmstat_line(char *line, struct machine_activity *activity)
{
    if (text_starts_with(line, "pgfault "))
        activity->whole.figures[ACTIVITY_FAULTS] = strtoull(line + strlen("pgfault "), NULL, 10);
}

// "8 0 sda reads merged sectors ms writes ...". Partitions and stacked devices would count the same
// request again, so only devices with hardware behind them are taken.
static void read_disk_line(char *line, struct machine_activity *activity)
{
    const char *fields[8];
    char *position;
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &position)))
            return;
    AUTO_FREE char *hardware = text_format("/sys/block/%s/device", fields[2]);
    if (access(hardware, F_OK) < 0)
        return;
    activity->whole.figures[ACTIVITY_READS] += strtoull(fields[3], NULL, 10);
    activity->whole.figures[ACTIVITY_WRITES] += strtoull(fields[7], NULL, 10);
}

static void read_lines(const char *path, void (*read_line)(char *, struct machine_activity *),
                       struct machine_activity *activity)
{
    AUTO_VECTOR struct buffer text = {0};
    file_read(&text, "%s", path);
    char *rest = buffer_text(&text);
    for (char *line; (line = strsep(&rest, "\n"));)
        read_line(line, activity);
}

// A heading of the online CPUs, then "NAME: count count ... description" for each interrupt.
static void read_interrupt_counts(struct machine_activity *activity)
{
    AUTO_VECTOR struct buffer text = {0};
    AUTO_VECTOR struct id_vector columns = {0};
    file_read(&text, "/proc/interrupts");
    char *rest = buffer_text(&text);
    for (char *next = strsep(&rest, "\n"); (next = strstr(next, "CPU"));)
        vector_push(&columns, (unsigned)strtoul(next + strlen("CPU"), &next, 10));

    for (char *line; (line = strsep(&rest, "\n"));) {
        char *next = strchr(line, ':');
        // ERR (Err on arm64) and MIS are totals for the machine, and MCP counts polls.
        if (!next++ || strstr(line, "ERR:") || strstr(line, "Err:") || strstr(line, "MIS:") ||
            strstr(line, "MCP:"))
            continue;
        vector_for_each (cpu, &columns)
            vector_slot(&activity->cpus, *cpu)->figures[ACTIVITY_INTERRUPTS] +=
                strtoull(next, &next, 10);
    }
}

void machine_activity_read(struct machine_activity *activity)
{
    activity->cpus.count = 0;
    activity->whole = (struct activity){.online = true};
    read_lines("/proc/stat", read_stat_line, activity);
    read_interrupt_counts(activity);
    read_lines("/proc/vmstat", read_vmstat_line, activity);
    read_lines("/proc/diskstats", read_disk_line, activity);
}
