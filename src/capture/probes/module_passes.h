// Turns the slow passes of a kernel module's probes into events.
#pragma once

#include "capture/sender.h"
#include "capture/task_table.h"
#include "system/published/module_probes.h"

// What the readers of all modules have in common.
struct pass_settings {
    struct sender *sender;
    const struct task_table *tasks;
    uint64_t min_pass_ns, ticks_per_second;
};

// A zeroed reader reads nothing.
struct pass_reader {
    const struct module_probes *module;
    struct pass_settings settings;
    uint64_t threshold_ticks;
    VECTOR(uint64_t) last_passes;        // By area.
    VECTOR(struct event_layout) layouts; // By probe; zero until it has an event.
};

// Makes the module keep its slow passes from now on.
MUST_CHECK struct error *pass_reader_init(struct pass_reader *reader,
                                          const struct module_probes *module,
                                          struct pass_settings settings);
// Makes the module stop keeping them.
void pass_reader_deinit(struct pass_reader *reader);

// A module has one threshold for all its recorders. This lowers it again if another recorder has
// raised it.
void pass_reader_restore_threshold(struct pass_reader *reader);
void pass_reader_read(struct pass_reader *reader);
