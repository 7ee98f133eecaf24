// The events of a busy server: its own, as bench/programs/requests.c writes them, and the kernel's.
#include "base/memory.h"
#include "base/text.h"
#include "packing.h"

#define REQUESTS_A_TIMESLICE 8
#define PLACES_TO_SLEEP 1000
#define PLACES_A_THREAD 8
#define FEW_KEYS 16
#define MANY_KEYS 1000000

uint64_t write_requests(struct large_trace *trace)
{
    static const char *const paths[] = {"/", "/cart", "/search", "/account/orders", "/login"};
    static const struct event_field opening[] = {{"id"}, {"path", FIELD_TEXT}},
                                    closing[] = {{"id"}, {"status"}}, reading[] = {{"bytes"}};
    const char *server = "Bench.Server";
    struct packing packing = {trace,
                              .encoders = allocate(trace->threads, sizeof(*packing.encoders)),
                              .encoder_count = trace->threads};
#define DEFINE(...) define_event(&packing, (struct event_type){__VA_ARGS__})
    uint32_t request_start = DEFINE(server, "Request", 4, OPCODE_START, 0, 2, opening),
             query_start = DEFINE(server, "Query", 4, OPCODE_START, 0, 1, opening),
             data_read = DEFINE(server, "Read", 5, OPCODE_NONE, 0, 1, reading),
             query_stop = DEFINE(server, "Query", 4, OPCODE_STOP, 0, 1, closing),
             request_stop = DEFINE(server, "Request", 4, OPCODE_STOP, 0, 2, closing);
    struct event_context context = {.thread = 1};
    for (uint64_t request = 1; packing.written < trace->rows; request++) {
        if (!random_below(trace, REQUESTS_A_TIMESLICE))
            context = (struct event_context){.thread = random_below(trace, trace->threads) + 1,
                                             .cpu = random_below(trace, CPUS)};
        struct event_value id = event_number(request);
        add_event(&packing, request_start, context,
                  VALUES(id, event_text(paths[random_below(trace, ARRAY_COUNT(paths))])));
        add_event(&packing, query_start, context, &id);
        add_event(&packing, data_read, context,
                  VALUES(event_number(random_below(trace, 64 * KIB))));
        add_event(&packing, query_stop, context, &id);
        add_event(&packing, request_stop, context,
                  VALUES(id, event_number(random_below(trace, 50) ? 200 : 500)));
    }
    return flush_events(&packing);
}

// Reads of a store, with a number and a text of few values, and of a million, to group by.
uint64_t write_reads(struct large_trace *trace)
{
    static const struct event_field fields[] = {
        {"shard"}, {"volume", FIELD_TEXT}, {"block"}, {"path", FIELD_TEXT}, {"latency_ns"}};
    struct packing packing = {trace,
                              .encoders = allocate(trace->threads, sizeof(*packing.encoders)),
                              .encoder_count = trace->threads};
    uint32_t read = DEFINE("Bench.Store", "Read", 5, OPCODE_NONE, 0, ARRAY_COUNT(fields), fields);
    struct event_context context = {.thread = 1};
    while (packing.written < trace->rows) {
        if (!random_below(trace, REQUESTS_A_TIMESLICE))
            context = (struct event_context){.thread = random_below(trace, trace->threads) + 1,
                                             .cpu = random_below(trace, CPUS)};
        AUTO_FREE char *volume = text_format("volume-%u", random_below(trace, FEW_KEYS));
        AUTO_FREE char *path = text_format("/srv/data/%u.dat", random_below(trace, MANY_KEYS));
        uint32_t shard = random_below(trace, FEW_KEYS), block = random_below(trace, MANY_KEYS);
        uint32_t latency_ns = random_below(trace, 1000 << random_below(trace, 14));
        add_event(&packing, read, context,
                  VALUES(event_number(shard), event_text(volume), event_number(block),
                         event_text(path), event_number(latency_ns)));
    }
    return flush_events(&packing);
}

// A thread is woken, runs, and sleeps again in one of its few places, which are the seed's stacks.
static uint64_t write_turns(struct large_trace *trace, bool hands_off)
{
    static const struct event_field state[] = {{"state", FIELD_TEXT}},
                                    waker[] = {{"waker", FIELD_TEXT},
                                               {"waker_kind", FIELD_TEXT},
                                               {"waker_tid"}};
    struct event_encoder encoder = {0};
    struct packing packing = {trace, .encoders = &encoder, .encoder_count = 1};
    uint32_t wakeup = DEFINE(KERNEL_PROVIDER, EVENT_WAKEUP, .field_count = 3, waker),
             switch_in = DEFINE(KERNEL_PROVIDER, EVENT_SWITCH_IN),
             switch_out = DEFINE(KERNEL_PROVIDER, EVENT_SWITCH_OUT, .field_count = 1, state);
    const struct model_samples *samples = &trace->seed->samples;
    struct event_context last = {0};
    while (packing.written < trace->rows) {
        struct event_context context = {.thread = random_below(trace, trace->threads) + 1,
                                        .cpu = random_below(trace, CPUS)};
        if (hands_off && context.thread == last.thread)
            continue;
        bool by_timer = !hands_off && !random_below(trace, 4);
        add_event(&packing, wakeup, context,
                  VALUES(event_text(by_timer ? "hrtimer_wakeup" : "dispatcher"),
                         event_text(by_timer ? WAKER_TIMER : WAKER_THREAD),
                         event_number(last.thread ? FIRST_TID - 1 + last.thread : !by_timer)));
        if (last.thread)
            add_event(&packing, switch_out, last, VALUES(event_text(STATE_SLEEPING)));
        add_event(&packing, switch_in, context, VALUES(event_number(0)));
        size_t place = (context.thread + random_below(trace, PLACES_A_THREAD)) % PLACES_TO_SLEEP;
        context.stack = samples->stack[place * samples->count / PLACES_TO_SLEEP];
        if (hands_off)
            last = context;
        else
            add_event(&packing, switch_out, context, VALUES(event_text(STATE_SLEEPING)));
    }
    return flush_events(&packing);
}

// Each thread is woken by a timer, or from outside the recording.
uint64_t write_switches(struct large_trace *trace)
{
    return write_turns(trace, false);
}

// Each is woken by the one that ran before it, so the critical path goes through them all in turn.
uint64_t write_handoffs(struct large_trace *trace)
{
    return write_turns(trace, true);
}
