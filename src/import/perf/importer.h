// The state of one import, which its parts share.
#pragma once

#include "binary/perf_map.h"
#include "binary/unwind/generated_rules.h"
#include "binary/unwind/walk.h"
#include "import/perf/deferred.h"
#include "import/perf/file.h"
#include "import/perf/import.h"
#include "trace_writer/stack_tree.h"
#include "trace_writer/tasks.h"

// `base` is what to add to a module's address to look it up.
struct based_symbols {
    const struct symbol_table *table;
    uint64_t base;
};

// Anything that is mapped, in a process or in the kernel.
struct imported_module {
    struct code_object code; // Must be first: a walked frame's object is cast to the module.
    struct trace_module row; // The id is 0 until a frame is in the module.
    uint64_t inode, inode_generation;
    process_address first_mapped_at;

    // Sources of names other than a binary.
    struct based_symbols kernel_symbols, stored_symbols;
    struct perf_map map;
    struct generated_rules dumped; // Its `code` is NULL unless there is a jitdump.
    const char *why_unnamed;       // The reason to report if a frame of generated code has no name.
    struct range_map announced;    // Maps generated kernel code to its symbols.
    bool has_unnamed_frame;
    // For one of the many pieces of a JIT's code: the module that the trace has for them all.
    struct imported_module *whole;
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
    VECTOR(struct jitdump *) timed_dumps; // The jitdumps on perf's clock. Their modules own them.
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

    struct kallsyms cached_kallsyms;
    VECTOR(bool) is_switched_out; // By thread, where switches are inferred from samples.

    uint64_t opening_time, first_time, last_ns;
    uint64_t omissions[OMISSION_COUNT];
    uint64_t lost_in_rings, lost_in_total, chained_samples, lbr_samples;
    uint32_t lbr_depth;
    bool has_unlisted_mappings;
    struct arena arena;
};

// An MMAP or MMAP2 record.
struct mapping {
    uint32_t pid, tid;
    uint64_t start, size, offset, inode, inode_generation;
    uint32_t protection;
    struct bytes build_id;
    const char *path;
};

// modules.c
// Sets `*ret_is_new` if the module has just been made, and so has yet to be looked for.
struct imported_module *import_module(struct importer *importer, enum module_kind kind,
                                      const char *path, const struct mapping *mapping,
                                      bool *ret_is_new);
// The module of a process's generated code.
struct imported_module *import_jit_module(struct importer *importer, uint32_t pid);
void import_mapping(struct importer *importer, const struct perf_record *record, uint64_t time_ns);
void import_kernel_symbol(struct importer *importer, const struct perf_record *record);
void import_release_modules(struct importer *importer);

// binaries.c
// These find what this machine has of a module, if that can be shown to be what was recorded.
void import_find_binary(struct importer *importer, struct imported_module *module);
void import_find_kernel_names(struct importer *importer, struct imported_module *module);

// generated_code.c
void import_find_perf_map(struct importer *importer, struct imported_module *module);
// For each file that a process maps, which may be its runtime or a jitdump.
void import_note_file(struct importer *importer, const struct mapping *mapping);
// Brings the jitdumps to a record's time, on perf's clock.
void import_advance_jitdumps(struct importer *importer, uint64_t time);
// Returns whether the module's row has changed.
bool import_finish_generated_code(struct importer *importer, struct imported_module *module);

// stored_names.c
// These apply the symbols that simpleperf stored. The first is for a process with no mappings yet.
void import_stored_perf_map(struct importer *importer, struct process *process);
// False if the mapping is not of Java code, whether compiled or interpreted.
bool import_java_mapping(struct importer *importer, const struct mapping *mapping,
                         struct range *range);
// For a mapping of the binary `range->object`. It corrects the bias, if no file gave one.
void import_stored_binary(struct importer *importer, const struct mapping *mapping,
                          struct range *range);
void import_stored_kernel(struct importer *importer, const struct mapping *mapping,
                          const struct range *range);

// frames.c
// Writes the modules again of which more is now known.
void import_finish_modules(struct importer *importer);
// `space` is a process's or the kernel's.
uint32_t import_frame_at(struct importer *importer, const struct range_map *space,
                         process_address address);
uint32_t import_frame_in(struct importer *importer, struct imported_module *module,
                         file_address address);

// lbr.c
// Adds the callers to the importer's stack, and first the function that they lead to, if needed.
enum stack_ending import_lbr_callers(struct importer *importer, const struct process *process,
                                     struct fields branches, bool needs_callee);

// samples.c
void import_sample(struct importer *importer, const struct perf_record *record, uint64_t time_ns);
void import_deferred_chain(struct importer *importer, const struct perf_record *record,
                           uint64_t time_ns);
