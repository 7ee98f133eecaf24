// The probes of every instrumented kernel module, whichever task or interrupt runs them.
#include "system/published/module_probes.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/pacer.h"
#include "capture/probes/module_passes.h"
#include "capture/probes/tally.h"

// Reading takes at most this fraction of our time, so many probes on many CPUs are read less often.
#define COST_FRACTION 50
#define RING_POLL_INTERVAL_NS (NS_PER_SECOND / 100)

struct followed_module {
    struct module_probes *module;
    struct probe_tally tally;
    struct pass_reader passes;
    bool held; // A kernel that is locked down refuses, and logs each try.
    uint64_t unsettled_before;
    struct pacer readings;
};

struct module_probes_collector {
    struct sender *sender;
    bool makes_events, found_probes;
    struct pass_settings passes;
    VECTOR(struct followed_module) followed;
    long change_count;
    uint64_t opened_ns; // On the clock.
};

static bool is_followed(const struct module_probes_collector *collector, const char *name)
{
    vector_for_each (followed, &collector->followed)
        if (text_equal(followed->module->name, name))
            return true;
    return false;
}

static struct error *follow(struct module_probes_collector *collector, const char *name)
{
    struct followed_module followed = {.tally.sender = collector->sender};
    TRY(module_probes_open(name, &followed.module));
    followed.held = !module_probes_set(followed.module, "hold", true);
    collector->found_probes |= followed.module->probes.count > 0;
    vector_push(&collector->followed, followed);
    return NULL;
}

// Follows every new module that it can, and returns the first refusal.
static struct error *follow_new(struct module_probes_collector *collector)
{
    collector->change_count = kernel_change_count();
    AUTO_VECTOR struct loaded_modules loaded = {0};
    kernel_modules_list(&loaded);
    struct error *first = NULL;
    vector_for_each (module, &loaded) {
        if (is_followed(collector, module->name) || !module_is_instrumented(module->name))
            continue;
        struct error *err = follow(collector, module->name);
        error_destroy(first ? err : NULL);
        first = first ?: err;
    }
    return first;
}

#define WITHOUT_MODULE "a module's probes are not recorded"

// Unless the module was loaded during the recording, its passes so far are left out.
static void begin(const struct module_probes_collector *collector, struct followed_module *followed,
                  bool is_new)
{
    const struct module_probes *module = followed->module;
    if (!is_new) {
        followed->unsettled_before = module->index.unsettled_passes;
        module_probes_visit(module, probe_tally_skip, &followed->tally);
    }
    if (!collector->makes_events)
        return;
    send_refusal(collector->sender, pass_reader_init(&followed->passes, module, collector->passes),
                 "only statistics are recorded");
    if (is_new && followed->passes.module)
        send_note(collector->sender,
                  "module %s was loaded during the recording, so its first passes are counted "
                  "but have no events; load it beforehand",
                  module->name);
}

static void start_modules(void *state)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed)
        begin(collector, followed, false);
}

// Returns whether the module was there to read.
static bool read_statistics(struct followed_module *followed)
{
    pacer_begin(&followed->readings);
    bool whole = module_probes_visit(followed->module, probe_tally_send, &followed->tally);
    pacer_end(&followed->readings, COST_FRACTION, 0);
    if (followed->module->index.unsettled_passes > followed->unsettled_before)
        send_note(followed->tally.sender, "module %s " MODULE_UNSETTLED_CAVEAT,
                  followed->module->name);
    return whole;
}

static void read_last(struct followed_module *followed)
{
    pass_reader_read(&followed->passes);
    if (!read_statistics(followed))
        send_note(followed->tally.sender,
                  "module %s was unloaded before its last passes could be read; its own table "
                  "has them all: dmesg",
                  followed->module->name);
}

static void let_go(struct followed_module *followed)
{
    pass_reader_deinit(&followed->passes);
    if (followed->held)
        module_probes_set(followed->module, "hold", false);
    module_probes_destroy(followed->module);
    probe_tally_deinit(&followed->tally);
}

// A held module waits for this call as it unloads. Returns false once the module has been released.
static bool follow_on(struct followed_module *followed)
{
    if (!module_probes_refresh(followed->module) || followed->module->index.unloading) {
        read_last(followed);
        let_go(followed);
        return false;
    }
    // Sets the hold again, because another recording clears it as it ends.
    if (followed->held)
        module_probes_set(followed->module, "hold", true);
    pass_reader_restore_threshold(&followed->passes);
    return true;
}

static void watch_modules(void *state)
{
    struct module_probes_collector *collector = state;
    size_t before = collector->followed.count;
    vector_retain(followed, &collector->followed, follow_on(followed));
    size_t known = collector->followed.count;
    if (known == before && kernel_change_count() == collector->change_count)
        return;
    send_refusal(collector->sender, follow_new(collector), WITHOUT_MODULE);
    for (size_t i = known; i < collector->followed.count; i++) {
        struct followed_module *followed = &collector->followed.items[i];
        begin(collector, followed, followed->module->index.started_ns >= collector->opened_ns);
    }
}

static void poll_modules(void *state, uint64_t clock_ns, bool flushing)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed) {
        pass_reader_read(&followed->passes);
        if (flushing && clock_ns >= followed->readings.due_ns)
            read_statistics(followed);
    }
}

static uint64_t modules_deadline_ns(const void *state)
{
    const struct module_probes_collector *collector = state;
    return collector->makes_events ? clock_now_ns() + RING_POLL_INTERVAL_NS : UINT64_MAX;
}

bool module_probes_were_found(const struct module_probes_collector *collector)
{
    return collector->found_probes;
}

static void stop_modules(void *state)
{
    struct module_probes_collector *collector = state;
    watch_modules(collector);
    vector_for_each (followed, &collector->followed)
        read_last(followed);
}

static void close_modules(void *state)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed)
        let_go(followed);
    vector_deinit(&collector->followed);
}

struct error *module_probes_collector_open(struct collectors *collectors, const struct plan *plan,
                                           struct sender *sender, const struct task_table *tasks,
                                           uint64_t ticks_per_second,
                                           const struct module_probes_collector **ret)
{
    struct module_probes_collector *collector = collectors_add(
        collectors, struct module_probes_collector, .start = start_modules, .watch = watch_modules,
        .poll = poll_modules, .deadline_ns = modules_deadline_ns, .stop = stop_modules,
        .close = close_modules);
    *collector = (struct module_probes_collector){sender, plan->probe_events};
    *ret = collector;
    if (plan->probe_events)
        collector->passes =
            (struct pass_settings){sender, tasks, plan->min_pass_ns, ticks_per_second};
    collector->opened_ns = clock_now_ns();
    return sender_fall_back(sender, follow_new(collector), WITHOUT_MODULE);
}
