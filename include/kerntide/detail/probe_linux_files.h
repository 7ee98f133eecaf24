/* SPDX-License-Identifier: MIT OR GPL-2.0 */
// What an instrumented module shows in debugfs, under kerntide-NAME/. For its runtime and the
// kerntide command. Modules outlive releases, so any change here takes a new version.
//
//     index       struct kt_module_index, then for each probe its mode as one byte, its name and
//                 its description, both terminated
//     cpuN        struct kt_module_area
//     shared      the same, for passes that came while their CPU had no area
//     control     takes "start", "dump" or "reset". It is a link to the parameter below, which
//                 exists even before the folder does
//     hold        1 asks the module to wait as it unloads, until a reader has written 0
//     threshold   a pass of this many ticks, its own cost included, goes in its area's ring too
#ifndef KERNTIDE_DETAIL_PROBE_LINUX_FILES_H
#define KERNTIDE_DETAIL_PROBE_LINUX_FILES_H

#include <kerntide/detail/probe_record.h>

#define KT_MODULE_FOLDER_PREFIX "kerntide-"
#define KT_MODULE_PARAMETER "kerntide_probes"
#define KT_MODULE_MAGIC 0x504d544b // "KTMP". Every version starts with the magic and the version.
#define KT_MODULE_VERSION 1

struct kt_module_index {
    unsigned magic, version;
    kt_word started_ns; // On CLOCK_MONOTONIC_RAW. Distinguishes loads of one module.
    unsigned probe_count, cpu_limit;
    unsigned resets;          // Twice the number of resets; odd during a reset.
    unsigned unloading;       // The figures are final.
    kt_word unsettled_passes; // Passes whose nested probes' cost could not be subtracted.
};

struct kt_module_figures {
    struct kt_probe_record record;
    struct kt_probe_record baseline; // A copy at the last reset, so that a reset needs no lock.
};

#define KT_MODULE_RING_SIZE 4096

struct kt_module_pass {
    kt_word number;  // From 1. Written last.
    kt_word time_ns; // The time of the exit, on CLOCK_MONOTONIC_RAW.
    kt_word ticks;
    unsigned probe;
    unsigned tid; // 0 in an interrupt.
};

struct kt_module_area {
    struct kt_calibration calibrations[2]; // By mode. The shared area has none.
    // The latest passes over the threshold, by number. A slot is claimed here before it is written.
    kt_word last_pass;
    struct kt_module_pass ring[KT_MODULE_RING_SIZE];
    struct kt_module_figures probes[];
};

#endif
