#include "capture/drainers.h"

#include "base/memory.h"
#include "os/thread_pool.h"

struct copy {
    const struct ring *ring;
    uint64_t position;
    void *out;
    size_t size;
};

struct drainers {
    struct stream_set *streams;
    struct thread_pool *pool;
    VECTOR(struct copy) copies;
};

static void finish_block(void *drainers)
{
    drainers_finish(drainers);
}

struct error *drainers_create(struct stream_set *streams, unsigned count, struct drainers **ret)
{
    AUTO_FREE struct drainers *drainers = allocate(1, sizeof(*drainers));
    drainers->streams = streams;
    TRY(thread_pool_create(count, "drainer", &drainers->pool));
    queue_before_publishing(streams->sender->queue, finish_block, drainers);
    *ret = take_pointer(drainers);
    return NULL;
}

void drainers_destroy(struct drainers *drainers)
{
    drainers_finish(drainers);
    queue_before_publishing(drainers->streams->sender->queue, NULL, NULL);
    thread_pool_destroy(drainers->pool);
    vector_deinit(&drainers->copies);
    free(drainers);
}

void drainers_copy(struct drainers *drainers, const struct ring *ring, size_t offset, void *out,
                   size_t size)
{
    vector_push(&drainers->copies, {ring, ring->tail + offset, out, size});
}

bool drainers_have_work(const struct drainers *drainers)
{
    return drainers->copies.count;
}

static void make_copy(void *context, unsigned member, size_t item)
{
    const struct copy *copy = &((struct drainers *)context)->copies.items[item];
    ring_copy_from(copy->ring, copy->position, copy->out, copy->size);
}

void drainers_finish(struct drainers *drainers)
{
    if (!drainers_have_work(drainers))
        return;
    thread_pool_run(drainers->pool, drainers->copies.count, ITEM_TAKES_MICROSECONDS, make_copy,
                    drainers);
    drainers->copies.count = 0;
    vector_for_each (stream, &drainers->streams->list)
        vector_for_each (ring, &(*stream)->rings)
            ring_release(ring);
}
