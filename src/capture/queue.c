#include "capture/queue.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "capture/copier/layout.h"

#define BLOCK_SIZE_PER_WORKER MIB
#define MAX_BLOCK_SIZE (16 * MIB)
// A sample of the deepest stack may be alone in its block, and go past its size.
#define MAX_MESSAGE_SIZE (COPY_LIMIT + 64 * KIB)
// 0.8 seconds of 64 KiB stacks at 10 kHz, or 8 at the default rate.
#define BACKLOG_LIMIT (512 * MIB)
#define MAX_SPARE_BLOCKS 8
// After this many nearly empty blocks in a row, the memory that a burst took is given back.
#define QUIET_BLOCKS 32
#define QUIET_BLOCK_SIZE (128 * KIB)

// Messages fill a block from the start, and their attachments from the end.
struct block {
    struct block *next;
    size_t used, messages_size;
    _Alignas(struct message) char data[];
};

struct queue {
    size_t block_size;
    void (*complete)(void *context);
    void *context;
    struct block *filling; // The producer's.
    struct block *reading; // The consumer's.
    size_t read_offset;
    unsigned quiet_blocks;
    atomic_size_t backlog;

    pthread_mutex_t lock;
    pthread_cond_t published;
    struct block *first, **last_link;
    struct block *spares;
    size_t spare_count;
    bool closed;
};

struct queue *queue_create(unsigned workers)
{
    struct queue *queue = allocate(1, sizeof(*queue));
    queue->block_size = minimum(workers * BLOCK_SIZE_PER_WORKER, MAX_BLOCK_SIZE);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->published, NULL);
    queue->last_link = &queue->first;
    return queue;
}

static void free_blocks(struct block *block)
{
    while (block) {
        struct block *next = block->next;
        free(block);
        block = next;
    }
}

void queue_destroy(struct queue *queue)
{
    free(queue->filling);
    free(queue->reading);
    free_blocks(queue->first);
    free_blocks(queue->spares);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->published);
    free(queue);
}

static size_t block_capacity(const struct queue *queue)
{
    return maximum(queue->block_size, MAX_MESSAGE_SIZE);
}

static struct block *new_block(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct block *block = queue->spares;
    if (block) {
        queue->spares = block->next;
        queue->spare_count--;
    }
    pthread_mutex_unlock(&queue->lock);
    block = block ?: reallocate(NULL, 1, sizeof(*block) + block_capacity(queue));
    *block = (struct block){0};
    return block;
}

static size_t aligned(size_t size)
{
    return size + -size % _Alignof(struct message);
}

void *queue_add_with_attachment(struct queue *queue, struct message header, size_t size,
                                size_t attachment_size, uint8_t **ret_attachment)
{
    header.size = (uint32_t)aligned(size);
    size_t total = header.size + aligned(attachment_size);
    if (queue->filling && queue->filling->used + total > queue->block_size)
        queue_publish(queue);
    struct block *block = queue->filling = queue->filling ?: new_block(queue);
    struct message *message = (struct message *)(block->data + block->messages_size);
    block->messages_size += header.size;
    block->used += total;
    *ret_attachment =
        (uint8_t *)block->data + block_capacity(queue) - (block->used - block->messages_size);
    *message = header;
    return message;
}

void *queue_add(struct queue *queue, struct message header, size_t size)
{
    uint8_t *attachment;
    return queue_add_with_attachment(queue, header, size, 0, &attachment);
}

bool queue_is_full(const struct queue *queue)
{
    return atomic_load_explicit(&queue->backlog, memory_order_relaxed) > BACKLOG_LIMIT;
}

void queue_before_publishing(struct queue *queue, void (*complete)(void *context), void *context)
{
    queue->complete = complete;
    queue->context = context;
}

void queue_publish(struct queue *queue)
{
    struct block *block = take_pointer(queue->filling);
    if (!block)
        return;
    if (queue->complete)
        queue->complete(queue->context);
    queue->backlog += block->used;
    pthread_mutex_lock(&queue->lock);
    *queue->last_link = block;
    queue->last_link = &block->next;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->published);
}

void queue_wait_until_empty(struct queue *queue)
{
    queue_publish(queue);
    while (queue->backlog)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

void queue_close(struct queue *queue)
{
    queue_publish(queue);
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->published);
}

static void free_spares(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct block *spares = take_pointer(queue->spares);
    queue->spare_count = 0;
    pthread_mutex_unlock(&queue->lock);
    free_blocks(spares);
}

static void read_next_block(struct queue *queue)
{
    AUTO_FREE struct block *done = take_pointer(queue->reading);
    if (done)
        queue->backlog -= done->used;
    queue->quiet_blocks = done && done->used < QUIET_BLOCK_SIZE ? queue->quiet_blocks + 1 : 0;
    if (queue->quiet_blocks == QUIET_BLOCKS) {
        queue->quiet_blocks = 0;
        free(take_pointer(done));
        free_spares(queue);
    }
    pthread_mutex_lock(&queue->lock);
    if (done && queue->spare_count < MAX_SPARE_BLOCKS) {
        done->next = queue->spares;
        queue->spares = take_pointer(done);
        queue->spare_count++;
    }
    while (!queue->first && !queue->closed)
        pthread_cond_wait(&queue->published, &queue->lock);
    queue->reading = queue->first;
    queue->read_offset = 0;
    if (queue->first)
        queue->first = queue->first->next;
    if (!queue->first)
        queue->last_link = &queue->first;
    pthread_mutex_unlock(&queue->lock);
}

const struct message *queue_take(struct queue *queue)
{
    if (!queue->reading || queue->read_offset == queue->reading->messages_size)
        read_next_block(queue);
    if (!queue->reading)
        return NULL;
    const struct message *message = (struct message *)(queue->reading->data + queue->read_offset);
    queue->read_offset += message->size;
    return message;
}

struct bytes queue_new_block(const struct queue *queue)
{
    const struct block *block = queue->reading;
    bool is_new = queue->read_offset == ((const struct message *)block->data)->size;
    return (struct bytes){(const uint8_t *)block->data, is_new ? block->messages_size : 0};
}
