// shaped_trace TURNS THREADS DEPTH KINDS NAME_LENGTH >OUT.tide
//
// Writes a trace with something for every command to read. The threads queue for one mutex. In each
// turn, one of them takes it, serves a request, is sampled and interrupted, and queues again. The
// activity Request lasts for the turn, and Queued for the wait between two.
// KINDS is the number of kinds of event, and of functions, handlers, probes and counters too.
#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "bench/large_trace/packing.h"
#include "trace/counter_rows.h"
#include "trace/probe_rows.h"

#define THREADS_A_PROCESS 10
#define PATHS 50 // Of calls, each as deep as was asked for.
#define FUNCTION_SIZE 64
#define PERIOD_NS 100000
#define SAMPLES_A_TURN 2
#define MUTEX_ADDRESS 0x5000
#define START_UNIX_NS (1600000000 * NS_PER_SECOND)

enum {
    PROGRAM = 1,
    LIBC
};

// The others are the program's, and each has a frame with its own id.
enum {
    LOCK_FUNCTION = 1,
    UNLOCK_FUNCTION,
    HOT_FUNCTION,
    FIRST_OTHER_FUNCTION
};

// The nodes that end one path of calls.
struct path {
    uint32_t working, locking, unlocking, hot;
};

struct shape {
    struct large_trace trace;
    uint32_t turns, depth, kinds, name_length;
    struct arena names;
    uint32_t stack_count;
    struct path paths[PATHS];
    struct packing packing;
    uint32_t wakeup, switch_in, switch_out, wait_on, start, stop, queued, served, first_kind;
};

#define WRITE(table, type, ...) trace_write(shape->trace.writer, table, &(struct type){__VA_ARGS__})

// A long name is that of a C++ template.
static const char *name_of(struct shape *shape, const char *stem, uint32_t number)
{
    AUTO_VECTOR struct buffer name = {0};
    buffer_printf(&name, "%s%u", stem, number);
    for (unsigned i = 0; name.count < shape->name_length; i++)
        buffer_printf(&name, "<std::pair<Key%u, Value>>::part", number + i);
    return arena_copy_text(&shape->names, buffer_text(&name));
}

// The kernel keeps these short.
static const char *thread_name(struct shape *shape, uint32_t index)
{
    return arena_format(&shape->names, "worker%u", index);
}

static void write_tasks(struct shape *shape)
{
    for (uint32_t i = 0; i < shape->trace.threads; i++) {
        uint32_t process = i / THREADS_A_PROCESS + 1;
        if (i % THREADS_A_PROCESS == 0)
            WRITE(TRACE_PROCESSES, trace_process, process, FIRST_TID + i, i ? FIRST_TID : 1,
                  .name = name_of(shape, "server", process));
        WRITE(TRACE_THREADS, trace_thread, i + 1, process, FIRST_TID + i,
              .name = thread_name(shape, i));
    }
}

static void write_function(struct shape *shape, uint32_t id, uint32_t module, const char *name)
{
    uint64_t address = (uint64_t)id * FUNCTION_SIZE;
    WRITE(TRACE_FUNCTIONS, trace_function, id, module, address, FUNCTION_SIZE, name);
    WRITE(TRACE_FRAMES, trace_frame, id, module, address + 1, id);
    WRITE(TRACE_LOCATIONS, trace_location, id, .file = 1, id);
    uint8_t nops[FUNCTION_SIZE];
    memset(nops, 0x90, sizeof(nops));
    WRITE(TRACE_CODE, trace_code, module, address, {nops, sizeof(nops)}, EM_X86_64);
}

static uint32_t write_stack(struct shape *shape, uint32_t parent, uint32_t frame)
{
    WRITE(TRACE_STACKS, trace_stack, ++shape->stack_count, parent, frame);
    return shape->stack_count;
}

static void write_code(struct shape *shape)
{
    WRITE(TRACE_SOURCES, trace_source, 1, "cpu-clock", "ns", PERIOD_NS);
    WRITE(TRACE_MODULES, trace_module, PROGRAM, MODULE_BINARY, MODULE_HAS_SYMBOLS, "/made-up/app");
    WRITE(TRACE_MODULES, trace_module, LIBC, MODULE_BINARY, MODULE_HAS_SYMBOLS,
          "/made-up/libc.so.6");
    WRITE(TRACE_FILES, trace_file, 1, "/made-up/app.cc");
    write_function(shape, LOCK_FUNCTION, LIBC, "pthread_mutex_lock");
    write_function(shape, UNLOCK_FUNCTION, LIBC, "pthread_mutex_unlock");
    write_function(shape, HOT_FUNCTION, PROGRAM, "hot");
    for (uint32_t i = 0; i < shape->kinds; i++)
        write_function(shape, FIRST_OTHER_FUNCTION + i, PROGRAM, name_of(shape, "step", i));
}

