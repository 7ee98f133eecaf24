// Reads events from a trace or a running session, and this machine's performance counters, for C11
// and C++17. Link with `pkg-config --libs kerntide-trace`.
//
//     struct kt_trace *trace;
//     struct kt_trace_error *error = kt_trace_open("trace.tide", &trace);
//     ...
//     const struct kt_trace_event *event;
//     enum kt_trace_step step;
//     while ((step = kt_trace_next(trace, -1, &event)) > KT_TRACE_END)
//         if (step == KT_TRACE_EVENT)
//             puts(kt_trace_event_name(event));
//     kt_trace_close(trace);
//
// A trace is for one thread at a time, and traces share nothing. An event and its values last until
// the next call of kt_trace_next, and names until the trace is closed. Names and text are the
// traced program's, and may hold any bytes. If memory runs out, the library aborts. docs/events.md
// has the rest.
#ifndef KERNTIDE_TRACE_H
#define KERNTIDE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct kt_trace;
struct kt_trace_event;
struct kt_trace_error;

// Returns a sentence with the cause and the next step.
const char *kt_trace_error_message(const struct kt_trace_error *error);
// Returns the errno behind the error, or 0.
int kt_trace_error_number(const struct kt_trace_error *error);
// Accepts NULL.
void kt_trace_error_free(struct kt_trace_error *error);

// The two ways to open a trace return NULL, or an error for the caller to free, in which case
// `*ret` is NULL.
struct kt_trace_error *kt_trace_open(const char *path, struct kt_trace **ret);
// Follows a running session. The trace has every event that happens after the call returns, and may
// have a few earlier ones.
struct kt_trace_error *kt_trace_follow(const char *session, struct kt_trace **ret);
// Accepts NULL. A followed session keeps running.
void kt_trace_close(struct kt_trace *trace);

// Adds events to the selection. Without any call, all events are read. The names are patterns as in
// a shell, in any letter case, and NULL matches all. Losses are always read.
void kt_trace_select(struct kt_trace *trace, const char *provider, const char *name);
// Reads only the events in [from_ns, to_ns). Call it before the first kt_trace_next.
void kt_trace_select_time(struct kt_trace *trace, uint64_t from_ns, uint64_t to_ns);

enum kt_trace_step {
    // The trace ended early: the file is cut or damaged, or the session broke off. kt_trace_failure
    // says which.
    KT_TRACE_BROKEN = -1,
    KT_TRACE_END = 0,
    KT_TRACE_EVENT = 1,
    // Events were lost here. This is kerntide:lost, with the fields count, reason and span_ns.
    KT_TRACE_LOSS = 2,
    // A session had nothing more in the time given, or a signal came. There is no event.
    KT_TRACE_AGAIN = 3,
};

// Reads the next event in order of time. Waits for a session up to `timeout_ms`, or for ever if
// that is negative. `*ret` is NULL if there is no event.
enum kt_trace_step kt_trace_next(struct kt_trace *trace, int timeout_ms,
                                 const struct kt_trace_event **ret);
// Returns the reason after KT_TRACE_BROKEN, and otherwise NULL. The trace owns the error.
const struct kt_trace_error *kt_trace_failure(const struct kt_trace *trace);
// For a session, a descriptor to poll for reading after KT_TRACE_AGAIN. For a file, -1.
int kt_trace_descriptor(const struct kt_trace *trace);
// The events lost in the whole of a file, or in a session so far.
uint64_t kt_trace_lost_events(const struct kt_trace *trace);
// Returns the trace's time 0 in nanoseconds since 1970, or 0 while that is unknown.
uint64_t kt_trace_start_unix_ns(const struct kt_trace *trace);

// Returns the time since the start of the trace.
uint64_t kt_trace_event_time_ns(const struct kt_trace_event *event);
// The CPU, pid and tid are -1 if they are not known.
int kt_trace_event_cpu(const struct kt_trace_event *event);
int kt_trace_event_pid(const struct kt_trace_event *event);
int kt_trace_event_tid(const struct kt_trace_event *event);
const char *kt_trace_event_process_name(const struct kt_trace_event *event);
const char *kt_trace_event_thread_name(const struct kt_trace_event *event);

const char *kt_trace_event_provider(const struct kt_trace_event *event);
const char *kt_trace_event_name(const struct kt_trace_event *event);
// Returns the number of the event's type. Events of one type have the same names and fields, so a
// lookup can be cached by type. Events with the same names may have different types.
uint32_t kt_trace_event_type(const struct kt_trace_event *event);
// Returns 1 (critical) to 5 (verbose), or 0 if the event has no level.
unsigned kt_trace_event_level(const struct kt_trace_event *event);
uint64_t kt_trace_event_keywords(const struct kt_trace_event *event);

// Field 0 of a start or a stop is the id of its activity.
enum kt_trace_opcode {
    KT_TRACE_PLAIN = 0,
    KT_TRACE_START = 1,
    KT_TRACE_STOP = 2,
};

enum kt_trace_opcode kt_trace_event_opcode(const struct kt_trace_event *event);
// Gives the duration of the activity that this event stops. False if the event is not a stop, or
// has no start.
bool kt_trace_event_duration_ns(const struct kt_trace_event *event, uint64_t *ret);

enum kt_trace_kind {
    KT_TRACE_NO_FIELD = -1,
    KT_TRACE_UNSIGNED = 0,
    KT_TRACE_SIGNED = 1,
    KT_TRACE_HEX = 2, // An address or a mask.
    KT_TRACE_BOOLEAN = 3,
    KT_TRACE_FLOAT = 4,
    KT_TRACE_DOUBLE = 5,
    KT_TRACE_TEXT = 6,
    KT_TRACE_BYTES = 7,
};

