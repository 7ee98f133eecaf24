#include "rotation/rotator.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "rotation/period_file.h"
#include "rotation/period_output.h"
#include "rotation/row_copier.h"
#include "trace_writer/circular/thread_states.h"

// A period's tree of stacks stays in memory until its end, at about 12 bytes for each node.
#define MAX_PERIOD_STACKS (1 << 20)
// So that dropping the oldest period never drops most of the backlog.
#define MAX_PERIOD_BACKLOG (MAX_ROTATION_BACKLOG / 4)

// The state that a period needs only while it accepts rows.
struct open_period {
    struct rotator *rotator;
    struct period *period;
    struct trace_writer *writer;
    struct row_copier copier;
    uint64_t start_ns, end_ns; // On the recording's clock. `end_ns` is UINT64_MAX at first.
};

struct period {
    struct period_output output;
    struct written_period identity;
    struct totals totals, written_totals;
    bool is_open, is_handed_over;
};

struct rotator {
    const char *folder, *session;
    struct circular *circular;
    pid_t pid; // A save's child may add rows to its copy of the ring, but not to the files.
    struct open_period *current, *previous; // Either may be NULL.
    VECTOR(struct period *) periods;        // The periods not yet wholly on disk, oldest first.
    uint64_t recording;                     // As in `struct period_header`.
    uint64_t generation;
    struct trace_usage usage; // The latest reading.
    struct event_types types;
    struct thread_states states;
    struct chunk_packer packer;

    pthread_mutex_t lock;
    struct rotator_status status;
    struct written_periods written;
};

void written_periods_deinit(struct written_periods *periods)
{
    vector_for_each (period, periods) {
        free(period->path);
        vector_deinit(&period->module_keys);
    }
    vector_deinit(periods);
}

static void period_destroy(struct period *period)
{
    period_output_deinit(&period->output);
    vector_deinit(&period->identity.module_keys);
    free(period);
}

static void open_period_destroy(struct open_period *open)
{
    row_copier_deinit(&open->copier);
    trace_writer_destroy(open->writer);
    free(open);
}

static void define(struct open_period *open, uint32_t table, const union trace_row *row)
{
    // The recording later corrects its start time, and only the first period takes that correction.
    if (table == TRACE_PROPERTIES && (!open->start_ns || !is_period_property(row->property.name)))
        trace_write(open->writer, table, row);
    if (table == TRACE_MODULES)
        generation_merger_key_module(&open->copier.code, row->module.id,
                                     circular_module_key(open->rotator->circular, row->module.id));
    if (!row_copier_takes_definitions(table))
        return;
    // A period that has ended ignores later changes to its tasks.
    bool is_task = table == TRACE_PROCESSES || table == TRACE_THREADS;
    if (is_task && open->end_ns != UINT64_MAX &&
        task_copier_has_copy(&open->copier.tasks, table, row))
        return;
    row_copier_define(&open->copier, table, row);
    if (table == TRACE_THREADS && row->thread.start_ns <= open->end_ns &&
        (!row->thread.end_ns || row->thread.end_ns > open->start_ns))
        task_copier_copy_thread(&open->copier.tasks, row->thread.id);
}

static void define_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct open_period *open = context;
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&open->rotator->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row))
        define(open, header->table, &row);
}

static void define_properties(void *open, const struct chunk_header *header, const void *stored)
{
    if (header->table == TRACE_PROPERTIES)
        define_chunk(open, header, stored);
}

static void define_the_rest(void *open, const struct chunk_header *header, const void *stored)
{
    if (header->table != TRACE_PROPERTIES)
        define_chunk(open, header, stored);
}

