#include "os/thread_pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/memory.h"
#include "base/numbers.h"

// Waking a thread takes several microseconds.
#define SMALL_ITEMS_WORTH_A_THREAD 16
// Several claims for each thread even out their work. Few claims spare the counter's cache line.
#define CLAIMS_PER_THREAD 4

struct member {
    struct thread_pool *pool;
    unsigned number;
    pthread_t thread;
};

struct thread_pool {
    thread_pool_task *task;
    void *context;
    size_t count, claim;
    atomic_size_t next;

    pthread_mutex_t lock;
    pthread_cond_t called, finished;
    unsigned wanted, working;
    bool is_stopping;

    unsigned helper_count;
    struct member helpers[];
};

static void work(struct thread_pool *pool, unsigned member)
{
    for (size_t first; (first = atomic_fetch_add(&pool->next, pool->claim)) < pool->count;)
        for (size_t item = first; item < minimum(first + pool->claim, pool->count); item++)
            pool->task(pool->context, member, item);
}

static void *help(void *argument)
{
    struct member *member = argument;
    struct thread_pool *pool = member->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_stopping) {
        if (!pool->wanted) {
            pthread_cond_wait(&pool->called, &pool->lock);
            continue;
        }
        pool->wanted--;
        pool->working++;
        pthread_mutex_unlock(&pool->lock);
        work(pool, member->number);
        pthread_mutex_lock(&pool->lock);
        if (--pool->working == 0)
            pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct error *thread_pool_create(unsigned size, const char *name, struct thread_pool **ret)
{
    CLEANUP(thread_pool_destroyp)
    struct thread_pool *pool = allocate(1, sizeof(*pool) + size * sizeof(struct member));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->called, NULL);
    pthread_cond_init(&pool->finished, NULL);
    for (; pool->helper_count + 1 < size; pool->helper_count++) {
        struct member *member = &pool->helpers[pool->helper_count];
        *member = (struct member){pool, pool->helper_count + 1};
        int failure = pthread_create(&member->thread, NULL, help, member);
        if (failure)
            return error_advice(error_system(failure, "cannot start a thread"),
                                "ask for fewer with --workers, or raise ulimit -u");
        pthread_setname_np(member->thread, name);
    }
    *ret = take_pointer(pool);
    return NULL;
}

void thread_pool_destroy(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->called);
    for (unsigned i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i].thread, NULL);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->called);
    pthread_cond_destroy(&pool->finished);
    free(pool);
}

unsigned thread_pool_size(const struct thread_pool *pool)
{
    return pool->helper_count + 1;
}

void thread_pool_run(struct thread_pool *pool, size_t count, enum item_cost cost,
                     thread_pool_task *task, void *context)
{
    if (!count)
        return;
    size_t worth_a_thread = cost == ITEM_TAKES_MICROSECONDS ? SMALL_ITEMS_WORTH_A_THREAD : 1;
    unsigned wanted = (unsigned)minimum((count - 1) / worth_a_thread, pool->helper_count);
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->claim = 1 + count / CLAIMS_PER_THREAD / (wanted + 1);
    pool->next = 0;
    pool->wanted = wanted;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < wanted; i++)
        pthread_cond_signal(&pool->called);

    work(pool, 0);

    // A thread that has not been scheduled yet is not waited for.
    pthread_mutex_lock(&pool->lock);
    pool->wanted = 0;
    while (pool->working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
