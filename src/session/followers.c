#include "session/followers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"
#include "session/protocol.h"
#include "trace_writer/definition_store.h"
#include "trace_writer/renumbering.h"

#define MAX_FOLLOWERS 16
// The batch that is being sent may be as large again.
#define MAX_BACKLOG (16 * MIB)
#define DISMISSAL_NS (2 * NS_PER_SECOND)

struct follower {
    struct followers *all;
    int fd;
    pthread_t thread;
    atomic_bool gone;
    // Under the lock.
    struct buffer backlog;
    size_t max_backlog;
    // The id counts of the generations that have ended since the follower joined. A follower
    // buffers events to sort them, so an id that it has received must never be reused.
    struct stack_id_counts offsets;
    bool closing; // Nothing more will be added.
};

struct followers {
    pthread_mutex_t lock;
    pthread_cond_t added;
    struct definition_store definitions;
    struct chunk_packer packer;
    uint64_t last_ns;
    VECTOR(struct follower *) list; // Changed only by the owner's thread, under the lock.
};

static void append_chunk(void *stream, const struct chunk_header *header, const void *stored)
{
    buffer_append(stream, header, sizeof(*header));
    buffer_append(stream, stored, header->stored_size);
}

static void cut_off(struct follower *follower)
{
    AUTO_FREE char *text = text_format(
        FOLLOWER_CUT_OFF ", as it fell %s behind; the session goes on, and kerntide save gives "
                         "what was missed",
        format_size(MAX_BACKLOG).text);
    CLEANUP(column_encoder_deinit) struct column_encoder rows = {trace_schema(TRACE_INCIDENTS)};
    CLEANUP(chunk_packer_deinit) struct chunk_packer packer = {0};
    column_encoder_add(&rows, &(struct trace_incident){follower->all->last_ns, INCIDENT_NOTE,
                                                       INCIDENT_NO_CPU, .text = text});
    struct chunk_header header = chunk_pack(&packer, TRACE_INCIDENTS, &rows);
    append_chunk(&follower->backlog, &header, packer.stored.items);
    follower->closing = true;
}

static void offer_chunk(void *context, const struct chunk_header *header, const void *stored)
{
    struct followers *followers = context;
    pthread_mutex_lock(&followers->lock);
    if (table_holds_definitions(header->table))
        definition_store_add(&followers->definitions, header, stored);
    vector_for_each (item, &followers->list) {
        struct follower *follower = *item;
        if (follower->closing)
            continue;
        if (follower->backlog.count >= follower->max_backlog)
            cut_off(follower);
        else
            offset_chunk_ids(&followers->packer, follower->offsets, header, stored, append_chunk,
                             &follower->backlog);
    }
    followers->last_ns = maximum(followers->last_ns, header->last_ns);
    pthread_mutex_unlock(&followers->lock);
    pthread_cond_broadcast(&followers->added);
}

static void end_generation(void *context, struct stack_id_counts counts)
{
    struct followers *followers = context;
    pthread_mutex_lock(&followers->lock);
    struct stored_chunks ended = definition_store_take_generation(&followers->definitions);
    stored_chunks_deinit(&ended);
    vector_for_each (follower, &followers->list) {
        struct stack_id_counts *offsets = &(*follower)->offsets;
        offsets->modules += counts.modules;
        offsets->functions += counts.functions;
        offsets->frames += counts.frames;
        offsets->stacks += counts.stacks;
    }
    pthread_mutex_unlock(&followers->lock);
}

// Waits for a backlog, and swaps it with the empty `batch`. Returns false at the end of the stream.
static bool take_backlog(struct follower *follower, struct buffer *batch)
{
    struct followers *all = follower->all;
    pthread_mutex_lock(&all->lock);
    while (!follower->backlog.count && !follower->closing)
        pthread_cond_wait(&all->added, &all->lock);
    struct buffer taken = follower->backlog;
    follower->backlog = *batch;
    follower->max_backlog = MAX_BACKLOG;
    pthread_mutex_unlock(&all->lock);
    *batch = taken;
    return taken.count;
}

// SIGPIPE is blocked throughout a recorder.
static void *send_to_follower(void *argument)
{
    struct follower *follower = argument;
    AUTO_VECTOR struct buffer batch = {0};
    while (take_backlog(follower, &batch) &&
           !file_write_all(follower->fd, batch.items, batch.count))
        batch.count = 0;
    shutdown(follower->fd, SHUT_RDWR);
    follower->gone = true;
    return NULL;
}

// The follower's thread must not be running.
static void remove_follower(struct followers *followers, size_t index)
{
    struct follower *follower = followers->list.items[index];
    pthread_mutex_lock(&followers->lock);
    followers->list.items[index] = followers->list.items[--followers->list.count];
    pthread_mutex_unlock(&followers->lock);
    close(follower->fd);
    vector_deinit(&follower->backlog);
    free(follower);
}

struct followers *followers_create(struct trace_writer *writer)
{
    struct followers *followers = allocate(1, sizeof(*followers));
    pthread_mutex_init(&followers->lock, NULL);
    pthread_cond_init(&followers->added, NULL);
    trace_writer_observe(writer, offer_chunk, followers);
    trace_writer_observe_generations(writer, end_generation, followers);
    return followers;
}

void followers_destroy(struct followers *followers)
{
    followers_dismiss(followers);
    pthread_mutex_destroy(&followers->lock);
    pthread_cond_destroy(&followers->added);
    definition_store_deinit(&followers->definitions);
    chunk_packer_deinit(&followers->packer);
    vector_deinit(&followers->list);
    free(followers);
}

struct error *followers_add(struct followers *followers, int fd)
{
    if (followers_count(followers) == MAX_FOLLOWERS) {
        close(fd);
        return error_failure("the session already has %d followers; end one of them",
                             MAX_FOLLOWERS);
    }
    struct follower *follower = allocate(1, sizeof(*follower));
    follower->all = followers;
    follower->fd = fd;
    struct file_header header = make_file_header();
    buffer_append(&follower->backlog, &header, sizeof(header));
    pthread_mutex_lock(&followers->lock);
    definition_store_replay(&followers->definitions, append_chunk, &follower->backlog);
    follower->max_backlog = follower->backlog.count + MAX_BACKLOG;
    vector_push(&followers->list, follower);
    pthread_mutex_unlock(&followers->lock);
    int failure = pthread_create(&follower->thread, NULL, send_to_follower, follower);
    if (!failure)
        return NULL;
    remove_follower(followers, followers->list.count - 1);
    return error_system(failure, "the session cannot start a thread");
}

size_t followers_count(struct followers *followers)
{
    for (size_t i = followers->list.count; i-- > 0;) {
        if (followers->list.items[i]->gone) {
            pthread_join(followers->list.items[i]->thread, NULL);
            remove_follower(followers, i);
        }
    }
    return followers->list.count;
}

void followers_dismiss(struct followers *followers)
{
    pthread_mutex_lock(&followers->lock);
    vector_for_each (follower, &followers->list)
        (*follower)->closing = true;
    pthread_mutex_unlock(&followers->lock);
    pthread_cond_broadcast(&followers->added);

    uint64_t deadline_ns = clock_now_ns() + DISMISSAL_NS;
    while (followers_count(followers)) {
        if (clock_now_ns() > deadline_ns)
            vector_for_each (follower, &followers->list)
                shutdown((*follower)->fd, SHUT_RDWR);
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
}
