#include "model/lock_stacks.h"

#include "base/numbers.h"
#include "model/wait_place.h"

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static enum lock_kind lock_kind_by_name(const char *name)
{
    static const struct {
        enum lock_kind kind;
        const char *parts[20];
    } rules[] = {
        {LOCK_MUTEX, {"mutex_cond_lock", "lll_lock", "lll_clocklock"}},
        {LOCK_NONE,
         {"cond_", "condvar", "Condvar", "CondVar", "condition_variable", "join", "barrier",
          "Barrier", "park", "Park", "_once", "Once", "notesleep", "notetsleep", "_M_futex_wait"}},
        {LOCK_RWLOCK, {"rwlock", "RwLock", "shared_mutex", "SharedMutex"}},
        {LOCK_SEMAPHORE,
         {"sem_wait", "sem_timedwait", "sem_clockwait", "semop", "semtimedop", "semaphore"}},
        {LOCK_MUTEX, {"mutex", "Mutex", "mtx_", "_lock", "::lock", ".lock", "Lock"}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++)
        if (has_any(name, rules[i].parts))
            return rules[i].kind;
    return text_starts_with(name, "lock") ? LOCK_MUTEX : LOCK_UNKNOWN;
}

enum lock_kind lock_kind_of(const struct model *model, uint32_t stack,
                            const struct wait_object *object)
{
    if (wait_object_is(object, OBJECT_SEMAPHORE))
        return LOCK_SEMAPHORE;
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    size_t first = count_kernel_frames(&frames), own = find_asking_function(&frames, first);
    if (first == frames.count)
        return LOCK_UNKNOWN;
    // Python builds its conditions, events, queues and joins on its own locks.
    for (size_t i = own; i < minimum(own + 1 + CALLERS_SHOWN, frames.count); i++)
        if (text_equal(frames.items[i].module, "threading.py") &&
            text_is_among(frames.items[i].own_name, "Condition.wait Thread.join"))
            return LOCK_NONE;
    const struct stack_frame *innermost = &frames.items[first];
    bool is_glibc = text_starts_with(innermost->module, "libc.so.6") &&
                    !text_equal(innermost->own_name, "syscall");
    bool is_held = is_glibc && wait_object_is(object, OBJECT_HELD_FUTEX);
    // The program's own function names count only if the lock is not one of glibc's.
    size_t end =
        is_glibc ? maximum(own, first + 1) : minimum(own + 1 + CALLERS_SHOWN, frames.count);
    for (size_t i = first; i < end; i++) {
        const char *name = frames.items[i].own_name;
        enum lock_kind kind = lock_kind_by_name(name);
        if (kind == LOCK_RWLOCK && strstr(name, "pthread_rwlock") &&
            !text_starts_with(frames.items[i].module, "ld-musl"))
            return LOCK_GLIBC_RWLOCK;
        // A condition variable takes its mutex again as it returns.
        if (kind)
            return is_held && strstr(name, "pthread_cond_") ? LOCK_MUTEX : kind;
    }
    if (is_held)
        return LOCK_MUTEX;
    // Without glibc's symbols, tail calls hide sem_wait and pthread_join.
    if (is_glibc)
        return wait_object_is(object, OBJECT_ZERO_FUTEX) ? LOCK_SEMAPHORE : LOCK_NONE;
    return LOCK_UNKNOWN;
}

static bool serves_locks(const struct stack_frame *frame)
{
    static const char *const parts[] = {"mutex_",   "rwsem_", "spin_",  "_lock",
                                        "wake_up",  "down_",  "__down", "up_read",
                                        "up_write", "__up",   NULL};
    const char *name = frame->own_name;
    return has_any(name, parts) || text_is_among(name, "down up");
}

const char *kernel_function_of(const struct model *model, uint32_t stack)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    const char *innermost = NULL;
    bool is_locking = false;
    for (size_t i = 0, count = count_kernel_frames(&frames); i < count; i++) {
        const struct stack_frame *frame = &frames.items[i];
        if (frame_writes_events(frame) || *frame->own_name == '[')
            continue;
        if (!text_equal(frame->module, "[kernel]"))
            return frame->own_name;
        // The scheduler has locks of its own.
        is_locking |= serves_locks(frame);
        if (!innermost && !serves_locks(frame) &&
            (is_locking || !function_is_scheduler(frame->own_name)))
            innermost = frame->own_name;
    }
    return innermost;
}

const char *driver_handler_of(const struct model *model, uint32_t stack)
{
    static const char *const entries[] = {"softirq", "handle_irq_event", "tasklet_action", NULL};
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    const char *outermost = NULL;
    for (size_t i = 0, count = count_kernel_frames(&frames); i < count; i++) {
        const struct stack_frame *frame = &frames.items[i];
        if (text_equal(frame->module, "[kernel]") && has_any(frame->own_name, entries))
            return outermost;
        if (!text_equal(frame->module, "[kernel]") && !frame_writes_events(frame) &&
            *frame->own_name != '[')
            outermost = frame->own_name;
    }
    return NULL;
}

bool wakes_by_signal(const struct model *model, uint32_t stack)
{
    static const char *const parts[] = {"signal", "zap_other_threads", "ptrace", NULL};
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    for (size_t i = 0, count = count_kernel_frames(&frames); i < count; i++) {
        // A thread that dies of a signal does release its robust mutexes.
        if (strstr(frames.items[i].own_name, "futex"))
            return false;
        if (has_any(frames.items[i].own_name, parts))
            return true;
    }
    return false;
}
