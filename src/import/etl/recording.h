// Reads the files of one recording as a whole: first in file order, and then in time order.
//
// Each buffer is sorted by time, but a file is not. The survey notes when each buffer begins, so a
// merge holds only the buffers that overlap its current time.
#pragma once

#include "import/etl/file.h"

// Records that are in order of time: a buffer's own, or the switches that are packed in it.
struct record_run {
    struct etl_buffer buffer;
    int64_t first_ns;
    struct bytes kept; // The decompressed records, if there was room to cache them.
    uint32_t number;   // In the order of the files.
    uint16_t file;
    bool is_packed;
    // The first outgoing thread of a packed run, and of the CPU's next.
    uint32_t first_tid, next_tid;
};

struct recording_file {
    struct etl_file etl;
    int64_t end_ns; // As the header states it, or 0.
    uint64_t buffers, damaged_parts, first_damage_offset;
    bool is_cut;
};

// A zeroed recording has no files.
struct etl_recording {
    VECTOR(struct recording_file) files;
    uint64_t start_filetime;
    bool clocks_differ; // The files are then aligned only by the time of day.
    uint64_t max_bytes; // The limit on the total size of the buffers.

    // From the survey.
    VECTOR(struct record_run) runs;
    uint64_t records, compressed_buffers, bytes, misdated_records;
    // The buffers that say that something was lost before them.
    uint64_t buffers_after_loss, first_loss_ns, last_loss_ns;
    struct buffer_reader reader;
    struct buffer kept; // Never reallocated, since runs point into it.
};

void etl_recording_deinit(struct etl_recording *recording);
// `fd` and `name` stay the caller's.
MUST_CHECK struct error *etl_recording_add(struct etl_recording *recording, int fd,
                                           const char *name);

static inline const struct etl_clock *record_clock(const struct etl_recording *recording,
                                                   const struct etl_record *record)
{
    return &recording->files.items[record->file].etl.clock;
}

typedef void record_visitor(void *context, const struct etl_record *record);
// Visits every record once, in file order. Times can be negative, and `*ret_shift_ns` is what a
// merge will add to them.
MUST_CHECK struct error *etl_recording_survey(struct etl_recording *recording,
                                              record_visitor *visit, void *context,
                                              int64_t *ret_shift_ns);
// Visits the records in time order, with packed switches unpacked. No time is negative.
MUST_CHECK struct error *etl_recording_merge(struct etl_recording *recording, record_visitor *visit,
                                             void *context);

// For merge.c. Steps to the next record of a buffer, whose CPU and file `record` has already. A
// record without a plausible stamp keeps the time of the previous record.
enum record_step {
    STEP_RECORD,
    STEP_MISDATED_RECORD,
    STEP_END,
    STEP_DAMAGE
};
enum record_step recording_step(const struct etl_recording *recording, struct cursor *records,
                                struct etl_record *record);
