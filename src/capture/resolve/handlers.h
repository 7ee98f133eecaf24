// Works out whose code an interrupt handler or softirq is.
#pragma once

#include "capture/resolve/kernel_frames.h"

struct defined_handler {
    struct trace_handler row; // Without its module.
    struct kernel_owner *owner;
};

// A zeroed struct is empty.
struct defined_handlers {
    VECTOR(struct defined_handler) list;
    struct arena names;
};

void defined_handlers_deinit(struct defined_handlers *defined);
// Writes the handlers again, for a new generation.
void redefine_handlers(const struct defined_handlers *defined, struct kernel_frames *kernel);
void define_handler(struct defined_handlers *defined, struct kernel_frames *kernel,
                    const struct handler_message *handler);
