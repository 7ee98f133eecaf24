// How often each interrupt handler and softirq ran, and for how long.
//
// A run's time is its own: whatever interrupted it, and whatever callbacks it ran, have their own
// rows. So totals can be added up without counting anything twice.
#pragma once

#include "select/selection.h"

enum interrupt_grouping {
    BY_HANDLER_AND_CPU, // The table `interrupts`.
    BY_HANDLER,         // The table `handlers`.
    BY_MODULE,          // The table `modules`.
};

// Costliest first. Of the filter, only the CPUs and the times apply.
struct table *add_interrupt_table(const struct selection *selection,
                                  enum interrupt_grouping grouping, struct answer *answer);

// Numbers the model's handlers. Handlers with the same description get the same number, as when a
// driver has been loaded twice.
void identify_handlers(const struct model *model, enum interrupt_grouping grouping,
                       struct id_vector *ret);
// The cells `kind` and `module`, and with `whole`, `irq` and `name`.
void put_handler(const struct model *model, const struct model_handler *handler, bool whole,
                 struct table *table);