// `stacks` already has the threads' stacks from earlier generations.
static void restate_threads(struct open_period *open, struct id_vector *stacks, uint32_t type)
{
    const struct rotator *rotator = open->rotator;
    struct row_copier *copier = &open->copier;
    AUTO_VECTOR struct id_vector threads = {0};
    vector_for_each (thread, &copier->tasks.source_threads)
        vector_push(&threads, thread->copy);
    for (size_t id = 0; id < minimum(rotator->states.threads.count, threads.count); id++) {
        const struct thread_standing *thread = &rotator->states.threads.items[id];
        if (threads.items[id] && thread->generation == rotator->generation)
            *vector_slot(stacks, id) = generation_merger_copy(&copier->code, thread->since.stack);
    }
    thread_states_write(&rotator->states, open->start_ns,
                        (struct standing_ids){type, &threads, stacks}, open->writer);
}

// A clock that was set back can lead to a name that is taken.
static char *choose_path(const struct rotator *rotator, uint64_t unix_ns)
{
    for (;; unix_ns += NS_PER_MS) {
        AUTO_FREE char *name = period_name(rotator->session, unix_ns);
        AUTO_FREE char *path = text_format("%s%s", rotator->folder, name);
        if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
            return take_pointer(path);
    }
}

static struct open_period *open_period(struct rotator *rotator, uint64_t start_ns, uint64_t unix_ns)
{
    struct period *period = allocate(1, sizeof(*period));
    *period = (struct period){.identity.start_unix_ns = unix_ns, .is_open = true};
    period_output_init(&period->output, choose_path(rotator, unix_ns));
    vector_push(&rotator->periods, period);
    struct open_period *open = allocate(1, sizeof(*open));
    *open = (struct open_period){rotator, period, trace_writer_create_fileless(CHUNK_TARGET_SIZE),
                                 .start_ns = start_ns, .end_ns = UINT64_MAX};
    trace_writer_compress_lightly(open->writer);
    trace_writer_observe(open->writer, period_output_add, &period->output);
    struct row_copier *copier = &open->copier;
    row_copier_init(copier, open->writer, -(int64_t)start_ns);
    copier->usage_at_origin = rotator->usage;

    struct period_header header = {"", rotator->recording, start_ns, unix_ns};
    snprintf(header.name, sizeof(header.name), "%s", path_base_name(period->output.path));
    if (thread_states_are_wanted(&rotator->states))
        header.state_type = row_copier_reserve_event_type(copier);
    period_header_write(&header, open->writer);
    circular_replay_definitions(rotator->circular, define_properties, open);

    AUTO_VECTOR struct id_vector stacks = {0};
    thread_states_copy_stacks(&rotator->states, &rotator->states.standing, &copier->code, &stacks);
    generation_merger_open(&copier->code, &(struct generation){0});
    circular_replay_definitions(rotator->circular, define_the_rest, open);
    restate_threads(open, &stacks, (uint32_t)header.state_type);
    circular_write_notes(rotator->circular, open->writer);
    return open;
}

static void flush_period(struct open_period *open)
{
    if (!open)
        return;
    trace_writer_flush(open->writer);
    open->period->totals = open->copier.totals;
}

static void close_period(struct open_period *open, struct trace_end end)
{
    if (!open)
        return;
    end.time_ns -= minimum(open->start_ns, end.time_ns);
    flush_period(open);
    trace_writer_end(open->writer, end);
    open->period->is_open = false;
    open->period->identity.module_keys = open->copier.code.module_keys;
    open->copier.code.module_keys = (struct module_keys){0};
    open_period_destroy(open);
}

static bool is_lack_of_room(int failure)
{
    return failure == ENOSPC || failure == EDQUOT;
}

static void count_loss(struct rotator *rotator, const struct period *period, int failure)
{
    uint64_t samples = period->totals.samples - period->written_totals.samples;
    uint64_t events = period->totals.events - period->written_totals.events;
    pthread_mutex_lock(&rotator->lock);
    rotator->status.lost_samples += samples;
    rotator->status.lost_events += events;
    rotator->status.loss_failure = failure;
    pthread_mutex_unlock(&rotator->lock);
}

