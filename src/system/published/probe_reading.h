// The figures of one probe on one thread or CPU, as read from a program or a kernel module.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <kerntide/detail/probe_record.h>

#define PROBE_NO_CPU UINT32_MAX

// Everything that a reading points at lasts for one call of a visitor.
struct probe_reading {
    // `origin` identifies the program or the load of a module, and `key` the record in it. Both are
    // the same in every reading of one record.
    uint64_t origin;
    uint32_t key;

    const char *name, *description;
    bool fast;
    const char *owner; // The process's name, or the module's.
    uint32_t pid;      // 0 for a module.
    uint32_t tid, cpu; // 0 and PROBE_NO_CPU where they do not apply.
    const char *thread;

    // Totals since the start. Set even for a probe that has not run.
    const struct kt_probe_record *record;
    const struct kt_probe_record *baseline; // As of the last reset, or NULL.
    struct kt_calibration calibration;      // For the probe's mode.
};

typedef void probe_visitor(void *context, const struct probe_reading *reading);
