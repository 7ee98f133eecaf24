#include "capture/providers/program.h"

#include <stdio.h>

#include "abi/request.h"
#include "base/memory.h"
#include "capture/event_messages.h"
#include "capture/providers/program_ring.h"
#include "system/published/program_probes.h"

// These limits keep programs from using up our mappings, of which Linux allows 65,530, or our
// addresses.
#define MAX_MAPPED_RINGS 32768
#define MAX_MAPPED_BYTES (UINT64_C(1) << 44)

#define PROBES_COST_FRACTION 50

// Without perf events, nobody else tells the trace of processes and threads.
static void announce_task(struct sender *sender, struct message task, pid_t parent,
                          const char *name)
{
    if (task.pid == task.tid) {
        task.kind = MESSAGE_TASK_STARTED;
        struct task_started_message *started = send_message(sender, task, sizeof(*started));
        *started = (struct task_started_message){started->header, parent, parent};
    }
    task.kind = MESSAGE_TASK_RENAMED;
    struct task_renamed_message *named = send_message(sender, task, sizeof(*named) + 1);
    named->exec = false;
    snprintf(named->name, sizeof(named->name), "%s", name);
    named->cgroup[0] = '\0';
}

struct program *program_create(struct provider_session *session, struct program_memory memory,
                               struct slot slot)
{
    struct program *program = allocate(1, sizeof(*program));
    *program = (struct program){session, memory, slot, .own_pid = memory.header->pid,
                                .probes.sender = session->sender};
    memcpy(program->name, memory.header->name, sizeof(memory.header->name));

    const struct recording_scope *scope = session->scope;
    struct sender *sender = session->sender;
    if (!scope->perf_allowed && !id_vector_contains(&scope->target->running_pids, memory.pid)) {
        struct task_status status = {0};
        task_read_status(memory.pid, &status);
        struct message task = sender_header(sender, MESSAGE_TASK_STARTED);
        task.time_ns -= minimum(task.time_ns, session->poll_interval_ns);
        task.pid = task.tid = (uint32_t)memory.pid;
        announce_task(sender, task, status.parent_pid, program->name);
    }
    return program;
}

void program_destroy(struct program *program)
{
    slot_disable(&program->memory, program->slot);
    vector_for_each (ring, &program->rings)
        program_ring_destroy(*ring);
    program->session->mapped_rings -= program->rings.count;
    slot_release(&program->memory, program->slot);
    program_memory_deinit(&program->memory);
    id_map_deinit(&program->tids);
    probe_tally_deinit(&program->probes);
    vector_deinit(&program->events);
    vector_deinit(&program->rings);
    vector_deinit(&program->pending_segments);
    free(program);
}

void program_note_damage(struct program *program)
{
    send_note(program->session->sender,
              "process %d overwrote the memory that holds its events, so some are missing or "
              "wrong, and are not counted as lost; look for a stray write in it",
              program->memory.pid);
}

void program_report_loss(struct program *program, struct message since, uint64_t span_ns,
                         enum incident_kind kind, uint64_t count)
{
    struct sender *sender = program->session->sender;
    // Rejects an impossible count: no thread writes an event every nanosecond.
    if (count > sender_now_ns(sender)) {
        program_note_damage(program);
        return;
    }
    since.pid = (uint32_t)program->memory.pid;
    sender_mark_incomplete(sender);
    struct trace_incident row = {since.time_ns, kind, INCIDENT_NO_CPU, count, "", span_ns};
    send_thread_row(sender, since, TRACE_INCIDENTS, (union trace_row){.incident = row});
}

static struct event_type type_of_entry(const struct catalog_entry *entry,
                                       struct event_field *fields)
{
    static const struct event_field pass[] = {{"cycles"}, {"duration_ns"}, {PASS_OVERHEAD_FIELD}};
    if (entry->heading.kind == KT_ENTRY_PROBE)
        return (struct event_type){
            PROBE_PROVIDER, entry->provider,
            .field_count = 2 + (entry->heading.opcode == KT_PASS_HAS_OVERHEAD), pass};
    for (unsigned i = 0; i < entry->field_count; i++)
        fields[i] = (struct event_field){entry->fields[i].name, entry->fields[i].kind,
                                         entry->fields[i].element_size};
    const struct kt_entry *heading = &entry->heading;
    bool is_activity =
        heading->opcode <= OPCODE_STOP && entry->field_count && !field_is_variable(&fields[0]);
    return (struct event_type){entry->provider,
                               entry->name,
                               minimum(heading->level, 5),
                               is_activity ? heading->opcode : OPCODE_NONE,
                               heading->keywords,
                               entry->field_count,
                               fields};
}

static struct event_layout define_type(struct provider_session *session,
                                       const struct catalog_entry *entry)
{
    AUTO_VECTOR struct buffer description = {0};
    struct bytes bytes = catalog_entry_bytes(entry);
    for (size_t i = 0; i < bytes.size; i++)
        buffer_append(&description, (char[]){'a' + bytes.data[i] / 16, 'a' + bytes.data[i] % 16},
                      2);
    struct event_layout *layout = vector_slot(
        &session->layouts, string_pool_id(&session->descriptions, buffer_text(&description)));
    if (layout->field_count || layout->type)
        return *layout;

    struct event_field fields[MAX_ENTRY_FIELDS];
    struct event_type type = type_of_entry(entry, fields);
    // A thread may have seen the bit that the slot's last session set.
    bool is_wanted = kt_request_wants(&session->request, &entry->heading) &&
                     provider_requests_keep(&session->scope->plan->providers, entry->provider,
                                            entry->name, &entry->heading);
    *layout = is_wanted ? send_event_type(session->sender, &type) : event_type_layout(&type, 0);
    return *layout;
}

