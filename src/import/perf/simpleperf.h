// What Android's simpleperf adds to the format: features from 128, and records from 32768.
//
// It is recorded on a device and read elsewhere, so it stores the symbols that its samples hit.
#pragma once

#include "base/string_pool.h"
#include "binary/kallsyms.h"

enum simpleperf_feature {
    SIMPLEPERF_FEATURE_FILES = 128,
    SIMPLEPERF_FEATURE_META_INFO = 129,
    SIMPLEPERF_FEATURE_FILES_2 = 132,
    SIMPLEPERF_FEATURE_FIRST_MAPPINGS = 134, // Records that belong before the data.
};

enum simpleperf_record {
    SIMPLEPERF_RECORD_KALLSYMS = 32769,
    SIMPLEPERF_RECORD_FILE = 32770,
    SIMPLEPERF_RECORD_SYMBOL = 32771,
    SIMPLEPERF_RECORD_SPLIT = 32772, // A piece of a record of more than 64 KiB.
    SIMPLEPERF_RECORD_SPLIT_END = 32773,
    SIMPLEPERF_RECORD_EVENT_IDS = 32774,
    SIMPLEPERF_RECORD_TRACING_DATA = 32777,
    SIMPLEPERF_RECORD_LIMIT = 32832,
};

static inline bool is_simpleperf_record(uint32_t type)
{
    return type >= SIMPLEPERF_RECORD_KALLSYMS && type < SIMPLEPERF_RECORD_LIMIT;
}

enum stored_file_kind {
    STORED_KERNEL,
    STORED_KERNEL_MODULE,
    STORED_ELF,
    STORED_DEX,      // Its addresses are offsets in the file.
    STORED_PERF_MAP, // Its path is perf-PID.map.
};

#define STORED_OFFSET_UNKNOWN UINT64_MAX

struct stored_file {
    uint32_t kind;
    // Where its code starts: as an address, and as an offset in the file or in a module's memory.
    uint64_t code_address, code_offset;
    struct symbol_table symbols;
    bool is_finished;
};

// A file from perf leaves this struct zeroed.
struct simpleperf {
    bool is_recorder;
    bool traces_off_cpu;
    const char *version; // May be NULL.
    uint64_t ended_unix_ns;
    struct string_pool paths;
    VECTOR(struct stored_file *) files; // By path, from 1.
    struct id_map files_by_id;          // To paths, for the records of old versions.
    struct kallsyms kallsyms;
};

struct perf_description;

void simpleperf_deinit(struct simpleperf *simpleperf);

// These functions return false for malformed input.
bool simpleperf_add_feature(struct perf_description *description, uint64_t feature,
                            struct bytes contents);
bool simpleperf_add_record(struct perf_description *description, uint32_t type, struct bytes body);

// Returns NULL if simpleperf stored nothing for `path`.
const struct stored_file *simpleperf_find_file(struct simpleperf *simpleperf, const char *path);
