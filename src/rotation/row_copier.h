// Copies rows from one trace after another into a new one, with new ids and shifted times.
//
// The new trace defines only what its rows use, and defines that once, however many sources have
// it. So the same copier cuts a recording into periods, and joins periods into one trace. Sources
// may be damaged: an id without a definition has none in the new trace either.
#pragma once

#include "rotation/task_copier.h"
#include "trace/event_types.h"
#include "trace_writer/circular/generation_merger.h"
#include "trace_writer/event_encoder.h"

// Assigns ids by content: rows with equal contents get the same id.
struct content_ids {
    struct id_map by_content;
    struct id_vector by_source_id;
};

enum content_table {
    IDS_OF_SOURCES,
    IDS_OF_EVENT_TYPES,
    IDS_OF_COUNTERS,
    IDS_OF_HANDLERS,
    IDS_OF_FILES,
    IDS_OF_PMC_EVENTS,
    CONTENT_TABLE_COUNT,
};

// A copier must not move.
struct row_copier {
    struct trace_writer *writer;
    struct task_copier tasks; // Also holds the time offset.
    struct stack_tree stacks;
    struct generation_merger code;
    struct content_ids ids[CONTENT_TABLE_COUNT];
    struct event_types source_types;
    struct text_vector source_counters; // The counters' paths, by id.
    // CPU time totals: the source's at the copy's time 0, the earlier sources', and the latest.
    struct trace_usage usage_at_origin, usage_before, usage;
    struct totals totals; // The samples, events and losses that have been copied.

    struct id_map located_frames, stored_code, code_lines, notes; // Sets of what has been copied.
    uint32_t locating_frame; // The frame whose locations are being copied, or 0.
    uint64_t pmc_source_count;
    struct event_encoder encoder;
    struct buffer storage;
};

void row_copier_init(struct row_copier *copier, struct trace_writer *writer, int64_t offset_ns);
void row_copier_deinit(struct row_copier *copier);
// Forgets the source's definitions, before those of the next. The CPU time total continues.
void row_copier_next_source(struct row_copier *copier, int64_t offset_ns);

// Whether rows of the table are to be added before the rows that use them are copied.
bool row_copier_takes_definitions(uint32_t table);
// The row's id must be plausible. Returns false if the row is invalid.
bool row_copier_define(struct row_copier *copier, uint32_t table, const union trace_row *row);
// Copies a timed row, or a row of lines or code, which must follow all timed rows. The caller
// handles properties, checkpoints and the end row.
void row_copier_copy(struct row_copier *copier, uint32_t table, const union trace_row *row);
// Copies the block's events from `from_ns` up to and including `to_ns`, in the source's time.
void row_copier_copy_events(struct row_copier *copier, const struct trace_event_block *block,
                            uint64_t from_ns, uint64_t to_ns);
// Reserves an id for an event type that the caller defines.
uint32_t row_copier_reserve_event_type(struct row_copier *copier);
