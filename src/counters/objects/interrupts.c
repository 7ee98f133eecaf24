#include "counters/objects/objects.h"
#include "system/proc/interrupt_table.h"

enum {
    RATE,
    NUMBER
};

static const struct counter_definition counters[] = {
    [RATE] = {"Interrupts/sec", COUNT_RATE, 0, "/proc/interrupts, /proc/softirqs",
              "Times that it was handled, on all CPUs."},
    [NUMBER] = {"IRQ Number", RAW_COUNT, 0, "/proc/interrupts",
                "A device interrupt's number, as in /proc/irq.", .is_label = true},
};

static struct error *add_rows(struct counter_sink *sink, const char *path, const char *parent)
{
    const char *text;
    TRY(kernel_file_read(counter_sink_files(sink), path, &text));
    CLEANUP(interrupt_table_deinit) struct interrupt_table table;
    interrupt_table_init(&table, text);
    // A CPU that goes offline takes its column along, and brings its old counts back.
    uint32_t epoch = 0;
    vector_for_each (cpu, &table.cpus)
        epoch = epoch * 31 + *cpu + 1;
    while (interrupt_table_next(&table)) {
        const char *label = table.label;
        uint64_t number = 0, count = 0;
        bool is_device = scan_numbers(&label, &number, 1);
        struct counter_instance instance = {
            .name = is_device && *table.owner ? table.owner : table.label,
            .parent = parent,
            .alias = is_device ? table.label : NULL,
            .identity = number,
            .not_in_total = parent,
        };
        struct counter_raw *raws = counter_sink_add(sink, &instance);
        if (!raws)
            continue;
        vector_for_each (column, &table.counts)
            count += *column;
        raws[RATE] = counter_known(count, 0);
        raws[RATE].epoch = epoch;
        raws[NUMBER] = is_device ? counter_known(number, 0) : ABSENT;
    }
    return NULL;
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    TRY(add_rows(sink, "/proc/interrupts", NULL));
    if (counter_sink_wants_parent(sink, "softirq"))
        TRY(add_rows(sink, "/proc/softirqs", "softirq"));
    return NULL;
}

const struct counter_object interrupts_object = {
    .name = "Interrupts",
    .description =
        "Each interrupt, by device or number, and each softirq. _Total leaves softirqs out.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
