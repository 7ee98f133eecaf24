#include "trace_file/threads.h"

#include <pthread.h>

#include "base/memory.h"

#define STACK_SIZE (256 * KIB)

static void *start(void *(*function)(void *), void *argument)
{
    AUTO_FREE pthread_t *thread = allocate(1, sizeof(*thread));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int failure = pthread_create(thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    return failure ? NULL : take_pointer(thread);
}

static void finish(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
    free(thread);
}

const struct task_runner thread_runner = {start, finish};
