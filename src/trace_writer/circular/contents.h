// What a circular recording holds. Only for this folder.
#pragma once

#include <stdatomic.h>

#include "trace_writer/chunk_packer.h"
#include "trace_writer/circular/generation_merger.h"
#include "trace_writer/circular/thread_states.h"
#include "trace_writer/definition_store.h"

struct held_chunk {
    uint64_t serial, generation;
    uint64_t end_ns; // The latest time that the chunk covers.
    struct chunk_header header;
    uint8_t stored[];
};

struct held_chunks VECTOR_OF(struct held_chunk *);

struct reservation {
    uint64_t from_ns, until_ns;
};

struct circular {
    uint64_t size, held_ns, next_serial;
    _Atomic uint64_t held_size;
    _Atomic uint64_t whole_from_ns; // Nothing of this time or later has been dropped.
    bool lacks_room;                // The output file cannot hold the whole ring.
    uint64_t selected_ns;           // The requested start. Dropping earlier rows needs no warning.
    VECTOR(struct reservation) reservations; // The earliest first.
    struct definition_store definitions;
    struct held_chunks ring; // A heap, by `end_ns`.

    // From the oldest to the open one, whose chunks are still in `definitions`. Numbers count
    // from 1.
    VECTOR(struct generation) generations;
    // With `held_ns`, short copies are frequent, and unpacking would take most of their time. So
    // the open generation is also kept unpacked, until a copy takes it over.
    struct unpacked_generation unpacked;
    struct module_keys written_keys;

    // Incidents that bear on all that follows them.
    VECTOR(struct trace_incident) notes;
    uint64_t lost_task_records;

    struct event_types types;
    struct thread_states threads;
    struct chunk_packer packer;
    struct arena arena;
};

static inline bool incident_is_lasting(const struct trace_incident *incident)
{
    return incident->kind == INCIDENT_NOTE || incident->kind == INCIDENT_TASKS_LOST;
}

// Updates the thread states from a chunk's events before `before_ns`. Ignores other tables.
void circular_note_states(struct circular *circular, const struct held_chunk *chunk,
                          uint64_t before_ns);
