// A jitdump file, jit-PID.dump: a JIT compiler's log of the code that it loads and moves, with the
// time of each change, the code itself, and sometimes its source lines and CFI. The process maps
// the file as executable, which tells a profiler where it is.
//
// The log is replayed: `jitdump_advance` applies it up to a time, and the lookups then answer for
// that time. Only names stay in memory. The rest is read from the file when it is asked for.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "binary/architecture.h"
#include "binary/range_tree.h"
#include "binary/symbol_table.h"

struct file_span {
    uint64_t offset;
    uint32_t size; // 0 if there is none.
};

struct jitdump_function {
    struct symbol symbol; // Where it is now.
    process_address loaded_at;
    uint64_t index;
    struct file_span code, lines, unwinding;
};

struct jitdump {
    int fd;
    const char *problem; // Why the file, or the rest of it, cannot be read; or NULL.
    bool has_skipped_damage;
    // The next five fields come from the file's header, and are valid once `offset` is not 0.
    bool is_swapped;
    bool counts_cycles; // Its times are the CPU's counter, and not CLOCK_MONOTONIC.
    bool is_from_v8;
    unsigned elf_machine;
    uint32_t pid;

    uint64_t offset;    // The offset of the next record.
    uint64_t file_size; // At the last check.
    uint64_t last_time; // The time of the last record that was applied.
    uint64_t next_time; // The time of the next record, or 0 if it has not been written.
    // The file ends before a header or within a record, so its writer is holding more in a buffer.
    bool is_behind;
    // Unless this is 0, a record with a later time is from an unknown clock, and is applied at
    // once.
    uint64_t latest_possible_time;
    struct buffer window;
    uint64_t window_offset;

    // Line and unwinding records come before the record that loads their function.
    struct file_span next_lines, next_unwinding;
    process_address next_lines_address;
    bool has_early_lines, has_lines_past_elf_header;

    struct range_tree ranges;
    VECTOR(struct jitdump_function *) functions; // Includes functions that have been replaced.
    struct id_map by_index;                      // To `functions`, from 1.
    struct arena arena;
};

// Whether a mapped file's name is that of a jitdump.
bool jitdump_is_named(const char *path);

// Takes over `fd`. The file may still be empty.
void jitdump_init(struct jitdump *dump, int fd);
void jitdump_deinit(struct jitdump *dump);
// Reads the header if that has not been done. False if there is none yet, or it is bad.
bool jitdump_read_header(struct jitdump *dump);
// What is wrong with the file and what to do, or NULL. The caller frees it.
char *jitdump_describe_problem(const struct jitdump *dump);
// Applies the next record if it is whole, and not later than `time`, which is on the file's own
// clock. `*ret` gets the function that it has placed, or NULL.
bool jitdump_step(struct jitdump *dump, uint64_t time, const struct jitdump_function **ret);
// Applies all records up to `time`, and returns how many functions they placed. A dump cannot be
// rewound.
size_t jitdump_advance(struct jitdump *dump, uint64_t time);
// Applies the whole log at once, for addresses that have no time on the file's clock. Each function
// then covers every address that it has ever had. An address that has had two names has no
// function.
void jitdump_apply_without_time(struct jitdump *dump);
// Frees the functions that have been replaced, and moves the others.
void jitdump_compact(struct jitdump *dump);

// The function lives until the dump is compacted, even once it has been replaced or has moved.
const struct jitdump_function *jitdump_find(const struct jitdump *dump, process_address address);

// In the next three calls, `function` is the function that contains `address`.

// The line, or 0 if it has none. `file` gets the name of the source file.
unsigned jitdump_find_line(const struct jitdump *dump, const struct jitdump_function *function,
                           process_address address, struct buffer *file);
// False if its unwinding information gives no rule.
bool jitdump_find_rule(const struct jitdump *dump, const struct jitdump_function *function,
                       process_address address, struct unwind_rule *ret);
// Replaces `code` with as much of `*range` as the function has, and narrows `*range` to that.
bool jitdump_read_code(const struct jitdump *dump, const struct jitdump_function *function,
                       struct address_range *range, struct buffer *code);
