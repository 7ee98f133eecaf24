// What the steps of withholding share.
#pragma once

#include "analysis/withhold/withhold.h"

#define KERNEL_NAME_LENGTH 15

struct withholding {
    struct model *model;
    const struct selection *selection;
    bool *shown_threads, *shown_processes; // By id.
    bool hides_processes; // Or programs, or threads that the filter excludes by id.
};

void withhold_target(const struct withholding *withholding, bool with_arguments);
void withhold_programs(const struct withholding *withholding);
void withhold_counters(const struct withholding *withholding);
