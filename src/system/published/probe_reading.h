// The figures of one probe on one thread or CPU, as read from a program or a kernel module.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <kerntide/detail/probe_record.h>

#define PROBE_NO_CPU UINT32_MAX

// All that it points at lasts for one call of a visitor.
struct probe_reading {
    // Together, the same in every reading of one record: its program or load of a module, and it.
    uint64_t origin;
    uint32_t key;

    const char *name, *description;
    bool fast;
    const char *owner; // The process's name, or the module's.
    uint32_t pid;      // 0 for a module.
    uint32_t tid, cpu; // 0 and PROBE_NO_CPU if it is not of one.
    const char *thread;

    const struct kt_probe_record *record; // Since the start. A probe that has not run has one too.
    const struct kt_probe_record *baseline; // As of the last reset, or NULL.
    struct kt_calibration calibration;      // For its mode.
};

typedef void probe_visitor(void *context, const struct probe_reading *reading);