static void hand_over(struct rotator *rotator, struct period *period)
{
    period->is_handed_over = true;
    struct stat status;
    if (period->output.file.fd < 0 || fstat(period->output.file.fd, &status) < 0)
        return;
    period->identity.path = period_output_find_path(&period->output);
    period->identity.inode = status.st_ino;
    period->identity.size = (uint64_t)status.st_size;
    pthread_mutex_lock(&rotator->lock);
    vector_push(&rotator->written, period->identity);
    pthread_mutex_unlock(&rotator->lock);
    period->identity.module_keys = (struct module_keys){0};
}

// Returns whether the period is still needed. `*failure` carries the errno from earlier periods,
// and `*backlog` is the bytes that this period and the later ones have yet to write.
static bool write_period(struct rotator *rotator, struct period *period, int *failure,
                         uint64_t *backlog)
{
    struct period_output *output = &period->output;
    if (period->is_handed_over)
        return period_output_is_syncing(output);
    bool is_crowded_out = *backlog > MAX_ROTATION_BACKLOG;
    *backlog -= output->backlog.count;
    int own = is_lack_of_room(*failure) ? *failure : period_output_write(output);
    *failure = own ?: *failure;
    if (!own)
        period->written_totals = period->totals;
    period_output_sync(output);
    // Only a full disk or a failure to create the file is worth a retry.
    bool may_recover = is_lack_of_room(own) || output->file.fd < 0;
    if (period->is_open || (own && may_recover && !is_crowded_out))
        return true;
    if (own)
        count_loss(rotator, period, own);
    vector_deinit(&output->backlog);
    hand_over(rotator, period);
    return period_output_is_syncing(output);
}

static void write_periods(struct rotator *rotator)
{
    flush_period(rotator->previous);
    flush_period(rotator->current);
    uint64_t backlog = 0;
    vector_for_each (period, &rotator->periods)
        backlog += (*period)->output.backlog.count;
    int failure = 0;
    vector_retain(period, &rotator->periods,
                  write_period(rotator, *period, &failure, &backlog) ||
                      (period_destroy(*period), false));

    const struct open_period *current = rotator->current;
    pthread_mutex_lock(&rotator->lock);
    struct rotator_status *status = &rotator->status;
    status->failure = failure;
    status->period_size = current ? current->period->output.size : 0;
    status->wants_a_seam = current && (current->copier.stacks.count > MAX_PERIOD_STACKS ||
                                       current->period->output.backlog.count > MAX_PERIOD_BACKLOG ||
                                       (failure == EFBIG && current->period->output.backlog.count));
    pthread_mutex_unlock(&rotator->lock);
}

static void on_flush(void *context)
{
    struct rotator *rotator = context;
    if (rotator->pid == getpid())
        write_periods(rotator);
}

static void end_previous(struct rotator *rotator)
{
    struct open_period *previous = take_pointer(rotator->previous);
    close_period(previous, (struct trace_end){previous ? previous->end_ns : 0, END_SAVED});
}

void rotator_settle(struct rotator *rotator)
{
    end_previous(rotator);
    write_periods(rotator);
}

void rotator_rotate(struct rotator *rotator, uint64_t time_ns, uint64_t unix_ns)
{
    end_previous(rotator);
    rotator->previous = rotator->current;
    rotator->previous->end_ns = time_ns;
    // Until the period has its end, this row tells a reader that the next follows without a gap.
    trace_write(rotator->previous->writer, TRACE_CHECKPOINTS,
                &(struct trace_checkpoint){time_ns - rotator->previous->start_ns});
    rotator->current = open_period(rotator, time_ns, unix_ns);
    write_periods(rotator);
}

static void end_recording(struct rotator *rotator, struct trace_end end)
{
    end_previous(rotator);
    close_period(take_pointer(rotator->current), end);
    write_periods(rotator);
    vector_for_each (period, &rotator->periods) {
        if ((*period)->is_handed_over)
            continue;
        count_loss(rotator, *period, rotator->status.failure);
        hand_over(rotator, *period);
    }
}

