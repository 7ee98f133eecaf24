// Turns the slow passes of a kernel module's probes into events.
#pragma once

#include "capture/capture.h"
#include "system/published/module_probes.h"

// Zeroed, it reads nothing.
struct pass_reader {
    const struct module_probes *module;
    uint64_t ticks_per_second, threshold_ticks;
    VECTOR(uint64_t) last_passes;        // By area.
    VECTOR(struct event_layout) layouts; // By probe; zero until it has an event.
};

// Has the module keep its slow passes from now on.
MUST_CHECK struct error *pass_reader_init(struct pass_reader *reader, const struct capture *capture,
                                          const struct module_probes *module,
                                          uint64_t ticks_per_second);
// Has it stop.
void pass_reader_deinit(struct pass_reader *reader);

// A module has one threshold for all who record it. This lowers it if another has raised it.
void pass_reader_insist(struct pass_reader *reader, struct capture *capture);
void pass_reader_read(struct pass_reader *reader, struct capture *capture);
