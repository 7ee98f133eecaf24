// Page faults, counted as getrusage counts them. They are software events, so any user has them.
#include "capture/collectors/kernel/tracer.h"
#include "system/perf_access.h"

struct faults {
    struct tracer minor, major;
};

static void take_fault(void *tracer, const struct kernel_record *record)
{
    struct event_value values[] = {
        event_number(record->address),
        event_number(record->subscription->software == PERF_COUNT_SW_PAGE_FAULTS_MAJ),
        event_number(!record_is_in_user(ring_header(record->ring)))};
    // One tracer emits both kinds, so that they are of one type.
    tracer_emit_record(record->subscription->context, record, &page_fault_event, values);
}

static void start_faults(void *state)
{
    struct faults *collector = state;
    tracer_start(&collector->minor);
    tracer_start(&collector->major);
}

static void close_faults(void *state)
{
    struct faults *collector = state;
    tracer_close(&collector->minor);
    tracer_close(&collector->major);
}

struct error *faults_open(struct collectors *collectors, struct stream_set *streams)
{
    struct faults *collector =
        collectors_add(collectors, struct faults, .start = start_faults, .close = close_faults);
    bool user_only = !succeeds(perf_check_kernel_sampling());
    struct subscription subscription = {
        .handle = take_fault, .stacks = true, .user_only = user_only, .context = &collector->minor};

    TRY(tracer_open_group(&collector->minor, streams, GROUP_FAULTS));
    subscription.software = PERF_COUNT_SW_PAGE_FAULTS_MIN;
    TRY(tracer_subscribe(&collector->minor, subscription));
    TRY(tracer_open_group(&collector->major, streams, GROUP_FAULTS));
    subscription.software = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    return tracer_subscribe(&collector->major, subscription);
}
