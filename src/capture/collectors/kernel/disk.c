// Disk requests, each as one event when it completes.
//
// A request is made by one thread, often sent to the device by another, and completed in an
// interrupt. The tracepoints have only the device and the sector to identify it.
#include <stdio.h>

#include "base/text.h"
#include "capture/collectors/kernel/tracer.h"
#include "os/file.h"

// clang-format off
#define REQUEST_FIELDS {"dev", "sector", "nr_sector", "rwbs", "error"}
// clang-format on

// A request that is merged into another has no further event, so slots are reused: a request takes
// the oldest slot of its sector's bucket.
#define BUCKETS 2048
#define BUCKET_SIZE 8
#define SECTOR_SIZE 512
#define MINOR_BITS 20

enum {
    DEVICE,
    SECTOR,
    SECTOR_COUNT,
    FLAGS,
    ERROR
};

struct request {
    uint64_t sector, made_ns, issued_ns;
    uint32_t device, pid, tid, stack_slot;
    bool used, issued;
};

struct disk {
    struct tracer tracer;
    struct request requests[BUCKETS * BUCKET_SIZE];
    struct id_map by_device;
    VECTOR(struct short_text) device_names;
};

// A flush has no sector, and the tracepoints differ in what they give for it.
static uint64_t sector_of(const struct kernel_record *record)
{
    return record_number(record, SECTOR_COUNT) ? record_number(record, SECTOR) : 0;
}

static struct request *bucket_of(struct disk *collector, uint64_t device, uint64_t sector)
{
    return &collector->requests[hash_integer(sector ^ device << 40) % BUCKETS * BUCKET_SIZE];
}

// Among issued requests for one sector, the first to be issued completes first. Among those never
// issued, the older ones are stale.
static struct request *find(struct disk *collector, const struct kernel_record *record, bool issued)
{
    uint64_t device = record_number(record, DEVICE), sector = sector_of(record);
    struct request *bucket = bucket_of(collector, device, sector), *found = NULL;
    for (struct request *request = bucket; request < bucket + BUCKET_SIZE; request++)
        if (request->used && request->issued == issued && request->device == device &&
            request->sector == sector &&
            (!found ||
             (issued ? request->issued_ns < found->issued_ns : request->made_ns > found->made_ns)))
            found = request;
    return found;
}

static struct request *place(struct disk *collector, uint64_t device, uint64_t sector)
{
    struct request *bucket = bucket_of(collector, device, sector), *oldest = bucket;
    for (struct request *request = bucket; request < bucket + BUCKET_SIZE; request++) {
        if (!request->used)
            return request;
        if (request->made_ns < oldest->made_ns)
            oldest = request;
    }
    collector->tracer.stream.dropped += oldest->issued;
    return oldest;
}

static struct request *add(struct disk *collector, const struct kernel_record *record)
{
    uint64_t device = record_number(record, DEVICE), sector = sector_of(record);
    struct request *request = place(collector, device, sector);
    *request = (struct request){.sector = sector,
                                .made_ns = record->origin.time_ns,
                                .device = (uint32_t)device,
                                .pid = record->origin.pid,
                                .tid = record->origin.tid,
                                .used = true};
    request->stack_slot = tracer_keep_stack(&collector->tracer, record,
                                            STACK_SLOT_OF_REQUEST(request - collector->requests));
    return request;
}

static void take_making(void *collector, const struct kernel_record *record)
{
    add(collector, record);
}

static void take_issue(void *state, const struct kernel_record *record)
{
    struct disk *collector = state;
    struct request *request = find(collector, record, false);
    if (!request && tracepoint_record_context(record->raw) != CONTEXT_THREAD &&
        !collector->tracer.stream.scope->plan->whole_system)
        return;
    if (!request && !tracer_is_target(&collector->tracer, record->origin.tid))
        return;
    request = request ?: add(collector, record);
    request->issued = true;
    request->issued_ns = record->origin.time_ns;
}

// The device could not take the request, which will be issued again.
static void take_requeue(void *collector, const struct kernel_record *record)
{
    struct request *request = find(collector, record, true);
    if (request)
        request->issued = false;
}

static const char *device_name(struct disk *collector, uint32_t device)
{
    uint32_t number = id_map_number(&collector->by_device, 0, device);
    struct short_text *name = vector_slot(&collector->device_names, number - 1);
    if (*name->text)
        return name->text;
    snprintf(name->text, sizeof(name->text), "%u:%u", device >> MINOR_BITS,
             device & ((1U << MINOR_BITS) - 1));
    AUTO_FREE char *path = file_read_link("/sys/dev/block/%s", name->text);
    if (*path)
        snprintf(name->text, sizeof(name->text), "%.40s", path_base_name(path));
    return name->text;
}

// The letters are blktrace's. An F comes before the operation if a flush does.
static const char *operation_name(struct event_value flags)
{
    size_t first = flags.size > 1 && flags.data[0] == 'F' && strchr("RWDF", flags.data[1]);
    switch (flags.size ? flags.data[first] : 0) {
    case 'R':
        return "read";
    case 'W':
        return "write";
    case 'D':
        return "discard";
    case 'F':
        return "flush";
    default:
        return "other";
    }
}

static void take_completion(void *state, const struct kernel_record *record)
{
    struct disk *collector = state;
    struct request *request = find(collector, record, true);
    if (!request) {
        // A request that only asked for a flush can share another's flush, and is then never issued
        // itself.
        request = find(collector, record, false);
        if (request)
            request->used = false;
        return;
    }
    struct message origin = record->origin;
    origin.pid = request->pid;
    origin.tid = request->tid;
    origin.stack_slot = request->stack_slot;
    struct event_value values[] = {
        event_text(device_name(collector, request->device)),
        event_text(operation_name(record_text(record, FLAGS))),
        event_number(request->sector),
        event_number(record_number(record, SECTOR_COUNT) * SECTOR_SIZE),
        event_number(request->issued_ns - request->made_ns),
        event_number(origin.time_ns - request->issued_ns),
        event_number(record_number(record, ERROR)),
    };
    tracer_emit(&collector->tracer, origin, &disk_io_event, values);
    request->used = false;
}

// What was lost may have been a completion, which would give a later request too long a time.
static void take_loss(void *state, const struct ring *ring, struct message origin)
{
    struct disk *collector = state;
    memset(collector->requests, 0, sizeof(collector->requests));
}

static void close_disk(void *state)
{
    struct disk *collector = state;
    tracer_close(&collector->tracer);
    id_map_deinit(&collector->by_device);
    vector_deinit(&collector->device_names);
}

struct error *disk_open(struct collectors *collectors, struct stream_set *streams)
{
    struct tracer *tracer =
        &collectors_add(collectors, struct disk, .start = tracer_start, .close = close_disk)
             ->tracer;

    static const struct subscription subscriptions[] = {
        {"block:block_rq_complete", take_completion, REQUEST_FIELDS, .on_every_thread = true},
        {"block:block_rq_requeue", take_requeue, REQUEST_FIELDS, .on_every_thread = true},
        {"block:block_rq_issue", take_issue, REQUEST_FIELDS, .on_every_thread = true},
        {"block:block_getrq", take_making, REQUEST_FIELDS, .stacks = true},
    };
    tracer->needs_every_cpu = true;
    TRY(tracer_open_group(tracer, streams, GROUP_DISK));
    tracer->handle_other = take_loss;
    return tracer_subscribe_all(tracer, subscriptions, ARRAY_COUNT(subscriptions));
}
