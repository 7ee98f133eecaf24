// Which waits are for a lock, and what each lock is called.
#include "analysis/path/causes.h"
#include "base/text.h"

static bool is_file_lock(const struct cause *cause)
{
    return wait_object_is(cause->key.object, OBJECT_FILE) && cause->place.reason &&
           text_equal(cause->place.reason, "file lock");
}

static bool may_be_lock(const struct cause *cause)
{
    const struct wait_object *object = cause->key.object;
    const char *reason = cause->place.reason;
    // The event that ends a wait for a kernel lock may have been lost, so check the reason too.
    if (object && object->is_kernel_lock)
        return !reason || !text_is_among(reason, "futex sleep pipe poll socket disk child");
    return object ? object->id || is_file_lock(cause)
                  : reason && text_is_among(reason, "futex IPC");
}

// The lock of which a futex is one word.
static struct wait_object whole_lock(struct causes *causes, struct wait_object futex,
                                     enum lock_kind kind)
{
    if (kind != LOCK_RWLOCK && kind != LOCK_GLIBC_RWLOCK)
        return futex;
    uint64_t inside =
        (futex.id & LOCK_ID_PLACE) + (kind == LOCK_GLIBC_RWLOCK ? sizeof(uint64_t) : 0);
    futex.id &= ~LOCK_ID_PLACE;
    futex.address -= inside;
    const char *plus = futex.name ? strrchr(futex.name, '+') : NULL;
    uint64_t offset = plus ? strtoull(plus, NULL, 16) : 0;
    struct arena *arena = &causes->places.texts.arena;
    if (plus && offset >= inside)
        futex.name = offset > inside
                         ? arena_format(arena, "%.*s+%#llx", (int)(plus - futex.name), futex.name,
                                        (unsigned long long)(offset - inside))
                         : arena_format(arena, "%.*s", (int)(plus - futex.name), futex.name);
    return futex;
}

void causes_find_lock(struct causes *causes, uint32_t number)
{
    struct cause *cause = &causes->all.items[number];
    const struct cause_key *key = &cause->key;
    if (!may_be_lock(cause))
        return;
    enum lock_kind kind = is_file_lock(cause) || (key->object && key->object->is_kernel_lock)
                              ? LOCK_MUTEX
                              : lock_kind_of(causes->model, key->stack, key->object);
    cause->is_parked = kind == LOCK_NONE;
    if (cause->is_parked)
        return;
    struct wait_object whole =
        key->object ? whole_lock(causes, *key->object, kind) : (struct wait_object){0};
    // Without the lock's address, nothing shows that two threads wait on the same lock.
    cause->lock = key->object
                      ? id_map_number(&causes->lock_numbers, 0, whole.id ?: (uintptr_t)key->object)
                      : id_map_number(&causes->lock_numbers, key->thread, key->stack);
    if (cause->lock == causes->locks.count)
        vector_push(&causes->locks,
                    {.address = whole.address, .first_cause = number, .is_always_held = true});
    struct lock *lock = &causes->locks.items[cause->lock];
    lock->kind = lock->kind ?: kind;
    lock->name = lock->name ?: whole.name;
    lock->has_several_waiters |= causes->all.items[lock->first_cause].key.thread != key->thread;
    id_map_number(&causes->waiters, cause->lock, key->thread);
    lock->is_always_held &= wait_object_is(key->object, OBJECT_HELD_FUTEX);
}

static const char *kind_of(const struct lock *lock, const struct wait_object *object)
{
    return object && object->is_kernel_lock      ? object->kind
           : wait_object_is(object, OBJECT_FILE) ? "file lock"
           : lock->kind == LOCK_SEMAPHORE        ? "semaphore"
           : lock->kind >= LOCK_RWLOCK           ? "rwlock"
                                                 : "mutex";
}

// PostgreSQL gives each process its own semaphore to sleep on, whichever lock it wants.
static bool is_own_semaphore(const struct lock *lock, const struct wait_object *object)
{
    return lock->kind == LOCK_SEMAPHORE && !lock->has_several_waiters &&
           (!lock->name || wait_object_is(object, OBJECT_SEMAPHORE));
}

