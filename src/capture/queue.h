// Carries messages from one thread to another, in blocks, so that a lock is taken once a batch.
//
// The queue lets the rings be emptied while the resolver stops to read a large binary.
#pragma once

#include "base/cleanup.h"
#include "capture/message.h"

struct queue;

// The more `workers` there are to share a block, the larger it is.
struct queue *queue_create(unsigned workers);
void queue_destroy(struct queue *queue);
DEFINE_DESTROYP(queue)

// The producer's side.

// Room for a message of `size` bytes, which starts with `header`. The rest is not initialised.
void *queue_add(struct queue *queue, struct message header, size_t size);
// Like queue_add, with room for an attachment that lasts as long. Attachments are stored
// separately, so that going from one message to the next reads memory in order.
void *queue_add_with_attachment(struct queue *queue, struct message header, size_t size,
                                size_t attachment_size, uint8_t **ret_attachment);
// Whether the consumer is so far behind that samples should be dropped.
bool queue_is_full(const struct queue *queue);
// `complete` is called before each block is published, to fill in deferred copies. It may be NULL.
void queue_before_publishing(struct queue *queue, void (*complete)(void *context), void *context);
// Hands over what has been added.
void queue_publish(struct queue *queue);
// Publishes, and waits until the consumer has dealt with all of it.
void queue_wait_until_empty(struct queue *queue);
// Publishes, and lets the consumer finish.
void queue_close(struct queue *queue);

// The consumer's side.

// Waits for the next message, which lasts until the next call. NULL once the queue is closed.
const struct message *queue_take(struct queue *queue);
// If the last message taken was the first of a block, returns all the block's messages. Otherwise
// empty.
struct bytes queue_new_block(const struct queue *queue);
