#include "system/activity.h"

#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "system/proc/interrupt_table.h"
#include "system/proc/text.h"

void machine_activity_deinit(struct machine_activity *activity)
{
    vector_deinit(&activity->cpus);
}

// "cpu3 user nice system idle iowait irq softirq steal", in clock ticks.
static void read_cpu_times(const char *line, struct machine_activity *activity)
{
    static const enum activity_figure fields[] = {
        ACTIVITY_USER_NS, ACTIVITY_USER_NS,      ACTIVITY_KERNEL_NS,  ACTIVITY_IDLE_NS,
        ACTIVITY_IDLE_NS, ACTIVITY_INTERRUPT_NS, ACTIVITY_SOFTIRQ_NS, ACTIVITY_STOLEN_NS};
    uint64_t tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t numbers[1 + ARRAY_COUNT(fields)] = {0};
    line += strlen("cpu");
    scan_numbers(&line, numbers, ARRAY_COUNT(numbers));
    struct activity *cpu = vector_slot(&activity->cpus, numbers[0]);
    cpu->online = true;
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
        cpu->figures[fields[i]] += numbers[1 + i] * tick_ns;
}

// "8 0 sda reads merged sectors ms writes ...". Partitions and stacked devices would count the same
// request again, so only devices with hardware behind them are taken.
static void read_disk_line(const char *line, struct machine_activity *activity)
{
    uint64_t numbers[5];
    scan_numbers(&line, numbers, 2);
    const char *name = line + strspn(line, " "), *rest = name + strcspn(name, " \n");
    if (!file_exists("/sys/block/%.*s/device", (int)(rest - name), name) ||
        scan_numbers(&rest, numbers, ARRAY_COUNT(numbers)) < ARRAY_COUNT(numbers))
        return;
    activity->whole.figures[ACTIVITY_READS] += numbers[0];
    activity->whole.figures[ACTIVITY_WRITES] += numbers[4];
}

static void read_interrupt_counts(const char *text, struct machine_activity *activity)
{
    CLEANUP(interrupt_table_deinit) struct interrupt_table table;
    for (interrupt_table_init(&table, text); interrupt_table_next(&table);)
        // MCP counts polls.
        for (size_t i = 0; i < table.cpus.count && !text_equal(table.label, "MCP"); i++)
            vector_slot(&activity->cpus, table.cpus.items[i])->figures[ACTIVITY_INTERRUPTS] +=
                table.counts.items[i];
}

void machine_activity_read(struct machine_activity *activity)
{
    activity->cpus.count = 0;
    activity->whole = (struct activity){.online = true};
    AUTO_VECTOR struct buffer text = {0};
    file_read(&text, "/proc/stat");
    for_each_line (line, buffer_text(&text))
        if (text_starts_with(line, "cpu") && isdigit((unsigned char)line[3]))
            read_cpu_times(line, activity);
    find_field(buffer_text(&text), "ctxt", &activity->whole.figures[ACTIVITY_SWITCHES]);
    file_read(&text, "/proc/interrupts");
    read_interrupt_counts(buffer_text(&text), activity);
    file_read(&text, "/proc/vmstat");
    find_field(buffer_text(&text), "pgfault", &activity->whole.figures[ACTIVITY_FAULTS]);
    file_read(&text, "/proc/diskstats");
    for_each_line (line, buffer_text(&text))
        read_disk_line(line, activity);
}