static void write_paths(struct shape *shape)
{
    for (struct path *path = shape->paths; path < shape->paths + PATHS; path++) {
        for (uint32_t level = 0; level < shape->depth; level++)
            path->working =
                write_stack(shape, path->working,
                            FIRST_OTHER_FUNCTION + random_below(&shape->trace, shape->kinds));
        path->locking = write_stack(shape, path->working, LOCK_FUNCTION);
        path->unlocking = write_stack(shape, path->working, UNLOCK_FUNCTION);
        path->hot = write_stack(shape, path->working, HOT_FUNCTION);
    }
}

static void define_events(struct shape *shape)
{
    static const struct event_field
        state[] = {{"state", FIELD_TEXT}},
        waker[] = {{"waker", FIELD_TEXT}, {"waker_kind", FIELD_TEXT}, {"waker_tid"}},
        object[] = {{"kind", FIELD_TEXT}, {"name", FIELD_TEXT}, {"address", FIELD_HEX}, {"id"}},
        request[] = {{"id"}, {"path", FIELD_TEXT}}, step[] = {{"bytes"}};
#define DEFINE(...) define_event(&shape->packing, (struct event_type){__VA_ARGS__})
    shape->wakeup = DEFINE(KERNEL_PROVIDER, EVENT_WAKEUP, .field_count = 3, waker);
    shape->switch_in = DEFINE(KERNEL_PROVIDER, EVENT_SWITCH_IN);
    shape->switch_out = DEFINE(KERNEL_PROVIDER, EVENT_SWITCH_OUT, .field_count = 1, state);
    shape->wait_on = DEFINE(KERNEL_PROVIDER, EVENT_WAIT_ON, .field_count = 4, object);
    shape->start = DEFINE("Bench", "Request", 4, OPCODE_START, 0, 2, request);
    shape->stop = DEFINE("Bench", "Request", 4, OPCODE_STOP, 0, 1, request);
    shape->queued = DEFINE("Bench", "Queued", 4, OPCODE_START, 0, 1, request);
    shape->served = DEFINE("Bench", "Queued", 4, OPCODE_STOP, 0, 1, request);
    shape->first_kind = shape->served + 1;
    for (uint32_t i = 0; i < shape->kinds; i++)
        DEFINE("Bench", name_of(shape, "Step", i), 4, OPCODE_NONE, 0, 1, step);
}

static void define_measures(struct shape *shape)
{
    WRITE(TRACE_TICK_RATES, trace_tick_rate, NS_PER_SECOND, .invariant = true);
    WRITE(TRACE_PMC_SOURCES, trace_pmc_source, 1, "cycles");
    WRITE(TRACE_PMC_EVENTS, trace_pmc_event, 1, PMC_SWITCH, "switch");
    for (uint32_t id = 1; id <= shape->kinds; id++) {
        WRITE(TRACE_HANDLERS, trace_handler, id, ROLE_DEVICE, id, 0, name_of(shape, "device", id));
        WRITE(TRACE_COUNTERS, trace_counter, id,
              arena_format(&shape->names, "\\Queue(%s)\\Length", name_of(shape, "queue", id)));
    }
}

static void write_probe(struct shape *shape, uint32_t thread, uint32_t kind, uint64_t ticks)
{
    uint32_t index = thread - 1;
    struct kt_probe_record record = {ticks, ~ticks, ticks};
    record.buckets[kt_bucket_of_(ticks)] = 1;
    struct trace_probe row = {shape->packing.time_ns,
                              FIRST_TID + index - index % THREADS_A_PROCESS,
                              FIRST_TID + index,
                              UINT32_MAX,
                              "server",
                              thread_name(shape, index),
                              name_of(shape, "region", kind)};
    AUTO_VECTOR struct buffer storage = {0};
    probe_row_set_record(&row, &record, &storage);
    trace_write(shape->trace.writer, TRACE_PROBES, &row);
}