const struct program_event *program_learn_event(struct program *program, unsigned id)
{
    struct catalog_entry entry;
    if (!catalog_read(&program->memory, id, &entry))
        return NULL;
    struct program_event *event = vector_slot(&program->events, id);
    *event = (struct program_event){define_type(program->session, &entry), true};
    return event;
}

static void list_threads(struct program *program)
{
    AUTO_VECTOR struct id_vector tids = {0};
    process_list_threads(program->memory.pid, &tids);
    struct task_status status;
    vector_for_each (tid, &tids)
        if (task_read_status((pid_t)*tid, &status))
            *id_map_slot(&program->tids, 0, (uint64_t)status.namespace_tid) = *tid;
}

uint32_t program_thread(struct program *program, uint32_t own_tid)
{
    uint32_t pid = (uint32_t)program->memory.pid, tid = own_tid;
    if (own_tid == program->own_pid || !own_tid)
        return pid;
    if (program->own_pid != pid) {
        if (!id_map_get(&program->tids, 0, own_tid))
            list_threads(program);
        uint32_t *known = id_map_slot(&program->tids, 0, own_tid);
        if (!*known)
            send_note(program->session->sender,
                      "threads of %s ended before we could look them up, so their events have "
                      "the ids of its own PID namespace; record from inside that to match them",
                      program->name);
        tid = *known = *known ?: own_tid;
    }
    struct sender *sender = program->session->sender;
    struct task_status status;
    if (!program->session->scope->perf_allowed && tid != pid &&
        task_read_status((pid_t)tid, &status) && status.pid == (pid_t)pid) {
        struct message task = sender_header(sender, MESSAGE_TASK_RENAMED);
        announce_task(sender, (struct message){0, task.kind, task.time_ns, pid, tid}, 0,
                      status.name);
    }
    return tid;
}

static bool is_size_of_ring(const struct kt_request *request, uint64_t size)
{
    if (size == KT_SEGMENT_UNIT)
        return true;
    return size >= kt_ring_segment_size(KT_MIN_RING_LOG2) &&
           size <= kt_ring_segment_size(request->ring_size_log2) &&
           __builtin_popcountll(kt_ring_capacity(size)) == 1;
}

// Returns false if the segment is not described yet.
static bool take_segment(struct program *program, unsigned index)
{
    struct provider_session *session = program->session;
    union kt_segment segment = {.word = program->memory.header->segments[index]};
    uint64_t size = (uint64_t)segment.size * KT_SEGMENT_UNIT;
    if (segment.kind != KT_SEGMENT_RING || !is_size_of_ring(&session->request, size))
        return segment.word != 0;
    bool allowed = session->mapped_rings < minimum(MAX_MAPPED_RINGS, MAX_MAPPED_BYTES / size);
    struct program_ring *ring =
        allowed ? program_ring_create(program, (uint64_t)segment.offset * KT_SEGMENT_UNIT, size)
                : NULL;
    if (ring) {
        vector_push(&program->rings, ring);
        session->mapped_rings++;
        // A smaller ring fills sooner. A thread that fills the smallest takes another.
        if (size > KT_SEGMENT_UNIT)
            session->poll_interval_ns =
                minimum(session->poll_interval_ns, ring_poll_interval_ns(kt_ring_capacity(size)));
    } else {
        sender_mark_incomplete(session->sender);
        send_note(session->sender,
                  "not every ring of process %d could be mapped, so some of its threads' "
                  "events are missing, and are not counted as lost; lower --buffer",
                  program->memory.pid);
    }
    return true;
}

static void find_rings(struct program *program)
{
    uint32_t count = program->memory.header->segment_count;
    while (program->segments_seen < minimum(count, (uint32_t)KT_MAX_SEGMENTS))
        vector_push(&program->pending_segments, program->segments_seen++);
    vector_retain(index, &program->pending_segments, !take_segment(program, *index));
}

static void report_events_without_ring(struct program *program, uint64_t until_ns)
{
    uint64_t count = program->memory.header->slots[program->slot.index].events_without_ring;
    if (count == program->events_without_ring)
        return;
    program_report_loss(program,
                        (struct message){.time_ns = until_ns, .tid = (uint32_t)program->memory.pid},
                        0, INCIDENT_EVENTS_LOST, count - program->events_without_ring);
    program->events_without_ring = count;
    send_note(program->session->sender,
              "a thread of process %d could not map a ring for its events; raise its ulimit -v "
              "and -f",
              program->memory.pid);
}

void program_read(struct program *program, uint64_t until_ns, bool all)
{
    find_rings(program);
    vector_for_each (ring, &program->rings)
        program_ring_read(*ring, until_ns, all);
    report_events_without_ring(program, until_ns);
}

void program_read_probes(struct program *program, probe_visitor *visitor)
{
    struct provider_session *session = program->session;
    if (!session->scope->plan->probes)
        return;
    pacer_begin(&program->probe_readings);
    session->found_probes |= program_probes_visit(&program->memory, visitor, &program->probes) > 0;
    pacer_end(&program->probe_readings, PROBES_COST_FRACTION, 0);
    const char *caveat = program_probes_caveat(&program->memory);
    if (caveat)
        send_note(session->sender, "process %d %s", program->memory.pid, caveat);
}
