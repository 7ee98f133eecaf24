// What the steps of withholding share.
#pragma once

#include "analysis/withhold/withhold.h"

#define KERNEL_NAME_LENGTH 15

struct withholding {
    struct model *model;
    const struct selection *selection;
    bool *shown_threads, *shown_processes; // By id.
    bool hides_processes;                  // Also true if only programs or threads are hidden.
};

void withhold_target(const struct withholding *withholding, bool with_arguments);
void withhold_programs(const struct withholding *withholding);
void withhold_counters(const struct withholding *withholding);
