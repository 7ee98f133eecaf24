// The files of a rotated recording: one complete trace for each period, all in one folder.
//
// A file is named SESSION-2026-03-01T12-00-05.250Z.tide, for its start. The name only puts files
// in order. Whether a file is a period, and whose, is told by its properties.
#pragma once

#include <limits.h>

#include "base/arena.h"
#include "base/text.h"
#include "trace_writer/writer.h"

// These properties are in the first chunk.
struct period_header {
    char name[NAME_MAX + 1]; // The file's original name.
    uint64_t recording;      // The recording's start since 1970, which also identifies it.
    uint64_t offset_ns;      // The period's start, on the recording's clock.
    uint64_t start_unix_ns;  // The period's start, on the wall clock.
    uint64_t state_type;     // The type of the events that give each thread's initial state, or 0.
};

// The period's start, on a clock that is continuous across the periods of one recording.
static inline uint64_t period_position_ns(const struct period_header *header)
{
    return header->recording + header->offset_ns;
}

void period_header_write(const struct period_header *header, struct trace_writer *writer);
// Whether `period_header_write` writes a property of this name.
bool is_period_property(const char *name);
// Returns false if the file is not a period.
bool period_header_read(int fd, struct period_header *ret);

// The part of a file name that gives the period's start. The texts sort in time order.
struct short_text period_time_text(uint64_t start_unix_ns);
// The caller frees the name.
char *period_name(const char *session, uint64_t start_unix_ns);
// Points at the time in a period's file name. Returns NULL if the name has another form.
const char *period_time_in_name(const char *name);
bool period_name_is_of(const char *name, const char *session);

// Appends the names in the folder that end in .tide, in no order. Returns an errno.
int list_trace_names(int folder_fd, struct arena *arena, struct text_vector *ret);
