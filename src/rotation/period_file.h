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
    char name[NAME_MAX + 1]; // The one that it was written under.
    uint64_t recording;      // When its recording began, since 1970. This identifies that too.
    uint64_t offset_ns;      // From then to the period's start, on the recording's clock.
    uint64_t start_unix_ns;  // The period's start, on the wall clock.
    uint64_t state_type;     // Of the events that restate each thread's state at the start, or 0.
};

// The start on a clock that runs on exactly from one period of a recording to the next.
static inline uint64_t period_position_ns(const struct period_header *header)
{
    return header->recording + header->offset_ns;
}

void period_header_write(const struct period_header *header, struct trace_writer *writer);
// Whether it is one of those that `period_header_write` writes.
bool is_period_property(const char *name);
// False if the file is no period.
bool period_header_read(int fd, struct period_header *ret);

// The part of a name that gives the start. These sort as the times do.
struct short_text period_time_text(uint64_t start_unix_ns);
// The caller frees it.
char *period_name(const char *session, uint64_t start_unix_ns);
// Points at that part of the name, or is NULL if no period could have the name.
const char *period_time_in_name(const char *name);
bool period_name_is_of(const char *name, const char *session);

// Appends the names in the folder that end in .tide, in no order. Returns an errno.
int list_trace_names(int folder_fd, struct arena *arena, struct text_vector *ret);