static uint32_t place_of(struct causes *causes, const struct cause *cause)
{
    const struct wait_place *place = &cause->place;
    AUTO_FREE char *text = text_format("%s%s%s", place->function ?: UNKNOWN_NAME,
                                       place->callers ? " < " : "", place->callers ?: "");
    return string_pool_id(&causes->places.texts, text);
}

static struct contended_lock describe(struct causes *causes, const struct lock *lock,
                                      uint32_t shared_place)
{
    const struct cause *first = &causes->all.items[lock->first_cause];
    const struct wait_object *object = first->key.object;
    struct thread_names waiter = model_thread_names(causes->model, first->key.thread);
    struct string_pool *texts = &causes->places.texts;
    struct contended_lock contended = {lock->name, kind_of(lock, object), waiter.pid,
                                       object && object->is_kernel_lock, shared_place};
    const char *function = contended.is_kernels
                               ? kernel_function_of(causes->model, first->key.stack)
                               : first->place.function;
    if (shared_place)
        contended.label =
            arena_format(&texts->arena, "%s in %s", object ? "semaphores" : "a lock",
                         object && first->place.callers ? first->place.callers
                                                        : texts->texts.items[shared_place - 1]);
    else if (!lock->name)
        contended.label = arena_format(&texts->arena, "%#llx (first waited on by %s%s%s)",
                                       (unsigned long long)lock->address, waiter.thread,
                                       function ? " in " : "", function ?: "");
    return contended;
}

// Maps each place in the code to the single-waiter semaphore that is waited on there, or to
// UINT32_MAX if there are several.
static void find_own_semaphores(struct causes *causes, struct id_map *ret)
{
    vector_for_each (cause, &causes->all) {
        if (is_own_semaphore(&causes->locks.items[cause->lock], cause->key.object)) {
            uint32_t *lock = id_map_slot(ret, 0, place_of(causes, cause));
            *lock = *lock && *lock != cause->lock ? UINT32_MAX : cause->lock;
        }
    }
}

// Finds semaphores that signal work and are not locks. A lock's waiters also release it, while
// threads that take jobs from a semaphore never post it.
static void find_signals(struct causes *causes)
{
    for (uint32_t number = 1; number < causes->locks.count; number++) {
        struct lock *lock = &causes->locks.items[number];
        bool is_signal = lock->kind == LOCK_SEMAPHORE && lock->had_queue && lock->releases.count;
        vector_for_each (release, &lock->releases)
            is_signal =
                is_signal && release->who && !id_map_get(&causes->waiters, number, release->who);
        lock->kind = is_signal ? LOCK_NONE : lock->kind;
    }
}

void causes_settle_locks(struct causes *causes)
{
    find_signals(causes);
    CLEANUP(id_map_deinit) struct id_map own_semaphores = {0}, numbers = {0};
    find_own_semaphores(causes, &own_semaphores);
    bool has_semaphore_each = false;
    for (size_t i = 0; i < own_semaphores.capacity; i++)
        has_semaphore_each |= own_semaphores.entries[i].id == UINT32_MAX;
    vector_for_each (cause, &causes->all) {
        const struct lock *lock = &causes->locks.items[cause->lock];
        const struct wait_object *object = cause->key.object;
        // Code without names can still be told by how it uses the futex.
        if (cause->lock && (lock->kind ? lock->kind == LOCK_NONE : !lock->is_always_held)) {
            cause->is_parked = true;
            cause->lock = 0;
        }
        if (!cause->lock)
            continue;
        bool is_by_place = !object || (has_semaphore_each && is_own_semaphore(lock, object));
        uint32_t place = is_by_place ? place_of(causes, cause) : 0;
        cause->contended = id_map_number(&numbers, place, is_by_place ? 0 : cause->lock);
        if (cause->contended == causes->contended_locks.count)
            vector_push(&causes->contended_locks, describe(causes, lock, place));
    }
}