// All that is not an event.
static void write_measures(struct shape *shape, struct event_context context,
                           const struct path *path, uint32_t kind)
{
    uint64_t *time_ns = &shape->packing.time_ns, start_ns = *time_ns;
    for (unsigned i = 0; i < SAMPLES_A_TURN; i++)
        WRITE(TRACE_SAMPLES, trace_sample, *time_ns += PERIOD_NS, 1, PERIOD_NS, context.thread,
              context.cpu, MODE_USER, i ? path->hot : path->working);
    uint64_t amount = 1 + random_below(&shape->trace, PERIOD_NS / 2), ns = *time_ns - start_ns;
    WRITE(TRACE_INTERRUPTS, trace_interrupt, start_ns, context.cpu, kind + 1, amount);
    AUTO_VECTOR struct buffer counts = {0};
    buffer_append_varint(&counts, amount);
    WRITE(TRACE_PMC_INTERVALS, trace_pmc_interval, *time_ns, ns, context.cpu, PMC_EXACT,
          context.thread, .event = 1, buffer_bytes(&counts));
    write_probe(shape, context.thread, kind, amount);
}

// Every counter is read at once, and so there is one value for each turn.
static void write_counters(struct shape *shape, uint64_t span_ns)
{
    for (uint32_t id = 1; id <= shape->kinds; id++) {
        struct trace_counter_value row = counter_value_row(shape->packing.time_ns, span_ns, id,
                                                           random_below(&shape->trace, 1000));
        trace_write(shape->trace.writer, TRACE_COUNTER_VALUES, &row);
    }
}

static void queue(struct shape *shape, struct event_context context, const struct path *path)
{
    add_event(&shape->packing, shape->wait_on, context,
              VALUES(event_text(OBJECT_HELD_FUTEX), event_text(name_of(shape, "mutex", 0)),
                     event_number(MUTEX_ADDRESS), event_number(MUTEX_ADDRESS)));
    context.stack = path->locking;
    add_event(&shape->packing, shape->switch_out, context, VALUES(event_text(STATE_SLEEPING)));
}

static void write_turns(struct shape *shape)
{
    struct packing *packing = &shape->packing;
    for (uint32_t thread = 2; thread <= shape->trace.threads; thread++)
        queue(shape, (struct event_context){.thread = thread}, shape->paths);
    struct event_context last = {0};
    uint64_t counted_ns = 0;
    for (uint32_t turn = 0; turn < shape->turns; turn++) {
        const struct path *path = &shape->paths[random_below(&shape->trace, PATHS)];
        struct event_context context = {.thread = turn % shape->trace.threads + 1, turn % CPUS};
        uint32_t kind = turn % shape->kinds;
        if (turn) {
            context.stack = path->unlocking;
            add_event(packing, shape->wakeup, context,
                      VALUES(event_text("worker"), event_text(WAKER_THREAD),
                             event_number(FIRST_TID - 1 + last.thread)));
            queue(shape, last, path);
        }
        context.stack = 0;
        last = context;
        struct event_value id = event_number(turn + 1);
        add_event(packing, shape->switch_in, context, &id);
        struct event_value thread = event_number(context.thread);
        if (turn >= shape->trace.threads)
            add_event(packing, shape->served, context, &thread);
        add_event(packing, shape->start, context,
                  VALUES(id, event_text(name_of(shape, "/", kind))));
        write_measures(shape, context, path, kind);
        context.stack = path->working;
        add_event(packing, shape->first_kind + kind, context,
                  VALUES(event_number(random_below(&shape->trace, 64 * KIB))));
        add_event(packing, shape->stop, last, &id);
        add_event(packing, shape->queued, last, &thread);
        if (kind == shape->kinds - 1) {
            write_counters(shape, packing->time_ns - counted_ns);
            counted_ns = packing->time_ns;
        }
    }
}

int main(int count, char **arguments)
{
    uint32_t numbers[5];
    if (count != 1 + (int)ARRAY_COUNT(numbers))
        return 2;
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        numbers[i] = (uint32_t)strtoul(arguments[i + 1], NULL, 10);
    if (!numbers[1] || !numbers[3])
        return 2;
    struct event_encoder encoder = {0};
    struct shape shape = {{.rows = UINT64_MAX, numbers[1]},
                          numbers[0],
                          numbers[2],
                          numbers[3],
                          numbers[4],
                          .packing = {&shape.trace, .encoders = &encoder, .encoder_count = 1}};
    if (!succeeds(trace_writer_create(STDOUT_FILENO, 0, &shape.trace.writer)))
        return 1;
    trace_write_number_property(shape.trace.writer, "start_unix_ns", START_UNIX_NS);
    write_tasks(&shape);
    write_code(&shape);
    write_paths(&shape);
    define_events(&shape);
    define_measures(&shape);
    write_turns(&shape);
    trace_writer_end(shape.trace.writer,
                     (struct trace_end){flush_events(&shape.packing), END_TARGET_EXITED});
    trace_writer_seal(shape.trace.writer);
    return trace_writer_failure(shape.trace.writer) != 0;
}
