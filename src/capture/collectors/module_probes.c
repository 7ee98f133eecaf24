// The probes of every instrumented kernel module, whichever task or interrupt runs them.
#include "system/published/module_probes.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/probes/module_passes.h"
#include "capture/probes/tally.h"
#include "os/clock.h"

// Reading takes at most this fraction of our time, so many probes on many CPUs are read less often.
#define COST_FRACTION 50
#define RING_POLL_INTERVAL_NS (NS_PER_SECOND / 100)

struct followed_module {
    struct module_probes *module;
    struct probe_tally tally;
    struct pass_reader passes;
    bool held; // A kernel that is locked down refuses, and logs each try.
    uint64_t unsettled_before;
    uint64_t next_reading_ns; // On the clock.
};

struct module_probes_collector {
    VECTOR(struct followed_module) followed;
    long change_count;
    uint64_t opened_ns; // On the clock.
    uint64_t ticks_per_second;
};

static bool is_wanted(const struct plan *plan)
{
    return plan->probes;
}

static bool is_followed(const struct module_probes_collector *collector, const char *name)
{
    vector_for_each (followed, &collector->followed)
        if (text_equal(followed->module->name, name))
            return true;
    return false;
}

static struct error *follow(struct module_probes_collector *collector, struct capture *capture,
                            const char *name)
{
    struct followed_module followed = {.tally.capture = capture};
    struct error *err = module_probes_open(name, &followed.module);
    if (err)
        return err;
    followed.held = !module_probes_set(followed.module, "hold", true);
    capture->has_probes |= followed.module->probes.count > 0;
    vector_push(&collector->followed, followed);
    return NULL;
}

// Returns the first refusal, having followed all that it could.
static struct error *follow_new(struct module_probes_collector *collector, struct capture *capture)
{
    collector->change_count = kernel_change_count();
    AUTO_VECTOR struct loaded_modules loaded = {0};
    kernel_modules_list(&loaded);
    struct error *first = NULL;
    vector_for_each (module, &loaded) {
        if (is_followed(collector, module->name) || !module_is_instrumented(module->name))
            continue;
        struct error *err = follow(collector, capture, module->name);
        error_destroy(first ? err : NULL);
        first = first ?: err;
    }
    return first;
}

static void note_refusal(struct capture *capture, struct error *refusal, const char *instead)
{
    if (refusal)
        capture_note(capture, "%s: %s", instead, refusal->message);
    error_destroy(refusal);
}

#define WITHOUT_MODULE "a module's probes are not recorded"

static struct error *open_modules(void *state, struct capture *capture)
{
    struct module_probes_collector *collector = state;
    if (capture->plan->probe_events) {
        collector->ticks_per_second = measure_tick_rate().ticks_per_second;
        capture->poll_interval_ns =
            minimum(capture->poll_interval_ns ?: UINT64_MAX, RING_POLL_INTERVAL_NS);
    }
    collector->opened_ns = clock_now_ns();
    struct error *refusal = follow_new(collector, capture);
    return refusal ? capture_fall_back(capture, refusal, WITHOUT_MODULE) : NULL;
}

// Unless it was loaded during the recording, its passes so far are left out.
static void begin(const struct module_probes_collector *collector, struct capture *capture,
                  struct followed_module *followed, bool is_new)
{
    const struct module_probes *module = followed->module;
    if (!is_new) {
        followed->unsettled_before = module->index.unsettled_passes;
        module_probes_visit(module, probe_tally_skip, &followed->tally);
    }
    if (!capture->plan->probe_events)
        return;
    note_refusal(capture,
                 pass_reader_init(&followed->passes, capture, module, collector->ticks_per_second),
                 "only statistics are recorded");
    if (is_new && followed->passes.module)
        capture_note(capture,
                     "module %s was loaded during the recording, so its first passes are counted "
                     "but have no events; load it beforehand",
                     module->name);
}

static void start_modules(void *state, struct capture *capture)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed)
        begin(collector, capture, followed, false);
}

// Returns whether the module was there to read.
static bool read_statistics(struct followed_module *followed, struct capture *capture)
{
    uint64_t start_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    bool whole = module_probes_visit(followed->module, probe_tally_send, &followed->tally);
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    followed->next_reading_ns = clock_now_ns() + cost_ns * COST_FRACTION;
    if (followed->module->index.unsettled_passes > followed->unsettled_before)
        capture_note(capture, "module %s " MODULE_UNSETTLED_DOUBT, followed->module->name);
    return whole;
}

static void read_last(struct followed_module *followed, struct capture *capture)
{
    pass_reader_read(&followed->passes, capture);
    if (!read_statistics(followed, capture))
        capture_note(capture,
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

// A module that is held waits for this as it unloads.
static void let_go_of_unloading(struct module_probes_collector *collector, struct capture *capture)
{
    size_t kept = 0;
    vector_for_each (followed, &collector->followed) {
        if (!module_probes_refresh(followed->module) || followed->module->index.unloading) {
            read_last(followed, capture);
            let_go(followed);
            continue;
        }
        // Another recording lets go of it as it ends.
        if (followed->held)
            module_probes_set(followed->module, "hold", true);
        pass_reader_insist(&followed->passes, capture);
        collector->followed.items[kept++] = *followed;
    }
    collector->followed.count = kept;
}

static void watch_modules(void *state, struct capture *capture)
{
    struct module_probes_collector *collector = state;
    size_t before = collector->followed.count;
    let_go_of_unloading(collector, capture);
    size_t known = collector->followed.count;
    if (known == before && kernel_change_count() == collector->change_count)
        return;
    note_refusal(capture, follow_new(collector, capture), WITHOUT_MODULE);
    for (size_t i = known; i < collector->followed.count; i++) {
        struct followed_module *followed = &collector->followed.items[i];
        begin(collector, capture, followed,
              followed->module->index.started_ns >= collector->opened_ns);
    }
}

static void poll_modules(void *state, struct capture *capture, uint64_t clock_ns, bool flushing)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed) {
        pass_reader_read(&followed->passes, capture);
        if (flushing && clock_ns >= followed->next_reading_ns)
            read_statistics(followed, capture);
    }
}

static void stop_modules(void *state, struct capture *capture)
{
    struct module_probes_collector *collector = state;
    watch_modules(collector, capture);
    vector_for_each (followed, &collector->followed)
        read_last(followed, capture);
}

static void close_modules(void *state)
{
    struct module_probes_collector *collector = state;
    vector_for_each (followed, &collector->followed)
        let_go(followed);
    vector_deinit(&collector->followed);
}

const struct collector_type module_probes_collector = {
    .state_size = sizeof(struct module_probes_collector),
    .is_wanted = is_wanted,
    .open = open_modules,
    .start = start_modules,
    .watch = watch_modules,
    .poll = poll_modules,
    .stop = stop_modules,
    .close = close_modules,
};
