// A program that a session is attached to, and what all of a session's programs share.
#pragma once

#include "base/string_pool.h"
#include "capture/pacer.h"
#include "capture/probes/tally.h"
#include "capture/providers/slot.h"
#include "capture/providers/tick_clock.h"
#include "capture/scope.h"
#include "system/published/program_catalog.h"
#include "trace_writer/event_encoder.h"

struct provider_session {
    const struct recording_scope *scope;
    struct sender *sender;
    struct kt_request request;
    struct tick_clock clock;
    struct event_encoder encoder; // Empty between rings.
    // Programs that describe an event alike share its type. The next two members are parallel.
    struct string_pool descriptions;
    VECTOR(struct event_layout) layouts;
    uint64_t mapped_rings;
    uint64_t poll_interval_ns; // As the smallest ring needs.
    bool found_probes;
};

struct program_event {
    struct event_layout layout; // The type is 0 if the session does not want the event.
    bool known;
};

struct program {
    struct provider_session *session;
    struct program_memory memory;
    struct slot slot;
    char name[TASK_NAME_SIZE];
    uint32_t own_pid;                    // In the program's own pid namespace.
    struct id_map tids;                  // From its ids to ours, in another PID namespace.
    VECTOR(struct program_event) events; // By the program's entry ids.
    VECTOR(struct program_ring *) rings;
    uint32_t segments_seen;
    struct id_vector pending_segments; // Counted, but not yet described.
    uint64_t events_without_ring;
    struct probe_tally probes;
    struct pacer probe_readings; // Many threads with many probes are read less often.
    bool late;                   // The program ran for a while before we found it.
    bool ended;
};

// Takes over `memory` and `slot`.
struct program *program_create(struct provider_session *session, struct program_memory memory,
                               struct slot slot);
void program_destroy(struct program *program);

// Sends the events up to `until_ns`, a time of the trace. Unless `all`, it leaves rings that hold
// little.
void program_read(struct program *program, uint64_t until_ns, bool all);

// Reads the probes if the plan has any. `visitor` is one of the tally's.
void program_read_probes(struct program *program, probe_visitor *visitor);

// The rest is for program_ring.c.

// NULL if the program has no such event.
const struct program_event *program_learn_event(struct program *program, unsigned id);
// Our id for one of its threads.
uint32_t program_thread(struct program *program, uint32_t own_tid);
// Tells the user that the program has overwritten its memory.
void program_note_damage(struct program *program);
// Sends a loss. `count` comes from the program, and is not trusted.
void program_report_loss(struct program *program, struct message since, uint64_t span_ns,
                         enum incident_kind kind, uint64_t count);
