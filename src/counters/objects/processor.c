#include <stdio.h>

#include "base/text.h"
#include "counters/objects/objects.h"
#include "system/proc/interrupt_table.h"

enum {
    INTERRUPTS = 1 << 0,
    SOFTIRQS = 1 << 1
};

// The columns of /proc/stat. User and nice time include the guests'.
enum {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    GUEST,
    GUEST_NICE,
    STATE_COUNT
};

enum {
    PROCESSOR_TIME,
    USER_TIME,
    PRIVILEGED_TIME,
    INTERRUPT_TIME,
    DPC_TIME,
    IDLE_TIME,
    IO_WAIT_TIME,
    STEAL_TIME,
    NICE_TIME,
    GUEST_TIME,
    INTERRUPT_RATE,
    DPC_RATE,
};

#define SHARE COUNTER_SAMPLE_FRACTION, COUNTER_UNIT_SECONDS, 0

static const struct counter_definition counters[] = {
    [PROCESSOR_TIME] = {"% Processor Time", SHARE, "/proc/stat: all but idle and iowait",
                        "Time that was not idle: user, privileged and stolen time."},
    [USER_TIME] = {"% User Time", SHARE, "/proc/stat: user + nice",
                   "Time in programs' own code, and in guests."},
    [PRIVILEGED_TIME] = {"% Privileged Time", SHARE, "/proc/stat: system + irq + softirq",
                         "Time in the kernel, interrupts included."},
    [INTERRUPT_TIME] = {"% Interrupt Time", SHARE, "/proc/stat: irq",
                        "Time in hardware interrupt handlers. Many kernels count it only with "
                        "CONFIG_IRQ_TIME_ACCOUNTING."},
    [DPC_TIME] = {"% DPC Time", SHARE, "/proc/stat: softirq",
                  "Time in softirqs, which are Linux's deferred procedure calls."},
    [IDLE_TIME] = {"% Idle Time", SHARE, "/proc/stat: idle + iowait", "Time with nothing to run."},
    [IO_WAIT_TIME] = {"% IO Wait Time", SHARE, "/proc/stat: iowait",
                      "The part of idle time in which a thread that last ran here waited for I/O."},
    [STEAL_TIME] = {"% Steal Time", SHARE, "/proc/stat: steal",
                    "Time in which the hypervisor ran something else."},
    [NICE_TIME] = {"% Nice Time", SHARE, "/proc/stat: nice",
                   "The part of user time that ran at a lowered priority."},
    [GUEST_TIME] = {"% Guest Time", SHARE, "/proc/stat: guest + guest_nice",
                    "The part of user time that ran virtual machines."},
    [INTERRUPT_RATE] = {"Interrupts/sec", COUNT_RATE, INTERRUPTS, "/proc/interrupts",
                        "Hardware interrupts, with those of timers and of other processors."},
    [DPC_RATE] = {"DPCs Queued/sec", COUNT_RATE, SOFTIRQS, "/proc/softirqs", "Softirqs that ran."},
};

struct counts_by_cpu VECTOR_OF(struct counter_raw);

static void sum_columns(struct counter_sink *sink, const char *path, struct counts_by_cpu *sums)
{
    const char *text;
    struct error *err = kernel_file_read(counter_sink_files(sink), path, &text);
    if (err) {
        counter_sink_warn(sink, "%s", err->message);
        error_destroy(err);
        return;
    }
    CLEANUP(interrupt_table_deinit) struct interrupt_table table;
    interrupt_table_init(&table, text);
    while (interrupt_table_next(&table)) {
        for (size_t i = 0; i < table.counts.count; i++) {
            struct counter_raw *sum = vector_slot(sums, table.cpus.items[i]);
            *sum = counter_known(sum->value + table.counts.items[i], 0);
        }
    }
}

static void set_times(const uint64_t *ticks, uint64_t tick_ns, struct counter_raw *raws)
{
    uint64_t user = ticks[USER] + ticks[NICE], idle = ticks[IDLE] + ticks[IOWAIT];
    uint64_t privileged = ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
    uint64_t busy = user + privileged + ticks[STEAL];
    const uint64_t parts[] = {
        [PROCESSOR_TIME] = busy,        [USER_TIME] = user,
        [PRIVILEGED_TIME] = privileged, [INTERRUPT_TIME] = ticks[IRQ],
        [DPC_TIME] = ticks[SOFTIRQ],    [IDLE_TIME] = idle,
        [IO_WAIT_TIME] = ticks[IOWAIT], [STEAL_TIME] = ticks[STEAL],
        [NICE_TIME] = ticks[NICE],      [GUEST_TIME] = ticks[GUEST] + ticks[GUEST_NICE],
    };
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        raws[i] = counter_known(parts[i] * tick_ns, (busy + idle) * tick_ns);
}

static struct error *collect(const struct counter_object *object, struct counter_sink *sink)
{
    struct kernel_files *files = counter_sink_files(sink);
    AUTO_VECTOR struct counts_by_cpu interrupts = {0};
    AUTO_VECTOR struct counts_by_cpu softirqs = {0};
    if (counter_sink_needs(sink) & INTERRUPTS)
        sum_columns(sink, "/proc/interrupts", &interrupts);
    if (counter_sink_needs(sink) & SOFTIRQS)
        sum_columns(sink, "/proc/softirqs", &softirqs);

    const char *text;
    TRY(kernel_file_read(files, "/proc/stat", &text));
    // The kernel's own line of totals jumps when a CPU goes offline, so it is not used.
    for_each_line (line, text) {
        if (!text_starts_with(line, "cpu") || line[strlen("cpu")] == ' ')
            continue;
        const char *next = line + strlen("cpu");
        uint64_t cpu, ticks[STATE_COUNT] = {0};
        if (!scan_numbers(&next, &cpu, 1) || scan_numbers(&next, ticks, STATE_COUNT) <= IDLE)
            continue;
        char name[24];
        snprintf(name, sizeof(name), "%u", (unsigned)cpu);
        struct counter_raw *raws = counter_sink_add(sink, &(struct counter_instance){.name = name});
        if (!raws)
            continue;
        set_times(ticks, files->tick_ns, raws);
        raws[INTERRUPT_RATE] = *vector_slot(&interrupts, cpu);
        raws[DPC_RATE] = *vector_slot(&softirqs, cpu);
    }
    return NULL;
}

const struct counter_object processor_object = {
    .name = "Processor",
    .description = "Each online CPU, by number. Times in _Total are the mean.",
    .counters = counters,
    .counter_count = ARRAY_COUNT(counters),
    .has_instances = true,
    .sums_total = true,
    .collect = collect,
};