// Fields count from 0. Asking for one that is not there, or for a value that it cannot give, yields
// 0 or NULL.
int kt_trace_field_count(const struct kt_trace_event *event);
// -1 if the event has no such field.
int kt_trace_field_find(const struct kt_trace_event *event, const char *name);
const char *kt_trace_field_name(const struct kt_trace_event *event, int field);
// For an array, returns the kind of its elements.
enum kt_trace_kind kt_trace_field_kind(const struct kt_trace_event *event, int field);
bool kt_trace_field_is_array(const struct kt_trace_event *event, int field);

// The u64 and i64 calls read any integer or boolean, converted as by a cast. The f64 call reads any
// number.
uint64_t kt_trace_field_u64(const struct kt_trace_event *event, int field);
int64_t kt_trace_field_i64(const struct kt_trace_event *event, int field);
double kt_trace_field_f64(const struct kt_trace_event *event, int field);
// Returns a NUL-terminated copy of a text field.
const char *kt_trace_field_text(const struct kt_trace_event *event, int field);
// Returns text, bytes or an array as it is stored: not terminated, and not aligned.
const void *kt_trace_field_bytes(const struct kt_trace_event *event, int field, size_t *ret_size);

size_t kt_trace_array_length(const struct kt_trace_event *event, int field);
uint64_t kt_trace_array_u64(const struct kt_trace_event *event, int field, size_t index);
int64_t kt_trace_array_i64(const struct kt_trace_event *event, int field, size_t index);
double kt_trace_array_f64(const struct kt_trace_event *event, int field, size_t index);

// Frames count from 0, the innermost, and include inlined calls. An event without a stack has no
// frames. If the stack was not unwound to its root, the last frame is [truncated].
size_t kt_trace_frame_count(const struct kt_trace_event *event);
const char *kt_trace_frame_function(const struct kt_trace_event *event, size_t frame);
const char *kt_trace_frame_module(const struct kt_trace_event *event, size_t frame);
// Returns the address in the module's file, not in the process.
uint64_t kt_trace_frame_address(const struct kt_trace_event *event, size_t frame);
// These return NULL and 0 if the trace has no source line for the frame.
const char *kt_trace_frame_file(const struct kt_trace_event *event, size_t frame);
unsigned kt_trace_frame_line(const struct kt_trace_event *event, size_t frame);

// Performance counters, by the paths of docs/counter-reference.md.
//
//     const char *path = "\\Processor(_Total)\\% Processor Time";
//     struct kt_trace_counters *counters;
//     error = kt_trace_counters_open(&path, 1, 0, &counters);
//     ...
//     sleep(1);
//     double busy;
//     if (kt_trace_counters_collect(counters) &&
//         kt_trace_reading_value(kt_trace_counters_reading(counters, 0), &busy))
//         printf("%.1f\n", busy);
//
// A set of counters is for one thread at a time, and sets share nothing.
struct kt_trace_counters;
struct kt_trace_reading;

enum kt_trace_counters_flag {
    // A path may match nothing yet, as its instance or its application may come later.
    KT_TRACE_COUNTERS_PATIENT = 1 << 0,
};

// Opens the counters and makes a first collection, which the next collection's rates start from. A
// wrong path gives an error that names the wrong part and the near matches, and `*ret` is NULL.
struct kt_trace_error *kt_trace_counters_open(const char *const *paths, size_t path_count,
                                              unsigned flags, struct kt_trace_counters **ret);
// Accepts NULL.
void kt_trace_counters_close(struct kt_trace_counters *counters);
// Reads every counter that the paths match now, and returns how many there are. It does not wait.
size_t kt_trace_counters_collect(struct kt_trace_counters *counters);
// Returns a reading of the last collection, in the order of the paths, or NULL past the end. A
// reading and its names last until the next collection.
const struct kt_trace_reading *kt_trace_counters_reading(const struct kt_trace_counters *counters,
                                                         size_t index);
// When the last collection began, in nanoseconds since 1970.
uint64_t kt_trace_counters_unix_ns(const struct kt_trace_counters *counters);
// Gives each reason for missing values once, and then NULL. The text lasts as long as `counters`.
const char *kt_trace_counters_next_warning(struct kt_trace_counters *counters);

// Returns the path without wildcards, which kt_trace_counters_open accepts.
const char *kt_trace_reading_path(const struct kt_trace_reading *reading);
// The parts of the path, as plain text. The instance is NULL if the object has none.
const char *kt_trace_reading_object(const struct kt_trace_reading *reading);
const char *kt_trace_reading_instance(const struct kt_trace_reading *reading);
unsigned kt_trace_reading_instance_index(const struct kt_trace_reading *reading);
const char *kt_trace_reading_counter(const struct kt_trace_reading *reading);
const char *kt_trace_reading_description(const struct kt_trace_reading *reading);
// -1 if the instance belongs to no process.
int kt_trace_reading_pid(const struct kt_trace_reading *reading);
// False for a gap: a rate with nothing to start from, a reset, or a value that cannot be read.
bool kt_trace_reading_value(const struct kt_trace_reading *reading, double *ret);
// Gives the inputs of the counter's formula, in bytes, seconds or as a count. For a rate, the value
// is the total so far. The base is 0 unless the formula has one. False if they cannot be read.
bool kt_trace_reading_raw(const struct kt_trace_reading *reading, double *ret_value,
                          double *ret_base);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
