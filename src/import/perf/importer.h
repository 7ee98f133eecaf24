// The state of one import, which its parts share.
#pragma once

#include "binary/perf_map.h"
#include "binary/unwind/walk.h"
#include "import/perf/deferred.h"
#include "import/perf/file.h"
#include "import/perf/import.h"
#include "trace_writer/stack_tree.h"
#include "trace_writer/tasks.h"

// Anything that is mapped, in a process or in the kernel.
struct imported_module {
    struct code_object code; // First, so that a walked frame leads back here.
    struct trace_module row; // Its id is 0 until a frame is in it.
    uint64_t inode, inode_generation;
    process_address first_mapped_at;

    // Where its names come from, if not from a binary.
    const struct symbol_table *kernel_symbols;
    process_address kernel_base;
    struct perf_map map;
    struct range_map announced; // Generated kernel code, to its symbols.
};

// What the file holds that a trace has no place for.
enum omission {
    OMITTED_TRACEPOINT_FIELDS,
    OMITTED_BRANCH_STACKS,
    OMITTED_DATA_ADDRESSES,
    OMITTED_STACK_COPIES,
    OMITTED_NAMESPACES,
    OMITTED_CGROUPS,
    OMITTED_GUEST_CODE,
    OMITTED_OTHER_RECORDS,
    OMISSION_COUNT,
};

struct importer {
    const struct import_request *request;
    struct perf_file file;
    uint64_t recorded_by_unix_ns; // The recording was over by then.
    struct trace_writer *writer;
    struct tasks tasks;
    struct stack_tree stacks;

    struct string_pool identities;
    VECTOR(struct imported_module *) modules; // By identity, from 1.
    struct range_map kernel_space;
    struct imported_module unknown_module;
    struct id_map frames, functions;
    uint32_t module_count;

    struct id_vector sources; // By event; 0 until it has a sample.
    uint32_t source_count;
    struct id_map counters; // To `counts`, from 1.
    VECTOR(uint64_t) counts;
    struct walked_frames walked;
    struct id_vector stack;
    struct sample_queue samples;

    uint64_t first_time, last_ns;
    uint64_t omissions[OMISSION_COUNT];
    uint64_t lost_in_rings, lost_in_total, chained_samples;
    struct arena arena;
};

// modules.c
void import_mapping(struct importer *importer, const struct perf_record *record, uint64_t time_ns);
void import_kernel_symbol(struct importer *importer, const struct perf_record *record);
void import_release_modules(struct importer *importer);

// binaries.c
// These find what this machine has of a module, if that can be shown to be what was recorded.
void import_find_binary(struct importer *importer, struct imported_module *module);
void import_find_kernel_names(struct importer *importer, struct imported_module *module);
void import_find_perf_map(struct importer *importer, struct imported_module *module);

// frames.c
// `space` is a process's or the kernel's.
uint32_t import_frame_at(struct importer *importer, const struct range_map *space,
                         process_address address);
uint32_t import_frame_in(struct importer *importer, struct imported_module *module,
                         file_address address);

// samples.c
void import_sample(struct importer *importer, const struct perf_record *record, uint64_t time_ns);
void import_deferred_chain(struct importer *importer, const struct perf_record *record,
                           uint64_t time_ns);
