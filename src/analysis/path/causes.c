#include "analysis/path/causes.h"

#include "base/text.h"

void causes_init(struct causes *causes, const struct model *model)
{
    *causes =
        (struct causes){model, timeline_has_wakeups(model),
                        model_is_whole_system(model) || steps_are_defined(model, STEP_WAIT_ON)};
    vector_slot(&causes->all, 0);
    vector_slot(&causes->locks, 0);
    vector_slot(&causes->contended_locks, 0);
}

void causes_deinit(struct causes *causes)
{
    vector_for_each (lock, &causes->locks)
        vector_deinit(&lock->releases);
    vector_deinit(&causes->all);
    vector_deinit(&causes->locks);
    vector_deinit(&causes->contended_locks);
    id_map_deinit(&causes->numbers);
    id_map_deinit(&causes->waiters);
    id_map_deinit(&causes->lock_numbers);
    wait_groups_deinit(&causes->places);
}

PRINTF_LIKE(2) static const char *words(struct causes *causes, const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    return string_pool_intern(&causes->places.texts, text);
}

static bool is(const char *text, const char *expected)
{
    return text && text_equal(text, expected);
}

// `detail` may be NULL.
static void waits_for(struct causes *causes, struct cause *cause, const char *reason,
                      const char *thing, const char *detail)
{
    cause->reason = detail ? words(causes, "%s: %s", reason, detail) : words(causes, "%s", reason);
    cause->phrase = detail ? words(causes, "waited for %s (%s)", thing, detail)
                           : words(causes, "waited for %s", thing);
}

static void describe_ready(struct causes *causes, struct cause *cause)
{
    const struct wait_object *object = cause->key.object;
    const char *name = object ? object->name ?: UNKNOWN_NAME
                              : causes->model->threads.items[cause->key.cpu_user].name;
    if (wait_object_is(object, OBJECT_CGROUP)) {
        cause->reason = words(causes, "throttled by cgroup %s", name);
        cause->phrase = words(causes, "was throttled by the CPU limit of cgroup %s", name);
    } else if (object || cause->key.cpu_user) {
        cause->reason = words(causes, "CPU held by %s%s", name, object ? ", not recorded" : "");
        cause->phrase = words(causes, "waited for a CPU that %s had", name);
    } else if (causes->knows_unrecorded) {
        cause->reason = "CPU waking from idle";
        cause->phrase = "waited for an idle CPU to wake";
    } else {
        cause->reason = "CPU idle, or held by a process that was not recorded";
        cause->phrase = "waited for a CPU";
    }
}

// Nothing in the trace tells who or what ended the wait.
static void describe_open_end(struct causes *causes, struct cause *cause, const char *what)
{
    const struct cause_key *key = &cause->key;
    const char *end = is(key->waker_kind, WAKER_THREAD)
                          ? words(causes, "woken by %s, which was not recorded", key->waker)
                          : "no wake-up was recorded";
    cause->reason = what ? words(causes, "%s; %s", what, end) : end;
    cause->phrase = words(causes, "was blocked (%s)", cause->reason);
    cause->is_idle = !is(key->state, STATE_UNINTERRUPTIBLE);
}

static void describe_blocked(struct causes *causes, struct cause *cause)
{
    const struct cause_key *key = &cause->key;
    const char *reason = cause->place.reason;
    const char *name = key->object && !key->object->id ? key->object->name : NULL;
    // A threaded handler runs in the kernel's thread irq/NUMBER-NAME.
    bool is_interrupt =
        is(key->waker_kind, WAKER_INTERRUPT) || text_starts_with(key->waker ?: "", "irq/");
    const char *handler = is_interrupt ? key->waker ?: UNKNOWN_NAME : NULL;
    bool is_timer = is(key->waker_kind, WAKER_TIMER) || (!key->waker && is(reason, "sleep"));
    bool is_disk = is(reason, "disk") || text_starts_with(handler ?: "", "BLOCK") ||
                   (wait_object_is(key->object, OBJECT_FILE) && !key->has_recorded_waker &&
                    is(key->state, STATE_UNINTERRUPTIBLE) && !is_timer);
    const char *what = reason && name ? words(causes, "%s: %s", reason, name) : reason ?: name;
    if (is_disk) {
        waits_for(causes, cause, "disk", "the disk", name);
    } else if (key->has_recorded_waker) {
        cause->follows_waker = true;
        waits_for(causes, cause, what ?: "another thread", "another thread", NULL);
    } else if (is_timer) {
        bool is_timeout = what && !is(reason, "sleep");
        waits_for(causes, cause, "timer", "a timer",
                  is_timeout ? words(causes, "timeout of %s", what) : NULL);
        cause->is_idle = true;
    } else if (handler &&
               (text_starts_with(handler, "NET_") || wait_object_is(key->object, OBJECT_SOCKET))) {
        waits_for(causes, cause, "network", "the network", name);
    } else if (handler) {
        waits_for(causes, cause, "device", "a device",
                  name ? words(causes, "%s, interrupt %s", name, handler)
                       : words(causes, "interrupt %s", handler));
    } else {
        describe_open_end(causes, cause, what);
    }
}

static void describe_gap(struct cause *cause)
{
    static const struct {
        const char *reason, *phrase;
    } gaps[] = {
        [GAP_LOST] = {"records were lost", "did what is not known, as records were lost"},
        [GAP_UNRECORDED] = {"not recorded", "was not being recorded"},
        [GAP_NO_SWITCHES] = {"off the CPU, ready or blocked; no switches were recorded",
                             "was off the CPU, for a reason that was not recorded"},
        [GAP_NOTHING] = {"not recorded", "did what was not recorded"},
        [GAP_EXITING] = {"exiting", "was exiting"},
    };
    cause->reason = gaps[cause->key.gap].reason;
    cause->phrase = gaps[cause->key.gap].phrase;
    cause->is_idle = cause->key.gap != GAP_EXITING;
}

void causes_add(struct causes *causes, struct cause_key new_key)
{
    struct cause cause = {.key = new_key};
    const struct cause_key *key = &cause.key;
    bool is_wait = !key->gap && key->activity == ACTIVITY_BLOCKED;
    if (key->gap) {
        describe_gap(&cause);
    } else if (is_wait) {
        struct span span = {.stack = key->stack, key->ending, key->state, key->kernel_function};
        cause.place = wait_groups_place(&causes->places, causes->model, &span)->place;
        describe_blocked(causes, &cause);
    } else if (key->activity == ACTIVITY_READY) {
        describe_ready(causes, &cause);
    }
    vector_push(&causes->all, cause);
    if (is_wait)
        causes_find_lock(causes, (uint32_t)causes->all.count - 1);
}