// Keeps the state that later periods need to start with.
static void remember(struct rotator *rotator, uint32_t table, const union trace_row *row)
{
    if (table == TRACE_PROPERTIES && text_equal(row->property.name, "start_unix_ns"))
        rotator->recording = rotator->recording ?: strtoull(row->property.value, NULL, 10);
    else if (table == TRACE_USAGE)
        rotator->usage = row->usage;
    else if (table == TRACE_THREADS)
        thread_states_add_thread(&rotator->states, &row->thread);
    else if (table == TRACE_EVENT_TYPES && event_types_add(&rotator->types, &row->event_type))
        thread_states_add_type(&rotator->states, &rotator->types, row->event_type.id);
    else if (table == TRACE_EVENT_BLOCKS && thread_states_are_wanted(&rotator->states))
        thread_states_add_block(&rotator->states, &rotator->types, &row->event_block,
                                rotator->generation, UINT64_MAX);
}

static void route(struct rotator *rotator, uint32_t table, const union trace_row *row)
{
    struct open_period *current = rotator->current, *previous = rotator->previous;
    if (table_holds_definitions(table)) {
        if (previous)
            define(previous, table, row);
        define(current, table, row);
    } else if (table == TRACE_END) {
        end_recording(rotator, row->end);
    } else if (table == TRACE_EVENT_BLOCKS && previous) {
        row_copier_copy_events(&previous->copier, &row->event_block, 0, previous->end_ns);
        row_copier_copy_events(&current->copier, &row->event_block, previous->end_ns + 1,
                               UINT64_MAX);
    } else {
        bool is_late = previous && *(const uint64_t *)row <= previous->end_ns;
        row_copier_copy(&(is_late ? previous : current)->copier, table, row);
    }
}

static void on_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct rotator *rotator = context;
    bool is_first = !rotator->recording;
    struct column_decoder decoder;
    union trace_row row;
    chunk_unpack(&rotator->packer, header, stored, &decoder, &row);
    while (column_decoder_next(&decoder, &row)) {
        remember(rotator, header->table, &row);
        if (rotator->current)
            route(rotator, header->table, &row);
    }
    // The ring has this chunk already, and replays it to the first period.
    if (is_first && rotator->recording)
        rotator->current = open_period(rotator, 0, rotator->recording);
}

static void on_end_of_generation(void *context, struct stack_id_counts counts)
{
    struct rotator *rotator = context;
    thread_states_keep_stacks(&rotator->states, circular_last_generation(rotator->circular));
    rotator->generation++;
    if (rotator->previous)
        generation_merger_open(&rotator->previous->copier.code, &(struct generation){0});
    generation_merger_open(&rotator->current->copier.code, &(struct generation){0});
}

struct rotator *rotator_create(const char *folder, const char *session, struct circular *circular,
                               struct trace_writer *writer)
{
    struct rotator *rotator = allocate(1, sizeof(*rotator));
    *rotator = (struct rotator){folder,   session,         circular,
                                getpid(), .generation = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    trace_writer_observe(writer, on_chunk, rotator);
    trace_writer_observe_flushes(writer, on_flush, rotator);
    trace_writer_observe_generations(writer, on_end_of_generation, rotator);
    return rotator;
}

void rotator_destroy(struct rotator *rotator)
{
    if (rotator->previous)
        open_period_destroy(rotator->previous);
    if (rotator->current)
        open_period_destroy(rotator->current);
    vector_for_each (period, &rotator->periods)
        period_destroy(*period);
    vector_deinit(&rotator->periods);
    written_periods_deinit(&rotator->written);
    event_types_deinit(&rotator->types);
    thread_states_deinit(&rotator->states);
    chunk_packer_deinit(&rotator->packer);
    free(rotator);
}

struct rotator_status rotator_status(struct rotator *rotator)
{
    pthread_mutex_lock(&rotator->lock);
    struct rotator_status status = rotator->status;
    pthread_mutex_unlock(&rotator->lock);
    return status;
}

void rotator_take_written(struct rotator *rotator, struct written_periods *ret)
{
    pthread_mutex_lock(&rotator->lock);
    vector_for_each (period, &rotator->written)
        vector_push(ret, *period);
    rotator->written.count = 0;
    pthread_mutex_unlock(&rotator->lock);
}
