// The draining thread's end of the queue. All that goes into the trace is sent through it, and it
// counts what it has sent.
#pragma once

#include "base/arena.h"
#include "base/totals.h"
#include "capture/queue.h"
#include "os/clock.h"

// An observer of each row of timed calls. The row lasts only for the call.
struct probe_watch {
    void (*take)(struct probe_watch *watch, const struct trace_probe *row);
};

struct sender {
    struct queue *queue;
    struct event_watch *event_watch; // May be NULL.
    bool strict;
    struct probe_watch *probe_watch; // May be NULL.
    uint64_t start_ns; // On the clock, or 0 before the start. Times in messages count from here.

    struct totals sent;
    uint32_t event_type_count;
    struct text_vector notes;
    struct arena arena;
};

void sender_deinit(struct sender *sender);

static inline uint64_t sender_time(const struct sender *sender, uint64_t clock_ns)
{
    return clock_ns > sender->start_ns ? clock_ns - sender->start_ns : 0;
}

static inline uint64_t sender_now_ns(const struct sender *sender)
{
    return sender->start_ns ? sender_time(sender, clock_now_ns()) : 0;
}

// The header of a message that does not come from a ring.
static inline struct message sender_header(const struct sender *sender, enum message_kind kind)
{
    return (struct message){.kind = kind, .time_ns = sender_now_ns(sender), .cpu = INCIDENT_NO_CPU};
}

// Whether the resolver is so far behind that samples and events should be dropped.
static inline bool sender_is_behind(const struct sender *sender)
{
    return queue_is_full(sender->queue);
}

// Like queue_add.
static inline void *send_message(struct sender *sender, struct message header, size_t size)
{
    return queue_add(sender->queue, header, size);
}

// Adds a message for a sample or an event's stack. `ret_stack` gets the room for the copy of the
// user stack.
static inline struct sample_message *send_stack(struct sender *sender, struct message header,
                                                size_t size, size_t stack_size, uint8_t **ret_stack)
{
    sender->sent.samples += header.kind == MESSAGE_SAMPLE;
    return queue_add_with_attachment(sender->queue, header, size, stack_size, ret_stack);
}

// Sends a row, with a copy of its text and bytes.
void send_row(struct sender *sender, enum trace_table table, union trace_row row);
// Like send_row, for an incident or a block of events that belongs to the thread in `origin` at its
// time.
void send_thread_row(struct sender *sender, struct message origin, enum trace_table table,
                     union trace_row row);
// Takes the time and the CPU from `when`.
void send_incident(struct sender *sender, struct message when, enum incident_kind kind,
                   uint64_t count);
// Tells the user, and every later reader of the trace, of something that makes it incomplete.
PRINTF_LIKE(2) void send_note(struct sender *sender, const char *format, ...);
// Notes `refusal`, with what is recorded `instead`, and destroys it. `refusal` may be NULL.
void send_refusal(struct sender *sender, struct error *refusal, const char *instead);
// Like send_refusal, but under --strict returns the refusal instead.
MUST_CHECK struct error *sender_fall_back(struct sender *sender, struct error *refusal,
                                          const char *instead);
// Events of programs were lost, or their processes were missed. That fails --strict at the end.
void sender_mark_incomplete(struct sender *sender);
