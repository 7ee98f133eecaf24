#include <pthread.h>

#include "capture/queue.h"
#include "support/harness.h"

#define MESSAGES 20000

struct test_message {
    struct message header;
    const uint8_t *attachment;
    uint8_t body[];
};

// Of every alignment, and now and then as large as a sample gets.
static size_t body_size(uint64_t number)
{
    return number % 97 == 0 ? 64 * KIB : number % 301;
}

static void *produce(void *queue)
{
    for (uint64_t number = 0; number < MESSAGES; number++) {
        uint8_t *attachment;
        struct test_message *message = queue_add_with_attachment(
            queue, (struct message){.time_ns = number}, sizeof(*message) + body_size(number),
            body_size(number / 2), &attachment);
        memset(message->body, (uint8_t)number, body_size(number));
        message->attachment = memset(attachment, (uint8_t)~number, body_size(number / 2));
        // The second half is published only as blocks fill up.
        if (number < MESSAGES / 2 && number % 211 == 0)
            queue_publish(queue);
    }
    queue_close(queue);
    return NULL;
}

TEST(messages_cross_threads_whole_and_in_order)
{
    CLEANUP(queue_destroyp) struct queue *queue = queue_create(1);
    pthread_t producer;
    assert_int_equal(pthread_create(&producer, NULL, produce, queue), 0);
    uint64_t count = 0, wrong = 0;
    for (const struct message *message; (message = queue_take(queue)); count++) {
        wrong += message->time_ns != count || (uintptr_t)message % _Alignof(struct message);
        const struct test_message *whole = (const struct test_message *)message;
        for (size_t i = 0; i < body_size(count); i++)
            wrong += whole->body[i] != (uint8_t)count;
        for (size_t i = 0; i < body_size(count / 2); i++)
            wrong += whole->attachment[i] != (uint8_t)~count;
    }
    pthread_join(producer, NULL);
    assert_int_equal(count, MESSAGES);
    assert_int_equal(wrong, 0);
    assert_false(queue_is_full(queue));
}

TEST(a_backlog_is_full_past_512_mib_until_some_is_taken)
{
    CLEANUP(queue_destroyp) struct queue *queue = queue_create(1);
    for (size_t size = 0; size < 512 * MIB; size += 64 * KIB)
        queue_add(queue, (struct message){0}, 64 * KIB);
    queue_publish(queue);
    assert_false(queue_is_full(queue));
    queue_add(queue, (struct message){0}, 64 * KIB);
    queue_publish(queue);
    assert_true(queue_is_full(queue));
    for (size_t size = 0; size <= MIB; size += 64 * KIB)
        queue_take(queue);
    assert_false(queue_is_full(queue));
}

TEST(a_closed_queue_stays_finished)
{
    CLEANUP(queue_destroyp) struct queue *queue = queue_create(1);
    queue_publish(queue);
    queue_close(queue);
    assert_null(queue_take(queue));
    assert_null(queue_take(queue));
}
